//! The random parts of a tree: its rows, and each node's candidate variables.

mod bags;
mod features;
mod rows;

pub use bags::OutOfBag;
pub use features::Candidates;
pub(crate) use features::FeatureSampler;
pub use rows::Sampler;
