# Which cultivar made a wine? Bagging and a random forest, judged on out-of-bag rows.
# Usage: Rscript wine.R [file for the plots]
library(rforest)
set.seed(1)

cat("Bagging: every split may use any of the 13 measurements.\n")
bagging <- rforest(factor(Class) ~ ., data = wine, mtry = 13, importance = TRUE)
print(bagging)

cat("\nRandom forest: every split chooses among 3, drawn at random.\n")
forest <- rforest(factor(Class) ~ ., data = wine, importance = TRUE)
print(forest)

plot_file <- c(commandArgs(trailingOnly = TRUE), "wine-importance.pdf")[[1L]]
pdf(plot_file, width = 9, height = 5.5)
varImpPlot(bagging, main = "Bagging")
varImpPlot(forest, main = "Random forest")
invisible(dev.off())
cat("\nThe importance plots are in ", normalizePath(plot_file), "\n", sep = "")
