# Whether each row of `data` meets a condition, judged from its text alone.
meets <- function(condition, data) {
  column <- data[[sub(" .*", "", condition)]]
  test <- sub("^[^ ]+ ", "", sub(" or missing$", "", condition))
  value <- sub("^(<=|>|!?=|in|not in|is) ", "", test)
  listed <- strsplit(gsub("[{}]", "", value), ", ")[[1L]]
  bound <- function() {
    if (is.ordered(column)) value else if (is.object(column)) as.Date(value) else as.double(value)
  }
  met <- switch(sub(" .*", "", test), `<=` = column <= bound(), `>` = column > bound(),
                `=` = , `in` = column %in% listed, `!=` = , not = !column %in% listed,
                is = value == "not missing" | as.character(column) == value)
  ifelse(is.na(column), grepl("(or|is) missing$", condition), met)
}

rows_in_nodes <- function(rules, data) {
  inside <- list(rep(TRUE, nrow(data)))
  for (i in seq_len(nrow(rules))[-1L]) {
    parent <- match(rules$parent[[i]], rules$node)
    inside[[i]] <- inside[[parent]] & meets(rules$condition[[i]], data)
  }
  inside
}

test_that("a reader who follows the rules gets the tree's predictions and sizes", {
  data <- fixture_data()
  data$many <- factor(substr(data$many, 1, 4))
  data$year <- 2000 + seq_len(240) %% 20
  x <- data[c("u", "day", "few", "grade", "flag", "many", "year")]
  holed <- as.data.frame(lapply(x, function(column) replace(column, sample(240, 25), NA)))
  for (rows in list(x, holed)) {
    for (y in data[c("y", "class")]) {
      fit <- seeded_fit(rows, y, ntree = 2, keep.inbag = TRUE, na.action = na.pass)
      rules <- treeRules(fit, 2, digits = 12)
      inside <- rows_in_nodes(rules, rows)
      drawn <- fit$inbag[, 2]
      expect_equal(rules$size, vapply(inside, function(rows) sum(drawn[rows]), 0))
      leaf <- which(rules$splits == 0)
      reached <- leaf[max.col(do.call(cbind, inside[leaf]))]
      expect_equal(rules$node[reached], leaves_of(fit, rows)[, 2])
      if (is.numeric(y)) {
        expect_close(rules$prediction, sapply(inside, function(i) weighted.mean(y[i], drawn[i])))
      } else {
        shares <- sapply(inside, function(i) proportions(xtabs(drawn[i] ~ y[i])))
        expect_close(rules$share, apply(shares, 2L, max))
        expect_close(rules$share, shares[cbind(rules$prediction, seq_along(inside))])
      }
    }
  }
})

test_that("rules on a factor of many levels lead to the right leaves", {
  data <- fixture_data()
  fit <- seeded_fit(data[c("u", "many")], data$y, ntree = 1)
  rules <- treeRules(fit, digits = 12)
  leaf <- which(rules$splits == 0)
  reached <- leaf[max.col(do.call(cbind, rows_in_nodes(rules, data)[leaf]))]
  expect_match(rules$condition, "^many", all = FALSE)
  expect_close(rules$prediction[reached], predict(fit, data))
})

test_that("the text is an outline that marks leaves and cuts", {
  steps <- data.frame(year = rep(2017:2020, each = 5))
  fit <- suppressWarnings(exhaustive_fit(steps, rep(c(0, 1, 2, 20), each = 5), nodesize = 1))
  expect_identical(capture.output(treeRules(fit, depth = 1)), c(
    "Tree 1, all rows: 5.75 (n = 20)",
    "| year <= 2019.5: 1 (n = 15) [+2 splits]",
    "| year > 2019.5: 20 (n = 5) *"
  ))
  expect_output(print(treeRules(fit)[c("node", "size")]), "node size")
})

test_that("the plot shows the rules that it returns, and marks a cut", {
  fit <- seeded_fit(Species ~ ., iris, ntree = 3)
  drawn <- drawing(plotTree(fit, 2, depth = 2))
  expect_false(drawn$visible)
  expect_equal(drawn$value, treeRules(fit, 2, depth = 2))
  labels <- gsub("\n", " ", drawn$labels)
  expect_true(all(grep("<=", drawn$value$condition, value = TRUE) %in% labels))
  expect_length(grep("split", labels), sum(drawn$value$depth == 2 & drawn$value$splits > 0))
  expect_identical(drawing(plotTree(fit, 3:1))$text, paste("Tree", 3:1))
})

test_that("boxes never overlap or leave the page", {
  set.seed(1)
  x <- data.frame(runif(260), factor(paste(strrep("level", 8), sample(LETTERS, 260, TRUE))))
  names(x) <- paste0(strrep("a_long_name_", 8), 1:2)
  fits <- list(rforest(x, gl(26, 10, labels = LETTERS), ntree = 1),
               rforest(mpg ~ ., mtcars, ntree = 1),
               suppressWarnings(rforest(x, rep(1, 260), ntree = 1)))
  for (fit in fits) {
    for (inches in list(c(2.5, 2.5), c(7, 7), c(12, 4))) {
      for (depth in list(NULL, 4)) {
        drawn <- drawing(plotTree(fit, depth = depth), inches)
        boxes <- drawn$boxes[[1L]]
        meet <- with(boxes, outer(left, right, `<`) & outer(right, left, `>`) &
                       outer(bottom, top, `<`) & outer(top, bottom, `>`))
        expect_identical(sum(meet), nrow(drawn$value))
        page <- drawn$limits[[1L]] + c(-1, 1) * 1e-9
        expect_true(all(boxes$left > page[1], boxes$right < page[2], boxes$bottom > page[3],
                        boxes$top < page[4]))
        expect_true(drawn$restored)
      }
    }
  }
})

test_that("imported trees have rules and predictions, but no sizes", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  for (y in iris[c("Species", "Petal.Width")]) {
    fit <- randomForest::randomForest(iris[1:3], y, ntree = 2)
    rules <- treeRules(fit, 2)
    leaves <- rules[rules$splits == 0, ]
    expect_equal(as.vector(leaves$prediction),
                 randomForest::getTree(fit, 2, labelVar = TRUE)$prediction[leaves$node])
    text <- c(capture.output(rules), drawing(plotTree(fit, 2, 2))$labels)
    expect_false(any(grepl("n =|NA", text)))
  }
})

test_that("bad requests are named", {
  fit <- seeded_fit(mpg ~ ., mtcars, ntree = 2)
  for (k in list(0, 3, "1", NULL, NA_real_)) {
    expect_refusal(plotTree(fit, k), "argument", "`k`")
  }
  expect_refusal(treeRules(fit, depth = -1), "argument", "`depth`")
  expect_refusal(plotTree(rforest(mpg ~ ., mtcars, keep.forest = FALSE)), "model", "keep.forest")
  expect_refusal(plotTree(rforest(1:9000, runif(9000), ntree = 1, nodesize = 1), depth = Inf),
                 "limit", "`depth`")
})

test_that("a cross-fitted split that sends every level one way is not a rule", {
  set.seed(1)
  data <- data.frame(g = factor(sample(25L, 600L, TRUE)), u = runif(600L))
  data$y <- as.integer(data$g) / 10 + data$u + rnorm(600L)
  for (na_action in c(na.fail, na.pass)) {
    fit <- seeded_fit(y ~ ., data, ntree = 10, mtry = 2, na.action = na_action)
    rules <- treeRules(fit, 1:10)
    expect_lt(nrow(rules), sum(treesize(fit, terminal = FALSE)))
    expect_no_match(rules$condition, "value|NA")
    leaves <- leaves_of(fit, data)
    predictions <- each_tree(fit, data)
    for (tree in 1:10) {
      tree_rules <- rules[rules$tree == tree, ]
      expect_equal(tree_rules$prediction[match(leaves[, tree], tree_rules$node)],
                   predictions[, tree])
      expect_identical(nrow(tree_rules), 2L * tree_rules$splits[[1L]] + 1L)
      expect_true(all(tree_rules$parent[-1L] %in% tree_rules$node))
    }
  }
})
