# Classification: each tree has one vote, and the loss is the share of rows in the wrong class.
# An unsupervised forest tells the real rows, class 1, from as many synthetic ones.

classification_task <- function() {
  list(
    fields = c("call", "type", "predicted", "err.rate", "confusion", "votes", "oob.times",
               "classes", "importance", "importanceSD", "localImportance", "proximity", "ntree",
               "mtry", "forest", "y", "test", "inbag", "rforest"),
    defaults = function(predictors, draws) {
      list(mtry = floor(sqrt(predictors)), nodesize = 1, min.bucket = 1)
    },
    plan = class_plan,
    for_engine = identity,
    results = class_results,
    error_curve = function(results) results$err.rate[, 1L],
    importance_names = function(classes) c(classes, "MeanDecreaseAccuracy", "MeanDecreaseGini"),
    types = c("response", "prob", "votes"),
    predictions = function(tally, fit, row_names, request) {
      if (request$type == "response") {
        class_predictions(tally$winners, fit, row_names)
      } else {
        vote_matrix(tally, fit$classes, row_names, request$shares)
      }
    },
    print_errors = function(fit) {
      print_error_rate(fit, "OOB estimate of  error rate", "OOB Brier score")
      print_error_rate(fit$test, "Test set error rate", "Test set Brier score")
    },
    trace = class_trace
  )
}

class_plan <- function(y, settings, all_classes, rows, row_weights = NULL) {
  labels <- if (is.null(y)) gl(2L, rows) else y
  classes <- levels(labels)
  count <- length(classes)
  check_limit(count, "classes")
  probability <- settings$probability
  plan <- list(
    y = as.integer(labels), nclass = count, unit = 1, times = NULL, unsupervised = is.null(y),
    cutoff = rep(1 / count, count), class_weights = NULL,
    probability = if (is.null(probability)) {
      !settings$classic && !is.null(y)
    } else {
      check_flag(probability, "probability")
    }
  )
  if (!is.null(settings$cutoff)) {
    plan$cutoff <- check_cutoff(settings$cutoff, classes, all_classes)
  }
  if (!is.null(settings$classwt)) {
    priors <- check_per_level(settings$classwt, "classwt", classes, all_classes)
    if (any(priors <= 0) || max(priors) / min(priors) > 1e12) {
      abort("argument", "`classwt` must be positive, with no value over 1e12 times another.")
    }
    plan$class_weights <- compute_class_weights(priors, sum_by_code(labels, count, row_weights))
  }
  plan
}

# What a row of each class weighs, so that the classes' `totals` are in proportion to the `priors`.
compute_class_weights <- function(priors, totals) {
  totals[totals == 0] <- min(totals[totals > 0])
  proportions(priors / max(priors)) / proportions(totals)
}

# The engine's `model` of a forest, with any classes that only the response `y` has. No tree votes
# for those.
with_classes_of <- function(model, y) {
  if (nlevels(y) > model$nclass) {
    model$cutoff <- rep_len(model$cutoff, nlevels(y))
    model$nclass <- nlevels(y)
  }
  model
}

# Whether the trees of a forest split their votes.
has_probabilities <- function(fit) {
  settings <- fit$rforest$settings
  is.list(settings) && isTRUE(settings$probability)
}

class_results <- function(tally, y, fit, row_names, title) {
  predicted <- if (fit$type != "unsupervised") class_predictions(tally$winners, fit, row_names)
  votes <- vote_matrix(tally, fit$classes, row_names, fit$rforest$keep$shares)
  if (is.null(y)) {
    return(list(predicted = predicted, err.rate = NULL, confusion = NULL, votes = votes))
  }
  overall <- function(by_class) .rowSums(by_class, nrow(by_class), ncol(by_class))
  rates <- c(overall(tally$losses) / overall(tally$scored), tally$losses / tally$scored)
  attributes(rates) <- list(dim = dim(tally$losses) + 0:1,
                            dimnames = list(NULL, c(title, levels(y))))
  results <- list(predicted = predicted, err.rate = rates,
                  confusion = confusion_matrix(y, tally$winners, tally$row_weights), votes = votes)
  results$brier <- if (has_probabilities(fit)) tally$brier
  results
}

class_predictions <- function(winners, fit, row_names) {
  winners[winners == 0L] <- NA
  `names<-`(new_classes(winners, fit$classes, is.ordered(fit$y)), row_names)
}

vote_matrix <- function(tally, classes, row_names, shares) {
  votes <- if (shares) {
    tally$sums / tally$masses
  } else {
    tally$sums * ifelse(tally$counts > 0L, tally$counts / tally$masses, 0)
  }
  attributes(votes) <- list(dim = dim(votes), dimnames = list(row_names, classes),
                            class = c("matrix", "array", "votes"))
  votes
}

confusion_matrix <- function(y, winners, weights = NULL) {
  classes <- levels(y)
  count <- length(classes)
  # Rows with no winner fall below the first cell, and are not counted.
  cells <- sum_by_code(c(unclass(y), use.names = FALSE) + count * (winners - 1L), count^2, weights)
  cells <- matrix(cells, count, dimnames = list(classes, classes))
  cbind(cells, class.error = 1 - diag(cells) / rowSums(cells))
}

print_error_rate <- function(results, label, brier_label) {
  if (is.null(results$err.rate)) {
    return()
  }
  print_figure(label, as_percent(final_error(results, "classification")), unit = "%")
  if (!is.null(results$brier)) {
    print_figure(brier_label, signif(results$brier, 3L))
  }
  cat("Confusion matrix:\n")
  print(results$confusion)
}

class_trace <- function(sets, trees, unit) {
  rates <- lapply(sets, function(set) {
    losses <- set$tally$losses[trees, , drop = FALSE]
    scored <- set$tally$scored[trees, , drop = FALSE]
    cells <- sprintf("%6.2f%%", 100 * cbind(rowSums(losses) / rowSums(scored), losses / scored))
    do.call(paste0, asplit(matrix(cells, length(trees), ncol(losses) + 1L), 2L))
  })
  number <- function(set) paste(sprintf("%7d", seq_len(nlevels(set$y))), collapse = "")
  classes <- vapply(sets, number, "")
  list(head = paste0(c("ntree      OOB", "|    Test")[seq_along(sets)], classes, collapse = ""),
       body = sprintf("%5d: %s", trees, do.call(paste, c(rates, sep = "| "))))
}
