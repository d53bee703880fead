//! The rows that one thread takes through every tree.

use super::running_error::RunningError;
use super::{Curves, Scoring, Totals};
use crate::data::Tile;
use crate::model::{Forest, Tree};
use crate::sample::OutOfBag;
use crate::simd::dispatch;
use crate::traverse::{Router, Walks};
use crate::{Monitor, Result, Task};
use ndarray::{Array2, Axis};
use std::ops::Range;

/// When only winners are wanted, a row retires once the trees to come cannot change its winner.
const RETIRE_EVERY: usize = 8;
/// The rows whose sums are written back together, since the two layouts cross.
const STRIP: usize = 128;

pub struct Block<'a, 's, 't> {
    tile: &'t Tile<'t>,
    pub rows: Range<usize>,
    pub scoring: Scoring<'s>,
    pub totals: Totals<'a>,
    pub outputs: usize,
    /// By row, then [term](Tree::visit_terms).
    pub sums: Vec<f64>,
    pub term_count: usize,
    pub scaling: (bool, f64),
}

impl<'a, 's, 't> Block<'a, 's, 't> {
    pub fn new(
        forest: &Forest,
        tile: &'t Tile<'t>,
        rows: Range<usize>,
        scoring: Scoring<'s>,
        totals: Totals<'a>,
    ) -> Self {
        let (outputs, term_count) = (forest.task.outputs(), forest.count_terms());
        // Pages that come zeroed would fault twice: when first read, and when first written.
        let mut sums =
            Vec::from_iter(std::iter::repeat_n(std::hint::black_box(0.0), rows.len() * term_count));
        if totals.counts.iter().any(|&count| count > 0) {
            for (row, sums) in sums.chunks_exact_mut(term_count).enumerate() {
                let earlier = totals.sums.row(row).into_iter().chain([&totals.masses[row]]);
                sums.iter_mut().zip(earlier).for_each(|(sum, total)| *sum = *total);
            }
        }
        let scaling = forest.get_term_scaling();
        Self { tile, rows, scoring, totals, outputs, sums, term_count, scaling }
    }

    pub fn run(
        mut self,
        forest: &Forest,
        router: &mut Router,
        monitor: &Monitor,
    ) -> Result<Curves> {
        let mut errors = self.scoring.response.map(|response| RunningError::new(response, &self));
        let shape = |columns: usize| (self.scoring.response.map_or(0, |_| forest.trees()), columns);
        let losses = Array2::zeros(shape(errors.as_ref().map_or(0, RunningError::columns)));
        let mut curves = Curves {
            losses,
            scored: Array2::zeros(shape(self.outputs)),
            complete: self.tile.is_complete(),
        };
        let mut rows = Vec::new();
        // In a weighted forest, one tree can add more than one vote.
        let retires = self.totals.sums.is_empty()
            && errors.is_none()
            && self.scoring.leaf_ids.is_none()
            && !forest.is_weighted;
        let retire_every = RETIRE_EVERY.max(forest.trees() / 20).max(self.outputs);
        for index in 0..forest.trees() {
            let tree = forest.tree(index)?;
            if self.scoring.bags.is_some() || index == 0 {
                OutOfBag::list(self.scoring.bags, index, self.rows.clone(), &mut rows);
            }
            let arrived = match self.scoring.leaf_ids {
                Some(all) => {
                    let before = 0..self.rows.start;
                    let first = self
                        .scoring
                        .bags
                        .map_or(before.len(), |bags| bags.count_within(index, before));
                    tree.prefetch_for(rows.len());
                    router.recall(&rows, &all[index][first..][..rows.len()])
                }
                None => router.route(tree, self.tile, &rows)?,
            };
            match self.scoring.bags {
                Some(_) => rows.iter().for_each(|&row| self.totals.counts[row as usize] += 1),
                None => self.totals.counts.iter_mut().for_each(|count| *count += 1),
            }
            if let Some(errors) = &mut errors {
                errors.add(&mut self, tree, arrived)?;
                errors.record(&mut curves, index);
            } else {
                self.add(tree, arrived)?;
            }
            let to_come = forest.trees() - index - 1;
            if retires && (1..=index).contains(&to_come) && to_come.is_multiple_of(retire_every) {
                self.retire(&mut rows, to_come);
            }
            monitor.advance(self.rows.len())?;
        }
        self.finish(forest.task);
        Ok(curves)
    }

    #[inline(never)]
    pub fn add(&mut self, tree: Tree, arrived: &Walks) -> Result<()> {
        let (sums, term_count, scaling) = (&mut self.sums[..], self.term_count, self.scaling);
        for (row, leaf) in arrived.iter() {
            let first = row as usize * term_count;
            tree.visit_terms(leaf, scaling, |term, amount| sums[first + term] += amount)?;
        }
        Ok(())
    }

    fn retire(&self, rows: &mut Vec<u32>, to_come: usize) {
        let mut kept = 0;
        dispatch!(_ => for at in 0..rows.len() {
            rows[kept] = rows[at];
            let votes = self.sums_of(rows[at] as usize);
            kept += usize::from(!self.scoring.argmax.is_decided(votes, to_come as f64));
        });
        rows.truncate(kept);
    }

    #[inline(always)]
    pub fn sums_of(&self, row: usize) -> &[f64] {
        &self.sums[row * self.term_count..][..self.outputs]
    }

    /// What a row's sums are divided by.
    #[inline(always)]
    pub fn get_mass(&self, row: usize) -> f64 {
        match self.term_count > self.outputs {
            true => self.sums[row * self.term_count + self.outputs],
            false => f64::from(self.totals.counts[row]),
        }
    }

    pub fn key(&self, row: usize) -> u64 {
        self.scoring
            .argmax
            .key_of_row(self.scoring.bags.map(|_| self.rows.start + row), self.tile.table.row(row))
    }

    #[inline(always)]
    pub fn winner(&self, row: usize) -> Option<usize> {
        self.scoring.argmax.winner(self.sums_of(row), || self.key(row))
    }

    fn finish(mut self, task: Task) {
        if task.classes().is_some() {
            dispatch!(_ => for row in 0..self.rows.len() {
                self.totals.winners[row] = self.winner(row).map_or(0, |class| class as i32 + 1);
            });
        }
        (0..self.rows.len()).for_each(|row| self.totals.masses[row] = self.get_mass(row));
        let totals = self.totals.sums.axis_chunks_iter_mut(Axis(0), STRIP);
        for (mut totals, sums) in totals.zip(self.sums.chunks(STRIP * self.term_count)) {
            for (output, mut column) in totals.columns_mut().into_iter().enumerate() {
                let sums = sums.chunks_exact(self.term_count);
                column.iter_mut().zip(sums).for_each(|(total, sums)| *total = sums[output]);
            }
        }
    }
}
