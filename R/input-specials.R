# Formula terms that other modelling functions treat specially. None may become a predictor.

frailty_advice <- "For rows that belong to one subject or site, write `cluster(id)`."
penalty_advice <- "Use its variables as ordinary predictors: trees need no penalty or spline basis."

unsupported_specials <- c(
  offset = paste(
    "For a count with `offset(log(exposure))`, fit the rate `count / exposure` with",
    "`weights = exposure`, and multiply the predictions by the exposure. For an offset `o` on the",
    "scale of a numeric response, fit `I(y - o)` and add `o` to the predictions. For classes or",
    "survival, use it as an ordinary predictor."
  ),
  strata = "Use its variables as ordinary predictors: each leaf has its own hazard.",
  tt = "Use its variable as an ordinary predictor: trees do not assume proportional hazards.",
  frailty = frailty_advice, frailty.gamma = frailty_advice, frailty.gaussian = frailty_advice,
  frailty.t = frailty_advice, ridge = penalty_advice, pspline = penalty_advice,
  ratetable = "rforest does not fit relative survival."
)

# The name of the special that `term` calls, or "". A function that the user defined in `env` is
# not a special, except for `tt`, which survival expects the user to define.
get_special_name <- function(term, env) {
  callee <- term[[1L]]
  is_qualified <- operator(callee) %in% c("::", ":::") &&
    as.character(callee[[2L]]) %in% c("survival", "stats")
  name <- if (is_qualified) as.character(callee[[3L]]) else operator(term)
  is_special <- name %in% c("cluster", names(unsupported_specials)) &&
    (is_qualified || name == "tt" || is.null(user_home(name, env, "function")))
  if (is_special) name else ""
}

# The `cluster()` term among the named list `calls`, as a list of length 0 or 1.
find_cluster_term <- function(calls, env) {
  specials <- vapply(calls, get_special_name, "", env)
  for (label in names(specials)[specials %in% names(unsupported_specials)]) {
    abort("argument", "A forest cannot use `", specials[[label]], "()`, as in the term ",
          enumerate(label), ". ", unsupported_specials[[specials[[label]]]])
  }
  term <- calls[specials == "cluster"]
  if (length(term) > 1L || any(lengths(term) != 2L)) {
    abort("argument", "The formula may have one `cluster()` term with one argument, not ",
          enumerate(names(term)), ".")
  }
  term
}

# Rewrites `cluster(id)` in a model's call as `groups = id`, which is where `update()` and
# `importanceTest()` look for it. `frame` is the result of `formula_data()`.
move_cluster_term <- function(call, frame) {
  if (!is.null(frame[["cluster_variable"]])) {
    call$formula <- expand_formula(frame$terms)
    call$groups <- frame$cluster_variable
  }
  call
}

# Adds the values of `cluster_variable`, unless it is NULL, to the evaluated `extras`.
add_cluster_groups <- function(extras, cluster_variable, table, env) {
  if (is.null(cluster_variable)) {
    return(extras)
  }
  if (!is.null(extras[["groups"]])) {
    abort("argument", "`cluster()` in the formula sets `groups`. Supply only one of them.")
  }
  c(extras, evaluate_extras(list(groups = cluster_variable), table, env, NULL))
}
