#' @rdname margin
#' @param legend Whether to name the classes' colours.
#' @export
plot.rforest_margin <- function(x, sort = TRUE, ..., legend = TRUE) {
  if (all(is.na(x))) {
    abort("argument", "`x` has no margins to plot: no row has any votes.")
  }
  classes <- factor(names(x))
  drawn <- if (check_flag(sort, "sort")) order(unclass(x)) else seq_along(x)
  draw <- function(..., col = class_colours(nlevels(classes))[classes],
                   pch = class_symbols(nlevels(classes))[classes], ylab = "Margin") {
    # Colours and symbols given row by row must move with their rows.
    follow <- function(style) if (length(style) == length(x)) style[drawn] else style
    key <- if (check_flag(legend, "legend") && length(col) == length(x)) {
      class_key(classes, col, pch)
    }
    with_legend(key, graphics::plot.default(unclass(x)[drawn], col = follow(col),
                                            pch = follow(pch), ylab = ylab, ...))
  }
  draw(...)
  invisible()
}

# A legend for points, or NULL if their colours do not tell their classes.
class_key <- function(classes, col, pch) {
  classes <- droplevels(classes)
  first <- match(levels(classes), classes)
  col <- rep_len(col, length(classes))
  pch <- rep_len(pch, length(classes))
  if (length(unique(col)) > 1L && identical(col, col[first][classes])) {
    list(legend = levels(classes), col = col[first], pch = pch[first])
  }
}
