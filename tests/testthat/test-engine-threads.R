# Evaluates `code` in a new R process that starts with no core limit but `variables`.
run_with_limits <- function(code, variables = list()) {
  run_in_new_r(expression = substitute(code), variables = variables, {
    loadNamespace("parallelly")
    Sys.unsetenv(c(rforest:::core_limit_variables, "_R_CHECK_LIMIT_CORES_"))
    options(mc.cores = NULL, warn = 2L)
    if (length(variables)) do.call(Sys.setenv, variables)
    eval(expression, list(get_threads = rforest:::check_threads))
  })
}

test_that("the default follows each scheduler's variable as it changes", {
  skip_if(check_threads() < 2)
  variables <- c("OMP_THREAD_LIMIT", "SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS", "NCPUS",
                 "PBS_NUM_PPN", "LSB_DJOB_NUMPROC", "PJM_VNODE_CORE")
  counts <- eval(bquote(run_with_limits({
    get_threads_with <- function(value, name) {
      do.call(Sys.setenv, stats::setNames(list(value), name))
      on.exit(Sys.unsetenv(name))
      get_threads()
    }
    values <- c("1", "2", "0", "-1", "", "many", "100000")
    list(unlimited = get_threads(), checked = get_threads_with("TRUE", "_R_CHECK_LIMIT_CORES_"),
         limited = lapply(.(variables), function(name) vapply(values, get_threads_with, 0, name)))
  })))
  expect_gte(counts$unlimited, 2)
  expect_equal(counts$checked, 2)
  expect_equal(lapply(counts$limited, unname),
               rep(list(c(1, 2, rep(counts$unlimited, 5L))), length(variables)))
})

test_that("a limit that the process starts with applies until it changes", {
  skip_if(check_threads() < 2)
  counts <- run_with_limits(variables = list(NSLOTS = 1, NCPUS = 0), {
    initial <- get_threads()
    Sys.setenv(NSLOTS = 2)
    c(initial, get_threads())
  })
  expect_equal(counts, c(1, 2))
  # Only parallelly reads these variables.
  multi_node_job <- list(SLURM_JOB_NUM_NODES = 2, SLURM_TASKS_PER_NODE = "1(x2)")
  expect_equal(run_with_limits(get_threads(), multi_node_job), 1)
})

test_that("the default follows options, and an invalid one gives a classed error", {
  skip_if(check_threads() < 2)
  old_options <- options(mc.cores = 1, parallelly.availableCores.max = Inf)
  on.exit(options(old_options))
  expect_equal(check_threads(), 1)
  options(mc.cores = 2)
  expect_equal(check_threads(), 2)
  options(parallelly.availableCores.max = 1)
  expect_equal(check_threads(), 1)
  options(mc.cores = -1)
  expect_refusal(rforest(Species ~ ., iris, ntree = 5), "argument", "mc.cores")
  expect_s3_class(rforest(Species ~ ., iris, ntree = 5, num.threads = 1), "rforest")
})

test_that("cores are counted once, not for one row, and without changing the random seed", {
  result <- run_in_new_r({
    library(rforest)
    fit <- function(...) {
      set.seed(1)
      list(rforest(Species ~ ., iris, ntree = 5, ...), .Random.seed)
    }
    expected <- fit(num.threads = 1)
    predict(expected[[1L]], iris[1L, ])
    is_loaded <- isNamespaceLoaded("parallelly")
    first <- fit()
    fit()
    call_count <- 0
    trace("count_cores", function() call_count <<- call_count + 1, where = asNamespace("rforest"))
    fit()
    options(mc.cores = 1)
    fit()
    fit()
    list(is_loaded, call_count, identical(first[[2L]], expected[[2L]]))
  })
  expect_identical(result, list(FALSE, 1, TRUE))
})

test_that("a main process that mentions workers on its command line is no worker", {
  skip_if(check_threads() < 2)
  skip_if_not_installed("mirai")
  code <- "invisible(mirai::daemons(0)); workRSOCK <- NULL; cat(rforest:::check_threads())"
  libraries <- paste0(".libPaths(", deparse1(.libPaths()), ")")
  output <- system2(file.path(R.home("bin"), "Rscript"), stdout = TRUE,
                    c("--vanilla", "-e", shQuote(libraries), "-e", shQuote(code)))
  expect_equal(as.integer(output), check_threads())
})

test_that("the threads follow a later change of affinity", {
  skip_if_not(Sys.info()[["sysname"]] == "Linux" && check_threads() >= 2)
  seen <- run_in_new_r({
    # The cores that each thread of the pool may use.
    pool <- function() {
      rforest::rforest(Species ~ ., iris, ntree = 5)
      Sys.sleep(0.2)
      status <- lapply(file.path(dir("/proc/self/task", full.names = TRUE), "status"), readLines)
      cores <- sub(".*\t", "", grep("^Cpus_allowed_list", unlist(status), value = TRUE))
      cores[!dir("/proc/self/task") %in% others]
    }
    others <- dir("/proc/self/task")
    before <- pool()
    core <- max(parallel::mcaffinity())
    parallel::mcaffinity(core)
    list(before = before, after = pool(), core = core - 1)
  })
  expect_length(seen$before, check_threads())
  expect_identical(seen$after, as.character(seen$core))
})

test_that("a worker takes one thread unless it is told otherwise", {
  skip_if(check_threads() < 2)
  ask <- function(...) c(rforest:::check_threads(), rforest:::check_threads(3))
  environment(ask) <- globalenv()
  if (.Platform$OS.type == "unix") {
    expect_equal(parallel::mclapply(1:2, ask, mc.cores = 2), list(c(1, 3), c(1, 3)))
  }
  cluster <- parallel::makeCluster(1L)
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, eval, call(".libPaths", .libPaths()))
  expect_equal(parallel::clusterCall(cluster, ask), list(c(1, 3)))

  # The only worker of a fit's own cluster has its machine to itself.
  share <- share_of_cores(cluster)
  expect_equal(parallel::clusterCall(cluster, check_threads, share), list(check_threads()))
  crowded <- structure(c(rep(machine_name(), 2L), "another"), class = class(share))
  expect_equal(check_threads(crowded), check_threads() %/% 2)

  # The master has the threads of the workers that wait on its machine, and no others.
  local_mocked_bindings(share_of_cores = function(cluster) crowded, get_core_count = function() 5)
  expect_equal(lapply(list(1, 2, 3, 8, NULL), master_threads, cluster = cluster),
               list(2, 4, 5, 8, NULL))

  skip_if_not_installed("mirai")
  daemons <- mirai::make_cluster(1L)
  on.exit(mirai::stop_cluster(daemons), add = TRUE)
  parallel::clusterCall(daemons, eval, call(".libPaths", .libPaths()))
  expect_equal(parallel::clusterCall(daemons, ask), list(c(1, 3)))
  ephemeral_task <- mirai::mirai(ask = ask, libraries = .libPaths(), {
    .libPaths(libraries)
    ask()
  })
  expect_equal(ephemeral_task[], c(1, 3))
})

test_that("a worker that parallelly starts, as future does, takes one thread", {
  skip_if(check_threads() < 2)
  cluster <- parallelly::makeClusterPSOCK(1L, rscript_libs = .libPaths())
  on.exit(parallel::stopCluster(cluster))
  expect_equal(parallel::clusterEvalQ(cluster, rforest:::check_threads()), list(1))
})
