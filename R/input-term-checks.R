# A term must give a row the value that it would have had in training, whatever rows come with it
# and whatever has changed since. One check sees to that: the term is computed again for a few
# telling rows, its "probes", and compared with what it gave them before.

# The `call` that computes a term for new rows, and its `probes`. `inputs` are the columns that it
# uses, from the training `scope`. A term that fails the check is not `stable`.
learn_term <- function(call, value, inputs, scope) {
  rows <- NROW(value)
  frozen <- freeze_arguments(call, scope, rows)
  calls <- lapply(unique(list(frozen, call)), with_coefficients, value, scope)
  if (!can_probe(value, inputs)) {
    return(list(call = calls[[length(calls)]], stable = TRUE))
  }
  at <- probe_rows(c(list(value), inputs), rows)
  for (call in calls) {
    agrees <- probes_agree(call, inputs, scope, value, c(list(at), at))
    if (!all(is.na(agrees)) && all(agrees, na.rm = TRUE)) {
      return(list(call = call, stable = TRUE, probes = create_probes(call, inputs, scope)))
    }
  }
  list(call = call, stable = FALSE)
}

# `Surv()` guesses the coding of its status from all rows, and is used only to score them.
can_probe <- function(value, inputs) {
  length(inputs) > 0L && all(vapply(inputs, NROW, 0) == NROW(value)) && !inherits(value, "Surv")
}

# Replaces each part that is no column, such as `mean(u)`, with its training value.
freeze_arguments <- function(call, scope, rows) {
  for (i in seq_along(call)[-1L]) {
    if (is.call(call[[i]])) {
      call[[i]] <- freeze_part(call[[i]], scope, rows)
    }
  }
  call
}

freeze_part <- function(call, scope, rows) {
  value <- value_or_null(eval(call, new.env(parent = scope)))
  if (NROW(value) != rows) {
    return(if (is.atomic(value) && length(value)) own_copy(value) else call)
  }
  call <- with_coefficients(freeze_arguments(call, scope, rows), value, scope)
  if (!is.factor(value)) {
    return(call)
  }
  # The codes of an inner factor count too, as in `as.numeric(factor(g))`.
  bquote(base::factor(.(call), base::union(.(own_copy(levels(value))), base::levels(.(call))),
                      exclude = NULL, ordered = .(is.ordered(value))))
}

value_or_null <- function(code) {
  tryCatch(suppressWarnings(code), error = function(error) NULL)
}

# Writes what a call has learnt from the data, such as the centre of `scale()`, into the call.
with_coefficients <- function(call, value, scope) {
  head <- call[[1L]]
  # Some methods of `makepredictcall()` know their function only by its bare name.
  if (operator(head) == "::") {
    call[[1L]] <- head[[3L]]
  }
  if (operator(call) == "factor" && "labels" %in% names(call) && is.factor(value)) {
    call <- with_levels(call, scope)
  }
  call <- stats::makepredictcall(value, call)
  call[[1L]] <- head
  call
}

# `factor()` gives its `labels` to whichever values it meets, unless it is told the levels.
with_levels <- function(call, scope) {
  call <- match.call(factor, call)
  if (is.null(call[["levels"]])) {
    call$levels <- levels(eval(`[[<-`(call, "labels", NULL), scope))
  }
  call
}

# The first, middle and last rows, and those in which a column is least, greatest or missing.
probe_rows <- function(columns, rows) {
  telling <- lapply(Filter(is.atomic, columns), function(column) {
    numbers <- if (typeof(column) %in% c("logical", "integer", "double")) unclass(column)
    c(which.min(numbers), which.max(numbers), if (anyNA(column)) which.max(is.na(column)))
  })
  at <- unique(c(1L, (rows + 1L) %/% 2L, rows, (unlist(telling) - 1L) %% rows + 1L))
  at[seq_len(min(length(at), 16L))]
}

# For each of the `batches` of rows, whether the term gives it the same `value` on its own. NA if
# it cannot be computed there, which is an error of its own when it happens to a user.
probes_agree <- function(call, inputs, env, value, batches) {
  margin <- rounding_margin(value_or_null(plain_values(take_rows(value, unlist(batches)))))
  vapply(batches, function(at) {
    at <- at_least_twice(at)
    agrees <- value_or_null(same_values(eval(call, lapply(inputs, take_rows, at), env),
                                        take_rows(value, at), margin))
    if (is.null(agrees)) NA else agrees
  }, NA)
}

# Functions such as `poly()` and `sapply()` treat a single row differently.
at_least_twice <- function(at) {
  if (length(at) == 1L) c(at, at) else at
}

take_rows <- function(column, at) {
  if (length(dim(column)) == 2L) column[at, , drop = FALSE] else column[at]
}

plain_values <- function(value) {
  if (is.data.frame(value)) {
    unlist(lapply(value, plain_values), use.names = FALSE)
  } else if (is_text(value) || is.complex(value)) {
    as.character(value)
  } else {
    as.double(value)
  }
}

# `poly()` and the like compute new rows by another route, which rounds differently.
rounding_margin <- function(values) {
  values <- if (is.double(values)) values[is.finite(values)]
  if (length(values)) 1e-7 * (max(values) - min(values)) + 1e-12 * max(abs(values)) else 0
}

same_values <- function(found, expected, margin) {
  found <- plain_values(found)
  expected <- plain_values(expected)
  if (!identical(is.na(found), is.na(expected))) {
    return(FALSE)
  }
  near <- if (is.double(found) && is.double(expected)) abs(found - expected) <= margin else FALSE
  all(found == expected | near, na.rm = TRUE)
}

# Whether a term, which is a named list of one call, still gives its stored probes their values.
is_unchanged <- function(term, probes, env) {
  is.null(probes) || same_values(suppressWarnings(evaluate_term(term, probes$inputs, env)),
                                 probes$values, rounding_margin(probes$values))
}

abort_unstable <- function(label, name) {
  abort("column", "The term ", enumerate(label), " gives a row a value that depends on the other ",
        "rows, or on chance, so it cannot be computed for `", name, "`. Fit again with a term ",
        "that uses only the row's own values and constants, such as `u` for `rank(u)`, or `cut()` ",
        "with explicit `breaks`.")
}

# Whether two recipes, either of which may be NULL, compute their columns in the same way.
same_terms <- function(recipe_a, recipe_b) {
  calls <- lapply(list(recipe_a, recipe_b), function(recipe) {
    as.list(c(recipe$response$calls, recipe$calls))
  })
  if (!any(lengths(calls))) {
    return(TRUE)
  }
  meanings <- function(recipe) lapply(recipe$prototypes, attributes)
  fits_other <- function(label) {
    term <- calls[[1L]][label]
    is_unchanged(term, recipe_b$probes[[label]], recipe_a$env) &&
      is_unchanged(term, recipe_a$probes[[label]], recipe_b$env)
  }
  identical(calls[[1L]], calls[[2L]]) && identical(meanings(recipe_a), meanings(recipe_b)) &&
    isTRUE(all.equal(recipe_a$env, recipe_b$env, tolerance = 0)) &&
    all(vapply(names(calls[[1L]]), fits_other, NA))
}
