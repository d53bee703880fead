#' Where rforest differs from randomForest
#'
#' rforest has the calls and objects of randomForest 4.7-1.2, and its results agree with that
#' package's on average. This page lists the deliberate differences.
#'
#' @section Randomness:
#' * A seed gives other draws, because each tree has its own stream. A fit takes two numbers from
#'   R's generator, whatever its size. Another release of rforest may draw differently again.
#' * Tied votes are settled by a hash: without bias, the same in every call, and without touching
#'   R's generator.
#' * Among equally good splits, the variable drawn first wins.
#'
#' @section Where `rforest()` also differs from `randomForest()`:
#' * A tree splits its vote by the class shares in its leaf. `randomForest()` casts whole votes,
#'   as `probability = FALSE` does.
#' * A factor with over 16 levels is split on a cross-fitted ranking of its levels, so that an
#'   identifier cannot pass for a signal. `randomForest()` searches subsets up to 53 levels.
#' * `weights` enter the splits, the leaves and every statistic. `randomForest()` samples by them.
#' * `classwt` reweights the forest's probabilities, so it acts at any node size.
#'   `randomForest()` applies it to the splits and to each leaf's vote.
#'
#' @section Data:
#' * New data are matched by name, label and meaning; see [rforest-data]. Text is a category, not a
#'   code. A level that no training row had goes to the heavier child. A duplicated name, or
#'   measurements held as text, are errors.
#' * Formulas work as in [lm()], in `predict()` too, and `weights` and `strata` follow `subset` and
#'   `na.action`. Above 200 predictors, `terms` has no `"factors"` matrix, and above 10,000 it
#'   lists them only as `term.labels`.
#' * Classes that no row has are dropped. A text or logical response is classified.
#' * Infinite predictors and zero weights are allowed. Factors have no limit on levels.
#' * A row with a missing predictor is predicted as `NA` in both interfaces, and keeps its place in
#'   `nodes` and `proximity`. `na.action = na.pass` learns from missing values, and after
#'   `na.action = na.roughfix` new rows are filled with the training medians and modes.
#'
#' @section Trees:
#' * A level that a node has not seen goes to the heavier child.
#' * With more than two classes and ten levels in a node, levels are ordered along their main axis,
#'   rather than by trying random subsets.
#' * A regression node whose responses are all equal is never split, and one whose best gain is zero
#'   always is. Trees can be smaller for a response with many ties.
#' * A tree of over 64 leaves stores thresholds and leaf values with fewer digits. Every training
#'   row still goes the same way.
#' * A classification tree that is only a root is drawn at most 20 times, and then kept.
#' * `strata` also work in regression, and `sampsize` in an unsupervised forest draws as many
#'   synthetic rows as real ones.
#'
#' @section Results:
#' * `corr.bias` stores the intercept and slope in `coefs`, and applies them to all predictions. Of
#'   the curves `mse` and `rsq`, only the last value is corrected.
#' * The test set's `rsq` and `proximity` have the right divisors.
#' * With three or more classes, `localImportance` does not count a change from one wrong class to
#'   another as a loss. `nPerm` also applies to classes.
#' * `predict()` applies `cutoff` and `norm.votes` without `newdata`, and gives `individual` along
#'   with `proximity` in regression.
#' * [grow()] keeps the out-of-bag results, and so does [combine()] if the forests saw the same
#'   rows. Both refuse forests with other predictors or terms.
#' * `forest` holds packed trees, and makes the classic arrays when asked for one by name. There is
#'   one more field, `rforest`. A model never holds the objects of the function that fitted it,
#'   and its `call` shows data that `do.call()` passed by value as `<not stored>`.
#' * `do.trace` prints its lines in batches.
#'
#' @section Slips:
#' `rforest()` refuses an unknown argument, `strata` with a single `sampsize`, `ytest` without
#' `xtest`, and `classwt` or `cutoff` in regression. `randomForest()` warns and fits. It is silent
#' about an unknown argument that resembles none of its own or of ranger's, since other packages
#' hand such arguments on. [tuneRF()], [rfcv()] and [rfImpute()] fit with `randomForest()`.
#'
#' These are always errors: data given to `predict()` under another name than `newdata` (other
#' unknown arguments are a warning); a `ytest` of the wrong length; and an importance measure that
#' was not computed. Errors have classes: see [rforest-conditions].
#'
#' @section Other functions:
#' | function | difference |
#' |---|---|
#' | `print()` | returns the fit, cuts long calls short, and never rounds a test error to 0 |
#' | `plot()` | also draws the test set's curve; plots have legends and colour-blind-safe colours |
#' | `importance()` | `class` works without `type`; ranger's fits are passed on to ranger |
#' | `margin()` | matches classes by label; `NA` if never out of bag; passes ggplot2's calls on |
#' | `outlier()` | uses the mean absolute deviation where the median one is 0 |
#' | `classCenter()` | ties go to the first row; mixed columns give a data frame |
#' | `MDSplot()` | `fac` is optional, `k = 1` works, and above 500 rows only `k` axes are computed |
#' | `partialPlot()` | leaves out incomplete rows, and levels that training did not have |
#' | `na.roughfix()` | a tied mode is the first value seen; text, logicals and dates work |
#' | `varUsed()` | without `count`, lists each predictor once |
#' | `rfImpute()` | keeps each column's class, so a factor response gives a data frame |
#' | `tuneRF()` | steps by at least one, survives a zero error, and is silent without `trace` |
#' | `rfcv()` | `recursive` keeps the best variables; a linear `step` may be positive |
#'
#' The data set `imports85` is not included.
#' @name rforest-differences
NULL
