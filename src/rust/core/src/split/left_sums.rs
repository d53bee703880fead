//! The sums on the left of 16 thresholds, a threshold to each lane.

use super::Scanner;
use crate::criterion::{MOST_STATISTICS, Scorer, Subset, Sums};
use crate::simd::*;
use fearless_simd::prelude::*;

const CHAINS: usize = 4;
/// With at most so many rows in a group on average, and in all, one loop runs across the groups.
const FEW_ROWS_PER_GROUP: usize = 12;
pub const MOST_RUNNING_ROWS: usize = 256;

impl<S: Simd> Scanner<S> {
    /// Sums each group's rows in the lanes in which they go left, or if `EQUAL` that they match.
    #[inline(always)]
    pub fn sum_rows<C: Scorer, const EQUAL: bool>(&mut self, subset: &Subset, lanes: Ints<S>) {
        let (simd, few) =
            (self.simd, MOST_RUNNING_ROWS.min(FEW_ROWS_PER_GROUP * subset.ends.len()));
        if C::GROUPS.is_none() && C::STATISTICS == 1 && subset.len <= few {
            return self.sum_across_groups::<C, EQUAL>(subset, lanes);
        }
        let groups = C::sized(&mut self.left)
            .chunks_exact_mut(C::STATISTICS)
            .zip(subset.below.chunks_exact(C::STATISTICS));
        for ((left, below), mut rows) in groups.zip(subset.groups::<C>()) {
            let start = |statistic: usize| below[statistic.min(C::STATISTICS - 1)];
            let mut sums = [splat(simd, start(0)), splat(simd, start(1)), splat(simd, start(2))];
            if rows.len() >= LANES {
                // Separate sums do not wait for each other.
                let mut chains = [[splat(simd, 0); MOST_STATISTICS]; CHAINS];
                for run in subset.take_runs::<C, CHAINS>(&mut rows) {
                    for (sums, (key, statistics)) in chains.iter_mut().zip(run) {
                        add_row::<S, EQUAL>(sums, lanes, key, statistics);
                    }
                }
                for chain in chains {
                    sums = [sums[0] + chain[0], sums[1] + chain[1], sums[2] + chain[2]];
                }
            }
            for (key, statistics) in subset.rows::<C>(rows) {
                add_row::<S, EQUAL>(&mut sums, lanes, key, statistics);
            }
            left.copy_from_slice(&sums[..C::STATISTICS]);
        }
    }

    /// The end of each short loop would be guessed wrongly, so one loop keeps running sums.
    #[inline(always)]
    fn sum_across_groups<C: Scorer, const EQUAL: bool>(&mut self, subset: &Subset, lanes: Ints<S>) {
        let (running, mut sums) = (&mut self.running[..], [splat(self.simd, 0); MOST_STATISTICS]);
        for (kept, (key, statistics)) in
            running[1..].iter_mut().zip(subset.rows::<C>(0..subset.len))
        {
            add_row::<S, EQUAL>(&mut sums, lanes, key, statistics);
            *kept = sums[0];
        }
        for ((left, &below), rows) in
            self.left.iter_mut().zip(subset.below).zip(subset.groups::<C>())
        {
            *left = running[rows.end] - running[rows.start] + below;
        }
    }
}

/// Adds a row's statistics to the lanes in which it goes left, or if `EQUAL` that it matches.
#[inline(always)]
pub fn add_row<S: Simd, const EQUAL: bool>(
    sums: &mut Sums<Ints<S>>,
    lanes: Ints<S>,
    key: i32,
    statistics: Sums<i32>,
) {
    let counts = if EQUAL { lanes.simd_eq(key) } else { lanes.simd_ge(key) };
    sums[0] = counts.select(sums[0] + statistics[0], sums[0]);
    sums[1] = counts.select(sums[1] + statistics[1], sums[1]);
    sums[2] = counts.select(sums[2] + statistics[2], sums[2]);
}
