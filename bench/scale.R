# Fits that outgrow one process: on a cluster, and on files that are larger than memory.

bench_cluster <- function() {
  cluster <- parallel::makeCluster(2L)
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterEvalQ(cluster, loadNamespace("rforest"))
  line <- function(name, trees, importance) {
    job <- replace(load_workload(workloads[[name]]), "trees", trees)
    time <- function(...) {
      used <- system.time(fit_rforest(job, num.threads = 1, importance = importance, ...))
      c(used[["elapsed"]], used[["user.self"]] + used[["sys.self"]])
    }
    times <- apply(replicate(3L, c(time(), time(cluster = cluster))), 1L, stats::median)
    # The master's work is not shared out. This is Amdahl's law, for as many trees on each worker
    # as here and a network as fast as this machine's own.
    share <- times[[4L]] / times[[1L]]
    expected <- function(workers) 1 / (share + (1 - share) / workers)
    list(job = paste0(name, ", ", trees, " trees", if (importance) ", importance"),
         `one thread, s` = times[[1L]], `two workers, s` = times[[3L]],
         `speed-up` = times[[1L]] / times[[3L]], `master's share, %` = 100 * share,
         `expected on 16` = expected(16), `on 128` = expected(128))
  }
  report("Two one-thread workers", list(
    line("friedman", 300, FALSE), line("friedman", 200, TRUE),
    line("noisy", 400, FALSE), line("noisy", 300, TRUE)
  ))
}

bench_dataset <- function(millions = c(12, 25, 50), trees = 32) {
  files <- friedman_files(max(millions))
  test <- as.data.frame(friedman_table(0, 2e5))
  # In a new process, whose peak memory then includes R, arrow and the forest.
  line <- function(count, in_memory = FALSE) {
    result <- callr::r(fit_files, list(files[seq_len(count)], in_memory, trees, test))
    c(list(data = if (in_memory) "data frame" else "Parquet files", `million rows` = count), result)
  }
  report(paste(trees, "trees on 20 columns"), c(list(line(1, TRUE)), lapply(millions, line)))
}

fit_files <- function(files, in_memory, trees, test) {
  source("timing.R", local = TRUE)
  data <- arrow::open_dataset(files)
  if (in_memory) {
    data <- as.data.frame(data)
  }
  set.seed(1)
  time <- system.time(fit <- rforest::rforest(y ~ ., data, ntree = trees, num.threads = 2))
  list(`fit, s` = time[["elapsed"]], `peak memory, MB` = memory_in_use("VmHWM"),
       `OOB MSE` = fit$mse[[trees]], `test MSE` = mean((predict(fit, test) - test$y)^2))
}

# Friedman's first problem, as 20 predictors and a response in single precision.
friedman_table <- function(seed, rows = 1e6) {
  set.seed(seed)
  x <- matrix(stats::runif(rows * 20), rows, dimnames = list(NULL, paste0("x", 1:20)))
  data <- data.frame(x, y = friedman(x, stats::rnorm(rows)))
  arrow::as_arrow_table(data, schema = arrow::schema(lapply(data, function(x) arrow::float32())))
}

# Files of a million rows, 84 MB each. They are reused if RFOREST_BIG names a folder for them.
friedman_files <- function(count) {
  folder <- Sys.getenv("RFOREST_BIG", file.path(tempdir(), "big"))
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  files <- file.path(folder, sprintf("part-%02d.parquet", seq_len(count)))
  for (i in which(!file.exists(files))) {
    draft <- file.path(folder, "_draft")
    arrow::write_parquet(friedman_table(i), draft, use_dictionary = FALSE,
                         compression = "uncompressed")
    file.rename(draft, files[[i]])
  }
  files
}
