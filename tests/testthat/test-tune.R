test_that("the search prints and returns what randomForest's does", {
  skip_if_not_installed("randomForest")
  skeleton <- function(tune, y) {
    lines <- capture.output(result <- tune(x, y, improve = 0.01, plot = FALSE))
    list(gsub("-?[0-9.]+", "#", lines), dimnames(result), result[, "mtry"])
  }
  set.seed(1)
  # With one useful column in twelve, each doubling of mtry is a clear gain.
  x <- matrix(runif(3600), 300)
  expect_identical(skeleton(tuneRF, x[, 1]), skeleton(randomForest::tuneRF, x[, 1]))
  x <- iris[1:2]
  expect_identical(skeleton(tuneRF, iris$Species), skeleton(randomForest::tuneRF, iris$Species))
})

test_that("the search follows the errors", {
  visited <- function(error, start, step = 2, improve = 0.05) {
    trial <- function(mtry) {
      list(type = "regression", mtry = mtry, mse = error(mtry), importance = matrix(0, 40))
    }
    unname(search_mtry(trial(start), trial, step, improve, function(...) NULL)[, "mtry"])
  }
  expect_equal(visited(function(m) 1 / m, 3, 1.5), c(2, 3, 4, 6, 9, 13, 19, 28, 40))
  expect_equal(visited(function(m) c(4.9, 5, 10, 7, 1)[[log2(m)]], 8), c(2, 4, 8, 16))
  expect_equal(visited(function(m) 0, 13), c(7, 13, 26))
  expect_equal(visited(function(m) abs(m - 3) + 1, 1, 1.5), 1:4)
})

test_that("trials are the forests that rforest() would fit", {
  set.seed(1)
  expect_silent(tried <- tuneRF(mtcars[-1], mtcars$mpg, 4, 20, trace = FALSE, plot = FALSE,
                                nodesize = 2))
  set.seed(1)
  fit <- rforest(mtcars[-1], mtcars$mpg, mtry = 4, ntree = 20, nodesize = 2)
  expect_equal(tried[["4", "OOBError"]], fit$mse[[20]])
  drawn <- drawing(tuneRF(iris[1:4], as.character(iris$Species), trace = FALSE))
  expect_equal(drawn$series[[1]]$y, unname(drawn$value[, "OOBError"]))
})

test_that("doBest fits the best value with the user's settings", {
  cars <- mtcars
  tune <- function(...) {
    set.seed(1)
    tuneRF(cars[-1], cars$mpg, trace = FALSE, plot = FALSE, ...)
  }
  tried <- tune()
  fit <- tune(doBest = TRUE, ntree = 7, ntreeTry = 50, importance = TRUE)
  expect_equal(fit$mtry, tried[[which.min(tried[, 2]), 1]])
  expect_equal(c(fit$ntree, ncol(fit$importance)), c(7, 2))
  expect_identical(fit$call$x, quote(cars[-1]))
})

test_that("a warning comes once, and bad input is named", {
  tune <- function(...) tuneRF(mtcars[-2], mtcars$cyl, trace = FALSE, plot = FALSE, ...)
  set.seed(1)
  expect_length(capture_warnings(tune()), 1)
  expect_error(tune(stepFactor = 0), "`stepFactor`", class = "rforest_error_argument")
  expect_error(tune(improve = -1), "`improve`", class = "rforest_error_argument")
  expect_error(tune(mtryStart = "a"), "`mtryStart`", class = "rforest_error_argument")
  expect_error(tuneRF(iris[1:4]), "`y`", class = "rforest_error_argument")
})
