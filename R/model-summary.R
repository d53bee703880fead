#' Summarise a forest
#'
#' A short report: the settings, the out-of-bag (OOB) performance beside that of a model with no
#' predictors, figures for each class, the leading predictors, and whether more trees would help.
#'
#' The model with no predictors gives every row the mean, or the shares of the classes and so the
#' commonest one. For survival it ranks rows by chance. The Brier score (Brier, 1950) is the squared
#' error of the probabilities, summed over the classes and halved. A class's *recall* is the share
#' of its rows that were predicted rightly, and its *precision* the share of its predictions that
#' were right. Rows count by their `weights` and `frequencies`.
#'
#' The error has *levelled off* if the second half of the trees lowered it by no more than 2 %, or
#' by no more than its own standard error. That is not judged on fewer than 50 trees.
#'
#' @param object A forest.
#' @param n.var The number of predictors to list.
#' @param ... Not used.
#' @return A list of class `summary.rforest`, with the `call`, `type`, `rows`, `settings`,
#'   `performance` (a matrix with the columns `forest` and `baseline`), `by_class`, `importance`,
#'   and `levelled`. Parts that the forest cannot give are `NULL`, and `levelled` is then `NA`.
#' @references
#' Brier (1950). Verification of forecasts expressed in terms of probability. *Monthly Weather
#' Review* 78, 1-3.
#' @examples
#' summary(rforest(Species ~ ., iris))
#' @export
summary.rforest <- function(object, n.var = 5, ...) {
  warn_unused("summary", ...)
  fit <- as_model(object, "object")
  scores <- oob_scores(fit)
  measures <- importance(fit, scale = FALSE)
  overall <- max(ncol(measures) - 1L, 1L)
  leading <- rev(largest_last(measures[, overall], n.var))
  structure(class = "summary.rforest", c(
    list(call = fit$call, type = fit$type, rows = training_size(fit), predictors = nrow(measures),
         settings = main_settings(fit), scored = scores$rows, performance = scores$performance,
         events = if (fit$type == "survival") count_events(fit), tuned = !is.null(fit$tuning),
         by_class = scores$by_class, permuted = ncol(measures) > 1L,
         importance = stats::setNames(measures[leading, overall], rownames(measures)[leading])),
    error_trend(fit, scores$noise)
  ))
}

# NA for forests of different rows that were combined.
training_size <- function(fit) {
  rows <- max(count_rows_fitted(fit), dataset_record(fit)$rows)
  if (rows > 0L) rows else NA_integer_
}

# The rows that have out-of-bag results, each as often as its frequency.
count_rows_fitted <- function(fit) {
  counts <- fit$rforest$frequencies$counts
  if (is.null(counts)) max(NROW(fit$y), length(fit$oob.times)) else sum(counts)
}

# The settings that matter most, and others where they are in use. Old models recorded few.
main_settings <- function(fit) {
  own <- fit$rforest$settings
  settings <- list(
    ntree = fit$ntree, mtry = fit$mtry, nodesize = own$nodesize, sampsize = own$draws,
    replace = own$replace, probability = if (!is.null(fit$classes)) own$probability,
    min.bucket = if (isTRUE(own$min_bucket > 1)) own$min_bucket, max.depth = own$max_depth,
    maxnodes = own$maxnodes, skip.constant = if (isTRUE(own$skip_constant)) TRUE,
    splitrule = if (!is.null(own$random_splits)) "extratrees"
  )
  settings[lengths(settings) > 0L]
}

# The rows with a response and an out-of-bag prediction.
scored_rows <- function(fit) {
  if (!is.null(fit$y)) which(!is.na(fit$predicted))
}

# `noise` is the standard error of the error that `plot()` shows.
oob_scores <- function(fit) {
  rows <- scored_rows(fit)
  if (length(rows)) {
    score <- switch(fit$type, regression = regression_scores, classification = class_scores,
                    survival = survival_scores)
    scores <- score(fit, rows, fit$rforest$weights[rows])
    colnames(scores$performance) <- c("forest", "baseline")
    is_complete <- length(rows) == NROW(fit$y)
    c(scores, list(rows = if (is_complete) count_rows_fitted(fit) else length(rows)))
  }
}

standard_error <- function(losses, weights) {
  variance <- compute_mean((losses - compute_mean(losses, weights))^2, weights)
  size <- if (is.null(weights)) length(losses) else sum(weights)^2 / sum(weights^2)
  sqrt(variance / (size - 1))
}

# `weights` are those of the `rows`, or NULL.
regression_scores <- function(fit, rows, weights) {
  errors <- fit$y[rows] - cbind(fit$predicted[rows], compute_mean(fit$y, fit$rforest$weights))
  average <- function(losses) apply(losses, 2L, compute_mean, weights)
  mse <- average(errors^2)
  list(noise = standard_error(errors[, 1L]^2, weights),
       performance = rbind(mse = mse, rmse = sqrt(mse), mae = average(abs(errors)),
                           r.squared = c(fit$rsq[[length(fit$rsq)]], 0)))
}

class_scores <- function(fit, rows, weights) {
  truth <- as.integer(fit$y)[rows]
  predicted <- as.integer(fit$predicted)[rows]
  count <- function(codes) sum_by_code(codes, length(fit$classes), weights)
  right <- count(truth * (truth == predicted))
  prior <- proportions(count(truth))
  shares <- oob_shares(fit)[rows, , drop = FALSE]
  squares <- rowSums(shares^2) - 2 * shares[cbind(seq_along(rows), truth)] + 1
  is_wrong <- truth != predicted
  list(noise = standard_error(is_wrong, weights),
       performance = rbind(error.rate = c(compute_mean(is_wrong, weights), 1 - max(prior)),
                           brier = c(compute_mean(squares, weights), 1 - sum(prior^2)) / 2),
       by_class = data.frame(rows = count(truth), error = 1 - right / count(truth),
                             recall = right / count(truth), precision = right / count(predicted),
                             row.names = paste0(fit$classes)))
}

oob_shares <- function(fit) {
  unclass(fit$votes) / rowSums(fit$votes)
}

survival_scores <- function(fit, rows, weights) {
  concordance <- 1 - final_error(fit)
  list(noise = sqrt(concordance * (1 - concordance) / count_events(fit)),
       performance = rbind(concordance = c(concordance, 0.5)))
}

count_events <- function(fit) {
  status <- unclass(fit$y)[, ncol(fit$y)]
  record <- fit$rforest$frequencies
  if (is.null(record)) {
    return(sum(status))
  }
  sum(record$counts * if (is_collapsed(fit)) status else status[get_first_copies(record)])
}

# The error with all the trees and with about half of them, and whether they are alike.
error_trend <- function(fit, noise) {
  curve <- task_of(fit$type)$error_curve(fit)
  # A bias correction applies to the last value alone.
  known <- without(which(is.finite(curve)), if (!is.null(fit$coefs)) fit$ntree)
  early <- known[known <= 0.6 * fit$ntree]
  if (is.null(noise) || fit$ntree < 50 || !length(early) || max(known) == max(early)) {
    return(list(levelled = NA, trend = NULL))
  }
  trees <- c(early[[which.min(abs(early - fit$ntree / 2))]], max(known))
  errors <- unname(curve[trees])
  list(levelled = -diff(errors) <= max(0.02 * errors[[2L]], noise, na.rm = TRUE),
       trend = data.frame(trees, error = errors))
}

#' @export
print.summary.rforest <- function(x, digits = 3, ...) {
  say <- function(...) writeLines(strwrap(paste0(...), exdent = 2L))
  writeLines(c("Call:", deparse_briefly(x$call, 5L), ""))
  events <- if (!is.null(x$events)) paste0(" (", with_commas(x$events), " events)")
  say("Random forest (", x$type, ") on ",
      if (!is.na(x$rows)) paste0(with_commas(x$rows), " rows", events, " and "),
      with_commas(x$predictors), if (x$predictors == 1L) " predictor" else " predictors")
  values <- vapply(lapply(x$settings, format, scientific = FALSE, trim = TRUE), toString, "", 30L)
  cat("Settings:", paste0(names(values), " = ", values, c(rep(",", length(values) - 1L), "")),
      fill = TRUE)
  if (is.null(x$performance)) {
    cat("\nThe forest has no out-of-bag error.\n")
  } else {
    cat("\nOut of bag", if (x$scored < x$rows) paste0(" (", with_commas(x$scored), " rows)"), ":\n",
        sep = "")
    shown <- t(apply(x$performance, 1L, format, digits = digits))
    dimnames(shown) <- list(measure_titles[rownames(shown)], c("forest", "no predictors"))
    print(shown, quote = FALSE, right = TRUE)
    if (x$tuned) say("The same rows chose the settings, so these figures are a little optimistic.")
  }
  if (!is.null(x$by_class)) {
    print_by_class(x$by_class, digits)
  }
  cat("\nLeading predictors, by ", if (x$permuted) "unscaled permutation" else "impurity",
      " importance:\n", sep = "")
  writeLines(paste0("  ", format(encodeString(names(x$importance))), "  ",
                    format(x$importance, digits = digits)))
  if (!is.null(x$performance)) {
    cat("\n")
    say(trend_text(x, digits))
  }
  invisible(x)
}

measure_titles <- c(
  mse = "Mean squared error", rmse = "Root mean squared error", mae = "Mean absolute error",
  r.squared = "R squared", error.rate = "Error rate", brier = "Brier score",
  concordance = "Concordance"
)

print_by_class <- function(by_class, digits, most = 30L) {
  if (nrow(by_class) > most) {
    cat("\nThe ", most, " classes with the highest error, of ", nrow(by_class), ":\n", sep = "")
    by_class <- by_class[order(-by_class$error)[seq_len(most)], ]
  } else {
    cat("\nBy class:\n")
  }
  print(round(by_class, digits))
}

trend_text <- function(x, digits) {
  if (is.na(x$levelled)) {
    return(if (x$settings$ntree < 50) {
      "There are too few trees to tell whether the error has levelled off. Add more with grow()."
    } else {
      "The error was not recorded often enough to tell whether it has levelled off."
    })
  }
  errors <- format(x$trend$error, digits = digits)
  paste0(if (x$levelled) "The error has levelled off: " else "The error is still falling: ",
         paste(errors, "with", x$trend$trees, "trees", collapse = ", "), ".",
         if (!x$levelled) " Add more with grow().")
}
