#' Exact SHAP values
#'
#' Splits each prediction into a share for each predictor: its Shapley value. A predictor that is
#' left out of a coalition is averaged over by following both branches of its splits, weighted by
#' the training draws that took them, and by their `weights`. This is the path-dependent TreeSHAP of
#' Lundberg and others (2020), computed by a quadrature that is exact and stays accurate in deep
#' trees. In a weighted forest, each tree has the share that it has in the row's prediction.
#'
#' @param object A forest that has kept its trees.
#' @param newdata The rows to explain, as for [predict()][predict.rforest].
#' @param num.threads The threads to use. See [rforest-limits].
#' @return A matrix of rows by predictors, with the attribute `baseline`: a row's sum plus the
#'   baseline is its prediction. For classes, a list of such matrices, one for each class's share
#'   of the votes; the list's own `baseline` has all of theirs.
#' @references
#' Lundberg and others (2020). From local explanations to global understanding with explainable AI
#' for trees. *Nature Machine Intelligence* 2, 56-67.
#' @examples
#' fit <- rforest(mpg ~ ., mtcars)
#' values <- shap(fit, mtcars)
#' all.equal(rowSums(values) + attr(values, "baseline"), predict(fit, mtcars))
#' plot(values)
#' @export
shap <- function(object, newdata, num.threads = NULL) {
  object <- as_model(object, "object")
  forest <- forest_of(object)
  if (!isTRUE(forest$sized)) {
    abort("model", "SHAP values need leaf sizes, which randomForest does not store. ",
          "Fit the forest again with `rforest()`.")
  }
  if (missing(newdata)) {
    abort("argument", "`shap()` needs the rows to explain, in `newdata`.")
  }
  data <- engine_rows(forest$schema, newdata, "newdata")
  shape <- c(data$rows, length(forest$ncat))
  copies <- 2 * max(forest$nclass, 1) + 2
  check_memory(c("`shap()` on this `newdata`" = 8 * prod(shape) * copies))
  result <- run_engine(engine_shap, forest, data, threads = num.threads)
  columns <- column_list(data$values)
  columns[forest$ncat > 0L] <- list(NULL)
  columns <- lapply(columns, own_copy)
  unknown <- incomplete_rows(forest, data)
  slope <- if (is.null(object$coefs)) 1 else object$coefs[[2L]]
  output <- function(k) {
    values <- slope * result$values[(k - 1) * prod(shape) + seq_len(prod(shape))]
    values <- array(values, shape, list(data$row_names, forest$schema$names))
    structure(blank_rows(values, unknown), class = c("rforest_shap", "matrix", "array"),
              baseline = correct_bias(result$baseline[[k]], object$coefs), predictors = columns)
  }
  if (forest$nclass == 0L) {
    return(output(1L))
  }
  structure(lapply(seq_len(forest$nclass), output), names = object$classes,
            class = "rforest_shap_list",
            baseline = stats::setNames(result$baseline, object$classes))
}

#' @export
print.rforest_shap <- function(x, ...) {
  print(x[, , drop = FALSE], ...)
  cat("Baseline:", format(attr(x, "baseline")), "\n")
  invisible(x)
}

#' @export
print.rforest_shap_list <- function(x, ...) {
  print(x[seq_along(x)], ...)
  invisible(x)
}
