//! The search on a nominal column when a node's levels fit in one vector, a level to each lane.
//!
//! A split is then a set of lanes, which stands where a threshold would.

use super::Scanner;
use super::left_sums::add_row;
use crate::criterion::{MOST_STATISTICS, Scorer, Subset};
use crate::node::{Bits, Members};
use crate::simd::*;
use fearless_simd::prelude::*;

/// Up to this many levels, all subsets are tried even if that takes many vectors.
const EXHAUSTIVE_LEVELS: usize = 10;
/// The levels whose subsets fill a vector.
const LANE_BITS: usize = LANES.ilog2() as usize;

impl<S: Simd> Scanner<S> {
    /// Offers sets of `levels`, which has every key of the subset once, and returns the lanes that
    /// occur in it. It declines if those are too many to try all sets, and no
    /// order is sure to hold the best.
    #[inline(always)]
    pub fn scan_few_levels<C: Scorer>(
        &mut self,
        scorer: &C,
        subset: &Subset,
        levels: Ints<S>,
        candidate: usize,
    ) -> Option<Bits> {
        self.sum_rows::<C, true>(subset, levels);
        std::mem::swap(&mut self.left, &mut self.by_level);
        let mut any = splat(self.simd, 0);
        for &counts in self.by_level.iter().step_by(C::STATISTICS) {
            any |= counts;
        }
        let present = Bits(any.simd_ne(0).to_bitmask() as u16);
        if self.by_level.len() == 2 && scorer.min_bucket() <= 1 && present.count() > LANE_BITS + 1 {
            self.cut_ordered_levels(scorer, present, candidate);
        } else if present.count() <= EXHAUSTIVE_LEVELS {
            self.try_all_sets(scorer, present, candidate);
        } else {
            return None;
        }
        Some(present)
    }

    /// With two sums, the best set is a cut in the order of their ratio.
    #[inline(always)]
    fn cut_ordered_levels(&mut self, scorer: &impl Scorer, present: Bits, candidate: usize) {
        let (simd, first, second) = (self.simd, self.by_level[0], self.by_level[1]);
        let ratios: Ints<S> = (floats(second) / floats(first)).bitcast();
        // The lane settles ties, so that levels can part even if nothing is gained.
        let keys = (ratios ^ (ratios >> 31) & i32::MAX) & -(LANES as i32) | lane_numbers(simd);
        let (mut left, mut sets) =
            ([splat(simd, 0); MOST_STATISTICS], [splat(simd, 0); MOST_STATISTICS]);
        let (own_keys, first, second) = (keys.to_array(), first.to_array(), second.to_array());
        for lane in present.places() {
            add_row::<S, false>(&mut left, keys, own_keys[lane], [first[lane], second[lane], 0]);
            add_row::<S, false>(&mut sets, keys, own_keys[lane], [1 << lane, 0, 0]);
        }
        self.best.offer(scorer.score(simd, &left[..2]), sets[0], candidate);
    }

    /// One level stays on the right. The lanes try all subsets of the next few, while the others
    /// change sides one at a time, by a Gray code.
    #[inline(always)]
    fn try_all_sets<C: Scorer>(&mut self, scorer: &C, present: Bits, candidate: usize) {
        let simd = self.simd;
        let (mut rest, mut sets) = (present.0 & (present.0 - 1), splat(simd, 0));
        let mut spread = [(0, sets); LANE_BITS];
        for (bit, (lane, goes_left)) in spread.iter_mut().enumerate() {
            *lane = rest.trailing_zeros() as usize % LANES;
            *goes_left = -(lane_numbers(simd) >> bit as u32 & i32::from(rest != 0));
            sets |= *goes_left & 1 << *lane;
            rest &= rest.wrapping_sub(1);
        }
        for (left, own) in self.left.iter_mut().zip(&self.by_level) {
            *left = splat(simd, 0);
            for (lane, goes_left) in spread {
                *left += goes_left & own.as_array()[lane];
            }
        }
        let (mut step, mut best) = (0u32, self.best);
        in_registers!(left = C::sized(&mut self.left) => loop {
            best.offer(scorer.score(simd, left), sets, candidate);
            step += 1;
            let Some(lane) = Bits(rest).places().nth(step.trailing_zeros() as usize) else { break };
            let sign = 1 - (step >> step.trailing_zeros() & 2) as i32;
            sets ^= 1 << lane;
            for (left, own) in left.iter_mut().zip(&self.by_level) {
                *left += sign * own.as_array()[lane];
            }
        });
        self.best = best;
    }
}
