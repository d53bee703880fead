//! Lists of equal length, with a cell for each row, that are partitioned together.

use crate::memory::prefetch;
use crate::simd::{Buffer, LANES, load, pack_lanes};
use fearless_simd::prelude::*;

pub struct Lanes {
    pub cells: Buffer,
    count: usize,
    pub stride: usize,
}

impl Lanes {
    pub fn new(count: usize, capacity: usize) -> Self {
        // An odd number of cache lines keeps the lanes out of each other's cache sets.
        let stride = (capacity.div_ceil(LANES) | 1) * LANES;
        Self { cells: Buffer::new(count * stride), count, stride }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize, start: usize) -> &[i32] {
        &self.cells[lane * self.stride + start..]
    }

    /// Packs the rows whose bit in `moving` is set from `free` on, and the others in place.
    #[inline(always)]
    pub fn partition<S: Simd>(&mut self, simd: S, moving: &[u16], start: usize, free: usize) {
        let (cells, stride) = (&mut self.cells[..self.count * self.stride], self.stride);
        let (mut from, mut kept, mut moved) = (start, start, free);
        for &bits in moving {
            // `chunks_exact_mut` would divide each time.
            let mut rest = &mut *cells;
            while let Some((lane, others)) = rest.split_at_mut_checked(stride) {
                // The processor would not read ahead in so many places at once.
                prefetch(lane, from + 4 * LANES);
                prefetch(lane, moved + 3 * LANES);
                let values = load(simd, lane, from);
                pack_lanes(values, u64::from(!bits), &mut lane[kept..kept + LANES]);
                pack_lanes(values, u64::from(bits), &mut lane[moved..moved + LANES]);
                rest = others;
            }
            let count = bits.count_ones() as usize;
            (from, kept, moved) = (from + LANES, kept + LANES - count, moved + count);
        }
    }
}
