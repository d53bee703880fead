//! A tree's in-bag rows, kept contiguous in node order.
//!
//! Each row has a cell in several lanes: its id, count and target, and, once its subtree is small
//! enough, the words of its packed ranks. A split leaves the larger child in place and moves the
//! smaller to free space, so that whole vectors can be stored without harming a neighbour.

use super::lanes::Lanes;
use super::{NodeRows, Prefix, Sides, SmallSubtree, SparseIndex};
use crate::data::{Field, Ranks};
use crate::memory::gather;
use crate::simd::*;
use fearless_simd::prelude::*;

/// The most words of packed ranks that a subtree carries, which bounds each thread's memory.
const MOST_CARRIED_CELLS: usize = 1 << 22;
const PREFETCHED_ROWS: usize = 512;
/// Padding for one vector at each depth of the stack of waiting nodes.
const STACK_PADDING: usize = 40 * LANES;

/// Where a node's rows are.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub len: usize,
    pub draws: u32,
    /// The rows of the latest node on its path whose keys were checked.
    pub checked: u32,
    carried: bool,
}

impl Span {
    pub fn end(self) -> usize {
        self.start + padded(self.len)
    }
}

/// All rows, sorted by the response's key, and those keys.
pub struct RowOrder {
    pub rows: Vec<u32>,
    pub keys: Vec<i32>,
}

pub struct Rows {
    own: Lanes,
    packed: Lanes,
    /// The start of the subtree that the packed ranks are loaded for.
    origin: usize,
    most_carried: usize,
    left_bits: Vec<u16>,
    pub sparse: Option<SparseIndex>,
}

impl Rows {
    /// Room for a sample of `rows` distinct rows. A tree of `level_order_leaves` grows level by
    /// level, so no space is reused; its smaller children add up to `rows / 2 * log2(leaves)`.
    pub fn new(rows: usize, ranks: &Ranks, mtry: usize, level_order_leaves: Option<usize>) -> Self {
        let (carry, packed) = (level_order_leaves.is_none() && ranks.portable, ranks.packed.len());
        let most_carried = if carry { rows.min(MOST_CARRIED_CELLS / packed) } else { 0 };
        let moved = level_order_leaves.map_or(rows, |leaves| {
            rows.div_ceil(2) * leaves.min(rows).bit_width() as usize + leaves.min(rows) * LANES
        });
        Self {
            own: Lanes::new(3, rows + moved + STACK_PADDING),
            packed: Lanes::new(
                if most_carried > 0 { packed } else { 0 },
                2 * most_carried + STACK_PADDING,
            ),
            origin: 0,
            most_carried,
            left_bits: vec![0; rows.div_ceil(LANES)],
            sparse: ranks.sparse.clone().map(|keys| SparseIndex::new(keys, mtry)),
        }
    }

    /// Loads the rows that `counts` puts in the bag, in the given order.
    pub fn load(&mut self, order: &RowOrder, counts: &[i32]) -> Span {
        let (ids, own_counts, targets) = self.own_lanes(0);
        dispatch!(simd => {
            let (mut len, mut draws) = (0, splat(simd, 0));
            for (order, keys) in order.rows.chunks(LANES).zip(order.keys.chunks(LANES)) {
                let rows = padded_chunk(bytemuck::cast_slice(order));
                let inside = first_lanes(simd, order.len());
                let counts = zero_unless(inside, gather(simd, counts, &rows));
                let in_bag = counts.simd_gt(0).to_bitmask();
                pack_lanes(ints(simd, &rows), in_bag, &mut ids[len..]);
                pack_lanes(counts, in_bag, &mut own_counts[len..]);
                pack_lanes(ints(simd, &padded_chunk(keys)), in_bag, &mut targets[len..]);
                len += in_bag.count_ones() as usize;
                draws += counts;
            }
            let draws = draws.reduce_sum() as u32;
            Span { start: 0, len, draws, checked: len as u32, carried: false }
        })
    }

    #[inline(always)]
    fn own_lanes(&mut self, start: usize) -> (&mut [i32], &mut [i32], &mut [i32]) {
        let stride = self.own.stride;
        let (ids, rest) = self.own.cells[start..].split_at_mut(stride);
        let (counts, targets) = rest.split_at_mut(stride);
        (ids, counts, targets)
    }

    #[inline(always)]
    pub fn node(&mut self, span: Span) -> NodeRows<'_, Prefix> {
        let (ids, counts, targets) = self.own_lanes(span.start);
        NodeRows { members: Prefix(span.len), draws: span.draws, ids, counts, targets }
    }

    /// A node of at most one vector of rows, as a subtree.
    #[inline(always)]
    pub fn small_subtree<'a, S: Simd>(
        &'a self,
        simd: S,
        ranks: &'a Ranks,
        span: Span,
    ) -> SmallSubtree<'a> {
        let mut lanes = [[0; 2 * LANES]; 3];
        for (index, lane) in lanes.iter_mut().enumerate() {
            let cells = load(simd, self.own.lane(index, span.start), 0);
            zero_unless(first_lanes(simd, span.len), cells).store_slice(&mut lane[..LANES]);
        }
        let packed = span
            .carried
            .then(|| (self.packed.lane(0, span.start - self.origin), self.packed.stride));
        let [ids, counts, targets] = lanes;
        SmallSubtree { ranks, ids, counts, targets, packed, sparse: self.sparse.as_ref() }
    }

    #[inline(always)]
    pub fn counts(&self, span: Span) -> &[i32] {
        self.own.lane(1, span.start)
    }

    #[inline(always)]
    pub fn ids(&self, span: Span) -> &[i32] {
        self.own.lane(0, span.start)
    }

    /// The ids and counts of a node's rows alone.
    #[inline(always)]
    pub fn sample(&self, span: Span) -> (&[i32], &[i32]) {
        (&self.ids(span)[..span.len], &self.counts(span)[..span.len])
    }

    /// Gets ready to read a node's keys. Its rows start to carry the packed ranks if it is the first
    /// on its path to be small enough.
    #[inline(always)]
    pub fn enter<S: Simd>(&mut self, simd: S, ranks: &Ranks, span: &mut Span) {
        if let Some(sparse) = &mut self.sparse {
            sparse.enter(&self.own.lane(0, span.start)[..span.len]);
        }
        if !span.carried && span.len <= self.most_carried {
            (self.origin, span.carried) = (span.start, true);
            self.load_words(simd, ranks, *span);
        }
    }

    /// Reads the packed ranks of a node's rows afresh, if they carry them.
    #[inline(always)]
    pub fn load_words<S: Simd>(&mut self, simd: S, ranks: &Ranks, span: Span) {
        if !span.carried {
            return;
        }
        let ids = vectors(self.own.lane(0, span.start), span.len);
        let lanes = self.packed.cells.chunks_exact_mut(self.packed.stride);
        for (lane, word) in lanes.zip(&ranks.packed) {
            let cells = vectors_mut(&mut lane[span.start - self.origin..], span.len);
            for (cells, ids) in cells.iter_mut().zip(ids) {
                gather(simd, word, ids).store_array(cells);
            }
        }
    }

    /// Asks for the keys of a small node ahead of time, when they are not carried.
    #[inline(always)]
    pub fn prefetch_keys(&self, ranks: &Ranks, var: u32, span: Span) {
        if !span.carried && span.len <= PREFETCHED_ROWS && self.sparse.is_none() {
            ranks.prefetch(var, &self.own.lane(0, span.start)[..span.len]);
        }
    }

    /// Reads a column's keys, filling the last vector with the first. Returns the least and
    /// the greatest, unless they are the same.
    #[inline(always)]
    pub fn read_keys<S: Simd>(
        &self,
        simd: S,
        ranks: &Ranks,
        field: Field,
        span: Span,
        keys: &mut [i32],
    ) -> Option<(i32, i32)> {
        let (low, high) = (*field.words().start(), *field.words().end());
        let keys = vectors_mut(keys, span.len);
        if span.carried {
            let start = span.start - self.origin;
            let (low, high) = (
                vectors(self.packed.lane(low, start), span.len),
                vectors(self.packed.lane(high, start), span.len),
            );
            fill_keys(
                keys,
                span.len,
                #[inline(always)]
                |at| field.keys(ints(simd, &low[at]), ints(simd, &high[at])),
            )
        } else {
            let ids = vectors(self.ids(span), span.len);
            fill_keys(
                keys,
                span.len,
                #[inline(always)]
                |at| ranks.gather(simd, field, &ids[at]),
            )
        }
    }

    /// Splits a node's rows by their keys, moving the smaller side to `free`. Order is kept.
    /// It is out of line, where its loops have the registers to themselves.
    #[inline(never)]
    pub fn partition<S: Simd>(
        &mut self,
        simd: S,
        span: Span,
        keys: &[i32],
        threshold: i32,
        free: usize,
    ) -> ([Span; 2], Sides) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let Span { start, len, .. } = span;
                let bits = &mut self.left_bits[..len.div_ceil(LANES)];
                let lanes = [keys, self.own.lane(0, start), self.own.lane(1, start)];
                let (sides, on_left) = Sides::mark(simd, lanes, (len, span.draws), threshold, bits);
                let left_moves = on_left * 2 <= len;
                let flip = if left_moves { 0 } else { u16::MAX };
                bits.iter_mut().for_each(|bits| *bits ^= flip);
                self.own.partition(simd, bits, start, free);
                if span.carried {
                    self.packed.partition(simd, bits, start - self.origin, free - self.origin);
                }
                let starts = if left_moves { [free, start] } else { [start, free] };
                let left = Span { start: starts[0], len: on_left, draws: sides.draws[0], ..span };
                let right =
                    Span { start: starts[1], len: len - on_left, draws: sides.draws[1], ..span };
                ([left, right], sides)
            },
        )
    }
}

/// Fills `keys` with the vectors that `read` gives for so many rows.
#[inline(always)]
fn fill_keys<S: Simd>(
    keys: &mut [[i32; LANES]],
    len: usize,
    read: impl Fn(usize) -> Ints<S>,
) -> Option<(i32, i32)> {
    let (last, whole) = keys.split_last_mut()?;
    let mut coming = read(0);
    let first = splat(coming.simd, coming[0]);
    let mut extremes = Extremes::new(first);
    for (at, keys) in whole.iter_mut().enumerate() {
        coming.store_array(keys);
        extremes.add(coming);
        coming = read(at + 1);
    }
    let padded = first_lanes(first.simd, len - whole.len() * LANES).select(coming, first);
    padded.store_array(last);
    extremes.add(padded);
    extremes.vary().then_some(extremes.overall())
}
