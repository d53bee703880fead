# Quantiles, standard errors and SHAP values.

bench_uncertainty <- function() {
  report("Quantiles, standard errors and SHAP values", c(
    versus_quantiles(), versus_standard_errors(),
    list(versus_shap("california", 100), versus_shap("magic", 100), versus_shap("california", 1))
  ))
}

versus_ranger <- function(job, ours, theirs) {
  times <- eval.parent(substitute(c(seconds(ours, 0.7), seconds(theirs, 0.7))))
  versus(job, times[[1L]], "ranger", times[[2L]])
}

versus_quantiles <- function() {
  job <- load_workload(from_file("california", 100))
  tied <- replace(job, "y", list(pmax(job$y, stats::quantile(job$y, 0.8))))
  intervals <- function(title, job, rows = list(job$x)) {
    ours <- fit_rforest(job, quantreg = TRUE)
    theirs <- fit_ranger(job, quantreg = TRUE)
    interval <- function(fit, rows) {
      predict(fit, rows, type = "quantiles", quantiles = c(0.05, 0.95), num.threads = 2)
    }
    Map(function(title, rows) versus_ranger(title, interval(ours, rows), interval(theirs, rows)),
        title, rows)
  }
  c(list(versus_ranger("fit with quantreg", fit_rforest(job, quantreg = TRUE),
                       fit_ranger(job, quantreg = TRUE))),
    intervals(c("intervals", "one interval"), job, list(job$x, job$x[1L, ])),
    intervals("intervals, 80 % ties", tied),
    intervals("intervals, node size 500", replace(job, "nodesize", 500)))
}

versus_standard_errors <- function() {
  job <- replace(sampled_rows("california", 5000), "trees", 500)
  ours <- fit_rforest(job)
  theirs <- fit_ranger(job, keep.inbag = TRUE)
  lapply(c(1000, 1), function(count) {
    rows <- job$x[seq_len(count), ]
    versus_ranger(sprintf("se.fit, %.0f of 5,000 rows, 500 trees", count),
                  predict(ours, rows, se.fit = TRUE),
                  suppressWarnings(predict(theirs, rows, type = "se", num.threads = 2)))
  })
}

# TreeExplainer has one thread, so rforest is given one too. Both grow their trees in full.
versus_shap <- function(name, rows) {
  job <- c(replace(sampled_rows(name, 5000), "nodesize", 1), new_rows = rows)
  fit <- fit_rforest(job)
  theirs <- measure_python("shap", job)
  versus(sprintf("shap, %.0f of %s, %.0f leaves a tree", rows, name, mean(treesize(fit))),
         seconds(shap(fit, job$x[seq_len(rows), ], num.threads = 1)),
         sprintf("TreeExplainer, %.0f leaves", theirs$leaves), theirs$seconds)
}
