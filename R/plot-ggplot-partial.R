#' @rdname autoplot.rforest
#' @exportS3Method ggplot2::autoplot
autoplot.rforest_partial <- function(object, ...) {
  warn_unused("autoplot", ...)
  view <- partial_view(object)
  (if (view$heat) gg_heat_map(view) else gg_partial_lines(view)) +
    (if (view$by_class) gg_class_panels()) + ggplot2::labs(x = view$xlab, y = view$ylab)
}

gg_partial_lines <- function(view) {
  points <- view$points
  if (!is.null(view$rows)) {
    levels(points$line) <- "mean"
  }
  count <- nlevels(points$line)
  single <- length(unique(points$x)) == 1L
  plot <- ggplot2::ggplot(points, gg_columns(x = "x", y = "yhat", colour = "line", group = "line"))
  if (!is.null(view$rows) && !single) {
    plot <- plot + ggplot2::geom_line(gg_columns(group = "id"), view$rows,
                                      colour = crowd_colour(length(unique(view$rows$id)))) +
      ggplot2::labs(caption = "Grey: single rows. Blue: their mean.")
  }
  if (!single && (!is.factor(points$x) || is.ordered(points$x))) {
    plot <- plot + ggplot2::geom_line(gg_columns(linetype = "line"), linewidth = 0.9)
  }
  if (single || is.factor(points$x)) {
    plot <- plot + ggplot2::geom_point(gg_columns(shape = "line"), size = 3)
  }
  deciles <- view$deciles[[1L]]
  plot + gg_line_styles(if (count == 1L) okabe_ito[["blue"]] else class_colours(count),
                        class_lines(count), view$line_title) +
    if (is.factor(points$x)) {
      ggplot2::scale_x_discrete(labels = elide, guide = gg_level_guide(levels(points$x)))
    } else if (!is.null(deciles)) {
      ggplot2::geom_rug(gg_columns(x = "x"), data.frame(x = like(deciles, points$x)),
                        inherit.aes = FALSE, na.rm = TRUE)
    }
}

# Numbers as dates or times, if `values` are such.
like <- function(numbers, values) {
  if (is.factor(values)) numbers else `mostattributes<-`(numbers, attributes(values))
}

gg_level_guide <- function(levels) {
  ggplot2::guide_axis(angle = if (sum(nchar(levels)) > 40L) 45 else 0)
}

gg_heat_map <- function(view) {
  points <- view$points
  cells <- Map(like, heat_cells(points), points[c("x", "x", "y", "y")])
  level_axis <- function(scale, values, ...) {
    if (is.factor(values)) {
      scale(breaks = seq_len(nlevels(values)), labels = elide(levels(values)), ...)
    }
  }
  ggplot2::ggplot(cbind(points, cells)) +
    ggplot2::geom_rect(gg_columns(xmin = "left", xmax = "right", ymin = "bottom", ymax = "top",
                                  fill = "yhat")) +
    ggplot2::scale_fill_viridis_c(name = view$scale) + ggplot2::coord_cartesian(expand = FALSE) +
    level_axis(ggplot2::scale_x_continuous, points$x, guide = gg_level_guide(levels(points$x))) +
    level_axis(ggplot2::scale_y_continuous, points$y)
}
