# Predicts an Arrow dataset chunk by chunk, and joins key columns to predictions.

# arrow and other readers of datasets ignore files whose names start with a dot.
incomplete_file_prefix <- ".rforest-incomplete-"

predict_dataset <- function(object, newdata, request, path, keep_columns) {
  if (!is.null(path) && !is_dataset(newdata)) {
    abort("argument", "`path` requires an Arrow dataset as `newdata`.")
  }
  if (request$all || request$proximity || request$nodes) {
    abort("argument", "`predict.all`, `proximity` and `nodes` require a data frame as `newdata`, ",
          "and `keep.columns = NULL`.")
  }
  check_keep_columns(keep_columns, newdata)
  predict_frame <- function(frame) drop_row_names(predict_new(object, frame, request))
  if (!is_dataset(newdata)) {
    return(bind_key_columns(.subset(newdata, keep_columns), predict_frame(newdata)))
  }
  inputs <- find_model_inputs(forest_of(object)$schema, names(newdata))
  source <- open_source(newdata, "newdata", union(inputs, keep_columns))
  scan_predictions <- function(visit) {
    predict_chunk <- function(chunk, offset) {
      visit(predict_frame(chunk_to_frame(chunk[inputs])), chunk[as.character(keep_columns)], offset)
    }
    if (sum(with_one_unseen_warning(scan_source(source, predict_chunk))) == 0) {
      predict_chunk(create_empty_chunk(source), 0)
    }
  }
  if (is.null(path)) {
    collect_predictions(scan_predictions, keep_columns)
  } else {
    write_predictions(scan_predictions, path)
  }
}

check_keep_columns <- function(keep_columns, newdata) {
  if (is.null(keep_columns)) {
    return()
  }
  if (!is.character(keep_columns) || anyNA(keep_columns) || anyDuplicated(keep_columns)) {
    abort("argument", "`keep.columns` must be a character vector of distinct column names.")
  }
  if (!is_dataset(newdata) && !is.data.frame(newdata)) {
    abort("argument", "`keep.columns` requires a data frame or an Arrow dataset as `newdata`.")
  }
  find_columns(list(names = names(newdata)), keep_columns, "newdata")
}

find_model_inputs <- function(schema, names) {
  inputs <- if (is.null(schema[["formula"]])) schema$names else schema$formula$inputs
  # The other names may be those of a struct's fields, or else will be reported as absent.
  if (schema$named && all(inputs %in% names)) inputs else names
}

collect_predictions <- function(scan_predictions, keep_columns) {
  predictions <- key_chunks <- list()
  scan_predictions(function(predicted, keys, offset) {
    predictions[[length(predictions) + 1L]] <<- predicted
    key_chunks[[length(key_chunks) + 1L]] <<- keys
  })
  predicted <- bind_predictions(predictions)
  if (is.null(keep_columns)) {
    return(predicted)
  }
  bind_key_columns(chunk_to_frame(bind_chunks(key_chunks)), predicted)
}

# Writes one hidden file, and renames it when it is complete. The rename is atomic, so a process
# that is terminated leaves no partial result.
write_predictions <- function(scan_predictions, path) {
  prepare_output_directory(path)
  incomplete_file <- tempfile(incomplete_file_prefix, path)
  output_file <- file.path(path, "part-00000000.parquet")
  with_write_context <- function(code) {
    with_context(code, "file", "The file ", enumerate(output_file, "\""), " cannot be written")
  }
  stream <- with_write_context(arrow::FileOutputStream$create(incomplete_file))
  writer <- NULL
  on.exit({
    value_or_null(if (!is.null(writer)) writer$Close())
    value_or_null(stream$close())
    unlink(incomplete_file)
  })
  scan_predictions(function(predicted, keys, offset) {
    table <- arrow::as_arrow_table(create_prediction_frame(predicted, offset, names(keys)))
    if (keys$num_columns > 0L) {
      table <- cbind(keys, table)$ReplaceSchemaMetadata(keys$schema$metadata)
    }
    with_write_context({
      if (is.null(writer)) {
        writer <<- arrow::ParquetFileWriter$create(
          table$schema, stream, arrow::ParquetWriterProperties$create(names(table))
        )
      }
      writer$WriteTable(table, chunk_size = max(table$num_rows, 1L))
    })
  })
  with_write_context({
    writer$Close()
    stream$close()
    tryCatch(file.rename(incomplete_file, output_file),
             warning = function(warning) stop(conditionMessage(warning)))
  })
  arrow::open_dataset(output_file)
}

# Creates the directory, and removes what a terminated call has left in it.
prepare_output_directory <- function(path) {
  if (!is.character(path) || !is_labels(path) || length(path) != 1L || !nzchar(path)) {
    abort("argument", "`path` must be one directory path.")
  }
  dir.create(path, showWarnings = FALSE, recursive = TRUE)
  entries <- dir(path, all.files = TRUE, no.. = TRUE)
  if (!dir.exists(path) || !all(startsWith(entries, incomplete_file_prefix))) {
    abort("file", "`path` must be a new or empty directory, unlike ", enumerate(path, "\""), ".")
  }
  file.remove(file.path(path, entries))
}

drop_row_names <- function(values) {
  if (is.list(values)) {
    lapply(values, drop_row_names)
  } else if (is.matrix(values)) {
    `rownames<-`(values, NULL)
  } else {
    unname(values)
  }
}

bind_predictions <- function(predictions) {
  first <- predictions[[1L]]
  combined <- do.call(if (is.matrix(first)) rbind else c, lapply(predictions, unclass))
  attribute_names <- without(names(attributes(first)), c("dim", "dimnames"))
  attributes(combined)[attribute_names] <- attributes(first)[attribute_names]
  combined
}

bind_key_columns <- function(keys, predicted) {
  frame <- create_prediction_frame(predicted, 0, names(keys))
  new_frame(c(lapply(keys, own_copy), frame), c(names(keys), names(frame)), nrow(frame))
}

# The columns `.row` and `.pred`, or one column for each column of a matrix.
create_prediction_frame <- function(predicted, offset, key_names) {
  to_columns <- function(values, name) {
    if (!is.matrix(values)) {
      return(stats::setNames(list(values), name))
    }
    stats::setNames(split_matrix(unclass(values)), paste0(name, "_", colnames(values)))
  }
  fields <- if (is.list(predicted)) predicted else list(pred = predicted)
  columns <- do.call(c, unname(Map(to_columns, fields, paste0(".", names(fields)))))
  names <- c(".row", names(columns))
  if (any(key_names %in% names)) {
    abort("column", "`keep.columns` includes ", enumerate(among(key_names, names)),
          ", which is also a column of the result. Rename it in `newdata`.")
  }
  row_count <- length(columns[[1L]])
  new_frame(c(list(offset + seq_len(row_count)), columns), names, row_count)
}
