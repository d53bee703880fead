# Errors on held-out rows, which do not depend on the machine.

bench_accuracy <- function() {
  bench_probabilities()
  bench_many_levels()
}

# The mean over three random splits of what `score(train, test)` gives.
over_splits <- function(job, score, rows = nrow(job$x), share = 0.75) {
  Reduce(`+`, lapply(1:3, function(seed) {
    set.seed(seed)
    kept <- sample(nrow(job$x), rows)
    part <- function(at) replace(job, c("x", "y"), list(job$x[at, ], job$y[at]))
    first <- seq_len(share * rows)
    score(part(kept[first]), part(kept[-first]))
  })) / 3
}

bench_probabilities <- function() {
  cases <- expand.grid(nodesize = c(1, 20, 200), data = c("magic", "letter"))
  report("Probabilities: 100 trees on 6,000 rows", Map(function(name, nodesize) {
    job <- replace(load_workload(from_file(name, 100)), "nodesize", nodesize)
    losses <- over_splits(job, rows = 8000, function(train, test) {
      # ranger's node size counts draws, of which there are 1.58 for each distinct row.
      theirs <- fit_ranger(replace(train, "nodesize", round(1.58 * nodesize - 0.5)),
                           probability = TRUE)
      truth <- outer(as.character(test$y), levels(test$y), `==`)
      both <- list(predict(fit_rforest(train), test$x, "prob"),
                   predict(theirs, test$x)$predictions[, levels(test$y)])
      vapply(both, function(shares) {
        c(sum((shares - truth)^2) / 2, -sum(log(pmax(shares[truth], 1e-3)))) / nrow(truth)
      }, c(0, 0))
    })
    list(data = name, nodesize = nodesize, Brier = losses[[1L]], `ranger's Brier` = losses[[3L]],
         `log-loss` = losses[[2L]], `ranger's log-loss` = losses[[4L]])
  }, as.character(cases$data), cases$nodesize))
}

# Five numbers and a factor, whose levels have effects times `size(x)`.
with_levels <- function(levels, size) {
  set.seed(1)
  x <- as.data.frame(matrix(stats::runif(4e4), ncol = 5L))
  codes <- sample(levels, nrow(x), replace = TRUE)
  effects <- stats::rnorm(levels, sd = 3)[codes] * size(x)
  y <- 5 * sin(pi * x$V1 * x$V2) + 5 * x$V4 + effects + stats::rnorm(nrow(x))
  list(x = cbind(x, g = factor(codes)), y = y, trees = 100, mtry = 2, nodesize = 5, share = 0.5)
}

bench_many_levels <- function() {
  jobs <- list(
    `2,000 levels of noise` = with_levels(2000, function(x) 0),
    `300 levels with effects` = with_levels(300, function(x) 1),
    `300 levels whose effects change sign` = with_levels(300, function(x) sign(x$V4 - 0.5)),
    insteval = c(load_workload(from_file("insteval", 50)), share = 0.8)
  )
  report("Many levels: test mean squared error", Map(function(name, job) {
    errors <- over_splits(job, share = job$share, function(train, test) {
      error <- function(predicted) mean((predicted - test$y)^2)
      fit <- fit_rforest(train)
      large <- vapply(train$x, nlevels, 0L) > 53L
      noise <- function(x) replace(x, large, lapply(x[large], function(g) stats::runif(length(g))))
      c(rforest = error(predict(fit, test$x)), `its OOB error` = oob_error(fit),
        `with noise in its place` =
          error(predict(fit_rforest(replace(train, "x", list(noise(train$x)))), noise(test$x))),
        ranger = error(predict(fit_ranger(train), test$x, verbose = FALSE)$predictions))
    })
    c(list(data = name), errors)
  }, names(jobs), jobs))
}
