#' Plot the trials of a tuned forest
#'
#' Draws each trial's out-of-bag loss against `mtry`, with a colour for each node size and a symbol
#' for each split rule ("skip" marks `skip.constant`). The chosen trial is ringed. Lines join trials
#' that differ only in `mtry`.
#'
#' @param x The `tuning` table of a forest from `tuneForest()`.
#' @param main,xlab,ylab,... Passed to [plot()].
#' @return `x`, invisibly.
#' @export
plot.rforest_tuning <- function(x, main = "Tuning", xlab = "mtry", ylab = "Out-of-bag loss", ...) {
  trials <- tuning_points(x)
  colours <- ordered_colours(nlevels(trials$nodesize))
  symbols <- rule_symbols(nlevels(trials$rule))
  key <- list(legend = c(paste("nodesize", levels(trials$nodesize)), levels(trials$rule), "chosen"),
              col = c(colours, rep("black", length(symbols)), okabe_ito[["red"]]),
              pch = c(rep(15, length(colours)), symbols, 1))
  with_legend(key, {
    draw_frame(trials$mtry, trials$loss,
               list(main = main, xlab = xlab, ylab = ylab, log = "x", xaxt = "n"), ...)
    graphics::axis(1L, unique(trials$mtry))
    for (line in split(trials, trials$line)) {
      graphics::lines(line$mtry, line$loss, type = "o", col = colours[line$nodesize],
                      pch = symbols[line$rule])
    }
    graphics::points(trials[trials$chosen, c("mtry", "loss")], cex = 2.5, lwd = 2,
                     col = okabe_ito[["red"]])
  })
  invisible(x)
}

rule_symbols <- function(count) {
  rep_len(c(16, 2, 4, 5, 3, 6), count)
}

tuning_points <- function(x) {
  check_columns(x, c("mtry", "nodesize", "skip.constant", "splitrule", "ntree", "loss", "chosen"))
  trials <- as.data.frame(x)[is.finite(x$loss), , drop = FALSE]
  if (!nrow(trials)) {
    abort("argument", "No trial has a loss to plot.")
  }
  trials$nodesize <- factor(trials$nodesize)
  trials$rule <- factor(paste0(trials$splitrule, ifelse(trials$skip.constant, ", skip", "")))
  trials$line <- interaction(trials[c("nodesize", "rule", "ntree")], drop = TRUE)
  trials[order(trials$mtry), , drop = FALSE]
}
