# Finds numbers that a reader left as text because of a missing-value marker such as "n/a".

# In lower case. Spreadsheet errors such as "#DIV/0!" are markers too.
missing_markers <- c(
  "na", "n/a", "n.a.", "n.a", "n\\a", "<na>", "(na)", "nan", "null", "(null)", "\\n", "nil", "nd",
  "n/d", "n.d.", "n.d", "missing", "(missing)", "(blank)", "not available", "no data", "tbd",
  "?", "??", "???", ".", "..", "...", "-", "--", "---", "\u2013", "\u2014", "*"
)

is_missing_marker <- function(keys) {
  words <- tolower(keys)
  words %in% missing_markers | grepl("^#([a-z/0]+[!?]?|#+)$", words, perl = TRUE)
}

is_plain_number <- function(keys, decimal_mark) {
  pattern <- paste0("^[-+]?(([0-9]+[", decimal_mark, "]?[0-9]*|[", decimal_mark, "][0-9]+)",
                    "([eE][-+]?[0-9]+)?|Inf)$")
  grepl(pattern, keys, perl = TRUE)
}

# Reports `labels` that are all numbers except for markers, and returns whether it did. `keys` are
# their `label_keys()`.
check_markers <- function(labels, keys, is_factor, column_label) {
  is_text_label <- !grepl("^[-+.,]*[0-9]|^[-+]?Inf$|^$", keys, perl = TRUE) & !is.na(keys)
  # A column has few markers, which saves examining each of many labels.
  if (!any(is_text_label) || sum(is_text_label) > length(missing_markers)) {
    return(FALSE)
  }
  words <- tolower(keys[is_text_label])
  numbers <- without(keys[!is_text_label], c("", NA))
  # These words are often real categories, so the column is still fitted.
  is_ambiguous <- words %in% c("unknown", if (length(numbers) > most_codes) "none")
  is_marker <- is_missing_marker(words)
  if (!all(is_marker | is_ambiguous) || !are_measurements(numbers)) {
    return(FALSE)
  }
  markers <- labels[is_text_label]
  report <- if (is_factor || !any(is_marker)) warn else function(...) abort("column", ...)
  report(column_label, " holds numbers as text, because of the missing-value marker ",
         enumerate(markers, "\""), ". Read the file with `na.strings = c(",
         enumerate(union("NA", markers), "\"", Inf), ")`",
         if (!all(is_plain_number(numbers, "."))) ", and `dec = \",\"` if commas are decimal marks",
         ".", get_category_advice(is_factor))
  TRUE
}

# Numbers with one decimal mark. A leading zero indicates a code, such as a postcode.
are_measurements <- function(keys) {
  length(keys) > 0L && !any(grepl("^0[0-9]+$", keys, perl = TRUE)) &&
    (all(is_plain_number(keys, ".")) || all(is_plain_number(keys, ",")))
}

# Text whose markers are all in dropped rows would pass for a column of codes. `columns` are those
# before `subset` and `na.action`, and `kept_columns` those after.
check_dropped_markers <- function(columns, kept_columns) {
  for (index in which(vapply(columns, is.character, NA))) {
    labels <- split_labels(columns[[index]])$labels
    dropped <- without(labels, kept_columns[[index]])
    if (any(is_missing_marker(label_keys(dropped)))) {
      check_markers(labels, label_keys(labels), FALSE,
                    paste("Column", enumerate(names(columns)[[index]])))
    }
  }
}
