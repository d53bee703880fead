# Two forests that draw different random numbers can agree only in distribution. Each side is
# fitted with its own seeds, each fit is reduced to a few dozen averages, and each average is
# compared by Welch's test. Averages over many rows and trees are close to normal, which the
# figures of single rows are not.

parity_seeds <- 40L
parity_trees <- 45L

# The chance that one comparison of two equal forests fails, by Bonferroni's bound.
parity_level <- 1e-4

# Numeric responses have no ties, since rforest does not split a node of equal responses.
parity_data <- function(kind, rows = 90L) {
  set.seed(rows)
  x <- data.frame(a = runif(rows), b = rnorm(rows), ties = sample(6, rows, TRUE),
                  flag = rbinom(rows, 1, 0.5), noise = runif(rows), faint = rexp(rows))
  signal <- 3 * x$a + x$b * x$flag + 0.3 * x$ties + 0.2 * x$faint + rnorm(rows, sd = 0.4)
  if (startsWith(kind, "factor")) {
    x$ties <- factor(letters[c(3, 6, 1, 5, 2, 4)][x$ties])
  }
  thirds <- cut(rank(signal), c(0, 0.25, 0.6, 1) * rows, c("low", "mid", "high"))
  switch(
    kind,
    numbers = , factor_numbers = list(x = x, y = signal - mean(signal)),
    two = , factor_two = list(x = x, y = factor(rank(signal) > 0.6 * rows, labels = c("n", "y"))),
    three = , factor_three = list(x = x, y = thirds),
    iris = list(x = iris[1:4], y = iris$Species),
    swiss = list(x = swiss[-1], y = swiss$Fertility + runif(47, 0, 0.01)),
    unsupervised = list(x = cbind(x[1:4], signal))
  )
}

# The means of each column within groups of rows.
group_means <- function(values, groups) {
  if (is.null(values)) {
    return(NULL)
  }
  values <- unclass(as.matrix(values))
  known <- !is.na(values)
  as.vector(rowsum(replace(values, !known, 0), groups) / rowsum(known + 0, groups))
}

parity_figures <- function(fit, data, sizes) {
  along <- if (is.null(data$y)) data$x[[1L]] else data$y
  groups <- if (is.factor(along)) along else cut(rank(along), 3L)
  measures <- unname(fit$importance)
  last <- ncol(measures)
  test <- fit$test
  unlist(list(
    error = if (fit$type != "unsupervised") final_error(fit),
    size = if (!is.null(fit$forest)) mean(sizes(fit)),
    impurity = c(measures[, last], sum(measures[, last])),
    permutation = if (last > 1L) c(measures[, last - 1L], colSums(measures[, -last, drop = FALSE])),
    spread = if (last > 1L) mean(fit$importanceSD),
    local = if (!is.null(fit$localImportance)) group_means(t(fit$localImportance), groups),
    votes = if (fit$type == "classification") group_means(fit$votes, groups),
    chosen = if (!is.null(data$cutoff)) as.vector(table(fit$predicted)),
    predicted = if (fit$type == "regression") group_means(fit$predicted, groups),
    proximity = if (!is.null(fit$proximity)) {
      group_means(t(rowsum(fit$proximity, groups)), groups)
    },
    oob = if (fit$type != "unsupervised") group_means(fit$oob.times, groups),
    inbag = if (!is.null(fit$inbag)) group_means(rowMeans(fit$inbag^2), groups),
    slope = unname(fit$coefs[2L]),
    test_error = if (!is.null(data$ytest)) final_error(test, fit$type),
    test_votes = if (!is.null(test$votes)) colMeans(test$votes),
    test_predicted = if (is.numeric(test$predicted)) stats::sd(test$predicted)
  ))
}

# A row for each figure and a column for each seed.
parity_sample <- function(side, kind, settings, first_seed) {
  fitter <- if (side == "ours") rforest::randomForest else randomForest::randomForest
  sizes <- if (side == "ours") treesize else randomForest::treesize
  data <- utils::modifyList(
    c(parity_data(kind), ntree = parity_trees, importance = TRUE, proximity = TRUE), settings
  )
  # Passed by name, so that the recorded call does not hold the data.
  arguments <- lapply(stats::setNames(nm = names(data)), as.name)
  do.call(cbind, lapply(first_seed + seq_len(parity_seeds), function(seed) {
    set.seed(seed)
    utils::capture.output(fit <- do.call(fitter, arguments, envir = list2env(data)))
    parity_figures(fit, data, sizes)
  }))
}

# Describes each figure whose means differ by more than chance allows.
parity_differences <- function(one, other) {
  stopifnot(identical(rownames(one), rownames(other)), nrow(one) > 0L, !anyNA(c(one, other)))
  gap <- rowMeans(one) - rowMeans(other)
  variances <- cbind(apply(one, 1L, stats::var), apply(other, 1L, stats::var)) / parity_seeds
  # The floor keeps rounding error in a constant figure from counting as a difference.
  variances <- pmax(variances, 1e-18)
  z <- gap / sqrt(rowSums(variances))
  freedom <- (parity_seeds - 1) * rowSums(variances)^2 / rowSums(variances^2)
  far <- 2 * stats::pt(-abs(z), freedom) < parity_level / length(z)
  sprintf("%s: %.4g against %.4g (z = %.1f)", rownames(one), rowMeans(one), rowMeans(other), z)[far]
}

expect_parity <- function(kind, ..., only = ".") {
  ours <- parity_sample("ours", kind, list(...), 0L)
  theirs <- parity_sample("theirs", kind, list(...), 1000L)
  compared <- function(figures) figures[grepl(only, rownames(figures)), , drop = FALSE]
  differences <- parity_differences(compared(ours), compared(theirs))
  testthat::expect(length(differences) == 0L, paste(c(
    paste0("On \"", kind, "\" with (", toString(...names()), ") rforest and randomForest differ:"),
    differences
  ), collapse = "\n"))
}
