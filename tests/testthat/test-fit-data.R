test_that("categories are labels, not codes", {
  d <- three_groups()
  for (as_kind in c(identity, factor, ordered)) {
    fit <- seeded_fit(y ~ g, transform(d, g = as_kind(g)), ntree = 20)
    at <- function(g) round(unname(predict(fit, data.frame(g))))
    expect_identical(c(at("c"), at(ordered("c")), at(factor("c", c("z", "c")))), rep(30, 3L))
    expect_identical(at(relevel(factor(c("a", "b", "c")), "c")), c(10, 20, 30))
    expect_warning(at("z"), "Column `g` of `newdata` has \"z\"", class = "rforest_warning_unseen")
  }
})

test_that("a level that a node has not seen goes to its heavier child", {
  for (levels in list(c("a", "b", "c"), c("c", "b", "a"), c("b", "c", "a"))) {
    for (heavy in c("a", "b")) {
      g <- factor(c(rep(c("a", "b"), 5L), rep(heavy, 5L), "c"), levels)
      fit <- seeded_fit(data.frame(g), g == "a", weights = g != "c", replace = FALSE,
                        sampsize = 15, ntree = 1)
      expect_identical(as.character(predict(fit, data.frame(g = "c"))), as.character(heavy == "a"))
    }
  }
})

test_that("a factor may have thousands of levels", {
  set.seed(1)
  x <- data.frame(g = factor(rep(paste0("id", 1:3000), 2L)))
  for (values in list(1:8, c("a", "b"), c("a", "b", "c"))) {
    y <- sample(values, 3000L, TRUE)[x$g]
    expect_identical(as.vector(predict(exhaustive_fit(x, y, nodesize = 1), x)) == y, !logical(6000))
  }
})

test_that("a factor with codes beyond its levels is refused", {
  fit <- rforest(data.frame(g = gl(2L, 5L)), 1:10, ntree = 1)
  for (code in c(3L, 0L, -1L)) {
    x <- list2DF(list(g = structure(c(code, rep(1:2, 4L), 1L), levels = c("1", "2"),
                                    class = "factor")))
    expect_refusal(rforest(x, 1:10), "column", "`g` of `x` is a damaged factor")
    expect_refusal(rforest(1:10, x$g), "column", "damaged factor")
    expect_refusal(predict(fit, x), "column", "damaged factor")
  }
})

test_that("missing values are refused by default, and predict NA", {
  expect_refusal(rforest(Temp ~ ., airquality), "missing", "`Ozone`, `Solar.R`")
  expect_refusal(rforest(airquality[-4L], airquality$Temp), "missing", "na.pass")
  fit <- rforest(Temp ~ ., airquality, na.action = na.exclude, ntree = 50)
  for (predicted in list(predict(fit, airquality), predict(fit))) {
    expect_identical(unname(is.na(predicted)), !complete.cases(airquality))
  }
  fit <- rforest(Temp ~ . - Ozone - Solar.R, airquality, ntree = 5)
  expect_false(anyNA(c(predict(fit, airquality), predict(fit, airquality[3:6]))))
  expect_length(predict(fit, airquality[0L, ]), 0L)
})

test_that("with na.pass a split learns where missing values go", {
  for (u in list(rep(c(1, 2, NA), 20L), rep(c("p", "q", NA), 20L))) {
    # Missing joins the first value, joins the second, and stands against both.
    for (pattern in list(c("a", "b", "a"), c("a", "b", "b"), c("a", "a", "b"))) {
      d <- data.frame(u, y = rep(pattern, 20L))
      fit <- seeded_fit(y ~ u, d, na.action = na.pass, max.depth = 1, ntree = 5)
      expect_identical(as.character(predict(fit, d)), d$y)
      other <- seeded_fit(d["u"], d$y, na.action = na.pass, max.depth = 1, ntree = 5)
      expect_identical(other$forest$nodes, fit$forest$nodes)
    }
  }
})

test_that("times and durations keep their meaning, in the response too", {
  x <- data.frame(day = as.Date("2020-01-01") + 1:30 %% 7, wait = .difftime(1:30, "hours"))
  new <- data.frame(day = as.POSIXct(format(x$day), "UTC"), wait = .difftime(60 * 1:30, "mins"))
  fit <- function(x_test, y_test) seeded_fit(x, x$wait, x_test, y_test, ntree = 9)$test
  expect_equal(fit(new, new$wait), fit(x, x$wait))
  expect_refusal(fit(x, x$day), "column", "`ytest`")
  expect_refusal(rforest(x, 1:30, x, x$wait), "column", "`ytest`")
})

test_that("formula terms are computed again for new rows", {
  d <- with(example_data(), data.frame(y, u = x$u, `my var` = x$v, check.names = FALSE))
  fit <- seeded_fit(y ~ log(u) + poly(`my var`, 2), d, ntree = 9)
  x <- cbind(log(d$u), predict(poly(d$`my var`, 2), d$`my var`))
  expect_close(predict(fit, d[1:3, ]), predict(seeded_fit(x, d$y, ntree = 9), x[1:3, ]))
  u <- d$u
  expect_refusal(predict(fit, d[-2L]), "column", "no column `u`")
})

test_that("a formula takes 20,000 columns", {
  set.seed(1)
  d <- as.data.frame(matrix(runif(12L * 20001L), 12L))
  expect_identical(predict(seeded_fit(V1 ~ ., d, ntree = 2), d),
                   predict(seeded_fit(d[-1L], d$V1, ntree = 2), d))
})

test_that("users' text stays text", {
  odd <- c("%s%n", "a`b", "stop('x')", "\\1 {x}")
  d <- with(example_data("classes"), setNames(cbind(x, factor(y, labels = odd[1:3])), c(odd, "y")))
  fit <- seeded_fit(y ~ ., d, ntree = 5, importance = TRUE)
  expect_identical(dimnames(fit$importanceSD), list(odd, c(odd[1:3], "MeanDecreaseAccuracy")))
  expect_identical(levels(predict(fit, rev(d))), odd[1:3])
  expect_output(print(fit), "%s%n", fixed = TRUE)
  expect_refusal(predict(fit, d[-1L]), "column", "%s%n")
})
