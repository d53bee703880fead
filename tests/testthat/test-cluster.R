skip_on_cran()
skip_on_os("windows")
rows <- mixed_rows(80)
x <- rows[1:5]

# Makes workers evaluate `code` whenever they start to grow trees.
when_growing <- function(cluster, code) {
  tracing <- bquote({
    trace("run_engine", quote(.(code)), where = asNamespace("rforest"), print = FALSE)
    NULL
  })
  parallel::clusterCall(cluster, eval, tracing, globalenv())
}

expect_refused <- function(cluster, why) {
  expect_error(rforest(x, rows$y, ntree = 4, cluster = cluster), why,
               class = "rforest_error_cluster")
}

for (kind in c("parallel", "mirai")) {
  test_that(paste("a fit on a", kind, "cluster is the local fit, and is one task a worker"), {
    with_cluster(kind, function(cluster, ids) {
      calls <- alist(
        rforest(y ~ . - class, rows, ntree = 11, localImp = TRUE, quantreg = TRUE),
        rforest(x, rows$class, x, rows$class, ntree = 11, importance = TRUE, proximity = TRUE),
        rforest(x, ntree = 1, keep.inbag = TRUE),
        rforest(x, rows$y, ntree = 3, replace = FALSE, sampsize = nrow(x))
      )
      for (call in calls) {
        expect_same_fit(seeded(1, eval(`$<-`(call, "cluster", cluster))), seeded(1, eval(call)))
      }
      fit_alone <- function(seed, x, y) {
        set.seed(seed, "Mersenne-Twister")
        rforest::rforest(x, y, ntree = 5)
      }
      environment(fit_alone) <- globalenv()
      expect_same_fit(do.call(combine, parallel::parLapply(cluster, 1:2, fit_alone, x, rows$y)),
                      combine(fit_alone(1, x, rows$y), fit_alone(2, x, rows$y)))

      log <- tempfile()
      when_growing(cluster, bquote(cat(paste0(Sys.getpid(), "\n"), file = .(log), append = TRUE)))
      without_output(rforest(x, rows$y, do.trace = 50, keep.forest = FALSE, cluster = cluster))
      expect_equal(sort(scan(log, quiet = TRUE)), sort(ids))
    })
  })

  test_that(paste("a fit in rounds on a", kind, "cluster is the local fit, and sends data once"), {
    skip_if_not_installed("survival")
    many <- mixed_rows(22000)
    responses <- list(many$y, many$class, survival::Surv(round(exp(many$y / 5)), many$flag))
    with_cluster(kind, function(cluster, ids) {
      log <- tempfile()
      when_growing(cluster, bquote(cat("task\n", file = .(log), append = TRUE)))
      sent <- 0
      local_mocked_bindings(as_bytes = function(value) {
        sent <<- sent + 1
        serialize(value, NULL)
      })
      for (y in responses) {
        fit <- function(...) {
          results_of(seeded_fit(many[1:3], y, ntree = 102, sampsize = 50, num.threads = 1, ...))
        }
        expect_identical(fit(cluster = cluster), fit())
      }
      expect_equal(c(sent, length(readLines(log))), c(3, 3 * 2 * 2))
      expect_null(unlist(parallel::clusterEvalQ(cluster, asNamespace("rforest")$state$work)))
    })
  })

  test_that(paste("a", kind, "worker that dies in a fit is an error, then and afterwards"), {
    with_cluster(kind, function(cluster, ids) {
      when_growing(cluster, quote(tools::pskill(Sys.getpid(), tools::SIGKILL)))
      expect_refused(cluster, "stopped")
      expect_refused(cluster, "stopped")
    })
  })

  # In a new process, because one that a script starts in the background ignores Ctrl-C.
  test_that(paste("an interrupted fit on a", kind, "cluster leaves no wrong forest"), {
    skip_if_not_installed(kind)
    environment(when_growing) <- globalenv()
    found <- run_in_new_r(kind = kind, when_growing = when_growing, {
      cluster <- if (kind == "mirai") mirai::make_cluster(2L) else parallel::makeCluster(2L)
      flag <- tempfile()
      when_growing(cluster, bquote(if (dir.create(.(flag), showWarnings = FALSE)) {
        Sys.sleep(0.2)
        tools::pskill(.(Sys.getpid()), tools::SIGINT)
        Sys.sleep(2)
        file.create(file.path(.(flag), "finished"))
      }))
      fit <- function(seed, ...) {
        set.seed(seed, "Mersenne-Twister")
        tryCatch(rforest::rforest(mpg ~ ., mtcars, ntree = 4, ...)$forest$nodes,
                 interrupt = function(condition) "interrupted",
                 rforest_error_cluster = conditionMessage)
      }
      found <- list(first = fit(1, cluster = cluster), waited = length(dir(flag)) > 0L,
                    later = lapply(2:3, fit, cluster = cluster), local = lapply(2:3, fit))
      parallel::stopCluster(cluster)
      found
    })
    expect_identical(found[c("first", "waited")], list(first = "interrupted", waited = FALSE))
    if (kind == "mirai") {
      expect_identical(found$later, found$local)
    } else {
      expect_match(unlist(found$later), "earlier call")
    }
  })

  test_that(paste("a", kind, "worker without the package is named"), {
    skip_if(dirname(find.package("rforest")) == normalizePath(.Library))
    with_cluster(kind, function(cluster, ids) {
      parallel::clusterEvalQ(cluster, .libPaths(character(), include.site = FALSE))
      expect_refused(cluster, "not installed on worker 1, 2")
    })
  })
}

test_that("one dead worker is noticed before the fit, and so is a wrong argument", {
  with_cluster("parallel", function(cluster, ids) {
    tools::pskill(ids[[2L]], tools::SIGKILL)
    expect_refused(cluster, "stopped")
  })
  expect_error(rforest(x, rows$y, cluster = 2), "`cluster`", class = "rforest_error_argument")
})
