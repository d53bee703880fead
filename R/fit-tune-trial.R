# One trial of `tuneForest()`: a small forest, and the loss that a full one would have.

# A function of the settings and a number of trees, which gives the projected loss.
trial_runner <- function(job) {
  plan <- job$plan
  # Other bags than the final forest's keep its error from sharing the trials' luck.
  plan[c("seed", "inbag", "local", "leaf_ids", "permutations")] <-
    list(bitwXor(plan$seed, 1L), FALSE, FALSE, FALSE, 0)
  data <- job$data[c("values", "rows", "ncat")]
  weights <- loss_weights(plan, data$rows)
  loss_of <- if (job$type == "survival") concordance_loss(plan) else squared_loss(plan, weights)
  function(settings, trees) {
    plan <- with_settings(plan, settings)
    halves <- in_steps(list(c(0, trees / 2), c(trees / 2, trees)), function(range) {
      grow_trees(range, data, plan, job$threads, new_scoring())$oob
    })
    projected_loss(halves, loss_of, weights, job$ntree)
  }
}

# A row counts in the loss as much as it does in the trees.
loss_weights <- function(plan, rows) {
  weights <- if (is.null(plan$weights)) rep(1, plan$units) else plan$weights
  if (!is.null(plan$strata)) {
    totals <- stats::ave(weights, plan$strata, FUN = sum)
    weights <- ifelse(weights > 0, weights / totals * plan$draws[plan$strata + 1L], 0)
  }
  if (!is.null(plan$groups)) {
    weights <- weights[plan$groups + 1L]
  }
  if (!is.null(plan$row_weights)) {
    weights <- weights * plan$row_weights
  }
  if (is.null(plan$class_weights)) weights else weights * plan$class_weights[plan$y]
}

# The mean of k trees has the loss a + b / k. Two halves and their union give two points of that.
projected_loss <- function(halves, loss_of, weights, ntree) {
  whole <- add_tallies(halves[[1L]], halves[[2L]])
  scored <- which(halves[[1L]]$counts > 0L & halves[[2L]]$counts > 0L & weights > 0)
  if (!length(scored)) {
    abort("argument", "Too few rows are out of bag to tune by. Lower `sampsize`.")
  }
  tallies <- c(halves, list(whole))
  losses <- vapply(tallies, loss_of, 0, scored)
  inverse <- vapply(tallies, function(tally) {
    stats::weighted.mean(1 / tally$counts[scored], weights[scored])
  }, 0)
  slope <- (mean(losses[1:2]) - losses[[3L]]) / (mean(inverse[1:2]) - inverse[[3L]])
  losses[[3L]] + max(slope, 0) * (1 / ntree - inverse[[3L]])
}

# The mean squared error in the plan's unit, or the Brier score.
squared_loss <- function(plan, weights) {
  truth <- if (plan$nclass > 0) seq_along(plan$y) + (plan$y - 1) * length(plan$y)
  function(tally, scored) {
    means <- tally$sums / tally$masses
    losses <- if (is.null(truth)) {
      (means - plan$y / plan$unit)^2
    } else {
      (rowSums(means * means) + 1) / 2 - means[truth]
    }
    stats::weighted.mean(losses[scored], weights[scored])
  }
}

concordance_loss <- function(plan) {
  model <- list(type = "survival", rforest = plan[c("unit", "seed")])
  function(tally, scored) {
    tally$sums[-scored] <- NaN
    score_tally(model, tally, plan$y, row_weights = plan$row_weights)$losses[[1L]]
  }
}
