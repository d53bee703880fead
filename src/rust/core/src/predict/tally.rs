//! Adds up the trees' predictions, for new rows and out of bag, with the running error.
//!
//! Each row adds its trees in order, so the way the rows are shared out does not change a result.

use super::block::Block;
use super::running_error::CHUNK;
use crate::data::{Selection, Tile};
use crate::sample::OutOfBag;
use crate::scratch::ScratchPool;
use crate::simd::Buffer;
use crate::task::{Argmax, Lifetimes};
use crate::traverse::Router;
use crate::{Forest, Monitor, Response, Result, Table};
use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

const MOST_BLOCK_ROWS: usize = 1 << 15;
const CACHED_CELLS: usize = 1 << 20;
const MOST_BLOCK_CELLS: usize = 1 << 24;
const LONG_RUN: usize = 1 << 9;
const SCANNED_CELLS_PER_JOB: usize = 1 << 16;
const MOST_BLOCK_SUMS: usize = 1 << 19;

/// The caller's storage, with an entry for each row. Sums and counts continue from what they hold.
pub struct Totals<'a> {
    /// Rows by outputs, in the forest's unit. It has no columns when only winners are wanted.
    pub sums: ArrayViewMut2<'a, f64>,
    /// The trees that have scored each row.
    pub counts: &'a mut [i32],
    /// The total mass of those trees' leaves, which divides the sums. Without weights, it is the count.
    pub masses: &'a mut [f64],
    /// The winning class from 1, or 0.
    pub winners: &'a mut [i32],
}

#[derive(Clone, Copy)]
pub struct Scoring<'a> {
    /// With bags, a tree scores only the rows that it has not seen.
    pub bags: Option<OutOfBag<'a>>,
    /// For each tree, the leaves of the rows that it scores, if known.
    pub leaf_ids: Option<&'a [&'a [i32]]>,
    /// With a response, the running error is kept.
    pub response: Option<&'a Response>,
    pub argmax: Argmax<'a>,
    /// The trees that the totals hold already.
    pub trees_before: usize,
}

/// After each tree (rows) and for each class (columns): the total loss, and the weight scored so far.
pub struct Curves {
    pub losses: Array2<f64>,
    pub scored: Array2<f64>,
    /// Whether new rows are known to have no missing values, which spares the caller a search.
    pub complete: bool,
}

impl Forest<'_> {
    pub fn tally(
        &self,
        table: &Table,
        scoring: Scoring,
        totals: Totals,
        monitor: &Monitor,
    ) -> Result<Curves> {
        monitor.announce(table.rows() * self.trees());
        match scoring.response.and_then(Response::paired) {
            Some(lifetimes) => self.tally_in_stages(table, (scoring, lifetimes), totals, monitor),
            None => self.tally_blocks(table, scoring, totals, monitor),
        }
    }

    /// A concordance takes n log n, so it is found only after 1, 2, 3, 4, 6, 8, 12 ... trees and
    /// after the last. The other losses are NaN.
    fn tally_in_stages(
        &self,
        table: &Table,
        (scoring, lifetimes): (Scoring, &Lifetimes),
        totals: Totals,
        monitor: &Monitor,
    ) -> Result<Curves> {
        let is_stage = |end: &usize| {
            let all = end + scoring.trees_before;
            *end == self.trees() || all >> all.trailing_zeros() <= 3
        };
        let (Totals { mut sums, counts, masses, winners }, mut complete) = (totals, false);
        let (mut start, mut stages) = (0, Vec::new());
        for end in (1..=self.trees()).filter(is_stage) {
            let stage = Scoring {
                bags: scoring.bags.map(|bags| bags.starting_at(start)),
                leaf_ids: scoring.leaf_ids.map(|all| &all[start..]),
                response: None,
                ..scoring
            };
            let totals = Totals { sums: sums.view_mut(), counts, masses, winners };
            complete = self.slice(start..end).tally_blocks(table, stage, totals, monitor)?.complete;
            let means = sums.iter().zip(&*masses).map(|(sum, mass)| sum / mass);
            stages.push((end - 1, means.collect::<Vec<f64>>()));
            start = end;
        }
        let risk_sets = lifetimes.all_risk_sets();
        let score = |(tree, risks): (usize, Vec<f64>)| {
            monitor.check().map(|()| (tree, 1.0 - risk_sets.concordance(&risks)))
        };
        let mut losses = Array2::from_elem((self.trees(), 1), f64::NAN);
        let found: Vec<_> =
            stages.into_par_iter().with_max_len(1).map(score).collect::<Result<_>>()?;
        found.into_iter().for_each(|(tree, loss)| losses[(tree, 0)] = loss);
        Ok(Curves { losses, scored: Array2::ones((self.trees(), 1)), complete })
    }

    fn tally_blocks(
        &self,
        table: &Table,
        scoring: Scoring,
        mut totals: Totals,
        monitor: &Monitor,
    ) -> Result<Curves> {
        let outputs = self.task.outputs();
        let arrived = if scoring.bags.is_none() { self.route_few(table)? } else { None };
        let arrived: Option<Vec<_>> =
            arrived.as_ref().map(|all| all.chunks(table.rows()).collect());
        let scoring = Scoring { leaf_ids: scoring.leaf_ids.or(arrived.as_deref()), ..scoring };
        let selection = match scoring.leaf_ids {
            Some(_) => Selection::new(&vec![false; table.width()]),
            None => self.select_for_routing(table)?,
        };
        let size = self.block_rows(table.rows(), selection.vars.len().max(1))?;
        let sums = totals.sums.axis_chunks_iter_mut(Axis(0), size).into_par_iter();
        let parts = (
            sums,
            totals.counts.par_chunks_mut(size),
            totals.masses.par_chunks_mut(size),
            totals.winners.par_chunks_mut(size),
        )
            .into_par_iter();
        let scratch: ScratchPool<(Buffer, Router)> = ScratchPool::new();
        let parts =
            parts.enumerate().with_max_len(1).map(|(index, (sums, counts, masses, winners))| {
                let rows = index * size..index * size + counts.len();
                scratch.with(Default::default, |(values, router)| {
                    let tile = Tile::new(table.slice(rows.clone()), &selection, values)?;
                    let totals = Totals { sums, counts, masses, winners };
                    Block::new(self, &tile, rows, scoring, totals).run(self, router, monitor)
                })
            });
        let shape = (scoring.response.map_or(0, |_| self.trees()), outputs);
        let unread = selection.others.par_chunks(SCANNED_CELLS_PER_JOB / (table.rows() + 1) + 1);
        let complete = scoring.bags.is_none() && !unread.any(|vars| table.has_missing(vars));
        let mut curves =
            Curves { losses: Array2::zeros(shape), scored: Array2::zeros(shape), complete };
        for part in parts.collect::<Result<Vec<Curves>>>()? {
            curves.complete &= part.complete;
            curves.scored += &part.scored;
            for (column, losses) in part.losses.columns().into_iter().enumerate() {
                curves.losses.column_mut(column % outputs).scaled_add(1.0, &losses);
            }
        }
        Ok(curves)
    }

    /// Larger blocks keep their rows in groups further down a large tree, and read a wide table in
    /// longer runs. Smaller ones stay in cache.
    pub(super) fn block_rows(&self, rows: usize, vars: usize) -> Result<usize> {
        let roomy = (CACHED_CELLS / vars).max(LONG_RUN).max(self.tree(0)?.nodes() / 2);
        let most =
            MOST_BLOCK_ROWS.min(MOST_BLOCK_SUMS / self.task.outputs()).min(MOST_BLOCK_CELLS / vars);
        let blocks = rows.div_ceil(roomy.min(most).max(CHUNK)).max(1);
        let blocks = blocks.next_multiple_of(rayon::current_num_threads());
        Ok(rows.div_ceil(blocks).max(1).next_multiple_of(CHUNK))
    }
}
