#' Clusters, and data larger than memory
#'
#' [rforest()] can spread its trees over a `cluster`, and can fit to an Arrow dataset, such as a
#' directory of Parquet files, that it never holds whole. The two can be used together.
#'
#' @section Clusters:
#' `cluster` comes from [parallel::makeCluster()] or `mirai::make_cluster()`, and its workers need
#' the same version of rforest. Each receives the data once, grows trees in rounds, and finds their
#' out-of-bag leaves and importance. The master adds these up, and predicts any `xtest`. The result
#' equals that of a local fit with the same seed. On one machine, threads are faster.
#'
#' Receiving and adding up the trees is about a tenth of the work, and is not shared. So expect a
#' speed-up of about 5 to 8 on 16 one-thread workers, and 6 to 13 on 128.
#'
#' @section Datasets:
#' `data` can be what `arrow::open_dataset()` returns, an Arrow table, or a dplyr query on either.
#' So can `x`, with the response's name as `y`.
#'
#' A query that only filters, selects and mutates is streamed, and a filter on a partition column
#' skips the other partitions' files. Any other query, such as a join, a summary or a random sample,
#' runs once, and its result must fit in memory; if it does not, save it with
#' `arrow::write_dataset()`. arrow returns such a result in no fixed order, so a fit sorts it.
#'
#' A column whose type differs between files, such as `int32` and `double`, is read as a type that
#' holds them all. A column that a file lacks has missing values there, as in `collect()`.
#'
#' Each batch of eight or more trees has its own uniform sample of all the rows, so the order and
#' partitions of the files do not matter. Its trees draw from that sample as they would from a data
#' frame. A sample has `sampsize` rows, or by default as many as fit in
#' `options(rforest.sample.bytes)`, which is 1.5e9: 1.4 million rows of 20 predictors. A dataset
#' that fits is used whole. The forest comes on top of that budget, and so do 250 bytes a row for
#' each thread after the second. Limit the forest's size with `ntree` and `nodesize`.
#'
#' The files are read once for each sample, and once at the start to find every level and class.
#'
#' The out-of-bag results are about a further uniform sample of up to 100,000 rows, each judged by
#' the trees that have not drawn it. `y`, `predicted` and the like hold those rows, named by their
#' numbers in the dataset. Terms such as `scale(u)` take their constants from them too.
#'
#' With a `cluster`, the workers read the files, which must be Parquet or Arrow files at the same
#' path on every machine, without a query. The master receives only trees and the responses of the
#' scored rows. [set.seed()] gives the same forest with or without a cluster.
#'
#' `weights` must be computed from columns, and `na.action` be `na.fail`, `na.pass` or `na.omit`.
#' A survival response must be `Surv(time, status)`. These need a data frame: `subset`, `strata`,
#' `groups`, `frequencies`, a `sampsize` for each class, `proximity`, `localImp`, `keep.inbag`,
#' `quantreg`, an unsupervised forest, [grow()] and `se.fit`. Give explainers such as [shap()] a
#' data frame of some rows.
#'
#' A file that is missing or corrupt, or that has text in a column of numbers, gives an
#' `rforest_error_file` that names it.
#'
#' @section Predicting a dataset:
#' [predict()][predict.rforest] takes a dataset as `newdata` for any forest. The results are
#' unnamed, and in the order of the dataset's files and their rows. `collect()` can return the rows
#' in another order, so do not bind the two by position: name the key columns in `keep.columns`. The
#' result is then a data frame of those columns, the row number `.row`, and the prediction `.pred`,
#' or a column such as `.pred_setosa` for each class, quantile or time.
#'
#' With `path`, that table is written as Parquet to a new or empty directory, and returned as a
#' dataset. The file appears only once it is complete. A call that was terminated leaves a hidden
#' file, which the next call with that `path` removes.
#'
#' @examplesIf requireNamespace("arrow", quietly = TRUE) && arrow::arrow_with_dataset()
#' directory <- tempfile()
#' arrow::write_dataset(quakes, directory, max_rows_per_file = 250)
#' files <- arrow::open_dataset(directory)
#' fit <- rforest(mag ~ ., files, sampsize = 200, ntree = 40)
#' fit
#' head(predict(fit, files, keep.columns = c("lat", "long")))
#' @name rforest-large-data
NULL

# Reading a sample costs as much as a few trees, so this many share it.
least_sample_trees <- 8
most_scored_rows <- 1e5

# What the formula method passes on as `x`.
dataset_frame <- function(formula, data, extras, ...) {
  list(formula = formula, dataset = data, extras = extras)
}

uses_dataset <- function(x) {
  is_dataset(x) || inherits(x, "rforest_frame") && !is.null(x[["dataset"]])
}

fit_dataset <- function(settings) {
  frame <- if (is_dataset(settings$x)) named_response_frame(settings) else unclass(settings$x)
  check_dataset_settings(settings, frame)
  model <- dataset_model(frame$formula, frame$extras$weights, names(frame$dataset),
                         settings$na.action)
  source <- open_source(frame$dataset, if (is_dataset(settings$x)) "x" else "data", model$columns,
                        canonical_order = TRUE)
  cluster <- check_cluster(settings$cluster)
  threads <- settings$num.threads
  if (!is.null(cluster)) {
    check_portable(source)
    environment(model$formula) <- portable_scope(model)
    threads <- prepare_workers(cluster, if (!is.null(threads)) check_threads(threads))
  }
  seed <- sample.int(.Machine$integer.max, 2L, replace = TRUE)
  budget <- check_count(getOption("rforest.sample.bytes", 1.5e9),
                        "options(rforest.sample.bytes)", most = Inf)
  settings[c("x", "y", "cluster")] <- list(NULL)
  job <- in_stage(0, 0.1, run_tasks(cluster, list(settings), survey_dataset, source, model, seed,
                                    budget))[[1L]]
  batches <- sample_batches(job, max(length(cluster), 1L))
  work <- c(job[c("type", "schema", "y", "plan", "missing", "sampling")],
            list(threads = threads, scores = job$keep$oob))
  # The scored rows' leaves are known, so their predictors are not needed.
  job$data$values <- new_placeholder_data(job$data$rows, job$data$ncat)$values
  samples <- list()
  grow <- function(tasks, job, before) {
    sets <- run_tasks(cluster, tasks, grow_on_sample, work)
    describe <- function(set) list(times = set$times, tree_count = length(set$ends))
    samples <<- c(samples, lapply(sets, describe))
    sets
  }
  trees <- in_stage(0.1, 1, grow_forest(job, batches, grow))
  if (!is.null(job$plan$times) && job$keep$forest) {
    unified <- unify_times(trees_for_engine(job, trees), samples)
    trees$nodes <- unified$nodes
    job$plan$times <- unified$times
  }
  fit <- new_model(job, trees)
  fit$rforest$dataset <- c(job$sampling[c("rows", "size", "scored", "count")], ntree = fit$ntree)
  fit$terms <- if (source$name == "data") job$terms
  fit
}

named_response_frame <- function(settings) {
  if (!is_choice(settings$y, names(settings$x))) {
    abort("argument", "With a dataset as `x`, `y` must be the name of one of its columns.")
  }
  formula <- stats::as.formula(call("~", as.name(settings$y), quote(.)), baseenv())
  dataset_frame(formula, settings$x, list())
}

check_dataset_settings <- function(settings, frame) {
  if (!is.null(settings$earlier)) {
    abort("model", "`grow()` cannot continue a forest that was fitted to a dataset. ",
          "Fit another, and join them with `combine()`.")
  }
  if (!inherits(frame$formula, "formula")) {
    check_formula_first(frame$formula, NULL)
    abort("argument", "`formula` must be a formula, such as `y ~ .`.")
  }
  given <- function(name) !is.null(settings[[name]]) || !is.null(frame$extras[[name]])
  flags <- c("proximity", "localImp", "keep.inbag", "quantreg")
  actions <- list(stats::na.fail, stats::na.pass, stats::na.omit)
  refused <- c(
    "`subset`. Use `dplyr::filter()` on the dataset" = given("subset"),
    "`strata` or a `sampsize` for each class. Use `weights` or `classwt`" =
      given("strata") || length(settings$sampsize) > 1L,
    "`groups`" = given("groups"),
    "`frequencies`. Collect the table of counts with `dplyr::collect()`" = given("frequencies"),
    "`weights` without a formula" = !is.null(settings$weights),
    stats::setNames(vapply(settings[flags], function(flag) isTRUE(flag == 1), NA),
                    paste0("`", flags, "`")),
    "an unsupervised forest" = length(frame$formula) < 3L,
    "this `na.action`. Use `na.fail`, `na.pass` or `na.omit`" =
      !any(vapply(actions, identical, NA, settings$na.action))
  )
  if (any(refused)) {
    abort("argument", "A fit to a dataset does not allow ", names(which.max(refused)), ".")
  }
}

check_portable <- function(source) {
  if (!is_serialisable(source)) {
    abort("argument", "With `cluster`, `", source$name, "` must be Parquet or Arrow files at a ",
          "path that the workers share, without a query. Save it with `arrow::write_dataset()`.")
  }
}

# A worker has neither the user's variables nor the packages that the user has attached.
portable_scope <- function(model) {
  env <- environment(model$formula)
  needs <- free_names(as.call(c(quote(list), unname(model$calls), model$weights)))
  needs$variables <- without(needs$variables, model$columns)
  scope <- copy_scope(needs, env)
  for (name in without(needs$functions, c(names(scope), names(baseenv())))) {
    scope[[name]] <- get0(name, env, mode = "function")
  }
  scope
}

# Lists of up to a task for each worker. A task is a `range` of trees and the `seed` of its sample.
sample_batches <- function(job, workers) {
  sampling <- job$sampling
  ranges <- split_range(c(0, job$ntree), sampling$count)
  shares <- max(workers %/% sampling$count, 1L)
  tasks <- unlist(recursive = FALSE, Map(function(range, seed) {
    lapply(split_range(range, shares), function(range) list(range = range, seed = seed))
  }, ranges, sampling$seeds))
  unname(split(tasks, (seq_along(tasks) - 1L) %/% workers))
}

# `lapply()`, on the workers if there are any. Their messages about the data are the user's to see.
run_tasks <- function(cluster, tasks, fun, ...) {
  if (is.null(cluster)) {
    return(lapply(tasks, fun, ...))
  }
  lapply(apply_on_workers(cluster, tasks, with_conditions_kept, fun, ...), function(answer) {
    lapply(answer$warnings, warning)
    if (inherits(answer$value, "rforest_error")) stop(answer$value) else answer$value
  })
}

with_conditions_kept <- function(task, fun, ...) {
  warnings <- list()
  keep <- function(condition) {
    warnings <<- c(warnings, list(condition))
    invokeRestart("muffleWarning")
  }
  value <- tryCatch(withCallingHandlers(fun(task, ...), warning = keep), rforest_error = identity)
  list(value = value, warnings = warnings)
}

# How a forest sampled its dataset. It is NULL for other forests, and after `combine()`.
dataset_record <- function(fit) {
  record <- fit$rforest[["dataset"]]
  if (identical(record$ntree, fit$ntree)) record
}

check_bags_cover_dataset <- function(fit, what) {
  record <- fit$rforest[["dataset"]]
  if (!is.null(record) && min(record$size, record$scored) < record$rows) {
    abort("model", what, " needs to know every row that each tree has seen, which a forest fitted ",
          "to samples of a dataset does not.")
  }
}

print_rows_used <- function(fit) {
  record <- dataset_record(fit)
  if (is.null(record)) {
    return()
  }
  show <- function(label, ...) print_figure(label, paste0(...), 36L)
  show("Rows in the dataset", with_commas(record$rows))
  # The samples are independent, so a row may be in several.
  distinct <- record$rows * (1 - (1 - record$size / record$rows)^record$count)
  show("Rows used", if (record$size == record$rows) "all" else with_commas(record$size),
       if (record$count > 1) {
         paste0(" in each of ", record$count, " samples (about ",
                with_commas(signif(distinct, 3L)), " distinct)")
       })
  if (has_oob(fit)) {
    show("Rows scored out of bag", with_commas(length(fit$oob.times)))
  }
}
