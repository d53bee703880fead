skip_if_not_installed("randomForest")
rows <- mixed_rows()
rows$text <- c("p", "q", "r")[rows$class]
rows$day <- as.Date("2020-01-01") + round(100 * rows$u)
x <- rows[1:5]
classic <- randomForest::randomForest

# Votes, since the two packages settle ties differently.
answers <- function(predictor, fit, data) {
  unclass(predictor(fit, data, type = if (is.null(fit$classes)) "response" else "prob"))
}

expect_imported <- function(old, data) {
  expect_equal(answers(predict, as.rforest(old), data), answers(their_method("predict"), old, data))
}

test_that("randomForest alone predicts our values from a converted model", {
  # A formula written here would refer to rforest's namespace, unlike one in a user's script.
  fits <- evalq(envir = list(x = x, rows = rows), enclos = globalenv(), list(
    rforest(x, rows$y, ntree = 9), randomForest(x, rows$class, ntree = 9),
    rforest(y ~ u + g + o + flag + text + day, rows, ntree = 9),
    randomForest(class ~ log(u) + scale(v) + factor(flag), rows, ntree = 9),
    rforest(y + 1000 ~ u + v, rows, ntree = 30, corr.bias = TRUE),
    rforest(x, rows$y, ntree = 1, maxnodes = 1)
  ))
  cut <- randomForest(x, rows$class, ntree = 9, cutoff = c(0.61, 0.23, 0.16))
  theirs <- run_in_new_r({
    library(randomForest)
    each <- function(data) {
      lapply(fits, function(fit) {
        unclass(predict(fit, data, type = if (is.null(fit$classes)) "response" else "prob"))
      })
    }
    list(each(rows), each(rows[7, ]), predict(cut, rows), isNamespaceLoaded("rforest"))
  }, fits = lapply(fits, as.randomForest), cut = as.randomForest(cut), rows = rows)
  expect_equal(theirs[[1L]], lapply(fits, answers, predictor = predict, data = rows))
  expect_equal(theirs[[2L]], lapply(fits, answers, predictor = predict, data = rows[7, ]))
  expect_equal(theirs[[3L]], predict(cut, rows))
  expect_false(theirs[[4L]])
})

test_that("what the classic layout cannot hold is refused", {
  refused <- function(fit, why) {
    expect_error(as.randomForest(fit), why, class = "rforest_error_model")
  }
  refused(rforest(data.frame(id = gl(60, 2)), rows$y, ntree = 2), "53 levels.*`id`")
  refused(rforest(x, rows$y, ntree = 2, na.action = na.pass), "missing")
  refused(rforest(y ~ poly(u, 2), rows, ntree = 2), "poly")
})

test_that("a round trip keeps a formula's coefficients, constants and labels", {
  power <- 3
  fit <- rforest(y ~ scale(v) + I(u^power) + factor(flag) + text + o, rows, ntree = 9)
  back <- as.rforest(as.randomForest(fit))
  expect_equal(predict(back, rows), predict(fit, rows))
  expect_equal(predict(back, rows[5, ]), predict(fit, rows[5, ]))
})

test_that("randomForest's models predict the same values here", {
  wide <- data.frame(id = factor(rep_len(1:53, 120)), u = rows$u)
  bare <- unname(as.matrix(x[1:2]))
  for (y in rows[c("y", "class")]) {
    expect_imported(classic(x, y, ntree = 9), x)
    expect_imported(classic(x, y, ntree = 1), x)
    expect_imported(classic(x, y, ntree = 9, maxnodes = 4), x)
    expect_imported(classic(bare, y, ntree = 9), bare)
    expect_imported(classic(wide, y, ntree = 9), wide)
    expect_imported(classic(rows[c("day", "v")], y, ntree = 9), rows)
    expect_imported(randomForest::combine(classic(x, y, ntree = 3), classic(x, y, ntree = 4)), x)
  }
  expect_imported(classic(y ~ . - class, rows, ntree = 9), rows)
  expect_imported(classic(class ~ u * v + g + o, rows, ntree = 9), rows)
  expect_imported(classic(y ~ u + v, rows, ntree = 30, corr.bias = TRUE), rows)
  old <- classic(x, rows$class, ntree = 9, cutoff = c(0.61, 0.23, 0.16))
  expect_equal(predict(as.rforest(old), x), their_method("predict")(old, x))
  expect_equal(treesize(old), randomForest::treesize(old))
  expect_equal(getTree(old, 2), randomForest::getTree(old, 2))
})

test_that("labels that randomForest did not store are not guessed from too few", {
  old <- as.rforest(classic(y ~ o + text, rows, ntree = 9, mtry = 2))
  expect_error(predict(old, rows[1, ]), "`text`", class = "rforest_error_column")
  expect_error(predict(old, transform(rows, o = ordered("hi"))), "`o`",
               class = "rforest_error_column")
})

test_that("models without trees or a response convert, and damaged ones are refused", {
  bare <- classic(x, rows$y, ntree = 9, keep.forest = FALSE)
  expect_equal(predict(as.rforest(bare)), bare$predicted)
  expect_error(predict(as.rforest(bare), x), "keep.forest", class = "rforest_error_model")
  alike <- classic(x[1:2], ntree = 9, keep.forest = TRUE)
  expect_equal(as.rforest(alike)$proximity, alike$proximity)
  expect_equal(treesize(alike), randomForest::treesize(alike))

  old <- classic(x, rows$y, ntree = 3)
  damage <- list(bestvar = 99L, leftDaughter = 1L, rightDaughter = 1L, ntree = 7, ncat = NA)
  for (part in names(damage)) {
    broken <- old
    broken$forest[[part]][[1L]] <- damage[[part]]
    expect_error(predict(as.rforest(broken), x), class = "rforest_error_model", label = part)
  }
})

test_that("saved models work under the stand-in", {
  old <- classic(y ~ u + g + o, rows, ntree = 9)
  ours <- run_in_new_r({
    rforest::use_as_randomForest()
    library(randomForest)
    list(predict(old, rows), treesize(old), partialPlot(old, rows, u, plot = FALSE))
  }, old = old, rows = rows)
  expect_equal(ours, list(their_method("predict")(old, rows), randomForest::treesize(old),
                          their_method("partialPlot")(old, rows, u, plot = FALSE)))
})

test_that("both packages work on both kinds of model, whichever is attached last", {
  for (packages in list(c("rforest", "randomForest"), c("randomForest", "rforest"))) {
    results <- run_in_new_r({
      lapply(packages, library, character.only = TRUE)
      known <- rows[1:5]
      lapply(c(rforest::rforest, randomForest::randomForest), function(fitter) {
        fits <- replicate(2L, fitter(known, rows$y, ntree = 5), simplify = FALSE)
        gap <- predict(do.call(combine, fits), known) - rowMeans(sapply(fits, predict, known))
        curve <- partialPlot(fits[[1L]], known, g, plot = FALSE)
        c(grow(fits[[1L]], 3)$ntree, length(curve$y), max(abs(gap)))
      })
    }, packages = packages, rows = rows)
    expect_equal(results, rep(list(c(8, 5, 0)), 2L))
  }
})

test_that("a very wide formula fit converts too", {
  skip_if_not_installed("randomForest")
  wide <- seeded(1, as.data.frame(matrix(runif(20 * 10001), 20)))
  fit <- rforest(V1 ~ ., wide, ntree = 3)
  classic <- utils::getS3method("predict", "randomForest", envir = asNamespace("randomForest"))
  expect_equal(classic(as.randomForest(fit), rev(wide)), predict(fit, wide))
})
