# Stratum 1 is 5 % of the population. The survey takes as many rows from it as from the rest.
draw_strata <- function(rows, fraction) {
  data <- data.frame(g = rbinom(rows, 1L, fraction), u = rnorm(rows), v = rnorm(rows))
  data$weight <- ifelse(data$g == 1L, 1, 19)
  data$y <- ifelse(data$g == 1L, 5 * data$v + rnorm(rows, sd = 5), 2 * data$u + rnorm(rows))
  data
}

get_responses <- function(d) {
  list(numbers = d$y, classes = cut(d$y, 3L), survival = survival::Surv(exp(d$y), d$x$ties > 1))
}

test_that("a tree with integer weights is the tree of the repeated rows", {
  skip_if_not_installed("survival")
  d <- example_data(rows = 90L)
  weights <- sample(c(1, 2, 7), 90L, TRUE)
  index <- rep(1:90, weights)
  for (y in get_responses(d)) {
    grow_tree <- function(...) exhaustive_fit(..., max.depth = 2, nodesize = 1, min.bucket = 1)
    weighted <- grow_tree(d$x, y, weights = weights)
    repeated <- grow_tree(d$x[index, ], y[index])
    type <- c(regression = "response", classification = "prob", survival = "chf")[[weighted$type]]
    expect_close(predict(weighted, d$x, type), predict(repeated, d$x, type))
    expect_close(weighted$importance * mean(weights), repeated$importance, 1e-5)
    if (type != "chf") {
      expect_close(unlist(shap(weighted, d$x)), unlist(shap(repeated, d$x)))
    }
  }
})

test_that("the scale of the weights is irrelevant, and equal weights are none", {
  skip_if_not_installed("survival")
  d <- example_data()
  weights <- rexp(60L)
  for (y in get_responses(d)) {
    fit <- function(weights) {
      results_of(seeded_fit(d$x, y, weights = weights, ntree = 20, importance = TRUE))
    }
    expect_identical(fit(weights * 2^-700), fit(weights * 32))
    expect_equal(fit(weights * 37)[c("predicted", "importance")],
                 fit(weights)[c("predicted", "importance")])
    expect_identical(fit(rep(3, 60L)), fit(NULL))
  }
})

test_that("a prediction is the weighted mean of the rows that share its leaves", {
  d <- example_data()
  weights <- rexp(60L)^2
  fit <- seeded_fit(d$x, d$y, weights = weights, ntree = 30, keep.inbag = TRUE)
  leaves <- leaves_of(fit, d$x)
  get_mean <- function(row, trees) {
    draws <- (fit$inbag * t(t(leaves) == leaves[row, ]))[, trees, drop = FALSE]
    weighted.mean(d$y, weights * rowSums(proportions(draws, 2L)))
  }
  expect_close(predict(fit, d$x), sapply(1:60, get_mean, TRUE))
  expect_close(fit$predicted, sapply(1:60, function(row) get_mean(row, fit$inbag[row, ] == 0)))
  values <- shap(fit, d$x)
  expect_close(rowSums(values) + attr(values, "baseline"), predict(fit, d$x), 1e-12)
  expect_close(partialDependence(fit, d$x, "u", grid = list(u = 0.3))$yhat,
               weighted.mean(predict(fit, transform(d$x, u = 0.3)), weights), 1e-12)
})

test_that("every error counts a row by its weight, and a heavy row is still out of bag", {
  skip_if_not_installed("survival")
  d <- example_data(rows = 300L)
  weights <- c(200, 0, rexp(298L))
  fits <- lapply(get_responses(d), function(y) seeded_fit(d$x, y, weights = weights, ntree = 60))
  average <- function(values) weighted.mean(values, weights)
  fit <- fits$numbers
  expect_gt(fit$oob.times[[1L]], 10)
  expect_equal(fit$mse[[60L]], average(residuals(fit)^2))
  expect_equal(fit$rsq[[60L]], 1 - fit$mse[[60L]] / average((d$y - average(d$y))^2))
  expect_equal(summary(fit)$performance[["mae", "forest"]], average(abs(residuals(fit))))
  expect_equal(attr(shuffleImportance(fit, d$x, repeats = 1), "error"), fit$mse[[60L]])
  expect_close(seeded_fit(d$x, d$y, weights = weights, ntree = 60, corr.bias = TRUE)$coefs,
               coef(lm(d$y ~ fit$predicted, weights = weights)))
  fit <- fits$classes
  expect_equal(fit$err.rate[[60L, "OOB"]], average(fit$predicted != fit$y))
  expect_close(proportions(fit$confusion[, 1:3]),
               proportions(xtabs(weights ~ fit$y + fit$predicted)))
  expect_equal(fit$brier, average(rowSums((fit$votes - diag(3L)[fit$y, ])^2)) / 2)
  expect_close(summary(fit)$performance[, "forest"], c(fit$err.rate[[60L, "OOB"]], fit$brier))
  expect_equal(attr(shuffleImportance(fit, d$x, repeats = 1), "error"), fit$brier)
  fit <- fits$survival
  expect_equal(fit$concordance[[60L]], survival::concordance(
    fit$y ~ fit$predicted, weights = weights, subset = weights > 0, reverse = TRUE
  )$concordance)
})

test_that("a weighted survey gives the population's error, importance and partial dependence", {
  set.seed(3)
  survey <- draw_strata(3000L, 0.5)
  population <- draw_strata(20000L, 0.05)[c("g", "u", "v", "y")]
  fit <- rforest(y ~ g + u + v, survey, weights = weight, ntree = 80, mtry = 2, importance = TRUE)
  expect_close(fit$mse[[80L]], mean((predict(fit, population) - population$y)^2), 0.1)
  # Shuffling `u` adds twice the variance of its effect, 2 * 0.95 * 4, and `v` adds 2 * 0.05 * 25.
  expect_close(importance(fit, 1, scale = FALSE)[c("u", "v"), ], c(7.6, 2.5), 0.12)
  expect_close(shuffleImportance(fit, survey, repeats = 4)[, 3L],
               shuffleImportance(fit, population, held.out = TRUE, repeats = 2)[, 3L], 0.1)
  get_slope <- function(data, ...) {
    diff(partialDependence(fit, data, "u", grid = list(u = c(-1, 1)), ...)$yhat) / 2
  }
  expect_close(get_slope(survey), 0.95 * 2, 0.1)
  expect_equal(get_slope(survey[c("g", "u", "v")]), get_slope(survey))
  expect_close(get_slope(survey, weights = rep(1, 3000L)), 0.5 * 2, 0.2)
  expect_close(diff(partialPlot(fit, survey, u, n.pt = 2, plot = FALSE)$y),
               diff(partialDependence(fit, survey, "u", n.pt = 2)$yhat))
})

test_that("rows of negligible weight have no effect, even in leaves of their own", {
  set.seed(1)
  x <- data.frame(u = runif(1000L), v = runif(1000L))
  is_corrupt <- rep(c(TRUE, FALSE), 500L)
  weights <- ifelse(is_corrupt, 1e-9, 1)
  fit <- rforest(x, ifelse(is_corrupt, 100, x$u), weights = weights, ntree = 100)
  expect_lt(max(abs(predict(fit, x[!is_corrupt, ]) - x$u[!is_corrupt])), 0.15)
  fit <- rforest(x, factor(xor(is_corrupt, x$u > 0.5)), weights = weights, ntree = 100)
  expect_lt(fit$err.rate[[100L, "OOB"]], 0.03)
})

test_that("weights may vary within groups, and groups stay out of bag together", {
  d <- example_data()
  groups <- rep(1:20, each = 3L)
  weights <- rep(c(0, 1, 5), 20L)
  fit <- seeded_fit(d$x, d$y, groups = groups, weights = weights, ntree = 30, keep.inbag = TRUE,
                    maxnodes = 1)
  expect_identical(fit$oob.times, fit$oob.times[3L * groups])
  expect_close(each_tree(fit, d$x)[1L, ],
               colSums(fit$inbag * weights * d$y) / colSums(fit$inbag * weights))
})

test_that("a weighted forest is the same on any threads, grown in steps, and joined", {
  d <- example_data(rows = 700L)
  weights <- rexp(700L)
  for (y in list(d$y, cut(d$y, 3L))) {
    call <- quote(rforest(d$x, y, weights = weights, ntree = 12, importance = TRUE))
    fit <- seeded(1, eval(call))
    expect_identical(results_of(seeded(1, eval(`$<-`(call, "num.threads", 1)))), results_of(fit))
    expect_same_fit(grow(seeded(1, eval(`$<-`(call, "ntree", 5))), 7), fit)
    both <- combine(fit, seeded(2, eval(call)))
    expect_equal(attr(shuffleImportance(both, d$x, repeats = 1), "error"),
                 if (is.factor(y)) both$brier else both$mse[[24L]])
    expect_null(combine(fit, rforest(d$x, y, ntree = 2))$predicted)
    expect_identical(predict(stripForest(fit), d$x), predict(fit, d$x))
  }
})

test_that("a fit to a dataset counts rows by their weights", {
  skip_if_not_installed("arrow")
  set.seed(1)
  survey <- draw_strata(3000L, 0.5)
  fit <- rforest(y ~ g + u + v, arrow::arrow_table(survey), weights = weight, sampsize = 1000,
                 ntree = 40)
  expect_equal(fit$mse[[40L]], weighted.mean(residuals(fit)^2, survey$weight))
  fit <- rforest(g + 0.5 * u ~ v, arrow::arrow_table(survey), weights = weight, sampsize = 1000,
                 ntree = 40, maxnodes = 1)
  expect_lt(abs(predict(fit, survey[1L, ]) - 0.05), 0.03)
})

test_that("raising a class's weight raises its recall, at any node size", {
  set.seed(1)
  x <- data.frame(u = rnorm(2000L), v = rnorm(2000L), w = rnorm(2000L))
  y <- factor(runif(2000L) < plogis(1.5 * x$u - 3.5))
  for (settings in list(list(), list(nodesize = 50), list(probability = FALSE))) {
    recalls <- vapply(c(0.07, 1, 10), function(weight) {
      fit <- do.call(rforest, c(list(x, y, classwt = c(1, weight), ntree = 100), settings))
      1 - fit$confusion[["TRUE", "class.error"]]
    }, 0)
    expect_gt(min(diff(recalls)), 0.1)
  }
  expect_identical(seeded_fit(x, y, classwt = c(table(y)), ntree = 5)$votes,
                   seeded_fit(x, y, ntree = 5)$votes)
  smooth <- rforest(x, y, ntree = 50, nodesize = 400)
  expect_gt(shuffleImportance(smooth, x, repeats = 2)[[1L]], 0.05)
})
