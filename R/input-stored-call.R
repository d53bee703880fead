# The call that a model stores. `do.call()` and `bquote()` put values where a typed call has
# expressions, so each argument that may hold data is replaced by a placeholder.

unstored_argument <- as.name("<not stored>")

# The arguments whose values may be vectors without being data.
vector_parameters <- c("classwt", "cutoff", "sampsize", "split.select.weights",
                       "always.split.variables")

# The call under its generic's name, without data or environments.
user_call <- function(call, classic) {
  call[[1L]] <- if (classic) quote(randomForest) else quote(rforest)
  for (index in seq_along(call)[-1L]) {
    if (!is_scalar_or_name(call[[index]])) {
      call[[index]] <- get_stored_argument(call[[index]], c(names(call)[index], "")[[1L]])
    }
  }
  call
}

is_scalar_or_name <- function(value) {
  is.name(value) || is.null(value) || is.atomic(value) && length(value) <= 1L
}

get_stored_argument <- function(value, name) {
  if (name == "formula" && is.call(value) && operator(value) == "~") {
    return(`attributes<-`(value, NULL))
  }
  if (is.atomic(value) && !is.na(pmatch(name, vector_parameters))) {
    return(value)
  }
  if (is.function(value)) {
    copy <- copy_value(value, utils::hashtab("address"))
    is_self_contained <- is.primitive(copy) || is_shared(environment(copy)) ||
      !length(environment(copy))
    return(if (is_self_contained) copy else unstored_argument)
  }
  stripped <- strip_expression(value)
  if (is.null(stripped)) unstored_argument else stripped
}

# The call `code` without the environments of its formulas and quosures, or NULL if it contains a
# value other than a scalar or a package's function.
strip_expression <- function(code) {
  if (!is.call(code)) {
    is_package_function <- is.primitive(code) || is.function(code) && isNamespace(environment(code))
    return(if (is_package_function) code)
  }
  attributes(code) <- NULL
  parts <- as.list(code)
  # The other parts of a function definition are its formals and its source reference.
  is_definition <- operator(code) == "function"
  for (index in if (is_definition) 3L else seq_along(parts)) {
    if (!is_scalar_or_name(parts[[index]])) {
      parts[index] <- list(strip_expression(parts[[index]]))
      if (is.null(parts[[index]])) {
        return(NULL)
      }
    }
  }
  as.call(if (is_definition) parts[1:3] else parts)
}

get_unstored_names <- function(call) {
  names(Filter(function(argument) identical(argument, unstored_argument), as.list(call)))
}

# Those of the arguments `supplied` to `grow()` that `call` does not store. `grow()` has its own
# parameter `x`, so `data` stands for the predictors.
match_unstored_arguments <- function(supplied, call) {
  unstored <- get_unstored_names(call)
  if ("x" %in% unstored && "data" %in% names(supplied)) {
    names(supplied)[names(supplied) == "data"] <- "x"
  }
  as.list(supplied)[among(unstored, names(supplied))]
}

# `caller_name` is the function that is about to evaluate `call`.
check_stored_arguments <- function(call, caller_name) {
  unstored <- without(get_unstored_names(call), "")
  if (length(unstored)) {
    abort("model", "The model does not store ", enumerate(unstored), ", which its call received ",
          "by value, as from `do.call()`. Pass ", if (length(unstored) > 1L) "them" else "it",
          " to `", caller_name, "()` by name",
          if (caller_name == "grow" && "x" %in% unstored) ", with `x` as `data`", ".")
  }
  call
}
