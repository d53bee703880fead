test_that("models saved in every format version give the answers that they gave then", {
  for (version in seq_len(format_version)) {
    saved <- readRDS(test_path("fixtures", sprintf("format-%d.rds", version)))
    expect_gte(length(saved$models), 6L)
    # The curves of format 3 are now product-limit estimates, which the next tests check.
    has_curves <- version > 3L
    expected <- lapply(saved$answers, function(answers) {
      answers[has_curves | names(answers) != "curves"]
    })
    expect_equal(lapply(saved$models, answers_of, saved$newdata, has_curves), expected,
                 tolerance = 1e-12)
  }
})

test_that("survival models of format 3 get product-limit curves, and risks that survive ties", {
  skip_if_not_installed("survival")
  saved <- readRDS(test_path("fixtures", "format-3-survival.rds"))
  theirs <- survival::survfit(saved$root$y ~ 1)
  expect_no_warning(curve <- predict(saved$root, saved$x[1L, ], "survival", times = theirs$time))
  expect_close(curve, theirs$surv, 1e-12)

  tied <- saved$tied
  expect_lt(tail(tied$concordance, 1L), 0.5)
  get_concordance <- function(risk) survival::concordance(tied$y ~ risk, reverse = TRUE)$concordance
  expect_gt(get_concordance(predict(tied)), get_concordance(saved$x$group) - 0.05)
  expect_gt(get_concordance(predict(tied, saved$x)), get_concordance(saved$x$group) - 0.05)
  expect_equal(summary(tied)$performance[[1L]], get_concordance(predict(tied)))
  expect_no_warning(curves <- predict(tied, type = "survival", times = 1))
  expect_lt(max(abs(tapply(curves - (tied$y[, 1L] > 1), saved$x$group, mean))), 0.03)
  expect_warning(importance(tied), "Refit", class = "rforest_warning")
  joined <- combine(tied, rforest(saved$x[1:200, ], tied$y[1:200], ntree = 20))
  expect_gt(get_concordance(predict(joined, saved$x)), get_concordance(saved$x$group) - 0.05)
})

test_that("only curves under delayed entry need a model of format 3 to be refitted", {
  saved <- readRDS(test_path("fixtures", "format-3.rds"))
  expect_no_warning(predict(saved$models$survival, saved$newdata, "survival"))
  # All of this model's rows enter before the first event.
  expect_no_warning(predict(saved$models$delayed_entry, saved$newdata, "survival"))
  saved <- readRDS(test_path("fixtures", "format-3-survival.rds"))
  expect_no_warning(predict(saved$late, saved$x))
  expect_warning(predict(saved$late, saved$x, "median"), "Refit", class = "rforest_warning")
  expect_warning(predict(combine(saved$late, saved$late), saved$x, "survival"), "Refit")
})

test_that("a model of format 3 can still test its importance", {
  old <- readRDS(test_path("fixtures", "format-3.rds"))$models$groups
  expect_lt(importanceTest(old, fixture_data())["few", "p.value"], 0.05)
})

test_that("a model that an earlier release grew can grow further, again and again", {
  data <- fixture_data()
  old <- readRDS(test_path("fixtures", "format-1.rds"))$models$classification
  grown <- grow(grow(old, 3), 2)
  expect_equal(grown$ntree, 13)
  expect_equal(grown$err.rate[1:8, ], old$err.rate)
  expect_false(anyNA(grown$err.rate))
  each_tree <- function(fit) predict(fit, data, predict.all = TRUE)$individual
  expect_equal(each_tree(grown)[, 1:8], each_tree(old))
})

test_that("trees that join an older model raise its format version", {
  data <- fixture_data()
  old <- readRDS(test_path("fixtures", "format-1.rds"))$models$many_levels
  new <- rforest(y ~ u + many, data, ntree = 8, mtry = 2)
  joined <- combine(old, new)
  expect_identical(joined$forest$version, format_version)
  expect_equal(predict(joined, data), (predict(old, data) + predict(new, data)) / 2)
  expect_identical(old$forest$xlevels, new$forest$xlevels)
})
