# A fit as randomForest's own functions would see one of theirs.
as_theirs <- function(fit) {
  structure(fit, class = setdiff(class(fit), "rforest"))
}

# randomForest's method itself, since dispatch from here would find ours first.
their_method <- function(generic, class = "randomForest") {
  testthat::skip_if_not_installed("randomForest")
  get(paste0(generic, ".", class), envir = asNamespace("randomForest"))
}

# Evaluates plotting code, and returns its value with what the device was told to draw.
drawing <- function(code, inches = c(7, 7)) {
  grDevices::pdf(NULL, inches[[1L]], inches[[2L]])
  on.exit(grDevices::dev.off())
  grDevices::dev.control("enable")
  settings <- c("mfrow", "mar", "mgp", "oma", "pty", "cex")
  before <- graphics::par(settings)
  result <- withVisible(code)
  steps <- lapply(grDevices::recordPlot()[[1L]], function(step) as.list(step[[2L]]))
  of_kind <- function(kind) {
    Filter(function(step) is.list(step[[1L]]) && identical(step[[1L]]$name, kind), steps)
  }
  c(result, list(
    series = lapply(of_kind("C_plotXY"), function(step) {
      list(x = step[[2L]]$x, y = unname(step[[2L]]$y), type = step[[3L]], col = step[[6L]])
    }),
    limits = lapply(of_kind("C_plot_window"), function(step) unname(unlist(step[2:3]))),
    text = unname(unlist(lapply(c(of_kind("C_title"), of_kind("C_mtext")), Filter,
                                f = is.character))),
    labels = unlist(lapply(of_kind("C_text"), `[[`, 3L)),
    ticks = unname(unlist(Filter(is.character, lapply(of_kind("C_axis"), `[[`, 4L)))),
    boxes = lapply(of_kind("C_rect"), function(step) {
      list(left = step[[2L]], bottom = step[[3L]], right = step[[4L]], top = step[[5L]],
           col = step$col)
    }),
    restored = isTRUE(all.equal(graphics::par(settings), before))
  ))
}
