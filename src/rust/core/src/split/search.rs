//! Draws a node's candidate variables and picks the best split among them, however its rows are held.

use super::rule::{Offers, SplitRule};
use super::sparse_node::SparseSearch;
use super::{Best, Scanner};
use crate::Result;
use crate::data::{MISSING, MISSING_LAST};
use crate::random::Rng;
use crate::sample::FeatureSampler;
use crate::simd::*;
use fearless_simd::prelude::*;

/// How a variable's stored keys become the keys that are searched. `L` is an order of its levels.
#[derive(Clone, Copy, PartialEq)]
pub enum View<L> {
    /// No row of the node is missing.
    Complete,
    MissingFirst,
    MissingLast,
    /// Levels become places in the order.
    Levels(L),
}

/// A split: rows go left when their key is at most the threshold.
pub struct Choice<'a, K> {
    pub var: u32,
    /// With the levels on each side.
    pub view: View<[&'a [i32]; 2]>,
    pub keys: K,
    pub threshold: i32,
    pub score: f32,
}

/// The search of one prepared node.
pub trait NodeSearch<'a> {
    /// The keys of the node's rows.
    type Keys;

    /// Asks for a variable's keys ahead of time.
    fn prefetch(&self, var: u32);

    /// Offers the splits of the variable drawn in this `turn`. Returns whether it varies.
    fn offer(&mut self, turn: usize, var: u32, rng: &mut Rng) -> Result<bool>;

    /// Whether no other split could be better.
    fn is_settled(&self) -> bool;

    /// The best split, given the variable of each turn.
    fn choose(self, vars: &[u32], rng: &mut Rng) -> Option<Choice<'a, Self::Keys>>;
}

/// The node's best split, unless all its candidates are constant.
#[inline(always)]
pub fn best_split<'a, N: NodeSearch<'a>>(
    mut node: N,
    features: &mut FeatureSampler,
    rng: &mut Rng,
) -> Result<Option<Choice<'a, N::Keys>>> {
    let mut turns = features.start_node(rng);
    while let Some((turn, var)) = turns.next() {
        if let Some(coming) = turns.coming() {
            node.prefetch(coming);
        }
        if !node.offer(turn, var, rng)? {
            turns.was_constant(rng);
        } else if node.is_settled() {
            break;
        }
    }
    Ok(node.choose(turns.taken(), rng))
}

/// The buffers that a thread's searches share.
pub struct Search<S: Simd> {
    pub(super) offers: Offers<S>,
    pub(super) small_sums: [Ints<S>; 2 * LANES],
    pub(super) sparse: SparseSearch,
    pub(super) keys: Buffer,
    pub(super) nothing_below: Vec<i32>,
}

impl<S: Simd> Search<S> {
    /// For nodes of up to so many rows.
    pub fn new(simd: S, rule: SplitRule, rows: usize) -> Self {
        let (nominal, candidates, nothing_below) = Default::default();
        Self {
            offers: Offers { rule, scanner: Scanner::new(simd), nominal, candidates },
            small_sums: [splat(simd, 0); 2 * LANES],
            sparse: SparseSearch::default(),
            keys: Buffer::new(rows),
            nothing_below,
        }
    }

    /// Forgets the last node, for one with this many sums.
    #[inline(always)]
    pub(super) fn reset(&mut self, sums: usize) {
        let Offers { scanner, nominal, candidates, .. } = &mut self.offers;
        scanner.best = Best::new(scanner.simd);
        scanner.bounds.clear();
        candidates.clear();
        nominal.orders.clear();
        if self.nothing_below.len() != sums {
            scanner.left.resize(sums, splat(scanner.simd, 0));
            scanner.by_level.resize(sums, splat(scanner.simd, 0));
            self.nothing_below.resize(sums, 0);
        }
    }

    /// The best candidate, a threshold on the keys of its view, and its score.
    #[inline(always)]
    pub(super) fn winner(&mut self) -> Option<(usize, i32, f32)> {
        let Offers { scanner, nominal, candidates, .. } = &mut self.offers;
        let (candidate, mut threshold, score) = scanner.best.winner()?;
        if let View::Levels(order) = &mut candidates[candidate].1 {
            (*order, threshold) = nominal.orders.settle(scanner.simd, *order, threshold);
        }
        Some((candidate, threshold, score))
    }

    /// The winner's split, once its keys are loaded.
    #[inline(always)]
    pub(super) fn choice(&self, winner: (usize, i32, f32)) -> Choice<'_, &[i32]> {
        let (candidate, threshold, score) = winner;
        let (var, view) = self.offers.candidates[candidate];
        let view = match view {
            View::Complete => View::Complete,
            View::MissingFirst => View::MissingFirst,
            View::MissingLast => View::MissingLast,
            View::Levels(order) => {
                let levels = self.offers.nominal.orders.get(order);
                View::Levels(levels.split_at(threshold as usize + 1).into())
            }
        };
        Choice { var, view, keys: &self.keys, threshold, score }
    }

    /// Turns the loaded keys into those of a candidate's view.
    #[inline(always)]
    pub(super) fn apply_view(&mut self, candidate: usize, len: usize) {
        let simd = self.offers.scanner.simd;
        match self.offers.candidates[candidate].1 {
            View::Complete | View::MissingFirst => {}
            View::Levels(order) => {
                self.offers.nominal.orders.apply(simd, order, &mut self.keys[..padded(len)])
            }
            View::MissingLast => {
                for chunk in vectors_mut(&mut self.keys, len) {
                    missing_last(ints(simd, chunk)).store_array(chunk);
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn missing_last<S: Simd>(keys: Ints<S>) -> Ints<S> {
    keys.simd_eq(MISSING).select(splat(keys.simd, MISSING_LAST), keys)
}
