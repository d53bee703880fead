# Run by tools/site, in a copy of the package.

# pkgdown has no offline mode. These fetch its scripts for search and menus, ask CRAN about the
# package, and look for other packages' sites.
utils::assignInNamespace("external_dependencies", function(...) list(), "pkgdown")
utils::assignInNamespace("cran_link", function(...) NULL, "pkgdown")
utils::assignInNamespace("package_urls", function(...) character(), "downlit")

# pkgdown renders only the Markdown at the top, and the repository's links lead to sources.
invisible(file.copy(Sys.glob("docs/*.md"), "."))
for (page in Sys.glob("*.md")) {
  text <- gsub("\\]\\((\\.\\./|docs/)", "](", readLines(page))
  text <- gsub("](NEWS.md", "](news/index.html", text, fixed = TRUE)
  writeLines(gsub("\\]\\(vignettes/([a-z-]+)\\.Rmd", "](articles/\\1.html", text), page)
}

pkgdown::build_site(preview = FALSE, new_process = FALSE, install = FALSE)
# This script only starts those that were not fetched.
invisible(file.create("site/pkgdown.js"))
