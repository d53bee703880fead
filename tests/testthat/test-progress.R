# The pieces that `code` writes to the console when its bar is due at once.
progress_of <- function(code, wanted = TRUE) {
  local_mocked_bindings(quiet_seconds = -1)
  old <- options(rforest.progress = wanted)
  on.exit(options(old))
  file <- tempfile()
  utils::capture.output(invisible(code), type = "message", file = file)
  strsplit(rawToChar(readBin(file, "raw", file.size(file))), "\r", fixed = TRUE)[[1L]][-1L]
}

rows <- mixed_rows(60)
x <- rows[1:5]

test_that("a call of many steps has one bar, which only advances and is then cleared", {
  fit <- rforest(x, rows$y, ntree = 10)
  calls <- alist(
    rfcv(x, rows$y, cv.fold = 3, ntree = 10),
    tuneRF(x, rows$y, mtryStart = 2, trace = FALSE, plot = FALSE, doBest = TRUE),
    rfImpute(transform(x, u = replace(u, 1, NA)), rows$y, iter = 2, ntree = 10, do.trace = FALSE),
    shuffleImportance(fit, x, repeats = 4)
  )
  for (call in calls) {
    pieces <- progress_of(eval(call))
    expect_equal(grep("^ +$", pieces), length(pieces))
    shares <- as.double(sub(".*] +([0-9]+)%.*", "\\1", head(pieces, -1L)))
    expect_false(is.unsorted(shares))
    expect_gt(length(unique(shares)), 3L)
  }
})

test_that("the time left follows from the share done", {
  expect_match(progress_bar(0.25, 30), " 25% 1:30 left", fixed = TRUE)
  expect_no_match(progress_bar(0, 30), "left")
})

test_that("an error clears the bar, and scripts have none", {
  pieces <- progress_of(try(in_steps(1:2, function(i) stop("no")), silent = TRUE))
  expect_match(pieces[[length(pieces)]], "^ +$")
  expect_null(state$stage)
  skip_if(interactive())
  expect_length(progress_of(rforest(x, rows$y, ntree = 10), wanted = NULL), 0L)
})
