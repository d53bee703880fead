# Runs a script of the lecture, unchanged and under the stand-in, and then refits the named
# forests over many seeds with the script's own calls. Returns the script's forests and the refits'
# OOB errors and importances.
run_lecture <- function(script, inputs, forests, seeds) {
  skip_if_not_installed("tree")
  run_in_new_r(script = script, inputs = inputs, forests = forests, seeds = seeds, {
    rforest::use_as_randomForest()
    list2env(inputs, globalenv())
    grDevices::pdf(NULL)
    printed <- utils::capture.output(source(script, print.eval = TRUE))
    fits <- mget(forests, globalenv())
    refits <- lapply(fits, function(fit) {
      fit$call[[1L]] <- quote(randomForest)
      lapply(seeds, function(seed) {
        set.seed(seed)
        refit <- eval(fit$call, globalenv())
        error <- if (is.null(refit$mse)) sum(refit$predicted != refit$y) else refit$mse[[500L]]
        list(error = error, importance = randomForest::importance(refit))
      })
    })
    list(printed = printed, fits = fits, refits = refits)
  })
}

# The reference is randomForest's mean and standard deviation over 200 seeds, rounded to `unit`.
expect_mean_error <- function(refits, mean, sd, unit) {
  errors <- vapply(refits, function(refit) as.double(refit$error), 0)
  standard_error <- sd * sqrt(1 / length(errors) + 1 / 200)
  expect_lt(abs(mean(errors) - mean), 4 * standard_error + unit / 2)
}

test_that("the beer script runs unchanged and agrees with randomForest over seeds", {
  beer <- list(beerdat = utils::read.csv(shared_file("lecture", "beer.csv")))
  run <- run_lecture(shared_file("lecture", "beer.R"), beer, c("beerbag", "beerRF"), 1:100)

  for (fit in run$fits) expect_s3_class(fit, "rforest")
  expect_equal(c(run$fits$beerbag$mtry, run$fits$beerRF$mtry), c(5, 2))
  expect_length(grep("% Var explained", run$printed, fixed = TRUE), 2L)
  expect_mean_error(run$refits$beerbag, mean = 0.913, sd = 0.014, unit = 0.001)
  expect_mean_error(run$refits$beerRF, mean = 0.871, sd = 0.013, unit = 0.001)

  importance <- Reduce(`+`, lapply(run$refits$beerRF, `[[`, "importance"))
  for (measure in c("%IncMSE", "IncNodePurity")) {
    ranking <- names(sort(importance[, measure], decreasing = TRUE))
    expect_identical(ranking[1:2], c("bitter", "malty"))
    expect_true("alc" %in% ranking[4:5])
  }
})

test_that("the wine script runs unchanged and agrees with randomForest over seeds", {
  forests <- c("winebag", "wineRF")
  run <- run_lecture(shared_file("lecture", "wine.R"), list(wine = rforest::wine), forests, 1:50)

  for (fit in run$fits) expect_s3_class(fit, "rforest")
  expect_equal(c(run$fits$winebag$mtry, run$fits$wineRF$mtry), c(13, 3))
  expect_length(grep("Confusion matrix", run$printed, fixed = TRUE), 2L)
  expect_mean_error(run$refits$winebag, mean = 5.5, sd = 0.8, unit = 0.1)
  expect_mean_error(run$refits$wineRF, mean = 3.4, sd = 0.6, unit = 0.1)
})

test_that("wine is the data of gclus", {
  skip_if_not_installed("gclus")
  gclus <- new.env()
  utils::data("wine", package = "gclus", envir = gclus)
  expect_identical(rforest::wine, gclus$wine)
})
