# Quantiles of the response, and the training rows in each leaf that they come from.

predict_quantiles <- function(object, data, request) {
  quantiles <- request$quantiles
  job <- list(leaf_rows = leaf_rows_of(object), responses = object$rforest$sorted_y)
  if (is.null(job$leaf_rows)) {
    abort("model", "Quantiles need a regression forest fitted with `quantreg = TRUE`.")
  }
  in_range <- is.numeric(quantiles) && isTRUE(all(quantiles >= 0 & quantiles <= 1))
  if (!in_range || !length(quantiles)) {
    abort("argument", "`quantiles` must be probabilities from 0 to 1.")
  }
  calibration <- object$rforest$calibration
  # Calibration leaves no bias to correct, and formats 1 and 2 do not correct their quantiles.
  line <- if (is.null(calibration) && !is.null(job$responses)) object$coefs
  if (is.null(job$responses)) {
    job$responses <- sort(object$y)
  }
  # If the bias-correction slope is negative, use `1 - quantiles`.
  levels <- as.double(if (isTRUE(line[2L] < 0)) 1 - quantiles else quantiles)
  if (!is.null(calibration)) {
    levels <- get_calibrated_levels(calibration, levels)
  }
  job$quantiles <- if (is.unsorted(levels)) sort(levels) else levels
  job["out_of_bag"] <- list(if (is.null(data)) object$rforest$out_of_bag)
  if (is.null(data)) {
    job[c("order", "groups")] <- list(order(object$y) - 1L, training_groups(object))
    data <- list(rows = length(object$y), row_names = names(object$predicted))
  }
  values <- run_engine(engine_quantiles, forest_of(object), data, job, threads = request$threads)
  values <- correct_bias(values[, match(levels, job$quantiles), drop = FALSE], line)
  values[is.na(values)] <- NA
  dimnames(values) <- list(data$row_names, paste0(signif(100 * quantiles, 7L), "%"))
  values
}

calibration_knots <- seq(0, 1, length.out = 1001L)
min_calibration_rows <- 10L

# For each of the `calibration_knots`, the level whose out-of-bag quantiles are at or above that
# fraction of the training responses. NULL if too few rows are out of bag.
calibrate_quantiles <- function(fit, threads) {
  record <- fit$rforest
  if (is.null(fit$forest) || is.null(record$out_of_bag) || identical(record$groups, NA)) {
    return(NULL)
  }
  request <- list(leaf_rows = record$leaf_rows, responses = record$sorted_y, groups = record$groups,
                  order = order(fit$y) - 1L, out_of_bag = record$out_of_bag)
  bounds <- run_engine(engine_quantile_levels, forest_of(fit), request, threads = threads)
  # A tied response is the quantile of a range of levels. This sequence spreads rows evenly over it.
  fractions <- (seq_len(nrow(bounds)) * (sqrt(5) - 1) / 2) %% 1
  levels <- bounds[, 1L] + fractions * (bounds[, 2L] - bounds[, 1L])
  distribution <- estimate_distribution(levels, record$weights)
  if (length(distribution$values) >= min_calibration_rows) {
    # Each row's distribution lacks that row, which spreads the levels by one part in the row count.
    shrinkage <- 1 - 1 / max(distribution$effective_count, 2)
    levels <- stats::plogis(shrinkage * stats::qlogis(pmin(pmax(distribution$values, 0), 1)))
    stats::approx(c(0, distribution$probabilities, 1), c(0, levels, 1), calibration_knots,
                  ties = "ordered")$y
  }
}

get_calibrated_levels <- function(calibration, probabilities) {
  if (!is.double(calibration) || length(calibration) != length(calibration_knots) ||
        anyNA(calibration)) {
    abort_damaged()
  }
  position <- probabilities * (length(calibration) - 1L)
  lower <- calibration[floor(position) + 1L]
  lower + position %% 1 * (calibration[ceiling(position) + 1L] - lower)
}

# A list with an integer vector for each tree. `leaves` has each row's leaf number in each tree.
new_leaf_rows <- function(forest, leaves, y, weights = NULL, threads = NULL) {
  request <- list(leaves = leaves, order = order(y) - 1L,
                  weights = if (any(weights != weights[1L])) weights / max(weights))
  run_engine(engine_leaf_rows, forest, request, threads = threads)
}

# Formats 1 and 2 store the leaf numbers.
leaf_rows_of <- function(fit) {
  leaves <- fit$rforest[["leaves"]]
  if (is.null(leaves)) {
    return(fit$rforest$leaf_rows)
  }
  if (!is.double(fit$y)) {
    abort_damaged()
  }
  new_leaf_rows(forest_of(fit), leaves, fit$y)
}
