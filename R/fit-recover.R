# Recovers the job that grew a model, from its stored settings and its training data.

# These must be found again. Of them, a model stores only the weights of `rforest()`.
sampling_extras <- c("weights", "strata", "groups")

# `extras` has the expressions for those of the `sampling_extras` that the fit had. Drawing the
# first tree's sample again shows whether they and the rows are the right ones.
recovered_job <- function(fit, data, extras, env, threads) {
  forest <- forest_of(fit, "fit")
  record <- fit$rforest
  check_not_stripped(fit, "`importanceTest()`")
  if (!is.null(dataset_record(fit))) {
    abort("model", "`fit` was grown on a dataset. Fit a sample of its rows in memory instead.")
  }
  if (is.null(record$stream) || is.null(record$checksum) || is.null(record$out_of_bag) ||
        !all(without(recorded_settings, "weighted") %in% names(record$settings))) {
    abort("model", "`fit` does not record how its trees were grown, as it was imported, pooled ",
          "from different rows or made by an earlier release. Fit it again with `rforest()`.")
  }
  if (!is.null(record$weights) && identical(extras$weights, fit$call$weights)) {
    extras$weights <- NULL
  }
  extras <- Map(find_extra, extras, names(extras), MoreArgs = list(data = data, env = env))
  problem <- "`data` is not what the forest was trained on."
  for (used in candidate_rows(fit, data)) {
    job <- list(data = rows_of(forest, data, used), names = forest$schema$names, threads = threads)
    kept <- lapply(extras, function(extra) if (NROW(extra) == NROW(data)) extra[used] else extra)
    job$plan <- recovered_plan(fit, kept)
    first <- grow_trees(c(0, 1), job$data, job$plan, threads)
    if (identical(first$checksum, record$checksum)) {
      has_same_weights <- is.null(record$weights) || is.null(kept$weights) ||
        isTRUE(all.equal(new_row_weights(as.double(kept$weights)), record$weights))
      first_mask <- record$out_of_bag[seq_along(first$out_of_bag)]
      if (has_same_weights && identical(first$out_of_bag, first_mask)) {
        return(job)
      }
      problem <- "Give the `weights`, `strata` and `groups` that the forest was trained with."
    }
  }
  abort("argument", problem, if (!isTRUE(forest$missing) && anyNA(data)) {
    " If its missing values were filled in for the fit, fill them in here too."
  })
}

find_extra <- function(expression, name, data, env) {
  columns <- if (is.list(data)) data else if (!is.null(colnames(data))) {
    as.data.frame(as.matrix(data[, among(colnames(data), all.vars(expression)), drop = FALSE]))
  }
  value <- tryCatch(eval(expression, columns, env), error = identity)
  if (inherits(value, "error") || is.function(value)) {
    abort("argument", "The forest's `", name, "` cannot be found here. Give them as `", name, "`.")
  }
  value
}

# The rows that `subset` and `na.action` may have kept. Names can mislead, so all are tried.
candidate_rows <- function(fit, data) {
  every <- seq_len(NROW(data))
  fit$predicted <- if (is.null(fit$predicted)) fit$y else fit$predicted
  candidates <- unique(list(fitted_rows(fit, data), every, without(every, fit$na.action)))
  candidates[lengths(candidates) == NROW(fit$y)]
}

# Kinds of data frame differ in how they take rows, so each becomes a plain one first.
data_rows <- function(data, used) {
  take_rows(if (is.data.frame(data)) as.data.frame(data) else data, used)
}

rows_of <- function(forest, data, used) {
  if (!identical(used, seq_len(NROW(data)))) {
    data <- data_rows(data, used)
  }
  engine_rows(forest$schema, data, "data")[c("values", "rows", "ncat")]
}

recovered_plan <- function(fit, extras) {
  record <- fit$rforest
  rows <- NROW(fit$y)
  settings <- list(classic = TRUE, replace = record$settings$replace,
                   sampsize = record$settings$draws)
  if (length(settings$sampsize) == 1L) {
    extras$strata <- NULL
  }
  if (!is.null(record$weights) || isTRUE(record$frequencies$is_from_weights)) {
    extras$weights <- NULL
  }
  frame <- list(extras = extras, y = fit$y, multiplicities = record$weights)
  plan <- c(task_of(fit$type)$plan(fit$y, settings, fit$classes, rows),
            sampling_plan(settings, frame, fit$y, rows),
            list(inbag = FALSE, local = FALSE, leaf_ids = FALSE, seed = record$seed))
  growth <- without(recorded_settings, c("units", "draws"))
  plan[growth] <- record$settings[growth]
  plan[c("cutoff", "permutations", "weighted")] <- list(record$cutoff, 0, isTRUE(plan$weighted))
  plan
}
