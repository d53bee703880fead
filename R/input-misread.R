# Finds measurements that were read as text. The rule is the one in `?"rforest-data"`.

number_advice <- paste(
  " Read the file with the right `dec` and `na.strings` (`read.csv2()` for decimal commas),",
  "or parse the text, as `readr::parse_number(as.character(x))` does with the right `locale`."
)

get_category_advice <- function(is_factor) {
  paste0(" If these are categories, wrap the column in ",
         if (is_factor) "`I()`." else "`I(factor())`.")
}

# Digits with any sign, grouping, decimal mark, currency, per cent sign or brackets.
number_pattern <- paste0(
  "(*UTF)^[-+\\x{2212}(<>'\\p{Sc}\\h]*[0-9]*([.,'\\x{2019}\\h][0-9]{3})*[.,]?[0-9]*",
  "([eE][-+]?[0-9]+)?[%)\\p{Sc}\\h]*$"
)

date_pattern <- "^([0-9]{4}([-/.][0-9]{1,2}){2}|([0-9]{1,2}[-/.]){2}[0-9]{4})([ T][0-9]{1,2}:.*)?$"

# Up to this many distinct values are categories, whatever they look like.
most_codes <- 20L

# `labels` are those in use, as they were written, and `keys` the same without padding.
check_misread <- function(labels, keys, is_factor, what) {
  # Notes such as "n/a", "#DIV/0!" and "about 5" are why a reader leaves numbers as text.
  values <- keys[grepl("[0-9]", keys, perl = TRUE) & !grepl("^#?[A-Za-z]{3}", keys, perl = TRUE)]
  if (length(values) <= most_codes || is_code(labels, values, without(keys, values))) {
    return(invisible())
  }
  keep <- get_category_advice(is_factor)
  if (all(grepl(date_pattern, values, perl = TRUE))) {
    warn(what, " holds dates as text, such as ", enumerate(values[[1L]], "\""), ", so their order ",
         "is not used. Convert it with `as.Date()` or `as.POSIXct()`, and specify its `format`.",
         keep)
  } else if (all(grepl(number_pattern, without_unit(values), perl = TRUE))) {
    report <- if (is_factor) warn else function(...) abort("column", ...)
    report(what, " holds numbers as text, such as ", odd_values(labels), ".", number_advice, keep)
  }
}

# Identifiers and postcodes. No reader would have left a column of digits alone as text. `notes`
# are the labels besides `values`. One such as "n/a" or "about 2000" indicates a measurement.
is_code <- function(labels, values, notes) {
  has_measurement_note <- any(is_missing_marker(notes), grepl("(^| )[0-9]{4,}$", notes))
  all(grepl("^[0-9]*$", labels, useBytes = TRUE)) ||
    any(grepl("^0[0-9]+$", values, perl = TRUE)) ||
    all(grepl("^[0-9]{4,}$", values, perl = TRUE), nchar(values) == nchar(values[[1L]]),
        !has_measurement_note)
}

without_unit <- function(values) {
  bare <- sub("[[:alpha:] /\u00b0]+$", "", values)
  if (length(unique(substring(values, nchar(bare) + 1L))) == 1L) bare else values
}
