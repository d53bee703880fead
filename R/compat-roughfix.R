#' Fill missing values with medians and modes
#'
#' Fills each numeric column with its median, and each factor, text or logical
#' column with its commonest value (of several, the one that occurs first).
#' Dates, times and other numbers with a class get their lower middle value. A
#' column that has no values at all stays as it is, with a warning.
#'
#' As the `na.action` of a formula it fills the response too.
#'
#' @param object A data frame, a dense or sparse matrix, or a vector.
#' @param ... Not used.
#' @return A filled copy of `object`, of the same class. A sparse matrix with gaps comes back as a
#'   `dgCMatrix`.
#' @seealso [rfImpute()], which starts from these values and improves on them.
#' @examples
#' head(na.roughfix(airquality))
#' rforest(Temp ~ ., airquality, ntree = 50, na.action = na.roughfix)
#' @export
na.roughfix <- function(object, ...) {
  UseMethod("na.roughfix")
}

#' @export
na.roughfix.data.frame <- function(object, ...) {
  columns <- as.list(object)
  gappy <- which(vapply(columns, anyNA, NA))
  columns <- columns[gappy]
  usable <- vapply(columns, is_fillable, NA)
  if (!all(usable)) {
    abort("column", "Missing values cannot be filled in ", enumerate(names(columns)[!usable]),
          ": columns must hold numbers, dates, factors, text or logical values.")
  }
  columns <- lapply(columns, fill_gaps)
  warn_unfilled(names(columns)[vapply(columns, anyNA, NA)])
  if (inherits(object, "data.table")) {
    # A data.table is changed in place later on, so it must share no column with the
    # user's, and its key and indices no longer hold.
    return(data.table::as.data.table(replace(c(object), gappy, columns)))
  }
  if (length(gappy)) {
    object[gappy] <- columns
  }
  object
}

#' @export
na.roughfix.default <- function(object, ...) {
  if (inherits(object, "sparseMatrix")) {
    return(fill_sparse_gaps(object))
  }
  if (!is_fillable(object)) {
    abort("argument", "`object` must be a data frame, a matrix or a vector.")
  }
  filled <- fill_gaps(object)
  if (anyNA(filled) && is.matrix(filled)) {
    warn_unfilled(colnames(filled, do.NULL = FALSE, prefix = "column ")[is.na(filled[1L, ])])
  } else if (anyNA(filled)) {
    warn_unfilled("object")
  }
  filled
}

# Only a column with gaps is made dense, and only while its median is found.
fill_sparse_gaps <- function(x) {
  if (!anyNA(x)) {
    return(x)
  }
  x <- as_sparse(x, "object")
  values <- x@x
  for (column in unique(sparse_gaps(x)$columns)) {
    stored <- seq.int(x@p[[column]] + 1L, x@p[[column + 1L]])
    zeros <- double(nrow(x) - length(stored))
    values[stored] <- fill_gaps(c(values[stored], zeros))[seq_along(stored)]
  }
  x@x <- values
  warn_unfilled(colnames(x, do.NULL = FALSE, prefix = "column ")[unique(sparse_gaps(x)$columns)])
  x
}

is_fillable <- function(values) {
  plain <- typeof(values) %in% c("logical", "integer", "double", "character")
  (plain || inherits(values, "POSIXlt")) && length(dim(values)) <= 2L
}

warn_unfilled <- function(columns) {
  if (length(columns) > 0L) {
    warn("There are no values to fill ", enumerate(columns), " with.")
  }
}

fill_gaps <- function(values) {
  if (is.matrix(values)) {
    for (column in which(colSums(is.na(values)) > 0)) {
      values[, column] <- fill_gaps(values[, column])
    }
  } else if (anyNA(values)) {
    values[is.na(values)] <- typical_value(values)
  }
  values
}

# The median or mode, as a value of the same class; missing if there is none.
typical_value <- function(values) {
  known <- unname(values[!is.na(values)])
  if (length(known) == 0L) {
    values[NA_integer_]
  } else if (is.factor(known) || is.character(known) || is.logical(known)) {
    known[which.max(tabulate(match(known, known)))]
  } else if (length(setdiff(oldClass(known), "AsIs")) > 0L) {
    # Halfway between two days, or two codes, may be no valid value.
    sort(known)[ceiling(length(known) / 2)]
  } else {
    stats::median(as.vector(known))
  }
}
