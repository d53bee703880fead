skip_if_not_installed("Matrix")

sparse_rows <- function(density) {
  set.seed(1)
  x <- Matrix::rsparsematrix(400L, 300L, density, dimnames = list(NULL, paste0("w", 1:300)))
  list(x = x, y = as.vector(x %*% rnorm(300L)) + rnorm(400L))
}

test_that("a sparse matrix gives the forest and the answers of its dense copy", {
  for (density in c(0.01, 0.05, 0.3)) {
    d <- sparse_rows(density)
    d$x[3L, 5L] <- NA
    dense <- as.matrix(d$x)
    for (y in list(d$y, cut(d$y, 3L))) for (na.action in c(na.pass, na.omit)) {
      fits <- lapply(list(d$x, dense), seeded_fit, y, ntree = 4, importance = TRUE,
                     na.action = na.action)
      expect_identical(fits[[1L]]$forest, fits[[2L]]$forest)
      results <- c("predicted", "importance")
      expect_equal(fits[[1L]][results], fits[[2L]][results])
      expect_identical(predict(fits[[1L]], d$x[, 300:1]), predict(fits[[1L]], dense))
      shuffled <- lapply(list(d$x, dense), function(x) {
        set.seed(1)
        shuffleImportance(fits[[1L]], x, y, repeats = 1)
      })
      expect_equal(shuffled[[1L]], shuffled[[2L]])
    }
    fit <- fits[[1L]]
    expect_equal(shap(fit, d$x[1:9, ]), shap(fit, dense[1:9, ]))
    expect_equal(partialPlot(fit, d$x, "w5", plot = FALSE),
                 partialPlot(fit, dense, "w5", plot = FALSE))
    expect_refusal(rforest(d$x, d$y), "missing", "`w5`")
  }
})

test_that("other sparse classes work, and a matrix too large to be dense stays sparse", {
  d <- sparse_rows(0.01)
  fit <- seeded_fit(d$x, d$y, ntree = 2)
  for (class in c("RsparseMatrix", "TsparseMatrix")) {
    expect_identical(predict(fit, methods::as(d$x, class)), predict(fit, d$x))
  }
  expect_identical(predict(fit, d$x != 0), predict(fit, as.matrix(d$x != 0) + 0))
  classes <- cut(d$y, 2L)
  near <- seeded_fit(d$x, classes, ntree = 2, proximity = TRUE)$proximity
  expect_identical(classCenter(d$x, classes, near), classCenter(as.matrix(d$x), classes, near))
  rows <- 2e5
  x <- Matrix::sparseMatrix(seq_len(rows), sample(1e5, rows, TRUE), x = 1, dims = c(rows, 1e5))
  expect_length(predict(rforest(x, gl(2L, 1L, rows), ntree = 2, max.depth = 5), x), rows)
})
