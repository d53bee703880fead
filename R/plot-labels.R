# Labels that fit, however long or many they are.

# Shortens the labels that are wider than `inches`.
shorten <- function(labels, inches, cex = 1) {
  labels <- paste0(labels)
  kept <- pmin(nchar(labels), 200L)
  repeat {
    short <- elide(labels, kept)
    wide <- graphics::strwidth(short, "inches", cex) > inches & kept > 6L
    if (!any(wide)) {
      return(short)
    }
    kept[wide] <- kept[wide] - 1L
  }
}

# Cuts labels to `most` characters. Of the middle, the start and the end, it drops the part that
# leaves the most labels distinct.
elide <- function(labels, most = 40L) {
  size <- nchar(labels)
  ways <- lapply(list((most - 2L) %/% 2L, most - 2L, 0L), function(end) {
    short <- paste0(substr(labels, 1L, most - 2L - end), "..", substring(labels, size - end + 1L))
    ifelse(size > most, short, labels)
  })
  ways[[which.max(lengths(lapply(ways, unique)))]]
}

# For panels that have been laid out.
class_titles <- function(classes) {
  paste("Class", shorten(classes, 0.35 * graphics::par("fin")[[1L]], 1.2))
}

# Fits labels for evenly spaced places along the bottom (`side` 1) or left (2) of the next plot,
# upright if they cannot lie flat. `lines` is the margin that they need.
fit_labels <- function(labels, side = 2L, share = 0.4) {
  slot <- 0.85 * graphics::par("pin")[[1L]] / length(labels)
  if (side == 1L && all(graphics::strwidth(labels, "inches", 0.9) <= slot)) {
    return(list(labels = labels, side = side, cex = 0.9, las = 1L, lines = 2.5))
  }
  pitch <- graphics::par("pin")[[side]] / (length(labels) + 1)
  cex <- max(0.4, min(1, 1.15 * pitch / line_inches()))
  room <- share * graphics::par("fin")[[3L - side]]
  widest <- function() max(graphics::strwidth(labels, "inches", cex))
  cex <- min(cex, max(0.7, cex * room / widest()))
  labels <- shorten(labels, room, cex)
  list(labels = labels, side = side, cex = cex, las = 2L, lines = widest() / line_inches() + 1.3)
}

draw_labels <- function(fitted) {
  graphics::axis(fitted$side, seq_along(fitted$labels), fitted$labels, las = fitted$las,
                 gap.axis = 0, cex.axis = fitted$cex)
}
