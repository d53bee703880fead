# Survival: a leaf holds its risk and its risk sets, and the loss is one less the concordance.

survival_task <- function() {
  list(
    fields = c("call", "type", "predicted", "concordance", "oob.times", "importance",
               "importanceSD", "localImportance", "proximity", "ntree", "mtry", "forest", "y",
               "test", "inbag", "rforest"),
    defaults = function(predictors, draws) {
      # A small sample needs smaller leaves, or its trees could not split.
      min_bucket <- min(max(draws %/% 8, 1), 10)
      list(mtry = ceiling(sqrt(predictors)), nodesize = floor(1.5 * min_bucket),
           min.bucket = min_bucket)
    },
    plan = function(y, settings, ...) {
      ranked <- rank_times(y)
      c(plan_without_classes(settings, ranked$lifetimes, 1, ranked$times), list(row_sizes = NULL))
    },
    for_engine = function(y) if (!is.null(y)) rank_times(y)$lifetimes,
    results = function(tally, y, fit, row_names, title) {
      list(predicted = mean_predictions(tally, 1, NULL, row_names),
           concordance = if (!is.null(y)) 1 - replace(c(tally$losses), is.na(tally$losses), NA))
    },
    error_curve = function(results) 1 - results$concordance,
    importance_names = function(classes) c("MeanDecreaseConcordance", "LogRank"),
    types = c("response", "risk", names(curve_queries)),
    predictions = function(tally, fit, row_names, request) {
      mean_predictions(tally, 1, NULL, row_names)
    },
    print_errors = print_survival_errors,
    trace = concordance_trace
  )
}

# Checks a `Surv`, without the survival package. Its last columns are the exit and the event.
learn_survival <- function(y, what) {
  type <- attr(y, "type")
  # A status that is a factor of two levels makes a model of states, with only one to reach.
  if (is_choice(type, c("mright", "mcounting"))) {
    if (length(attr(y, "states")) > 1L) {
      abort("column", what, " has competing risks, which rforest does not fit. Choose one kind ",
            "of event, as in `Surv(time, status == \"death\")`. The risks and curves are then ",
            "those of that cause's hazard alone: one less survival overstates its cumulative ",
            "incidence.")
    }
    type <- substring(type, 2L)
  }
  values <- unclass(y)
  columns <- if (is_choice(type, c("right", "counting"))) {
    c(if (type == "counting") c("start", "stop") else "time", "status")
  }
  if (!is.numeric(values) || !identical(ncol(values), length(columns))) {
    abort("column", what, " is censored in a way that rforest does not fit. Use ",
          "`Surv(time, status)` or `Surv(start, stop, event)`.")
  }
  values <- matrix(as.double(values), ncol = length(columns), dimnames = list(NULL, columns))
  check_response(rowSums(values / 4), what)
  times <- values[, -ncol(values), drop = FALSE]
  if (any(times < 0)) {
    abort("column", what, " has negative times in rows ",
          enumerate(which(rowSums(times < 0) > 0), ""), ".")
  }
  if (!all(values[, "status"] %in% 0:1) || type == "counting" && any(times[, 1L] >= times[, 2L])) {
    abort("column", what, " is damaged. Make it again with `Surv()`.")
  }
  structure(values, type = type, class = "Surv")
}

check_any_event <- function(y, what) {
  if (!any(unclass(y)[, "status"] == 1)) {
    abort("column", what, " has no event: every row is censored.")
  }
  y
}

# The distinct event `times`, and the `lifetimes`: each row's entry and exit, as the number of event
# times up to it, and its event. Times that differ only by rounding, as 0.1 + 0.2 and 0.3 do,
# are tied.
rank_times <- function(y) {
  y <- unclass(y)
  status <- as.integer(y[, "status"])
  values <- y[, -ncol(y)]
  order <- order(values, method = "radix")
  sorted <- values[order]
  is_new <- c(TRUE, diff(sorted) > 1e-12 * sorted[-1L])[seq_along(sorted)]
  ranks <- replace(order, order, cumsum(is_new))
  exits <- ranks[length(ranks) - length(status) + seq_along(status)]
  has_event <- tabulate(exits[status == 1L], sum(is_new)) > 0L
  before <- cumsum(has_event)
  entries <- if (ncol(y) == 3L) before[ranks[seq_along(status)]] else 0L
  list(times = sorted[is_new][has_event],
       lifetimes = c(pmin(entries, before[exits] - status), before[exits], status))
}

print_survival_errors <- function(fit) {
  if (NROW(fit$y)) {
    print_figure("Events", sprintf("%.0f in %.0f rows", count_events(fit), count_rows_fitted(fit)))
  }
  labels <- c("OOB concordance", "Test set concordance")
  for (set in 1:2) {
    results <- list(fit, fit$test)[[set]]
    if (!is.null(results$concordance)) {
      print_figure(labels[[set]], round(1 - final_error(results, "survival"), 4L))
    }
  }
}

# The concordance is known only at some numbers of trees, so those are the ones shown.
concordance_trace <- function(sets, trees, unit) {
  trees <- attr(trees, "among")
  trees <- trees[!is.na(sets[[1L]]$tally$losses[trees])]
  cells <- lapply(sets, function(set) sprintf(" %16.4f", 1 - set$tally$losses[trees]))
  list(head = paste0("ntree ", "  OOB concordance", if (length(sets) > 1L) " Test concordance"),
       body = sprintf("%5d:%s", trees, do.call(paste0, cells)))
}
