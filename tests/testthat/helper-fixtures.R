# The rows that the saved models were fitted on.
fixture_data <- function() {
  set.seed(1)
  rows <- 240
  data <- data.frame(
    u = runif(rows), day = as.Date("2020-01-01") + sample(300, rows, replace = TRUE),
    few = factor(sample(letters[1:4], rows, replace = TRUE)),
    grade = ordered(sample(c("low", "mid", "top"), rows, replace = TRUE)),
    flag = runif(rows) < 0.5, many = sprintf("id%03d", sample(rep_len(1:120, rows)))
  )
  data$y <- 3 * data$u + as.integer(data$few) + data$flag + rnorm(rows)
  data$class <- cut(data$y, 3, c("small", "medium", "large"))
  data
}

# What a saved model says, through each part that it stores.
answers_of <- function(model, newdata, has_curves = TRUE) {
  type <- if (is.null(model$classes)) "response" else "prob"
  answers <- list(
    predicted = predict(model, newdata, type = type, nodes = TRUE),
    response = predict(model, newdata),
    out_of_bag = predict(model, type = type),
    shap = unname(unlist(shap(model, newdata))),
    quantiles = if (model$rforest$keep$quantiles) predict(model, type = "quantiles")
  )
  if (model$type == "survival" && has_curves) {
    answers$curves <- list(predict(model, newdata, "chf"), predict(model, type = "survival"))
  }
  answers
}
