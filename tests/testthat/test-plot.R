test_that("error curves are drawn as in randomForest", {
  theirs <- their_method("plot")
  set.seed(1)
  for (fit in list(rforest(Species ~ ., iris, ntree = 30), rforest(mpg ~ ., mtcars, ntree = 30),
                   randomForest::randomForest(Species ~ ., iris, ntree = 30))) {
    expect_equal(drawing(plot.rforest(fit, col = 1:6, ylab = "Error", legend = FALSE)),
                 drawing(theirs(fit)))
  }
})

test_that("the test set's curve comes last", {
  set.seed(1)
  fit <- rforest(mtcars[1:20, -1], mtcars$mpg[1:20], mtcars[21:32, -1], mtcars$mpg[21:32],
                 ntree = 10)
  drawn <- drawing(plot(fit))
  expect_equal(drawn$value, cbind(OOB = fit$mse, Test = fit$test$mse))
  expect_equal(drawn$series[[2]]$y, fit$test$mse)
  fit <- rforest(iris[1:4], iris$Species, iris[1:4], iris$Species, ntree = 10)
  expect_equal(drawing(plot(fit))$value, cbind(fit$err.rate, Test = fit$test$err.rate[, 1]))
})

test_that("a value between gaps is drawn as a dot", {
  set.seed(1)
  fit <- rforest(mpg ~ ., mtcars, ntree = 20)
  fit$mse[11:19] <- NA
  dots <- drawing(plot(fit))$series[[2]]
  expect_identical(dots$type, "p")
  expect_equal(dots$y, c(rep(NA, 19), fit$mse[[20]]))
})

test_that("labels and colours can be changed", {
  set.seed(1)
  drawn <- drawing(plot(rforest(mpg ~ ., mtcars, ntree = 5), ylab = "MSE", col = "red", log = "y"))
  expect_true("MSE" %in% drawn$text)
  expect_identical(drawn$series[[1]]$col, "red")
})

test_that("a forest without error curves says so", {
  set.seed(1)
  expect_error(plot(rforest(iris[1:4], ntree = 5)), "unsupervised", class = "rforest_error_model")
  fit <- rforest(mpg ~ ., mtcars, ntree = 5)
  fit$mse <- NULL
  expect_error(plot(fit), class = "rforest_error_model")
})

test_that("the legend names each curve, and is left out for one", {
  set.seed(1)
  drawn <- drawing(plot(rforest(Species ~ ., iris, ntree = 10)))
  expect_identical(drawn$labels, c("OOB", levels(iris$Species)))
  colours <- vapply(drawn$series, `[[`, "", "col")
  expect_length(intersect(colours, grDevices::palette.colors(palette = "Okabe-Ito")), 4L)
  expect_null(drawing(plot(rforest(mpg ~ ., mtcars, ntree = 5)))$labels)
})

test_that("what is added after a legend at the side lands in its place", {
  set.seed(1)
  fit <- rforest(matrix(runif(260)), gl(26, 10, labels = LETTERS), ntree = 10)
  place <- function() c(graphics::grconvertX(5, to = "ndc"), graphics::grconvertY(0.9, to = "ndc"))
  for (log in c("", "x")) {
    drawn <- drawing({
      plot(fit, log = log, panel.last = during <- place())
      place()
    })
    expect_equal(drawn$value, during)
    expect_identical(drawn$labels, c("OOB", LETTERS))
    expect_true(drawn$restored)
  }
})

test_that("long names and many classes fit a small device", {
  set.seed(1)
  x <- stats::setNames(as.data.frame(matrix(runif(780), 260)), paste0(strrep("long_", 30), 1:3))
  y <- gl(26, 10, labels = paste(strrep("class ", 20), LETTERS))
  fit <- rforest(x, y, ntree = 10, importance = TRUE, proximity = TRUE)
  plots <- alist(plot(fit), varImpPlot(fit), MDSplot(fit), MDSplot(fit, k = 3), plot(margin(fit)),
                 plot(shap(fit, x[1:5, ])), plot(shuffleImportance(fit, x, repeats = 2)))
  for (code in plots) {
    expect_no_warning(drawn <- drawing(eval(code), c(3, 3)))
    expect_true(drawn$restored)
    expect_true(all(nchar(drawn$labels) < 30))
  }
})

test_that("shortened labels stay distinct wherever they differ", {
  same <- strrep("x", 50)
  for (labels in list(paste0(same, 1:3), paste0(1:3, same), paste0(1:3, "abcdefgh", 3:1, same),
                      paste0(same, 1:3, "abcdefgh"))) {
    expect_length(unique(elide(labels, 12L)), 3L)
    expect_identical(nchar(elide(labels, 12L)), rep(12L, 3L))
  }
})

test_that("the SHAP legend has the kinds of value that are drawn", {
  set.seed(1)
  air <- transform(airquality, Month = factor(Month))
  fit <- rforest(Temp ~ ., air, ntree = 10, na.action = na.pass)
  drawn <- drawing(plot(shap(fit, air)))
  expect_identical(drawn$labels, c("low", "high", "category", "missing"))
  expect_identical(sum(drawn$series[[2L]]$col == "black"), sum(is.na(air)))
  expect_identical(drawing(plot(shap(rforest(mpg ~ ., mtcars, ntree = 5), mtcars)))$labels,
                   c("low", "high"))
})
