test_that("every kind of forest prints as in randomForest", {
  theirs <- their_method("print")
  set.seed(1)
  odd <- seq(1, 150, 2)
  for (fitter in list(rforest::randomForest, randomForest::randomForest)) {
    fits <- list(
      fitter(Species ~ ., iris, ntree = 20),
      fitter(iris[odd, 1:4], iris$Species[odd], xtest = iris[-odd, 1:4], ntree = 20),
      fitter(iris[odd, 1:4], iris$Species[odd], iris[-odd, 1:4], iris$Species[-odd], ntree = 20),
      fitter(mpg ~ ., mtcars, ntree = 20),
      fitter(mtcars[1:20, -1], mtcars$mpg[1:20], mtcars[21:32, -1], mtcars$mpg[21:32],
             ntree = 30, corr.bias = TRUE),
      fitter(iris[1:4], ntree = 5)
    )
    for (fit in fits) {
      expect_identical(capture.output(print.rforest(fit)), capture.output(theirs(fit)))
    }
  }
})

test_that("printing needs only the last point of a curve, and returns the forest", {
  set.seed(1)
  fit <- rforest(mpg ~ ., mtcars, ntree = 20)
  whole <- capture.output(expect_identical(expect_invisible(print(fit)), fit))
  fit$mse[1:19] <- fit$rsq[1:19] <- NA
  expect_identical(capture.output(fit), whole)
  fit$mse <- fit$rsq <- NULL
  expect_identical(capture.output(fit), utils::head(whole, -2L))
})

test_that("a small test error is not shown as zero", {
  set.seed(1)
  y <- mtcars$mpg / 1000
  fit <- rforest(mtcars[1:20, -1], y[1:20], mtcars[21:32, -1], y[21:32], ntree = 20)
  shown <- sub(".*: ", "", grep("Test set MSE", capture.output(fit), value = TRUE))
  expect_equal(as.numeric(shown) / fit$test$mse[[20]], 1, tolerance = 0.01)
})

test_that("a call that holds the data is cut short", {
  set.seed(1)
  fit <- do.call("rforest", list(x = matrix(runif(3000), 300), y = runif(300), ntree = 2))
  expect_lt(sum(nchar(capture.output(fit))), 5000)
})
