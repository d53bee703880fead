#' Test which predictors matter
#'
#' Gives each predictor a p-value for the hypothesis that it is noise: unrelated to the response and
#' to the predictors that matter.
#'
#' Small forests are grown with the settings of `fit`, on the predictors together with a shuffled
#' copy of them. A predictor that is noise then earns as much impurity importance as its copy,
#' whatever its type, its number of levels or its missing values, and however strong the other
#' predictors are. Each forest has a new shuffle, and the copies' importances give the null
#' distribution. With `groups`, each group copies another of similar size. Rows that the other
#' has no counterpart for are left out of that forest.
#'
#' A predictor that only stands in for another, by being correlated with it, is not noise and can
#' have a small p-value. No p-value is below `1 / (permutations + 1)`, so raise `permutations`
#' before you adjust many of them with [p.adjust()].
#'
#' @param fit A forest with a response, which has kept its trees.
#' @param data The training data, or the predictors `x`. Other data are an error.
#' @param permutations The number of shuffles, each with its own forest.
#' @param ntree The trees of each forest.
#' @param weights,strata,groups Those of the fit. By default, what its call names is looked up in
#'   `data` and then where `importanceTest()` is called. Give them if they are in neither place.
#'   A forest from [rforest()] stores its `weights`, and those are used.
#' @param num.threads The threads to use. See [rforest-limits].
#' @return A data frame with a row for each predictor, which [plot()][plot.rforest_importance_test]
#'   draws. `importance` is the predictor's impurity importance less that of its copies, so noise
#'   scores about zero (Nembrini, König and Wright, 2018). `p.value` is one-sided.
#' @references
#' Nembrini, König and Wright (2018). The revival of the Gini importance? *Bioinformatics* 34,
#' 3711-3718.
#' @seealso [importance()], [shuffleImportance()]
#' @examples
#' set.seed(1)
#' flowers <- cbind(iris, noise = rnorm(150), label = sample(letters, 150, replace = TRUE))
#' test <- importanceTest(rforest(Species ~ ., flowers), flowers)
#' test
#' plot(test)
#' @export
importanceTest <- function(fit, data, permutations = 50, ntree = NULL, weights, strata, groups,
                           num.threads = NULL) {
  fit <- as_model(fit, "fit")
  if (missing(data) || is.null(fit$y)) {
    abort("argument", "`importanceTest()` needs a forest with a response, and `data`.")
  }
  permutations <- check_count(permutations, "permutations", least = 10, most = 1e6)
  ntree <- if (is.null(ntree)) max(ceiling(fit$ntree / 5), 10) else ntree
  ntree <- check_count(ntree, "ntree", least = 2, most = limits$trees)
  extras <- as.list(fit$call)[among(sampling_extras, names(fit$call))]
  given <- as.list(match.call())
  extras[among(sampling_extras, names(given))] <- given[among(sampling_extras, names(given))]
  job <- recovered_job(fit, data, extras, parent.frame(), num.threads)
  gains <- gains_with_copies(job, permutations, ntree)
  importance <- rowMeans(gains$real - gains$copies) * job$plan$unit * job$plan$unit
  structure(data.frame(importance, p.value = copy_p_values(gains), row.names = job$names),
            class = c("rforest_importance_test", "data.frame"))
}

# Matrices of predictors by forests: the mean gain in a tree of the `real` predictors and of their
# `copies`, and the `tree_variance` of the latter, which is due to the finite number of trees.
gains_with_copies <- function(job, permutations, ntree) {
  count <- length(job$data$ncat)
  plan <- job$plan
  plan[c("mtry", "always", "split_weights")] <- list(
    2 * plan$mtry, if (length(plan$always)) c(plan$always, plan$always + count),
    rep(plan$split_weights, 2L)
  )
  rows <- seq_len(job$data$rows)
  draw_source_rows <- new_row_shuffler(length(rows), plan$groups)
  sums <- in_steps(seq_len(permutations), function(round) {
    plan$seed <- sample.int(.Machine$integer.max, 2L, replace = TRUE)
    if (is.null(plan$row_weights)) {
      source_rows <- draw_source_rows()
    } else {
      plan <- thin_weighted_rows(plan)
      kept <- which(plan$row_weights > 0)
      groups <- if (!is.null(plan$groups)) match(plan$groups[kept], unique(plan$groups[kept])) - 1L
      source_rows <- replace(if (is.null(groups)) rows else rows * NA, kept,
                             kept[new_row_shuffler(length(kept), groups)()])
    }
    is_unpaired <- is.na(source_rows)
    source_rows[is_unpaired] <- which(is_unpaired)
    trees <- grow_trees(c(0, ntree), with_copies(job$data, source_rows),
                        exclude_rows(plan, is_unpaired), job$threads)
    trees$importance <- rbind(trees$importance, trees$importance^2)
    raw_sums(trees, 2L * count, NULL)$importance / ntree
  })
  get_moment <- function(offset, order) {
    do.call(cbind, lapply(sums, `[`, offset + seq_len(count), order))
  }
  copies <- get_moment(count, 1L)
  list(real = get_moment(0L, 1L), copies = copies,
       tree_variance = (get_moment(count, 2L) - copies^2) / (ntree - 1))
}

# A column that is related to the weights is not exchangeable with its copy, which is not. So a row
# that weighs less than the mean is kept with a proportional probability, and then has that weight.
# Each row's expected weight is unchanged. A group whose rows have one weight is kept or dropped.
thin_weighted_rows <- function(plan) {
  weights <- plan$row_weights
  min_weight <- mean(weights[weights > 0])
  units <- if (is.null(plan$groups)) seq_along(weights) else plan$groups + 1L
  is_kept <- stats::runif(max(units))[units] < weights / min_weight
  has_rows <- function(is_counted) tabulate(units[is_counted], max(units)) > 0L
  strata <- if (is.null(plan$strata)) rep(1L, max(units)) else plan$strata + 1L
  count_units <- function(is_counted) tabulate(strata[has_rows(is_counted)], length(plan$draws))
  plan$draws <- ceiling(plan$draws * count_units(is_kept) / pmax(count_units(weights > 0), 1))
  plan$weights <- as.double(has_rows(is_kept))
  plan$row_weights <- is_kept * pmax(weights, min_weight)
  plan
}

# Moves rows to an extra group, in an extra stratum from which nothing is drawn.
exclude_rows <- function(plan, is_excluded) {
  if (any(is_excluded)) {
    plan$groups[is_excluded] <- as.integer(plan$units)
    strata <- if (is.null(plan$strata)) integer(plan$units) else plan$strata
    plan$strata <- c(strata, length(plan$draws))
    plan$draws <- c(plan$draws, 0)
    plan["weights"] <- list(if (!is.null(plan$weights)) c(plan$weights, 1))
    plan$units <- plan$units + 1
  }
  plan
}

# All copies share one shuffle, so they are as correlated as the predictors are.
with_copies <- function(data, order) {
  values <- data$values
  values <- if (is.list(values)) {
    c(values, lapply(values, function(column) unclass(column)[order]))
  } else {
    cbind(values, values[order, , drop = FALSE])
  }
  list(values = values, rows = data$rows, ncat = rep(data$ncat, 2L))
}

# Returns a function that draws for each row the row whose values it copies. A group copies one
# other group, or a column that is constant within groups would beat its copies merely by telling
# the groups apart. No row is copied twice, since repeats would make a copy unlike its predictor, so
# the rows that a group has in excess of its source are NA. Groups of similar size keep those few.
new_row_shuffler <- function(row_count, groups) {
  if (is.null(groups)) {
    return(function() sample.int(row_count))
  }
  groups <- groups + 1L
  sizes <- tabulate(groups)
  offsets <- cumsum(sizes) - sizes
  blocks <- assign_size_blocks(sizes)
  function() {
    source_groups <- replace(blocks, order(blocks), order(blocks, stats::runif(length(sizes))))
    source_groups <- source_groups[groups]
    positions <- replace(groups, order(groups, stats::runif(row_count)), sequence(sizes))
    positions[positions > sizes[source_groups]] <- NA
    order(groups, stats::runif(row_count))[offsets[source_groups] + positions]
  }
}

# Numbers blocks of at least `min_count` groups. A block ends where sizes exceed twice its minimum.
assign_size_blocks <- function(sizes, min_count = 10L) {
  sorted <- sort(sizes)
  min_sizes <- sorted[[1L]]
  start <- 1L
  repeat {
    max_size <- max(2 * sorted[[start]], sorted[start + min_count - 1L], na.rm = TRUE)
    end <- findInterval(max_size, sorted)
    if (length(sorted) - end < min_count) {
      return(findInterval(sizes, min_sizes))
    }
    start <- end + 1L
    min_sizes <- c(min_sizes, sorted[[start]])
  }
}

# A noise predictor and its copy are exchangeable, so the copies' deviations from their mean give
# the null distribution of the mean difference between the two.
copy_p_values <- function(gains) {
  differences <- gains$real - gains$copies
  forest_count <- ncol(differences)
  deviations <- gains$copies - rowMeans(gains$copies)
  squares <- rowSums(deviations^2)
  # The two compete for splits: what one gains by chance, the other partly loses.
  competition <- pmin(pmax(-rowSums(gains$real * deviations) / squares, 0, na.rm = TRUE), 1)
  # A mean over all forests has less tree variance than one copy, so the excess is removed. The
  # total is first raised by 1.5 standard errors, since removing too much gives false positives.
  variances <- squares / (forest_count - 1) * (1 + 1.5 * sqrt(2 / (forest_count - 1)))
  excess <- (1 - 1 / forest_count) * rowMeans(gains$tree_variance)
  retained <- pmax(1 - excess / variances, 1 / forest_count, na.rm = TRUE)
  null <- deviations * (1 + competition) * sqrt(retained)
  by_rank <- (1 + rowSums(null >= rowMeans(differences))) / (forest_count + 1)
  # Among many predictors, most copies are never used, and one lucky split would beat them all. So
  # a predictor must also pass a sign test against its copy.
  by_sign <- stats::pbinom(rowSums(differences > 0) - 1, rowSums(differences != 0), 0.5,
                           lower.tail = FALSE)
  pmax(by_rank, by_sign)
}
