#' Print a forest
#'
#' Shows the call, the forest's size and its out-of-bag error, then the error on
#' the test set and the bias correction where there are any. A probability forest
#' adds its Brier score, and a survival forest shows its events and concordance.
#'
#' @param x A forest.
#' @param ... Not used.
#' @return `x`, invisibly.
#' @examples
#' print(rforest(Species ~ ., iris, ntree = 50))
#' @export
print.rforest <- function(x, ...) {
  cat("\nCall:\n", deparse_briefly(x$call), "\n")
  print_figure("Type of random forest", x$type, 36L)
  print_figure("Number of trees", x$ntree, 36L)
  print_figure("No. of variables tried at each split", x$mtry, 36L)
  print_rows_used(x)
  cat("\n")
  task_of(x$type)$print_errors(migrate_survival(x))
  if (!is.null(x[["tuning"]])) {
    print_tuning(x$tuning)
  }
  invisible(x)
}

# A call can be long: a wide formula, or the data in a model from randomForest.
deparse_briefly <- function(call, most = 40L) {
  lines <- deparse(call, nlines = most + 1L)
  if (length(lines) > most) c(lines[seq_len(most)], "...") else lines
}

print_figure <- function(label, value, width = 35L, unit = "") {
  cat(formatC(label, width = width), ": ", value, unit, "\n", sep = "")
}

as_percent <- function(share) {
  round(100 * share, 2L)
}
