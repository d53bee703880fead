# Each test follows an error message literally, and checks the analysis against a known truth.

get_message <- function(code) {
  tryCatch(suppressWarnings(code), rforest_error = conditionMessage)
}

# The first code in backticks in `message` that matches `pattern`.
extract_code <- function(message, pattern) {
  snippets <- regmatches(message, gregexpr("`[^`]+`", message))[[1L]]
  str2lang(gsub("`", "", grep(pattern, snippets, value = TRUE)[[1L]]))
}

test_that("the advice for offset() estimates a rate and an additive effect", {
  set.seed(1)
  data <- data.frame(g = gl(2L, 1000L), exposure = runif(2000L, 0.1, 5), o = rnorm(2000L, 0, 9))
  data$count <- rpois(2000L, c(1, 4)[data$g] * data$exposure)
  data$y <- data$o + c(1, 4)[data$g] + rnorm(2000L)
  message <- get_message(rforest(count ~ g + offset(log(exposure)), data))
  expect_match(message, "`weights = exposure`, and multiply the predictions", fixed = TRUE)
  fit <- rforest(eval(bquote(.(extract_code(message, "^`count")) ~ g)), data, weights = exposure,
                 ntree = 50)
  expect_close(predict(fit, data.frame(g = 1:2)), c(1, 4), 0.03)
  fit <- rforest(eval(bquote(.(extract_code(message, "^`I")) ~ g)), data, ntree = 50)
  expect_close(predict(fit, data.frame(g = 1:2)), c(1, 4), 0.03)
})

test_that("a status coded 0/1/2 is refused under any na.action, and the advice is right", {
  skip_if_not_installed("survival")
  Surv <- survival::Surv # nolint: object_name_linter.
  for (na_action in c(na.fail, na.omit, na.pass, na.roughfix)) {
    for (response in alist(Surv(time, status), survival::Surv(0 * time, time, event = status))) {
      message <- get_message(rforest(eval(bquote(.(response) ~ age)), survival::pbc,
                                     na.action = na_action))
      expect_match(message, "has the values 0, 1, 2")
      expect_no_match(message, "[Dd]rop|na.omit")
    }
  }
  fit <- seeded_fit(eval(bquote(.(extract_code(message, "==")) ~ age + bili + albumin)),
                    survival::pbc, ntree = 50)
  kaplan_meier <- survival::survfit(Surv(time, status == 2) ~ 1, survival::pbc)
  expect_lt(abs(mean(predict(fit, survival::pbc, "survival", times = 2000)) -
                  summary(kaplan_meier, times = 2000)$surv), 0.04)
})

test_that("a Surv made beforehand reports its missing status, and a verified one does not", {
  skip_if_not_installed("survival")
  data <- survival::pbc[c("time", "status", "age")]
  data$y <- suppressWarnings(survival::Surv(data$time, data$status))
  expect_refusal(rforest(data["age"], data$y), "missing", "such as 0/1/2")
  expect_warning(rforest(y ~ age, data, na.action = na.omit, ntree = 2), "such as 0/1/2",
                 class = "rforest_warning")
  data$status[1:3] <- NA
  formula <- survival::Surv(time, status == 2) ~ age
  expect_refusal(rforest(formula, data), "missing", "na.omit")
  fit <- expect_silent(rforest(formula, data, na.action = na.omit, ntree = 2))
  expect_length(fit$predicted, nrow(data) - 3L)
})

test_that("the advice for class.weights weighs each row by its class's cost", {
  set.seed(1)
  x <- data.frame(a = rbinom(2000L, 1L, 0.3))
  y <- factor(rbinom(2000L, 1L, ifelse(x$a == 1, 0.2, 0.05)))
  classwt <- extract_code(get_message(rforest(x, y, class.weights = 1:2)), "classwt =")[[3L]]
  for (costs in list(c(1, 1), c(1, 4))) {
    fit <- rforest(x, y, classwt = eval(classwt, list(class.weights = costs)), ntree = 50)
    expected <- proportions(costs * table(y[x$a == 1]))
    expect_close(predict(fit, data.frame(a = 1), "prob"), expected, 0.03)
  }
})

test_that("the advice for a missing-value marker reads the numbers", {
  lines <- c("price,y", paste(c("n/a", "NA", " ?", 1004:1060), 1:60, sep = ","))
  message <- get_message(rforest(y ~ price, utils::read.csv(text = lines)))
  data <- utils::read.csv(text = lines, na.strings = eval(extract_code(message, "na.str")[[3L]]))
  expect_identical(data$price, c(NA, NA, NA, 1004:1060))
  expect_silent(rforest(y ~ I(factor(price)), utils::read.csv(text = lines[-3L]), ntree = 2))
})

test_that("each na.action that a message proposes resolves the error", {
  complete <- na.omit(airquality)
  for (code in alist(rforest(Temp ~ ., airquality, ntree = 2),
                     rforest(Temp ~ ., complete, xtest = airquality[1:9, ], ntree = 2))) {
    message <- get_message(eval(code))
    proposals <- regmatches(message, gregexpr("(?<=na.action = )[a-z.]+", message, perl = TRUE))
    expect_gt(length(proposals[[1L]]), 0L)
    for (proposal in proposals[[1L]]) {
      code$na.action <- as.name(proposal)
      expect_s3_class(eval(code), "rforest")
    }
  }
})
