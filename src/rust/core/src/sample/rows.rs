//! How often each row enters a tree.

use crate::random::{Rng, below};
use rand::distr::{Distribution, weighted::WeightedIndex};
use rand::seq::index;

pub struct Sampler {
    strata: Vec<Stratum>,
    replace: bool,
    /// Each row's group, if whole groups are drawn in place of rows.
    groups: Vec<u32>,
    units: usize,
}

struct Stratum {
    rows: Vec<u32>,
    draws: usize,
    weights: Option<WeightedIndex<f64>>,
    /// Kept beside the index, which would give small weights back with rounding error.
    raw_weights: Vec<f64>,
}

impl Sampler {
    /// Draws `draws[s]` rows from stratum `s`. Without `strata`, all rows form one.
    ///
    /// A stratum must hold enough rows of positive weight for its draws.
    pub fn new(
        rows: usize,
        draws: &[usize],
        strata: Option<&[u32]>,
        weights: Option<&[f64]>,
        replace: bool,
    ) -> Self {
        let mut members: Vec<Vec<u32>> = vec![Vec::new(); draws.len()];
        for row in (0..rows).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0)) {
            members[strata.map_or(0, |strata| strata[row] as usize)].push(row as u32);
        }
        let stratum = |(rows, &draws): (Vec<u32>, &usize)| {
            let own = |weights: &[f64]| rows.iter().map(|&row| weights[row as usize]).collect();
            let mut raw_weights: Vec<f64> = weights.map(own).unwrap_or_default();
            if raw_weights.array_windows().all(|[left, right]| left == right) {
                raw_weights.clear();
            }
            Stratum { rows, draws, weights: WeightedIndex::new(&raw_weights).ok(), raw_weights }
        };
        Self {
            strata: members.into_iter().zip(draws).map(stratum).collect(),
            replace,
            groups: Vec::new(),
            units: rows,
        }
    }

    /// Takes what this sampler draws as groups. A row enters a tree as often as its group does.
    pub fn of_groups(self, groups: &[u32]) -> Self {
        Self { groups: groups.to_vec(), ..self }
    }

    /// The most distinct rows that a sample can hold.
    pub(crate) fn most_rows(&self) -> usize {
        let units = self.strata.iter().map(|stratum| stratum.draws.min(stratum.rows.len()));
        self.groups.len().max(units.sum())
    }

    pub(crate) fn draw(&self, rng: &mut Rng, counts: &mut [i32]) {
        if self.groups.is_empty() {
            return self.draw_units(rng, counts);
        }
        let mut drawn = vec![0; self.units];
        self.draw_units(rng, &mut drawn);
        counts
            .iter_mut()
            .zip(&self.groups)
            .for_each(|(count, &group)| *count = drawn[group as usize]);
    }

    fn draw_units(&self, rng: &mut Rng, counts: &mut [i32]) {
        counts.fill(0);
        for Stratum { rows, draws, weights, raw_weights } in &self.strata {
            // Looking up a row of the whole table would be a needless cache miss.
            let whole = rows.len() == counts.len();
            let mut take =
                |index: usize| counts[if whole { index } else { rows[index] as usize }] += 1;
            match (self.replace, weights) {
                (true, None) => (0..*draws).for_each(|_| take(below(rng, rows.len()))),
                (true, Some(weights)) => (0..*draws).for_each(|_| take(weights.sample(rng))),
                (false, None) => index::sample(rng, rows.len(), *draws).into_iter().for_each(take),
                (false, Some(_)) => {
                    index::sample_weighted(rng, rows.len(), |index| raw_weights[index], *draws)
                        .expect("the weights are positive")
                        .into_iter()
                        .for_each(take);
                }
            }
        }
    }
}
