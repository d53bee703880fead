# Assignment to randomForest's arrays. An assigned array is stored beside the packed trees and is
# not checked, because callers pass through inconsistent states. `as_model()` packs the result.

get_node_arrays <- function(forest) {
  has_treemap <- !is.null(forest[["nclass"]]) || is.null(forest[["leftDaughter"]])
  forest[c("nodestatus", if (has_treemap) "treemap" else c("leftDaughter", "rightDaughter"),
           "bestvar", "xbestsplit", "nodepred")]
}

# The arrays that are in a forest only if they were assigned.
derived_array_names <- c("ndbigtree", "nodestatus", "leftDaughter", "rightDaughter", "treemap",
                         "bestvar", "xbestsplit", "nodepred", "ncat", "maxcat", "nrnodes",
                         "xlevels")

has_assigned_arrays <- function(forest) {
  inherits(forest, "rforest_forest") &&
    (any(derived_array_names %in% names(forest)) ||
       !isTRUE(.subset2(forest, "ntree") == length(.subset2(forest, "ends"))))
}

drop_assigned_arrays <- function(forest) {
  if (has_assigned_arrays(forest)) {
    forest[among(derived_array_names, names(forest))] <- NULL
    forest$ntree <- as.double(length(forest$ends))
  }
  forest
}

# A tree whose arrays equal those of a packed tree keeps its bytes, and so all that the arrays
# cannot express: leaf sizes, class probabilities, hazards and the sides of missing values.
apply_assigned_arrays <- function(model) {
  original <- drop_assigned_arrays(model$forest)
  packed <- read_forest(original)
  arrays <- read_node_arrays(model$forest)
  sources <- match_trees(arrays, original)
  forest <- original
  forest$schema <- pack_schema(apply_assigned_levels(packed$schema, model$forest))
  if (!identical(sources, seq_along(packed$ends))) {
    is_changed <- is.na(sources)
    trees <- packed[c("nodes", "ends")]
    if (any(is_changed)) {
      changed_trees <- pack_changed_trees(select_array_trees(arrays, which(is_changed)), packed)
      trees <- list(nodes = c(trees$nodes, changed_trees$nodes),
                    ends = c(trees$ends, length(trees$nodes) + changed_trees$ends))
      sources[is_changed] <- length(packed$ends) + seq_len(sum(is_changed))
      forest[c("missing", "sized")] <- list(FALSE, FALSE)
    }
    forest <- with_trees(forest, select_packed_trees(trees, sources))
    # The out-of-bag masks and leaf contents belong to the original trees.
    model$rforest <- get_prediction_record(model$rforest)
    model$rforest$out_of_bag <- if (identical(ncol(model$inbag), length(sources))) {
      pack_bags(model$inbag)
    }
  }
  model[c("forest", "ntree")] <- list(forest, forest$ntree)
  model
}

abort_arrays <- function(...) {
  abort("model", "The arrays in `forest` are inconsistent: ", ..., ".")
}

# The first `ntree` trees as matrices with a column for each tree. `left` is 0 in a leaf.
read_node_arrays <- function(forest) {
  arrays <- get_node_arrays(forest)
  tree_count <- forest[["ntree"]]
  node_count <- NROW(arrays$nodestatus)
  tree_counts <- lengths(arrays) / node_count / ifelse(names(arrays) == "treemap", 2, 1)
  is_valid <- vapply(arrays, is.numeric, NA) & vapply(arrays, NROW, 0) == node_count &
    tree_counts == NCOL(arrays$nodestatus)
  if (!node_count || !all(is_valid)) {
    abort_arrays(enumerate(names(arrays)[!is_valid %in% TRUE]), " must be numeric with ",
                 node_count, " nodes for each of ", NCOL(arrays$nodestatus), " trees, as ",
                 "`nodestatus` has")
  }
  if (!is_number(tree_count) || !tree_count %in% seq_len(tree_counts[[1L]])) {
    abort_arrays("`ntree` must be one number from 1 to ", tree_counts[[1L]])
  }
  extract_trees(arrays, node_count, seq_len(tree_count))
}

# The trees at `indices` of the named list of randomForest's `arrays`.
extract_trees <- function(arrays, node_count, indices) {
  get_cells <- function(values, columns = indices) {
    matrix(as.double(values[rep((columns - 1) * node_count, each = node_count) +
                              seq_len(node_count)]), node_count)
  }
  children <- if (is.null(arrays[["treemap"]])) {
    lapply(arrays[c("leftDaughter", "rightDaughter")], get_cells)
  } else {
    list(get_cells(arrays$treemap, 2 * indices - 1), get_cells(arrays$treemap, 2 * indices))
  }
  is_split <- get_cells(arrays$nodestatus) != -1
  list(left = children[[1L]] * is_split, right = children[[2L]] * is_split,
       var = get_cells(arrays$bestvar), point = get_cells(arrays$xbestsplit),
       value = get_cells(arrays$nodepred))
}

select_array_trees <- function(arrays, indices) {
  lapply(arrays, function(values) values[, indices, drop = FALSE])
}

# For each tree of `arrays`, the index of an equal tree in the packed forest `original`, or NA.
match_trees <- function(arrays, original) {
  original_arrays <- get_node_arrays(original)
  original_sizes <- original$ndbigtree
  original_roots <- original_arrays$xbestsplit[1L, ]
  sizes <- 2 * colSums(arrays$left > 0) + 1
  vapply(seq_along(sizes), function(tree) {
    candidates <- which(original_sizes == sizes[[tree]] &
                          original_roots %in% arrays$point[[1L, tree]])
    nodes <- seq_len(min(sizes[[tree]], nrow(arrays$left), na.rm = TRUE))
    is_equal <- function(candidate) {
      candidate_arrays <- extract_trees(original_arrays, max(original_sizes), candidate)
      identical(lapply(candidate_arrays, `[`, nodes), lapply(arrays, `[`, nodes, tree))
    }
    c(Find(is_equal, candidates[order(candidates != tree)]), NA_integer_)[[1L]]
  }, 0L)
}

pack_changed_trees <- function(arrays, packed) {
  if (!is.null(packed$times)) {
    abort("model", "Trees of a survival forest can be dropped or reordered through the arrays in ",
          "`forest`, but not changed, because the arrays hold no hazards.")
  }
  has_many_levels <- packed$ncat > 53L
  if (any(which(has_many_levels) %in% arrays$var[arrays$left > 0])) {
    abort("model", "Trees that split on over 53 levels, as in ",
          enumerate(packed$schema$names[has_many_levels]), ", can be dropped or reordered ",
          "through the arrays in `forest`, but not changed.")
  }
  import_trees(arrays, packed$ncat, packed$nclass)
}

select_packed_trees <- function(trees, indices) {
  byte_counts <- diff(c(0, trees$ends))[indices]
  get_bytes <- function(end, byte_count) trees$nodes[end - byte_count + seq_len(byte_count)]
  list(nodes = unlist(Map(get_bytes, trees$ends[indices], byte_counts)), ends = cumsum(byte_counts))
}

# An assigned `xlevels` renames a predictor's levels, or appends levels that no training row had.
apply_assigned_levels <- function(schema, forest) {
  assigned <- .subset2(forest, "xlevels")
  for (index in if (!is.null(assigned)) which(lengths(schema$levels) > 0L)) {
    levels <- if (length(assigned) == length(schema$names)) assigned[[index]]
    level_count <- length(schema$levels[[index]])
    if (!is.character(levels) || length(levels) < level_count || anyDuplicated(levels)) {
      abort_arrays("`xlevels` must have an element for each predictor, with at least ", level_count,
                   " distinct labels for ", enumerate(schema$names[[index]]))
    }
    schema$levels[[index]] <- levels
    if (schema$ncat[[index]] > 0L) {
      schema$ncat[[index]] <- length(levels)
      schema$unused[[index]] <- c(schema$unused[[index]], seq_along(levels)[-seq_len(level_count)])
    }
  }
  schema
}

# caret finds its own method by a model's first class, which is not randomForest's here.
#' @exportS3Method caret::predictors
predictors.rforest <- function(x, ...) { # nolint: object_name_linter.
  forest_of(as_model(x, "x"), "x")$schema$names[varUsed(x) > 0L]
}
