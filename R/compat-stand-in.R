#' Run scripts written for randomForest on rforest
#'
#' After `use_as_randomForest()`, `library(randomForest)`, `require()` and
#' `randomForest::` give rforest's functions, in this R process and in those
#' that it starts afterwards. So do packages that call randomForest, such as
#' caret and missForest. Models saved by randomForest print, plot and predict.
#' It makes no difference whether randomForest is installed.
#'
#' A small stand-in package named randomForest is installed in a temporary
#' library. Your own libraries are not changed, and [install.packages()] writes
#' where it did before. If the real package is loaded, it is unloaded, and the
#' packages that import it are loaded afresh.
#'
#' Child processes find the stand-in through the environment variables `R_LIBS`,
#' `R_DEFAULT_PACKAGES` and `R_TESTS`, so they must run on this machine and end
#' before this process does. Workers that are already running, or that run
#' elsewhere, must call `use_as_randomForest()` themselves.
#'
#' @param enable `TRUE` to switch to rforest, `FALSE` to put everything back.
#' @return Whether the stand-in was in use before the call, invisibly.
#' @examples
#' before <- use_as_randomForest()
#' randomForest::randomForest(Species ~ ., data = iris, ntree = 50)
#' use_as_randomForest(before)
#' @export
use_as_randomForest <- function(enable = TRUE) {
  enable <- check_flag(enable, "enable")
  enabled <- isNamespaceLoaded(loader_name)
  if (enable && !enabled) {
    enable_stand_in()
  } else if (enabled && !enable) {
    disable_stand_in()
  }
  invisible(enabled)
}

#' Show what is new in rforest
#'
#' @return The path of the news file, invisibly.
#' @examples
#' if (interactive()) rfNews()
#' @export
rfNews <- function() {
  path <- system.file("NEWS.md", package = "rforest", mustWork = TRUE)
  file.show(path, title = "News of rforest", encoding = "UTF-8")
  invisible(path)
}

# The temporary library comes second, because the first is where packages get installed. The real
# randomForest may be in the first, so a second package, the loader, loads the stand-in before
# anything asks for it. By importing the stand-in, the loader also keeps it from being unloaded.
loader_name <- "rforestStandIn"

# How the real package was loaded before the stand-in took its place.
displaced <- new.env(parent = emptyenv())

enable_stand_in <- function() {
  check_reloadable(loaded_with_importers("randomForest"))
  stand_in_library <- install_stand_in()
  libraries <- append(.libPaths(), stand_in_library, after = 1L)
  own_library <- dirname(find.package("rforest"))
  for_children <- unique(c(libraries[[1L]], setdiff(c(libraries, own_library), .Library)))
  variables <- c(
    R_LIBS = paste(for_children, collapse = .Platform$path.sep),
    R_DEFAULT_PACKAGES = paste(c(getOption("defaultPackages"), loader_name), collapse = ","),
    # Cluster workers override the default packages, but run this file even under --vanilla.
    R_TESTS = file.path(stand_in_library, "startup.R")
  )
  writeLines(
    deparse(bquote(options(defaultPackages = c(getOption("defaultPackages"), .(loader_name))))),
    variables[["R_TESTS"]]
  )
  # In a file, so that a child process can undo the switch too.
  saveRDS(Sys.getenv(names(variables), unset = NA), file.path(stand_in_library, "variables.rds"))

  loadNamespace(loader_name, lib.loc = stand_in_library)
  .libPaths(libraries, include.site = FALSE)
  set_variables(variables)
}

disable_stand_in <- function() {
  stand_in_library <- dirname(getNamespaceInfo(loader_name, "path"))
  packages <- loaded_with_importers("randomForest")
  check_reloadable(packages)

  unload_packages(packages)
  for (generic in stand_in_generics) {
    methods <- environment(get(generic, asNamespace("stats")))[[".__S3MethodsTable__."]]
    rm(list = paste0(generic, ".randomForest"), envir = methods)
  }
  .libPaths(setdiff(.libPaths(), stand_in_library), include.site = FALSE)
  set_variables(readRDS(file.path(stand_in_library, "variables.rds")))
  restore_real(packages)
}

# The real package returns as it was: attached, only loaded, or left for its importers to load.
restore_real <- function(packages) {
  real <- displaced$real
  if (nrow(real) > 0L) {
    packages$library[packages$name == "randomForest"] <- real$library
  } else if (!nzchar(system.file(package = "randomForest"))) {
    return() # Without it, its importers cannot be loaded.
  }
  was_attached <- any(!is.na(real$position))
  packages <- leave_detached(packages, c(loader_name, if (!was_attached) "randomForest"))
  load_packages(packages[!packages$name %in% c(loader_name, setdiff("randomForest", real$name)), ])
}

set_variables <- function(values) {
  Sys.unsetenv(names(values))
  for (name in names(values)[!is.na(values)]) do.call(Sys.setenv, as.list(values[name]))
}

# The loader's .onLoad(), in this process and in each child.
load_stand_in <- function(stand_in_library) {
  packages <- loaded_with_importers("randomForest")
  is_real <- packages$name == "randomForest"
  displaced$real <- packages[is_real, ]
  unload_packages(packages)
  packages$library[is_real] <- stand_in_library
  stand_in <- loadNamespace("randomForest", lib.loc = stand_in_library)
  namespaceImport(asNamespace(loader_name), stand_in)
  load_packages(packages)
}
