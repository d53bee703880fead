test_that("no result changes when the user's data.table is changed in place", {
  skip_if_not_installed("data.table")
  set.seed(1)
  rows <- 100L
  x <- data.table::data.table(u = runif(rows), v = runif(rows), g = gl(2L, 1L, rows, c("p", "q")),
                              text = rep_len(c("m", "n"), rows), holed = c(NA, 2:rows))
  other <- data.table::data.table(y = runif(rows), class = gl(2L, 50L), id = paste0("r", rows:1),
                                  w = runif(rows))
  both <- cbind(x, y = other$y)
  pair <- data.table::data.table(u = x$u, v = x$v)
  small <- data.table::data.table(limits = c(0, 0.5, 1))
  limits <- small$limits
  named <- stats::setNames(other$y, other$id)
  table <- matrix(x$u, dimnames = list(other$id, NULL))
  frame <- structure(list(u = x$u), class = "data.frame", row.names = other$id)
  quickly <- function(...) rforest(..., ntree = 3, na.action = na.pass, keep.forest = TRUE)
  fit <- quickly(x, other$y, xtest = x, ytest = other$y, quantreg = TRUE, localImp = TRUE)
  results <- list(
    fit = fit, classes = quickly(x, other$class, xtest = x, ytest = other$class),
    formula = quickly(y ~ . + cut(u, limits) + cut(v, small$limits) + as.integer(g), both),
    unsupervised = quickly(x), weighted = quickly(x, other$y, weights = other$w),
    named = quickly(x, named), table = quickly(table, other$y), frame = quickly(frame, other$y),
    predicted = predict(quickly(frame, other$y), frame), shap = shap(fit, x),
    shuffled = shuffleImportance(fit, x, repeats = 2), rough = na.roughfix(x),
    whole = na.roughfix(other), center = classCenter(pair, other$class, diag(rows)),
    cv = rfcv(x, named, 2, ntree = 2, na.action = na.pass),
    imputed = without_output(rfImpute(x, other$y, iter = 1, ntree = 3))
  )
  before <- lapply(results, serialize, NULL)
  for (data in list(x, other, both, pair, small)) {
    data.table::setorderv(data, names(data)[[1L]], -1L)
    data.table::setcolorder(data, rev(names(data)))
    data.table::setnames(data, toupper(names(data)))
    data.table::set(data, j = "more", value = 1)
  }
  changed <- !mapply(identical, lapply(results, serialize, NULL), before)
  expect_identical(names(results)[changed], character())
})
