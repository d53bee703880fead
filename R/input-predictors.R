#' Data that rforest accepts
#'
#' Fitting, `xtest`, `predict()` and the explainers all read data in the same way.
#' The model remembers what each column was, and new data are matched to that.
#'
#' @section Columns:
#' Predictors come as a data frame (tibbles and data tables too), a matrix or a
#' vector. A matrix or data frame column `m` gives predictors `m.1`, `m.2` and so
#' on, or `m.a` for its column `a`.
#'
#' A sparse matrix of the Matrix package, given as `x` and not through a formula, stays
#' sparse, and gives the same forest as its dense copy. If at most 2 % of the cells are
#' not zero, time and memory follow those cells alone.
#'
#' | column | treated as |
#' |---|---|
#' | numbers, logicals, 64-bit integers | numbers; `Inf` is allowed |
#' | dates, date-times, durations | numbers, in the units of the training data |
#' | ordered factor | numbers, in the order of its levels |
#' | factor, text | categories, with no limit on their number |
#' | labelled (haven) | categories if every value has a label, otherwise numbers |
#'
#' A response of categories, ordered or not, or of logicals means classification.
#' Classes without rows are dropped. Any other response means regression.
#'
#' @section Measurements read as text:
#' Text and factors are categories. Labels that differ only in Unicode normal form, in the
#' kind of space, or in the spaces around them are one level. There are two checks, for
#' predictors and the response alike.
#'
#' Numbers with a missing-value marker, such as `"n/a"`, `"?"`, `"-"` or `"#DIV/0!"`, are an
#' error for text and a warning for a factor, however few they are. `"unknown"`, and `"none"`
#' among over 20 numbers, give only a warning.
#'
#' For the second check, leave aside the labels that have no digit or start with a word.
#' If more than 20 remain and all are numbers (such as `"1,5"`, `" 12"` or
#' `"70 kg"`), the column was probably read wrongly. That is an error for text and a
#' warning for a factor. If all are dates, it is a warning.
#'
#' Codes pass: a column of digits alone, whole numbers with leading zeros, or, without a
#' marker, whole numbers of one length, four digits or more. So does an ordered factor, or
#' a factor wrapped in [I()].
#'
#' @section Missing values:
#' `NA`, `NaN`, and haven's tagged and user-defined missing values are missing. Blank
#' text is a category, except in a response that is not a factor. So is the level
#' that [addNA()] gives a predictor. By default a fit refuses missing values.
#' `na.action = na.pass` keeps them in the predictors, `na.omit` drops their rows, and
#' `na.roughfix` fills them in. Columns that the model does not use play no part.
#'
#' | `na.action` of the fit | a new row with missing predictors |
#' |---|---|
#' | `na.pass` | follows the side that each split learnt for missing values |
#' | `na.roughfix` | is filled with the training medians and modes |
#' | any other | is predicted as `NA` |
#'
#' A row in which every predictor is missing is predicted as `NA`, unless training had such
#' rows. In `xtest` it is then not scored.
#'
#' @section New data:
#' * Columns are matched by name, and others are ignored. Where either side has no
#'   names, they are matched by position and must be equal in number. A named vector
#'   is one row.
#' * Categories are matched by label, whatever their order, encoding or class. A haven
#'   column that has lost its labels is matched by its values.
#' * At a split, a level that no training row had goes to the heavier child. A level
#'   of an ordered factor keeps its rank instead.
#' * A label that training did not even declare also goes to the heavier child (in an
#'   ordered factor, where a missing value would go), and the call gives one warning of
#'   class `rforest_warning_unseen`. It is an error if it differs from a training label
#'   only in case, unless some training labels differ in that way themselves.
#' * Times and durations are converted to the training units. A date is midnight UTC.
#' * A column that has changed its meaning, as from numbers to text, is an error.
#'
#' @section Formulas:
#' Variables and `subset` are looked up in `data` and then in the formula's environment,
#' as in [lm()]. So are `weights`, `frequencies`, `strata` and `groups` if they use a column; they
#' have a value for each row of `data`, or for each row that is kept. Trees find interactions
#' themselves, so `a * b` and `a:b` mean `a + b`.
#'
#' `cluster(id)` means `groups = id`, and the model's call shows it that way. `id` is then not
#' part of `.`, and new data do not need it. `offset()` and survival's other specials, such as
#' `strata()`, `tt()`, `frailty()`, `ridge()` and `pspline()`, are refused.
#'
#' Terms such as `log(u)`, `poly(v, 2)` and `I(u - mean(u))` are computed again for new
#' data, with the training coefficients and means. Whatever had a value for each training
#' row must be a column of the new data. The model keeps a copy of your own functions and
#' constants that the formula uses, and each term's values for a few synthetic inputs.
#' A term is an error in new data if it no longer gives those values, or if a row's value
#' depends on other rows, as in `rank(u)`.
#'
#' The model does not keep the formula's environment. In [formula()] and [update()], the
#' caller's takes its place, but a global never replaces a variable that was local.
#'
#' @section What a model stores:
#' A model stores no unused column and no row of predictors, however it was called. It does
#' store the labels of categories, and whatever a term needs for new rows: `max(u)` in
#' `I(u / max(u))`, a spline's knots, or an object of yours that a term uses. It also has the
#' responses, the row names and the out-of-bag results, which [stripForest()] drops.
#'
#' Data that reach the call by value, as through [do.call()], appear there as `<not stored>`.
#' Pass them again to [update()] or [grow()].
#'
#' @seealso [rforest-conditions]
#' @name rforest-data
NULL

# The schema has, for each predictor, its name, kind, unit, levels, unused levels and `ncat`.
# For haven's columns it also has the values `stored` behind the levels, by name.
learn_predictors <- function(x, allow_missing = FALSE, name = "x") {
  table <- as_table(x, name)
  special <- integer()
  if (is.list(table$columns)) {
    special <- special_columns(table)
    flat <- if (length(special)) flatten_table(table, name, special) else table
    if (!identical(flat, table)) {
      table <- flat
      special <- special_columns(table)
    }
  }
  count <- length(table$names)
  if (count == 0L || table$rows == 0L) {
    abort("argument", "`", name, "` has no ", if (count) "rows" else "predictors", ".")
  }
  check_distinct(table$names, name)

  values <- table$columns
  schema <- plain_schema(table$names, table$named)
  if (is.logical(values)) {
    schema$kinds[] <- "logical"
  }
  for (j in special) {
    delayedAssign("what", column_title(table$names[[j]], name))
    column <- base_column(values[[j]], what)
    schema$kinds[[j]] <- column_kind(column)
    if (is_text(column)) {
      learnt <- learn_labels(column, what)
      stored <- attr(levels(column), "stored")
      if (length(stored) && length(stored) == length(learnt$levels)) {
        schema$stored[table$names[[j]]] <- list(stored)
      }
      column <- learnt$codes
      schema$levels[[j]] <- learnt$levels
      if (schema$kinds[[j]] == "category") {
        schema$ncat[[j]] <- length(learnt$levels)
        schema$unused[[j]] <- learnt$unused
      }
    } else {
      schema$units[[j]] <- column_unit(column)
    }
    values[[j]] <- column
  }
  if (is.list(values)) {
    check_lengths(lengths(values[special]), table$rows, table$names[special])
  }
  if (!allow_missing && any_missing(values)) {
    abort_missing(values, table$names, name, schema$levels, training_missing_advice)
  }
  row_names <- if (!is.null(table$row_names)) table_row_names(table)
  list(values = values, rows = table$rows, row_names = row_names, schema = schema)
}

training_missing_advice <- paste(
  " Use `na.action = na.pass` to let each split learn where they go, or `na.action = na.omit` to",
  "drop their rows."
)

# `na.action = na.omit` drops only training rows.
test_missing_advice <- paste(
  " Remove those rows, or fit with `na.action = na.pass`, which predicts rows that have some",
  "missing values."
)

abort_missing <- function(values, names, name, levels = list(NULL), advice = test_missing_advice) {
  if (is_sparse(values)) {
    abort("missing", "`", name, "` has missing values in ",
          enumerate(names[unique(sparse_gaps(values)$columns)]), ".", advice)
  }
  columns <- column_list(values)
  holed <- vapply(columns, anyNA, NA)
  blank <- function(column, levels) is.na(column) | unclass(column) %in% which(levels == "")
  empty <- if (all(holed | vapply(levels, is.element, NA, el = ""))) {
    which(Reduce(`&`, Map(blank, columns, levels)))
  }
  void <- names[holed][vapply(columns[holed], function(column) all(is.na(column)), NA)]
  abort("missing", "`", name, "` has missing values in ", enumerate(names[holed]), ".",
        if (length(empty)) paste0(" These rows are empty: ", enumerate(empty, ""), "."),
        if (length(void)) paste0(" These columns are empty, so drop them: ", enumerate(void), "."),
        advice)
}

encode_predictors <- function(schema, newdata, name = "newdata") {
  apply_missing_rules(with_one_unseen_warning(encode_table(schema, newdata, name)), schema)
}

encode_table <- function(schema, newdata, name) {
  recipe <- schema[["formula"]]
  table <- as_new_table(newdata, if (is.null(recipe)) schema$names else recipe$inputs, name)
  if (length(recipe$calls)) {
    table <- formula_table(recipe, table, name)
    if (table$rows == 0L) {
      empty <- rep(list(double()), length(schema$names))
      return(list(values = empty, rows = 0L, row_names = character()))
    }
  }
  table <- select_predictors(table, schema, name)
  values <- table$columns
  special <- which(schema$kinds != "number")
  if (is.list(values)) {
    special <- c(special, without(table$special, special))
  } else if (length(special) && !(is.logical(values) && all(schema$kinds == "logical"))) {
    values <- split_matrix(values)
  } else {
    special <- integer()
  }
  for (j in special) {
    delayedAssign("what", column_title(schema$names[[j]], name))
    values[[j]] <- if (is.null(schema$levels[[j]])) {
      encode_numbers(values[[j]], schema$kinds[[j]], schema$units[[j]], what)
    } else {
      encode_labels(values[[j]], schema$levels[[j]], schema$kinds[[j]] == "ordered", what,
                    schema[["stored"]][[schema$names[[j]]]])
    }
  }
  if (length(special)) {
    check_lengths(lengths(values[special]), table$rows, schema$names[special])
  }
  list(values = values, rows = table$rows, row_names = table_row_names(table))
}

# A vector is one row, unless the model has one column and the vector does not name it.
as_new_table <- function(newdata, wanted, name) {
  if (is_column(newdata) && (length(wanted) > 1L || any(wanted %in% setdiff(names(newdata), 1L)))) {
    newdata <- as.list(newdata)
  }
  table <- as_table(newdata, name, wanted)
  if (is.list(newdata) && !is.object(newdata) && any(table$names %in% wanted)) {
    table$rows <- NROW(table$columns[[which.max(table$names %in% wanted)]])
  }
  table
}

# Leaves the table with the schema's columns, in the schema's order, and says which are `special`.
select_predictors <- function(table, schema, name) {
  wanted <- schema$names
  by_name <- schema$named && table$named
  if (is.list(table$columns)) {
    table$special <- special_columns(table)
    nested <- nested_columns(table, table$special)
    if (length(nested)) {
      used <- if (by_name) used_nests(table, nested, wanted) else nested
      table <- flatten_table(table, name, used)
      table$special <- special_columns(table)
    }
  }
  if (!by_name && length(table$names) != length(wanted)) {
    abort("column", "`", name, "` has ", length(table$names), " columns, but the model has ",
          length(wanted), ". Without names, columns are matched by position.")
  }
  if (by_name && !identical(table$names, wanted)) {
    at <- find_columns(table, wanted, name)
    columns <- table$columns
    table$columns <- if (is.list(columns)) columns[at] else columns[, at, drop = FALSE]
    table$special <- which(at %in% table$special)
  }
  table
}

# Those of the `nested` columns that may hold `wanted` predictors.
used_nests <- function(table, nested, wanted) {
  holds <- function(name) any(wanted == name | startsWith(wanted, paste0(name, ".")))
  nested[vapply(table$names[nested], holds, NA)]
}
