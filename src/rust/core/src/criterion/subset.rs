//! The rows that a search looks at: a whole node, or those of its rows within a range of keys.

use super::Scorer;
use crate::simd::*;
use fearless_simd::prelude::*;
use std::ops::Range;

pub const MOST_STATISTICS: usize = 3;
/// Up to this many rows, trying each as a threshold beats a histogram.
pub const SWEEP_ROWS: usize = 64;

/// A value for each statistic. Those that a criterion lacks mean nothing, and cost nothing.
pub type Sums<T> = [T; MOST_STATISTICS];

/// All slices run on for at least a vector past `len`.
#[derive(Clone, Copy)]
pub struct Subset<'a> {
    pub len: usize,
    /// The last vector is filled up with the first key, a harmless repeat of a real threshold.
    pub keys: &'a [i32],
    /// The least and greatest key. Only a scan reads it.
    pub range: (i32, i32),
    pub statistics: Sums<&'a [i32]>,
    pub ends: &'a [usize],
    /// The sums of the node's rows that lie below these, by group and then by statistic.
    pub below: &'a [i32],
}

impl Subset<'_> {
    #[inline(always)]
    pub fn groups<C: Scorer>(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        let ends = &self.ends[..C::GROUPS.unwrap_or(self.ends.len())];
        ends.iter().map(move |&end| std::mem::replace(&mut start, end)..end)
    }

    /// The keys and statistics of some rows. The last statistic fills up the list.
    #[inline(always)]
    fn lanes<C: Scorer>(&self, rows: Range<usize>) -> [&[i32]; 1 + MOST_STATISTICS] {
        let statistic = |index: usize| &self.statistics[index.min(C::STATISTICS - 1)][rows.clone()];
        [&self.keys[rows.clone()], statistic(0), statistic(1), statistic(2)]
    }

    /// The key and statistics of each of `rows`.
    #[inline(always)]
    pub fn rows<C: Scorer>(&self, rows: Range<usize>) -> impl Iterator<Item = (i32, Sums<i32>)> {
        let [keys, first, second, third] = self.lanes::<C>(rows);
        let values = first.iter().zip(second).zip(third);
        keys.iter().zip(values).map(|(&key, ((&a, &b), &c))| (key, [a, b, c]))
    }

    /// Takes whole runs of `N` from the start of `rows`.
    #[inline(always)]
    pub fn take_runs<C: Scorer, const N: usize>(
        &self,
        rows: &mut Range<usize>,
    ) -> impl Iterator<Item = [(i32, Sums<i32>); N]> {
        let [keys, first, second, third] =
            self.lanes::<C>(rows.clone()).map(|lane| lane.as_chunks::<N>().0);
        rows.start += N * keys.len();
        keys.iter().zip(first).zip(second).zip(third).map(|(((keys, first), second), third)| {
            std::array::from_fn(|at| (keys[at], [first[at], second[at], third[at]]))
        })
    }

    /// The sums of the statistics over those of `rows` whose key is at most `threshold`. On the way,
    /// `see` gets each vector's place, its keys, and the lanes that lie above the threshold.
    #[inline(always)]
    pub fn sums_up_to<S: Simd, C: Scorer>(
        &self,
        simd: S,
        rows: Range<usize>,
        threshold: i32,
        mut see: impl FnMut(usize, Ints<S>, Mask<S>),
    ) -> Sums<i32> {
        let mut sums = [splat(simd, 0); MOST_STATISTICS];
        for at in rows.clone().step_by(LANES) {
            let (keys, inside) = (load(simd, self.keys, at), first_lanes(simd, rows.end - at));
            let left = keys.simd_le(threshold) & inside;
            see(at, keys, keys.simd_gt(threshold) & inside);
            for (sum, statistic) in sums.iter_mut().zip(self.statistics).take(C::STATISTICS) {
                *sum += zero_unless(left, load(simd, statistic, at));
            }
        }
        [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum()]
    }
}
