# Subjects that are cut into several rows of `Surv(start, stop, event)`.
#
# A subject that survives longer has more rows. If a leaf's size were its row count, the pooled
# curve would give less weight to the leaves of such subjects, and would fall too early.

# Below this fraction, rows are taken to adjoin only by chance, as they can with tied times.
min_continuing_fraction <- 0.1

# `row_sizes`, what each row adds to the size of its leaf, with a mean of 1, and `rows_per_subject`.
# NULL if the subjects are not cut. `frequencies` is the record of repeated rows, if any.
plan_subjects <- function(y, groups, frequencies) {
  if (NCOL(y) != 3L) {
    return(NULL)
  }
  rows <- if (is.null(frequencies)) seq_len(nrow(y)) else get_first_copies(frequencies)
  shares <- compute_subject_shares(unclass(y)[rows, , drop = FALSE], groups[rows])
  if (mean(shares) > 1 - min_continuing_fraction) {
    return(NULL)
  }
  shares <- if (is.null(frequencies)) shares else shares[get_copy_index(frequencies)]
  list(row_sizes = shares / mean(shares), rows_per_subject = 1 / mean(shares))
}

# A subject is a run of rows in which each starts when the previous one stops. The rows are taken in
# the given order or by time within `groups`, whichever gives fewer subjects.
compute_subject_shares <- function(y, groups) {
  count <- nrow(y)
  find_first_rows <- function(order) {
    current <- order[-1L]
    previous <- order[-count]
    is_first <- abs(y[current, 1L] - y[previous, 2L]) > 1e-12 * abs(y[previous, 2L])
    c(TRUE, if (is.null(groups)) is_first else is_first | groups[current] != groups[previous])
  }
  orders <- c(list(seq_len(count)), if (!is.null(groups)) list(order(groups, y[, 1L])))
  first_rows <- lapply(orders, find_first_rows)
  best <- which.min(vapply(first_rows, sum, 0))
  is_first <- first_rows[[best]]
  subjects <- cumsum(is_first)
  # Most goes to the first row, and the rest is spread evenly. Where splits on a time-varying
  # predictor separate a subject's rows, the biases of those two rules have opposite signs.
  replace(double(count), orders[[best]], 0.75 * is_first + 0.25 / tabulate(subjects)[subjects])
}
