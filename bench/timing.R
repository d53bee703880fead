# Measuring and reporting.

# The median seconds of a call, repeated for about `budget` seconds. `first` is a run already made.
seconds <- function(call, budget = 1.5, first = NULL) {
  call <- substitute(call)
  env <- parent.frame()
  times <- first
  while (sum(times) < budget) {
    start <- Sys.time()
    eval(call, env)
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  stats::median(times)
}

# The seconds of each call. They take turns, so that a slow spell of the machine hits them alike.
in_turns <- function(...) {
  calls <- as.list(substitute(list(...)))[-1L]
  env <- parent.frame()
  rounds <- replicate(3L, vapply(calls, function(call) eval(bquote(seconds(.(call), 0.4)), env), 0))
  apply(rounds, 1L, stats::median)
}

# Megabytes in use (VmRSS), or at the peak since the last reset (VmHWM). Linux only.
memory_in_use <- function(field) {
  as.double(gsub("[^0-9]", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1e3
}

# Megabytes that R's objects hold. `object.size()` would count shared and unexpanded names in full.
held_by_r <- function() {
  sum(gc()[, "used"] * c(56, 8)) / 1e6
}

report <- function(title, rows) {
  table <- do.call(rbind, lapply(rows, data.frame, check.names = FALSE))
  show <- function(column) {
    text <- if (is.numeric(column)) formatC(signif(column, 3), format = "fg", big.mark = ",")
    ifelse(is.na(column), "", trimws(if (is.null(text)) column else text))
  }
  cells <- rbind(names(table), "---", do.call(cbind, lapply(table, show)))
  lines <- apply(cells, 1L, paste, collapse = " | ")
  cat("\n### ", title, "\n\n", paste0("| ", lines, " |\n"), sep = "")
  invisible(table)
}

# Fits in a fresh process, so that peak memory is the fit's own. NULL if it passes the time limit.
measure <- function(package, job, limit = 600) {
  files <- tempfile(c("job", "result"))
  on.exit(unlink(files))
  saveRDS(job, files[[1L]], compress = FALSE)
  status <- suppressWarnings(system2(file.path(R.home("bin"), "Rscript"),
                                     shQuote(c("measure.R", package, files)), timeout = limit))
  stopifnot("A measurement failed" = status %in% c(0L, 124L))
  if (status == 0L) readRDS(files[[2L]])
}

# Runs peers.py on the job. Categories become codes, and a missing value one more code.
measure_python <- function(what, job) {
  path <- tempfile()
  on.exit(unlink(path))
  x <- data.matrix(job$x)
  writeBin(as.double(c(replace(x, is.na(x), 0), as.double(job$y))), path)
  run_python(what, path, job)
}

run_python <- function(what, path, job) {
  settings <- c(dim(job$x), is.factor(job$y), job$trees, job$mtry, job$nodesize, job$new_rows)
  output <- system2(Sys.getenv("RFOREST_PYTHON"), stdout = TRUE,
                    c("peers.py", what, shQuote(path), format(settings, scientific = FALSE)))
  stopifnot("The Python peer failed" = is.null(attr(output, "status")))
  as.list(utils::read.csv(text = output))
}
