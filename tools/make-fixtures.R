# Saves a model of each kind with its answers, as a fixture of the current format version.
# Run it from the package's root, once for each version: a fixture must never be made again.
library(rforest)
source("tests/testthat/helper-fixtures.R")
path <- sprintf("tests/testthat/fixtures/format-%d.rds", rforest:::format_version)
stopifnot("This version already has its fixture" = !file.exists(path))

data <- fixture_data()
data$spread <- factor(25L * as.integer(factor(data$many)), levels = 1:3000)
holed <- transform(data, u = replace(u, 1:40, NA), few = replace(few, 30:50, NA))

models <- list(
  regression = rforest(y ~ log(u) + day + few + grade + flag, data, ntree = 8, corr.bias = TRUE),
  classification = rforest(data[1:5], data$class, ntree = 8, cutoff = c(0.2, 0.5, 0.3)),
  missing = rforest(class ~ u + few + grade, holed, ntree = 8, na.action = na.pass),
  many_levels = rforest(y ~ u + many, data, ntree = 8, mtry = 2),
  spread_levels = rforest(y ~ u + spread, data, ntree = 8, mtry = 2),
  quantiles = rforest(y ~ u + few, data, ntree = 8, quantreg = TRUE),
  unsupervised = rforest(data[1:5], ntree = 8, keep.forest = TRUE, proximity = FALSE),
  hard_votes = randomForest(class ~ u + few, data, ntree = 8, nodesize = 20),
  probability = rforest(class ~ u + few, data, ntree = 8, nodesize = 20, importance = TRUE),
  class_weights = rforest(class ~ u + few, data, ntree = 8, nodesize = 20, classwt = 1:3),
  extra_trees = rforest(y ~ u + day + few, data, ntree = 8, splitrule = "extratrees", nodesize = 1),
  groups = rforest(y ~ u + few, data, ntree = 8, groups = many, quantreg = TRUE),
  survival = rforest(survival::Surv(exp(y / 3), flag) ~ u + few, data, ntree = 8, min.bucket = 3),
  delayed_entry = rforest(survival::Surv(u, u + exp(y / 3), flag) ~ day + few, data, ntree = 8),
  weights = rforest(y ~ u + few, data, ntree = 8, weights = u, quantreg = TRUE),
  weighted_survival = rforest(survival::Surv(exp(y / 3), flag) ~ u + few, data, ntree = 8,
                              weights = u),
  frequencies = rforest(class ~ u + few, data, ntree = 8, frequencies = as.integer(few) - 1)
)
newdata <- holed[seq(1, nrow(data), by = 10), ]
saveRDS(list(models = models, newdata = newdata, answers = lapply(models, answers_of, newdata)),
        path, compress = "xz")
