# A seed must grow the same trees for as long as `stream_version` stays the same, whatever the
# version of a crate. If one of these hashes changes on purpose, raise that version.

hash_of <- function(values) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(as.integer(values), path, endian = "little")
  substr(unname(tools::md5sum(path)), 1L, 12L)
}

# Whole numbers only, so that no platform's `sin()` or `rnorm()` has a say.
pinned_data <- function(rows = 3000L) {
  set.seed(1)
  draw <- function(most) sample.int(most, rows, replace = TRUE)
  x <- data.frame(fine = draw(1e8) / 1e8, decimals = draw(400) / 10, ties = draw(5),
                  flag = draw(10) == 1, time = 1.7e9 + draw(1e5) / 7, few = factor(draw(4)),
                  more = factor(draw(30)))
  y <- 8 * x$fine + x$decimals / 10 * x$flag + x$ties + as.integer(x$more) %% 3 + draw(3000) / 1e3
  list(x = x, y = y, holed = transform(x, fine = replace(x$fine, draw(5) == 1, NA),
                                       few = replace(x$few, draw(9) == 1, NA)))
}

pinned_fits <- function(d) {
  two <- factor(d$y > 10)
  many <- cut(rank(d$y), 12L)
  wide <- matrix(sample.int(1000L, 6e4, replace = TRUE), 100L)
  list(
    regression = list(d$x, d$y), two_classes = list(d$x, two), many_classes = list(d$x, many),
    missing = list(d$holed, d$y, na.action = na.pass),
    missing_classes = list(d$holed, many, na.action = na.pass, skip.constant = TRUE),
    weights = list(d$x, d$y, weights = d$x$ties), subsample = list(d$x, two, replace = FALSE),
    weighted_subsample = list(d$x, d$y, weights = d$x$ties, replace = FALSE),
    strata = list(d$x, two, sampsize = c(200, 300), classwt = c(1, 3)),
    limits = list(d$x[1:5], d$y, maxnodes = 90, min.bucket = 7, max.depth = 9),
    large_leaves = list(d$x, many, nodesize = 100), wide = list(wide, two[1:100]),
    unsupervised = list(d$x[1:300, ], proximity = FALSE)
  )
}

# The shape of the trees, the leaf of every training row, and what the forest predicts for it.
pinned_hashes <- function(arguments) {
  set.seed(2)
  fit <- do.call(randomForest, c(arguments, ntree = 6, importance = TRUE, keep.forest = TRUE))
  type <- if (fit$type == "regression") "response" else "prob"
  predicted <- predict(fit, arguments[[1L]], type = type, nodes = TRUE)
  paste(hash_of(c(fit$forest$bestvar, fit$forest$nodestatus, attr(predicted, "nodes"))),
        hash_of(round(61 * c(predicted, fit$importance[, 1L]) + 0.123)))
}

test_that("a seed grows the trees that it has always grown", {
  expect_identical(stream_version, 5L)
  expect_identical(vapply(pinned_fits(pinned_data()), pinned_hashes, ""), c(
    regression = "f94c762c2796 6c323f175573",
    two_classes = "3176da912087 1906986471ae",
    many_classes = "39e197797502 e2aad856dbe1",
    missing = "0b54db89a3d0 97a55d4e2214",
    missing_classes = "feb1ad06eb58 072583ccdb88",
    weights = "d65650355c8a 26628d8fddae",
    subsample = "88a6e7d35d12 6f8843ff0770",
    weighted_subsample = "a3880e5926c1 5ea2ca247a7c",
    strata = "7c82beb164eb 29d99e7ff95a",
    limits = "44bbc1ab9d4a 2427e20a608d",
    large_leaves = "541e9754aa2d fe81ec1905ca",
    wide = "44af4fc76f0e 60c88a7dbcc6",
    unsupervised = "5c3dfa73735e 479286404ce9"
  ))
})
