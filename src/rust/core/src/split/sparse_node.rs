//! The search on a sparse column, in time that follows its non-zero cells.
//!
//! The rows that are zero never part, so those of each group are pooled and searched as one row.

use super::extract::Extract;
use super::large_node::NodeContext;
use super::rule::Offers;
use crate::criterion::{Scorer, Subset};
use crate::node::SparseIndex;
use crate::random::Rng;
use crate::simd::*;
use fearless_simd::prelude::*;

#[derive(Default)]
pub struct SparseSearch {
    positions: Buffer,
    found: Buffer,
    /// The node's sums by group and statistic, or nothing until they are needed.
    pub totals: Vec<i32>,
    pooled: Extract,
}

impl SparseSearch {
    /// Room for the non-zero cells of a node of so many rows.
    #[inline(always)]
    pub fn lists(&mut self, rows: usize) -> [&mut [i32]; 2] {
        self.positions.fit(rows);
        self.found.fit(rows);
        [&mut self.positions, &mut self.found]
    }

    /// Offers a variable's splits, and returns whether it varies. `all` are the node's rows, with
    /// any keys.
    #[inline(never)]
    pub fn offer<S: Simd, C: Scorer>(
        &mut self,
        offers: &mut Offers<S>,
        (node, index): (&NodeContext<C>, &SparseIndex),
        all: &Subset,
        var: u32,
        rng: &mut Rng,
    ) -> bool {
        let simd = offers.scanner.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                let count = index.find(simd, var, node.rows.ids(node.span), self.lists(all.len));
                let keys = &self.found[..count];
                if count == 0 || count == all.len && keys.iter().all(|&key| key == keys[0]) {
                    return false;
                }
                if self.totals.is_empty() {
                    for rows in all.groups::<C>() {
                        let sums = all.sums_up_to::<S, C>(simd, rows, i32::MAX, |_, _, _| {});
                        self.totals.extend(&sums[..C::STATISTICS]);
                    }
                }
                let zeros = (index.keys.zero_keys[var as usize], &self.totals[..]);
                self.pooled.pool_zeros::<S, C>(simd, all, (&self.positions[..count], keys), zeros);
                let field = node.ranks.fields[var as usize];
                offers.add(node.scorer, &self.pooled.subset(simd), (var, field), rng);
                true
            },
        )
    }
}
