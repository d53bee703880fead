# Independent answers, from the trees as `getTree()` lists them.

# Rows with every kind of predictor, a numeric response `y` and a three-class response `class`.
mixed_rows <- function(rows = 120L, seed = 1L) {
  set.seed(seed)
  data <- data.frame(
    u = runif(rows) + 1, v = rnorm(rows), g = factor(sample(letters[1:5], rows, TRUE)),
    o = ordered(sample(c("lo", "mid", "hi"), rows, TRUE), c("lo", "mid", "hi")),
    flag = runif(rows) > 0.5
  )
  data$y <- 3 * data$u + data$v * data$flag + c(2, 0, 3, 1, 4)[data$g] + as.integer(data$o) +
    rnorm(rows, sd = 0.5)
  data$class <- cut(rank(data$y), 3L, c("low", "middle", "high"))
  data
}

goes_left <- function(value, point) {
  if (is.factor(value) && !is.ordered(value)) {
    point %/% 2^(as.integer(value) - 1) %% 2 == 1
  } else {
    as.double(value) <= point
  }
}

# The node in which each row of the data frame `x` ends.
walk_tree <- function(tree, x) {
  at <- rep(1, nrow(x))
  for (node in which(tree[, "status"] != -1)) {
    here <- which(at == node)
    left <- goes_left(x[[tree[node, "split var"]]][here], tree[node, "split point"])
    at[here] <- tree[node, ifelse(left, "left daughter", "right daughter")]
  }
  at
}

# The share of the trees that have seen neither row in which two rows meet.
oob_proximity <- function(fit, x) {
  leaves <- leaves_of(fit, x)
  out <- unname(fit$inbag == 0)
  meetings <- Reduce(`+`, lapply(seq_len(fit$ntree), function(k) {
    outer(leaves[, k], leaves[, k], `==`) * tcrossprod(out[, k])
  }))
  `diag<-`(meetings / pmax(tcrossprod(out), 1), 1)
}

seeded <- function(seed, code) {
  set.seed(seed)
  code
}

without_output <- function(code) {
  utils::capture.output(value <- code)
  value
}

expect_same_fit <- function(one, other) {
  testthat::expect_identical(names(one), names(other))
  for (field in setdiff(names(one), c("call", "terms"))) {
    testthat::expect_equal(one[[field]], other[[field]], tolerance = 1e-9, label = field,
                           ignore_function_env = TRUE)
  }
}
