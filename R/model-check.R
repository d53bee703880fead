# Checks the types of a model's parts, since it may come from a damaged file.
# The engine checks the packed trees as it reads them.

is_sound <- function(model) {
  coefs <- model[["coefs"]]
  (is.null(coefs) || is.numeric(coefs) && length(coefs) == 2L) &&
    (is.null(model[["classes"]]) || is.character(model[["classes"]])) &&
    is_sound_forest(unclass(model[["forest"]]))
}

# Classic forests and other format versions are judged where they are read.
is_sound_forest <- function(forest) {
  if (!has_known_version(forest)) {
    return(TRUE)
  }
  is.double(forest$ends) && length(forest$ends) > 0L &&
    is.logical(c(forest$missing, forest$sized)) && is_sound_schema(upgrade_forest(forest)$schema)
}

is_sound_schema <- function(schema) {
  is.list(schema) && is_flag(schema$named) && is_labels(schema$names) &&
    has_valid_missing_rules(schema) &&
    is_columns_record(schema) && (is.null(schema[["formula"]]) || is_recipe(schema[["formula"]])) &&
    (is.null(schema[["stored"]]) || is_list_of(schema[["stored"]], is.atomic))
}

has_valid_missing_rules <- function(schema) {
  fill_values <- schema[["fill_values"]]
  (is.null(schema[["rejects_empty_rows"]]) || is_flag(schema$rejects_empty_rows)) &&
    (is.null(fill_values) || is.double(fill_values) && length(fill_values) == length(schema$names))
}

is_labels <- function(value) {
  is.character(value) && !anyNA(value)
}

is_list_of <- function(value, is_element) {
  is.list(value) && all(vapply(value, is_element, NA))
}

is_columns_record <- function(schema) {
  described <- schema$described
  all(is.character(schema$kinds), is.double(schema$units), is.list(schema$levels),
      is.list(schema$unused), is.integer(schema$ncat), is.integer(described),
      lengths(schema[names(plain_record)]) == length(described)) &&
    all(schema$kinds %in% names(kind_words), is.finite(schema$units), !is.na(schema$ncat),
        !is.na(described), described >= 1L, described <= length(schema$names))
}

# `part` is a formula's recipe, or the response's part of it.
is_recipe <- function(recipe, part = recipe) {
  is.list(part) && is_labels(part$labels) && is_labels(part$inputs) &&
    (is.null(part$fixed) || is_labels(part$fixed)) &&
    (!length(part$calls) || has_sound_calls(recipe, part))
}

has_sound_calls <- function(recipe, part) {
  typed <- all(is.list(part$calls), is_labels(names(part$calls)), is.environment(recipe$env),
               is.list(recipe$prototypes), is.list(recipe$parts))
  typed && all(names(part$calls) %in% part$labels, vapply(part$calls, is.call, NA),
               lengths(recipe$prototypes) == 0L) &&
    (is.null(recipe$unstable) || is_labels(recipe$unstable)) &&
    (is.null(recipe$probes) || is_list_of(recipe$probes, is_probes))
}

is_probes <- function(probes) {
  is.null(probes) || is.list(probes) && is_list_of(probes$inputs, is.atomic) &&
    is_labels(names(probes$inputs)) && (is.double(probes$values) || is.character(probes$values))
}
