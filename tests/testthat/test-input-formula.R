sample_frame <- function() {
  data.frame(y = (1:12)^2, u = 12:1, v = sqrt(1:12), w = c(NA, 2:12), g = gl(3L, 4L, 12L, letters))
}

prepare <- function(formula, data = sample_frame(), extras = list(), na_action = stats::na.fail) {
  found <- formula_data(formula, data, extras, na_action)
  learnt <- learn_predictors(found$x, allow_missing = TRUE)
  learnt$schema$formula <- found$recipe
  c(found, learnt)
}

as_numbers <- function(encoded) {
  unname(do.call(cbind, lapply(encoded$values, as.double)))
}

test_that("formulas use the variables that stats::terms() does", {
  set.seed(1)
  d <- sample_frame()
  grow <- function(depth) {
    if (depth == 0L) {
      return(sample(expression(u, v, w, g, ., log(u)), 1L)[[1L]])
    }
    sign <- sample(c("+", "+", "-", "-", "*", ":"), 1L)
    call(sign, grow(depth - 1L), grow(sample(depth, 1L) - 1L))
  }
  for (i in 1:300) {
    formula <- stats::as.formula(call("~", quote(y), call("+", quote(I(v)), grow(3L))))
    factors <- attr(stats::terms(formula, data = d), "factors")
    expect_setequal(names(formula_data(formula, d, list(), NULL)$x),
                    rownames(factors)[rowSums(factors) > 0L])
  }
})

test_that("the terms object is that of the model frame", {
  d <- sample_frame()
  d$`my var` <- 1:12
  formula <- log(y) ~ `my var` + poly(v, 2) + g - 1
  ours <- attributes(prepare(formula, d)$terms)
  theirs <- attributes(stats::terms(stats::model.frame(formula, d)))
  parts <- setdiff(names(theirs), ".Environment")
  expect_identical(ours[parts], theirs[parts])
})

test_that("terms are replayed on new data with the training coefficients", {
  d <- sample_frame()
  d$t <- as.difftime(1:12, units = "hours")
  fit <- prepare(scale(y) ~ poly(v, 2) + scale(u) + as.integer(g) + as.double(t) + factor(u), d)
  new <- droplevels(d[11:12, ])
  units(new$t) <- "mins"
  expect_equal(as_numbers(encode_predictors(fit$schema, new)), as_numbers(fit)[11:12, ])
  expect_equal(c(formula_response(fit$recipe, new)), scale(d$y)[11:12])
  expect_identical(encode_predictors(fit$schema, d[0L, ])$rows, 0L)
  expect_error(formula_response(fit$recipe, d[-1L]), "`y`", class = "rforest_error_column")
  new$u <- as.character(new$u)
  expect_error(encode_predictors(fit$schema, new), "`u`", class = "rforest_error_column")
})

test_that("a spline of a missing value is missing", {
  skip_if_not_installed("splines")
  schema <- prepare(y ~ splines::ns(v, 2) + u)$schema
  expect_identical(as_numbers(encode_predictors(schema, list(v = NA, u = 1))), cbind(NA, NA, 1))
})

test_that("new data never borrow a variable from the environment", {
  u <- z <- 1:12
  for (formula in list(y ~ u + z, y ~ log(u) + log(z))) {
    expect_error(encode_predictors(prepare(formula)$schema, sample_frame()["v"]), "`u`, `z`",
                 class = "rforest_error_column")
  }
  expect_identical(prepare(u ~ z, NULL)$x, data.frame(z))
  expect_error(encode_predictors(prepare(y ~ seq_len(12))$schema, sample_frame()), "no column")
})

test_that("a removed column plays no part", {
  fit <- prepare(y ~ . - w, na_action = "na.omit")
  expect_identical(fit$rows, 12L)
  expect_identical(encode_predictors(fit$schema, sample_frame()[-4L])$values, fit$values)
})

test_that("bad formulas are named", {
  expect_error(prepare(y ~ . - ww), "`ww`", class = "rforest_error_column")
  expect_error(prepare(y ~ log(zz)), "`zz`", class = "rforest_error_column")
  expect_error(prepare(y ~ u + offset(v)), "offset", class = "rforest_error_argument")
  expect_error(prepare(y ~ 1), "no predictors", class = "rforest_error_argument")
  expect_error(prepare(y ~ ., NULL), "`data`", class = "rforest_error_argument")
  expect_error(prepare(y ~ ., utils::read.csv(text = "y;u\n1;2")), "separator")
  expect_error(prepare(y ~ ., utils::read.csv(text = "Title,\ny,u\n1,2")), "title line")
})

test_that("weights and strata follow the rows, as in lm()", {
  d <- sample_frame()
  extras <- alist(subset = u != 5, weights = v, strata = g)
  fit <- prepare(y ~ u + w, d, extras, stats::na.exclude)
  frame <- stats::model.frame(y ~ u + w, d, subset = u != 5, weights = v, strata = g,
                              na.action = stats::na.exclude)
  expect_identical(fit$y, frame$y)
  expect_identical(fit$extras, list(weights = frame$`(weights)`, strata = frame$`(strata)`))
  expect_identical(fit$omitted, attr(frame, "na.action"))
  expect_identical(fit$row_names, rownames(frame))
  expect_identical(prepare(y ~ u, d, alist(subset = -(1:10)))$y, c(121, 144))
  expect_error(prepare(y ~ u, d, alist(subset = 13)), "`subset`", class = "rforest_error_argument")
  expect_error(prepare(y ~ u, d, alist(weights = 1)), "`weights`", class = "rforest_error_argument")
})

test_that("na.action works without a formula", {
  kept <- omit_rows(cbind(c(1, NA, 3, 4)), c("a", "b", "", "c"),
                    list(weights = 1:4, strata = NULL), stats::na.omit)
  expect_identical(kept$y, c("a", "c"))
  expect_identical(kept$extras, list(weights = c(1L, 4L), strata = NULL))
  expect_identical(as.vector(kept$omitted), 2:3)
  expect_false(learn_predictors(kept$x)$schema$named)
  zero <- function(frame) replace(frame, is.na(frame), 0)
  expect_identical(omit_rows(data.frame(u = c(NA, 1)), NULL, list(), zero)$x$u, c(0, 1))
})

test_that("a model keeps the functions and constants it needs, and nothing else", {
  build <- function() {
    ballast <- stats::runif(1e5)
    k <- 2
    shift <- 1
    f <- function(x, n) {
      ballast <- x + shift
      if (n == 0) ballast else f(ballast, n - 1)
    }
    list(prepare(y ~ f(u, k)), prepare(y ~ .))
  }
  saved <- serialize(build(), NULL)
  expect_lt(length(saved), 3e4)
  schema <- unserialize(saved)[[1L]]$schema
  expect_identical(encode_predictors(schema, list(u = 1, k = 9))$values[[1L]], 4)
})

test_that("wide formulas work", {
  d <- as.data.frame(matrix(1, 2L, 20000L))
  sum <- Reduce(function(a, b) call("+", a, b), lapply(names(d)[-1L], as.name))
  for (formula in list(V1 ~ ., structure(call("~", quote(V1), sum), class = "formula"))) {
    fit <- unserialize(serialize(prepare(formula, d), NULL))
    expect_identical(attr(fit$terms, "term.labels"), names(d)[-1L])
  }
  expect_identical(names(prepare(V1 ~ . - V2 + log(V3), d)$x), c(names(d)[-(1:2)], "log(V3)"))
})
