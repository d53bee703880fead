#' rforest as a parsnip engine
#'
#' Once both packages are loaded, in either order, `parsnip::rand_forest()` has
#' the engine `"rforest"` for regression and classification.
#'
#' | parsnip | [rforest()] |
#' |---|---|
#' | `mtry` | `mtry` |
#' | `trees` | `ntree` |
#' | `min_n` | `nodesize` |
#' | `importance_weights()` | `weights` |
#' | `frequency_weights()` | `frequencies` |
#'
#' Give other arguments of [rforest()] to `set_engine()`. The three above can be tuned, and so can
#' `max.depth`, `maxnodes`, `min.bucket` and `num.random.splits`. Factors reach the forest whole,
#' not as indicator columns, a sparse matrix stays sparse, and splits learn where missing values go.
#' parsnip's own `fit()` with a formula drops incomplete rows first; `fit_xy()` keeps them.
#'
#' Predictions are of type `"numeric"`, `"class"`, `"prob"`, `"raw"`, `"pred_int"`, which is the
#' prediction interval of [predict()][predict.rforest], or `"conf_int"`, which is a normal interval
#' from its `se.fit`. For `"quantile"`, use `set_mode("quantile regression", quantile_levels = )`.
#'
#' @name rforest-parsnip
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' spec <- parsnip::rand_forest("classification", engine = "rforest", trees = 50)
#' fitted <- parsnip::fit(spec, Species ~ ., iris)
#' predict(fitted, iris[c(1, 51, 101), ], type = "prob")
NULL

#' Fit a forest for parsnip
#'
#' parsnip calls this function to fit a model with the engine `"rforest"`. See [rforest-parsnip].
#'
#' @param x,y The predictors and the response.
#' @param weights The case weights: integers are frequencies, and doubles are weights.
#' @param ... Other arguments of [rforest()].
#' @return A forest, as from [rforest()].
#' @keywords internal
#' @export
fit_parsnip_forest <- function(x, y, weights = NULL, ...) {
  # parsnip passes a sparse matrix as a data frame of sparse vectors.
  if (is.data.frame(x) && sparsevctrs::has_sparse_elements(x) && is_numeric_frame(x)) {
    x <- sparsevctrs::coerce_to_sparse_matrix(x)
  }
  # parsnip converts frequency weights with `as.integer()`, and all others with `as.numeric()`.
  case_weights <- if (is.integer(weights)) list(frequencies = weights) else list(weights = weights)
  call_rforest(c(list(x = x, y = y), case_weights, list(...)))
}

# parsnip converts new data with any sparse column to a sparse matrix, which fails if another
# column is a factor. `_rforest` is the class that it gives to this engine's fits.
#' @export
predict._rforest <- function(object, new_data, ...) {
  # Other columns of `new_data` are not passed to the forest.
  predictors <- among(names(new_data), object$preproc$x_names)
  if (is.data.frame(new_data) && !is_numeric_frame(.subset(new_data, predictors))) {
    is_sparse_column <- vapply(new_data, sparsevctrs::is_sparse_vector, NA)
    new_data[is_sparse_column] <- lapply(new_data[is_sparse_column], c)
  }
  parsnip::predict.model_fit(object, new_data, ...)
}

is_numeric_frame <- function(frame) {
  all(vapply(frame, function(column) is.numeric(column) && !is.object(column), NA))
}

# Calls `rforest()` with a symbol for each argument that is not a scalar, so that the model's `call`
# holds no data.
call_rforest <- function(arguments) {
  arguments <- Filter(Negate(is.null), arguments)
  is_scalar <- vapply(arguments, function(value) is.atomic(value) && length(value) == 1L, NA)
  symbols <- lapply(names(arguments)[!is_scalar], as.name)
  do.call("rforest", replace(arguments, !is_scalar, symbols), envir = list2env(arguments))
}

# Takes and ignores the arguments of a load hook.
register_parsnip_engine <- function(...) {
  if ("rforest" %in% parsnip::get_from_env("rand_forest")$engine) {
    return(invisible())
  }
  for (mode in c("classification", "regression", "quantile regression")) {
    register_parsnip_mode(mode)
  }
  originals <- c(mtry = "mtry", trees = "ntree", min_n = "nodesize")
  for (name in names(originals)) {
    parsnip::set_model_arg("rand_forest", "rforest", parsnip = name, original = originals[[name]],
                           func = list(pkg = "dials", fun = name), has_submodel = FALSE)
  }
  ranges <- c(max.depth = "tree_depth", maxnodes = "max_nodes", min.bucket = "min_n",
              num.random.splits = "num_random_splits")
  # These entries only supply tuning ranges. parsnip removes an engine argument whose name is any
  # entry's `original`, so that must be another name.
  for (name in names(ranges)) {
    parsnip::set_model_arg("rand_forest", "rforest", parsnip = name, original = paste0(".", name),
                           func = list(pkg = "dials", fun = ranges[[name]]), has_submodel = FALSE)
  }
  register_parsnip_prediction("quantile regression", "quantile", post = parsnip_quantiles, list(
    type = "quantiles", quantiles = quote(object$spec$quantile_levels)
  ))
  register_parsnip_prediction("regression", "conf_int", list(se.fit = TRUE), parsnip_intervals)
  register_parsnip_prediction("classification", "conf_int", list(type = "prob", se.fit = TRUE),
                              parsnip_intervals)
  register_parsnip_prediction("regression", "pred_int", post = format_prediction_intervals,
                              list(interval = "prediction", level = quote(level)))
  register_parsnip_prediction("regression", "numeric")
  register_parsnip_prediction("classification", "class")
  register_parsnip_prediction("classification", "prob", list(type = "prob"), parsnip_probabilities)
}

register_parsnip_mode <- function(mode) {
  parsnip::set_model_engine("rand_forest", mode, "rforest")
  parsnip::set_dependency("rand_forest", "rforest", "rforest", mode = mode)
  parsnip::set_fit("rand_forest", mode, "rforest", list(
    interface = "data.frame", protect = c("x", "y", "weights"),
    func = c(pkg = "rforest", fun = "fit_parsnip_forest"),
    defaults = c(alist(na.action = stats::na.pass),
                 if (mode == "quantile regression") list(quantreg = TRUE))
  ))
  parsnip::set_encoding("rand_forest", mode, "rforest", list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = TRUE
  ))
  register_parsnip_prediction(mode, "raw")
}

register_parsnip_prediction <- function(mode, type, arguments = list(), post = NULL) {
  parsnip::set_pred("rand_forest", mode, "rforest", type, list(
    pre = NULL, post = post, func = c(fun = "predict"),
    args = c(list(object = quote(object$fit), newdata = quote(new_data)), arguments)
  ))
}

parsnip_probabilities <- function(shares, object) {
  as.data.frame(with_all_classes(shares, object$lvl))
}

# Frameworks want a column for every level of the outcome, even one without training rows.
with_all_classes <- function(shares, classes) {
  full <- matrix(0 * rowSums(shares), nrow(shares), length(classes), dimnames = list(NULL, classes))
  full[, match(colnames(shares), classes)] <- shares
  full
}

parsnip_quantiles <- function(values, object) {
  parsnip::matrix_to_quantile_pred(unname(values), object)
}

format_prediction_intervals <- function(intervals, object) {
  tibble::tibble(.pred_lower = unname(intervals[, "lwr"]), .pred_upper = unname(intervals[, "upr"]))
}

parsnip_intervals <- function(predicted, object) {
  asked <- object$spec$method$pred$conf_int$extras
  margin <- stats::qnorm((1 + asked$level) / 2) * predicted$se.fit
  parts <- list(.pred_lower = predicted$fit - margin, .pred_upper = predicted$fit + margin)
  parts$.std_error <- if (isTRUE(asked$std_error)) predicted$se.fit
  if (is.null(object$lvl)) {
    return(list2DF(lapply(parts, unname)))
  }
  by_class <- function(part, name) {
    stats::setNames(parsnip_probabilities(pmin(pmax(part, 0), 1), object),
                    paste0(name, "_", object$lvl))
  }
  do.call(cbind, unname(Map(by_class, parts, names(parts))))
}
