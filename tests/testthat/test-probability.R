rows <- mixed_rows(150)
x <- rows[1:5]

# For each tree: the shares of the classes among the draws in each row's leaf, times their weights.
leaf_shares <- function(fit, weights = 1) {
  leaves <- leaves_of(fit, x)
  lapply(seq_len(fit$ntree), function(k) {
    draws <- rowsum(diag(3L)[rows$class, ] * fit$inbag[, k], leaves[, k])
    t(t(proportions(draws, 1L)) * weights)[as.character(leaves[, k]), ]
  })
}

test_that("a tree splits its vote by its leaf's shares, in every result", {
  for (nodesize in c(8, 100)) for (priors in list(NULL, c(1, 2, 7))) {
    fit <- seeded_fit(x, rows$class, ntree = 30, nodesize = nodesize, classwt = priors,
                      keep.inbag = TRUE)
    shares <- leaf_shares(fit, if (is.null(priors)) 1 else priors)
    # A leaf's mean weight is stored in single precision.
    tolerance <- if (is.null(priors)) 1e-12 else 1e-7
    predicted <- predict(fit, x, "prob")
    expect_close(predicted, proportions(Reduce(`+`, shares), 1L), tolerance)
    votes <- proportions(Reduce(`+`, Map(`*`, shares, split_matrix(fit$inbag == 0))), 1L)
    expect_close(fit$votes, votes, tolerance)
    expect_equal(fit$brier, sum((votes - diag(3L)[rows$class, ])^2) / 300)
    expect_equal(fit$err.rate[[30L, 1L]], mean(max.col(votes, "first") != unclass(rows$class)))
    expect_close(predict(fit, x), max.col(predicted, "first"))
    values <- shap(fit, x)[[2L]]
    expect_equal(rowSums(values) + attr(values, "baseline"), predicted[, 2L])
    brier <- shuffleImportance(fit, x, repeats = 1, loss = "brier")
    expect_equal(attr(brier, "error"), fit$brier)
  }
})

test_that("the two front doors grow the same splits, and differ in their votes", {
  soft <- seeded(1, rforest(x, rows$class, ntree = 9, nodesize = 30))
  hard <- seeded(1, randomForest(x, rows$class, ntree = 9, nodesize = 30))
  expect_identical(each_tree(soft, x), each_tree(hard, x))
  expect_close(predict(hard, x, "vote", FALSE), count_votes(each_tree(hard, x), hard$classes))
  expect_output(print(soft), "OOB Brier score")
  expect_null(hard$brier)
  expect_null(grow(hard, 1)$brier)
  expect_warning(as.randomForest(soft), "probability = FALSE")
  expect_refusal(rforest(x, rows$y, probability = TRUE), "argument", "applies to classes")
})

test_that("a rare event keeps its rate in large leaves", {
  set.seed(1)
  u <- matrix(runif(15000L), 5000L)
  y <- factor(runif(5000L) < 0.12 * u[, 1L])
  fit <- rforest(u, y, ntree = 30, nodesize = 100)
  expect_close(mean(fit$votes[, 2L]), mean(y == "TRUE"), 0.05)
})

test_that("`predict.all` with `type = \"prob\"` gives each tree's probabilities", {
  fit <- seeded_fit(Species ~ ., iris, nodesize = 60, ntree = 3, keep.inbag = TRUE)
  all <- predict(fit, iris, type = "prob", predict.all = TRUE)
  expect_identical(dimnames(all$individual), list(rownames(iris), levels(iris$Species), NULL))
  leaves <- leaves_of(fit, iris)
  for (tree in 1:3) {
    shares <- proportions(xtabs(fit$inbag[, tree] ~ leaves[, tree] + iris$Species), 1L)
    expect_close(all$individual[, , tree], shares[as.character(leaves[, tree]), ])
  }
  expect_close(rowMeans(all$individual, dims = 2L), all$aggregate)
})
