#' Plots with ggplot2
#'
#' Methods for `ggplot2::autoplot()`. They show what the base plots show, and return a ggplot that
#' you can add to.
#'
#' | `object` | picture | base plot |
#' |---|---|---|
#' | a forest | error against trees | [plot.rforest()] |
#' | a forest with `type = "importance"`, or [importance()] | dot chart | [varImpPlot()] |
#' | [shuffleImportance()] | dot chart with two standard errors | [plot.rforest_shuffle()] |
#' | `importanceTest()` | dot chart, marked by p-value | [plot.rforest_importance_test()] |
#' | [partialDependence()] | lines or a heat map | [plot.rforest_partial()] |
#' | [shap()] | a swarm for each predictor | [plot.rforest_shap()] |
#' | a tuned forest with `type = "tuning"`, or its `tuning` | trials | [plot.rforest_tuning()] |
#' | predicted survival or hazard | step curves | [plot.rforest_curves()] |
#'
#' @param object A forest, or one of the results above.
#' @param type `"error"`, `"importance"` or `"tuning"`.
#' @param n.var The number of predictors to show.
#' @param level The p-value up to which a predictor is marked.
#' @param rows The curves to draw.
#' @param ... Not used.
#' @return A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' fit <- rforest(mpg ~ ., mtcars, ntree = 100, importance = TRUE)
#' ggplot2::autoplot(fit)
#' ggplot2::autoplot(importance(fit))
#' ggplot2::autoplot(partialDependence(fit, mtcars, "wt")) + ggplot2::theme_bw()
#' @exportS3Method ggplot2::autoplot
autoplot.rforest <- function(object, type = "error", n.var = 30, ...) {
  warn_unused("autoplot", ...)
  type <- check_choice(type, "type", c("error", "importance", "tuning"))
  if (type == "tuning" && is.null(object$tuning)) {
    abort("model", "`object` has no trials. Fit it with `tuneForest()`.")
  }
  switch(type,
    error = gg_errors(object),
    importance = gg_importance(importance(object), n.var),
    tuning = autoplot.rforest_tuning(object$tuning)
  )
}

# Maps aesthetics to columns that are named in strings.
gg_columns <- function(...) {
  do.call(ggplot2::aes, lapply(c(...), as.name))
}

# Lines that differ in colour and type, with a legend if there are several.
gg_line_styles <- function(colours, types, title = NULL) {
  guide <- if (length(colours) > 1L) "legend" else "none"
  style <- function(scale, values) {
    scale(name = title, values = values, labels = elide, guide = guide)
  }
  list(style(ggplot2::scale_colour_manual, colours), style(ggplot2::scale_linetype_manual, types),
       style(ggplot2::scale_shape_manual, class_symbols(length(colours))))
}

# A matrix with a column for each curve, as a data frame with a row for each point.
long_curves <- function(x, curves, names) {
  names <- make.unique(names)
  data.frame(x = x, y = c(curves), curve = factor(rep(names, each = length(x)), names))
}

gg_errors <- function(model) {
  curves <- as.matrix(error_curves(model))
  trees <- plotted_trees(model, curves)
  curves <- curves[trees, , drop = FALSE]
  names <- if (is.null(colnames(curves))) "OOB" else colnames(curves)
  alone <- long_curves(trees, values_between_gaps(curves), names)
  points <- long_curves(trees, curves, names)
  ggplot2::ggplot(points, gg_columns(x = "x", y = "y", colour = "curve")) +
    (if (length(trees) > 1L) ggplot2::geom_line(gg_columns(linetype = "curve"), na.rm = TRUE)) +
    ggplot2::geom_point(data = alone[!is.na(alone$y), ], show.legend = length(trees) == 1L) +
    gg_line_styles(error_colours(length(names)), rep_len(1:5, length(names))) +
    ggplot2::labs(x = "trees", y = error_title(model))
}

# `importance()` returns a plain matrix, as in randomForest. A method for "matrix" would displace
# those of other packages, so this one waits behind them and passes on what is not its own.
#' @exportS3Method ggplot2::autoplot
autoplot.array <- function(object, n.var = 30, ...) {
  measures <- unlist(lapply(task_types, function(type) task_of(type)$importance_names(NULL)))
  if (!is.matrix(object) || !any(utils::tail(colnames(object), 1L) %in% measures)) {
    return(NextMethod())
  }
  warn_unused("autoplot", ...)
  gg_importance(object, n.var)
}

# The overall measures share one order, that of the first, so that they can be compared.
gg_importance <- function(measures, n.var) {
  overall <- utils::tail(seq_len(ncol(measures)), 2L)
  shown <- largest_last(measures[, overall[[1L]]], n.var)
  dots <- data.frame(predictor = rownames(measures)[shown], value = c(measures[shown, overall]),
                     measure = rep(colnames(measures)[overall], each = length(shown)))
  dots$measure <- factor(dots$measure, unique(dots$measure))
  gg_dots(dots, NULL) + ggplot2::geom_point(na.rm = TRUE) +
    ggplot2::facet_wrap("measure", scales = "free_x")
}

gg_dots <- function(dots, title = dots$measure[[1L]]) {
  force(title)
  dots$predictor <- factor(dots$predictor, unique(dots$predictor))
  ggplot2::ggplot(dots, gg_columns(x = "value", y = "predictor")) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey50") +
    ggplot2::scale_y_discrete(labels = elide) + ggplot2::labs(x = title, y = NULL)
}

#' @rdname autoplot.rforest
#' @exportS3Method ggplot2::autoplot
autoplot.rforest_shuffle <- function(object, n.var = 30, ...) {
  warn_unused("autoplot", ...)
  gg_dots(shuffle_dots(object, n.var)) + ggplot2::geom_point() +
    ggplot2::geom_linerange(gg_columns(xmin = "lower", xmax = "upper"), na.rm = TRUE)
}

#' @rdname autoplot.rforest
#' @exportS3Method ggplot2::autoplot
autoplot.rforest_importance_test <- function(object, n.var = 30, level = 0.05, ...) {
  warn_unused("autoplot", ...)
  gg_dots(test_dots(object, n.var, level)) +
    ggplot2::geom_point(gg_columns(colour = "verdict", shape = "verdict"), show.legend = TRUE) +
    ggplot2::scale_colour_manual(name = NULL, values = verdict_style$col, drop = FALSE) +
    ggplot2::scale_shape_manual(name = NULL, values = verdict_style$pch, drop = FALSE)
}

#' @rdname autoplot.rforest
#' @exportS3Method ggplot2::autoplot
autoplot.rforest_shap <- function(object, n.var = 15, ...) {
  warn_unused("autoplot", ...)
  gg_swarm(shap_swarm(object, n.var), "Effect on the prediction")
}

#' @exportS3Method ggplot2::autoplot
autoplot.rforest_shap_list <- function(object, n.var = 10, ...) {
  warn_unused("autoplot", ...)
  shown <- largest_last(colMeans(Reduce(`+`, lapply(object, abs)), na.rm = TRUE), n.var)
  swarms <- lapply(seq_along(object), function(k) {
    cbind(shap_swarm(object[[k]], shown = shown), panel = factor(names(object), names(object))[k])
  })
  gg_swarm(do.call(rbind, swarms), "Effect on the probability") + gg_class_panels()
}

gg_class_panels <- function() {
  ggplot2::facet_wrap("panel", labeller = ggplot2::as_labeller(function(x) elide(x, 24L)))
}

gg_swarm <- function(swarm, title) {
  unranked <- swarm[swarm$kind != "number", , drop = FALSE]
  kinds <- among(names(unranked_colours), unranked$kind)
  ggplot2::ggplot(swarm, gg_columns(x = "value", y = "height")) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey50") +
    ggplot2::geom_point(gg_columns(colour = "rank"), swarm[swarm$kind == "number", ], size = 1) +
    ggplot2::scale_colour_gradientn(name = "Value", colours = shap_colours(), limits = 0:1,
                                    breaks = 0:1, labels = c("low", "high")) +
    lapply(kinds, function(kind) {
      ggplot2::geom_point(gg_columns(shape = "kind"), unranked[unranked$kind == kind, ], size = 1,
                          colour = unranked_colours[[kind]])
    }) +
    (if (length(kinds)) {
      ggplot2::scale_shape_manual(name = NULL, values = c(category = 16, missing = 4))
    }) +
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)) +
    ggplot2::scale_y_continuous(breaks = seq_len(nlevels(swarm$predictor)), minor_breaks = NULL,
                                labels = elide(levels(swarm$predictor))) +
    ggplot2::labs(x = title, y = NULL)
}

#' @rdname autoplot.rforest
#' @exportS3Method ggplot2::autoplot
autoplot.rforest_tuning <- function(object, ...) {
  warn_unused("autoplot", ...)
  trials <- tuning_points(object)
  joined <- trials$line %in% trials$line[duplicated(trials$line)]
  ggplot2::ggplot(trials, gg_columns(x = "mtry", y = "loss", colour = "nodesize")) +
    ggplot2::geom_line(gg_columns(group = "line"), trials[joined, ]) +
    ggplot2::geom_point(gg_columns(shape = "rule"), size = 2) +
    ggplot2::geom_point(data = trials[trials$chosen, ], shape = 1, size = 6, stroke = 1,
                        colour = okabe_ito[["red"]]) +
    ggplot2::scale_x_log10(breaks = unique(trials$mtry), minor_breaks = NULL) +
    ggplot2::scale_colour_manual(values = ordered_colours(nlevels(trials$nodesize)), drop = FALSE) +
    ggplot2::scale_shape_manual(values = rule_symbols(nlevels(trials$rule))) +
    ggplot2::labs(y = "Out-of-bag loss", shape = "splitrule", caption = "Ringed: the chosen trial.")
}

#' @rdname autoplot.rforest
#' @exportS3Method ggplot2::autoplot
autoplot.rforest_curves <- function(object, rows = NULL, ...) {
  warn_unused("autoplot", ...)
  steps <- curve_steps(object, rows)
  count <- ncol(steps$values)
  curves <- long_curves(steps$times, steps$values, colnames(steps$values))
  plot <- ggplot2::ggplot(curves, gg_columns(x = "x", y = "y", group = "curve")) +
    ggplot2::expand_limits(y = steps$limits) + ggplot2::labs(x = "Time", y = steps$title)
  geom <- if (length(steps$times) > 1L) ggplot2::geom_step else ggplot2::geom_point
  if (!steps$named) {
    return(plot + geom(colour = crowd_colour(count), na.rm = TRUE))
  }
  styles <- gg_columns(colour = "curve", linetype = if (length(steps$times) > 1L) "curve")
  plot + geom(styles, na.rm = TRUE) +
    gg_line_styles(class_colours(count), class_lines(count), "Row")
}
