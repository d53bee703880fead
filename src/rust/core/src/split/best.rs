//! The best split so far, kept lane by lane so that offering one costs no branch.

use crate::criterion::NO_SCORE;
use crate::simd::*;
use fearless_simd::{i64x8, prelude::*};

#[derive(Clone, Copy)]
pub struct Best<S: Simd> {
    scores: Floats<S>,
    thresholds: Ints<S>,
    candidates: Ints<S>,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let none = splat(simd, 0);
        Self { scores: Floats::splat(simd, NO_SCORE), thresholds: none, candidates: none }
    }

    #[inline(always)]
    pub fn offer(&mut self, scores: Floats<S>, thresholds: Ints<S>, candidate: usize) {
        let better = scores.simd_gt(self.scores);
        self.scores = scores.max_precise(self.scores);
        self.thresholds = better.select(thresholds, self.thresholds);
        self.candidates = better.select(splat(scores.simd, candidate as i32), self.candidates);
    }

    #[inline(always)]
    pub fn score(&self) -> f32 {
        self.scores.reduce_max()
    }

    #[inline(always)]
    pub fn reaches(&self, score: f32) -> bool {
        self.scores.simd_ge(score).any_true()
    }

    /// The candidate, threshold and score. Ties go to the candidate drawn first, a random one.
    #[inline(always)]
    pub fn winner(&self) -> Option<(usize, i32, f32)> {
        // Scores order as their bits do. Each gets its candidate and lane as the lower half of a
        // wider number, so that one maximum finds all three.
        let tags: i64x8<S> = (!(self.candidates << 4 | lane_numbers(self.scores.simd))).bitcast();
        let (scores, low): (i64x8<S>, _) = (self.scores.bitcast(), i64::from(u32::MAX));
        let best = (scores << 32 | tags & low).max(scores & !low | tags >> 32 & low).reduce_max();
        let (tag, score) = (!best as u32 as usize, f32::from_bits((best >> 32) as u32));
        (best >= 0).then_some((tag / LANES, self.thresholds.as_array()[tag % LANES], score))
    }
}
