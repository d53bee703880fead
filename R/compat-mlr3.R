#' rforest as mlr3 learners
#'
#' Once both packages are loaded, in either order, `mlr3::lrn()` has `"classif.rforest"` and
#' `"regr.rforest"`. Their parameters have the names and defaults of [rforest()]'s arguments. They
#' accept missing values, dates, times, new levels and weights. They give the out-of-bag error, also
#' for `msr("oob_error")`, and the importance: by permutation with `importance = TRUE`, and
#' otherwise by impurity. Like other learners, they use one thread unless `num.threads` is set.
#'
#' Both predict `"response"`. The classifier also predicts `"prob"`, and the regressor `"se"` and
#' `"quantiles"`. To switch to quantiles after training, train with `quantreg = TRUE`.
#'
#' @name rforest-mlr3
#' @examplesIf requireNamespace("mlr3", quietly = TRUE)
#' learner <- mlr3::lrn("classif.rforest", ntree = 50, predict_type = "prob")
#' learner$train(mlr3::tsk("iris"))$importance()
NULL

# R6 gives these to methods.
utils::globalVariables(c("self", "super", "private"))

# Takes and ignores the arguments of a load hook.
register_mlr3_learners <- function(...) {
  for (type in c("classif", "regr")) {
    mlr3::mlr_learners$add(paste0(type, ".rforest"), mlr3_learner(type))
  }
}

mlr3_learner <- function(type) {
  classes <- type == "classif"
  parent <- if (classes) mlr3::LearnerClassif else mlr3::LearnerRegr
  R6::R6Class(
    paste0(parent$classname, "Rforest"), inherit = parent,
    public = list(
      initialize = function() {
        super$initialize(
          id = paste0(type, ".rforest"), param_set = mlr3_parameters(type),
          packages = "rforest",
          predict_types = c("response", if (classes) "prob" else c("se", "quantiles")),
          feature_types = c("logical", "integer", "numeric", "character", "factor", "ordered",
                            "Date", "POSIXct"),
          properties = c("weights", "missings", "importance", "oob_error", "new_levels",
                         if (classes) c("twoclass", "multiclass")),
          label = "Random Forest", man = "rforest::rforest-mlr3"
        )
      },
      importance = function() {
        measures <- check_model(self$model, "model")$importance
        scores <- measures[, max(ncol(measures) - 1L, 1L)]
        sort(stats::setNames(scores, rownames(measures)), decreasing = TRUE)
      },
      oob_error = function() {
        model <- check_model(self$model, "model")
        if (has_oob(model)) unname(final_error(model)) else NA_real_
      }
    ),
    private = list(.train = function(task) mlr3_train(self, task, private$.get_weights(task)),
                   .predict = function(task) mlr3_predict(self, task),
                   # mlr3 stores this value, so that it outlives a model that is discarded.
                   .extract_oob_error = function() self$oob_error())
  )
}

mlr3_parameters <- function(type) {
  count <- function(lower = 1L, ...) paradox::p_int(lower, ..., tags = "train")
  flag <- function(default) paradox::p_lgl(default = default, tags = "train")
  untyped <- function() paradox::p_uty(tags = "train")
  shared <- list(
    ntree = count(default = 500L), mtry = count(), nodesize = count(), maxnodes = count(),
    max.depth = count(0L), min.bucket = count(), sampsize = count(), replace = flag(TRUE),
    skip.constant = flag(FALSE), importance = flag(FALSE), num.random.splits = count(default = 1L),
    splitrule = paradox::p_fct(c("best", "extratrees"), default = "best", tags = "train"),
    split.select.weights = untyped(), always.split.variables = untyped(),
    nPerm = count(default = 1L), localImp = flag(FALSE), proximity = flag(FALSE),
    oob.prox = flag(TRUE), keep.inbag = flag(FALSE), oob.error = flag(TRUE),
    num.threads = paradox::p_int(1L, tags = c("train", "predict", "threads"))
  )
  specific <- if (type == "classif") {
    list(classwt = untyped(), cutoff = untyped(), probability = flag(TRUE), norm.votes = flag(TRUE))
  } else {
    list(corr.bias = flag(FALSE), quantreg = flag(FALSE))
  }
  parameters <- do.call(paradox::ps, c(shared, specific))
  parameters$values <- list(num.threads = 1L)
  parameters
}

mlr3_train <- function(learner, task, weights) {
  data <- list(x = task$data(cols = task$feature_names), y = task$truth(), weights = weights)
  parameters <- learner$param_set$get_values(tags = "train")
  if (learner$predict_type == "quantiles") {
    parameters$quantreg <- TRUE
  }
  call_rforest(c(data, na.action = stats::na.pass, parameters))
}

mlr3_predict <- function(learner, task) {
  predicted <- function(...) {
    stats::predict(learner$model, task$data(cols = task$feature_names), ...,
                   num.threads = learner$param_set$values$num.threads)
  }
  switch(learner$predict_type,
    response = list(response = unname(predicted())),
    se = stats::setNames(lapply(predicted(se.fit = TRUE), unname), c("response", "se")),
    # Without a response, mlr3 takes the most probable class, which would ignore `cutoff`.
    prob = list(prob = with_all_classes(predicted(type = "prob"), task$class_names),
                response = if (!is.null(learner$param_set$values$cutoff)) unname(predicted())),
    quantiles = {
      mlr3::assert_quantiles(learner, quantile_response = TRUE)
      values <- unname(predicted(type = "quantiles", quantiles = learner$quantiles))
      list(quantiles = structure(values, probs = learner$quantiles,
                                 response = learner$quantile_response))
    }
  )
}
