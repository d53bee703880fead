//! Sending rows down trees, in the way that suits their number and the question.

mod few_rows;
mod forks;
mod grid_walk;
mod interleaved;
mod partition;
mod router;
mod sparse_router;
mod splits;
mod walks;

pub use forks::{Forks, PLACES};
pub use grid_walk::GridWalk;
use interleaved::{Guide, Interleaved};
use partition::partition;
pub use router::Router;
use splits::Splits;
pub use walks::Walks;
