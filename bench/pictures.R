# The computations behind the plots.

bench_pictures <- function() {
  report("Partial dependence on 2,000 rows, 100 trees", c(
    time_dependence("california", c("median_income", "latitude")),
    time_dependence("magic", c("fAlpha", "fLength")),
    time_dependence("letter", c("x2bar", "y2bar"))
  ))
  job <- sampled_rows("magic", 3000)
  fit <- rforest(job$x, job$y, ntree = 100, proximity = TRUE)
  pdf(NULL)
  on.exit(dev.off())
  report("MDSplot on 3,000 rows", list(
    versus("two axes", seconds(MDSplot(fit, job$y)), "randomForest",
           seconds(randomForest::MDSplot(fit, job$y)))
  ))
}

# ranger predicts the same rows at each point of the same grid. Classes are probabilities in both.
time_dependence <- function(name, vars) {
  job <- sampled_rows(name, 2000)
  ours <- rforest(job$x, job$y, ntree = 100, nodesize = 5)
  theirs <- ranger::ranger(x = job$x, y = job$y, num.trees = 100, mtry = ours$mtry,
                           min.node.size = 5, probability = is.factor(job$y), num.threads = 2)
  time <- function(title, vars, ice = FALSE) {
    grid <- unique(partialDependence(ours, job$x, vars)[vars])
    loop <- function() {
      lapply(seq_len(nrow(grid)), function(point) {
        job$x[vars] <- as.list(grid[point, , drop = FALSE])
        colMeans(cbind(predict(theirs, job$x, num.threads = 2)$predictions))
      })
    }
    versus(sprintf("%s, %s, %d points", name, title, nrow(grid)),
           seconds(partialDependence(ours, job$x, vars, ice = ice), 0.5), "ranger", seconds(loop()))
  }
  list(time("one predictor", vars[[1L]]), time("each row's curve", vars[[1L]], ice = TRUE),
       time("two predictors", vars))
}
