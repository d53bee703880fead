# Assigns one array at a time, so the forest is inconsistent between the steps.
select_trees <- function(fit, indices) {
  fit$forest$ndbigtree <- fit$forest$ndbigtree[indices]
  for (name in c("nodestatus", "bestvar", "nodepred", "xbestsplit",
                 if (is.null(fit$classes)) c("leftDaughter", "rightDaughter"))) {
    fit$forest[[name]] <- fit$forest[[name]][, indices, drop = FALSE]
  }
  if (!is.null(fit$classes)) {
    fit$forest$treemap <- fit$forest$treemap[, , indices, drop = FALSE]
  }
  fit$forest$ntree <- fit$ntree <- length(indices)
  fit
}

test_that("dropping and reordering trees takes effect", {
  for (task in c("numbers", "classes")) {
    data <- example_data(task)
    fit <- randomForest(data$x, data$y, ntree = 6)
    expected <- each_tree(fit, data$x)
    for (indices in list(2L, c(5L, 1L, 5L), 6:1)) {
      selected <- select_trees(fit, indices)
      expect_identical(each_tree(selected, data$x), expected[, indices, drop = FALSE])
      expect_identical(getTree(selected, 1), getTree(fit, indices[[1L]]))
      expect_identical(as.randomForest(selected)$forest$ntree, as.double(length(indices)))
      theirs <- their_method("predict")(selected, data$x, predict.all = TRUE)$individual
      expect_equal(unname(theirs), expected[, indices, drop = FALSE])
    }
    fit$forest$ntree <- 2
    expect_identical(each_tree(fit, data$x), expected[, 1:2])
  }
})

test_that("selected trees keep what the arrays cannot hold", {
  skip_if_not_installed("survival")
  data <- example_data(rows = 180L)
  x <- transform(data$x, u = replace(u, 1:20, NA), id = gl(60L, 3L))
  cases <- list(list(data$y, "response"), list(factor(data$y > 2), "prob"),
                list(survival::Surv(exp(data$y), x$ties > 1), "survival"))
  for (case in cases) {
    fit_trees <- function(count) {
      seeded_fit(x, case[[1L]], ntree = count, nodesize = 20, na.action = na.pass)
    }
    selected <- select_trees(fit_trees(5), 2:1)
    expect_equal(predict(selected, x, case[[2L]]), predict(fit_trees(2), x, case[[2L]]))
    expect_equal(shap(selected, x), shap(fit_trees(2), x))
  }
})

test_that("replacing leaf values takes effect, and the leaves keep their numbers", {
  data <- example_data()
  fit <- randomForest(data$x, data$y, ntree = 4, keep.inbag = TRUE)
  leaves <- leaves_of(fit, data$x)
  expected <- each_tree(fit, data$x)
  for (tree in c(1L, 3L)) {
    nodes <- which(fit$forest$nodestatus[, tree] == -1)
    fit$forest$nodepred[nodes, tree] <- 1000 * tree + nodes / 7
    expected[, tree] <- 1000 * tree + leaves[, tree] / 7
  }
  fit$forest$nrnodes <- nrow(fit$forest$nodepred)
  expect_equal(unname(predict(unserialize(serialize(fit, NULL)), data$x)), rowMeans(expected))
  expect_equal(unname(their_method("predict")(fit, data$x)), rowMeans(expected))
  expect_identical(leaves_of(fit, data$x), leaves)
  expect_equal(each_tree(combine(fit, fit), data$x), cbind(expected, expected))

  fit <- rforest(Species ~ ., iris, ntree = 3)
  fit$forest[["nodepred"]][] <- 2L
  expect_setequal(as.character(predict(fit, iris)), "versicolor")
})

test_that("changed splits, pruned nodes and trimmed arrays predict as in randomForest", {
  data <- example_data()
  fit <- randomForest(data$x[1:3], data$y, ntree = 3, nodesize = 1)
  before <- each_tree(fit, data$x)
  fit$forest$xbestsplit[1L, 1L] <- 0.25
  fit$forest$nodestatus[2:3, 2L] <- c(-1L, fit$forest$nodestatus[3L, 2L])
  fit$forest$nodestatus[1L, 3L] <- -1L
  array_names <- c("nodestatus", "leftDaughter", "rightDaughter", "bestvar", "xbestsplit",
                   "nodepred")
  fit$forest[array_names] <- lapply(fit$forest[array_names], rbind, 0L)
  fit$forest$nrnodes <- fit$forest$nrnodes + 1L
  expect_true(all(colSums(each_tree(fit, data$x) != before) > 0))
  expect_equal(predict(fit, data$x), their_method("predict")(fit, data$x))
})

test_that("xlevels and cutoff can be assigned", {
  data <- three_groups()
  fit <- exhaustive_fit(data["g"], data$y)
  fit$forest$xlevels$g <- c("p", "q", "r", "s")
  expect_close(expect_silent(predict(fit, data.frame(g = c("r", "p", "s"))))[1:2], c(30, 10))
  fit <- moved <- seeded_fit(Species ~ ., iris, ntree = 3)
  moved$forest$cutoff <- c(0.01, 0.01, 0.98)
  expect_identical(predict(moved, iris), predict(fit, iris, cutoff = c(0.01, 0.01, 0.98)))
})

test_that("arrays that are inconsistent when they are used give an error", {
  data <- example_data()
  edits <- alist(nodepred = fit$forest$nodepred <- fit$forest$nodepred[, 1:2],
                 ntree = fit$forest$ntree <- 4, bestvar = fit$forest$bestvar <- "u",
                 daughters = fit$forest$leftDaughter[1L, 1L] <- 1L,
                 xlevels = fit$forest$xlevels$g <- "a")
  for (name in names(edits)) {
    fit <- rforest(data$x, data$y, ntree = 3)
    eval(edits[[name]])
    expect_refusal(predict(fit, data$x), "model", name)
  }
  fit <- rforest(data.frame(id = gl(60L, 3L)), rep(data$y, each = 3L), ntree = 2)
  fit$forest$nodepred[] <- 0
  expect_refusal(predict(fit, data.frame(id = "1")), "model", "53 levels")
})

test_that("assignment works under the stand-in", {
  environment(select_trees) <- globalenv()
  result <- run_in_new_r(select_trees = select_trees, {
    rforest::use_as_randomForest()
    fit <- randomForest::randomForest(mpg ~ ., mtcars, ntree = 5)
    list(predict(fit, mtcars, predict.all = TRUE)$individual[, 2L],
         getS3method("predict", "randomForest")(select_trees(fit, 2L), mtcars))
  })
  expect_equal(result[[2L]], result[[1L]])
})
