test_that("the steps and the shape of the result are randomForest's", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  x <- matrix(runif(600), 30, dimnames = list(NULL, letters[1:20]))
  shape <- function(result) list(result$n.var, rapply(result, attributes, how = "list"))
  settings <- list(list(), list(step = 0.7), list(step = 0.3), list(scale = "linear", step = -7))
  for (y in list(gl(2, 15), stats::setNames(x[, 1], 1:30))) {
    for (setting in settings) {
      arguments <- c(list(x[, seq_len(sample(8:20, 1))], y, cv.fold = 2, ntree = 3), setting)
      expect_equal(shape(do.call(rfcv, arguments)), shape(do.call(randomForest::rfcv, arguments)))
    }
  }
  expect_equal(rfcv(x, x[, 1], 2, "linear", 7, ntree = 3)$n.var, c(20, 13, 6))
  expect_equal(rfcv(x[, 1, drop = FALSE], x[, 1], 2, ntree = 3)$n.var, 1)
})

test_that("the best variables are kept, with or without recursion", {
  set.seed(1)
  x <- as.data.frame(matrix(runif(1600), 200))
  y <- 10 * x$V7
  for (recursive in c(FALSE, TRUE)) {
    result <- rfcv(x, y, 3, recursive = recursive, ntree = 40)
    expect_lt(result$error.cv[["1"]], 0.01 * var(y))
    expect_equal(result$error.cv[["4"]], mean((result$predicted[["4"]] - y)^2))
  }
})

test_that("held-out rows play no part in the selection or the fit", {
  set.seed(1)
  result <- rfcv(matrix(runif(200 * 60), 200), gl(2, 100), step = 0.25, ntree = 30)
  expect_gt(min(result$error.cv), 0.5 - 4 * sqrt(0.25 / 200))
})

test_that("weights and strata follow the folds", {
  set.seed(1)
  x <- data.frame(u = runif(60), v = runif(60))
  spoilt <- rep(c(TRUE, FALSE, FALSE), 20)
  y <- x$u + 100 * spoilt
  expect_lte(max(unlist(rfcv(x, y, 3, weights = as.numeric(!spoilt), ntree = 5)$predicted)), 1)
  result <- rfcv(x, factor(spoilt), 3, strata = factor(spoilt), sampsize = c(1, 12), ntree = 50)
  expect_gt(mean(result$predicted[[1]] == "TRUE"), 0.9)
})

test_that("a class or a level with a single row breaks nothing", {
  set.seed(1)
  x <- data.frame(u = 1:41, text = c(rep(c("a", "b"), each = 20), "once"),
                  grade = ordered(c(rep(1:2, each = 20), 3)))
  x$kind <- factor(x$text)
  y <- c(rep(c("low", "high"), each = 20), "rare")
  result <- rfcv(x, y, ntree = 20, classwt = c(1, 1, 1))
  expect_identical(levels(result$predicted[[1]]), c("high", "low", "rare"))
  expect_equal(result$error.cv[[1]], 1 / 41)
  expect_false(anyNA(unlist(result$predicted)))
  expect_identical(as.character(rfcv(x, y == "rare", ntree = 5)$predicted[[1]][[41]]), "FALSE")
})

test_that("a label that only one fold has is predicted without a word", {
  set.seed(1)
  x <- data.frame(u = runif(30), text = c("P", rep_len(c("p", "q"), 29L)), rank = ordered(1:30))
  expect_false(anyNA(unlist(expect_silent(rfcv(x, x$u, ntree = 5))$predicted)))
})

test_that("tibbles and data.tables give the data frame's answer", {
  skip_if_not_installed("tibble")
  skip_if_not_installed("data.table")
  run <- function(convert) {
    set.seed(1)
    rfcv(convert(iris[-1]), iris[[1]], 2, ntree = 5)
  }
  expect_identical(run(tibble::as_tibble), run(identity))
  expect_identical(run(data.table::as.data.table), run(identity))
})

test_that("bad input is named", {
  bad <- list(cv.fold = 1, step = 1, mtry = 2, weights = 1:3, xtest = iris[1:4], scale = NA)
  for (name in names(bad)) {
    expect_error(do.call(rfcv, c(list(iris[1:4], iris$Species), bad[name])), name,
                 class = "rforest_error_argument")
  }
  expect_error(rfcv(iris[1:4], iris$Species[-1]), "`trainy`", class = "rforest_error_argument")
})

test_that("a survival response is scored by its concordance", {
  skip_if_not_installed("survival")
  set.seed(1)
  x <- data.frame(noise = runif(300L), signal = rnorm(300L))
  times <- rexp(300L, exp(2 * x$signal))
  y <- survival::Surv(pmin(times, 3), times < 3)
  result <- rfcv(x, y, cv.fold = 3, ntree = 30)
  best_error <- 1 - survival::concordance(y ~ x$signal, reverse = TRUE)$concordance
  expect_lt(max(abs(result$error.cv - best_error)), 0.04)
  expect_gt(cor(result$predicted[[2L]], x$signal, method = "spearman"), 0.9)
})

test_that("groups stay in one fold, so copies of a row do not reveal its response", {
  set.seed(1)
  groups <- rep(1:50, each = 4L)
  x <- matrix(runif(100L), 50L)[groups, ]
  y <- rnorm(50L)[groups]
  expect_lt(max(rfcv(x, y, ntree = 20)$error.cv), 0.6 * var(y))
  expect_gt(min(rfcv(x, y, ntree = 20, groups = groups)$error.cv), var(y))
})

test_that("a response with start times is scored by the concordance within folds", {
  skip_if_not_installed("survival")
  rows <- survival::cgd
  y <- survival::Surv(rows$tstart, rows$tstop, rows$status)
  folds <- seeded(1, assign_folds(y, rows$id, 5L))
  risk <- seeded(1, rnorm(nrow(rows))) + (rows$treat == "placebo")
  strata <- survival::strata
  expect_equal(compute_cv_error(risk, y, folds),
               1 - survival::concordance(y ~ risk + strata(folds), reverse = TRUE)$concordance)
  result <- seeded(1, rfcv(rows[c("treat", "age", "height")], y, groups = rows$id, ntree = 50))
  expect_lt(result$error.cv[[1L]], 0.5)
})
