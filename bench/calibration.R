# Default answers against known truths, by simulation. Each function returns a data frame of checks.

# The `estimate` is acceptable from `lower` to `upper`.
new_checks <- function(quantity, design, estimate, lower, upper) {
  data.frame(quantity, design, estimate = unname(estimate), lower, upper)
}

# The mean of `simulate()`, over more runs when there are fewer `rows`.
average_runs <- function(rows, simulate, budget = 2e4) {
  run_count <- min(max(round(budget / rows), 2), 400)
  rowMeans(do.call(cbind, lapply(seq_len(run_count), function(run) simulate())), na.rm = TRUE)
}

draw_predictors <- function(rows, kind = "continuous", count = 4L) {
  draw_column <- switch(kind,
    continuous = function(index) stats::rnorm(rows),
    discrete = function(index) sample(c(-1, 0, 1)[c(TRUE, index %% 2L == 0L, TRUE)], rows, TRUE),
    rounded = function(index) round(stats::rnorm(rows), 1L)
  )
  stats::setNames(as.data.frame(lapply(seq_len(count), draw_column)), paste0("x", seq_len(count)))
}

# Calls `simulate` with each row of `designs`, and names the results by that row.
run_designs <- function(designs, simulate) {
  do.call(rbind, lapply(split(designs, seq_len(nrow(designs))), function(design) {
    checks <- do.call(simulate, as.list(design))
    checks$design <- paste0(paste(design, collapse = ", "), checks$design)
    checks
  }))
}

bench_calibration <- function() {
  simulations <- c(
    calibrate_curves, calibrate_risks, calibrate_cluster_term, calibrate_weights,
    calibrate_frequencies, calibrate_class_weights, calibrate_rare_importance, calibrate_coverage,
    calibrate_missing_rows, calibrate_advice, calibrate_standard_errors, calibrate_p_values,
    calibrate_outliers, calibrate_prediction_range
  )
  checks <- do.call(rbind, lapply(simulations, function(simulate) {
    set.seed(2027)
    simulate()
  }))
  checks$met <- checks$estimate >= checks$lower & checks$estimate <= checks$upper
  report("Calibration: every design", split(checks, seq_len(nrow(checks))))
  report("Calibration: summary", lapply(split(checks, ~ factor(quantity, unique(quantity))),
                                        summarise_checks))
}

summarise_checks <- function(checks) {
  list(quantity = checks$quantity[[1L]], designs = nrow(checks), met = sum(checks$met),
       min = min(checks$estimate), max = max(checks$estimate), lower = min(checks$lower),
       upper = max(checks$upper))
}
