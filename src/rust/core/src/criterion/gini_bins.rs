//! Histograms of class counts, and bounds on the fall in Gini impurity inside their bins.

use super::bins::{STAGED_VECTORS, largest_square, least_product};
use super::gini_score::{ClassCounts, Present, empty_sum, scored};
use super::{BinBound, Binning, Bins, MOST_BINS, NO_SCORE, Scorer, Subset};
use crate::memory::scatter_add;
use crate::simd::*;
use fearless_simd::prelude::*;

impl<const PAIR: bool, const WEIGHTED: bool> ClassCounts<PAIR, WEIGHTED> {
    /// The largest square that a class's contrast can have inside a bin with its `own` draws.
    #[inline(always)]
    fn reach<S: Simd>(
        &self,
        class: &Present,
        own: Ints<S>,
        in_bin: Floats<S>,
        contrast: Floats<S>,
    ) -> Floats<S> {
        let weight = Self::weight(class.weight);
        let (own, in_node) = (floats(own) * weight, class.draws as f32 * weight);
        let change = own * self.total_weight - in_bin * in_node;
        largest_square(contrast, change, own * (self.total_weight - in_node))
    }
}

/// Whether most of these rows share the first one's bin, as in a column that is mostly zero.
#[inline(always)]
fn is_crowded<S: Simd>(bins: Ints<S>) -> bool {
    bins.simd_eq(bins[0]).to_bitmask().count_ones() as usize > LANES * 5 / 8
}

/// Additions to one bin would wait for each other, so the first row's bin is summed in a register.
#[inline(always)]
fn add_crowded<S: Simd>(
    simd: S,
    (keys, counts): (&[[i32; LANES]], &[[i32; LANES]]),
    binning: Binning,
    sums: &mut [i32],
    staging: &mut [i32],
) {
    let (other_bins, other_counts) = staging.split_at_mut(MOST_BINS / 2);
    let (crowded, mut total) = (binning.bins(ints(simd, &keys[0]))[0], splat(simd, 0));
    let block = other_bins.len() / LANES;
    for (keys, counts) in keys.chunks(block).zip(counts.chunks(block)) {
        let mut len = 0;
        for (keys, counts) in keys.iter().zip(counts) {
            let (bins, counts) = (binning.bins(ints(simd, keys)), ints(simd, counts));
            let others = bins.simd_ne(crowded).to_bitmask();
            total += zero_unless(bins.simd_eq(crowded), counts);
            pack_lanes(bins, others, &mut other_bins[len..]);
            pack_lanes(counts, others, &mut other_counts[len..]);
            len += others.count_ones() as usize;
        }
        for (&bin, count) in other_bins[..len].iter().zip(&*other_counts) {
            sums[bin as usize % MOST_BINS] += count;
        }
    }
    sums[crowded as usize] += total.reduce_sum();
}

impl<const PAIR: bool, const WEIGHTED: bool> BinBound for ClassCounts<PAIR, WEIGHTED> {
    #[inline(always)]
    fn fill_bins<S: Simd>(simd: S, subset: &Subset, bins: &mut Bins) {
        let binning = bins.binning;
        for (group, rows) in subset.groups::<Self>().enumerate() {
            for statistic in 0..Self::STATISTICS {
                let offset = (group * Self::STATISTICS + statistic) * binning.count;
                let sums = &mut bins.sums[offset..][..MOST_BINS];
                let (keys, last_keys) = subset.keys[rows.clone()].as_chunks::<LANES>();
                let (counts, last_counts) =
                    subset.statistics[statistic][rows.clone()].as_chunks::<LANES>();
                if keys.first().is_some_and(|keys| is_crowded(binning.bins(ints(simd, keys)))) {
                    add_crowded(simd, (keys, counts), binning, sums, &mut bins.staging);
                } else {
                    let staged = &mut bins.staging.as_chunks_mut().0[..STAGED_VECTORS];
                    for (keys, counts) in
                        keys.chunks(STAGED_VECTORS).zip(counts.chunks(STAGED_VECTORS))
                    {
                        for (keys, staged) in keys.iter().zip(&mut *staged) {
                            binning.bins(ints(simd, keys)).store_array(staged);
                        }
                        scatter_add(simd, sums, staged, counts);
                    }
                }
                let last = binning.bins(load(simd, subset.keys, rows.end - last_keys.len()));
                for (&bin, &count) in last.as_array().iter().zip(last_counts) {
                    sums[bin as usize % MOST_BINS] += count;
                }
            }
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
        let (present, zero) = (&self.present[..left.len() / Self::STATISTICS], empty_sum(simd));
        let get_offset = |group: usize| (group * Self::STATISTICS + Self::WEIGHT) * count + first;
        let (mut counts, mut in_bin) = (splat(simd, 0), zero);
        #[expect(clippy::chunks_exact_to_as_chunks, reason = "the size is generic")]
        for (group, (class, left)) in
            present.iter().zip(left.chunks_exact_mut(Self::STATISTICS)).enumerate()
        {
            let own = load(simd, sums, get_offset(group));
            left[Self::WEIGHT] = running_sum(left[Self::WEIGHT], own);
            if WEIGHTED {
                let draws = take(simd, sums, get_offset(group) - count);
                left[0] = running_sum(left[0], draws);
                counts += draws;
            } else {
                counts += own;
            }
            in_bin += floats(own) * Self::weight(class.weight);
        }
        let sides = self.sides(simd, left);
        let (mut squares, mut largest) = (zero, zero);
        let least = if !self.is_uneven() {
            for (group, (class, left)) in self.zip_classes(left).enumerate() {
                let own = take(simd, sums, get_offset(group));
                if group < scored(present.len()) {
                    let contrast = Self::contrast(class, left, sides);
                    squares += contrast * contrast;
                    largest += self.reach(class, own, in_bin, contrast);
                }
            }
            least_product(sides.0, sides.1, in_bin, Self::weight(self.least_weight))
        } else {
            // The weight before the bin is summed afresh, as a difference would lose light classes.
            let mut before = zero;
            for (group, (class, left)) in self.zip_classes(left).enumerate() {
                let own = take(simd, sums, get_offset(group));
                before += floats(left - own) * class.weight;
                if self.dominant != Some(group) {
                    largest += self.reach(class, own, in_bin, Self::contrast(class, left, sides));
                }
            }
            // The square of a sum of k terms is at most k times the sum of their squares.
            largest *= scored(present.len()) as f32;
            squares = self.uneven_squares(left, sides);
            let step = self.least_weight;
            let at_start = (before + step) * (sides.1 + (in_bin - step));
            at_start.min((sides.0 - step) * (sides.1 + step))
        };
        let score = self.enforce_min_bucket(left, squares / (sides.0 * sides.1));
        (score, counts.simd_gt(1).select(largest / least.max(0.0), Floats::splat(simd, NO_SCORE)))
    }
}
