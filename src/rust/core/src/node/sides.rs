//! What a split leaves on each side.

use crate::simd::*;
use fearless_simd::prelude::*;

/// The draws on each side of a split, and the row nearest to its threshold.
pub struct Sides {
    pub draws: [u32; 2],
    pub nearest: [u32; 2],
}

impl Sides {
    /// Sets a bit for each row that goes left, among so many rows and draws, and counts those rows.
    #[inline(always)]
    pub(super) fn mark<S: Simd>(
        simd: S,
        [keys, ids, counts]: [&[i32]; 3],
        (len, all_draws): (usize, u32),
        threshold: i32,
        left_bits: &mut [u16],
    ) -> (Self, usize) {
        let (ids, counts) = (vectors(ids, len), vectors(counts, len));
        let (none_below, none_above) = (splat(simd, -1), splat(simd, i32::MAX));
        let (mut below, mut above) = (none_below, none_above);
        let (mut below_ids, mut above_ids, mut draws, mut on_left) =
            (below, below, splat(simd, 0), 0);
        for (index, (bits, keys)) in left_bits.iter_mut().zip(vectors(keys, len)).enumerate() {
            let (keys, ids, inside) =
                (ints(simd, keys), ints(simd, &ids[index]), first_lanes(simd, len - index * LANES));
            let (left, right) =
                (keys.simd_le(threshold) & inside, keys.simd_gt(threshold) & inside);
            // Only the quick `max` and `min` wait for the last vector.
            below_ids = (left & keys.simd_gt(below)).select(ids, below_ids);
            above_ids = (right & keys.simd_lt(above)).select(ids, above_ids);
            below = below.max(left.select(keys, none_below));
            above = above.min(right.select(keys, none_above));
            draws += zero_unless(left, ints(simd, &counts[index]));
            *bits = left.to_bitmask() as u16;
            on_left += bits.count_ones() as usize;
        }
        let nearest = [
            zero_unless(below.simd_eq(below.reduce_max()), below_ids).reduce_max() as u32,
            zero_unless(above.simd_eq(above.reduce_min()), above_ids).reduce_max() as u32,
        ];
        let draws = draws.reduce_sum() as u32;
        (Self { draws: [draws, all_draws - draws], nearest }, on_left)
    }
}
