skip_without_datasets()
rows <- mixed_rows(300)
rows$id <- seq_len(300)
model <- seeded_fit(y ~ u + v + g, rows, ntree = 4)

get_nodes <- function(data, formula = y ~ .) {
  unclass(seeded_fit(formula, data, ntree = 4)$forest)$nodes
}

# The column `k` of a dataset with a file for each of the `arrays`, as rforest reads it.
read_column <- function(...) {
  tables <- lapply(list(...), function(array) arrow::arrow_table(k = array))
  source <- open_source(parquet_files(tables), "data", "k")
  read_rows(source, list(function(chunk, offset) seq_len(chunk$num_rows)))$k
}

test_that("no file is narrowed to the type of the first", {
  typed <- function(values, type) arrow::Array$create(values)$cast(type)
  expect_identical(read_column(typed(0.5, arrow::float32()), 1e9 + 0.1), c(0.5, 1e9 + 0.1))
  expect_identical(read_column(1L, 2.5), c(1, 2.5))
  expect_identical(read_column(TRUE, 7L), c(1L, 7L))
  expect_identical(read_column(typed(1L, arrow::uint8()), -300L), c(1L, -300L))
  expect_identical(read_column(typed(0.5, arrow::float32()), 16777217L), c(0.5, 16777217))
  expect_identical(as.character(read_column(1L, typed(2^40, arrow::int64()))),
                   c("1", "1099511627776"))
  expect_identical(read_column(typed(1.5, arrow::decimal128(3, 1)), 0.123), c(1.5, 0.123))
  expect_identical(read_column(arrow::Array$create(NA, arrow::null()), 2.5), c(NA, 2.5))
  times <- .POSIXct(c(86400, 86400.00025), "UTC")
  expect_identical(read_column(typed(times[1], arrow::timestamp("ms", "UTC")), times[2]), times)
  expect_identical(read_column(as.Date(times[1]), times[2]), times)
  durations <- lapply(c("s", "ms"), function(unit) {
    typed(1500L, arrow::int64())$cast(arrow::duration(unit))
  })
  expect_identical(as.double(do.call(read_column, durations)), c(1500, 1.5))
  labels <- sprintf("%03d", 1:200)
  expect_identical(as.character(read_column(factor("a"), factor(labels))), c("a", labels))
  expect_identical(as.character(read_column(factor("a"), "b")), c("a", "b"))
  expect_identical(read_column("a", factor("b")), c("a", "b"))
  structs <- lapply(list(1L, 2.5), function(a) arrow::StructArray$create(a = a))
  expect_identical(do.call(read_column, structs)$a, c(1, 2.5))
  expect_refusal(read_column(1, times[1]), "file", "02.parquet")
})

test_that("widened columns give the data frame's forest, under partitions, filters and unions", {
  parts <- list(transform(rows[1:150, ], u = as.integer(9 * u)), rows[151:300, ])
  combined <- do.call(rbind, parts)
  formula <- y ~ u + v
  expect_identical(get_nodes(parquet_files(parts), formula), get_nodes(combined, formula))
  directory <- tempfile()
  for (i in 1:2) {
    arrow::write_dataset(transform(parts[[i]], day = i), directory, partitioning = "day")
  }
  dataset <- arrow::open_dataset(directory)
  expect_identical(get_nodes(dplyr::filter(dataset, u > 0.5), formula),
                   get_nodes(combined[combined$u > 0.5, ], formula))
  expect_identical(get_nodes(arrow::open_dataset(list(dataset, dataset)), formula),
                   get_nodes(rbind(combined, combined), formula))
  expect_identical(get_nodes(dataset, y ~ u + day),
                   get_nodes(cbind(combined, day = rep(1:2, each = 150)), y ~ u + day))
})

test_that("a filter on a partition column skips the other files", {
  dataset <- written_dataset(rows, partitioning = "g")
  writeLines("still being written", dataset$files[[5]])
  query <- dplyr::filter(dataset, g == "b", v > -1)
  expected <- rows[rows$g == "b" & rows$v > -1, ]
  expect_identical(get_nodes(query, y ~ u + v), get_nodes(expected, y ~ u + v))
  expect_identical(predict(model, query), unname(predict(model, expected)))
  expect_length(predict(model, dplyr::filter(dataset, g == "z")), 0L)
  expect_refusal(rforest(y ~ u, dplyr::filter(dataset, g == "z")), "argument", "no rows")
  expect_refusal(rforest(y ~ u, dplyr::filter(dataset, g != "a")), "file", "g=e")
})

test_that("a query can replace a column that it does not read", {
  query <- dplyr::mutate(in_files(rows), u = v * 2)
  expect_identical(get_nodes(query, y ~ u), get_nodes(transform(rows, u = v * 2), y ~ u))
})

test_that("partition values keep their types, and may be missing", {
  data <- transform(rows, day = as.Date("2020-01-01") + id %% 2, g = replace(g, 1:9, NA))
  directory <- tempfile()
  arrow::write_dataset(data, directory, partitioning = c("day", "g"))
  partitioning <- arrow::hive_partition(day = arrow::date32(), g = arrow::utf8())
  result <- predict(model, arrow::open_dataset(directory, partitioning = partitioning),
                    keep.columns = c("id", "day", "g"))
  expect_identical(result$day, data$day[result$id])
  expect_identical(result$g, as.character(data$g[result$id]))
})

test_that("a column that a file lacks is missing there", {
  parts <- list(rows[1:100, c("y", "u")], rows[101:300, c("y", "u", "v")])
  dataset <- arrow::open_dataset(parquet_files(parts)$files, unify_schemas = TRUE)
  fit <- function(data) seeded_fit(y ~ ., data, ntree = 4, na.action = na.pass)$predicted
  expect_identical(fit(dataset), fit(transform(rows[c("y", "u", "v")], v = replace(v, 1:100, NA))))
  expect_refusal(rforest(y ~ ., dataset), "missing", "`v`")
})

test_that("struct fields and file names are predictors", {
  data <- rows[c("y", "v")]
  data$s <- data.frame(u = rows$u, label = replace(rep("common", 300), 290, "rare"))
  dataset <- in_files(data)
  expect_identical(get_nodes(dataset), get_nodes(data))
  query <- dplyr::transmute(dplyr::filter(dataset, s$u > 0.2), y, u = s$u, file = add_filename())
  expected <- data.frame(y = rows$y, u = rows$u, file = rep(dataset$files, each = 100))
  expect_identical(get_nodes(query), get_nodes(expected[rows$u > 0.2, ]))
  expect_length(predict(rforest(y ~ ., query, ntree = 1), dplyr::filter(query, u < 0)), 0L)
  old <- options(rforest.sample.bytes = 2e4)
  on.exit(options(old))
  expect_contains(unlist(forest_of(seeded_fit(y ~ ., dataset, ntree = 1))$schema$levels), "rare")
})

test_that("any query that collect() accepts can be fitted and predicted", {
  dataset <- in_files(rows)
  queries <- list(
    dplyr::arrange(dataset, u),
    dplyr::left_join(dataset, data.frame(id = 1:300, extra = 0), "id"),
    dplyr::union_all(dataset, dataset),
    dplyr::distinct(dataset),
    dplyr::group_by(dataset, flag),
    dplyr::slice_max(dataset, u, n = 50, with_ties = FALSE),
    dplyr::mutate(dplyr::group_by(dataset, flag), centred = u - mean(u))
  )
  for (query in queries) {
    expected <- dplyr::collect(query)
    expect_setequal(rforest(y ~ u + g, query, ntree = 1)$y, expected$y)
    result <- predict(model, query, keep.columns = "id")
    expect_identical(sort(result$id), sort(expected$id))
    expect_identical(result$.pred, unname(predict(model, rows))[result$id])
  }
  expect_identical(predict(model, queries[[1]], keep.columns = "id")$id, order(rows$u))
  query <- dplyr::slice_sample(arrow::arrow_table(rows), prop = 0.5)
  set.seed(1)
  expected <- dplyr::collect(query)
  expect_setequal(seeded_fit(y ~ u, query, ntree = 1)$y, expected$y)
})

test_that("the order in which arrow returns a query's rows does not change the forest", {
  dataset <- in_files(rows)
  expect_identical(get_nodes(dplyr::arrange(dataset, u), y ~ u + g),
                   get_nodes(dplyr::arrange(dataset, v), y ~ u + g))
  fit <- rforest(y ~ u, dplyr::arrange(dataset, v), ntree = 1)
  expect_identical(unname(fit$y), rows$y[order(rows$v)][as.integer(names(fit$y))])
})

test_that("rows keep their order across record batches and chunks", {
  local_mocked_bindings(cells_per_chunk = 8 * 4e4, cells_per_record_batch = 1)
  data <- data.frame(id = 1:1e5, u = runif(1e5), v = 0, g = "a")
  query <- dplyr::filter(in_files(data, 2L, chunk_size = 7000), u > 0.1)
  expected <- data[data$u > 0.1, ]
  for (path in list(NULL, tempfile())) {
    result <- as.data.frame(predict(model, query, keep.columns = "id", path = path))
    result <- result[order(result$.row), ]
    expect_identical(result$id, expected$id)
    expect_identical(result$.pred, unname(predict(model, expected)))
  }
})

test_that("key columns come with the predictions", {
  skip_if_not_installed("bit64")
  data <- transform(rows, key = bit64::as.integer64(id)^7L, time = .POSIXct(id + 0.5, "Asia/Tokyo"))
  keys <- c("key", "time", "o", "u")
  fit <- seeded_fit(class ~ u + v, data, ntree = 4)
  expected <- predict(fit, data, "prob", keep.columns = keys)
  expect_named(expected, c(keys, ".row", paste0(".pred_", levels(data$class))))
  expect_identical(expected[keys], data[keys])
  expect_identical(expected$.pred_high, unname(predict(fit, data, "prob")[, "high"]))
  dataset <- in_files(data, 30L)
  expect_identical(predict(fit, dataset, "prob", keep.columns = keys), expected)
  written <- predict(fit, dataset, "prob", keep.columns = keys, path = tempfile())
  expect_identical(arrow::read_parquet(written$files), expected, ignore_attr = "class")
  empty <- dplyr::filter(dataset, id < 0)
  expect_identical(dim(predict(fit, empty, keep.columns = keys)), c(0L, 6L))
  expect_identical(dim(predict(fit, empty, keep.columns = keys, path = tempfile())), c(0L, 6L))
  expect_refusal(predict(fit, dataset, keep.columns = "absent"), "column", "`absent`")
  expect_refusal(predict(fit, dataset, keep.columns = 1), "argument", "`keep.columns`")
  expect_refusal(predict(fit, keep.columns = "id"), "argument", "`keep.columns`")
  expect_refusal(predict(fit, cbind(data, .row = 1), keep.columns = ".row"), "column", "`.row`")
})

test_that("a terminated prediction leaves no result, and can be repeated", {
  skip_on_cran()
  skip_if_not_installed("callr")
  dataset <- in_files(rows)
  path <- tempfile()
  # The child process kills itself at the third chunk, so that no exit handler runs.
  expect_error(callr::r(args = list(model, dataset$files, path), function(model, files, path) {
    chunk_count <- 0
    count_chunk <- function() {
      chunk_count <<- chunk_count + 1
      if (chunk_count == 3) tools::pskill(Sys.getpid(), tools::SIGTERM)
    }
    trace("predict_new", as.call(list(count_chunk)), where = asNamespace("rforest"))
    predict(model, arrow::open_dataset(files), path = path)
  }))
  expect_length(dir(path, all.files = TRUE, no.. = TRUE), 1L)
  expect_length(arrow::open_dataset(path)$files, 0L)
  expect_identical(nrow(predict(model, dataset, path = path)), 300L)
  expect_identical(dir(path, all.files = TRUE, no.. = TRUE), "part-00000000.parquet")
})
