# What registers rforest with each framework.
framework_hooks <- list(parsnip = register_parsnip_engine, mlr3 = register_mlr3_learners)

.onLoad <- function(libname, pkgname) {
  for (framework in names(framework_hooks)) {
    setHook(packageEvent(framework, "onLoad"), framework_hooks[[framework]])
    if (isNamespaceLoaded(framework)) {
      framework_hooks[[framework]]()
    }
  }
}

.onUnload <- function(libpath) {
  for (framework in names(framework_hooks)) {
    event <- packageEvent(framework, "onLoad")
    others <- Filter(function(hook) !identical(hook, framework_hooks[[framework]]), getHook(event))
    setHook(event, others, "replace")
  }
}
