#' Map the rows by their proximities
#'
#' Applies classical multidimensional scaling to one minus the proximities, and
#' plots the rows so that those which often share a leaf lie close together.
#'
#' @param rf A forest fitted with `proximity = TRUE`.
#' @param fac The class of each row, which sets its colour. By default it is the
#'   response of a classification forest.
#' @param k The number of dimensions. More than two are drawn with
#'   [graphics::pairs()].
#' @param palette A colour for each level of `fac`.
#' @param pch The plotting symbols. By default, many classes get several.
#' @param ... Passed to [plot()] or [graphics::pairs()].
#' @param legend Whether to name the classes' colours.
#' @return Invisibly, a list as from [stats::cmdscale()]. Its `points` are the
#'   coordinates, and the sign of each axis is arbitrary. Above 500 rows only the
#'   `k` leading axes are computed, so the rest of `eig`, and `GOF`, are `NA`.
#' @references
#' Gower (1966). Some distance properties of latent root and vector methods used in multivariate
#' analysis. *Biometrika* 53, 325-338.
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 100, proximity = TRUE)
#' MDSplot(fit, iris$Species)
#' @export
MDSplot <- function(rf, fac, k = 2, palette = NULL, pch = NULL, ..., legend = TRUE) {
  proximity <- model_proximity(rf, "rf")
  rows <- nrow(proximity)
  if (missing(fac)) {
    fac <- if (is.factor(rf[["y"]])) rf[["y"]] else integer(rows)
  }
  fac <- check_row_classes(fac, "fac", rows)
  if (is.null(palette)) {
    palette <- class_colours(nlevels(fac))
  } else if (length(palette) < nlevels(fac)) {
    abort("argument", "`palette` needs a colour for each of the ", nlevels(fac),
          " levels of `fac`.")
  }
  k <- check_count(k, "k", most = rows - 1)
  if (min(proximity) == 1) {
    abort("model", "All rows share every leaf of `rf`, so there is nothing to map.")
  }
  legend <- check_flag(legend, "legend")
  scaling <- scale_proximities(proximity, k)
  colnames(scaling$points) <- paste("Dim", seq_len(ncol(scaling$points)))
  before <- graphics::par(pty = "s")
  on.exit(graphics::par(before))
  draw <- function(..., col = palette[fac]) {
    if (is.null(pch)) {
      pch <- class_symbols(nlevels(fac))[fac]
    }
    draw_scaling(scaling$points, if (legend) class_key(fac, col, pch), col = col, pch = pch, ...)
  }
  draw(...)
  invisible(scaling)
}

draw_scaling <- function(.points, .key, ...) {
  if (ncol(.points) == 1L) {
    .points <- cbind(Index = seq_along(.points), .points)
  }
  if (ncol(.points) == 2L) {
    with_legend(.key, plot(.points, ...))
  } else if (is.null(.key)) {
    graphics::pairs(.points, ...)
  } else {
    draw_pairs(.points, .key, ...)
  }
}

# `pairs()` takes the whole page, so the legend goes in the outer margin.
draw_pairs <- function(.points, .key, ...) {
  page <- graphics::par("din")
  .key <- fit_legend(c(.key, title = "Class"), 0.8 * page)
  lines <- .key$inches / (0.66 * graphics::par("cin")[[2L]])
  draw_with(graphics::pairs, list(.points, oma = c(4, 4, 6, 4 + lines)), ...)
  before <- graphics::par(c("mfrow", "cex", "mar"))
  on.exit(graphics::par(before))
  graphics::par(mfrow = c(1L, 1L), cex = before$cex, mar = rep(0, 4L), new = TRUE)
  graphics::plot.new()
  draw_legend(.key, graphics::grconvertX(page[[1L]] - .key$inches - 0.1, "inches"),
              graphics::grconvertY(0.85, "ndc"))
}
