//! Classification with row weights: each class's weights in fixed point, rescaled for each node.

use super::gini::{Gini, choose_leaf_class};
use super::gini_score::{ClassCounts, Present};
use super::residuals::{TOTAL_WEIGHT, round_to_integer};
use super::{Criterion, Summary};
use crate::model::Entry;
use crate::node::{Members, NodeRows};
use crate::random::Rng;
use crate::task::RowWeights;
use fearless_simd::prelude::*;

pub struct WeightedGini<'a> {
    class_weights: &'a [f64],
    row_weights: &'a RowWeights,
    probability: bool,
    scorer: ClassCounts<false, true>,
    /// The weighted draws of the current node's rows, without their class's weight.
    sample: Vec<f64>,
    /// Each class of the current node, with its total weight.
    totals: Vec<Entry>,
    purity: f64,
}

impl<'a> WeightedGini<'a> {
    pub fn new(
        class_weights: &'a [f64],
        row_weights: &'a RowWeights,
        min_bucket: u32,
        probability: bool,
    ) -> Self {
        let (scorer, sample, totals) = (ClassCounts::new(min_bucket), Vec::new(), Vec::new());
        Self { class_weights, row_weights, probability, scorer, sample, totals, purity: 0.0 }
    }

    /// Fills `sample` and `totals`, and computes the purity.
    #[inline(always)]
    fn load_sample(&mut self, rows: &NodeRows<impl Members>) {
        self.sample.clear();
        self.totals.clear();
        let (mut class, mut total) = (rows.targets[rows.members.next_from(0)], 0.0);
        let get_entry =
            |class: i32, total| (class as u32, total * self.class_weights[class as usize]);
        for index in rows.members.places() {
            if rows.targets[index] != class {
                self.totals.push(get_entry(class, total));
                (class, total) = (rows.targets[index], 0.0);
            }
            let row_weight = self.row_weights.get(rows.ids[index] as usize);
            self.sample.push(f64::from(rows.counts[index]) * row_weight);
            total += self.sample[self.sample.len() - 1];
        }
        self.totals.push(get_entry(class, total));
        let totals = self.totals.iter().map(|entry| entry.1);
        self.purity = totals.clone().map(|total| total * total).sum::<f64>() / totals.sum::<f64>();
    }
}

impl Criterion for WeightedGini<'_> {
    type Scorer = ClassCounts<false, true>;

    #[inline(always)]
    fn node_size(distinct: usize, draws: u32) -> usize {
        Gini::node_size(distinct, draws)
    }

    #[inline(always)]
    fn is_pure(&self, rows: &NodeRows<impl Members>) -> bool {
        Gini::has_one_class(rows)
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, _: S, rows: NodeRows<impl Members>) -> bool {
        if self.is_pure(&rows) {
            return false;
        }
        self.load_sample(&rows);
        let scorer = &mut self.scorer;
        scorer.row_weights.fit(rows.members.reach());
        scorer.present.clear();
        scorer.ends.clear();
        let (mut sample, mut min_weight) =
            (rows.members.places().zip(&self.sample).peekable(), f64::INFINITY);
        for &(class, total) in &self.totals {
            let scale = TOTAL_WEIGHT * self.class_weights[class as usize] / total;
            let (mut sum, mut min_units, mut end) = (0, i32::MAX, 0);
            while let Some((index, weight)) =
                sample.next_if(|row| rows.targets[row.0] as u32 == class)
            {
                let units = round_to_integer(weight * scale).max(1);
                scorer.row_weights[index] = units;
                (sum, min_units, end) = (sum + units, min_units.min(units), index + 1);
            }
            let unit = total / TOTAL_WEIGHT;
            scorer.present.push(Present { class: class as usize, draws: sum, weight: unit as f32 });
            scorer.ends.push(end);
            min_weight = min_weight.min(unit * f64::from(min_units));
        }
        scorer.weigh(rows.draws);
        scorer
            .set_min_row_weight(min_weight / self.totals.iter().map(|entry| entry.1).sum::<f64>());
        true
    }

    #[inline(always)]
    fn scorer(&self) -> &Self::Scorer {
        &self.scorer
    }

    #[inline(always)]
    fn statistic(&self, _score: f32) -> f64 {
        self.purity
    }

    #[inline(always)]
    fn leaf<S: Simd>(
        &mut self,
        _: S,
        rows: NodeRows<impl Members>,
        entries: &mut Vec<Entry>,
        rng: &mut Rng,
    ) -> (f64, f64) {
        self.load_sample(&rows);
        let entries = (self.probability && self.totals.len() > 1).then_some(entries);
        (choose_leaf_class(self.totals.iter().copied(), entries, rng), self.purity)
    }

    fn gain(parent: &mut f64, left: Summary, right: Summary) -> f64 {
        Gini::gain(parent, left, right)
    }
}
