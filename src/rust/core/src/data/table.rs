//! Borrowed columns of numbers.

use super::SparseColumn;
use crate::memory::prefetch;
use crate::simd::{LANES, dispatch, padded_chunk};
use fearless_simd::{f64x8, prelude::*};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Column<'a> {
    /// Missing values are NaN.
    Doubles(&'a [f64]),
    /// Missing values are `i32::MIN`.
    Integers(&'a [i32]),
    Sparse(SparseColumn<'a>),
}

impl<'a> Column<'a> {
    pub fn rows(self) -> usize {
        match self {
            Self::Doubles(values) => values.len(),
            Self::Integers(values) => values.len(),
            Self::Sparse(column) => column.len as usize,
        }
    }

    pub fn slice(self, rows: Range<usize>) -> Self {
        match self {
            Self::Doubles(values) => Self::Doubles(&values[rows]),
            Self::Integers(values) => Self::Integers(&values[rows]),
            Self::Sparse(column) => Self::Sparse(column.slice(rows)),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> f64 {
        match self {
            Self::Doubles(values) => values[row],
            Self::Integers(values) => widen(values[row]),
            Self::Sparse(column) => column.get(row),
        }
    }

    #[inline(always)]
    pub(crate) fn get_pair(&self, [first, second]: [u32; 2]) -> [f64; 2] {
        [self.get(first as usize), self.get(second as usize)]
    }

    /// The values from a row on, with zeros past the end.
    #[inline(always)]
    pub(crate) fn vector(self, at: usize) -> [f64; LANES] {
        let mut values = [0.0; LANES];
        match self {
            Self::Doubles(all) => values = padded_chunk(&all[at..]),
            Self::Integers(all) => values
                .iter_mut()
                .zip(padded_chunk::<_, LANES>(&all[at..]))
                .for_each(|(x, whole)| *x = widen(whole)),
            Self::Sparse(column) => values = column.vector(at),
        }
        values
    }

    /// Asks for the values of two rows ahead of time.
    #[inline(always)]
    pub(crate) fn prefetch_pair(self, rows: [u32; 2]) {
        match self {
            Self::Doubles(all) => rows.iter().for_each(|&row| prefetch(all, row as usize)),
            Self::Integers(all) => rows.iter().for_each(|&row| prefetch(all, row as usize)),
            Self::Sparse(_) => {}
        }
    }

    pub(crate) fn doubles(self) -> Cow<'a, [f64]> {
        match self {
            Self::Doubles(values) => values.into(),
            Self::Integers(values) => values.iter().map(|&value| widen(value)).collect(),
            Self::Sparse(column) => {
                let mut values = vec![0.0; self.rows()];
                column.entries().for_each(|(row, value)| values[row] = value);
                values.into()
            }
        }
    }

    /// Every value but zeros, of which there may be some or none.
    pub(crate) fn stored(self) -> Cow<'a, [f64]> {
        if let Self::Sparse(column) = self { column.values.into() } else { self.doubles() }
    }

    /// The rows that are not zero, with their values.
    pub(super) fn nonzero(self) -> Vec<(usize, f64)> {
        let is_nonzero = |entry: &(usize, f64)| entry.1 != 0.0;
        match self {
            Self::Sparse(column) => column.entries().filter(is_nonzero).collect(),
            _ => self.doubles().iter().copied().enumerate().filter(is_nonzero).collect(),
        }
    }

    pub(crate) fn count_nonzero(self) -> usize {
        dispatch!(_ => match self {
            Self::Integers(all) => all.iter().filter(|&&x| x != 0).count(),
            Self::Doubles(all) | Self::Sparse(SparseColumn { values: all, .. }) => {
                all.iter().filter(|&&x| x != 0.0).count()
            }
        })
    }

    /// Whether every value is 0 or 1.
    pub(crate) fn is_indicator(self) -> bool {
        let fits = |all: bool, x: &f64| all & ((*x == 0.0) | (*x == 1.0));
        dispatch!(_ => (0..self.rows()).step_by(LANES).all(|at| self.vector(at).iter().fold(true, fits)))
    }

    pub(crate) fn has_missing(self) -> bool {
        dispatch!(simd => self.lacks_any(simd))
    }

    #[inline(always)]
    fn lacks_any<S: Simd>(self, simd: S) -> bool {
        match self {
            Self::Doubles(all) | Self::Sparse(SparseColumn { values: all, .. }) => {
                // A last vector that overlaps the others spares short columns a loop over the rest.
                let Some(last) = all.last_chunk() else { return all.iter().any(|x| x.is_nan()) };
                let mut any = f64x8::load_array_ref(simd, last).is_nan();
                for values in all.as_chunks().0 {
                    any |= f64x8::load_array_ref(simd, values).is_nan();
                }
                any.any_true()
            }
            // Without an early exit, this loop is vectorised.
            Self::Integers(all) => {
                all.iter().fold(0, |any, &x| any | u32::from(x == i32::MIN)) != 0
            }
        }
    }
}

#[inline(always)]
fn widen(value: i32) -> f64 {
    // Setting bits spares a branch, which would wait for the value to arrive.
    f64::from_bits(f64::from(value).to_bits() | u64::from(value == i32::MIN).wrapping_neg())
}

/// A nominal column holds level codes from 1.
#[derive(Clone)]
pub struct Table<'a> {
    /// Shared, since on wide data a copy would take as long as to predict a few rows.
    columns: Arc<Vec<Column<'a>>>,
    levels: &'a [u32],
    rows: usize,
}

impl<'a> Table<'a> {
    /// `levels` has the number of levels of each nominal column, and 0 for the others. There must
    /// be at least one column, and all must be equally long.
    pub fn new(columns: Vec<Column<'a>>, levels: &'a [u32]) -> Option<Self> {
        let rows = columns.first()?.rows();
        let even = columns.iter().all(|column| column.rows() == rows);
        (even && levels.len() == columns.len()).then_some(Self {
            columns: Arc::new(columns),
            levels,
            rows,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Whether the table is stored by its non-zero cells, and has few enough for that to pay.
    pub(crate) fn is_sparse(&self) -> bool {
        let stored = |column: &Column| match column {
            Column::Sparse(column) => Some(column.values.len()),
            _ => None,
        };
        let cells = self.rows * self.width();
        self.columns.iter().map(stored).sum::<Option<usize>>().is_some_and(|all| all <= cells / 16)
    }

    pub(crate) fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// Whether any of these variables has a missing value.
    pub(crate) fn has_missing(&self, vars: &[u32]) -> bool {
        dispatch!(simd => {
            let mut any = false;
            for &var in vars {
                any |= self.columns[var as usize].lacks_any(simd);
            }
            any
        })
    }

    pub(crate) fn levels(&self) -> &'a [u32] {
        self.levels
    }

    #[inline(always)]
    pub(crate) fn value(&self, row: usize, var: usize) -> Option<f64> {
        self.columns.get(var).filter(|_| row < self.rows).map(|column| column.get(row))
    }

    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.columns.iter().map(move |column| column.get(row))
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        if rows.len() == self.rows {
            return self.clone();
        }
        let columns = self.columns.iter().map(|column| column.slice(rows.clone())).collect();
        Self { columns: Arc::new(columns), levels: self.levels, rows: rows.len() }
    }
}
