# The response: a plain double vector for regression, a factor for classification, or a `Surv`.

learn_response <- function(y, name = "y") {
  delayedAssign("what", response_title(name))
  if (inherits(y, "Surv")) {
    return(check_any_event(learn_survival(check_known_status(y, what), what), what))
  }
  y <- base_column(response_column(y, what), what)
  if (is.logical(y)) {
    y <- factor(y)
  }
  if (!is_text(y)) {
    return(check_response(own_copy(as.double(unclass(y))), what))
  }
  learnt <- learn_labels(if (is.factor(y)) y else blank_to_na(y), what)
  used <- without(which(!is.na(learnt$levels)), learnt$unused)
  codes <- check_response(match(learnt$codes, used), what)
  if (length(used) < 2L) {
    abort("column", what, " has only the class ", enumerate(learnt$levels[used], "\""),
          ". Classification needs at least two.")
  }
  new_classes(codes, learnt$levels[used], is.ordered(y))
}

# The `kind` and `unit` of a response of times or durations, and NULL for any other.
response_meaning <- function(y) {
  y <- base_column(response_column(y, "The response"), "The response")
  kind <- column_kind(y)
  if (kind %in% c("time", "duration")) list(kind = kind, unit = column_unit(y))
}

# A random split can leave all of a rare class among the `held_out` rows. It then becomes a level
# after those of training.
encode_response <- function(y_train, y, rows, name = "ytest", meaning = NULL, held_out = FALSE) {
  delayedAssign("what", response_title(name))
  if (inherits(y_train, "Surv")) {
    if (!inherits(y, "Surv")) {
      abort("column", what, " must be a `Surv`, as in training.")
    }
    check_response_length(y, rows, name)
    return(learn_survival(check_known_status(y, what), what))
  }
  y <- response_column(y, what)
  check_response_length(y, rows, name)
  if (is.factor(y_train)) {
    found <- match_column(y, levels(y_train), what)
    codes <- check_response(found$codes, what)
    if (length(found$unseen)) {
      if (!held_out || all(codes > nlevels(y_train))) {
        abort("column", unseen_in(found$unseen, what), " The classes are ",
              enumerate(levels(y_train), "\""), ".")
      }
      warn(unseen_in(found$unseen, what), " Those rows count as errors.")
    }
    return(new_classes(codes, c(levels(y_train), found$unseen), is.ordered(y_train)))
  }
  if (is.null(meaning)) {
    meaning <- list(kind = "number", unit = 1)
  }
  y <- encode_numbers(y, meaning$kind, meaning$unit, what)
  check_response(own_copy(as.double(unclass(y))), what)
}

response_names <- function(y) {
  if (is.atomic(y) && is.null(dim(y))) own_copy(names(y))
}

response_title <- function(name) {
  paste0("The response ", enumerate(name))
}

response_column <- function(y, what) {
  if (length(dim(y)) > 1L) {
    if (length(dim(y)) > 2L || ncol(y) != 1L) {
      abort("column", what, " must be one column, not ", prod(dim(y)[-1L]), ".")
    }
    return(response_column(column_list(as_table(y, "y")$columns)[[1L]], what))
  }
  if (is.null(y)) {
    abort("column", what, " is NULL. Check the column's name.")
  }
  y
}

check_response_length <- function(y, rows, name) {
  if (NROW(y) != rows) {
    abort("argument", "`", name, "` has ", NROW(y), " values, but the predictors have ", rows,
          " rows.")
  }
}

check_response <- function(y, what) {
  if (anyNA(y)) {
    abort("missing", what, " is missing in rows ", enumerate(which(is.na(y)), ""),
          ". Drop these rows. For training rows, `na.action = na.omit` does that.")
  }
  if (any(is.infinite(y))) {
    abort("column", what, " is infinite in rows ", enumerate(which(is.infinite(y)), ""), ".")
  }
  y
}

new_classes <- function(codes, levels, ordered) {
  attributes(codes) <- list(levels = levels, class = c(if (ordered) "ordered", "factor"))
  codes
}
