test_that("a regression's figures are those of its out-of-bag predictions and of the mean", {
  fit <- seeded_fit(mpg ~ ., mtcars, ntree = 100, importance = TRUE)
  report <- summary(fit, n.var = 3)
  errors <- mtcars$mpg - predict(fit)
  flat <- residuals(lm(mpg ~ 1, mtcars))
  figures <- function(e) c(mean(e^2), sqrt(mean(e^2)), mean(abs(e)), 1 - sum(e^2) / sum(flat^2))
  expect_close(report$performance, c(figures(errors), figures(flat)))
  expect_equal(report$importance, sort(fit$importance[, "%IncMSE"], decreasing = TRUE)[1:3])
  expect_output(expect_invisible(print(report)), "ntree = 100, mtry = 3.*no predictors.*levelled")
})

test_that("class figures agree with the confusion matrix", {
  data <- example_data("classes", 100L)
  fit <- seeded_fit(data$x, data$y, ntree = 60, norm.votes = FALSE)
  report <- summary(fit)
  counts <- table(data$y, predict(fit))
  expect_close(report$by_class$recall, diag(counts) / rowSums(counts))
  expect_close(report$by_class$precision, diag(counts) / colSums(counts))
  expect_close(report$by_class$error, fit$confusion[, "class.error"])
  expect_close(report$performance["error.rate", ], c(fit$err.rate[60, 1], 0.6))
  truth <- model.matrix(~ 0 + data$y)
  expect_close(report$performance["brier", ],
               c(sum((truth - predict(fit, type = "prob"))^2), sum(scale(truth, scale = FALSE)^2)) /
                 200)
  expect_close(report$performance[["brier", 1L]], fit$brier)
})

test_that("the error has levelled off only when the last half of the trees gained little", {
  data <- example_data(rows = 500L)
  fit <- seeded_fit(data$x, data$y, ntree = 300)
  expect_true(summary(fit)$levelled)
  fit$mse <- fit$mse * seq(3, 1, length.out = 300)
  expect_false(summary(fit)$levelled)
  expect_output(print(summary(fit)), "still falling")
  few <- summary(seeded_fit(data$x, data$y, ntree = 5))
  expect_identical(few$levelled, NA)
  expect_output(print(few), "too few trees")
})

test_that("fitted values and residuals are out of bag, and keep excluded rows", {
  fit <- seeded_fit(Ozone ~ ., airquality, ntree = 30, na.action = na.exclude)
  expect_identical(fitted(fit), predict(fit))
  expect_equal(residuals(fit), airquality$Ozone - predict(fit))
  fit <- seeded_fit(Species ~ ., iris, ntree = 3)
  shares <- fitted(fit, type = "prob")
  expect_close(residuals(fit), 1 - shares[cbind(1:150, iris$Species)])
  expect_identical(unname(is.na(residuals(fit))), unname(fit$oob.times == 0))
})

test_that("forests without out-of-bag figures say so", {
  seen_all <- suppressWarnings(exhaustive_fit(mtcars[-1], mtcars$mpg))
  halves <- lapply(list(1:16, 17:32), function(i) seeded_fit(mpg ~ ., mtcars[i, ], ntree = 5))
  for (fit in list(seen_all, seeded_fit(iris[1:4], ntree = 5), do.call(combine, halves),
                   seeded_fit(Species ~ ., iris, ntree = 60, oob.error = FALSE))) {
    expect_error(plot(fit), class = "rforest_error_model")
    expect_output(print(summary(fit)), "no out-of-bag error")
    expect_error(fitted(fit), class = "rforest_error_model")
    expect_error(residuals(fit), class = "rforest_error_model")
  }
})

test_that("imported and combined forests are summarised", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  classic <- function() randomForest::randomForest(Species ~ ., iris, ntree = 30)
  for (fit in list(as.rforest(classic()), combine(classic(), classic()))) {
    expect_close(summary(fit)$performance[[1L]], mean(predict(fit) != iris$Species))
    expect_output(print(summary(fit)), "virginica")
  }
  theirs <- as.rforest(randomForest::combine(classic(), classic()))
  expect_output(print(summary(theirs)), "ntree = 60")
})

test_that("a survival forest has its concordance beside chance, and no residuals", {
  skip_if_not_installed("survival")
  fit <- seeded_fit(survival::Surv(time, status) ~ ., survival::veteran, ntree = 100)
  expected <- survival::concordance(fit$y ~ fitted(fit), reverse = TRUE)$concordance
  expect_close(summary(fit)$performance, c(expected, 0.5))
  expect_output(print(summary(fit)), "137 rows [(]128 events[)].*levelled off:")
  expect_refusal(residuals(fit), "model", "survival")
})
