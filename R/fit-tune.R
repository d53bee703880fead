#' Tune a forest out of bag
#'
#' Chooses `mtry`, `nodesize`, `skip.constant` and `splitrule` by the out-of-bag loss of small trial
#' forests, and fits the forest with the best of them. A setting that you give is held fixed.
#'
#' The loss is the mean squared error, the Brier score, or one less the concordance. The first two
#' count each row as the trees do, by its `weights`, its `classwt` and its stratum's `sampsize`.
#' A trial has few trees, so its loss is projected to `ntree` trees from the gain that its two
#' halves make when they are joined. All trials draw the same rows for their trees.
#'
#' The search starts at the defaults and moves one setting at a time while the loss falls. Its
#' effort follows from the size of the data and from `ntree`, never from the clock, so [set.seed()]
#' fixes the result. It is the forest that [rforest()] gives with that seed and those settings.
#'
#' The rows that chose the settings also give the forest's out-of-bag error, so that error is a
#' little optimistic, most of all with few rows. Use held-out rows to compare it with other models.
#'
#' @param ... The arguments of [rforest()]: a formula and `data`, or `x` and `y`, and any others.
#' @return A forest. Its `call` is a call of `rforest()` with the chosen settings, which [grow()]
#'   and [update()] keep. Its `tuning` is a data frame with a row for each trial: the four settings,
#'   the trial's `ntree`, its `loss`, and whether it was `chosen`.
#'   [plot()][plot.rforest_tuning] draws it.
#' @seealso [tuneRF()] for randomForest's search over `mtry` alone.
#' @examples
#' set.seed(1)
#' fit <- tuneForest(Ozone ~ ., airquality, na.action = na.omit)
#' fit
#' fit$tuning
#' plot(fit$tuning)
#'
#' # Only the other three settings are searched.
#' tuneForest(Species ~ ., iris, splitrule = "best")$call
#' @export
tuneForest <- function(...) {
  # `rforest()` looks `subset` and its like up in the data, so it must see them as they were typed.
  call <- sys.call()
  call[[1L]] <- rforest
  call$.tune <- TRUE
  fit <- eval(call, parent.frame())
  chosen <- as.list(fit$tuning[fit$tuning$chosen, attr(fit$tuning, "searched"), drop = FALSE])
  fit$call$.tune <- NULL
  fit$call <- with_arguments(fit$call, chosen)
  fit
}

# A dataset has no `job`.
# `settings` are the arguments that made the `job`, and `given` the names of those that were typed.
tuned_model <- function(job, settings, given) {
  if (is.null(job)) {
    abort("argument", "`tuneForest()` needs data in memory. Tune on a sample of the dataset.")
  }
  if (is.null(job$y)) {
    abort("argument", "`tuneForest()` needs a response.")
  }
  plan <- job$plan
  start <- list(mtry = plan$mtry, nodesize = plan$nodesize, skip.constant = plan$skip_constant,
                splitrule = if (is.null(plan$random_splits)) "best" else "extratrees")
  fixed <- names(Filter(Negate(is.null), settings[among(names(start), given)]))
  searched <- without(names(start), fixed)
  trials <- in_stage(0, 0.5, search_settings(job, start, searched))
  job$plan <- with_settings(plan, trials[trials$chosen, ])
  fit <- in_stage(0.5, 1, new_model(job, grow_forest(job)))
  fit$tuning <- structure(trials, searched = searched, class = c("rforest_tuning", "data.frame"))
  fit
}

with_settings <- function(plan, settings) {
  random_splits <- if (settings$splitrule == "extratrees") max(plan$random_splits, 1)
  plan[c("mtry", "nodesize", "skip_constant", "random_splits")] <-
    list(settings$mtry, settings$nodesize, settings$skip.constant, random_splits)
  plan
}

print_tuning <- function(trials) {
  chosen <- trials[trials$chosen, ]
  cat("\nTuned in ", nrow(trials), " trials: mtry ", chosen$mtry, ", nodesize ", chosen$nodesize,
      ", skip.constant ", chosen$skip.constant, ", splitrule \"", chosen$splitrule, "\".\n",
      "The same rows chose these settings, so the OOB error is a little optimistic.\n", sep = "")
}
