#' Partial dependence and individual curves
#'
#' Sets one or two predictors to each point of a grid, leaves the others as they are in `data`, and
#' averages the predictions (Friedman, 2001). With `ice = TRUE` each row keeps its own curve, its
#' individual conditional expectation (Goldstein and others, 2015). Curves that are not parallel
#' show an interaction, which their mean hides.
#'
#' The scale is that of [predict()][predict.rforest]: the response, each class's probability, or
#' the risk in a survival forest. [partialPlot()] has randomForest's log scale for classes. Where
#' predictors are correlated, the grid makes up rows unlike any in the data, so trust the curve
#' least there.
#'
#' @param fit A forest that has kept its trees.
#' @param data The rows to average over, usually the training data. Rows that the forest cannot
#'   predict are left out.
#' @param vars The names of one or two predictors. They may be variables that the formula
#'   transforms, such as `u` in `log(u)`.
#' @param which.class The classes to follow; by default all.
#' @param ice Whether to keep each row's curve, for one predictor.
#' @param n.pt The most points in the grid of a numeric predictor. They are its distinct values if
#'   there are no more than this, and otherwise evenly spaced over its range. A factor has all the
#'   levels that training saw.
#' @param grid A list of your own points for any of `vars`, by name.
#' @param num.threads The threads to use. See [rforest-limits].
#' @param weights A weight for each row of `data`. By default, the rows count as they did in the
#'   fit: by the columns that gave its `weights` and `frequencies` or, if `data` has no such columns
#'   but is the training data, by the stored values.
#' @return A data frame of class `rforest_partial`, with a column for each of `vars` and the
#'   prediction `yhat`. For classes there is also `.class`, and with `ice` the row's number `.id`.
#' @references
#' Friedman (2001). Greedy function approximation: a gradient boosting machine. *Annals of
#' Statistics* 29, 1189-1232.
#'
#' Goldstein, Kapelner, Bleich and Pitkin (2015). Peeking inside the black box. *Journal of
#' Computational and Graphical Statistics* 24, 44-65.
#' @seealso [plot.rforest_partial()]
#' @examples
#' fit <- rforest(mpg ~ ., mtcars)
#' partialDependence(fit, mtcars, "wt", n.pt = 5)
#' plot(partialDependence(fit, mtcars, "wt", ice = TRUE))
#' plot(partialDependence(fit, mtcars, c("wt", "hp")))
#' @export
partialDependence <- function(fit, data, vars, which.class = NULL, ice = FALSE,
                              n.pt = if (length(vars) == 1L) 51 else 21, grid = NULL,
                              num.threads = NULL, weights = NULL) {
  fit <- as_model(fit, "fit")
  forest <- forest_of(fit, "fit")
  if (missing(data) || missing(vars)) {
    abort("argument", "`partialDependence()` needs `data` and `vars`.")
  }
  rows <- engine_rows(forest$schema, data, "data")
  if (rows$rows == 0L) {
    abort("argument", "`data` has no rows.")
  }
  vars <- check_vars(with_context(vars, "argument", "`vars` must be names in quotes"),
                     forest$schema, grid)
  ice <- check_flag(ice, "ice")
  if (ice && length(vars) > 1L) {
    abort("argument", "`ice = TRUE` needs one predictor in `vars`.")
  }
  classes <- check_which_classes(which.class, fit$classes)
  n.pt <- check_count(n.pt, "n.pt", most = 1e5)
  axes <- lapply(vars, function(var) grid_axis(forest$schema, data, rows, var, n.pt, grid[[var]]))
  margins <- c(stats::setNames(lapply(axes, `[[`, "points"), vars),
               if (ice) list(.id = seq_len(rows$rows)),
               if (!is.null(fit$classes)) list(.class = factor(fit$classes, fit$classes)[classes]))
  # The engine computes every class, whichever are wanted.
  cell_bytes <- 64 + 16 * forest$nclass / length(classes)
  check_memory(c("`partialDependence()` on this grid" = cell_bytes * prod(lengths(margins))))
  request <- list(classes = classes, ice = ice, threads = num.threads,
                  weights = if (!ice) find_row_weights(fit, data, rows$rows, weights))
  yhat <- grid_predictions(forest, data, rows, axes, request)
  partial_table(margins, correct_bias(yhat, fit$coefs), axes, fit$type)
}

check_vars <- function(vars, schema, grid) {
  known <- union(schema$names, transformed_inputs(schema))
  vars <- if (is.factor(vars)) as.character(vars) else vars
  if (!is.character(vars) || !length(vars) %in% 1:2 || anyDuplicated(vars) ||
        !all(vars %in% known)) {
    abort("argument", "`vars` must name one or two of the predictors: ", enumerate(known), ".")
  }
  if (!is.null(grid) && !(is.list(grid) && sum(vars %in% names(grid)) == length(grid))) {
    abort("argument", "`grid` must be a list whose names are among `vars`.")
  }
  unname(vars)
}

check_which_classes <- function(wanted, classes) {
  if (is.null(classes)) {
    check_classes_only(wanted, "which.class")
    return(1L)
  }
  if (!length(wanted)) {
    return(seq_along(classes))
  }
  unique(vapply(as.character(wanted), find_class, 0L, classes))
}

# Values by the points of each axis, then by row with `ice`, and last by class. The engine takes
# one axis in a single descent of each tree, and the rest are set in the data point by point.
grid_predictions <- function(forest, data, rows, axes, request) {
  walked <- which.max(vapply(axes, function(axis) length(axis$codes), 0))
  inner <- axes[[walked]]
  if (is.null(inner$var)) {
    inner <- list(var = length(forest$ncat) + 1, codes = 0)
    walked <- integer()
  }
  looped <- without(seq_along(axes), walked)
  sizes <- vapply(axes, function(axis) length(axis$points), 0)
  cells <- arrayInd(seq_len(prod(sizes[looped])), c(sizes[looped], 1))
  yhat <- in_steps(seq_len(nrow(cells)), function(cell) {
    changed <- rows_at(forest$schema, data, rows, axes[looped], cells[cell, seq_along(looped)])
    axis_predictions(forest, changed, inner, request)
  })
  yhat <- if (length(yhat) == 1L) yhat[[1L]] else unlist(yhat)
  if (length(looped)) {
    # From walked points by outputs by looped points, to the points of `axes` by outputs.
    dim(yhat) <- c(sizes[walked], length(yhat) / prod(sizes), sizes[looped])
    yhat <- c(aperm(yhat, order(c(walked, length(axes) + 1L, looped))))
  }
  yhat
}

# The rows as the engine reads them, with each axis set to its point numbered `at`.
rows_at <- function(schema, data, rows, axes, at) {
  inputs <- vapply(axes, function(axis) is.null(axis$var), NA)
  if (any(inputs)) {
    values <- Map(function(axis, i) axis$points[i], axes[inputs], at[inputs])
    names(values) <- vapply(axes[inputs], `[[`, "", "name")
    rows <- rows_with_inputs(schema, as_table(data, "data"), values, "data")
  }
  for (j in which(!inputs)) {
    code <- axes[[j]]$codes[[at[[j]]]]
    if (is.list(rows$values)) {
      rows$values[[axes[[j]]$var]] <- rep(code, rows$rows)
    } else {
      rows$values[, axes[[j]]$var] <- code
    }
  }
  rows
}

# The predictions along one axis: by point, then by row with `ice`, then by class.
axis_predictions <- function(forest, rows, axis, request) {
  unknown <- incomplete_rows(forest, rows, except = axis$var)
  if (length(unknown) == rows$rows) {
    abort("missing", "`data` has no complete rows.")
  }
  points <- sort(unique(axis$codes))
  at <- match(axis$codes, points)
  if (request$ice) {
    curves <- row_curves(forest, rows, axis$var, points, request$classes, request$threads)
    curves <- aperm(blank_rows(curves, unknown), c(2L, 1L, 3L))
  } else {
    weights <- replace(request$weights, unknown, 0)
    curves <- mean_curve(forest, rows, axis$var, points, weights, request$classes, request$threads)
  }
  dim(curves) <- NULL
  if (identical(points, axis$codes)) curves else c(matrix(curves, length(points))[at, ])
}

# Every combination of the `margins`, the first varying fastest.
partial_table <- function(margins, yhat, axes, type) {
  runs <- cumprod(c(1, lengths(margins)))
  columns <- lapply(seq_along(margins), function(j) {
    values <- unclass(margins[[j]])
    column <- rep_len(rep.int(values, rep.int(runs[[j]], length(values))), length(yhat))
    attributes(column) <- attributes(unname(margins[[j]]))
    column
  })
  columns <- c(columns, list(yhat))
  if (anyNA(yhat)) {
    columns <- lapply(columns, `[`, !is.na(yhat))
  }
  # A predictor gives way if it has the name of one of the other columns.
  vars <- make.unique(c(partial_columns, names(margins)[seq_along(axes)]))[-(1:3)]
  names <- c(replace(names(margins), seq_along(axes), vars), "yhat")
  # `structure()` would spell out the row names.
  table <- new_frame(columns, names, length(columns[[1L]]))
  attr(table, "type") <- type
  attr(table, "deciles") <- stats::setNames(lapply(axes, `[[`, "deciles"), vars)
  `class<-`(table, c("rforest_partial", "data.frame"))
}

partial_columns <- c(".id", ".class", "yhat")
