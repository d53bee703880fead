test_that("prototypes are among those that randomForest finds", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  for (neighbours in c(4, 9, 15)) {
    label <- sample(rep(c("b", "c", "a"), 10))
    x <- matrix(rnorm(90), 30, dimnames = list(NULL, c("u", "v", "w")))
    proximity <- exp(-as.matrix(dist(x)))
    ours <- classCenter(x, label, proximity, neighbours)
    # It breaks ties between rows at random.
    theirs <- replicate(100, randomForest::classCenter(x, label, proximity, neighbours))
    expect_identical(dimnames(ours), dimnames(theirs)[1:2])
    for (class in rownames(ours)) {
      expect_lt(min(colSums(abs(theirs[class, , ] - ours[class, ]))), 1e-12)
    }
  }
})

test_that("mixed columns keep their classes", {
  x <- data.frame(size = c(1, 2, 6, 10, 20, 60), kind = factor(c("p", "q", "q", "r", "r", "p")),
                  day = as.Date("2020-01-01") + 0:5)
  label <- factor(rep(c("b", "a"), each = 3), c("a", "empty", "b"))
  proximity <- outer(label, label, "==") + 0L
  expected <- data.frame(size = c(2, 20), kind = x$kind[c(2, 4)], day = x$day[c(2, 5)],
                         row.names = c("b", "a"))
  expect_identical(classCenter(x, label, proximity, 3), expected)
  expect_identical(classCenter(x, label, proximity)$size, c(1.5, 15))
  expect_identical(classCenter(x[1], label, matrix(1, 6, 6), 1),
                   cbind(size = c(b = 1, a = 20)))
  skip_if_not_installed("tibble")
  expect_identical(classCenter(tibble::as_tibble(x), label, proximity, 3), expected)
})

test_that("bad input is named", {
  x <- iris[1:4, 1:2]
  expect_error(classCenter(x, 1:3, diag(4)), "`label`", class = "rforest_error_argument")
  expect_error(classCenter(x, 1:4, diag(3)), "`prox`", class = "rforest_error_argument")
  expect_error(classCenter(x, 1:4, NULL), "`prox`", class = "rforest_error_argument")
  expect_error(classCenter(x, 1:4, diag(4), 5), "`nNbr`", class = "rforest_error_argument")
})
