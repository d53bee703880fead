# The first pass over a dataset. It takes the rows to be scored, and the first row with each label,
# so that a job made from those few rows has the levels and classes of the whole.

most_dataset_labels <- 1e6

# The formula's `labels` and `calls`, and the `columns` that they and the `weights` read.
dataset_model <- function(formula, weights, names, na_action) {
  if (is.null(environment(formula))) {
    environment(formula) <- globalenv()
  }
  table <- list(names = names)
  model <- read_formula(formula, table, environment(formula))
  plain <- without(model$labels, names(model$calls))
  find_columns(table, plain, "data")
  if (!is.null(weights) && (!is.language(weights) ||
                              !any(free_names(weights)$variables %in% names))) {
    abort("argument", "With a dataset, `weights` must be computed from its columns.")
  }
  columns <- among(names, c(plain, unlist(lapply(c(model$calls, weights), all.vars))))
  c(model, list(formula = formula, weights = weights, columns = columns,
                unread = without(among(names, model$named), columns),
                omits = identical(na_action, stats::na.omit)))
}

# The response, the predictors and the weights on these rows.
model_variables <- function(model, frame) {
  calls <- c(model$calls, `(weights)` = model$weights)
  computed <- lapply(names(calls), function(label) {
    evaluate_term(calls[label], frame, environment(model$formula))
  })
  names(computed) <- names(calls)
  check_term_rows(computed, nrow(frame), names(calls))
  c(computed, frame)[c(model$labels, if (!is.null(model$weights)) "(weights)")]
}

# Whether `na.action` keeps each row.
kept_rows <- function(model, variables) {
  is_complete <- function(values) stats::complete.cases(unclass(values))
  response <- variables[[1L]]
  kept <- is_complete(if (is.character(response)) blank_to_na(response) else response)
  if (model$omits) {
    return(Reduce(`&`, lapply(variables[-1L], is_complete), kept))
  }
  if (!all(kept)) {
    abort("missing", response_title(model$labels[[1L]]), " has missing values. ",
          "Drop their rows with `na.action = na.omit`.")
  }
  kept
}

can_hold_labels <- function(type) {
  inherits(type, c("DictionaryType", "Boolean", "StructType")) || get_type_kind(type) == "text"
}

# A function that returns the rows of a chunk with labels that no earlier chunk had.
label_finder <- function(model) {
  seen <- list()
  has_labels <- NULL
  function(chunk) {
    if (is.null(has_labels)) {
      has_labels <<- vapply(chunk$schema$fields, function(field) can_hold_labels(field$type), NA)
    }
    labelled <- model$columns[has_labels]
    read <- if (model$omits) model$columns else c(labelled, unlist(lapply(model$calls, all.vars)))
    if (!any(model$columns %in% read)) {
      return(NULL)
    }
    frame <- chunk_to_frame(chunk[among(model$columns, read)])
    # A term such as `poly(u, 3)` may fail on a chunk, which is no fault if it works on the sample.
    terms <- lapply(model$calls, function(call) {
      value_or_null(suppressWarnings(eval(call, frame, environment(model$formula))))
    })
    rows <- seq_len(chunk$num_rows)
    terms[vapply(terms, NROW, 0) != length(rows)] <- list(rows)
    variables <- c(terms, frame)
    if (model$omits) {
      rows <- which(kept_rows(model, variables[model$labels]))
    }
    is_label <- function(values) is_column(values) && (is_text(values) || is.logical(values))
    variables <- Filter(is_label, flatten_columns(variables))
    unlist(lapply(names(variables), function(name) {
      first <- rows[!duplicated(variables[[name]][rows])]
      labels <- as.character(variables[[name]][first])
      is_new <- !labels %in% seen[[name]]
      seen[[name]] <<- c(seen[[name]], labels[is_new])
      check_limit(length(seen[[name]]), paste("or more labels in", enumerate(name)),
                  most_dataset_labels)
      first[is_new]
    }))
  }
}

# The sizes of the samples. They do not depend on the machine, so that a seed fixes the forest.
plan_samples <- function(rows, columns, settings, budget) {
  # A row is held by arrow, by R and by the engine, and two threads work on it.
  room <- min(max(budget %/% (24 * columns + 512), 16), limits$rows)
  scored <- min(rows, most_scored_rows, if (rows > room) room %/% 4)
  size <- if (rows > room) room - scored else rows
  if (!is.null(settings$sampsize)) {
    size <- min(check_count(settings$sampsize, "sampsize", most = limits$rows), rows)
  }
  ntree <- check_count(settings$ntree, "ntree", most = limits$trees)
  # Once nearly every row is in some sample, more samples add little.
  count <- if (size == rows) 1 else ceiling(min(ntree / least_sample_trees, 4 * rows / size))
  list(rows = rows, size = size, scored = scored, count = count,
       is_given = !is.null(settings$sampsize))
}

# Evaluates `code` on a stream of its own, whatever generator the process uses.
with_own_stream <- function(seed, code) {
  global <- globalenv()
  if (is.null(global$.Random.seed)) set.seed(NULL)
  outer <- global$.Random.seed
  on.exit(global$.Random.seed <- outer)
  set.seed(seed, "Mersenne-Twister", sample.kind = "Rejection")
  code
}

sample_positions <- function(seed, rows, size) {
  if (size == rows) seq_len(rows) else sort(with_own_stream(seed, sample.int(rows, size)))
}

# A job whose rows are the scored ones, without their predictors. `sampling` says how to read more.
survey_dataset <- function(settings, source, model, seed, budget) {
  source$row_counts <- count_rows(source)
  if (sum(source$row_counts) == 0) {
    abort("argument", "`", source$name, "` has no rows.")
  }
  sampling <- plan_samples(sum(source$row_counts), length(model$columns), settings, budget)
  seeds <- with_own_stream(seed[[1L]], sample.int(.Machine$integer.max, sampling$count + 1L))
  scored <- sample_positions(seeds[[1L]], sampling$rows, sampling$scored)
  pilot <- read_pilot(source, model, scored)
  positions <- attr(pilot, "positions")
  kept <- kept_rows(model, model_variables(model, pilot))
  if (!any(kept & positions %in% scored)) {
    abort("missing", "`na.action` leaves no rows in a sample of `", source$name, "`.")
  }
  pilot[model$unread] <- NA
  frame <- formula_data(model$formula, pilot, if (!all(kept)) list(subset = kept), stats::na.fail)
  settings[c("x", "sampsize")] <- list(`class<-`(frame, "rforest_frame"), NULL)
  job <- with_own_stream(1L, new_job(settings))
  if (job$type == "survival" && ncol(job$y) > 2L) {
    abort("argument", "A fit to a dataset does not allow `Surv(start, stop, event)`.")
  }
  if (!is.null(job$plan$class_weights)) {
    sampling$priors <- job$plan$class_weights * proportions(tabulate(job$y))
  }
  is_scored <- positions[kept] %in% scored
  if (!is.null(model$weights) && !settings$classic) {
    weights <- model_variables(model, pilot)[["(weights)"]][kept][is_scored]
    weights <- check_row_numbers(weights, "weights", sum(is_scored))
    # All samples share one scale, so that their trees' masses are comparable.
    sampling$weight_unit <- mean(weights[weights > 0])
    job$plan[c("row_weights", "weighted")] <- list(weights / sampling$weight_unit, TRUE)
  }
  scored <- positions[kept][is_scored]
  job$y <- if (job$type == "survival") {
    structure(unclass(job$y)[is_scored, , drop = FALSE], type = "right", class = "Surv")
  } else {
    job$y[is_scored]
  }
  row_numbers <- if (is.null(source$row_numbers)) scored else source$row_numbers[scored]
  job$y_names <- sprintf("%.0f", row_numbers)
  job$data <- list(rows = length(scored), ncat = job$data$ncat, row_names = job$y_names)
  targets <- if (is.factor(job$y)) as.integer(job$y) else task_of(job$type)$for_engine(job$y)
  job$plan[c("y", "seed", "units", "draws")] <-
    list(targets, seed, sampling$size, sample_draws(sampling, job$plan$replace, sampling$size))
  job$sampling <- c(sampling, list(seeds = seeds[-1L], positions = scored, source = source,
                                   model = model))
  job$terms <- frame$terms
  job
}

# The `scored` rows and those with new labels. The attribute `positions` says which these are.
read_pilot <- function(source, model, scored) {
  select_scored <- create_position_selector(scored)
  find_labels <- label_finder(model)
  positions <- orders <- list()
  pilot <- read_rows(source, list(function(chunk, offset) {
    if (!identical(orders, list(NULL))) {
      orders <<- unique(c(orders, list(ordered_levels(chunk))))
    }
    rows <- sort(union(select_scored(chunk, offset), find_labels(chunk)))
    positions <<- c(positions, list(offset + rows))
    rows
  }))
  structure(with_whole_orders(pilot, orders), positions = unlist(positions))
}

ordered_levels <- function(chunk) {
  is_ordered <- function(field) inherits(field$type, "DictionaryType") && field$type$ordered
  ordered <- vapply(chunk$schema$fields, is_ordered, NA)
  if (any(ordered)) lapply(chunk_to_frame(chunk[which(ordered)]), levels)
}

# arrow joins the files' levels as it meets them, which may not be their order.
with_whole_orders <- function(frame, orders) {
  for (name in names(orders[[1L]])) {
    own <- lapply(orders, `[[`, name)
    whole <- own[[which.max(lengths(own))]]
    if (!all(vapply(own, function(levels) identical(levels, among(whole, levels)), NA))) {
      abort("column", "The files disagree on the levels of the ordered factor ", enumerate(name),
            ". Write them all with the same levels.")
    }
    frame[[name]] <- factor(frame[[name]], whole, ordered = TRUE)
  }
  frame
}
