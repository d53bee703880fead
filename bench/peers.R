# Fitting and predicting beside randomForest, ranger and oneDAL.

# randomForest has one thread, and is given this many seconds for a workload.
classic_limit <- as.double(Sys.getenv("RFOREST_CLASSIC_LIMIT", "40"))

measure_all <- function(workload) {
  job <- load_workload(workload)
  job$new_rows <- min(max(nrow(job$x), 2e4), 2e7 %/% ncol(job$x))
  holds <- max(vapply(as.data.frame(job$x), nlevels, 0L)) <= 53L
  list(
    rforest = measure("rforest", job),
    AVX2 = measure("rforest", c(job, bits = 256)),
    oneDAL = measure_python("onedal", job),
    ranger = measure("ranger", job),
    randomForest = if (holds) measure("randomForest", job, classic_limit)
  )
}

bench_peers <- function() {
  results <- lapply(workloads, measure_all)
  peers <- c("oneDAL", "ranger", "randomForest")
  table <- function(title, field, more = function(values) NULL, shown = peers) {
    report(title, Map(function(name, result) {
      values <- lapply(result, function(one) c(one[[field]], NA)[[1L]])
      c(workload = name, values[c("rforest", shown)], more(values))
    }, names(results), results))
  }
  ratios <- function(values) {
    fastest <- min(unlist(values[peers]), na.rm = TRUE)
    list(`x fastest` = fastest / values$rforest, `x ranger` = values$ranger / values$rforest,
         `AVX2: x fastest` = fastest / values$AVX2, `AVX2: x ranger` = values$ranger / values$AVX2)
  }
  fits <- table("Fit, out-of-bag error included (seconds)", "fit", ratios)
  listed <- vapply(workloads, `[[`, NA, "listed")
  groups <- split(fits[-(1:5)], ifelse(listed, "main workloads", "other shapes"))
  report("Geometric means of the fit ratios", Map(function(name, group) {
    c(group = name, lapply(group, function(ratio) exp(mean(log(ratio)))))
  }, names(groups), groups))
  table("Out-of-bag error", "error")
  table("Predict many rows (seconds)", "predict", ratios)
  table("Peak memory of a fit (MB)", "memory")
  share <- function(values) list(ratio = values$rforest / values$ranger)
  table("Model size in memory (MB)", "size", share, "ranger")
  table("Of that, the `forest` field (MB)", "trees", share, "ranger")
}

# A row's votes do not grow with the trees, so with many classes they weigh most in a small forest.
bench_default_size <- function() {
  names <- intersect(c("letter", "covertype", "many_classes"), names(workloads))
  if (!length(names)) {
    return()
  }
  report("Model size with many classes and 500 trees (MB)", lapply(names, function(name) {
    job <- c(replace(load_workload(workloads[[name]]), "trees", 500), new_rows = 1)
    sizes <- lapply(c(rforest = "rforest", ranger = "ranger"), function(package) {
      measure(package, job)$size
    })
    c(workload = name, sizes, ratio = sizes$rforest / sizes$ranger)
  }))
}
