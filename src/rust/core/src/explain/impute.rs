//! Fills missing values from the rows that are near in the forest, without a proximity matrix.

use super::neighbours::{Meetings, Neighbours};
use crate::sample::OutOfBag;
use crate::{Column, Monitor, Result, Table};
use ndarray::ArrayView2;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A value for each missing cell, column by column: the mean of the known values weighted by
/// proximity, or the level with the largest mean proximity. It is NaN if no near row has a value.
pub fn impute(
    table: &Table,
    leaves: ArrayView2<i32>,
    bags: Option<OutOfBag>,
    monitor: &Monitor,
) -> Result<Vec<Vec<f64>>> {
    let (neighbours, columns) = (Neighbours::new(leaves, bags, monitor)?, table.columns());
    let level_sizes: Vec<Vec<f64>> = columns
        .iter()
        .zip(table.levels())
        .map(|(column, &levels)| count_levels(*column, levels))
        .collect();
    monitor.announce(table.rows());
    let fill_row = |(meetings, near): &mut (Meetings, Vec<(usize, f64)>), row: usize| {
        let mut gaps = (0..columns.len()).filter(|&var| columns[var].get(row).is_nan()).peekable();
        near.clear();
        if gaps.peek().is_some() {
            neighbours.visit(row, leaves.row(row), meetings, |other, share| {
                // A branch here could not be predicted.
                near.push((other, share));
                near.truncate(near.len() - usize::from(share == 0.0));
            });
        }
        let fill = |var: usize| {
            let known = near
                .iter()
                .map(|&(other, share)| (columns[var].get(other), share))
                .filter(|(x, _)| !x.is_nan());
            (
                var,
                if level_sizes[var].is_empty() {
                    weighted_mean(known)
                } else {
                    nearest_level(known, &level_sizes[var])
                },
            )
        };
        monitor.advance(1).map(|()| gaps.map(fill).collect())
    };
    let rows: Vec<Vec<(usize, f64)>> = (0..table.rows())
        .into_par_iter()
        .map_init(Default::default, fill_row)
        .collect::<Result<_>>()?;
    let mut filled = vec![Vec::new(); columns.len()];
    rows.into_iter().flatten().for_each(|(var, value)| filled[var].push(value));
    Ok(filled)
}

/// The rows with each code, for a nominal column.
fn count_levels(column: Column, levels: u32) -> Vec<f64> {
    let mut sizes = vec![0.0; if levels > 0 { levels as usize + 1 } else { 0 }];
    (0..column.rows())
        .filter(|_| levels > 0)
        .for_each(|row| sizes[column.get(row) as usize] += 1.0);
    sizes
}

fn weighted_mean(known: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let total: f64 = known.clone().map(|(_, share)| share).sum();
    known.map(|(x, share)| x * (share / total)).reduce(|a, b| a + b).unwrap_or(f64::NAN)
}

fn nearest_level(known: impl Iterator<Item = (f64, f64)>, sizes: &[f64]) -> f64 {
    let mut means: BTreeMap<usize, f64> = BTreeMap::new();
    known.for_each(|(code, share)| {
        *means.entry(code as usize).or_default() += share / sizes[code as usize]
    });
    means.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(f64::NAN, |(code, _)| code as f64)
}
