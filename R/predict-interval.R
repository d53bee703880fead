# Intervals around the predictions of a regression forest, in the layout of `predict.lm()`.

# The `kind` and `level` of the interval, or NULL for none.
check_interval <- function(interval, level, object, request) {
  kind <- check_choice(interval, "interval", c("none", "prediction", "confidence"))
  if (!is_number(level) || level <= 0 || level >= 1) {
    abort("argument", "`level` must be one number between 0 and 1, not ",
          enumerate(deparse1(level), ""), ".")
  }
  if (kind == "none") {
    return(NULL)
  }
  if (object$type != "regression" || request$type != "response") {
    abort("argument", "`interval` needs a regression forest and `type = \"response\"`, not a ",
          object$type, " forest and `type = \"", request$type, "\"`.")
  }
  interval <- list(kind = kind, level = as.double(level))
  if (kind == "prediction" && is.null(object$rforest$calibration)) {
    interval$half_width <- estimate_half_width(object, interval$level)
  }
  interval
}

# The absolute residual that a new row stays within with probability `level`.
estimate_half_width <- function(object, level) {
  residuals <- if (length(object$predicted)) object$y - object$predicted
  distribution <- estimate_distribution(abs(as.double(residuals)), object$rforest$weights)
  count <- length(distribution$values)
  if (count < 2L) {
    abort("model", "`interval = \"prediction\"` needs out-of-bag predictions, and `object` has ",
          count, ". Fit it with `oob.error = TRUE`, and with rows left out of each tree's sample.")
  }
  half_width <- stats::approx(c(0, distribution$probabilities), c(0, distribution$values), level,
                              rule = 2L, ties = "ordered")$y
  # Few rows cannot show a level near 1, so the largest residual is extended along a t tail.
  get_t_quantile <- function(level) stats::qt((1 + level) / 2, count - 1L)
  half_width * max(get_t_quantile(level) / get_t_quantile(distribution$probabilities[[count]]), 1)
}

# Without `data`, the `predicted` values are out of bag.
add_interval <- function(predicted, object, data, request, standard_errors = NULL) {
  interval <- request$interval
  if (is.null(interval)) {
    return(predicted)
  }
  probabilities <- (1 + c(-1, 1) * interval$level) / 2
  if (interval$kind == "confidence") {
    interval$half_width <- stats::qnorm(probabilities[[2L]]) * standard_errors
  }
  if (!is.null(interval$half_width)) {
    return(cbind(fit = predicted, lwr = predicted - interval$half_width,
                 upr = predicted + interval$half_width))
  }
  request$quantiles <- probabilities
  ends <- unname(predict_quantiles(object, data, request))
  cbind(fit = predicted, lwr = pmin(ends[, 1L], predicted), upr = pmax(ends[, 2L], predicted))
}
