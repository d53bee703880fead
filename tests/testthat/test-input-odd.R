is_engine_input <- function(encoded, schema) {
  codes_fit <- function(column, levels) {
    is.null(levels) || all(unclass(column) %in% c(seq_len(length(levels) + 1L), NA, NaN))
  }
  length(encoded$values) == length(schema$names) && all(lengths(encoded$values) == encoded$rows) &&
    all(vapply(encoded$values, typeof, "") %in% c("double", "integer", "logical")) &&
    all(mapply(codes_fit, encoded$values, schema$levels)) &&
    length(encoded$row_names) == encoded$rows
}

test_that("odd data give input that the engine can read, or a classed error", {
  set.seed(1)
  formulas <- list(y ~ ., y ~ a, ~b, y ~ I(a) + b, y ~ is.na(a))
  actions <- list(stats::na.fail, stats::na.pass, stats::na.omit)
  valid <- replicate(2000L, tryCatch({
    d <- odd_frame(sample(c(0L, 1L, 2L, 6L, 6L), 1L))
    found <- formula_data(sample(formulas, 1L)[[1L]], d, list(), sample(actions, 1L)[[1L]])
    learnt <- learn_predictors(found$x, allow_missing = TRUE)
    if (!is.null(found$y)) {
      encode_response(learn_response(found$y), found$y, learnt$rows)
    }
    schema <- c(learnt$schema, list(formula = found$recipe))
    new <- if (stats::runif(1L) < 0.5) d else odd_frame(sample(0:2, 1L))
    encoded <- suppressWarnings(encode_predictors(schema, new), classes = "rforest_warning_unseen")
    is_engine_input(learnt, schema) && is_engine_input(encoded, schema)
  }, rforest_error = function(error) NA))
  expect_true(all(valid, na.rm = TRUE))
  expect_gt(sum(valid, na.rm = TRUE), 100L)
})
