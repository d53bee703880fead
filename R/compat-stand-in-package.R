# Writes and installs the two small packages behind use_as_randomForest().

stand_in_exports <- c(
  "classCenter", "combine", "getTree", "grow", "importance", "margin", "MDSplot", "na.roughfix",
  "outlier", "partialPlot", "randomForest", "rfcv", "rfImpute", "rfNews", "treesize", "tuneRF",
  "varImpPlot", "varUsed"
)
stand_in_generics <- c("plot", "predict", "print")

# The stand-in's .onLoad().
fill_stand_in <- function(stand_in) {
  own <- asNamespace("rforest")
  list2env(mget(stand_in_exports, own), stand_in)
  # Scripts also reach methods with `:::`.
  methods <- outer(stand_in_exports, c("default", "formula", "data.frame", "randomForest"), paste,
                   sep = ".")
  list2env(mget(among(methods, names(own)), own), stand_in)
  stand_in$randomForest.default <- classic_default
  stand_in$randomForest.formula <- classic_formula
  for (generic in stand_in_generics) {
    method <- own[[paste0(generic, ".rforest")]]
    stand_in[[paste0(generic, ".randomForest")]] <- method
    registerS3method(generic, "randomForest", method, envir = asNamespace("stats"))
  }
}

# Returns the temporary library that holds both packages.
install_stand_in <- function() {
  sources <- tempfile("rforest-sources-")
  on.exit(unlink(sources, recursive = TRUE))
  real <- find.package("randomForest", lib.loc = .libPaths(), quiet = TRUE)
  stand_in <- write_package(
    file.path(sources, "randomForest"), stand_in_version(real),
    namespace = paste0("export(", stand_in_exports, ")"),
    on_load = quote(asNamespace("rforest")$fill_stand_in(asNamespace(pkgname)))
  )
  # The real package's examples use its data, which is not ours to ship.
  file.copy(Filter(dir.exists, file.path(real, "data")), stand_in, recursive = TRUE,
            copy.mode = FALSE)
  loader <- write_package(
    file.path(sources, loader_name), "1.0",
    namespace = character(),
    # R cannot install a package, be it rforest or randomForest, whose namespace is loaded.
    on_load = quote(
      if (!nzchar(Sys.getenv("R_INSTALL_PKG"))) asNamespace("rforest")$load_stand_in(libname)
    )
  )

  stand_in_library <- tempfile("rforest-library-")
  dir.create(stand_in_library)
  # R CMD check names a start-up file by a relative path, which the installer would not find.
  variables <- Sys.getenv("R_TESTS", unset = NA, names = TRUE)
  on.exit(set_variables(variables), add = TRUE)
  Sys.unsetenv("R_TESTS")
  output <- suppressWarnings(system2(
    file.path(R.home("bin"), "R"),
    c("CMD INSTALL --no-docs --no-test-load --no-byte-compile -l",
      shQuote(c(stand_in_library, stand_in, loader))),
    stdout = TRUE, stderr = TRUE
  ))
  if (!is.null(attr(output, "status"))) {
    abort("internal", "The stand-in could not be installed:\n", paste(output, collapse = "\n"))
  }
  normalizePath(stand_in_library, "/")
}

# library() accepts a loaded namespace only if it has the version of the first copy on the path.
stand_in_version <- function(real) {
  matched <- "4.7-1.2"
  if (length(real) == 0L) {
    return(matched)
  }
  installed <- read.dcf(file.path(real, "DESCRIPTION"), "Version")[[1L]]
  comes_first <- dirname(real) == .libPaths()[[1L]]
  if (comes_first || package_version(installed) > matched) installed else matched
}

write_package <- function(path, version, namespace, on_load) {
  dir.create(file.path(path, "R"), recursive = TRUE)
  write.dcf(file = file.path(path, "DESCRIPTION"), cbind(
    Package = basename(path), Version = version, Title = "Part of the rforest Stand-In",
    Description = "Made by rforest::use_as_randomForest().", License = "MIT",
    Author = "rforest authors", Maintainer = utils::maintainer("rforest")
  ))
  writeLines(namespace, file.path(path, "NAMESPACE"))
  writeLines(c(".onLoad <- function(libname, pkgname)", deparse(on_load)),
             file.path(path, "R", "load.R"))
  path
}
