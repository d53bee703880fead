#' A forest as tidy tables
#'
#' Methods for the `tidy()`, `glance()` and `augment()` of broom and generics.
#'
#' @param x A forest.
#' @param data The training data. They get the out-of-bag predictions, and rows that the fit left
#'   out get `NA`. A forest does not keep its data, so by default there is only the response.
#' @param newdata New rows, which get the predictions of all the trees.
#' @param se_fit Whether to add `.se.fit`, the standard error of a regression's prediction for
#'   `newdata`.
#' @param ... Not used.
#' @return A tibble.
#'
#' * `tidy()` has a row for each predictor: the `term` and its `impurity` importance. A fit with
#'   `importance = TRUE` adds the unscaled `permutation` importance and its `std.error`. See
#'   [importance()].
#' * `glance()` has one row: `ntree`, `mtry`, the out-of-bag measures of
#'   [summary()][summary.rforest], and `nobs`. The measures are `mse`, `rmse`, `mae` and
#'   `r.squared`; or `error.rate` and `brier`; or `concordance`.
#' * `augment()` has the data with `.fitted`, a `.prob_` column for each class, and, if the response
#'   is known, `.resid` as in [residuals()][residuals.rforest]. Row names become `.rownames`.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- rforest(mpg ~ wt + hp, mtcars, importance = TRUE)
#' generics::tidy(fit)
#' generics::glance(fit)
#' head(generics::augment(fit, mtcars))
#' @exportS3Method generics::tidy
tidy.rforest <- function(x, ...) {
  measures <- importance(x, scale = FALSE)
  columns <- list(term = rownames(measures), impurity = measures[, ncol(measures)])
  if (ncol(measures) > 1L) {
    columns$permutation <- measures[, ncol(measures) - 1L]
    columns$std.error <- as.matrix(x$importanceSD)[, NCOL(x$importanceSD)]
  }
  new_tibble(lapply(columns, unname), nrow(measures))
}

#' @rdname tidy.rforest
#' @exportS3Method generics::glance
glance.rforest <- function(x, ...) {
  fit <- as_model(x, "x")
  measures <- switch(fit$type, regression = c("mse", "rmse", "mae", "r.squared"),
                     classification = c("error.rate", "brier"), survival = "concordance")
  performance <- oob_scores(fit)$performance
  values <- lapply(stats::setNames(nm = measures), function(measure) {
    if (is.null(performance)) NA_real_ else performance[[measure, "forest"]]
  })
  sizes <- lapply(list(ntree = fit$ntree, mtry = fit$mtry), as.integer)
  new_tibble(c(sizes, values, list(nobs = training_size(fit))), 1L)
}

#' @rdname tidy.rforest
#' @exportS3Method generics::augment
augment.rforest <- function(x, data = NULL, newdata = NULL, se_fit = FALSE, ...) {
  fit <- as_model(x, "x")
  if (check_flag(se_fit, "se_fit") && (is.null(newdata) || fit$type != "regression")) {
    abort("argument", "`se_fit` needs a regression forest and `newdata`. For probabilities, use ",
          "`predict()` with `se.fit = TRUE`.")
  }
  if (!is.null(newdata)) {
    columns <- with_one_unseen_warning(new_row_columns(fit, newdata, se_fit))
    return(with_columns(newdata, "newdata", columns))
  }
  fit <- check_oob_predictions(fit, "x")
  columns <- prediction_columns(fit$predicted, if (!is.null(fit$classes)) oob_shares(fit), fit$y)
  if (is.null(data)) {
    label <- if (is.null(fit$terms)) "y" else variable_label(fit$terms[[2L]])
    data <- new_frame(list(unname(fit$y)), label, NROW(fit$y), names(fit$predicted))
    return(with_columns(data, "data", columns))
  }
  at <- match(seq_len(as_table(data, "data")$rows), training_positions(fit, data))
  with_columns(data, "data", lapply(columns, `[`, at))
}

new_row_columns <- function(fit, newdata, se_fit) {
  predicted <- predict.rforest(fit, newdata)
  shares <- if (!is.null(fit$classes)) unclass(predict.rforest(fit, newdata, type = "prob"))
  columns <- prediction_columns(predicted, shares, known_response(fit, newdata))
  columns$.se.fit <- if (se_fit) unname(predict.rforest(fit, newdata, se.fit = TRUE)$se.fit)
  columns
}

prediction_columns <- function(predicted, shares, y) {
  columns <- list(.fitted = predicted)
  if (!is.null(shares)) {
    shares[is.na(shares)] <- NA
    columns[paste0(".prob_", colnames(shares))] <- split_matrix(shares)
  }
  if (!is.null(y) && !inherits(y, "Surv")) {
    columns$.resid <- residuals_of(y, if (is.null(shares)) predicted else shares)
  }
  lapply(columns, unname)
}

# The response of each row, or NULL if the formula cannot compute it from `data`. It is NA where
# it is missing, or of a class that the forest does not know.
known_response <- function(fit, data) {
  schema <- if (!is.null(fit$forest)) forest_of(fit)$schema
  response <- schema$formula$response
  if (is.null(response) || fit$type == "survival" || !all(response$inputs %in% colnames(data))) {
    return(NULL)
  }
  y <- response_column(formula_response(schema$formula, data), "The response")
  if (is.factor(fit$y)) {
    keys <- label_keys(as.character(base_column(y, "The response")))
    return(new_classes(match(keys, label_keys(levels(fit$y))), levels(fit$y), FALSE))
  }
  meaning <- if (is.null(schema$response)) list(kind = "number", unit = 1) else schema$response
  as.double(encode_numbers(y, meaning$kind, meaning$unit, "The response"))
}

# Where each training row is in `data`: by its name, by what `na.action` left out, or as they come.
# Out-of-bag values beside other rows would be wrong, so the rows are checked.
training_positions <- function(fit, data) {
  every <- seq_len(as_table(data, "data")$rows)
  y <- known_response(fit, data)
  agrees <- function(at) {
    if (length(at) != NROW(fit$y)) {
      return(FALSE)
    }
    if (is.null(y)) {
      return(predicts_alike(fit, if (identical(at, every)) data else data[at, , drop = FALSE]))
    }
    isTRUE(all.equal(as.vector(y[at]), as.vector(fit$y)))
  }
  found <- Find(agrees, list(fitted_rows(fit, data), every, without(every, fit$na.action)))
  if (is.null(found)) {
    abort("argument", "`data` is not what the forest was trained on. New rows go in `newdata`.")
  }
  found
}

# FALSE if the trees show that these are not the training rows. That takes the trees, their
# samples, and rows that were not filled in before the fit.
predicts_alike <- function(fit, data) {
  if (is.null(fit$forest) || is.null(fit$rforest$out_of_bag)) {
    return(TRUE)
  }
  forest <- forest_of(fit)
  rows <- engine_rows(forest$schema, data, "data")
  length(incomplete_rows(forest, rows)) > 0L ||
    tryCatch(is.null(check_same_data(fit, rows, fit$y)), rforest_error_argument = function(e) FALSE)
}

with_columns <- function(data, name, columns) {
  table <- as_table(data, name)
  own <- stats::setNames(column_list(table$columns), table$names)
  row_names <- table_row_names(table)
  if (!identical(row_names, as.character(seq_len(table$rows)))) {
    own <- c(list(.rownames = row_names), own[names(own) != ".rownames"])
  }
  own[names(columns)] <- columns
  new_tibble(own, table$rows)
}

# A tibble is a data frame with these classes, and works as one without its package.
new_tibble <- function(columns, rows) {
  `class<-`(new_frame(columns, names(columns), rows), c("tbl_df", "tbl", "data.frame"))
}
