//! Partial dependence (Friedman, 2001), and the curves of single rows behind it (Goldstein and
//! others, 2015). Each leaf adds to runs of the grid's points.

use crate::data::{Selection, Tile};
use crate::model::total_at;
use crate::simd::Buffer;
use crate::traverse::GridWalk;
use crate::{Forest, Monitor, Result, Table, ensure_memory};
use ndarray::{Array2, ArrayViewMut3, Axis};
use rayon::prelude::*;
use std::ops::Range;

const MOST_BLOCK_ROWS: usize = 1 << 15;
const MOST_BLOCK_VALUES: usize = 1 << 22;
const MOST_BLOCK_SUMS: usize = 1 << 19;
/// Each job keeps a total for each point.
const MOST_JOBS: usize = 64;

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub var: usize,
    /// Sorted values, or level codes.
    pub points: &'a [f64],
}

/// Totals at the points of a grid, which take amounts for whole runs of points. A run is split into
/// aligned parts whose lengths are powers of two. Nothing is subtracted, so an amount, however
/// large, leaves no trace outside its run.
struct RunTotals {
    points: usize,
    /// The nodes of a binary tree over the points, each with `width` totals.
    nodes: Vec<f64>,
    width: usize,
}

impl RunTotals {
    fn new(points: usize, width: usize) -> Result<Self> {
        ensure_memory(2.0 * points as f64 * width as f64 * size_of::<f64>() as f64)?;
        Ok(Self { points, nodes: vec![0.0; 2 * points * width], width })
    }

    /// Lets `add` see the totals of each part of the runs.
    #[inline(always)]
    fn add(&mut self, runs: &[Range<usize>], mut add: impl FnMut(&mut [f64])) {
        for run in runs {
            let (mut start, mut end) = (run.start + self.points, run.end + self.points);
            if run.len() == self.points {
                (start, end) = (1, 2);
            }
            while start < end {
                for node in [(start % 2 == 1).then_some(start), (end % 2 == 1).then(|| end - 1)]
                    .into_iter()
                    .flatten()
                {
                    add(&mut self.nodes[node * self.width..][..self.width]);
                }
                (start, end) = (start.div_ceil(2), end / 2);
            }
        }
    }

    /// The totals, point after point.
    fn finish(mut self) -> Vec<f64> {
        for node in 2..2 * self.points {
            let (above, own) = self.nodes.split_at_mut(node * self.width);
            let parent = &above[node / 2 * self.width..][..self.width];
            own.iter_mut().zip(parent).for_each(|(own, parent)| *own += parent);
        }
        self.nodes.split_off(self.points * self.width)
    }
}

/// Points by outputs: the mean prediction over the rows, with the variable set to each point.
pub fn mean_curves(
    forest: &Forest,
    table: &Table,
    (grid, weights): (Grid, &[f64]),
    monitor: &Monitor,
) -> Result<Array2<f64>> {
    let (outputs, per_unit) = (forest.task.outputs(), forest.unit.recip());
    let shape = (grid.points.len(), outputs);
    let total_weight: f64 = weights.iter().sum();
    if forest.is_weighted {
        let totals = sum_over_rows(forest, table, (grid, weights), monitor, |total| total)?;
        let scale = forest.unit / (total_weight * forest.trees() as f64);
        return Ok(Array2::from_shape_vec(shape, totals).expect("the sizes agree") * scale);
    }
    // Without masses, a mean is linear in the leaves, so their rows can be pooled.
    let totals = total_blocks(forest, table, MOST_BLOCK_ROWS, monitor, |tile, block| {
        let groups = forest.in_groups(MOST_JOBS, |group| {
            let mut walk = GridWalk::new(tile, grid.var, grid.points);
            let (mut totals, weights) =
                (RunTotals::new(shape.0, outputs)?, &weights[block.clone()]);
            for index in group {
                let tree = forest.tree(index)?;
                walk.run(tree, monitor, |leaf, rows, runs| {
                    let weight: f64 = rows.iter().map(|&row| weights[row as usize]).sum();
                    tree.each_output(leaf, |output, amount| {
                        totals.add(runs, |totals| totals[output] += amount * per_unit * weight);
                    })
                })?;
            }
            Ok(totals.finish())
        })?;
        Ok((0..shape.0 * outputs).map(|at| total_at(&groups, at)).collect())
    })?;
    let weight = total_weight * forest.trees() as f64;
    let mean = |(point, output)| total_at(&totals, point * outputs + output) / weight * forest.unit;
    Ok(Array2::from_shape_fn(shape, mean))
}

/// At each point: the mean over the rows of a class's log share of the votes, less the mean of that
/// over all classes.
pub fn mean_log_shares(
    forest: &Forest,
    table: &Table,
    (grid, weights): (Grid, &[f64]),
    class: usize,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let (classes, trees) = (forest.task.outputs(), forest.trees() as f64);
    let log_share = |votes: f64| (votes / trees).max(f64::EPSILON).ln();
    // Most totals are whole numbers, and looking those up is quicker than a logarithm.
    let known: Vec<f64> = (0..=forest.trees()).map(|votes| log_share(votes as f64)).collect();
    let look_up = |votes: f64| match known.get(votes as u32 as usize) {
        Some(&known) if f64::from(votes as u32) == votes => known,
        _ => log_share(votes),
    };
    let totals = sum_over_rows(forest, table, (grid, weights), monitor, look_up)?;
    let weight: f64 = weights.iter().sum();
    let centre = |all: &[f64]| (all[class] - all.iter().sum::<f64>() / classes as f64) / weight;
    Ok(totals.chunks_exact(classes).map(centre).collect())
}

/// By point, then output: the weighted sum over the rows of `transform` of each row's total.
fn sum_over_rows(
    forest: &Forest,
    table: &Table,
    (grid, weights): (Grid, &[f64]),
    monitor: &Monitor,
    transform: impl Fn(f64) -> f64 + Sync,
) -> Result<Vec<f64>> {
    let sums =
        total_blocks(forest, table, block_rows(forest, table, grid), monitor, |tile, block| {
            let (totals, weights) = (row_totals(forest, tile, grid, monitor)?, &weights[block]);
            let sum_rows = |totals: &[f64]| {
                totals
                    .iter()
                    .zip(weights)
                    .map(|(&total, weight)| weight * transform(total))
                    .sum::<f64>()
            };
            Ok(totals.chunks_exact(weights.len()).map(sum_rows).collect())
        })?;
    Ok((0..grid.points.len() * forest.task.outputs()).map(|index| total_at(&sums, index)).collect())
}

/// Fills rows by points by outputs with each row's own predictions.
pub fn row_curves(
    forest: &Forest,
    table: &Table,
    grid: Grid,
    mut out: ArrayViewMut3<f64>,
    monitor: &Monitor,
) -> Result<()> {
    let (selection, outputs) = (forest.select_vars(table)?, forest.task.outputs());
    let size = fitting(block_rows(forest, table, grid), &selection);
    monitor.announce(table.rows() * forest.trees());
    let blocks = out.axis_chunks_iter_mut(Axis(0), size).into_par_iter().enumerate();
    blocks.try_for_each_init(Buffer::default, |values, (index, mut out)| {
        let len = out.len_of(Axis(0));
        let tile = Tile::new(table.slice(index * size..index * size + len), &selection, values)?;
        let totals = row_totals(forest, &tile, grid, monitor)?;
        out.indexed_iter_mut().for_each(|((row, point, output), value)| {
            let total = totals[(point * outputs + output) * len + row];
            *value = total / forest.trees() as f64 * forest.unit;
        });
        Ok(())
    })
}

/// The sums over the trees, by point, then output, then row. Masses are scaled to a mean of 1.
fn row_totals(forest: &Forest, tile: &Tile, grid: Grid, monitor: &Monitor) -> Result<Vec<f64>> {
    let (len, scaling) = (tile.table.rows(), forest.get_term_scaling());
    let mut totals = RunTotals::new(grid.points.len(), forest.count_terms() * len)?;
    let mut walk = GridWalk::new(tile, grid.var, grid.points);
    for index in 0..forest.trees() {
        let tree = forest.tree(index)?;
        walk.run(tree, monitor, |leaf, rows, runs| {
            tree.visit_terms(leaf, scaling, |term, amount| {
                totals.add(runs, |totals| {
                    let totals = &mut totals[term * len..];
                    rows.iter().for_each(|&row| totals[row as usize] += amount);
                });
            })
        })?;
    }
    let totals = totals.finish();
    if !forest.is_weighted {
        return Ok(totals);
    }
    let points = totals.chunks_exact(forest.count_terms() * len).flat_map(|terms| {
        let (sums, masses) = terms.split_at(forest.task.outputs() * len);
        sums.iter().zip(masses.iter().cycle()).map(|(sum, mass)| sum / mass * forest.trees() as f64)
    });
    Ok(points.collect())
}

/// The rows of a block in which each has totals of its own.
fn block_rows(forest: &Forest, table: &Table, grid: Grid) -> usize {
    let sums = (2 * grid.points.len() * forest.count_terms()).max(1);
    MOST_BLOCK_ROWS.min(MOST_BLOCK_SUMS / sums).min(table.rows().div_ceil(2))
}

fn fitting(rows: usize, selection: &Selection) -> usize {
    rows.min(MOST_BLOCK_VALUES / selection.vars.len().max(1)).max(1)
}

/// Runs `total` on blocks of at most so many rows. Returns partial sums of its results, in groups
/// that do not depend on the threads.
fn total_blocks(
    forest: &Forest,
    table: &Table,
    most: usize,
    monitor: &Monitor,
    total: impl Fn(&Tile, Range<usize>) -> Result<Vec<f64>> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let selection = forest.select_vars(table)?;
    let blocks = table.rows().div_ceil(fitting(most, &selection));
    let (size, jobs) = (table.rows().div_ceil(blocks.max(1)), blocks.min(MOST_JOBS));
    monitor.announce(table.rows() * forest.trees());
    let job = |first: usize| {
        let (mut totals, mut values) = (Vec::new(), Buffer::default());
        for start in (first * size..table.rows()).step_by(jobs * size) {
            let rows = start..table.rows().min(start + size);
            let more =
                total(&Tile::new(table.slice(rows.clone()), &selection, &mut values)?, rows)?;
            totals.resize(more.len(), 0.0);
            totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
        }
        Ok(totals)
    };
    (0..jobs).into_par_iter().map(job).collect()
}
