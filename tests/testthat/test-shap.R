# For each node of a tree, the leaves under it.
leaves_under <- function(tree) {
  under <- as.list(seq_len(nrow(tree)))
  for (node in rev(which(tree[, "status"] != -1))) {
    under[[node]] <- unlist(under[tree[node, 1:2]])
  }
  under
}

# A tree's expected value for `row` when only the variables in each row of `known` are given.
# `getTree()` does not say where missing values go, so that is read from the training rows.
coalition_values <- function(fit, k, x, row, known, class) {
  tree <- getTree(fit, k)
  under <- leaves_under(tree)
  ends <- leaves_of(fit, x)[, k]
  draws <- vapply(under, function(leaves) sum(fit$inbag[ends %in% leaves, k]), 0)
  value <- function(node) {
    if (tree[node, "status"] == -1) {
      return(if (is.null(class)) tree[node, "prediction"] else tree[node, "prediction"] == class)
    }
    var <- tree[node, "split var"]
    children <- tree[node, 1:2]
    left <- goes_left(row[[var]], tree[node, "split point"])
    if (is.na(left)) {
      probes <- x[ends %in% under[[node]], ]
      probes[[var]][] <- NA
      reached <- intersect(leaves_of(fit, probes)[, k], under[[node]])
      # If no missing value gets this far, none did in training, and it takes the heavier side.
      left <- draws[[children[[1L]]]] >= draws[[children[[2L]]]]
      if (length(reached)) {
        left <- reached[[1L]] %in% under[[children[[1L]]]]
      }
    }
    share <- ifelse(known[, var], left, draws[[children[[1L]]]] / draws[[node]])
    share * value(children[[1L]]) + (1 - share) * value(children[[2L]])
  }
  rep_len(as.double(value(1L)), nrow(known))
}

# The baseline, and then each variable's Shapley value by its definition.
shapley <- function(fit, x, row, class = NULL) {
  count <- ncol(x)
  known <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), count)))
  worth <- rowMeans(sapply(seq_len(fit$ntree), coalition_values, fit = fit, x = x, row = row,
                           known = known, class = class))
  c(worth[[1L]], vapply(seq_len(count), function(j) {
    without <- which(!known[, j])
    gains <- worth[without + 2^(j - 1)] - worth[without]
    sum(gains / (count * choose(count - 1, rowSums(known)[without])))
  }, 0))
}

with_baseline <- function(values, i) unname(c(attr(values, "baseline"), values[i, ]))

rows <- mixed_rows(60)
x <- rows[1:5]
new <- mixed_rows(30, seed = 2)[1:5]

test_that("values are Shapley values, for numbers, classes and bare roots", {
  for (maxnodes in c(60, 1)) {
    fit <- rforest(x, rows$y, ntree = 3, keep.inbag = TRUE, maxnodes = maxnodes)
    for (i in 1:4) expect_equal(with_baseline(shap(fit, new), i), shapley(fit, x, new[i, ]))
  }
  fit <- rforest(x, rows$class, ntree = 3, keep.inbag = TRUE, probability = FALSE)
  values <- shap(fit, new)
  expect_named(values, fit$classes)
  for (k in 1:3) expect_equal(with_baseline(values[[k]], k), shapley(fit, x, new[k, ], k))
})

test_that("missing values follow their learnt way, or else give a missing row", {
  x$u[1:15] <- NA
  x$g[10:20] <- NA
  fit <- rforest(x, rows$y, ntree = 3, keep.inbag = TRUE, na.action = na.pass, maxnodes = 8)
  for (i in c(1, 12, 18, 40)) expect_equal(with_baseline(shap(fit, x), i), shapley(fit, x, x[i, ]))
  values <- shap(rforest(rows[1:5], rows$y, ntree = 3), x)
  expect_equal(unname(rowMeans(is.na(values))), rep(1:0, c(20, 40)))
})

test_that("values and the baseline add up to the prediction", {
  total <- function(values) rowSums(values) + attr(values, "baseline")
  fit <- rforest(y + 1000 ~ log(u) + poly(v, 2) + g, rows, ntree = 30, corr.bias = TRUE)
  expect_equal(total(shap(fit, new)), predict(fit, new), tolerance = 1e-12)
  expect_equal(dim(shap(fit, new[0, ])), c(0L, 4L))
  fit <- rforest(x, rows$class, ntree = 30)
  expect_equal(sapply(shap(fit, new), total), unclass(predict(fit, new, type = "prob")))
  classic <- as.randomForest(randomForest(x, rows$class, ntree = 3))
  expect_error(shap(classic, new), "leaf sizes", class = "rforest_error_model")
})

test_that("a row's values depend neither on the other rows nor on the threads", {
  data <- mixed_rows(600)
  fit <- rforest(data[1:5], data$y, ntree = 20)
  all <- shap(fit, data)
  for (rows in c(1, 6, 9, 70)) {
    few <- shap(fit, data[seq_len(rows), ], num.threads = 1)
    expect_equal(few[, , drop = FALSE], all[seq_len(rows), , drop = FALSE], tolerance = 1e-12)
    expect_identical(shap(fit, data[seq_len(rows), ], num.threads = 2), few)
  }
})

test_that("values stay exact with seventy variables on one path", {
  # Each split peels off one row. A leaf's game is a product, and its Shapley values are sums of
  # positive terms over coalition sizes, which lose no precision.
  x <- as.data.frame(rbind(diag(70), 0))
  fit <- rforest(x, c(1.2^(70:1), 0), ntree = 1, mtry = 70, nodesize = 1, replace = FALSE,
                 sampsize = 71)
  tree <- getTree(fit)
  under <- leaves_under(tree)
  row <- x[71, ]
  row[c(30, 66)] <- 1
  expected <- numeric(70)
  for (leaf in under[[1L]]) {
    path <- which(vapply(under, function(leaves) leaf %in% leaves, NA))
    splits <- tree[head(path, -1L), , drop = FALSE]
    taken <- (unlist(row)[splits[, "split var"]] <= splits[, "split point"]) ==
      (splits[, "left daughter"] == path[-1L])
    shares <- lengths(under[path[-1L]]) / lengths(under[head(path, -1L)])
    depth <- nrow(splits)
    for (j in seq_len(depth)) {
      by_size <- 1
      for (i in seq_len(depth)[-j]) by_size <- c(by_size * shares[i], 0) + c(0, by_size * taken[i])
      var <- splits[j, "split var"]
      expected[var] <- expected[var] + tree[leaf, "prediction"] * (taken[j] - shares[j]) *
        sum(by_size / (depth * choose(depth - 1, seq_len(depth) - 1)))
    }
  }
  expect_equal(sum(vapply(under, function(leaves) nrow(tree) %in% leaves, NA)), 71L)
  expect_equal(unname(shap(fit, row)[1L, ]), expected, tolerance = 1e-11)
})

test_that("plots show the largest effects, and leave the settings as they were", {
  values <- shap(rforest(x, rows$y, ntree = 10), new)
  drawn <- drawing(plot(values, n.var = 2, pch = 1))
  largest <- tail(order(colMeans(abs(values))), 2L)
  expect_equal(drawn$series[[2L]]$x, c(values[, largest]))
  expect_true(drawn$restored)
  drawn <- drawing(plot(shap(rforest(x, rows$class, ntree = 10), new), main = c("A", "B", "C")))
  expect_true(all(c("A", "B", "C") %in% drawn$text) && drawn$restored)
})
