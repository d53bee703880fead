# Spreads trees over the workers of a cluster. The data travel once, and the trees grow in rounds,
# so that progress shows. Workers also find the leaves of each tree's out-of-bag rows. That leaves
# the master to add up those leaves in the order of the trees, which gives the sums of a local fit.

# A worker sorts the predictors again in each round, which costs as much as a tree or two.
least_round_trees <- 50
least_round_rows <- 2^20

check_cluster <- function(cluster) {
  if (!is.null(cluster) && (!inherits(cluster, "cluster") || !length(cluster))) {
    abort("argument", "`cluster` must be a cluster, as from `parallel::makeCluster()`.")
  }
  cluster
}

# A longer fit has both more rounds and longer ones.
count_rounds <- function(job) {
  each <- max(least_round_trees, least_round_rows / job$data$rows, 8 * check_threads(job$threads))
  ceiling(sqrt(job$ntree / length(job$cluster) / each))
}

# The `grow` of `grow_forest()`.
cluster_grower <- function(job) {
  cluster <- job$cluster
  work <- list(data = job$data[c("values", "rows", "ncat")], plan = job$plan,
               threads = prepare_workers(cluster, job$threads),
               leaves = job$keep$proximity || job$keep$quantiles)
  if (job$keep$oob && !job$plan$leaf_ids) {
    # These ids are only passed on, and R sends bytes many times faster than integers.
    work$plan$leaf_ids <- "bytes"
  }
  token <- basename(tempfile())
  first <- sum(job$earlier$ntree)
  function(range, job, before) {
    hand_out <- function(ranges, with_work) {
      apply_on_workers(cluster, ranges, grow_share, token, if (with_work) as_bytes(work),
                       is_last = range[[2L]] == first + job$ntree)
    }
    ranges <- split_range(range, length(cluster))
    sets <- hand_out(ranges, with_work = range[[1L]] == first)
    # mirai chooses the worker, and may choose one that has not had the data.
    missed <- vapply(sets, is.null, NA)
    if (any(missed)) {
      sets[missed] <- hand_out(ranges[missed], with_work = TRUE)
    }
    sets
  }
}

# Runs on a worker, which keeps the `work` until the last round.
grow_share <- function(range, token, work, is_last) {
  if (!is.null(work)) {
    state$work <- stats::setNames(list(unserialize(work)), token)
  }
  work <- state$work[[token]]
  if (is_last) {
    state$work <- NULL
  }
  if (is.null(work)) {
    return(NULL)
  }
  trees <- grow_trees(range, work$data, work$plan, work$threads)
  if (work$leaves) {
    trees$leaves <- leaf_numbers(trees_for_engine(work, trees), work$data, work$threads)
  }
  trees
}

# Serialised here once, and not by the cluster once for each worker.
as_bytes <- function(value) {
  serialize(value, NULL, xdr = FALSE)
}

# Checks the workers, and returns what stands for `num.threads` on them.
prepare_workers <- function(cluster, threads) {
  if (is_mirai(cluster)) {
    check_connected(cluster)
  }
  check_workers(cluster)
  if (is.null(threads)) on_workers(share_of_cores(cluster)) else threads
}

is_mirai <- function(cluster) {
  inherits(cluster[[1L]], "miraiNode")
}

apply_on_workers <- function(cluster, x, fun, ...) {
  apply <- if (is_mirai(cluster)) mirai_apply else parallel::clusterApply
  on_workers(apply(cluster, x, fun, ...))
}

# Ctrl-C can stop mirai's own wait, but not the one behind `clusterApply()`.
mirai_apply <- function(cluster, x, fun, ...) {
  tasks <- mirai::mirai_map(x, fun, .args = list(...), .compute = attr(cluster[[1L]], "id"))
  lapply(tasks, function(task) {
    result <- mirai::collect_mirai(task)
    if (mirai::is_error_value(result)) stop(as.character(result)) else result
  })
}

# mirai queues a task until a worker connects, which a dead one never does. Remote workers that
# have just been launched get a few seconds.
check_connected <- function(cluster, seconds = 5) {
  connected <- function() mirai::status(attr(cluster[[1L]], "id"))$connections
  deadline <- Sys.time() + seconds
  while (connected() < length(cluster)) {
    if (Sys.time() > deadline) {
      abort("cluster", "Only ", connected(), " of the ", length(cluster), " workers of `cluster` ",
            "are connected. Wait for them to start or, if they have stopped, make a new cluster.")
    }
    Sys.sleep(0.05)
  }
}

# The token shows up an answer that an interrupted call has left unread.
check_workers <- function(cluster) {
  token <- basename(tempfile())
  question <- bquote(
    list(.(token), if (requireNamespace("rforest", quietly = TRUE)) getNamespaceVersion("rforest"))
  )
  answers <- on_workers(parallel::clusterCall(cluster, eval, question, baseenv()))
  is_fresh <- function(answer) is.list(answer) && identical(answer[1L], list(token))
  if (!all(vapply(answers, is_fresh, NA))) {
    abort_cluster("A worker of `cluster` has stopped, or is busy with an earlier call.")
  }
  version <- getNamespaceVersion("rforest")
  lacking <- which(!vapply(answers, function(answer) identical(answer[[2L]], version), NA))
  if (length(lacking)) {
    abort("cluster", "rforest ", version, " is not installed on worker ", enumerate(lacking, ""),
          " of `cluster`.")
  }
}

on_workers <- function(call) {
  tryCatch(call, error = function(error) {
    abort_cluster("A worker of `cluster` failed or has stopped: ", conditionMessage(error), ".")
  })
}

abort_cluster <- function(...) {
  abort("cluster", ..., " Stop the cluster and make a new one.")
}
