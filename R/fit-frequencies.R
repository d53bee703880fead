# `frequencies`: the forest is fitted to copies of the rows, and shows one copy of each.
#
# The record `fit$rforest$frequencies` has each row's `counts`, its number of `copies`, and the
# rows' `names`. A model that users hold is collapsed: its fields have the first copy of each row,
# and the record keeps the `fields` of all copies. `as_model()` expands it.

# Beyond this many rows, a row with a large count has fewer copies, and each stands for several.
max_exact_copies <- 2e5

is_frequency_weights <- function(weights) {
  inherits(weights, "hardhat_frequency_weights")
}

# The record, or NULL for a fit without frequencies.
plan_frequencies <- function(frame, settings, data) {
  counts <- frame$extras$frequencies
  is_from_weights <- !settings$classic && is_frequency_weights(frame$extras$weights)
  if (is_from_weights) {
    if (!is.null(counts)) {
      abort("argument", "Give `frequencies` or frequency weights as `weights`, not both.")
    }
    counts <- frame$extras$weights
  }
  if (is.null(counts)) {
    return(NULL)
  }
  counts <- check_counts(counts, data$rows)
  # A row of frequency zero keeps a copy of weight zero, so that it is still predicted.
  copies <- pmax(counts, 1)
  if (sum(copies) > max_exact_copies) {
    # With this many copies, neither the size limits nor leaving one out act differently.
    limit <- max(max_exact_copies %/% data$rows, 100,
                 4 * unlist(Filter(is_number, settings[c("nodesize", "min.bucket")])))
    copies <- pmin(copies, floor(limit))
  }
  check_limit(sum(copies), "rows after repeating them by `frequencies`", limits$rows)
  row_bytes <- 8 * if (is_sparse(data$values)) 8 else length(data$ncat)
  check_memory(c("`frequencies`" = sum(copies) * row_bytes))
  list(counts = counts, copies = as.integer(copies), is_from_weights = is_from_weights,
       names = if (is.null(data$row_names)) response_names(frame$y) else data$row_names)
}

check_counts <- function(counts, rows) {
  counts <- check_row_numbers(counts, "frequencies", rows)
  is_fractional <- abs(counts - round(counts)) > 1e-8 * pmax(counts, 1)
  if (any(is_fractional) || sum(counts) > 1e15) {
    abort("argument", "`frequencies` must be integers with a sum of at most 1e15, unlike ",
          enumerate(c(counts[is_fractional], max(counts))[[1L]], ""),
          ". For sampling or precision weights, use `weights`.")
  }
  round(counts)
}

check_no_frequencies <- function(argument_names, caller) {
  if ("frequencies" %in% argument_names) {
    abort("argument", "`", caller, "()` does not take `frequencies`. Repeat the rows instead, as ",
          "in `data[rep(seq_len(nrow(data)), frequencies), ]`.")
  }
}

# In a table of counts, leaving a row out leaves only the other classes of its cell. Such a table
# has integer weights, cells that repeat, and no row that does.
warn_count_table <- function(data, y, weights) {
  weights <- as.double(unclass(weights))
  if (!is.factor(y) || is_sparse(data$values) || any(weights != round(weights))) {
    return()
  }
  number_pairs <- function(codes, column) {
    pairs <- codes + length(y) * as.double(match(column, column))
    match(pairs, pairs)
  }
  cells <- 0
  for (index in seq_along(data$ncat)) {
    cells <- number_pairs(cells, unclass(predictor_column(data, index)))
    if (mean(duplicated(cells)) < 0.25) {
      return()
    }
  }
  if (!anyDuplicated(number_pairs(cells, y))) {
    warn("The data look like a table of counts, for which the out-of-bag results with `weights` ",
         "are too pessimistic. If `weights` are counts, pass them as `frequencies`.")
  }
}

# The row that each copy comes from.
get_copy_index <- function(record) {
  rep.int(seq_along(record$copies), record$copies)
}

get_first_copies <- function(record) {
  cumsum(record$copies) - record$copies + 1L
}

repeat_frame_rows <- function(frame, record) {
  index <- get_copy_index(record)
  frame$extras[c("frequencies", if (record$is_from_weights) "weights")] <- NULL
  repeat_rows <- function(values, name) {
    if (!is.null(values)) {
      check_response_length(values, length(record$copies), name)
      select_rows(if (inherits(values, "Surv")) values else response_column(values, name), index)
    }
  }
  frame$extras <- Map(repeat_rows, frame$extras, names(frame$extras))
  frame["y"] <- list(repeat_rows(frame$y, "y"))
  frame$multiplicities <- (record$counts / record$copies)[index]
  frame
}

# `sampsize` counts the rows of the repeated table.
scale_sample_size <- function(sampsize, record) {
  fraction <- sum(record$copies[record$counts > 0]) / sum(record$counts)
  if (is.numeric(sampsize) && fraction < 1) ceiling(sampsize * fraction) else sampsize
}

# Rows of the engine's `data`, without their names.
select_data_rows <- function(data, index) {
  select <- function(values) take_rows(if (is_sparse(values)) values else unclass(values), index)
  data$values <- if (is.list(data$values)) lapply(data$values, select) else select(data$values)
  data$rows <- length(index)
  data$row_names <- NULL
  data
}

# Rows of a vector or matrix, with its class and other attributes, and with these `names`.
select_rows <- function(values, index, names = NULL) {
  if (!is.matrix(values)) {
    return(stats::setNames(values[index], names))
  }
  selected <- unclass(values)[index, , drop = FALSE]
  rownames(selected) <- names
  marks <- without(names(attributes(values)), c("dim", "dimnames"))
  attributes(selected)[marks] <- attributes(values)[marks]
  selected
}

# A result for each copy, as one for each row.
select_first_copies <- function(values, fit) {
  record <- fit$rforest$frequencies
  if (is.null(record)) values else select_rows(values, get_first_copies(record), record$names)
}

is_collapsed <- function(fit) {
  !is.null(.subset2(fit, "rforest")$frequencies$fields)
}

collapse_copies <- function(fit) {
  record <- fit$rforest$frequencies
  if (is.null(record) || is_collapsed(fit)) {
    return(fit)
  }
  by_row <- c("predicted", "y", "votes", "oob.times", "inbag", "proximity", "localImportance")
  fields <- Filter(Negate(is.null), unclass(fit)[among(by_row, names(fit))])
  select_columns <- function(values) t(select_first_copies(t(values), fit))
  fit[names(fields)] <- Map(function(values, name) {
    switch(name,
      localImportance = select_columns(values),
      proximity = select_columns(select_first_copies(values, fit)),
      oob.times = unname(select_first_copies(values, fit)),
      select_first_copies(values, fit)
    )
  }, fields, names(fields))
  fit$rforest$frequencies$fields <- fields
  fit
}

expand_copies <- function(fit) {
  if (!is_collapsed(fit)) {
    return(fit)
  }
  fields <- fit$rforest$frequencies$fields
  fit[names(fields)] <- fields
  fit$rforest$frequencies$fields <- NULL
  fit
}
