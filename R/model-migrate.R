# Models of earlier format versions. Their trees are read as they are.

# Version 1 describes every predictor.
upgrade_forest <- function(forest) {
  if (forest$version == 1L && is.list(forest$schema)) {
    forest$schema$described <- seq_along(forest$schema$names)
    forest$version <- 2L
  }
  forest
}

# Versions 1 and 2, and randomForest's own models, have the fields without the sums behind them.
recover_sums <- function(fit) {
  unit <- fit$rforest$unit
  totals <- unname(fit$importance) / unit / unit * fit$ntree
  importance <- totals[, ncol(totals), drop = FALSE]
  if (!is.null(fit$importanceSD)) {
    columns <- if (is.null(fit$classes)) c(1L, 1L) else seq_len(ncol(totals) - 1L)
    errors <- unname(as.matrix(fit$importanceSD))[, columns, drop = FALSE] / unit / unit
    increases <- totals[, columns, drop = FALSE]
    importance <- cbind(importance, increases, errors^2 * fit$ntree^2 + increases^2 / fit$ntree)
  }
  line <- stored_bias_line(fit)
  row_sums <- function(predicted, counts) {
    if (is.numeric(predicted)) {
      matrix(replace((predicted - line[[1L]]) / line[[2L]] / unit * counts, counts == 0, 0))
    }
  }
  list(importance = importance, oob = row_sums(fit$predicted, fit$oob.times),
       test = row_sums(fit$test$predicted, fit$ntree))
}

# The share of pairs of events that must be tied for the risks of format 3 to be replaced.
max_tied_pairs <- 0.02

# Survival leaves of format 3 hold hazard steps, which the engine reads as product-limit curves.
# The steps do not say when rows entered, and the stored risks can be in reverse order under ties.
migrate_survival <- function(fit) {
  if (!is_format_3_survival(fit) || is.null(fit$forest)) {
    return(fit)
  }
  forest <- forest_of(fit)
  parts <- unclass(fit$forest)
  y <- unclass(fit$y)
  parts$lacks_risk_sets <- if (ncol(y) == 3L && (!nrow(y) || any(y[, 1L] >= forest$times[1L]))) TRUE
  if (has_misordered_risks(fit)) {
    forest$nodes <- parts$nodes <- run_engine(engine_migrate_risks, forest)
    fit <- rescore_out_of_bag(fit, forest)
  }
  fit$forest <- `class<-`(parts, class(fit$forest))
  fit$rforest$version <- format_version
  fit
}

is_format_3_survival <- function(fit) {
  identical(.subset2(fit, "type"), "survival") && identical(fit$rforest$version, 3L) &&
    is.matrix(fit$y)
}

has_misordered_risks <- function(fit) {
  if (!is_format_3_survival(fit)) {
    return(FALSE)
  }
  y <- unclass(fit$y)
  times <- y[y[, ncol(y)] == 1, ncol(y) - 1L]
  ties <- as.double(tabulate(match(times, times)))
  sum(ties * (ties - 1)) > max_tied_pairs * sum(ties) * (sum(ties) - 1)
}

rescore_out_of_bag <- function(fit, forest) {
  record <- fit$rforest
  if (is.null(record$leaf_ids)) {
    return(fit)
  }
  task <- task_of(fit$type)
  scoring <- new_scoring(task$for_engine(fit$y), NULL, record$out_of_bag, TRUE, record$leaf_ids)
  tally <- tally_rows(forest, new_placeholder_data(nrow(fit$y), forest$ncat), scoring)
  results <- task$results(tally, fit$y, fit, names(fit$predicted), "OOB")
  fit[names(results)] <- results
  fit$rforest$sums$oob <- tally$sums
  fit
}

# The predictors of rows whose leaves are already known, and so are never read.
new_placeholder_data <- function(rows, ncat) {
  list(values = rep(list(integer(rows)), length(ncat)), rows = rows, ncat = ncat)
}
