skip_without_datasets()
rows <- mixed_rows(1500)
fresh <- mixed_rows(1500, seed = 2)
files <- in_files(rows, chunk_size = 200)
by_value <- y ~ . - class
by_class <- class ~ . - y
packed <- function(fit) unclass(fit$forest)$nodes

test_that("a dataset that fits in memory gives the forest of its data frame", {
  skip_if_not_installed("survival")
  for (formula in c(by_value, by_class, survival::Surv(exp(y), flag) ~ log(u) + v + g)) {
    fit <- function(data) seeded_fit(formula, data, ntree = 9, importance = TRUE)
    expect_identical(packed(fit(files)), packed(fit(rows)))
    fields <- c("predicted", "mse", "err.rate", "votes", "concordance", "importance", "y")
    expect_equal(unclass(fit(files))[fields], unclass(fit(rows))[fields])
  }
  set.seed(1)
  weighted <- rforest(by_class, files, weights = u^2, classwt = 3:1, replace = FALSE, ntree = 5)
  set.seed(1)
  expect_equal(weighted$votes, rforest(by_class, rows, weights = u^2, classwt = 3:1,
                                       replace = FALSE, ntree = 5)$votes)
  expect_identical(packed(seeded_fit(in_files(rows[1:6]), "y", ntree = 3)),
                   packed(seeded_fit(rows[1:5], rows$y, ntree = 3)))
})

test_that("rows are scored by just the trees that have not drawn them", {
  # With distinct responses and leaves of one row, a tree is exact on just the rows that it drew.
  data <- data.frame(u = runif(3000), y = sample(3000) + 0.5)
  old <- options(rforest.sample.bytes = 560 * 404)
  on.exit(options(old))
  fit <- seeded_fit(y ~ u, in_files(data), ntree = 24, nodesize = 1)
  scored <- as.integer(names(fit$y))
  expect_identical(unname(fit$y), data$y[scored])
  each <- each_tree(fit, data)
  drew <- abs(each - data$y) < 0.01
  expect_close(fit$predicted, rowMeans(replace(each, drew, NA), na.rm = TRUE)[scored])
  batches <- vapply(split(1:24, rep(1:3, each = 8)), function(trees) rowSums(drew[, trees]) > 0,
                    logical(3000))
  expect_true(all(colSums(batches) %in% 295:303))
  expect_lt(sum(batches[, 1] & batches[, 2]), 60)
  expect_gt(chisq.test(colSums(matrix(rowSums(batches), 300)))$p.value, 0.001)
  expect_output(print(fit), "dataset: 3,000.*used: 303 in each of 3 samples.*out of bag: 101")
  expect_output(print(summary(fit)), "3,000 rows")
})

test_that("sorted and partitioned files are as good as shuffled ones, with an honest error", {
  sorted <- rows[order(rows$y), ]
  folder <- tempfile()
  arrow::write_dataset(rows, folder, partitioning = c("class", "g"), hive_style = FALSE)
  layouts <- list(files, in_files(sorted), written_dataset(sorted, partitioning = "class"),
                  arrow::open_dataset(folder, partitioning = c("class", "g")),
                  written_dataset(sorted, "feather", partitioning = "g"),
                  written_dataset(sorted, "csv"))
  errors <- vapply(layouts, function(data) {
    fit <- seeded_fit(by_class, data, sampsize = 300, ntree = 24)
    expect_setequal(fit$classes, levels(rows$class))
    c(final_error(fit), mean(as.character(predict(fit, fresh)) != fresh$class))
  }, c(0, 0))
  expect_lt(max(errors) - min(errors), 0.06)
  in_memory <- seeded_fit(by_class, rows, sampsize = 300, ntree = 24)
  expect_lt(max(errors), final_error(in_memory) + 0.06)
})

test_that("levels and classes are those of all the rows", {
  old <- options(rforest.sample.bytes = 1e5)
  on.exit(options(old))
  data <- transform(rows, text = "usual", code = 1, g = as.character(g))
  data[1400, c("text", "code", "g")] <- list("rare", 7, "z")
  parts <- lapply(split(data, rep(1:3, each = 500)), function(part) transform(part, g = factor(g)))
  fit <- seeded_fit(text ~ g + factor(code) + o, parquet_files(parts), ntree = 16, classwt = 1:2)
  expect_identical(fit$classes, c("rare", "usual"))
  expect_identical(forest_of(fit)$schema$levels,
                   list(c(letters[1:5], "z"), c("1", "7"), levels(rows$o)))
  parts[[1]]$o <- ordered("hi")
  expect_identical(forest_of(rforest(y ~ o, parquet_files(parts), ntree = 1))$schema$levels,
                   list(levels(rows$o)))
  parts[[1]]$o <- ordered("other")
  expect_refusal(rforest(y ~ o, parquet_files(parts)), "column", "ordered factor `o`")
})

test_that("missing values are refused, kept or dropped", {
  holed <- transform(rows, u = replace(u, 1:300 * 5, NA), class = replace(class, 1:9, NA))
  data <- in_files(holed)
  expect_refusal(rforest(by_value, data), "missing", "`u`")
  expect_refusal(rforest(by_class, data, na.action = na.pass), "missing", "`class`")
  fit <- function(...) seeded_fit(..., ntree = 8)
  expect_identical(fit(by_value, data, na.action = na.pass)$predicted,
                   fit(by_value, holed, na.action = na.pass)$predicted)
  expect_identical(fit(by_class, data, na.action = na.omit)$votes,
                   fit(by_class, holed, na.action = na.omit)$votes)
  expect_lt(final_error(fit(by_class, data, na.action = na.omit, sampsize = 300)), 0.35)
})

test_that("survival and importance work on samples", {
  skip_if_not_installed("survival")
  old <- options(rforest.sample.bytes = 3e5)
  on.exit(options(old))
  fit <- seeded_fit(survival::Surv(exp(y), v < 1) ~ u + g + o, files, ntree = 16)
  expect_gt(1 - final_error(fit), 0.75)
  expect_identical(dim(predict(fit, type = "survival", times = 1:2)), c(NROW(fit$y), 2L))
  fit <- seeded_fit(by_value, files, ntree = 40, importance = TRUE)
  whole <- seeded_fit(by_value, rows, ntree = 40, importance = TRUE, sampsize = 343)
  expect_equal(fit$importance, whole$importance, tolerance = 0.15)
})

test_that("a query filters and computes", {
  query <- dplyr::mutate(dplyr::filter(files, v > 0), w = u * 2, .keep = "unused")
  same <- as.data.frame(dplyr::mutate(dplyr::filter(rows, v > 0), w = u * 2, .keep = "unused"))
  fit <- seeded_fit(by_value, query, ntree = 4)
  expect_identical(packed(fit), packed(seeded_fit(by_value, same, ntree = 4)))
  expect_identical(predict(fit, query), unname(predict(fit, same)))
  expect_length(predict(fit, dplyr::filter(query, v < 0)), 0L)
})

test_that("predictions keep the order of the rows, in memory and in files", {
  fit <- seeded_fit(by_class, rows, ntree = 6)
  expect_identical(predict(fit, files), unname(predict(fit, rows)))
  expect_identical(predict(fit, arrow::arrow_table(rows)), predict(fit, files))
  shares <- `rownames<-`(predict(fit, rows, "prob"), NULL)
  expect_identical(predict(fit, files, "prob"), shares)
  path <- tempfile()
  written <- as.data.frame(predict(fit, files, "prob", path = path))
  expect_identical(written$.row, as.double(1:1500))
  expect_identical(written$.pred_high, c(shares[, "high"]))
  expect_refusal(predict(fit, files, path = path), "file", "new or empty")
  expect_refusal(predict(fit, rows, path = path), "argument", "`path`")
  expect_refusal(predict(fit, in_files(rows[-1])), "column", "`u`")
  parts <- written_dataset(rows, partitioning = "g")
  expect_identical(predict(fit, parts), unname(predict(fit, rows))[order(rows$g)])
})

test_that("a bad file is named", {
  fit <- seeded_fit(by_value, rows, ntree = 2)
  spoilers <- list(
    unlink,
    function(file) writeBin(readBin(file, "raw", 500L), file),
    function(file) writeBin(replace(readBin(file, "raw", 1e6), 5:400, as.raw(255)), file),
    function(file) arrow::write_parquet(transform(rows, v = "text"), file)
  )
  for (spoil in spoilers) {
    data <- in_files(rows)
    spoil(data$files[[2]])
    expect_refusal(rforest(by_value, data), "file", "02.parquet")
    path <- tempfile()
    expect_refusal(predict(fit, data, path = path), "file", "02.parquet")
    expect_length(dir(path, all.files = TRUE, no.. = TRUE), 0L)
  }
})

test_that("other functions work on the forest, or say why not", {
  fit <- rforest(by_value, files, sampsize = 200, ntree = 8)
  expect_identical(combine(fit, fit)$ntree, 16)
  expect_identical(update(fit, ntree = 2)$ntree, 2)
  expect_identical(nrow(shap(fit, rows[1:2, ])), 2L)
  expect_refusal(shap(fit, files), "argument", "data frame")
  expect_refusal(predict(fit, rows, se.fit = TRUE), "model", "samples of a dataset")
  expect_refusal(grow(fit, 1), "model", "combine()")
  expect_refusal(rforest(by_value, files, subset = u > 1), "argument", "filter()")
  expect_refusal(rforest(by_value, files, proximity = TRUE), "argument", "`proximity`")
  expect_refusal(rforest(by_value, files, weights = rows$u), "argument", "`weights`")
  expect_refusal(rforest(files, rows$y), "argument", "`y` must be the name")
})

for (kind in c("parallel", "mirai")) {
  test_that(paste("workers of a", kind, "cluster read the files, and give the local forest"), {
    skip_on_cran()
    skip_on_os("windows")
    data <- written_dataset(rows, partitioning = "g")
    shift <- function(values) values + 1
    fit <- function(...) {
      fitted <- seeded_fit(y ~ shift(u) + v + g, data, importance = TRUE, sampsize = 200, ...)
      c(results_of(fitted)[c("predicted", "mse", "importance")], list(packed(fitted)))
    }
    local <- list(fit(ntree = 24), fit(ntree = 5))
    with_cluster(kind, function(cluster, ids) {
      local_mocked_bindings(scan_source = function(...) stop("The master has read rows."))
      expect_identical(list(fit(ntree = 24, cluster = cluster), fit(ntree = 5, cluster = cluster)),
                       local)
      expect_refusal(rforest(y ~ u, data, mtry = "a", cluster = cluster), "argument", "`mtry`")
      expect_refusal(rforest(y ~ u, dplyr::filter(data, u > 1), cluster = cluster), "argument",
                     "without a query")
    })
  })
}
