# Computes a recipe's terms for new data.

# An empty vector that records a column's meaning, or NULL for a column that is left as it comes.
input_prototype <- function(column) {
  known <- !is.object(column) || inherits(column, c("factor", "Date", "POSIXct", "difftime"))
  if (!is_column(column) || !known || is.complex(column) || is.raw(column)) {
    return(NULL)
  }
  kept <- among(c("levels", "class", "units", "tzone"), names(attributes(column)))
  own_copy(`attributes<-`(vector(typeof(column)), attributes(column)[kept]))
}

# Terms such as `as.numeric(g)` or `I(u > 5)` would silently change with their input's form.
conform_input <- function(column, prototype, what) {
  if (is.null(prototype)) {
    return(column)
  }
  if (is.character(prototype)) {
    return(as.character(base_column(column, what)))
  }
  if (is.factor(prototype)) {
    found <- match_column(column, levels(prototype), what)
    if (length(found$unseen)) {
      warn_unseen(unseen_in(found$unseen, what))
    }
    return(new_classes(found$codes, c(levels(prototype), found$unseen), is.ordered(prototype)))
  }
  kind <- if (is.logical(prototype)) "logical" else column_kind(prototype)
  values <- encode_numbers(column, kind, column_unit(prototype), what)
  if (is.logical(prototype)) as.logical(values) else `attributes<-`(values, attributes(prototype))
}

# The table of the variables in `part`, which is the recipe or its response, on new data.
formula_table <- function(recipe, table, name, part = recipe) {
  if (length(part$fixed)) {
    abort("column", "The term ", enumerate(part$fixed), " uses no column, so it cannot be ",
          "computed for `", name, "`. Make it a column of the data and fit again.")
  }
  if (any(part$labels %in% recipe$unstable)) {
    abort_unstable(among(part$labels, recipe$unstable), name)
  }
  if (!table$named && length(table$names) == length(part$inputs)) {
    table$names <- part$inputs
  }
  inputs <- column_list(table$columns)[find_columns(table, part$inputs, name)]
  names(inputs) <- part$inputs
  columns <- inputs[match(part$labels, part$inputs)]
  if (length(part$calls) && table$rows > 0L) {
    inputs <- inputs[intersect(part$inputs, unlist(lapply(part$calls, all.vars)))]
    for (input in names(inputs)) {
      inputs[input] <- list(
        conform_input(inputs[[input]], recipe$prototypes[[input]], column_title(input, name))
      )
    }
    columns[match(names(part$calls), part$labels)] <- lapply(names(part$calls), function(label) {
      replay_term(part$calls[label], inputs, recipe, table$rows, name)
    })
  }
  new_table(columns, part$labels, table$rows, table$row_names)
}

replay_term <- function(term, inputs, recipe, rows, name) {
  label <- names(term)
  inputs <- inputs[among(names(inputs), all.vars(term[[1L]]))]
  if (!is_unchanged(term, recipe$probes[[label]], recipe$env)) {
    abort("column", "The term ", enumerate(label), " no longer gives its training values. ",
          "Restore the functions and constants that it uses, or fit again.")
  }
  if (rows == 1L && all(vapply(inputs, NROW, 0) == 1L)) {
    twice <- term_or_missing(term, lapply(inputs, take_rows, at_least_twice(1L)), recipe, 2L)
    return(if (NROW(twice) == 2L) take_rows(twice, 1L) else twice)
  }
  value <- term_or_missing(term, inputs, recipe, rows)
  # New rows can show what training did not, such as gaps that are filled with the rows' mean.
  # The user's own code may hide anything, and an imported model has never been checked.
  in_doubt <- is.null(recipe$probes) || length(recipe$env) > 0L || anyNA(inputs, recursive = TRUE)
  if (in_doubt && can_probe(value, inputs)) {
    at <- probe_rows(c(list(value), inputs), rows)
    if (!all(probes_agree(term[[1L]], inputs, recipe$env, value, at), na.rm = TRUE)) {
      abort_unstable(label, name)
    }
  }
  value
}

# Splines fail when every value is missing, which must give missing predictions instead.
term_or_missing <- function(term, inputs, recipe, rows) {
  tryCatch(evaluate_term(term, inputs, recipe$env), rforest_error = function(error) {
    if (!any(vapply(inputs, function(input) all(is.na(input)), NA))) {
      stop(error)
    }
    parts <- recipe$parts[[names(term)]]
    matrix(NA, rows, max(length(parts), 1L), dimnames = list(NULL, parts))
  })
}

formula_response <- function(recipe, data, name = "data") {
  if (is.null(recipe$response)) {
    abort("model", "The model's formula has no response.")
  }
  if (!is_recipe(recipe, recipe$response)) {
    abort_damaged()
  }
  table <- as_new_table(data, recipe$response$inputs, name)
  y <- formula_table(recipe, table, name, recipe$response)$columns[[1L]]
  if (is.null(y)) logical() else y
}
