//! Trees as they are stored: packing them into bytes, and reading those in place.

mod builder;
mod forest;
mod leaf;
pub(crate) mod level_set;
mod recode;
mod risk_set;
pub(crate) mod split;
mod tree;

pub(crate) use builder::{Node, Rule, TreeBuilder};
pub use forest::Forest;
pub(crate) use forest::total_at;
pub(crate) use leaf::{Entry, shorten_mean};
pub use recode::recode;
pub use risk_set::{END_TIME, Exit};
pub use split::Split;
pub(crate) use tree::MOST_BYTES;
pub use tree::{Link, Tree, Unpacked};
