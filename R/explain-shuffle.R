#' The rise in the whole forest's error when a column is shuffled
#'
#' Shuffles one predictor at a time, predicts again, and reports the relative rise in the forest's
#' error, `(shuffled - full) / full`. The error is the mean squared error, the Brier score, or
#' one less the concordance. Rows count by their weights, both in the error and in the shuffle.
#'
#' This is not the `%IncMSE` of [importance()]. That takes the rise in each *single tree's* error on
#' its own out-of-bag rows, and divides the mean by its standard error, so it is a z-score that
#' grows with `ntree` and not a percentage. Here the trees are averaged first, and 0.25 means that
#' the forest's error rises by a quarter. The two usually rank predictors alike.
#'
#' @param fit A forest that has kept its trees.
#' @param data The training data, which are scored out of bag. Other data are an error unless
#'   `held.out` is `TRUE`.
#' @param y The response, if the forest's formula does not give it.
#' @param held.out Whether `data` are new rows, to be scored by all the trees.
#' @param repeats The number of shuffles of each column.
#' @param num.threads The threads to use. See [rforest-limits].
#' @param loss For classes: `"brier"`, the default, or `"misclassification"`, which is blind to
#'   changes in the probabilities that leave the predicted class as it is, as with a rare class.
#' @param weights A weight for each row of held-out `data`. By default, the columns that gave the
#'   fit's `weights` and `frequencies` are used if `data` has them.
#' @return A matrix with a row for each predictor. `RelativeRise` is the mean over the repeats, `SE`
#'   its standard error, and `ShuffledError` the mean error itself. The attribute `error` is the
#'   error with nothing shuffled; if that is zero, any rise is infinite. The plot shows two standard
#'   errors on either side.
#' @references
#' Fisher, Rudin and Dominici (2019). All models are wrong, but many are useful. *Journal of
#' Machine Learning Research* 20(177), 1-81.
#' @examples
#' fit <- rforest(mpg ~ ., mtcars)
#' rises <- shuffleImportance(fit, mtcars)
#' rises
#' plot(rises)
#' @export
shuffleImportance <- function(fit, data, y = NULL, held.out = FALSE, repeats = 10,
                              num.threads = NULL, loss = NULL, weights = NULL) {
  fit <- as_model(fit, "fit")
  forest <- forest_of(fit, "fit")
  if (missing(data) || is.null(fit$y)) {
    abort("argument", "`shuffleImportance()` needs a forest with a response, and `data`.")
  }
  if (is.null(fit$classes)) {
    check_classes_only(loss, "loss")
  }
  losses <- c("misclassification", "brier")
  brier <- is.null(loss) || check_choice(loss, "loss", losses) == "brier"
  repeats <- check_count(repeats, "repeats", most = 1e6)
  held.out <- check_flag(held.out, "held.out")
  if (!held.out && !is.null(weights)) {
    abort("argument", "`weights` needs `held.out = TRUE`. Training rows have the fit's weights.")
  }
  read_rows <- if (held.out) held_out_rows else training_rows
  # Undoing the bias correction on the response scales every error by the same factor.
  line <- stored_bias_line(fit)
  count <- length(forest$ncat)
  errors <- in_stage(0, 1, {
    rows <- in_stage(0, 0.02, read_rows(fit, forest, data, y))
    rows$weights <- fit$rforest$weights
    if (held.out) {
      rows$weights <- find_row_weights(fit, data, rows$rows, weights)
    }
    target <- task_of(fit$type)$for_engine(rows$y)
    if (!is.null(fit$coefs)) {
      target <- (target - line[[1L]]) / line[[2L]]
    }
    in_stage(0.02, 1, shuffled_losses(forest, rows, target, repeats, num.threads, brier))
  })
  full <- errors[count + 1L, 1L]
  shuffled <- errors[seq_len(count), , drop = FALSE]
  increases <- ifelse(shuffled == full, 0, (shuffled - full) / full)
  unscale <- function(error) error * (forest$unit * line[[2L]])^2
  result <- cbind(RelativeRise = rowMeans(increases),
                  SE = apply(increases, 1L, stats::sd) / sqrt(repeats),
                  ShuffledError = unscale(rowMeans(shuffled)))
  rownames(result) <- forest$schema$names
  structure(result, error = unscale(full), class = c("rforest_shuffle", "matrix", "array"))
}

# A column for each repeat: the error with each predictor shuffled, and last with none.
shuffled_losses <- function(forest, rows, y, repeats, threads, brier = FALSE) {
  weights <- new_row_weights(rows$weights)
  do.call(cbind, in_steps(seq_len(repeats), function(round) {
    order <- sample.int(rows$rows, replace = !is.null(weights), prob = weights)
    request <- list(order = order - 1L, y = y, row_weights = weights, out_of_bag = rows$out_of_bag,
                    brier = brier)
    run_engine(engine_shuffle, with_classes_of(forest, y), rows, request, threads = threads)
  }))
}

# The response that comes with `data`, or NULL.
scored_response <- function(fit, forest, data, y, held_out = FALSE) {
  recipe <- forest$schema$formula
  if (is.null(y) && !is.null(recipe$response)) {
    y <- formula_response(recipe, data)
  }
  if (!is.null(y)) encode_response(fit$y, y, NROW(data), "y", forest$schema$response, held_out)
}

held_out_rows <- function(fit, forest, data, y) {
  rows <- engine_rows(forest$schema, data, "data")
  rows$y <- scored_response(fit, forest, data, y, held_out = TRUE)
  if (is.null(rows$y) || rows$rows == 0L) {
    abort("argument", "Held-out `data` need at least one row, and the response `y`.")
  }
  if (length(incomplete_rows(forest, rows))) {
    abort_missing(rows$values, forest$schema$names, "data")
  }
  rows
}

training_rows <- function(fit, forest, data, y) {
  check_not_stripped(fit, "`shuffleImportance()` without `held.out = TRUE`")
  if (is.null(fit$rforest$out_of_bag)) {
    abort("model", "`fit` does not know its out-of-bag rows. Fit it with `rforest()`, or use ",
          "`held.out = TRUE` with new rows.")
  }
  if (!any(fit$oob.times > 0)) {
    abort("model", "No row of `fit` was ever out of bag. Use `held.out = TRUE` with new rows.")
  }
  used <- fitted_rows(fit, data)
  if (is.null(used)) {
    return(checked_rows(fit, forest, data, y))
  }
  # Rows may have been renumbered since the fit, so their names can mislead.
  used_y <- y
  if (NROW(y) == NROW(data)) {
    used_y <- select_rows(if (inherits(y, "Surv")) y else response_column(y, "`y`"), used)
  }
  tryCatch(checked_rows(fit, forest, data_rows(data, used), used_y),
           rforest_error_argument = function(error) checked_rows(fit, forest, data, y))
}

checked_rows <- function(fit, forest, data, y) {
  rows <- engine_rows(forest$schema, data, "data")
  if (!is.null(y) || all(forest$schema$formula$response$inputs %in% colnames(data))) {
    y <- scored_response(fit, forest, data, y)
  }
  check_same_data(fit, rows, if (is.null(y)) fit$y else y,
                  "`data` is not what the forest was trained on. ",
                  "To score new rows, set `held.out = TRUE`.")
  c(rows, list(y = fit$y, out_of_bag = fit$rforest$out_of_bag))
}

# Finds by name the rows that `subset` and `na.action` kept, each once for every copy that the fit
# made of it. NULL means the rows as they are.
fitted_rows <- function(fit, data) {
  record <- if (!is_collapsed(fit)) fit$rforest$frequencies
  every <- seq_len(NROW(data))
  names <- if (is.null(record)) names(fit$predicted) else record$names
  used <- if (length(dim(data)) == 2L) {
    match(names, if (is.null(rownames(data))) every else rownames(data))
  }
  is_found <- !anyNA(used) && !anyDuplicated(used)
  if (is.null(record)) {
    return(if (is_found && !identical(used, every)) used)
  }
  if (!is_found || !length(used)) {
    used <- if (length(every) == length(record$copies)) every else without(every, fit$na.action)
  }
  if (length(used) == length(record$copies)) used[get_copy_index(record)]
}

#' @export
print.rforest_shuffle <- function(x, ...) {
  print(x[, , drop = FALSE], ...)
  cat("Error with nothing shuffled:", format(attr(x, "error")), "\n")
  invisible(x)
}
