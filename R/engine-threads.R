# How many threads a call gets.

check_threads <- function(threads = NULL) {
  threads <- chosen_threads(threads)
  if (is.null(threads)) get_default_threads() else threads
}

# NULL means the default, which the engine requests only in a call that is large enough for threads.
chosen_threads <- function(threads) {
  if (!is.null(threads) && !inherits(threads, "rforest_workers")) {
    return(check_count(threads, "num.threads", most = 1024))
  }
  option <- .Options$rforest.num.threads
  if (!is.null(option)) {
    check_count(option, "options(rforest.num.threads)", most = 1024)
  } else if (!is.null(threads)) {
    max(get_core_count() %/% sum(threads == machine_name()), 1)
  }
}

# The engine passes every callback one argument, which this one ignores.
get_default_threads <- function(...) {
  if (is_worker()) 1L else get_core_count()
}

# Stands for `num.threads` on the workers of `cluster`: each takes its share of its machine's cores.
share_of_cores <- function(cluster) {
  machines <- parallel::clusterCall(cluster, machine_name)
  structure(unlist(machines), class = "rforest_workers")
}

# While workers on the master's own machine wait for it, it has their threads.
master_threads <- function(cluster, threads) {
  if (!is.null(threads)) {
    waiting <- threads * sum(on_workers(share_of_cores(cluster)) == machine_name())
    max(threads, min(waiting, get_core_count()))
  }
}

machine_name <- function() {
  Sys.info()[["nodename"]]
}

# Whoever starts workers has already divided the cores. future tells parallelly so through
# `mc.cores`, but parallel and mirai do not. `parallelly::isForkedChild()` is always FALSE in
# RStudio's console, so forks are detected by parallel itself.
is_worker <- function() {
  if (is.null(state$is_cluster_node)) {
    state$is_cluster_node <- is_cluster_node(commandArgs())
  }
  state$is_cluster_node || call_if_loaded("parallel", "isChild") ||
    call_if_loaded("mirai", "on_daemon")
}

# FALSE unless `package` is loaded and has the function. parallel has no `isChild()` on Windows.
call_if_loaded <- function(package, function_name) {
  predicate <- if (isNamespaceLoaded(package)) asNamespace(package)[[function_name]]
  !is.null(predicate) && predicate()
}

# Whether `arguments` are the command line of a socket or MPI node of parallel, parallelly or snow.
is_cluster_node <- function(arguments) {
  any(grepl("(work|slave)RSOCK|R(SOCK|MPI)node", arguments)) &&
    any(grepl("^(MASTER|SNOWLIB)=", arguments))
}
