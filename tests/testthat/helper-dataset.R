skip_without_datasets <- function() {
  testthat::skip_if_not_installed("arrow")
  testthat::skip_if_not_installed("dplyr")
  testthat::skip_if_not(arrow::arrow_with_dataset() && arrow::arrow_with_parquet())
}

# A dataset with a Parquet file for each data frame in `parts`.
parquet_files <- function(parts, ...) {
  folder <- tempfile()
  dir.create(folder)
  for (i in seq_along(parts)) {
    arrow::write_parquet(parts[[i]], file.path(folder, sprintf("%02d.parquet", i)), ...)
  }
  arrow::open_dataset(folder)
}

in_files <- function(data, count = 3L, ...) {
  parquet_files(split(data, ceiling(seq_len(nrow(data)) * count / nrow(data))), ...)
}

written_dataset <- function(data, format = "parquet", ...) {
  folder <- tempfile()
  arrow::write_dataset(data, folder, format, ...)
  arrow::open_dataset(folder, format = format)
}
