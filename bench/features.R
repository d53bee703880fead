# The sections other than plain fits and predictions.

versus <- function(job, ours, peer, theirs) {
  list(job = job, `rforest (ms)` = 1e3 * ours, against = peer, `its time (ms)` = 1e3 * theirs,
       ratio = theirs / ours)
}

# Times `call(fun)` with each package's function of that name, in turns.
versus_classic <- function(job, name, call) {
  sink(nullfile())
  on.exit(sink())
  times <- in_turns(call(getExportedValue("rforest", name)),
                    call(getExportedValue("randomForest", name)))
  versus(job, times[[1L]], "randomForest", times[[2L]])
}

bench_lecture <- function() {
  beer <- shared_csv("lecture", "beer.csv")[-1L]
  lecture <- function(job, formula, data, mtry) {
    versus_classic(job, "randomForest", function(fit) {
      fit(formula, data, mtry = mtry, importance = TRUE)
    })
  }
  report("The lecture's forests, with importance, through the formula", list(
    lecture("beer, bagging", price ~ ., beer, 5),
    lecture("beer, forest", price ~ ., beer, 2),
    lecture("wine, bagging", factor(Class) ~ ., rforest::wine, 13),
    lecture("wine, forest", factor(Class) ~ ., rforest::wine, 3)
  ))
}

bench_formula <- function() {
  job <- generated(500, 100, 2e4, rnorm, function(x, noise) factor(x[, 1L] + noise > 0))$make()
  x <- as.data.frame(job$x)
  data <- cbind(x, y = job$y)
  times <- in_turns(rforest(x, job$y), rforest(y ~ ., data))
  report("A formula on 100 rows and 20,000 columns", list(
    versus("x and y", times[[1L]], "`y ~ .`", times[[2L]])
  ))
}

bench_importance <- function() {
  report("Permutation importance (seconds)", Map(function(name, workload) {
    job <- load_workload(workload)
    times <- in_turns(fit_rforest(job), fit_rforest(job, importance = TRUE))
    list(workload = name, plain = times[[1L]], `with importance` = times[[2L]],
         ratio = times[[2L]] / times[[1L]])
  }, names(workloads), workloads))
}

# A row that comes again finds its paths in the cache, and a new one does not.
bench_one_row <- function() {
  job <- load_workload(from_file("california", 100))
  rows <- lapply(sample(nrow(job$x), 5000L), function(row) job$x[row, ])
  time <- function(nodesize, distinct, title) {
    job$nodesize <- nodesize
    ours <- fit_rforest(job)
    theirs <- fit_ranger(job)
    turn <- 0L
    next_row <- function() rows[[turn <<- turn %% distinct + 1L]]
    times <- in_turns(predict(ours, next_row()), predict(theirs, next_row(), num.threads = 2))
    versus(sprintf("%s, %.0f leaves a tree", title, mean(treesize(ours))), times[[1L]], "ranger",
           times[[2L]])
  }
  report("Predict one row of california, 100 trees", list(
    time(5, 1L, "the same row"), time(5, 5000L, "new rows"), time(500, 5000L, "new rows")
  ))
}

sampled_rows <- function(name, rows) {
  job <- load_workload(from_file(name, 100))
  set.seed(1)
  kept <- sample(nrow(job$x), rows)
  job[c("x", "y")] <- list(job$x[kept, ], job$y[kept])
  job
}

bench_tools <- function() {
  x <- matrix(runif(5e4), 5000L)
  large_leaves <- versus_classic("proximity, large leaves", "randomForest", function(fun) {
    fun(x, factor(x[, 1L] > 0.5), ntree = 100, proximity = TRUE)
  })
  report("randomForest's tools on 5,000 rows",
         c(time_tools("california"), time_tools("magic"), list(large_leaves)))
}

time_tools <- function(name) {
  job <- sampled_rows(name, 5000)
  holed <- x <- job$x
  holed[sample(5000, 500), 1L] <- holed[sample(5000, 500), 2L] <- NA
  partial <- function(fun, fit) do.call(fun, list(fit, x, names(x)[[1L]], plot = FALSE))
  ours <- rforest(x, job$y, ntree = 100)
  theirs <- randomForest::randomForest(x, job$y, ntree = 100)
  times <- in_turns(partial(partialPlot, ours), partial(randomForest::partialPlot, theirs))
  tool <- function(title, fun, call) versus_classic(paste0(title, ", ", name), fun, call)
  list(
    versus(paste0("partialPlot, ", name), times[[1L]], "randomForest", times[[2L]]),
    tool("proximity", "randomForest", function(fun) fun(x, job$y, ntree = 100, proximity = TRUE)),
    tool("rfImpute", "rfImpute", function(fun) fun(holed, job$y, iter = 2, ntree = 100)),
    # No step can improve by all of the error, so both packages try the same three values.
    tool("tuneRF", "tuneRF", function(fun) fun(x, job$y, plot = FALSE, improve = 1)),
    tool("rfcv", "rfcv", function(fun) fun(x, job$y, cv.fold = 3, ntree = 50))
  )
}

bench_scaling <- function() {
  jobs <- lapply(c(1e5, 1e6), function(rows) {
    load_workload(generated(50, rows, 20, runif, friedman))
  })
  fits <- lapply(jobs, measure, package = "rforest")
  job <- replace(jobs[[1L]], "trees", 200)
  times <- in_turns(fit_rforest(job, num.threads = 1), fit_rforest(job, num.threads = 2))
  figures <- c(
    "2 threads against 1, 200 trees" = times[[1L]] / times[[2L]],
    "% of that work done with a core idle" = stats::median(replicate(3L, serial_share(job))),
    "seconds for 1,000,000 rows, 50 trees" = fits[[2L]]$fit,
    "time, against 100,000 rows" = fits[[2L]]$fit / fits[[1L]]$fit,
    "peak memory, against 100,000 rows" = fits[[2L]]$memory / fits[[1L]]$memory
  )
  report("Scaling on friedman", list(list(measure = names(figures), value = figures)))
}

# While one core works alone, the clock runs twice as fast as half of the processor time.
serial_share <- function(job) {
  time <- system.time(fit_rforest(job, num.threads = 2))
  work <- time[["user.self"]] + time[["sys.self"]]
  100 * (2 * time[["elapsed"]] - work) / work
}

bench_extras <- function() {
  job <- load_workload(from_file("california", 100))
  ours <- fit_rforest(job)
  shuffle_by_hand <- function(var) predict(ours, replace(job$x, var, sample(job$x[[var]])))
  large <- replace(job, "trees", 500)
  line <- function(job, peer, times) versus(job, times[[1L]], peer, times[[2L]])
  report("Shuffling, controls and progress", list(
    line("shuffleImportance, one repeat", "a loop over rforest's predict",
         in_turns(shuffleImportance(ours, job$x, repeats = 1),
                  lapply(names(job$x), shuffle_by_hand))),
    line("max.depth 8, min.bucket 10", "ranger",
         in_turns(fit_rforest(job, max.depth = 8, min.bucket = 10),
                  fit_ranger(job, max.depth = 8, min.bucket = 10))),
    line("500 trees, tracking progress", "not tracking it",
         in_turns(with_progress(fit_rforest(large)), fit_rforest(large)))
  ))
}

with_progress <- function(code) {
  old <- options(rforest.progress = TRUE)
  on.exit(options(old))
  code
}
