test_that("importance and its plot equal randomForest's on the same fit", {
  theirs <- their_method("importance")
  set.seed(1)
  fits <- list(
    rforest(Species ~ ., iris, ntree = 30, importance = TRUE),
    rforest(mpg ~ ., cbind(mtcars, constant = 1), ntree = 30, importance = TRUE),
    rforest(mpg ~ wt, mtcars, ntree = 30, importance = TRUE),
    rforest(iris[1:4], ntree = 10, importance = TRUE),
    randomForest::randomForest(Species ~ ., iris, ntree = 30, importance = TRUE)
  )
  for (fit in fits) {
    for (type in list(NULL, 1, 2)) {
      expect_equal(importance(fit, type), theirs(fit, type))
      expect_equal(importance(fit, type, scale = FALSE), theirs(fit, type, scale = FALSE))
    }
  }
  expect_equal(importance(fits[[1]], 1, "virginica"), theirs(fits[[1]], 1, "virginica"))
  settings <- list(list(), list(n.var = 3), list(sort = FALSE, n.var = 3), list(type = 1),
                   list(type = 2), list(scale = FALSE, main = "Title"))
  for (fit in c(fits[c(1, 2, 5)], list(rforest(mpg ~ ., mtcars, ntree = 10)))) {
    fit <- as_theirs(fit)
    for (setting in settings) {
      if (ncol(fit$importance) == 1L && identical(setting$type, 1)) next
      expect_equal(drawing(do.call(varImpPlot, c(quote(fit), setting))),
                   drawing(do.call(randomForest::varImpPlot, c(quote(fit), setting))))
    }
  }
})

test_that("scaling does not depend on the unit of the response", {
  set.seed(1)
  fit <- small <- rforest(mpg ~ ., mtcars, ntree = 30, importance = TRUE)
  small$importance <- fit$importance * 1e-30
  small$importanceSD <- fit$importanceSD * 1e-30
  expect_equal(importance(small, 1), importance(fit, 1))
})

test_that("slips are caught", {
  set.seed(1)
  plain <- rforest(Species ~ ., iris, ntree = 5)
  fit <- rforest(Species ~ ., iris, ntree = 5, importance = TRUE)
  expect_error(importance(plain, 1), "importance = TRUE", class = "rforest_error_model")
  expect_error(varImpPlot(plain, type = 1), "importance = TRUE", class = "rforest_error_model")
  expect_identical(colnames(importance(fit, class = "setosa")), "setosa")
  expect_error(importance(fit, 3), "`type`", class = "rforest_error_argument")
  expect_error(importance(fit, 1, "rose"), "setosa", class = "rforest_error_argument")
  expect_error(importance(fit, 2, "setosa"), "`class`", class = "rforest_error_argument")
  expect_error(importance(lm(mpg ~ wt, mtcars)), "`lm`", class = "rforest_error_argument")
  expect_warning(importance(fit, tpye = 1), "`tpye`", class = "rforest_warning")
})

test_that("varImpPlot takes any n.var and the user's own axes", {
  set.seed(1)
  fit <- rforest(Species ~ ., iris, ntree = 5, importance = TRUE)
  drawn <- drawing(varImpPlot(fit, n.var = 99, xlim = c(-1, 99), xlab = "Mine", col = "red"))
  expect_length(drawn$series[[2]]$x, 4)
  expect_equal(drawn$limits[[2]][1:2], c(-1, 99))
  expect_true("Mine" %in% drawn$text)
})

test_that("ranger's importance() and ours each serve both packages", {
  skip_if_not_installed("ranger")
  set.seed(1)
  other <- ranger::ranger(mpg ~ ., mtcars, num.trees = 5, importance = "impurity", num.threads = 1)
  expect_identical(importance(other), other$variable.importance)
  fit <- rforest(mpg ~ ., mtcars, ntree = 5)
  expect_identical(eval(quote(ranger::importance(fit)), list(fit = fit), baseenv()), fit$importance)
})

test_that("randomForest's generics reach our methods, and keep their own", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  fit <- rforest(Species ~ ., iris, ntree = 40)
  outside <- function(code, fit) eval(substitute(code), list(fit = fit), baseenv())
  expect_error(outside(randomForest::importance(fit, 1), fit), class = "rforest_error_model")
  expect_error(outside(randomForest::outlier(fit), fit), class = "rforest_error_model")
  expect_s3_class(outside(randomForest::margin(fit), fit), "rforest_margin")
  expect_identical(class(outside(randomForest::margin(fit), as_theirs(fit))), "margin")
})

test_that("asking for importance changes neither the trees nor their out-of-bag results", {
  fields <- c("forest", "predicted", "votes", "mse", "err.rate", "oob.times")
  for (task in c("numbers", "classes", "none")) {
    data <- example_data(task, rows = 700L)
    y <- data$y
    fit <- function(...) seeded_fit(data$x, y, ntree = 12, proximity = FALSE, ...)
    expect_identical(fit(importance = TRUE, nPerm = 2)[fields], fit()[fields])
  }
})
