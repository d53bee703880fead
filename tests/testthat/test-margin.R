test_that("margins and their plot equal randomForest's on the same votes", {
  theirs <- their_method("margin", "default")
  set.seed(1)
  for (fit in list(rforest(Species ~ ., iris, ntree = 40),
                   rforest(Species ~ ., iris, ntree = 40, norm.votes = FALSE),
                   randomForest::randomForest(Species ~ ., iris, ntree = 40))) {
    expected <- theirs(fit$votes, fit$y)
    expect_identical(class(margin(fit)), c("rforest_margin", "margin"))
    expect_equal(unclass(margin(fit)), unclass(expected))
    expect_equal(margin(fit$votes, fit$y), margin(fit))
  }
  skip_if_not_installed("RColorBrewer")
  their_plot <- their_method("plot", "margin")
  set_1 <- unname(grDevices::palette.colors(3L, "Set 1"))
  for (sort in c(TRUE, FALSE)) {
    expect_equal(drawing(plot(margin(fit), sort, col = set_1[fit$y], legend = FALSE))$series,
                 drawing(their_plot(expected, sort))$series)
  }
})

test_that("classes are matched by label", {
  votes <- cbind(b = c(0.5, 0.1), a = c(0.2, 0.6), c = 0.3)
  expected <- c(a = -0.3, a = 0.3)
  expect_equal(unclass(margin(votes, c("a", "a"))), expected)
  expect_equal(unclass(margin(as.data.frame(votes * 10), factor(c("a", "a"), c("z", "a")))),
               expected)
  expect_equal(unclass(margin(unname(votes), factor(c("a", "a"), colnames(votes)))), expected)
  expect_error(margin(votes, c("a", "z")), "\"z\"", class = "rforest_error_argument")
  expect_error(margin(votes, "a"), "`observed`", class = "rforest_error_argument")
  expect_error(margin(votes), "`observed`", class = "rforest_error_argument")
})

test_that("rows never out of bag have no margin, and the rest keep their colours", {
  set.seed(1)
  fit <- rforest(Species ~ ., iris, ntree = 2)
  margins <- margin(fit)
  expect_identical(unname(is.na(margins)), unname(fit$oob.times == 0))
  drawn <- drawing(plot(margins, col = 1:150))$series[[1]]
  expect_equal(drawn$y, as.vector(margins)[drawn$col])
  expect_false(is.unsorted(drawn$y, na.rm = TRUE))
})

test_that("only classifiers have margins", {
  set.seed(1)
  expect_error(margin(rforest(mpg ~ ., mtcars, ntree = 2)), class = "rforest_error_model")
  expect_error(margin(rforest(iris[1:4], ntree = 2)), class = "rforest_error_model")
})

test_that("calls meant for ggplot2 reach it", {
  skip_if_not_installed("ggplot2")
  expect_identical(margin(), ggplot2::margin())
  expect_identical(margin(1, 2, 3, 4), ggplot2::margin(1, 2, 3, 4))
  expect_identical(margin(1, 2, 3, 4, "cm"), ggplot2::margin(1, 2, 3, 4, "cm"))
  expect_identical(margin(t = 2, unit = "pt"), ggplot2::margin(t = 2, unit = "pt"))
  expect_identical(margin(r = 2, 5), ggplot2::margin(5, 2))
  passing <- function(...) margin(...)
  expect_identical(passing(b = 3), ggplot2::margin(b = 3))
  expect_identical(lapply(1:2, margin), lapply(1:2, ggplot2::margin))
})
