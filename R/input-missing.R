# Missing predictors in new rows, for a forest fitted with `na.pass` or `na.roughfix`.
# An empty row is one in which every predictor is missing.

# The function `na.roughfix` is randomForest's if that package was attached last.
is_roughfix <- function(na_action) {
  identical(na_action, na.roughfix) ||
    isNamespaceLoaded("randomForest") &&
      identical(na_action, getExportedValue("randomForest", "na.roughfix"))
}

# Adds `fill_values`, which has an encoded value for each predictor, and `rejects_empty_rows`.
# `frame` is the result of `omit_rows()`, and `data` has its encoded predictors.
add_missing_rules <- function(schema, data, frame, na_action) {
  if (identical(na_action, stats::na.pass)) {
    schema$rejects_empty_rows <- !length(find_empty_rows(data$values))
  } else if (is_roughfix(na_action)) {
    schema$rejects_empty_rows <- !isTRUE(frame$has_empty_rows)
    schema$fill_values <- get_fill_values(data$values, schema)
  }
  schema
}

# Filling a column does not change its median or mode, so `values` may be filled already.
get_fill_values <- function(values, schema) {
  if (is_sparse(values)) {
    # The median is 0 unless at least half of a column's cells are stored.
    dense_indices <- which(2 * diff(values@p) >= nrow(values))
    medians <- vapply(dense_indices, function(index) stats::median(values[, index]), 0)
    return(replace(double(ncol(values)), dense_indices, medians))
  }
  get_fill_value <- function(column, levels) {
    as.double(typical_value(if (is.null(levels)) column else new_classes(column, levels, FALSE)))
  }
  unlist(Map(get_fill_value, column_list(values), schema$levels), use.names = FALSE)
}

# Fills the missing values of encoded new rows, and adds the indices of the `empty_rows` that the
# forest must not predict. Those rows are not filled.
apply_missing_rules <- function(data, schema) {
  if (is.null(schema[["rejects_empty_rows"]]) || !any_missing(data$values)) {
    return(data)
  }
  data$empty_rows <- if (schema$rejects_empty_rows) find_empty_rows(data$values)
  if (!is.null(schema[["fill_values"]])) {
    data$values <- fill_missing_values(data$values, schema$fill_values, data$empty_rows)
  }
  data
}

find_empty_rows <- function(values) {
  if (!any_missing(values)) {
    return(integer())
  }
  if (is_sparse(values)) {
    return(which(tabulate(sparse_gaps(values)$rows, nrow(values)) == ncol(values)))
  }
  get_column <- function(index) if (is.list(values)) values[[index]] else values[, index]
  rows <- seq_along(get_column(1L))
  for (index in seq_len(if (is.list(values)) length(values) else ncol(values))) {
    rows <- rows[is.na(get_column(index))[rows]]
    if (!length(rows)) break
  }
  rows
}

fill_missing_values <- function(values, fill_values, skipped_rows) {
  if (is_sparse(values)) {
    cells <- sparse_gaps(values)
    values@x[is.na(values@x)] <- ifelse(cells$rows %in% skipped_rows, NA,
                                        fill_values[cells$columns])
  } else if (is.list(values)) {
    for (index in which(vapply(values, anyNA, NA))) {
      rows <- without(which(is.na(values[[index]])), skipped_rows)
      values[[index]] <- `attributes<-`(
        replace(unclass(values[[index]]), rows, fill_values[[index]]), attributes(values[[index]])
      )
    }
  } else {
    cells <- which(is.na(values), arr.ind = TRUE)
    cells <- cells[!cells[, 1L] %in% skipped_rows, , drop = FALSE]
    values[cells] <- fill_values[cells[, 2L]]
  }
  values
}

# A row mask for `new_scoring()` that leaves a test set's `empty_rows` unscored, or NULL.
get_test_mask <- function(test, tree_count) {
  if (length(test$empty_rows)) {
    rep(pack_bags(as.matrix(seq_len(test$rows) %in% test$empty_rows)), tree_count)
  }
}
