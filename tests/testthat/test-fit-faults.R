test_that("a model fitted inside a function is small, and predicts in a new process", {
  fit_inside <- function() {
    ballast <- runif(1e6)
    shift <- function(u) u + 1
    drop_rows <- function(frame) na.omit(frame)
    list(rforest(mpg ~ shift(wt) + hp, mtcars, ntree = 5),
         do.call(rforest, list(mpg ~ ., mtcars, ntree = 5, na.action = drop_rows)),
         do.call("rforest", list(mtcars[-1L], mtcars$mpg, ntree = 5)))
  }
  fits <- fit_inside()
  expect_lt(length(serialize(fits, NULL)), 1e5)
  elsewhere <- run_in_new_r(fits = fits, {
    library(rforest)
    lapply(fits, predict, mtcars)
  })
  expect_identical(elsewhere, lapply(fits, predict, mtcars))
})

# Each of these calls would take minutes.
test_that("Ctrl-C and time limits stop a long call, and R goes on", {
  skip_on_os("windows")
  found <- run_in_new_r({
    library(rforest)
    x <- matrix(runif(2e5), 2e4)
    fit <- rforest(x[1:200, ], x[1:200, 1L], ntree = 20000, maxnodes = 32)
    many <- x[rep(1:2e4, 30L), ]
    calls <- alist(rforest(x, x[, 1L], ntree = 1e5, keep.forest = FALSE), predict(fit, many))
    stops <- lapply(calls, function(call) {
      interrupted <- tryCatch({
        system(paste("(sleep 0.4; kill -INT", Sys.getpid(), ")"), wait = FALSE)
        eval(call)
      }, interrupt = class)
      timed_out <- tryCatch({
        setTimeLimit(elapsed = 0.3, transient = TRUE)
        eval(call)
      }, error = conditionMessage)
      setTimeLimit()
      c(interrupted, timed_out)
    })
    list(stops = unique(stops), after = rforest(mpg ~ ., mtcars, ntree = 3)$ntree)
  })
  limit <- gettext("reached elapsed time limit", domain = "R")
  expect_identical(found, list(stops = list(c("interrupt", "condition", limit)), after = 3))
})

test_that("an error while R watches a long call stops the call, and is raised as it was", {
  local_mocked_bindings(poll = function(done) stop(errorCondition("Enough.", class = "enough")))
  x <- matrix(runif(2e5), 2e4)
  expect_error(rforest(x, x[, 1L], ntree = 1e5, keep.forest = FALSE), "Enough.", class = "enough")
  expect_null(state$stopped_by)
})

test_that("forked children can fit after their parent has", {
  skip_on_os("windows")
  d <- example_data(rows = 300L)
  fit <- function(seed) seeded_fit(d$x, d$y, ntree = 20, num.threads = 2, seed = seed)$predicted
  expected <- lapply(1:2, fit)
  expect_identical(parallel::mclapply(1:2, fit, mc.cores = 2L), expected)
})

test_that("the garbage collector may run at any moment", {
  fits <- run_in_new_r({
    library(rforest)
    lapply(c(0L, 20L), function(step) {
      set.seed(1)
      gctorture2(step)
      on.exit(gctorture(FALSE))
      rforest(c(1, 3, 2, 5, 4, 6), gl(2L, 3L), ntree = 3, localImp = TRUE, keep.inbag = TRUE)
    })
  })
  expect_identical(fits[[2L]], fits[[1L]])
})

test_that("a request past a limit or past memory is refused with its size", {
  x <- seq_len(2e5)
  expect_refusal(rforest(x, x, proximity = TRUE), "limit", "`proximity = TRUE` needs 321")
  fit <- rforest(1:10, 1:10, ntree = 1)
  expect_refusal(predict(fit, x, proximity = TRUE), "limit", "needs 320")
  expect_refusal(rforest(x, x, ntree = 1e7, keep.inbag = TRUE), "limit", "`keep.inbag = TRUE`")
  expect_refusal(rforest(1:40001, factor(1:40001)), "limit", "the limit is 40,000")
  expect_refusal(rforest(x, x, sampsize = 1e9), "limit", "`sampsize`")
  expect_refusal(rforest(x, x, ntree = 1e8), "argument", "10,000,000")
})

test_that("R survives a limit on its address space", {
  skip_if_not(Sys.info()[["sysname"]] == "Linux" && nzchar(Sys.which("prlimit")))
  for (megabytes in c(4, 100, 400)) {
    outcomes <- run_in_new_r(megabytes = megabytes, {
      library(rforest)
      x <- matrix(runif(4e5), 1e5)
      small <- rforest(x[1:50, ], x[1:50, 1L], ntree = 300, num.threads = 1)
      used <- as.double(gsub("\\D", "", grep("^VmSize", readLines("/proc/self/status"),
                                             value = TRUE)))
      system(sprintf("prlimit --pid %d --as=%.0f", Sys.getpid(), used * 1024 + megabytes * 2^20))
      calls <- alist(
        rforest(x[1:3000, ], x[1:3000, 1L], ntree = 300), rforest(x, x[, 1L], ntree = 5000),
        rforest(x[1:9000, ], x[1:9000, 1L], proximity = TRUE), predict(small, x, predict.all = TRUE)
      )
      vapply(calls, function(call) {
        tryCatch(is.null(eval(call)), rforest_error_limit = function(error) TRUE)
      }, NA)
    })
    expect_identical(outcomes[-1L], rep(TRUE, 3L))
  }
})
