# What all plots share: colours, margins and panels.

# Okabe and Ito's colours stay distinct under colour blindness.
okabe_ito <- c(black = "#000000", red = "#D55E00", green = "#009E73", blue = "#0072B2",
               sky = "#56B4E9", purple = "#CC79A7", orange = "#E69F00", grey = "#999999")

# The hues come in the order of randomForest's, so a legend that a script adds itself stays true.
class_colours <- function(count, hues = c("red", "blue", "green", "purple", "orange", "sky")) {
  hues <- c(hues, "grey")
  if (count <= length(hues)) unname(okabe_ito[hues[seq_len(count)]]) else ordered_colours(count)
}

# From dark to light, so the order shows without hue. The palest would be lost on white.
ordered_colours <- function(count, palette = "viridis") {
  grDevices::hcl.colors(ceiling(count * 1.15), palette)[seq_len(count)]
}

# Colour alone cannot tell many classes apart.
class_symbols <- function(count) {
  rep_len(if (count <= 7L) 20 else c(16, 2, 3, 15, 4, 5), count)
}

class_lines <- function(count) {
  rep_len(if (count <= 3L) 1L else 1:5, count)
}

# Keeps the coordinates where they are on the page, so that the caller can add to the plot.
restore_margins <- function(margins) {
  if (identical(margins, graphics::par("mar"))) {
    return()
  }
  before <- graphics::par(c("plt", "usr"))
  graphics::par(mar = margins)
  stretch <- function(axis) {
    scale <- diff(before$usr[axis]) / diff(before$plt[axis])
    before$usr[axis] + scale * (graphics::par("plt")[axis] - before$plt[axis])
  }
  graphics::par(usr = c(stretch(1:2), stretch(3:4)))
}

line_inches <- function() {
  graphics::par("cin")[[2L]] * graphics::par("cex") * graphics::par("mex")
}

# Evaluates `code`, which draws `count` plots, in pages of this `shape`. A single plot goes
# in the caller's own layout.
in_panels <- function(count, code, shape = c(1L + (count > 2L), 2L)) {
  if (count == 1L) {
    return(code)
  }
  before <- graphics::par(c("mfrow", "cex", "mar", "mgp"))
  on.exit(graphics::par(before))
  graphics::par(mfrow = shape)
  # The size of text comes first, since margins are measured in its lines.
  graphics::par(cex = min(0.85, graphics::par("fin") / 3), mar = c(3.5, 4, 4, 1),
                mgp = c(2.2, 0.7, 0))
  code
}

# Evaluates `code` with `lines` of margin on these `sides`.
with_margins <- function(sides, lines, code) {
  margins <- graphics::par("mar")
  on.exit(graphics::par(mar = margins))
  graphics::par(mar = replace(margins, sides, lines))
  force(code)
  on.exit()
  restore_margins(margins)
}

# The positions of the `n.var` largest values, in the order that a chart draws them from below.
largest_last <- function(values, n.var) {
  rev(utils::head(order(values, decreasing = TRUE), check_count(n.var, "n.var", most = Inf)))
}

# Calls `draw` with the caller's arguments in place of the defaults of the same name.
draw_with <- function(.draw, .defaults, ...) {
  do.call(.draw, c(.defaults[!names(.defaults) %in% setdiff(...names(), "")], list(...)),
          quote = TRUE)
}

# An empty plot over these ranges.
draw_frame <- function(.x, .y, .defaults, ...) {
  draw_with(graphics::plot, c(list(range(.x, finite = TRUE), range(.y, finite = TRUE), type = "n"),
                              .defaults), ...)
}

# A data frame keeps its class when columns or rows are taken out of it.
check_columns <- function(x, needed) {
  if (!all(needed %in% names(x)) || !nrow(x)) {
    abort("argument", "The plot needs at least one row, and the columns ", enumerate(needed), ".")
  }
}

# More curves than this would only hide each other.
evenly_chosen <- function(count, most = 200L) {
  round(seq(1, count, length.out = min(count, most)))
}

crowd_colour <- function(count) {
  grDevices::adjustcolor("grey30", max(0.15, min(0.6, 2 / sqrt(count))))
}
