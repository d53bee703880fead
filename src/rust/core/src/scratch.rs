//! Work space that each thread keeps from job to job, because fresh memory is slow to touch, and so
//! is another thread's.

use std::cell::Cell;
use thread_local::ThreadLocal;

/// A thread that waits for a nested job may take up another. That one finds the place empty, and
/// makes its own work space.
pub struct ScratchPool<T: Send>(ThreadLocal<Cell<Option<Box<T>>>>);

impl<T: Send> ScratchPool<T> {
    pub fn new() -> Self {
        Self(ThreadLocal::new())
    }

    /// Lends this thread's work space to a job.
    pub fn with<R>(&self, make: impl FnOnce() -> T, job: impl FnOnce(&mut T) -> R) -> R {
        let place = self.0.get_or_default();
        let mut space = place.take().unwrap_or_else(|| Box::new(make()));
        let result = job(&mut space);
        place.set(Some(space));
        result
    }
}
