# Makes data/wine.rda from the gclus package. Run from the package's root.
utils::data("wine", package = "gclus")
save(wine, file = "data/wine.rda", compress = "xz")
