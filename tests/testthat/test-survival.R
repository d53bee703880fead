skip_if_not_installed("survival")
surv <- survival::Surv

# Hazards are exp(2 u), and times are rounded so that many tie.
lifetime_rows <- function(rows, seed = 1L, digits = 1L) {
  set.seed(seed)
  data <- data.frame(u = runif(rows, -1, 1), v = rnorm(rows), g = gl(3L, 1L, rows))
  time <- rexp(rows, exp(2 * data$u))
  censored <- rexp(rows, 0.3)
  data$time <- round(pmin(time, censored), digits) + 10^-digits
  data$status <- time <= censored
  data$start <- round(runif(rows) * (data$time - 10^-digits), digits)
  data
}

d <- lifetime_rows(150L)
x <- d[1:3]
responses <- list(surv(d$time, d$status), surv(d$start, d$time, d$status))

test_that("a forest of roots has the Kaplan-Meier curve, its median and its restricted mean", {
  for (y in responses) {
    for (weights in list(NULL, rep_len(c(1, 0.25, 4, 0), 150L))) {
      fit <- rforest(x, y, ntree = 3, maxnodes = 1, replace = FALSE, weights = weights,
                     sampsize = 150 - sum(weights == 0))
      theirs <- survival::survfit(y ~ 1, weights = weights)
      times <- c(2.05, 0, 0.35, 100, 0.35)
      index <- findInterval(times, theirs$time) + 1L
      expect_close(predict(fit, x[1L, ], "chf", times = times), c(0, theirs$cumhaz)[index])
      expect_close(predict(fit, x[1L, ], "survival", times = times), c(1, theirs$surv)[index])
      expect_close(predict(fit, x[1L, ], "median"), theirs$time[theirs$surv <= 0.5][[1L]])
      widths <- diff(c(0, pmin(theirs$time, 2), 2))
      expect_close(predict(fit, x[1L, ], "rmst", times = 2), sum(widths * c(1, theirs$surv)))
      expect_identical(unname(predict(fit, x[1L, ])), 0)
    }
  }
})

# Brute force: a training row counts by its draws and weight over the draws of the shared leaf.
get_pooled_curve <- function(fit, leaves, trees, weights, times) {
  draws <- fit$inbag * t(t(leaves_of(fit, x)) == leaves)
  weights <- weights * rowSums(proportions(draws[, trees, drop = FALSE], 2L))
  curve <- survival::survfit(fit$y ~ 1, weights = weights, subset = weights > 0, se.fit = FALSE)
  c(1, curve$surv)[findInterval(times, curve$time) + 1L]
}

test_that("a curve is the Kaplan-Meier estimate of the leaves' pooled rows, out of bag too", {
  times <- c(0.15, 0.55, 1.25, 50)
  for (y in responses) {
    for (weights in list(rep(1, 150L), rep_len(c(1, 0.3, 5), 150L))) {
      fit <- seeded_fit(x, y, ntree = 20, min.bucket = 4, weights = weights, keep.inbag = TRUE)
      leaves <- leaves_of(fit, x)
      expect_close(predict(fit, x[1:9, ], "survival", times = times), t(sapply(1:9, function(row) {
        get_pooled_curve(fit, leaves[row, ], TRUE, weights, times)
      })))
      expect_close(predict(fit, type = "survival", times = times)[1:9, ],
                   t(sapply(1:9, function(row) {
                     get_pooled_curve(fit, leaves[row, ], fit$inbag[row, ] == 0, weights, times)
                   })))
    }
  }
})

test_that("merging the records of large leaves keeps the curve", {
  data <- lifetime_rows(6000L, digits = 5L)
  for (y in list(surv(data$time, data$status), surv(data$start, data$time, data$status))) {
    fit <- rforest(data[1:3], y, ntree = 130, maxnodes = 1, replace = FALSE, sampsize = 6000)
    theirs <- survival::survfit(y ~ 1)
    ours <- c(predict(fit, x[1L, ], "survival", times = theirs$time))
    expect_lt(max(abs(ours - theirs$surv)), 0.012)
  }
})

test_that("risks keep their order under heavy ties, and curves reach zero", {
  set.seed(1)
  data <- data.frame(group = rbinom(1500L, 1L, 0.5), u = rnorm(1500L), v = rnorm(1500L))
  y <- surv(1 + rgeom(1500L, ifelse(data$group == 1L, 0.7, 0.2)))
  fit <- rforest(data, y, ntree = 60)
  expect_close(fit$concordance[[60L]],
               survival::concordance(y ~ data$group, reverse = TRUE)$concordance, 0.04)
  get_group_means <- function(values) tapply(values, data$group, mean)
  curves <- predict(fit, type = "survival", times = c(1, 100))
  expect_lt(max(abs(get_group_means(curves[, 1L]) - get_group_means(y[, 1L] > 1))), 0.02)
  expect_setequal(curves[, 2L], 0)
  expect_close(get_group_means(predict(fit, type = "rmst")), get_group_means(y[, 1L]), 0.03)
})

test_that("cutting subjects into rows, or delayed entry, leaves the Kaplan-Meier curve", {
  set.seed(1)
  new <- data.frame(a = rnorm(300L), b = rnorm(300L))
  errors <- replicate(10L, {
    subjects <- data.frame(id = 1:500, time = rexp(500L, 0.3), a = rnorm(500L))
    subjects <- transform(subjects, event = time < 6, time = pmin(time, 6))
    rows <- survival::survSplit(subjects, cut = 1:24 / 4, end = "time", event = "event")
    rows$b <- rnorm(nrow(rows))
    fit <- rforest(surv(tstart, time, event) ~ a + b, rows, groups = id, ntree = 50)
    mean(predict(fit, new, "survival", times = 5)) - mean(subjects$time > 5)
  })
  expect_lt(abs(mean(errors)), 0.03)

  entry <- runif(3000L, 40, 80)
  death <- 85 + 10 * log(exp((entry - 85) / 10) + rexp(3000L))
  y <- surv(entry, pmin(death, entry + 10), death <= entry + 10)
  fit <- rforest(data.frame(a = rnorm(3000L), b = rnorm(3000L)), y, ntree = 100)
  ages <- c(60, 70, 80, 85)
  expect_lt(max(abs(colMeans(predict(fit, new, "survival", times = ages)) -
                      summary(survival::survfit(y ~ 1), times = ages)$surv)), 0.03)
})

test_that("subjects that survive longer count no less for having more rows", {
  set.seed(1)
  subjects <- data.frame(id = 1:400, time = rweibull(400L, 1.5), event = 1,
                         matrix(rnorm(1600L), 400L))
  rows <- survival::survSplit(subjects, cut = 1:60 / 15, end = "time", event = "event")
  new <- data.frame(matrix(rnorm(2000L), 500L))
  shuffled <- rows[sample(nrow(rows)), ]
  formula <- surv(tstart, time, event) ~ X1 + X2 + X3 + X4
  fits <- list(rforest(formula, rows, ntree = 50),
               rforest(formula, shuffled, groups = id, ntree = 50),
               rforest(formula, rows, groups = id, frequencies = id %% 2 + 1, ntree = 50),
               rforest(formula, rows, groups = id, ntree = 50, min.bucket = 10, nodesize = 15))
  times <- c(0.5, 1, 1.5)
  for (fit in fits) {
    curve <- colMeans(predict(fit, new, "survival", times = times))
    expect_lt(max(abs(curve - colMeans(outer(subjects$time, times, ">")))), 0.03)
  }
})

test_that("a small sample is split, and trees that are only roots have no concordance", {
  data <- lifetime_rows(18L, digits = 3L)
  fit <- rforest(surv(time, status) ~ u + v, data)
  expect_gt(cor(predict(fit, d), d$u), 0.6)
  expect_identical(update(fit, maxnodes = 1)$concordance[[500L]], 0.5)
})

test_that("the concordance is that of the survival package, out of bag and on a test set", {
  for (y in responses) {
    # So few trees leave tied risks, and rows that were never out of bag.
    fit <- seeded_fit(x, y, x, y, ntree = 5, keep.forest = TRUE)
    theirs <- function(risk) survival::concordance(y ~ risk, reverse = TRUE)$concordance
    expect_equal(fit$concordance[[5L]], theirs(fit$predicted))
    expect_equal(fit$test$concordance[[5L]], theirs(predict(fit, x)))
    both <- combine(fit, seeded_fit(x, y, ntree = 4, seed = 2))
    expect_equal(both$concordance[[9L]], theirs(both$predicted))
    expect_output(print(fit), paste(sum(d$status), "in 150 rows.*OOB concordance"))
  }
})

test_that("curves follow a known hazard, with delayed entry too", {
  data <- lifetime_rows(12000L, digits = 2L)
  data$entry <- rexp(12000L, 5)
  late <- data[data$time > data$entry, ]
  new <- data.frame(u = c(-0.6, 0, 0.6), v = 0, g = "1")
  truth <- exp(-outer(exp(2 * new$u), c(0.3, 1)))
  fits <- list(rforest(surv(time, status) ~ u + v + g, data, ntree = 40, min.bucket = 300),
               rforest(surv(entry, time, status) ~ u + v + g, late, ntree = 40, min.bucket = 300))
  for (fit in fits) {
    expect_lt(max(abs(predict(fit, new, "survival", times = c(0.3, 1)) - truth)), 0.07)
    expect_identical(order(predict(fit, new)), 1:3)
  }
})

test_that("joined forests keep their out-of-bag curves", {
  fits <- lapply(1:6, function(seed) {
    seeded_fit(x, responses[[1L]], ntree = 2, keep.inbag = TRUE, importance = seed > 3, seed = seed)
  })
  fit <- do.call(combine, fits)
  rows <- which(fit$oob.times > 0)[1:9]
  expected <- sapply(rows, function(row) {
    get_pooled_curve(fit, leaves_of(fit, x[row, ])[1L, ], fit$inbag[row, ] == 0, 1, 1:2 + 0.05)
  })
  expect_close(predict(fit, type = "survival", times = 1:2 + 0.05)[rows, ], t(expected))
})

test_that("the explainers and grow() work on the risk", {
  data <- lifetime_rows(400L)
  data$v[1:40] <- NA
  call <- quote(rforest(surv(time, status) ~ u + v + g, data, na.action = na.pass, ntree = 24,
                        importance = TRUE))
  fit <- seeded(1, eval(call))
  expect_identical(apply(importance(fit), 2L, which.max),
                   c(MeanDecreaseConcordance = 1L, LogRank = 1L))
  rises <- shuffleImportance(fit, data, repeats = 2)
  expect_equal(attr(rises, "error"), 1 - fit$concordance[[24L]])
  expect_identical(which.max(rises[, 1L]), c(u = 1L))
  values <- shap(fit, data[1:5, ])
  expect_equal(rowSums(values) + attr(values, "baseline"), predict(fit, data[1:5, ]))
  curve <- partialPlot(fit, data, u, n.pt = 2, plot = FALSE)
  expect_equal(curve$y[[2L]], mean(predict(fit, transform(data, u = max(u)))))
  expect_same_fit(grow(seeded(1, eval(`$<-`(call, "ntree", 8))), 16), fit)
})

test_that("forests on different rows pool their risk sets", {
  chunks <- lapply(1:2, function(seed) transform(lifetime_rows(90L, seed, 3L), status = TRUE))
  fits <- Map(function(chunk, ntree) {
    rforest(surv(time, status) ~ u + g, chunk, ntree = ntree, maxnodes = 1, replace = FALSE,
            sampsize = 90)
  }, chunks, c(4, 8))
  times <- c(0.2, 1, 9)
  get_survival <- function(chunk) colMeans(outer(chunk$time, times, `>`))
  expect_close(predict(do.call(combine, fits), x[1L, ], "survival", times = times),
               (get_survival(chunks[[1L]]) + 2 * get_survival(chunks[[2L]])) / 3, 1e-12)
})

test_that("a fit to samples of a dataset keeps every event time", {
  skip_if_not_installed("arrow")
  data <- lifetime_rows(4000L, digits = 4L)
  old <- options(rforest.sample.bytes = 2e5)
  on.exit(options(old))
  fit <- seeded_fit(surv(time, status) ~ v, arrow::arrow_table(data), ntree = 160, maxnodes = 1)
  expect_lt(NROW(fit$y), 100L)
  expect_gt(length(fit$forest$times), 1000L)
  theirs <- survival::survfit(surv(time, status) ~ 1, data)
  ours <- c(predict(fit, x[1L, ], "survival", times = theirs$time))
  expect_lt(max(abs(ours - theirs$surv)), 0.03)
  expect_lt(abs(mean(predict(fit, type = "survival", times = 1)) -
                  summary(theirs, times = 1)$surv), 0.03)
})

test_that("responses that cannot be fitted are named", {
  refused <- function(y, text, kind = "column") expect_refusal(rforest(x, y), kind, text)
  refused(surv(d$time, d$status, type = "left"), "censored in a way")
  refused(surv(d$time, d$time + 1, type = "interval2"), "censored in a way")
  refused(surv(d$time, d$g), "competing risks")
  refused(surv(d$time - 1, d$status), "negative times")
  refused(surv(d$time, d$status & FALSE), "no event")
  refused(surv(replace(d$time, 7L, NA), d$status), "rows 7", "missing")
  expect_identical(seeded_fit(x, surv(d$time, factor(d$status)), ntree = 2)$predicted,
                   seeded_fit(x, responses[[1L]], ntree = 2)$predicted)
  fit <- rforest(x, responses[[1L]], ntree = 2)
  expect_refusal(predict(fit, x, times = 1), "argument", "`times` needs")
  expect_refusal(predict(fit, x, "prob"), "argument", "needs classes")
  expect_refusal(as.randomForest(fit), "model", "survival")
})
