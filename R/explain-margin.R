#' Margins of a classifier
#'
#' A row's margin is the share of votes for its true class less the largest
#' share for any other. It is positive when the true class has the most votes.
#'
#' ggplot2 has a function of the same name, and calls meant for it, such as
#' `margin(1, 2, 3, 4)`, are handed over. If ggplot2 was attached after rforest,
#' write `rforest::margin(fit)`.
#'
#' @param x A classification forest, whose out-of-bag votes are used, or a matrix
#'   of votes or probabilities with a column for each class. For `plot()`, the
#'   result of `margin()`.
#' @param observed The true class of each row of `x`. Classes are matched to
#'   columns by name, or in the order of the levels if the columns have no names.
#' @param sort Draw the margins in rising order?
#' @param ... For `plot()`, passed to [graphics::plot.default()].
#' @return The margins, named by true class, with class
#'   `c("rforest_margin", "margin")`. A row without votes has a missing margin.
#' @references
#' Breiman (2001). Random forests. *Machine Learning* 45, 5-32.
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 100)
#' plot(margin(fit))
#' @export
margin <- function(x, ...) {
  UseMethod("margin")
}

#' @rdname margin
#' @export
margin.randomForest <- function(x, ...) {
  warn_unused("margin", ...)
  if (check_model(x, "x")$type != "classification" || is.null(x$votes)) {
    abort("model", "Margins need a classification forest with out-of-bag votes.")
  }
  vote_margins(unclass(x$votes) / rowSums(x$votes), x$y)
}

#' @exportS3Method randomForest::margin
margin.rforest <- margin.randomForest

#' @rdname margin
#' @export
margin.default <- function(x, observed, ...) {
  has_votes <- !missing(x) && length(dim(x)) == 2L
  has_classes <- !missing(observed) && (is.factor(observed) || is.character(observed))
  if (!has_votes && !has_classes && isNamespaceLoaded("ggplot2")) {
    # The call as written keeps the positions and names that ggplot2 expects.
    call <- sys.call()
    call[[1L]] <- ggplot2::margin
    return(eval.parent(call))
  }
  if (!has_votes || !is.numeric(votes <- unclass(as.matrix(x)))) {
    abort("argument", "`x` must be a classification forest or a numeric matrix of votes.")
  }
  warn_unused("margin", ...)
  totals <- rowSums(votes)
  counted <- any(totals > 1 + 1e-8, na.rm = TRUE)
  vote_margins(if (counted) votes / totals else votes, if (!missing(observed)) observed)
}

vote_margins <- function(shares, observed) {
  observed <- check_row_classes(observed, "observed", nrow(shares))
  if (ncol(shares) < 2L) {
    abort("argument", "`x` must have a column for each of at least two classes.")
  }
  classes <- if (is.null(colnames(shares))) levels(observed) else colnames(shares)
  if (length(classes) != ncol(shares)) {
    abort("argument", "`x` needs column names, or one column for each level of `observed`.")
  }
  labels <- as.character(observed)
  unknown <- setdiff(labels, classes)
  if (length(unknown) > 0L) {
    abort("argument", "`x` has no column for ", enumerate(unknown, "\""), " in `observed`.")
  }
  rows <- seq_along(labels)
  own <- cbind(rows, match(labels, classes))
  correct <- shares[own]
  shares[own] <- -Inf
  rival <- shares[cbind(rows, max.col(shares, ties.method = "first"))]
  structure(correct - rival, names = labels, class = c("rforest_margin", "margin"))
}

# Returns the class of each row as a factor.
check_row_classes <- function(labels, name, rows) {
  if (is.data.frame(labels) && ncol(labels) == 1L) {
    labels <- labels[[1L]]
  }
  if (!is.atomic(labels) || length(labels) != rows) {
    abort("argument", "`", name, "` must hold one class for each of the ", rows, " rows.")
  }
  if (anyNA(labels)) {
    abort("missing", "`", name, "` has missing values.")
  }
  as.factor(labels)
}
