//! Lowers a job's thread count until its workspaces fit in memory.

use crate::{Error, Result, VectorWidth, ensure_memory};
use rayon::ThreadPoolBuilder;

/// Runs `job` on as many threads as memory allows, up to the size of the current pool. Fails only
/// if `shared_bytes + count_workspace_bytes(1)` are not available.
///
/// `count_workspace_bytes(thread_count)` estimates the total that a pool of that size allocates.
pub fn run_within_memory<T: Send>(
    shared_bytes: f64,
    count_workspace_bytes: impl Fn(usize) -> f64,
    job: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let pool_size = rayon::current_num_threads();
    let check = |workspace_bytes| ensure_memory(shared_bytes + workspace_bytes);
    let thread_count = choose_thread_count(pool_size, &count_workspace_bytes, check)?;
    if thread_count == pool_size {
        return job();
    }
    let width = VectorWidth::of_this_thread();
    let builder = ThreadPoolBuilder::new().num_threads(thread_count);
    let pool = builder.start_handler(move |_| width.limit_this_thread()).build();
    pool.or(Err(Error::Memory(shared_bytes + count_workspace_bytes(thread_count))))?.install(job)
}

/// Several threads may use only half of the available memory, because the results need the rest.
fn choose_thread_count(
    pool_size: usize,
    count_workspace_bytes: impl Fn(usize) -> f64,
    check: impl Fn(f64) -> Result<()>,
) -> Result<usize> {
    let mut thread_count = pool_size;
    while thread_count > 1 && check(2.0 * count_workspace_bytes(thread_count)).is_err() {
        thread_count -= thread_count.div_ceil(8);
    }
    if thread_count == 1 {
        check(count_workspace_bytes(1))?;
    }
    Ok(thread_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `task_count` tasks needs 10 bytes, and the pool has 128 threads.
    fn choose_with_limit(task_count: usize, free_bytes: f64) -> Result<usize> {
        let count_bytes = |thread_count: usize| 10.0 * thread_count.min(task_count) as f64;
        choose_thread_count(128, count_bytes, |bytes| {
            (bytes <= free_bytes).ok_or(Error::Memory(bytes))
        })
    }

    #[test]
    fn thread_count_decreases_before_an_error() {
        assert_eq!(choose_with_limit(2, 40.0), Ok(128));
        assert_eq!(choose_with_limit(500, 2560.0), Ok(128));
        assert_eq!(choose_with_limit(500, 100.0), Ok(5));
        assert_eq!(choose_with_limit(500, 10.0), Ok(1));
        assert_eq!(choose_with_limit(500, 9.0), Err(Error::Memory(10.0)));
    }

    #[test]
    fn smaller_pool_inherits_the_vector_width() {
        let builder = ThreadPoolBuilder::new().num_threads(4);
        let pool = builder.start_handler(|_| VectorWidth::Baseline.limit_this_thread()).build();
        let count_bytes = |thread_count| if thread_count > 2 { 1e18 } else { 0.0 };
        let job =
            || Ok(rayon::broadcast(|_| VectorWidth::of_this_thread() == VectorWidth::Baseline));
        let result = pool.unwrap().install(|| run_within_memory(0.0, count_bytes, job));
        assert_eq!(result, Ok(vec![true; 2]));
    }
}
