//! Growing trees and forests.

mod cross_fit;
mod forest;
mod growing_tree;
mod level_means;
mod memory_estimate;
mod outliers;
mod rounding;
mod subtrees;
mod tree;

pub use crate::split::SplitRule;
pub use forest::{OutputBuffers, Plan, TreeResult, grow};
pub use tree::{Grown, Growth};
