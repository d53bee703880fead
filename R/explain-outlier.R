#' Outlyingness from proximities
#'
#' Scores how far each row lies from the rest of its class. The raw score is the
#' number of rows over the sum of the row's squared proximities to its class.
#' Within each class the scores are centred on their median and divided by their
#' median absolute deviation ([stats::mad()]). Where that is zero, because most
#' rows tie, the mean absolute deviation takes its place.
#'
#' @param x A classification or unsupervised forest fitted with
#'   `proximity = TRUE`, or a square matrix of proximities.
#' @param cls The class of each row. By default all rows are of one class.
#' @param ... Not used.
#' @return A score for each row. Large ones mark outliers.
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 100, proximity = TRUE)
#' plot(outlier(fit), type = "h", col = iris$Species)
#' @export
outlier <- function(x, ...) {
  UseMethod("outlier")
}

#' @rdname outlier
#' @export
outlier.randomForest <- function(x, ...) {
  warn_unused("outlier", ...)
  if (check_model(x, "x")$type %in% c("regression", "survival")) {
    abort("model", "`outlier()` needs a classification or unsupervised forest. ",
          "To treat all rows as one class, call `outlier(x$proximity)`.")
  }
  outlier_scores(model_proximity(x, "x"), x[["y"]])
}

#' @exportS3Method randomForest::outlier
outlier.rforest <- outlier.randomForest

#' @rdname outlier
#' @export
outlier.default <- function(x, cls = NULL, ...) {
  warn_unused("outlier", ...)
  outlier_scores(check_proximity(x, "x"), cls)
}

outlier_scores <- function(x, cls) {
  classes <- if (is.null(cls)) gl(1L, nrow(x)) else check_row_classes(cls, "cls", nrow(x))
  request <- list(proximity = x, classes = as.integer(classes))
  scores <- nrow(x) / run_engine(engine_squared_proximity, request)
  names(scores) <- if (is.null(rownames(x))) seq_along(scores) else rownames(x)
  for (members in split(seq_along(scores), classes, drop = TRUE)) {
    scores[members] <- robust_scores(scores[members])
  }
  scores
}

robust_scores <- function(values) {
  centred <- values - stats::median(values)
  spread <- stats::mad(values)
  if (isTRUE(spread == 0)) {
    # Like mad(), this estimates the standard deviation of normal data.
    spread <- sqrt(pi / 2) * mean(abs(centred))
  }
  if (isTRUE(spread == 0)) centred else centred / spread
}

model_proximity <- function(model, name) {
  if (is.null(check_model(model, name)$proximity)) {
    abort("model", "`", name, "` holds no proximities. Fit it with `proximity = TRUE`.")
  }
  check_proximity(model$proximity, paste0(name, "$proximity"))
}

check_proximity <- function(proximity, name) {
  if (!is.matrix(proximity) || !is.numeric(proximity) || nrow(proximity) != ncol(proximity)) {
    abort("argument", "`", name, "` must be a square matrix of proximities, ",
          "as made by `rforest(..., proximity = TRUE)`.")
  }
  if (anyNA(proximity)) {
    abort("missing", "`", name, "` has missing values.")
  }
  if (is.integer(proximity)) {
    storage.mode(proximity) <- "double"
  }
  proximity
}
