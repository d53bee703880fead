//! The link between a running job and whoever waits for it.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Keeps the flag, which is read all the time, off the cache line of the counter.
#[derive(Default)]
#[repr(align(128))]
struct Flag(AtomicBool);

#[derive(Default)]
pub struct Monitor {
    cancelled: Flag,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Monitor {
    pub fn cancel(&self) {
        self.cancelled.0.store(true, Relaxed);
    }

    /// The share of the announced steps that is done.
    pub fn progress(&self) -> f64 {
        self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.cancelled.0.load(Relaxed) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    pub(crate) fn announce(&self, steps: usize) {
        self.total.fetch_add(steps, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.check()
    }
}
