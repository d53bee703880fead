# Weights, frequencies and class weights against the population that they stand for.

# A sample that takes some rows of a population 8 times as often, with the weights that undo that.
# `selection` says whether those rows are chosen by a predictor or by the response.
draw_survey <- function(rows, predictors, selection, task) {
  draw_population <- function(rows) {
    x <- draw_predictors(rows, predictors)
    signal <- ifelse(x$x1 > 0.9, 3 * x$x3, 1.5 * x$x2)
    y <- signal + stats::rnorm(rows)
    list(x = x, y = if (task == "classes") factor(y > 1.5) else y, is_high = y > 1.5)
  }
  pool <- draw_population(10L * rows)
  chance <- ifelse(if (selection == "by x") pool$x$x1 > 0.9 else pool$is_high, 1, 1 / 8)
  kept <- utils::head(which(stats::runif(length(chance)) < chance), rows)
  list(x = pool$x[kept, ], y = pool$y[kept], weights = 1 / chance[kept],
       population = draw_population(5000L))
}

calibrate_weights <- function() {
  designs <- expand.grid(task = c("numbers", "classes"), selection = c("by x", "by y"),
                         predictors = c("continuous", "discrete"), rows = c(200, 2000, 20000),
                         stringsAsFactors = FALSE)
  run_designs(designs, function(task, selection, predictors, rows) {
    has_classes <- task == "classes"
    means <- average_runs(rows, budget = 8000, function() {
      survey <- draw_survey(rows, predictors, selection, task)
      fit <- rforest(survey$x, survey$y, weights = survey$weights, ntree = 200)
      new <- survey$population
      truth <- if (has_classes) as.double(new$y == "TRUE") else new$y
      predicted <- if (has_classes) predict(fit, new$x, "prob")[, 2L] else predict(fit, new$x)
      get_slope <- function(data) {
        yhat <- partialDependence(fit, data, "x2", if (has_classes) "TRUE",
                                  grid = list(x2 = c(-1, 1)))$yhat
        yhat[[2L]] - yhat[[1L]]
      }
      c(bias = mean(predicted - truth) / stats::sd(truth), test = mean((predicted - truth)^2),
        oob = if (has_classes) fit$brier else fit$mse[[200L]], slope = get_slope(survey$x),
        true_slope = get_slope(new$x), rise = shuffleImportance(fit, survey$x, repeats = 2)[2L, 3L],
        true_rise = shuffleImportance(fit, new$x, new$y, held.out = TRUE, repeats = 1)[2L, 3L])
    })
    ratios <- means[c("oob", "slope", "rise")] / means[c("test", "true_slope", "true_rise")]
    new_checks(
      c("weights: bias in standard deviations", "weights: OOB loss over the population's",
        "weights: partial dependence over the population's",
        "weights: shuffled loss over the population's"), "",
      c(means[["bias"]], ratios), c(-0.1, 0.9, 0.9, 0.9), c(0.1, 1.1, 1.1, 1.1)
    )
  })
}

# The truth is the table's own Bayes error, which a forest of all predictors reaches.
calibrate_frequencies <- function() {
  run_designs(data.frame(total = c(2e3, 2e4, 2e7)), function(total) {
    errors <- average_runs(1, budget = 5, function() {
      table <- expand.grid(a = gl(3L, 1L), b = gl(2L, 1L), c = 1:3, y = gl(2L, 1L))
      table$count <- c(stats::rmultinom(1L, total, stats::rexp(nrow(table))))
      fit <- rforest(table[1:3], table$y, frequencies = table$count, mtry = 3, ntree = 100)
      cells <- matrix(table$count, ncol = 2L)
      fit$err.rate[[100L, "OOB"]] - sum(pmin(cells[, 1L], cells[, 2L])) / total
    })
    new_checks("frequencies: OOB error less the table's", "", errors, -0.02, 0.02)
  })
}

draw_rare_class <- function(rows, predictors) {
  x <- draw_predictors(rows, predictors)
  list(x = x, y = factor(stats::runif(rows) < stats::plogis(x$x1 + x$x2 / 2 - 3)))
}

calibrate_class_weights <- function() {
  designs <- expand.grid(nodesize = c(1, 10, 100), predictors = c("continuous", "discrete"),
                         rows = c(400, 20000), stringsAsFactors = FALSE)
  run_designs(designs, function(nodesize, predictors, rows) {
    recalls <- average_runs(rows, budget = 4000, function() {
      data <- draw_rare_class(rows, predictors)
      vapply(c(0.1, 1, 10), function(weight) {
        fit <- rforest(data$x, data$y, ntree = 100, nodesize = nodesize, classwt = c(1, weight))
        1 - fit$confusion[["TRUE", "class.error"]]
      }, 0)
    })
    new_checks("classwt: least rise in recall for 10 times the weight", "", min(diff(recalls)),
               0.05, 1)
  })
}

calibrate_rare_importance <- function() {
  designs <- expand.grid(predictors = c("continuous", "discrete"), rows = c(2000, 20000),
                         stringsAsFactors = FALSE)
  run_designs(designs, function(predictors, rows) {
    is_first <- average_runs(rows, function() {
      data <- draw_rare_class(rows, predictors)
      rises <- shuffleImportance(rforest(data$x, data$y, ntree = 100), data$x, repeats = 3)[, 1L]
      which.max(rises) == 1L && rises[[1L]] > 0
    })
    new_checks("rare class: runs that rank the main cause first", "", is_first, 0.9, 1)
  })
}
