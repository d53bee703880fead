damage_data <- with(example_data(rows = 30L), cbind(x, y))

damage_models <- function() {
  many <- damage_data
  many$y <- cut(many$y, 3L, c("a", "b", "c"))
  many$v[[1L]] <- NA
  list(seeded_fit(y ~ . + abs(v), damage_data, ntree = 4, quantreg = TRUE, corr.bias = TRUE,
                  importance = TRUE, proximity = TRUE),
       seeded_fit(many[1:4], many$y, ntree = 4, na.action = na.pass, importance = TRUE))
}

model_uses <- function(fit) {
  own <- if (identical(fit$type, "regression")) "quantiles" else "prob"
  d <- damage_data
  list(
    new = function(fit) predict(fit, d, predict.all = TRUE, nodes = TRUE, proximity = TRUE),
    new_detail = function(fit) predict(fit, d, own),
    oob = function(fit) predict(fit, type = own),
    oob_cutoff = function(fit) predict(fit, cutoff = if (own == "prob") c(0.2, 0.3, 0.5)),
    importance = function(fit) importance(fit),
    tree = function(fit) getTree(fit, 2L, labelVar = TRUE),
    used = function(fit) c(varUsed(fit), treesize(fit)),
    shap = function(fit) shap(fit, d[1:3, ]),
    partial = function(fit) partialPlot(fit, d, "u", plot = FALSE),
    shuffle = function(fit) shuffleImportance(fit, d, fit$y, held.out = TRUE, repeats = 2)
  )
}

# The position of every part of a list, at any depth.
part_paths <- function(value, above = NULL) {
  inner <- if (is.list(value)) {
    lapply(names(value), function(name) part_paths(.subset2(value, name), c(above, name)))
  }
  c(if (length(above)) list(above), unlist(inner, recursive = FALSE))
}

change_part <- function(value, path, change) {
  if (!length(path)) {
    return(change(value))
  }
  parts <- unclass(value)
  parts[path[[1L]]] <- list(change_part(parts[[path[[1L]]]], path[-1L], change))
  `oldClass<-`(parts, oldClass(value))
}

spoil <- function(value) {
  wrong <- list(NULL, NA, "a", -1, 0L, 1e300, NaN, list(), list(1, "a"), raw(3L), 1:7, TRUE, sum)
  if (!is.atomic(value) || !length(value) || runif(1L) < 0.4) {
    return(wrong[[sample.int(length(wrong), 1L)]])
  }
  cell <- suppressWarnings(as.vector(sample(c(NA, -1, 0, 2, 99, 2e9, Inf), 1L), typeof(value)))
  kept <- attributes(value)
  switch(sample.int(5L, 1L), value[-1L], c(value, value), as.vector(unclass(value)),
         `attributes<-`(replace(unclass(value), sample.int(length(value), 1L), cell), kept),
         `attributes<-`(rep(cell, length(value)), kept))
}

test_that("damaged trees give a value or a classed error", {
  for (fit in damage_models()) {
    uses <- model_uses(fit)
    expect_setequal(vapply(uses, function(use) outcome_of(use(fit)), ""), "value")
    outcomes <- replicate(1200L, {
      part <- sample(c("nodes", "ends"), 1L, prob = c(9, 1))
      damaged <- change_part(fit, c("forest", part), function(value) {
        at <- sample.int(length(value), sample(c(1L, 2L, 4L), 1L))
        noise <- sample(c(0:255, rep(c(0, 255), 40L)), length(at))
        replace(value, at, if (is.raw(value)) as.raw(noise) else value[at] + noise - 128)
      })
      outcome_of(sample(uses[-4:-5], 1L)[[1L]](damaged))
    })
    expect_setequal(outcomes, c("value", "rforest_error_model"))
  }
})

test_that("damage to any other field gives a value or a classed error", {
  for (fit in damage_models()) {
    uses <- model_uses(fit)
    faults <- lapply(rep(part_paths(fit), 4L), function(path) {
      damaged <- change_part(fit, path, spoil)
      outcomes <- vapply(uses, function(use) outcome_of(use(damaged)), "")
      paste(paste(path, collapse = "$"), names(uses), outcomes)[!outcomes %in% proper_outcomes]
    })
    expect_identical(unique(unlist(faults)), character())
  }
})

test_that("an unknown format version is named", {
  fit <- damage_models()[[1L]]
  for (part in c("forest", "rforest")) {
    newer <- change_part(fit, c(part, "version"), function(version) 99L)
    expect_refusal(predict(newer, damage_data), "model", "format version 99")
  }
})
