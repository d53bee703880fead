rows <- mixed_rows(80)
x <- rows[1:5]

test_that("a grown forest is the larger fit with the same seed", {
  test <- mixed_rows(20, seed = 2)
  calls <- alist(
    rforest(y ~ . - class, rows, importance = TRUE, localImp = TRUE, keep.inbag = TRUE),
    rforest(class ~ . - y, rows, localImp = TRUE, proximity = TRUE, norm.votes = FALSE),
    rforest(x, rows$y, test[1:5], test$y, keep.forest = TRUE, proximity = TRUE),
    rforest(x, rows$class, test[1:5], test$class, keep.forest = TRUE, cutoff = c(0.5, 0.3, 0.2)),
    rforest(x, rows$y + 1000, quantreg = TRUE, corr.bias = TRUE),
    rforest(y ~ log(u) + g, rows, subset = v > -1, weights = u),
    rforest(x, keep.forest = TRUE, importance = TRUE)
  )
  for (call in calls) {
    small <- seeded(3, eval(`$<-`(call, "ntree", 7)))
    expect_same_fit(grow(grow(small, 5), 8), seeded(3, eval(`$<-`(call, "ntree", 20))))
  }
})

test_that("a forest grows inside a function, with the `mtry` that it had", {
  inside <- function(local_rows, tried) {
    fit <- seeded(1, rforest(y ~ u + v + g, local_rows, ntr = 5, mtry = tried))
    tried <- 1
    grow(fit, 5)
  }
  expect_same_fit(inside(rows, 3), seeded(1, rforest(y ~ u + v + g, rows, ntree = 10, mtry = 3)))
})

test_that("changed or vanished data are refused", {
  data <- rows
  fit <- rforest(y ~ u + v, data, ntree = 20)
  for (data in list(rows[-1, ], rows[80:1, ], transform(rows, u = -u), transform(rows, y = -y))) {
    expect_error(grow(fit, 5), "changed", class = "rforest_error_argument")
    expect_error(grow(combine(fit, fit), 5), "changed", class = "rforest_error_argument")
  }
  fit <- (function(hidden) rforest(y ~ u, hidden, ntree = 2))(rows)
  expect_error(grow(fit, 5), "hidden", class = "rforest_error")
  expect_error(grow(fit), "how.many", class = "rforest_error_argument")
})

test_that("combined, treeless and classic forests grow too", {
  joined <- combine(rforest(x, rows$y, ntree = 4), rforest(x, rows$y, ntree = 4))
  expect_equal(treesize(grow(joined, 4))[1:8], treesize(joined))
  expect_length(grow(rforest(x, rows$y, ntree = 4, keep.forest = FALSE), 4)$mse, 8L)
  skip_if_not_installed("randomForest")
  old <- randomForest::randomForest(x, rows$y, ntree = 4)
  each <- predict(grow(old, 3), x, predict.all = TRUE)$individual
  expect_equal(ncol(each), 7L)
  expect_equal(rowMeans(each[, 1:4]), their_method("predict")(old, x))
})

three_fits <- function(y, ...) {
  lapply(c(6, 9, 12), function(ntree) {
    rforest(x, y, ntree = ntree, keep.inbag = TRUE, localImp = TRUE, proximity = TRUE, ...)
  })
}

test_that("combined regressions have the figures of one large forest", {
  fits <- three_fits(rows$y, xtest = x[1:9, ], ytest = rows$y[1:9], keep.forest = TRUE)
  fit <- do.call(combine, fits)
  each <- do.call(cbind, lapply(fits, function(fit) predict(fit, x, predict.all = TRUE)$individual))
  out <- do.call(cbind, lapply(fits, `[[`, "inbag")) == 0
  oob <- rowSums(each * out) / rowSums(out)
  expect_equal(predict(fit, x), rowMeans(each))
  expect_equal(fit$predicted, oob)
  expect_equal(fit$oob.times, unname(rowSums(out)))
  expect_equal(fit$mse[c(1:6, 27)], c(fits[[1L]]$mse, mean((oob - rows$y)^2)))
  expect_equal(fit$test$mse[[27L]], mean((rowMeans(each) - rows$y)[1:9]^2))
  expect_equal(unname(fit$proximity), oob_proximity(fit, x))

  pooled <- function(part) Reduce(`+`, lapply(fits, function(fit) part(fit) * fit$ntree)) / 27
  expect_equal(fit$importance, pooled(function(fit) fit$importance))
  squares <- pooled(function(fit) fit$ntree * fit$importanceSD^2 + fit$importance[, 1L]^2)
  expect_equal(fit$importanceSD, sqrt((squares - fit$importance[, 1L]^2) / 27))
  totals <- function(fit) t(fit$localImportance) * fit$oob.times
  expect_equal(totals(fit), Reduce(`+`, lapply(fits, totals)))
})

test_that("combined classifiers have the votes of one large forest, in any grouping", {
  fits <- three_fits(rows$class, probability = FALSE)
  fit <- do.call(combine, fits)
  each <- predict(fit, x, predict.all = TRUE)$individual
  votes <- sapply(fit$classes, function(class) rowSums(each == class & fit$inbag == 0))
  expect_equal(unclass(fit$votes), votes / rowSums(votes))
  expect_equal(votes[cbind(1:80, fit$predicted)], unname(apply(votes, 1L, max)))
  expect_equal(fit$err.rate[[27L, "OOB"]], mean(fit$predicted != rows$class))
  expect_equal(c(fit$confusion[, 1:3]), c(table(rows$class, fit$predicted)))
  expect_same_fit(Reduce(combine, fits), fit)
  skip_if_not_installed("foreach")
  expect_same_fit(foreach::`%do%`(foreach::foreach(one = fits, .combine = combine), one), fit)
})

test_that("forests that do not match are refused", {
  fit <- rforest(x, rows$class, ntree = 2)
  others <- list(
    type = rforest(x, rows$y, ntree = 2),
    classes = rforest(x, relevel(rows$class, "high"), ntree = 2),
    predictors = rforest(x[5:1], rows$class, ntree = 2),
    levels = rforest(transform(x, o = ordered(o, rev(levels(o)))), rows$class, ntree = 2),
    cutoff = rforest(x, rows$class, ntree = 2, cutoff = c(0.5, 0.3, 0.2))
  )
  for (cause in names(others)) {
    expect_error(combine(fit, others[[cause]]), cause, class = "rforest_error_model")
  }
  expect_error(combine(fit, 1), class = "rforest_error_argument")
})

test_that("a setting that has changed since the fit is refused", {
  size <- 1
  fit <- rforest(mpg ~ ., mtcars, ntree = 5, nodesize = size)
  size <- 20
  expect_error(grow(fit, 5), "setting", class = "rforest_error_argument")
})

test_that("combined proximities weigh each forest by the trees that judge a pair", {
  fits <- lapply(c(3, 70), function(ntree) {
    rforest(x, rows$class, x[1:5, ], ntree = ntree, proximity = TRUE, oob.prox = FALSE,
            keep.forest = TRUE)
  })
  joined <- do.call(combine, fits)
  expect_equal(joined$proximity, predict(joined, x, proximity = TRUE)$proximity)
  expect_equal(unname(joined$test$proximity), unname(joined$proximity[1:5, c(1:5, 1:80)]))

  skip_if_not_installed("randomForest")
  fits <- lapply(c(20, 70), function(ntree) {
    randomForest::randomForest(x, rows$class, ntree = ntree, proximity = TRUE)
  })
  judges <- lapply(fits, function(fit) outer(fit$oob.times, fit$oob.times) / fit$ntree)
  meetings <- fits[[1L]]$proximity * judges[[1L]] + fits[[2L]]$proximity * judges[[2L]]
  expect_equal(do.call(combine, fits)$proximity, meetings / (judges[[1L]] + judges[[2L]]))
})
