//! Matrices of proximities.

use super::neighbours::{Meetings, Neighbours};
use super::row_sets::RowSets;
use crate::sample::OutOfBag;
use crate::{Error, Monitor, Result};
use ndarray::{ArrayView2, ArrayViewMut2, Axis, Zip};
use rayon::prelude::*;

/// The rows of a matrix that one thread adds up.
const STRIP: usize = 512;

/// The proximity of the first `out.nrows()` rows of `leaves` to all of them.
pub fn proximity(
    leaves: ArrayView2<i32>,
    bags: Option<OutOfBag>,
    mut out: ArrayViewMut2<f64>,
    monitor: &Monitor,
) -> Result<()> {
    let neighbours = Neighbours::new(leaves.split_at(Axis(0), out.nrows()).0, bags, monitor)?;
    monitor.announce(out.ncols());
    let columns = out.axis_iter_mut(Axis(1)).into_par_iter().enumerate();
    columns.try_for_each_init(Meetings::default, |meetings, (row, mut column)| {
        let column = column.as_slice_mut().expect("columns are contiguous");
        column.fill(0.0);
        neighbours.visit(row, leaves.row(row), meetings, |other, share| column[other] = share);
        if let Some(itself) = column.get_mut(row) {
            *itself = 1.0;
        }
        monitor.advance(1)
    })
}

/// The trees of a forest that score a pair of rows.
#[derive(Clone, Copy)]
pub enum ScoringTrees<'a> {
    All,
    OutOfBag(OutOfBag<'a>),
    /// The bags are lost, so their expected number follows from each row's times out of bag.
    Expected(&'a [f64]),
}

/// The proximity in several forests together, from each one's matrix, trees and scoring.
pub fn join_proximities(
    forests: &[(ArrayView2<f64>, usize, ScoringTrees)],
    mut out: ArrayViewMut2<f64>,
    monitor: &Monitor,
) -> Result<()> {
    let (rows, all_rows, mut absences) = (out.nrows(), out.nrows().max(out.ncols()), Vec::new());
    for &(matrix, trees, scoring) in forests {
        let short = matches!(scoring, ScoringTrees::Expected(times) if times.len() < all_rows);
        (matrix.dim() == out.dim() && !short).ok_or(Error::Damaged)?;
        absences.push(match scoring {
            ScoringTrees::OutOfBag(bags) => {
                Some(RowSets::absences(bags, (all_rows, trees), monitor)?)
            }
            _ => None,
        });
    }
    out.axis_iter_mut(Axis(1)).into_par_iter().enumerate().try_for_each(|(row, mut column)| {
        let mut totals = vec![0.0; rows];
        column.fill(0.0);
        for (&(matrix, trees, scoring), absences) in forests.iter().zip(&absences) {
            let mut shared = vec![0; rows];
            absences.iter().for_each(|sets| sets.add_shared(sets.of_row(row), &mut shared));
            Zip::indexed(&mut column).and(&mut totals).and(matrix.column(row)).for_each(
                |other, meetings, total, share| {
                    let weight = match scoring {
                        ScoringTrees::All => trees as f64,
                        ScoringTrees::OutOfBag(_) => f64::from(shared[other]),
                        ScoringTrees::Expected(times) => times[row] * times[other] / trees as f64,
                    };
                    (*meetings, *total) = (*meetings + share * weight, *total + weight);
                },
            );
        }
        Zip::from(&mut column).and(&totals).for_each(|share, total| *share /= total.max(1.0));
        if let Some(itself) = column.get_mut(row) {
            *itself = 1.0;
        }
        monitor.check()
    })
}

/// Each row's sum of squared proximities to the rows of its own class.
pub fn squared_proximity(
    proximity: ArrayView2<f64>,
    classes: &[u32],
    out: &mut [f64],
    monitor: &Monitor,
) -> Result<()> {
    let strips = proximity.axis_chunks_iter(Axis(0), STRIP).into_par_iter();
    strips.zip(classes.par_chunks(STRIP)).zip(out.par_chunks_mut(STRIP)).try_for_each(
        |((strip, own), sums)| {
            sums.fill(0.0);
            for (column, class) in strip.columns().into_iter().zip(classes) {
                Zip::from(&mut *sums).and(own).and(column).for_each(|sum, own, share| {
                    *sum += if own == class { share * share } else { 0.0 }
                });
            }
            monitor.check()
        },
    )
}

/// For each column of a proximity matrix, the rows (from 1) with the largest values, ties in order.
pub fn nearest_rows(
    proximity: ArrayView2<f64>,
    mut out: ArrayViewMut2<i32>,
    monitor: &Monitor,
) -> Result<()> {
    let columns = proximity.axis_iter(Axis(1)).into_par_iter().zip(out.axis_iter_mut(Axis(1)));
    columns.try_for_each(|(column, nearest)| {
        let mut rows: Vec<(f64, i32)> = column.iter().copied().zip(1..).collect();
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        nearest.into_iter().zip(rows).for_each(|(cell, (_, row))| *cell = row);
        monitor.check()
    })
}
