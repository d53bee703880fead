//! Survival curves and their summaries. No curve is stored: each is computed from its row's leaves.

use super::product_limit::PooledRiskSets;
use crate::data::{Selection, Tile};
use crate::memory_budget::run_within_memory;
use crate::model::{Link, Tree};
use crate::sample::OutOfBag;
use crate::scratch::ScratchPool;
use crate::simd::Buffer;
use crate::traverse::Router;
use crate::{Forest, Monitor, Result, Table};
use ndarray::{ArrayViewMut1, ArrayViewMut2, Axis};
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::Range;

/// Bounds the leaf ids that a thread holds.
const MAX_BLOCK_LEAVES: usize = 1 << 22;
/// A row's leaves are prefetched this many trees ahead.
const PREFETCH_DISTANCE: usize = 8;
/// Allows for rounding in a product that is one half.
const MEDIAN_SURVIVAL: f64 = 0.5 + 1e-12;

/// What to compute from each row's hazard. Times are sorted, and in the data's own unit.
#[derive(Clone, Copy)]
pub enum CurveQuery<'a> {
    /// The Nelson-Aalen cumulative hazard at each time.
    Hazard(&'a [f64]),
    /// The product-limit probability of survival at each time.
    Survival(&'a [f64]),
    /// The first time at which survival is at most a half, or NaN.
    Median,
    /// The area under the survival curve from zero to each time.
    RestrictedMean(&'a [f64]),
}

/// The rows to predict.
#[derive(Clone, Copy)]
pub enum CurveRows<'a> {
    New(&'a Table<'a>),
    /// The training rows, with the leaves that they reach in each tree that has not seen them.
    OutOfBag(OutOfBag<'a>, &'a [&'a [i32]]),
}

#[derive(Default)]
struct LeafFinder {
    values: Buffer,
    router: Router,
    rows: Vec<u32>,
    /// By row, then tree. The default link is no leaf, and marks a tree that has seen the row.
    leaves: Vec<u32>,
}

impl Forest<'_> {
    /// Fills a row of `out` for each of the `rows`. `times` are the distinct event times of
    /// training. Out of bag, a row is NaN if no tree has left it out.
    pub fn predict_curves(
        &self,
        rows: CurveRows,
        (times, query): (&[f64], CurveQuery),
        mut out: ArrayViewMut2<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        let selection = match rows {
            CurveRows::New(table) => self.select_for_routing(table)?,
            CurveRows::OutOfBag(..) => Selection::new(&[]),
        };
        let trees = self.all_trees()?;
        let size = self.block_rows(out.nrows(), selection.vars.len().max(1))?;
        let size = size.min((MAX_BLOCK_LEAVES / trees.len()).max(1));
        let thread_bytes =
            size * trees.len() * size_of::<Link>() + times.len() * PooledRiskSets::BYTES_PER_TIME;
        let block_count = out.nrows().div_ceil(size);
        let count_bytes = |threads: usize| (thread_bytes * threads.min(block_count)) as f64;
        monitor.announce(out.nrows());
        let scratch = ScratchPool::new();
        let new_scratch = || (LeafFinder::default(), PooledRiskSets::new(times.len(), trees.len()));
        let blocks = out.axis_chunks_iter_mut(Axis(0), size).into_par_iter().enumerate();
        let fill_block = |(index, mut out): (usize, ArrayViewMut2<f64>)| {
            scratch.with(new_scratch, |(finder, pool)| {
                let block = index * size..index * size + out.nrows();
                finder.find_leaves(&trees, (rows, &selection), block, monitor)?;
                // Large leaves are costly to read, but then many rows reach the same ones.
                let mut first_rows = HashMap::new();
                for (row, leaves) in finder.leaves.chunks_exact(trees.len()).enumerate() {
                    let first = *first_rows.entry(leaves).or_insert(row);
                    if first < row {
                        (0..out.ncols())
                            .for_each(|column| out[(row, column)] = out[(first, column)]);
                    } else if pool_leaves(pool, &trees, leaves)? {
                        let get_time = |(time, hazard)| (times[time as usize - 1], hazard);
                        evaluate_query(pool.take_hazards().map(get_time), query, out.row_mut(row));
                    } else {
                        out.row_mut(row).fill(f64::NAN);
                    }
                    monitor.advance(1)?;
                }
                Ok(())
            })
        };
        run_within_memory(0.0, count_bytes, || blocks.with_max_len(1).try_for_each(fill_block))
    }
}

/// Returns whether the row has a leaf in any tree.
fn pool_leaves(pool: &mut PooledRiskSets, trees: &[Tree], leaves: &[u32]) -> Result<bool> {
    let mut has_leaf = false;
    for (index, (&tree, &leaf)) in trees.iter().zip(leaves).enumerate() {
        if let Some(&next) = leaves.get(index + PREFETCH_DISTANCE) {
            trees[index + PREFETCH_DISTANCE].prefetch(Link(next));
            trees[index + PREFETCH_DISTANCE].prefetch(Link(next.wrapping_add(56)));
        }
        if Link(leaf).is_leaf() {
            pool.add_leaf(index, tree, Link(leaf))?;
            has_leaf = true;
        }
    }
    Ok(has_leaf)
}

/// `hazards` has each event time, earliest first, with the hazard there.
fn evaluate_query(
    mut hazards: impl Iterator<Item = (f64, f64)>,
    query: CurveQuery,
    mut out: ArrayViewMut1<f64>,
) {
    let (mut survival, mut cumulative, mut area, mut last_time) = (1.0, 0.0, 0.0, 0.0);
    let (CurveQuery::Hazard(ends) | CurveQuery::Survival(ends) | CurveQuery::RestrictedMean(ends)) =
        query
    else {
        let median = hazards.find(|(_, hazard)| {
            survival *= 1.0 - hazard;
            survival <= MEDIAN_SURVIVAL
        });
        return out.fill(median.map_or(f64::NAN, |step| step.0));
    };
    let mut hazards = hazards.peekable();
    for (out, &end) in out.into_iter().zip(ends) {
        while let Some((time, hazard)) = hazards.next_if(|step| step.0 <= end) {
            (area, last_time) = (area + survival * (time - last_time), time);
            (survival, cumulative) = (survival * (1.0 - hazard), cumulative + hazard);
        }
        *out = match query {
            CurveQuery::Hazard(_) => cumulative,
            CurveQuery::Survival(_) => survival,
            // An infinite end adds no area once the curve is at zero.
            _ if survival == 0.0 => area,
            _ => area + survival * (end - last_time),
        };
    }
}

impl LeafFinder {
    fn find_leaves(
        &mut self,
        trees: &[Tree],
        (rows, selection): (CurveRows, &Selection),
        block: Range<usize>,
        monitor: &Monitor,
    ) -> Result<()> {
        self.leaves.clear();
        self.leaves.resize(block.len() * trees.len(), Link::default().0);
        let leaves = &mut self.leaves[..];
        let mut set_leaf =
            |row: u32, tree: usize, leaf| leaves[row as usize * trees.len() + tree] = leaf;
        match rows {
            CurveRows::New(table) => {
                let tile = Tile::new(table.slice(block.clone()), selection, &mut self.values)?;
                OutOfBag::list(None, 0, block, &mut self.rows);
                for (index, &tree) in trees.iter().enumerate() {
                    monitor.check()?;
                    let arrived = self.router.route(tree, &tile, &self.rows)?;
                    arrived.iter().for_each(|(row, leaf)| set_leaf(row, index, leaf.0));
                }
            }
            CurveRows::OutOfBag(bags, ids) => {
                for (index, ids) in ids.iter().enumerate() {
                    OutOfBag::list(Some(bags), index, block.clone(), &mut self.rows);
                    let ids = &ids[bags.count_within(index, 0..block.start)..];
                    self.rows
                        .iter()
                        .zip(ids)
                        .for_each(|(&row, &id)| set_leaf(row, index, id as u32));
                }
            }
        }
        Ok(())
    }
}
