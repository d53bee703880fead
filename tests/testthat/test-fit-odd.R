odd_arguments <- function(x, y) {
  rows <- nrow(x)
  sensible <- list(
    mtry = list(1, 2, 9), replace = list(FALSE), nodesize = list(0, 1, Inf), nPerm = list(2),
    weights = list(seq_len(rows) - 1, rep(1e308, rows), c(1, rep(1e-320, rows))[seq_len(rows)]),
    classwt = list(1:2, c(1e-6, 1e5)), cutoff = list(c(0.1, 0.9), c(1e-320, 1)),
    strata = list(rep_len(1:2, rows), x$a), sampsize = list(1, 3, c(1, 2), c(0, 1), 50),
    maxnodes = list(1, 2, Inf), max.depth = list(0, 1, Inf), min.bucket = list(2, 2e9),
    xtest = list(x, x[0L, ], odd_frame(2L)), ytest = list(y), do.trace = list(TRUE, 2),
    na.action = list(na.pass, na.omit, na.exclude, na.roughfix, "na.omit"), num.threads = list(2),
    keep.forest = list(TRUE, FALSE), oob.prox = list(FALSE), norm.votes = list(FALSE)
  )
  sensible[c("importance", "localImp", "proximity", "corr.bias", "keep.inbag", "skip.constant",
             "quantreg")] <- list(list(TRUE))
  pick_arguments(sensible, sample(0:4, 1L))
}

pick_arguments <- function(sensible, count) {
  nonsense <- list(NULL, NA, -1, 0, 0.5, Inf, NaN, "a", "", NA_character_, list(1), 1:3, double(),
                   factor(1), matrix(1), sum, 1i, .Date(1), data.frame(a = 1), c(a = 1), quote(pi))
  lapply(sample(sensible, count), function(values) {
    sample(if (runif(1L) < 0.15) nonsense else values, 1L)[[1L]]
  })
}

usable_frame <- function(rows) {
  x <- data.frame(a = runif(rows), b = sample(c("p", "q", "r"), rows, TRUE))
  x$y <- switch(sample.int(4L, 1L), rnorm(rows), rep(0, rows), rep_len(c("m", "n"), rows),
                sample(c(-1.7e308, 1.7e308, 1e-320), rows, TRUE))
  if (runif(1L) < 0.4) {
    x[sample(names(x), 1L)] <- odd_frame(rows)["a"]
  }
  x
}

fit_and_predict <- function(d) {
  x <- d[c("a", "b")]
  data <- sample(list(list(y ~ ., d), list(x, d$y), list(x)), 1L, prob = c(2, 2, 1))[[1L]]
  utils::capture.output(fit <- do.call(rforest, c(data, ntree = 3, odd_arguments(x, d$y))))
  stopifnot(fit$ntree == 3, all(fit$oob.times %in% 0:3), !anyNA(fit$importance))
  new <- if (runif(1L) < 0.8) d else odd_frame(sample(0:2, 1L))
  options <- list(type = list("prob", "vote", "quantiles"), cutoff = list(c(0.3, 0.7)),
                  predict.all = list(TRUE), nodes = list(TRUE), proximity = list(TRUE),
                  norm.votes = list(FALSE), quantiles = list(0:1), num.threads = list(2))
  do.call(predict, c(list(fit), if (runif(1L) < 0.7) list(new), pick_arguments(options, 1L)))
  stopifnot(length(predict(fit, new)) == nrow(new))
}

test_that("odd data and arguments end in a valid model or a classed error", {
  outcomes <- vapply(1:3000, function(seed) {
    set.seed(seed)
    rows <- sample(c(0:2, 6L, 6L, 12L, 12L, 40L), 1L)
    outcome_of(fit_and_predict(if (seed %% 5L == 0L) odd_frame(rows) else usable_frame(rows)))
  }, "")
  faults <- !outcomes %in% proper_outcomes & !duplicated(outcomes)
  expect_identical(paste("seed", seq_along(outcomes), outcomes)[faults], character())
  expect_gt(sum(outcomes == "value"), 100L)
})

# Arguments that are valid together, for complete rows of which each class has several.
valid_arguments <- function(x, y) {
  rows <- nrow(x)
  valid <- list(
    mtry = list(1, 2), replace = list(FALSE), nodesize = list(0, 1, Inf), nPerm = list(2),
    weights = list(seq_len(rows), rep(1e308, rows)), sampsize = list(1, 3), num.threads = list(2),
    maxnodes = list(1, 2, Inf), max.depth = list(0, 1, Inf), min.bucket = list(2, 2e9),
    oob.prox = list(FALSE), norm.votes = list(FALSE)
  )
  valid[c("importance", "localImp", "proximity", "keep.inbag", "skip.constant")] <- list(list(TRUE))
  if (is.double(y)) {
    valid[c("corr.bias", "quantreg")] <- list(list(TRUE))
  } else {
    valid[c("classwt", "cutoff")] <- list(list(1:2), list(c(0.1, 0.9)))
  }
  lapply(sample(valid, sample(0:4, 1L)), function(values) sample(values, 1L)[[1L]])
}

test_that("valid data and arguments, however odd, are always fitted and predicted", {
  outcomes <- vapply(1:600, function(seed) {
    set.seed(seed)
    rows <- sample(c(4L, 6L, 12L, 40L), 1L)
    d <- odd_frame(rows, valid = TRUE)
    d$y <- switch(sample.int(5L, 1L), rnorm(rows), rep(0, rows), rep_len(c("m", "n"), rows),
                  gl(2L, 1L, rows, c("", "%s")), rep_len(c(TRUE, FALSE), rows))
    data <- if (seed %% 2L == 0L) list(y ~ ., d) else list(d[c("a", "b")], d$y)
    outcome_of({
      fit <- do.call(sample(c(rforest, randomForest), 1L)[[1L]],
                     c(data, ntree = 3, na.action = na.pass, valid_arguments(d, d$y)))
      all <- predict(fit, d)
      stopifnot(length(all) == rows, !anyNA(all), identical(predict(fit, d[2L, ]), all[2L]))
    })
  }, "")
  expect_identical(paste("seed", seq_along(outcomes), outcomes)[outcomes != "value"], character())
})
