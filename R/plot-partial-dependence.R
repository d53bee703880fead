#' Plot partial dependence
#'
#' One predictor gives a line for each class, or points if it is a factor. Individual curves are
#' drawn in grey behind their mean, at most 200 of them. Two numeric predictors give a heat map, as
#' do two factors, and a number with a factor of up to seven levels gives a line for each level.
#' Where lines cannot show the classes, each class has a panel, four to a page. Ticks mark the
#' deciles of the data.
#'
#' @param x A result of [partialDependence()].
#' @param main,xlab,ylab,... Passed to [plot()].
#' @return `x`, invisibly.
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 100)
#' plot(partialDependence(fit, iris, "Petal.Length"))
#' plot(partialDependence(fit, iris, c("Petal.Length", "Petal.Width"), which.class = "virginica"))
#' @export
plot.rforest_partial <- function(x, main = NULL, xlab = NULL, ylab = NULL, ...) {
  view <- partial_view(x)
  panels <- split(view$points, view$points$panel, drop = TRUE)
  draw <- if (view$heat) draw_heat_map else draw_partial_lines
  in_panels(length(panels), for (i in seq_along(panels)) {
    if (is.null(main)) {
      main <- if (view$by_class) class_titles(names(panels)) else "Partial dependence"
    }
    titles <- shorten(c(view$xlab, view$ylab), 0.7 * graphics::par("fin"))
    labels <- list(main = rep_len(main, length(panels))[[i]],
                   xlab = if (is.null(xlab)) titles[[1L]] else xlab,
                   ylab = if (is.null(ylab)) titles[[2L]] else ylab)
    draw(panels[[i]], view, labels, ...)
  })
  invisible(x)
}

# What to draw, for base graphics and ggplot2 alike. The `points` have `x`, `yhat` and `panel`,
# then `y` for a heat map, or else the `line` that they lie on. `rows` has individual curves.
partial_view <- function(x) {
  vars <- without(names(x), partial_columns)
  check_columns(x, c(vars, "yhat"))
  if (!length(vars)) {
    abort("argument", "The plot needs the column of a predictor.")
  }
  columns <- lapply(as.data.frame(x)[utils::head(vars, 2L)], plotted_values)
  columns <- columns[order(vapply(columns, is.factor, NA))]
  one <- gl(1L, nrow(x), labels = "")
  classes <- if (is.null(x[[".class"]])) one else droplevels(x[[".class"]])
  scale <- if (!is.null(x[[".class"]])) "Probability" else
    if (identical(attr(x, "type"), "survival")) "Risk" else "Prediction"
  view <- list(points = data.frame(x = columns[[1L]], yhat = x$yhat, panel = classes, line = one),
               xlab = names(columns)[[1L]], ylab = scale, scale = scale, heat = FALSE,
               by_class = !is.null(x[[".class"]]), deciles = attr(x, "deciles")[names(columns)])
  if (length(columns) == 2L) {
    with_second_axis(view, columns[[2L]], names(columns)[[2L]])
  } else if (!is.null(x[[".id"]])) {
    with_individual_curves(view, x[[".id"]])
  } else if (nlevels(classes) > 1L) {
    view$points[c("panel", "line")] <- list(one, classes)
    replace(view, "by_class", FALSE)
  } else {
    view
  }
}

plotted_values <- function(column) {
  if (is_text(column) || is.logical(column)) {
    labels <- paste0(column)
    return(factor(labels, unique(labels), ordered = is.ordered(column)))
  }
  if (inherits(column, "difftime")) as.double(column) else column
}

with_second_axis <- function(view, column, name) {
  if (!is.factor(view$points$x) && is.factor(column) && nlevels(column) <= 7L) {
    view$points$line <- column
    view$line_title <- name
  } else {
    view$points$y <- column
    view[c("heat", "ylab")] <- list(TRUE, name)
  }
  view
}

with_individual_curves <- function(view, id) {
  points <- view$points
  ids <- unique(id)
  view$rows <- cbind(points, id)[id %in% ids[evenly_chosen(length(ids))], , drop = FALSE]
  cell <- match(points$x, unique(points$x)) * nlevels(points$panel) + as.integer(points$panel)
  points$yhat <- stats::ave(points$yhat, cell)
  view$points <- points[!duplicated(cell), , drop = FALSE]
  view
}

draw_partial_lines <- function(.points, .view, .labels, ...) {
  lines <- split(.points, .points$line)
  count <- length(lines)
  joined <- !is.factor(.points$x) || is.ordered(.points$x)
  dotted <- is.factor(.points$x) || nrow(lines[[1L]]) == 1L
  style <- list(col = if (count == 1L) okabe_ito[["blue"]] else class_colours(count),
                lty = if (joined) class_lines(count), lwd = rep(2, count),
                pch = if (dotted) class_symbols(count))
  rows <- .view$rows[.view$rows$panel == .points$panel[[1L]], , drop = FALSE]
  key <- if (!is.null(rows)) {
    list(legend = c("mean", "single rows"), col = c(style$col, "grey60"), lty = 1, lwd = 2:1)
  } else if (count > 1L) {
    c(list(legend = names(lines), title = .view$line_title), style[lengths(style) > 0L])
  }
  if (!joined && is.null(rows)) {
    key$lwd <- NULL
  }
  on_grid_frame(.points$x, c(.view$points$yhat, .view$rows$yhat), .labels, key, ..., .code = {
    for (row in if (!is.null(rows)) split(rows, rows$id)) {
      draw_along(row, col = crowd_colour(length(unique(rows$id))))
    }
    for (i in seq_len(count)) {
      draw_along(lines[[i]], type = if (!joined) "p" else if (dotted) "o" else "l", cex = 1.3,
                 col = style$col[i], lty = style$lty[i], lwd = 2, pch = style$pch[i])
    }
    draw_deciles(.view$deciles[1L])
  })
}

draw_along <- function(points, ...) {
  along <- order(points$x)
  graphics::lines(as.double(points$x)[along], points$yhat[along], ...)
}

draw_deciles <- function(deciles, ...) {
  for (side in which(lengths(deciles) > 0L)) {
    graphics::rug(deciles[[side]], side = side, quiet = TRUE, ...)
  }
}

draw_heat_map <- function(.points, .view, .labels, ...) {
  span <- range(.view$points$yhat)
  breaks <- if (diff(span) > 1e-10 * max(abs(span))) pretty(span, 8L) else signif(span, 4L)
  colours <- grDevices::hcl.colors(max(length(breaks) - 1L, 2L))[seq_len(length(breaks) - 1L)]
  ends <- format(breaks, trim = TRUE, digits = 12L)
  key <- list(legend = rev(paste(ends[-length(ends)], "to", ends[-1L])), fill = rev(colours),
              title = .view$scale)
  cells <- heat_cells(.points)
  .labels[c("xaxs", "yaxs", "xlim", "ylim")] <-
    list("i", "i", range(cells[c("left", "right")]), range(cells[c("bottom", "top")]))
  on_grid_frame(.points$x, .points$y, .labels, key, ..., .code = {
    fill <- colours[findInterval(.points$yhat, breaks, all.inside = TRUE)]
    graphics::rect(cells$left, cells$bottom, cells$right, cells$top, col = fill, border = fill)
    graphics::box()
    draw_deciles(.view$deciles, col = "grey70")
  })
}

# Each cell reaches halfway to its neighbours.
heat_cells <- function(points) {
  edges <- function(values) {
    values <- as.double(values)
    grid <- sort(unique(values))
    steps <- if (length(grid) > 1L) diff(grid) / 2 else 0.5
    bounds <- c(grid[[1L]] - steps[[1L]], grid + c(steps, steps[[length(steps)]])[seq_along(grid)])
    list(bounds[match(values, grid)], bounds[match(values, grid) + 1L])
  }
  stats::setNames(data.frame(edges(points$x), edges(points$y)), c("left", "right", "bottom", "top"))
}

# Evaluates `.code` on an empty plot whose axes show a factor's levels, and dates as dates.
on_grid_frame <- function(.x, .y, .defaults, .key, ..., .code) {
  axes <- list(.x, .y)
  sides <- which(vapply(axes, is.factor, NA))
  labels <- lapply(sides, function(side) fit_labels(levels(axes[[side]]), side, 0.25))
  lines <- vapply(labels, `[[`, 0, "lines")
  titles <- .defaults[c("xlab", "ylab")[sides]]
  .defaults[c("xlab", "ylab")[sides]] <- ""
  .defaults[c("xaxt", "yaxt")[sides]] <- "n"
  span <- function(values) if (is.factor(values)) c(0.5, nlevels(values) + 0.5) else values
  with_margins(sides, lines + 1.5, with_legend(.key, {
    draw_frame(span(.x), span(.y), .defaults, ...)
    for (i in seq_along(sides)) {
      draw_labels(labels[[i]])
      do.call(graphics::title, c(titles[i], line = lines[[i]]), quote = TRUE)
    }
    force(.code)
  }))
}
