titanic <- as.data.frame(Titanic)
passengers <- titanic[rep(1:32, titanic$Freq), 1:4]

test_that("frequencies give the forest of the repeated rows, with a result for each row", {
  counted <- titanic[titanic$Freq > 0, ]
  fit <- seeded(1, rforest(Survived ~ ., counted, frequencies = Freq, ntree = 50, mtry = 3,
                           importance = TRUE))
  repeated <- seeded(1, rforest(Survived ~ ., passengers, ntree = 50, mtry = 3, importance = TRUE))
  shared <- c("err.rate", "confusion", "brier", "importance", "importanceSD")
  expect_identical(unclass(fit)[shared], unclass(repeated)[shared])
  expect_identical(predict(fit, titanic, "prob"), predict(repeated, titanic, "prob"))
  expect_equal(summary(fit)[c("rows", "performance")], summary(repeated)[c("rows", "performance")])
  first <- rownames(counted)
  expect_identical(fit$predicted, repeated$predicted[first])
  expect_identical(predict(fit, type = "prob")[, ], predict(repeated, type = "prob")[first, ])
  expect_identical(residuals(fit), residuals(repeated)[first])
  expect_length(margin(fit), nrow(counted))
  expect_identical(generics::augment(fit, counted)$.fitted, unname(fit$predicted))
  expect_equal(seeded(1, shuffleImportance(fit, counted)),
               seeded(1, shuffleImportance(repeated, passengers)))
  expect_equal(partialDependence(fit, counted, "Sex"),
               partialDependence(repeated, passengers, "Sex"))
  expect_equal(seeded(1, importanceTest(fit, counted, 10)),
               seeded(1, importanceTest(repeated, passengers, 10)))
  expect_identical(grow(fit, 10)$err.rate, grow(repeated, 10)$err.rate)
  expect_identical(combine(fit, fit)$predicted, combine(repeated, repeated)$predicted[first])
})

test_that("frequencies work without a formula, for numbers and survival, and for sparse rows", {
  skip_if_not_installed("survival")
  d <- example_data()
  x <- data.matrix(d$x)
  counts <- sample(4L, 60L, TRUE)
  index <- rep(1:60, counts)
  first <- cumsum(counts) - counts + 1L
  weights <- rexp(60L)
  fit <- seeded_fit(x, d$y, frequencies = counts, weights = weights, quantreg = TRUE)
  repeated <- seeded_fit(x[index, ], d$y[index], weights = weights[index], quantreg = TRUE)
  expect_identical(predict(fit, x, se.fit = TRUE), predict(repeated, x, se.fit = TRUE))
  expect_identical(predict(fit, interval = "prediction"),
                   predict(repeated, interval = "prediction")[first, ])
  expect_equal(seeded(1, shuffleImportance(fit, x)),
               seeded(1, shuffleImportance(repeated, x[index, ])))
  expect_equal(partialDependence(fit, x, "u")$yhat,
               partialDependence(repeated, x[index, ], "u")$yhat)
  y <- survival::Surv(exp(d$y), d$x$ties > 1)
  fit <- seeded_fit(Matrix::Matrix(x, sparse = TRUE), y, frequencies = counts, ntree = 30)
  repeated <- seeded_fit(x[index, ], y[index], ntree = 30)
  expect_identical(fit$concordance, repeated$concordance)
  expect_close(predict(fit, type = "survival"), predict(repeated, type = "survival")[first, ])
  expect_output(print(fit), paste("in", sum(counts), "rows"))
})

test_that("a table with empty cells or huge counts has the error of its population", {
  cells <- matrix(titanic$Freq, ncol = 2L)
  bayes_error <- sum(pmin(cells[, 1L], cells[, 2L])) / sum(cells)
  for (scale in c(1, 1e9)) {
    fit <- seeded(1, rforest(Survived ~ ., titanic, frequencies = scale * Freq, mtry = 3,
                             ntree = 20))
    expect_lt(abs(fit$err.rate[[20L, "OOB"]] - bayes_error), 0.01)
    expect_close(sum(fit$confusion[, 1:2]), 2201 * scale, 1e-3)
    expect_length(predict(fit), 32L)
    is_large <- rowSums(cells) > 100
    expect_close(predict(fit, titanic[1:16, ], "prob")[is_large, "Yes"],
                 proportions(cells, 1L)[is_large, 2L], 0.04)
  }
})

test_that("hardhat's frequency weights are frequencies, also after rows are dropped", {
  skip_if_not_installed("hardhat")
  data <- transform(titanic, Sex = replace(Sex, 3L, NA))
  fit <- seeded(1, rforest(Survived ~ ., data, frequencies = Freq, ntree = 5,
                           na.action = na.exclude))
  expect_length(predict(fit), 32L)
  data$Freq <- hardhat::frequency_weights(data$Freq)
  expect_identical(results_of(seeded(1, rforest(Survived ~ ., data, weights = Freq, ntree = 5,
                                                na.action = na.exclude)))$err.rate, fit$err.rate)
})

test_that("a contingency table is read as its data frame", {
  fit <- function(data) seeded(1, rforest(Survived ~ ., data, frequencies = Freq, ntree = 10))$votes
  expect_identical(fit(Titanic), fit(as.data.frame(Titanic)))
})

test_that("counts that are not integers, or that come as weights, are named", {
  expect_refusal(rforest(Survived ~ ., titanic, frequencies = Freq / 2), "argument", "unlike 17.5")
  expect_refusal(rforest(Survived ~ ., titanic, frequencies = -Freq), "argument", "not negative")
  expect_refusal(rfcv(titanic[1:3], titanic$Survived, frequencies = titanic$Freq), "argument",
                 "Repeat the rows")
  expect_warning(rforest(Survived ~ . - Freq, titanic, weights = Freq, ntree = 2), "`frequencies`")
  expect_no_warning(rforest(Survived ~ ., passengers, weights = as.integer(Class), ntree = 2))
})
