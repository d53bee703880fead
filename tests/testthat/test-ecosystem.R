skip_on_cran()

# One strong variable, a weaker factor and two of noise.
ecosystem_data <- function() {
  set.seed(1)
  data <- data.frame(strong = runif(200), kind = gl(2, 1, 200, c("a", "b")), u = runif(200),
                     v = runif(200))
  data$y <- 10 * data$strong + 4 * (data$kind == "b") + rnorm(200, sd = 0.5)
  data
}

# Runs the same job in two new R processes: on rforest, and on randomForest itself.
on_both <- function(job) {
  testthat::skip_if_not_installed("randomForest")
  environment(job) <- globalenv()
  lapply(c(ours = TRUE, theirs = FALSE), function(ours) {
    run_in_new_r(ours = ours, job = job, data = ecosystem_data(), code = { # nolint: object_usage.
      if (ours) rforest::use_as_randomForest()
      set.seed(1)
      c(job(data), engine = environmentName(environment(randomForest::randomForest)))
    })
  })
}

test_that("caret trains, predicts and ranks variables as with randomForest", {
  skip_if_not_installed("caret")
  results <- on_both(function(data) {
    control <- caret::trainControl("cv", index = caret::createFolds(data$y, 3, returnTrain = TRUE))
    train <- function(data) {
      caret::train(y ~ ., data, method = "rf", trControl = control, ntree = 200,
                   tuneGrid = data.frame(mtry = c(1, 3)), importance = TRUE)
    }
    numbers <- train(data)
    classes <- train(transform(data, y = cut(y, 3, c("low", "mid", "high"))))
    list(class = class(numbers$finalModel), rmse = numbers$results$RMSE,
         best = numbers$bestTune$mtry, accuracy = classes$results$Accuracy,
         predicted = predict(numbers, data), shares = predict(classes, data, type = "prob"),
         ranks = caret::varImp(numbers)$importance, by_class = caret::varImp(classes)$importance,
         used = caret::predictors(numbers))
  })
  ours <- results$ours
  theirs <- results$theirs
  expect_identical(ours$class, c("rforest", theirs$class))
  expect_identical(ours[c("best", "used")], theirs[c("best", "used")])
  expect_equal(ours$rmse, theirs$rmse, tolerance = 0.1)
  expect_equal(ours$accuracy, theirs$accuracy, tolerance = 0.1)
  expect_equal(ours$predicted, theirs$predicted, tolerance = 0.02)
  expect_identical(dimnames(ours$shares), dimnames(theirs$shares))
  expect_lt(mean(abs(as.matrix(ours$shares - theirs$shares))), 0.02)
  expect_identical(dimnames(ours$by_class), dimnames(theirs$by_class))
  expect_equal(ours$ranks, theirs$ranks, tolerance = 0.2)
})

test_that("missForest imputes as well as with randomForest", {
  skip_if_not_installed("missForest")
  results <- on_both(function(data) {
    gappy <- missForest::prodNA(data, 0.1)
    backend <- if ("backend" %in% names(formals(missForest::missForest))) "randomForest"
    filled <- do.call(missForest::missForest, c(list(gappy, maxiter = 3), backend = backend))
    holes <- is.na(gappy$y)
    list(filled = filled$ximp, oob = filled$OOBerror, imputed = filled$ximp$y[holes])
  })
  ours <- results$ours
  theirs <- results$theirs
  expect_identical(c(ours$engine, theirs$engine), c("rforest", "randomForest"))
  expect_false(anyNA(ours$filled))
  expect_identical(lapply(ours$filled, class), lapply(theirs$filled, class))
  expect_false(identical(ours$imputed, theirs$imputed))
  expect_equal(ours$imputed, theirs$imputed, tolerance = 0.1)
  expect_equal(ours$oob[["NRMSE"]], theirs$oob[["NRMSE"]], tolerance = 0.1)
})

test_that("vip reads our importance", {
  skip_if_not_installed("vip")
  skip_if_not_installed("randomForest")
  data <- ecosystem_data()
  fit <- rforest(y ~ ., data, ntree = 100, importance = TRUE)
  real <- randomForest::randomForest(y ~ ., data, ntree = 100, importance = TRUE)
  for (type in 1:2) {
    scores <- vip::vi(fit, type = type)
    expect_equal(scores$Importance, importance(fit, type)[scores$Variable, ], ignore_attr = TRUE)
    expect_identical(scores$Variable[1:2], vip::vi(real, type = type)$Variable[1:2])
  }
})

test_that("DALEX explains our fits as it does randomForest's", {
  skip_if_not_installed("DALEX")
  skip_if_not_installed("randomForest")
  data <- ecosystem_data()
  for (y in list(data$y, factor(data$y > 7))) {
    explained <- lapply(list(rforest, randomForest::randomForest), function(fitter) {
      truth <- if (is.factor(y)) as.numeric(y) - 1 else y
      DALEX::explain(fitter(data[1:4], y), data[1:4], truth, verbose = FALSE)
    })
    expect_identical(explained[[1]]$model_info$type, explained[[2]]$model_info$type)
    expect_equal(explained[[1]]$y_hat, explained[[2]]$y_hat, tolerance = 0.05)
    parts <- DALEX::model_parts(explained[[1]], B = 1, variables = names(data)[1:4])
    parts <- parts[parts$variable != "_baseline_", ]
    expect_identical(parts$variable[[which.max(parts$dropout_loss)]], "strong")
  }
})
