//! A table whose rows are taken at random, as [quantised values](super::QuantisedRows).

use super::quantised::{fill, quantise_all};
use super::{QuantisedRows, Table};
use crate::memory::{gather_blocks, gather_pairs, prefetch, try_gather};
use crate::simd::{Buffer, Ints, LANES, ints, padded, padded_chunk};
use crate::{Result, ensure_memory};
use fearless_simd::prelude::*;
use rayon::prelude::*;

/// A row meets few columns of a wider table, so it is not copied but read in place.
const WIDEST: usize = 256;
/// The rows that are turned from columns into records at a time.
const STRIP: usize = 256;
/// Records are reached by 32-bit offsets.
const MOST_CELLS: usize = (1 << 30) - 2 * BLOCK;
/// The words that one read takes from a record.
const BLOCK: usize = 4;
const CELLS_PER_JOB: usize = 1 << 18;

/// The number 1, quantised.
const ONE: i32 = (1f64.to_bits() >> 32) as i32;

/// A record has a word for each column that is not an indicator, and then a bit for each that is.
/// Reading scattered rows is bound by their size.
pub struct Records<'a> {
    pub table: Table<'a>,
    /// The records and a spare block, or nothing.
    words: Vec<i32>,
    /// The columns that have a word, and the indicators.
    layout: [Vec<usize>; 2],
    /// The words of a record.
    stride: usize,
    plain: bool,
}

/// Some rows of a table, numbered from 0, column by column.
pub struct Picked<'a> {
    table: &'a Table<'a>,
    rows: &'a [u32],
    values: &'a [i32],
    stride: usize,
    plain: bool,
}

impl<'a> Records<'a> {
    pub fn new(table: Table<'a>) -> Result<Self> {
        let (width, rows) = (table.width(), table.rows());
        if width > WIDEST || rows * width > MOST_CELLS {
            let (words, layout) = Default::default();
            return Ok(Self { table, words, layout, stride: 0, plain: false });
        }
        let has_word =
            |&var: &usize| table.levels()[var] > 0 || !table.columns()[var].is_indicator();
        let vars = (0..width).into_par_iter().with_min_len(CELLS_PER_JOB / rows.max(1));
        let layout: [Vec<usize>; 2] = vars.partition(has_word).into();
        let stride = layout[0].len() + layout[1].len().div_ceil(32);
        ensure_memory((rows * stride * size_of::<i32>()) as f64)?;
        let mut words = vec![0; rows * stride + BLOCK];
        let strips = words[..rows * stride].par_chunks_mut(STRIP * stride).enumerate();
        let plain = strips
            .with_min_len(CELLS_PER_JOB / (STRIP * width))
            .map(|(index, records)| write_strip(&table, index * STRIP, &layout, records, stride))
            .reduce(|| true, |a, b| a & b);
        Ok(Self { table, words, layout, stride, plain })
    }

    /// Copies rows into `space`, where they lie close together.
    #[inline(always)]
    pub fn pick<'b, S: Simd>(
        &'b self,
        simd: S,
        rows: &'b [u32],
        space: &'b mut Buffer,
    ) -> Picked<'b> {
        let stride = if self.words.is_empty() { 0 } else { padded(rows.len()) };
        space.fit(stride * self.table.width());
        let values = &mut space[..stride * self.table.width()];
        let (bytes, [wide, indicators]) = (bytemuck::cast_slice(&self.words), &self.layout);
        for at in (0..stride).step_by(LANES) {
            let starts =
                ints(simd, &padded_chunk(bytemuck::cast_slice(&rows[at..]))) * self.stride as i32;
            for first in (0..self.stride).step_by(BLOCK) {
                let offsets = (starts + first as i32) * size_of::<i32>() as i32;
                let block = gather_blocks(simd, bytes, offsets.as_array()).expect("the rows exist");
                for (place, words) in (first..).zip(block) {
                    if let Some(var) = wide.get(place) {
                        words.store_slice(&mut values[var * stride + at..][..LANES]);
                        continue;
                    }
                    let (mut bits, vars) =
                        (words, indicators.iter().skip(32 * (place - wide.len())));
                    for var in vars.take(32) {
                        (-(bits & 1) & ONE).store_slice(&mut values[var * stride + at..][..LANES]);
                        bits >>= 1;
                    }
                }
            }
        }
        Picked { table: &self.table, rows, values, stride, plain: self.plain }
    }

    /// Asks for a row ahead of time.
    #[inline(always)]
    pub fn prefetch(&self, row: u32) {
        let (mut word, end) = (row as usize * self.stride, (row as usize + 1) * self.stride);
        while word < end {
            prefetch(&self.words, word);
            word += LANES;
        }
        prefetch(&self.words, end.wrapping_sub(1));
    }
}

/// Writes the records of the rows from `first` on, and returns whether their values are plain.
fn write_strip(
    table: &Table,
    first: usize,
    [wide, indicators]: &[Vec<usize>; 2],
    records: &mut [i32],
    stride: usize,
) -> bool {
    let rows = first..first + records.len() / stride;
    let (mut values, mut plain) = ([0; STRIP], true);
    let mut read = |var: usize, values: &mut [i32; STRIP]| {
        let (column, nominal) = (table.columns()[var], table.levels()[var] > 0);
        let coming = column.slice(rows.end..table.rows());
        plain &= !fill(values, column.slice(rows.clone()), nominal, coming) & !nominal;
    };
    let mut write = |place: usize, words: &[i32; STRIP]| {
        let pairs = records.chunks_exact_mut(stride).zip(words);
        pairs.for_each(|(record, &word)| record[place] = word.to_le());
    };
    for (place, &var) in wide.iter().enumerate() {
        read(var, &mut values);
        write(place, &values);
    }
    for (place, vars) in (wide.len()..).zip(indicators.chunks(32)) {
        let mut words = [0; STRIP];
        for (bit, &var) in vars.iter().enumerate() {
            read(var, &mut values);
            words
                .iter_mut()
                .zip(&values)
                .for_each(|(word, &cell)| *word |= i32::from(cell != 0) << bit);
        }
        write(place, &words);
    }
    plain
}

impl QuantisedRows for Picked<'_> {
    #[inline(always)]
    fn is_plain(&self) -> bool {
        self.plain
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, rows: Ints<S>, vars: Ints<S>) -> Option<Ints<S>> {
        if self.values.is_empty() {
            let (values, levels) = self.read_in_place(rows.as_array(), vars.as_array())?;
            return Some(quantise_all(&values, ints(rows.simd, &levels)));
        }
        try_gather(rows.simd, self.values, (vars * self.stride as i32 + rows).as_array())
    }

    #[inline(always)]
    fn gather_pairs<S: Simd>(&self, rows: Ints<S>, vars: Ints<S>) -> Option<[Ints<S>; 2]> {
        gather_pairs(rows.simd, self.values, (vars * self.stride as i32 + rows).as_array())
    }

    fn value(&self, row: usize, var: usize) -> Option<f64> {
        self.table.value(*self.rows.get(row)? as usize, var)
    }
}

impl Picked<'_> {
    #[inline(never)]
    fn read_in_place(
        &self,
        rows: &[i32; LANES],
        vars: &[i32; LANES],
    ) -> Option<([f64; LANES], [i32; LANES])> {
        let (mut values, mut levels) = ([0.0; LANES], [0; LANES]);
        for lane in 0..LANES {
            values[lane] = self.value(rows[lane] as usize, vars[lane] as usize)?;
            levels[lane] = self.table.levels()[vars[lane] as usize] as i32;
        }
        Some((values, levels))
    }
}
