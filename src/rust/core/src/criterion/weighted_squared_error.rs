//! Regression with row weights: weighted squared error, with the residuals and the weights in fixed
//! point, both rescaled for each node.

use super::residuals::{Residuals, TOTAL_WEIGHT, round_to_integer};
use super::{Criterion, Summary};
use crate::model::Entry;
use crate::node::{Members, NodeRows};
use crate::random::Rng;
use crate::task::RowWeights;
use fearless_simd::prelude::*;

pub struct WeightedSquaredError<'a> {
    response: &'a [f64],
    row_weights: &'a RowWeights,
    unit: f64,
    scorer: Residuals<true>,
    /// For each row of the current node: its response less the first row's, and its weighted draws.
    sample: Vec<[f64; 2]>,
    /// Converts a score of the prepared node to a decrease in weighted squared error.
    gain_per_score: f64,
}

impl<'a> WeightedSquaredError<'a> {
    pub fn new(response: &'a [f64], unit: f64, weights: &'a RowWeights, min_bucket: u32) -> Self {
        let (scorer, sample) = (Residuals::new(min_bucket), Vec::new());
        Self { response, row_weights: weights, unit, scorer, sample, gain_per_score: 0.0 }
    }

    /// Fills `sample`. Returns the first row's response, the mean offset from it, and the total
    /// weight.
    #[inline(always)]
    fn load_sample(&mut self, rows: &NodeRows<impl Members>) -> (f64, f64, f64) {
        let origin = self.response[rows.ids[rows.members.next_from(0)] as usize];
        let (mut sum, mut total_weight) = (0.0, 0.0);
        self.sample.clear();
        self.sample.extend(rows.members.places().map(|index| {
            let row = rows.ids[index] as usize;
            let offset = self.response[row] - origin;
            let weight = f64::from(rows.counts[index]) * self.row_weights.get(row);
            (sum, total_weight) = (sum + offset * weight, total_weight + weight);
            [offset, weight]
        }));
        (origin, sum / total_weight, total_weight)
    }
}

impl Criterion for WeightedSquaredError<'_> {
    type Scorer = Residuals<true>;

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, _: S, rows: NodeRows<impl Members>) -> bool {
        let (_, mean, total_weight) = self.load_sample(&rows);
        let magnitude: f64 =
            self.sample.iter().map(|[offset, weight]| (offset - mean).abs() * weight).sum();
        let (residual_scale, weight_scale) =
            (2.0 * TOTAL_WEIGHT / magnitude, TOTAL_WEIGHT / total_weight);
        if !residual_scale.is_finite() {
            return false;
        }
        let sample = self.sample.iter().map(|[offset, weight]| {
            let residual = (offset - mean) * weight * residual_scale;
            [round_to_integer(residual), round_to_integer(weight * weight_scale)]
        });
        self.scorer.load(&rows, sample);
        self.gain_per_score =
            weight_scale / f64::from(self.scorer.totals[2]) / residual_scale / residual_scale;
        true
    }

    #[inline(always)]
    fn scorer(&self) -> &Self::Scorer {
        &self.scorer
    }

    /// The split's decrease in weighted squared error.
    #[inline(always)]
    fn statistic(&self, score: f32) -> f64 {
        f64::from(score) * self.gain_per_score
    }

    #[inline(always)]
    fn leaf<S: Simd>(
        &mut self,
        _: S,
        rows: NodeRows<impl Members>,
        _: &mut Vec<Entry>,
        _: &mut Rng,
    ) -> (f64, f64) {
        let (origin, mean, _) = self.load_sample(&rows);
        ((origin + mean) * self.unit, 0.0)
    }

    fn gain(parent: &mut f64, _: Summary, _: Summary) -> f64 {
        *parent
    }
}
