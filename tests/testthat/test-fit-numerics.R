test_that("any two distinct doubles are separated", {
  pairs <- list(c(1, 1 + 2^-52), c(1 + 2^-52, 1 + 2^-51), c(1e308, 1.7e308), c(-1.7e308, 1.7e308),
                c(0, 5e-324), c(-Inf, Inf), c(.Machine$double.xmax, Inf), c(-Inf, 0))
  y <- gl(2L, 5L)
  for (pair in pairs) {
    expect_identical(unname(predict(exhaustive_fit(pair[y], y), pair[y])), y)
  }
})

test_that("clusters of the response far apart are each fitted as well as close ones", {
  set.seed(1)
  x <- cbind(far = rep(0:1, 200L), u = runif(400L))
  error <- function(gap) {
    seeded_fit(x, sin(6 * x[, "u"]) + gap * x[, "far"], mtry = 2, ntree = 30)$mse[[30L]]
  }
  expect_close(error(1e12) / error(1e3), 1, 0.05)
})

test_that("the scale of the response changes nothing else", {
  d <- example_data()
  fit <- function(scale) seeded_fit(d$x, d$y * scale, ntree = 30, importance = TRUE)
  plain <- fit(1)
  for (scale in c(2^532, 2^-532, 1e160, 1e-160)) {
    scaled <- fit(scale)
    # Only a power of two leaves the digits, and so every near tie, as they were.
    tolerance <- if (log2(scale) %% 1 == 0) 1e-12 else 0.1
    expect_close(predict(scaled, d$x) / scale, predict(plain, d$x), tolerance)
    expect_close(scaled$rsq, plain$rsq, tolerance)
    expect_close(importance(scaled, type = 1), importance(plain, type = 1), tolerance)
  }
})

test_that("tied votes are settled fairly, repeatably and without R's generator", {
  set.seed(1)
  fit <- rforest(matrix(runif(600L), 300L), gl(2L, 1L, 300L), ntree = 2)
  new <- matrix(runif(2e4), 1e4)
  before <- .Random.seed
  tied <- which(predict(fit, new, type = "prob")[, 1L] == 0.5)
  chosen <- unname(predict(fit, new))
  expect_lt(abs(mean(chosen[tied] == "1") - 0.5), 2 / sqrt(length(tied)))
  expect_identical(unname(predict(fit, new[rev(tied), ])), chosen[rev(tied)])
  expect_identical(.Random.seed, before)
})

test_that("a seed fixes every bit, whatever the threads and vector width", {
  before <- options(rforest.vector.bits = NULL)
  on.exit(options(before))
  for (task in c("numbers", "classes")) {
    d <- example_data(task, 700L)
    d$x$v[1:50] <- NA
    fit <- function(threads, bits) {
      options(rforest.vector.bits = bits)
      results_of(seeded_fit(d$x, d$y, ntree = 20, localImp = TRUE, proximity = TRUE,
                            na.action = na.pass, num.threads = threads))
    }
    expected <- fit(1, 512)
    for (bits in c(128, 256, 512)) expect_true(identical(fit(2, bits), expected, num.eq = FALSE))
  }
})

test_that("very deep trees are grown and walked", {
  rows <- 4000L
  y <- gl(2L, 1L, rows)
  fit <- exhaustive_fit(seq_len(rows), y)
  tree <- getTree(fit)
  depth <- integer(nrow(tree))
  for (node in which(tree[, 1L] > 0)) depth[tree[node, 1:2]] <- depth[[node]] + 1L
  expect_gt(max(depth), 3000L)
  expect_identical(unname(predict(fit, seq_len(rows))), y)
})
