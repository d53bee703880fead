# randomForest's arrays, made on demand from the packed trees.

#' @export
`$.rforest_forest` <- function(x, name) {
  x[[name]]
}

#' @export
`[[.rforest_forest` <- function(x, i, ...) {
  stored <- .subset2(x, i)
  if (is.null(stored) && is_choice(i, classic_names(x))) classic_field(x, i) else stored
}

#' @export
`[.rforest_forest` <- function(x, i) {
  if (missing(i)) {
    x
  } else if (is.character(i)) {
    sapply(i, function(name) x[[name]], simplify = FALSE)
  } else {
    .subset(x, i)
  }
}

classic_names <- function(forest) {
  if (is.null(.subset2(forest, "nclass"))) {
    c("ndbigtree", "nodestatus", "leftDaughter", "rightDaughter", "nodepred", "bestvar",
      "xbestsplit", "ncat", "nrnodes", "ntree", "xlevels")
  } else {
    c("ndbigtree", "nodestatus", "bestvar", "treemap", "nodepred", "xbestsplit", "pid", "cutoff",
      "ncat", "maxcat", "nrnodes", "ntree", "nclass", "xlevels")
  }
}

# Other packages read the arrays again for each tree, so they are kept until R is back at top level.
classic_field <- function(forest, name) {
  forest <- drop_assigned_arrays(forest)
  if (!identical(state$classic$forest, forest)) {
    if (!is_sound_forest(unclass(forest))) {
      abort_damaged()
    }
    if (is.null(state$classic)) {
      addTaskCallback(function(...) !is.null(state$classic <- NULL))
    }
    state$classic <- list(forest = forest)
  }
  if (is.null(state$classic[[name]])) {
    state$classic[[name]] <- classic_array(read_forest(forest), name)
  }
  state$classic[[name]]
}

classic_array <- function(forest, name) {
  export <- function(field) run_engine(engine_export, forest, field)
  whole <- function(values) `storage.mode<-`(values, "integer")
  right_of <- function(left) left + (left > 0L)
  switch(name,
    ndbigtree = run_engine(engine_tree_sizes, forest),
    nrnodes = max(classic_array(forest, "ndbigtree")),
    leftDaughter = whole(export(1L)),
    rightDaughter = right_of(whole(export(1L))),
    treemap = {
      left <- whole(export(1L))
      array(rbind(left, right_of(left)), c(nrow(left), 2L, ncol(left)))
    },
    nodestatus = {
      left <- export(1L)
      used <- row(left) <= rep(classic_array(forest, "ndbigtree"), each = nrow(left))
      (left > 0) * (if (forest$nclass > 0L) 2L else -2L) - used
    },
    bestvar = whole(export(2L)),
    xbestsplit = export(3L),
    nodepred = if (forest$nclass > 0L) whole(export(4L)) else export(4L),
    ncat = stats::setNames(pmax(forest$ncat, 1), forest$schema$names),
    maxcat = max(forest$ncat, 1),
    xlevels = lapply(stats::setNames(forest$schema$levels, forest$schema$names),
                     function(levels) if (is.null(levels)) 0 else levels)
  )
}
