# Every test switches in a process of its own, so that the others keep the real randomForest.

# Writes a package of one R file, installs it if given a `library`, and returns its folder.
make_package <- function(name, namespace, code, library = NULL, version = "1.0") {
  path <- file.path(tempfile(), name)
  dir.create(file.path(path, "R"), recursive = TRUE)
  # Under `R CMD check --as-cran`, an installation sees only the packages that it declares.
  imports <- sub("import[(](.*)[)]", "\\1", grep("^import[(]", namespace, value = TRUE))
  write.dcf(t(c(Package = name, Version = version, Imports = imports)),
            file.path(path, "DESCRIPTION"))
  writeLines(namespace, file.path(path, "NAMESPACE"))
  writeLines(code, file.path(path, "R", "code.R"))
  if (!is.null(library)) {
    run_in_new_r(path = path, libraries = c(library, .libPaths()), {
      utils::install.packages(path, repos = NULL, type = "source")
      stopifnot(dir.exists(file.path(.libPaths()[[1L]], basename(path))))
    })
  }
  path
}

new_library <- function() {
  path <- tempfile("user library ")
  dir.create(path)
  normalizePath(path, "/")
}

# A user's library whose randomForest shadows all later ones, with a chain of two importers.
user_library <- new_library()
make_package("randomForest", 'exportPattern("^[^.]")', paste(stand_in_exports, "<- function() 1"),
             user_library, version = "4.6-14")
make_package("near", c("import(randomForest)", "export(near)"), "near <- function() randomForest",
             user_library)
make_package("far", c("import(near)", "export(far)"), "far <- function() near()", user_library)
shadowed <- c(user_library, .libPaths())

test_that("library(), require() and :: give rforest, wherever the real package lies", {
  for (libraries in list(shadowed, c(new_library(), shadowed))) {
    found <- run_in_new_r(libraries = libraries, {
      rforest::use_as_randomForest()
      by_colons <- randomForest::randomForest
      library(randomForest)
      by_library <- randomForest
      suppressWarnings(detach("package:randomForest", unload = TRUE))
      stopifnot(require(randomForest))
      vapply(c(by_colons, by_library, randomForest), identical, NA, rforest::randomForest)
    })
    expect_identical(found, rep(TRUE, 3L))
  }
})

test_that("the stand-in needs no real package", {
  own_library <- new_library()
  file.copy(find.package("rforest"), own_library, recursive = TRUE)
  found <- run_in_new_r(libraries = own_library, {
    # .Library cannot be dropped by .libPaths(), and may hold the real package.
    assign(".lib.loc", .libPaths()[[1L]], envir = environment(.libPaths))
    stopifnot(!nzchar(system.file(package = "randomForest")))
    rforest::use_as_randomForest()
    library(randomForest)
    list(identical(randomForest, rforest::randomForest), packageVersion("randomForest"))
  })
  expect_identical(found, list(TRUE, package_version("4.7-1.2")))
})

test_that("children of every kind get rforest, and keep the user's library first", {
  found <- run_in_new_r(libraries = shadowed, {
    rforest::use_as_randomForest()
    probe <- function() {
      library(randomForest)
      paste(identical(randomForest, rforest::randomForest), .libPaths()[[1L]])
    }
    writeLines(c("probe <-", deparse(probe), "writeLines(probe())"), "probe.R")
    rscript <- function(...) system2(file.path(R.home("bin"), "Rscript"), c(...), stdout = TRUE)
    cluster <- parallel::makeCluster(1L)
    from_worker <- parallel::clusterCall(cluster, probe)[[1L]]
    parallel::stopCluster(cluster)
    c(probe(), rscript("probe.R"), rscript("--vanilla", "probe.R"), from_worker, callr::r(probe))
  })
  expect_identical(found, rep(paste(TRUE, user_library), 5L))
})

test_that("packages are installed in the user's library, from here and from a child", {
  first <- new_library()
  sources <- c(make_package("here", character(), "x <- 1"),
               make_package("randomForest", character(), "x <- 1"))
  run_in_new_r(libraries = c(first, .libPaths()), sources = sources, {
    rforest::use_as_randomForest()
    stopifnot(length(dir(.libPaths()[[1L]], all.files = TRUE, no.. = TRUE)) == 0L)
    install.packages(sources[[1L]], repos = NULL, type = "source")
    cluster <- parallel::makeCluster(1L)
    parallel::clusterCall(cluster, install.packages, sources[[2L]], repos = NULL, type = "source")
    parallel::stopCluster(cluster)
  })
  expect_setequal(dir(first), c("here", "randomForest"))
})

test_that("importers follow the switch, and undoing it restores everything", {
  found <- run_in_new_r(libraries = shadowed, {
    attachNamespace("far")
    library(randomForest)
    library(tools)
    state <- function() {
      list(search = search(), libraries = .libPaths(), variables = Sys.getenv(),
           method = utils::getS3method("predict", "randomForest", optional = TRUE),
           homes = vapply(c(far(), randomForest), function(f) environmentName(environment(f)), ""))
    }
    loadNamespace("rforest")
    before <- state()
    was <- rforest::use_as_randomForest()
    during <- state()
    was <- c(was, rforest::use_as_randomForest())
    again <- state()
    was <- c(was, rforest::use_as_randomForest(FALSE), rforest::use_as_randomForest(FALSE))
    list(before = before, during = during, again = again, after = state(), was = was)
  })
  expect_identical(found$before$homes, c("randomForest", "randomForest"))
  expect_identical(found$during$homes, c("rforest", "rforest"))
  expect_identical(found$during$search, found$before$search)
  expect_identical(found$again, found$during)
  expect_identical(found$after, found$before)
  expect_identical(found$was, c(FALSE, TRUE, TRUE, FALSE))
})

test_that("undoing detaches a stand-in that was attached meanwhile, and keeps the order", {
  paths <- run_in_new_r(libraries = shadowed, {
    attachNamespace("far")
    before <- search()
    rforest::use_as_randomForest()
    library(randomForest)
    rforest::use_as_randomForest(FALSE)
    list(before = before, after = search())
  })
  expect_identical(paths$after, paths$before)
})

test_that("a child can undo the switch for itself", {
  home <- run_in_new_r(libraries = shadowed, {
    rforest::use_as_randomForest()
    callr::r(function() {
      stopifnot(rforest::use_as_randomForest(FALSE))
      dirname(getNamespaceInfo(loadNamespace("randomForest"), "path"))
    })
  })
  expect_identical(home, user_library)
})

test_that("the real package's exports, data and saved models work, and it comes back", {
  skip_if_not_installed("randomForest")
  found <- run_in_new_r({
    library(randomForest)
    set.seed(1)
    saved <- randomForest(mpg ~ ., data = mtcars, ntree = 20)
    state <- function() {
      methods <- lapply(c("plot", "predict", "print"), utils::getS3method, "randomForest")
      list(
        exports = sort(getNamespaceExports("randomForest")),
        data = get(utils::data("imports85", envir = environment())),
        predicted = predict(saved, mtcars),
        homes = unique(vapply(methods, function(f) environmentName(environment(f)), ""))
      )
    }
    before <- state()
    rforest::use_as_randomForest()
    during <- state()
    rforest::use_as_randomForest(FALSE)
    list(before = before, during = during, after = state())
  })
  expect_equal(found$during, utils::modifyList(found$before, list(homes = "rforest")))
  expect_identical(found$after, found$before)
})

test_that("`enable` must be a flag", {
  expect_error(use_as_randomForest("yes"), "`enable`", class = "rforest_error_argument")
})

test_that("rfNews() shows the news of rforest", {
  shown <- NULL
  before <- options(pager = function(files, ...) shown <<- readLines(files))
  on.exit(options(before))
  rfNews()
  expect_match(shown, paste("rforest", utils::packageVersion("rforest")), all = FALSE)
})
