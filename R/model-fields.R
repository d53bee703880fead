# Builds the model object. Its `rforest` record holds the settings and the raw sums, and
# randomForest's fields are derived from those.

format_version <- 4L

# The parts of a plan that say how trees grow, without those that have a value for each row.
recorded_settings <- c("mtry", "nodesize", "maxnodes", "max_depth", "min_bucket", "skip_constant",
                       "random_splits", "always", "split_weights", "max_subset_levels",
                       "probability", "class_weights", "weighted", "replace", "draws", "units",
                       "permutations")

new_model <- function(job, trees) {
  fields <- task_of(job$type)$fields
  fit <- stats::setNames(vector("list", length(fields)), fields)
  fit[c("call", "type", "mtry", "y")] <- list(quote(rforest()), job$type, job$plan$mtry, job$y)
  if (is.null(dim(job$y)) && !is.null(job$y)) {
    names(fit$y) <- job$y_names
  }
  fit$classes <- switch(job$type, classification = levels(job$y), unsupervised = c("1", "2"))
  fit$rforest <- list(
    version = format_version, seed = job$plan$seed, unit = job$plan$unit, cutoff = job$plan$cutoff,
    stream = if (is.null(job$earlier)) stream_version else job$earlier$rforest$stream,
    settings = job$plan[recorded_settings], keep = job$keep, checksum = trees$checksum,
    test_y = job$test$y
  )
  fit$rforest$weights <- job$plan$row_weights
  fit$rforest$frequencies <- job$frequencies
  if (job$keep$forest) {
    fit$rforest$groups <- job$plan$groups
    fit$forest <- new_forest(job$plan, job$schema, missing = job$missing, sized = TRUE)
    fit$forest$lacks_risk_sets <- job$earlier$forest$lacks_risk_sets
  }
  fit <- fill_model(fit, trees, job$schema$names, job$data$row_names, job$test$row_names,
                    job$threads)
  if (job$keep$proximity) {
    fit <- with_proximities(fit, job, trees)
  }
  fit$na.action <- job$omitted
  collapse_copies(`class<-`(fit, c("rforest", "randomForest")))
}

with_proximities <- function(fit, job, trees) {
  row_names <- job$data$row_names
  bags <- if (job$keep$oob_prox) trees$out_of_bag
  fit$proximity <- proximity_matrix(trees$leaves, row_names, job$threads, bags)
  if (!is.null(job$test)) {
    all_names <- if (!is.null(row_names)) c(job$test$row_names, row_names)
    fit$test$proximity <- proximity_matrix(rbind(trees$test_leaves, trees$leaves), all_names,
                                           job$threads, first = job$test$rows)
  }
  fit
}

# Sets every field that follows from a set of trees and their tallies. Without a tally `oob`, the
# fields about training rows stay as they are.
fill_model <- function(fit, trees, predictors, row_names, test_names, threads = NULL) {
  task <- task_of(fit$type)
  record <- fit$rforest
  record[c("version", "out_of_bag", "leaf_ids", "leaf_rows", "sorted_y", "sums")] <- list(
    format_version, trees$out_of_bag, trees$leaf_ids, trees$leaf_rows,
    if (!is.null(trees$leaf_rows)) sort(unname(fit$y)),
    raw_sums(trees, length(predictors), fit$classes, isTRUE(record$settings$weighted))
  )
  record$leaves <- NULL
  fit[c("rforest", "ntree")] <- list(record, as.double(length(trees$ends)))
  fields <- importance_fields(fit, trees, predictors, row_names)
  if (!is.null(trees$oob)) {
    if (record$keep$correction) {
      fit$coefs <- bias_line(fit$y, trees$oob, record$unit)
    }
    times <- trees$oob$counts
    fields <- c(fields, task$results(trees$oob, fit$y, fit, row_names, "OOB"),
                list(oob.times = if (is.null(fit$classes)) times else as.double(times)))
  }
  fields[c("inbag", "test", "forest")] <- list(
    if (!is.null(trees$inbag)) `rownames<-`(trees$inbag, row_names),
    if (!is.null(trees$test)) {
      c(task$results(trees$test, record$test_y, fit, test_names, "Test"), list(proximity = NULL))
    },
    if (!is.null(trees$nodes)) with_trees(fit$forest, trees)
  )
  fit[names(fields)] <- fields
  fit$rforest$calibration <- if (!is.null(trees$leaf_rows)) calibrate_quantiles(fit, threads)
  fit
}

importance_fields <- function(fit, trees, predictors, row_names) {
  # The unit's square may overflow where the result does not.
  unscale <- function(values) values * fit$rforest$unit * fit$rforest$unit
  means <- importance_means(fit$rforest$sums$importance, fit$ntree, fit$classes)
  titles <- task_of(fit$type)$importance_names(fit$classes)
  importance <- unscale(cbind(means$increase, means$impurity))
  if (is.null(means$error)) titles <- titles[length(titles)]
  dimnames(importance) <- list(predictors, titles)
  fields <- list(importance = importance, importanceSD = NULL, localImportance = NULL)
  if (!is.null(means$error)) {
    error <- `dimnames<-`(unscale(means$error), list(predictors, titles[-length(titles)]))
    fields$importanceSD <- if (ncol(error) == 1L) stats::setNames(c(error), predictors) else error
  }
  if (!is.null(trees$local)) {
    times <- rep(pmax(trees$oob$counts, 1), each = length(predictors))
    fields$localImportance <- unscale(trees$local / times)
    dimnames(fields$localImportance) <- list(predictors, row_names)
  }
  fields
}

# From the sums over the trees: the mean fall in `impurity`, and any mean `increase` in loss with
# its standard `error`. Without classes, the one class's increase is also the overall one.
importance_means <- function(sums, ntree, classes) {
  means <- sums / ntree
  if (ncol(means) == 1L) {
    return(list(impurity = means))
  }
  columns <- seq_len(length(classes) + 1L)
  increase <- means[, 1L + columns, drop = FALSE]
  variance <- means[, (ncol(means) + 1L) / 2L + columns, drop = FALSE] - increase^2
  list(impurity = means[, 1L], increase = increase, error = sqrt(variance * (variance > 0) / ntree))
}

# The proximity of the first `first` rows of `leaves` to all of them.
proximity_matrix <- function(leaves, row_names, threads, out_of_bag = NULL, first = nrow(leaves)) {
  request <- list(leaves = leaves, out_of_bag = out_of_bag, first = first)
  proximity <- run_engine(engine_proximity, request, threads = threads)
  dimnames(proximity) <- list(row_names[seq_len(first)], row_names)
  proximity
}
