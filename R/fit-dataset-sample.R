# Grows trees on one sample of a dataset, here or on a worker.
#
# The scored rows come first in the engine's table. No tree can draw those that the sample lacks,
# so their leaves are found with those of the other out-of-bag rows.

grow_on_sample <- function(task, work) {
  sample <- in_stage(0, 0.3, read_sample(work, task$seed))
  # What is left of reading would otherwise add to the engine's memory.
  if (sample$data$rows > most_scored_rows) gc()
  rows <- sample$data$rows
  size <- max(rows_per_batch / rows, 8 * check_threads(work$threads))
  ranges <- split_range(task$range, ceiling(diff(task$range) / size))
  trees <- join_trees(in_stage(0.3, 1, in_steps(ranges, function(range) {
    trees <- grow_trees(range, sample$data, sample$plan, work$threads)
    about_first_rows(trees, NROW(work$y), rows)
  })))
  trees$importance <- trees$importance *
    (sample$plan$unit / work$plan$unit)^importance_powers(nrow(trees$importance))
  trees$checksum <- NULL
  trees$times <- sample$plan$times
  trees
}

# The powers of the response's unit in the sums: the later half of the increases are their squares.
importance_powers <- function(count) {
  ifelse(seq_len(count) > (count + 1L) / 2L, 4, 2)
}

# The engine's `data` and `plan`.
read_sample <- function(work, seed) {
  sampling <- work$sampling
  model <- sampling$model
  drawn <- sample_positions(seed, sampling$rows, sampling$size)
  scored <- sampling$positions
  at <- pmax(findInterval(scored, drawn), 1L)
  is_drawn <- drawn[at] == scored
  others <- drawn[replace(rep(TRUE, length(drawn)), at[is_drawn], FALSE)]
  frame <- read_rows(sampling$source, lapply(list(scored, others), create_position_selector))
  variables <- model_variables(model, frame)
  kept <- replace(kept_rows(model, variables), seq_along(scored), TRUE)
  weights <- variables[["(weights)"]][kept]
  if (!all(kept)) {
    frame <- new_frame(lapply(frame, take_rows, kept), names(frame), sum(kept))
  }
  data <- engine_rows(work$schema, frame, sampling$source$name)[c("values", "rows", "ncat")]
  if (!work$missing && anyNA(data$values, recursive = TRUE)) {
    abort_missing(data$values, work$schema$names, sampling$source$name)
  }
  y <- encode_response(work$y, formula_response(work$schema$formula, frame), data$rows,
                       model$labels[[1L]], work$schema$response)
  in_sample <- c(is_drawn, rep(TRUE, data$rows - length(scored)))
  list(data = data, plan = sample_plan(work, y, in_sample, weights))
}

sample_plan <- function(work, y, in_sample, weights) {
  plan <- work$plan
  eligible <- in_sample
  if (!is.null(weights)) {
    weights <- check_row_numbers(weights, "weights", length(in_sample))
    eligible <- eligible & weights > 0
    if (!is.null(plan$row_weights)) {
      plan$row_weights <- weights / work$sampling$weight_unit
      weights <- as.double(weights > 0)
    }
    weights <- weights / max(weights)
  }
  if (!any(eligible)) {
    abort("argument", "A sample has no row that can be drawn. Raise `sampsize`.")
  }
  draws <- sample_draws(work$sampling, plan$replace, sum(if (plan$replace) in_sample else eligible))
  strata <- if (!all(in_sample)) as.integer(!in_sample)
  plan[c("units", "draws", "strata", "weights", "leaf_ids")] <-
    list(length(in_sample), c(draws, if (!is.null(strata)) 0), strata, weights, work$scores)
  if (work$type == "regression") {
    plan[c("y", "unit")] <- list(y, response_unit(y))
  } else if (work$type == "survival") {
    plan[c("y", "times")] <- rank_times(y)[c("lifetimes", "times")]
  } else {
    plan$y <- as.integer(y)
    if (!is.null(plan$class_weights)) {
      totals <- sum_by_code(plan$y[in_sample], plan$nclass, plan$row_weights[in_sample])
      plan$class_weights <- compute_class_weights(work$sampling$priors, totals)
    }
  }
  plan
}

# Each sample numbers its own event times. `samples` has the `times` and `tree_count` of each set of
# trees. Returns the `nodes` numbered by the union of the `times`.
unify_times <- function(forest, samples) {
  times <- sort(unique(unlist(lapply(samples, `[[`, "times"))))
  last_trees <- cumsum(vapply(samples, `[[`, 0, "tree_count"))
  parts <- Map(function(sample, last_tree) {
    trees <- select_packed_trees(forest, last_tree - sample$tree_count + seq_len(sample$tree_count))
    renumber_times(replace(forest, c(names(trees), "times"), c(trees, sample["times"])), times)
  }, samples, last_trees)
  list(nodes = run_engine(engine_join_bytes, list(parts = parts)), times = times)
}

sample_draws <- function(sampling, replace, rows) {
  if (replace || sampling$is_given) as.double(rows) else ceiling(0.632 * rows)
}

# Cuts the trees' bags and leaves down to the `first` of their `rows`.
about_first_rows <- function(trees, first, rows) {
  bags <- matrix(trees$out_of_bag, ceiling(rows / 8))
  own <- bags[seq_len(ceiling(first / 8)), , drop = FALSE]
  own[nrow(own), ] <- own[nrow(own), ] & as.raw(2^((first - 1) %% 8 + 1) - 1)
  trees$out_of_bag <- c(own)
  if (!is.null(trees$leaf_ids)) {
    ones <- colSums(matrix(as.integer(rawToBits(as.raw(0:255))), 8L))
    count <- function(bytes) colSums(matrix(ones[as.integer(bytes) + 1L], nrow(bytes)))
    all <- count(bags)
    trees$leaf_ids <- trees$leaf_ids[sequence(count(own), from = cumsum(all) - all + 1)]
  }
  trees
}
