#' Limits, threads and options
#'
#' @section Limits:
#' | what | at most |
#' |---|---|
#' | rows, and draws for one tree | 100 million (half that in an unsupervised forest) |
#' | predictors | 16 million |
#' | classes | 40,000 |
#' | levels of a predictor | no limit |
#' | trees | 10 million |
#' | size of any result | the memory available |
#'
#' A request past a limit gets an `rforest_error_limit` before the work starts. For memory, the
#' message gives the size needed. A proximity matrix takes 8 bytes for each pair of rows, and
#' `keep.inbag` and `nodes` take 4 for each row and tree. `quantreg` keeps about 6, or 16 with
#' `weights`, and takes 4 more during the fit. During the fit, `importance` takes 4 for each
#' out-of-bag row and tree. The forest's own size is checked once its first tree has grown. With
#' `keep.forest = FALSE`, only a few trees are held at a time.
#'
#' The memory available is what the system has free, within the limit of any container or Slurm job
#' on Linux, and within R's own limit, [mem.maxVSize()].
#'
#' @section Threads:
#' By default a call uses the cores that [parallelly::availableCores()] counts, up to
#' `OMP_THREAD_LIMIT`. That count respects CPU affinity, container quotas, `options(mc.cores)`, the
#' allocations of Slurm, PBS, Grid Engine, LSF and PJM, and the limit of 2 under `R CMD check`.
#'
#' A worker of parallel, foreach, future or mirai uses one thread, since other workers use the other
#' cores. The workers in the `cluster` of [rforest()] share the cores of each machine equally.
#' While those on the master's machine wait for it, the master has their threads.
#' `num.threads` and the option below override all of this.
#'
#' Each tree that is growing needs about 256 bytes for each distinct row of its sample, and 16 for
#' each row of the data. If the threads would need over half of the available memory, a fit or
#' [shap()] uses fewer, even with `num.threads`. It is refused only if one thread needs too much.
#'
#' @section Options:
#' * `rforest.num.threads`: the threads to use when a call has no `num.threads`.
#' * `rforest.progress`: whether a call that lasts over two seconds shows a progress bar. The
#'   default is to show it in interactive use, except in knitr.
#' * `rforest.vector.bits`: the widest vector registers to use: 128, 256 or 512. The
#'   default is the widest that the processor has.
#'
#' None of these changes a result. Ctrl-C stops any long call.
#' @name rforest-limits
NULL

limits <- list(rows = 1e8, predictors = 1.6e7, classes = 4e4, trees = 1e7)

check_limit <- function(count, what, most = limits[[what]]) {
  if (count > most) {
    abort("limit", "There are ", with_commas(count), " ", what, ", and the limit is ",
          with_commas(most), ".")
  }
}

with_commas <- function(number) {
  format(number, big.mark = ",", scientific = FALSE)
}

# `needs` has the bytes of each result, named by the argument that asks for it.
check_memory <- function(needs) {
  bytes <- sum(needs)
  fits <- function() bytes <= mem.maxVSize() * 2^20 && engine_can_allocate(bytes)
  if (bytes > 2^24 && !fits() && !(collect_garbage() && fits())) {
    abort_memory(names(which.max(needs)), bytes)
  }
}

# The system counts R's garbage as memory in use. Says whether collecting it may have made room.
collect_garbage <- function() {
  before <- engine_free_memory()
  gc()
  is.infinite(before) || engine_free_memory() > before + 2^24
}

abort_memory <- function(what, bytes) {
  size <- format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
  abort("limit", what, " needs ", size, " of memory, which is more than is available.")
}
