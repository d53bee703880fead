# The probes that a model stores for a term: inputs, and the values that the term gave them. They
# show whether a function or constant has changed since the fit. The inputs are synthetic, so that
# a saved model holds no training row.

# In standard deviations from the mean.
probe_offsets <- c(-2.17, -1.31, -0.73, -0.29, 0.11, 0.47, 1.03, 2.39)
probe_strings <- c("a", "B", "Ab cd", "10", "x-2.5", "2001-02-03", "a@b.example", "ZZ9 9ZZ")

# NULL if the term `call` cannot be computed for synthetic inputs.
create_probes <- function(call, inputs, env) {
  if (!all(vapply(inputs, is.atomic, NA))) {
    return(NULL)
  }
  inputs <- Map(create_probe_input, inputs, seq_along(inputs))
  values <- if (all(lengths(inputs) > 0L)) value_or_null(plain_values(eval(call, inputs, env)))
  if (!is.null(values)) list(inputs = inputs, values = values, is_synthetic = TRUE)
}

# A column of the same class as `column`. `shift` rotates it, so that two inputs differ.
create_probe_input <- function(column, shift) {
  if (is.matrix(column)) {
    columns <- lapply(seq_len(ncol(column)), function(index) {
      create_probe_input(column[, index], shift + index)
    })
    is_complete <- all(lengths(columns) > 0L)
    return(if (is_complete) `colnames<-`(do.call(cbind, columns), own_copy(colnames(column))))
  }
  prototype <- input_prototype(column)
  values <- if (is.null(prototype)) {
    NULL
  } else if (is.character(column)) {
    probe_strings
  } else if (is.factor(column)) {
    round(seq(1, nlevels(column), length.out = length(probe_offsets)))
  } else if (is.logical(column)) {
    c(TRUE, FALSE)
  } else {
    create_probe_numbers(as.double(unclass(column)))
  }
  if (length(values)) {
    values <- values[(seq_along(probe_offsets) + shift) %% length(values) + 1L]
    `attributes<-`(as.vector(values, typeof(column)), attributes(prototype))
  }
}

# Numbers within the range of `values`, from a coarsely rounded mean and standard deviation.
create_probe_numbers <- function(values) {
  values <- values[is.finite(values)]
  step <- 2^floor(log2(stats::sd(values)))
  if (!is.finite(step) || step == 0) {
    return(NULL)
  }
  numbers <- step * (round(2 * mean(values) / step) / 2 + probe_offsets * pi / 3)
  if (all(values == round(values))) {
    numbers <- round(numbers)
  }
  numbers[numbers >= min(values) & numbers <= max(values)]
}

# A factor's levels are stored with its prototype. If it has many, as an identifier has, and the
# terms `calls` use only its labels, then it is read as text and no levels are needed.
simplify_input <- function(column, name, calls, values, scope) {
  if (!is.factor(column) || nlevels(column) <= most_codes) {
    return(column)
  }
  text <- stats::setNames(list(as.character(column)), name)
  gives_same_values <- function(call, value) {
    !name %in% all.vars(call) ||
      isTRUE(value_or_null(identical(plain_values(eval(call, text, scope)), plain_values(value))))
  }
  if (all(unlist(Map(gives_same_values, calls, values)))) text[[1L]] else column
}
