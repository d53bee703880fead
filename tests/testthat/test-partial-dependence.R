rows <- mixed_rows(60)
rows$when <- as.Date("2020-01-01") + round(100 * rows$v)
rows$wait <- as.difftime(round(10 * rows$u), units = "mins")
x <- rows[setdiff(names(rows), c("y", "class"))]

# What `predict()` says for each line of a result.
by_predict <- function(fit, data, result) {
  vars <- intersect(names(result), names(data))
  vapply(seq_len(nrow(result)), function(i) {
    data[vars] <- lapply(result[vars], function(column) rep(column[i], nrow(data)))
    values <- if (is.null(fit$classes)) predict(fit, data) else
      predict(fit, data, type = "prob")[, as.character(result$.class[i])]
    if (is.null(result$.id)) mean(values, na.rm = TRUE) else values[[result$.id[i]]]
  }, 0)
}

expect_as_predicted <- function(fit, data, ...) {
  result <- partialDependence(fit, data, ..., n.pt = 3)
  testthat::expect_equal(result$yhat, by_predict(fit, data, result))
  invisible(result)
}

test_that("the curve is the mean prediction, for every kind of forest and predictor", {
  holed <- transform(x, u = replace(u, 1:4, NA), g = replace(g, 3:6, NA))
  fits <- list(seeded_fit(x, rows$y, ntree = 10),
               seeded_fit(holed, rows$y, ntree = 10, na.action = na.pass, corr.bias = TRUE),
               seeded_fit(x, rows$class, ntree = 10, nodesize = 10),
               seeded_fit(x, rows$class, ntree = 10, nodesize = 10, probability = FALSE))
  for (fit in c(fits, list(combine(fits[[3L]], fits[[3L]])))) {
    for (name in c("u", "g", "o", "flag", "when", "wait")) {
      expect_identical(class(expect_as_predicted(fit, holed, name)[[name]]), class(x[[name]]))
    }
    expect_as_predicted(fit, holed, c("u", "g"))
    expect_as_predicted(fit, holed, c("when", "flag"))
    expect_as_predicted(fit, holed[1:8, ], "u", ice = TRUE)
  }
})

test_that("survival forests and imported ones follow their predictions too", {
  skip_if_not_installed("survival")
  skip_if_not_installed("randomForest")
  for (fit in list(seeded_fit(x[1:3], survival::Surv(exp(rows$y / 5), rows$flag), ntree = 10),
                   as.rforest(randomForest::randomForest(x[1:3], rows$class, ntree = 10)))) {
    expect_as_predicted(fit, x, c("u", "g"))
    expect_as_predicted(fit, x[1:3, ], "v", ice = TRUE)
  }
})

test_that("a variable moves every term that is computed from it", {
  rows$count <- rep(c(1, 2, 7, 9), 15)
  fit <- rforest(y ~ log(u) + poly(v, 2) + factor(count) + g, rows, ntree = 10)
  for (vars in list("u", c("u", "v"), c("g", "v"), c("count", "g"))) {
    expect_as_predicted(fit, rows, vars)
  }
  expect_as_predicted(fit, rows[1:5, ], "v", ice = TRUE)
  expect_identical(partialDependence(fit, rows, "count", n.pt = 3)$count, c(1, 2, 7, 9))
})

test_that("the grid is the distinct values, an even spread, or the user's own", {
  fit <- seeded_fit(as.matrix(mtcars[-1]), mtcars$mpg, ntree = 10)
  expect_identical(partialDependence(fit, as.matrix(mtcars), "carb")$carb, c(1, 2, 3, 4, 6, 8))
  expect_identical(partialDependence(fit, mtcars, "cyl", n.pt = 2)$cyl, c(4, 8))
  expect_equal(partialDependence(fit, as.matrix(mtcars), c("wt", "hp")),
               partialDependence(fit, mtcars, c("wt", "hp")))
  fit <- seeded_fit(x, rows$class, ntree = 10)
  own <- expect_as_predicted(fit, x, c("u", "g"), c("high", "low"),
                             grid = list(g = c("e", "a"), u = c(9, 1.2, 1.5)))
  expect_named(own, c("u", "g", ".class", "yhat"))
  expect_identical(own$u, rep(c(9, 1.2, 1.5), 4))
  expect_identical(as.character(own$.class), rep(c("high", "low"), each = 6))
})

test_that("bad requests are named", {
  fit <- seeded_fit(x, rows$y, ntree = 5)
  for (vars in list("absent", c("u", "u"), c("u", "v", "g"), 1)) {
    expect_refusal(partialDependence(fit, x, vars), "argument", "`vars`")
  }
  expect_refusal(partialDependence(fit, x, bare_name), "argument", "quotes")
  expect_refusal(partialDependence(fit, x, c("u", "v"), ice = TRUE), "argument", "`ice")
  expect_refusal(partialDependence(fit, x, "u", "high"), "argument", "`which.class`")
  expect_refusal(partialDependence(fit, x, "u", grid = list(v = 1)), "argument", "`grid`")
  expect_refusal(partialDependence(fit, x, "u", grid = list(u = NA)), "missing", "`grid`")
  expect_refusal(partialDependence(fit, x, "u", grid = list(u = "a")), "column", "`grid`")
  expect_refusal(partialDependence(fit, x[0, ], "u"), "argument", "no rows")
  expect_refusal(partialDependence(fit, transform(x, v = NA), "u"), "missing", "complete")
})

test_that("lines, individual curves and heat maps show the result", {
  fit <- seeded_fit(x, rows$class, ntree = 10)
  result <- partialDependence(fit, x, "u", n.pt = 5)
  drawn <- drawing(plot(result))
  expect_equal(unlist(lapply(drawn$series[2:4], `[[`, "y")), result$yhat)
  expect_identical(drawn$labels, levels(rows$class))
  drawn <- drawing(plot(partialDependence(fit, x, "u", "low", ice = TRUE, n.pt = 5)))
  expect_length(drawn$series, 62L)
  expect_equal(drawn$series[[62L]]$y, result$yhat[1:5])
  result <- partialDependence(fit, x, c("u", "when"), "high", n.pt = 5)
  cells <- drawing(plot(result))$boxes[[1L]]
  expect_equal((cells$left + cells$right) / 2, result$u)
  lightness <- grDevices::convertColor(t(col2rgb(cells$col)) / 255, "sRGB", "Lab")[, 1L]
  expect_false(is.unsorted(lightness[order(result$yhat)]))
})

test_that("every pairing of predictors can be drawn on a small device, and by ggplot2", {
  fit <- seeded_fit(x, rows$class, ntree = 5)
  results <- c(lapply(c("g", "o", "when"), partialDependence, fit = fit, data = x[1:4, ],
                      ice = TRUE),
               lapply(list("flag", "wait", c("g", "u"), c("g", "o"), c("when", "wait")),
                      partialDependence, fit = fit, data = x, n.pt = 3),
               list(partialDependence(fit, x, "u", n.pt = 1)))
  for (result in results) {
    expect_true(expect_silent(drawing(plot(result), c(3, 3)))$restored)
  }
  skip_if_not_installed("ggplot2")
  for (result in results) {
    expect_silent(drawing(ggplot2::ggplotGrob(ggplot2::autoplot(result))))
  }
})
