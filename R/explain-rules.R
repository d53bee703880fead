#' The rules of a tree, as text
#'
#' Lists a tree from the root down. Each line has the condition that leads to a node, and the
#' node's prediction and size. A star marks a leaf. [plotTree()] draws the same rules.
#'
#' A size counts the draws of the tree's own sample, so a row that was drawn twice counts twice.
#' Models from randomForest have no sizes, and predictions only in their leaves. In a forest fitted
#' with `na.action = na.pass`, "or missing" marks the side that missing values take.
#'
#' A split on a factor of many levels is cross-fitted (see [rforest()]), and may send every level
#' the same way in prediction. The rules omit such a split and the branch that no level reaches,
#' so the sizes below it add up to less than the size above it.
#'
#' @param fit A forest that has kept its trees.
#' @param k The numbers of the trees.
#' @param depth The most splits to show between the root and a leaf.
#' @param digits The significant digits of predictions, and of thresholds that have no short exact
#'   form.
#' @return A data frame of class `rforest_rules`, which prints as an outline. It has a row for each
#'   node: the `tree`, the `node` and its `parent` as numbered by [getTree()], its `depth`,
#'   `condition`, `prediction` and `size`, and the number of `splits` from there down. For classes,
#'   `share` is the predicted class's share of the node.
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 10)
#' treeRules(fit, 1, depth = 3)
#' @export
treeRules <- function(fit, k = 1, depth = Inf, digits = 4) {
  fit <- as_model(fit, "fit")
  forest <- forest_of(fit, "fit")
  if (!is.numeric(k) || !length(k)) {
    abort("argument", "`k` must be the numbers of trees.")
  }
  k <- unique(vapply(k, check_count, 0, name = "k", most = length(forest$ends)))
  depth <- check_count(depth, "depth", least = 0, most = Inf)
  digits <- check_count(digits, "digits", most = 15)
  rules <- do.call(rbind, lapply(k, function(tree) {
    cbind(tree = tree, node_rules(tree_nodes(fit, tree), fit, forest, depth, digits))
  }))
  structure(rules, class = c("rforest_rules", "data.frame"), digits = digits, type = fit$type)
}

node_rules <- function(nodes, fit, forest, depth, digits) {
  # A bypassed split's row takes the content of the node that replaces it, but keeps its size.
  replacements <- bypass_one_way_splits(nodes, forest)
  sizes <- nodes$size
  nodes <- nodes[replacements, , drop = FALSE]
  nodes$size <- sizes
  rules <- tree_outline(nodes$left)
  rules <- rules[rules$depth <= depth, , drop = FALSE]
  at <- rules$node
  parents <- at[rules$splits > 0 & rules$depth < depth]
  condition <- rep("all rows", nrow(nodes))
  for (same in split(parents, nodes$var[parents])) {
    condition[c(nodes$left[same], nodes$left[same] + 1L)] <-
      split_conditions(nodes[same, , drop = FALSE], forest, digits)
  }
  rules$condition <- condition[at]
  # Without the sizes of the leaves, their predictions cannot be pooled.
  values <- replace(nodes$value[at], rules$splits > 0 & is.na(nodes$size[at]), NA)
  if (is.null(fit$classes)) {
    rules$prediction <- correct_bias(values, fit$coefs)
  } else {
    rules$prediction <- factor(fit$classes[values], fit$classes)
    rules$share <- nodes$shares[cbind(at, values)]
  }
  rules$size <- nodes$size[at]
  rules[c("node", "parent")] <- list(replacements[at], replacements[rules$parent])
  `rownames<-`(rules, NULL)
}

# For each node, the first node at or below it that does not send every row the same way.
# A cross-fitted split separates training rows by their levels' ranks in other folds, but predicts
# from the ranks in the entire sample, and those can all lie on one side.
bypass_one_way_splits <- function(nodes, forest) {
  replacements <- seq_len(nrow(nodes))
  splits <- which(nodes$left > 0L)
  for (node in rev(splits[forest$ncat[nodes$var[splits]] > 0L])) {
    var <- nodes$var[[node]]
    levels <- without(seq_len(forest$ncat[[var]]), forest$schema$unused[[var]])
    goes_left <- unique(c(levels %in% nodes$levels[[node]],
                          if (isTRUE(forest$missing)) nodes$missing_left[[node]]))
    if (length(goes_left) == 1L) {
      replacements[[node]] <- replacements[[nodes$left[[node]] + !goes_left]]
    }
  }
  replacements
}

# The nodes in reading order: each is followed by its left subtree, and then its right. The work
# goes level by level, because a tree can be too deep for recursion.
tree_outline <- function(left) {
  parent <- depth <- splits <- place <- integer(length(left))
  levels <- list()
  level <- 1L
  while (length(level <- level[left[level] > 0L])) {
    levels[[length(levels) + 1L]] <- level
    children <- c(left[level], left[level] + 1L)
    parent[children] <- level
    depth[children] <- length(levels)
    level <- children
  }
  for (level in rev(levels)) {
    splits[level] <- 1L + splits[left[level]] + splits[left[level] + 1L]
  }
  for (level in levels) {
    place[left[level]] <- place[level] + 1L
    place[left[level] + 1L] <- place[level] + 2L + 2L * splits[left[level]]
  }
  parent[[1L]] <- NA
  outline <- data.frame(node = seq_along(left), parent, depth, splits)[order(place), , drop = FALSE]
  outline[outline$node == 1L | outline$depth > 0L, , drop = FALSE]
}

# For splits on one predictor: the conditions for going left, then those for going right.
split_conditions <- function(splits, forest, digits) {
  var <- splits$var[[1L]]
  record <- lapply(forest$schema[names(plain_record)], `[[`, var)
  tests <- if (record$ncat > 0L) {
    level_tests(splits$levels, record)
  } else {
    threshold_tests(splits$threshold, record, digits)
  }
  if (isTRUE(forest$missing)) {
    takes_missing <- c(splits$missing_left, !splits$missing_left)
    tests[tests == no_value] <- NA
    tests <- ifelse(takes_missing, ifelse(is.na(tests), "is missing", paste(tests, "or missing")),
                    ifelse(tests == any_value, "is not missing", tests))
  }
  paste(forest$schema$names[[var]], tests)
}

# The two sides of a split that only sets the missing values apart.
any_value <- "has any value"
no_value <- "has no value"

level_tests <- function(left_codes, record) {
  used <- without(seq_len(record$ncat), record$unused)
  labels <- paste0(record$levels)
  labels[!nzchar(labels)] <- "\"\""
  listed <- function(codes) paste0("{", paste(labels[codes], collapse = ", "), "}")
  test <- function(codes) {
    others <- without(used, codes)
    if (!length(codes) || !length(others)) {
      if (length(codes)) any_value else no_value
    } else if (length(codes) == 1L) {
      paste("=", labels[codes])
    } else if (length(codes) > max(3L, length(others))) {
      if (length(others) == 1L) paste("!=", labels[others]) else paste("not in", listed(others))
    } else {
      paste("in", listed(codes))
    }
  }
  c(vapply(left_codes, function(codes) test(among(used, codes)), ""),
    vapply(left_codes, function(codes) test(without(used, codes)), ""))
}

threshold_tests <- function(thresholds, record, digits) {
  last <- switch(record$kinds, logical = 1, ordered = length(record$levels), .Machine$double.xmax)
  all_left <- thresholds >= last
  # A number may itself be -Inf, and then it goes left.
  all_right <- thresholds == -Inf & record$kinds != "number"
  thresholds[all_left | all_right] <- NA
  tests <- if (record$kinds == "logical") {
    rep(c("is FALSE", "is TRUE"), each = length(thresholds))
  } else {
    paste(rep(c("<=", ">"), each = length(thresholds)), threshold_text(thresholds, record, digits))
  }
  tests[c(all_left, all_right)] <- any_value
  tests[c(all_right, all_left)] <- no_value
  tests
}

threshold_text <- function(thresholds, record, digits) {
  switch(record$kinds,
    ordered = record$levels[pmax(floor(thresholds), 1)],
    time = format(.POSIXct(thresholds * record$units, "UTC"),
                  if (record$units > 1) "%Y-%m-%d" else "%Y-%m-%d %H:%M:%S UTC"),
    duration = paste(exact_or_rounded(thresholds, digits), duration_unit(record$units)),
    exact_or_rounded(thresholds, digits)
  )
}

duration_unit <- function(seconds) {
  names(which(c(secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800) == seconds))
}

# Rounding 2019.5 to 2020 would make a rule wrong, so short decimals are shown in full. Others get
# extra digits if they differ only far from their first.
exact_or_rounded <- function(values, digits) {
  finite <- values[is.finite(values)]
  spread <- if (length(finite)) diff(range(finite)) else 0
  shared <- if (spread > 0) max(0, floor(log10(max(abs(finite)) / spread))) else 0
  near <- function(digits, error) which(abs(signif(values, digits) - values) <= error * abs(values))
  digits <- rep(min(digits + shared, 15L), length(values))
  # Large trees keep their thresholds in single precision.
  digits[near(6L, 2^-23)] <- max(6L, digits)
  digits[near(12L, 2^-50)] <- 12L
  number_text(values, digits)
}

number_text <- function(values, digits) {
  as.character(mapply(format, values, digits = digits, MoreArgs = list(scientific = 4L)))
}

# Each node's prediction and size in words, and "" for what the model does not know.
node_text <- function(rules) {
  known <- function(values, text) ifelse(is.na(values), "", text)
  prediction <- if (is.factor(rules$prediction)) {
    as.character(rules$prediction)
  } else {
    paste0(if (identical(attr(rules, "type"), "survival")) "risk ",
           number_text(rules$prediction, attr(rules, "digits")))
  }
  share <- if (is.null(rules$share)) NA else ifelse(rules$share < 1, rules$share, NA)
  # Only a pure node may look pure.
  data.frame(prediction = known(rules$prediction, prediction),
             share = known(share, paste0(pmin(round(100 * share), 99), "%")),
             size = known(rules$size, paste("n =", sprintf("%.0f", rules$size))))
}

# The nodes whose splits are not among the rules.
is_cut <- function(rules) {
  rules$splits > 0 & !paste(rules$tree, rules$node) %in% paste(rules$tree, rules$parent)
}

cut_text <- function(splits) {
  paste0("+", splits, ifelse(splits == 1, " split", " splits"))
}

#' @export
print.rforest_rules <- function(x, ...) {
  if (is.null(attr(x, "digits")) || !nrow(x)) {
    return(NextMethod())
  }
  text <- node_text(x)
  about <- gsub("^, |, $", "", paste0(text$share, ", ", text$size))
  outcome <- trimws(paste(text$prediction, ifelse(nzchar(about), paste0("(", about, ")"), "")))
  lines <- paste0(
    ifelse(x$depth == 0, paste0("Tree ", x$tree, ", "), strrep("| ", x$depth)), x$condition,
    ifelse(nzchar(outcome), ": ", ""), outcome,
    ifelse(x$splits == 0, " *", ifelse(is_cut(x), paste0(" [", cut_text(x$splits), "]"), ""))
  )
  writeLines(encodeString(lines))
  invisible(x)
}
