# Usage: Rscript packages.R check|install DESCRIPTION [package ...]
# `check` fails if this R is too old or lacks a package. `install` fetches what it lacks.
arguments <- commandArgs(trailingOnly = TRUE)
minimum <- sub(".*\\bR \\(>= ([0-9.]+)\\).*", "\\1", read.dcf(arguments[[2L]], "Depends"))
absent <- function() Filter(function(name) !nzchar(system.file(package = name)), arguments[-(1:2)])

if (arguments[[1L]] == "check") {
  quit(status = as.integer(getRversion() < minimum || length(absent()) > 0L))
}
if (getRversion() < minimum) {
  stop("rforest needs R ", minimum, " or later. Update R, or install micromamba.", call. = FALSE)
}
if ("@CRAN@" %in% getOption("repos")) {
  utils::chooseCRANmirror(ind = 1L, local.only = TRUE)
}
utils::install.packages(absent(), lib = Sys.getenv("RFOREST_CRAN_LIBRARY"), Ncpus = 2L)
imports <- strsplit(gsub("\\([^)]*\\)|\\s", "", read.dcf(arguments[[2L]], "Imports")), ",")
missing_required <- intersect(absent(), c(imports[[1L]], "testthat"))
if (length(missing_required) > 0L) {
  stop("Could not install ", toString(missing_required),
       ". Check that CRAN is reachable, or install micromamba.", call. = FALSE)
}
if (length(absent()) > 0L) {
  message("Tests that need these packages will be skipped: ", toString(absent()))
}
