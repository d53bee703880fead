# Simulates standard errors, p-values, outliers and the range of predictions against known truths.
# Each `calibrate_*()` returns a data frame in which `estimate` should be from `lower` to `upper`.
# A design is a function that draws the arguments of `rforest()`, starting with `x` and `y`.

tabulate_designs <- function(quantity, designs, simulate, lower, upper) {
  estimate <- vapply(designs, function(design) {
    set.seed(1)
    simulate(design)
  }, 0)
  data.frame(quantity, design = names(designs), estimate, lower, upper, row.names = NULL)
}

draw_normal_columns <- function(row_count, column_count, correlation = 0) {
  independent <- matrix(stats::rnorm(row_count * column_count), row_count)
  data.frame(sqrt(1 - correlation) * independent + sqrt(correlation) * stats::rnorm(row_count))
}

draw_survey_columns <- function(row_count) {
  draw_levels <- function(count) factor(sample(count, row_count, TRUE, seq_len(count)), 1:count)
  data.frame(smoker = stats::rbinom(row_count, 1, 0.25), region = draw_levels(4),
             children = pmin(stats::rpois(row_count, 1), 3), plan = draw_levels(3))
}

draw_mixed_columns <- function(row_count) {
  cbind(draw_survey_columns(row_count), age = round(stats::runif(row_count, 18, 80)),
        income = stats::rlnorm(row_count))
}

# The response is `transform` of a signal in the first and third columns, plus noise.
new_signal_design <- function(row_count, draw_columns, ..., transform = identity, noise_sd = 1) {
  function() {
    x <- draw_columns(row_count)
    y <- 1.5 * x[[1L]] + sin(x[[3L]]) + stats::rnorm(row_count, sd = noise_sd)
    list(x = x, y = transform(y), ...)
  }
}

# Adds the argument `name`, which `draw` makes from the design's other arguments.
add_argument <- function(design, name, draw) {
  function() {
    arguments <- design()
    replace(arguments, name, list(draw(arguments)))
  }
}

draw_skewed_weights <- function(arguments) stats::rlnorm(length(arguments$y), sdlog = 0.8)

# Two columns and half of the noise are constant within groups.
new_grouped_design <- function(draw_sizes, ..., effect = 1) {
  function() {
    sizes <- draw_sizes()
    groups <- rep(seq_along(sizes), sizes)
    x <- cbind(draw_normal_columns(length(sizes), 2)[groups, ], draw_survey_columns(length(groups)))
    noise <- stats::rnorm(length(sizes))[groups] + stats::rnorm(length(groups))
    list(x = x, y = effect * (x$X1 + x$smoker) + noise, groups = groups, ...)
  }
}

draw_count_table <- function(effect = 1) {
  cells <- expand.grid(a = 0:1, b = 0:1, c = 1:3, y = 0:1)
  probability <- stats::dbinom(cells$y, 1, stats::plogis(effect * (cells$a - cells$c / 2)))
  list(x = cells[1:3], y = factor(cells$y), frequencies = stats::rpois(24, 40 * probability))
}

list_standard_error_designs <- function() {
  normal <- function(...) function(row_count) draw_normal_columns(row_count, ...)
  two_classes <- function(y) factor(y > 1.2, c(FALSE, TRUE))
  list(
    "4 normal, 20 rows" = new_signal_design(20, normal(4)),
    "8 correlated, 400 rows" = new_signal_design(400, normal(8, 0.6)),
    "8 correlated, 400 rows, 50 trees" = new_signal_design(400, normal(8, 0.6), ntree = 50),
    "3 normal, 20,000 rows" = new_signal_design(20000, normal(3)),
    "4 discrete, 150 rows" = new_signal_design(150, draw_survey_columns),
    "4 discrete, 20,000 rows" = new_signal_design(20000, draw_survey_columns),
    "4 discrete, 4,000 rows, 20 trees" = new_signal_design(4000, draw_survey_columns, ntree = 20),
    "mixed, tied response" = new_signal_design(1500, draw_mixed_columns, transform = round),
    "mixed, without replacement" = new_signal_design(800, draw_mixed_columns, replace = FALSE),
    "mixed, sampsize 60 of 3,000" = new_signal_design(3000, draw_mixed_columns, sampsize = 60),
    "mixed, nodesize 400 of 4,000" = new_signal_design(4000, draw_mixed_columns, nodesize = 400),
    "5 normal, depth 3" = new_signal_design(2000, normal(5), max.depth = 3),
    "two classes, mixed" = new_signal_design(1000, draw_mixed_columns, transform = two_classes),
    "two classes, discrete" = new_signal_design(6000, draw_survey_columns, transform = two_classes),
    "three classes, little noise" = new_signal_design(
      600, normal(5), noise_sd = 0.3, transform = function(y) cut(y, c(-Inf, -1, 1, Inf))
    ),
    "class weights" = new_signal_design(800, draw_mixed_columns, transform = two_classes,
                                        classwt = c(1, 3)),
    "weights" = add_argument(new_signal_design(800, draw_mixed_columns), "weights",
                             draw_skewed_weights),
    "weights, discrete" = add_argument(new_signal_design(3000, draw_survey_columns), "weights",
                                       draw_skewed_weights),
    "frequencies" = draw_count_table,
    "120 unequal groups" = new_grouped_design(function() 1 + stats::rgeom(120, 0.15))
  )
}

# Where `se.fit` refuses a forest, the error's advice is followed.
find_tree_count <- function(arguments, predict_errors) {
  tryCatch({
    fit <- do.call(rforest, arguments)
    predict_errors(fit)
    fit$ntree
  }, rforest_error_model = function(error) {
    as.numeric(sub(".*`ntree = ([0-9]+)`.*", "\\1", conditionMessage(error)))
  })
}

calibrate_standard_errors <- function(fit_count = 30) {
  simulate <- function(design) {
    new_rows <- do.call(rbind, replicate(10, utils::head(design()$x, 20), simplify = FALSE))
    predict_errors <- function(fit, se.fit = TRUE) {
      predict(fit, new_rows, if (is.null(fit$classes)) "response" else "prob", se.fit = se.fit)
    }
    tree_count <- find_tree_count(design(), predict_errors)
    results <- replicate(fit_count, {
      fit <- do.call(rforest, replace(design(), c("ntree", "oob.error"), list(tree_count, FALSE)))
      errors <- tryCatch(predict_errors(fit)$se.fit, rforest_error_model = function(error) NA)
      c(mean(errors), predict_errors(fit, se.fit = FALSE))
    })
    mean(results[1L, ], na.rm = TRUE) / mean(apply(results[-1L, ], 1L, stats::sd))
  }
  tabulate_designs("se.fit over the true spread", list_standard_error_designs(), simulate,
                   0.75, 1.25)
}

list_noise_designs <- function() {
  noise <- function(row_count, draw_columns, ..., draw_response = stats::rnorm) {
    function() list(x = draw_columns(row_count), y = draw_response(row_count), ...)
  }
  list(
    "20 rows" = noise(20, draw_mixed_columns),
    "correlation 0.9" = noise(80, function(count) draw_normal_columns(count, 6, 0.9), ntree = 200),
    "10 trees, skewed response" = noise(150, draw_mixed_columns, ntree = 10,
                                        draw_response = stats::rexp),
    "50 trees, three classes" = noise(150, draw_mixed_columns, ntree = 50,
                                      draw_response = function(count) gl(3, 1, count)),
    "discrete, 1,000 rows" = noise(1000, draw_survey_columns, ntree = 50),
    "weights" = add_argument(noise(120, draw_mixed_columns, ntree = 100), "weights",
                             draw_skewed_weights),
    "frequencies" = function() c(draw_count_table(effect = 0), ntree = 50),
    "class weights" = noise(150, draw_mixed_columns, ntree = 50, classwt = c(1, 1),
                            draw_response = function(count) factor(seq_len(count) %% 6 == 0)),
    "skewed group sizes" = new_grouped_design(function() ceiling(stats::rlnorm(35, 1, 1)),
                                              ntree = 100, effect = 0),
    "one dominant group" = new_grouped_design(function() c(100, rep(2:3, 12)), ntree = 100,
                                              effect = 0),
    "6 groups" = new_grouped_design(function() 5 * 1:6, ntree = 100, effect = 0)
  )
}

calibrate_p_values <- function(fit_count = 200) {
  reject_columns <- function(design) {
    rowMeans(replicate(fit_count, {
      arguments <- design()
      test <- importanceTest(do.call(rforest, arguments), arguments$x, weights = arguments$weights,
                             groups = arguments$groups)
      test$p.value <= 0.05
    }))
  }
  signal <- list("mixed, 80 rows" = new_signal_design(80, draw_mixed_columns, ntree = 100))
  weighted <- list("the column that sets the weights" = function() {
    x <- draw_mixed_columns(120)
    list(x = x, y = stats::rnorm(120), weights = 1 + 4 * x$smoker, ntree = 100)
  })
  reject_first <- function(design) reject_columns(design)[[1L]]
  rbind(
    tabulate_designs("false positives at 0.05", list_noise_designs(),
                     function(design) mean(reject_columns(design)), 0, 0.06),
    tabulate_designs("false positives at 0.05", weighted, reject_first, 0, 0.06),
    tabulate_designs("power at 0.05", signal, reject_first, 0.9, 1)
  )
}

# The error is that of new rows whose levels have no outlier, against the true mean.
calibrate_outliers <- function(fit_count = 8) {
  new_design <- function(level_count, outliers, draw_noise = stats::rnorm) {
    list(level_count = level_count, outliers = outliers, draw_noise = draw_noise)
  }
  designs <- list(
    "one of 1e7, 30 levels" = new_design(30, 1e7),
    "one of -1e12, 800 levels" = new_design(800, -1e12),
    "one of 300, 200 levels" = new_design(200, 300),
    "ten of 99999, 200 levels" = new_design(200, rep(99999, 10)),
    "six of 1e3 to 1e8, 120 levels" = new_design(120, (-10)^(3:8)),
    "one of 1e8 in t(2.5) noise" = new_design(120, 1e8, function(count) stats::rt(count, 2.5))
  )
  simulate <- function(design) {
    errors <- replicate(fit_count, {
      effects <- stats::rexp(design$level_count)
      x <- draw_normal_columns(8000, 2)
      x$level <- factor(sample(seq_along(effects), 8000, TRUE))
      truth <- effects[x$level] + x$X1 / 2
      training <- seq_len(5000)
      y <- truth[training] + design$draw_noise(5000) / 4
      replaced <- seq_along(design$outliers)
      scored <- setdiff(which(!x$level %in% x$level[replaced]), training)
      vapply(list(replace(y, replaced, design$outliers), y), function(response) {
        fit <- rforest(x[training, ], response, ntree = 50, mtry = 2)
        stats::median(abs(predict(fit, x[scored, ]) - truth[scored]))
      }, 0)
    })
    mean(errors[1L, ]) / mean(errors[2L, ])
  }
  tabulate_designs("other levels' median error, with outliers over without", designs, simulate,
                   0.9, 1.1)
}

# A sum over trees has rounding error, for which 1e-13 of the response's magnitude is allowed.
calibrate_prediction_range <- function() {
  censored <- function(row_count, lower, upper, ...) {
    transform <- function(y) lower + (upper - lower) * pmin(pmax(y, 0), 1)
    new_signal_design(row_count, function(count) draw_normal_columns(count, 3), ntree = 50,
                      transform = transform, noise_sd = 0.2, mtry = 2, ...)
  }
  designs <- list(
    "0.1 to 0.3, 20 rows" = censored(20, 0.1, 0.3),
    "-pi to 1/3, 2,000 rows" = censored(2000, -pi, 1 / 3),
    "-9.9 to -1.1, 20,000 rows" = censored(20000, -9.9, -1.1),
    "1000.1 to 1999.9, random splits" = censored(3000, 1000.1, 1999.9, splitrule = "extratrees"),
    "1e-200 to 7e-200, weights" = add_argument(censored(3000, 1e-200, 7e-200), "weights",
                                               draw_skewed_weights)
  )
  simulate <- function(design) {
    arguments <- design()
    fit <- suppressWarnings(do.call(rforest, arguments))
    predicted <- c(fit$predicted, predict(fit, design()$x))
    excess <- max(predicted - max(fit$y), min(fit$y) - predicted, 0, na.rm = TRUE)
    excess / max(abs(fit$y))
  }
  tabulate_designs("relative excess over the response's range", designs, simulate, 0, 1e-13)
}
