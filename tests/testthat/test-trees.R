rows <- mixed_rows()
x <- rows[1:5]
fits <- list(rforest(x, rows$y, ntree = 4), rforest(x, rows$class, ntree = 4))

test_that("a walk of the listed tree reaches the leaves and values that predict() gives", {
  fresh <- mixed_rows(seed = 2)[1:5]
  for (fit in fits) {
    each <- predict(fit, fresh, predict.all = TRUE, nodes = TRUE)
    for (k in 1:4) {
      ends <- walk_tree(getTree(fit, k), fresh)
      expect_equal(ends, attr(each, "nodes")[, k], ignore_attr = TRUE)
      expect_equal(getTree(fit, k, TRUE)$prediction[ends], unname(each$individual[, k]))
    }
  }
})

test_that("sizes and uses are those of the listed trees", {
  for (fit in fits) {
    trees <- lapply(1:4, getTree, rfobj = fit)
    uses <- sapply(trees, function(tree) tabulate(tree[, "split var"], 5L))
    expect_equal(treesize(fit, terminal = FALSE), sapply(trees, nrow))
    expect_equal(treesize(fit), sapply(trees, function(tree) sum(tree[, "status"] == -1)))
    expect_equal(varUsed(fit, by.tree = TRUE), uses)
    expect_equal(varUsed(fit), rowSums(uses))
    expect_equal(varUsed(fit, count = FALSE), which(rowSums(uses) > 0))
  }
})

test_that("randomForest's functions give the same answers on our fits", {
  skip_if_not_installed("randomForest")
  for (fit in c(fits, list(rforest(x, rows$y, ntree = 4, maxnodes = 2)))) {
    for (flag in c(FALSE, TRUE)) {
      expect_equal(randomForest::getTree(fit, 3, flag), getTree(fit, 3, flag))
      expect_equal(randomForest::treesize(fit, flag), treesize(fit, flag))
      expect_equal(randomForest::varUsed(fit, flag), varUsed(fit, flag))
    }
    # randomForest repeats a predictor for each tree that uses it.
    expect_equal(unique(randomForest::varUsed(fit, count = FALSE)), varUsed(fit, count = FALSE))
    expect_false("bestvar" %in% names(fit$forest))
  }
})

test_that("a tree that is only a root is listed, and bad requests are named", {
  root <- rforest(x, rows$y, ntree = 2, maxnodes = 1)
  expect_equal(unname(getTree(root, 2)[, "status"]), -1)
  expect_equal(treesize(root), c(1, 1))
  expect_equal(varUsed(root), rep(0, 5))
  expect_error(getTree(root, 3), "`k`", class = "rforest_error_argument")
  expect_error(treesize(rforest(x, rows$y, ntree = 2, keep.forest = FALSE)), "keep.forest",
               class = "rforest_error_model")
})
