#' Plot variable importance
#'
#' Draws a dot chart of each overall measure of [importance()].
#'
#' @inheritParams importance
#' @param sort Put the most important variable at the top?
#' @param n.var The number of variables to show.
#' @param main The title.
#' @param ... Passed to [graphics::dotchart()].
#' @return The plotted measures for all variables, invisibly, as a matrix.
#' @examples
#' fit <- rforest(mpg ~ ., mtcars, ntree = 100, importance = TRUE)
#' varImpPlot(fit)
#' varImpPlot(fit, type = 2, n.var = 5)
#' @export
varImpPlot <- function(x, sort = TRUE, n.var = min(30, nrow(x$importance)), type = NULL,
                       class = NULL, scale = TRUE, main = deparse1(substitute(x)), ...) {
  measures <- importance(check_model(x, "x"), type = type, class = class, scale = scale)
  measures <- measures[, utils::tail(seq_len(ncol(measures)), 2L), drop = FALSE]
  sort <- check_flag(sort, "sort")
  shown <- seq_len(min(check_count(n.var, "n.var", most = Inf), nrow(measures)))
  panel <- function(column, title, ..., xlab = colnames(measures)[[column]], ylab = "",
                    xlim = NULL) {
    values <- stats::setNames(measures[, column], rownames(measures))
    largest <- max(values, -Inf, na.rm = TRUE)
    values <- values[if (sort) rev(order(values, decreasing = TRUE)[shown]) else shown]
    if (is.null(xlim)) {
      impurity <- colnames(measures)[[column]] == utils::tail(colnames(x$importance), 1L)
      xlim <- range(if (impurity || !any(is.finite(values))) 0, values, largest, finite = TRUE)
    }
    names(values) <- shorten(names(values), 0.5 * graphics::par("fin")[[1L]])
    graphics::dotchart(values, main = title, xlab = xlab, ylab = ylab, xlim = xlim, ...)
  }
  paired <- ncol(measures) == 2L
  before <- graphics::par(c(if (paired) c("mfrow", "mgp", "oma"), "cex", "mar"))
  on.exit(graphics::par(before))
  if (paired) {
    graphics::par(mfrow = c(1, 2), mar = c(4, 5, 4, 1), mgp = c(2, 0.8, 0), oma = c(0, 0, 2, 0))
  }
  longest <- rownames(measures)[order(-nchar(rownames(measures)))[shown]]
  size <- max(0.6, min(fit_labels(longest, share = 0.45)$cex, graphics::par("fin") / 2.8))
  graphics::par(cex = size * graphics::par("cex"), mar = graphics::par("mar"))
  for (column in seq_len(ncol(measures))) panel(column = column, title = if (!paired) main, ...)
  if (paired && !is.null(main)) graphics::mtext(main, outer = TRUE, cex = 1.2 * size)
  invisible(measures)
}

#' @param x A result of `shuffleImportance()`.
#' @param n.var The number of predictors to show.
#' @param main,xlab,xlim,pch,... Passed to [dotchart()].
#' @rdname shuffleImportance
#' @export
plot.rforest_shuffle <- function(x, n.var = 30, main = "Shuffle importance", xlab = NULL,
                                 xlim = NULL, pch = 19, ...) {
  dots <- shuffle_dots(x, n.var)
  if (is.null(xlim)) {
    xlim <- range(0, dots$value, dots$lower, dots$upper, finite = TRUE)
  }
  draw_dots(dots, NULL, xlim = xlim, pch = pch, main = main,
            xlab = if (is.null(xlab)) dots$measure[[1L]] else xlab, ...)
  graphics::segments(dots$lower, seq_len(nrow(dots)), dots$upper)
  invisible(x)
}

#' Plot a test of importance
#'
#' Draws each predictor's importance, and marks those with a small p-value.
#'
#' @param x A result of `importanceTest()`.
#' @param n.var The number of predictors to show.
#' @param level The p-value up to which a predictor is marked.
#' @param main,xlab,... Passed to [dotchart()].
#' @return `x`, invisibly.
#' @export
plot.rforest_importance_test <- function(x, n.var = 30, level = 0.05, main = "Test of importance",
                                         xlab = "Importance", ...) {
  dots <- test_dots(x, n.var, level)
  key <- c(list(legend = levels(dots$verdict)), verdict_style)
  draw_with(draw_dots, list(dots, key, main = main, xlab = xlab, pch = key$pch[dots$verdict],
                            xlim = range(0, dots$value, finite = TRUE),
                            color = key$col[dots$verdict]), ...)
  invisible(x)
}

verdict_style <- list(col = c("#D55E00", "grey30"), pch = c(19, 1))

# The labels are drawn apart, so that they can shrink without the rest of the chart.
draw_dots <- function(.dots, .key, ...) {
  labels <- fit_labels(.dots$predictor)
  with_margins(2L, labels$lines, with_legend(.key, {
    graphics::dotchart(.dots$value, ...)
    draw_labels(labels)
    graphics::abline(v = 0, col = "grey50")
  }))
}

# The rows of a dot chart from the bottom up, for base graphics and ggplot2 alike.
dot_table <- function(values, names, measure, n.var, ...) {
  if (!length(values)) {
    abort("argument", "There are no predictors to plot.")
  }
  dots <- data.frame(predictor = names, value = values, measure = measure, ..., row.names = NULL)
  dots[largest_last(values, n.var), , drop = FALSE]
}

shuffle_dots <- function(x, n.var) {
  relative <- attr(x, "error") > 0
  values <- if (relative) 100 * x[, "RelativeRise"] else x[, "ShuffledError"]
  measure <- if (relative) "Rise in the forest's error (%)" else "The forest's error"
  dot_table(values, rownames(x), measure, n.var,
            lower = values - 200 * x[, "SE"], upper = values + 200 * x[, "SE"])
}

test_dots <- function(x, n.var, level) {
  check_columns(x, c("importance", "p.value"))
  if (!is_number(level) || level <= 0 || level >= 1) {
    abort("argument", "`level` must be one number between 0 and 1.")
  }
  verdicts <- paste(c("p <=", "p >"), format(level))
  small <- !is.na(x$p.value) & x$p.value <= level
  dot_table(x$importance, rownames(x), "Importance", n.var, p.value = x$p.value,
            verdict = factor(verdicts[2L - small], verdicts))
}
