tuned_settings <- c("mtry", "nodesize", "skip.constant", "splitrule")

# One column of many matters, which calls for a large `mtry`.
one_signal <- function(rows, noise = 0.1) {
  data <- data.frame(matrix(runif(rows * 12), rows))
  data$y <- 3 * data$X1 + rnorm(rows, sd = noise)
  data
}

test_that("the result is the forest that its call and the seed give, and it grows", {
  set.seed(1)
  data <- one_signal(200)
  set.seed(2)
  fit <- tuneForest(y ~ ., data, subset = X2 > 0.1, weights = X3, ntree = 40)
  expect_s3_class(fit$tuning, "rforest_tuning")
  expect_named(fit$tuning, c(tuned_settings, "ntree", "loss", "chosen"))
  expect_identical(as.list(fit$call)[tuned_settings],
                   as.list(fit$tuning[fit$tuning$chosen, tuned_settings]))
  set.seed(2)
  expect_identical(update(fit)$forest, fit$forest)
  set.seed(2)
  expect_identical(grow(fit, 10)$forest$nodes, update(fit, ntree = 50)$forest$nodes)
  expect_output(print(fit), "a little optimistic")
  expect_output(print(grow(fit, 1)), "a little optimistic")
})

test_that("a seed fixes the trials on any number of threads", {
  trials <- lapply(1:2, function(threads) {
    set.seed(1)
    tuneForest(iris[1:4], iris$Species, ntree = 50, num.threads = threads)$tuning
  })
  expect_identical(trials[[1]], trials[[2]])
})

test_that("settings that are given stay fixed, however they are given", {
  tune <- function(...) tuneForest(mpg ~ ., mtcars, ntree = 30, ...)
  trials <- tune(nodes = 7, skip.constant = FALSE, splitrule = "variance")$tuning
  expect_identical(unique(trials[tuned_settings[-1]]), ignore_attr = TRUE,
                   data.frame(nodesize = 7, skip.constant = FALSE, splitrule = "best"))
  expect_gt(length(unique(trials$mtry)), 1)
  all_fixed <- tune(mtry = 2, nodesize = 3, skip.constant = TRUE, splitrule = "extratrees")
  expect_identical(all_fixed$tuning$chosen, TRUE)
  expect_gt(length(unique(tune(mtry = NULL)$tuning$mtry)), 1)
})

test_that("tuning lowers the error on new rows, for sparse signal and for much noise", {
  set.seed(1)
  for (noise in c(0.1, 3)) {
    train <- one_signal(600, noise)
    test <- one_signal(2000, 0)
    error <- function(fit) mean((predict(fit, test) - test$y)^2)
    expect_lt(error(tuneForest(y ~ ., train, ntree = 200)),
              0.7 * error(rforest(y ~ ., train, ntree = 200)))
  }
})

test_that("a trial's loss is that of a full forest, not of its own few trees", {
  set.seed(1)
  data <- one_signal(3000, 1)
  for (y in list(1000 * data$y, cut(data$y, c(-Inf, 1, 2, Inf)))) {
    fit <- tuneForest(data[1:12], y, ntree = 100, mtry = 4, nodesize = 1, skip.constant = FALSE,
                      splitrule = "best", oob.error = FALSE)
    full <- rforest(data[1:12], y, ntree = 272, mtry = 4, nodesize = 1)
    expect_equal(fit$tuning$loss, if (is.factor(y)) full$brier else full$mse[[272]],
                 tolerance = 0.025)
  }
})

test_that("rows without weight have no say", {
  set.seed(1)
  data <- one_signal(200)
  trials <- lapply(c(0, 3), function(value) {
    set.seed(1)
    y <- c(3.9, replace(data$y, 1:50, value)[-1])
    tuneForest(data[1:12], y, weights = rep(0:1, c(50, 150)), ntree = 30)$tuning
  })
  expect_equal(trials[[1]], trials[[2]])
})

test_that("survival, groups and missing values are tuned", {
  skip_if_not_installed("survival")
  set.seed(1)
  fit <- tuneForest(survival::Surv(time, status) ~ ., survival::lung[!is.na(survival::lung$inst), ],
                    groups = inst, na.action = na.pass, ntree = 200)
  expect_equal(fit$tuning$loss[fit$tuning$chosen], 1 - fit$concordance[[200]], tolerance = 0.15)
})

test_that("input is read once, and what cannot be tuned is refused", {
  reads <- 0
  counted <- function() {
    reads <<- reads + 1
    mtcars
  }
  expect_length(capture_warnings(tuneForest(gear ~ ., counted(), ntree = 20)), 1)
  expect_identical(reads, 1)
  expect_error(tuneForest(iris[1:4]), "needs a response", class = "rforest_error_argument")
  expect_error(tuneForest(mpg ~ ., mtcars, num.trees = 5), "`ntree`",
               class = "rforest_error_argument")
  expect_error(tuneForest(mpg ~ ., mtcars, replace = FALSE, sampsize = 32), "out of bag",
               class = "rforest_error_argument")
})
