create_private_data <- function() {
  set.seed(1)
  data.frame(income = rlnorm(60L, 10), age = runif(60L, 20, 80), y = rnorm(60L),
             weight = runif(60L), site = paste0("SECRET-site", 1:6), note = "SECRET-note",
             mail = factor(paste0("SECRET", 1:60)), row.names = sprintf("MRN%03d", 1:60))
}

count_stored_values <- function(model, values) {
  bytes <- serialize(model, NULL)
  is_stored <- function(value) {
    pattern <- if (is.character(value)) charToRaw(value) else writeBin(value, raw(), endian = "big")
    length(grepRaw(pattern, bytes, fixed = TRUE)) > 0L
  }
  sum(vapply(values, is_stored, NA))
}

test_that("a model stores no unused column and no predictor values", {
  data <- create_private_data()
  x <- data[c("income", "age")]
  by_value <- function() do.call(rforest, list(y ~ income + age, data, ntree = 3))
  forward <- function(...) rforest(...)
  standardise <- function(values) (values - mean(data$income)) / stats::sd(data[["income"]])
  local_age <- data$age
  drop_young <- function(frame) frame[data$age > 30, ]
  fits <- alist(
    by_value(), do.call(randomForest, list(x, data$y, x, data$y, ntree = 3, extra = data)),
    do.call(forward, list(as.matrix(x), data$y, ntree = 3)),
    do.call(randomForest, list(y ~ income, data, weights = data$weight, subset = rownames(data),
                               strata = data$site, sampsize = rep(9, 6), ntree = 3)),
    eval(bquote(rforest(y ~ income, .(data)[1:50, ], ntree = 3))),
    do.call(rforest, list(y ~ income, data, na.action = drop_young, ntree = 3)),
    do.call(tuneForest, list(y ~ income + age, data, ntree = 10)),
    do.call(tuneRF, list(x, data$y, doBest = TRUE, trace = FALSE, plot = FALSE, ntree = 3,
                         groups = data$site)),
    do.call(update, list(by_value(), data = data)), do.call(grow, list(by_value(), 1, data = data)),
    rforest(y ~ log(income) + I(age^2) + scale(age) + poly(income, age), data, ntree = 3),
    rforest(y ~ nchar(site) + nchar(as.character(mail)) + cluster(site), data, ntree = 3),
    rforest(y ~ standardise(income), data, ntree = 3),
    rforest(y ~ income, data, subset = local_age > 30, ntree = 3),
    with(data, rforest(y ~ log(income), ntree = 3))
  )
  private_values <- c(as.list(c(data$income, log(data$income), data$age, data$weight)), "SECRET")
  expect_identical(count_stored_values(data, private_values), 181L)
  for (code in fits) {
    fit <- eval(code)
    expect_identical(count_stored_values(fit, private_values), 0L, label = deparse1(code))
    if (!is.null(fit$forest)) {
      expect_false(anyNA(predict(fit, data)))
    }
  }
})

test_that("the final models of caret and parsnip store no data", {
  for (package in c("caret", "parsnip")) skip_if_not_installed(package)
  fits <- run_in_new_r(data = create_private_data(), {
    rforest::use_as_randomForest()
    trained <- do.call(caret::train, list(
      data[1:2], data$y, "rf", ntree = 3, groups = data$site, tuneGrid = data.frame(mtry = 1),
      trControl = caret::trainControl("none")
    ))
    fit_model <- function(rows) {
      tree_count <- 3
      model <- parsnip::rand_forest("regression", "rforest", trees = tree_count)
      parsnip::fit(model, y ~ income + age, rows)$fit
    }
    # caret itself copies the extra arguments to this field.
    trained$finalModel$param <- NULL
    list(trained$finalModel, fit_model(data))
  })
  expect_identical(count_stored_values(fits, c(as.list(create_private_data()$age), "SECRET")), 0L)
})

test_that("a function's summaries of the training data keep their values", {
  data <- create_private_data()
  standardise <- function(values) (values - mean(data$age)) / stats::sd(data$age)
  fit <- seeded_fit(y ~ standardise(age), data, ntree = 3)
  expected <- predict(seeded_fit(standardise(data$age), data$y, ntree = 3), standardise(50:52))
  data$age <- 0
  expect_equal(predict(fit, data.frame(age = 50:52)), expected)
})

test_that("grow() and update() take the arguments that a call does not store", {
  set.seed(1)
  fit <- do.call(rforest, list(mpg ~ ., mtcars, ntree = 3, groups = mtcars$carb))
  expect_refusal(grow(fit, 2), "model", "`data`, `groups`")
  expect_refusal(update(fit, data = mtcars), "model", "`groups`")
  expect_refusal(grow(fit, 2, data = mtcars, groups = carb, mtry = 1), "argument", "`mtry`")
  expected <- seeded_fit(mpg ~ ., mtcars, ntree = 5, groups = mtcars$carb)$predicted
  expect_equal(grow(fit, 2, data = mtcars, groups = carb)$predicted, expected)
  expect_equal(seeded(1, update(fit, data = mtcars, groups = carb, ntree = 5))$predicted, expected)
  fit <- seeded(1, do.call(rforest, list(iris[-5], iris$Species, ntree = 3, classwt = 1:3)))
  expect_refusal(grow(fit, 2), "model", "`x` as `data`")
  expect_equal(grow(fit, 2, data = iris[-5], y = iris$Species)$votes,
               seeded_fit(iris[-5], iris$Species, ntree = 5, classwt = 1:3)$votes)
})

test_that("a stripped forest predicts the same, and has nothing for each row", {
  skip_if_not_installed("survival")
  data <- create_private_data()
  data$income[[3L]] <- NA
  data$grade <- ordered(cut(data$y, 3L, labels = FALSE))
  fit_all <- function(formula, ...) {
    rforest(formula, data, ntree = 20, na.action = na.exclude, proximity = TRUE, keep.inbag = TRUE,
            importance = TRUE, groups = site, xtest = data[4:9, ], keep.forest = TRUE, ...)
  }
  cases <- list(
    list(fit_all(y ~ log(income) + age, quantreg = TRUE, corr.bias = TRUE, localImp = TRUE),
         "response"),
    list(fit_all(grade ~ income + age, classwt = 1:3), c("response", "prob")),
    list(fit_all(survival::Surv(age, y > 0) ~ income), c("risk", "survival", "median")),
    list(rforest(data[1:2], data$y, ntree = 5, na.action = na.roughfix), "response")
  )
  for (case in cases) {
    fit <- case[[1L]]
    fit$later_field <- fit$rforest$later_field <- data$weight
    stripped <- unserialize(serialize(stripForest(fit), NULL))
    for (type in case[[2L]]) {
      expect_identical(predict(stripped, data, type), predict(fit, data, type))
    }
    expect_identical(importance(stripped), importance(fit))
    expect_equal(predict(combine(stripped, stripped), data), predict(fit, data))
    expect_output(print(stripped), "Number of trees")
    expect_identical(count_stored_values(stripped, c(as.list(data$weight), "MRN")), 0L)
    stripped$forest <- NULL
    expect_identical(count_stored_values(stripped, data$y), 0L)
    expect_lt(max(rapply(unclass(stripped)[c("y", "rforest")], length)), 59L)
  }
})

test_that("what needs the training rows names stripForest()", {
  stripped <- stripForest(rforest(mpg ~ ., mtcars, ntree = 20, quantreg = TRUE))
  for (code in alist(predict(stripped), predict(stripped, mtcars, "quantiles"), fitted(stripped),
                     predict(stripped, mtcars, se.fit = TRUE), residuals(stripped),
                     grow(stripped, 1), update(stripped))) {
    expect_refusal(eval(code), "model", "stripForest()")
  }
  for (code in alist(importanceTest(stripped, mtcars), shuffleImportance(stripped, mtcars),
                     plot(stripped), MDSplot(stripped))) {
    expect_error(eval(code), class = "rforest_error_model")
  }
})

test_that("stripping removes the data that a model from randomForest or an older format holds", {
  skip_if_not_installed("randomForest")
  data <- create_private_data()
  fit <- do.call(randomForest::randomForest, list(y ~ income + age, data, ntree = 3))
  expect_identical(count_stored_values(stripForest(fit), c(as.list(data$age), "SECRET")), 0L)
  expect_equal(predict(stripForest(fit), data), predict(as.rforest(fit), data))
  fit <- rforest(y ~ log(age), data, ntree = 3)
  fit$forest$schema$formula$probes[[1L]] <- list(inputs = list(age = data$age[1:2]),
                                                 values = log(data$age[1:2]))
  expect_identical(count_stored_values(stripForest(fit), data$age), 0L)
  expect_identical(predict(stripForest(fit), data), predict(fit, data))
})

test_that("a typed call is stored as it was written", {
  call <- quote(rforest(formula = mpg ~ wt, data = mtcars[1:20, , drop = FALSE], ntree = 1 + 1,
                        subset = sapply(wt, function(value) value > 2), na.action = stats::na.omit))
  expect_identical(deparse1(eval(call)$call), deparse1(call))
})

test_that("a stripped forest predicts when no interval is requested", {
  fit <- rforest(mpg ~ ., mtcars, ntree = 10)
  expect_identical(predict(stripForest(fit), mtcars, interval = "none"), predict(fit, mtcars))
  expect_error(predict(stripForest(fit), mtcars, interval = "prediction"), "stripForest")
})
