# How many cores this process may use. parallelly reads the limits of the system and of schedulers.

# Variables that hold a core limit, named by the method of `availableCores()` that reads them.
# parallelly reads its variables once in a process, so later changes are applied here.
core_limit_variables <- c(
  "OMP_THREAD_LIMIT", LSF = "LSB_DJOB_NUMPROC", PBS = "NCPUS", PBS = "PBS_NUM_PPN",
  PJM = "PJM_PROC_BY_NODE", PJM = "PJM_VNODE_CORE", SGE = "NSLOTS", Slurm = "SLURM_CPUS_ON_NODE",
  Slurm = "SLURM_CPUS_PER_TASK"
)

# `availableCores()` takes as long as a small fit, so it runs again only when an input changes.
get_core_count <- function() {
  inputs <- list(
    limits = Sys.getenv(core_limit_variables, names = FALSE),
    Sys.getenv(c("_R_CHECK_LIMIT_CORES_", "BIOCPARALLEL_WORKER_NUMBER"), names = FALSE),
    .Options[startsWith(names(.Options), "parallelly.availableCores.")], .Options$mc.cores,
    engine_get_affinity_size(), Sys.getpid()
  )
  if (!identical(inputs, state$core_inputs)) {
    state$core_count <- count_cores(inputs$limits)
    state$core_inputs <- inputs
  }
  state$core_count
}

# `values` are those of `core_limit_variables`. One that is not a positive integer is ignored.
count_cores <- function(values) {
  if (is.null(state$initial_core_limits)) {
    state$initial_core_limits <- values
  }
  limits <- strtoi(values, 10L)
  is_valid <- !is.na(limits) & limits > 0L
  methods <- names(core_limit_variables)
  is_stale <- values != state$initial_core_limits | (nzchar(values) & !is_valid)
  # The result of nproc is also cached, and another method reads the current affinity.
  excluded <- c("nproc", "", methods[is_stale])
  min(query_available_cores(excluded), limits[is_valid & methods %in% excluded])
}

query_available_cores <- function(excluded_methods) {
  # Loading parallelly sets the option from an environment variable.
  loadNamespace("parallelly")
  excluded_methods <- c(getOption("parallelly.availableCores.methods.excludes"), excluded_methods)
  old_options <- options(parallelly.availableCores.methods.excludes = excluded_methods)
  on.exit(options(old_options))
  tryCatch(as.integer(parallelly::availableCores()), error = function(error) {
    abort("argument", "`parallelly::availableCores()` failed: ", conditionMessage(error),
          ". Correct that setting, or supply `num.threads`.")
  })
}
