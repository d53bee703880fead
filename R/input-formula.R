# Evaluates a formula on training data, and makes the recipe that does so again on new data.
#
# The recipe has the predictors' `labels`, the `calls` that compute some of them, the columns
# that they need (`inputs`), empty `prototypes` of those that calls use, the `response` with its
# own inputs, the column names of matrix terms (`parts`), an `env` with the user's functions and
# constants, the terms' `probes`, and the labels of `unstable` terms.

# `extras` has the expressions for `subset`, `weights` and so on, and `arguments` is the frame of
# the function that was given them.
formula_data <- function(formula, data, extras, na_action, arguments = NULL) {
  if (!inherits(formula, "formula")) {
    check_formula_first(formula, data)
    abort("argument", "`formula` must be a formula, such as `y ~ .`.")
  }
  env <- if (is.environment(data)) data else environment(formula)
  if (is.null(env)) {
    env <- globalenv()
  }
  table <- formula_source(data)
  has_response <- length(formula) == 3L
  extra_values <- evaluate_extras(extras, table, env, arguments)
  # `.` does not include the counts, which would give the response away.
  count_arguments <- c("frequencies", if (is_frequency_weights(extra_values$weights)) "weights")
  model <- read_formula(formula, table, env, allow_cluster = TRUE,
                        outside_dot = unlist(lapply(extras[count_arguments], all.vars)))
  labels <- model$labels
  columns <- vector("list", length(labels))
  computed <- labels %in% names(model$calls)
  columns[!computed] <- look_up(labels[!computed], table, env)
  needs <- lapply(model$calls, free_names)
  scope <- data_scope(table, unique(unlist(lapply(needs, `[[`, "variables"))), env)
  columns[computed] <- lapply(labels[computed], function(label) {
    evaluate_term(model$calls[label], list(), scope, table)
  })
  rows <- if (is.data.frame(data) || is.matrix(data)) table$rows else NROW(columns[[1L]])
  check_term_rows(columns, rows, labels)
  row_names <- table$row_names
  if (is.null(row_names) && has_response && is.atomic(columns[[1L]])) {
    row_names <- names(columns[[1L]])
  }

  recipe <- new_recipe(labels, model$calls, columns[computed], needs, has_response, scope, rows)
  predictors <- seq_along(labels) > has_response
  x <- new_frame(columns[predictors], labels[predictors], rows, row_names)
  y <- if (has_response) check_status_coding(columns[[1L]], model$calls[[labels[[1L]]]], scope)
  extra_values <- add_cluster_groups(extra_values, model$cluster_variable, table, env)
  kept <- choose_rows(x, y, labels[[1L]], extra_values, check_na_action(na_action, env))
  terms <- new_terms(formula, model, c(recipe$response$calls, recipe$calls), columns, recipe$env)
  outside <- without(unlist(c(needs, list(model$named)), use.names = FALSE), table$names)
  attr(terms, "locals") <- local_variables(outside, extras[["subset"]], table$names, env, rows)
  c(kept, list(terms = terms, recipe = recipe, cluster_variable = model$cluster_variable))
}

# As in `lm()`, weights and the like have a value for each row of the data. As in randomForest,
# they may instead have one for each row that `subset` and `na.action` keep.
choose_rows <- function(x, y, response_name, extras, na_action) {
  given <- extras[names(extras) != "subset"]
  whole <- vapply(given, NROW, 0) == nrow(x)
  kept <- omit_rows(x, y, given[whole], na_action, extras[["subset"]], response_name)
  for (name in names(given)[!whole]) {
    # `strata` are checked where they are used, as they often have no effect.
    if (name != "strata" && NROW(given[[name]]) != nrow(kept$x)) {
      check_response_length(given[[name]], nrow(x), name)
    }
    kept$extras[[name]] <- given[[name]]
  }
  kept
}

formula_source <- function(data) {
  if (is.null(data) || is.environment(data)) {
    return(NULL)
  }
  if (is_column(data)) {
    abort("argument", "`data` must be a data frame, a list, a matrix or an environment.")
  }
  table <- as_table(data, "data")
  table$columns <- column_list(table$columns)
  table
}

# The `labels` of the response and then the predictors, the `calls` among them, the variables
# that are `named` in the formula, and the argument of any `cluster()` as `cluster_variable`.
read_formula <- function(formula, table, env, allow_cluster = FALSE, outside_dot = NULL) {
  response <- if (length(formula) == 3L) read_variables(list(formula[[2L]]))
  dot <- table$names
  if (length(response) || length(outside_dot)) {
    dot <- dot[!dot %in% c(outside_dot, if (length(response)) all.vars(formula[[2L]]))]
  }
  found <- formula_variables(formula[[length(formula)]], dot)
  cluster_term <- find_cluster_term(found$calls, env)
  cluster_variable <- if (length(cluster_term)) cluster_term[[1L]][[2L]]
  if (length(cluster_term)) {
    if (!allow_cluster) {
      abort("argument", "A fit to a dataset does not allow `groups` or `cluster()`.")
    }
    # `.` does not include the identifier.
    found <- formula_variables(formula[[length(formula)]], without(dot, all.vars(cluster_variable)))
  }
  labels <- found$labels[!found$labels %in% c(response$main, names(cluster_term))]
  # A misspelt `- w` would otherwise leave w in the model.
  if (length(found$removed)) {
    look_up(without(found$removed, table$names), table, env)
  }
  if (!length(labels)) {
    look_up(without(response$main, names(response$calls)), table, env)
    abort("argument", "The formula has no predictors.")
  }
  list(labels = c(response$main, labels), named = all.vars(formula),
       cluster_variable = cluster_variable,
       calls = c(response$calls, found$calls[names(found$calls) %in% labels]))
}

# Variables by name, from the data or else from the formula's environment.
look_up <- function(names, table, env) {
  values <- vector("list", length(names))
  inside <- names %in% table$names
  if (any(inside)) {
    values[inside] <- table$columns[find_columns(table, names[inside], "data")]
  }
  if (!all(inside)) {
    values[!inside] <- with_context(mget(names[!inside], env, ifnotfound = list(NULL),
                                         inherits = TRUE), "column", "A variable cannot be read")
    absent <- !inside & (vapply(values, is.null, NA) | vapply(values, is.function, NA))
    if (any(absent) && is.null(table)) {
      abort("column", "The formula's variables ", enumerate(names[absent]),
            " were not found, and there is no `data`.")
    }
    if (any(absent)) {
      abort_absent(names[absent], table, "data")
    }
  }
  values
}

# An environment in which the columns among `names` come before the variables of `env`.
data_scope <- function(table, names, env) {
  names <- names[names %in% table$names]
  if (!length(names)) {
    return(env)
  }
  list2env(stats::setNames(look_up(names, table, env), names), parent = env)
}

# `term` is a named list of one call.
evaluate_term <- function(term, inputs, env, table = NULL) {
  with_context(eval(term[[1L]], inputs, env), "column", "The term ", enumerate(names(term)),
               " cannot be computed", why_failed(term[[1L]], list2env(inputs, parent = env), table))
}

why_failed <- function(call, scope, table) {
  names <- free_names(call)$variables
  values <- mget(names, scope, ifnotfound = list(NULL), inherits = TRUE)
  absent <- names[vapply(values, is.null, NA)]
  if (length(absent) && !is.null(table)) {
    abort_absent(absent, table, "data")
  }
  text <- names[vapply(values, is_text, NA)]
  if (length(text)) paste0(" from the text in ", enumerate(text))
}

check_term_rows <- function(columns, rows, labels) {
  counts <- lengths(columns)
  odd <- counts != rows
  if (any(odd)) {
    check_lengths(vapply(columns[odd], NROW, 0), rows, labels[odd])
  }
}

evaluate_extras <- function(extras, table, env, arguments) {
  values <- list()
  for (name in names(extras)) {
    columns <- among(all.vars(extras[[name]]), table$names)
    # Weights that use no column are an ordinary argument, wherever the formula was written.
    ordinary <- name != "subset" && !is.null(arguments) &&
      (!length(columns) || !any(columns %in% free_names(extras[[name]])$variables))
    value <- if (ordinary) value_or_null(list(arguments[[name]]))
    if (is.null(value) || is.function(value[[1L]])) {
      value <- with_context(list(eval(extras[[name]], data_scope(table, columns, env))),
                            "argument", "`", name, "` cannot be computed")
    }
    values[[name]] <- value[[1L]]
  }
  values
}

# `values` are those of the `calls` in training, and `needs` their free names.
new_recipe <- function(labels, calls, values, needs, has_response, scope, rows) {
  learnt <- list(env = shared_parent(scope), calls = calls)
  if (length(calls)) {
    learnt <- learn_terms(calls, stats::setNames(values, names(calls)), needs, scope, rows)
  }
  part <- function(labels) {
    if (!length(calls)) {
      return(list(labels = labels, calls = calls, fixed = NULL, inputs = labels))
    }
    computed <- labels %in% names(calls)
    own <- learnt$inputs[labels[computed]]
    list(labels = labels, calls = learnt$calls[labels[computed]],
         fixed = names(own)[lengths(own) == 0L],
         inputs = unique(c(labels[!computed], unlist(own, use.names = FALSE))))
  }
  c(part(if (has_response) labels[-1L] else labels),
    learnt[without(names(learnt), c("calls", "inputs"))],
    list(response = if (has_response) part(labels[[1L]])))
}

learn_terms <- function(calls, values, needs, scope, rows) {
  all_of <- function(role) as.character(unique(unlist(lapply(needs, `[[`, role))))
  columns <- mget(all_of("variables"), scope, ifnotfound = list(NULL), inherits = TRUE)
  columns <- Filter(function(value) has_rows(value, rows), columns)
  columns <- Map(simplify_input, columns, names(columns), MoreArgs = list(calls, values, scope))
  inputs <- terms <- list()
  for (label in names(calls)) {
    own <- columns[among(names(columns), needs[[label]]$variables)]
    terms[[label]] <- learn_term(calls[[label]], values[[label]], own, scope)
    # A name is no longer needed once every part that used it is a constant.
    needs[[label]] <- lapply(needs[[label]], among, all.names(terms[[label]]$call))
    inputs[[label]] <- among(all.vars(terms[[label]]$call), names(own))
  }
  constants <- without(all_of("variables"), names(columns))
  list(calls = lapply(terms, `[[`, "call"), inputs = inputs,
       env = copy_scope(list(functions = all_of("functions"), variables = constants), scope),
       prototypes = lapply(columns, input_prototype), parts = lapply(values, colnames),
       probes = lapply(terms, `[[`, "probes"),
       unstable = names(terms)[!vapply(terms, `[[`, NA, "stable")])
}

# Whether a variable is data rather than a constant.
has_rows <- function(value, rows) {
  !is.null(value) && !is.function(value) &&
    (NROW(value) == rows || is.list(value) && !is.object(value) && rows %in% lapply(value, NROW))
}
