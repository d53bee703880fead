#' Predict from a forest
#'
#' @param object A forest, from rforest or randomForest.
#' @param newdata The rows to predict, matched to the training data as in [rforest-data]. Without
#'   it, the training rows are predicted out of bag.
#' @param type `"response"` for values, classes or risks. For classes, `"prob"` gives each one's
#'   share of the votes and `"vote"` the votes. For numbers, there are `"quantiles"`. For survival,
#'   see below.
#' @param norm.votes Whether `type = "vote"` gives shares rather than counts.
#' @param predict.all Whether to return each tree's prediction too. For `type = "prob"`, that is an
#'   array of rows by classes by trees.
#' @param proximity Whether to return the share of trees in which two new rows meet in a leaf.
#' @param nodes Whether to attach each row's leaf in each tree, numbered as in [getTree()].
#' @param cutoff The classes' cutoffs, if not those of the fit.
#' @param ... Not used. Arguments here are reported.
#' @param quantiles The probabilities for `type = "quantiles"`.
#' @param times For survival, the times of the curves or the ends of the restricted mean.
#' @param se.fit Whether to return standard errors too, for numbers or for `type = "prob"`.
#' @param interval,level For numbers, `"prediction"` or `"confidence"` gives an interval with the
#'   coverage `level`, as [predict.lm()] does.
#' @param path For an Arrow dataset as `newdata`, a directory to write the results to. See
#'   [rforest-large-data].
#' @param keep.columns The names of columns of `newdata`, such as keys, to return beside the
#'   predictions in one table. See [rforest-large-data].
#' @param num.threads The threads to use. See [rforest-limits].
#'
#' @details
#' There is one result for each row. A row with a missing predictor gives `NA`, unless the forest
#' was fitted with `na.action = na.pass`. Tied votes are settled by a hash of the row and the
#' forest's seed, so the answer is repeatable and no class is favoured.
#'
#' @section Quantiles:
#' A forest fitted with `quantreg = TRUE` estimates the whole distribution of the response
#' (Meinshausen, 2006, "Quantile Regression Forests", JMLR 7). Each tree shares a weight of one
#' among all training rows in the leaf that a row reaches, in proportion to their `weights`. Out of
#' bag, a row uses the trees that have not seen it, and its own response is left out, as are those
#' of its group.
#'
#' That distribution is too wide where the signal is strong, so quantiles are calibrated: each is
#' taken at the level at which the requested share of the training responses is at or below their
#' out-of-bag quantiles. Calibration needs ten out-of-bag rows. Without it, quantiles are corrected
#' by `corr.bias` as other predictions are.
#'
#' @section Intervals:
#' A prediction interval holds a new response with probability `level`, on average over rows like
#' the training rows. It works for any regression forest with out-of-bag results. Its half-width is
#' a quantile of the absolute out-of-bag residuals, and so the same for every row. With
#' `quantreg = TRUE`, its ends are calibrated quantiles, which follow the noise from row to row.
#'
#' A confidence interval is the normal interval from `se.fit`.
#'
#' @section Standard errors:
#' `se.fit` estimates how much a prediction would vary if the forest were fitted again to fresh
#' data, with fresh `groups` if it has them. It leaves out the forest's bias, and the noise in a new
#' response, for which there are quantiles. It needs `newdata`, but not `keep.inbag`.
#'
#' The method is the jackknife after bagging (Wager, Hastie and Efron, 2014, "Confidence Intervals
#' for Random Forests", JMLR 15). That is noisy unless the trees outnumber the rows. So each row's
#' estimate is shrunk towards one that is based on the variance between its trees, and calibrated at
#' points drawn from the trees. The result includes the variance that is due to the finite number of
#' trees. A row's result does not depend on the other rows of `newdata`.
#'
#' If the trees are too few for the data and settings, an error says how many are needed.
#'
#' @section Survival:
#' A row's curve is the product-limit (Kaplan-Meier) estimate from the risk sets and events of its
#' leaves, pooled over the trees (Hothorn and others, 2004, "Bagging Survival Trees", Statistics in
#' Medicine 23). It holds under ties and delayed entry. A leaf with hundreds of distinct times may
#' merge them, in steps of a 64th of its risk set.
#'
#' | `type` | result |
#' |---|---|
#' | `"response"`, `"risk"` | the leaves' mean log ratio of observed to expected events |
#' | `"survival"` | the chance of no event by `times`; by default at up to 100 event times |
#' | `"chf"` | the cumulative hazard at `times`: the Nelson-Aalen sum of the same hazard steps |
#' | `"median"` | the first time at which survival is at most a half; `NA` if it never is |
#' | `"rmst"` | the mean time without an event up to `times`; by default the last event time |
#'
#' A higher risk means an earlier event, and zero is the risk of the training rows as a whole.
#' Curves stay level after the last training event. With covariates that vary in time, a row's
#' curve is that of a subject who keeps the row's values throughout.
#'
#' @return A vector or factor, or a matrix with a column for each class, quantile or time. With
#'   `predict.all`, that is `aggregate` in a list with the matrix `individual`. With `proximity`,
#'   the result is `predicted` in a list with `proximity`. `nodes` is an attribute. With
#'   `se.fit`, it is `fit` in a list with `se.fit`, which has the same shape. With `interval`, the
#'   vector becomes a matrix with the columns `fit`, `lwr` and `upr`.
#' @examples
#' fit <- rforest(Species ~ ., iris)
#' predict(fit, iris[c(1, 71, 150), ], type = "prob")
#'
#' fit <- rforest(mpg ~ ., mtcars, quantreg = TRUE)
#' predict(fit, mtcars[1:3, ], interval = "prediction", level = 0.9)
#' predict(fit, mtcars[1:3, ], type = "quantiles", quantiles = c(0.05, 0.95))
#'
#' predict(fit, mtcars[1:3, ], se.fit = TRUE)
#' @export
predict.rforest <- function(object, newdata, type = "response", norm.votes = TRUE,
                            predict.all = FALSE, proximity = FALSE, nodes = FALSE, cutoff = NULL,
                            ..., quantiles = c(0.1, 0.5, 0.9), times = NULL, se.fit = FALSE,
                            interval = "none", level = 0.95, num.threads = NULL, path = NULL,
                            keep.columns = NULL) {
  out_of_bag <- missing(newdata) || is.null(newdata) && !is.call(substitute(newdata))
  if (...length()) {
    report_predict_arguments(unknown_arguments(predict.rforest, ...), out_of_bag, ...)
  }
  # With a class, each `$` would look for a method.
  object <- unclass(as_model(object, "object"))
  request <- list(
    type = check_type(type, object), all = check_flag(predict.all, "predict.all"),
    proximity = check_flag(proximity, "proximity"), nodes = check_flag(nodes, "nodes"),
    quantiles = quantiles, times = times, threads = num.threads
  )
  request$shares <- check_flag(norm.votes, "norm.votes") || request$type == "prob"
  if (request$type != "quantiles" && !missing(quantiles)) {
    abort("argument", "`quantiles` needs `type = \"quantiles\"`.")
  }
  if (!is.null(times) && !request$type %in% c("chf", "survival", "rmst")) {
    abort("argument", "`times` needs `type = \"survival\"`, `\"chf\"` or `\"rmst\"`.")
  }
  if (is.null(object$classes)) {
    check_classes_only(cutoff, "cutoff")
  } else if (!is.null(cutoff)) {
    request$cutoff <- check_cutoff(cutoff, object$classes)
  }
  request$returns_errors <- check_flag(se.fit, "se.fit")
  has_interval <- !missing(interval) || !missing(level)
  if (out_of_bag || request$type == "quantiles" || request$returns_errors ||
        !identical(interval, "none")) {
    check_not_stripped(object, "Prediction out of bag, of quantiles, of intervals or with `se.fit`")
  }
  request$interval <- if (has_interval) check_interval(interval, level, object, request)
  request$errors <- (request$returns_errors || identical(request$interval$kind, "confidence")) &&
    check_standard_errors(object, request, if (!out_of_bag) newdata)
  if (!is.null(path) || !is.null(keep.columns) || !out_of_bag && is_dataset(newdata)) {
    return(predict_dataset(object, if (!out_of_bag) newdata, request, path, keep.columns))
  }
  if (out_of_bag) predict_training(object, request) else predict_new(object, newdata, request)
}

check_type <- function(type, object) {
  if (identical(type, "response")) {
    return(type)
  }
  # "r" and "c" have always meant the response, so the older types are matched first.
  older <- c("response", "prob", "votes", "quantiles", "class")
  own <- task_of(object$type)$types
  found <- if (is.character(type) && length(type) == 1L) older[pmatch(type, older)] else NA
  type <- if (is.na(found)) check_choice(type, "type", own) else found
  if (type %in% c("class", "risk")) {
    return("response")
  }
  if (!type %in% c(own, "quantiles")) {
    abort("argument", "`type = \"", type, "\"` needs classes, but this is a ", object$type,
          " forest.")
  }
  type
}

# The types that are no sums over the trees. Without `data`, they are out of bag.
predict_distribution <- function(object, data, request) {
  if (request$type == "quantiles") {
    predict_quantiles(object, data, request)
  } else if (request$type %in% names(curve_queries)) {
    predict_curves(object, data, request)
  }
}

predict_training <- function(object, request) {
  if (request$all || request$nodes) {
    abort("argument", "`predict.all` and `nodes` need `newdata`.")
  }
  if (object$type == "unsupervised" && request$type == "response") {
    abort("model", "An unsupervised forest has no response to predict.")
  }
  check_oob_fields(object)
  predicted <- predict_distribution(object, NULL, request)
  if (request$type == "response") {
    predicted <- oob_predictions(object, request$cutoff)
  } else if (is.null(predicted)) {
    predicted <- vote_matrix(oob_tally(object), object$classes, rownames(object$votes),
                             request$shares)
  }
  predicted <- add_interval(predicted, object, NULL, request)
  predicted <- stats::napredict(object$na.action, select_first_copies(predicted, object))
  if (!request$proximity) {
    return(predicted)
  }
  if (is.null(object$proximity)) {
    abort("model", "`proximity` needs `newdata`, or a forest fitted with `proximity = TRUE`.")
  }
  list(predicted = predicted, proximity = collapse_copies(object)$proximity)
}

check_oob_fields <- function(object) {
  if (!has_oob(object)) {
    abort("model", "This forest has no out-of-bag predictions, as it was fitted with ",
          "`oob.error = FALSE` or pooled from different rows. Give `newdata`.")
  }
  times <- object$oob.times
  sound <- is.numeric(times) && !anyNA(times) && all(times >= 0 & times <= limits$trees) &&
    (object$type == "unsupervised" || length(object$predicted) == length(times))
  votes <- !is.null(object$classes) || !object$type %in% c("regression", "survival")
  if (!sound || votes && !has_votes(object)) {
    abort_damaged()
  }
}

has_votes <- function(object) {
  is.numeric(object$votes) &&
    identical(dim(object$votes), c(length(object$oob.times), length(object$classes)))
}

oob_predictions <- function(object, cutoff) {
  if (is.null(cutoff)) {
    return(object$predicted)
  }
  winners <- score_tally(object, oob_tally(object), cutoff = cutoff)$winners
  class_predictions(winners, object, names(object$predicted))
}

predict_new <- function(object, newdata, request) {
  forest <- forest_of(object)
  if (!is.null(request$cutoff)) {
    forest$cutoff <- request$cutoff
  }
  data <- engine_rows(forest$schema, newdata, "newdata")
  check_memory(prediction_needs(forest, as.double(data$rows), request))
  predicted <- predict_distribution(object, data, request)
  tally <- NULL
  if (is.null(predicted)) {
    keep_sums <- forest$nclass == 0L || request$type != "response"
    tally <- tally_rows(forest, data, new_scoring(keep_sums = keep_sums), request$threads)
    request$unit <- forest$unit
    predicted <- task_of(object$type)$predictions(tally, object, data$row_names, request)
  }
  data$unknown <- if (!isTRUE(tally$complete)) incomplete_rows(forest, data)
  predicted <- blank_rows(predicted, data$unknown)
  if (request$errors) {
    result <- with_standard_errors(predicted, object, data, request)
    result$fit <- add_interval(predicted, object, data, request, result$se.fit)
    return(if (request$returns_errors) result else result$fit)
  }
  predicted <- add_interval(predicted, object, data, request)
  if (request$all) {
    individual <- predict_trees(object, forest, data, request)
    predicted <- list(aggregate = predicted, individual = individual)
  }
  if (request$proximity || request$nodes) {
    predicted <- with_leaves(predicted, forest, data, request)
  }
  predicted
}

prediction_needs <- function(forest, rows, request) {
  cells <- rows * length(forest$ends)
  c(
    "`proximity = TRUE`" = request$proximity * (8 * rows^2 + 12 * cells),
    "`predict.all = TRUE`" = request$all * 24 * cells *
      if (request$type == "response") 1 else max(forest$nclass, 1),
    "`nodes = TRUE`" = request$nodes * 8 * cells,
    "A prediction for this many rows" = 32 * rows,
    "The table of votes" = (request$type != "response") * 16 * rows * forest$nclass,
    "`quantiles`" = (request$type == "quantiles") * 16 * rows * length(request$quantiles)
  )
}

predict_trees <- function(object, forest, data, request) {
  if (forest$nclass > 0L && request$type != "response" && has_probabilities(object)) {
    values <- run_engine(engine_leaf_probabilities, forest, data, threads = request$threads)
    attributes(values) <- list(dim = c(data$rows, forest$nclass, length(forest$ends)),
                               dimnames = list(data$row_names, object$classes, NULL))
    return(blank_rows(values, data$unknown))
  }
  values <- run_engine(engine_leaf_values, forest, data, threads = request$threads)
  shape <- list(dim = dim(values), dimnames = list(data$row_names, NULL))
  values <- if (forest$nclass > 0L) {
    object$classes[values + 1]
  } else {
    correct_bias(values, object$coefs)
  }
  attributes(values) <- shape
  blank_rows(values, data$unknown)
}

with_leaves <- function(predicted, forest, data, request) {
  leaves <- leaf_numbers(forest, data, request$threads)
  if (request$proximity) {
    predicted <- list(predicted = predicted,
                      proximity = proximity_matrix(leaves, data$row_names, request$threads))
    if (length(data$unknown)) {
      predicted$proximity[data$unknown, ] <- NA
      predicted$proximity[, data$unknown] <- NA
    }
  }
  if (request$nodes) {
    dimnames(leaves) <- list(data$row_names, seq_len(ncol(leaves)))
    attr(predicted, "nodes") <- blank_rows(leaves, data$unknown)
  }
  predicted
}

# Sets rows of a vector, matrix or array to NA.
blank_rows <- function(values, rows) {
  if (length(rows)) {
    values[seq_len(NROW(values)) %in% rows] <- NA
  }
  values
}
