# What one column means, and how a new column is given the same meaning.
# `what` is how messages refer to the column, such as "Column `u` of `newdata`".

column_title <- function(column, name) {
  paste0("Column ", enumerate(column), " of `", name, "`")
}

is_text <- function(column) {
  is.character(column) || is.factor(column)
}

# Turns other packages' classes into base R's, which work whether or not those are loaded.
base_column <- function(column, what) {
  if (inherits(column, "POSIXlt")) {
    return(as.POSIXct(column))
  }
  if (!is_column(column) || is.complex(column) || is.raw(column)) {
    abort("column", what, " is of type ", typeof(column),
          ". Use numbers, logicals, text, factors, dates, times or durations.")
  }
  if (!is.object(column) || inherits(column, c("Date", "POSIXct", "difftime"))) {
    column
  } else if (is.factor(column)) {
    check_codes(column, what)
  } else if (inherits(column, "haven_labelled")) {
    from_labelled(column)
  } else if (inherits(column, c("ITime", "Duration", "Period", "Interval"))) {
    .difftime(as.double(column), "secs")
  } else if (is.character(column) || is.logical(column) ||
               inherits(column, "hardhat_case_weights")) {
    as.vector(unclass(column))
  } else {
    if (inherits(column, "integer64") && !requireNamespace("bit64", quietly = TRUE)) {
      abort("column", what, " holds 64-bit integers, which need the package bit64.")
    }
    with_context(as.double(column), "column", what, " cannot be read as numbers")
  }
}

# The engine indexes by level, so a code must have one.
check_codes <- function(column, what) {
  codes <- unclass(column)
  if (!is.integer(codes) || min(1L, codes, na.rm = TRUE) < 1L ||
        max(0L, codes, na.rm = TRUE) > length(attr(column, "levels"))) {
    abort("column", what, " is a damaged factor: some of its codes have no level.")
  }
  column
}

# The values of a haven column, with those declared missing set to NA.
labelled_values <- function(column, values = column) {
  values <- as.vector(unclass(values))
  values[values %in% attr(column, "na_values")] <- NA
  range <- attr(column, "na_range")
  if (length(range)) {
    values[which(values >= range[[1L]] & values <= range[[2L]])] <- NA
  }
  values
}

# Codes that all have labels are categories. A measurement with a few labelled values is not.
# The levels remember the values that they stand for, as new data may have lost its labels.
from_labelled <- function(column, categories = NA) {
  values <- labelled_values(column)
  labels <- attr(column, "labels", exact = TRUE)
  if (is.na(categories)) {
    categories <- is.character(values) || all(is.na(values) | values %in% labels)
  }
  if (!categories || !length(labels)) {
    return(values)
  }
  codes <- sort(unique(c(values, labelled_values(column, labels))), method = "radix")
  text <- names(labels)[match(codes, labels)]
  text[is.na(text)] <- codes[is.na(text)]
  levels <- structure(unique(text), stored = codes[!duplicated(text)])
  new_classes(match(text, levels)[match(values, codes)], levels, FALSE)
}

# A new haven column is read as labels, unless training had its bare codes as levels. Only its
# table of labels decides, never its rows.
labelled_like <- function(column, levels) {
  labels <- attr(column, "labels", exact = TRUE)
  keys <- label_keys(levels)
  as_labels <- sum(keys %in% label_keys(as.character(names(labels))))
  from_labelled(column, categories = as_labels >= sum(keys %in% labels))
}

# Of a column that `base_column()` has returned.
column_kind <- function(column) {
  if (is_text(column)) {
    if (is.ordered(column)) "ordered" else "category"
  } else if (inherits(column, c("Date", "POSIXct"))) {
    "time"
  } else if (inherits(column, "difftime")) {
    "duration"
  } else if (is.logical(column) && !all(is.na(column))) {
    "logical"
  } else {
    "number"
  }
}

kind_words <- c(
  number = "numbers", logical = "logicals", category = "text or a factor",
  ordered = "an ordered factor", time = "dates or times", duration = "durations"
)

# Seconds in one unit of a time or a duration, and 1 for anything else.
column_unit <- function(column) {
  if (inherits(column, "Date")) {
    86400
  } else if (inherits(column, "difftime")) {
    as.double(.difftime(1, attr(column, "units")), units = "secs")
  } else {
    1
  }
}

# The numbers of a new column whose training column was of this `kind` and `unit`.
encode_numbers <- function(column, kind, unit, what) {
  if (inherits(column, "haven_labelled")) {
    column <- labelled_values(column)
  }
  column <- base_column(column, what)
  found <- column_kind(column)
  if (found == kind) {
    from <- column_unit(column)
    return(if (from == unit) column else as.double(unclass(column)) * from / unit)
  }
  if (is_text(column)) {
    column <- blank_to_na(column)
  }
  if (all(is.na(column))) {
    return(rep(NA_real_, length(column)))
  }
  if (kind == "number" && found == "logical") {
    return(column)
  }
  if (kind == "logical" && found == "number" && all(is.na(column) | column %in% 0:1)) {
    return(column)
  }
  abort("column", what, " holds ", kind_words[[found]], ", such as ", odd_values(column),
        ", but held ", kind_words[[kind]], " in training.",
        if (is_text(column) && kind == "number") number_advice else " Convert it first.")
}

# A few values for a message, starting with those that R cannot read as numbers.
odd_values <- function(column) {
  values <- unique(as.character(column[!is.na(column)]))
  enumerate(utils::head(values[order(!is.na(as_number(values)))], 3L), "\"")
}

as_number <- function(text) {
  suppressWarnings(as.double(label_keys(text)))
}
