//! Permutation importance: how much one tree's loss on its out-of-bag rows increases
//! (Breiman, 2001).

use crate::data::Records;
use crate::model::{Link, Tree};
use crate::random::{Rng, below};
use crate::sample::OutOfBag;
use crate::task::{Lifetimes, RowWeights};
use crate::traverse::{Forks, PLACES};
use crate::{Monitor, Response, Result};
use ndarray::{ArrayViewMut2, Axis};
use rand::distr::{Distribution, weighted::WeightedIndex};
use rand::seq::SliceRandom;
use rayon::prelude::*;

/// The rows whose local importances one thread adds up.
const BLOCK: usize = 512;

#[derive(Default)]
pub struct Permuted {
    /// For each variable of the tree: the mean increase in each class, then overall.
    pub increases: Vec<f64>,
    /// If they are wanted: the leaves of the out-of-bag rows, in the rows' order.
    pub leaf_ids: Vec<i32>,
    /// Row, variable and increase, sorted by row.
    local: Vec<(u32, u32, f64)>,
}

impl Permuted {
    /// Adds the trees, in order, to a matrix of variables by rows.
    pub fn add_local<'a>(
        trees: impl Iterator<Item = &'a Self> + Clone + Sync,
        mut totals: ArrayViewMut2<f64>,
    ) {
        let blocks = totals.axis_chunks_iter_mut(Axis(1), BLOCK).into_par_iter().enumerate();
        blocks.for_each(|(block, mut totals)| {
            let rows = block * BLOCK..block * BLOCK + totals.ncols();
            for Self { local, .. } in trees.clone() {
                let first = local.partition_point(|entry| (entry.0 as usize) < rows.start);
                for &(row, var, increase) in
                    local[first..].iter().take_while(|entry| (entry.0 as usize) < rows.end)
                {
                    totals[(var as usize, row as usize - rows.start)] += increase;
                }
            }
        });
    }
}

/// A tree, and how to test it.
pub struct Trial<'a> {
    pub tree: Tree<'a>,
    pub bag: OutOfBag<'a>,
    /// Names the variables that the tree splits on.
    pub gains: &'a [(u32, f64)],
    pub records: &'a Records<'a>,
    pub response: &'a Response,
    pub permutations: usize,
}

/// What is wanted besides the increases.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub local: bool,
    pub leaf_ids: bool,
}

/// One shuffle of the rows serves all variables. Each still gets a uniformly random permutation.
#[derive(Default)]
pub struct Permuter {
    forks: Forks,
    rows: Vec<u32>,
    donors: Vec<u32>,
    own: Vec<Own>,
    /// By row; stale unless it is out of bag.
    leaves: Vec<i32>,
    /// Where each variable's increases start.
    starts: Vec<usize>,
    /// If the loss compares pairs: variable, row and risk, wherever a permutation changes the leaf.
    moved: Vec<(u32, u32, f64)>,
}

/// A row, and the tree's loss on it with its own values.
#[derive(Clone, Copy, Default)]
struct Own {
    class: usize,
    target: f64,
    weight: f64,
    loss: f64,
}

impl Permuter {
    pub fn run(
        &mut self,
        trial: &Trial,
        wanted: Wanted,
        rng: &mut Rng,
        monitor: &Monitor,
    ) -> Result<Permuted> {
        let columns = trial.tree.task.outputs() + 1;
        let mut permuted =
            Permuted { increases: vec![0.0; trial.gains.len() * columns], ..Permuted::default() };
        self.starts.resize(trial.records.table.width(), 0);
        (0..)
            .zip(trial.gains)
            .for_each(|(slot, gain)| self.starts[gain.0 as usize] = slot * columns);
        self.leaves.resize(trial.records.table.rows(), 0);
        OutOfBag::list(Some(trial.bag), 0, 0..trial.records.table.rows(), &mut self.rows);
        let len = self.rows.len();
        let (row_weights, mut class_totals) = (trial.response.row_weights(), vec![0.0; columns]);
        for &row in &self.rows {
            class_totals[trial.response.class(row as usize)] += row_weights.get(row as usize);
        }
        class_totals[columns - 1] = class_totals.iter().sum();
        if wanted.leaf_ids {
            permuted.leaf_ids.extend_from_slice(bytemuck::cast_slice(&self.rows));
        }
        for _ in 0..if len > 0 { trial.permutations } else { 0 } {
            self.shuffle(rng);
            if !row_weights.as_slice().is_empty() {
                self.draw_weighted_donors(row_weights, rng);
            }
            let mut done = 0;
            while done < len {
                monitor.check()?;
                let (rows, donors) = (&self.rows[done..], &self.donors[done..]);
                done += self.forks.run(trial.tree, trial.records, rows, donors)?;
                match trial.response.paired() {
                    Some(_) => self.note_forks(trial.tree)?,
                    None => self.add_forks(trial, wanted, &mut permuted)?,
                }
            }
            if let Some(lifetimes) = trial.response.paired() {
                let weight = class_totals[0] / trial.permutations as f64;
                self.add_concordances(trial, (lifetimes, weight), &mut permuted, monitor)?;
            }
        }
        permuted.leaf_ids.iter_mut().for_each(|row| *row = self.leaves[*row as usize]);
        permuted.local.sort_by_key(|entry| entry.0);
        for increases in permuted.increases.chunks_exact_mut(columns) {
            increases[columns - 1] = increases.iter().sum();
            increases
                .iter_mut()
                .zip(&class_totals)
                .for_each(|(increase, &total)| *increase /= if total > 0.0 { total } else { 1.0 });
        }
        Ok(permuted)
    }

    /// Draws a uniformly random permutation as cycles, whose lengths are uniform on the rows left.
    /// So a row's donor is nearly always the next row, which is about to be read anyway.
    fn shuffle(&mut self, rng: &mut Rng) {
        self.rows.shuffle(rng);
        self.donors.clone_from(&self.rows);
        let mut rest = &mut self.donors[..];
        while !rest.is_empty() {
            let cycle;
            (cycle, rest) = rest.split_at_mut(1 + below(rng, rest.len()));
            cycle.rotate_left(1);
        }
    }

    /// With weights, a permutation would give the values of light rows too often. Each row takes
    /// the values of a row that is drawn in proportion to its weight.
    fn draw_weighted_donors(&mut self, row_weights: &RowWeights, rng: &mut Rng) {
        let weights = self.rows.iter().map(|&row| row_weights.get(row as usize));
        if let Ok(distribution) = WeightedIndex::new(weights) {
            self.donors.fill_with(|| self.rows[distribution.sample(rng)]);
        }
    }

    #[inline(never)]
    fn add_forks(&mut self, trial: &Trial, wanted: Wanted, permuted: &mut Permuted) -> Result<()> {
        let Trial { tree, response, .. } = *trial;
        let (per_unit, share) = (response.unit().recip(), (trial.permutations as f64).recip());
        // A vote is wrong by the share that goes to other classes.
        let loss = |own: Own, leaf: Link| match tree.task.classes() {
            Some(_) => tree.output(leaf, own.class).map(|share| 1.0 - share),
            None => tree.number(leaf).map(|mean| (mean * per_unit - own.target).powi(2)),
        };
        self.own.resize(PLACES, Own::default());
        let (rows, own) = (self.forks.rows(), &mut self.own[..PLACES]);
        for (own, &row) in own.iter_mut().zip(rows) {
            (own.class, own.target) = (response.class(row as usize), response.target(row as usize));
            own.weight = response.row_weights().get(row as usize);
        }
        for (place, leaf) in self.forks.own() {
            own[place].loss = loss(own[place], leaf)?;
            self.leaves[rows[place] as usize] = leaf.word();
        }
        let (increases, starts) = (&mut permuted.increases[..], &self.starts[..]);
        let increase = |place: usize, leaf: Link| {
            loss(own[place], leaf).map(|loss| (loss - own[place].loss) * share)
        };
        for (place, var, leaf) in self.forks.moved() {
            increases[starts[var] + own[place].class] += increase(place, leaf)? * own[place].weight;
        }
        for (place, var, leaf) in self.forks.moved().take_while(|_| wanted.local) {
            let entry = (rows[place], var as u32, increase(place, leaf)?);
            permuted.local.extend((entry.2 != 0.0).then_some(entry));
        }
        Ok(())
    }

    fn note_forks(&mut self, tree: Tree) -> Result<()> {
        let rows = self.forks.rows();
        self.forks.own().for_each(|(place, leaf)| self.leaves[rows[place] as usize] = leaf.word());
        for (place, var, leaf) in self.forks.moved() {
            self.moved.push((var as u32, rows[place], tree.number(leaf)?));
        }
        Ok(())
    }

    /// Adds the fall in concordance that each variable's permutation causes, times `weight`.
    fn add_concordances(
        &mut self,
        trial: &Trial,
        (lifetimes, weight): (&Lifetimes, f64),
        permuted: &mut Permuted,
        monitor: &Monitor,
    ) -> Result<()> {
        let mut rows = self.rows.clone();
        rows.sort_unstable();
        let risk = |&row: &u32| trial.tree.number(Link(self.leaves[row as usize] as u32));
        let own: Vec<f64> = rows.iter().map(risk).collect::<Result<_>>()?;
        let risk_sets = lifetimes.risk_sets(&rows);
        let before = risk_sets.concordance(&own);
        self.moved.sort_unstable_by_key(|entry| (entry.0, entry.1));
        for moved in self.moved.chunk_by(|a, b| a.0 == b.0).filter(|_| !before.is_nan()) {
            monitor.check()?;
            let (mut risks, mut moved_rows) = (own.clone(), moved.iter().peekable());
            for (risk, &row) in risks.iter_mut().zip(&rows) {
                *risk = moved_rows.next_if(|entry| entry.1 == row).map_or(*risk, |entry| entry.2);
            }
            let fall = before - risk_sets.concordance(&risks);
            permuted.increases[self.starts[moved[0].0 as usize]] += fall * weight;
        }
        self.moved.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    #[test]
    fn every_permutation_is_as_likely() {
        let mut permuter = Permuter { rows: vec![0, 1, 2, 3], ..Permuter::default() };
        let (rng, mut counts) = (&mut crate::random::stream(1, 0), HashMap::new());
        for _ in 0..24_000 {
            permuter.shuffle(rng);
            let mut pairs: Vec<_> =
                permuter.rows.iter().zip(&permuter.donors).map(|(&a, &b)| (a, b)).collect();
            pairs.sort_unstable();
            *counts.entry(pairs).or_insert(0) += 1;
        }
        // The standard deviation of a count is 31.
        assert!(counts.len() == 24 && counts.values().all(|count| (880..1120).contains(count)));
    }
}
