# Turns the arguments of `rforest()` into a checked job.
#
# `data` and `plan` are all that growing trees needs, so they are what a worker receives.

new_job <- function(settings) {
  frame <- training_frame(settings)
  missing <- identical(settings$na.action, stats::na.pass)
  data <- learn_predictors(frame$x, missing, if (is.null(frame$recipe)) "x" else "data")
  schema <- data$schema
  schema$formula <- frame$recipe
  schema <- add_missing_rules(schema, data, frame, settings$na.action)
  data$schema <- NULL
  data$ncat <- schema$ncat
  frequencies <- plan_frequencies(frame, settings, data)
  if (!is.null(frequencies)) {
    frame <- repeat_frame_rows(frame, frequencies)
    data <- select_data_rows(data, get_copy_index(frequencies))
    if (is.null(frame$extras$groups)) {
      settings$sampsize <- scale_sample_size(settings$sampsize, frequencies)
    }
  }
  y <- training_response(frame, data$rows)
  type <- response_type(y)
  schema$response <- if (type == "regression" && is.object(frame$y)) response_meaning(frame$y)
  check_limit(data$rows, "rows", limits$rows / (1 + is.null(y)))
  check_limit(length(data$ncat), "predictors")
  keep <- what_to_keep(settings, type)

  job <- list(
    type = type, data = data, y = y, schema = schema, missing = missing, omitted = frame$omitted,
    y_names = if (is.null(frame$recipe)) response_names(frame$y) else data$row_names,
    test = test_set(settings, schema, y, missing), keep = keep, earlier = settings$earlier,
    frequencies = frequencies,
    ntree = check_count(settings$ntree, "ntree", most = limits$trees),
    trace = check_count(+check_trace(settings$do.trace), "do.trace", least = 0),
    cluster = check_cluster(settings$cluster),
    threads = if (!is.null(settings$num.threads)) check_threads(settings$num.threads)
  )
  sampling <- sampling_plan(settings, frame, y, data$rows)
  subjects <- plan_subjects(y, sampling$groups, frequencies)
  job$plan <- c(
    task_of(type)$plan(y, settings, levels(frame$y), data$rows, sampling$row_weights),
    growth_plan(settings, type, schema$names, sum(sampling$draws) * data$rows / sampling$units,
                max(subjects$rows_per_subject, 1)),
    sampling,
    list(inbag = keep$inbag, local = keep$local,
         leaf_ids = type == "survival" && keep$forest && keep$oob,
         permutations = check_count(settings$nPerm, "nPerm") * keep$importance)
  )
  if (!is.null(sampling$row_weights) && is.null(frequencies)) {
    warn_count_table(data, y, frame$extras$weights)
  }
  job$plan["row_sizes"] <- list(subjects$row_sizes)
  job$plan$weighted <- needs_masses(job$plan, settings$classic)
  check_memory(memory_needs(job))
  job$plan$seed <- job$earlier$rforest$seed
  if (is.null(job$plan$seed)) {
    job$plan$seed <- sample.int(.Machine$integer.max, 2L, replace = TRUE)
  }
  job
}

training_frame <- function(settings) {
  extras <- settings[c("weights", "strata", "groups", "frequencies")]
  if (!inherits(settings$x, "rforest_frame")) {
    return(omit_rows(settings$x, settings$y, extras, settings$na.action))
  }
  if (!is.null(settings$y) || any(lengths(extras) > 0L)) {
    abort("argument", "With a formula, give no `y`, and name `weights` and `strata` in full.")
  }
  unclass(settings$x)
}

training_response <- function(frame, rows) {
  if (is.null(frame$y)) {
    return(NULL)
  }
  name <- c(frame$recipe$response$labels, "y")[[1L]]
  y <- learn_response(frame$y, name)
  check_response_length(y, rows, name)
  if (!is.object(y) && has_few_values(y)) {
    warn("The response has five or fewer distinct values, and is fitted by regression. ",
         "For classification, make it a factor.")
  }
  y
}

# The first rows usually settle it, which saves hashing them all.
has_few_values <- function(y) {
  length(unique.default(y[seq_len(min(length(y), 100L))])) <= 5L && length(unique(y)) <= 5L
}

check_trace <- function(trace) {
  if (is.logical(trace)) check_flag(trace, "do.trace") else if (is.numeric(trace)) trace else NA
}

test_set <- function(settings, schema, y, missing) {
  if (is.null(settings$xtest)) {
    if (!is.null(settings$ytest)) {
      slip(settings$classic, "`ytest` needs `xtest`.")
    }
    return(NULL)
  }
  if (is.null(y)) {
    abort("argument", "An unsupervised forest has nothing to predict for `xtest`.")
  }
  test <- engine_rows(schema, settings$xtest, "xtest")
  if (!missing && is.null(schema$fill_values) && any_missing(test$values)) {
    abort_missing(test$values, schema$names, "xtest")
  }
  if (!is.null(settings$ytest)) {
    test$y <- encode_response(y, settings$ytest, test$rows, "ytest", schema$response,
                              held_out = TRUE)
  }
  test
}

what_to_keep <- function(settings, type) {
  flag <- function(name, default = NULL) {
    check_flag(if (is.null(settings[[name]])) default else settings[[name]], name)
  }
  keep <- list(
    local = flag("localImp"), importance = flag("importance") || flag("localImp"),
    proximity = flag("proximity", type == "unsupervised"), oob_prox = flag("oob.prox"),
    shares = flag("norm.votes"), inbag = flag("keep.inbag"), quantiles = flag("quantreg"),
    correction = flag("corr.bias") && type == "regression", oob = flag("oob.error")
  )
  if (!keep$oob && (keep$local || keep$correction)) {
    abort("argument", "`localImp` and `corr.bias` need `oob.error = TRUE`.")
  }
  if (keep$local && type == "survival") {
    abort("argument", "`localImp` does not apply to survival, whose error compares pairs of rows.")
  }
  predicts_later <- type != "unsupervised" && is.null(settings$xtest)
  keep$forest <- flag("keep.forest", keep$quantiles || predicts_later)
  if (keep$quantiles && (type != "regression" || !keep$forest)) {
    abort("argument", "`quantreg = TRUE` needs a numeric response and `keep.forest = TRUE`.")
  }
  keep
}

# Results that are rescaled or named are briefly held twice.
memory_needs <- function(job) {
  keep <- job$keep
  rows <- as.double(job$data$rows)
  tested <- sum(job$test$rows, 0)
  out_of_bag <- rows * exp(-sum(job$plan$draws) / job$plan$units)
  outputs <- max(job$plan$nclass, 1)
  c(
    "`proximity = TRUE`" = keep$proximity *
      (8 * (rows^2 + tested * (rows + tested)) + 12 * (rows + tested) * job$ntree),
    "`localImp = TRUE`" = keep$local * 16 * rows * length(job$data$ncat),
    "`keep.inbag = TRUE`" = keep$inbag * 8 * rows * job$ntree,
    "`quantreg = TRUE`" = keep$quantiles * (10 + 12 * !is.null(compute_row_weights(job$plan))) *
      rows * job$ntree,
    "`importance = TRUE`" = keep$importance *
      (32 * outputs * length(job$data$ncat) + 4 * out_of_bag * keep$forest * job$ntree),
    "A table of votes for this many rows and classes" = 24 * outputs * (rows + tested + outputs),
    "A fit on this many rows" = 64 * (rows + tested),
    "This `ntree`" = job$ntree * (rows / 8 + 4 * out_of_bag * job$plan$leaf_ids +
                                    64 * outputs + 256)
  )
}
