test_that("a misspelt key in a request is named, even an optional one", {
  leaves <- matrix(1L, 3L, 2L)
  request <- list(leaves = leaves, out_of_bag = NULL, first = 3)
  expect_equal(run_engine(engine_proximity, request), matrix(1, 3L, 3L))
  for (key in names(request)) {
    misspelt <- stats::setNames(request, sub(key, "typo", names(request)))
    expect_refusal(run_engine(engine_proximity, misspelt), "internal", paste0("no `", key, "`"))
  }
})

test_that("R's own heap limit gives the documented error, and leaks nothing", {
  seen <- run_in_new_r({
    library(rforest)
    options(error = quote(quit(status = 1L)))
    x <- matrix(runif(4e4), 1e4)
    fit <- rforest(x[1:50, ], x[1:50, 1L], ntree = 3)
    expected <- predict(fit, x)
    heap <- function() gc()[2L, 2L]
    resident <- function() {
      if (file.exists("/proc/self/statm")) scan("/proc/self/statm")[[2L]] / 256 else 0
    }
    outcome <- function(call) tryCatch(class(call), error = function(error) class(error)[[1L]])
    # The limit cannot be set below the heap's present size, so the heap is filled instead.
    mem.maxVSize(200)
    ballast <- raw((200 - heap() - 20) * 2^20)
    attempt <- function() outcome(rforest(x, x[, 1L], ntree = 500, nodesize = 1))
    outcomes <- attempt()
    before <- c(heap(), resident())
    outcomes <- c(outcomes, attempt(), attempt(), attempt())
    growth <- c(heap(), resident()) - before
    # R holds a sequence as its two ends until the engine reads it.
    request <- list(proximity = diag(2), classes = seq_len(1e8))
    compact <- outcome(rforest:::run_engine(rforest:::engine_squared_proximity, request))
    list(outcomes = c(outcomes, compact), growth = growth,
         works = identical(predict(fit, x), expected))
  })
  expect_identical(seen$outcomes, rep("rforest_error_limit", 5L))
  expect_lt(seen$growth[[1L]], 1)
  expect_lt(seen$growth[[2L]], 60)
  expect_true(seen$works)
})

test_that("garbage is collected before a refusal", {
  free <- 0
  local_mocked_bindings(engine_free_memory = function() free,
                        engine_can_allocate = function(bytes) bytes <= free)
  expect_refusal(check_memory(c(This = 1e8)), "limit", "This needs 100 MB")
  reg.finalizer(new.env(), function(garbage) free <<- 2e8)
  expect_no_error(check_memory(c(This = 1e8)))
})
