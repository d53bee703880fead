# Regression: a leaf predicts its mean, and the loss is the squared error.

regression_task <- function() {
  list(
    fields = c("call", "type", "predicted", "mse", "rsq", "oob.times", "importance", "importanceSD",
               "localImportance", "proximity", "ntree", "mtry", "forest", "coefs", "y", "test",
               "inbag", "rforest"),
    defaults = function(predictors, draws) {
      list(mtry = max(floor(predictors / 3), 1), nodesize = 5, min.bucket = 1)
    },
    plan = function(y, settings, ...) plan_without_classes(settings, y, response_unit(y)),
    for_engine = identity,
    results = function(tally, y, fit, row_names, title) {
      regression_results(tally, y, fit$rforest$unit, row_names, fit$coefs)
    },
    error_curve = function(results) results$mse,
    importance_names = function(classes) c("%IncMSE", "IncNodePurity"),
    types = c("response", "quantiles"),
    predictions = function(tally, fit, row_names, request) {
      mean_predictions(tally, request$unit, fit$coefs, row_names)
    },
    print_errors = print_regression_errors,
    trace = mse_trace
  )
}

# A power of two near the response's magnitude: dividing by it is exact, and prevents overflow.
response_unit <- function(y) {
  2^min(max(floor(log2(max(y, -min(y)))), -1000), 1000)
}

regression_results <- function(tally, y, unit, row_names, coefs) {
  predicted <- mean_predictions(tally, unit, coefs, row_names)
  if (is.null(y)) {
    return(list(predicted = predicted, mse = NULL, rsq = NULL))
  }
  y <- y / unit
  weights <- tally$row_weights
  spread <- compute_mean((y - compute_mean(y, weights))^2, weights)
  mse <- c(tally$losses / tally$scored)
  if (!is.null(coefs)) {
    mse[[length(mse)]] <- compute_mean((predicted / unit - y)^2, weights)
  }
  list(predicted = predicted, mse = mse * unit * unit, rsq = 1 - mse / spread)
}

mean_predictions <- function(tally, unit, coefs, row_names) {
  means <- correct_bias(c(tally$sums) / tally$masses * unit, coefs)
  means[tally$counts == 0L] <- NA
  names(means) <- row_names
  means
}

# The intercept and slope of the response on the out-of-bag predictions.
bias_line <- function(y, tally, unit) {
  scored <- tally$counts > 0L
  x <- tally$sums[scored] / tally$masses[scored]
  y <- y[scored] / unit
  average <- function(values) compute_mean(values, tally$row_weights[scored])
  centred <- x - average(x)
  slope <- average(centred * (y - average(y))) / average(centred^2)
  if (!is.finite(slope) || slope == 0) {
    return(c(0, 1))
  }
  c((average(y) - slope * average(x)) * unit, slope)
}

correct_bias <- function(values, coefs) {
  if (is.null(coefs)) values else coefs[[1L]] + coefs[[2L]] * values
}

print_regression_errors <- function(fit) {
  print_squared_error(fit, "Mean of squared residuals", identity)
  print_squared_error(fit$test, "Test set MSE", round_unless_lost)
  if (!is.null(fit$coefs)) {
    cat("  Bias correction applied:\n")
    cat("  Intercept: ", fit$coefs[[1L]], "\n")
    cat("      Slope: ", fit$coefs[[2L]], "\n")
  }
}

print_squared_error <- function(results, label, shorten) {
  if (!is.null(results$mse)) {
    print_figure(label, shorten(final_error(results, "regression")))
    print_figure("% Var explained", as_percent(results$rsq[[length(results$rsq)]]))
  }
}

# Two decimals would show a small error as none at all.
round_unless_lost <- function(value) {
  if (isTRUE(value < 0.01)) signif(value, 3L) else round(value, 2L)
}

mse_trace <- function(sets, trees, unit) {
  errors <- lapply(sets, function(set) {
    fields <- regression_results(set$tally, set$y, unit, NULL, NULL)
    sprintf(" %8.4g %8.2f |", fields$mse[trees], 100 * (1 - fields$rsq[trees]))
  })
  titles <- c("      Out-of-bag   |", "       Test set    |")[seq_along(sets)]
  list(head = c(paste0("     |", paste(titles, collapse = "")),
                paste0("Tree |", strrep("      MSE  %Var(y) |", length(sets)))),
       body = sprintf("%4d |%s", trees, do.call(paste0, errors)))
}

# The intercept and slope of `corr.bias`. Without it, they change nothing.
stored_bias_line <- function(fit) {
  if (is.null(fit$coefs)) c(0, 1) else fit$coefs
}
