//! Columns that are mostly zero: their values, and their keys.

use super::ranks::Keys;
use super::{Field, Table};
use crate::random::mix;
use crate::simd::LANES;
use crate::{Monitor, Result};
use rayon::prelude::*;
use std::ops::Range;

/// A table is held by its non-zero cells if they are at most one in this many.
const SPARSE_RATIO: usize = 50;

/// The stored cells of a column. All others are zero.
#[derive(Clone, Copy)]
pub struct SparseColumn<'a> {
    /// In ascending order, and counted from `first`.
    rows: &'a [u32],
    pub(super) values: &'a [f64],
    first: u32,
    pub(super) len: u32,
}

impl<'a> SparseColumn<'a> {
    /// `rows` must ascend and lie below `len`, and each must have a value.
    pub fn new(rows: &'a [u32], values: &'a [f64], len: u32) -> Option<Self> {
        let sound = rows.len() == values.len()
            && rows.is_sorted_by(|a, b| a < b)
            && rows.last().is_none_or(|&last| last < len);
        sound.then_some(Self { rows, values, first: 0, len })
    }

    pub(super) fn slice(self, rows: Range<usize>) -> Self {
        let (first, len) = (self.first + rows.start as u32, rows.len() as u32);
        let [start, end] =
            [first, first + len].map(|at| self.rows.partition_point(|&row| row < at));
        Self { rows: &self.rows[start..end], values: &self.values[start..end], first, len }
    }

    #[inline(never)]
    pub(super) fn get(&self, row: usize) -> f64 {
        self.rows.binary_search(&(self.first + row as u32)).map_or(0.0, |at| self.values[at])
    }

    #[inline(never)]
    pub(super) fn vector(&self, at: usize) -> [f64; LANES] {
        let mut values = [0.0; LANES];
        self.slice(at..at + LANES).entries().for_each(|(row, value)| values[row] = value);
        values
    }

    #[inline(always)]
    pub fn entries(self) -> impl ExactSizeIterator<Item = (usize, f64)> + 'a {
        let rows = self.rows.iter().map(move |row| (row - self.first) as usize);
        rows.zip(self.values.iter().copied())
    }
}

/// The keys of a table's non-zero cells.
pub struct SparseKeys {
    /// Where each variable's entries start, and last where they end.
    starts: Vec<usize>,
    /// The entries. A variable's are in the order of `places`. Both lists end in a spare vector.
    rows: Vec<i32>,
    keys: Vec<i32>,
    pub zero_keys: Vec<i32>,
    /// Each row's place in the order that nodes keep their rows in.
    pub places: Vec<u32>,
    /// The variables that are not zero in each row, and where each row's start.
    row_starts: Vec<usize>,
    row_vars: Vec<u32>,
}

impl SparseKeys {
    /// The number of non-zero cells, if a table should be held by them. That depends on its values
    /// and not on how it is stored, so that a seed gives a dense and a sparse matrix the same trees.
    pub fn suit(table: &Table) -> Option<usize> {
        let most = table.rows() * table.width() / SPARSE_RATIO;
        let add = |total: usize, column: &super::Column| {
            Some(total + column.count_nonzero()).filter(|&total| total <= most)
        };
        table.levels().iter().all(|&levels| levels == 0).then_some(())?;
        table.columns().iter().try_fold(0, add)
    }

    /// Also returns each variable's field, and a checksum.
    pub(super) fn new(
        table: &Table,
        order: &[u32],
        to_scale: bool,
        monitor: &Monitor,
    ) -> Result<(Self, Vec<Field>, u64)> {
        let mut places = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        let ranked = table.columns().par_iter().map_init(Vec::new, |scratch, column| {
            let mut entries = column.nonzero();
            entries.sort_unstable_by_key(|entry| places[entry.0]);
            let values: Vec<f64> = entries.iter().map(|entry| entry.1).chain([0.0]).collect();
            let keys = Keys::new(super::Column::Doubles(&values), false, to_scale, scratch);
            monitor
                .check()
                .map(|()| (Vec::from_iter(entries.iter().map(|entry| entry.0 as i32)), keys))
        });
        let ranked: Vec<(Vec<i32>, Keys)> = ranked.collect::<Result<_>>()?;
        let (mut starts, mut rows, mut keys, mut zero_keys) =
            (vec![0], Vec::new(), Vec::new(), Vec::new());
        let (mut row_starts, mut checksum) = (vec![0; order.len() + 1], 0);
        for (own_rows, own) in &ranked {
            rows.extend(own_rows);
            keys.extend(own.keys.iter().map(|&key| key as i32));
            zero_keys.extend(keys.pop());
            starts.push(rows.len());
            own_rows.iter().for_each(|&row| row_starts[row as usize] += 1);
            checksum = own_rows
                .iter()
                .fold(mix(checksum, own.checksum.into()), |sum, &row| mix(sum, row as u64));
        }
        (1..row_starts.len()).for_each(|row| row_starts[row] += row_starts[row - 1]);
        let mut row_vars = vec![0; rows.len()];
        for ((own_rows, _), var) in ranked.iter().zip(0..) {
            for &row in own_rows {
                row_starts[row as usize] -= 1;
                row_vars[row_starts[row as usize]] = var;
            }
        }
        [&mut rows, &mut keys].into_iter().for_each(|list| list.extend([0; LANES]));
        let fields = ranked.iter().map(|both| both.1.field).collect();
        Ok((Self { starts, rows, keys, zero_keys, places, row_starts, row_vars }, fields, checksum))
    }

    /// A variable's rows and keys, which run on for a vector, and their number.
    #[inline(always)]
    pub fn column(&self, var: u32) -> (&[i32], &[i32], usize) {
        let (start, end) = (self.starts[var as usize], self.starts[var as usize + 1]);
        (&self.rows[start..], &self.keys[start..], end - start)
    }

    /// The variables that are not zero in a row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.row_vars[self.row_starts[row]..self.row_starts[row + 1]]
    }
}
