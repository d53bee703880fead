# Usage: Rscript list-crates.R <file to write> <vendor folder> <output of cargo metadata> ...
# Credits the crates that are used, and empties the others.
paths <- commandArgs(trailingOnly = TRUE)
crates <- do.call(c, lapply(paths[-(1:2)], function(path) jsonlite::read_json(path)$packages))
names(crates) <- vapply(crates, function(crate) paste0(crate$name, "-", crate$version), "")
crates <- Filter(function(crate) !is.null(crate$source), crates[sort(unique(names(crates)))])

describe <- function(crate) {
  if (is.null(crate$license)) stop("The crate ", crate$name, " states no licence.")
  authors <- sub(" *<.*>", "", unlist(crate$authors))
  if (length(authors) == 0L) authors <- paste("the authors of", crate$name)
  c("", paste(crate$name, crate$version), paste("  Authors:", toString(authors)),
    paste("  Licence:", crate$license))
}

writeLines(useBytes = TRUE, con = paths[[1L]], c(
  "The source package holds these Rust crates, with their licence files, in",
  "src/rust/vendor.tar.xz. Their authors hold the copyright.",
  unlist(lapply(crates, describe))
))

# Cargo vendors every crate in Cargo.lock, even 200 MB that no system compiles. Of those it reads
# only the manifests.
for (folder in file.path(paths[[2L]], setdiff(dir(paths[[2L]]), names(crates)))) {
  unlink(file.path(folder, setdiff(dir(folder), "Cargo.toml")), recursive = TRUE)
  dir.create(file.path(folder, "src"))
  file.create(file.path(folder, "src", "lib.rs"))
}
