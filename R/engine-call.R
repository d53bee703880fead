# Calls into the Rust engine: interrupts and failures.

state <- new.env(parent = emptyenv())

run_engine <- function(routine, ..., threads = NULL) {
  bits <- check_count(getOption("rforest.vector.bits", 512), "options(rforest.vector.bits)")
  session <- list(threads = chosen_threads(threads), get_default_threads = get_default_threads,
                  vector_bits = bits, poll = poll, on_error = keep_error)
  answer <- in_stage(0, 1, routine(..., session))
  if (inherits(answer, "engine_failure") && answer$kind == "memory" && collect_garbage()) {
    answer <- in_stage(0, 1, routine(..., session))
  }
  engine_value(answer)
}

# The places of a table's listed columns that are not bare numbers, one for each row.
special_columns <- function(table) {
  answer <- engine_special_columns(table$columns, as.double(table$rows))
  if (is.integer(answer)) answer else engine_value(answer)
}

engine_value <- function(answer) {
  if (!inherits(answer, "engine_failure")) {
    return(answer)
  }
  switch(answer$kind,
    interrupted = resignal(),
    damaged = abort_damaged(),
    memory = abort_memory("This call", answer$detail),
    tree = abort("limit", "A tree grew past 2 GiB. Raise `nodesize` or lower `sampsize`."),
    threads = abort("limit", "Could not start ", answer$detail, " threads. Lower `num.threads`."),
    abort("internal", "rforest met a fault of its own: ", answer$detail,
          ". Please report the call and the data.")
  )
}

# The engine calls this at top level, where the caller's handlers cannot see a condition.
poll <- function(done) {
  tryCatch({
    # Sleeping lets R see Ctrl-C. On Windows, it does so only for a millisecond or more.
    Sys.sleep(0.001)
    show_progress(done)
    TRUE
  }, interrupt = function(condition) FALSE)
}

keep_error <- function(condition) {
  state$stopped_by <- condition
}

resignal <- function() {
  condition <- state$stopped_by
  state$stopped_by <- NULL
  if (inherits(condition, "error")) {
    stop(condition)
  }
  signalCondition(structure(list(), class = c("interrupt", "condition")))
  invokeRestart("abort")
}

abort_damaged <- function() {
  abort("model", "The model is damaged. Read it again from its file, or fit it again.")
}
