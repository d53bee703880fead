test_that("out-of-bag and test figures of a regression follow from the single trees", {
  d <- example_data()
  new <- example_data(rows = 20L, seed = 2L)
  fit <- seeded_fit(d$x, d$y, new$x[4:1], new$y, ntree = 6, keep.inbag = TRUE, keep.forest = TRUE)
  trees <- replace(each_tree(fit, d$x), fit$inbag > 0L, NA)
  running <- function(trees, y) {
    vapply(1:6, function(k) {
      mean((rowMeans(trees[, 1:k, drop = FALSE], na.rm = TRUE) - y)^2, na.rm = TRUE)
    }, 0)
  }
  expect_true(anyNA(fit$predicted))
  expect_close(fit$predicted, rowMeans(trees, na.rm = TRUE))
  expect_close(fit$oob.times, rowSums(fit$inbag == 0L))
  expect_close(fit$mse, running(trees, d$y))
  expect_close(fit$rsq, 1 - fit$mse / mean((d$y - mean(d$y))^2))
  expect_close(fit$test$mse, running(each_tree(fit, new$x), new$y))
  expect_close(fit$test$rsq, 1 - fit$test$mse / mean((new$y - mean(new$y))^2))
  expect_equal(fit$test$predicted, predict(fit, new$x))
  expect_identical(predict(fit), fit$predicted)
})

test_that("votes, error curves and confusion follow from the single trees and the cutoff", {
  d <- example_data("classes")
  # Irrational ratios leave no ties.
  cutoff <- proportions(c(low = 1, mid = sqrt(2), high = sqrt(3)))
  fit <- seeded_fit(d$x, d$y, ntree = 9, keep.inbag = TRUE, cutoff = rev(cutoff))
  trees <- replace(each_tree(fit, d$x), fit$inbag > 0L, NA)
  winners <- function(trees, cutoff) {
    votes <- count_votes(trees, levels(d$y))
    replace(levels(d$y)[max.col(t(t(votes) / cutoff), "first")], rowSums(votes) == 0, NA)
  }
  votes <- count_votes(trees, levels(d$y))
  expect_close(fit$votes, votes / rowSums(votes))
  expect_close(predict(fit, type = "vote", norm.votes = FALSE), votes)
  expect_identical(as.character(fit$predicted), winners(trees, cutoff))
  for (k in 1:9) {
    wrong <- winners(trees[, 1:k, drop = FALSE], cutoff) != d$y
    expect_close(fit$err.rate[k, ],
                 c(mean(wrong, na.rm = TRUE), tapply(wrong, d$y, mean, na.rm = TRUE)))
  }
  expect_close(fit$confusion, c(table(d$y, fit$predicted), fit$err.rate[9L, -1L]))
  other <- unname(rev(cutoff))
  expect_identical(as.character(predict(fit, cutoff = other)), winners(trees, other))
  trees <- each_tree(fit, d$x)
  expect_identical(as.character(predict(fit, d$x, cutoff = other)), winners(trees, other))
  expect_close(predict(fit, d$x, type = "prob"), count_votes(trees, levels(d$y)) / 9)
})

test_that("a class that only held-out rows have is always an error, and no obstacle", {
  held <- c(1:10, 51:60, 101:103)
  train <- iris[setdiff(1:100, held), ]
  x <- iris[held, 1:4]
  for (y in list(iris$Species[held], as.character(iris$Species[held]))) {
    fit_with <- function(...) {
      expect_warning(fit <- rforest(train[1:4], train$Species, x, y, ntree = 7, keep.forest = TRUE,
                                    cutoff = c(0.4, 0.6), ...), "\"virginica\".*count as errors")
      fit
    }
    fit <- fit_with()
    expect_output(traced <- fit_with(do.trace = 1), "Test +1 +2 +3\n")
    for (model in list(fit, traced, combine(fit, fit_with()), suppressWarnings(grow(fit, 3)))) {
      shares <- predict(model, x, "prob")
      expect_equal(model$test$votes, shares)
      expect_equal(model$test$err.rate[model$ntree, c("Test", "virginica")],
                   c(Test = mean(as.character(predict(model, x)) != y), virginica = 1))
      expect_equal(sum(model$test$confusion["virginica", 1:2]), 3)
      truth <- outer(y, levels(iris$Species), `==`)
      expect_equal(model$test$brier, sum((cbind(shares, 0) - truth)^2) / 2 / length(y))
      expect_output(print(summary(model)))
    }
    errors <- c(brier = fit$test$brier, misclassification = fit$test$err.rate[[7L, "Test"]])
    for (loss in names(errors)) {
      expect_warning(shuffled <- shuffleImportance(fit, x, y, held.out = TRUE, loss = loss),
                     "count as errors")
      expect_equal(attr(shuffled, "error"), errors[[loss]])
    }
  }
  expect_error(rforest(train[1:4], train$Species, x[21:23, ], y[21:23]), "\"virginica\"",
               class = "rforest_error_column")
})

test_that("proximity is the share of trees in which two rows meet", {
  meetings <- function(leaves, judges = leaves > 0L) {
    met <- lapply(1:15, function(k) outer(leaves[, k], leaves[, k], "==") * tcrossprod(judges[, k]))
    `diag<-`(Reduce(`+`, met) / pmax(tcrossprod(judges), 1), 1)
  }
  for (task in c("numbers", "classes")) {
    d <- example_data(task)
    new <- example_data(task, 12L, 2L)$x
    fit <- function(...) {
      seeded_fit(d$x, d$y, ntree = 15, proximity = TRUE, keep.inbag = TRUE, keep.forest = TRUE, ...)
    }
    oob <- fit(xtest = new)
    leaves <- leaves_of(oob, d$x)
    expect_close(oob$proximity, meetings(leaves, oob$inbag == 0L))
    expect_close(fit(oob.prox = FALSE)$proximity, meetings(leaves))
    expect_close(predict(oob, d$x, proximity = TRUE)$proximity, meetings(leaves))
    expect_close(oob$test$proximity, meetings(rbind(leaves_of(oob, new), leaves))[1:12, ])
  }
})

test_that("impurity importance adds up to the impurity that the trees remove", {
  impurity <- function(y, w) {
    if (is.factor(y)) {
      return(sum(w) - sum(rowsum(w, y)^2) / sum(w))
    }
    sum(w * (y - weighted.mean(y, w))^2)
  }
  for (case in list(list("numbers", NULL), list("classes", NULL), list("classes", c(5, 1, 2)))) {
    d <- example_data(case[[1L]])
    priors <- case[[2L]]
    weight <- if (is.null(priors)) 1 else c(proportions(priors) / proportions(table(d$y)))[d$y]
    fit <- seeded_fit(d$x, d$y, ntree = 5, maxnodes = 6, keep.inbag = TRUE, classwt = priors)
    leaves <- leaves_of(fit, d$x)
    removed <- vapply(1:5, function(k) {
      w <- fit$inbag[, k] * weight
      impurity(d$y, w) - sum(mapply(impurity, split(d$y, leaves[, k]), split(w, leaves[, k])))
    }, 0)
    expect_close(sum(fit$importance), mean(removed), 1e-4)
  }
})

test_that("permutation importance finds the one variable that matters", {
  set.seed(1)
  x <- cbind(u = runif(400), flat = 1)
  fit <- rforest(x, x[, "u"], mtry = 2, ntree = 100, localImp = TRUE)
  expect_close(fit$importance[, 1L], c(2 * var(x[, "u"]), 0), 0.05)
  expect_close(rowMeans(fit$localImportance), fit$importance[, 1L], 0.05)
  twice <- rforest(x, x[, "u"], mtry = 2, ntree = 100, importance = TRUE, nPerm = 3)
  expect_close(twice$importance[, 1L], fit$importance[, 1L], 0.05)
})

test_that("asking for importance changes no out-of-bag result", {
  data <- mixed_rows(900)
  for (y in list(data$y, data$class)) {
    fits <- lapply(c(FALSE, TRUE), function(importance) {
      fit <- seeded_fit(data[1:5], y, ntree = 15, importance = importance, num.threads = 3)
      fit[names(fit) %in% c("predicted", "mse", "err.rate", "votes", "oob.times")]
    })
    expect_identical(fits[[2L]], fits[[1L]])
  }
})

test_that("corr.bias applies the line of the response on the out-of-bag predictions", {
  d <- example_data()
  plain <- seeded_fit(d$x, d$y + 1010, ntree = 50)
  fit <- seeded_fit(d$x, d$y + 1010, ntree = 50, corr.bias = TRUE)
  line <- coef(lm(plain$y ~ plain$predicted))
  expect_close(predict(fit, d$x), line[[1L]] + line[[2L]] * predict(plain, d$x))
  expect_close(mean(fit$predicted), mean(d$y) + 1010)
})

test_that("dropping the forest or tracing changes no result", {
  for (task in c("numbers", "classes")) {
    d <- example_data(task)
    fit <- function(...) {
      fit <- seeded_fit(d$x, d$y, d$x[1:9, ], d$y[1:9], ntree = 50, localImp = TRUE,
                        proximity = TRUE, keep.inbag = TRUE, ...)
      unclass(fit)[setdiff(names(fit), c("call", "forest", "rforest"))]
    }
    kept <- fit(keep.forest = TRUE)
    expect_identical(fit(keep.forest = FALSE), kept)
    capture.output(traced <- fit(do.trace = 7))
    expect_equal(traced, kept, tolerance = 1e-12)
  }
  expect_refusal(predict(rforest(d$x, d$y, ntree = 2, keep.forest = FALSE), d$x), "model",
                 "keep.forest")
})

test_that("fields, shapes and traces are those of randomForest", {
  skip_if_not_installed("randomForest")
  shape <- function(value) {
    if (is.list(value)) {
      return(lapply(value[setdiff(names(value), c("call", "forest", "rforest", "terms"))], shape))
    }
    list(mode(value), length(value), dim(value), dimnames(value), names(value), oldClass(value))
  }
  layout <- function(code) gsub("[ 0-9.-]", "_", capture.output(invisible(code)))
  for (task in c("numbers", "classes")) {
    d <- example_data(task)
    calls <- alist(
      fit(d$x, d$y, ntree = 30), fit(y ~ ., cbind(d$x, y = d$y), ntree = 30, importance = TRUE),
      fit(d$x, d$y, d$x[1:9, ], d$y[1:9], ntree = 30, localImp = TRUE, proximity = TRUE,
          keep.inbag = TRUE),
      fit(d$x, d$y, d$x[1:9, ], ntree = 30), fit(d$x, ntree = 30),
      fit(unname(as.matrix(d$x[1:3])), d$y, ntree = 30, importance = TRUE)
    )
    for (call in calls) {
      expect_equal(shape(unclass(eval(call, list(fit = rforest::randomForest)))),
                   shape(unclass(eval(call, list(fit = randomForest::randomForest)))),
                   label = paste(task, deparse1(call)))
    }
    expect_identical(layout(rforest(d$x, d$y, ntree = 40, do.trace = 20)),
                     layout(randomForest::randomForest(d$x, d$y, ntree = 40, do.trace = 20)))
    expect_identical(
      layout(rforest(d$x, d$y, d$x, d$y, ntree = 40, do.trace = 20)),
      layout(randomForest::randomForest(d$x, d$y, d$x, d$y, ntree = 40, do.trace = 20))
    )
  }
})

test_that("classes predicted without their votes are those that the votes give", {
  set.seed(1)
  x <- matrix(runif(3000), 1000)
  y <- cut(x[, 1] + rnorm(1000, sd = 0.3), 3)
  new <- matrix(runif(3000), 1000)
  for (cutoff in list(c(1, 1, 1) / 3, c(0.1, 0.7, 0.2))) {
    fit <- rforest(x, y, xtest = new, ntree = 100, cutoff = cutoff, keep.forest = TRUE)
    expect_identical(predict(fit, new), fit$test$predicted)
  }
})

test_that("a forest holds nothing for a plain column but its name", {
  x <- data.frame(g = gl(2L, 10L), matrix(runif(20 * 5000), 20))
  forest <- rforest(x, runif(20), ntree = 1)$forest
  expect_lt(object.size(forest) - object.size(names(x)), 10000)
  expect_identical(forest$xlevels[1:2], list(g = c("1", "2"), X1 = 0))
})

test_that("a split between missing and present values sends any number with the present", {
  for (rows in c(12, 60, 600)) {
    x <- data.frame(u = replace(runif(rows), c(TRUE, FALSE), NA))
    fit <- rforest(x, is.na(x$u), ntree = 10, replace = FALSE, sampsize = rows, na.action = na.pass)
    expect_true(all(is.infinite(fit$forest$xbestsplit[1L, ])))
    new <- data.frame(u = c(NA, -1e300, 1e300))
    expect_equal(unname(predict(fit, new, "prob")[, "TRUE"]), c(1, 0, 0))
  }
})

test_that("a few rows are predicted as they are among many", {
  data <- mixed_rows(220)
  data$u[1:40] <- data$g[30:60] <- NA
  groups <- split(1:220, rep(1:40, rep(1:10, 4)))
  for (y in list(data$y, cut(data$y, 3))) {
    fit <- rforest(data[1:5], y, ntree = 30, na.action = na.pass)
    few <- lapply(unname(groups), function(rows) predict(fit, data[rows, ]))
    expect_identical(do.call(c, few), predict(fit, data))
    leaves <- function(rows) attr(predict(fit, data[rows, ], nodes = TRUE), "nodes")
    expect_equal(do.call(rbind, lapply(groups, leaves)), leaves(1:220))
  }
})
