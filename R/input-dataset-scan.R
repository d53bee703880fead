# Reads a source in chunks, which are Arrow tables, in the order of its files and their rows.

cells_per_chunk <- 2^22

# A serial scanner reads a fixed number of record batches ahead, so their size bounds its
# memory. A threaded one reads ahead without a limit. Smaller batches cost more in R objects.
cells_per_record_batch <- 2^19

# Calls `visit(chunk, offset)` for each chunk, where `offset` counts the preceding rows. Returns the
# row count of each fragment, which must match `source$row_counts` if that is set.
scan_source <- function(source, visit) {
  schema <- arrow::read_schema(source$schema)
  pool <- arrow::default_memory_pool()
  retained_bytes <- pool$bytes_allocated
  has_garbage <- function() pool$bytes_allocated > retained_bytes + 2^26
  offset <- 0
  row_counts <- in_steps(seq_along(source$fragments), function(i) {
    fragment <- source$fragments[[i]]
    start <- offset
    reader <- with_file_context(source, fragment$path, {
      create_scanner(source, fragment, schema)$ToRecordBatchReader()
    })
    on.exit(reader$Close())
    repeat {
      chunk <- with_file_context(source, fragment$path, read_chunk(reader, source, schema))
      if (is.null(chunk)) break
      if (chunk$num_rows > 0) visit(chunk, offset)
      offset <<- offset + chunk$num_rows
      chunk <- NULL
      # R's garbage collector does not count arrow's memory, and would not free old chunks.
      if (has_garbage()) gc(full = FALSE)
      if (has_garbage()) {
        gc()
        retained_bytes <<- pool$bytes_allocated
      }
    }
    if (isTRUE(offset - start != source$row_counts[i])) {
      abort("file", "The rows of the file ", enumerate(fragment$path, "\""),
            " changed during the fit.")
    }
    offset - start
  })
  invisible(as.double(row_counts))
}

# The scanner casts the fragment's columns to `schema`, and fills absent ones with missing values.
create_scanner <- function(source, fragment, schema) {
  dataset <- fragment$dataset
  if (is.null(dataset)) {
    dataset <- create_file_factory(fragment)$Finish(schema)
  }
  projection <- names(schema)
  if (length(fragment$constants) || source$adds_filename) {
    projection <- lapply(stats::setNames(nm = projection), arrow::Expression$field_ref)
    for (name in names(fragment$constants)) {
      projection[[name]] <- arrow::Expression$scalar(fragment$constants[[name]])$
        cast(schema[[name]]$type)
    }
    projection[[filename_column]] <-
      if (source$adds_filename) arrow::Expression$scalar(fragment$path)
  }
  arrow::Scanner$create(
    dataset, projection, use_threads = FALSE,
    batch_size = max(cells_per_record_batch %/% max(length(schema), 8), 1024),
    # Pre-buffering would hold all the row groups of the file.
    fragment_scan_options = if (identical(fragment$format, "parquet")) {
      arrow::FragmentScanOptions$create("parquet", pre_buffer = FALSE)
    }
  )
}

# The next chunk, or NULL after the last.
read_chunk <- function(reader, source, schema) {
  max_rows <- cells_per_chunk / max(length(schema), 8)
  batches <- list()
  row_count <- 0
  while (row_count < max_rows && !is.null(batch <- reader$read_next_batch())) {
    batches[[length(batches) + 1L]] <- batch
    row_count <- row_count + batch$num_rows
  }
  if (length(batches)) {
    chunk <- do.call(arrow::Table$create, batches)
    apply_query(source, chunk$ReplaceSchemaMetadata(schema$metadata))
  }
}

apply_query <- function(source, chunk) {
  query <- source$query
  if (is.null(query)) {
    return(chunk)
  }
  query$.data <- chunk
  arrow::as_arrow_table(query)
}

create_empty_chunk <- function(source) {
  schema <- arrow::read_schema(source$schema)
  if (source$adds_filename) {
    schema[[filename_column]] <- arrow::utf8()
  }
  apply_query(source, arrow::Table$create(schema = schema))
}

# The row count of each fragment. Without a filter, arrow takes it from the file's metadata.
count_rows <- function(source) {
  schema <- arrow::read_schema(source$schema)
  if (has_filter(source$query)) {
    source$query$selected_columns <- source$query$selected_columns[1L]
    inputs <- among(names(schema), find_query_inputs(source$query, names(schema)))
    source$schema <- schema[inputs]$WithMetadata(NULL)$serialize()
    return(scan_source(source, function(chunk, offset) NULL))
  }
  vapply(source$fragments, function(fragment) {
    with_file_context(source, fragment$path, create_scanner(source, fragment, schema)$CountRows())
  }, 0)
}

# A data frame of the rows that each of the `selectors` selects from the chunks, in that order.
read_rows <- function(source, selectors) {
  selections <- rep(list(list()), length(selectors))
  scan_source(source, function(chunk, offset) {
    for (i in seq_along(selectors)) {
      rows <- selectors[[i]](chunk, offset)
      if (length(rows)) {
        selections[[i]] <<- c(selections[[i]], chunk$Take(as.integer(rows - 1)))
      }
    }
  })
  chunk_to_frame(bind_chunks(unlist(selections)))
}

bind_chunks <- function(chunks) {
  do.call(arrow::concat_tables, c(chunks, unify_schemas = FALSE))
}

# The selector of the rows at these sorted `positions` in the dataset.
create_position_selector <- function(positions) {
  selected_count <- 0
  function(chunk, offset) {
    max_count <- min(chunk$num_rows, length(positions) - selected_count)
    rows <- positions[selected_count + seq_len(max_count)] - offset
    rows <- rows[rows <= chunk$num_rows]
    selected_count <<- selected_count + length(rows)
    rows
  }
}

# Plain R vectors, which do not keep arrow's copy alive.
chunk_to_frame <- function(chunk) {
  old <- options(arrow.use_altrep = FALSE)
  on.exit(options(old))
  as.data.frame(chunk)
}

# A list of `columns`, with each struct replaced by its fields.
flatten_columns <- function(columns) {
  do.call(c, lapply(as.list(columns), function(column) {
    if (is.data.frame(column)) flatten_columns(column) else list(column)
  }))
}
