test_that("scores equal randomForest's on the same proximities", {
  theirs <- their_method("outlier", "default")
  set.seed(1)
  for (fit in list(rforest(Species ~ ., iris, ntree = 100, proximity = TRUE),
                   rforest(iris[1:4], ntree = 50),
                   randomForest::randomForest(Species ~ ., iris, ntree = 100, proximity = TRUE))) {
    expect_equal(outlier(fit), theirs(fit$proximity, fit[["y"]]))
    expect_equal(outlier(unname(fit$proximity)), theirs(unname(fit$proximity)))
  }
})

test_that("tied rows score zero, and a stray among them stands out", {
  proximity <- matrix(1, 7, 7)
  proximity[6:7, ] <- proximity[, 6:7] <- 0
  diag(proximity) <- 1
  scores <- outlier(proximity, factor(c(rep("a", 6), "b"), c("empty", "a", "b")))
  expect_equal(unname(scores), c(0, 0, 0, 0, 0, 6 / sqrt(pi / 2), 0))
})

test_that("bad input is named", {
  set.seed(1)
  expect_error(outlier(rforest(Species ~ ., iris, ntree = 2)), "proximity = TRUE",
               class = "rforest_error_model")
  expect_error(outlier(rforest(mpg ~ ., mtcars, ntree = 2, proximity = TRUE)),
               class = "rforest_error_model")
  expect_error(outlier(matrix(1, 2, 3)), "square", class = "rforest_error_argument")
  expect_error(outlier(diag(3), 1:2), "`cls`", class = "rforest_error_argument")
  expect_error(outlier(diag(3), c(1, NA, 2)), "`cls`", class = "rforest_error_missing")
})
