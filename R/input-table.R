# Containers. Whatever holds the data becomes a table: a list of `columns` (a list, a bare numeric
# matrix or a sparse one), their `names`, whether the user `named` them, `rows` and `row_names`.
# Nothing here looks at values, and plain columns are never copied.

# `known` are the names of a model's predictors, which new data often have.
as_table <- function(x, name, known = NULL) {
  if (is.data.frame(x)) {
    table <- new_table(x, names(x), .row_names_info(x, 2L), attr(x, "row.names"), known)
    # Unlike a subset, this does not visit each column.
    attributes(table$columns) <- list(names = table$names)
    return(table)
  }
  if (is_column(x)) {
    return(new_table(list(x), NULL, length(x), names(x)))
  }
  if (is.list(x) && is.null(dim(x))) {
    return(new_table(frame_columns(x), names(x), if (length(x)) NROW(x[[1L]]) else 0L, NULL))
  }
  if (isS4(x) && inherits(x, "sparseMatrix")) {
    return(new_table(as_sparse(x, name), colnames(x), nrow(x), rownames(x)))
  }
  x <- as_matrix(x, name)
  bare <- !is.object(x) && (is.numeric(x) || is.logical(x))
  new_table(if (bare) x else split_matrix(x), colnames(x), nrow(x), rownames(x), known)
}

new_table <- function(columns, names, rows, row_names, known = NULL) {
  # On wide data, to check and copy the names again would be much of a prediction's time.
  if (length(known) && identical(names, known)) {
    return(list(columns = columns, names = known, named = TRUE, rows = rows, row_names = row_names))
  }
  blank <- is.na(names) | !nzchar(names)
  named <- !all(blank)
  if (!named) {
    names <- as.character(seq_len(if (is.list(columns)) length(columns) else ncol(columns)))
  } else if (any(blank)) {
    # A position may already be another column's name.
    names[blank] <- make.unique(c(names[!blank], which(blank)))[-seq_len(sum(!blank))]
  }
  list(columns = columns, names = own_copy(names), named = named, rows = rows,
       row_names = row_names)
}

# data.table changes names and columns in place, so a result must share no vector with the data.
own_copy <- function(x) {
  if (is.null(attributes(x))) x[seq_along(x)] else unserialize(serialize(x, NULL, xdr = FALSE))
}

# For distinct values. `setdiff()` and `intersect()` would be a tenth of a small fit's time.
without <- function(x, y) {
  x[!x %in% y]
}

among <- function(x, y) {
  x[x %in% y]
}

frame_columns <- function(x) {
  .subset(x, seq_along(unclass(x)))
}

is_column <- function(x) {
  !is.null(x) && (is.atomic(x) || inherits(x, "POSIXlt")) && length(dim(x)) < 2L
}

as_matrix <- function(x, name) {
  if (is_dataset(x)) {
    abort("argument", "`", name, "` cannot be an Arrow dataset. Give a data frame of some rows.")
  }
  if (length(dim(x)) != 2L) {
    abort("argument", "`", name, "` must be a data frame, a matrix or a vector, not ",
          if (is.array(x)) "an array" else enumerate(class(x)[[1L]]), ".")
  }
  if (is.matrix(x)) x else with_context(as.matrix(x), "argument", "`", name, "` is no matrix")
}

split_matrix <- function(x) {
  if (is_sparse(x)) {
    x <- as_dense(x)
  }
  lapply(seq_len(ncol(x)), function(j) x[, j, drop = TRUE])
}

# A table's `columns`, or the engine's `values`, as a list.
column_list <- function(columns) {
  if (is.list(columns)) columns else split_matrix(columns)
}

table_row_names <- function(table) {
  names <- if (is.null(table$row_names)) seq_len(table$rows) else table$row_names
  as.character(if (is.character(names)) own_copy(names) else names)
}

new_frame <- function(columns, names, rows, row_names = NULL) {
  if (is.null(row_names)) {
    row_names <- .set_row_names(rows)
  } else if (is.character(row_names) && (anyNA(row_names) || anyDuplicated(row_names))) {
    row_names <- make.unique(paste0(row_names))
  }
  attributes(columns) <- list(names = names, class = "data.frame", row.names = row_names)
  columns
}

nested_columns <- function(table, at) {
  at[lengths(lapply(table$columns[at], dim)) > 1L]
}

# Gives each column of a matrix or data frame column, among those at `at`, a place of its own.
flatten_table <- function(table, name, at = seq_along(table$names)) {
  nested <- nested_columns(table, at)
  if (!length(nested)) {
    return(table)
  }
  columns <- lapply(table$columns, list)
  names <- as.list(table$names)
  for (j in nested) {
    inner <- as_table(table$columns[[j]], paste0(name, "$", names[[j]]))
    inner$columns <- column_list(inner$columns)
    inner <- flatten_table(inner, name)
    columns[[j]] <- inner$columns
    if (length(inner$names) != 1L) {
      names[[j]] <- paste0(names[[j]], ".", inner$names, recycle0 = TRUE)
    }
  }
  table$columns <- unlist(columns, recursive = FALSE, use.names = FALSE)
  table$names <- unlist(names)
  table
}

# The positions of the `wanted` columns. Other columns may hold anything, under any name.
find_columns <- function(table, wanted, name) {
  at <- match(wanted, table$names)
  if (anyNA(at)) {
    abort_absent(wanted[is.na(at)], table, name)
  }
  if (anyDuplicated(table$names)) {
    check_distinct(table$names[table$names %in% wanted], name)
  }
  at
}

check_distinct <- function(names, name) {
  if (anyDuplicated(names)) {
    abort("column", "`", name, "` has more than one column named ",
          enumerate(unique(names[duplicated(names)])), ". Give each column its own name.")
  }
}

check_lengths <- function(lengths, rows, names) {
  if (any(lengths != rows)) {
    j <- which(lengths != rows)[[1L]]
    abort("column", enumerate(names[[j]]), " has ", lengths[[j]], " values, but the data have ",
          rows, " rows.")
  }
}

abort_absent <- function(absent, table, name) {
  abort("column", "`", name, "` has no column ", enumerate(absent), ".", why_absent(absent, table))
}

# Names the usual causes: a name spelt another way, a title line, a wrong separator.
why_absent <- function(absent, table) {
  skeleton <- function(text) tolower(gsub("[^A-Za-z0-9]", "", text, useBytes = TRUE))
  alike <- table$names[skeleton(table$names) %in% setdiff(skeleton(absent), "")]
  if (length(alike)) {
    return(paste0(" It has ", enumerate(alike), ": names must match exactly."))
  }
  text <- if (is.list(table$columns)) Filter(is_text, table$columns)
  top <- unlist(lapply(text, function(column) as.character(utils::head(column, 5L))))
  if (any(skeleton(top) %in% setdiff(skeleton(absent), ""))) {
    return(title_advice)
  }
  seen <- c(top, table$names, utils::head(table$row_names, 5L))
  lone <- length(table$names) == 1L && any(grepl(",", top, fixed = TRUE, useBytes = TRUE))
  if (lone || any(grepl("[;\t|]", seen, useBytes = TRUE))) separator_advice
}

title_advice <- paste(
  " The column names seem to be among the rows: if the file starts with a title line,",
  "read it with `skip`."
)

separator_advice <- paste(
  " The file seems to have been read with the wrong separator: set `sep`,",
  "or use `read.csv2()` for semicolons."
)

# Runs code that the user supplied, and says where its errors come from.
with_context <- function(code, kind, ...) {
  tryCatch(code, error = function(error) {
    if (inherits(error, "rforest_error")) stop(error)
    abort(kind, ..., ": ", conditionMessage(error))
  })
}
