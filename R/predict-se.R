# Standard errors of predictions.

check_standard_errors <- function(object, request, newdata) {
  means <- object$type == "regression" && request$type == "response"
  shares <- object$type == "classification" && request$type != "response" && request$shares
  if (!means && !shares || request$type == "quantiles") {
    abort("argument", "`se.fit` is for the response of a regression forest, and for ",
          "`type = \"prob\"` of a classification forest.")
  }
  if (is.null(newdata)) {
    abort("argument", "`se.fit` needs `newdata`, as a forest does not keep its training rows.")
  }
  check_bags_cover_dataset(object, "`se.fit`")
  if (is_dataset(newdata)) {
    abort("argument", "`se.fit` needs `newdata` in memory. Collect the dataset's rows first.")
  }
  if (request$all || request$proximity || request$nodes) {
    abort("argument", "`se.fit` cannot go with `predict.all`, `proximity` or `nodes`.")
  }
  TRUE
}

with_standard_errors <- function(predicted, object, data, request) {
  forest <- forest_of(object)
  if (is.null(object$rforest$out_of_bag)) {
    abort("model", "`se.fit` needs to know which rows each tree has seen. A forest pooled from ",
          "different rows does not, nor does one from randomForest without `keep.inbag = TRUE`.")
  }
  settings <- object$rforest$settings
  job <- list(out_of_bag = object$rforest$out_of_bag, rows = length(object$y),
              units = find_sampling_units(object) - 1L, mtry = object$mtry,
              replace = !isFALSE(settings$replace),
              random_thresholds = !is.null(settings$random_splits),
              observations_per_mass = count_observations_per_mass(object$rforest))
  result <- run_engine(engine_standard_errors, forest, data, job, threads = request$threads)
  if (is.null(result$values)) {
    abort_too_few_trees(result$required_trees, length(forest$ends))
  }
  values <- result$values
  if (!is.null(object$coefs)) {
    values <- abs(object$coefs[[2L]]) * values
  }
  attributes(values) <- attributes(unclass(predicted))
  list(fit = predicted, se.fit = blank_rows(values, data$unknown))
}

# The index of each row that can be drawn, or of one such row in each group.
find_sampling_units <- function(object) {
  weights <- object$rforest$weights
  rows <- if (is.null(weights)) seq_along(object$y) else which(weights > 0)
  groups <- training_groups(object)
  if (is.null(groups)) rows else rows[!duplicated(groups[rows])]
}

# With large `frequencies`, a copy of a row stands for several observations, which vary less.
count_observations_per_mass <- function(record) {
  counts <- record$frequencies$counts
  if (!any(counts > record$frequencies$copies) || !is.null(record$groups)) {
    return(0)
  }
  sum(counts) / if (is.null(record$weights)) sum(record$frequencies$copies) else sum(record$weights)
}

abort_too_few_trees <- function(required_count, tree_count) {
  if (is.infinite(required_count)) {
    abort("model", "`se.fit` compares the trees that were grown with a row and without it, but ",
          "too many rows are in every tree. Refit with a smaller `sampsize`.")
  }
  step <- 10^max(floor(log10(required_count)) - 1, 1)
  required_count <- format(step * ceiling(required_count / step), scientific = FALSE)
  abort("model", "`se.fit` requires about ", required_count, " trees for these data and settings, ",
        "but `object` has ", tree_count, ". Refit with `ntree = ", required_count, "`.")
}

# Each training row's group from 0, or NULL. `combine()` records NA for forests that disagree.
training_groups <- function(object) {
  groups <- object$rforest$groups
  if (identical(groups, NA)) {
    abort("model", "This result is unknown for forests that were fitted with different `groups`.")
  }
  if (!is.null(groups) && (!is.integer(groups) || length(groups) != length(object$y))) {
    abort_damaged()
  }
  groups
}
