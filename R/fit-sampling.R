# Checks how rows are drawn for each tree: `replace`, `sampsize`, `strata`, `weights` and `groups`.
# What is drawn is a unit: a row, or a whole group of rows.

sampling_plan <- function(settings, frame, y, rows) {
  replace <- check_flag(settings$replace, "replace")
  weights <- frame$extras$weights
  if (!is.null(weights)) {
    weights <- check_weights(weights, "weights", rows)
  }
  # `randomForest()` draws rows by their weights. `rforest()` draws evenly, and then weighs them.
  row_weights <- new_row_weights(if (!settings$classic) weights, frame$multiplicities)
  weights <- if (settings$classic) weights
  strata <- if (length(settings$sampsize) > 1L) {
    check_strata(frame, y, rows)
  } else {
    check_no_strata(frame, settings$classic)
  }
  groups <- check_groups(frame$extras$groups, rows)
  units <- rows
  if (!is.null(groups)) {
    units <- max(groups)
    weights <- per_group(weights, groups, "`weights`")
    strata <- per_group(strata, groups, "With a `sampsize` for each stratum or class, that")
  }
  population <- units
  if (any(row_weights == 0)) {
    unit_codes <- if (is.null(groups)) seq_len(rows) else groups
    is_eligible <- sum_by_code(unit_codes, units, row_weights) > 0
    weights <- is_eligible * if (is.null(weights)) 1 else weights
    population <- sum(is_eligible)
  }
  eligible <- if (is.null(weights)) units else sum(weights > 0)
  if (is.null(strata)) {
    default <- if (replace) population else ceiling(0.632 * eligible)
    draws <- settings$sampsize
    draws <- if (is.null(draws)) default else check_count(draws, "sampsize", most = Inf)
  } else {
    draws <- stratified_draws(settings$sampsize, strata, frame)
    eligible <- tabulate(if (is.null(weights)) strata else strata[weights > 0], nlevels(strata))
  }
  if (any(draws > if (replace) ifelse(eligible > 0, Inf, 0) else eligible)) {
    abort("argument", "`sampsize` asks for ", enumerate(draws, ""),
          if (is.null(groups)) " rows" else " groups", ", but ", enumerate(eligible, ""),
          " can be drawn", if (!replace) " without replacement", ".")
  }
  # The synthetic rows of an unsupervised forest are drawn as the real ones are.
  copies <- 1 + is.null(y)
  check_limit(sum(draws) * (rows / units), "draws in `sampsize`", limits$rows / copies)
  list(replace = replace, units = units * copies, draws = draws * copies,
       strata = if (!is.null(strata)) rep(as.integer(strata) - 1L, copies),
       weights = rep(weights, copies), row_weights = rep(row_weights, copies),
       groups = if (!is.null(groups)) c(groups, if (copies > 1) groups + units) - 1L)
}

check_no_strata <- function(frame, classic) {
  strata <- frame$extras$strata
  # The classes are the default strata, so naming them changes nothing.
  is_default <- is.atomic(strata) && identical(as.character(strata), as.character(frame$y))
  if (!is.null(strata) && !is_default) {
    slip(classic, "`strata` has no effect unless `sampsize` has a value for each stratum.")
  }
  NULL
}

check_strata <- function(frame, y, rows) {
  given <- frame$extras$strata
  if (is.null(given) && !is.factor(y)) {
    abort("argument", "`sampsize` has several values, so it needs `strata` or classes.")
  }
  if (is.null(given)) y else factor(check_per_row(given, "strata", rows))
}

check_per_row <- function(values, name, rows) {
  if (!is.atomic(values) || length(values) != rows || anyNA(values)) {
    abort("argument", "`", name, "` must have a value for each of the ", rows, " rows.",
          if (is.character(values) && length(values) == 1L) " Write a column's name bare.")
  }
  if (inherits(values, "integer64")) as.character(values) else base_column(values, enumerate(name))
}

stratified_draws <- function(sampsize, strata, frame) {
  given <- frame$extras$strata
  draws <- floor(check_per_level(sampsize, "sampsize", levels(strata),
                                 levels(if (is.null(given)) frame$y else given),
                                 if (is.null(given)) "class" else "stratum"))
  if (any(draws < 0) || sum(draws) < 1) {
    abort("argument", "`sampsize` must not be negative, and must draw at least one row.")
  }
  draws
}

# Groups are numbered as the rows show them, so that no tree depends on their labels.
check_groups <- function(groups, rows) {
  if (is.null(groups)) {
    return(NULL)
  }
  groups <- check_per_row(groups, "groups", rows)
  groups <- if (is_text(groups)) learn_labels(as.factor(groups), "`groups`")$codes else groups
  groups <- match(groups, unique(groups))
  if (max(groups) < 2L) {
    abort("argument", "`groups` must have at least two groups.")
  }
  groups
}

per_group <- function(values, groups, what) {
  first <- values[!duplicated(groups)]
  if (any(first[groups] != values)) {
    abort("argument", what, " must be the same for all rows of a group, since `groups` are drawn ",
          "whole.")
  }
  first
}
