# Calls `use` with a cluster of two workers on this machine, and with their process ids.
with_cluster <- function(kind, use) {
  testthat::skip_if_not_installed(kind)
  cluster <- if (kind == "mirai") mirai::make_cluster(2L) else parallel::makeCluster(2L)
  ids <- unlist(parallel::clusterCall(cluster, Sys.getpid))
  on.exit({
    # Writing to a dead worker fails before its connection is closed.
    nodes <- if (kind == "mirai") list(cluster) else split(cluster, 1:2)
    for (node in nodes) {
      tryCatch(parallel::stopCluster(node), error = function(error) close(node[[1L]]$con))
    }
  })
  parallel::clusterCall(cluster, eval, call(".libPaths", .libPaths()), globalenv())
  use(cluster, ids)
}
