#' Partial dependence
#'
#' Shows the mean prediction over `pred.data` as one predictor is set to each value of a grid. For
#' classes, the prediction is the log of the class's share of the votes, less the mean of that log
#' over all classes.
#'
#' @param x A forest that has kept its trees.
#' @param pred.data The rows to average over, usually the training data. Rows that the forest
#'   cannot predict are left out.
#' @param x.var The predictor: a bare name, its name as a value, or the number of its column in
#'   `pred.data`. It may be a variable that the formula transforms, such as `u` in `log(u)`.
#' @param which.class The class to show; by default the first.
#' @param w Weights for the rows. The default is that of `weights` in [partialDependence()].
#' @param plot,add Whether to draw, and whether on the current plot.
#' @param n.pt The points in the grid of a numeric predictor; by default its distinct values, up
#'   to 51.
#' @param rug Whether to mark the predictor's deciles.
#' @param xlab,ylab,main,... Passed to the plot.
#' @return Invisibly, a list of the grid `x` and the partial dependence `y`.
#' @references
#' Friedman (2001). Greedy function approximation: a gradient boosting machine. *Annals of
#' Statistics* 29, 1189-1232.
#' @examples
#' fit <- rforest(factor(Class) ~ ., wine)
#' partialPlot(fit, wine, Proline, which.class = "1")
#' @export
partialPlot <- function(x, ...) {
  UseMethod("partialPlot")
}

#' @export
partialPlot.default <- function(x, ...) {
  check_model(x, "x")
}

#' @rdname partialPlot
#' @export
partialPlot.randomForest <- function(x, pred.data, x.var, which.class = NULL, w = NULL, plot = TRUE,
                                     add = FALSE, n.pt = NULL, rug = TRUE, xlab = NULL, ylab = "",
                                     main = NULL, ...) {
  x <- as_model(x, "x")
  forest <- forest_of(x, "x")
  if (missing(pred.data) || missing(x.var)) {
    abort("argument", "`partialPlot()` needs `pred.data` and `x.var`.")
  }
  data <- engine_rows(forest$schema, pred.data, "pred.data")
  if (data$rows == 0L) {
    abort("argument", "`pred.data` has no rows.")
  }
  name <- find_predictor(substitute(x.var), x.var, forest$schema, colnames(pred.data))
  request <- list(weights = find_row_weights(x, pred.data, data$rows, w, "w"),
                  class = find_class(which.class, x$classes))
  if (!is.null(n.pt)) {
    n.pt <- check_count(n.pt, "n.pt", most = 1e5)
  }
  partial <- if (name %in% transformed_inputs(forest$schema)) {
    input_dependence(forest, as_table(pred.data, "pred.data"), name, n.pt, request)
  } else {
    predictor_dependence(forest, data, match(name, forest$schema$names), n.pt, request)
  }
  curve <- list(x = partial$x, y = correct_bias(partial$y, x$coefs))
  if (check_flag(plot, "plot")) {
    name <- shorten(name, 0.45 * graphics::par("fin")[[1L]])
    labels <- list(xlab = if (is.null(xlab)) name else xlab, ylab = ylab,
                   main = if (is.null(main)) paste("Partial Dependence on", name) else main,
                   levels = partial$levels)
    marked <- if (check_flag(rug, "rug")) partial$values
    draw_partial(curve, marked, check_flag(add, "add"), labels, ...)
  }
  invisible(curve)
}

#' @exportS3Method randomForest::partialPlot
partialPlot.rforest <- partialPlot.randomForest

transformed_inputs <- function(schema) {
  intersect(schema$formula$inputs, unlist(lapply(schema$formula$calls, all.vars)))
}

# A bare name or term is a predictor if the model has one of that name; otherwise it is evaluated.
find_predictor <- function(expression, value, schema, columns) {
  known <- union(schema$names, transformed_inputs(schema))
  label <- if (is.language(expression)) variable_label(expression)
  if (is_choice(label, known)) {
    return(label)
  }
  value <- tryCatch(value, error = function(error) label)
  if (is.numeric(value)) {
    columns <- if (schema$named && !is.null(columns)) columns else schema$names
    value <- columns[match(value, seq_along(columns))]
  }
  if (!is.atomic(value) || !is_choice(as.character(value), known)) {
    abort("argument", "`x.var` must be one of the predictors: ", enumerate(known), ".")
  }
  as.character(value)
}

find_class <- function(class, classes) {
  found <- if (is.null(class) || is.null(classes)) 1L else match(as.character(class), classes)
  if (length(found) != 1L || is.na(found)) {
    abort("argument", "`which.class` must be one of ", enumerate(classes, "\""), ".")
  }
  found
}

draw_partial <- function(curve, marked, add, labels, ..., type = "l", col = NULL) {
  bars <- is.character(curve$x)
  if (is.null(col)) {
    col <- if (bars && !add) okabe_ito[["blue"]] else graphics::par("col")
  }
  if (add && bars) {
    # These are the middles of the bars of `barplot()`.
    graphics::points(1.2 * seq_along(curve$y) - 0.5, curve$y, col = col, ...)
  } else if (add) {
    graphics::lines(curve$x, curve$y, type = type, col = col, ...)
  } else if (bars) {
    draw_bars(curve, labels, col = col, ...)
  } else {
    draw_curve(curve, labels, type = type, col = col, ...)
  }
  if (!bars && !is.null(marked)) {
    graphics::rug(stats::quantile(marked, 1:9 / 10), quiet = TRUE)
  }
}

# Bars start at zero, which can hide their differences, so a few of them also show their heights.
draw_bars <- function(curve, labels, ..., horiz = FALSE) {
  middles <- graphics::barplot(curve$y, names.arg = curve$x, horiz = horiz, xlab = labels$xlab,
                               ylab = labels$ylab, main = labels$main, ...)
  if (length(middles) <= 10L && !horiz) {
    graphics::text(middles, pmax(curve$y, 0), format(curve$y, digits = 3L, nsmall = 1L), pos = 3L,
                   cex = 0.8, xpd = NA)
  }
}

# An ordered factor is split as numbers, but its axis shows its levels.
draw_curve <- function(curve, labels, ..., xaxt = graphics::par("xaxt")) {
  by_level <- !is.null(labels$levels)
  graphics::plot(curve$x, curve$y, xaxt = if (by_level) "n" else xaxt, xlab = labels$xlab,
                 ylab = labels$ylab, main = labels$main, ...)
  if (by_level) {
    graphics::axis(1L, seq_along(labels$levels), labels$levels, xaxt = xaxt)
  }
}
