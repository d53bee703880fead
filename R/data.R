#' Chemistry of Italian wines from three cultivars
#'
#' Thirteen measurements on each of 178 wines. The data frame is identical to
#' `wine` in the gclus package. `Class` is a number, so write `factor(Class)` to
#' classify.
#'
#' @format A data frame of 178 rows and 14 numeric columns:
#'
#' | column | meaning |
#' |---|---|
#' | `Class` | cultivar: 1, 2 or 3 |
#' | `Alcohol`, `Ash`, `Magnesium`, `Proline` | amount of each |
#' | `Malic` | malic acid |
#' | `Alcalinity` | alkalinity of the ash |
#' | `Phenols` | all phenols |
#' | `Flavanoids`, `Nonflavanoid`, `Proanthocyanins` | kinds of phenol |
#' | `Intensity`, `Hue` | colour |
#' | `OD280` | optical density of the diluted wine, 280 nm over 315 nm |
#' @source M. Forina and others, Institute of Pharmaceutical and Food Analysis
#'   and Technologies, Genoa. Published by the UCI Machine Learning Repository
#'   under the Creative Commons Attribution 4.0 licence, and copied unchanged
#'   from the gclus package.
#' @examples
#' rforest(factor(Class) ~ ., data = wine, ntree = 100)
"wine"
