#' Bagging and random forests
#'
#' Grows a forest (Breiman, 2001) for regression (a numeric response), classification (a factor,
#' text or logical response) or survival (a `Surv`). With no response it learns which rows are
#' alike. Bagging is the case where `mtry` is the number of predictors. `randomForest()` takes the
#' same arguments and keeps to that package's habits: see [rforest-differences].
#'
#' Every split is the best over all thresholds of the variables drawn, by Gini impurity, squared
#' error or the log-rank test. Gains are compared to about five significant digits; closer ones
#' count as tied. [set.seed()] fixes the result whatever the number of threads or the processor.
#' A tree of over 64 leaves rounds its thresholds to seven digits and its means to nine, except
#' where that would send a training row another way or blur neighbouring leaves.
#'
#' @section Factors:
#' With up to 16 levels, or 53 in `randomForest()`, a split sends the best subset of them left. That
#' is found exactly for regression and two classes, and otherwise when the node has at most ten
#' levels; beyond that, levels are ordered by their mean or along the main axis of their class
#' shares. A level that a node has not seen goes to the child with more draws.
#'
#' Among the subsets of more levels, some would fit the noise in almost any node. So each tree
#' ranks such a factor's levels by their mean response, shrunk towards the overall mean, and each
#' row takes its level's rank from the other four fifths of the tree's sample. An identifier then
#' does no more harm than a column of random numbers, and the out-of-bag error stays honest. Where
#' the levels' effects differ in a large node, they are ranked again there. A level that the tree
#' has not seen ranks as the overall mean.
#'
#' @section Weights and frequencies:
#' In `rforest()`, `weights` say how much each row counts, as survey or precision weights do. Rows
#' are drawn with equal chances, except that a row of weight zero is never drawn. The weights enter
#' the split criterion, the leaves, and every error, importance, interval and partial dependence.
#' A prediction averages the leaves in proportion to their mean weights, so weights act even where
#' a leaf has one row. Their scale is irrelevant, and size limits still count rows. With `weights`
#' and `min.bucket` above 1, the best subset of levels is exact for up to ten levels in a node.
#' In `randomForest()`, `weights` are each row's chance of being drawn, and nothing else.
#'
#' `frequencies` say how often each row was observed, as in a table of counts. The fit is that of
#' the table with its rows repeated, and fields such as `predicted` show one copy of each row.
#' Beyond 200,000 repeated rows, a row with a large count has fewer copies, at least 100, and each
#' stands for several. `rforest()` reads `hardhat::frequency_weights()` as frequencies.
#'
#' @section Survival:
#' The response is `Surv(time, status)`, or `Surv(start, stop, event)` for delayed entry and for
#' covariates that vary in time. Give the subject in `groups` if it has several rows. The default
#' `nodesize` and `min.bucket` are then multiplied by the mean number of rows of a subject.
#'
#' Splits use the log-rank test with the Poisson variance (LeBlanc and Crowley, 1995), and a leaf
#' holds its risk sets and events; see [predict.rforest()]. A row's expected events are held to a
#' billionth of its node's events, so a side that expects next to none is scored more coarsely. The
#' error is Harrell's concordance. It is known after 1, 2, 3, 4, 6, 8, 12 ... trees and after the
#' last, and `NA` between.
#'
#' @param x The predictors: a data frame, matrix or vector. See [rforest-data].
#' @param y The response, or `NULL` for an unsupervised forest.
#' @param formula,data,subset As in [lm()]. `data` can be an Arrow dataset: see
#'   [rforest-large-data].
#' @param na.action What to do with missing values. The default refuses them. With `na.pass`, each
#'   split learns where they go, and [predict()][predict.rforest] follows it. `na.omit` and
#'   [na.roughfix()] also work.
#' @param xtest,ytest Test rows to predict and, with `ytest`, to score after each tree. A class
#'   that training lacked gives a warning, and its rows count as errors.
#' @param ntree The number of trees.
#' @param mtry The predictors drawn at each node. Of `p`, the default is `p / 3` for regression and
#'   `sqrt(p)` for classes, rounded down, and `sqrt(p)` rounded up for survival.
#' @param weights A weight for each row; zeros are allowed. See the section on weights.
#' @param frequencies The number of times that each row was observed. If `data` is a `table`, it is
#'   `Freq`.
#' @param replace Whether rows are drawn with replacement.
#' @param classwt The classes' priors. Equal values give every class the same total weight. In
#'   `rforest()`, the probabilities are those of a population with these priors.
#' @param cutoff The winning class has the largest share of votes divided by its cutoff.
#' @param strata The groups that a vector `sampsize` refers to; by default the classes.
#' @param sampsize The draws for each tree, or for each stratum. The default is the number of rows,
#'   or 63.2 % of it without replacement.
#' @param nodesize A node of at most this size is not split. It counts draws in regression
#'   (default 5) and survival (15, and less below 80 draws), and distinct rows for classes (1).
#' @param maxnodes The most leaves in a tree, which then grows level by level.
#' @param importance Whether to compute permutation importance. See [importance()].
#' @param localImp Whether to compute it for each row too.
#' @param nPerm The permutations of each variable in each tree.
#' @param proximity Whether to compute the share of trees in which two rows meet in a leaf. This is
#'   the default for an unsupervised forest.
#' @param oob.prox Whether a pair is judged only by the trees that have seen neither row.
#' @param norm.votes Whether `votes` holds shares rather than counts.
#' @param do.trace Print the error after every so many trees.
#' @param keep.forest Whether to keep the trees, which prediction needs. By default they are kept,
#'   unless there is `xtest` or no response.
#' @param corr.bias Whether to correct regression predictions by the least-squares line of the
#'   response on the out-of-bag predictions.
#' @param keep.inbag Whether to keep the number of times each row was drawn for each tree.
#' @param ... For the formula method, the arguments of the default method. `rforest()` refuses
#'   others. `randomForest()` ignores them, with a warning if one looks like a slip.
#' @param groups The group of each row, such as its patient or site. Whole groups are then drawn, so
#'   that the out-of-bag error and importance hold for new groups. `sampsize` counts groups, and
#'   `strata` must be the same within each. So must the `weights` of `randomForest()`.
#' @param max.depth The most splits between the root and a leaf; `NULL` or 0 for no limit.
#' @param min.bucket The fewest draws that a split may leave on either side; by default 1. For
#'   survival it is an eighth of the draws, up to 10.
#' @param skip.constant Whether a predictor that is constant in a node is replaced by another draw.
#'   This helps most when many predictors are sparse indicators.
#' @param quantreg Whether to keep what [predict()][predict.rforest] needs for quantiles.
#' @param probability Whether a tree splits its vote by the shares of the classes in its leaf,
#'   rather than give it all to the largest (Malley and others, 2012). The default is `TRUE` in
#'   `rforest()` and `FALSE` in `randomForest()`.
#' @param splitrule `"best"`, the default, or `"extratrees"`, which tries only random splits of each
#'   predictor drawn (Geurts, Ernst and Wehenkel, 2006). ranger's `"gini"`, `"variance"` and
#'   `"logrank"` mean the best split for their own task.
#' @param num.random.splits The random splits of each predictor for `"extratrees"`.
#' @param split.select.weights Each predictor's relative chance of being drawn, by name or in order.
#' @param always.split.variables The names of predictors that every node tries besides its `mtry`.
#' @param oob.error Whether to compute the out-of-bag results. Without them the fields are `NULL`,
#'   which saves most of the time when `sampsize` is small beside the data.
#' @param num.threads The threads to use. See [rforest-limits].
#' @param cluster A cluster, as from [parallel::makeCluster()] or `mirai::make_cluster()`, whose
#'   workers have the same version of rforest. Each receives the data once and grows a share of the
#'   trees. The result equals that of a local fit with the same seed. See [rforest-large-data].
#'
#' @return A list of class `c("rforest", "randomForest")`, with `"randomForest.formula"` between
#'   them if there was a formula. Results about training rows use only the trees that have not seen
#'   the row (out of bag, OOB).
#'
#' | field | content |
#' |---|---|
#' | `call`, `type`, `ntree`, `mtry`, `y`, `classes`, `terms` | what was fitted |
#' | `predicted`, `oob.times` | OOB predictions, and the trees behind each |
#' | `mse`, `rsq` | regression: OOB error and variance explained, after each tree |
#' | `err.rate`, `confusion`, `votes` | classification: OOB error after each tree, and its detail |
#' | `brier` | with `probability`: half the mean squared distance of `votes` from the truth |
#' | `concordance` | survival: the OOB concordance, by trees |
#' | `importance`, `importanceSD` | unscaled importance, and its standard error |
#' | `localImportance`, `proximity`, `inbag`, `coefs` | if asked for |
#' | `test` | the same results for `xtest` |
#' | `forest` | the trees; randomForest's arrays, such as `forest$bestvar`, are made on demand |
#' | `rforest` | internal |
#' @references
#' Breiman (1996). Bagging predictors. *Machine Learning* 24, 123-140.
#'
#' Breiman (2001). Random forests. *Machine Learning* 45, 5-32.
#'
#' Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. *Machine Learning* 63, 3-42.
#'
#' Ishwaran, Kogalur, Blackstone and Lauer (2008). Random survival forests. *Annals of Applied
#' Statistics* 2, 841-860.
#'
#' LeBlanc and Crowley (1995). A review of tree-based prognostic models. In *Recent Advances in
#' Clinical Trial Design and Analysis*, 113-124.
#'
#' Malley, Kruppa, Dasgupta, Malley and Ziegler (2012). Probability machines. *Methods of
#' Information in Medicine* 51, 74-81.
#' @seealso [rforest-differences] for where this departs from randomForest.
#' @importFrom stats na.fail
#' @examples
#' set.seed(1)
#' fit <- rforest(factor(Class) ~ ., data = wine, importance = TRUE)
#' fit
#' varImpPlot(fit)
#'
#' # Bagging, on rows with missing values
#' rforest(Temp ~ ., data = airquality, mtry = 5, na.action = na.pass)
#' @export
rforest <- function(x, ...) {
  if (names_formula(x, ...)) {
    UseMethod("rforest", ~.)
  }
  UseMethod("rforest")
}

#' @rdname rforest
#' @export
randomForest <- function(x, ...) {
  if (names_formula(x, ...)) {
    UseMethod("randomForest", ~.)
  }
  UseMethod("randomForest")
}

# Both generics get their methods from these two functions. `classic` is TRUE for `randomForest()`.
formula_method <- function(classic) {
  function(formula, data = NULL, ..., subset, na.action = na.fail, weights, strata, groups,
           frequencies) {
    if (missing(formula)) {
      abort("argument", "Give the formula first, or name it `formula`.")
    }
    call <- match.call()
    if (...length() && !identical(spelt_out(call), call)) {
      return(eval(`[[<-`(spelt_out(call), 1L, sys.function()), parent.frame()))
    }
    extras <- list(subset = if (!missing(subset)) substitute(subset),
                   weights = if (!missing(weights)) substitute(weights),
                   strata = if (!missing(strata)) substitute(strata),
                   groups = if (!missing(groups)) substitute(groups),
                   frequencies = if (!missing(frequencies)) substitute(frequencies))
    na.action <- check_na_action(na.action, parent.frame())
    if (is.table(data) && !missing(frequencies)) {
      data <- as.data.frame(data)
    }
    read <- if (is_dataset(data)) dataset_frame else formula_data
    frame <- read(formula, data, extras[lengths(extras) > 0L], na.action, environment())
    class(frame) <- "rforest_frame"
    fit_frame <- if (classic) classic_default else rforest.default
    fit <- fit_frame(frame, NULL, ..., na.action = na.action)
    fit$call <- user_call(move_cluster_term(call, frame), classic)
    fit$terms <- if (is_dataset(data)) fit$terms else frame$terms
    class(fit) <- c("rforest", "randomForest.formula", "randomForest")
    fit
  }
}

default_method <- function(classic) {
  function(x, y = NULL, xtest = NULL, ytest = NULL, ntree = 500, mtry = NULL, weights = NULL,
           replace = TRUE, classwt = NULL, cutoff = NULL, strata = NULL, sampsize = NULL,
           nodesize = NULL, maxnodes = NULL, importance = FALSE, localImp = FALSE, nPerm = 1,
           proximity = NULL, oob.prox = TRUE, norm.votes = TRUE, do.trace = FALSE,
           keep.forest = NULL, corr.bias = FALSE, keep.inbag = FALSE, ...,
           na.action = na.fail, groups = NULL, max.depth = NULL, min.bucket = NULL,
           skip.constant = FALSE, quantreg = FALSE, probability = NULL, splitrule = NULL,
           num.random.splits = 1, split.select.weights = NULL, always.split.variables = NULL,
           oob.error = TRUE, num.threads = NULL, cluster = NULL, frequencies = NULL) {
    if (missing(x)) {
      abort("argument", "Give a formula, or the predictors `x`.")
    }
    check_formula_first(x, y)
    settings <- mget(setting_names)
    settings$classic <- classic
    if (...length()) {
      # `grow()` repeats a fit's call with the fit as one more argument.
      earlier <- match(".earlier", ...names(), 0L)
      settings$earlier <- if (earlier) ...elt(earlier)
      check_extra_arguments(...names(), ...length(), classic)
    }
    if (is.null(y) && operator(substitute(y)) %in% c("$", "[[")) {
      abort("column", "`y` is NULL. Check the column's name, or leave `y` out for an unsupervised ",
            "forest.")
    }
    settings$na.action <- check_na_action(na.action, parent.frame())
    job <- if (!uses_dataset(x)) new_job(settings)
    fit <- in_stage(0, 1, if (...length() && ".tune" %in% ...names()) {
      tuned_model(job, settings, names(match.call()))
    } else {
      if (is.null(job)) fit_dataset(settings) else new_model(job, grow_forest(job))
    })
    if (!inherits(x, "rforest_frame")) {
      fit$call <- user_call(match.call(), classic)
    }
    fit
  }
}

#' @rdname rforest
#' @export
rforest.formula <- formula_method(classic = FALSE)

#' @rdname rforest
#' @export
rforest.default <- default_method(classic = FALSE)

# Under their usual names, these would also catch calls to the real randomForest's generic that
# are made from this namespace, as the tests' are.
#' @rawNamespace S3method(randomForest, formula, classic_formula)
classic_formula <- formula_method(classic = TRUE)

#' @rawNamespace S3method(randomForest, default, classic_default)
classic_default <- default_method(classic = TRUE)

setting_names <- setdiff(names(formals(rforest.default)), "...")
