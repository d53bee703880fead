skip_if_not_installed("randomForest")
skip_on_cran()

test_that("the comparison passes equal forests and fails slightly different ones", {
  slips <- list(
    numbers = list(list(nodesize = 6), list(mtry = 3), list(sampsize = 84)),
    three = list(list(nodesize = 3), list(mtry = 3), list(oob.prox = FALSE))
  )
  for (kind in names(slips)) {
    reference <- parity_sample("theirs", kind, list(), 1000L)
    differences <- function(side, settings) {
      parity_differences(parity_sample(side, kind, settings, 2000L), reference)
    }
    expect_identical(differences("theirs", list()), character())
    for (slip in slips[[kind]]) {
      expect_gt(length(differences("ours", slip)), 0, label = paste(kind, names(slip)))
    }
  }
})

test_that("the defaults agree", {
  for (kind in c("numbers", "two", "three", "iris", "swiss", "unsupervised")) expect_parity(kind)
})

test_that("factor splits agree", {
  # Out-of-bag rows may have a level that is absent from a node, which rforest treats otherwise.
  for (kind in c("factor_numbers", "factor_two", "factor_three")) {
    expect_parity(kind, only = "^(size|impurity|oob)")
  }
})

test_that("the size and choice of splits agree", {
  for (kind in c("numbers", "three")) {
    expect_parity(kind, mtry = 1)
    expect_parity(kind, mtry = 6)
    expect_parity(kind, nodesize = 12)
    expect_parity(kind, maxnodes = 6)
  }
})

test_that("sampling agrees", {
  for (kind in c("numbers", "two")) {
    expect_parity(kind, replace = FALSE, keep.inbag = TRUE)
    expect_parity(kind, sampsize = 35, keep.inbag = TRUE)
    expect_parity(kind, weights = 0.3 + parity_data(kind)$x$a, keep.inbag = TRUE)
  }
  expect_parity("three", sampsize = c(15, 10, 25), keep.inbag = TRUE)
  expect_parity("three", sampsize = c(12, 10, 20), replace = FALSE)
  expect_parity("two", strata = factor(parity_data("two")$x$a > 0.5), sampsize = c(10, 30))
})

test_that("class weights, cutoffs and vote counts agree", {
  expect_parity("two", classwt = c(1, 4), nodesize = 8)
  expect_parity("three", classwt = c(1, 1, 1))
  # No ratio of small counts equals these, so that votes never tie.
  expect_parity("two", cutoff = c(0.709, 0.291))
  expect_parity("three", cutoff = c(0.173, 0.521, 0.306))
  expect_parity("three", norm.votes = FALSE, do.trace = 15, keep.forest = FALSE)
})

test_that("local importance, repeated permutations and all-tree proximities agree", {
  for (kind in c("numbers", "two")) expect_parity(kind, localImp = TRUE, oob.prox = FALSE)
  expect_parity("numbers", nPerm = 3)
})

# randomForest's own local importance is too high here: it counts a change from one wrong class
# to another as a loss of accuracy.
test_that("with three classes, local importance averages to randomForest's overall importance", {
  data <- parity_data("three")
  over_seeds <- function(fitter, figures) {
    replicate(parity_seeds, figures(fitter(data$x, data$y, ntree = parity_trees, localImp = TRUE)))
  }
  ours <- over_seeds(rforest::randomForest, function(fit) rowMeans(fit$localImportance))
  theirs <- over_seeds(randomForest::randomForest, function(fit) {
    fit$importance[, "MeanDecreaseAccuracy"]
  })
  expect_identical(parity_differences(ours, theirs), character())
})

test_that("test sets agree", {
  for (kind in c("numbers", "three")) {
    test <- parity_data(kind, 60L)
    expect_parity(kind, xtest = test$x, ytest = test$y, keep.forest = TRUE, proximity = FALSE)
  }
})

test_that("bias correction finds the same slope from the same trees", {
  expect_parity("numbers", corr.bias = TRUE, only = "^(slope|size|impurity|permutation)")
})
