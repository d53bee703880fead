# Survival curves, and summaries of them.

# The engine's number for each `type`.
curve_queries <- c(chf = 1L, survival = 2L, median = 3L, rmst = 4L)
most_default_times <- 100L

# Without `data`, the training rows are predicted out of bag.
predict_curves <- function(object, data, request) {
  forest <- forest_of(object)
  if (isTRUE(forest$lacks_risk_sets)) {
    warn("`object` was saved by rforest 0.4.0, without the risk sets that curves need under ",
         "delayed entry, so survival is overestimated. Refit the forest.")
  }
  times <- curve_times(request$times, request$type, forest$times)
  at <- sort(unique(times))
  job <- list(query = curve_queries[[request$type]], at = at, out_of_bag = NULL, leaf_ids = NULL)
  if (is.null(data)) {
    job[c("out_of_bag", "leaf_ids")] <- object$rforest[c("out_of_bag", "leaf_ids")]
    if (is.null(job$leaf_ids) || is.null(job$out_of_bag)) {
      abort("model", "This forest has no out-of-bag curves. Give `newdata`.")
    }
    data <- list(rows = length(object$predicted), row_names = names(object$predicted))
  }
  check_memory(c("A curve at these `times` for each row" = 16 * data$rows * length(times)))
  values <- run_engine(engine_hazards, forest, data, job, threads = request$threads)
  if (!identical(at, times)) {
    values <- values[, match(times, at), drop = FALSE]
  }
  if (anyNA(values)) {
    values[is.na(values)] <- NA
  }
  is_curve <- request$type %in% c("chf", "survival")
  if (!is_curve && length(times) == 1L) {
    return(stats::setNames(c(values), data$row_names))
  }
  dimnames(values) <- list(data$row_names, signif(times, 7L))
  if (is_curve) {
    attributes(values)[c("times", "kind", "class")] <-
      list(times, request$type, c("rforest_curves", "matrix", "array"))
  }
  values
}

curve_times <- function(times, type, event_times) {
  if (!is.double(event_times) || !length(event_times) || anyNA(event_times)) {
    abort_damaged()
  }
  if (is.null(times)) {
    count <- if (type %in% c("median", "rmst")) 1L else most_default_times
    return(event_times[unique(ceiling(length(event_times) * seq_len(count) / count))])
  }
  least <- if (type == "rmst") 0 else -Inf
  if (!is.numeric(times) || !length(times) || anyNA(times) || any(times < least)) {
    abort("argument", "`times` must be numbers in the unit of the training times",
          if (type == "rmst") ", and not negative", ".")
  }
  as.double(times)
}

#' @export
print.rforest_curves <- function(x, ...) {
  print(unclass(x)[, , drop = FALSE], ...)
  invisible(x)
}
