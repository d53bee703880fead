test_that("forests on different rows pool for prediction, whatever their sizes and levels", {
  chunk <- function(rows, labels, scale) {
    data <- data.frame(u = runif(rows), g = sample(labels, rows, TRUE))
    transform(data, y = scale * (u + nchar(g) + rnorm(rows)))
  }
  set.seed(1)
  for (labels in list(strrep("a", 1:6), strrep("a", 1:90))) {
    chunks <- list(chunk(400L, labels[-1L], 1), chunk(900L, labels[-(2:3)], 100))
    fits <- list(rforest(y ~ ., chunks[[1L]], ntree = 4, importance = TRUE),
                 rforest(y ~ ., chunks[[2L]], ntree = 12, importance = TRUE))
    new <- data.frame(u = runif(length(labels)), g = labels)
    each <- suppressWarnings(lapply(fits, predict, new))
    pooled <- do.call(combine, fits)
    expect_equal(predict(pooled, new), (each[[1L]] + 3 * each[[2L]]) / 4)
    expect_equal(pooled$importance, (fits[[1L]]$importance + 3 * fits[[2L]]$importance) / 4)
    expect_null(pooled$mse)
    expect_refusal(predict(pooled), "model", "different rows")
    expect_output(print(pooled), "Number of trees: 16")
  }
})

test_that("equal labels do not make rows the same", {
  set.seed(1)
  y <- gl(2L, 200L)
  chunks <- replicate(2L, cbind(a = rnorm(400L) + unclass(y), b = rnorm(400L)), simplify = FALSE)
  fitters <- c(rforest, if (requireNamespace("randomForest", quietly = TRUE)) {
    randomForest::randomForest
  })
  for (fitter in fitters) {
    fits <- lapply(chunks[c(1L, 1L, 2L)], fitter, y, ntree = 30)
    expect_length(combine(fits[[1L]], fits[[2L]])$predicted, 400L)
    pooled <- combine(fits[[1L]], fits[[3L]])
    expect_null(pooled$err.rate)
    expect_identical(levels(predict(pooled, chunks[[1L]])), levels(y))
  }
})

test_that("split votes survive a change of levels", {
  rows <- mixed_rows(100)
  relevelled <- transform(rows[1:5], g = relevel(g, "c"))
  fits <- list(rforest(rows[1:5], rows$class, ntree = 3, nodesize = 30),
               rforest(relevelled, rows$class, ntree = 3, nodesize = 9))
  joined <- do.call(combine, fits)
  expect_equal(predict(joined, rows, "prob"), Reduce(`+`, lapply(fits, predict, rows, "prob")) / 2)
  expect_identical(joined$oob.times, fits[[1L]]$oob.times + fits[[2L]]$oob.times)
})

test_that("other terms are refused, and grow() keeps to the cutoff and the correction", {
  k <- 1
  first <- rforest(mpg ~ I(wt * k), mtcars, ntree = 2)
  k <- 100
  expect_refusal(combine(first, rforest(mpg ~ I(wt * k), mtcars, ntree = 2)), "model", "terms")
  cutoff <- c(0.2, 0.3, 0.5)
  fit <- rforest(Species ~ ., iris, ntree = 2, cutoff = cutoff)
  cutoff <- rev(cutoff)
  expect_refusal(grow(fit, 2), "argument", "setting")
  for (seed in 1:20) {
    noise <- seeded(seed, data.frame(u = runif(50L), y = rnorm(50L) + 1e6))
    expect_identical(grow(rforest(y ~ u, noise, ntree = 20, corr.bias = TRUE), 2)$ntree, 22)
  }
})
