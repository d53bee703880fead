rows <- mixed_rows(80)
x <- rows[1:5]

# The error with each column shuffled, a column for each repeat, from the same random numbers.
shuffled_errors <- function(x, repeats, error) {
  replicate(repeats, {
    shuffle <- sample.int(nrow(x))
    vapply(seq_along(x), function(j) {
      x[[j]] <- x[[j]][shuffle]
      error(x)
    }, 0)
  })
}

expect_rises <- function(fit, x, error, ...) {
  ours <- seeded(5, shuffleImportance(fit, x, ..., repeats = 3))
  errors <- seeded(5, shuffled_errors(x, 3, error))
  rises <- errors / error(x) - 1
  expect_equal(attr(ours, "error"), error(x))
  expect_equal(unname(ours[, ]),
               cbind(rowMeans(rises), apply(rises, 1L, sd) / sqrt(3), rowMeans(errors)))
}

test_that("the rise is that of the whole forest's out-of-bag error", {
  for (corrected in c(FALSE, TRUE)) {
    fit <- rforest(x, rows$y, ntree = 40, keep.inbag = TRUE, corr.bias = corrected)
    out <- fit$inbag == 0
    expect_rises(fit, x, function(x) {
      each <- predict(fit, x, predict.all = TRUE)$individual
      mean((rowSums(each * out) / rowSums(out) - rows$y)^2)
    })
  }
  # No count of votes can tie under this cutoff.
  high <- factor(rows$y > median(rows$y))
  fit <- randomForest(x, high, ntree = 40, keep.inbag = TRUE, cutoff = c(0.499, 0.501))
  out <- fit$inbag == 0
  expect_rises(fit, x, function(x) {
    votes <- predict(fit, x, predict.all = TRUE)$individual == "TRUE"
    mean((rowSums(votes * out) / rowSums(out) > 0.501) != (high == "TRUE"))
  }, loss = "misclassification")
})

test_that("a table that is copied by row, in several chunks, gives the same rises", {
  many <- seeded(1, as.data.frame(matrix(runif(4500 * 32), 4500)))
  y <- many$V1 + many$V2 * many$V3
  fit <- rforest(many, y, ntree = 3)
  expect_rises(fit, many, function(x) mean((predict(fit, x) - y)^2), y = y, held.out = TRUE)
})

test_that("held-out rows are scored by all the trees", {
  new <- mixed_rows(50, seed = 2)
  fit <- rforest(y ~ . - class, rows, ntree = 20)
  expect_rises(fit, new[1:5], function(x) mean((predict(fit, x) - new$y)^2), new$y, TRUE)
  expect_equal(seeded(1, shuffleImportance(fit, new, held.out = TRUE)),
               seeded(1, shuffleImportance(fit, new[1:5], new$y, held.out = TRUE)))
  fit <- rforest(x, rows$class, ntree = 20, cutoff = c(0.331, 0.333, 0.336))
  expect_rises(fit, new[1:5], function(x) mean(predict(fit, x) != new$class), new$class, TRUE,
               loss = "misclassification")
  get_brier <- function(x) mean(rowSums((predict(fit, x, "prob") - diag(3L)[new$class, ])^2)) / 2
  expect_rises(fit, new[1:5], get_brier, new$class, TRUE)
  expect_error(shuffleImportance(fit, new, held.out = TRUE), "`y`",
               class = "rforest_error_argument")
})

test_that("other data are noticed, and the training rows are found by name", {
  for (formula in c(y ~ u + v + g, class ~ u + v + g)) {
    fit <- rforest(formula, rows, ntree = 40)
    others <- list(mixed_rows(80, seed = 2), rows[-1, ], `rownames<-`(rows[80:1, ], NULL),
                   transform(rows, u = u + 0.1), transform(rows, y = rev(y), class = rev(class)))
    for (other in others) {
      expect_error(shuffleImportance(fit, other), "held.out", class = "rforest_error_argument")
    }
    expect_equal(seeded(1, shuffleImportance(fit, rows[80:1, ])),
                 seeded(1, shuffleImportance(fit, rows)))
  }
  fit <- rforest(Ozone ~ ., airquality, subset = Month > 5, na.action = na.omit, ntree = 40)
  expect_equal(attr(shuffleImportance(fit, airquality), "error"), fit$mse[[40L]])
})

test_that("rows that were renumbered since the fit are taken in their order", {
  mixed <- rows[80:1, ]
  fit <- rforest(y ~ u + v, mixed, ntree = 20)
  expect_equal(seeded(1, shuffleImportance(fit, `rownames<-`(mixed, NULL))),
               seeded(1, shuffleImportance(fit, mixed)))
})

test_that("with no error to start from, a rise is infinite and the plot shows errors", {
  data <- data.frame(key = rep(0:1, 20), noise = runif(40), class = gl(2, 1, 40))
  rises <- shuffleImportance(rforest(class ~ ., data, mtry = 2, ntree = 30), data)
  expect_equal(rises[, "RelativeRise"], c(key = Inf, noise = 0))
  expect_equal(unname(drawing(plot(rises))$series[[1L]]$x), c(0, rises[["key", "ShuffledError"]]))
})

test_that("the plot shows the largest rises as percentages", {
  rises <- shuffleImportance(rforest(x, rows$y, ntree = 30), x)
  drawn <- drawing(plot(rises, n.var = 3, pch = 1, xlim = c(0, 500)))
  expect_equal(drawn$series[[1L]]$x, 100 * tail(sort(rises[, 1L]), 3), ignore_attr = TRUE)
  expect_true(drawn$restored)
})
