#' Plot error against the number of trees
#'
#' Draws the out-of-bag error as trees are added: the mean squared error, the share of rows
#' misclassified, or for survival one minus the concordance. A classification forest has a further
#' curve for each class, and a forest fitted with `xtest` and `ytest` has a last curve for the test
#' set.
#'
#' After [combine()] the error is not known at every number of trees. The curves have gaps there,
#' and a value that stands alone is drawn as a dot. Concordance is computed at only some numbers of
#' trees, which are joined by lines.
#'
#' @param x A forest with a response.
#' @param type The type of plot, as in [graphics::matplot()].
#' @param main The title.
#' @param ... Passed to [graphics::matplot()].
#' @param legend Whether to name the curves, if there are several.
#' @return The curves, invisibly: a matrix with a column for each, or a vector when there is one.
#' @seealso [autoplot()][autoplot.rforest] for ggplot2.
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 100)
#' plot(fit)
#' @export
plot.rforest <- function(x, type = "l", main = deparse1(substitute(x)), ..., legend = TRUE) {
  curves <- error_curves(x)
  trees <- plotted_trees(x, curves)
  shown <- as.matrix(curves)[trees, , drop = FALSE]
  named <- check_flag(legend, "legend") && ncol(shown) > 1L
  draw <- function(..., xlab = "trees", ylab = error_title(x), col = error_colours(ncol(shown)),
                   lty = 1:5, lwd = 1) {
    with_legend(if (named) list(legend = colnames(shown), col = col, lty = lty, lwd = lwd), {
      graphics::matplot(trees, shown, type = type, main = main, xlab = xlab, ylab = ylab,
                        col = col, lty = lty, lwd = lwd, ...)
      alone <- values_between_gaps(shown)
      if (identical(type, "l") && !all(is.na(alone))) {
        graphics::matpoints(trees, alone, col = col, pch = 20)
      }
    })
  }
  draw(...)
  invisible(curves)
}

error_curves <- function(model) {
  if (model$type == "unsupervised") {
    abort("model", "An unsupervised forest has no error to plot. Try `MDSplot()`.")
  }
  error_curve <- task_of(model$type)$error_curve
  oob <- if (model$type == "classification") model$err.rate else error_curve(model)
  test <- error_curve(model$test)
  if (!any(is.finite(c(oob, test)))) {
    abort("model", "The forest holds no out-of-bag error to plot.")
  }
  if (length(test)) cbind(OOB = if (length(oob)) oob, Test = test) else oob
}

error_title <- function(model) {
  switch(model$type, regression = "Mean squared error", classification = "Error rate",
         survival = "1 - concordance")
}

plotted_trees <- function(model, curves) {
  if (model$type == "survival") which(rowSums(!is.na(cbind(curves))) > 0) else seq_len(NROW(curves))
}

# The hues of R's own palette, by which scripts label these curves.
error_colours <- function(count) {
  c(okabe_ito[["black"]], class_colours(count - 1L, names(okabe_ito)[2:7]))
}

values_between_gaps <- function(curves) {
  known <- rbind(FALSE, !is.na(curves), FALSE)
  rows <- seq_len(nrow(curves))
  curves[known[rows, , drop = FALSE] | known[rows + 2L, , drop = FALSE]] <- NA
  curves
}
