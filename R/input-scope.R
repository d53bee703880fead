# Copies what a formula needs out of its environment, so that a model saves nothing else.
# The copy cannot be complete, so R/input-term-checks.R checks what terms compute from it.

# R saves these environments as references, not with their contents.
is_shared <- function(env) {
  identical(env, globalenv()) || identical(env, baseenv()) || identical(env, emptyenv()) ||
    isNamespace(env)
}

shared_parent <- function(env) {
  while (!is_shared(env)) {
    env <- parent.env(env)
  }
  env
}

# The `functions` and `variables` that a function or an expression takes from outside.
free_names <- function(code) {
  if (is.name(code)) {
    return(list(variables = as.character(code)))
  }
  if (!is.function(code)) {
    code <- as.function(list(code), baseenv())
  }
  suppressWarnings(codetools::findGlobals(code, merge = FALSE))
}

# The user's environment that defines `name`, or NULL if a package does or nothing does.
user_home <- function(name, env, mode) {
  while (!is_shared(env) || identical(env, globalenv())) {
    if (exists(name, env, mode = mode, inherits = FALSE)) {
      return(env)
    }
    if (identical(env, globalenv())) break
    env <- parent.env(env)
  }
  NULL
}

# A small environment in which `needs` mean what they do in `env`. `copies` maps the functions
# met so far to their new environments, because functions may call each other.
copy_scope <- function(needs, env, scope = new.env(parent = shared_parent(env)),
                       copies = utils::hashtab("address")) {
  modes <- rep(c("function", "any"), c(length(needs$functions), length(needs$variables)))
  names <- c(needs$functions, needs$variables)
  for (i in seq_along(names)) {
    home <- user_home(names[[i]], env, modes[[i]])
    # An argument that was never given has no value to keep.
    value <- if (!is.null(home)) value_or_null(list(home[[names[[i]]]]))
    if (length(value)) {
      assign(names[[i]], copy_value(value[[1L]], copies), envir = scope)
    }
  }
  scope
}

copy_value <- function(value, copies) {
  if (is.atomic(value) || is.data.frame(value)) {
    return(own_copy(value))
  }
  if (is.list(value) && !is.object(value)) {
    value[] <- lapply(value, copy_value, copies)
  }
  if (typeof(value) != "closure" || isS4(value) || isNamespace(environment(value))) {
    return(value)
  }
  copy <- inline_summaries(utils::removeSource(value))
  scope <- utils::gethash(copies, value)
  if (is.null(scope)) {
    scope <- scope_with_dots(value)
    utils::sethash(copies, value, scope)
    copy_scope(free_names(copy), environment(value), scope, copies)
  }
  environment(copy) <- scope
  copy
}

# These have no side effects, so they can be evaluated when the model is fitted.
summary_functions <- c("$", "[[", "[", "(", "+", "-", "*", "/", "^", "==", "c", "log", "sqrt",
                       "mean", "median", "sd", "var", "mad", "IQR", "quantile", "min", "max",
                       "range", "sum", "length", "nrow", "levels", "::", "base", "stats")

# Replaces each summary of the user's data in the body of `fun`, such as `mean(train$u)`, with its
# value. Otherwise the copy of `fun` would need a copy of all of `train`.
inline_summaries <- function(fun) {
  env <- environment(fun)
  is_data <- function(name) {
    home <- user_home(name, env, "any")
    value <- if (!is.null(home)) value_or_null(home[[name]])
    is.data.frame(value) || is.atomic(value) && length(value) > 1L
  }
  variables <- free_names(fun)$variables
  data_names <- Filter(is_data, variables)
  is_pure <- function(name) name %in% summary_functions && is.null(user_home(name, env, "function"))
  rewrite <- function(code) {
    has_own_scope <- operator(code) %in% c("function", "~", "quote", "with", "<<-")
    if (has_own_scope || !any(data_names %in% all.vars(code))) {
      return(code)
    }
    needs <- free_names(code)
    # `free_names()` omits the names on either side of `::`.
    callees <- c(needs$functions, without(all.names(code), all.vars(code)))
    is_summary <- all(needs$variables %in% variables, vapply(callees, is_pure, NA))
    value <- if (is_summary) value_or_null(eval(code, env))
    if (is.atomic(value) && length(value)) {
      return(own_copy(value))
    }
    for (index in which(vapply(as.list(code), is.call, NA))) {
      code[[index]] <- rewrite(code[[index]])
    }
    code
  }
  if (length(data_names) && is.call(body(fun))) {
    fun <- `attributes<-`(`body<-`(fun, env, rewrite(body(fun))), attributes(fun))
  }
  fun
}

# A new environment for a function, empty but for any `...` that it has from the one that made it.
scope_with_dots <- function(fun) {
  borrows <- "..." %in% without(all.names(body(fun)), names(formals(fun)))
  dots <- if (borrows) value_or_null(eval(quote(list(...)), environment(fun)))
  frame <- as.function(alist(... = , environment()), shared_parent(environment(fun)))
  do.call(frame, as.list(dots), quote = TRUE, envir = baseenv())
}
