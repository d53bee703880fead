//! How the rows of a growing tree's nodes are held and partitioned.

mod lanes;
mod members;
mod rows;
mod sides;
mod small_subtree;
mod sparse_index;

pub use members::{Bits, Members, NodeRows, Prefix};
pub use rows::{RowOrder, Rows, Span};
pub use sides::Sides;
pub use small_subtree::SmallSubtree;
pub use sparse_index::SparseIndex;
