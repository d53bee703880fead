# Coverage of quantiles and intervals, rows with missing values, and the advice in messages.

# Returns `x`, `y` and any `weights` or `groups`. New rows are drawn without selection.
draw_regression <- function(rows, predictors, noise, is_training = TRUE) {
  count <- if (noise == "weights" && is_training) 6L * rows else rows
  x <- draw_predictors(count, predictors, 6L)
  groups <- if (noise == "groups") ceiling(seq_len(count) / if (is_training) 4 else 1)
  if (!is.null(groups)) {
    x$x3 <- x$x3[groups]
  }
  errors <- switch(noise,
    small = stats::rnorm(count, sd = 0.1),
    skewed = stats::rexp(count) * exp(x$x3 / 2),
    heavy = stats::rt(count, 2),
    weights = stats::rnorm(count),
    groups = stats::rnorm(max(groups))[groups] + stats::rnorm(count, sd = 0.5)
  )
  y <- 2 * x$x1 + x$x2 * x$x4 + errors
  if (count == rows) {
    return(list(x = x, y = y, groups = groups))
  }
  chance <- ifelse(abs(errors) > 1, 1, 1 / 4)
  kept <- utils::head(which(stats::runif(count) < chance), rows)
  list(x = x[kept, ], y = y[kept], weights = 1 / chance[kept])
}

calibrate_coverage <- function() {
  designs <- expand.grid(noise = c("small", "skewed", "heavy", "weights", "groups"),
                         predictors = c("continuous", "discrete"), rows = c(20, 200, 2000, 20000),
                         stringsAsFactors = FALSE)
  levels <- c(0.5, 0.9)
  run_designs(designs, function(noise, predictors, rows) {
    coverage <- average_runs(rows, budget = 8000, function() {
      data <- draw_regression(rows, predictors, noise)
      new <- draw_regression(min(10 * rows, 2000), predictors, noise, is_training = FALSE)
      cover <- function(lower, upper) mean(lower <= new$y & new$y <= upper)
      fit <- do.call(rforest, c(data, ntree = 200, quantreg = TRUE))
      ends <- predict(fit, new$x, "quantiles", quantiles = c(1 - levels, 1 + levels) / 2)
      fit <- do.call(rforest, c(data, ntree = 200))
      cover_interval <- function(level) {
        interval <- predict(fit, new$x, interval = "prediction", level = level)
        cover(interval[, "lwr"], interval[, "upr"])
      }
      c(cover(ends[, 1L], ends[, 3L]), cover(ends[, 2L], ends[, 4L]),
        vapply(levels, cover_interval, 0))
    })
    kinds <- rep(c("quantiles", "intervals"), each = 2L)
    new_checks(paste("coverage of", 100 * levels, "%", kinds), "", coverage, levels - 0.03,
               levels + 0.03)
  })
}

calibrate_missing_rows <- function() {
  designs <- expand.grid(predictors = c("continuous", "discrete"), rows = c(20, 2000),
                         stringsAsFactors = FALSE)
  run_designs(designs, function(predictors, rows) {
    data <- draw_regression(rows, predictors, "small")
    data$x$x1[seq_len(rows / 5)] <- NA
    new <- draw_predictors(200L, predictors, 6L)
    filled <- transform(new, x1 = stats::median(data$x$x1, na.rm = TRUE))
    fit <- rforest(data$x, data$y, na.action = na.roughfix)
    difference <- max(abs(predict(fit, transform(new, x1 = NA)) - predict(fit, filled)))
    empty <- predict(rforest(data$x, data$y, na.action = stats::na.pass), new * NA)
    new_checks(c("na.roughfix: difference from the training median's prediction",
                 "rows without values that get a prediction"), "",
               c(difference, sum(!is.na(empty))), 0, 0)
  })
}

# The hint for ranger's `class.weights` is evaluated as it stands. Equal costs leave the prevalence.
calibrate_advice <- function() {
  run_designs(data.frame(rows = c(200, 20000)), function(rows) {
    bias <- average_runs(rows, budget = 4000, function() {
      data <- c(draw_rare_class(rows, "discrete"), list(class.weights = c(1, 1)))
      hint <- tryCatch(do.call(rforest, data), error = conditionMessage)
      classwt <- eval(str2lang(sub(".*`classwt = ([^`]*)`.*", "\\1", hint)), data)
      fit <- rforest(data$x, data$y, classwt = classwt, ntree = 100)
      mean(fit$votes[, "TRUE"]) - mean(data$y == "TRUE")
    })
    new_checks("advice for class.weights: bias of the probability", "", bias, -0.02, 0.02)
  })
}
