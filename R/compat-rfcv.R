#' Cross-validate variable selection
#'
#' Estimates the error of forests that use fewer and fewer variables. In each
#' fold the variables are ranked by permutation importance on the training rows
#' alone, so the selection does not flatter the error.
#'
#' Folds are balanced by class, by event status, or by fifths of a numeric response.
#' With `groups`, each group lies in one fold. A level that
#' occurs only in the held-out rows is treated as in [rforest-data].
#'
#' @param trainx A matrix or data frame of predictors.
#' @param trainy The response, which may be a `Surv`.
#' @param cv.fold The number of folds, of which there is at most one for each row.
#' @param scale `"log"` keeps a fraction of the variables at each step. Anything
#'   else drops a fixed number.
#' @param step The fraction to keep, or the number to drop (of either sign).
#' @param mtry A function that gives `mtry` for a number of variables.
#' @param recursive Rank the remaining variables afresh at each step?
#' @param ... Passed to [randomForest()]. `weights`, `strata` and `groups` have a value for
#'   each row of `trainx`.
#' @return A list: `n.var`, the number of variables at each step; `error.cv`, the
#'   error rate, the mean squared error, or one less the concordance within folds at
#'   each; and `predicted`, a list of the held-out predictions at each.
#' @references
#' Svetnik, Liaw, Tong and Wang (2004). Application of Breiman's random forest to modeling
#' structure-activity relationships of pharmaceutical molecules. In *Multiple Classifier Systems*,
#' 334-343.
#' @examples
#' result <- rfcv(mtcars[-1], mtcars$mpg, cv.fold = 3, ntree = 50)
#' plot(result$n.var, result$error.cv, log = "x", type = "o")
#' @export
rfcv <- function(trainx, trainy, cv.fold = 5, scale = "log", step = 0.5,
                 mtry = function(p) max(1, floor(sqrt(p))), recursive = FALSE, ...) {
  x <- check_cv_predictors(trainx)
  y <- learn_response(trainy, "trainy")
  settings <- check_cv_settings(list(...), y, nrow(x))
  if (!is.function(mtry)) {
    abort("argument", "`mtry` must be a function of the number of variables.")
  }
  recursive <- check_flag(recursive, "recursive")
  sizes <- variable_counts(ncol(x), scale, step)
  folds <- assign_folds(y, check_groups(settings[["groups"]], nrow(x)),
                        check_count(cv.fold, "cv.fold", 2))
  is_survival <- inherits(y, "Surv")
  if (!is.list(trainy) && !is_survival) {
    names(y) <- own_copy(names(trainy))
  }
  predicted <- stats::setNames(rep(list(if (is_survival) double(nrow(x)) else y), length(sizes)),
                               sizes)
  quietly <- without_repeated_warnings()
  in_steps(split(seq_len(nrow(x)), folds), function(held) {
    answers <- quietly(predict_fold(make_fold(x, y, held, settings), sizes, mtry, recursive))
    for (size in seq_along(sizes)) predicted[[size]][held] <<- answers[[size]]
  })
  list(n.var = sizes, error.cv = vapply(predicted, compute_cv_error, 0, y, folds),
       predicted = predicted)
}

# A row without any predictor values has no prediction, and is not scored.
compute_cv_error <- function(predicted, y, folds) {
  if (!inherits(y, "Surv")) {
    return(mean(if (is.factor(y)) predicted != y else (predicted - y)^2, na.rm = TRUE))
  }
  # Risks from different forests have different scales, so pairs are compared within a fold.
  rows <- which(!is.na(predicted))
  counts <- vapply(split(rows, folds[rows]), function(held) {
    # With `std.err = FALSE` and start times, survival writes out of bounds and can crash R.
    result <- survival::concordancefit(select_response_rows(y, held), predicted[held],
                                       reverse = TRUE)
    result$count[c("concordant", "discordant", "tied.x")]
  }, double(3L))
  sum(counts * c(0, 1, 0.5)) / sum(counts)
}

select_response_rows <- function(y, rows) {
  if (inherits(y, "Surv")) select_rows(y, rows) else y[rows]
}

# Each row's fold. `groups` is NULL, or numbers the groups that must stay in one fold.
assign_folds <- function(y, groups, fold_count) {
  if (inherits(y, "Surv")) {
    # The concordance needs at least two rows in a fold.
    fold_count <- max(min(fold_count, NROW(y) %/% 2L), 2L)
    y <- factor(unclass(y)[, "status"])
  }
  if (is.null(groups)) {
    return(balanced_folds(y, min(fold_count, length(y))))
  }
  last_rows <- length(groups) + 1L - match(seq_len(max(groups)), rev(groups))
  balanced_folds(y[last_rows], min(fold_count, max(groups)))[groups]
}

check_cv_predictors <- function(x) {
  if (length(dim(x)) != 2L || ncol(x) == 0L) {
    abort("argument", "`trainx` must be a matrix or data frame with at least one column.")
  }
  if (!is.data.frame(x) && !is.character(x)) {
    return(x)
  }
  x <- as.data.frame(x)
  wide <- vapply(x, NCOL, 0L) != 1L
  if (any(wide)) {
    abort("column", "Each column of `trainx` must be one variable, unlike ",
          enumerate(names(x)[wide]), ".")
  }
  # Labels are read once, from all rows, so that every fold declares them all.
  learnt <- learn_predictors(x, allow_missing = TRUE, "trainx")
  x[] <- Map(function(values, levels, kind) {
    if (is.null(levels)) values else I(new_classes(values, levels, kind == "ordered"))
  }, learnt$values, learnt$schema$levels, learnt$schema$kinds)
  x
}

cv_row_arguments <- c("weights", "strata", "groups")

check_cv_settings <- function(settings, y, rows) {
  check_no_frequencies(names(settings), "rfcv")
  # Abbreviations are spelt out, or a shortened `weights` would not follow the folds.
  known <- c("weights", "strata", "sampsize", "classwt", "cutoff")
  full <- known[pmatch(names(settings), known)]
  names(settings)[!is.na(full)] <- full[!is.na(full)]
  settings$keep.forest <- NULL
  reserved <- intersect(names(settings), c("xtest", "ytest", "importance"))
  if (length(reserved) > 0L) {
    abort("argument", "`rfcv()` sets ", enumerate(reserved), " itself.")
  }
  by_row <- c(list(trainy = y), settings[intersect(names(settings), cv_row_arguments)])
  wrong <- vapply(by_row, NROW, 0) != rows & !vapply(by_row, is.null, NA)
  if (any(wrong)) {
    abort("argument", enumerate(names(by_row)[wrong]), " must have one value for each of the ",
          rows, " rows of `trainx`.")
  }
  if (inherits(y, "Surv") && !requireNamespace("survival", quietly = TRUE)) {
    abort("argument", "`rfcv()` requires the package survival for a `Surv` as `trainy`.")
  }
  settings
}

variable_counts <- function(total, scale, step) {
  if (!is.atomic(scale) || length(scale) != 1L || is.na(scale)) {
    abort("argument", "`scale` must be one string, such as \"log\" or \"linear\".")
  }
  if (scale != "log") {
    if (!is_number(step) || !is.finite(step) || step == 0 || step != round(step)) {
      abort("argument", "`step` must be a whole number of variables unless `scale` is \"log\".")
    }
    return(seq(total, 1, by = -abs(as.double(step))))
  }
  if (!is_number(step) || step <= 0 || step >= 1) {
    abort("argument", "`step` must lie between 0 and 1 when `scale` is \"log\".")
  }
  powers <- seq_len(floor(log(total, base = 1 / step))) - 1
  unique(c(total, round(total * step^powers), 1))
}

balanced_folds <- function(y, count) {
  rows <- length(y)
  groups <- if (is.factor(y)) y else ceiling(5 * rank(y, ties.method = "random") / rows)
  folds <- integer(rows)
  folds[order(groups, sample.int(rows))] <- rep_len(seq_len(count), rows)
  folds
}

make_fold <- function(x, y, held, settings) {
  strata <- settings[["strata"]]
  if (is.factor(y)) {
    settings$classwt <- for_groups_left(settings[["classwt"]], y, held)
    settings$cutoff <- for_groups_left(settings[["cutoff"]], y, held)
  }
  if (is.factor(y) || !is.null(strata)) {
    groups <- if (is.null(strata)) y else as.factor(strata)
    settings$sampsize <- for_groups_left(settings[["sampsize"]], groups, held)
  }
  settings$weights <- settings[["weights"]][-held]
  settings$groups <- settings[["groups"]][-held]
  settings$strata <- if (!is.null(strata)) factor(strata[-held])
  y <- select_response_rows(y, -held)
  list(x = x[-held, , drop = FALSE], y = if (is.factor(y)) I(droplevels(y)) else y,
       xtest = x[held, , drop = FALSE], settings = settings)
}

# Takes the classes or strata that are wholly held out from a setting with a value for each.
for_groups_left <- function(setting, groups, held) {
  if (length(setting) != nlevels(groups)) {
    return(setting)
  }
  gone <- tabulate(groups[-held], nlevels(groups)) == 0L
  setting[if (is.null(names(setting))) !gone else !names(setting) %in% levels(groups)[gone]]
}

# Returns the held-out predictions for each number of variables, classes as text.
predict_fold <- function(fold, sizes, mtry, recursive) {
  if (nlevels(fold$y) == 1L) {
    return(rep(list(levels(fold$y)), length(sizes)))
  }
  x <- fold$x
  xtest <- fold$xtest
  # A fit takes about as long as the variables that it tries at each node.
  in_steps(seq_along(sizes), cost = sqrt(sizes), function(step) {
    last <- step == length(sizes)
    ranks <- !last && (recursive || step == 1L)
    fit <- do.call(function(...) {
      randomForest(x = x, y = fold$y, xtest = xtest, mtry = mtry(sizes[[step]]), importance = ranks,
                   keep.forest = FALSE, ...)
    }, fold$settings, quote = TRUE)
    if (!last) {
      # Once ranked, the columns are in order of importance.
      ranking <- if (ranks) order(-importance(fit, type = 1)) else seq_len(ncol(x))
      kept <- ranking[seq_len(sizes[[step + 1L]])]
      x <<- x[, kept, drop = FALSE]
      xtest <<- xtest[, kept, drop = FALSE]
    }
    as.vector(fit$test$predicted)
  })
}
