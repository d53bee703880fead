# Values of `rforest()`'s arguments, each of which changes a fit to `create_framework_data()`. The
# last argument of an entry is the one under test, and any others are its prerequisites.
list_engine_arguments <- function(mode) {
  shared <- list(
    list(maxnodes = 3L), list(max.depth = 2L), list(min.bucket = 9L), list(sampsize = 20L),
    list(replace = FALSE), list(mtry = 1L, skip.constant = TRUE), list(importance = TRUE),
    list(splitrule = "extratrees"), list(splitrule = "extratrees", num.random.splits = 4L),
    list(split.select.weights = c(g = 1, ties = 9, u = 1, v = 1)),
    list(always.split.variables = "ties"), list(importance = TRUE, nPerm = 3L),
    list(localImp = TRUE), list(proximity = TRUE), list(proximity = TRUE, oob.prox = FALSE),
    list(keep.inbag = TRUE), list(oob.error = FALSE)
  )
  c(shared, switch(mode,
    regression = list(list(corr.bias = TRUE), list(quantreg = TRUE)),
    classification = list(list(classwt = c(low = 9, mid = 1, high = 1)), list(norm.votes = FALSE),
                          list(cutoff = c(low = 0.1, mid = 0.1, high = 0.8)),
                          list(probability = FALSE))
  ))
}

create_framework_data <- function(mode) {
  data <- example_data(if (mode == "regression") "numbers" else "classes")
  list(x = data$x[sort(names(data$x))], y = data$y)
}

# `fit_forest(data, arguments)` must return the direct fit, on which the argument has an effect.
expect_arguments_reach_engine <- function(fit_forest, mode, cases = list_engine_arguments(mode)) {
  data <- create_framework_data(mode)
  fit_directly <- function(arguments) {
    results_of(do.call(seeded_fit, c(data, ntree = 8L, na.action = na.pass, arguments)))
  }
  for (arguments in cases) {
    name <- names(arguments)[[length(arguments)]]
    expected <- fit_directly(arguments)
    set.seed(1)
    testthat::expect_equal(results_of(fit_forest(data, arguments)), expected, label = name)
    baseline <- fit_directly(arguments[-length(arguments)])
    # `rforest` records the arguments, whether or not they have an effect.
    fields <- setdiff(union(names(expected), names(baseline)), if (name != "quantreg") "rforest")
    testthat::expect_false(identical(expected[fields], baseline[fields]), label = name)
  }
}
