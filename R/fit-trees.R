# Grows a job's trees and scores them.
#
# A set of trees is a list whose parts simply join end to end: the packed `nodes` and their `ends`,
# the `out_of_bag` bits with those rows' `leaf_ids`, a column of `inbag` and `leaves` for each tree,
# and, for each use of a variable by a tree, one of `vars` (from 0) and a column of `importance`:
# the gain, any increases in loss and their squares. `leaf_rows` has an element for each tree.
# `local` is a total, and `checksum` names the rows.

# Trees that are not kept are grown about this many rows at a time.
rows_per_batch <- 2^25

# `grow` makes a list of sets of trees from one of the `batches` and the out-of-bag tally so far.
grow_forest <- function(job, batches = tree_batches(job, sum(job$earlier$ntree)),
                        grow = if (is.null(job$cluster)) grow_here else cluster_grower(job)) {
  if (!is.null(job$cluster)) {
    # The defaults must see the threads of a worker.
    force(batches)
    force(grow)
    job$threads <- master_threads(job$cluster, job$threads)
  }
  tallies <- list()
  # The responses as the engine scores them.
  job$targets <- list(oob = if (!is.null(job$y)) job$plan$y,
                      test = task_of(job$type)$for_engine(job$test$y))
  score <- function(trees) {
    tallies <<- score_trees(job, trees, tallies)
    trace_errors(job, tallies, length(trees$ends))
    slim_trees(job, trees)
  }
  earlier <- if (!is.null(job$earlier)) list(score(earlier_trees(job)))
  parts <- in_steps(batches, function(batch) {
    sets <- in_stage(0, 0.93, grow(batch, job, tallies$oob))
    # Each tally of survival trees ends with a concordance, which costs more than to join them.
    if (job$type == "survival") {
      sets <- list(join_trees(sets, job$threads))
    }
    in_stage(0.93, 1, lapply(sets, score))
  })
  if (job$type == "survival") {
    tallies <- lapply(tallies, without_batch_ends)
  }
  c(join_trees(c(earlier, unlist(parts, recursive = FALSE)), job$threads), tallies)
}

grow_here <- function(range, job, before) {
  scoring <- if (job$keep$oob) new_oob_scoring(job, before) else list()
  list(grow_trees(range, job$data[c("values", "rows", "ncat")], job$plan, job$threads, scoring))
}

# Keeps the concordance after 1, 2, 3, 4, 6, 8, 12 ... trees and the last, however they were grown.
without_batch_ends <- function(tally) {
  count <- NROW(tally$losses)
  if (count > 0L) {
    tally$losses[-c(count, outer(c(1, 3), 2^(0:log2(count)))), ] <- NaN
  }
  tally
}

# Ranges of tree indices from 0, each without its end.
tree_batches <- function(job, first) {
  if (!is.null(job$cluster)) {
    return(split_range(first + c(0, job$ntree), count_rounds(job)))
  }
  if (job$trace == 0 && job$keep$forest) {
    return(list(first + c(0, job$ntree)))
  }
  size <- max(min(rows_per_batch %/% job$data$rows, if (job$trace > 0) job$ntree %/% 10),
              8 * check_threads(job$threads))
  lapply(seq.int(0, job$ntree - 1, by = size), function(from) {
    first + c(from, min(from + size, job$ntree))
  })
}

# At most `count` ranges of about equal length.
split_range <- function(range, count) {
  count <- min(count, diff(range))
  marks <- range[[1L]] + round(diff(range) * (0:count) / count)
  Map(c, marks[-length(marks)], marks[-1L])
}

# With a `scoring`, the trees come with their tally as `oob`. Importance has done most of that work.
grow_trees <- function(range, data, plan, threads, scoring = list()) {
  plan <- c(plan, from = range[[1L]], to = range[[2L]])
  run_engine(engine_grow, data, plan, scoring, threads = threads)
}

# The trees as the engine reads them.
trees_for_engine <- function(job, trees) {
  plan <- job$plan
  list(nodes = trees$nodes, ends = trees$ends, nclass = plan$nclass, times = plan$times,
       unit = plan$unit, seed = plan$seed, cutoff = plan$cutoff, weighted = plan$weighted)
}

score_trees <- function(job, trees, before) {
  forest <- trees_for_engine(job, trees)
  oob <- trees$oob
  if (is.null(oob) && job$keep$oob) {
    scoring <- new_oob_scoring(job, before$oob, trees$out_of_bag, leaf_ids = trees$leaf_ids)
    oob <- tally_rows(forest, job$data, scoring, job$threads)
  }
  oob$row_weights <- if (!is.null(oob)) job$plan$row_weights
  test <- if (!is.null(job$test)) {
    mask <- get_test_mask(job$test, length(trees$ends))
    tally_rows(forest, job$test, new_scoring(job$targets$test, before$test, mask), job$threads)
  }
  list(oob = join_curves(before$oob, oob), test = join_curves(before$test, test))
}

# A tally continues from the one `before`, and with a response `y` it keeps the running error.
new_scoring <- function(y = NULL, before = NULL, out_of_bag = NULL, keep_sums = TRUE,
                        leaf_ids = NULL, row_weights = NULL) {
  list(y = y, row_weights = row_weights, out_of_bag = out_of_bag, sums = before$sums,
       counts = before$counts, masses = before$masses, keep_sums = keep_sums, leaf_ids = leaf_ids,
       trees_before = NROW(before$losses))
}

new_oob_scoring <- function(job, ...) {
  y <- job$targets$oob
  new_scoring(y, ..., row_weights = if (!is.null(y)) job$plan$row_weights)
}

# The parts of a tally that add up over trees. A row's prediction is `sums / masses`.
summed_parts <- c("sums", "counts", "masses")

add_tallies <- function(left, right) {
  Map(`+`, left[summed_parts], right[summed_parts])
}

# Each row's `summed_parts` and `winners`, with the `losses` and weight `scored` after each tree.
tally_rows <- function(forest, data, scoring, threads = NULL) {
  run_scoring(engine_tally, forest, data, scoring = scoring, threads = threads)
}

# The same for a `tally` that is added up already, with the losses as one row.
score_tally <- function(fit, tally, y = NULL, cutoff = fit$rforest$cutoff, row_weights = NULL) {
  model <- list(nclass = length(cutoff), times = if (fit$type == "survival") 0, cutoff = cutoff,
                unit = fit$rforest$unit, seed = fit$rforest$seed)
  run_scoring(engine_score, model, scoring = new_scoring(y, tally, row_weights = row_weights))
}

# Classes that only the response has are scored, but have no column of sums.
run_scoring <- function(routine, model, ..., scoring, threads = NULL) {
  if (nlevels(scoring$y) <= model$nclass) {
    return(run_engine(routine, model, ..., scoring, threads = threads))
  }
  if (!is.null(scoring$sums)) {
    extra <- matrix(0, nrow(scoring$sums), nlevels(scoring$y) - model$nclass)
    scoring$sums <- cbind(scoring$sums, extra)
  }
  tally <- run_engine(routine, with_classes_of(model, scoring$y), ..., scoring, threads = threads)
  tally$sums <- tally$sums[, seq_len(model$nclass), drop = FALSE]
  tally
}

join_curves <- function(before, tally) {
  if (!is.null(before)) {
    tally$losses <- rbind(before$losses, tally$losses)
    tally$scored <- rbind(before$scored, tally$scored)
  }
  tally
}

leaf_numbers <- function(forest, data, threads = NULL) {
  run_engine(engine_leaf_numbers, forest, data, threads = threads)
}

# Takes what is still needed from the trees, and drops them if they are not to be kept.
slim_trees <- function(job, trees) {
  forest <- trees_for_engine(job, trees)
  if ((job$keep$proximity || job$keep$quantiles) && is.null(trees[["leaves"]])) {
    trees$leaves <- leaf_numbers(forest, job$data, job$threads)
  }
  if (job$keep$quantiles) {
    weights <- compute_row_weights(job$plan)
    trees$leaf_rows <- new_leaf_rows(forest, trees$leaves, job$y, weights, job$threads)
    trees$leaves <- if (job$keep$proximity) trees$leaves
  }
  if (job$keep$proximity && !is.null(job$test)) {
    trees$test_leaves <- leaf_numbers(forest, job$test, job$threads)
  }
  trees$oob <- NULL
  if (!job$plan$leaf_ids) {
    trees$leaf_ids <- NULL
  }
  if (!job$keep$forest) {
    trees$nodes <- NULL
    trees$out_of_bag <- if (job$keep$proximity) trees$out_of_bag
  }
  trees
}

# A part is kept if every set has it.
join_trees <- function(sets, threads = 1) {
  if (length(sets) == 1L) {
    return(sets[[1L]])
  }
  join <- function(name, how) {
    parts <- lapply(sets, `[[`, name)
    if (!any(vapply(parts, is.null, NA))) do.call(how, parts)
  }
  ends <- lapply(sets, `[[`, "ends")
  starts <- cumsum(c(0, vapply(ends, max, 0)))
  join_bytes <- function(...) {
    run_engine(engine_join_bytes, list(parts = list(...)), threads = threads)
  }
  joins <- list(nodes = join_bytes, out_of_bag = join_bytes, leaf_ids = c, vars = c,
                importance = join_importance, inbag = cbind, leaves = cbind, test_leaves = cbind,
                leaf_rows = c, checksum = function(...) ..1,
                local = function(...) Reduce(`+`, list(...)))
  c(Map(join, names(joins), joins), list(ends = unlist(Map(`+`, ends, starts[seq_along(ends)]))))
}

# Increases in loss are kept if every set has them.
join_importance <- function(...) {
  shared <- seq_len(min(vapply(list(...), nrow, 0L)))
  do.call(cbind, lapply(list(...), function(sums) sums[shared, , drop = FALSE]))
}
