//! Exact random forests (Breiman, 2001).
//!
//! Data flows one way: a [`Table`] of columns is ranked, trees grow on the ranks and are packed
//! into bytes, and everything else reads those bytes in place through a [`Forest`].
//!
//! Work is spread over the current rayon pool. No result depends on its size or on the vector
//! width.
#![deny(unsafe_code)]

// Plumbing that every folder may use.
mod error;
mod free_memory;
mod memory;
mod memory_budget;
mod monitor;
mod random;
mod scratch;
mod simd;

// Each folder imports only from those above it.
mod data;

pub mod task;

pub mod sample;

pub mod model;

mod node;

mod criterion;

mod split;

mod traverse;

pub mod predict;

pub mod importance;

pub mod grow;

pub mod explain;

pub mod compat;

pub use data::{Column, SparseColumn, Table};
pub use error::{Error, Result, ensure_memory, ensure_spare_room};
pub use free_memory::free_memory;
pub use model::Forest;
pub use monitor::Monitor;
pub use simd::VectorWidth;
pub use task::{Response, Task};
