skip_if_not_installed("randomForest")
saved_fits <- evalq(envir = globalenv(), list(
  rforest::rforest(mpg ~ ., mtcars, ntree = 5), rforest::rforest(mtcars[-1], mtcars$mpg, ntree = 5),
  rforest::rforest(Species ~ ., iris, ntree = 5),
  rforest::randomForest(iris[-5], iris$Species, ntree = 5)
))
new_data <- list(mtcars, mtcars, iris, iris)

test_that("a model read back with only randomForest loaded predicts", {
  for (index in seq_along(saved_fits)) {
    result <- run_in_new_r(bytes = serialize(saved_fits[[index]], NULL), data = new_data[[index]], {
      library(randomForest)
      was_loaded <- isNamespaceLoaded("rforest")
      list(was_loaded, predict(unserialize(bytes), data), "package:rforest" %in% search())
    })
    expect_identical(result, list(FALSE, predict(saved_fits[[index]], new_data[[index]]), FALSE))
  }
})
