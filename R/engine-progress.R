# One progress bar for a whole call, however many steps it is made of.

quiet_seconds <- 2

wants_progress <- function() {
  # `getOption()` is slow enough to show in a small call.
  asked <- .Options$rforest.progress
  if (is.null(asked)) interactive() && is.null(.Options$knitr.in.progress) else isTRUE(asked)
}

# Evaluates `code` as the part from `from` to `to` of the enclosing stage, or else as a whole call.
in_stage <- function(from, to, code) {
  outer <- state$stage
  if (is.null(outer)) {
    if (!wants_progress()) {
      return(code)
    }
    state$started <- proc.time()[["elapsed"]]
    state$stage <- c(0, 1)
    state$done <- 0
    on.exit(clear_progress())
  }
  state$stage <- state$stage[[1L]] + c(from, to) * diff(state$stage)
  on.exit(state$stage <- outer, add = TRUE)
  show_progress(0)
  code
}

# Applies `step` to each element, each as a share of the stage in proportion to its `cost`.
in_steps <- function(x, step, cost = rep(1, length(x))) {
  marks <- c(0, cumsum(cost)) / sum(cost)
  take_step <- function(i) in_stage(marks[[i]], marks[[i + 1L]], step(x[[i]]))
  in_stage(0, 1, lapply(seq_along(x), take_step))
}

# For an unknown number of steps: a function that evaluates its argument as a share of what is left.
in_open_ended_steps <- function(share = 0.3) {
  done <- 0
  function(code) {
    from <- done
    done <<- done + share * (1 - done)
    in_stage(from, done, code)
  }
}

show_progress <- function(done) {
  if (is.null(state$stage)) {
    return()
  }
  # A stage may call the engine several times, and the bar must not run backwards.
  state$done <- max(state$done, state$stage[[1L]] + done * diff(state$stage))
  elapsed <- proc.time()[["elapsed"]] - state$started
  if (elapsed > quiet_seconds) {
    state$bar <- progress_bar(state$done, elapsed)
    cat("\r", state$bar, sep = "", file = stderr())
  }
}

progress_bar <- function(done, elapsed, width = 30L) {
  seconds <- ceiling(elapsed * (1 - done) / done)
  left <- if (done > 0) sprintf("%.0f:%02.0f left", seconds %/% 60, seconds %% 60) else ""
  sprintf("[%-*s] %3.0f%% %-12s", width, strrep("=", done * width), 100 * done, left)
}

clear_progress <- function() {
  if (!is.null(state$bar)) {
    cat("\r", strrep(" ", nchar(state$bar)), "\r", sep = "", file = stderr())
    state$bar <- NULL
  }
}
