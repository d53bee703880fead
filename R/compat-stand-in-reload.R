# A namespace keeps copies of what it imports. To replace a package under its importers, all of
# them are unloaded and then loaded again.

# A loaded package and all that import it, directly or not, each after those that it imports.
loaded_with_importers <- function(name) {
  importers_first <- function(name) {
    c(unlist(lapply(getNamespaceUsers(name), importers_first)), name)
  }
  names <- if (isNamespaceLoaded(name)) rev(unique(importers_first(name))) else character()
  data.frame(
    name = names,
    library = dirname(vapply(names, getNamespaceInfo, "", "path")),
    position = match(paste0("package:", names, recycle0 = TRUE), search())
  )
}

# Marks packages as not to be attached again, and closes the gaps in the search path.
leave_detached <- function(packages, names) {
  left <- packages$name %in% names
  gaps <- sort(packages$position[left])
  packages$position[left] <- NA
  packages$position <- packages$position - findInterval(packages$position, gaps)
  packages
}

check_reloadable <- function(packages) {
  installed <- file.exists(file.path(packages$library, packages$name, "Meta", "package.rds"))
  if (!all(installed)) {
    abort("argument", "These packages use randomForest but are not installed, so they cannot be ",
          "loaded again: ", enumerate(packages$name[!installed]), ". Unload them first.")
  }
}

unload_packages <- function(packages) {
  # R warns of attached packages that depend on these, which are about to come back.
  for (position in sort(packages$position, decreasing = TRUE)) {
    suppressWarnings(detach(pos = position, force = TRUE))
  }
  for (name in rev(packages$name)) unloadNamespace(name)
}

load_packages <- function(packages) {
  suppressPackageStartupMessages({
    for (i in seq_len(nrow(packages))) {
      loadNamespace(packages$name[[i]], lib.loc = c(packages$library[[i]], .libPaths()))
    }
    for (i in order(packages$position, na.last = NA)) {
      attachNamespace(packages$name[[i]], pos = packages$position[[i]])
    }
  })
}
