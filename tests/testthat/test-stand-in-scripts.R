# What other people's scripts do with randomForest must work under the stand-in.

messy_frame <- function(rows = 80L) {
  rare <- function(labels) sample(labels, rows, TRUE, 0.4^seq_along(labels))
  d <- data.frame(
    u = rnorm(rows), count = rpois(rows, 2), flag = runif(rows) < 0.1, constant = 1,
    holed = replace(runif(rows), 1:4, NA), day = .Date(sample(400L, rows)),
    level = factor(rare(letters[1:8]), letters[1:9]), text = rare(c("", LETTERS[1:6])),
    grade = ordered(rare(1:7)), kids = rare(c("0", "1", "2", "3+")),
    gene = rare(c("AA", "Aa", "aa")), dose = factor(rare(c("0.5", "1", "2.5", "n/a"))),
    postcode = sprintf("%05d", sample(99999L, rows)), code = factor(rare(c("250.00", "V58.61")))
  )
  d <- d[c(1L, sample(2:14, 7L))]
  d$y <- if (runif(1L) < 0.5) d$u + rnorm(rows) else cut(d$u + rnorm(rows), c(-Inf, -1, 0, Inf))
  d
}

# Each script gives numbers or classes, from data `d` with the response `y` and the `held` rows.
scripts <- alist(
  formula = predict(randomForest(y ~ ., d[-held, ], ntree = 5, na.action = na.omit), d[held, ]),
  subset = predict(randomForest(y ~ ., d, subset = -held, ntree = 5, na.action = na.omit,
                                importance = TRUE, verbose = FALSE), d[held, ]),
  rough = predict(randomForest(y ~ ., d[-held, ], ntree = 5, na.action = na.roughfix), d[held, ]),
  columns = predict(randomForest(x, y, ntree = 5, proximity = TRUE, ntrees = 9), xtest),
  dropped = predict(randomForest(droplevels(x), y, ntree = 5, type = "any"), xtest),
  xtest = randomForest(x, y, xtest, ytest, ntree = 5)$test$predicted,
  strata = predict(randomForest(x, y, ntree = 5, strata = x[[1L]], sampsize = 20), xtest),
  partial = partialPlot(randomForest(x, y, ntree = 5), xtest, names(x)[[2L]], plot = FALSE)$y[1L],
  rfcv = rfcv(x, y, cv.fold = 3, step = 0.3, ntree = 5)$error.cv[1L],
  impute = rfImpute(y ~ ., d[-held, ], iter = 1, ntree = 20)$y,
  tune = tuneRF(x, y, ntreeTry = 20, improve = 1, trace = FALSE, plot = FALSE)[1L],
  unsupervised = randomForest(x, ntree = 5)$proximity
)

# For each split and script, the number of answers that are not missing, or the error's message.
run_scripts <- function(splits, scripts, stand_in) {
  run_in_new_r(splits = splits, scripts = scripts, stand_in = stand_in, {
    if (stand_in) rforest::use_as_randomForest()
    library(randomForest)
    stopifnot(identical(randomForest, rforest::randomForest) == stand_in)
    set.seed(1)
    unlist(recursive = FALSE, lapply(splits, function(split) {
      parts <- lapply(list(split$d[-split$held, ], split$d[split$held, ]), stats::na.omit)
      split[c("x", "xtest")] <- lapply(parts, function(part) part[names(part) != "y"])
      split[c("y", "ytest")] <- lapply(parts, `[[`, "y")
      lapply(scripts, function(script) {
        tryCatch(sum(!is.na(suppressWarnings(eval(script, split)))), error = conditionMessage)
      })
    }))
  })
}

# Three folds and two random splits of each data frame.
expect_answers_as_real <- function(frames) {
  splits <- unlist(recursive = FALSE, lapply(frames, function(d) {
    held <- c(split(sample(nrow(d)), rep_len(1:3, nrow(d))),
              replicate(2L, sample(nrow(d), nrow(d) / 5), simplify = FALSE))
    lapply(held, function(held) list(d = d, held = held))
  }))
  real <- run_scripts(splits, scripts, FALSE)
  ours <- run_scripts(splits, scripts, TRUE)
  works <- vapply(real, is.numeric, NA)
  answered <- mapply(function(ours, real) is.numeric(ours) && ours >= real, ours, real)
  testthat::expect_identical(ours[works & !answered], ours[FALSE])
  testthat::expect_gt(mean(works), 0.5)
}

test_that("splits of generated data and of imports85 work wherever they do in randomForest", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  cars <- get(utils::data("imports85", package = "randomForest", envir = environment()))
  expect_answers_as_real(c(
    replicate(6L, messy_frame(), simplify = FALSE),
    price = list(transform(cars[!is.na(cars$price), -2L], y = price, price = NULL)),
    fuel = list(transform(cars, y = driveWheels, driveWheels = NULL))
  ))
})

test_that("splits of adult work wherever they do in randomForest", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  adult <- utils::read.csv(shared_file("data", "adult.csv.gz"), nrows = 3000L)
  text <- adult[sample(3000L, 300L), ]
  names(text)[[ncol(text)]] <- "y"
  text$y <- factor(text$y)
  expect_answers_as_real(list(text = text, factors = utils::type.convert(text, as.is = FALSE)))
})

test_that("caret, mice and wrappers of the methods work under the stand-in", {
  for (package in c("caret", "mice")) skip_if_not_installed(package)
  found <- run_in_new_r({
    rforest::use_as_randomForest()
    library(randomForest)
    set.seed(1)
    d <- data.frame(u = runif(60), unused = 0, g = factor(c("r", rep_len(c("p", "q"), 59L))))
    y <- d$u + (d$g == "p")
    trained <- caret::train(d, y, "rf", ntree = 5, verbose = FALSE, tuneGrid = data.frame(mtry = 2),
                            trControl = caret::trainControl("cv", 3))
    holed <- data.frame(a = c(NA, runif(39)), b = runif(40), c = runif(40))
    filled <- mice::mice(holed, 1, "rf", maxit = 1, rfPackage = "randomForest", printFlag = FALSE)
    inside <- asNamespace("randomForest")
    fits <- list(
      inside$randomForest.default(d, y, ntree = 5, nrep = 1),
      inside$randomForest.formula(y ~ ., d, ntree = 5, nrep = 1),
      getS3method("randomForest", "default")(d, y, ntree = 5, nrep = 1),
      getS3method("randomForest", "formula")(y ~ ., d, ntree = 5, nrep = 1)
    )
    list(scores = c(trained$resample$RMSE, mice::complete(filled)$a),
         used = lapply(c(fits, list(trained)), caret::predictors))
  })
  expect_identical(is.finite(found$scores), rep(TRUE, 43L))
  expect_identical(found$used, rep(list(c("u", "g")), 5L))
})
