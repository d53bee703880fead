# Sparse matrices of the Matrix package, which stay sparse all the way to the engine.

# Of a table's `columns`, or the engine's `values`.
is_sparse <- function(values) {
  isS4(values) && !is.list(values)
}

# Every kind of sparse matrix becomes a `dgCMatrix`.
as_sparse <- function(x, name) {
  if (inherits(x, "dgCMatrix")) {
    return(x)
  }
  convert <- function(x, class) methods::as(x, class)
  with_context(Reduce(convert, c("CsparseMatrix", "generalMatrix", "dMatrix"), x), "argument",
               "`", name, "` is no numeric matrix")
}

# For the few jobs that need every cell.
as_dense <- function(x) {
  check_memory(c("A dense copy of this sparse matrix" = 16 * prod(dim(x))))
  suppressWarnings(as.matrix(x))
}

any_missing <- function(values) {
  if (is_sparse(values)) anyNA(values@x) else anyNA(values, recursive = TRUE)
}

# The `rows` and `columns` of the missing cells.
sparse_gaps <- function(x) {
  at <- which(is.na(x@x))
  list(rows = x@i[at] + 1L, columns = findInterval(at - 1L, x@p))
}

# `omit_frame_rows()` for `na.omit()`, `na.exclude()` and `na.roughfix()`, without a dense copy.
omit_sparse_rows <- function(table, y, others, extras, na_action) {
  x <- if (is_roughfix(na_action)) fill_sparse_gaps(table$columns) else table$columns
  gaps <- replace(logical(table$rows), sparse_gaps(x)$rows, NA)
  kept <- apply_na_action(new_frame(c(list(gaps), others), c("x", names(others)), table$rows,
                                    table$row_names), na_action)
  rownames(x) <- table_row_names(table)
  omitted <- attr(kept, "na.action")
  others <- frame_columns(kept)[-1L]
  extra_names <- without(names(others), "y")
  extras[extra_names] <- Map(as_given, others[extra_names], extras[extra_names])
  list(x = x[without(seq_len(table$rows), omitted), , drop = FALSE],
       y = as_given(others[["y"]], y), extras = extras, omitted = omitted,
       has_empty_rows = length(find_empty_rows(table$columns)) > 0L)
}
