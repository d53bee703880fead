//! Each column as small integer keys, packed end to end into words of 32 bits a row.
//!
//! Trees move whole words as they split their rows, so narrow columns travel together.

use super::ranking::{by_counting, by_first_row, by_sorting, spread_to_scale};
use super::{Column, SparseKeys, Table};
use crate::memory::{gather, prefetch};
use crate::random::mix;
use crate::simd::{Ints, LANES, dispatch};
use crate::{Monitor, Result};
use fearless_simd::prelude::*;
use rayon::prelude::*;
use std::sync::Arc;

/// The key of a missing number, in a column that has any, and the code of a missing level.
pub const MISSING: i32 = 0;

/// A key above all others, which still leaves four bits free.
pub const MISSING_LAST: i32 = i32::MAX >> 4;

/// Moving this many words costs about as much as gathering one candidate's keys by row.
const WORDS_PER_CANDIDATE: usize = 8;

/// Where a column's keys lie, and how they split.
#[derive(Clone, Copy)]
pub struct Field {
    pub word: u32,
    pub shift: u8,
    pub bits: u8,
    pub nominal: bool,
    pub has_missing: bool,
}

impl Field {
    #[inline(always)]
    pub fn mask(self) -> i32 {
        ((1u32 << self.bits) - 1) as i32
    }

    /// Whether the key's upper bits lie in the next word.
    #[inline(always)]
    pub fn straddles(self) -> bool {
        self.shift + self.bits > 32
    }

    /// Cuts the keys out of their first and last word.
    #[inline(always)]
    pub fn keys<S: Simd>(self, low: Ints<S>, high: Ints<S>) -> Ints<S> {
        let shift = u32::from(self.shift);
        ((low.cast_unsigned() >> shift).cast_signed() | high << ((32 - shift) % 32)) & self.mask()
    }

    #[inline(always)]
    pub fn words(self) -> std::ops::RangeInclusive<usize> {
        self.word as usize..=self.word as usize + usize::from(self.straddles())
    }
}

#[derive(Clone)]
pub struct Ranks {
    pub fields: Vec<Field>,
    /// For each word, its value in every row.
    pub packed: Vec<Arc<[i32]>>,
    /// For each nominal column: the level code behind each key, or [`MISSING`].
    pub codes: Vec<Vec<i32>>,
    /// Whether there are few enough words for trees to move them with their rows.
    pub portable: bool,
    /// For a table that is mostly zero, this takes the place of the packed words.
    pub sparse: Option<Arc<SparseKeys>>,
    /// Tells these rows from others. It depends on the order of values, not on their scale or codes.
    pub checksum: u64,
}

/// One column's keys before packing.
pub(super) struct Keys {
    pub keys: Vec<u32>,
    pub codes: Vec<i32>,
    pub field: Field,
    pub checksum: u32,
}

impl Ranks {
    /// With `to_scale`, the gaps between numeric keys are in proportion to those between values.
    pub fn new(table: &Table, mtry: usize, to_scale: bool, monitor: &Monitor) -> Result<Self> {
        let columns = table.columns().par_iter().zip(table.levels());
        let keyed = columns.map_init(Vec::new, |order, (&column, &levels)| {
            monitor.check().map(|()| Keys::new(column, levels > 0, to_scale, order))
        });
        let columns: Vec<Keys> = keyed.collect::<Result<_>>()?;
        let bits: usize = columns.iter().map(|column| usize::from(column.field.bits)).sum();
        Ok(Self::pack(columns, bits <= 32 * WORDS_PER_CANDIDATE * mtry))
    }

    /// For a table that [suits](SparseKeys::suit) it. Nodes keep their rows in this `order`.
    pub fn sparse(table: &Table, order: &[u32], to_scale: bool, monitor: &Monitor) -> Result<Self> {
        let (keys, fields, checksum) = SparseKeys::new(table, order, to_scale, monitor)?;
        let (codes, sparse) = (vec![Vec::new(); fields.len()], Some(Arc::new(keys)));
        Ok(Self { fields, packed: Vec::new(), codes, portable: false, sparse, checksum })
    }

    pub(super) fn pack(mut columns: Vec<Keys>, portable: bool) -> Self {
        let mut offset = 0usize;
        for Keys { field, .. } in &mut columns {
            // Keys that are gathered should need only one word.
            if !portable && offset % 32 + usize::from(field.bits) > 32 {
                offset = offset.next_multiple_of(32);
            }
            (field.word, field.shift) = ((offset / 32) as u32, (offset % 32) as u8);
            offset += usize::from(field.bits);
        }
        let fill = |word: usize| {
            let mut shared: Arc<[i32]> = std::iter::repeat_n(0, columns[0].keys.len()).collect();
            let cells = Arc::make_mut(&mut shared);
            let first = columns.partition_point(|column| *column.field.words().end() < word);
            let inside = |column: &&Keys| column.field.words().contains(&word);
            for Keys { keys, field, .. } in columns[first..].iter().take_while(inside) {
                let half = 32 * (word - field.word as usize);
                for (cell, &key) in cells.iter_mut().zip(keys) {
                    *cell |= (u64::from(key) << field.shift >> half) as i32;
                }
            }
            shared
        };
        let packed = (0..offset.div_ceil(32)).into_par_iter().map(fill).collect();
        let fields: Vec<Field> = columns.iter().map(|column| column.field).collect();
        let checksum = columns.iter().fold(0, |sum, column| mix(sum, column.checksum.into()));
        let codes = columns.into_iter().map(|column| column.codes).collect();
        Self { fields, packed, codes, portable, sparse: None, checksum }
    }

    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, field: Field, rows: &[i32; LANES]) -> Ints<S> {
        let (low, high) = field.words().into_inner();
        let words = gather(simd, &self.packed[low], rows);
        field.keys(words, if low == high { words } else { gather(simd, &self.packed[high], rows) })
    }

    /// Asks for a variable's keys in a few rows ahead of time.
    #[inline(always)]
    pub fn prefetch(&self, var: u32, rows: &[i32]) {
        let word = &self.packed[self.fields[var as usize].word as usize];
        match word.len() / LANES < rows.len() {
            true => (0..word.len()).step_by(LANES).for_each(|row| prefetch(word, row)),
            false => rows.iter().for_each(|&row| prefetch(word, row as usize)),
        }
    }

    pub fn key(&self, var: usize, row: usize) -> u32 {
        let field = self.fields[var];
        let word = |word: &usize| u64::from(self.packed[*word][row] as u32);
        let joined = word(field.words().start()) | word(field.words().end()) << 32;
        (joined >> field.shift) as u32 & field.mask() as u32
    }
}

impl Keys {
    pub(super) fn new(column: Column, nominal: bool, to_scale: bool, order: &mut Vec<u64>) -> Self {
        let has_missing = column.has_missing();
        let values = &*column.doubles();
        let mut codes = Vec::new();
        let mut keys = if nominal {
            by_first_row(values, &mut codes)
        } else {
            let first = u32::from(has_missing);
            by_counting(values).unwrap_or_else(|| by_sorting(values, first, order))
        };
        let hash = |(&key, row): (&u32, u32)| {
            let spread = row.wrapping_mul(0x9E37_79B9);
            key.wrapping_mul(spread ^ spread >> 15 | 1)
        };
        let checksum = dispatch!(_ => keys.iter().zip(0..keys.len() as u32).map(hash).fold(0, u32::wrapping_add));
        if to_scale && !nominal {
            spread_to_scale(values, &mut keys);
        }
        let used = keys.iter().fold(1u32, |bits, key| bits | key);
        let bits = used.bit_width() as u8;
        Self {
            keys,
            codes,
            field: Field { word: 0, shift: 0, bits, nominal, has_missing },
            checksum,
        }
    }
}
