# Reads a formula's variables and builds its terms object. `stats::terms()` takes quadratic time
# and overflows the stack on wide data, so it is asked only where its algebra is needed.

# Returns the variables' `labels` in order, the `calls` among them by label, and the names that
# were `removed`. `dot` holds the column names that `.` stands for.
formula_variables <- function(side, dot) {
  if (identical(side, quote(.)) && !is.null(dot)) {
    return(list(labels = unique(dot), calls = list(), removed = character()))
  }
  found <- read_sum(side, dot)
  labels <- unique(found$main)
  if (found$crossed && length(found$removed)) {
    labels <- among(unique(c(labels, found$removed)), variables_by_terms(side, dot))
  }
  list(labels = labels, calls = found$calls[among(labels, names(found$calls))],
       removed = without(found$removed, names(found$calls)))
}

operator <- function(expr) {
  if (is.call(expr) && is.name(expr[[1L]])) as.character(expr[[1L]]) else ""
}

# The variables that stay (`main`) or are `removed`, and whether any are `crossed` in interactions.
new_reading <- function(main = NULL, calls = list()) {
  list(main = main, calls = calls, removed = NULL, crossed = FALSE)
}

# A pasted formula nests as deep as it is long, so its spine is walked in a loop.
read_sum <- function(expr, dot) {
  pieces <- list()
  minus <- logical()
  count <- 0L
  while (!is.null(expr)) {
    count <- count + 1L
    sign <- operator(expr)
    minus[[count]] <- sign == "-"
    if (sign == "+" || sign == "-") {
      pieces[count] <- list(expr[[length(expr)]])
      expr <- if (length(expr) == 3L) expr[[2L]]
    } else {
      pieces[count] <- list(expr)
      expr <- NULL
    }
  }
  pieces <- rev(pieces)
  minus <- rev(minus)
  simple <- vapply(pieces, is.name, NA)
  main <- vector("list", count)
  main[simple] <- lapply(pieces[simple], as.character)
  found <- new_reading()
  for (i in which(!simple | main %in% ".")) {
    piece <- read_piece(pieces[[i]], dot)
    main[i] <- list(piece$main)
    found <- merge_readings(found, piece)
  }
  labels <- as.character(unlist(main))
  if (any(minus)) {
    # A variable stays if it is added after the last time that it is taken away.
    taken <- rep(minus, lengths(main))
    last_taken <- rev(which(taken))[match(labels, rev(labels[taken]))]
    found$removed <- c(found$removed, labels[taken])
    labels <- labels[is.na(last_taken) | seq_along(labels) > last_taken]
  }
  found["main"] <- list(labels)
  found
}

merge_readings <- function(a, b) {
  list(main = c(a$main, b$main), calls = c(a$calls, b$calls), removed = c(a$removed, b$removed),
       crossed = a$crossed || b$crossed)
}

read_piece <- function(expr, dot) {
  if (identical(expr, quote(.))) {
    if (is.null(dot)) {
      abort("argument", "`.` in the formula needs a data frame as `data`.")
    }
    return(new_reading(dot))
  }
  if (!is.language(expr)) {
    if (!is_number(expr) || !expr %in% 0:1) {
      abort("argument", "The formula has the constant ", enumerate(deparse1(expr)),
            " as a term. Write a column's name bare, or in backticks.")
    }
    return(new_reading())
  }
  switch(operator(expr),
    "(" = read_sum(expr[[2L]], dot),
    "+" = , "-" = read_sum(expr, dot),
    "*" = , ":" = , "/" = , "%in%" = , "^" = {
      sides <- lapply(as.list(expr)[if (operator(expr) == "^") 2L else 2:3], read_sum, dot)
      replace(Reduce(merge_readings, sides), "crossed", TRUE)
    },
    read_variables(list(expr))
  )
}

read_variables <- function(exprs) {
  labels <- vapply(exprs, variable_label, "")
  names(exprs) <- labels
  new_reading(labels, exprs[vapply(exprs, is.call, NA)])
}

variable_label <- function(expr) {
  if (is.name(expr)) as.character(expr) else deparse1(expr, backtick = TRUE)
}

# `-` beside an interaction needs the whole algebra of formulas. The columns that the formula does
# not name all fare alike, so two of them stand for the rest.
variables_by_terms <- function(side, dot) {
  others <- without(dot, all.vars(side))
  shown <- c(without(dot, others), utils::head(others, 2L))
  columns <- new_frame(rep(list(logical()), length(shown)), shown, 0L)
  terms <- with_context(stats::terms(stats::as.formula(call("~", side)), data = columns),
                        "argument", "The formula cannot be read")
  factors <- attr(terms, "factors")
  variables <- as.list(attr(terms, "variables"))[-1L]
  labels <- vapply(variables[if (length(factors)) rowSums(factors) > 0L], variable_label, "")
  c(labels, if (any(others %in% labels)) others)
}

has_dot <- function(expr) {
  "." %in% all.names(expr)
}

# `a + b + ...`. A long sum is a sum of shorter ones, as R cannot print or save deep calls.
sum_of <- function(variables) {
  if (length(variables) > 1000L) {
    return(sum_of(lapply(split(variables, (seq_along(variables) - 1L) %/% 1000L), sum_of)))
  }
  sum <- variables[[1L]]
  for (variable in variables[-1L]) {
    sum <- call("+", sum, variable)
  }
  sum
}

# A compiled loop beats `lapply()` on wide data.
as_names <- function(labels) {
  names <- vector("list", length(labels))
  for (j in seq_along(labels)) {
    names[[j]] <- as.vector(labels[[j]], "symbol")
  }
  names
}

# Past this many predictors a `.` stays in the formula, which has no "factors" matrix.
most_spelt_out <- 200L
# Past this many plain columns its variables are `.` too, as their symbols take long to make.
most_listed <- 10000L

# The terms of `response ~ a + b + ...`. `model` is from `read_formula()`, and has `columns`.
new_terms <- function(formula, model, predvars, columns, env) {
  labels <- model$labels
  calls <- model$calls
  has_response <- length(formula) == 3L
  computed <- match(names(calls), labels)
  dotted <- length(labels) > most_listed && all(computed <= has_response)
  variables <- as_names(if (dotted) c(labels[seq_len(has_response)], ".") else labels)
  variables[computed] <- calls
  listed <- replayed <- as.call(c(quote(list), variables))
  if (length(computed)) {
    replayed[computed + 1L] <- predvars
  }
  quoted <- labels
  odd <- !validEnc(labels) | make.names(enc2utf8(labels)) != labels
  odd[computed] <- FALSE
  if (any(odd)) {
    quoted[odd] <- encodeString(labels[odd], quote = "`")
  }
  predictors <- seq_along(labels) > has_response

  narrow <- sum(predictors) <= most_spelt_out
  side <- formula[[length(formula)]]
  if (narrow || !"." %in% model$named || !is.null(model$cluster_variable)) {
    side <- sum_of(if (dotted) as_names(labels[predictors]) else variables[predictors])
  }
  factors <- NULL
  if (narrow) {
    shape <- c(length(labels), sum(predictors))
    factors <- +(.row(shape) == .col(shape) + has_response)
    dimnames(factors) <- list(quoted, quoted[predictors])
  }
  classes <- rep("numeric", length(labels))
  special <- special_columns(list(columns = columns, rows = NROW(columns[[1L]])))
  if (length(special)) {
    classes[special] <- vapply(columns[special], stats::.MFclass, "")
  }
  names(classes) <- labels
  terms <- if (has_response) call("~", variables[[1L]], side) else call("~", side)
  attributes(terms) <- list(
    variables = listed, factors = factors,
    term.labels = quoted[predictors], order = rep(1L, sum(predictors)), intercept = 0L,
    response = as.integer(has_response), class = c("terms", "formula"), .Environment = env,
    predvars = replayed, dataClasses = classes
  )
  terms
}
