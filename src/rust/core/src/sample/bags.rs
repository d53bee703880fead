//! Which rows each tree has not seen: a bit for each row, lowest first, and whole bytes a tree.
//! Bits past the last row mean nothing.

use crate::simd::{LANES, dispatch, first_lanes, ints, lane_numbers, pack_lanes, padded_chunk};
use crate::{Error, Result};
use fearless_simd::prelude::*;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct OutOfBag<'a> {
    bits: &'a [u8],
    stride: usize,
}

impl<'a> OutOfBag<'a> {
    pub fn new(bits: &'a [u8], rows: usize, trees: usize) -> Result<Self> {
        let stride = rows.div_ceil(8);
        (bits.len() == stride * trees).then_some(Self { bits, stride }).ok_or(Error::Damaged)
    }

    /// The bags of the trees from this one on.
    pub(crate) fn starting_at(self, tree: usize) -> Self {
        Self { bits: &self.bits[tree * self.stride..], ..self }
    }

    pub(crate) fn pack(counts: &[i32], bits: &mut [u8]) {
        dispatch!(simd => for (at, bytes) in (0..).step_by(LANES).zip(bits.chunks_mut(LANES / 8)) {
            let unseen = ints(simd, &padded_chunk(&counts[at..])).simd_eq(0);
            let unseen = (unseen & first_lanes(simd, LANES.min(counts.len() - at))).to_bitmask();
            bytes.iter_mut().zip(unseen.to_le_bytes()).for_each(|(byte, bits)| *byte = bits);
        });
    }

    #[inline]
    pub(crate) fn contains(&self, tree: usize, row: usize) -> bool {
        self.bits[tree * self.stride + row / 8] >> (row % 8) & 1 != 0
    }

    /// How many rows of a range are out of a tree's bag.
    pub fn count_within(self, tree: usize, range: Range<usize>) -> usize {
        let (bits, skipped) =
            (&self.bits[tree * self.stride..][..self.stride], range.start / 64 * 64);
        let before = |end: usize| {
            let (words, rest) =
                bits[skipped / 8..end.div_ceil(8)].split_at((end - skipped) / 64 * 8);
            let last = u64::from_le_bytes(padded_chunk(rest)) & ((1 << (end % 64)) - 1);
            let words = words.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
            dispatch!(_ => words.chain([last]).map(|word| word.count_ones() as usize).sum::<usize>())
        };
        before(range.end) - before(range.start)
    }

    fn counts(self, rows: usize) -> impl Iterator<Item = usize> {
        (0..self.bits.len() / self.stride.max(1)).map(move |tree| self.count_within(tree, 0..rows))
    }

    /// For each row, how many of the first so many trees have not seen it.
    pub(crate) fn times(self, trees: usize) -> Vec<u32> {
        let mut times = vec![[0; 8]; self.stride];
        dispatch!(_ => for bits in self.bits.chunks(self.stride.max(1)).take(trees) {
            for (times, &byte) in times.iter_mut().zip(bits) {
                (0..8).for_each(|bit| times[bit] += u32::from(byte) >> bit & 1);
            }
        });
        times.into_flattened()
    }

    /// The out-of-bag rows of all the trees.
    pub fn total(self, rows: usize) -> usize {
        self.counts(rows).sum()
    }

    /// Cuts a list with an entry for each tree's out-of-bag rows into those of each tree.
    pub fn by_tree<T>(self, rows: usize, mut all: &[T]) -> Result<Vec<&[T]>> {
        self.counts(rows).map(|count| all.split_off(..count).ok_or(Error::Damaged)).collect()
    }

    /// Lists the rows of a range that `tree` may score, counted from the range's start. Without
    /// bags, that is all of them.
    pub(crate) fn list(bags: Option<Self>, tree: usize, range: Range<usize>, rows: &mut Vec<u32>) {
        rows.clear();
        let Some(Self { bits, stride }) = bags else { return rows.extend(0..range.len() as u32) };
        rows.resize(range.len() + LANES, 0);
        let (cells, bits) = (bytemuck::cast_slice_mut(rows), &bits[tree * stride..][..stride]);
        let mut len = 0;
        dispatch!(simd => for at in range.clone().step_by(LANES) {
            let chosen = bits_from(bits, at) & ((1 << LANES.min(range.end - at)) - 1);
            pack_lanes(lane_numbers(simd) + (at - range.start) as i32, chosen, &mut cells[len..]);
            len += chosen.count_ones() as usize;
        });
        rows.truncate(len);
    }
}

/// At least a vector's worth of the bits from `at` on.
#[inline(always)]
fn bits_from(bits: &[u8], at: usize) -> u64 {
    let byte =
        |index: usize| u64::from(bits.get(at / 8 + index).copied().unwrap_or(0)) << (8 * index);
    (byte(0) | byte(1) | byte(2)) >> (at % 8)
}
