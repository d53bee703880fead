//! What trees say about the variables that they use, and the totals over a forest.

use crate::{Error, Result};
use ndarray::{ArrayView2, ArrayViewMut2};

/// Fills a column for each variable of a tree: its gain, its increases in loss, and their squares.
pub fn write_importance(gains: &[(u32, f64)], increases: &[f64], columns: &mut [f64]) {
    let count = increases.len() / gains.len().max(1);
    for (index, (column, gain)) in columns.chunks_exact_mut(1 + 2 * count).zip(gains).enumerate() {
        column[0] = gain.1;
        for (at, &increase) in (1..).zip(&increases[index * count..][..count]) {
            (column[at], column[at + count]) = (increase, increase * increase);
        }
    }
}

/// Adds each column of `sums`, in order, to the row of `totals` that its variable has.
pub fn total_importance(
    vars: &[u32],
    sums: ArrayView2<f64>,
    mut totals: ArrayViewMut2<f64>,
) -> Result<()> {
    totals.fill(0.0);
    for (&var, column) in vars.iter().zip(sums.columns()) {
        for (index, value) in column.iter().enumerate() {
            *totals.get_mut((var as usize, index)).ok_or(Error::Damaged)? += value;
        }
    }
    Ok(())
}
