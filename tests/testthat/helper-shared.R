# The path of a file of reference data. Skips the test when that folder is absent.
shared_file <- function(...) {
  folder <- Sys.getenv("RFOREST_SHARED")
  testthat::skip_if_not(dir.exists(folder), "RFOREST_SHARED does not name the shared folder")
  normalizePath(file.path(folder, ...), mustWork = TRUE)
}

# Evaluates `code` in a new R process and returns its value; its error becomes an error here.
# Named values in `...` become global variables there. rforest is installed there, but not loaded.
run_in_new_r <- function(code, ..., libraries = .libPaths()) {
  folder <- tempfile("child-")
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  files <- file.path(folder, c("job.rds", "value.rds", "run.R", "output.txt"))
  job <- list(code = substitute(code), values = list(...), libraries = libraries)
  saveRDS(job, files[[1L]])
  writeLines(con = files[[3L]], deparse(bquote(local({
    job <- readRDS(.(files[[1L]]))
    .libPaths(job$libraries, include.site = FALSE)
    Sys.setenv(R_LIBS = paste(job$libraries, collapse = .Platform$path.sep))
    setwd(.(folder))
    list2env(job$values, globalenv())
    saveRDS(eval(job$code, globalenv()), .(files[[2L]]))
  }))))
  status <- system2(
    file.path(R.home("bin"), "R"), c("--vanilla --no-echo -f", shQuote(files[[3L]])),
    stdout = files[[4L]], stderr = files[[4L]], timeout = 600
  )
  if (status != 0L) {
    output <- utils::tail(readLines(files[[4L]]), 30L)
    stop("The R process failed:\n", paste(output, collapse = "\n"))
  }
  readRDS(files[[2L]])
}
