#' Make a forest larger
#'
#' `grow()` adds trees to a forest, and `combine()` joins forests. If those were fitted to the same
#' rows, the out-of-bag predictions, errors, importances and proximities are those of one large
#' forest. Forests fitted to different rows, such as chunks of a large file, give one that predicts
#' and has importances, but no results about training rows and no quantiles.
#'
#' `grow()` evaluates the forest's call again, so the data must still be where that call finds
#' them; it checks that they have not changed. It continues the forest's random stream, so the
#' result is the forest that a larger `ntree` would have given. A forest from a release that drew
#' differently goes on with today's draws, and its tree settings are not checked. A forest from
#' randomForest, or one without its trees, is instead combined with a new one.
#'
#' `combine()` does not have the data. It knows the error curve through the first forest and at the
#' end of each other one, and leaves `NA` between. A result, such as proximity, is kept if every
#' forest has it. Factors may have different levels in each forest. Forests whose classes,
#' predictors or formula terms differ are refused.
#'
#' @param x A forest.
#' @param how.many The number of trees to add.
#' @param ... For `combine()`, the forests. For `grow()`, the arguments that the forest's call shows
#'   as `<not stored>`, such as the `data` of a fit by [do.call()]. Pass its `x` as `data`.
#' @return A forest.
#' @examples
#' fit <- rforest(Species ~ ., iris, ntree = 50)
#' grow(fit, 50)
#' combine(fit, rforest(Species ~ ., iris, ntree = 50))
#' @export
grow <- function(x, ...) {
  UseMethod("grow")
}

#' @export
grow.default <- function(x, ...) {
  check_model(x, "x")
}

#' @rdname grow
#' @export
grow.randomForest <- function(x, how.many, ...) {
  x <- as_model(x, "x")
  check_not_stripped(x, "`grow()`")
  supplied <- match_unstored_arguments(match.call(expand.dots = FALSE)$..., x$call)
  if (length(supplied) < ...length()) {
    abort("argument", unknown_arguments(grow.randomForest, ...))
  }
  how.many <- check_count(if (!missing(how.many)) how.many, "how.many", most = limits$trees)
  call <- with_arguments(x$call, c(supplied, list(ntree = how.many, mtry = x$mtry)))
  check_stored_arguments(call, "grow")
  call[[1L]] <- generic_of(call)
  if (x$type == "classification") {
    call$probability <- has_probabilities(x)
  }
  # Only trees that know their bags can be scored again as part of the larger forest.
  continues <- !is.null(x$rforest$out_of_bag) && isTRUE(x$forest$sized)
  call$.earlier <- if (continues) x
  caller <- parent.frame()
  more <- withCallingHandlers(eval(call, caller), simpleError = function(error) {
    abort("model", "The forest's call cannot be evaluated here: ", conditionMessage(error))
  })
  if (!continues) {
    return(combine(x, more))
  }
  more$call <- x$call
  more$tuning <- x[["tuning"]]
  more
}

#' @exportS3Method randomForest::grow
grow.rforest <- grow.randomForest

# Replaces arguments of a call, even where it abbreviates them.
with_arguments <- function(call, values) {
  replaced <- !is.na(pmatch(names(call), names(values), duplicates.ok = TRUE))
  as.call(c(as.list(call)[!replaced], values))
}

# A seed gives the same trees for as long as this number stays the same.
stream_version <- 5L

# The trees that a job continues. Growing the first again shows whether the rows, weights and strata
# are the same, unless another stream made it.
earlier_trees <- function(job) {
  changed <- "The data in the forest's call have changed."
  check_same_data(job$earlier, job$data, job$y, changed)
  record <- job$earlier$rforest
  trees <- trees_of(job$earlier)
  kept <- among(names(record$keep), names(job$keep))
  same <- isTRUE(all.equal(record$cutoff, job$plan$cutoff)) &&
    identical(record$keep[kept], job$keep[kept])
  if (same && identical(record$stream, stream_version)) {
    first <- grow_trees(c(0, 1), job$data, job$plan, job$threads)
    if (!identical(first$checksum, record$checksum)) {
      abort("argument", changed)
    }
    same <- identical(record$settings, job$plan[recorded_settings]) &&
      identical(first$nodes, trees$nodes[seq_len(trees$ends[[1L]])])
  }
  if (!same) {
    abort("argument", "A setting in the forest's call has changed since it was fitted.")
  }
  trees
}
