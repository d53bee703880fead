# Gives forests that were grown on different rows the same levels, event times and unit.

# `fits` have the same predictors, of the same kinds.
on_common_scales <- function(fits) {
  unit <- max(vapply(fits, function(fit) fit$rforest$unit, 0))
  fits <- lapply(fits, with_unit, unit)
  if (any(vapply(fits, function(fit) is.null(fit$forest), NA))) {
    return(fits)
  }
  forests <- lapply(fits, forest_of)
  schema <- Reduce(join_levels, lapply(forests, `[[`, "schema"))
  times <- sort(unique(unlist(lapply(forests, `[[`, "times"))))
  Map(function(fit, forest) recoded(fit, forest, schema, times), fits, forests)
}

with_unit <- function(fit, unit) {
  ratio <- fit$rforest$unit / unit
  if (ratio != 1) {
    sums <- sums_of(fit)
    # The later half of the increases in loss are their squares.
    columns <- seq_len(ncol(sums$importance))
    powers <- ifelse(columns > (length(columns) + 1L) / 2L, 4, 2)
    fit$rforest$sums <- list(importance = sweep(sums$importance, 2L, ratio^powers, `*`))
    fit$rforest$unit <- unit
    if (!is.null(fit$forest)) {
      fit$forest$unit <- unit
    }
  }
  fit
}

# The levels of `other` that are new come after those of `schema`.
join_levels <- function(schema, other) {
  for (var in which(schema$ncat > 0L)) {
    own <- label_keys(schema$levels[[var]])
    keys <- label_keys(other$levels[[var]])
    used <- c(own[without(seq_along(own), schema$unused[[var]])],
              keys[without(seq_along(keys), other$unused[[var]])])
    schema$levels[[var]] <- c(schema$levels[[var]], other$levels[[var]][!keys %in% own])
    name <- schema$names[[var]]
    if (!is.null(schema$stored[[name]])) {
      # The values behind haven's labels are known only if both forests have them.
      more <- other$stored[[name]]
      schema$stored[[name]] <- if (!is.null(more)) c(schema$stored[[name]], more[!keys %in% own])
    }
    schema$ncat[[var]] <- length(schema$levels[[var]])
    schema$unused[[var]] <- which(!union(own, keys) %in% used)
  }
  schema
}

recoded <- function(fit, forest, schema, times) {
  if (!identical(forest$schema$levels, schema$levels) || !identical(forest$times, times)) {
    old_codes <- lapply(seq_along(schema$ncat), function(var) {
      unknown <- forest$ncat[[var]] + 1L
      keys <- if (unknown > 1L) lapply(list(schema, forest$schema), function(own) own$levels[[var]])
      c(if (unknown > 1L) match(label_keys(keys[[1L]]), label_keys(keys[[2L]]), unknown), unknown)
    })
    trees <- run_engine(engine_recode, forest, list(old_codes = old_codes))
    if (!is.null(times)) {
      trees$nodes <- renumber_times(replace(forest, names(trees), trees), times)
    }
    fit$forest <- with_trees(fit$forest, trees)
    # The leaves have moved.
    fit$rforest$leaf_ids <- NULL
    if (!is.null(fit$rforest$leaf_rows)) {
      fit$rforest$leaf_rows <- run_engine(engine_move_leaf_rows, forest_of(fit), fit$rforest)
    }
  }
  parts <- upgrade_forest(unclass(fit$forest))
  parts$schema <- pack_schema(schema)
  parts$times <- times
  fit$forest <- `class<-`(parts, class(fit$forest))
  fit
}

# The `nodes` of a survival forest for other event `times`, which include its own.
renumber_times <- function(forest, times) {
  run_engine(engine_renumber_times, forest, list(new_times = match(forest$times, times)))
}
