skip_if_not_installed("survival")
Surv <- survival::Surv # nolint: object_name_linter.
infections <- survival::cgd[c("tstart", "tstop", "status", "treat", "age", "id")]

fit_infections <- function(formula, ...) {
  set.seed(1)
  rforest(formula, infections, ntree = 10, ...)
}

test_that("cluster(id) means groups = id", {
  expected <- fit_infections(Surv(tstart, tstop, status) ~ treat + age, groups = infections$id)
  for (side in alist(treat + age + cluster(id), treat + survival::cluster(id) + age,
                     . + cluster(id), . - id + cluster(factor(id)))) {
    fit <- fit_infections(eval(bquote(Surv(tstart, tstop, status) ~ .(side))))
    expect_identical(fit$predicted, expected$predicted)
    expect_identical(predict(fit, infections[c("age", "treat")]), predict(expected, infections))
  }
})

test_that("the groups of cluster() follow subset and na.action", {
  data <- transform(infections, age = replace(age, 5L, NA))
  set.seed(1)
  fit <- rforest(tstop ~ age + cluster(id), data, subset = id > 1, na.action = na.omit, ntree = 5)
  rows <- na.omit(data[data$id > 1, ])
  expect_identical(fit$predicted, seeded_fit(rows["age"], setNames(rows$tstop, rownames(rows)),
                                             groups = rows$id, ntree = 5)$predicted)
})

test_that("grow(), update(), tuneForest() and importanceTest() keep the groups of cluster()", {
  formula <- Surv(tstart, tstop, status) ~ treat + age + cluster(id)
  set.seed(1)
  fit <- rforest(formula, infections, ntree = 6)
  expect_equal(grow(fit, 4)$predicted, fit_infections(formula)$predicted)
  groups <- fit$rforest$groups
  expect_length(groups, nrow(infections))
  expect_identical(update(fit, ntree = 2)$rforest$groups, groups)
  expect_identical(update(fit, . ~ . - age)$rforest$groups, groups)
  expect_null(update(fit, . ~ . - cluster(id))$rforest$groups)
  expect_length(unique(update(fit, . ~ . + cluster(id %% 5))$rforest$groups), 5L)
  expect_identical(grow(tuneForest(formula, infections, ntree = 10), 1)$rforest$groups, groups)
  expect_identical(rownames(importanceTest(fit, infections, 10)), c("treat", "age"))
})

test_that("other specials, and ambiguous groups, are refused by name", {
  for (term in alist(strata(treat), survival::strata(treat), tt(age), frailty(id),
                     frailty.gamma(id), ridge(age), pspline(age), stats::offset(age))) {
    for (side in list(bquote(age + .(term)), bquote(age * .(term)))) {
      expect_refusal(fit_infections(eval(bquote(Surv(tstop, status) ~ .(side)))), "argument",
                     deparse1(term))
    }
  }
  expect_refusal(fit_infections(tstop ~ age + cluster(id) + cluster(treat)), "argument", "one `cl")
  expect_refusal(fit_infections(tstop ~ age + cluster(id), groups = infections$id), "argument",
                 "only one")
  expect_refusal(fit_infections(tstop ~ cluster(id)), "argument", "no predictors")
})

test_that("the user's own function or column with a special's name is an ordinary predictor", {
  ridge <- function(x) abs(x - 10)
  data <- transform(infections, cluster = id %% 3, strata = treat)
  fit <- rforest(tstop ~ ridge(age) + cluster + strata, data, ntree = 2)
  expect_identical(rownames(fit$importance), c("ridge(age)", "cluster", "strata"))
})
