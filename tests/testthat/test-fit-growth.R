test_that("defaults depend on the task, and mtry is rounded and clamped", {
  x <- matrix(seq_len(20L * 30L) %% 23, 20L)
  expect_identical(rforest(x, 1:20)[c("ntree", "mtry")], list(ntree = 500, mtry = 10))
  expect_identical(rforest(x, gl(2L, 10L), ntree = 1)$mtry, 5)
  expect_identical(rforest(x, 1:20, ntree = 1, mtry = 2.6)$mtry, 3)
  expect_warning(fit <- rforest(x, 1:20, ntree = 1, mtry = 99), "mtry", class = "rforest_warning")
  expect_identical(fit$mtry, 30)
  expect_warning(rforest(x, rep(1:5, 4L), ntree = 1), "five or fewer")
})

test_that("nodesize counts draws in regression and distinct rows in classification", {
  x <- cbind(u = 1:80)
  for (y in list(sin(1:80), factor(1:80 %% 7L, labels = letters[1:7]))) {
    fit <- seeded_fit(x, y, ntree = 10, nodesize = 6, keep.inbag = TRUE)
    leaves <- leaves_of(fit, x)
    sizes <- if (is.factor(y)) pmin(fit$inbag, 1L) else fit$inbag
    for (k in 1:10) {
      tree <- getTree(fit, k)
      size <- tabulate(rep(leaves[, k], sizes[, k]), nrow(tree))
      inner <- which(tree[, 1L] > 0)
      for (node in rev(inner)) size[[node]] <- sum(size[tree[node, 1:2]])
      expect_gt(min(size[inner]), 6)
      drawn <- sizes[, k] > 0L
      mixed <- tapply(y[drawn], leaves[drawn, k], function(y) length(unique(y)) > 1L)
      expect_lte(max(size[as.integer(names(which(mixed)))]), 6)
    }
  }
  expect_equal(treesize(exhaustive_fit(x, sin(1:80), nodesize = 1000)), 2L)
})

test_that("maxnodes grows level by level, and max.depth and min.bucket bound a tree", {
  x <- cbind(u = 1:64)
  sizes <- function(...) rle(c(leaves_of(exhaustive_fit(x, 1:64, ...), x)))$lengths
  expect_identical(sizes(maxnodes = 1), 64L)
  expect_identical(sizes(maxnodes = 3), c(16L, 16L, 32L))
  expect_identical(sizes(maxnodes = 6), rep(c(8L, 16L), c(4L, 2L)))
  expect_identical(sizes(max.depth = 3), rep(8L, 8L))
  expect_identical(sizes(min.bucket = 9), rep(16L, 4L))
  outlying <- exhaustive_fit(x, c(1e3, 1:63), min.bucket = 7, max.depth = 1)
  expect_close(getTree(outlying)[1L, "split point"], 7.5)
})

test_that("a constant candidate uses up a draw, unless skip.constant", {
  x <- cbind(u = 1:40, a = 0, b = 0, c = 0)
  stumps <- function(...) treesize(seeded_fit(x, 1:40, mtry = 1, max.depth = 1, ...)) == 2L
  expect_close(mean(stumps()), 0.25, 0.25)
  expect_true(all(stumps(skip.constant = TRUE)))
  expect_gt(mean(treesize(seeded_fit(x, gl(2L, 20L), mtry = 1)) > 1L), 0.9)
  expect_equal(treesize(rforest(x[, -1L], gl(2L, 20L), ntree = 3)), rep(1L, 3L))
})

test_that("XOR is learnt, and a threshold is the midpoint, which goes left", {
  x <- expand.grid(a = 0:1, b = 0:1)[rep(1:4, 5L), ]
  y <- factor(x$a != x$b)
  expect_identical(unname(predict(exhaustive_fit(x, y), x)), y)
  fit <- exhaustive_fit(c(1, 2, 6, 7), gl(2L, 2L))
  expect_close(predict(fit, c(-Inf, 4, 4 + 1e-15, Inf)), c(1, 1, 2, 2))
})

test_that("classwt gives priors, which decide the label of a leaf", {
  y <- factor(rep(c("a", "b"), c(90L, 10L)))
  label <- function(...) as.character(predict(exhaustive_fit(rep(1, 100L), y, ...), 1))
  expect_identical(c(label(), label(classwt = c(1, 1.01)), label(classwt = c(b = 1, a = 1.01))),
                   c("a", "b", "a"))
})

test_that("sampsize, replace, strata and weights decide the draws", {
  d <- example_data("classes")
  draws <- function(...) seeded_fit(d$x, d$y, keep.inbag = TRUE, maxnodes = 2, ...)$inbag
  expect_setequal(colSums(draws()), 60)
  expect_setequal(colSums(draws(replace = FALSE)), 38)
  expect_setequal(draws(replace = FALSE, sampsize = 10), 0:1)
  expect_close(rowsum(draws(sampsize = c(high = 2, low = 9, mid = 4)), d$y), rep(c(9, 4, 2), 500))
  expect_close(rowsum(draws(sampsize = 1:4, strata = d$x$g), d$x$g), rep(1:4, 500))
  weights <- rep(c(0, 1, 3), 20L)
  expect_close(tapply(rowMeans(draws(weights = weights)), weights, mean), c(0, 1, 1), 0.03)
  sampled <- randomForest(d$x, d$y, keep.inbag = TRUE, maxnodes = 2, weights = weights)$inbag
  expect_close(tapply(rowMeans(sampled), weights, mean), c(0, 0.75, 2.25), 0.03)
  expect_setequal(draws(weights = weights, replace = FALSE)[weights == 0, ], 0)
})

test_that("weights and strata follow their rows through subset and na.omit", {
  d <- with(example_data(), cbind(x, y, w = rep(0:2, 20L)))
  d$u[1:5] <- NA
  fit <- seeded_fit(d[6:50, 1:2], d$y[6:50], weights = d$w[6:50], strata = d$g[6:50],
                    sampsize = 3:6, ntree = 9, keep.inbag = TRUE)
  set.seed(1)
  by_formula <- rforest(y ~ u + v, d, subset = 1:50, na.action = na.omit, weights = w, strata = g,
                        sampsize = 3:6, ntree = 9, keep.inbag = TRUE)
  expect_identical(by_formula[c("inbag", "predicted")], fit[c("inbag", "predicted")])
})

test_that("an unsupervised forest finds clusters, with local importance too", {
  fit <- seeded_fit(iris[1:4], ntree = 100, localImp = TRUE)
  setosa <- iris$Species == "setosa"
  expect_gt(mean(fit$proximity[setosa, setosa]), 10 * mean(fit$proximity[setosa, !setosa]))
  expect_identical(dim(fit$localImportance), c(4L, 150L))
})

test_that("slips get a message that names the argument", {
  d <- example_data("classes")
  slips <- list(ntrees = 10, strata = d$x$g, sampsize = c(5, 5), ntree = 0, classwt = 1:2,
                cutoff = c(1, 1, 1), weights = 1:3, ytest = d$y, nodesize = -1, replace = NA)
  for (name in names(slips)) {
    expect_refusal(do.call(rforest, c(d, slips[name])), "argument", paste0("`", name, "`"))
  }
  expect_refusal(rforest(d$x, d$y, d$x, d$y[-1L]), "argument", "`ytest`")
  expect_refusal(rforest(d$x, d$x[["typo"]]), "column", "`y` is NULL")
  expect_refusal(rforest(x = u ~ ., data = d$x), "argument", "`formula`")
  fit <- rforest(d$x, d$y, ntree = 2)
  expect_refusal(predict(fit, data = d$x), "argument", "`data`")
  expect_refusal(importance(fit, type = 1), "model", "importance = TRUE")
})
