//! Searches a nominal column in the way that suits the number of its levels in the node.

use super::levels::{LevelOrders, Order};
use super::{Scanner, extract::Extract};
use crate::criterion::{Scorer, Subset};
use crate::simd::*;
use fearless_simd::prelude::*;

#[derive(Default)]
pub struct Nominal {
    pub orders: LevelOrders,
    pub pooled: Extract,
}

impl Nominal {
    /// Offers the splits of keys up to `most`. Any histogram is one of places in the order.
    #[inline(never)]
    pub fn scan<S: Simd, C: Scorer>(
        &mut self,
        scanner: &mut Scanner<S>,
        scorer: &C,
        (subset, most): (&Subset, i32),
        candidate: usize,
    ) -> Order {
        let simd = scanner.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                self.orders.fit(most);
                let levels = match most < LANES as i32 {
                    true => Some(lane_numbers(simd)),
                    false => self.orders.few_present(simd, &subset.keys[..subset.len]),
                };
                if let Some(levels) = levels
                    && let Some(lanes) = scanner.scan_few_levels(scorer, subset, levels, candidate)
                {
                    return self.orders.add_lanes(levels, lanes);
                }
                // Rows of one level and group never part, so they are pooled and searched as one.
                self.pooled.pool::<S, C>(simd, subset, most);
                let order = self.orders.add(scorer, &self.pooled.subset(simd));
                self.orders.apply(simd, order, self.pooled.keys_mut());
                scanner.scan(scorer, &self.pooled.subset(simd), candidate, false);
                order
            },
        )
    }
}
