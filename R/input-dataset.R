# Resolves an Arrow dataset, table or dplyr query to a `source`, which `scan_source()` reads.
#
# A source has the argument's `name`, any row-wise `query`, the serialised `schema` of the input
# columns, and a list of `fragments`. A fragment is an in-memory `dataset`, or a file: its `path`,
# `format`, `filesystem` (NULL if local), and `constants`, the values of its partition columns.
#
# Each file has its own scanner. A scanner over all the files would cast them to the first file's
# types, would not name a file with a corrupt page, and could not be recreated on a worker.

# The virtual column behind `add_filename()`.
filename_column <- "__filename"

is_dataset <- function(x) {
  inherits(x, c("Dataset", "ArrowTabular", "arrow_dplyr_query"))
}

# With `canonical_order`, a query without a defined row order is sorted, so that a seed fixes a fit.
open_source <- function(data, name, columns, canonical_order = FALSE) {
  source <- list(name = name)
  if (inherits(data, "arrow_dplyr_query") && !is_streamable(data)) {
    data <- with_context(arrow::as_arrow_table(data), "file", "The query in `", name, "` failed")
    data <- data[columns]$ReplaceSchemaMetadata(get_column_metadata(data, columns))
    if (canonical_order) {
      source$row_numbers <- order_rows(data)
      data <- data$Take(source$row_numbers - 1L)
    }
  }
  if (inherits(data, "arrow_dplyr_query")) {
    source$query <- data
    source$query$selected_columns <- data$selected_columns[columns]
    source$query$group_by_vars <- character()
    data <- data$.data
    columns <- find_query_inputs(source$query, names(data))
  }
  schema <- arrow::schema(data$schema$fields[match(among(columns, names(data)), names(data))])
  source$fragments <- list_fragments(data, source, schema)
  schema <- widen_schema(schema, source)$WithMetadata(get_column_metadata(data, columns))
  source$schema <- schema$serialize()
  source$adds_filename <- filename_column %in% columns
  source$fragments <- lapply(source$fragments, `[[<-`, "schema", NULL)
  source
}

# The R attributes of these `columns`, without those of the table, such as its grouping.
get_column_metadata <- function(data, columns) {
  metadata <- data$schema$metadata[["r"]]$columns
  if (!is.null(metadata)) list(r = list(columns = metadata[among(names(metadata), columns)]))
}

# The permutation that sorts a table by all its columns.
order_rows <- function(table) {
  keys <- Filter(is.atomic, flatten_columns(chunk_to_frame(table)))
  # The order of a factor's levels follows that of the rows.
  keys <- lapply(keys, function(key) if (is.factor(key)) as.character(key) else key)
  do.call(order, c(unname(keys), method = "radix"))
}

has_filter <- function(query) {
  inherits(query$filtered_rows, "Expression")
}

# Whether the query can run on one chunk at a time, and returns the same rows in every pass.
is_streamable <- function(query) {
  blocking_steps <- c("aggregations", "join", "union_all", "arrange_vars", "head", "tail")
  # `slice_sample()` filters with this function.
  is_random <- has_filter(query) &&
    grepl("_random_along(", query$filtered_rows$ToString(), fixed = TRUE)
  inherits(query$.data, c("Dataset", "ArrowTabular")) && !is_random &&
    all(lengths(unclass(query)[blocking_steps]) == 0L)
}

# The `names` of the top-level columns that the query reads. There is at least one, to count rows.
find_query_inputs <- function(query, names) {
  expressions <- c(query$selected_columns, if (has_filter(query)) query$filtered_rows)
  references <- as.character(unlist(lapply(expressions, function(x) x$field_names_in_expression())))
  nested_references <- references[startsWith(references, "FieldRef.Nested(")]
  prefixes <- paste0("FieldRef.Nested(FieldRef.Name(", names, ") ")
  is_input <- names %in% references |
    vapply(prefixes, function(prefix) any(startsWith(nested_references, prefix)), NA)
  c(names[if (any(is_input)) is_input else 1L], among(filename_column, references))
}

# The fragments that can hold rows of the source. Those that are files have their own `schema`.
list_fragments <- function(dataset, source, schema) {
  if (inherits(dataset, "UnionDataset")) {
    return(do.call(c, lapply(dataset$children, list_fragments, source, schema)))
  }
  if (!inherits(dataset, "FileSystemDataset")) {
    return(list(list(path = "in-memory", dataset = dataset)))
  }
  paths <- dataset$files
  if (!length(paths)) {
    abort("argument", "`", source$name, "` has no files.")
  }
  filter <- NULL
  if (has_filter(source$query) && length(unique(dirname(paths))) > 1L) {
    # If this scan fails, no file is skipped, and the scan of each file names the corrupt one.
    matches <- value_or_null(scan_partitions(dataset, character(), source$query$filtered_rows))
    if (!is.null(matches)) {
      filter <- source$query$filtered_rows
      paths <- among(paths, matches[[filename_column]])
    }
  }
  # A text format has options, which only its arrow object holds.
  format <- dataset$format
  if (format$type %in% c("parquet", "ipc")) {
    format <- format$type
  }
  filesystem <- if (dataset$filesystem$type_name != "local") dataset$filesystem
  fragments <- lapply(paths, function(path) {
    fragment <- list(path = path, format = format, filesystem = filesystem)
    fragment$schema <- with_file_context(source, path, create_file_factory(fragment)$Inspect())
    fragment
  })
  columns <- find_partition_columns(schema, fragments)
  if (!length(columns)) {
    return(fragments)
  }
  values <- with_context(scan_partitions(dataset, columns, filter), "file",
                         "The partitions of `", source$name, "` cannot be read")
  Map(function(fragment, index) {
    c(fragment, list(constants = Filter(Negate(is.na), lapply(values[columns], `[`, index))))
  }, fragments, match(paths, values[[filename_column]]))
}

# The columns that no file stores, or that are keys of Hive-style directories.
find_partition_columns <- function(schema, fragments) {
  if (!length(fragments)) {
    return(character())
  }
  stored <- unique(unlist(lapply(fragments, function(fragment) names(fragment$schema))))
  directories <- unlist(strsplit(unique(dirname(vapply(fragments, `[[`, "", "path"))), "/"))
  keys <- sub("=.*", "", grep("=", directories, fixed = TRUE, value = TRUE))
  candidates <- names(schema)[!names(schema) %in% stored | names(schema) %in% keys]
  is_constant <- function(name) {
    !inherits(schema[[name]]$type, "NestedType") &&
      !all(vapply(fragments, function(fragment) name %in% names(fragment$schema), NA))
  }
  Filter(is_constant, candidates)
}

# A data frame of the path and partition `columns` of each file with a row that passes `filter`.
# arrow does not open the files whose partition the filter excludes.
scan_partitions <- function(dataset, columns, filter) {
  if (!requireNamespace("dplyr", quietly = TRUE)) {
    abort("argument", "A partitioned dataset requires the package dplyr.")
  }
  columns <- c(columns, filename_column)
  query <- dplyr::select(dataset)
  query$selected_columns <- lapply(columns, arrow::Expression$field_ref)
  names(query$selected_columns) <- paste0("column_", seq_along(columns))
  query$group_by_vars <- character()
  if (!is.null(filter)) {
    query$filtered_rows <- filter
  }
  values <- arrow::as_arrow_table(dplyr::distinct(query))
  stats::setNames(chunk_to_frame(values$ReplaceSchemaMetadata(NULL)), columns)
}

with_file_context <- function(source, path, code) {
  with_context(code, "file", "The file ", enumerate(path, "\""), " of `", source$name,
               "` cannot be read")
}

create_file_factory <- function(fragment) {
  arrow::DatasetFactory$create(fragment$path, fragment$filesystem, fragment$format)
}

# Whether the source holds no pointer to an arrow object, and so can be sent to a worker.
is_serialisable <- function(source) {
  is_local_file <- function(fragment) is.character(fragment$format) && is.null(fragment$filesystem)
  is.null(source$query) && all(vapply(source$fragments, is_local_file, NA))
}
