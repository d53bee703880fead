# Row weights: how they enter a plan, and the statistics that count rows by them.
#
# A plan has `weights`, each sampling unit's chance of being drawn, and `row_weights`, which enter
# the split criterion, the leaves and every loss. NULL means equal weights.

# `weights` are scaled to a mean of 1 over the rows that have any, so that their scale is
# irrelevant. `multiplicities` are the numbers of rows that each row stands for.
new_row_weights <- function(weights, multiplicities = NULL) {
  if (!is.null(weights)) {
    weights <- weights / mean.default(weights[weights > 0])
  }
  weights <- multiply_weights(weights, multiplicities)
  if (any(weights != 1)) weights
}

multiply_weights <- function(left, right) {
  if (is.null(left)) right else if (is.null(right)) left else left * right
}

# How much each row counts in the trees, through sampling or otherwise.
compute_row_weights <- function(plan) {
  units <- if (is.null(plan$groups)) TRUE else plan$groups + 1L
  multiply_weights(plan$weights[units], plan$row_weights)
}

# Whether leaves store their mean weight. Without it, a weight has no effect in a pure leaf.
needs_masses <- function(plan, classic) {
  is_uneven <- function(weights) length(weights) > 0L && max(weights) > min(weights) * (1 + 1e-12)
  is_uneven(plan$row_weights[plan$row_weights > 0]) || !classic && is_uneven(plan$class_weights)
}

# The weighted mean of the `values` that are not missing.
compute_mean <- function(values, weights = NULL) {
  if (is.null(weights)) {
    mean.default(values, na.rm = TRUE)
  } else {
    stats::weighted.mean(values, weights, na.rm = TRUE)
  }
}

# A weighted `tabulate()`: codes below 1 are ignored.
sum_by_code <- function(codes, code_count, weights = NULL) {
  if (is.null(weights)) {
    return(tabulate(codes, code_count))
  }
  codes <- as.integer(codes)
  is_counted <- codes > 0L
  codes <- codes[is_counted]
  replace(double(code_count), unique(codes), rowsum(weights[is_counted], codes, reorder = FALSE))
}

# The sorted `values`, without missing ones, and the `probabilities` that a new value is below each.
# The new value takes a share of the total weight, as in conformal prediction.
estimate_distribution <- function(values, weights = NULL) {
  if (is.null(weights)) {
    weights <- rep(1, length(values))
  }
  order <- order(replace(values, weights == 0, NA), na.last = NA)
  weights <- weights[order]
  new_weight <- sum(weights^2) / sum(weights)
  list(values = unname(values[order]),
       probabilities = (cumsum(weights) + (new_weight - weights) / 2) / (sum(weights) + new_weight),
       effective_count = sum(weights) / new_weight)
}

# A weight for each of the `row_count` rows of `data`, for an explainer's averages.
find_row_weights <- function(fit, data, row_count, supplied = NULL, name = "weights") {
  if (!is.null(supplied)) {
    return(check_weights(supplied, name, row_count))
  }
  record <- fit$rforest
  weights <- NULL
  if (!is.null(record$weights) || !is.null(record$frequencies)) {
    weights <- evaluate_weight_columns(fit$call, data, row_count)
    if (is.null(weights)) {
      used <- Find(function(used) predicts_alike(fit, data_rows(data, used)),
                   candidate_rows(fit, data))
      weights <- if (!is.null(used)) as.double(sum_by_code(used, row_count, record$weights))
    }
  }
  if (is.null(weights)) rep(1, row_count) else weights
}

# The product of the call's `weights` and `frequencies`, if `data` has every variable of both.
evaluate_weight_columns <- function(call, data, row_count) {
  expressions <- as.list(call)[among(c("weights", "frequencies"), names(call))]
  variables <- lapply(expressions, all.vars)
  if (!is.list(data) || !all(lengths(variables) > 0L, unlist(variables) %in% names(data))) {
    return(NULL)
  }
  Reduce(`*`, Map(function(expression, name) {
    values <- value_or_null(as.double(unclass(eval(expression, data, globalenv()))))
    # A row without a weight was left out of the fit too.
    check_row_numbers(replace(values, is.na(values), 0), name, row_count)
  }, expressions, names(expressions)))
}
