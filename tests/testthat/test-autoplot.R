skip_if_not_installed("ggplot2")
autoplot <- ggplot2::autoplot
drawn_by <- function(plot, layer) drawing(ggplot2::layer_data(plot, layer))$value

test_that("a forest gives its error curves, or its importance", {
  fit <- seeded_fit(Species ~ ., iris, ntree = 20, importance = TRUE)
  lines <- drawn_by(autoplot(fit), 1L)
  expect_equal(lines$y, c(fit$err.rate))
  expect_identical(unique(lines$colour), vapply(drawing(plot(fit))$series, `[[`, "", "col"))
  dots <- drawn_by(autoplot(fit, type = "importance"), 2L)
  expect_close(dots$x, importance(fit)[order(importance(fit, 1)), 4:5])
  expect_equal(drawn_by(autoplot(importance(fit)), 2L), dots)
  expect_close(drawn_by(autoplot(importance(fit, 2), n.var = 1), 2L)$x, max(importance(fit, 2)))
  expect_refusal(autoplot(fit, type = "tuning"), "model", "tuneForest")
})

test_that("other matrices are left to ggplot2", {
  for (other in list(diag(2), as.matrix(mtcars), array(0, c(1, 1, 1)))) {
    expect_error(autoplot(other), "not supported by autoplot")
  }
})

test_that("explanations show the points of their base plots", {
  set.seed(1)
  fit <- rforest(mpg ~ ., mtcars, ntree = 20)
  rises <- shuffleImportance(fit, mtcars, repeats = 3)
  expect_close(drawn_by(autoplot(rises), 2L)$x, drawing(plot(rises))$series[[1L]]$x)
  values <- shap(fit, mtcars)
  expect_close(unlist(drawn_by(autoplot(values), 2L)[c("x", "y")]),
               unlist(drawing(plot(values))$series[[2L]][c("x", "y")]))
  values <- shap(rforest(Species ~ ., iris, ntree = 5), iris)
  expect_close(sort(drawn_by(autoplot(values), 2L)$x), sort(unlist(values)))
  curve <- partialDependence(fit, mtcars, "wt")
  expect_equal(drawn_by(autoplot(curve), 1L)$y, curve$yhat)
})

test_that("a test of importance marks the small p-values", {
  tested <- data.frame(importance = c(3, 1, 2), p.value = c(0.01, 0.5, 0.05), row.names = 7:9)
  class(tested) <- c("rforest_importance_test", "data.frame")
  drawn <- drawing(plot(tested))
  expect_identical(drawn$ticks, c("8", "9", "7"))
  expect_identical(drawn$series[[1L]]$col == "grey30", c(TRUE, FALSE, FALSE))
  expect_identical(drawn_by(autoplot(tested), 2L)$colour, drawn$series[[1L]]$col)
  expect_refusal(plot(tested["p.value"]), "argument", "`importance`")
})

test_that("trials are drawn with the chosen one ringed", {
  trials <- data.frame(mtry = c(1, 3, 1), nodesize = c(5, 5, 20), skip.constant = FALSE,
                       splitrule = "extratrees", ntree = 50, loss = c(4, 2, 3),
                       chosen = c(FALSE, TRUE, FALSE))
  class(trials) <- c("rforest_tuning", "data.frame")
  drawn <- drawing(plot(trials))
  expect_equal(lapply(drawn$series[2:4], `[[`, "y"), list(c(4, 2), 3, 2))
  expect_identical(drawn$labels, c("nodesize 5", "nodesize 20", "extratrees", "chosen"))
  expect_setequal(drawn_by(autoplot(trials), 2L)$y, trials$loss)
  expect_equal(drawn_by(autoplot(trials), 3L)$y, 2)
})

test_that("survival forests show their error and their curves", {
  skip_if_not_installed("survival")
  set.seed(1)
  fit <- rforest(survival::Surv(time, status) ~ ., survival::veteran, ntree = 60)
  errors <- 1 - fit$concordance[!is.na(fit$concordance)]
  expect_equal(drawing(plot(fit))$series[[1L]]$y, errors)
  expect_equal(drawn_by(autoplot(fit), 1L)$y, errors)
  for (type in c("survival", "chf")) {
    curves <- predict(fit, survival::veteran[c(1, 50), ], type = type, times = c(100, 10, 50))
    drawn <- drawing(plot(curves))
    expect_close(drawn$series[[2L]]$y, curves[2L, c(2, 3, 1)])
    expect_identical(drawn$labels, c("1", "50"))
    expect_close(drawn_by(autoplot(curves, rows = "50"), 2L)$y, drawn$series[[2L]]$y)
  }
  expect_refusal(plot(curves, rows = 3), "argument", "`rows`")
})
