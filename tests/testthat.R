library(testthat)
library(rforest)

reporter <- CheckReporter$new()
results <- test_check("rforest", reporter = reporter, stop_on_failure = FALSE)

# Counts whole tests. The table's `error` column misses an error that is not a test's last result.
failed <- vapply(results, function(test) {
  any(vapply(test$results, inherits, NA, c("expectation_failure", "expectation_error")))
}, NA)
passed <- !failed & !as.data.frame(results)$skipped
# `results` omits a skip outside `test_that()`, which skips the rest of its file.
skip_count <- reporter$skips$size()
cat(sum(passed), "passed,", sum(failed), "failed,", skip_count, "skipped\n")
if (any(failed)) stop("Some tests failed.", call. = FALSE)
if (skip_count > 0L && Sys.getenv("RFOREST_FAIL_ON_SKIP") == "true") {
  stop("RFOREST_FAIL_ON_SKIP=true, and some tests were skipped.", call. = FALSE)
}
