#' Keep only what prediction needs
#'
#' A model holds the training responses, the row names and out-of-bag results for each row.
#' `stripForest()` drops those and the call's arguments, for a model that is to be shared or
#' deployed. Its predictions for new rows are unchanged.
#'
#' A stripped forest still serves [shap()], [partialDependence()], [importance()], [treeRules()]
#' and [combine()]. Whatever needs the training rows is an error: out-of-bag results, quantiles,
#' intervals, `se.fit`, [grow()] and [update()].
#'
#' Stripping is not anonymisation. The model keeps the labels of categories and classes, the
#' constants in formula terms (such as a spline's knots), any medians of `na.roughfix`, and a
#' survival forest's event times. A threshold lies between two training values, and a leaf of one
#' row predicts that row's response. Raise `min.bucket` so that each leaf pools several rows.
#'
#' @param fit A forest that has kept its trees.
#' @return A forest with no field that has a value for each training or test row.
#' @examples
#' fit <- rforest(mpg ~ ., mtcars)
#' stripped <- stripForest(fit)
#' identical(predict(stripped, mtcars), predict(fit, mtcars))
#' stripped$predicted
#' @export
stripForest <- function(fit) {
  fit <- as_model(fit, "fit")
  forest <- forest_of(fit, "fit")
  stripped <- unclass(fit)[among(names(fit), prediction_fields)]
  # `$` matches partial names, so the task's other fields remain, as NULL.
  stripped[without(task_of(fit$type)$fields, names(stripped))] <- list(NULL)
  stripped$call <- as.call(list(if (is.call(fit$call)) fit$call[[1L]] else quote(rforest)))
  stripped["y"] <- list(select_rows(fit$y, 0L))
  stripped$rforest <- get_prediction_record(fit$rforest)
  stripped$rforest$sums <- sums_of(fit)["importance"]
  stripped$rforest$is_stripped <- TRUE
  if (!is.null(fit[["terms"]])) {
    recipe <- strip_recipe(forest$schema$formula)
    stripped$forest$schema$formula <- recipe
    attr(stripped$terms, "locals") <- list()
    environment(stripped$terms) <- if (is.null(recipe)) globalenv() else recipe$env
  }
  `class<-`(stripped, class(fit))
}

# Allow-lists, so that any other field of a model or of its `rforest` record is dropped.
prediction_fields <- c("call", "type", "ntree", "mtry", "classes", "coefs", "forest", "terms",
                       "importance", "importanceSD")
prediction_record_fields <- c("version", "seed", "unit", "cutoff", "settings", "keep",
                              "is_stripped")

get_prediction_record <- function(record) {
  record <- record[among(names(record), prediction_record_fields)]
  record$keep$quantiles <- FALSE
  record
}

# A model from randomForest refers to its formula's entire environment, and one of format 3 or
# earlier has training rows as probes.
strip_recipe <- function(recipe) {
  if (is.null(recipe)) {
    return(NULL)
  }
  needs <- free_names(as.call(c(quote(list), unname(c(recipe$response$calls, recipe$calls)))))
  needs$variables <- without(needs$variables, c(recipe$response$inputs, recipe$inputs))
  if (length(recipe$calls) || length(recipe$response$calls)) {
    recipe$env <- copy_scope(needs, recipe$env)
  } else {
    recipe$env <- globalenv()
  }
  if (!is.null(recipe$probes)) {
    recipe$probes <- lapply(recipe$probes, function(probes) {
      if (isTRUE(probes$is_synthetic)) probes
    })
  }
  recipe
}

# `feature` needs the training rows or the call.
check_not_stripped <- function(fit, feature) {
  if (isTRUE(fit[["rforest"]][["is_stripped"]])) {
    abort("model", feature, " requires training results that `stripForest()` removed. Use the ",
          "model from before it was stripped.")
  }
}
