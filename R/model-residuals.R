#' Out-of-bag fitted values and residuals
#'
#' A forest reproduces its training rows almost exactly, so both functions use, for each row, only
#' the trees that have not seen it.
#'
#' A residual is the response less its prediction. For classes it is one less the probability of
#' the row's true class. Survival forests have none.
#'
#' @param object A forest with out-of-bag results.
#' @param ... For `fitted()`, passed to [predict()][predict.rforest], such as `type = "prob"`.
#' @return A value for each training row, which is `NA` if the row was never out of bag. With
#'   `na.action = na.exclude`, the rows that were left out are `NA` too.
#' @examples
#' fit <- rforest(mpg ~ ., mtcars)
#' plot(fitted(fit), residuals(fit))
#' @export
fitted.rforest <- function(object, ...) {
  predict.rforest(check_oob_predictions(object), newdata = NULL, ...)
}

#' @rdname fitted.rforest
#' @export
residuals.rforest <- function(object, ...) {
  warn_unused("residuals", ...)
  fit <- check_oob_predictions(object)
  if (fit$type == "survival") {
    abort("model", "A survival forest has no residuals. `fitted()` gives each row's risk.")
  }
  residuals <- residuals_of(fit$y, if (is.null(fit$classes)) fit$predicted else oob_shares(fit))
  stats::naresid(fit$na.action, stats::setNames(residuals, names(fit$predicted)))
}

# `predicted` has numbers, or a column of probabilities for each class.
residuals_of <- function(y, predicted) {
  residuals <- if (is.factor(y)) 1 - predicted[cbind(seq_along(y), y)] else c(y - predicted)
  unname(replace(residuals, is.na(residuals), NA))
}

check_oob_predictions <- function(object, name = "object") {
  fit <- as_model(object, name)
  check_not_stripped(fit, "An out-of-bag result")
  if (fit$type == "unsupervised") {
    abort("model", "An unsupervised forest has no response to predict.")
  }
  if (!length(scored_rows(fit))) {
    abort("model", "`", name, "` has no out-of-bag predictions: it was fitted with ",
          "`oob.error = FALSE`, combined from different rows, or every tree saw every row.")
  }
  collapse_copies(fit)
}
