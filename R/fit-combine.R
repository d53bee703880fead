#' @rdname grow
#' @export
combine <- function(...) {
  if (!...length()) {
    abort("argument", "`combine()` needs at least one forest.")
  }
  fits <- lapply(list(...), as_model, name = "...")
  for (other in fits[-1L]) {
    check_combinable(fits[[1L]], other)
  }
  same_rows <- all(vapply(fits[-1L], has_same_rows, NA, fits[[1L]]))
  fits <- on_common_scales(if (same_rows) fits else without_rows(fits))
  fit <- fits[[1L]]
  fit$rforest$settings$probability <- any(vapply(fits, has_probabilities, NA))
  is_weighted <- any(vapply(fits, function(fit) isTRUE(fit$rforest$settings$weighted), NA))
  fit$rforest$settings$weighted <- is_weighted
  if (length(unique(lapply(fits, function(fit) fit$rforest$groups))) > 1L) {
    fit$rforest$groups <- NA
  }
  trees <- join_trees(lapply(fits, trees_of))
  if (has_oob(fit)) {
    trees$oob <- join_tallies(fits, lapply(fits, oob_tally), fit$y, fit$rforest$weights)
  }
  tested <- test_rows(fit)
  same_test <- function(other) !is.null(other$test) && identical(test_rows(other), tested)
  if (all(vapply(fits, same_test, NA))) {
    trees$test <- join_tallies(fits, lapply(fits, test_tally), tested$y)
  }
  row_names <- if (is.null(fit$votes)) names(fit$predicted) else rownames(fit$votes)
  joined <- fill_model(unclass(fit), trees, rownames(fit$importance), row_names, tested$names)
  joined <- with_first_curves(joined, fit)
  joined["proximity"] <- list(join_proximities(fits, lapply(fits, `[[`, "proximity"), TRUE))
  if (!is.null(joined$test)) {
    joined$test <- with_first_curves(joined$test, fit$test)
    proximities <- lapply(fits, function(fit) fit$test$proximity)
    joined$test$proximity <- join_proximities(fits, proximities, FALSE)
  }
  if (!is.null(joined$forest)) {
    for (flag in c("missing", "sized")) {
      joined$forest[[flag]] <- all(vapply(fits, function(fit) isTRUE(fit$forest[[flag]]), NA))
    }
    for (flag in c("weighted", "lacks_risk_sets")) {
      joined$forest[[flag]] <- unlist(lapply(fits, function(fit) fit$forest[[flag]]))[1L]
    }
  }
  collapse_copies(`class<-`(joined, class(fit)))
}

test_rows <- function(fit) {
  list(names = names(fit$test$predicted), y = fit$rforest$test_y)
}

check_combinable <- function(fit, other) {
  schemas <- if (!is.null(fit$forest) && !is.null(other$forest)) {
    list(forest_of(fit)$schema, forest_of(other)$schema)
  }
  meaning <- function(schema) {
    # randomForest does not record that a predictor was logical.
    list(schema$units, sub("logical", "number", schema$kinds), schema$ncat > 0L,
         schema$levels[schema$ncat == 0L])
  }
  responses <- lapply(schemas, `[[`, "response")
  differs <- c(
    type = fit$type != other$type,
    `classes or their order` = !identical(fit$classes, other$classes),
    `predictors or their order` = !identical(rownames(fit$importance), rownames(other$importance)),
    `predictors' types, units or ordered levels` =
      !identical(meaning(schemas[[1L]]), meaning(schemas[[2L]])),
    `the response's unit` = all(lengths(responses) > 0L) && length(unique(responses)) > 1L,
    `formula terms` = !same_terms(schemas[[1L]]$formula, schemas[[2L]]$formula),
    "`cutoff`" = !isTRUE(all.equal(fit$rforest$cutoff, other$rforest$cutoff)),
    "`corr.bias`" = is.null(fit$coefs) != is.null(other$coefs)
  )
  if (any(differs)) {
    first <- names(which.max(differs))
    abort("model", "The forests cannot be combined: they differ in ", first, ".")
  }
}

# Whether two forests have out-of-bag results about the same rows, in the same order.
has_same_rows <- function(fit, other) {
  if (!has_oob(fit) || length(fit$oob.times) != length(other$oob.times) ||
        !same_response(response_values(fit$y), response_values(other$y)) ||
        fit$rforest$unit != other$rforest$unit ||
        !isTRUE(all.equal(fit$rforest$weights, other$rforest$weights))) {
    return(FALSE)
  }
  checksums <- list(fit$rforest$checksum, other$rforest$checksum)
  if (all(lengths(checksums) > 0L)) do.call(identical, checksums) else errors_agree(fit, other)
}

# Older models and randomForest's have no checksum. Where responses repeat, equal ones prove little.
# But two forests then go wrong on the same rows only if those are the same.
errors_agree <- function(fit, other) {
  if (is.null(fit$y) || mean(duplicated(fit$y)) < 0.5) {
    return(TRUE)
  }
  errors <- vapply(list(fit, other), function(fit) {
    tally <- oob_tally(fit)
    own <- tally$sums[cbind(seq_along(fit$y), if (is.factor(fit$y)) fit$y else 1L)] / tally$counts
    own - stats::ave(own, match(fit$y, fit$y), FUN = function(own) mean(own, na.rm = TRUE))
  }, double(length(fit$y)))
  products <- errors[, 1L] * errors[, 2L]
  squares <- colMeans(errors[!is.na(products), , drop = FALSE]^2)
  sum(products, na.rm = TRUE) >= 3 * sqrt(sum(!is.na(products)) * prod(squares, na.rm = TRUE))
}

# Drops all that forests say about their training rows. A bias correction becomes their mean one.
without_rows <- function(fits) {
  trees <- vapply(fits, `[[`, 0, "ntree")
  coefs <- lapply(fits, `[[`, "coefs")
  coefs <- if (!is.null(coefs[[1L]])) c(do.call(cbind, coefs) %*% proportions(trees))
  lapply(fits, function(fit) {
    fit$rforest$sums <- sums_of(fit)["importance"]
    fit$rforest[c("out_of_bag", "leaf_ids", "leaves", "leaf_rows", "groups", "checksum", "weights",
                  "frequencies")] <- NULL
    by_row <- c("predicted", "mse", "rsq", "err.rate", "confusion", "votes", "concordance",
                "oob.times", "localImportance", "proximity", "inbag", "test")
    fit[among(by_row, names(fit))] <- list(NULL)
    fit$brier <- fit$na.action <- NULL
    # The empty response still says what the classes are.
    fit["y"] <- list(if (is.matrix(fit$y)) `class<-`(unclass(fit$y)[0L, ], "Surv") else fit$y[0L])
    if (!is.null(coefs)) {
      fit$coefs <- coefs
    }
    fit
  })
}

# randomForest stores a numeric response with rounding errors in its last digits.
same_response <- function(one, other) {
  if (!is.numeric(one) || !is.numeric(other) || length(one) != length(other)) {
    return(identical(one, other))
  }
  all(abs(one - other) <= 4 * .Machine$double.eps * max(abs(one)))
}

# The error is known after each forest's last tree.
join_tallies <- function(fits, tallies, y, row_weights = NULL) {
  fit <- fits[[1L]]
  target <- task_of(fit$type)$for_engine(y)
  ends <- cumsum(vapply(fits, `[[`, 0, "ntree"))
  losses <- scored <- matrix(NA_real_, max(ends), max(length(fit$classes), nlevels(y), 1L))
  total <- list(sums = 0, counts = 0L, masses = 0)
  for (i in seq_along(fits)) {
    total <- score_tally(fit, add_tallies(total, tallies[[i]]), target, row_weights = row_weights)
    if (!is.null(y)) {
      losses[ends[[i]], ] <- total$losses
      scored[ends[[i]], ] <- total$scored
    }
  }
  replace(total, c("losses", "scored", "row_weights"), list(losses, scored, row_weights))
}

# The curves up to the first forest's last tree are that forest's own.
with_first_curves <- function(fields, first) {
  for (name in c("mse", "rsq", "err.rate", "concordance")) {
    if (!is.null(fields[[name]]) && !is.null(first[[name]])) {
      own <- slice.index(as.array(fields[[name]]), 1L) <= NROW(first[[name]])
      fields[[name]][own] <- first[[name]]
    }
  }
  fields
}

# Each forest weighs as much as the trees that score a pair. `bagged` rows are the training rows.
join_proximities <- function(fits, proximities, bagged) {
  modes <- vapply(fits, function(fit) fit$rforest$keep$oob_prox, NA)
  if (any(vapply(proximities, is.null, NA)) || length(unique(modes)) > 1L) {
    return(NULL)
  }
  describe <- function(fit, proximity) {
    oob <- bagged && modes[[1L]]
    list(proximity = proximity, ntree = fit$ntree, out_of_bag = if (oob) fit$rforest$out_of_bag,
         oob_times = if (oob) as.double(fit$oob.times))
  }
  joined <- run_engine(engine_join_proximities, Map(describe, fits, proximities))
  dimnames(joined) <- dimnames(proximities[[1L]])
  joined
}
