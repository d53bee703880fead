# The points at which `partialDependence()` predicts.

# One side of the grid: its `points` as users see them, and the data's `deciles`. A predictor that
# the engine can vary by itself also has its number `var`, and the points as `codes`.
grid_axis <- function(schema, data, rows, name, count, points) {
  what <- column_title(name, "grid")
  if (name %in% transformed_inputs(schema)) {
    table <- as_table(data, "data")
    column <- column_list(table$columns)[[find_columns(table, name, "data")]]
    column <- base_column(column, column_title(name, "data"))
    axis <- list(name = name)
    every <- is_text(column) || makes_labels(schema, name)
  } else {
    axis <- list(name = name, var = match(name, schema$names))
    record <- lapply(schema[names(plain_record)], `[[`, axis$var)
    column <- decoded_column(predictor_column(rows, axis$var), record)
    every <- FALSE
  }
  if (is.null(points)) {
    points <- if (is.factor(column) && !is.null(axis$var)) {
      decoded_column(without(seq_along(record$levels), record$unused), record)
    } else {
      default_points(column, if (every) Inf else count, name)
    }
  }
  points <- unique_points(base_column(points, what), what)
  if (!is.null(axis$var)) {
    axis$codes <- as.double(if (is.null(record$levels)) {
      encode_numbers(points, record$kinds, record$units, what)
    } else {
      encode_labels(points, record$levels, record$unused, what)
    })
    if (anyNA(axis$codes)) {
      abort("missing", what, " has missing values.")
    }
  }
  numeric <- !is_text(column) && !is.logical(column)
  c(axis, list(points = points, deciles = if (numeric) {
    stats::quantile(as.double(column), 1:9 / 10, na.rm = TRUE, names = FALSE)
  }))
}

# The inverse of the encoding in `engine_rows()`.
decoded_column <- function(codes, record) {
  if (!is.null(record$levels)) {
    return(new_classes(as.integer(codes), record$levels, record$kinds == "ordered"))
  }
  numbers <- as.double(codes)
  switch(record$kinds,
    logical = as.logical(numbers),
    time = if (record$units > 1) .Date(numbers) else .POSIXct(numbers, attr(codes, "tzone")),
    duration = .difftime(numbers, duration_unit(record$units)),
    numbers
  )
}

default_points <- function(column, count, name) {
  points <- sort(unique_points(column[if (is_text(column)) !is.na(column) else is.finite(column)]))
  if (!length(points)) {
    abort("missing", "`data` has no values of ", enumerate(name), ". Give its points in `grid`.")
  }
  if (length(points) <= count || is.logical(points)) {
    return(points)
  }
  ends <- as.double(points[c(1L, length(points))])
  `mostattributes<-`(seq(ends[[1L]], ends[[2L]], length.out = count), attributes(points))
}

# Unlike `unique()`, this keeps the class of durations.
unique_points <- function(points, what = NULL) {
  if (!is.null(what) && (!length(points) || anyNA(points))) {
    abort("missing", what, " needs at least one value, and no missing ones.")
  }
  unname(points[!duplicated(points)])
}
