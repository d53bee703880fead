#' Conditions that rforest signals
#'
#' Every error has class `rforest_error` and one of the classes below. Every
#' warning has class `rforest_warning`. One about labels that training did not
#' have is also an `rforest_warning_unseen`.
#'
#' | class | cause |
#' |---|---|
#' | `rforest_error_argument` | an argument is unknown or has a bad value |
#' | `rforest_error_column` | a column is absent, unusable or has changed its meaning |
#' | `rforest_error_missing` | the data have missing values |
#' | `rforest_error_model` | the model is damaged, or lacks a part that the call needs |
#' | `rforest_error_limit` | the request is past a limit, or past the memory available |
#' | `rforest_error_file` | a dataset's file is missing, damaged or unlike the others |
#' | `rforest_error_cluster` | a worker failed |
#' | `rforest_error_internal` | a fault in rforest itself |
#'
#' @name rforest-conditions
NULL

# Messages are pasted, never formatted, so that users' text stays text.
abort <- function(kind, ...) {
  stop(errorCondition(paste0(...), class = c(paste0("rforest_error_", kind), "rforest_error")))
}

warn <- function(...) {
  warning(warningCondition(paste0(...), class = "rforest_warning"))
}

# An argument that can have no effect. Scripts written for randomForest must still run.
slip <- function(classic, ...) {
  if (classic) warn(...) else abort("argument", ...)
}

# Lists names or values for a message, quoted and cut short.
enumerate <- function(x, quote = "`", most = 8L) {
  shown <- encodeString(as.character(x[seq_len(min(length(x), most))]), quote = quote)
  rest <- if (length(x) > most) paste0(" and ", length(x) - most, " more")
  paste0(paste(shown, collapse = ", "), rest)
}
