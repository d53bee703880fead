# Checks how each tree grows: its candidate variables, its split rule and its size.

# A factor with more levels than this is cross-fitted, and not searched for its best subset.
most_subset_levels <- c(rforest = 16, classic = 53)

# `draws` is the size of a tree's sample. The default node sizes hold as many subjects however many
# rows each has.
growth_plan <- function(settings, type, names, draws, rows_per_subject = 1) {
  defaults <- task_of(type)$defaults(length(names), draws / rows_per_subject)
  defaults$nodesize <- round(defaults$nodesize * rows_per_subject)
  defaults$min.bucket <- round(defaults$min.bucket * rows_per_subject)
  count <- function(name, default = defaults[[name]], ...) {
    if (is.null(settings[[name]])) default else check_count(settings[[name]], name, ...)
  }
  depth <- count("max.depth", 0, least = 0, most = Inf)
  list(
    mtry = if (is.null(settings$mtry)) defaults$mtry else check_mtry(settings$mtry, length(names)),
    nodesize = count("nodesize", least = 0, most = Inf),
    maxnodes = count("maxnodes", most = Inf),
    max_depth = if (depth > 0) min(depth, limits$rows),
    min_bucket = count("min.bucket"),
    skip_constant = check_flag(settings$skip.constant, "skip.constant"),
    random_splits = check_split_rule(settings$splitrule, count("num.random.splits", most = 1e4),
                                     type),
    always = check_always(settings$always.split.variables, names),
    split_weights = check_split_weights(settings$split.select.weights, names),
    # Synthetic rows have the real ones' levels, so no level has a mean to learn.
    max_subset_levels = if (type == "unsupervised") {
      Inf
    } else {
      most_subset_levels[[1L + settings$classic]]
    }
  )
}

check_mtry <- function(mtry, predictors) {
  if (!is_number(mtry)) {
    abort("argument", "`mtry` must be one number from 1 to ", predictors, ".")
  }
  used <- min(max(round(as.double(mtry)), 1), predictors)
  if (mtry < 1 || mtry > predictors) {
    warn("`mtry` must be from 1 to ", predictors, ", so ", used, " is used.")
  }
  used
}

# The random splits of each candidate, or NULL for the best one. ranger names that by its criterion.
check_split_rule <- function(rule, count, type) {
  if (!is.null(rule)) {
    own <- switch(type, regression = "variance", survival = "logrank", "gini")
    rule <- check_choice(rule, "splitrule", c("best", own, "extratrees"))
  }
  if (identical(rule, "extratrees")) {
    return(if (is.null(count)) 1 else count)
  }
  if (isTRUE(count > 1)) {
    abort("argument", "`num.random.splits` needs `splitrule = \"extratrees\"`.")
  }
  NULL
}

# The variables' numbers from 0.
check_always <- function(always, names) {
  if (!length(always)) {
    return(NULL)
  }
  if (!is.character(always) || !all(always %in% names)) {
    abort("argument", "`always.split.variables` must name predictors, unlike ",
          enumerate(if (is.atomic(always)) setdiff(always, names) else class(always)), ".")
  }
  match(unique(always), names) - 1L
}

check_split_weights <- function(weights, names) {
  if (is.null(weights)) {
    return(NULL)
  }
  weights <- check_per_level(weights, "split.select.weights", names, each = "predictor")
  if (any(weights < 0) || !any(weights > 0)) {
    abort("argument", "`split.select.weights` must not be negative, and not all zero.")
  }
  weights / max(weights)
}
