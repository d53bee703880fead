//! Survival: the log-rank test with the Poisson variance (LeBlanc and Crowley, 1995; Sverdrup, Yang
//! and LeBlanc, 2025).
//!
//! A row's weight is the node's Nelson-Aalen hazard over the time that the row is at risk, and its
//! residual is its event less that weight. The test's numerator is the left sum of the residuals.

use super::nelson_aalen::{NelsonAalen, get_weight};
use super::residuals::{Residuals, TOTAL_WEIGHT, round_to_integer};
use super::{Criterion, Summary};
use crate::model::{Entry, Exit};
use crate::node::{Members, NodeRows};
use crate::random::Rng;
use crate::task::Lifetimes;
use fearless_simd::prelude::*;

/// Risks are rounded to multiples of `1 / RISK_STEPS`, so that neither rounding error nor the last
/// bit of a platform's logarithm orders two leaves.
const RISK_STEPS: f64 = (1 << 24) as f64;

pub struct LogRank<'a> {
    lifetimes: &'a Lifetimes,
    hazard: NelsonAalen,
    scorer: Residuals<true>,
    /// One event in fixed point.
    scale: f64,
    /// By row: its expected events under the hazard of the tree's entire sample.
    expected: Vec<f64>,
}

impl<'a> LogRank<'a> {
    pub fn new(lifetimes: &'a Lifetimes, min_bucket: u32) -> Self {
        let (hazard, scorer) = (NelsonAalen::default(), Residuals::new(min_bucket));
        Self { lifetimes, hazard, scorer, scale: 0.0, expected: vec![0.0; lifetimes.rows()] }
    }

    /// Appends a leaf's records to `entries`, sorted, with one for each time and kind.
    fn append_exits(&self, rows: &NodeRows<impl Members>, entries: &mut Vec<Entry>) {
        let start = entries.len();
        for index in rows.members.places() {
            let amount = get_weight(self.lifetimes, rows, index);
            let (time, is_event) = Lifetimes::read_key(rows.targets[index] as u32);
            let entry_time = self.lifetimes.entry(rows.ids[index] as usize);
            // No event comes before time 1, so earlier changes of the risk set do not matter.
            if time > 0 {
                entries.push(Exit { time, is_event, amount }.into());
            }
            if entry_time > 0 {
                entries.push(Exit { time: entry_time, is_event: false, amount: -amount }.into());
            }
        }
        entries[start..].sort_by_key(|entry| entry.0);
        let mut end = start;
        for index in start..entries.len() {
            let entry = entries[index];
            if end > start && entries[end - 1].0 == entry.0 {
                entries[end - 1].1 += entry.1;
                end -= usize::from(entries[end - 1].1 == 0.0);
            } else {
                entries[end] = entry;
                end += 1;
            }
        }
        entries.truncate(end);
        if !self.lifetimes.sizes.is_empty() {
            // A curve divides the records by the leaf's draws, which this replaces by its size.
            let get_size = |index: usize| {
                f64::from(rows.counts[index]) * self.lifetimes.sizes[rows.ids[index] as usize]
            };
            let scale = f64::from(rows.draws) / rows.members.places().map(get_size).sum::<f64>();
            entries[start..].iter_mut().for_each(|entry| entry.1 *= scale);
        }
    }
}

impl Criterion for LogRank<'_> {
    type Scorer = Residuals<true>;

    /// The baseline is the tree's own sample. With all rows as the baseline, the risk of a large
    /// leaf would be anticorrelated with the outcomes of its out-of-bag rows.
    #[inline(always)]
    fn start_tree(&mut self, root: NodeRows<impl Members>) {
        self.hazard.estimate(self.lifetimes, &root);
        for index in root.members.places() {
            self.expected[root.ids[index] as usize] = self.hazard.get_expected(index);
        }
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, _: S, rows: NodeRows<impl Members>) -> bool {
        let events = self.hazard.estimate(self.lifetimes, &rows);
        if events == 0.0 {
            return false;
        }
        self.scale = TOTAL_WEIGHT / events;
        let sample = rows.members.places().map(|index| {
            let weight = get_weight(self.lifetimes, &rows, index) * self.scale;
            let event = f64::from(Lifetimes::read_key(rows.targets[index] as u32).1);
            let expected = self.hazard.get_expected(index);
            [round_to_integer((event - expected) * weight), round_to_integer(expected * weight)]
        });
        self.scorer.load(&rows, sample)
    }

    #[inline(always)]
    fn scorer(&self) -> &Self::Scorer {
        &self.scorer
    }

    /// The test's chi-squared statistic.
    #[inline(always)]
    fn statistic(&self, score: f32) -> f64 {
        f64::from(score) / (f64::from(self.scorer.totals[2]) * self.scale)
    }

    /// The risk is the log of the observed over the expected events, each with one more row's
    /// weight as a prior.
    #[inline(always)]
    fn leaf<S: Simd>(
        &mut self,
        _: S,
        rows: NodeRows<impl Members>,
        entries: &mut Vec<Entry>,
        _: &mut Rng,
    ) -> (f64, f64) {
        self.append_exits(&rows, entries);
        let (mut observed, mut expected) = (0.0, 0.0);
        for index in rows.members.places() {
            let weight = get_weight(self.lifetimes, &rows, index);
            let prior = weight / f64::from(rows.draws);
            let event = f64::from(Lifetimes::read_key(rows.targets[index] as u32).1);
            observed += weight * event + prior;
            expected += weight * self.expected[rows.ids[index] as usize] + prior;
        }
        (((observed / expected).ln() * RISK_STEPS).round() / RISK_STEPS + 0.0, 0.0)
    }

    fn gain(parent: &mut f64, _: Summary, _: Summary) -> f64 {
        *parent
    }
}
