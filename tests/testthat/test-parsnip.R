skip_if_not_installed("parsnip")

forest_spec <- function(mode, ...) {
  parsnip::set_engine(parsnip::rand_forest(mode, mtry = 3, trees = 20, min_n = 7), "rforest", ...)
}

test_that("regression through parsnip is the direct fit, with factors whole", {
  set.seed(1)
  fitted <- parsnip::fit(forest_spec("regression", importance = TRUE), Sepal.Length ~ ., iris)
  set.seed(1)
  direct <- rforest(iris[-1], iris[[1]], mtry = 3, ntree = 20, nodesize = 7, importance = TRUE)
  expect_equal(importance(fitted$fit), importance(direct))
  expect_equal(predict(fitted, iris)$.pred, unname(predict(direct, iris)))
})

test_that("classes and probabilities are the direct fit's", {
  set.seed(1)
  fitted <- parsnip::fit_xy(forest_spec("classification"), iris[1:4], iris$Species)
  shares <- predict(fitted, iris, type = "prob")
  expect_named(shares, paste0(".pred_", levels(iris$Species)))
  expect_equal(as.matrix(shares), unclass(predict(fitted$fit, iris, type = "prob")),
               ignore_attr = TRUE)
  expect_identical(dim(predict(fitted, iris[1, ], type = "prob")), c(1L, 3L))
  expect_identical(predict(fitted, iris[c(1, 150), ])$.pred_class, iris$Species[c(1, 150)])
})

test_that("a level without training rows has probability zero", {
  set.seed(1)
  fitted <- parsnip::fit(forest_spec("classification"), Species ~ ., iris[51:150, ])
  expect_identical(predict(fitted, iris, type = "prob")$.pred_setosa, double(150))
  expect_identical(levels(predict(fitted, iris)$.pred_class), levels(iris$Species))
})

test_that("case weights reach the forest", {
  weights <- as.numeric(mtcars$mpg < 20)
  set.seed(1)
  fitted <- parsnip::fit(forest_spec("regression"), mpg ~ ., mtcars,
                         case_weights = parsnip::importance_weights(weights))
  expect_lt(max(predict(fitted, mtcars)$.pred), 20)
})

test_that("the three parameters are tunable", {
  skip_if_not_installed("dials")
  tune <- parsnip::tune
  spec <- parsnip::rand_forest("regression", "rforest", tune(), tune(), tune())
  parameters <- parsnip::extract_parameter_set_dials(spec)
  expect_setequal(parameters$id, c("mtry", "trees", "min_n"))
  expect_true(all(vapply(parameters$object, inherits, NA, "quant_param")))
})

test_that("the engine is there once, whichever package loads first, and after a reload", {
  for (order in list(c("rforest", "parsnip"), c("parsnip", "rforest"))) {
    counts <- run_in_new_r(order = order, code = {
      engines <- function() sum(parsnip::show_engines("rand_forest")$engine == "rforest")
      for (package in order) loadNamespace(package)
      first <- engines()
      unloadNamespace("rforest")
      loadNamespace("rforest")
      c(first, engines(), length(getHook(packageEvent("parsnip", "onLoad"))))
    })
    expect_equal(counts, c(3, 3, 1))
  }
})

test_that("missing values and sparse matrices reach the forest", {
  data <- airquality[-1]
  expect_false(anyNA(predict(parsnip::fit(forest_spec("regression"), Temp ~ ., data), data)))
  expect_length(parsnip::fit_xy(forest_spec("regression"), data[-3], data$Temp)$fit$y, nrow(data))
  skip_if_not_installed("Matrix")
  x <- Matrix::Matrix(as.matrix(mtcars[-1]), sparse = TRUE)
  fitted <- parsnip::fit_xy(forest_spec("regression"), x, mtcars$mpg)
  expect_equal(predict(fitted, x)$.pred, unname(predict(fitted$fit, mtcars)))
})

test_that("intervals and quantiles are the direct fit's", {
  fitted <- parsnip::fit(forest_spec("regression"), mpg ~ ., mtcars)
  direct <- predict(fitted$fit, mtcars, se.fit = TRUE)
  expect_equal(predict(fitted, mtcars, type = "conf_int", level = 0.9)$.pred_upper,
               unname(direct$fit + qnorm(0.95) * direct$se.fit))
  fitted <- parsnip::fit(forest_spec("classification"), Species ~ ., iris)
  direct <- predict(fitted$fit, iris, type = "prob", se.fit = TRUE)
  expect_equal(predict(fitted, iris, type = "conf_int")$.pred_lower_virginica,
               unname(pmax(direct$fit[, 3] - qnorm(0.975) * direct$se.fit[, 3], 0)))
  spec <- parsnip::set_mode(forest_spec("unknown"), "quantile regression",
                            quantile_levels = c(0.2, 0.7))
  fitted <- parsnip::fit(spec, mpg ~ ., mtcars)
  expect_equal(as.matrix(predict(fitted, mtcars)$.pred_quantile), ignore_attr = TRUE,
               predict(fitted$fit, mtcars, type = "quantiles", quantiles = c(0.2, 0.7)))
})

test_that("the engine's own arguments have ranges", {
  skip_if_not_installed("dials")
  tune <- parsnip::tune
  spec <- parsnip::set_engine(parsnip::rand_forest("regression"), "rforest", max.depth = tune(),
                              maxnodes = tune(), min.bucket = tune(), num.random.splits = tune())
  parameters <- parsnip::extract_parameter_set_dials(spec)
  expect_identical(vapply(parameters$object, inherits, NA, "quant_param"), rep(TRUE, 4))
})

for (mode in c("regression", "classification")) {
  test_that(paste("every engine argument has its effect in", mode), {
    fit_forest <- function(data, arguments) {
      spec <- parsnip::rand_forest(mode, trees = 8, mtry = !!arguments$mtry)
      spec <- parsnip::set_engine(spec, "rforest", !!!arguments[names(arguments) != "mtry"])
      parsnip::fit_xy(spec, data$x, data$y)$fit
    }
    expect_arguments_reach_engine(fit_forest, mode, c(list_engine_arguments(mode), list(
      list(groups = rep(1:20, 3)), list(keep.forest = FALSE),
      list(xtest = create_framework_data(mode)$x)
    )))
  })
}

test_that("tune_grid() passes each engine argument to the forest", {
  skip_if_not_installed("tune")
  grid <- data.frame(max.depth = c(9, 1, 9, 9, 9), maxnodes = c(50, 50, 3, 50, 50),
                     min.bucket = c(1, 1, 1, 10, 1), num.random.splits = c(1, 1, 1, 1, 9))
  arguments <- lapply(grid, function(values) parsnip::tune())
  spec <- parsnip::set_engine(parsnip::rand_forest("regression", trees = 5), "rforest",
                              splitrule = "extratrees", !!!arguments)
  set.seed(1)
  control <- tune::control_grid(extract = parsnip::extract_fit_engine)
  tuned <- tune::tune_grid(spec, mag ~ ., rsample::validation_set(
    rsample::initial_validation_split(quakes)
  ), grid = grid, control = control)
  extracts <- tune::collect_extracts(tuned)
  expect_identical(nrow(extracts), 5L)
  for (i in 1:5) {
    forest <- extracts$.extracts[[i]]
    expect_equal(as.list(forest$call)[names(grid)], as.list(extracts[i, names(grid)]))
    expect_lte(max(treesize(forest)), min(2^extracts$max.depth[[i]], extracts$maxnodes[[i]]))
  }
})

test_that("sparse predictors reach the engine as a sparse matrix", {
  skip_if_not_installed("workflows")
  skip_if_not_installed("recipes")
  is_sparse_input <- logical()
  original <- as_table
  local_mocked_bindings(as_table = function(x, ...) {
    is_sparse_input <<- c(is_sparse_input, inherits(x, "dgCMatrix"))
    original(x, ...)
  })
  data <- data.frame(y = quakes$mag, depth = quakes$depth, g = factor(quakes$stations %/% 5))
  x <- Matrix::sparse.model.matrix(~ depth + g, data)[, -1]
  recipe <- recipes::step_dummy(recipes::recipe(y ~ ., data), g, sparse = "yes")
  spec <- forest_spec("regression")
  expected <- unname(predict(seeded_fit(x, data$y, mtry = 3, ntree = 20, nodesize = 7), x))
  set.seed(1)
  expect_identical(predict(parsnip::fit_xy(spec, x, data$y), x)$.pred, expected)
  fitted <- parsnip::fit(workflows::workflow(recipe, spec), data)
  predicted <- predict(fitted, data)$.pred
  expect_identical(unique(is_sparse_input), TRUE)
  forest <- parsnip::extract_fit_engine(fitted)
  dense <- `colnames<-`(as.matrix(x), rownames(forest$importance))
  expect_identical(predicted, unname(predict(forest, dense)))
})

test_that("sparse columns can stand beside a factor", {
  skip_if_not_installed("workflows")
  skip_if_not_installed("recipes")
  data <- transform(iris, g = gl(5, 1, 150))
  recipe <- recipes::step_dummy(recipes::recipe(Sepal.Length ~ ., data), g, sparse = "yes")
  fitted <- parsnip::fit(workflows::workflow(recipe, forest_spec("regression")), data)
  baked <- recipes::bake(workflows::extract_recipe(fitted), data)
  expect_true(sparsevctrs::has_sparse_elements(baked))
  expect_identical(predict(fitted, data)$.pred,
                   unname(predict(parsnip::extract_fit_engine(fitted), baked)))
})

test_that("the model's call holds no data", {
  fitted <- parsnip::fit(forest_spec("regression", groups = rep(1:16, 2)), mpg ~ ., mtcars)
  expect_identical(max(lengths(as.list(fitted$fit$call))), 1L)
})

test_that("prediction intervals are the direct fit's", {
  fitted <- parsnip::fit(forest_spec("regression"), mag ~ ., quakes)
  for (rows in list(1L, 1:5)) {
    expected <- predict(fitted$fit, quakes[rows, ], interval = "prediction", level = 0.8)
    intervals <- predict(fitted, quakes[rows, ], type = "pred_int", level = 0.8)
    expect_identical(intervals$.pred_lower, unname(expected[, "lwr"]))
    expect_identical(intervals$.pred_upper, unname(expected[, "upr"]))
  }
})

test_that("frequency weights are frequencies, and integer importance weights are not", {
  skip_if_not_installed("workflows")
  counts <- rep(1:4, 8)
  spec <- forest_spec("regression")
  workflow <- workflows::workflow(mpg ~ ., spec)
  case_weights <- list(frequencies = hardhat::frequency_weights(counts),
                       weights = hardhat::importance_weights(counts))
  for (name in names(case_weights)) {
    arguments <- list(mtcars[-1], mtcars$mpg, mtry = 3, ntree = 20, nodesize = 7)
    arguments[[name]] <- counts
    expected <- unname(predict(do.call(seeded_fit, arguments), mtcars))
    data <- mtcars
    data$w <- case_weights[[name]]
    expect_direct_fit <- function(fitted) {
      set.seed(1)
      expect_equal(predict(fitted, data)$.pred, expected, label = name)
    }
    expect_direct_fit(parsnip::fit(spec, mpg ~ ., mtcars, case_weights = data$w))
    expect_direct_fit(parsnip::fit_xy(spec, mtcars[-1], mtcars$mpg, case_weights = data$w))
    expect_direct_fit(parsnip::fit(workflows::add_case_weights(workflow, w), data))
  }
})
