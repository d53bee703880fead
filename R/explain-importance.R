#' Variable importance
#'
#' Extracts a forest's two measures of how much each variable matters.
#'
#' * **Permutation importance** (`type = 1`) needs a fit with `importance = TRUE`.
#'   Each tree predicts its out-of-bag rows with one variable shuffled. The
#'   measure is the mean over trees of the rise in squared error (`%IncMSE`,
#'   which is no percentage) or of the fall in accuracy, for each class and
#'   overall (`MeanDecreaseAccuracy`), or in concordance (`MeanDecreaseConcordance`).
#'   A vote that a leaf splits is right by the share of the true class.
#' * **Impurity importance** (`type = 2`) adds up, for the average tree, what the
#'   variable's splits take off the residual sum of squares (`IncNodePurity`) or
#'   the Gini index (`MeanDecreaseGini`). For survival it adds up their
#'   log-rank statistics (`LogRank`). It favours variables with many values.
#'
#' Rows count by the `weights` of [rforest()] in both measures.
#'
#' Fits made by ranger are handed to ranger's function of the same name.
#'
#' @param x A forest.
#' @param type 1 or 2 for one measure, or `NULL` for all that the forest holds.
#' @param class The name of a class, for its permutation importance alone.
#' @param scale Divide permutation importance by its standard error, where that
#'   is not zero?
#' @param ... Not used for forests.
#' @return A matrix with a row for each variable and a column for each measure.
#' @seealso [varImpPlot()]
#' @references
#' Breiman (2001). Random forests. *Machine Learning* 45, 5-32.
#' @examples
#' fit <- rforest(mpg ~ ., mtcars, ntree = 100, importance = TRUE)
#' importance(fit)
#' importance(fit, type = 1, scale = FALSE)
#' @export
importance <- function(x, ...) {
  UseMethod("importance")
}

# A method named importance.ranger would call itself: ranger's generic looks here first.
#' @export
importance.default <- function(x, ...) {
  if (inherits(x, "ranger")) {
    return(ranger::importance(x, ...))
  }
  abort("argument", "`x` must be a forest, not an object of class ", enumerate(class(x)), ".")
}

#' @rdname importance
#' @export
importance.randomForest <- function(x, type = NULL, class = NULL, scale = TRUE, ...) {
  warn_unused("importance", ...)
  measures <- check_model(x, "x")$importance
  if (!is.matrix(measures) || !is.numeric(measures)) {
    abort("model", "`x` holds no importance.")
  }
  permuted <- seq_len(ncol(measures) - 1L)
  if (length(permuted) && !isTRUE(type == 2) && has_misordered_risks(x)) {
    warn("The permutation importance of `x` was computed by rforest 0.4.0, from risks that are ",
         "wrong for heavily tied times. Refit the forest, or use `shuffleImportance()`.")
  }
  if (check_flag(scale, "scale") && length(permuted) > 0L) {
    measures[, permuted] <- standardised_importance(x, measures[, permuted])
  }
  measures[, importance_columns(x, type, class), drop = FALSE]
}

standardised_importance <- function(model, means) {
  spread <- model$importanceSD
  if (!is.numeric(spread) || length(spread) != length(means)) {
    abort_damaged()
  }
  # The square of a very large or small response is no double, but the raw sums are in its unit.
  record <- if (is.list(model$rforest)) model$rforest
  if (is_number(record$unit) && isTRUE(abs(log2(abs(record$unit))) > 400)) {
    unscaled <- standardised_from_record(record, model$ntree, length(means))
    if (!is.null(unscaled)) {
      return(unscaled)
    }
  }
  means / as.vector(ifelse(spread > 0, spread, 1))
}

# Format versions 1 and 2 kept the result itself.
standardised_from_record <- function(record, ntree, count) {
  sums <- if (is.list(record$sums)) record$sums$importance
  if (is.double(sums) && identical(dim(sums), c(count, 5L))) {
    means <- importance_means(sums, ntree, NULL)
    means$increase / ifelse(means$error > 0, means$error, 1)
  } else if (is.double(record$standardised) && length(record$standardised) == count) {
    record$standardised
  }
}

#' @exportS3Method randomForest::importance
#' @rawNamespace S3method(ranger::importance, rforest)
importance.rforest <- importance.randomForest

# Columns go by position, since a class may have the name of a measure.
importance_columns <- function(model, type, class) {
  impurity <- ncol(model$importance)
  if (is.null(type) && is.null(class)) {
    return(seq_len(impurity))
  }
  if (!is.null(type) && !(length(type) == 1L && type %in% 1:2)) {
    abort("argument", "`type` must be 1 (permutation), 2 (impurity) or NULL.")
  }
  if (isTRUE(type == 2)) {
    if (!is.null(class)) {
      abort("argument", "`class` needs `type = 1`: impurity is not measured by class.")
    }
    return(impurity)
  }
  if (impurity == 1L) {
    abort("model", "This forest holds no permutation importance. ",
          "Fit it with `importance = TRUE`.")
  }
  if (is.null(class)) impurity - 1L else class_column(model, class)
}

class_column <- function(model, class) {
  if (is.null(model$classes)) {
    abort("argument", "`class` does not apply to a ", model$type, " forest.")
  }
  classes <- utils::head(colnames(model$importance), -2L)
  if (length(class) != 1L || !class %in% classes) {
    abort("argument", "`class` must be one of ", enumerate(classes, "\""), ".")
  }
  match(class, classes)
}

# Not an error, because other packages pass their own arguments through these generics.
warn_unused <- function(caller, ...) {
  if (...length() > 0L) {
    given <- setdiff(...names(), c("", NA))
    warn("`", caller, "()` does not use ",
         if (length(given) > 0L) enumerate(given) else "further unnamed arguments", ".")
  }
}
