skip_if_not_installed("mlr3")

test_that("the learners pass mlr3's own checks", {
  results <- run_in_new_r({
    library(mlr3)
    library(checkmate)
    library(testthat)
    loadNamespace("rforest")
    helpers <- list.files(system.file("testthat", package = "mlr3"), "^helper", full.names = TRUE)
    lapply(helpers, source)
    set.seed(1)
    lapply(c("classif.rforest", "regr.rforest"), function(id) {
      result <- run_autotest(lrn(id, ntree = 30))
      if (isTRUE(result)) result else paste(result$task$id, result$error)
    })
  })
  expect_identical(results, list(TRUE, TRUE))
})

test_that("a learner's forest is the direct fit", {
  task <- mlr3::tsk("mtcars")
  set.seed(1)
  learner <- mlr3::lrn("regr.rforest", ntree = 20, mtry = 5)$train(task)
  set.seed(1)
  direct <- rforest(mtcars[task$feature_names], mtcars$mpg, ntree = 20, mtry = 5)
  expect_equal(learner$predict(task)$response, unname(predict(direct, mtcars)))
  expect_equal(learner$oob_error(), direct$mse[[20]])
})

for (mode in c("regression", "classification")) {
  test_that(paste("every parameter has its effect in", mode), {
    id <- if (mode == "regression") "regr.rforest" else "classif.rforest"
    as_task <- if (mode == "regression") mlr3::as_task_regr else mlr3::as_task_classif
    cases <- c(list_engine_arguments(mode), list(list(mtry = 4L), list(nodesize = 20L)))
    expect_setequal(mlr3::lrn(id)$param_set$ids(),
                    c(unlist(lapply(cases, names)), "ntree", "num.threads"))
    expect_arguments_reach_engine(mode = mode, cases = cases, function(data, arguments) {
      learner <- do.call(mlr3::lrn, c(id, ntree = 8L, arguments))
      learner$train(as_task(cbind(data$x, y = data$y), "y"))$model
    })
  })
}

test_that("the out-of-bag error outlives a model that resample() discards", {
  resample <- function(...) {
    set.seed(1)
    utils::capture.output(result <- mlr3::resample(
      mlr3::tsk("iris"), mlr3::lrn("classif.rforest", ntree = 20), mlr3::rsmp("cv", folds = 2), ...
    ))
    result
  }
  expected <- vapply(resample(store_models = TRUE)$learners, function(learner) {
    learner$model$err.rate[[20, "OOB"]]
  }, 0)
  expect_identical(resample()$score(mlr3::msr("oob_error"))$oob_error, expected)
})

test_that("dates, times and new levels are predicted as by the forest", {
  data <- data.frame(y = 1:40 + 0, day = as.Date("2020-01-01") + 1:40, g = gl(2, 20),
                     time = .POSIXct(3600 * 1:40, "UTC"))
  learner <- mlr3::lrn("regr.rforest", ntree = 20)$train(mlr3::as_task_regr(data, "y"))
  data$g <- factor(c("new", as.character(data$g[-1])))
  expect_warning(predicted <- learner$predict(mlr3::as_task_regr(data, "y"))$response,
                 class = "rforest_warning_unseen")
  expect_identical(predicted, unname(suppressWarnings(predict(learner$model, data))))
  expect_gt(cor(predicted, data$y), 0.95)
})

test_that("quantiles are the forest's", {
  task <- mlr3::tsk("mtcars")
  learner <- mlr3::lrn("regr.rforest", ntree = 20, predict_type = "quantiles",
                       quantiles = c(0.1, 0.5, 0.8), quantile_response = 0.5)
  prediction <- learner$train(task)$predict(task)
  expected <- unname(predict(learner$model, mtcars, "quantiles", quantiles = c(0.1, 0.5, 0.8)))
  expect_close(prediction$quantiles, expected)
  expect_close(prediction$response, expected[, 2])
})

test_that("cutoff decides the response beside probabilities too", {
  task <- mlr3::tsk("iris")
  learner <- mlr3::lrn("classif.rforest", ntree = 20, cutoff = c(0.495, 0.495, 0.01),
                       predict_type = "prob")$train(task)
  prediction <- learner$predict(task)
  expect_identical(prediction$response, unname(predict(learner$model, iris)))
  expect_gt(sum(prediction$response == "virginica"), sum(prediction$prob[, "virginica"] >= 0.5))
})
