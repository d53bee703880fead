noise_columns <- function(rows) {
  data.frame(number = rnorm(rows), flag = runif(rows) < 0.2, few = factor(sample(4, rows, TRUE)),
             many = factor(sample(40, rows, TRUE)), gaps = replace(rnorm(rows), 1:20, NA))
}

test_that("about one noise column in twenty is marked, beside a strong and a weak predictor", {
  set.seed(1)
  p <- replicate(40, {
    x <- cbind(strong = rnorm(150), weak = rnorm(150), noise_columns(150))
    y <- 2 * x$strong + x$weak + rnorm(150)
    importanceTest(rforest(x, y, ntree = 200, na.action = na.pass), x)$p.value
  })
  expect_gt(mean(p[1:2, ] < 0.05), 0.9)
  expect_lt(abs(mean(p[-(1:2), ] < 0.05) - 0.05), 0.04)
})

test_that("noise that only tells groups apart is not marked", {
  set.seed(1)
  p <- replicate(20, {
    site <- rep(1:30, sample(3:8, 30, TRUE))
    data <- data.frame(matrix(rnorm(120), 30)[site, ], y = rnorm(30)[site] + rnorm(site) / 4, site)
    importanceTest(rforest(y ~ . - site, data, groups = site, ntree = 100), data)$p.value
  })
  expect_lt(mean(p < 0.05), 0.15)
})

test_that("the fit's rows and weights are found again in a new process, and others are refused", {
  set.seed(1)
  fit <- rforest(Ozone ~ ., airquality, subset = Month > 5, weights = Day, na.action = na.omit,
                 ntree = 50)
  test <- run_in_new_r(fit = fit, code = rforest::importanceTest(fit, datasets::airquality))
  expect_identical(rownames(test), names(airquality)[-1])
  expect_lt(test["Temp", "p.value"], 0.05)
  # `rforest()` stores its weights, but those that `randomForest()` samples by must be found.
  sampled <- randomForest(Ozone ~ ., airquality, weights = Day, na.action = na.omit, ntree = 50)
  expect_lt(importanceTest(sampled, airquality)["Temp", "p.value"], 0.05)
  expect_error(importanceTest(sampled, airquality, weights = Temp), "`weights`",
               class = "rforest_error_argument")
  expect_error(importanceTest(fit, transform(airquality, Wind = rev(Wind))), "trained on",
               class = "rforest_error_argument")
})

test_that("noise is not marked where the trees seldom use any one column", {
  set.seed(1)
  x <- matrix(rnorm(60 * 3000), 60)
  expect_lt(mean(importanceTest(rforest(x, gl(2, 30)), x)$p.value < 0.05), 0.07)
})

test_that("noise is not marked with unequal groups, correlated columns or few trees", {
  set.seed(1)
  site <- rep(1:40, rep(c(1, 20), c(30, 10)))
  grouped <- replicate(60, {
    x <- data.frame(by_site = rnorm(40)[site], first = rnorm(site), second = rnorm(site))
    y <- rnorm(40)[site] + rnorm(site)
    importanceTest(rforest(x, y, groups = site, ntree = 50), x, groups = site)$p.value
  })
  expect_lt(max(rowMeans(grouped <= 0.05)), 0.12)
  correlated <- replicate(100, {
    x <- rnorm(60) + matrix(rnorm(300, sd = 0.2), 60)
    importanceTest(rforest(x, rnorm(60), ntree = 50), x)$p.value
  })
  expect_lt(mean(correlated <= 0.05), 0.06)
})

test_that("a group copies distinct rows of one group of similar size", {
  set.seed(1)
  sizes <- c(rep(1:2, 10), 20:31)
  groups <- sample(rep(seq_along(sizes), sizes))
  source_rows <- new_row_shuffler(length(groups), groups - 1L)()
  is_paired <- !is.na(source_rows)
  expect_false(anyDuplicated(source_rows[is_paired]) > 0)
  pairs <- unique(cbind(groups, groups[source_rows])[is_paired, ])
  expect_identical(c(sort(pairs[, 1L]), sort(pairs[, 2L])), rep(seq_along(sizes), 2L))
  expect_identical(sizes[pairs[, 1L]] > 2, sizes[pairs[, 2L]] > 2)
  expect_identical(tabulate(groups[is_paired])[pairs[, 1L]],
                   pmin(sizes[pairs[, 1L]], sizes[pairs[, 2L]]))
})

test_that("signal is found with unequal groups that are sampled by stratum", {
  set.seed(1)
  site <- rep(1:30, 1:30)
  x <- data.frame(signal = rnorm(site), noise = rnorm(site))
  fit <- rforest(x, x$signal + rnorm(site), groups = site, strata = site %% 2, sampsize = c(9, 9),
                 ntree = 50)
  expect_lt(importanceTest(fit, x)["signal", "p.value"], 0.05)
})

test_that("a noise column that sets the weights is not marked, and a signal is", {
  set.seed(1)
  p <- replicate(80, {
    x <- data.frame(flag = rbinom(100, 1, 0.25), signal = rnorm(100), noise = rnorm(100))
    fit <- rforest(x, 0.7 * x$signal + rnorm(100), weights = 1 + 4 * x$flag, ntree = 50)
    importanceTest(fit, x)$p.value
  })
  expect_lt(mean(p[1L, ] <= 0.05), 0.08)
  expect_gt(mean(p[2L, ] <= 0.05), 0.8)
})

test_that("a noise column that sets the weights of groups is not marked either", {
  set.seed(1)
  groups <- rep(1:40, 3L)
  p <- replicate(60, {
    x <- data.frame(flag = rbinom(40, 1, 0.25)[groups], signal = rnorm(120), noise = rnorm(120))
    y <- x$signal + rnorm(120) + rnorm(40)[groups] / 2
    fit <- rforest(x, y, weights = 1 + 4 * x$flag, groups = groups, ntree = 50)
    importanceTest(fit, x)$p.value
  })
  expect_lt(mean(p[1L, ] <= 0.05), 0.06)
  expect_gt(mean(p[2L, ] <= 0.05), 0.9)
})

test_that("weighted rows are thinned within their strata, and keep their expected weight", {
  set.seed(1)
  weights <- c(0, 0, rexp(98))
  plan <- list(row_weights = weights, strata = rep(0:1, 50), draws = c(49, 10))
  thinned <- replicate(2000, thin_weighted_rows(plan), simplify = FALSE)
  expect_equal(rowMeans(sapply(thinned, `[[`, "row_weights")), weights, tolerance = 0.03)
  has_enough_rows <- function(plan) all(plan$draws <= rowsum(plan$weights, plan$strata))
  expect_true(all(vapply(thinned, has_enough_rows, NA)))
})
