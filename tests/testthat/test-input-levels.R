# Level "b" has most rows, so it is on the heavier side of every split. "r" is only declared.
level_data <- function(as_kind = identity) {
  g <- factor(rep(c("a", "b", "c"), c(5L, 30L, 5L)), c("a", "r", "b", "c"))
  data.frame(y = 10 * match(g, letters) + 1:40 * 1e-9, g = as_kind(g), h = as_kind(g))
}

unseen_warnings <- function(code) {
  found <- character()
  withCallingHandlers(code, rforest_warning_unseen = function(warning) {
    found <<- c(found, conditionMessage(warning))
    invokeRestart("muffleWarning")
  })
  found
}

test_that("levels that no training row had go to the heavier child", {
  for (as_kind in c(identity, as.character, as.ordered)) {
    d <- level_data(as_kind)
    fit <- exhaustive_fit(d[-1L], d$y, nodesize = 1, max.depth = 2)
    new <- data.frame(g = c("z", "a", NA, "b"), h = c("", "a", "x", "b"))
    expect_match(unseen_warnings(found <- predict(fit, new)), "`g`.*\"z\".*`h`.*\"\", \"x\"")
    expect_equal(unname(found), c(20, 10, NA, 20), tolerance = 1e-6)
    expect_identical(suppressWarnings(predict(fit, new[1L, ])), found[1L])
  }
  d <- level_data()
  found <- expect_silent(predict(exhaustive_fit(d[-1L], d$y), list(g = "r", h = "r")))
  expect_equal(unname(found), 20, tolerance = 1e-6)
})

test_that("every function warns once of unseen labels, and answers", {
  for (as_kind in c(identity, as.character, as.ordered)) {
    d <- cbind(level_data(as_kind), u = 1:40)
    new <- data.frame(y = 1:3, g = c("z", "a", "b"), h = c("x", "x", "b"), u = 1:3)
    for (formula in c(y ~ ., y ~ g + toupper(h) + log(u))) {
      fit <- seeded_fit(formula, d, ntree = 5, quantreg = TRUE)
      uses <- alist(
        predict(fit, new, predict.all = TRUE)$individual, predict(fit, new, "quantiles"),
        rforest(formula, d, xtest = new, ytest = new$y, ntree = 5)$test$mse, shap(fit, new),
        partialPlot(fit, new, "u", plot = FALSE)$y, partialPlot(fit, new, "g", plot = FALSE)$y,
        shuffleImportance(fit, new, held.out = TRUE, repeats = 2)
      )
      for (use in uses) {
        expect_length(unseen_warnings(answer <- eval(use)), 1L)
        expect_false(anyNA(answer), label = deparse1(use))
      }
    }
  }
})

test_that("a model from randomForest predicts unseen labels too", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  d <- level_data()
  old <- randomForest::randomForest(y ~ ., d, ntree = 5)
  new <- data.frame(g = c("z", "r", "a"), h = c("b", "r", "a"))
  expect_length(unseen_warnings(found <- predict(as.rforest(old), new)), 1L)
  expect_false(anyNA(found))
  expect_equal(found[[3L]], predict(old, d[1L, ])[[1L]])
})

test_that("case matters where training has labels that differ only in it", {
  fit <- seeded_fit(data.frame(g = rep(c("AA", "Aa"), 5L)), 1:10, ntree = 2)
  expect_length(unseen_warnings(predict(fit, data.frame(g = "aa"))), 1L)
})

test_that("a haven column means the same in any batch, with or without its labels", {
  skip_if_not_installed("haven")
  codes <- rep(1:4, 10L)
  d <- data.frame(y = 10 * codes + 1:40 * 1e-9)
  d$kids <- haven::labelled(codes, c("0" = 1, "1" = 2, "2" = 3, "3 or more" = 4, none = 5))
  fits <- list(exhaustive_fit(d["kids"], d$y), exhaustive_fit(d["kids"], d$y, na.action = na.omit),
               exhaustive_fit(data.frame(kids = factor(codes)), d$y))
  fits[[4L]] <- seeded_fit(y ~ kids, d, subset = 1:36, replace = FALSE, sampsize = 36, ntree = 1)
  for (fit in fits) {
    for (rows in list(1:4, 1:2, 2L, 3L)) {
      expect_equal(unname(predict(fit, d[rows, ])), 10 * rows, tolerance = 1e-6)
      expect_equal(unname(predict(fit, data.frame(kids = rows))), 10 * rows, tolerance = 1e-6)
    }
  }
  d$kids[[1L]] <- 5L
  expect_silent(predict(fits[[1L]], d))
})

test_that("step_novel() and a declared level work in tidymodels", {
  for (package in c("parsnip", "recipes", "workflows")) skip_if_not_installed(package)
  d <- level_data()
  recipe <- recipes::step_novel(recipes::recipe(y ~ g, d), g)
  model <- parsnip::rand_forest("regression", engine = "rforest", trees = 5)
  blueprint <- hardhat::default_recipe_blueprint(allow_novel_levels = TRUE)
  fit <- parsnip::fit(workflows::add_recipe(workflows::workflow(spec = model), recipe,
                                            blueprint = blueprint), d)
  expect_false(anyNA(expect_silent(predict(fit, data.frame(g = c("r", "z"))))$.pred))
})
