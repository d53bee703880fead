term_data <- function(rows = 60L) {
  set.seed(1)
  d <- data.frame(u = runif(rows), v = runif(rows), g = rep_len(c("b", "c", "a"), rows))
  k <- match(d$g, letters)
  cbind(d, y = 10 * d$u + 10 * k, f = factor(d$g), k = k)
}

# The values of a model's predictors for `new`.
term_values <- function(fit, new) {
  unname(sapply(engine_rows(forest_of(fit)$schema, new, "newdata")$values, as.double))
}

test_that("a row's terms have their training values in any batch", {
  d <- term_data()
  terms <- alist(
    I(u - mean(u)), base::scale(u), scale(u)[, 1], as.numeric(scale(log(u))), I(u / max(v)),
    as.numeric(factor(g)), as.integer(as.factor(g)), pmin(u, quantile(u, 0.9)), I(u > median(u)),
    as.integer(cut(u, quantile(u), include.lowest = TRUE)), replace(u, which(u > 0.5), 0),
    poly(u, v, degree = 2), as.integer(relevel(factor(g), "c")), I(u + rep(1, length(u))),
    as.numeric(f), sapply(u, function(x) x^2), stats::poly(u, 3), factor(k, labels = 3:1)
  )
  for (term in terms) {
    fit <- rforest(eval(bquote(y ~ .(term))), d, ntree = 1)
    expected <- unname(as.matrix(unclass(eval(term, d))))
    for (rows in list(1:60, 7L, c(2L, 5L, 8L), 60:58)) {
      expect_equal(c(term_values(fit, droplevels(d[rows, ]))), as.double(expected[rows, ]),
                   label = deparse1(term))
    }
  }
})

test_that("a term that needs other rows is fitted, and refused for new ones", {
  d <- term_data()
  centre <- function(x) x - mean(x)
  trim <- function(x) pmin(x, quantile(x, 0.99))
  for (term in alist(rank(u), cumsum(u), ave(u, g), cut(u, 3), centre(u), trim(u), jitter(u))) {
    fit <- rforest(eval(bquote(y ~ v + .(term))), d, ntree = 1)
    for (rows in list(1L, 1:60)) {
      expect_refusal(predict(fit, d[rows, ]), "column", deparse1(term))
    }
  }
  fill <- function(x) replace(x, is.na(x), mean(x, na.rm = TRUE))
  holed <- transform(d, u = replace(u, 9L, NA))
  expect_refusal(predict(rforest(y ~ fill(u), d, ntree = 1), holed), "column", "fill(u)")
  inline <- rforest(y ~ ifelse(is.na(u), mean(u, na.rm = TRUE), u), d, ntree = 1)
  expect_equal(term_values(inline, holed[8:9, ])[[2L]], mean(d$u))
})

test_that("a changed constant gives the training value or an error, here and in a new process", {
  made <- run_in_new_r(d = term_data(), {
    k <- 2
    settings <- list2env(list(k = 2))
    twice <- (function(...) function(x) x * sum(...))(1, 1)
    `scaled<-` <- function(x, value) x * value
    by_setter <- function(x) {
      scaled(x) <- k
      x
    }
    by_settings <- function(x) x * settings$k
    by_method <- function(x) UseMethod("by_method")
    by_method.default <- function(x) x * k # nolint: object_name_linter.
    by_name <- function(x) x * get("k")
    d$k <- NULL
    fits <- lapply(c(y ~ I(u * k), y ~ I(u * settings$k), y ~ twice(u), y ~ by_setter(u),
                     y ~ by_settings(u), y ~ by_method(u), y ~ by_name(u)),
                   rforest::rforest, d, ntree = 5)
    answers <- function(fits, d) {
      lapply(fits, function(fit) tryCatch(predict(fit, d[1:3, ]), rforest_error = conditionMessage))
    }
    before <- answers(fits, d)
    k <- settings$k <- 9
    list(fits = fits, before = before, after = answers(fits, d), answers = answers)
  })
  for (after in list(made$after, made$answers(made$fits, term_data()))) {
    expect_identical(after[1:4], made$before[1:4])
    expect_identical(sub(".*`(by_.*)\\(u\\)`.*", "\\1", after[5:7]),
                     c("by_settings", "by_method", "by_name"))
  }
  expect_true(all(vapply(made$before, is.double, NA)))
})

test_that("a model does not keep a term's text", {
  d <- transform(term_data(), mail = paste0("private", 1:60, "@example.org"))
  fit <- rforest(y ~ u + nchar(mail), d, ntree = 1)
  expect_length(grepRaw("private", serialize(fit, NULL)), 0L)
  expect_identical(term_values(fit, d)[, 2L], as.double(nchar(d$mail)))
})

test_that("same_terms() compares constants, coefficients and functions", {
  d <- term_data()
  recipe <- function(formula, m = 1, data = d) {
    times <- function(x) x * m
    environment(formula) <- environment()
    formula_data(formula, data, list(), NULL)$recipe
  }
  for (formula in c(y ~ I(u * m), y ~ times(u), I(y * m) ~ u, y ~ I(u * (m + 1)))) {
    expect_true(same_terms(recipe(formula), recipe(formula, data = d[1:30, ])))
    expect_false(same_terms(recipe(formula), recipe(formula, m = 1 + 1e-12)))
    expect_false(same_terms(recipe(formula), NULL))
  }
  expect_false(same_terms(recipe(y ~ scale(u)), recipe(y ~ scale(u), data = d[1:30, ])))
  expect_true(same_terms(recipe(y ~ u), NULL))
})

test_that("update() uses the caller's variables, and never a global in their place", {
  rows <- run_in_new_r({
    fit_here <- function() {
      train <- 1:20
      power <- 2
      rforest::rforest(mpg ~ I(wt^power), mtcars, subset = train, ntree = 1)
    }
    update_here <- function() {
      train <- 1:10
      fit <- rforest::randomForest(mpg ~ wt, mtcars, subset = train, ntree = 1, verbose = FALSE)
      train <- 1:15
      update(fit, . ~ . + hp)
    }
    lost <- function() {
      parts <- list(1:5)
      rforest::rforest(mpg ~ wt, mtcars, subset = parts[[1L]], ntree = 1)
    }
    train <- 1:32
    parts <- list(1:32)
    fit <- fit_here()
    fits <- list(update_here(), update(fit, . ~ . + hp), update(fit, ntree = 2),
                 update(update(fit, . ~ . + hp), . ~ . - hp), update(fit, subset = train))
    list(lengths(lapply(fits, `[[`, "y")),
         tryCatch(suppressWarnings(update(lost(), . ~ . + hp)), rforest_error = conditionMessage))
  })
  expect_identical(rows[[1L]], c(15L, 20L, 20L, 20L, 32L))
  expect_match(rows[[2L]], "`parts`")
})

test_that("formula() and update() keep the predictors of a wide model", {
  for (count in c(5L, 201L, 10050L)) {
    d <- as.data.frame(matrix(runif(8L * count), 8L))
    wanted <- names(d)
    d$leak <- d$y <- 1:8
    fit <- rforest(y ~ . - leak, d, ntree = 1)
    expect_named(formula_data(formula(fit$terms), d, list(), NULL)$x, wanted)
    d$later <- 1:8
    expect_identical(all.vars(formula(fit)), c("y", wanted))
    smaller <- update(fit, log(.) ~ . - V1)
    expect_identical(rownames(smaller$importance), wanted[-1L])
    expect_equal(unname(smaller$y), log(1:8))
    expect_identical(all.vars(formula(unserialize(serialize(smaller, NULL)))), c("y", wanted[-1L]))
  }
  expect_named(formula_data(y ~ V1 * (. - leak - later), d, list(), NULL)$x, wanted)
})

test_that("weights and strata may be given as randomForest takes them", {
  d <- term_data()
  formula <- y ~ u
  w <- rep(1, 60L)
  drawn <- function(fit) unname(which(rowSums(fit$inbag) > 0))
  fit_with <- function(w, ...) randomForest(formula, d, weights = w, keep.inbag = TRUE, ...)
  expect_identical(drawn(fit_with(rep(1:0, c(5L, 55L)), ntree = 5)), 1:5)
  expect_identical(drawn(randomForest(formula, d, subset = 11:20, weights = rep(0:1, 5L),
                                      keep.inbag = TRUE, ntree = 20)), 2L * 1:5)
  expect_identical(drawn(randomForest(formula, d, weight = k == 1, keep.inbag = TRUE, ntree = 20)),
                   which(d$k == 1))
  expect_length(randomForest(formula, d, d[1:3, ], d$y[1:3], ntree = 2)$test$mse, 2L)
})
