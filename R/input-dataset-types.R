# The column types that hold the values of all of a dataset's files. arrow takes the types of the
# first file, and casts the other files to them even where that rounds.

widen_schema <- function(schema, source) {
  files <- Filter(function(fragment) !is.null(fragment$schema), source$fragments)
  layouts <- vapply(files, function(file) file$schema$WithMetadata(NULL)$ToString(), "")
  files <- files[!duplicated(layouts)]
  arrow::schema(lapply(schema$fields, function(field) {
    types <- lapply(files, function(file) file$schema$GetFieldByName(field$name)$type)
    is_stored <- lengths(types) > 0L
    check_type_kinds(field, types[is_stored], files[is_stored], source$name)
    arrow::field(field$name, Reduce(widen_type, types[is_stored], field$type))
  }))
}

# Types of one kind have a common type.
get_type_kind <- function(type) {
  if (inherits(type, "DictionaryType")) {
    get_type_kind(type$value_type)
  } else if (inherits(type, c("Utf8", "LargeUtf8")) || type$name == "string_view") {
    "text"
  } else if (grepl("^(bool|u?int|float|double|halffloat|decimal)", type$name)) {
    "number"
  } else if (grepl("^(date|timestamp)", type$name)) {
    "instant"
  } else {
    sub("[0-9]+$", "", type$name)
  }
}

check_type_kinds <- function(field, types, files, name) {
  kinds <- vapply(types, get_type_kind, "")
  # The types of a text format are only inferred, and any value can be cast to text.
  is_typed <- kinds != "null" & vapply(files, function(file) is.character(file$format), NA)
  indices <- which(is_typed)[!duplicated(kinds[is_typed])]
  if (length(indices) > 1L && get_type_kind(field$type) != "text") {
    describe <- function(i) paste(types[[i]]$ToString(), "in", enumerate(files[[i]]$path, "\""))
    abort("file", "The column ", enumerate(field$name), " of `", name, "` has the type ",
          describe(indices[[1L]]), ", but ", describe(indices[[2L]]), ".")
  }
}

# The type that holds the values of both `type` and `other`, or `type` if they differ in kind.
widen_type <- function(type, other) {
  kind <- get_type_kind(type)
  if (kind == "null") {
    return(other)
  }
  if (type == other || kind != get_type_kind(other)) {
    return(type)
  }
  if (inherits(type, "DictionaryType")) {
    values <- widen_type(type$value_type, other)
    return(if (kind == "text") arrow::dictionary(arrow::int32(), values, type$ordered) else values)
  }
  if (inherits(other, "DictionaryType")) {
    return(widen_type(type, other$value_type))
  }
  switch(kind,
    number = widen_number_type(type, other),
    instant = widen_instant_type(type, other),
    time = ,
    duration = if (other$unit() > type$unit()) other else type,
    list = arrow::list_of(widen_type(type$value_type, other$value_type)),
    struct = do.call(arrow::struct, lapply(stats::setNames(nm = names(type)), function(name) {
      Reduce(widen_type, c(other$GetFieldByName(name)$type), type$GetFieldByName(name)$type)
    })),
    type
  )
}

widen_number_type <- function(type, other) {
  if (all(grepl("^(bool|u?int)", c(type$name, other$name)))) arrow::int64() else arrow::float64()
}

widen_instant_type <- function(type, other) {
  if (!inherits(other, "Timestamp")) {
    if (type$name == "date32") other else type
  } else if (!inherits(type, "Timestamp")) {
    other
  } else {
    arrow::timestamp(max(type$unit(), other$unit()), type$timezone())
  }
}
