# Only `randomForest()` takes an argument that it does not know.
is_classic <- function(fitter, ...) {
  tryCatch(is.list(fitter(..., ntree = 2, verbose = FALSE)),
           rforest_error_argument = function(error) FALSE)
}

test_that("each generic keeps its habits under any name", {
  for (classic in c(TRUE, FALSE)) {
    name <- if (classic) "randomForest" else "rforest"
    alias <- get(name)
    expect_identical(is_classic(alias, mpg ~ ., mtcars), classic)
    expect_identical(is_classic(alias, data = mtcars, formula = mpg ~ .), classic)
    expect_identical(is_classic(alias, mtcars[-1], mtcars$mpg), classic)
    expect_identical(is_classic(getS3method(name, "default"), mtcars[-1], mtcars$mpg), classic)
    expect_identical(is_classic(getS3method(name, "formula"), mpg ~ ., mtcars), classic)
    fit <- do.call(alias, list(mpg ~ ., mtcars, ntree = 2))
    expect_identical(fit$call[[1L]], as.name(name))
    expect_identical(grow(fit, 1, data = mtcars)$call[[1L]], as.name(name))
  }
  expect_identical(grow(randomForest(mpg ~ ., mtcars, ntree = 2, verbose = FALSE), 2)$ntree, 4)
  best <- tuneRF(mtcars[-1], mtcars$mpg, trace = FALSE, plot = FALSE, doBest = TRUE, ntree = 2,
                 verbose = FALSE)
  expect_identical(best$call[[1L]], quote(randomForest))
  expect_length(rfcv(mtcars[2:3], mtcars$mpg, 2, ntree = 2, verbose = FALSE)$error.cv, 2)
})

test_that("slips are errors in rforest() and warnings in randomForest()", {
  slips <- list(
    "Did you mean `ntree`" = list(ntrees = 10), "write `ntree`" = list(num.trees = 10),
    "write `nodesize`" = list(min.node.size = 3), "set.seed" = list(seed = 1),
    "write `sampsize`" = list(sample.fraction = 0.5),
    "applies to classes" = list(classwt = 1:2), "needs `xtest`" = list(ytest = 1),
    "`strata` has no effect" = list(strata = mtcars$am, sampsize = 10)
  )
  for (message in names(slips)) {
    arguments <- c(list(mpg ~ ., mtcars, ntree = 2), slips[[message]])
    expect_error(do.call(rforest, arguments), message, class = "rforest_error_argument")
    expect_warning(fit <- do.call(randomForest, arguments), message, class = "rforest_warning")
    expect_identical(fit$ntree, 2)
  }
  expect_silent(randomForest(mpg ~ ., mtcars, ntree = 2, verbose = stop("unused"), type = 1,
                             method = "rf", nrep = 3))
})

test_that("a misplaced formula is named, and piped data work", {
  for (fitter in c(rforest, randomForest)) {
    expect_error(fitter(mtcars, mpg ~ .), "swapped", class = "rforest_error_argument")
    expect_error(fitter("mpg ~ .", data = mtcars), "quotes", class = "rforest_error_argument")
    expect_error(fitter("mpg ~ .", mtcars), "quotes", class = "rforest_error_argument")
    expect_identical((mtcars |> fitter(formula = mpg ~ ., ntree = 2))$type, "regression")
  }
})

test_that("groups and a survival response follow the rows", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  for (formula in c(survival::Surv(time, status) ~ ., survival::Surv(0 * time, time, status) ~ .)) {
    frame <- formula_data(formula, lung, list(subset = quote(age > 60), groups = quote(inst)),
                          stats::na.omit)
    kept <- stats::na.omit(lung[lung$age > 60, ])
    expect_named(frame$x, setdiff(names(lung), c("time", "status")))
    expect_identical(frame$y, eval(formula[[2L]], kept))
    expect_identical(frame$extras$groups, kept$inst)
    expect_identical(formula_response(frame$recipe, kept), frame$y)
  }
})

test_that("habits that randomForest's tools allow work here too", {
  x <- mtcars[2:5]
  search <- function(step) {
    set.seed(1)
    tuneRF(x, mtcars$mpg, 2, 20, step, trace = FALSE, plot = FALSE)
  }
  expect_identical(search(0.5), search(2))
  expect_identical(nrow(search(1)), 1L)
  found <- rfcv(x[1:8, ], mtcars$mpg[1:8], 99, FALSE, -3, ntree = 2, keep.forest = TRUE)
  expect_identical(found$n.var, c(4, 1))
  expect_warning(fit <- randomForest(Species ~ ., iris, strata = "Species", ntree = 20), "`strata`")
  expect_warning(shares <- predict(fit, type = "Prob", OOB = TRUE), "`OOB`")
  expect_identical(shares, predict(fit, type = "prob"))
})
