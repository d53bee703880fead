# Small data with continuous, tied and categorical predictors, and a response of the given task.
example_data <- function(task = "numbers", rows = 60L, seed = 1L) {
  set.seed(seed)
  x <- data.frame(u = runif(rows), v = rnorm(rows), ties = sample(4L, rows, TRUE),
                  g = factor(sample(rep_len(letters[1:4], rows))))
  signal <- 3 * x$u + x$v + (x$g == "b") + rnorm(rows, sd = 0.3)
  classes <- cut(rank(signal), c(0, 0.25, 0.6, 1) * rows, c("low", "mid", "high"))
  list(x = x, y = switch(task, numbers = signal, classes = classes))
}

# A factor whose levels a, b and c have the responses 10, 20 and 30, give or take 0.003.
three_groups <- function() {
  data.frame(g = rep(c("a", "b", "c"), each = 30L),
             y = rep(c(10, 20, 30), each = 30L) + rep(-1:1, 30L) * 0.003)
}

seeded_fit <- function(..., seed = 1L) {
  force(list(...))
  set.seed(seed)
  rforest(...)
}

# A forest in which every tree sees each row once and tries every predictor.
exhaustive_fit <- function(x, y, ntree = 1L, ...) {
  seeded_fit(x, y, ntree = ntree, mtry = NCOL(x), replace = FALSE, sampsize = NROW(x), ...)
}

each_tree <- function(fit, x) unname(predict(fit, x, predict.all = TRUE)$individual)

leaves_of <- function(fit, x) unname(attr(predict(fit, x, nodes = TRUE), "nodes"))

count_votes <- function(choices, classes) {
  vapply(classes, function(class) rowSums(choices == class, na.rm = TRUE), double(nrow(choices)))
}

results_of <- function(fit) unclass(fit)[setdiff(names(fit), c("call", "terms"))]

expect_close <- function(object, expected, tolerance = 1e-6) {
  testthat::expect_equal(as.vector(unclass(object)), as.vector(expected), tolerance = tolerance)
}

expect_refusal <- function(code, kind, text) {
  error <- testthat::expect_error(code, class = paste0("rforest_error_", kind))
  testthat::expect_match(conditionMessage(error), text, fixed = TRUE)
}

# "value", the class of an rforest error, or else the message of what should not happen.
outcome_of <- function(code) {
  tryCatch({
    suppressWarnings(code)
    "value"
  }, rforest_error = function(error) class(error)[[1L]], error = function(error) {
    paste(conditionMessage(error), "in", deparse(conditionCall(error), nlines = 1L))
  })
}

proper_outcomes <- c("value", paste0("rforest_error_",
                                     c("argument", "column", "missing", "model", "limit")))
