//! Regression: squared error, on residuals in fixed point.
//!
//! Rows carry their response as an integer target, rescaled whenever a node's range has become too
//! narrow for it. So the precision follows the node, wherever the response lies.

use super::residuals::Residuals;
use super::{Criterion, SWEEP_ROWS, Summary};
use crate::memory::prefetch;
use crate::model::Entry;
use crate::node::{Members, NodeRows};
use crate::random::Rng;
use crate::simd::*;
use fearless_simd::prelude::*;

/// The range of fresh targets, and the total magnitude of a node's residuals.
const FULL_RANGE: i32 = 1 << 30;
const NARROW_RANGE: i32 = 1 << 23;
const CACHED_ROWS: usize = 1 << 14;

pub struct SquaredError<'a> {
    response: &'a [f64],
    unit: f64,
    scorer: Residuals<false>,
}

impl<'a> SquaredError<'a> {
    pub fn new(response: &'a [f64], unit: f64, min_bucket: u32) -> Self {
        Self { response, unit, scorer: Residuals::new(min_bucket) }
    }

    /// Spreads the targets over their full range. Returns false if the responses are all equal.
    fn rescale(&self, rows: &mut NodeRows<impl Members>) -> bool {
        let responses = rows.members.places().map(|at| self.response[rows.ids[at] as usize]);
        // No response is NaN, so bare comparisons will do, and they are quicker than `min` and `max`.
        let widen = |(low, high): (f64, f64), y: f64| {
            (if y < low { y } else { low }, if y > high { y } else { high })
        };
        let (least, most) = responses.clone().fold((f64::MAX, f64::MIN), widen);
        if least < most {
            for (at, y) in rows.members.places().zip(responses) {
                rows.targets[at] =
                    ((y - least) / (most - least) * f64::from(FULL_RANGE) + 0.5) as i32;
            }
        }
        least < most
    }
}

/// Each row's distance from `centre`, times its count, and zero past the node's end.
#[inline(always)]
fn deviations<S: Simd>(
    simd: S,
    rows: &NodeRows<impl Members>,
    at: usize,
    centre: i32,
) -> Floats<S> {
    let counts = zero_unless(rows.members.inside(simd, at), load(simd, rows.counts, at));
    floats(load(simd, rows.targets, at) - centre) * floats(counts)
}

impl Criterion for SquaredError<'_> {
    type Scorer = Residuals<false>;

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, simd: S, mut rows: NodeRows<impl Members>) -> bool {
        let (len, mut least, mut most) =
            (rows.members.reach(), splat(simd, FULL_RANGE), splat(simd, 0));
        for (index, targets) in vectors(rows.targets, len).iter().enumerate() {
            let (targets, inside) = (ints(simd, targets), rows.members.inside(simd, index * LANES));
            (least, most) =
                (inside.select(least.min(targets), least), inside.select(most.max(targets), most));
        }
        let (mut least, mut most) = (least.reduce_min(), most.reduce_max());
        if most - least < NARROW_RANGE {
            if !self.rescale(&mut rows) {
                return false;
            }
            (least, most) = (0, FULL_RANGE);
        }
        if (LANES + 1..=2 * LANES).contains(&len) && self.response.len() > CACHED_ROWS {
            // The leaves are near, and their means need the responses themselves.
            rows.ids[..2 * LANES].iter().for_each(|&id| prefetch(self.response, id as usize));
        }
        let mut centre = least + (most - least) / 2;
        let mut magnitude = rows.draws as f32 * ((most - least) / 2) as f32;
        // The range is a good enough guide in a small node. Histograms need residuals about the
        // mean.
        if len > SWEEP_ROWS {
            let (mut sums, mut sizes) = (Floats::splat(simd, 0.0), Floats::splat(simd, 0.0));
            for at in (0..len).step_by(LANES) {
                sums += deviations(simd, &rows, at, least);
            }
            centre = least + (ordered_sum(sums) / rows.draws as f32) as i32;
            for at in (0..len).step_by(LANES) {
                sizes += deviations(simd, &rows, at, centre).abs();
            }
            magnitude = ordered_sum(sizes);
        }
        let scale = FULL_RANGE as f32 / magnitude;
        let mut total = splat(simd, 0);
        self.scorer.residuals.fit(len);
        for (index, chunk) in vectors_mut(&mut self.scorer.residuals, len).iter_mut().enumerate() {
            let scaled = deviations(simd, &rows, index * LANES, centre) * scale;
            let residuals: Ints<S> = scaled.round_ties_even().to_int();
            residuals.store_array(chunk);
            total += residuals;
        }
        (self.scorer.end, self.scorer.totals) = ([len], [rows.draws as i32, total.reduce_sum(), 0]);
        true
    }

    #[inline(always)]
    fn scorer(&self) -> &Self::Scorer {
        &self.scorer
    }

    /// The node's mean, which is found later from its children's.
    #[inline(always)]
    fn statistic(&self, _score: f32) -> f64 {
        0.0
    }

    #[inline(always)]
    fn leaf<S: Simd>(
        &mut self,
        _: S,
        rows: NodeRows<impl Members>,
        _: &mut Vec<Entry>,
        _: &mut Rng,
    ) -> (f64, f64) {
        let origin = self.response[rows.ids[rows.members.next_from(0)] as usize];
        let mut sum = 0.0;
        for at in rows.members.places() {
            sum += (self.response[rows.ids[at] as usize] - origin) * f64::from(rows.counts[at]);
        }
        let mean = origin + sum / f64::from(rows.draws);
        (mean * self.unit, mean)
    }

    fn gain(parent: &mut f64, left: Summary, right: Summary) -> f64 {
        let right_share = f64::from(right.size) / f64::from(left.size + right.size);
        let gap = right.statistic - left.statistic;
        *parent = left.statistic + gap * right_share;
        gap * gap * f64::from(left.size) * right_share
    }
}
