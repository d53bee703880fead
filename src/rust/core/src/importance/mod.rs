//! How much each variable matters.

mod permutation;
mod shuffle;
mod sums;

pub(crate) use permutation::{Permuted, Permuter, Trial, Wanted};
pub use shuffle::{Shuffle, shuffled_losses};
pub use sums::{total_importance, write_importance};
