#' Class prototypes
#'
#' Finds a typical case of each class. Among all rows it takes the one whose
#' `nNbr` nearest rows, itself included, hold the most members of the class, and
#' summarises those members: the median of numbers and dates, and the commonest
#' value of anything else. Ties go to the earlier row.
#'
#' @param x A matrix or data frame.
#' @param label The class of each row of `x`.
#' @param prox The proximities between the rows of `x`, a square matrix.
#' @param nNbr The number of neighbours. By default it is one less than the size
#'   of the smallest class.
#' @return A row for each class, in order of first appearance: a matrix if all
#'   columns are numeric, and otherwise a data frame.
#' @examples
#' fit <- rforest(iris[1:4], iris$Species, ntree = 100, proximity = TRUE)
#' classCenter(iris[1:4], iris$Species, fit$proximity)
#' @export
classCenter <- function(x, label, prox, nNbr = max(min(table(label)) - 1, 1)) {
  if (length(dim(x)) != 2L || any(dim(x) == 0L)) {
    abort("argument", "`x` must be a matrix or data frame with rows and columns.")
  }
  label <- as.character(check_row_classes(label, "label", nrow(x)))
  prox <- check_proximity(prox, "prox")
  if (nrow(prox) != nrow(x)) {
    abort("argument", "`prox` has ", nrow(prox), " rows, but `x` has ", nrow(x), ".")
  }
  request <- list(proximity = prox, count = check_count(nNbr, "nNbr", most = nrow(x)))
  nearest <- run_engine(engine_nearest_rows, request)
  classes <- unique(label)
  members <- lapply(classes, function(class) central_members(label == class, nearest))
  centres <- lapply(as.data.frame(if (is_sparse(x)) as_dense(x) else x), function(column) {
    if (!is.null(dim(column)) && NCOL(column) != 1L) {
      abort("column", "`x` must not have matrices or data frames as columns.")
    }
    do.call(c, lapply(members, function(rows) typical_value(column[rows])))
  })
  if (all(vapply(centres, is.numeric, NA))) {
    values <- vapply(centres, as.double, double(length(classes)))
    return(matrix(values, length(classes), dimnames = list(classes, own_copy(colnames(x)))))
  }
  structure(list2DF(own_copy(centres)), row.names = classes)
}

central_members <- function(in_class, nearest) {
  counts <- .colSums(in_class[nearest], nrow(nearest), ncol(nearest))
  neighbours <- nearest[, which.max(counts)]
  # Tied proximities can keep a class out of every neighbourhood.
  if (max(counts) == 0) which(in_class) else sort(neighbours[in_class[neighbours]])
}
