# Chooses rows by `subset` and `na.action`, keeping the response, weights and strata in step.

check_na_action <- function(na_action, env = globalenv()) {
  if (is.null(na_action)) {
    return(stats::na.fail)
  }
  if (is.character(na_action) && length(na_action) == 1L && nzchar(na_action)) {
    own <- get0(na_action, environment(check_na_action), mode = "function")
    na_action <- get0(na_action, env, mode = "function", ifnotfound = own)
  }
  if (!is.function(na_action)) {
    abort("argument", "`na.action` must be a function, such as `na.omit`, or the name of one.")
  }
  na_action
}

omit_rows <- function(x, y, extras, na_action, subset = NULL, response_name = "y") {
  na_action <- check_na_action(na_action)
  unchanged <- list(x = x, y = y, extras = extras, omitted = NULL)
  passive <- identical(na_action, stats::na.fail) || identical(na_action, stats::na.pass)
  if (passive && is.null(subset)) {
    return(unchanged)
  }
  if (!passive) {
    warn_missing_status(y, response_name)
  }
  table <- as_table(x, "x")
  others <- row_companions(y, extras, table$rows, response_name)
  if (is.list(table$columns)) {
    table <- base_table(table)
  }
  drops <- identical(na_action, stats::na.omit) || identical(na_action, stats::na.exclude)
  if (!is.null(subset) || !drops && !is_roughfix(na_action)) {
    return(omit_frame_rows(table, y, others, extras, if (!passive) na_action, subset,
                           response_name))
  }
  if (!any_missing(table$columns) && !any_missing(others)) {
    unchanged
  } else if (is_sparse(table$columns)) {
    omit_sparse_rows(table, y, others, extras, na_action)
  } else {
    omit_frame_rows(table, y, others, extras, na_action, NULL, response_name)
  }
}

# `others` is the result of `row_companions()`. `na_action` is NULL if it changes nothing.
omit_frame_rows <- function(table, y, others, extras, na_action, subset, response_name) {
  # The frame is laid out as `model.frame()` does it, for the sake of users' own functions.
  first <- seq_len(!is.null(y))
  last <- setdiff(seq_along(others), first)
  names <- c(response_name[first], table$names, paste0("(", names(others), ")")[last])
  frame <- new_frame(c(others[first], column_list(table$columns), others[last]), names,
                     table$rows, table$row_names)
  all_columns <- .subset(frame, seq_len(length(first) + length(table$names)))
  if (!is.null(subset)) {
    frame <- frame[subset_rows(subset, table), , drop = FALSE]
  }
  predictors <- length(first) + seq_along(table$names)
  has_empty_rows <- is_roughfix(na_action) &&
    length(find_empty_rows(.subset(frame, predictors))) > 0L
  if (!is.null(na_action)) {
    frame <- apply_na_action(frame, na_action)
  }
  columns <- frame_columns(frame)
  if (nrow(frame) < table$rows) {
    check_dropped_markers(all_columns, columns)
  }
  given <- names(others)[last]
  extras[given] <- Map(as_given, columns[length(table$names) + last], extras[given])
  x <- new_frame(columns[predictors], if (table$named) table$names, nrow(frame),
                 attr(frame, "row.names"))
  list(x = x, y = as_given(if (length(first)) columns[[1L]], y), extras = extras,
       omitted = attr(frame, "na.action"), has_empty_rows = has_empty_rows)
}

# A `Surv` goes through `na.action` as a bare matrix, and frequency weights as bare numbers. Here
# they get their classes back.
as_given <- function(kept, y) {
  if (inherits(y, "Surv") || is_frequency_weights(y)) {
    marks <- without(names(attributes(y)), c("dim", "dimnames", "names"))
    attributes(kept)[marks] <- attributes(y)[marks]
  }
  kept
}

# The response and the extras that are given, as base columns. A blank text response is missing.
row_companions <- function(y, extras, rows, response_name) {
  others <- extras[!vapply(extras, is.null, NA)]
  for (name in names(others)) {
    check_response_length(others[[name]], rows, name)
    what <- enumerate(name)
    others[[name]] <- base_column(response_column(others[[name]], what), what)
  }
  if (is.null(y)) {
    return(as.list(others))
  }
  what <- response_title(response_name)
  # A bare matrix keeps its rows together whether or not survival is loaded.
  y <- if (inherits(y, "Surv")) unclass(y) else base_column(response_column(y, what), what)
  check_response_length(y, rows, response_name)
  c(list(y = if (is.character(y)) blank_to_na(y) else y), others)
}

# Makes every kind of missing value an NA that `na.action` can see.
base_table <- function(table) {
  table <- flatten_table(table, "x")
  for (j in special_columns(table)) {
    delayedAssign("what", paste("Column", enumerate(table$names[[j]])))
    table$columns[[j]] <- base_column(table$columns[[j]], what)
  }
  check_lengths(lengths(table$columns), table$rows, table$names)
  table
}

subset_rows <- function(subset, table) {
  rows <- if (is.logical(subset)) {
    if (length(subset) && table$rows %% length(subset) == 0L) {
      which(rep_len(subset, table$rows))
    }
  } else if (is.character(subset)) {
    match(subset, table_row_names(table))
  } else if (is.numeric(subset) && !anyNA(subset) && (all(subset >= 0) || all(subset <= 0))) {
    seq_len(table$rows)[subset]
  }
  if (is.null(rows) || anyNA(rows)) {
    abort("argument", "`subset` must be a logical value for each of the ", table$rows,
          " rows, or the numbers or names of rows.")
  }
  if (!length(rows)) {
    abort("argument", "`subset` leaves no rows.")
  }
  rows
}

apply_na_action <- function(frame, na_action) {
  kept <- with_context(na_action(frame), "missing", "`na.action` failed")
  if (!is.data.frame(kept) || length(kept) != length(frame)) {
    abort("argument", "`na.action` must return a data frame with the columns that it was given.")
  }
  if (nrow(kept) == 0L && nrow(frame) > 0L) {
    abort("missing", "`na.action` leaves no rows. There are missing values in ",
          enumerate(names(frame)[vapply(frame, anyNA, NA)]), ".")
  }
  kept
}
