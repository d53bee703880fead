# Prints the running error for `do.trace`, in randomForest's layout.

# `added` trees have joined the tallies since the last call.
trace_errors <- function(job, tallies, added) {
  done <- NROW(tallies$oob$losses)
  if (job$trace == 0 || done == 0L) {
    return()
  }
  clear_progress()
  sets <- list(list(tally = tallies$oob, y = job$y), list(tally = tallies$test, y = job$test$y))
  sets <- sets[seq_len(1L + !is.null(job$test$y))]
  trees <- seq.int(done - added + 1L, done)
  trees <- structure(trees[trees %% job$trace == 0], among = trees)
  lines <- task_of(job$type)$trace(sets, trees, job$plan$unit)
  writeLines(c(if (done == added) lines$head, lines$body))
}
