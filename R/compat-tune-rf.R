#' Search for a good `mtry`
#'
#' Starts from one value of `mtry` and steps down, then up, for as long as the
#' out-of-bag error of a small forest keeps falling enough.
#'
#' @param x,y The predictors and the response, as for [rforest()].
#' @param mtryStart The first value to try. By default it is that of [rforest()].
#' @param ntreeTry The number of trees in each trial.
#' @param stepFactor Each step divides or multiplies `mtry` by this, and changes
#'   it by at least one. A factor of 1 tries only `mtryStart`.
#' @param improve The search goes on while the error falls by this fraction.
#' @param trace Print the search as it goes?
#' @param plot Plot the error against `mtry`?
#' @param doBest Fit a full forest with the best value?
#' @param ... Passed to [randomForest()]. `ntree`, and outputs such as `importance`
#'   and `proximity`, apply only to the forest of `doBest`.
#' @return A matrix with columns `mtry` and `OOBError`, or with `doBest = TRUE`
#'   the forest.
#' @examples
#' tuneRF(mtcars[-1], mtcars$mpg, stepFactor = 1.5)
#' @export
tuneRF <- function(x, y, mtryStart, ntreeTry = 50, stepFactor = 2, improve = 0.05,
                   trace = TRUE, plot = TRUE, doBest = FALSE, ...) {
  ntreeTry <- check_count(ntreeTry, "ntreeTry")
  trace <- check_flag(trace, "trace")
  plot <- check_flag(plot, "plot")
  doBest <- check_flag(doBest, "doBest")
  check_search(stepFactor, improve)
  if (missing(y) || is.null(y)) {
    abort("argument", "`y` is needed: an unsupervised forest has no error to tune.")
  }
  if ("ntree" %in% ...names() && !doBest) {
    abort("argument", "`ntree` applies only with `doBest = TRUE`. Set the trials' `ntreeTry`.")
  }
  # The arguments after the dots are caught here, as the trials need none of them.
  lean_fit <- function(..., ntree, importance, localImp, proximity, keep.forest, keep.inbag) {
    randomForest(x = x, y = y, ntree = ntreeTry, keep.forest = FALSE, ...)
  }
  quietly <- without_repeated_warnings()
  start <- if (!missing(mtryStart)) check_count(round_number(mtryStart), "mtryStart")
  next_trial <- in_open_ended_steps()
  trial <- function(mtry) next_trial(quietly(lean_fit(mtry = mtry, ...)))
  report <- function(...) {
    if (trace) {
      clear_progress()
      cat(...)
    }
  }
  # The search is taken to cost about four trials, and the best forest to have the default size.
  searching <- if (doBest) 4 * ntreeTry / (4 * ntreeTry + formals(rforest.default)$ntree) else 1
  in_stage(0, 1, {
    tried <- in_stage(0, searching, search_mtry(trial(start), trial, stepFactor, improve, report))
    if (plot) {
      plot_search(tried)
    }
    best <- tried[[which.min(tried[, "OOBError"]), "mtry"]]
    fit <- if (doBest) {
      in_stage(searching, 1, quietly(randomForest(x = x, y = y, mtry = best, ...)))
    }
  })
  if (!doBest) {
    return(tried)
  }
  written <- match.call(expand.dots = FALSE)
  call <- as.call(c(list(fit$call[[1L]], x = written$x, y = written$y, mtry = best), written$...))
  fit$call <- user_call(call, classic = TRUE)
  fit
}

round_number <- function(value) {
  if (is_number(value)) round(value) else value
}

check_search <- function(step, improve) {
  if (!is_number(step) || step <= 0) {
    abort("argument", "`stepFactor` must be one positive number.")
  }
  if (!is_number(improve) || improve < 0) {
    abort("argument", "`improve` must be one number, 0 or more.")
  }
}

search_mtry <- function(first, trial, step, improve, report) {
  classes <- first$type == "classification"
  show <- function(error) if (classes) paste0(as_percent(error), "%") else error
  step <- max(step, 1 / step)
  steps <- list(
    left = function(mtry) max(1, min(mtry - 1, ceiling(mtry / step))),
    right = function(mtry) min(nrow(first$importance), max(mtry + 1, floor(mtry * step)))
  )
  mtrys <- as.double(first$mtry)
  errors <- best <- trial_error(first)
  report("mtry =", mtrys, " OOB error =", show(best), "\n")
  for (direction in names(steps)) {
    report("Searching", direction, "...\n")
    mtry <- mtrys[[1L]]
    while (step > 1 && steps[[direction]](mtry) != mtry) {
      mtry <- steps[[direction]](mtry)
      error <- trial_error(trial(mtry))
      mtrys <- c(mtrys, mtry)
      errors <- c(errors, error)
      gain <- if (error == best) 0 else 1 - error / best
      report("mtry =", mtry, "\tOOB error =", show(error), "\n")
      report(gain, improve, "\n")
      if (gain < improve) break
      best <- error
    }
  }
  tried <- cbind(mtry = mtrys, OOBError = errors)
  rownames(tried) <- paste0(mtrys, if (classes) ".OOB")
  tried[order(mtrys), , drop = FALSE]
}

trial_error <- function(fit) {
  error <- final_error(fit)
  if (!is.finite(error)) {
    abort("argument", "The trials have no finite out-of-bag error. If no row is ever ",
          "out of bag, lower `sampsize`.")
  }
  error
}

plot_search <- function(tried) {
  plot(tried, type = "o", log = "x", xaxt = "n", xlab = expression(m[try]), ylab = "OOB Error")
  graphics::axis(1L, at = tried[, "mtry"])
}

# Returns a function that evaluates its argument and lets each warning through once,
# since many fits to the same data all have the same to say.
without_repeated_warnings <- function() {
  seen <- character()
  function(code) {
    withCallingHandlers(code, warning = function(condition) {
      if (conditionMessage(condition) %in% seen) tryInvokeRestart("muffleWarning")
      seen <<- c(seen, conditionMessage(condition))
    })
  }
}
