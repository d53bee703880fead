# Legends go outside the plot, where they hide no data.

# Evaluates `code`, which draws a plot, and adds a legend outside it. `key` has the arguments of
# `legend()`, or is NULL for none.
with_legend <- function(key, code) {
  if (is.null(key)) {
    return(code)
  }
  key <- fit_legend(key)
  right <- max(graphics::par("mar")[[4L]], key$inches / line_inches() + 0.5)
  with_margins(4L, right, {
    force(code)
    draw_legend(key, graphics::grconvertX(if (key$horiz) 0.5 else 1, "npc"),
                graphics::grconvertY(1, "npc"))
  })
}

# One row above the plot if that fits, and otherwise columns at its right.
fit_legend <- function(key, room = graphics::par("pin")) {
  key$legend <- as.character(key$legend)
  key$cex <- 0.8
  char <- graphics::par("cin") * graphics::par("cex")
  symbol <- (if (is.null(key$lty)) 2.2 else 4) * char[[1L]]
  widths <- function() graphics::strwidth(key$legend, "inches", key$cex) + symbol * key$cex
  key$horiz <- is.null(key$title) && sum(widths()) <= room[[1L]] && graphics::par("mar")[[3L]] > 1
  if (key$horiz) {
    return(key)
  }
  lines <- room[[2L]] / char[[2L]]
  most <- 0.45 * room[[1L]]
  key$cex <- max(0.55, min(0.8, lines / (length(key$legend) + 2), 0.8 * most / max(widths())))
  rows <- max(2, floor(lines / key$cex) - 1 - length(key$title))
  key <- first_entries(key, rows * max(2, floor(1.3 * most / max(widths()))))
  key$ncol <- ceiling(length(key$legend) / rows)
  key$legend <- shorten(key$legend, most / key$ncol - symbol * key$cex, key$cex)
  key$title <- if (!is.null(key$title)) shorten(key$title, most, key$cex)
  key$inches <- max(key$ncol * max(widths()), graphics::strwidth(key$title, "inches", key$cex))
  key
}

first_entries <- function(key, most) {
  count <- length(key$legend)
  if (count > most) {
    styles <- intersect(names(key), c("col", "lty", "lwd", "pch", "fill"))
    key[styles] <- lapply(key[styles], function(style) c(rep_len(style, most - 1L), NA))
    key$legend <- c(key$legend[seq_len(most - 1L)], paste0("+", count - most + 1L))
  }
  key
}

draw_legend <- function(key, x, y) {
  place <- if (key$horiz) {
    list(xjust = 0.5, yjust = 0, y.intersp = 0.2, text.width = NA)
  } else {
    list(xjust = 0, yjust = 1)
  }
  key$inches <- NULL
  do.call(graphics::legend, c(list(x, y, bty = "n", xpd = NA, x.intersp = 0.6), place, key))
}
