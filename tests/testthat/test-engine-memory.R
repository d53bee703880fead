test_that("ALTREP wrappers of every element type are read without a copy", {
  # R wraps a shared vector of 64 or more elements when its attributes change.
  measure_retained_megabytes <- function(values) {
    shared <- matrix(rep_len(values, 2e6), 2e4)
    wrapper <- `colnames<-`(shared, paste0("v", 1:100))
    y <- as.double(seq_len(nrow(shared)))
    fit <- function(x) predict(rforest(x, y, ntree = 1, maxnodes = 2), x)
    fit(shared)
    before <- gc()[2L, 2L]
    fit(wrapper)
    gc()[2L, 2L] - before
  }
  # A copy would take 8 or 16 MB.
  for (values in list(c(0.5, 1.5, 2.5), 1:3, c(TRUE, FALSE, TRUE))) {
    expect_lt(measure_retained_megabytes(values), 2)
  }
  bytes <- raw(8e6)
  wrapper <- structure(bytes, label = "wrapper")
  before <- gc()[2L, 2L]
  expect_length(run_engine(engine_join_bytes, list(parts = list(wrapper))), 8e6)
  expect_lt(gc()[2L, 2L] - before, 2)
})

test_that("a wrapper fits under a heap limit that a copy would exceed", {
  result <- run_in_new_r({
    library(rforest)
    shared <- matrix(0, 1e5, 100L)
    wrapper <- `colnames<-`(shared, paste0("v", 1:100))
    y <- rnorm(1e5)
    # The limit cannot be lower than the heap's current size, so the heap is filled instead.
    limit <- mem.maxVSize(300)
    padding <- raw((limit - gc()[2L, 2L] - 50) * 2^20)
    list(limit, inherits(rforest(wrapper, y, ntree = 1, maxnodes = 2), "rforest"))
  })
  expect_identical(result, list(300, TRUE))
})

test_that("compact sequences and wrapped lists give the results of ordinary vectors", {
  x <- seq_len(420L)
  dim(x) <- 20:21
  y <- as.double(1:20)
  expected <- seeded_fit(x + 0L, y + 0, ntree = 5)$predicted
  expect_identical(seeded_fit(x, y, ntree = 5)$predicted, expected)
  parts <- as.list(as.raw(1:100))
  wrapper <- structure(parts, label = "wrapper")
  expect_identical(run_engine(engine_join_bytes, list(parts = wrapper)), as.raw(1:100))
})

test_that("idle threads need no memory, and busy ones are reduced before a refusal", {
  skip_if_not(Sys.info()[["sysname"]] == "Linux" && nzchar(Sys.which("prlimit")))
  is_equal <- run_in_new_r({
    library(rforest)
    x <- matrix(runif(4e5), 2e5)
    y <- x[, 1L] + rnorm(2e5)
    fit <- function(arguments, thread_count) {
      set.seed(1)
      do.call(rforest, c(list(quote(x), quote(y), num.threads = thread_count), arguments))$predicted
    }
    cases <- list(list(ntree = 2, sampsize = 1000), list(ntree = 32, maxnodes = 2))
    expected <- lapply(cases, fit, 1)
    # Starts the pool, whose stacks and arenas count as address space.
    rforest(x[1:50, ], y[1:50], num.threads = 32)
    status <- readLines("/proc/self/status")
    used_bytes <- 1024 * as.double(gsub("\\D", "", grep("^VmSize", status, value = TRUE)))
    # 32 trees on all rows are estimated at 1.7 GB.
    system(sprintf("prlimit --pid %d --as=%.0f", Sys.getpid(), used_bytes + 6e8))
    mapply(identical, lapply(cases, fit, 32), expected)
  })
  expect_identical(is_equal, c(TRUE, TRUE))
})
