# `formula()` and `update()`. A model does not keep its formula's environment, so the caller's
# takes its place.

#' @importFrom stats formula
#' @export
formula.rforest <- function(x, env = parent.frame(), ...) {
  terms <- x[["terms"]]
  if (is.null(terms)) {
    abort("model", "The model was fitted without a formula.")
  }
  structure(expand_formula(terms), class = "formula", .Environment = refit_scope(terms, env))
}

# The formula of `terms` as a bare call, with the predictors in place of any `.`.
expand_formula <- function(terms) {
  formula <- `attributes<-`(terms, NULL)
  if (has_dot(formula[[length(formula)]])) {
    # The data may have gained columns since the fit.
    labels <- names(attr(terms, "dataClasses"))
    variables <- as.list(attr(terms, "variables"))[-1L]
    if (has_dot(attr(terms, "variables"))) {
      variables <- as_names(labels)
    }
    formula[[length(formula)]] <- sum_of(variables[seq_along(labels) > attr(terms, "response")])
  }
  formula
}

#' @importFrom stats update
#' @export
update.rforest <- function(object, formula., ..., evaluate = TRUE) { # nolint: object_name_linter.
  check_not_stripped(object, "`update()`")
  caller <- parent.frame()
  changes <- match.call(expand.dots = FALSE)$...
  call <- do.call(stats::update.default, c(list(object), changes, evaluate = FALSE))
  terms <- object[["terms"]]
  fresh <- unlist(lapply(c(changes, if (!missing(formula.)) list(formula.)), all.vars))
  if (!missing(formula.)) {
    change <- stats::as.formula(formula.)
    call$formula <- changed_formula(formula.rforest(object, caller), change)
    # The call has the fit's own `cluster()` term as `groups`, which this one replaces or removes.
    if ("cluster" %in% all.names(change) && !"cluster" %in% all.vars(change)) {
      call$groups <- changes$groups
    }
  }
  if (operator(call[["formula"]]) == "~" && !is.null(terms)) {
    call$formula <- structure(call$formula, class = "formula",
                              .Environment = refit_scope(terms, caller, fresh))
  }
  if (!evaluate) {
    return(call)
  }
  call[[1L]] <- generic_of(call)
  eval(check_stored_arguments(call, "update"), caller)
}

# `stats::update.formula()` tidies its result with `terms()`, which cannot take wide formulas.
changed_formula <- function(old, new) {
  if (length(all.vars(old)) <= most_spelt_out) {
    return(stats::update.formula(old, new))
  }
  fill <- function(side, dot) do.call(substitute, list(side, list(. = dot)))
  response <- if (length(old) == 3L) old[[2L]]
  if (length(new) == 3L) {
    response <- fill(new[[2L]], response)
  }
  as.call(c(quote(`~`), response, fill(new[[length(new)]], old[[length(old)]])))
}

# The variables among `names` that are local to the function that fits, with the values of those
# that the expression `subset` needs. No global of the same name may replace one of them later.
local_variables <- function(names, subset, column_names, env, rows) {
  for_subset <- if (is.language(subset)) without(unlist(free_names(subset)), column_names)
  names <- Filter(function(name) is_local(name, env), unique(c(names, for_subset)))
  # A vector is stored only if it is the row selection itself. `age` in `age > 50` is data.
  is_selection <- all(without(all.names(subset), all.vars(subset)) %in% c("-", "!", "("))
  sapply(names, simplify = FALSE, function(name) {
    value <- if (name %in% for_subset) value_or_null(get(name, env))
    if ((is.numeric(value) || is.logical(value)) && length(value) <= max(is_selection * rows, 1)) {
      own_copy(as.vector(value))
    }
  })
}

is_local <- function(name, env) {
  home <- user_home(name, env, "any")
  !is.null(home) && !identical(home, globalenv())
}

# The `caller`'s variables, and what the model has kept of those that the caller cannot see.
# The names in `fresh` are the caller's own. A randomForest model has its true environment.
refit_scope <- function(terms, caller, fresh = NULL) {
  locals <- attr(terms, "locals")
  kept <- environment(terms)
  if (is.null(locals)) {
    return(kept)
  }
  kept <- c(if (!is_shared(kept)) as.list(kept, all.names = TRUE), locals)
  is_seen <- function(name) {
    if (name %in% names(locals)) is_local(name, caller) else exists(name, caller)
  }
  hidden <- Filter(Negate(is_seen), unique(names(kept)))
  hidden <- hidden[!hidden %in% Filter(function(name) exists(name, caller), fresh)]
  scope <- if (length(hidden)) new.env(parent = caller) else caller
  lapply(hidden, function(name) {
    delayedAssign(name, assign.env = scope, if (is.null(kept[[name]])) {
      abort("model", enumerate(name), " belonged to the function that fitted the model, and is ",
            "not known here. Write the call out again.")
    } else {
      kept[[name]]
    })
  })
  scope
}
