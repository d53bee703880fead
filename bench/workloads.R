# Each workload is a number of trees, perhaps an `mtry`, and a function that makes x and y.

shared_csv <- function(...) {
  path <- file.path(Sys.getenv("RFOREST_SHARED"), ...)
  if (!file.exists(path)) stop("Set RFOREST_SHARED to the folder that has ", file.path(...))
  utils::read.csv(path, stringsAsFactors = TRUE)
}

from_file <- function(name, trees) {
  list(trees = trees, listed = TRUE, make = function() {
    data <- shared_csv("data", paste0(name, ".csv.gz"))
    list(x = data[-ncol(data)], y = data[[ncol(data)]])
  })
}

generated <- function(trees, rows, columns, draw, response, listed = FALSE, mtry = NULL) {
  list(trees = trees, listed = listed, mtry = mtry, make = function() {
    set.seed(1)
    x <- matrix(draw(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
    list(x = x, y = response(x, stats::rnorm(rows)))
  })
}

friedman <- function(x, noise) {
  10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5] + noise
}

# Eight numbers, of which a share is missing, and factors with these numbers of levels.
messy <- function(levels, missing, classes = FALSE, rows = 3e4) {
  list(trees = 50, listed = FALSE, make = function() {
    data <- generated(50, rows, 8, runif, friedman)$make()
    x <- as.data.frame(replace(data$x, runif(length(data$x)) < missing, NA))
    for (count in levels) {
      codes <- sample(count, rows, replace = TRUE)
      x[[paste0("g", count)]] <- factor(codes)
      data$y <- data$y + stats::rnorm(count)[codes]
    }
    list(x = x, y = if (classes) cut(rank(data$y), 4L) else data$y)
  })
}

workloads <- list(
  california = from_file("california", 100),
  magic = from_file("magic", 100),
  adult = from_file("adult", 100),
  letter = from_file("letter", 100),
  covertype = from_file("covertype", 50),
  prostate = from_file("prostate", 500),
  insteval = from_file("insteval", 50),
  friedman = generated(50, 1e5, 20, runif, friedman, listed = TRUE),
  noisy = generated(50, 1e5, 28, rnorm, listed = TRUE, function(x, noise) {
    factor(x[, 1] * x[, 2] + sin(2 * x[, 3]) + rowSums(x[, 4:10]) / 3 + noise > 0)
  }),
  wide = generated(500, 500, 1e4, rnorm, listed = TRUE, function(x, noise) {
    factor(rowSums(x[, 1:10]) + noise > 0)
  }),
  few_rows = generated(500, 300, 12, runif, friedman),
  many_classes = generated(50, 2e4, 16, rnorm, function(x, noise) {
    interaction(cut(pnorm(x[, 1] + noise / 4), 10), cut(pnorm(x[, 2] + x[, 3]), 10), drop = TRUE)
  }),
  heavy_ties = generated(50, 5e4, 15, function(n) round(runif(n) * 4) / 4, friedman),
  skewed = generated(50, 5e4, 12, rnorm, function(x, noise) {
    exp(x[, 1] + x[, 2] * x[, 3] / 2 + noise)
  }),
  sparse = generated(50, 2e4, 200, function(n) as.double(runif(n) < 0.03), function(x, noise) {
    factor(rowSums(x[, 1:30]) + noise / 2 > 0.8)
  }),
  bagging = generated(50, 2e4, 20, runif, friedman, mtry = 20),
  factors = messy(c(2, 4, 7, 15, 30), missing = 0),
  holes = messy(c(3, 8), missing = 0.15, classes = TRUE)
)

# The data, with the settings that every package is given.
load_workload <- function(workload) {
  job <- workload$make()
  classes <- is.factor(job$y)
  default <- floor(if (classes) sqrt(ncol(job$x)) else ncol(job$x) / 3)
  job$y <- if (classes) job$y else as.double(job$y)
  c(job, list(trees = workload$trees, mtry = c(workload$mtry, default)[[1L]],
              nodesize = if (classes) 1 else 5))
}

# insteval's five ratings draw a warning.
fit_rforest <- function(job, ...) {
  suppressWarnings(rforest::rforest(job$x, job$y, ntree = job$trees, mtry = job$mtry,
                                    nodesize = job$nodesize, na.action = na.pass, ...))
}

fit_ranger <- function(job, ...) {
  ranger::ranger(x = job$x, y = job$y, num.trees = job$trees, mtry = job$mtry, num.threads = 2,
                 min.node.size = job$nodesize, respect.unordered.factors = "order",
                 verbose = FALSE, ...)
}

oob_error <- function(fit) {
  utils::tail(c(fit$mse, fit$err.rate[, 1L], fit$concordance, fit$prediction.error), 1L)
}
