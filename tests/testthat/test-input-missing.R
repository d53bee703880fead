create_incomplete_data <- function() {
  set.seed(1)
  data <- data.frame(u = rexp(60L), count = sample(9L, 60L, TRUE), flag = runif(60L) < 0.7,
                     g = sample(c("a", "b", "c"), 60L, TRUE, c(1, 1, 5)),
                     o = ordered(sample(3L, 60L, TRUE, c(5, 3, 3))), day = .Date(sample(99L, 60L)))
  y <- data$u + data$count + 3 * (data$g == "c") + data$flag
  for (index in seq_along(data)) {
    data[index + c(0L, 10L), index] <- NA
  }
  cbind(data, y)
}

test_that("a na.roughfix fit fills new rows with the training medians and modes", {
  data <- create_incomplete_data()
  filled <- na.roughfix(data)
  fits <- list(rforest(y ~ ., data, ntree = 20, na.action = na.roughfix, quantreg = TRUE),
               randomForest(data[1:6], data$y, ntree = 20, na.action = "na.roughfix"))
  for (fit in fits) {
    fit <- unserialize(serialize(fit, NULL))
    expect_identical(predict(fit, data), predict(fit, filled))
    for (row in 1:6) {
      expect_identical(predict(fit, data[row, ]), predict(fit, filled[row, ]))
    }
    expect_equal(shap(fit, data)[, ], shap(fit, filled)[, ])
    expect_equal(partialDependence(fit, data, "u"), partialDependence(fit, filled, "u"))
    expect_equal(seeded(1, shuffleImportance(fit, data, repeats = 2)),
                 seeded(1, shuffleImportance(fit, filled, repeats = 2)))
  }
  fit <- rforest(y ~ ., data, ntree = 20, na.action = na.roughfix, xtest = data, ytest = data$y,
                 keep.forest = TRUE)
  expect_equal(fit$test$predicted, predict(fit, filled))
})

test_that("fill values come from the training rows, even if those are complete", {
  data <- create_incomplete_data()
  fit <- rforest(y ~ log(u) + g, data, subset = 21:41, ntree = 20, na.action = na.roughfix)
  expect_equal(predict(fit, data.frame(u = NA, g = "a")),
               predict(fit, data.frame(u = median(data$u[21:41]), g = "a")))
})

test_that("randomForest's na.roughfix is recognised", {
  skip_if_not_installed("randomForest")
  fit <- rforest(Temp ~ ., airquality, ntree = 5, na.action = randomForest::na.roughfix)
  expect_equal(predict(fit, airquality), predict(fit, na.roughfix(airquality)))
})

test_that("dense and sparse matrices are filled alike", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  x <- cbind(a = runif(40L), b = rbinom(40L, 1L, 0.2), c = rep(0:1, 20L) * runif(40L))
  y <- rowSums(x)
  x[cbind(1:4, c(1:3, 3L))] <- NA
  new_rows <- rbind(x, NA)
  expected <- c(unname(predict(seeded_fit(na.roughfix(x), y, ntree = 9), na.roughfix(x))), NA)
  for (convert in c(identity, function(x) Matrix::Matrix(x, sparse = TRUE))) {
    fit <- seeded_fit(convert(x), y, ntree = 9, na.action = na.roughfix)
    expect_equal(unname(predict(fit, convert(new_rows))), expected)
  }
})

test_that("a row with every predictor missing is NA, unless training had one", {
  skip_if_not_installed("survival")
  data <- create_incomplete_data()
  x <- data[1:6]
  new_rows <- x[c(1L, NA, 30L), ]
  cases <- list(
    list(y = data$y, types = c("response", "quantiles")),
    list(y = factor(data$y > 8), types = c("response", "prob", "vote")),
    list(y = survival::Surv(data$y, rep(1, 60L)), types = c("risk", "survival", "chf", "rmst"))
  )
  find_na_rows <- function(values) unname(which(!stats::complete.cases(unclass(values))))
  for (na_action in c(na.pass, na.roughfix)) {
    for (case in cases) {
      fit <- seeded_fit(x, case$y, ntree = 20, na.action = na_action,
                        quantreg = "quantiles" %in% case$types)
      for (type in case$types) {
        expect_identical(find_na_rows(predict(fit, new_rows, type)), 2L)
      }
      details <- predict(fit, new_rows, predict.all = TRUE, nodes = TRUE)
      expect_identical(find_na_rows(details$individual), 2L)
      expect_identical(find_na_rows(attr(details, "nodes")), 2L)
      fit <- seeded_fit(x[c(NA, 2:60), ], case$y, ntree = 20, na.action = na_action)
      expect_false(anyNA(predict(fit, new_rows)))
    }
    fit <- seeded_fit(x, data$y, ntree = 20, na.action = na_action)
    expect_identical(find_na_rows(shap(fit, new_rows)), 2L)
    expect_equal(partialDependence(fit, new_rows, "count")$yhat,
                 partialDependence(fit, new_rows[-2L, ], "count")$yhat)
  }
})

test_that("an empty row of xtest is NA and is not scored", {
  data <- create_incomplete_data()
  xtest <- data[c(1L, NA, 30:40), 1:6]
  ytest <- data$y[c(1:2, 30:40)]
  for (na_action in c(na.pass, na.roughfix)) {
    fit <- rforest(y ~ ., data, xtest = xtest, ytest = ytest, ntree = 9, keep.forest = TRUE,
                   na.action = na_action)
    for (model in list(fit, combine(fit, fit), grow(fit, 3))) {
      expected <- predict(model, xtest)
      expect_equal(model$test$predicted, expected)
      expect_equal(model$test$mse[[model$ntree]], mean((expected - ytest)[-2L]^2))
    }
  }
})
