draw_rows <- function(rows) {
  data <- data.frame(a = runif(rows), b = runif(rows), c = runif(rows),
                     f = factor(sample(letters[1:4], rows, replace = TRUE), letters[1:4]))
  data$y <- 2 * data$a + (data$f == "a") + rnorm(rows)
  data
}

# The mean standard error, over the true spread of predictions among fresh training sets.
calibration <- function(fit_once, new, type = "response", fits = 20) {
  results <- replicate(fits, lapply(predict(fit_once(), new, type, se.fit = TRUE), c))
  mean(unlist(results["se.fit", ])) / mean(apply(simplify2array(results["fit", ]), 1L, sd))
}

test_that("standard errors match the spread over fresh training sets", {
  set.seed(1)
  new <- draw_rows(40)
  grouped <- function() {
    data <- draw_rows(100)[rep(1:100, each = 4L), ]
    rforest(data[1:4], data$y, ntree = 200, groups = rep(1:100, each = 4L))
  }
  ratios <- c(
    calibration(function() rforest(y ~ ., draw_rows(200), ntree = 200), new),
    calibration(function() rforest(y ~ ., draw_rows(300), ntree = 200, sampsize = 60), new),
    calibration(function() rforest(factor(y > 1) ~ ., draw_rows(200), ntree = 200), new, "prob"),
    calibration(grouped, new)
  )
  expect_lt(max(abs(log(ratios))), log(1.3))
})

draw_binary_rows <- function(row_count) {
  data <- data.frame(matrix(rbinom(3 * row_count, 1, 0.5), row_count))
  data$y <- 2 * data$X1 + 2 * data$X2 + rnorm(row_count)
  data
}

test_that("standard errors match the spread for discrete predictors and large leaves", {
  set.seed(1)
  cells <- expand.grid(X1 = 0:1, X2 = 0:1, X3 = 0:1)
  fit_binary <- function(...) rforest(y ~ ., draw_binary_rows(2000), ntree = 200, ...)
  fit_large_leaves <- function() rforest(y ~ ., draw_rows(600), ntree = 200, nodesize = 100)
  ratios <- c(
    calibration(fit_binary, cells, fits = 40),
    calibration(function() fit_binary(mtry = 3, replace = FALSE), cells, fits = 40),
    calibration(fit_large_leaves, draw_rows(40))
  )
  expect_lt(max(abs(ratios - 1)), 0.25)
})

test_that("the standard error of a cell mean is the closed form, in a forest of several blocks", {
  set.seed(1)
  data <- draw_binary_rows(400)
  fit <- rforest(y ~ ., data, ntree = 4100, mtry = 3)
  expected <- ave(data$y, data[1:3], FUN = function(y) sd(y) / sqrt(length(y)))
  expect_lt(max(abs(predict(fit, data, se.fit = TRUE)$se.fit / expected - 1)), 0.2)
})

test_that("too few trees give an error, and its number of trees is enough", {
  set.seed(1)
  data <- draw_rows(3000)
  for (settings in list(list(ntree = 2), list(ntree = 40, mtry = 4, maxnodes = 4),
                        list(ntree = 10, replace = FALSE, sampsize = 2850))) {
    predict_errors <- function() {
      predict(do.call(rforest, c(list(y ~ ., data), settings)), data[1:5, ], se.fit = TRUE)$se.fit
    }
    error <- expect_error(predict_errors(), "requires about", class = "rforest_error_model")
    settings$ntree <- as.numeric(sub(".*`ntree = ([0-9]+)`.*", "\\1", conditionMessage(error)))
    expect_true(all(predict_errors() > 0))
  }
})

test_that("a row's standard error is its own, and uses none of R's random numbers", {
  set.seed(1)
  data <- draw_rows(150)
  data$a[1:20] <- NA
  for (y in list(data$y, cut(data$y, 2), cut(data$y, 3))) {
    fit <- rforest(data[1:4], y, ntree = 60, weights = runif(150), na.action = na.pass)
    type <- if (is.factor(y)) "prob" else "response"
    seed <- .Random.seed
    all <- predict(fit, data, type, se.fit = TRUE, num.threads = 2)
    expect_identical(.Random.seed, seed)
    expect_named(all, c("fit", "se.fit"))
    expect_identical(all$fit, predict(fit, data, type))
    expect_identical(attributes(all$se.fit), attributes(unclass(all$fit)))
    expect_true(all(is.finite(all$se.fit) & all$se.fit > 0))
    one <- predict(fit, data[99L, ], type, se.fit = TRUE, num.threads = 1)$se.fit
    expect_identical(unname(c(one)), unname(as.matrix(all$se.fit)[99L, ]))
  }
})

test_that("standard errors follow the model: corrected, grown, combined or saved long ago", {
  data <- fixture_data()
  errors <- function(fit, new = data, ...) predict(fit, new, ..., se.fit = TRUE)$se.fit
  fit <- function(...) {
    set.seed(1)
    rforest(y ~ u + few, data, ...)
  }
  plain <- fit(ntree = 100)
  corrected <- fit(ntree = 100, corr.bias = TRUE)
  expect_equal(errors(corrected), errors(plain) * corrected$coefs[[2L]])
  set.seed(1)
  expect_equal(errors(grow(rforest(y ~ u + few, data, ntree = 60), 40)), errors(plain))
  joined <- combine(plain, rforest(y ~ u + few, data, ntree = 100))
  expect_equal(mean(errors(joined)), mean(errors(plain)), tolerance = 0.25)
  holed <- transform(data[1:2, ], u = c(NA, 1))
  expect_identical(unname(is.na(errors(plain, holed))), c(TRUE, FALSE))
  for (version in 1:2) {
    old <- readRDS(test_path("fixtures", sprintf("format-%d.rds", version)))$models
    expect_true(all(errors(old$regression) > 0, errors(old$classification, type = "prob") > 0))
  }
})

test_that("standard errors that cannot be had are refused", {
  fit <- function(data = mtcars, ...) rforest(mpg ~ ., data, ntree = 20, ...)
  refused <- function(fit, message, ...) expect_error(predict(fit, ..., se.fit = TRUE), message)
  refused(fit(), "needs `newdata`")
  refused(fit(), "cannot go with", mtcars, nodes = TRUE)
  refused(rforest(Species ~ ., iris, ntree = 5), "prob", iris)
  refused(fit(replace = FALSE, sampsize = 32), "in every tree", mtcars)
  refused(combine(fit(mtcars[1:16, ]), fit(mtcars[17:32, ])), "different rows", mtcars)
  grouped <- rforest(mpg ~ ., mtcars, ntree = 20, groups = rep(1:16, 2L))
  refused(combine(fit(), grouped), "different `groups`", mtcars)
})

test_that("standard errors match the spread with weights, zero weights and class weights", {
  set.seed(1)
  new <- draw_rows(40)
  ratios <- c(
    calibration(function() rforest(y ~ ., draw_rows(200), ntree = 200, weights = rexp(200)), new),
    calibration(function() {
      rforest(y ~ ., draw_rows(600), ntree = 200, weights = rep(c(0, 0, 1), 200))
    }, new),
    calibration(function() {
      rforest(factor(y > 2) ~ ., draw_rows(200), ntree = 200, classwt = c(1, 2))
    }, new, "prob")
  )
  expect_lt(max(abs(ratios - 1)), 0.25)
})

test_that("with frequencies, the standard error of a proportion is the binomial one", {
  set.seed(1)
  cells <- data.frame(x = c(0, 0, 1, 1), y = factor(c("a", "b", "a", "b")))
  # The second table is too large to repeat in full.
  for (totals in list(c(200, 800), c(4000, 4e5))) {
    fit <- rforest(y ~ x, cells, frequencies = rep(totals, each = 2L) * c(0.3, 0.7, 0.5, 0.5))
    errors <- predict(fit, data.frame(x = 0:1), "prob", se.fit = TRUE)$se.fit[, 1L]
    expect_lt(max(abs(errors / sqrt(c(0.21, 0.25) / totals) - 1)), 0.25)
  }
})
