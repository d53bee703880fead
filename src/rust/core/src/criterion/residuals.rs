//! The score `D^2 / (wL wR)` of one group of rows, where `D` is the sum of the residuals on the
//! left, and `wL` and `wR` are the weights of the sides. Squared error and log-rank both have it.

use super::bins::{STAGED_VECTORS, largest_square, least_product};
use super::{BinBound, Bins, MOST_BINS, MOST_STATISTICS, NO_SCORE, Scorer, Subset};
use crate::memory::scatter_add;
use crate::node::{Members, NodeRows};
use crate::simd::*;
use fearless_simd::prelude::*;

/// The total of a node's weights in fixed point. Its residuals' magnitudes add up to twice that.
pub(super) const TOTAL_WEIGHT: f64 = (1 << 29) as f64;

/// Adding 1.5 * 2^52 leaves the nearest integer in the low bits, more cheaply than a checked cast.
#[inline(always)]
pub(super) fn round_to_integer(value: f64) -> i32 {
    (value + (3u64 << 51) as f64).to_bits() as i32
}

/// A row's statistics are its count, its residual and, if `WEIGHTED`, a weight of at least one.
/// Otherwise its count is its weight.
#[derive(Default)]
pub struct Residuals<const WEIGHTED: bool> {
    pub(super) residuals: Buffer,
    weights: Buffer,
    min_weight: i32,
    pub(super) end: [usize; 1],
    /// The node's sum of each statistic.
    pub(super) totals: [i32; MOST_STATISTICS],
    min_bucket: i32,
}

impl Residuals<true> {
    /// Stores the residual and the weight of each of a node's rows. Returns whether any residual is
    /// not zero.
    #[inline(always)]
    pub(super) fn load(
        &mut self,
        rows: &NodeRows<impl Members>,
        sample: impl Iterator<Item = [i32; 2]>,
    ) -> bool {
        let reach = rows.members.reach();
        self.residuals.fit(reach);
        self.weights.fit(reach);
        let (residuals, weights) = (&mut self.residuals[..reach], &mut self.weights[..reach]);
        let (mut totals, mut min_weight, mut any_bits) = ([rows.draws as i32, 0, 0], i32::MAX, 0);
        for (index, [residual, weight]) in rows.members.places().zip(sample) {
            let weight = weight.max(1);
            (residuals[index], weights[index]) = (residual, weight);
            totals = [totals[0], totals[1] + residual, totals[2] + weight];
            (min_weight, any_bits) = (min_weight.min(weight), any_bits | residual);
        }
        (self.end, self.totals, self.min_weight) = ([reach], totals, min_weight);
        any_bits != 0
    }
}

impl<const WEIGHTED: bool> Residuals<WEIGHTED> {
    pub(super) fn new(min_bucket: u32) -> Self {
        Self { min_bucket: min_bucket as i32, ..Self::default() }
    }

    /// How far the left sum is from its share of the total, times the node's weight; and the
    /// weights of the sides.
    #[inline(always)]
    fn contrast<S: Simd>(&self, left: &[Ints<S>]) -> (Floats<S>, Floats<S>, Floats<S>) {
        let weight = left[Self::WEIGHT];
        let (on_left, on_right) = (floats(weight), floats(-weight + self.totals[Self::WEIGHT]));
        let right = floats(-left[1] + self.totals[1]);
        (floats(left[1]) * on_right - right * on_left, on_left, on_right)
    }
}

impl<const WEIGHTED: bool> Scorer for Residuals<WEIGHTED> {
    const STATISTICS: usize = if WEIGHTED { 3 } else { 2 };
    const WEIGHT: usize = if WEIGHTED { 2 } else { 0 };
    const GROUPS: Option<usize> = Some(1);

    #[inline(always)]
    fn statistics<'a>(&'a self, counts: &'a [i32]) -> [&'a [i32]; MOST_STATISTICS] {
        [counts, &self.residuals, if WEIGHTED { &self.weights } else { counts }]
    }

    #[inline(always)]
    fn group_ends(&self) -> &[usize] {
        &self.end
    }

    #[inline(always)]
    fn min_bucket(&self) -> i32 {
        self.min_bucket
    }

    #[inline(always)]
    fn score<S: Simd>(&self, _: S, left: &[Ints<S>]) -> Floats<S> {
        let (contrast, on_left, on_right) = self.contrast(left);
        let score = contrast * contrast / (on_left * on_right);
        if self.min_bucket <= 1 {
            return score;
        }
        super::enforce_min_bucket(score, left[0], self.totals[0], self.min_bucket)
    }
}

impl<const WEIGHTED: bool> BinBound for Residuals<WEIGHTED> {
    /// Rising and falling rows have separate bins, and one addition serves weight and magnitude.
    /// Counts that are not the weights come after those.
    #[inline(always)]
    fn fill_bins<S: Simd>(simd: S, subset: &Subset, bins: &mut Bins) {
        const BLOCK: usize = STAGED_VECTORS * LANES;
        let (binning, mut staging) = (bins.binning, bins.staging.as_chunks_mut::<BLOCK>().0);
        let slots = &mut staging.split_off_first_mut().expect("staging holds three blocks")[..];
        let pairs = &mut staging.as_flattened_mut()[..2 * BLOCK];
        let sums: &mut [u64] = bytemuck::cast_slice_mut(&mut bins.sums[..4 * MOST_BINS]);
        for start in (0..subset.len).step_by(BLOCK) {
            let len = BLOCK.min(subset.len - start);
            for at in (0..len).step_by(LANES) {
                let weights = load(simd, subset.statistics[Self::WEIGHT], start + at);
                let residuals = load(simd, subset.statistics[1], start + at);
                let slot = binning.bins(load(simd, subset.keys, start + at))
                    + ((residuals >> 31) & binning.count as i32);
                slot.store_slice(&mut slots[at..at + LANES]);
                let (low, high) = weights.interleave(residuals.abs());
                low.store_slice(&mut pairs[2 * at..2 * at + LANES]);
                high.store_slice(&mut pairs[2 * at + LANES..2 * at + 2 * LANES]);
            }
            let (slots, rest) = slots[..len].as_chunks();
            let (pairs, last) = bytemuck::cast_slice::<i32, u64>(pairs)[..len].as_chunks();
            scatter_add(simd, sums, slots, pairs);
            for (&slot, pair) in rest.iter().zip(last) {
                sums[slot as usize % (2 * MOST_BINS)] += pair;
            }
        }
        for at in (0..subset.len).step_by(LANES).take_while(|_| WEIGHTED) {
            let inside = first_lanes(simd, subset.len - at);
            let counts = zero_unless(inside, load(simd, subset.statistics[0], at)).to_array();
            let own = binning.bins(load(simd, subset.keys, at));
            scatter_add(simd, &mut bins.sums[4 * binning.count..], &[own.to_array()], &[counts]);
        }
    }

    #[inline(always)]
    fn read_bins<S: Simd>(
        &self,
        simd: S,
        (sums, count): (&mut [i32], usize),
        first: usize,
        left: &mut [Ints<S>],
    ) -> (Floats<S>, Floats<S>) {
        let (up, down) = (2 * first, 2 * (first + count));
        let (rising, rise) = take(simd, sums, up).deinterleave(take(simd, sums, up + LANES));
        let (falling, fall) = take(simd, sums, down).deinterleave(take(simd, sums, down + LANES));
        let (weights, change) = (rising + falling, rise - fall);
        let counts = if WEIGHTED { take(simd, sums, 4 * count + first) } else { weights };
        left[0] = running_sum(left[0], counts);
        left[1] = running_sum(left[1], change);
        let mut has_split = counts.simd_gt(1);
        if WEIGHTED {
            left[2] = running_sum(left[2], weights);
            // A row may weigh next to nothing, which leaves the outermost bins a loose bound.
            has_split &= left[0].min(counts - left[0] + self.totals[0]).simd_gt(self.min_bucket);
        }

        let (contrast, on_left, on_right) = self.contrast(left);
        let (weight, total) = (self.totals[Self::WEIGHT] as f32, self.totals[1] as f32);
        let in_bin = floats(weights);
        // Rounding leaves the total slightly off zero, which tilts every row by the same amount.
        let change = floats(change) * weight - in_bin * total;
        let rise = floats(rise) * weight + in_bin * (-total).max(0.0);
        let step = if WEIGHTED { self.min_weight as f32 } else { 1.0 };
        let bound =
            largest_square(contrast, change, rise) / least_product(on_left, on_right, in_bin, step);
        (self.score(simd, left), has_split.select(bound, Floats::splat(simd, NO_SCORE)))
    }
}
