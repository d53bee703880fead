signal_rows <- function(rows, seed = 1L) {
  set.seed(seed)
  x <- data.frame(u = runif(rows), v = runif(rows), w = runif(rows))
  list(x = x, y = 4 * x$u + 2 * x$v + rnorm(rows, sd = 0.5))
}

test_that("random thresholds are uniform over a node's values, and the best of several wins", {
  u <- c(0, exp(seq(0, 4.6, length.out = 49L)))
  cuts <- function(count) {
    fit <- seeded_fit(u, as.double(u > 50), ntree = 2000, maxnodes = 2, replace = FALSE,
                      sampsize = 50, splitrule = "extratrees", num.random.splits = count)
    fit$forest$xbestsplit[1L, ]
  }
  expect_gt(ks.test(suppressWarnings(cuts(1)), "punif", 0, max(u))$p.value, 0.001)
  expect_lt(median(abs(suppressWarnings(cuts(30)) - 50)), 4)
  g <- gl(3L, 4L)
  sets <- seeded_fit(g, rnorm(12L), ntree = 900, maxnodes = 2, replace = FALSE, sampsize = 12,
                     splitrule = "extratrees")$forest$xbestsplit[1L, ]
  expect_close(c(table(pmin(sets, 7 - sets))), rep(300, 3L), 0.15)
})

test_that("candidates follow their weights, and some are always tried", {
  d <- signal_rows(60L)
  roots <- function(...) {
    tabulate(seeded_fit(d$x, d$y, ntree = 2000, maxnodes = 2, ...)$forest$bestvar[1L, ], 3L) / 2000
  }
  expect_close(roots(mtry = 1, split.select.weights = c(w = 6, u = 1, v = 3)),
               c(0.1, 0.3, 0.6), 0.06)
  expect_identical(roots(mtry = 3, split.select.weights = c(0, 1, 1))[[1L]], 0)
  # The second draw must fall on one of the two rare variables, of which `u` then wins.
  expect_close(roots(mtry = 2, split.select.weights = c(1e-9, 3e-9, 1))[[1L]], 0.25, 0.15)
  expect_gt(roots(mtry = 1, always.split.variables = "u")[[1L]], 0.97)
  expect_refusal(rforest(d$x, d$y, always.split.variables = "z"), "argument", "`z`")
  expect_refusal(rforest(d$x, d$y, split.select.weights = 1:2), "argument", "each predictor")
  expect_refusal(rforest(d$x, d$y, num.random.splits = 2), "argument", "extratrees")
})

test_that("ranger's controls give ranger's errors", {
  skip_if_not_installed("ranger")
  d <- signal_rows(300L)
  controls <- list(list(splitrule = "extratrees"), list(split.select.weights = c(0.1, 0.3, 1)),
                   list(splitrule = "extratrees", num.random.splits = 5),
                   list(always.split.variables = "w"))
  for (control in controls) {
    errors <- replicate(12L, c(
      do.call(rforest, c(d, ntree = 40, mtry = 1, control))$mse[[40L]],
      do.call(ranger::ranger, c(d, num.trees = 40, mtry = 1, num.threads = 1, control))$
        prediction.error
    ))
    expect_close(mean(errors[1L, ]), mean(errors[2L, ]), 0.04)
  }
})

test_that("groups are drawn whole, so that repeated measures get an honest error", {
  set.seed(1)
  id <- rep(1:60, each = 5L)
  data <- data.frame(id = paste0("p", id), u = runif(60L)[id] + rnorm(300L, sd = 1e-3),
                     y = rnorm(60L)[id], site = gl(2L, 150L))
  fit <- rforest(y ~ u, data, groups = id, ntree = 50, keep.inbag = TRUE)
  expect_identical(unname(fit$inbag), unname(fit$inbag[!duplicated(id), ][id, ]))
  expect_setequal(colSums(fit$inbag), 300)
  expect_lt(fit$rsq[[50L]], 0)
  expect_gt(rforest(y ~ u, data, ntree = 50)$rsq[[50L]], 0.5)
  fit <- rforest(y ~ u, data, groups = id, strata = site, sampsize = c(4, 9), replace = FALSE,
                 subset = id != "p1", ntree = 5, keep.inbag = TRUE)
  expect_close(rowsum(fit$inbag, data$site[-(1:5)]), rep(c(20, 45), 5L))
  expect_refusal(randomForest(y ~ u, data, groups = id, weights = u + 1), "argument",
                 "same for all")
})

test_that("an identifier does the harm of a noise column, and the out-of-bag error stays honest", {
  d <- signal_rows(3000L)
  train <- 1:2000
  errors <- function(extra) {
    x <- cbind(d$x, extra)
    fit <- seeded_fit(x[train, ], d$y[train], ntree = 60, mtry = 2)
    c(fit$mse[[60L]], mean((predict(fit, x[-train, ]) - d$y[-train])^2), importance(fit)[4L, ])
  }
  noise <- errors(runif(3000L))
  for (levels in c(40L, 1000L)) {
    found <- errors(factor(sample(levels, 3000L, TRUE)))
    expect_close(found[1:2], noise[1:2], 0.06)
    expect_lt(found[[3L]], 1.3 * noise[[3L]])
  }
})

test_that("many levels are learnt, even where their effect turns with another column", {
  d <- signal_rows(4000L)
  g <- sample(50L, 4000L, TRUE)
  effect <- rnorm(50L, sd = 3)[g]
  x <- cbind(d$x, g = factor(replace(g, g == 1L, NA)))
  for (y in list(d$y + effect, d$y + effect * sign(d$x$u - 0.5))) {
    fit <- seeded_fit(x, y, ntree = 40, mtry = 3, na.action = na.pass)
    subsets <- randomForest(x, y, ntree = 40, mtry = 3, na.action = na.pass)
    expect_lt(fit$mse[[40L]], 1.1 * subsets$mse[[40L]])
    reordered <- transform(x, g = factor(g, rev(levels(g))))
    again <- seeded_fit(reordered, y, ntree = 40, mtry = 3, na.action = na.pass)
    expect_identical(again$predicted, fit$predicted)
  }
  classes <- factor(g %% 7L)
  expect_lt(final_error(seeded_fit(x, classes, ntree = 40, na.action = na.pass)), 0.01)
})

test_that("without out-of-bag scoring, the same trees grow", {
  d <- signal_rows(100L)
  bare <- seeded_fit(d$x, d$y, ntree = 5, oob.error = FALSE, importance = TRUE)
  full <- seeded_fit(d$x, d$y, ntree = 5, importance = TRUE)
  expect_identical(bare[c("forest", "importance")], full[c("forest", "importance")])
  expect_null(bare$mse)
  expect_refusal(predict(bare), "model", "oob.error")
  expect_identical(grow(rforest(d$x, d$y, ntree = 5, oob.error = FALSE), 2)$ntree, 7)
})

test_that("a large tree keeps the accuracy of a response with a large offset", {
  d <- signal_rows(2000L)
  y <- round(d$y * 1024) / 1024
  plain <- seeded_fit(d$x, y, ntree = 5)
  expect_lt(length(plain$forest$nodes) / sum(treesize(plain)), 16)
  for (offset in 2^c(20, 40)) {
    far <- predict(seeded_fit(d$x, y + offset, ntree = 5), d$x) - offset
    expect_lt(max(abs(far - predict(plain, d$x))), max(1e-6, 8 * offset * .Machine$double.eps))
  }
})

test_that("one huge response leaves partial dependence right elsewhere", {
  d <- signal_rows(500L)
  fit <- seeded_fit(d$x, replace(d$y, which.min(d$x$u), 1e15), ntree = 30, mtry = 3)
  curve <- partialPlot(fit, d$x, u, n.pt = 5, plot = FALSE)
  expected <- vapply(curve$x, function(at) mean(predict(fit, transform(d$x, u = at))), 0)
  expect_close(curve$y / expected, rep(1, 5L), 1e-12)
})
