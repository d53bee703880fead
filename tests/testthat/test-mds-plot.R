test_that("the map equals randomForest's on the same fit", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  colours <- c("red", "green", "blue")
  for (fit in list(rforest(Species ~ ., iris, ntree = 30, proximity = TRUE),
                   randomForest::randomForest(iris[1:4], ntree = 30))) {
    for (k in 2:3) {
      ours <- drawing(MDSplot(fit, iris$Species, k, colours, legend = FALSE))
      theirs <- drawing(randomForest::MDSplot(fit, iris$Species, k, colours))
      compared <- c("value", "visible", "series", "text")
      expect_equal(ours[compared], theirs[compared])
      expect_true(ours$restored)
    }
  }
})

test_that("classes may be text, many or left out", {
  set.seed(1)
  fit <- rforest(Species ~ ., iris, ntree = 30, proximity = TRUE)
  expect_equal(drawing(MDSplot(fit)), drawing(MDSplot(fit, as.character(iris$Species))))
  expect_length(unique(drawing(MDSplot(fit, rep(1:15, 10)))$series[[1]]$col), 15)
  line <- drawing(MDSplot(fit, k = 1, col = "red"))
  expect_equal(line$series[[1]]$y, as.vector(line$value$points))
})

test_that("bad input is named", {
  set.seed(1)
  fit <- rforest(Species ~ ., iris, ntree = 5, proximity = TRUE)
  expect_error(MDSplot(fit, 1:3), "`fac`", class = "rforest_error_argument")
  expect_error(MDSplot(fit, palette = 1:2), "`palette`", class = "rforest_error_argument")
  expect_error(MDSplot(fit, k = 150), "`k`", class = "rforest_error_argument")
  expect_error(MDSplot(rforest(Species ~ ., iris, ntree = 2)), "proximity = TRUE",
               class = "rforest_error_model")
})

test_that("classes are named only while the colours stand for them", {
  set.seed(1)
  fit <- rforest(Species ~ ., iris, ntree = 30, proximity = TRUE)
  expect_identical(drawing(MDSplot(fit))$labels, levels(iris$Species))
  expect_identical(drawing(plot(margin(fit)))$labels, levels(iris$Species))
  expect_true(all(levels(iris$Species) %in% drawing(MDSplot(fit, k = 3))$labels))
  expect_null(drawing(MDSplot(fit, col = 1:150))$labels)
})

test_that("the leading axes of many rows are those of cmdscale(), up to sign", {
  for (task in c("numbers", "classes")) {
    data <- example_data(task, 520L)
    fit <- rforest(data$x, data$y, ntree = 30, proximity = TRUE, oob.prox = task == "numbers")
    seed <- .Random.seed
    ours <- drawing(MDSplot(fit, k = 3))$value
    expect_identical(.Random.seed, seed)
    full <- cmdscale(1 - fit$proximity, k = 3, eig = TRUE)
    signs <- sign(colSums(ours$points * full$points))
    expect_equal(unname(ours$points %*% diag(signs)), unname(full$points), tolerance = 1e-7)
    expect_equal(ours$eig, replace(full$eig, -(1:3), NA))
    expect_identical(names(ours), names(full))
    expect_identical(rownames(ours$points), rownames(full$points))
  }
})

test_that("tied and absent axes are found", {
  blocks <- function(count) 1 * outer(gl(count, 600 / count), gl(count, 600 / count), `==`)
  points <- scale_proximities(blocks(4), 3)$points
  expect_equal(unname(as.matrix(dist(points))), 1 - blocks(4))
  expect_warning(line <- scale_proximities(blocks(2), 2), "only 1", class = "rforest_warning")
  expect_equal(abs(c(line$points)), rep(0.5, 600))
})
