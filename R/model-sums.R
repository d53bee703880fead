# The raw sums behind a model's fields, in the unit of its response.

# Votes are not stored a second time: with many classes they outweigh the trees, and their shares
# lose nothing. Masses equal the counts of trees unless the forest `is_weighted`.
raw_sums <- function(trees, predictors, classes, is_weighted = FALSE) {
  request <- list(vars = trees$vars, importance = trees$importance, count = predictors)
  list(importance = run_engine(engine_total_importance, request, threads = 1),
       oob = if (is.null(classes)) trees$oob$sums, test = if (is.null(classes)) trees$test$sums,
       masses = if (is_weighted) list(oob = trees$oob$masses, test = trees$test$masses))
}

sums_of <- function(fit) {
  if (is.null(fit$rforest$sums)) recover_sums(fit) else fit$rforest$sums
}

# The model's trees as a set, in which each variable has one entry for all of them.
trees_of <- function(fit) {
  record <- fit$rforest
  forest <- if (!is.null(fit$forest)) forest_of(fit)
  importance <- sums_of(fit)$importance
  ends <- if (is.null(forest)) seq_len(fit$ntree) else forest$ends
  trees <- list(nodes = forest$nodes, ends = ends,
                inbag = fit$inbag, out_of_bag = record$out_of_bag, leaf_ids = record$leaf_ids,
                leaf_rows = leaf_rows_of(fit), vars = seq_len(nrow(importance)) - 1L,
                importance = t(importance), checksum = record$checksum)
  if (!is.null(fit$localImportance)) {
    trees$local <- fit$localImportance / record$unit / record$unit *
      rep(fit$oob.times, each = nrow(importance))
  }
  trees
}

has_oob <- function(fit) {
  !is.null(fit$oob.times)
}

oob_tally <- function(fit) {
  tally_of(fit, "oob", fit$votes, as.integer(fit$oob.times))
}

test_tally <- function(fit) {
  tally_of(fit, "test", fit$test$votes, as.integer(fit$ntree * !is.na(fit$test$predicted)))
}

tally_of <- function(fit, rows, votes, counts) {
  stored <- fit$rforest[["sums"]]
  masses <- if (is.list(stored) && is.list(stored$masses)) stored$masses[[rows]]
  has_integer_votes <- is.null(masses) && !has_probabilities(fit)
  tally <- list(counts = counts, masses = as.double(if (is.null(masses)) counts else masses))
  if (is.null(fit$classes)) {
    return(c(list(sums = sums_of(fit)[[rows]]), tally))
  }
  sums <- unname(unclass(votes))
  sums <- sums / rowSums(sums) * tally$masses
  sums[counts == 0L, ] <- 0
  c(list(sums = if (has_integer_votes) round(sums) else sums), tally)
}

# Stops unless the model's trees give its own out-of-bag predictions on these rows.
check_same_data <- function(fit, data, y, ...) {
  if (is_collapsed(fit) && data$rows == NROW(fit$y) && NROW(y) == data$rows) {
    index <- get_copy_index(fit$rforest$frequencies)
    return(check_same_data(expand_copies(fit), select_data_rows(data, index),
                           select_rows(y, index), ...))
  }
  forest <- forest_of(fit)
  same <- identical(data$ncat, forest$ncat) &&
    identical(response_values(y), response_values(fit$y)) &&
    ceiling(data$rows / 8) * fit$ntree == length(fit$rforest$out_of_bag)
  if (same && has_oob(fit)) {
    own <- oob_tally(fit)
    sums <- tally_rows(forest, data, new_scoring(out_of_bag = fit$rforest$out_of_bag))$sums
    # Sums that were recovered from corrected predictions have lost digits.
    line <- stored_bias_line(fit)
    scale <- own$masses * max(1, (1 + abs(line[[1L]]) / fit$rforest$unit) / abs(line[[2L]]))
    same <- identical(dim(sums), dim(own$sums)) && all(abs(own$sums - sums) <= 1e-12 * scale)
  }
  if (!isTRUE(same)) {
    abort("argument", ..., if (!is.null(dataset_record(fit))) {
      " Of a dataset, the forest knows only the rows that `names(predict(fit))` numbers."
    })
  }
}

response_values <- function(y) {
  if (is.factor(y)) as.character(y) else as.vector(unclass(y))
}
