//! Exhaustive searches that need no sort, for few rows or few distinct keys.

use super::left_sums::add_row;
use super::{Best, Scanner};
use crate::criterion::{MOST_STATISTICS, SWEEP_ROWS, Scorer, Subset};
use crate::data::MISSING;
use crate::simd::*;
use fearless_simd::prelude::*;

/// Up to this many thresholds, a pass along the rows for each is quickest.
const FEW_THRESHOLDS: usize = 3;
/// Up to this many thresholds, a sweep beats a histogram however many rows there are.
const MOST_BORDERS: usize = 2 * LANES;

impl<S: Simd> Scanner<S> {
    /// Offers the subset's splits, and stacks any histogram in which some may still be better.
    ///
    /// If rows `may_lack` a value and some do, the candidate has them on the left, and the next
    /// candidate has them on the right.
    #[inline(always)]
    pub fn scan<C: Scorer>(
        &mut self,
        scorer: &C,
        subset: &Subset,
        candidate: usize,
        may_lack: bool,
    ) {
        let simd = self.simd;
        let (least, most) = subset.range;
        self.sum_missing::<C>(subset, may_lack);
        let has_missing = self.has_missing();
        let mut room = [0; MOST_BORDERS + LANES];
        let mut thresholds = vectors(subset.keys, subset.len);
        if subset.len > LANES {
            let least = if has_missing { below_present(simd, subset) } else { least };
            let span = (most - least) as usize;
            if span <= FEW_THRESHOLDS {
                return self.sum_each(scorer, subset, least..most, candidate);
            } else if span <= LANES {
                (lane_numbers(simd) + least).min(most).store_slice(&mut room[..LANES]);
                thresholds = vectors(&room, LANES);
            } else if let Some(count) = list_borders(simd, scorer, subset, &mut room) {
                thresholds = vectors(&room, count);
            } else if subset.len > SWEEP_ROWS {
                return self.histogram(scorer, subset, (least, most), candidate);
            }
        }
        match (C::GROUPS, thresholds) {
            (Some(_), [a, b]) => self.sweep_together(scorer, subset, [a, b], candidate),
            (Some(_), [a, b, c]) => self.sweep_together(scorer, subset, [a, b, c], candidate),
            (Some(_), [a, b, c, d]) => self.sweep_together(scorer, subset, [a, b, c, d], candidate),
            _ => {
                for thresholds in thresholds {
                    let thresholds = ints(simd, thresholds);
                    self.sum_rows::<C, false>(subset, thresholds);
                    self.offer(scorer, thresholds, candidate);
                }
            }
        }
    }

    /// Offers several vectors of thresholds after one pass along the rows. All their sums must fit
    /// in registers, so the number of groups must be fixed.
    #[inline(always)]
    fn sweep_together<C: Scorer, const N: usize>(
        &mut self,
        scorer: &C,
        subset: &Subset,
        thresholds: [&[i32; LANES]; N],
        candidate: usize,
    ) {
        let (simd, zeros) = (self.simd, [[splat(self.simd, 0); MOST_STATISTICS]; N]);
        let mut left = zeros;
        for (group, rows) in subset.groups::<C>().enumerate() {
            let mut sums = zeros;
            for (key, statistics) in subset.rows::<C>(rows) {
                for at in 0..N {
                    add_row::<S, false>(&mut sums[at], ints(simd, thresholds[at]), key, statistics);
                }
            }
            for at in 0..N {
                for (place, &sum) in (group * C::STATISTICS..).zip(&sums[at][..C::STATISTICS]) {
                    left[at][place] = sum + subset.below[place];
                }
            }
        }
        for at in 0..N {
            let left = C::sized(&mut left[at]);
            offer_sums(
                &mut self.best,
                scorer,
                (left, &self.missing),
                ints(simd, thresholds[at]),
                candidate,
            );
        }
    }

    /// Sums the rows that lack a value, if they `may`.
    #[inline(always)]
    pub fn sum_missing<C: Scorer>(&mut self, subset: &Subset, may: bool) {
        self.missing.clear();
        for rows in subset.groups::<C>().take_while(|_| may && subset.range.0 == MISSING) {
            let sums = subset.sums_up_to::<S, C>(self.simd, rows, MISSING, |_, _, _| {});
            self.missing.extend(&sums[..C::STATISTICS]);
        }
    }

    /// Whether some rows of the latest scan lack a value.
    #[inline(always)]
    pub fn has_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    /// Offers the splits whose left sums are at hand.
    #[inline(always)]
    fn offer<C: Scorer>(&mut self, scorer: &C, thresholds: Ints<S>, candidate: usize) {
        let left = C::sized(&mut self.left);
        offer_sums(&mut self.best, scorer, (left, &self.missing), thresholds, candidate);
    }

    /// Scores a few thresholds, with the rows in the lanes.
    #[inline(always)]
    pub fn sum_each<C: Scorer>(
        &mut self,
        scorer: &C,
        subset: &Subset,
        keys: impl Iterator<Item = i32>,
        candidate: usize,
    ) {
        let simd = self.simd;
        for threshold in keys {
            let groups = C::sized(&mut self.left)
                .chunks_exact_mut(C::STATISTICS)
                .zip(subset.below.chunks_exact(C::STATISTICS));
            for ((left, below), rows) in groups.zip(subset.groups::<C>()) {
                let sums = subset.sums_up_to::<S, C>(simd, rows, threshold, |_, _, _| {});
                for statistic in 0..C::STATISTICS {
                    left[statistic] = splat(simd, below[statistic] + sums[statistic]);
                }
            }
            self.offer(scorer, splat(simd, threshold), candidate);
        }
    }
}

/// Offers the splits with these left sums, and then those without any `missing` rows.
#[inline(always)]
fn offer_sums<S: Simd>(
    best: &mut Best<S>,
    scorer: &impl Scorer,
    (left, missing): (&mut [Ints<S>], &[i32]),
    thresholds: Ints<S>,
    candidate: usize,
) {
    best.offer(scorer.score(thresholds.simd, left), thresholds, candidate);
    if !missing.is_empty() {
        leave_out(left, missing);
        best.offer(scorer.score(thresholds.simd, left), thresholds, candidate + 1);
    }
}

#[inline(always)]
pub fn leave_out<S: Simd>(left: &mut [Ints<S>], missing: &[i32]) {
    for (left, &missing) in left.iter_mut().zip(missing) {
        *left -= missing;
    }
}

/// One less than the least key that is not [`MISSING`].
#[inline(always)]
pub fn below_present<S: Simd>(simd: S, subset: &Subset) -> i32 {
    let mut least = splat(simd, -1).cast_unsigned();
    for keys in vectors(subset.keys, subset.len) {
        least = least.min((ints(simd, keys) - 1).cast_unsigned());
    }
    least.reduce_min() as i32
}

/// Along a run of rows from one group, the score is convex and so is greatest at an end. It is
/// enough, then, to cut on both sides of each row outside the largest group. Lists those
/// thresholds and returns their count, if they are few.
#[inline(always)]
fn list_borders<S: Simd, C: Scorer>(
    simd: S,
    scorer: &C,
    subset: &Subset,
    borders: &mut [i32; MOST_BORDERS + LANES],
) -> Option<usize> {
    if !scorer.cuts_between_groups() {
        return None;
    }
    let mut largest = 0..0;
    for rows in subset.groups::<C>() {
        largest = std::hint::select_unpredictable(rows.len() > largest.len(), rows, largest);
    }
    let count = 2 * (subset.len - largest.len());
    if count > MOST_BORDERS.min(subset.len) {
        return None;
    }
    for at in (0..count).step_by(LANES) {
        let (before, after) =
            (load(simd, subset.keys, at / 2), load(simd, subset.keys, at / 2 + largest.len()));
        let keys = (lane_numbers(simd) + (at / 2) as i32)
            .simd_lt(largest.start as i32)
            .select(before, after);
        let keys = first_lanes(simd, (count - at) / 2).select(keys, splat(simd, keys[0]));
        keys.interleave((keys - 1).max(0)).0.store_slice(&mut borders[at..at + LANES]);
    }
    Some(count)
}
