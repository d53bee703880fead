#' Fill missing predictors from a forest's proximities
#'
#' Starts from [na.roughfix()], then repeatedly fits a forest and replaces each missing number by
#' the mean of the known ones, weighted by proximity, and each missing category by the one with the
#' largest mean proximity. No proximity matrix is formed, so large data are fine.
#'
#' The filled values depend on the response, so the out-of-bag error of a forest fitted to them is
#' optimistic. For prediction, prefer `rforest(..., na.action = na.pass)`.
#'
#' @param x The predictors, or a formula.
#' @param y The response, which may be a `Surv` and must have no missing values.
#' @param data,subset As in [lm()].
#' @param iter The number of rounds. Each prints its out-of-bag error.
#' @param ntree The trees in each round.
#' @param ... Passed to [randomForest()].
#' @return The response and then the completed predictors: a matrix if `x` is one and `y` is
#'   numeric, and otherwise a data frame. Columns keep their classes, except that filled integers
#'   become doubles.
#' @examples
#' holed <- iris
#' holed$Sepal.Length[c(1, 51, 101)] <- NA
#' rfImpute(Species ~ ., holed, iter = 2)[c(1, 51, 101), ]
#' @export
rfImpute <- function(x, ...) {
  UseMethod("rfImpute")
}

#' @rdname rfImpute
#' @export
rfImpute.formula <- function(x, data = NULL, ..., subset) {
  extras <- if (missing(subset)) list() else list(subset = substitute(subset))
  frame <- formula_data(x, data, extras, stats::na.pass)
  filled <- if (is.null(frame$cluster_variable)) {
    rfImpute.default(frame$x, frame$y, ...)
  } else {
    rfImpute.default(frame$x, frame$y, groups = frame$extras$groups, ...)
  }
  names(filled)[[1L]] <- frame$recipe$response$labels
  filled
}

#' @rdname rfImpute
#' @export
rfImpute.default <- function(x, y, iter = 5, ntree = 300, ...) {
  check_formula_first(x, if (!missing(y)) y)
  if (missing(y) || is.null(y)) {
    abort("argument", "`rfImpute()` needs a response `y`.")
  }
  iter <- check_count(iter, "iter")
  check_no_frequencies(...names(), "rfImpute")
  table <- as_table(x, "x")
  table$columns <- column_list(table$columns)
  table <- base_table(table)
  holed <- new_frame(table$columns, table$names, table$rows, table$row_names)
  filled <- fill_by_rounds(holed, y, iter, ntree, ...)
  if (is.matrix(x) && is.numeric(x) && is.numeric(y) && !inherits(y, "Surv")) {
    return(cbind(y = as.vector(y), as.matrix(filled)))
  }
  columns <- c(list(if (inherits(y, "Surv")) y else response_column(y, "`y`")), filled)
  names <- c(deparse(substitute(y))[[1L]], table$names)
  new_frame(lapply(columns, own_copy), names, table$rows, own_copy(table$row_names))
}

# `keep.forest` and `proximity` are caught here, since the rounds need the trees and no matrix.
fill_by_rounds <- function(holed, y, iter, ntree, ..., do.trace = ntree, keep.forest, proximity) {
  data <- learn_predictors(holed, allow_missing = TRUE)
  # Ordered factors and logicals must be filled with one of their own values.
  logical <- data$schema$kinds == "logical"
  data$values[logical] <- lapply(data$values[logical], `+`, 1L)
  data$ncat <- pmax(lengths(data$schema$levels), 2L * logical)
  filled <- na.roughfix(holed)
  quietly <- without_repeated_warnings()
  in_steps(seq_len(iter * anyNA(data$values, recursive = TRUE)), function(round) {
    fit <- in_stage(0, 0.7, quietly(
      classic_default(filled, y, ntree = ntree, do.trace = do.trace, keep.forest = TRUE, ...)
    ))
    filled <<- in_stage(0.7, 1, fill_from_neighbours(filled, data, fit))
  })
  filled
}

# A gap with no known value among its neighbours stays as it was.
fill_from_neighbours <- function(filled, data, fit) {
  forest <- forest_of(fit)
  leaves <- in_stage(0, 0.3, leaf_numbers(forest, engine_rows(forest$schema, filled, "x")))
  bags <- if (fit$rforest$keep$oob_prox) fit$rforest$out_of_bag
  request <- list(leaves = leaves, out_of_bag = bags)
  values <- in_stage(0.3, 1, run_engine(engine_impute, data, request))
  for (j in which(lengths(values) > 0L)) {
    codes <- unclass(data$values[[j]])
    known <- !is.na(values[[j]])
    gaps <- which(is.na(codes))[known]
    filled[[j]] <- if (data$ncat[[j]] > 0L) {
      # A category is copied from a row that has its code, so that the column keeps its class.
      replace(filled[[j]], gaps, filled[[j]][match(values[[j]][known], codes)])
    } else {
      replace_numbers(filled[[j]], gaps, values[[j]][known])
    }
  }
  filled
}

# Dates stay whole days.
replace_numbers <- function(column, gaps, values) {
  if (inherits(column, "Date")) {
    values <- as.vector(round(values), typeof(column))
  }
  `attributes<-`(replace(unclass(column), gaps, values), attributes(column))
}
