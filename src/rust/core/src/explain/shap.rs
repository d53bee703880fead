//! Exact Shapley values, with absent variables averaged out by the weight in each node.
//!
//! In a weighted forest, each tree's values count by the mass of the row's leaf, as its prediction
//! does.

use super::shap_lanes::Totals;
use super::shap_path::Path;
use super::sized_tree::SizedTree;
use crate::memory_budget::run_within_memory;
use crate::model::total_at;
use crate::simd::dispatch;
use crate::{Forest, Monitor, Result, Table};
use ndarray::{ArrayViewMut2, ArrayViewMut3, Axis};
use rayon::prelude::*;

/// Every row visits every node, so rows go side by side: in a table of few, and in any other.
const NARROW: usize = 8;
const WIDE: usize = 32;
/// Where blocks of rows are fewer, trees are shared out as well.
const FEWEST_JOBS: usize = 16;

/// Fills rows by variables by outputs, and returns the baseline of each output: the mean prediction
/// over the trees' own draws.
pub fn shap(
    forest: &Forest,
    table: &Table,
    out: ArrayViewMut3<f64>,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    monitor.announce(table.rows() * forest.trees());
    match table.rows() {
        0 => fill_block::<1>(forest, table, 1, out, monitor),
        1 => fill_blocks::<1>(forest, table, out, monitor),
        rows if rows <= 2 * NARROW => fill_blocks::<NARROW>(forest, table, out, monitor),
        _ => fill_blocks::<WIDE>(forest, table, out, monitor),
    }
}

fn fill_blocks<const ROWS: usize>(
    forest: &Forest,
    table: &Table,
    mut out: ArrayViewMut3<f64>,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let values = table.width() * forest.task.outputs() * Totals::<ROWS>::WIDTH;
    // Each group of trees has totals of its own, which pays only if those are small beside it.
    let groups =
        (FEWEST_JOBS / table.rows().div_ceil(ROWS)).min(forest.bytes.len() / (2 * values)).max(1);
    let task_count = table.rows().div_ceil(ROWS) * groups;
    // A block keeps the totals of all its groups until the last one finishes.
    let count_bytes = |thread_count: usize| {
        task_count.min(thread_count * groups) as f64 * (values * size_of::<f64>()) as f64
    };
    run_within_memory(0.0, count_bytes, || {
        let blocks =
            out.axis_chunks_iter_mut(Axis(0), ROWS).into_par_iter().enumerate().with_max_len(1);
        let baselines = blocks.map(|(block, out)| {
            let rows = table.slice(block * ROWS..block * ROWS + out.len_of(Axis(0)));
            fill_block::<ROWS>(forest, &rows, groups, out, monitor)
        });
        // Every block finds the same baseline.
        baselines.try_reduce_with(|first, _| Ok(first)).expect("there are rows")
    })
}

fn fill_block<const ROWS: usize>(
    forest: &Forest,
    rows: &Table,
    groups: usize,
    mut out: ArrayViewMut3<f64>,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let (outputs, free) = (forest.task.outputs(), forest.task.free_outputs());
    // Each row has the total of its masses, and of the trees' means times those. One more entry
    // has the same for the trees' mean masses, which gives the baseline.
    let (stride, row_count) = (outputs + 1, rows.rows());
    let totals = forest.in_groups(groups, |group| {
        let (mut path, mut sums) =
            (Path::<ROWS>::new(free, rows), vec![0.0; (row_count + 1) * stride]);
        for index in group {
            let (tree, mut masses) =
                (SizedTree::new(forest.tree(index)?, forest.unit.recip())?, [1.0; ROWS]);
            for (row, mass) in
                masses[..row_count].iter_mut().enumerate().take_while(|_| forest.is_weighted)
            {
                *mass = tree.tree.mass(tree.tree.find_leaf(rows, row)?)?;
            }
            for (sums, mass) in sums
                .chunks_exact_mut(stride)
                .zip(masses[..row_count].iter().chain([&tree.mean_mass]))
            {
                sums.iter_mut()
                    .zip(tree.means.iter().chain(&[1.0]))
                    .for_each(|(sum, mean)| *sum += mean * mass);
            }
            dispatch!(simd => path.add_tree(simd, (&tree, &masses), monitor))?;
            monitor.advance(row_count)?;
        }
        Ok((path.values, sums))
    })?;
    let (values, sums): (Vec<_>, Vec<_>) = totals.into_iter().unzip();
    let masses: Vec<f64> =
        (0..=row_count).map(|row| total_at(&sums, row * stride + outputs)).collect();
    let get_means = |row: usize| {
        let get_mean = |output| total_at(&sums, row * stride + output) / masses[row] * forest.unit;
        Vec::from_iter((0..outputs).map(get_mean))
    };
    out.indexed_iter_mut().for_each(|((row, var, output), value)| {
        let total: f64 =
            values.iter().map(|values| values.of_row(var * free + output % free, row)).sum();
        // What one of two classes gains, the other loses.
        *value = if output < free { total } else { -total } / masses[row] * forest.unit
    });
    let baseline = get_means(row_count);
    for (row, values) in out.outer_iter_mut().enumerate().take_while(|_| forest.is_weighted) {
        shift_baseline(values, &get_means(row), &baseline);
    }
    Ok(baseline)
}

/// A row's masses give the trees' means a slightly different average than the `baseline`. This
/// shares the difference among the variables by the size of their values, so that all rows have one
/// baseline and an unused variable still gets zero. `values` is variables by outputs.
fn shift_baseline(mut values: ArrayViewMut2<f64>, row_baseline: &[f64], baseline: &[f64]) {
    let total: f64 = values.iter().map(|value| value.abs()).sum();
    let even_fraction = (values.nrows() as f64).recip();
    for mut values in values.rows_mut() {
        let size: f64 = values.iter().map(|value| value.abs()).sum();
        let fraction = if total > 0.0 { size / total } else { even_fraction };
        for (output, value) in values.iter_mut().enumerate() {
            *value += fraction * (row_baseline[output] - baseline[output]);
        }
    }
}
