# Runs the sections and workloads that are named, or all of them, and prints Markdown tables.
library(rforest)
options(rforest.num.threads = 2, warn = 1)
for (file in setdiff(dir(pattern = "[.]R$"), c("main.R", "measure.R"))) source(file)

sections <- list(
  cluster = bench_cluster, dataset = bench_dataset,
  survival = bench_survival, words = bench_sparse, controls = bench_controls, saving = bench_saving,
  peers = bench_peers, size = bench_default_size, lecture = bench_lecture, formula = bench_formula,
  importance = bench_importance, row = bench_one_row, tools = bench_tools, scaling = bench_scaling,
  extras = bench_extras, accuracy = bench_accuracy, pictures = bench_pictures,
  uncertainty = bench_uncertainty, tuning = bench_tuning, calibration = bench_calibration
)
asked <- commandArgs(trailingOnly = TRUE)
stopifnot("Unknown section or workload" = asked %in% c(names(sections), names(workloads)))
named_or_all <- function(all) if (any(asked %in% all)) intersect(all, asked) else all
workloads <- workloads[named_or_all(names(workloads))]

packages <- c("rforest", "ranger", "randomForest")
versions <- vapply(packages, packageDescription, "", fields = "Version")
cat(R.version.string, "with", paste(names(versions), versions, collapse = ", "), "\n")
for (section in named_or_all(names(sections))) {
  sections[[section]]()
}
