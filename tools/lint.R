# Run by tools/lint, in a copy of the package.
lints <- list(lintr::lint_dir(exclusions = list("tests", "bench")), lintr::lint_dir(".ci"))

# The benchmarks call each other, and only the tests may call testthat and the test helpers.
lint_with <- function(folder, helpers) {
  list2env(as.list(helpers), globalenv())
  on.exit(rm(list = ls(helpers), envir = globalenv()))
  lintr::lint_dir(folder, relative_path = FALSE)
}
bench <- new.env()
for (file in setdiff(dir("bench", "[.]R$"), c("main.R", "measure.R"))) {
  sys.source(file.path("bench", file), bench)
}
lints$bench <- lint_with("bench", bench)

library(testthat)
helpers <- new.env(parent = asNamespace("rforest"))
invisible(source_test_helpers("tests/testthat", env = helpers))
lints$tests <- lint_with("tests", helpers)

invisible(lapply(lints, print))
quit(status = as.integer(sum(lengths(lints)) > 0L))
