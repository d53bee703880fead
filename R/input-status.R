# `Surv()` accepts a status coded 0/1 or 1/2, and converts other values to NA. For a status coded
# 0/1/2 those are the censored rows, so dropping them would bias every survival curve.

status_advice <- paste(
  "Write the event as a comparison, such as `Surv(time, status == 2)` if 2 is the event of",
  "interest. All other rows are then censored."
)

# `term` is the call that computed the response `y` in `scope`, or NULL. If it calls `Surv()`, the
# original status shows whether an NA was missing in the data, and `y` is marked as verified.
check_status_coding <- function(y, term, scope) {
  rows <- find_missing_status(y)
  if (!length(rows) || !"Surv" %in% all.names(term[[1L]])) {
    return(y)
  }
  arguments <- match.call(function(time, time2, event, ...) NULL, term)
  status <- eval(arguments[[if ("event" %in% names(arguments)) "event" else "time2"]], scope)
  if (!all(is.na(status[rows]))) {
    abort("column", "The status in ", enumerate(variable_label(term)), " has the values ",
          enumerate(sort(unique(status)), ""), ", but must be coded 0/1, 1/2 or FALSE/TRUE. ",
          status_advice)
  }
  structure(y, is_status_verified = TRUE)
}

# The rows of a `Surv` that have a time but no status, unless `check_status_coding()` verified it.
find_missing_status <- function(y) {
  type <- if (inherits(y, "Surv") && is.matrix(y)) attr(y, "type")
  if (is_choice(type, c("right", "counting")) && is.null(attr(y, "is_status_verified"))) {
    values <- unclass(y)
    which(is.na(values[, ncol(values)]) & !is.na(values[, ncol(values) - 1L]))
  }
}

describe_missing_status <- function(rows, response_label) {
  paste0(response_label, " has a time but a missing status in rows ", enumerate(rows, ""),
         ". `Surv()` gives that for a status that is not coded 0/1 or 1/2, such as 0/1/2. ",
         status_advice)
}

check_known_status <- function(y, response_label) {
  rows <- find_missing_status(y)
  if (length(rows)) {
    abort("missing", describe_missing_status(rows, response_label))
  }
  y
}

# For an `na.action` that is about to drop or fill these rows.
warn_missing_status <- function(y, response_name) {
  rows <- find_missing_status(y)
  if (length(rows)) {
    warn(describe_missing_status(rows, response_title(response_name)),
         " The fit is valid only if the status is missing in the data.")
  }
}
