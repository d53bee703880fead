//! A block of rows as [quantised values](super::QuantisedRows), column by column.

use super::{QuantisedRows, Table, quantised::fill};
use crate::memory::try_gather;
use crate::simd::{Buffer, Ints, LANES};
use crate::{Result, ensure_memory};
use fearless_simd::prelude::*;

/// How far ahead values are asked for.
const VALUES_AHEAD: usize = 1 << 10;

/// The variables that are quantised.
pub struct Selection {
    pub vars: Vec<u32>,
    pub others: Vec<u32>,
    /// Each variable's place in `vars`. The others have place 0.
    places: Vec<i32>,
}

impl Selection {
    pub fn new(wanted: &[bool]) -> Self {
        let (vars, others): (Vec<u32>, _) =
            (0..wanted.len() as u32).partition(|&var| wanted[var as usize]);
        let mut places = vec![0; wanted.len()];
        vars.iter().zip(0..).for_each(|(&var, place)| places[var as usize] = place);
        Self { vars, others, places }
    }
}

pub struct Tile<'a> {
    pub table: Table<'a>,
    values: &'a [i32],
    stride: usize,
    places: &'a [i32],
    /// For each place: whether its values are numeric and present.
    plain_columns: Vec<bool>,
    plain: bool,
    complete: bool,
}

impl<'a> Tile<'a> {
    /// It can hold 2^32 values, and so at least 128 rows.
    pub fn new(table: Table<'a>, selection: &'a Selection, values: &'a mut Buffer) -> Result<Self> {
        // An odd number of cache lines keeps the columns out of each other's cache sets.
        let stride = (table.rows().div_ceil(LANES) | 1) * LANES;
        let (Selection { vars, places, .. }, len) = (selection, stride * selection.vars.len());
        assert!(u32::try_from(len).is_ok());
        ensure_memory(len.saturating_sub(values.len()) as f64 * 2.0 * size_of::<i32>() as f64)?;
        values.fit(len);
        let column = |place: usize| table.columns()[vars[place.min(vars.len() - 1)] as usize];
        let ahead = VALUES_AHEAD / stride;
        let (mut plain_columns, mut complete) = (Vec::with_capacity(vars.len()), true);
        for (place, values) in values[..len].chunks_exact_mut(stride).enumerate() {
            let nominal = table.levels()[vars[place] as usize] > 0;
            let has_missing = fill(values, column(place), nominal, column(place + ahead));
            plain_columns.push(!nominal && !has_missing);
            complete &= !has_missing;
        }
        let plain = !plain_columns.contains(&false);
        Ok(Self { values: &values[..len], table, stride, places, plain_columns, plain, complete })
    }

    /// Whether any variable has been quantised.
    pub fn has_values(&self) -> bool {
        !self.plain_columns.is_empty()
    }

    /// Whether no value is missing.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// A variable's values, and whether they are plain.
    #[inline(always)]
    pub fn column(&self, var: usize) -> Option<(&[i32], bool)> {
        let place = *self.places.get(var)? as usize;
        let plain = *self.plain_columns.get(place)?;
        Some((&self.values[place * self.stride..], plain))
    }
}

impl QuantisedRows for Tile<'_> {
    #[inline(always)]
    fn is_plain(&self) -> bool {
        self.plain
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, rows: Ints<S>, vars: Ints<S>) -> Option<Ints<S>> {
        let places = match self.plain_columns.len() == self.places.len() {
            true => vars.simd_lt(self.places.len() as i32).all_true().then_some(vars)?,
            false => try_gather(rows.simd, self.places, vars.as_array())?,
        };
        try_gather(rows.simd, self.values, (places * self.stride as i32 + rows).as_array())
    }

    fn value(&self, row: usize, var: usize) -> Option<f64> {
        self.table.value(row, var)
    }
}
