# Usage: Rscript same-results.R write|compare <file>
# Run by tools/other-platforms: a seed must give the same bits on every processor.
library(rforest)
arguments <- commandArgs(trailingOnly = TRUE)

# Made from whole numbers, so that no platform's `rnorm()` has a say.
set.seed(1)
draw <- function(most) sample.int(most, 2000L, replace = TRUE)
x <- data.frame(fine = draw(1e8) / 1e8, decimals = draw(400) / 10, ties = draw(5),
                few = factor(draw(4)), many = factor(draw(60)))
y <- 8 * x$fine + x$ties + as.integer(x$many) %% 3 + draw(3000) / 1e3
gaps <- transform(x, fine = replace(fine, draw(5) == 1, NA))
# As `survival::Surv()` makes it, since the emulated R lacks that package.
times <- structure(cbind(time = y, status = draw(4) > 1), type = "right", class = "Surv")

calls <- list(
  regression = list(x, y),
  two_classes = list(x, factor(y > 10)),
  many_classes = list(x, cut(rank(y), 12L)),
  missing = list(gaps, y, na.action = na.pass),
  weights = list(x, y, weights = x$ties, replace = FALSE),
  quantiles = list(x, y, quantreg = TRUE),
  random_splits = list(x, y, splitrule = "extratrees"),
  survival = list(x, times)
)

results_of <- function(call, fitter) {
  set.seed(2)
  fit <- do.call(fitter, c(call, ntree = 20, importance = TRUE, num.threads = 2))
  rows <- call[[1L]][1:300, ]
  type <- switch(fit$type, classification = "prob", survival = "risk", "response")
  list(
    trees = fit$forest$nodes, out_of_bag = fit$predicted, importance = fit$importance,
    predicted = predict(fit, rows, type = type, nodes = TRUE, proximity = TRUE),
    one_row = predict(fit, rows[1L, ], type = type), shap = unclass(shap(fit, rows[1:20, ])),
    quantiles = if (isTRUE(call$quantreg)) predict(fit, rows, type = "quantiles")
  )
}
results <- lapply(list(rforest = rforest, randomForest = randomForest), function(fitter) {
  unlist(lapply(calls, results_of, fitter), recursive = FALSE)
})
results <- Filter(Negate(is.null), unlist(results, recursive = FALSE))

if (arguments[[1L]] == "write") {
  saveRDS(results, arguments[[2L]])
} else {
  same <- mapply(identical, results, readRDS(arguments[[2L]]), num.eq = FALSE)
  cat(sum(same), "of", length(same), "results are the same, bit for bit, on", R.version$arch, "\n")
  if (!all(same)) stop("These differ: ", toString(names(results)[!same]), call. = FALSE)
}
