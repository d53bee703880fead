test_that("outliers do not change the error of a cross-fitted factor's other levels", {
  set.seed(1)
  x <- data.frame(level = factor(sample(80, 3000, TRUE)), noise = rnorm(3000))
  truth <- rnorm(80)[x$level]
  y <- truth + rnorm(3000, sd = 0.2)
  is_scored <- !x$level %in% x$level[1:4]
  compute_error <- function(outliers) {
    fit <- rforest(x, replace(y, seq_along(outliers), outliers), ntree = 60, mtry = 2)
    quantile(abs(fit$predicted - truth)[is_scored], c(0.5, 0.9))
  }
  expected <- compute_error(numeric())
  for (outliers in list(500, 999999, -1e12, c(1e9, -1e5, 1e4, 1e7))) {
    expect_lt(max(compute_error(outliers) / expected), 1.1)
  }
})

test_that("levels whose means are themselves extreme are told apart", {
  set.seed(1)
  level <- factor(sample(100, 3000, TRUE))
  truth <- c(1e3, 1e5, 2e5, -1e7, 10 + runif(96))[level]
  fit <- rforest(data.frame(level), truth * rnorm(3000, 1, 0.005), ntree = 50)
  expect_lt(max(abs(predict(fit, data.frame(level)) / truth - 1)), 0.05)
})

test_that("rounded leaves stay within the range of the response, and stay short", {
  set.seed(1)
  x <- data.frame(a = runif(2000), b = runif(2000))
  fraction <- pmin(pmax(2 * x$a - 0.5 + rnorm(2000, sd = 0.1), 0), 1)
  fit_range <- function(bounds) {
    set.seed(2)
    rforest(x, bounds[[1L]] + diff(bounds) * fraction, ntree = 10)
  }
  # These bounds need no rounding.
  expected_size <- length(fit_range(c(0, 1))$forest$nodes)
  for (bounds in list(c(0.1, 0.7), c(-0.7, -0.1), c(-pi, 1 / 3), c(1.1, 2 - 1e-12))) {
    fit <- fit_range(bounds)
    leaves <- range(predict(fit, x, predict.all = TRUE)$individual)
    expect_true(leaves[[1L]] >= min(fit$y) && leaves[[2L]] <= max(fit$y))
    expect_equal(leaves, range(fit$y), tolerance = 1e-8)
    expect_equal(length(fit$forest$nodes), expected_size, tolerance = 0.02)
  }
})
