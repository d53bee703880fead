#' Move models between rforest and randomForest
#'
#' `as.rforest()` takes a model made by the randomForest package, and `as.randomForest()` makes one
#' that the package can use without rforest. Either way, the trees and so the predictions are the
#' same, except that tied votes are settled differently.
#'
#' Every function of rforest converts a classic model by itself. Convert it once if you will use it
#' often. It has no leaf sizes, so [shap()] refuses it. It also keeps randomForest's faults: a wrong
#' `corr.bias` correction, and no record of the labels of text or, after a formula, of an ordered
#' factor. New data must then have all the training labels, and in the same order.
#'
#' `as.randomForest()` refuses what the classic layout cannot hold: a factor of over 53 levels, a
#' fit with `na.action = na.pass`, or a formula term with several columns. Without a formula, give
#' text to randomForest's `predict()` as a factor with the training levels. A survival forest is
#' refused too, and a probability forest's leaves vote for their largest class, with a warning. A
#' forest with the `weights` of [rforest()] also warns, since its leaves then count equally.
#'
#' @section Assigning to the arrays:
#' randomForest's arrays, such as `fit$forest$nodepred`, can be read and assigned in a model of
#' either kind. They need to be consistent only when the model is next used, which packs them again.
#' `as.rforest()` does that once for all later calls. The first `fit$forest$ntree` trees are used.
#'
#' Trees that are only dropped or reordered lose nothing. A changed tree has only what the arrays
#' hold: its leaves cast whole votes, and the forest then has no [shap()] values and predicts `NA`
#' for rows with missing values. Survival trees, and splits on over 53 levels, cannot be changed.
#' In both cases quantiles are dropped, and the out-of-bag fields describe the original forest.
#'
#' @param x A forest.
#' @return A forest of the other kind.
#' @examples
#' fit <- rforest(mpg ~ ., mtcars, ntree = 20)
#' classic <- as.randomForest(fit)
#' class(classic)
#' all.equal(predict(as.rforest(classic), mtcars), predict(fit, mtcars))
#' @export
as.rforest <- function(x) {
  collapse_copies(as_model(x, "x"))
}

#' @rdname as.rforest
#' @export
as.randomForest <- function(x) {
  if (!inherits(check_model(x, "x"), "rforest")) {
    return(x)
  }
  x <- collapse_copies(as_model(x, "x"))
  if (x$type == "survival") {
    abort("model", "A randomForest object cannot hold a survival forest.")
  }
  if (!is.null(x$forest)) {
    forest <- forest_of(x, "x")
    warn_split_votes(x)
    check_classic(forest)
    if ("." %in% all.vars(attr(x$terms, "variables"))) {
      # Very wide terms list no variables, so randomForest must match the columns by name.
      x$terms <- NULL
      class(x) <- setdiff(class(x), "randomForest.formula")
    }
    x$terms <- with_training_levels(x$terms, forest$schema)
    x$forest <- sapply(classic_names(x$forest), simplify = FALSE, function(name) {
      stored <- .subset2(x$forest, name)
      if (is.null(stored)) classic_array(forest, name) else stored
    })
  }
  x$rforest <- x$brier <- NULL
  x$call[[1L]] <- quote(randomForest)
  `class<-`(x, setdiff(class(x), "rforest"))
}

# Fully grown trees seldom have a leaf of several classes, and then nothing is lost.
warn_split_votes <- function(fit) {
  if (isTRUE(fit$forest$weighted)) {
    return(warn("randomForest gives every tree the same weight, so its predictions will differ. ",
                "For the same ones, fit with `randomForest()`."))
  }
  if (!has_probabilities(fit)) {
    return()
  }
  votes <- if (has_oob(fit)) oob_tally(fit)$sums
  if (is.null(votes) || any(abs(votes - round(votes)) > 1e-6)) {
    warn("randomForest gives a leaf's whole vote to its largest class, so its predictions will ",
         "differ. For the same ones, fit with `probability = FALSE`.")
  }
}

# randomForest predicts only from factors with the training levels, which text and terms such as
# `factor(cyl)` do not have by themselves.
with_training_levels <- function(terms, schema) {
  variables <- as.list(attr(terms, "variables"))[-1L]
  classes <- attr(terms, "dataClasses")
  for (j in which(classes == "character" | vapply(variables, is.call, NA))) {
    at <- match(names(classes)[[j]], schema$names)
    if (!is.na(at) && !is.null(schema$levels[[at]])) {
      attr(terms, "predvars")[[j + 1L]] <- bquote(base::factor(
        .(attr(terms, "predvars")[[j + 1L]]), .(schema$levels[[at]]),
        exclude = NULL, ordered = .(schema$kinds[[at]] == "ordered")
      ))
    }
  }
  terms
}

check_classic <- function(forest) {
  schema <- forest$schema
  expanded <- if (!is.null(schema$formula)) setdiff(schema$formula$labels, schema$names)
  reason <- if (any(schema$ncat > 53L)) {
    paste("splits on over 53 levels, as in", enumerate(schema$names[schema$ncat > 53L]))
  } else if (forest$missing) {
    "where missing values go, which `na.action = na.pass` learns"
  } else if (length(expanded)) {
    paste("a term with several columns, such as", enumerate(expanded))
  }
  if (!is.null(reason)) {
    abort("model", "A randomForest object cannot hold ", reason, ".")
  }
}

# A model in rforest's own form, with packed trees.
as_model <- function(model, name) {
  fields <- unclass(check_model(model, name))
  if (!is_choice(fields$type, task_types)) {
    abort_damaged()
  }
  is_native <- inherits(fields$forest, "rforest_forest") ||
    inherits(model, "rforest") && !"nodestatus" %in% names(fields$forest)
  if (is_native) {
    check_version(fields$rforest)
    model <- expand_copies(model)
    if (!has_assigned_arrays(fields$forest)) {
      return(migrate_survival(model))
    }
  }
  convert <- if (is_native) apply_assigned_arrays else import_model
  withCallingHandlers(convert(model), simpleError = function(error) abort_damaged())
}

is_choice <- function(value, choices) {
  is.character(value) && length(value) == 1L && value %in% choices
}
