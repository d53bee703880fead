skip_if_not_installed("generics")
augment <- generics::augment

test_that("tidy() has a row for each predictor, and glance() one for the forest", {
  fit <- seeded_fit(Species ~ ., iris, ntree = 30, importance = TRUE)
  terms <- generics::tidy(fit)
  expect_s3_class(terms, "tbl_df")
  expect_identical(terms$term, names(iris)[1:4])
  expect_close(terms$impurity, importance(fit, type = 2))
  expect_close(terms$permutation / terms$std.error, importance(fit, type = 1))
  fit <- seeded_fit(mpg ~ ., mtcars, ntree = 30)
  expect_named(generics::tidy(fit), c("term", "impurity"))
  row <- generics::glance(fit)
  expect_close(unlist(row[c("ntree", "mse", "r.squared", "nobs")]),
               c(30, fit$mse[[30]], fit$rsq[[30]], 32))
  unscored <- generics::glance(suppressWarnings(exhaustive_fit(mtcars[-1], mtcars$mpg)))
  expect_named(unscored, names(row))
  expect_identical(unscored$mse, NA_real_)
})

test_that("augment() is out of bag on the training data, and not on new data", {
  fit <- seeded_fit(mpg ~ ., mtcars, ntree = 30)
  rows <- augment(fit, mtcars)
  expect_named(rows, c(".rownames", names(mtcars), ".fitted", ".resid"))
  expect_close(rows$.fitted, predict(fit))
  expect_close(rows$.resid, residuals(fit))
  expect_equal(augment(fit), rows[c(".rownames", "mpg", ".fitted", ".resid")])
  expect_close(augment(fit, mtcars[32:1, ])$.fitted, rev(predict(fit)))
  expect_close(augment(fit, newdata = mtcars)$.resid, mtcars$mpg - predict(fit, mtcars))
  expect_close(augment(fit, newdata = mtcars, se_fit = TRUE)$.se.fit,
               predict(fit, mtcars, se.fit = TRUE)$se.fit)
  expect_refusal(augment(fit, mtcars, se_fit = TRUE), "argument", "`se_fit`")
  expect_null(augment(fit, newdata = mtcars[-1])[[".resid"]])
  expect_refusal(augment(fit, mtcars[1:5, ]), "argument", "`newdata`")
  expect_refusal(augment(fit, transform(mtcars, mpg = rev(mpg))), "argument", "`newdata`")
})

test_that("augment() keeps rows that the fit left out", {
  set.seed(1)
  fit <- rforest(Ozone ~ ., airquality, ntree = 30, na.action = na.omit, subset = Month > 5)
  used <- complete.cases(airquality) & airquality$Month > 5
  rows <- augment(fit, airquality)
  expect_close(rows$.fitted[used], predict(fit))
  expect_identical(is.na(rows$.fitted), !used)
  expect_identical(is.na(augment(fit, newdata = airquality)$.resid), !complete.cases(airquality))
})

test_that("augment() gives each class's probability", {
  fit <- seeded_fit(factor(Class) ~ ., wine, ntree = 30)
  rows <- augment(fit, newdata = transform(wine[c(1, 100), ], Class = c(1, 9)))
  shares <- predict(fit, wine[c(1, 100), ], type = "prob")
  expect_close(unlist(rows[paste0(".prob_", 1:3)]), shares)
  expect_close(rows$.resid, c(1 - shares[[1L]], NA))
  expect_identical(augment(fit, wine)$.fitted, unname(predict(fit)))
})

test_that("without a response to compare, the trees tell whether `data` are the training rows", {
  data <- example_data()
  fit <- seeded_fit(data$x, data$y, ntree = 20)
  expect_close(augment(fit, data$x)$.resid, residuals(fit))
  expect_refusal(augment(fit, example_data(seed = 2L)$x), "argument", "`newdata`")
  skip_if_not_installed("survival")
  fit <- seeded_fit(survival::Surv(time, status) ~ ., survival::veteran, ntree = 20)
  expect_close(augment(fit, survival::veteran)$.fitted, predict(fit))
  expect_named(augment(fit), c("survival::Surv(time, status)", ".fitted"))
  expect_named(generics::glance(fit), c("ntree", "mtry", "concordance", "nobs"))
})
