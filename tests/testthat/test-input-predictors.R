recode <- function(train, new) {
  schema <- learn_predictors(data.frame(v = train), allow_missing = TRUE)$schema
  as.vector(unclass(encode_predictors(schema, list(v = new))$values[[1L]]))
}

expect_column_error <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "rforest_error_column")
}

test_that("the schema records each kind of column", {
  x <- data.frame(u = c(1.5, Inf), l = c(TRUE, FALSE), t = c("a", "B"), o = ordered(2:1),
                  f = factor(c("z", "x"), c("z", "y", "x")), d = as.Date("1970-01-02") + 0:1)
  learnt <- learn_predictors(x)
  expect_identical(learnt$schema$ncat, c(0L, 0L, 2L, 0L, 3L, 0L))
  expect_identical(learnt$schema$levels,
                   list(NULL, NULL, c("B", "a"), c("1", "2"), c("z", "y", "x"), NULL))
  expect_equal(unname(sapply(learnt$values, as.double)),
               matrix(c(1.5, Inf, 1, 0, 2, 1, 2, 1, 1, 3, 1, 2), 2L))
  expect_identical(learnt$row_names, c("1", "2"))
  expect_identical(encode_predictors(learnt$schema, x[6:1])$values, learnt$values)
  expect_identical(lengths(encode_predictors(learnt$schema, x[0L, ])$values, FALSE), integer(6L))
})

test_that("categories are matched by label", {
  g <- factor(c("a", "b", "c"))
  expect_identical(recode(g, "c"), 3L)
  expect_identical(recode(g, relevel(g, "c")), 1:3)
  expect_identical(recode(as.ordered(g), ordered("c")), 3L)
  expect_identical(recode(g, factor("b", c("q", "b"))), 2L)
  expect_identical(recode(g, c(" c", "a\u00a0", NA)), c(3L, 1L, NA))
  expect_identical(recode(c("a", " "), c("", "a")), 1:2)
  expect_identical(recode(c("caf\xe9", "b"), "caf\xe9"), 2L)
  expect_identical(recode(g, NA), NA_integer_)
  expect_identical(recode(addNA(factor(c("a", NA))), c(NA, "a")), 2:1)
  expect_identical(recode(factor(c("01", "100000")), c(1e5, 1)), 2:1)
  expect_identical(recode(c("F", "M"), FALSE), 1L)
  expect_identical(recode(gl(3000L, 1L), 2999), 2999L)
  expect_identical(recode(c("\u00e9", "e"), iconv("\u00e9", "UTF-8", "latin1")), 2L)
  expect_identical(recode(as.ordered(g)[-2L], "b"), 2L)
  expect_identical(expect_silent(recode(g[-2L], "b")), 2L)
  expect_column_error(recode(g, "C"), "\"C\" where training had \"c\"")
  expect_column_error(recode(g, 1:3), "not their codes")
})

test_that("a column keeps its meaning", {
  day <- as.Date("1970-01-03")
  expect_identical(recode(day, as.POSIXlt("1970-01-03 21:00", tz = "Etc/GMT-9")), 2.5)
  expect_identical(recode(.POSIXct(0), day), 172800)
  expect_identical(recode(as.difftime(1, units = "days"), as.difftime(36, units = "hours")), 1.5)
  expect_identical(recode(day, NA), NA_real_)
  expect_identical(recode(TRUE, c(0, 1)), c(0, 1))
  expect_column_error(recode(TRUE, 2), "`v`.*logicals")
  expect_column_error(recode(1, "2"), "`v`.*text")
  expect_column_error(recode(1, factor(2)), "`v`.*factor")
  expect_column_error(recode(day, 2), "`v`.*dates")
  expect_column_error(recode(1, list(1)), "`v`.*list")
})

test_that("other packages' columns are understood", {
  for (package in c("haven", "bit64", "data.table", "hms", "Matrix")) skip_if_not_installed(package)
  minutes <- as.difftime(1, units = "mins")
  expect_identical(recode(minutes, data.table::as.ITime("01:00:00")), 60)
  expect_identical(recode(minutes, hms::hms(90)), 1.5)
  expect_identical(recode(Sys.Date(), data.table::as.IDate("1970-01-03")), 2L)
  expect_identical(recode(1, bit64::as.integer64(c("5000000000", NA))), c(5e9, NA))
  sex <- haven::labelled_spss(c(2, 1, 9), c(m = 1, f = 2, refused = 9), na_values = 9)
  expect_identical(recode(sex, sex), c(2L, 1L, NA))
  expect_identical(recode(sex, haven::labelled(c(1, 2), c(f = 1, m = 2))), 2:1)
  age <- haven::labelled(c(30, 99, haven::tagged_na("a")), c(oldest = 99))
  expect_identical(recode(age, age[2:3]), c(99, NA))
  x <- data.table::data.table(a = c("p", "q"), b = 1:2)
  expect_identical(learn_predictors(x), learn_predictors(as.data.frame(x)))
  expect_equal(as.matrix(learn_predictors(Matrix::Diagonal(2L))$values), diag(2L),
               ignore_attr = TRUE)
})

test_that("columns go by name, or by position without names", {
  x <- cbind(a = 1:2, b = 3:4)
  schema <- learn_predictors(x)$schema
  expect_identical(encode_predictors(schema, x[, 2:1])$values, x)
  expect_identical(encode_predictors(schema, unname(x))$values, unname(x))
  expect_identical(encode_predictors(schema, c(b = 2, a = 1))$values, list(a = 1, b = 2))
  expect_identical(encode_predictors(schema, list(z = 1:9, z = sum, b = 2, a = 1))$rows, 1L)
  expect_column_error(encode_predictors(schema, cbind(x, a = 0)), "more than one.*`a`")
  expect_column_error(encode_predictors(schema, data.frame(A = 1, b = 1)), "`a`.*`A`")
  expect_column_error(learn_predictors(cbind(x, a = 0)), "more than one.*`a`")
  expect_column_error(encode_predictors(learn_predictors(unname(x))$schema, 1:3), "position")
  expect_identical(encode_predictors(learn_predictors(1:3)$schema, c(5, 6))$rows, 2L)
})

test_that("a few rows of wide data predict as they do among many, however they are held", {
  set.seed(1)
  x <- as.data.frame(matrix(runif(300 * 900), 300L))
  fit <- rforest(x, x$V1 + x$V2, ntree = 4, maxnodes = 6)
  unused <- which(varUsed(fit) == 0L)
  x[cbind(c(1L, 17L, 36L), unused[c(1L, 300L, length(unused))])] <- NA
  expected <- replace(unname(predict(fit, x))[1:36], c(1L, 17L, 36L), NA)
  few <- x[1:36, ]
  wrapped <- methods::setClass("wrapped", contains = "data.frame", where = environment())
  for (new in list(few, as.matrix(few), rev(few), cbind(id = "a", few), wrapped(few))) {
    expect_identical(unname(predict(fit, new)), expected)
  }
  expect_error(predict(fit, replace(as.list(few), "V70", list(1:2))), "`V70` has 2 values",
               class = "rforest_error_column")
})

test_that("matrix and data frame columns expand", {
  x <- data.frame(u = 1:2)
  x$m <- cbind(a = 3:4, b = 5:6)
  x$d <- data.frame(g = c("p", "q"), s = scale(1:2))
  learnt <- learn_predictors(x)
  expect_identical(learnt$schema$names, c("u", "m.a", "m.b", "d.g", "d.s"))
  x$m <- x$m[, 2:1]
  expect_identical(encode_predictors(learnt$schema, x)$values, learnt$values)
})

test_that("misread text is named, and honest categories pass", {
  learn <- function(v) learn_predictors(data.frame(v = v))$schema$levels[[1L]]
  values <- 1:200 / 4
  misread <- list(sub(".", ",", values, fixed = TRUE), c(1:200, "n/a"), paste0(" ", 1:200),
                  paste0(values, "%"), paste0("$", format(1:200 * 100, big.mark = ",")),
                  paste0("\u20ac", values), paste(values, "kg"), c("weight", values),
                  c(values, "#DIV/0!", "about 5"))
  for (v in misread) {
    expect_column_error(learn(v), "`v`.*numbers as text")
    expect_warning(learn(factor(v)), "`v`.*numbers as text", class = "rforest_warning")
    expect_setequal(expect_silent(learn(I(factor(v)))), v)
  }
  expect_warning(learn(format(.Date(1:200))), "`v`.*dates", class = "rforest_warning")
  honest <- list(
    c("0", "1", "2", "3+"), c("002002", "004004"), c("AA", "Aa", "aa"), c("0.5", "1,5", "n/a"),
    c("", "a"), c(" a", " b"), c("1;a", "2;b"), levels(cut(1:99, 40L)), c(1:99, "100+"),
    levels(cut(1, 0:30 * 5)), paste0("1.2.", 1:99),
    paste(1:2000), c(sprintf("%05d", 1:300 * 300), "none"), c(8000:8300, "abroad"),
    c(sprintf("%.2f", 250 + 1:200), "V58.61"), paste(1000 + 1:200, c("AB", "CD")),
    paste0(0:29 * 5, "-", 0:29 * 5 + 4), c("2020-01-31", "2020-02-01")
  )
  for (v in honest) {
    expect_setequal(expect_silent(learn(v)), v)
    expect_identical(expect_silent(learn(factor(v))), levels(factor(v)))
  }
  expect_identical(learn(c("2nd", "1st", "1st ")), c("1st", "2nd"))
})

test_that("missing values are refused by default", {
  x <- data.frame(u = c(1, NA), v = 1:2, g = c("a", NA))
  expect_error(learn_predictors(x), "`u`, `g`.*na.pass", class = "rforest_error_missing")
  expect_error(learn_predictors(cbind(x, z = NA)), "drop them: `z`")
  expect_error(learn_predictors(x[-2L]), "empty: 2", class = "rforest_error_missing")
  expect_identical(learn_predictors(x, allow_missing = TRUE)$values$g, c(1L, NA))
})

test_that("a response becomes doubles or classes", {
  expect_identical(learn_response(cbind(c(a = 1L, b = 2L))), c(1, 2))
  expect_identical(learn_response(data.frame(y = c("b", "a "))), factor(c("b", "a ")))
  expect_identical(learn_response(c(TRUE, FALSE)), factor(c(TRUE, FALSE)))
  expect_identical(learn_response(ordered(c(3, 1), 3:1)), ordered(c(3, 1), c(3, 1)))
  expect_error(learn_response(c("a", "b", "")), "rows 3", class = "rforest_error_missing")
  expect_identical(learn_response(factor(c("a", ""))), factor(c("a", "")))
  expect_column_error(learn_response(c(1, Inf)), "infinite")
  expect_column_error(learn_response(factor("a", c("a", "b"))), "two")
  expect_column_error(learn_response(paste0(1:30, ",5")), "numbers as text")
  expect_column_error(learn_response(diag(2L)), "one column")
  classes <- factor(c("b", "a"), c("b", "a"))
  expect_identical(encode_response(classes, factor(c("b", "a")), 2L), classes)
  expect_identical(encode_response(1, 1:2, 2L), c(1, 2))
  expect_column_error(encode_response(classes, "z", 1L), "`ytest`.*\"z\"")
  expect_column_error(encode_response(1, "z", 1L), "`ytest`")
  expect_error(encode_response(1, 1:2, 3L), "`ytest`", class = "rforest_error_argument")
})
