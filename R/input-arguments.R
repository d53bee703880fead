# Checks of single arguments. Each returns the value in its plain form.

is_number <- function(value) {
  is.numeric(value) && length(value) == 1L && !is.na(value)
}

is_flag <- function(value) {
  is.logical(value) && length(value) == 1L && !is.na(value)
}

check_flag <- function(value, name) {
  if (is.character(value)) {
    value <- as.logical(value)
  }
  single <- (is.logical(value) || is.numeric(value)) && length(value) == 1L && !is.na(value)
  if (!single || value != 0 && value != 1) {
    abort("argument", "`", name, "` must be TRUE or FALSE.")
  }
  value[[1L]] == 1
}

# Fractions are cut off, because scripts pass values such as `nrow(x) / 3`.
check_count <- function(value, name, least = 1, most = .Machine$integer.max) {
  if (!is_number(value) || value < least || value > most) {
    abort("argument", "`", name, "` must be one number from ", least, " to ",
          format(most, big.mark = ",", scientific = FALSE), ".")
  }
  floor(as.double(value))
}

check_choice <- function(value, name, choices) {
  single <- is.character(value) && length(value) == 1L && validEnc(value)
  found <- if (single) pmatch(tolower(value), tolower(choices)) else NA
  if (is.na(found)) {
    abort("argument", "`", name, "` must be one of ", enumerate(choices, "\"", Inf), ".")
  }
  choices[[found]]
}

check_model <- function(model, name) {
  if (!inherits(model, "randomForest") || !is.list(model)) {
    abort("argument", "`", name, "` must be a forest, as returned by `rforest()`.")
  }
  if (!is_sound(unclass(model))) {
    abort_damaged()
  }
  model
}

# A message that names the arguments in `...`, and those of `fun` that they resemble.
unknown_arguments <- function(fun, ...) {
  unknown_names(setdiff(...names(), c("", NA)), setdiff(names(formals(fun)), "..."))
}

unknown_names <- function(given, known, misspelt = given) {
  if (!length(given)) {
    return("There are more unnamed arguments than the function takes.")
  }
  near <- near_names(misspelt, known)
  paste0("There is no argument ", enumerate(given), ".",
         if (length(near)) paste0(" Did you mean ", enumerate(near), "?"))
}

near_names <- function(given, known) {
  known[colSums(utils::adist(given, known, ignore.case = TRUE) <= nchar(given) / 3) > 0L]
}

# Numbers for each class or stratum in `levels`, by name if they have names. `all_levels` may also
# hold levels that no row has.
check_per_level <- function(value, name, levels, all_levels = levels, each = "class") {
  if (!is.numeric(value) || !all(is.finite(value))) {
    abort("argument", "`", name, "` must be numbers, one for each ", each, ".")
  }
  labels <- names(value)
  if (is.null(labels)) {
    labels <- if (length(value) == length(all_levels)) all_levels else levels
  }
  # A name may spell a level in another Unicode form.
  indices <- match_labels(labels, levels, NULL)
  labels[!is.na(indices)] <- levels[indices[!is.na(indices)]]
  if (length(labels) != length(value) || anyDuplicated(labels) || !all(levels %in% labels) ||
        !all(labels %in% c(levels, all_levels))) {
    abort("argument", "`", name, "` must have one value for each ", each, ": ",
          enumerate(levels, "\""), ". It has ",
          if (is.null(names(value))) length(value) else enumerate(labels, "\""), ".")
  }
  as.double(value)[match(levels, labels)]
}

check_classes_only <- function(value, name, classic = FALSE) {
  if (!is.null(value)) {
    slip(classic, "`", name, "` applies to classes, but the response has none.")
  }
}

check_cutoff <- function(cutoff, classes, all_classes = classes) {
  cutoff <- check_per_level(cutoff, "cutoff", classes, all_classes)
  if (any(cutoff <= 0) || sum(cutoff) > 1 + 1e-8) {
    abort("argument", "`cutoff` must be positive, with a sum of at most 1.")
  }
  cutoff
}

check_weights <- function(weights, name, rows) {
  weights <- check_row_numbers(weights, name, rows)
  weights / max(weights)
}

check_row_numbers <- function(weights, name, rows) {
  if (!(is.numeric(weights) || is.logical(weights)) || length(weights) != rows) {
    abort("argument", "`", name, "` must be a number for each of the ", rows, " rows.")
  }
  weights <- as.double(base_column(c(weights), enumerate(name)))
  if (!all(is.finite(weights)) || any(weights < 0) || !any(weights > 0)) {
    abort("argument", "`", name, "` must be finite and not negative, and not all zero.")
  }
  weights
}
