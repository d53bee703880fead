skip_if_not_installed("randomForest")
skip_on_cran()

test_that("every example in randomForest's help runs on rforest", {
  pages <- tools::Rd_db("randomForest")
  scripts <- lapply(pages, function(page) {
    script <- tempfile(fileext = ".R")
    on.exit(unlink(script))
    tools::Rd2ex(page, script)
    if (file.exists(script)) readLines(script)
  })
  scripts <- scripts[lengths(scripts) > 0L]
  expect_true(all(c("randomForest.Rd", "rfcv.Rd", "partialPlot.Rd") %in% names(scripts)))
  outcome <- run_in_new_r(scripts = scripts, code = {
    rforest::use_as_randomForest()
    library(randomForest)
    grDevices::pdf(NULL)
    errors <- vapply(scripts, function(lines) {
      set.seed(1)
      tryCatch({
        source(exprs = parse(text = lines), print.eval = TRUE)
        ""
      }, error = conditionMessage)
    }, "")
    list(errors = errors, engine = environmentName(environment(randomForest)))
  })
  expect_identical(outcome$engine, "rforest")
  for (page in names(scripts)) {
    expect_identical(outcome$errors[[page]], "", label = paste("The error from", page))
  }
})
