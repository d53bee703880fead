# tuneForest() against default ranger, and importanceTest() against ranger's Altmann test.

# RFOREST_TUNING_ROWS takes a sample of each data set.
bench_tuning <- function(most = as.double(Sys.getenv("RFOREST_TUNING_ROWS", Inf)), seeds = 1:2) {
  names <- c("california", "magic", "adult", "letter", "covertype", "prostate", "insteval")
  rows <- lapply(names, function(name) {
    data <- load_workload(from_file(name, 500))
    runs <- vapply(seeds, function(seed) tune_once(data, most, seed), double(4L))
    means <- as.list(rowMeans(runs))
    c(workload = name, means, `loss ratio` = means[[1L]] / means[[2L]],
      `time ratio` = means[[3L]] / means[[4L]])
  })
  title <- "tuneForest(): MSE or Brier score on a held-out quarter, %d seeds"
  table <- report(sprintf(title, length(seeds)), rows)
  cat("\nGeometric mean of the loss ratios:", signif(exp(mean(log(table$`loss ratio`))), 3), "\n")
  bench_importance_test(1:5)
}

tune_once <- function(data, most, seed) {
  set.seed(seed)
  rows <- sample(length(data$y), min(most, length(data$y)))
  test <- rows[seq_len(length(rows) %/% 4L)]
  train <- setdiff(rows, test)
  classes <- is.factor(data$y)
  x <- data$x[train, ]
  y <- data$y[train, drop = TRUE]
  loss <- function(predicted) {
    if (!classes) {
      return(mean((predicted - data$y[test])^2))
    }
    truth <- outer(as.character(data$y[test]), colnames(predicted), "==")
    mean(rowSums(predicted * (predicted - 2 * truth)) + 1) / 2
  }
  # insteval's five ratings draw a warning.
  own_time <- seconds(own <- suppressWarnings(tuneForest(x, y, na.action = na.pass)), 1e-9)
  peer_time <- seconds(peer <- ranger::ranger(x = x, y = y, probability = classes, num.threads = 2,
                                              verbose = FALSE), 1e-9)
  c(loss = loss(predict(own, data$x[test, ], type = if (classes) "prob" else "response")),
    `ranger's loss` = loss(predict(peer, data$x[test, ], num.threads = 2)$predictions),
    seconds = own_time, `ranger's seconds` = peer_time)
}

bench_importance_test <- function(seeds) {
  runs <- vapply(seeds, function(seed) {
    set.seed(seed)
    data <- data.frame(matrix(stats::rnorm(200 * 20), 200))
    data$y <- data$X1 + 0.3 * rowSums(data[2:6]) + stats::rnorm(200)
    own <- rforest(y ~ ., data)
    peer <- ranger::ranger(y ~ ., data, importance = "permutation", num.threads = 2)
    times <- c(seconds(own <- importanceTest(own, data)$p.value, 1e-9),
               seconds(peer <- ranger::importance_pvalues(peer, "altmann", 100, y ~ ., data,
                                                          num.threads = 2)[, "pvalue"], 1e-9))
    marked <- cbind(own, peer) < 0.05
    cbind(weak = colMeans(marked[2:6, ]), noise = colMeans(marked[7:20, ]), seconds = times)
  }, matrix(0, 2L, 3L))
  report("Share of columns with p below 0.05: 200 rows; 1 strong, 5 weak and 14 noise columns",
         list(data.frame(test = c("importanceTest()", "Altmann"), rowMeans(runs, dims = 2L))))
}
