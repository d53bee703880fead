# Reads a model made by the randomForest package.

import_model <- function(model) {
  old <- model$forest
  classes <- length(model$classes)
  plan <- list(nclass = classes, seed = c(1L, 1L), class_weights = old$pid,
               unit = if (is.numeric(model$y)) response_unit(model$y) else 1)
  if (classes > 0L) {
    plan$cutoff <- as.double(if (is.null(old$cutoff)) rep(1 / classes, classes) else old$cutoff)
  }
  keep <- list(shares = all(model$votes <= 1, na.rm = TRUE), correction = !is.null(model$coefs),
               oob_prox = !isFALSE(model$call$oob.prox), quantiles = FALSE)
  model$rforest <- list(version = format_version, seed = plan$seed, unit = plan$unit,
                        cutoff = plan$cutoff, keep = keep, out_of_bag = pack_bags(model$inbag))
  if (!is.null(old)) {
    schema <- import_schema(model)
    forest <- new_forest(plan, schema, missing = FALSE, sized = FALSE)
    model$forest <- with_trees(forest, import_trees(read_node_arrays(old), schema$ncat, classes))
  }
  `class<-`(model, union("rforest", class(model)))
}

pack_bags <- function(inbag) {
  if (!is.null(inbag)) {
    packBits(rbind(inbag == 0L, matrix(FALSE, -nrow(inbag) %% 8L, ncol(inbag))))
  }
}

# `arrays` is the result of `read_node_arrays()`.
import_trees <- function(arrays, ncat, class_count) {
  if (anyNA(ncat) || anyNA(arrays$left) || anyNA(arrays$right)) {
    abort_damaged()
  }
  for (tree in seq_len(ncol(arrays$left))) {
    nodes <- order_breadth_first(arrays$left[, tree], arrays$right[, tree])
    is_split <- arrays$left[nodes, tree] > 0
    arrays$left[seq_along(nodes), tree] <- 2 * cumsum(is_split) * is_split
    for (name in c("var", "point", "value")) {
      arrays[[name]][seq_along(nodes), tree] <- arrays[[name]][nodes, tree]
    }
  }
  run_engine(engine_import, c(arrays, list(ncat = ncat, nclass = class_count, times = NULL)))
}

# The nodes that the root leads to, in the engine's order. Pruning leaves others in the arrays.
order_breadth_first <- function(left, right) {
  nodes <- level <- 1
  while (length(level <- level[left[level] > 0])) {
    level <- c(rbind(left[level], right[level]))
    nodes <- c(nodes, level)
    if (length(nodes) > length(left) || any(level < 2 | level > length(left))) {
      abort_arrays("the daughters of the nodes do not form a tree")
    }
  }
  nodes
}

import_schema <- function(model) {
  old <- model$forest
  names <- rownames(model$importance)
  levels <- if (is.list(old$xlevels)) old$xlevels else as.list(rep(0, length(old$ncat)))
  schema <- plain_schema(as.character(seq_along(levels)), named = FALSE)
  if (!is.null(names) && !identical(names, schema$names)) {
    schema[c("names", "named")] <- list(names, TRUE)
  }
  labelled <- unname(vapply(levels, is.character, NA))
  schema$levels[labelled] <- levels[labelled]
  schema$ncat <- as.integer(ifelse(old$ncat > 1, old$ncat, 0))
  schema$kinds <- ifelse(labelled, ifelse(schema$ncat > 0L, "category", "ordered"), "number")
  schema$formula <- import_recipe(model$terms, schema$names, length(model$oob.times))
  classes <- attr(model$terms, "dataClasses")
  coded <- names(classes)[classes %in% c("ordered", "character")]
  coded <- intersect(schema$names[!labelled], coded)
  schema$least_codes <- vapply(coded, function(name) {
    floor(max(0, old$xbestsplit[old$bestvar == match(name, schema$names)])) + 1
  }, 0)
  schema
}

# The recipe of `formula_data()`, from terms. Their `predvars` hold the training coefficients.
import_recipe <- function(terms, predictors, rows) {
  variables <- as.list(attr(terms, "variables"))[-1L]
  labels <- names(variables) <- vapply(variables, variable_label, "")
  if (!all(predictors %in% labels)) {
    return(NULL)
  }
  if (!is.null(attr(terms, "predvars"))) {
    computed <- vapply(variables, is.call, NA)
    variables[computed] <- as.list(attr(terms, "predvars"))[-1L][computed]
  }
  env <- environment(terms)
  is_constant <- function(name) {
    !identical(env, globalenv()) && exists(name, env, inherits = FALSE) &&
      !has_rows(env[[name]], rows)
  }
  part <- function(labels) {
    calls <- Filter(is.call, variables[labels])
    used <- Filter(Negate(is_constant), unlist(lapply(calls, all.vars), use.names = FALSE))
    list(labels = labels, calls = calls, inputs = union(setdiff(labels, names(calls)), used))
  }
  response <- if (attr(terms, "response") > 0L) part(labels[[1L]])
  c(part(predictors), list(env = env, response = response, prototypes = list(), parts = list()))
}

# randomForest made numbers of times, and of some labels, and kept no record of what they were.
# `least_codes` has, for each column of such labels, the number of them that the splits prove.
as_classic_numbers <- function(schema, newdata, name) {
  newdata <- as.data.frame(newdata)
  for (j in which(names(newdata) %in% schema$names[schema$kinds == "number"])) {
    column <- newdata[[j]]
    least <- schema$least_codes[match(names(newdata)[[j]], names(schema$least_codes))]
    if (inherits(column, c("Date", "POSIXct", "difftime"))) {
      newdata[[j]] <- as.double(column)
    } else if (!is.na(least) && is_text(column)) {
      column <- as.factor(column)
      if (nlevels(column) < least) {
        abort("column", column_title(names(newdata)[[j]], name), " has fewer levels than in ",
              "training, and randomForest stored no labels. Make it a factor with all the ",
              "training levels, in the training order.")
      }
      newdata[[j]] <- as.integer(column)
    }
  }
  newdata
}
