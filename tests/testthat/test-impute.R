rows <- mixed_rows(90)
holed <- rows[1:5]
for (j in 1:5) holed[sample(90, 8), j] <- NA

test_that("each round fills gaps from the out-of-bag proximity matrix", {
  for (y in rows[c("y", "class")]) {
    ours <- seeded(4, without_output(rfImpute(holed, y, iter = 2, ntree = 60)))
    set.seed(4)
    filled <- na.roughfix(holed)
    for (round in 1:2) {
      near <- oob_proximity(rforest(filled, y, ntree = 60, keep.inbag = TRUE), filled)
      filled[] <- lapply(holed, function(column) {
        gaps <- is.na(column)
        known <- column[!gaps]
        replace(column, gaps, apply(near[gaps, !gaps], 1L, function(weights) {
          if (is.numeric(known)) {
            return(weighted.mean(known, weights))
          }
          as.vector(known[which.max(ave(weights, known))])
        }))
      })
    }
    expect_equal(ours[-1L], filled)
  }
})

test_that("columns keep their classes and their known values", {
  holed$text <- replace(c("p", "q", "r")[rows$class], 1:3, c(NA, "", NA))
  holed$day <- replace(as.Date("2020-01-01") + round(100 * rows$u), 4:6, NA)
  holed$wait <- replace(as.difftime(rows$u, units = "hours"), 7:9, NA)
  filled <- without_output(rfImpute(y ~ ., cbind(holed, y = rows$y), iter = 1, ntree = 40))
  expect_named(filled, c("y", names(holed)))
  expect_equal(lapply(filled[-1L], attributes), lapply(holed, attributes))
  expect_false(anyNA(filled))
  expect_equal(as.double(filled$day) %% 1, rep(0, 90))
  complete <- complete.cases(holed)
  expect_equal(filled[complete, -1L], holed[complete, ])
})

test_that("rforest()'s arguments pass, and a bad response is refused", {
  expect_silent(rfImpute(holed, rows$y, iter = 1, ntree = 9, do.trace = FALSE, keep.forest = FALSE))
  expect_error(rfImpute(holed, replace(rows$y, 1, NA)), class = "rforest_error_missing")
  expect_error(rfImpute(holed), "`y`", class = "rforest_error_argument")
})

test_that("the filled values and the result's shape agree with randomForest's", {
  theirs <- their_method("rfImpute", "default")
  x <- iris[1:4]
  gaps <- cbind(seq(5, 150, 5), 1:3)
  x[gaps] <- NA
  fill <- function(method, x, y) without_output(method(x, y, iter = 2, ntree = 100))
  draws <- function(method) replicate(8, fill(method, x, iris$Species)[-1L][gaps])
  one <- seeded(1, draws(rfImpute))
  other <- seeded(2, draws(theirs))
  errors <- sqrt((apply(one, 1L, var) + apply(other, 1L, var)) / 8)
  expect_lt(mean(((rowMeans(one) - rowMeans(other)) / errors)^2), 3)
  expect_mapequal(attributes(fill(rfImpute, x, iris$Species)),
                  attributes(fill(theirs, x, iris$Species)))
  x <- as.matrix(x[1:3])
  expect_equal(dimnames(fill(rfImpute, x, iris[[4L]])), dimnames(fill(theirs, x, iris[[4L]])))
})

test_that("a survival response is accepted, and returned as it is", {
  skip_if_not_installed("survival")
  data <- survival::pbc
  y <- survival::Surv(data$time, data$status == 2)
  utils::capture.output(results <- list(
    rfImpute(survival::Surv(time, status == 2) ~ age + chol, data, iter = 1, ntree = 9),
    rfImpute(as.matrix(data[c("age", "chol")]), y, iter = 1, ntree = 9)
  ))
  for (filled in results) {
    expect_identical(filled[[1L]], y)
    expect_false(anyNA(filled$chol))
    expect_equal(filled$chol[!is.na(data$chol)], data$chol[!is.na(data$chol)])
  }
})
