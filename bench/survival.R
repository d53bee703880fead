# Survival forests beside grf and ranger, with 50 trees and leaves of at least 15.

hazard_rows <- function(rows) {
  x <- matrix(stats::rnorm(rows * 20), rows, dimnames = list(NULL, paste0("x", 1:20)))
  time <- stats::rexp(rows, exp(x[, 1] + x[, 2]^2 / 2 - 0.7 * (x[, 3] > 0) * x[, 4]))
  censored <- stats::rexp(rows, 0.5)
  list(x = x, y = survival::Surv(pmin(time, censored), time <= censored))
}

# Each has training rows and held-out ones.
survival_jobs <- function() {
  set.seed(1)
  rows <- survival::flchain[survival::flchain$futime > 0, ]
  x <- data.matrix(rows[c("age", "sex", "sample.yr", "kappa", "lambda", "flc.grp", "mgus")])
  part <- function(kept) list(x = x[kept, ], y = survival::Surv(rows$futime, rows$death)[kept])
  train <- stats::runif(nrow(x)) < 0.8
  list(flchain = list(train = part(train), test = part(!train)),
       hazard = list(train = hazard_rows(1e4), test = hazard_rows(2e3)))
}

# Each package's fit, and its survival curves at sorted times. No tree is honest in grf's sense.
survival_packages <- function(mtry) {
  list(
    rforest = list(
      fit = function(d) rforest(d$x, d$y, ntree = 50, mtry = mtry, min.bucket = 15),
      curves = function(fit, x, times) unclass(predict(fit, x, "survival", times = times))
    ),
    grf = list(
      fit = function(d) {
        grf::survival_forest(d$x, d$y[, 1L], d$y[, 2L], num.trees = 50, mtry = mtry,
                             min.node.size = 15, honesty = FALSE, fast.logrank = TRUE,
                             compute.oob.predictions = FALSE, num.threads = 2)
      },
      curves = function(fit, x, times) {
        predict(fit, x, failure.times = times, num.threads = 2)$predictions
      }
    ),
    ranger = list(
      fit = function(d) {
        ranger::ranger(x = d$x, y = d$y, num.trees = 50, mtry = mtry, min.bucket = 15,
                       time.interest = 150, num.threads = 2, verbose = FALSE)
      },
      curves = function(fit, x, times) {
        all <- cbind(1, predict(fit, x, num.threads = 2, verbose = FALSE)$survival)
        all[, findInterval(times, fit$unique.death.times) + 1L]
      }
    )
  )
}

# The mean over `times` of the Brier score, weighted for censoring (Graf and others, 1999).
integrated_brier <- function(curves, y, times) {
  censoring <- survival::survfit(survival::Surv(y[, 1L], 1 - y[, 2L]) ~ 1)
  uncensored <- function(at, ...) c(1, censoring$surv)[findInterval(at, censoring$time, ...) + 1L]
  alive <- outer(y[, 1L], times, `>`)
  weights <- ifelse(alive, rep(1 / uncensored(times), each = nrow(y)),
                    y[, 2L] / uncensored(y[, 1L], left.open = TRUE))
  mean(weights * (alive - curves)^2)
}

bench_survival <- function() {
  jobs <- survival_jobs()
  lines <- lapply(names(jobs), function(name) {
    train <- jobs[[name]]$train
    test <- jobs[[name]]$test
    times <- stats::quantile(train$y[train$y[, 2L] == 1, 1L], 1:100 / 105, names = FALSE)
    packages <- survival_packages(ceiling(sqrt(ncol(train$x))))
    Map(function(package, own) {
      first <- seconds(fit <- own$fit(train), budget = 1e-9)
      curves <- own$curves(fit, test$x, times)
      list(data = name, package = package, `fit, s` = seconds(own$fit(train), 1, first),
           `curves, s` = seconds(own$curves(fit, test$x, times), 0.5),
           concordance = survival::concordance(test$y ~ rowSums(curves))$concordance,
           `Brier score` = integrated_brier(curves, test$y, times),
           MB = length(serialize(fit, NULL)) / 1e6)
    }, names(packages), packages)
  })
  report("Survival: 50 trees, and held-out curves at 100 times", unlist(lines, recursive = FALSE))
  report("Survival: 50 trees on distinct times", lapply(c(1e5, 1e6), function(rows) {
    job <- c(hazard_rows(rows), trees = 50, mtry = 5, nodesize = 15)
    found <- measure("rforest", job)
    list(rows = rows, `fit, s` = found$fit, `peak memory, MB` = found$memory)
  }))
}
