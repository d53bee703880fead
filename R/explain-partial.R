# The curves of `partialPlot()`: a grid `x`, the mean prediction `y`, and the data's own `values`.
# An ordered factor adds its `levels`. `request` has the rows' `weights` and the `class` to follow.

# The engine varies a predictor itself, in one descent of each tree.
predictor_dependence <- function(forest, data, var, count, request) {
  schema <- forest$schema
  if (forest$ncat[[var]] > 0L) {
    points <- setdiff(seq_len(forest$ncat[[var]]), schema$unused[[var]])
    return(list(x = schema$levels[[var]][points],
                y = mean_over_rows(forest, data, var, points, request)))
  }
  column <- predictor_column(data, var)
  grid <- number_grid(column, count)
  grid$y <- mean_over_rows(forest, data, var, grid$x, request)
  grid$levels <- schema$levels[[var]]
  if (schema$kinds[[var]] == "time") {
    is_date <- schema$units[[var]] > 1
    grid$x <- if (is_date) .Date(grid$x) else .POSIXct(grid$x, attr(column, "tzone"))
  }
  grid
}

# A variable that the formula transforms is set in the data, and its terms are computed again.
input_dependence <- function(forest, table, name, count, request) {
  table$columns <- column_list(table$columns)
  at <- find_columns(table, name, "pred.data")
  column <- base_column(table$columns[[at]], column_title(name, "pred.data"))
  if (is_text(column) || is.logical(column) || makes_labels(forest$schema, name)) {
    points <- sort(unique(column))
    grid <- if (is_text(column)) list() else number_grid(column, count)
  } else {
    grid <- number_grid(column, count)
    points <- `mostattributes<-`(grid$x, attributes(unname(column)))
  }
  grid$x <- if (is_text(points)) as.character(points) else points
  no_predictor <- length(forest$ncat) + 1
  grid$y <- unlist(in_steps(seq_along(points), function(i) {
    rows <- rows_with_inputs(forest$schema, table, stats::setNames(list(points[i]), name),
                             "pred.data")
    mean_over_rows(forest, rows, no_predictor, 0, request)
  }))
  grid
}

# A term such as `factor(cyl)` has no meaning between the values that occur.
makes_labels <- function(schema, input) {
  terms <- vapply(schema$formula$calls, function(call) input %in% all.vars(call), NA)
  any(lengths(schema$levels[schema$names %in% names(which(terms))]) > 0L)
}

# The rows as the engine reads them, once each column named in `values` has that one value.
rows_with_inputs <- function(schema, table, values, name) {
  columns <- column_list(table$columns)
  columns[find_columns(table, names(values), name)] <- lapply(values, rep, table$rows)
  # The caller has read these rows once already, and warned.
  suppressWarnings(engine_rows(schema, new_frame(columns, table$names, table$rows), name),
                   classes = "rforest_warning_unseen")
}

predictor_column <- function(data, var) {
  if (is.list(data$values)) data$values[[var]] else data$values[, var]
}

number_grid <- function(column, count) {
  values <- as.double(column)
  values <- values[is.finite(values)]
  if (!length(values)) {
    abort("missing", "`pred.data` has no values of `x.var`.")
  }
  if (is.null(count)) {
    count <- min(length(unique(values)), 51)
  }
  list(x = as.double(seq(min(values), max(values), length.out = count)), values = values)
}

mean_over_rows <- function(forest, data, var, points, request) {
  request$weights[incomplete_rows(forest, data, except = var)] <- 0
  if (!any(request$weights > 0)) {
    abort("missing", "`pred.data` has no complete rows.")
  }
  class <- if (forest$nclass > 0L) request$class
  grid <- list(var = var, points = as.double(points), weights = request$weights, class = class)
  c(run_engine(engine_partial, forest, data, grid))
}

# The mean prediction, or probability of each `class`, with predictor `var` at each sorted point.
mean_curve <- function(forest, data, var, points, weights, class = 1L, threads = NULL) {
  grid <- list(var = var, points = as.double(points), weights = weights, class = NULL)
  run_engine(engine_partial, forest, data, grid, threads = threads)[, class]
}

# The same for each row: rows by points by classes.
row_curves <- function(forest, data, var, points, class = 1L, threads = NULL) {
  grid <- list(var = var, points = as.double(points))
  curves <- run_engine(engine_row_curves, forest, data, grid, threads = threads)
  dim(curves) <- c(data$rows, length(points), max(forest$nclass, 1L))
  if (identical(class, seq_len(dim(curves)[[3L]]))) curves else curves[, , class, drop = FALSE]
}
