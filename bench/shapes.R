# Data and controls that the main workloads do not cover.

words <- function(rows = 2e4, columns = 1e4) {
  set.seed(1)
  x <- Matrix::rsparsematrix(rows, columns, 0.003, rand.x = function(n) 1 + stats::rpois(n, 1))
  signal <- as.vector(x[, 1:2000] %*% stats::rnorm(2000))
  list(x = x, y = factor(signal + stats::rnorm(rows) > 0), trees = 50, mtry = 100, nodesize = 1,
       new_rows = rows)
}

bench_sparse <- function() {
  job <- words()
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(as.double(c(job$x@p, job$x@i, job$x@x, job$y)), path)
  results <- list(rforest = measure("rforest", job),
                  `scikit-learn` = run_python("sparse", path, job))
  report("words: a sparse matrix of 20,000 by 10,000, 50 trees", Map(function(name, result) {
    list(package = name, `fit, s` = result$fit, `predict, s` = result$predict,
         `OOB error` = result$error, `peak memory, MB` = result$memory)
  }, names(results), results))
}

bench_controls <- function() {
  line <- function(job, peer, times) versus(job, times[[1L]], peer, times[[2L]])
  extra_trees <- lapply(c("california", "magic", "letter"), function(name) {
    job <- load_workload(from_file(name, 50))
    line(paste("extra trees,", name), "ranger",
         in_turns(fit_rforest(job, splitrule = "extratrees"),
                  fit_ranger(job, splitrule = "extratrees")))
  })
  few_values <- lapply(intersect(c("letter", "heavy_ties"), names(workloads)), function(name) {
    job <- replace(load_workload(workloads[[name]]), "trees", 300)
    job[c("x", "y")] <- list(job$x[1:1e4, ], job$y[1:1e4])
    line(paste("10,000 rows of", name, "and 300 trees"), "ranger",
         in_turns(fit_rforest(job), fit_ranger(job)))
  })
  votes <- lapply(c(1, 100), function(nodesize) {
    job <- replace(load_workload(from_file("covertype", 20)), "nodesize", nodesize)
    line(paste("probabilities on covertype, node size", nodesize), "hard votes",
         in_turns(fit_rforest(job), fit_rforest(job, probability = FALSE)))
  })
  large <- load_workload(generated(100, 1e6, 10, stats::runif, friedman))
  unscored <- line("1,000,000 rows, sampsize 10,000, oob.error = FALSE", "with the error",
                   in_turns(fit_rforest(large, sampsize = 1e4, oob.error = FALSE),
                            fit_rforest(large, sampsize = 1e4)))
  report("Controls", c(extra_trees, few_values, votes, list(unscored), few_wide_rows()))
}

few_wide_rows <- function() {
  job <- c(load_workload(from_file("prostate", 500)), new_rows = 36)
  theirs <- measure_python("onedal", job)$predict
  fit <- fit_rforest(job)
  new <- list(`data frame` = job$x[1:36, ], matrix = as.matrix(job$x[1:36, ]))
  Map(function(kind, rows) {
    versus(paste("predict 36 rows of prostate,", kind), seconds(predict(fit, rows), 0.5), "oneDAL",
           theirs)
  }, names(new), new)
}

bench_saving <- function() {
  job <- load_workload(generated(100, 54000, 10, stats::runif, friedman))
  fit <- fit_rforest(job)
  path <- tempfile()
  on.exit(unlink(path))
  report("Saving 100 trees on 54,000 rows", list(list(
    `trees, MB` = length(fit$forest$nodes) / 1e6, `saveRDS, s` = seconds(saveRDS(fit, path), 0.1),
    `readRDS, s` = seconds(readRDS(path), 0.5), `file, MB` = file.size(path) / 1e6
  )))
}
