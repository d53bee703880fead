# One package on one job. Usage: Rscript measure.R package job.rds result.rds
source("workloads.R")
source("timing.R")
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[[1L]]
job <- readRDS(arguments[[2L]])
invisible(lapply(c(package, if (isS4(job$x)) "Matrix"), loadNamespace))
options(rforest.num.threads = 2, rforest.vector.bits = job$bits)
if (package == "randomForest") {
  job$x <- randomForest::na.roughfix(job$x)
}
fit_once <- switch(package,
  rforest = function() fit_rforest(job),
  ranger = function() fit_ranger(job),
  randomForest = function() {
    randomForest::randomForest(job$x, job$y, ntree = job$trees, mtry = job$mtry,
                               nodesize = job$nodesize)
  }
)

set.seed(1)
invisible(gc())
writeLines("5", "/proc/self/clear_refs")
before <- memory_in_use("VmRSS")
first <- seconds(fit <- fit_once(), budget = 1e-9)
result <- list(memory = memory_in_use("VmHWM") - before, error = oob_error(fit))
result$fit <- seconds(fit_once(), first = first)
if (!is.null(job$new_rows)) {
  new <- job$x[rep_len(seq_len(nrow(job$x)), job$new_rows), , drop = FALSE]
  more <- if (package == "ranger") list(num.threads = 2, verbose = FALSE)
  result$predict <- seconds(do.call(predict, c(alist(fit, new), more)), budget = 1)
  held <- held_by_r()
  fit$forest <- NULL
  result$trees <- held - held_by_r()
  rm(fit)
  result$size <- held - held_by_r()
}
saveRDS(result, arguments[[3L]])
