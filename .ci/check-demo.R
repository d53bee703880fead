# Usage: Rscript check-demo.R <output of tools/demo>, on the R that the demo installed.
output <- readLines(commandArgs(trailingOnly = TRUE))
read_numbers <- function(label) {
  as.double(gsub("[^0-9.]", "", sub(".*:", "", grep(label, output, fixed = TRUE, value = TRUE))))
}
error_percentages <- read_numbers("OOB estimate of  error rate:")
stopifnot(
  "The demo must print bagging, then a random forest" =
    identical(read_numbers("No. of variables tried at each split:"), c(13, 3)),
  "The demo must print two OOB error rates below 6%" =
    length(error_percentages) == 2L && all(error_percentages < 6),
  "The demo must print two confusion matrices" = sum(output == "Confusion matrix:") == 2L,
  "The demo must write two plots" =
    length(grepRaw("/Type /Page ", readBin("wine-importance.pdf", "raw", 1e6), all = TRUE)) == 2L
)

installed <- installed.packages()
required <- c("rforest", tools::package_dependencies("rforest", installed, recursive = TRUE)[[1L]])
unexpected <- setdiff(rownames(installed)[!installed[, "Priority"] %in% "base"], required)
if (length(unexpected) > 0L) {
  stop("The demo's R has packages that rforest does not import: ", toString(unexpected))
}
