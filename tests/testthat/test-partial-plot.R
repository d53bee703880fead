rows <- mixed_rows(60)
x <- rows[1:5]
numbers <- rforest(x, rows$y, ntree = 15)
classes <- rforest(x, rows$class, ntree = 15)

curve_of <- function(...) partialPlot(..., plot = FALSE)

by_predict <- function(fit, data, name, points, w = rep(1, nrow(data)), class = 1L) {
  vapply(seq_along(points), function(i) {
    data[[name]] <- points[i]
    if (is.null(fit$classes)) {
      return(weighted.mean(predict(fit, data), w, na.rm = TRUE))
    }
    logs <- log(pmax(predict(fit, data, type = "prob"), .Machine$double.eps))
    weighted.mean(logs[, class] - rowMeans(logs), w, na.rm = TRUE)
  }, 0)
}

test_that("the curve is the weighted mean prediction, for every kind of predictor", {
  holed <- transform(x, u = replace(u, 1:4, NA), g = replace(g, 3:6, NA))
  grids <- list(u = seq(min(x$u[-(1:4)]), max(x$u[-(1:4)]), length.out = 51), g = levels(x$g),
                o = levels(x$o), flag = c(FALSE, TRUE))
  learnt <- rforest(holed, rows$y, ntree = 15, na.action = na.pass, corr.bias = TRUE)
  for (fit in list(numbers, classes, learnt)) {
    for (name in names(grids)) {
      expect_equal(curve_of(fit, holed, name, "high", rows$y)$y,
                   by_predict(fit, holed, name, grids[[name]], rows$y, "high"))
    }
  }
})

test_that("randomForest draws the same curve from the converted model", {
  theirs <- their_method("partialPlot")
  x <- rows[c("u", "v", "g")]
  for (y in rows[c("y", "class")]) {
    fit <- randomForest(x, y, ntree = 15)
    old <- as.randomForest(fit)
    expect_equal(curve_of(fit, x, g, "high"), theirs(old, x, g, "high", plot = FALSE))
    expect_equal(curve_of(fit, x, v, w = rows$u, n.pt = 7),
                 theirs(old, x, v, w = rows$u, n.pt = 7, plot = FALSE))
    expect_equal(curve_of(fit, rev(x), 3), theirs(old, rev(x), 3, plot = FALSE))
  }
})

test_that("the predictor is found however it is given", {
  wanted <- curve_of(numbers, x, v)
  chosen <- "v"
  expect_equal(curve_of(numbers, x, "v"), wanted)
  expect_equal(curve_of(numbers, x, chosen), wanted)
  expect_equal(curve_of(numbers, x, names(x)[2]), wanted)
  expect_equal(curve_of(numbers, rows[c(6, 1:5)], 3), wanted)
  expect_error(curve_of(numbers, x, absent), "`x.var`", class = "rforest_error_argument")
  expect_error(curve_of(classes, x, u, "none"), "`which.class`", class = "rforest_error_argument")
  expect_error(curve_of(numbers, x[0, ], u), "no rows", class = "rforest_error_argument")
  skip_if_not_installed("tibble")
  expect_equal(curve_of(numbers, tibble::as_tibble(x), v), wanted)
})

test_that("a variable moves every term that is computed from it", {
  rows$count <- rep(c(1, 2, 7), 20)
  fit <- rforest(y ~ u + I(u * v) + poly(v, 2) + factor(count) + I(g == "a"), rows, ntree = 15)
  for (name in c("u", "v", "count", "g")) {
    curve <- curve_of(fit, rows, name)
    expect_equal(curve$y, by_predict(fit, rows, name, curve$x))
  }
  expect_equal(curve_of(fit, rows, count)$x, c(1, 2, 7))
  expect_equal(curve_of(fit, rows, count, n.pt = 5)$x, c(1, 2, 7))
  expect_equal(range(curve_of(fit, rows, I(u * v))$x), range(rows$u * rows$v))
})

test_that("dates and times keep their class on the grid", {
  for (start in list(as.Date("2020-01-01"), as.POSIXct("2020-01-01", "Asia/Tokyo"))) {
    data <- data.frame(when = start + round(100 * rows$u), v = rows$v)
    fit <- rforest(data, rows$y, ntree = 15)
    curve <- curve_of(fit, data, when, n.pt = 5)
    expect_equal(range(curve$x), range(data$when))
    expect_equal(curve$y, by_predict(fit, data, "when", curve$x))
  }
})

test_that("the plot shows the curve that is returned", {
  drawn <- drawing(partialPlot(numbers, x, u, col = "red"))
  expect_false(drawn$visible)
  expect_equal(drawn$series[[1L]], c(drawn$value, type = "l", col = "red"))
  expect_true("Partial Dependence on u" %in% drawn$text)
})
