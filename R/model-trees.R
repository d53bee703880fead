#' Look inside the trees
#'
#' `getTree()` lists the nodes of one tree, `treesize()` counts the nodes of each, and `varUsed()`
#' says which predictors they split on.
#'
#' @param rfobj,x A forest that has kept its trees.
#' @param k The number of the tree.
#' @param labelVar Whether to name variables and classes, rather than number them.
#' @param terminal Whether to count only the leaves.
#' @param by.tree Whether to answer for each tree.
#' @param count Whether to count the splits on each predictor, rather than list those used.
#' @return `getTree()` gives a matrix, or with `labelVar` a data frame, with a row for each node,
#'   level by level. `status` is -1 in a leaf. At a numeric split, values up to `split point` go
#'   left. At a factor split, its binary digits mark the levels that go left, the first level
#'   lowest; it is `NaN` for a factor of over 53 levels.
#'
#'   `treesize()` gives a number for each tree. `varUsed()` gives counts (a matrix of predictors by
#'   trees with `by.tree`) or the predictors' numbers (a list with `by.tree`).
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 20)
#' getTree(fit, 1, labelVar = TRUE)
#' treesize(fit)
#' varUsed(fit)
#' @export
getTree <- function(rfobj, k = 1, labelVar = FALSE) {
  rfobj <- as_model(rfobj, "rfobj")
  forest <- forest_of(rfobj, "rfobj")
  k <- check_count(k, "k", most = length(forest$ends))
  bytes <- c(0, forest$ends)[k + 0:1]
  if (!isTRUE(all(diff(c(0, bytes, length(forest$nodes))) >= 0))) {
    abort_damaged()
  }
  forest[c("nodes", "ends")] <- list(forest$nodes[bytes[[1L]] + seq_len(diff(bytes))], diff(bytes))
  fields <- c("left daughter" = "leftDaughter", "right daughter" = "rightDaughter",
              "split var" = "bestvar", "split point" = "xbestsplit", status = "nodestatus",
              prediction = "nodepred")
  tree <- do.call(cbind, lapply(fields, classic_array, forest = forest))
  dimnames(tree) <- list(seq_len(nrow(tree)), names(fields))
  if (!check_flag(labelVar, "labelVar")) {
    return(tree)
  }
  tree <- as.data.frame(tree)
  tree$`split var` <- factor(c(NA, forest$schema$names)[tree$`split var` + 1])
  if (forest$nclass > 0L) {
    tree$prediction <- c(NA, rfobj$classes)[tree$prediction + 1]
  }
  tree
}

#' @rdname getTree
#' @export
treesize <- function(x, terminal = TRUE) {
  nodes <- classic_array(forest_of(as_model(x, "x"), "x"), "ndbigtree")
  if (check_flag(terminal, "terminal")) (nodes + 1) / 2 else nodes
}

#' @rdname getTree
#' @export
varUsed <- function(x, by.tree = FALSE, count = TRUE) {
  counts <- run_engine(engine_count_splits, forest_of(as_model(x, "x"), "x"))
  by.tree <- check_flag(by.tree, "by.tree")
  if (check_flag(count, "count")) {
    return(if (by.tree) counts else rowSums(counts))
  }
  if (by.tree) apply(counts > 0, 2L, which, simplify = FALSE) else which(rowSums(counts) > 0)
}

# The nodes of tree `k` in the order of `getTree()`, with all that they hold.
tree_nodes <- function(fit, k) {
  forest <- forest_of(fit)
  found <- run_engine(engine_nodes, forest, as.integer(k))
  count <- length(found$left)
  nodes <- list(
    left = found$left, var = found$var,
    threshold = replace(found$threshold, is.na(found$threshold), NA),
    levels = unname(split(found$levels, factor(rep(seq_len(count), found$level_counts),
                                               seq_len(count)))),
    missing_left = found$missing_left == 1L,
    size = if (isTRUE(forest$sized)) found$size else rep(NA_real_, count), value = found$value
  )
  if (forest$nclass > 0L) {
    nodes$value <- ifelse(found$left == 0L, found$value + 1, max.col(found$outputs, "first"))
    nodes$shares <- `colnames<-`(found$outputs, fit$classes)
  }
  new_frame(nodes, names(nodes), count)
}
