test_that("numbers and factors are filled as in randomForest", {
  frame <- cbind(airquality, kind = factor(rep(c("a", "b", "b", NA), length.out = 153)))
  expect_identical(na.roughfix(frame), their_method("na.roughfix", "data.frame")(frame))
  for (object in list(as.matrix(airquality), c(1, NA, 4), c(a = 1L, b = NA, c = 2L))) {
    expect_identical(na.roughfix(object), their_method("na.roughfix", "default")(object))
  }
})

test_that("every column keeps its class", {
  columns <- function(rows) {
    frame <- data.frame(
      text = c("z", "a", "a", "z")[rows], flag = c(FALSE, TRUE, TRUE, TRUE)[rows],
      day = as.Date("2020-01-01") + c(0, 1, 2, 9)[rows],
      time = as.POSIXct("2020-01-01", tz = "Asia/Tokyo") + c(0, 1, 2, 9)[rows],
      wait = as.difftime(c(0, 1, 2, 9)[rows], units = "mins"),
      grade = ordered(c("low", "high", "high", "high"), c("low", "high"))[rows]
    )
    frame$pair <- cbind(c(1, 2, 2, 9), c(5, 6, 6, 7))[rows, ]
    frame
  }
  expected <- columns(c(1:4, 2))
  expected$text[[5]] <- "z"
  set.seed(1)
  seed <- .Random.seed
  expect_identical(na.roughfix(columns(c(1:4, NA))), expected)
  expect_identical(.Random.seed, seed)
})

test_that("tibbles and data.tables come back as such, and the user's are untouched", {
  skip_if_not_installed("tibble")
  skip_if_not_installed("data.table")
  filled <- na.roughfix(airquality)
  expect_identical(na.roughfix(tibble::as_tibble(airquality)), tibble::as_tibble(filled))
  table <- data.table::setkeyv(data.table::as.data.table(airquality), "Ozone")
  original <- data.table::copy(table)
  result <- na.roughfix(table)
  expect_s3_class(result, "data.table")
  expect_identical(sort(result$Ozone), sort(filled$Ozone))
  expect_null(data.table::key(result))
  data.table::set(result, 1L, "Wind", -1)
  expect_identical(table, original)
})

test_that("an empty cell of a text column is a category", {
  read <- read.csv(text = "u,text\n1,\n2, \n3,\n4,NA\n5,a")
  expect_identical(na.roughfix(read)$text, c("", " ", "", "", "a"))
})

test_that("it serves as an na.action", {
  expect_equal(coef(lm(Temp ~ ., airquality, na.action = na.roughfix)),
               coef(lm(Temp ~ ., na.roughfix(airquality))))
  set.seed(1)
  direct <- rforest(Temp ~ ., airquality, ntree = 10, na.action = na.roughfix)
  set.seed(1)
  expect_equal(direct$mse, rforest(Temp ~ ., na.roughfix(airquality), ntree = 10)$mse)
})

test_that("what cannot be filled is named", {
  expect_warning(filled <- na.roughfix(data.frame(a = c(1, NA), empty = NA)), "`empty`",
                 class = "rforest_warning")
  expect_identical(filled, data.frame(a = c(1, 1), empty = NA))
  expect_warning(na.roughfix(cbind(a = 1:2, empty = NA)), "`empty`", class = "rforest_warning")
  expect_error(na.roughfix(data.frame(odd = I(list(1, NA)))), "`odd`",
               class = "rforest_error_column")
  expect_error(na.roughfix(list(1, NA)), "`object`", class = "rforest_error_argument")
})

test_that("a sparse matrix is filled as its dense copy is, and stays sparse", {
  skip_if_not_installed("Matrix")
  dense <- cbind(a = c(0, NA, 0, 5, 0), b = c(2, NA, 4, NA, 0), c = 0, d = c(NA, 0, 0, 1, 3))
  sparse <- Matrix::Matrix(dense, sparse = TRUE)
  for (given in list(sparse, methods::as(sparse, "TsparseMatrix"))) {
    expect_s4_class(na.roughfix(given), "dgCMatrix")
    expect_identical(as.matrix(na.roughfix(given)), na.roughfix(dense))
  }
  expect_identical(as.matrix(sparse), dense)
  expect_warning(na.roughfix(cbind(sparse, e = NA)), "fill `e`")
})
