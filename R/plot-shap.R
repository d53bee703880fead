#' Plot SHAP values
#'
#' Shows each row's value for the predictors with the largest mean absolute value. A point's colour
#' runs from dark blue, where the row has the predictor's lowest value, to orange at its highest.
#' Categories are grey, and missing values are crosses. Classes get a panel each, four to a page.
#'
#' @param x The SHAP values of a regression, or of one class.
#' @param n.var The number of predictors to show.
#' @param main,xlab,pch,cex,... Passed to the plot.
#' @return `x`, invisibly.
#' @examples
#' plot(shap(rforest(mpg ~ ., mtcars), mtcars))
#' @export
plot.rforest_shap <- function(x, n.var = 15, main = "SHAP values",
                              xlab = "Effect on the prediction", pch = 16, cex = 0.8, ...) {
  swarm <- shap_swarm(x, n.var)
  labels <- fit_labels(levels(swarm$predictor))
  ramp <- shap_colours()
  key <- list(legend = c("low", "high", names(unranked_colours)),
              col = c(ramp[c(1L, length(ramp))], unranked_colours), pch = c(rep(pch[[1L]], 3L), 4))
  kind <- match(swarm$kind, key$legend)
  colours <- ifelse(is.na(kind), ramp[1 + round((length(ramp) - 1) * swarm$rank)], key$col[kind])
  present <- c(rep(anyNA(kind), 2L), 3:4 %in% kind)
  with_margins(2L, labels$lines, with_legend(lapply(key, `[`, present), {
    draw_frame(swarm$value, c(0.6, nlevels(swarm$predictor) + 0.4),
               list(yaxt = "n", ylab = "", xlab = xlab, main = main), ...)
    graphics::abline(h = seq_len(nlevels(swarm$predictor)), col = "grey90")
    graphics::abline(v = 0, col = "grey50")
    graphics::points(swarm$value, swarm$height, col = colours, cex = cex,
                     pch = ifelse(swarm$kind == "missing", 4, pch))
    draw_labels(labels)
  }))
  invisible(x)
}

#' @export
plot.rforest_shap_list <- function(x, n.var = 10, main = class_titles(names(x)),
                                   xlab = "Effect on the probability", ...) {
  in_panels(length(x), for (k in seq_along(x)) {
    plot(x[[k]], n.var = n.var, main = rep_len(main, length(x))[[k]], xlab = xlab, ...)
  })
  invisible(x)
}

shap_colours <- function() {
  grDevices::hcl.colors(64L, "Plasma")[1:50]
}

unranked_colours <- c(category = "grey60", missing = "black")

# A point for each row and each of the `shown` predictors, which are drawn from the bottom up.
shap_swarm <- function(x, n.var, shown = largest_last(colMeans(abs(x), na.rm = TRUE), n.var)) {
  if (all(is.na(x))) {
    abort("argument", "There are no rows of SHAP values to plot.")
  }
  swarm <- do.call(rbind, lapply(seq_along(shown), function(i) {
    values <- unname(x[, shown[[i]]])
    column <- attr(x, "predictors")[[shown[[i]]]]
    kind <- if (is.null(column)) "category" else c("number", "missing")[1L + is.na(column)]
    data.frame(value = values, height = i + swarm_offsets(values), kind,
               rank = scaled_ranks(column))
  }))
  swarm$predictor <- gl(length(shown), nrow(x), labels = colnames(x)[shown])
  swarm[!is.na(swarm$value), , drop = FALSE]
}

# Points spread out where they are dense. The golden ratio does so without random numbers.
swarm_offsets <- function(values) {
  span <- range(values, finite = TRUE)
  bins <- findInterval(values, seq(span[[1L]], span[[2L]], length.out = 25L))
  counts <- tabulate(bins)
  spread <- (rank(values, ties.method = "first") * 0.618034) %% 1 - 0.5
  0.7 * spread * sqrt(counts[bins] / max(counts))
}

# From 0 to 1. Tied ranks are means, so they are stretched to put a 0/1 column at the two ends.
scaled_ranks <- function(column) {
  if (is.null(column)) {
    return(NA_real_)
  }
  ranks <- rank(as.double(unclass(column)), na.last = "keep")
  ranks <- ranks - min(ranks, length(ranks), na.rm = TRUE)
  ranks / max(ranks, 1, na.rm = TRUE)
}
