read_marked_csv <- function(values, marker, ...) {
  lines <- paste(replace(values, 2L, marker), seq_along(values), sep = ",")
  utils::read.csv(text = c("price,index", lines), ...)
}

test_that("numbers with a missing-value marker name the column and the marker", {
  columns <- list(1000 + 1:50, 10000 * 1:9, rep(1:10, 3L), rep(0:1, 9L), c(-1.5, 2, 1e-7, Inf))
  for (values in columns) {
    for (marker in c("n/a", "?", "N/A", " NA", "-", ".", "NULL", "#N/A", "#DIV/0!", "missing")) {
      data <- read_marked_csv(values, marker)
      for (formula in c(index ~ price, price ~ index)) {
        expect_refusal(rforest(formula, data), "column", "`price`")
        expect_refusal(rforest(formula, data), "column", paste0("marker \"", marker, "\""))
      }
    }
  }
  expect_refusal(rforest(c("1,5", "2,25", "?", "3"), 1:4), "column", "`dec = \",\"`")
})

test_that("a factor with a marker, or an ambiguous word, gives one warning and is fitted", {
  for (data in list(read_marked_csv(1000 + 1:50, "n/a", stringsAsFactors = TRUE),
                    read_marked_csv(1:50, "n/a", stringsAsFactors = TRUE),
                    read_marked_csv(1000 + 1:50, "unknown"),
                    read_marked_csv(1000 + 1:50, "None"))) {
    messages <- capture_warnings(fit <- rforest(index ~ price, data, ntree = 2))
    expect_length(messages, 1L)
    expect_match(messages, paste0("`price`.*\"", data$price[[2L]], "\""))
    expect_length(fit$forest$xlevels$price, 50L)
  }
})

test_that("a marker is found when its row is dropped", {
  data <- read_marked_csv(1000 + 1:50, "n/a")
  expect_refusal(rforest(index ~ price, data, subset = price != "n/a"), "column", "\"n/a\"")
  data$index[[2L]] <- NA
  expect_refusal(rforest(index ~ price, data, na.action = na.omit), "column", "\"n/a\"")
})

test_that("categories with a marker are fitted silently", {
  columns <- list(c("18-24", "25-34", "65+", "n/a"), c("0", "1", "2", "3+", "?"), c("+", "-"),
                  c("01234", "90210", "n/a"), c("SW1A 1AA", "M1 1AE", "?"), c("none", "1", "2"),
                  c("250.01", "V58.61", "?"), c("<5", "5", ">5", "n/a"), c("yes", "no", "n/a"),
                  I(factor(c("1", "2", "n/a"))), ordered(c("n/a", "1", "2")))
  for (column in columns) {
    values <- rep(column, 4L)
    expect_silent(rforest(data.frame(values), seq_along(values), ntree = 2))
    expect_silent(rforest(seq_along(values), values, ntree = 2))
  }
})

spellings <- list(
  c("caf\u00e9", "cafe\u0301", "\u00a0caf\u00e9", "cafe\u0301\u3000", "\ufeffcaf\u00e9",
    iconv("caf\u00e9", "UTF-8", "latin1")),
  c("New York", "New\u00a0York", "New\u202fYork ", "New York\u200b", "\tNew York",
    "New York\u2009"),
  c("\ud55c", "\u1112\u1161\u11ab", "\ud55c ", "\ud55c", "\ud55c", "\ud55c")
)

test_that("labels that differ only in normal form or kind of space are one level", {
  labels <- unlist(spellings)
  y <- rep(c(10, 20, 30), each = 6L) + 1:18 * 1e-9
  for (convert in c(identity, factor)) {
    fit <- exhaustive_fit(data.frame(g = convert(labels)), y, nodesize = 1)
    expect_setequal(fit$forest$xlevels$g, vapply(spellings, `[[`, "", 1L))
    expect_length(rforest(y, convert(labels), ntree = 2)$classes, 3L)
  }
  expect_length(unique(label_keys(c("m2", "m\u00b2", "cafe", "caf\u00e9", "", "\u200b", NA))), 6L)
})

test_that("a saved model predicts every spelling of its labels", {
  for (index in 1:2) {
    labels <- rep(vapply(spellings, `[[`, "", index), 3L)
    fit <- exhaustive_fit(data.frame(g = labels), rep(c(10, 20, 30), 3L) + 1:9 * 1e-9, nodesize = 1)
    predicted <- expect_silent(predict(unserialize(serialize(fit, NULL)),
                                       data.frame(g = unlist(spellings))))
    expect_close(predicted, rep(c(10, 20, 30), each = 6L))
  }
  priors <- stats::setNames(1:3, vapply(spellings, `[[`, "", 1L))
  expect_silent(rforest(1:9, labels, classwt = priors, ntree = 2))
})

test_that("a label's match does not depend on its batch where two levels share a key", {
  levels <- spellings[[1L]][1:2]
  expect_identical(match_labels(c(levels[[2L]], "other"), levels, NULL), c(2L, NA))
})

test_that("a note among numbers of one length is reported", {
  for (notes in list("about 2016", c("n/a", "refused"))) {
    expect_refusal(rforest(c(notes, 2001:2050)[1:50], 1:50), "column", notes[[1L]])
  }
})
