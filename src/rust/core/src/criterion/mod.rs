//! What makes a split good, and what a leaf predicts: the only place where growing differs between
//! tasks.
//!
//! A criterion presents a node as groups of adjacent rows, each row with up to three integers: its
//! sufficient statistics. A split is scored from their sums on its left, group by group. Integer
//! sums do not depend on their order, so every search gives a split the very same score.

mod bins;
mod gini;
mod gini_bins;
mod gini_score;
mod log_rank;
mod nelson_aalen;
mod residuals;
mod squared_error;
mod subset;
mod weighted_gini;
mod weighted_squared_error;

pub use bins::{BinBound, Binning, Bins, MOST_BINS};
pub use gini::Gini;
pub use gini_score::UNEVEN;
pub use log_rank::LogRank;
pub use squared_error::SquaredError;
pub use subset::{MOST_STATISTICS, SWEEP_ROWS, Subset, Sums};
pub use weighted_gini::WeightedGini;
pub use weighted_squared_error::WeightedSquaredError;

use crate::model::Entry;
use crate::node::{Members, NodeRows};
use crate::random::Rng;
use crate::simd::{Floats, Ints};
use fearless_simd::prelude::*;

/// The score of a threshold that is not allowed. Real scores are at least zero, or NaN when a side
/// is empty.
pub const NO_SCORE: f32 = -1.0;

/// What a node keeps for impurity importance.
#[derive(Clone, Copy)]
pub struct Summary {
    pub size: u32,
    pub statistic: f64,
}

/// How a task treats a node. Its rows come sorted by [`Response::sort_key`](crate::Response), which
/// they carry as their first target.
pub trait Criterion {
    type Scorer: Scorer;

    /// The size that `nodesize` limits.
    #[inline(always)]
    fn node_size(_distinct: usize, draws: u32) -> usize {
        draws as usize
    }

    /// Sees a tree's entire sample, before any node is prepared.
    #[inline(always)]
    fn start_tree(&mut self, _root: NodeRows<impl Members>) {}

    /// A quick test, which may miss a pure node.
    #[inline(always)]
    fn is_pure(&self, _rows: &NodeRows<impl Members>) -> bool {
        false
    }

    /// Takes up a node, unless it is pure.
    fn prepare<S: Simd>(&mut self, simd: S, rows: NodeRows<impl Members>) -> bool;

    /// Scores the splits of the prepared node.
    fn scorer(&self) -> &Self::Scorer;

    /// A quicker scorer, if one suits the prepared node. It then takes the place of the other.
    #[inline(always)]
    fn quick_scorer(&self) -> Option<&impl Scorer> {
        None::<&Self::Scorer>
    }

    /// The statistic of the prepared node, once a split with this score has won.
    fn statistic(&self, score: f32) -> f64;

    /// A leaf's value and statistic. Anything more that it predicts is added to `entries`.
    fn leaf<S: Simd>(
        &mut self,
        simd: S,
        rows: NodeRows<impl Members>,
        entries: &mut Vec<Entry>,
        rng: &mut Rng,
    ) -> (f64, f64);

    /// Completes a parent's statistic from its children, and returns the fall in impurity.
    fn gain(parent: &mut f64, left: Summary, right: Summary) -> f64;
}

/// A prepared node, as the search sees it.
pub trait Scorer: BinBound {
    /// The first statistic is always the row's count in the sample.
    const STATISTICS: usize;
    /// The statistic that is a row's weight. A level's mean is its second statistic over this one.
    const WEIGHT: usize;
    /// The number of groups, if it is always the same.
    const GROUPS: Option<usize>;

    /// A node's sums, with a constant length where that can be, so that loops over them unroll.
    #[inline(always)]
    fn sized<T>(sums: &mut [T]) -> &mut [T] {
        let len = Self::GROUPS.map_or(sums.len(), |groups| groups * Self::STATISTICS);
        &mut sums[..len]
    }

    fn statistics<'a>(&'a self, counts: &'a [i32]) -> [&'a [i32]; MOST_STATISTICS];

    /// Where each group ends.
    fn group_ends(&self) -> &[usize];

    /// The fewest draws that a split may leave on a side.
    fn min_bucket(&self) -> i32;

    /// Scores 16 splits from their left sums, which run by group and then by statistic.
    fn score<S: Simd>(&self, simd: S, left: &[Ints<S>]) -> Floats<S>;

    /// What a group's statistics are multiplied by.
    #[inline(always)]
    fn group_weight(&self, _group: usize) -> f64 {
        1.0
    }

    /// If it is known, a score that counts as tied with the best that any split could have.
    #[inline(always)]
    fn ceiling(&self) -> Option<f32> {
        None
    }

    /// Whether a best split never parts two neighbours from one group.
    #[inline(always)]
    fn cuts_between_groups(&self) -> bool {
        false
    }
}

/// Takes the score from splits that leave fewer than `min_bucket` of the `draws` on a side.
#[inline(always)]
fn enforce_min_bucket<S: Simd>(
    score: Floats<S>,
    left: Ints<S>,
    draws: i32,
    min_bucket: i32,
) -> Floats<S> {
    let allowed = left.min(-left + draws).simd_ge(min_bucket);
    allowed.select(score, Floats::splat(score.simd, NO_SCORE))
}
