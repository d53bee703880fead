# Survival curves, medians, restricted means and risks against their closed forms.

# Weibull times of shape 1.5, whose cumulative hazard is `rate * time^1.5`.
get_true_survival <- function(rates, times) {
  exp(-outer(rates, times^1.5))
}

# Returns the arguments of `rforest()` for `rows` subjects. Times are observed in one `scheme`.
draw_survival <- function(rows, predictors, scheme, get_rate) {
  # Entry and sampling both select subjects, so there are more to start with.
  x <- draw_predictors(6L * rows, predictors)
  event <- (stats::rexp(nrow(x)) / get_rate(x))^(1 / 1.5)
  entry <- if (scheme == "delayed entry") pmax(stats::runif(nrow(x), -0.3, 1), 0) else 0 * event
  censoring <- entry + stats::rexp(nrow(x), 0.3)
  if (scheme == "ties") {
    event <- ceiling(4 * event) / 4
    censoring <- ceiling(4 * censoring) / 4
  }
  chance <- if (scheme == "weights") ifelse(event < 0.6, 1, 0.3) else rep(1, nrow(x))
  kept <- utils::head(which(event > entry & stats::runif(nrow(x)) < chance), rows)
  data <- data.frame(x, id = seq_len(nrow(x)), entry, exit = pmin(event, censoring),
                     status = event <= censoring, weight = 1 / chance)[kept, ]
  if (scheme == "12 rows a subject") {
    data <- survival::survSplit(data, cut = 1:40 / 14, start = "entry", end = "exit",
                                event = "status")
    data$x4 <- draw_predictors(nrow(data), predictors)$x4
  }
  list(x = data[names(x)], y = survival::Surv(data$entry, data$exit, data$status),
       weights = data$weight, groups = if (anyDuplicated(data$id)) data$id)
}

calibrate_curves <- function() {
  schemes <- c("censoring", "ties", "delayed entry", "12 rows a subject", "weights")
  designs <- rbind(
    expand.grid(scheme = schemes, predictors = c("continuous", "discrete"), signal = "no signal",
                rows = c(20, 200, 2000), stringsAsFactors = FALSE),
    expand.grid(scheme = schemes, predictors = "rounded", signal = c("no signal", "signal"),
                rows = c(2000, 20000), stringsAsFactors = FALSE)
  )
  times <- 1:7 / 4
  grid <- seq(0, 1.5, by = 0.001)
  run_designs(designs, function(scheme, predictors, signal, rows) {
    get_rate <- function(x) if (signal == "signal") ifelse(x$x1 > 0, 3, 0.5) else rep(1, nrow(x))
    errors <- average_runs(rows, budget = 8000, function() {
      fit <- do.call(rforest, c(draw_survival(rows, predictors, scheme, get_rate), ntree = 100))
      new <- draw_predictors(200L, predictors)
      rates <- get_rate(new)
      curves <- predict(fit, new, "survival", times = times)
      # With ties, survival is level between the quarters.
      truth <- get_true_survival(rates, if (scheme == "ties") floor(4 * grid) / 4 else grid)
      medians <- (log(2) / rates)^(1 / 1.5)
      medians <- if (scheme == "ties") ceiling(4 * medians) / 4 else medians
      c(median = stats::median(predict(fit, new, "median") / medians, na.rm = TRUE),
        rmst = mean(predict(fit, new, "rmst", times = 1.5)) / (1.5 * mean(truth)),
        rowsum(unclass(curves) - get_true_survival(rates, times), rates) / c(table(rates)))
    })
    new_checks(c("median over truth", "restricted mean over truth", "largest bias of a curve"), "",
               c(errors[1:2], max(abs(errors[-(1:2)]))), c(0.9, 0.95, 0), c(1.1, 1.05, 0.03))
  })
}

# Rounding the times must not cost more than it costs the true risk.
calibrate_risks <- function() {
  designs <- expand.grid(step = c(0.001, 0.25, 1, 2), predictors = c("continuous", "discrete"),
                         rows = c(20, 300, 5000), stringsAsFactors = FALSE)
  run_designs(designs, function(step, predictors, rows) {
    draw <- function(rows) {
      x <- draw_predictors(rows, predictors)
      time <- ceiling(stats::rexp(rows, exp(x$x1)) / step)
      censoring <- ceiling(stats::rexp(rows, 0.15) / step)
      list(x = x, y = survival::Surv(pmin(time, censoring), time <= censoring))
    }
    test <- draw(2000L)
    score <- function(risk) survival::concordance(test$y ~ risk, reverse = TRUE)$concordance - 0.5
    ratio <- average_runs(rows, budget = 2000, function() {
      score(predict(do.call(rforest, c(draw(rows), ntree = 100)), test$x)) / score(test$x$x1)
    })
    new_checks("concordance above 0.5, over the true risk's", "", ratio,
               if (rows < 100) 0.5 else 0.8, 1.05)
  })
}

# Recurrent events with a frailty: an identifier would look like a signal.
calibrate_cluster_term <- function() {
  run_designs(data.frame(subjects = c(100, 1000)), function(subjects) {
    concordance <- average_runs(subjects, budget = 4000, function() {
      id <- rep(seq_len(subjects), each = 5L)
      data <- data.frame(id, draw_predictors(subjects)[id, ],
                         time = stats::rexp(length(id), exp(stats::rnorm(subjects))[id]))
      formula <- survival::Surv(time) ~ x1 + x2 + survival::cluster(id)
      utils::tail(rforest(formula, data, ntree = 100)$concordance, 1L)
    })
    new_checks("OOB concordance of noise with cluster()", "", concordance, 0.47, 0.53)
  })
}
