# Reads the call of `rforest()` or `randomForest()`, and names the usual slips in it.

# Whether the formula is given by name, alone or after piped data.
names_formula <- function(x, ...) {
  given <- ...names()
  "formula" %in% given &&
    (missing(x) || (is.data.frame(x) || is_dataset(x)) && !any(c("", "y", "data") %in% given))
}

check_formula_first <- function(x, y) {
  if (is.character(x) && length(x) == 1L && grepl("~", x, fixed = TRUE, useBytes = TRUE)) {
    abort("argument", "The formula is in quotes. Remove them, or use `as.formula()`.")
  }
  if (inherits(y, "formula")) {
    abort("argument", "The formula and the data are swapped. Give the formula first, ",
          "or name it `formula`.")
  }
}

# R completes no argument after `...`, but scripts for randomForest may shorten these two.
spelt_out <- function(call) {
  full <- setting_names[pmatch(names(call), setting_names)]
  short <- full %in% c("weights", "strata")
  names(call)[short] <- full[short]
  call
}

# What to write for the arguments of ranger and other forest packages.
foreign_arguments <- c(
  num.trees = "`ntree`", n.trees = "`ntree`", trees = "`ntree`", n_estimators = "`ntree`",
  min.node.size = "`nodesize`", min_n = "`nodesize`",
  max_features = "`mtry`, as a number of predictors",
  sample.fraction = "`sampsize`, as a number of rows", seed = "`set.seed()` before the call",
  random_state = "`set.seed()` before the call", case.weights = "`weights`",
  class.weights = "`classwt = class.weights * table(y)`, because `classwt` holds priors, not costs",
  write.forest = "`keep.forest`", local.importance = "`localImp`",
  dependent.variable.name = "a formula", status.variable.name = "a formula with `Surv()`",
  classification = "the response as a factor",
  respect.unordered.factors = "nothing: factors are always split by subsets of their levels",
  scale.permutation.importance = "`importance(fit, scale = TRUE)`",
  subset = "a formula, or choose the rows of `x` and `y` yourself"
)

# What `grow()` and `tuneForest()` add to a call.
own_arguments <- c(".earlier", ".tune")

# Other packages hand their own arguments on to `randomForest()`, so it speaks only of slips.
check_extra_arguments <- function(given, count, classic) {
  if (count == sum(given %in% own_arguments)) {
    return(invisible())
  }
  given <- setdiff(given, c(own_arguments, "", NA))
  if (classic) {
    resembles <- vapply(given, function(name) length(near_names(name, setting_names)) > 0L, NA)
    given <- given[resembles | given %in% names(foreign_arguments)]
    if (!length(given)) {
      return(invisible())
    }
  }
  foreign <- among(given, names(foreign_arguments))
  message <- paste0(
    unknown_names(given, setting_names, without(given, foreign)),
    paste0(" For `", foreign, "`, write ", foreign_arguments[foreign], ".", collapse = "",
           recycle0 = TRUE)
  )
  slip(classic, message)
}

# With no `newdata`, a stray argument that is more than a switch is most likely the data, and
# the answer would be wrong.
report_predict_arguments <- function(.message, .out_of_bag, ...) {
  is_switch <- function(value) is_flag(value) || is.function(value)
  if (.out_of_bag && !isTRUE(value_or_null(all(vapply(list(...), is_switch, NA))))) {
    abort("argument", .message, " New rows go in `newdata`.")
  }
  warn(.message)
}

# The generic that a model's call names, whatever that name means to the user now.
generic_of <- function(call) {
  if ("rforest" %in% utils::tail(all.names(call[[1L]]), 1L)) rforest else randomForest
}
