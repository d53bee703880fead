//! Many packed trees, and ways to share them out among threads.

use super::Tree;
use crate::data::Selection;
use crate::{Error, Monitor, Result, Table, Task};
use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;
use std::iter::StepBy;
use std::ops::Range;

/// To start on a column takes about as long as to quantise so many of its values.
const COLUMN_COST_IN_ROWS: usize = 64;

/// Packed trees, end to end. Nothing is read until a tree is asked for.
#[derive(Clone, Copy)]
pub struct Forest<'a> {
    pub bytes: &'a [u8],
    /// Where the first tree starts, and where each ends.
    start: f64,
    ends: &'a [f64],
    pub task: Task,
    /// Sums of leaf values are taken in this unit, a power of two, so that they cannot overflow.
    pub unit: f64,
    /// Whether any tree may have masses, which then weight the mean over the trees.
    pub is_weighted: bool,
}

impl<'a> Forest<'a> {
    pub fn new(bytes: &'a [u8], ends: &'a [f64], task: Task, unit: f64) -> Self {
        Self { bytes, start: 0.0, ends, task, unit, is_weighted: false }
    }

    pub fn with_masses(self, is_weighted: bool) -> Self {
        Self { is_weighted, ..self }
    }

    /// The sums that a row needs: one for each output and, in a weighted forest, one for the mass.
    #[inline(always)]
    pub(crate) fn count_terms(&self) -> usize {
        self.task.outputs() + usize::from(self.is_weighted)
    }

    /// The argument of [`Tree::visit_terms`] that gives sums in this forest's unit.
    #[inline(always)]
    pub(crate) fn get_term_scaling(&self) -> (bool, f64) {
        (self.is_weighted, self.unit.recip())
    }

    pub fn slice(&self, trees: Range<usize>) -> Self {
        Self { start: self.start_of(trees.start), ends: &self.ends[trees], ..*self }
    }

    fn start_of(&self, index: usize) -> f64 {
        index.checked_sub(1).map_or(self.start, |before| self.ends[before])
    }

    pub fn trees(&self) -> usize {
        self.ends.len()
    }

    pub fn tree(&self, index: usize) -> Result<Tree<'a>> {
        let bytes = self.bytes.get(self.start_of(index) as usize..self.ends[index] as usize);
        Tree::new(bytes.ok_or(Error::Damaged)?, self.task)
    }

    pub(crate) fn all_trees(&self) -> Result<Vec<Tree<'a>>> {
        (0..self.trees()).map(|index| self.tree(index)).collect()
    }

    /// The nodes of the largest tree.
    pub fn most_nodes(&self) -> Result<usize> {
        (0..self.trees()).try_fold(0, |most, index| Ok(self.tree(index)?.nodes().max(most)))
    }

    /// The variables that routing needs quantised. A sparse table is read as it is.
    pub(crate) fn select_for_routing(&self, table: &Table) -> Result<Selection> {
        match table.is_sparse() {
            true => Ok(Selection::new(&vec![false; table.width()])),
            false => self.select_vars(table),
        }
    }

    /// Selects at least the variables that the trees split on. Looking pays only if the trees are
    /// small beside the table.
    pub(crate) fn select_vars(&self, table: &Table) -> Result<Selection> {
        let looks = self.bytes.len()
            < table.width() * (table.rows().min(1 << 10) + COLUMN_COST_IN_ROWS) / 8;
        let (mut wanted, mut scratch) = (vec![!looks; table.width()], Default::default());
        for index in (0..self.trees()).take_while(|_| looks) {
            self.tree(index)?.each_var(table.width(), &mut scratch, |var| wanted[var] = true)?;
        }
        Ok(Selection::new(&wanted))
    }

    /// Does a job for each of up to `most` groups of trees, in parallel. The groups do not depend
    /// on the threads, and so neither does the rounding of sums over them.
    pub(crate) fn in_groups<T: Send>(
        &self,
        most: usize,
        job: impl Fn(StepBy<Range<usize>>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let groups = (0..most.min(self.trees())).into_par_iter();
        groups.map(|first| job((first..self.trees()).step_by(most))).collect()
    }

    /// Fills a matrix that has a contiguous column for each tree.
    pub(crate) fn fill_by_tree<T: Send + Sync>(
        &self,
        mut out: ArrayViewMut2<T>,
        monitor: &Monitor,
        fill: impl Fn(Tree<'a>, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        monitor.announce(self.trees());
        out.axis_iter_mut(Axis(1)).into_par_iter().enumerate().try_for_each(
            |(index, mut column)| {
                fill(self.tree(index)?, column.as_slice_mut().expect("columns are contiguous"))?;
                monitor.advance(1)
            },
        )
    }
}

/// Adds up one entry of each group's totals, in order.
pub(crate) fn total_at(groups: &[Vec<f64>], index: usize) -> f64 {
    groups.iter().map(|totals| totals[index]).sum()
}
