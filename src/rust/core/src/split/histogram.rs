//! Bound, then refine: the exact search for large nodes.

use super::Scanner;
use super::sweep::leave_out;
use crate::criterion::{Binning, MOST_BINS, NO_SCORE, Scorer, Subset};
use crate::simd::*;
use fearless_simd::prelude::*;

/// Past this many, bounds are kept only if they beat the best score so far.
const MOST_WAITING_BOUNDS: usize = 8 * MOST_BINS;

/// A histogram whose bounds wait on the scanner's stack.
#[derive(Clone, Copy)]
pub struct Histogram {
    binning: Binning,
    first_bound: usize,
    pub greatest_bound: f32,
    pub candidate: usize,
}

impl<S: Simd> Scanner<S> {
    /// Kept out of line, where its loops have the registers to themselves.
    #[inline(never)]
    pub fn histogram<C: Scorer>(
        &mut self,
        scorer: &C,
        subset: &Subset,
        keys: (i32, i32),
        candidate: usize,
    ) {
        let (simd, has_missing) = (self.simd, self.has_missing());
        simd.vectorize(
            #[inline(always)]
            || {
                let binning = Binning::new(keys, subset, has_missing);
                let used = self.left.len() * C::STATISTICS.min(2) * binning.count;
                self.bins.binning = binning;
                self.bins.sums.fit(used + MOST_BINS);
                C::fill_bins(simd, subset, &mut self.bins);
                for side in 0..1 + usize::from(has_missing) {
                    for (left, &below) in self.left.iter_mut().zip(subset.below) {
                        *left = splat(simd, below);
                    }
                    if side == 1 {
                        leave_out(&mut self.left, &self.missing);
                        self.bins.sums[..used].copy_from_slice(&self.bins.copy);
                    } else if has_missing {
                        self.bins.sums[..used].clone_into(&mut self.bins.copy);
                    }
                    let (first_bound, candidate) = (self.bounds.len(), candidate + side);
                    let greatest_bound = self.read_bins(scorer, candidate);
                    // To ask now whether the bound can win would stall the next candidate.
                    let crowded = first_bound >= MOST_WAITING_BOUNDS;
                    if binning.shift == 0 || crowded && greatest_bound <= self.best.score() {
                        self.bounds.truncate(first_bound);
                        continue;
                    }
                    self.unrefined.push(Histogram {
                        binning,
                        first_bound,
                        greatest_bound,
                        candidate,
                    });
                }
            },
        );
    }

    /// Offers the bins' edges, stacks their bounds and returns the greatest. The bin of missing
    /// rows has no split inside.
    #[inline(always)]
    fn read_bins<C: Scorer>(&mut self, scorer: &C, candidate: usize) -> f32 {
        let (simd, binning, first_bound) = (self.simd, self.bins.binning, self.bounds.len());
        self.bounds.resize(first_bound + binning.count, 0.0);
        let missing_bins = usize::from(self.has_missing());
        let (sums, stacked) = (&mut *self.bins.sums, self.bounds[first_bound..].as_chunks_mut().0);
        let (none, mut closed) = (Floats::splat(simd, NO_SCORE), first_lanes(simd, missing_bins));
        let (mut best, mut greatest) = (self.best, none);
        let last_keys = ((lane_numbers(simd) + 1) << binning.shift) - 1;
        let stacked = (0..).step_by(LANES).zip(stacked);
        in_registers!(left = C::sized(&mut self.left) => for (first, stacked) in stacked {
            let (scores, bounds) = scorer.read_bins(simd, (sums, binning.count), first, left);
            let bounds = std::mem::replace(&mut closed, first_lanes(simd, 0)).select(none, bounds);
            best.offer(scores, (last_keys + binning.first_key(first)).min(binning.most), candidate);
            bounds.store_array(stacked);
            greatest = bounds.max_precise(greatest);
        });
        self.best = best;
        greatest.reduce_max()
    }

    /// Searches the bins that may hold a better split than the best so far.
    #[inline(never)]
    pub fn refine<C: Scorer>(&mut self, scorer: &C, subset: &Subset, histogram: Histogram) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let Histogram { binning, candidate, .. } = histogram;
                let mut extract = self.spare.pop().unwrap_or_default();
                let mut next = 0;
                while let Some((first, last)) = self.promising_run(&histogram, next) {
                    let most = (binning.first_key(last + 1) - 1).min(binning.most);
                    let part =
                        extract.narrow::<S, C>(self.simd, subset, binning.first_key(first), most);
                    let waiting = self.unrefined.len();
                    self.scan(scorer, &part, candidate, false);
                    if let Some(finer) = self.unrefined.get(waiting).copied() {
                        self.unrefined.pop();
                        if finer.greatest_bound > self.best.score() {
                            self.refine(scorer, &part, finer);
                        }
                        self.bounds.truncate(finer.first_bound);
                    }
                    next = last + 1;
                }
                self.spare.push(extract);
            },
        );
    }

    /// The next run of bins worth a closer look. Each run costs a pass over the rows, so near ones
    /// are joined; and a run is at most a quarter of the bins, so that refinement always narrows.
    #[inline(always)]
    fn promising_run(&self, histogram: &Histogram, from: usize) -> Option<(usize, usize)> {
        let (count, floor) = (histogram.binning.count, self.best.score());
        let bounds = &self.bounds[histogram.first_bound..][..count];
        let mut run: Option<(usize, usize)> = None;
        for start in (from / LANES * LANES..count).step_by(LANES) {
            if run.is_some_and(|(first, last)| start > last + LANES || start >= first + count / 4) {
                break;
            }
            let above = Floats::from_slice(self.simd, &bounds[start..start + LANES]).simd_gt(floor);
            let bins = above.to_bitmask() & u64::MAX << from.saturating_sub(start);
            if bins != 0 {
                let first = run.map_or(start + bins.trailing_zeros() as usize, |run| run.0);
                run = Some((first, (start + bins.ilog2() as usize).min(first + count / 4 - 1)));
            }
        }
        run
    }
}
