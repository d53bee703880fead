#' Draw a tree of a forest
#'
#' Draws trees as a textbook does. Rows for which a rule is true go left. A leaf shows its
#' prediction and size, and the predicted class's share if the leaf is mixed. Where a deep tree is
#' cut, a dashed box stands for the rest and counts its splits.
#'
#' @inherit treeRules details
#' @inheritParams treeRules
#' @param k The numbers of the trees. Several are drawn side by side, up to six to a page.
#' @param depth The most splits to show between the root and a leaf. By default, as many as stay
#'   readable on the device, up to 6. The text shrinks to fit a greater depth.
#' @param main A title for each tree.
#' @param cex The largest size of the text.
#' @return The rules that were drawn, invisibly, as from [treeRules()]. Print them to read labels
#'   that the plot had to shorten.
#' @references
#' Breiman, Friedman, Olshen and Stone (1984). *Classification and Regression Trees*. Wadsworth.
#' @examples
#' set.seed(1)
#' bagged <- rforest(factor(Class) ~ ., wine, mtry = 13, ntree = 10)
#' plotTree(bagged, 1)
#' plotTree(bagged, 1:3, depth = 2)
#' @export
plotTree <- function(fit, k = 1, depth = NULL, digits = 4, main = NULL, cex = 0.9) {
  if (!is_number(cex) || cex <= 0 || cex > 100) {
    abort("argument", "`cex` must be one positive number.")
  }
  rules <- treeRules(fit, k, if (is.null(depth)) 6 else depth, digits)
  k <- unique(rules$tree)
  if (max(tabulate(rules$tree)) > 2047L) {
    abort("limit", "At this `depth` a tree has over 1,024 leaves, which no page can show. ",
          "Lower `depth`, or read the tree with `treeRules()`.")
  }
  main <- rep_len(if (is.null(main)) paste("Tree", k) else main, length(k))
  page <- graphics::par("din")
  shape <- if (length(k) <= 3L) c(1L, length(k)) else c(2L, 2L + (length(k) > 4L))
  page_cex <- graphics::par("cex")
  in_panels(length(k), shape = if (page[[1L]] >= page[[2L]]) shape else rev(shape), {
    graphics::par(cex = page_cex)
    rules <- draw_trees(rules, is.null(depth), main, cex)
  })
  invisible(rules)
}

# All trees get the same depth and text size, so that they can be compared.
draw_trees <- function(rules, may_cut, main, cex) {
  before <- graphics::par(mar = c(0.3, 0.3, 1.8, 0.3))
  on.exit(graphics::par(before))
  readable <- min(cex, 0.58)
  repeat {
    may_cut <- may_cut && max(rules$depth) > 1L
    layouts <- fit_trees(rules, cex, if (may_cut) readable else 0)
    if (!is.null(layouts)) break
    rules <- rules[rules$depth < max(rules$depth), , drop = FALSE]
  }
  for (i in seq_along(layouts)) {
    draw_tree(layouts[[i]])
    graphics::title(main[[i]], cex.main = min(1.1, graphics::par("fin")[[1L]] / 1.5), line = 0.5)
  }
  `rownames<-`(rules, NULL)
}

# The layouts at the largest text size that fits the plot, or NULL if that is below `least`.
fit_trees <- function(rules, cex, least) {
  trees <- lapply(unique(rules$tree), function(tree) tree_boxes(rules[rules$tree == tree, ]))
  # Some devices round text to whole points, so each size is measured afresh.
  point <- 1 / (graphics::par("ps") * graphics::par("cex"))
  repeat {
    layouts <- lapply(trees, place_boxes, cex = cex)
    spare <- min(vapply(layouts, function(layout) min(graphics::par("pin") / layout$extent), 0))
    if (spare >= 1 || cex <= point && least == 0) {
      return(layouts)
    }
    if (cex <= least) {
      return(NULL)
    }
    cex <- max(cex * min(spare, 0.95), least, point * (least == 0))
  }
}

# A box for each node of one tree, with its text. A split shows the condition of its left child,
# which is the next row.
tree_boxes <- function(rules) {
  text <- node_text(rules)
  cut <- is_cut(rules)
  split <- rules$splits > 0 & !cut
  label <- paste(wrap_label(text$prediction, 14L), sub("(.+)", "(\\1)", text$share), text$size,
                 ifelse(cut, cut_text(rules$splits), ""), sep = "\n")
  label[split] <- wrap_label(rules$condition[which(split) + 1L], 18L)
  data.frame(label = gsub("\n+", "\n", trimws(label)), split, cut, depth = rules$depth,
             parent = match(rules$parent, rules$node))
}

# Breaks lines between words, and a long name at its punctuation. The middle of a very long label
# is dropped, since a rule's ends say the most.
wrap_label <- function(labels, width) {
  labels <- gsub("(<=|>|=) ", "\\1\u00a0", gsub("[[:cntrl:]]", " ", labels))
  wrap <- function(label) {
    words <- regmatches(label, gregexpr("[^ ]{1,24} +|[^ ]{1,24}$|[^ ]{1,20}[_.]|[^ ]{1,18}",
                                        label, perl = TRUE))[[1L]]
    lines <- ""
    for (word in words) {
      last <- lines[[length(lines)]]
      full <- nzchar(last) && nchar(last) + nchar(trimws(word)) > width
      lines[[length(lines) + full]] <- paste0(if (!full) last, word)
    }
    if (length(lines) > 4L) {
      lines <- c(lines[1:2], paste0(c("..", ""), utils::tail(lines, 2L)))
    }
    paste(trimws(lines), collapse = "\n")
  }
  gsub("\u00a0", " ", vapply(elide(labels, 400L), wrap, "", USE.NAMES = FALSE), fixed = TRUE)
}

# Sizes and places the boxes, in inches. Two subtrees come as close as their outlines allow, and
# their parent is centred above them (Reingold and Tilford, 1981).
place_boxes <- function(boxes, cex) {
  pad <- graphics::strheight("M", "inches", cex)
  boxes$width <- graphics::strwidth(boxes$label, "inches", cex) + pad
  boxes$height <- graphics::strheight(boxes$label, "inches", cex) + 1.2 * pad
  half <- boxes$width / 2
  if (boxes$split[[1L]]) {
    half[[1L]] <- half[[1L]] + graphics::strwidth(" yes ", "inches", cex)
  }
  # An outline has the left and right edge of a subtree at each depth, relative to its root.
  outlines <- lapply(half, function(reach) cbind(-reach, reach))
  offset <- double(nrow(boxes))
  for (node in rev(which(boxes$split))) {
    children <- which(boxes$parent == node)
    joined <- join_outlines(outlines[[children[[1L]]]], outlines[[children[[2L]]]], 0.6 * pad)
    offset[children] <- c(-1, 1) * joined$shift
    outlines[[node]] <- rbind(outlines[[node]], joined$outline)
  }
  boxes$x <- 0
  for (node in seq_len(nrow(boxes))[-1L]) {
    boxes$x[[node]] <- boxes$x[[boxes$parent[[node]]]] + offset[[node]]
  }
  rows <- as.vector(tapply(boxes$height, boxes$depth, max))
  list(boxes = boxes, half = half, rows = rows, cex = cex, pad = pad,
       extent = c(diff(range(outlines[[1L]])), sum(rows) + 1.5 * pad * (length(rows) - 1L)))
}

join_outlines <- function(left, right, gap) {
  both <- seq_len(min(nrow(left), nrow(right)))
  shift <- (max(left[both, 2L] - right[both, 1L]) + gap) / 2
  left <- left - shift
  right <- right + shift
  outline <- if (nrow(left) > nrow(right)) left else right
  outline[both, ] <- c(left[both, 1L], right[both, 2L])
  list(shift = shift, outline = outline)
}

# Spreads the boxes over the room that is left, within reason, and gives each its `top`.
spread_boxes <- function(layout, room) {
  boxes <- layout$boxes
  spare <- pmax(room - layout$extent, 0)
  boxes$x <- boxes$x * min(2, 1 + spare[[1L]] / max(diff(range(boxes$x)), 1e-9))
  boxes$x <- boxes$x - mean(range(boxes$x - layout$half, boxes$x + layout$half)) + room[[1L]] / 2
  gap <- min(1.5 * layout$pad + spare[[2L]] / max(length(layout$rows) - 1L, 1L), 0.7)
  tops <- room[[2L]] - cumsum(c(0, layout$rows + gap))
  boxes$top <- tops[boxes$depth + 1L]
  boxes$fork <- tops[boxes$depth + 2L] + gap / 2
  boxes
}

draw_tree <- function(layout) {
  graphics::plot.new()
  room <- graphics::par("pin")
  graphics::plot.window(c(0, room[[1L]]), c(0, room[[2L]]), xaxs = "i", yaxs = "i")
  boxes <- spread_boxes(layout, room)
  # Branches turn in the gap between two rows, where they can cross no box.
  below <- boxes[-1L, , drop = FALSE]
  above <- boxes[below$parent, , drop = FALSE]
  graphics::lines(c(rbind(above$x, above$x, below$x, below$x, NA)),
                  c(rbind(above$top, above$fork, above$fork, below$top, NA)), col = "grey40")
  graphics::rect(boxes$x - boxes$width / 2, boxes$top - boxes$height, boxes$x + boxes$width / 2,
                 boxes$top, col = ifelse(boxes$split | boxes$cut, "white", "grey90"),
                 border = ifelse(boxes$split, NA, "grey40"), lty = 1L + boxes$cut, xpd = NA)
  middles <- boxes$top - boxes$height / 2
  graphics::text(boxes$x, middles, boxes$label, cex = layout$cex, xpd = NA)
  if (boxes$split[[1L]]) {
    reach <- (layout$half[[1L]] + boxes$width[[1L]] / 2) / 2
    graphics::text(boxes$x[[1L]] + c(-reach, reach), middles[[1L]], c("yes", "no"),
                   cex = layout$cex, col = "grey40", font = 3L, xpd = NA)
  }
}
