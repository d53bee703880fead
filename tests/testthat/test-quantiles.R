probabilities <- c(0.0513, 0.5017, 0.9491)

# The distribution function at each sorted response, for a row with the leaves `own`. A training
# row counts by its weight over the size of its leaf.
get_distribution <- function(own, leaves, y, trees = seq_along(own), except = NULL, weights = 1) {
  meets <- t(t(leaves[, trees, drop = FALSE]) == own[trees])
  meets[except, ] <- FALSE
  cumsum(proportions(weights * rowMeans(proportions(meets, 2L), na.rm = TRUE))[order(y)])
}

direct_quantiles <- function(own, leaves, y, ...) {
  distribution <- get_distribution(own, leaves, y, ...)
  vapply(probabilities, function(p) sort(y)[[which.max(distribution >= p)]], 0)
}

drop_calibration <- function(fit) {
  fit$rforest$calibration <- NULL
  fit
}

coverage <- function(fit, y, ...) {
  ends <- predict(fit, ..., type = "quantiles", quantiles = c(0.05, 0.95))
  mean(y >= ends[, 1L] & y <= ends[, 2L])
}

test_that("quantiles follow Meinshausen's weights, for new rows and out of bag", {
  rows <- mixed_rows(80)
  new <- mixed_rows(30, seed = 2)
  for (y in list(rows$y, round(rows$y))) {
    fit <- drop_calibration(rforest(rows[1:5], y, ntree = 40, quantreg = TRUE, keep.inbag = TRUE))
    leaves <- leaves_of(fit, rows)
    ours <- function(...) unname(predict(fit, ..., type = "quantiles", quantiles = probabilities))
    expect_equal(ours(new), t(apply(leaves_of(fit, new), 1L, direct_quantiles, leaves, y)))
    expect_identical(ours(new[7:8, ]), ours(new)[7:8, ])
    expect_equal(ours(), t(sapply(1:80, function(i) {
      direct_quantiles(leaves[i, ], leaves, y, which(fit$inbag[i, ] == 0), except = i)
    })))
  }
})

test_that("quantiles follow weights and groups, in leaves of any size and with any ties", {
  set.seed(1)
  x <- data.frame(a = runif(400), b = runif(400))
  new <- data.frame(a = runif(20), b = runif(20))
  cases <- expand.grid(nodesize = c(3, 250), tied = 0:1, weighted = 0:1, group = c(1L, 40L))
  for (case in split(cases, seq_len(nrow(cases)))) {
    y <- pmax(x$a + rnorm(400, sd = 0.1), 0.7 * case$tied)
    groups <- sample(rep_len(seq_len(400L / case$group), 400L))
    weights <- if (case$weighted) c(0, 0, runif(398))[groups] else rep(1, 400)
    fit <- rforest(x, y, ntree = 40, nodesize = case$nodesize, weights = weights, quantreg = TRUE,
                   groups = if (case$group > 1L) groups, keep.inbag = TRUE)
    fit <- drop_calibration(fit)
    leaves <- leaves_of(fit, x)
    ours <- function(...) unname(predict(fit, ..., type = "quantiles", quantiles = probabilities))
    direct <- function(own, ...) direct_quantiles(own, leaves, y, ..., weights = weights)
    expect_equal(ours(new), t(apply(leaves_of(fit, new), 1L, direct)))
    scored <- head(which(fit$oob.times > 0), 30L)
    expect_equal(ours()[scored, ], t(sapply(scored, function(i) {
      direct(leaves[i, ], which(fit$inbag[i, ] == 0), except = groups == groups[[i]])
    })))
    ends <- predict(fit, type = "quantiles", quantiles = 0:1)[scored, ]
    expect_true(all(vapply(seq_along(scored), function(i) {
      all(ends[i, ] %in% y[weights > 0 & groups != groups[[scored[[i]]]]])
    }, NA)))
  }
})

test_that("quantiles come in the order asked, and only uncalibrated ones follow `corr.bias`", {
  fit <- function(...) {
    set.seed(1)
    rforest(mpg ~ ., mtcars, ntree = 30, quantreg = TRUE, ...)
  }
  ask <- function(fit, p) unname(predict(fit, mtcars, type = "quantiles", quantiles = p))
  plain <- ask(fit(), c(0.1, 0.5, 0.9))
  expect_identical(ask(fit(), c(0.9, 0.1, 0.9, 0.5)), plain[, c(3, 1, 3, 2)])
  expect_identical(ask(fit(corr.bias = TRUE), c(0.1, 0.5, 0.9)), plain)
  plain <- ask(drop_calibration(fit()), c(0.1, 0.5, 0.9))
  corrected <- drop_calibration(fit(corr.bias = TRUE))
  line <- corrected$coefs
  expect_equal(ask(corrected, c(0.1, 0.5, 0.9)), line[[1L]] + line[[2L]] * plain)
  corrected$coefs <- c(0, -1)
  expect_equal(ask(corrected, c(0.1, 0.5, 0.9)), -plain[, 3:1])
})

test_that("quantiles survive joining forests, with other levels or of an older format", {
  data <- fixture_data()
  expect_direct <- function(fit) {
    fit <- drop_calibration(fit)
    leaves <- leaves_of(fit, data)
    expect_equal(unname(predict(fit, data[1:20, ], "quantiles", quantiles = probabilities)),
                 t(apply(leaves[1:20, ], 1L, direct_quantiles, leaves, data$y)))
  }
  old <- readRDS(test_path("fixtures", "format-2.rds"))$models$quantiles
  expect_direct(grow(old, 4))
  expect_direct(combine(old, rforest(y ~ u + few, data, ntree = 4, quantreg = TRUE)))
  fit <- rforest(y ~ u + many, data, ntree = 8, mtry = 2, quantreg = TRUE)
  schema <- forest_of(fit)$schema
  schema$levels[[2L]] <- c(paste("new", 1:500), schema$levels[[2L]])
  schema$ncat[[2L]] <- 620L
  moved <- recoded(fit, forest_of(fit), schema, NULL)
  expect_false(identical(moved$forest$ends, fit$forest$ends))
  expect_direct(moved)
})

test_that("a quantile is taken at the level that covers its share of the out-of-bag responses", {
  rows <- mixed_rows(79)
  fit <- rforest(rows[1:5], rows$y, ntree = 60, quantreg = TRUE, keep.inbag = TRUE)
  leaves <- leaves_of(fit, rows)
  levels <- sort(sapply(1:79, function(row) {
    get_distribution(leaves[row, ], leaves, rows$y, which(fit$inbag[row, ] == 0),
                     except = row)[rank(rows$y)[[row]]]
  }))
  levels <- plogis(78 / 79 * qlogis(pmin(levels, 1)))
  expect_close(get_calibrated_levels(fit$rforest$calibration, c(0.1, 0.5, 0.9)),
               levels[c(8L, 40L, 72L)], 1e-9)
  expect_identical(
    unname(predict(fit, rows, "quantiles", quantiles = 0.9)),
    unname(predict(drop_calibration(fit), rows, "quantiles", quantiles = levels[[72L]]))
  )
})

test_that("quantiles and intervals cover their level when the signal is strong", {
  draw_rows <- function(count) {
    x <- data.frame(a = rnorm(count), b = rnorm(count), c = rbinom(count, 1L, 0.5))
    cbind(x, y = 2 * x$a + x$b * x$c + rnorm(count, sd = 0.1))
  }
  get_coverages <- function(quantreg) {
    new <- draw_rows(1500L)
    # Rows with large responses are sampled more often, and their weights undo that.
    survey <- transform(draw_rows(3000L), weight = ifelse(y > 1, 1, 4))
    survey <- survey[runif(3000L) < 1 / survey$weight, ]
    fits <- list(rforest(y ~ ., draw_rows(1500L), ntree = 200, quantreg = quantreg),
                 rforest(y ~ a + b + c, survey, weights = weight, ntree = 200, quantreg = quantreg))
    sapply(fits, function(fit) {
      vapply(c(0.5, 0.9), function(level) {
        ends <- if (quantreg) {
          predict(fit, new, "quantiles", quantiles = (1 + c(-1, 1) * level) / 2)
        } else {
          predict(fit, new, interval = "prediction", level = level)[, -1L]
        }
        mean(ends[, 1L] <= new$y & new$y <= ends[, 2L])
      }, 0)
    })
  }
  set.seed(1)
  for (quantreg in c(FALSE, TRUE)) {
    coverages <- rowMeans(replicate(6L, get_coverages(quantreg)), dims = 2L)
    expect_lt(max(abs(coverages - c(0.5, 0.9))), 0.03)
  }
})

test_that("intervals have the layout of lm's, for any regression forest with out-of-bag results", {
  new <- transform(mtcars[1:4, ], wt = c(NA, wt[-1L]))
  fits <- list(seeded_fit(mpg ~ ., mtcars), seeded_fit(mpg ~ ., mtcars, quantreg = TRUE),
               as.randomForest(seeded_fit(mpg ~ ., mtcars)))
  for (fit in lapply(fits, as.rforest)) {
    interval <- predict(fit, new, interval = "prediction", level = 0.8)
    expect_identical(dimnames(interval), list(rownames(new), c("fit", "lwr", "upr")))
    expect_identical(interval[, "fit"], predict(fit, new))
    expect_true(all(is.na(interval[1L, ])))
    expect_true(all(interval[-1L, "lwr"] < interval[-1L, "fit"]))
    expect_true(all(predict(fit, new, interval = "pred", level = 0.99)[-1L, "upr"] >
                      interval[-1L, "upr"]))
    expect_identical(predict(fit, interval = "prediction")[, "fit"], predict(fit))
  }
  errors <- predict(fits[[1L]], new, se.fit = TRUE)
  expect_equal(predict(fits[[1L]], new, interval = "confidence")[, "upr"],
               errors$fit + qnorm(0.975) * errors$se.fit)
  expect_refusal(predict(fits[[1L]], new, interval = "prediction", level = 95), "argument",
                 "not 95")
  expect_refusal(predict(rforest(mpg ~ ., mtcars, oob.error = FALSE), new, interval = "prediction"),
                 "model", "`oob.error = TRUE`")
  expect_refusal(predict(rforest(Species ~ ., iris, ntree = 2), iris, interval = "prediction"),
                 "argument", "classification")
})

test_that("90 % intervals cover about 90 % of simulated rows, and widen with the noise", {
  set.seed(1)
  data <- data.frame(a = runif(4000), b = runif(4000), c = runif(4000))
  data$y <- 3 * data$a + rnorm(4000, sd = 0.2 + data$b)
  fit <- rforest(y ~ ., data[1:2000, ], ntree = 200, nodesize = 20, quantreg = TRUE)
  new <- data[-(1:2000), ]
  expect_lt(abs(coverage(fit, new$y, new) - 0.9), 0.04)
  expect_lt(abs(coverage(fit, fit$y) - 0.9), 0.04)
  ends <- predict(fit, new, type = "quantiles")
  expect_gt(cor(ends[, 3L] - ends[, 1L], new$b), 0.8)
})

test_that("90 % intervals cover about that share of California's house values", {
  data <- na.omit(read.csv(shared_file("data", "california.csv.gz")))
  set.seed(1)
  data <- data[sample(nrow(data), 6000), ]
  train <- 1:4000
  fit <- rforest(median_house_value ~ ., data[train, ], ntree = 100, quantreg = TRUE)
  new <- data[-train, ]
  for (share in c(coverage(fit, fit$y), coverage(fit, new$median_house_value, new))) {
    expect_lt(abs(share - 0.9), 0.02)
  }
})
