# A task is a list of what differs between kinds of forest. Each is made in its own file.
#
# | part | content |
# |---|---|
# | `fields` | the names of the model's fields |
# | `defaults(predictors, draws)` | `mtry`, `nodesize` and `min.bucket` |
# | `plan(y, settings, all_classes, rows, row_weights)` | what the engine needs of the response |
# | `for_engine(y)` | the response as the engine scores it |
# | `results(tally, y, fit, row_names, title)` | the fields that follow from a tally of rows |
# | `error_curve(results)` | the error after each tree |
# | `importance_names(classes)` | the columns of `importance`, with impurity last |
# | `types` | the values of `type` in `predict()` |
# | `predictions(tally, fit, row_names, request)` | what `predict()` makes of a tally |
# | `print_errors(fit)`, `trace(sets, trees, unit)` | what is printed after and during a fit |

task_of <- function(type) {
  if (is.null(state$tasks)) {
    classes <- classification_task()
    state$tasks <- list(regression = regression_task(), classification = classes,
                        unsupervised = classes, survival = survival_task())
  }
  state$tasks[[type]]
}

task_types <- c("regression", "classification", "unsupervised", "survival")

# Of a response that has been checked.
response_type <- function(y) {
  if (is.null(y)) {
    "unsupervised"
  } else if (is.factor(y)) {
    "classification"
  } else if (inherits(y, "Surv")) {
    "survival"
  } else {
    "regression"
  }
}

# The plan of a task without classes, which refuses the arguments about them.
plan_without_classes <- function(settings, y, unit, times = NULL) {
  for (name in c("classwt", "cutoff")) {
    check_classes_only(settings[[name]], name, settings$classic)
  }
  if (!is.null(settings$probability) && check_flag(settings$probability, "probability")) {
    check_classes_only(TRUE, "probability", settings$classic)
  }
  list(y = y, nclass = 0, unit = unit, times = times, unsupervised = FALSE, cutoff = NULL,
       class_weights = NULL, probability = FALSE)
}

# The error with all trees, of a forest or of its `test` part. It is NA if none is known.
final_error <- function(results, type = results$type) {
  curve <- task_of(type)$error_curve(results)
  if (length(curve)) curve[[length(curve)]] else NA_real_
}
