#' Plot predicted survival curves
#'
#' Draws a step curve for each row, through the times that were predicted. Up to 12 curves are
#' named in a legend, and more share one colour.
#'
#' @param x The result of [predict()][predict.rforest] with `type = "survival"` or `"chf"`.
#' @param rows The rows to draw, by number or name. By default, up to 200 evenly spread ones.
#' @param xlab,ylab,... Passed to [graphics::matplot()].
#' @param legend Whether to name the curves.
#' @return `x`, invisibly.
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' veteran <- survival::veteran
#' fit <- rforest(survival::Surv(time, status) ~ ., veteran, ntree = 100)
#' plot(predict(fit, veteran[c(1, 20, 60), ], type = "survival"))
#' @export
plot.rforest_curves <- function(x, rows = NULL, xlab = "Time", ylab = NULL, ..., legend = TRUE) {
  steps <- curve_steps(x, rows)
  count <- ncol(steps$values)
  legend <- check_flag(legend, "legend") && steps$named
  draw <- function(..., col = if (steps$named) class_colours(count) else crowd_colour(count),
                   lty = if (steps$named) class_lines(count) else 1, lwd = 1 + steps$named,
                   ylim = steps$limits, type = if (length(steps$times) > 1L) "s" else "p") {
    key <- if (legend) list(legend = colnames(steps$values), col = col, lty = lty, lwd = lwd)
    with_legend(key, graphics::matplot(
      steps$times, steps$values, type = type, col = col, lty = lty, lwd = lwd, ylim = ylim,
      xlab = xlab, ylab = if (is.null(ylab)) steps$title else ylab, ...
    ))
  }
  draw(...)
  invisible(x)
}

# The `values` have a column for each curve, and a row for each of the sorted `times`.
curve_steps <- function(x, rows) {
  numbers <- stats::setNames(seq_len(nrow(x)), rownames(x))
  rows <- if (is.null(rows)) evenly_chosen(nrow(x)) else numbers[rows]
  if (anyNA(rows)) {
    abort("argument", "`rows` must be numbers or names of rows of the curves.")
  }
  times <- attr(x, "times")
  columns <- order(times)[is.finite(sort(times))]
  values <- t(unclass(x)[rows, columns, drop = FALSE])
  if (all(is.na(values))) {
    abort("argument", "There are no curves to plot.")
  }
  colnames(values) <- make.unique(paste0(if (is.null(rownames(x))) rows else rownames(x)[rows]))
  survival <- attr(x, "kind") == "survival"
  list(times = times[columns], values = values, named = length(rows) <= 12L,
       limits = range(0, if (survival) 1, values, finite = TRUE),
       title = if (survival) "Probability of survival" else "Cumulative hazard")
}
