# The search of `tuneForest()`: one setting at a time, for as long as the loss falls.

search_settings <- function(job, start, searched) {
  run_trial <- trial_runner(job)
  in_step <- in_open_ended_steps(0.1)
  # A trial has two halves. Fewer rows need more trees to tell settings apart.
  trees <- 2 * ceiling(min(max(4e5 / job$data$rows, 16), max(job$ntree / 8, 8)))
  trials <- list()
  best <- NULL
  # Whether the best settings so far are better still with these changes.
  improves <- function(changes) {
    settings <- utils::modifyList(if (is.null(best)) start else best[names(start)], changes)
    key <- paste(settings, collapse = " ")
    if (!all(names(changes) %in% searched) || !is.null(trials[[key]])) {
      return(FALSE)
    }
    trials[[key]] <<- c(settings, ntree = trees, loss = in_step(run_trial(settings, trees)))
    better <- is.null(best) || isTRUE(trials[[key]]$loss < best$loss)
    if (better) {
      best <<- trials[[key]]
    }
    better
  }
  climb <- function(name, step, most) {
    for (factor in c(step, 1 / step)) {
      repeat {
        value <- min(max(round(best[[name]] * factor), 1), most)
        if (!improves(stats::setNames(list(value), name))) break
      }
    }
  }
  improves(list())
  for (pass in 1:2) {
    climb("mtry", 2, length(job$data$ncat))
    climb("nodesize", 4, job$data$rows)
    if (pass == 1L) {
      improves(list(splitrule = "extratrees"))
      improves(list(skip.constant = TRUE))
    }
  }
  table <- do.call(rbind, lapply(unname(trials), data.frame))
  table$loss <- table$loss * job$plan$unit * job$plan$unit
  table$chosen <- vapply(trials, identical, NA, best, USE.NAMES = FALSE)
  table
}
