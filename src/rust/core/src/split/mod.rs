//! The search for a node's best split.
//!
//! Every candidate becomes a list of integer keys, and every split a threshold on them. Few rows or
//! few values are swept exhaustively. Otherwise a histogram scores its bin edges and bounds the
//! splits between them, and only bins whose bound beats the best score so far are searched again.

mod best;
mod extract;
mod few_levels;
mod histogram;
mod large_node;
mod left_sums;
mod legal_levels;
mod levels;
mod nominal;
mod rule;
mod search;
mod small_node;
mod sparse_node;
mod sweep;

pub use large_node::{LargeNode, NodeContext};
pub use rule::SplitRule;
pub use search::{Choice, NodeSearch, Search, View, best_split};
pub use small_node::SmallNode;

use crate::criterion::Bins;
use crate::simd::{Ints, splat};
use best::Best;
use fearless_simd::prelude::*;

/// Finds the best threshold on keys, whatever they stand for.
struct Scanner<S: Simd> {
    simd: S,
    best: Best<S>,
    /// The left sums of the 16 splits being scored.
    left: Vec<Ints<S>>,
    /// The sums of 16 levels, laid out likewise.
    by_level: Vec<Ints<S>>,
    /// The sums of the rows that lack the candidate's value, or nothing if none does.
    missing: Vec<i32>,
    /// The left sums after each row, for a sweep across many groups.
    running: Vec<Ints<S>>,
    bins: Bins,
    /// A stack of the bounds of histograms that await refinement.
    bounds: Vec<f32>,
    unrefined: Vec<histogram::Histogram>,
    spare: Vec<extract::Extract>,
}

impl<S: Simd> Scanner<S> {
    fn new(simd: S) -> Self {
        let (left, by_level, missing, bounds, unrefined, spare) = Default::default();
        Self {
            simd,
            best: Best::new(simd),
            left,
            by_level,
            missing,
            running: vec![splat(simd, 0); left_sums::MOST_RUNNING_ROWS + 1],
            bins: Bins::new(),
            bounds,
            unrefined,
            spare,
        }
    }
}
