# A `valid` column is one that a forest must accept.
odd_column <- function(rows, valid = FALSE) {
  pick <- function(values) values[sample.int(length(values), rows, replace = TRUE)]
  makers <- alist(
    pick(c(1.5, Inf, 2)), pick(1:3), pick(c(1, NA, NaN)), pick(c(TRUE, FALSE)), pick(NA),
    pick(c("a", "b")), pick(c("a", " a", "", NA, "%s")), pick(c("1,5", "2")), pick(NA_character_),
    pick(gl(3L, 1L)), pick(ordered(1:2)), pick(addNA(c("a", NA))), pick(factor(NA)),
    pick(.Date(1:3)), as.POSIXlt(pick(.POSIXct(1:3, "UTC"))), pick(.difftime(1:3, "days")),
    I(pick(1:3)), I(pick(c("a", "b"))), cbind(pick(1:3), pick(1:3)), cbind(pick(c("a", "b"))),
    data.frame(p = pick(1:3)), array(pick(1:3)), pick(c("caf\xe9", "b")), pick(c("a", "A", "3+"))
  )
  if (!valid) {
    makers <- c(makers, alist(I(as.list(pick(1:3))), pick(1i), pick(as.raw(1L)),
                              matrix(0, rows, 0L), array(1, c(rows, 2L, 2L))))
  }
  eval(makers[[sample.int(length(makers), 1L)]])
}

odd_frame <- function(rows, valid = FALSE) {
  structure(replicate(3L, odd_column(rows, valid), simplify = FALSE), names = c("y", "a", "b"),
            class = "data.frame", row.names = seq_len(rows))
}
