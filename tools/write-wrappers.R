# Writes an R function for each `#[extendr]` function. Makevars runs this from src/, on the library
# that it has just linked, under `devtools::load_all()`, `devtools::document()` and
# `tools/document`.
engine <- dyn.load(paste0("rforest", .Platform$dynlib.ext))
make_wrappers <- getNativeSymbolInfo("wrap__make_rforest_wrappers", engine)
wrappers <- .Call(make_wrappers, use_symbols = TRUE, package_name = "rforest")
writeLines(c(
  "# Generated from src/rust by tools/document: do not edit by hand.",
  "",
  "#' @useDynLib rforest, .registration = TRUE",
  "NULL",
  "",
  # The wrappers are private, so their Rust comments must not become help pages.
  grep("^#'", strsplit(trimws(wrappers), "\n")[[1L]], value = TRUE, invert = TRUE),
  ""
), "../R/extendr-wrappers.R")
