# The `forest` field of a model: packed trees, and what the engine needs to read them.

# `missing` says whether splits know where missing values go, and `sized` whether leaves know their
# draws. The trees are added by `with_trees()`.
new_forest <- function(plan, schema, missing, sized) {
  forest <- list(version = format_version, unit = plan$unit, seed = plan$seed,
                 schema = pack_schema(schema), missing = missing, sized = sized)
  forest$times <- plan$times
  forest$weighted <- if (isTRUE(plan$weighted)) TRUE
  if (plan$nclass > 0) {
    forest$nclass <- as.integer(plan$nclass)
    forest$cutoff <- plan$cutoff
    forest$pid <- if (is.null(plan$class_weights)) rep(1, plan$nclass) else plan$class_weights
  }
  forest
}

with_trees <- function(forest, trees) {
  forest <- upgrade_forest(unclass(forest))
  forest[c("version", "nodes", "ends")] <- c(list(format_version), trees[c("nodes", "ends")])
  forest$ntree <- as.double(length(trees$ends))
  # Unserialising this reference loads rforest, so `predict()` never dispatches to randomForest.
  forest$namespace <- topenv()
  class(forest) <- "rforest_forest"
  forest
}

# A model's forest as the engine reads it. `model` has been through `as.rforest()`.
forest_of <- function(model, name = "object") {
  if (is.null(model$forest)) {
    abort("model", "`", name, "` has no trees. Fit it with `keep.forest = TRUE`.")
  }
  forest <- read_forest(model$forest)
  if (forest$nclass != length(model$classes) || !length(model$coefs) %in% c(0L, 2L) ||
        is.null(forest$times) == identical(model$type, "survival")) {
    abort_damaged()
  }
  forest
}

read_forest <- function(forest) {
  forest <- unclass(forest)
  check_version(forest)
  forest <- upgrade_forest(forest)
  forest$schema <- unpack_schema(forest$schema)
  forest$nclass <- length(forest$cutoff)
  forest$ncat <- forest$schema$ncat
  forest
}

has_known_version <- function(part) {
  is.list(part) && is_number(part$version) && any(part$version == seq_len(format_version))
}

check_version <- function(part) {
  if (has_known_version(part)) {
    return(invisible())
  }
  if (!is.list(part) || !is_number(part$version) || part$version < format_version) {
    abort_damaged()
  }
  abort("model", "The model has format version ", part$version, ", but this rforest reads ",
        "up to version ", format_version, ". Update rforest.")
}

# New data as the engine reads it.
engine_rows <- function(schema, newdata, name) {
  if (!is.null(schema$least_codes) && is.data.frame(newdata)) {
    newdata <- as_classic_numbers(schema, newdata, name)
  }
  data <- encode_predictors(schema, newdata, name)
  check_limit(data$rows, "rows")
  data$ncat <- schema$ncat
  data
}

# The rows that a forest cannot predict, or NULL.
incomplete_rows <- function(forest, data, except = NULL) {
  if (!isTRUE(forest$missing) && any_missing(data$values)) {
    if (is_sparse(data$values)) {
      gaps <- sparse_gaps(data$values)
      return(sort(unique(gaps$rows[!gaps$columns %in% except])))
    }
    columns <- column_list(data$values)
    columns[except] <- NULL
    which(Reduce(function(any, column) any | is.na(column), columns, logical(data$rows)))
  } else {
    data$empty_rows
  }
}

#' @export
print.rforest_forest <- function(x, ...) {
  cat("<", x$ntree, " packed trees: see getTree() and as.randomForest()>\n", sep = "")
  invisible(x)
}
