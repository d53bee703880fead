//! A subtree whose rows fit in one vector. They stay where they are, and a node is a set of lanes.
//!
//! Most nodes of a tree are in such subtrees, where moving rows would cost more than searching.

use super::{Bits, Members, NodeRows, Sides, SparseIndex};
use crate::data::{Field, Ranks};
use crate::simd::*;
use fearless_simd::prelude::*;

pub struct SmallSubtree<'a> {
    pub(super) ranks: &'a Ranks,
    pub(super) ids: [i32; 2 * LANES],
    pub(super) counts: [i32; 2 * LANES],
    pub(super) targets: [i32; 2 * LANES],
    /// If the rows carry their packed ranks: those, and the distance from one to the next.
    pub(super) packed: Option<(&'a [i32], usize)>,
    pub(super) sparse: Option<&'a SparseIndex>,
}

impl SmallSubtree<'_> {
    #[inline(always)]
    pub fn node(&mut self, members: Bits, draws: u32) -> NodeRows<'_, Bits> {
        NodeRows {
            members,
            draws,
            ids: &self.ids,
            counts: &self.counts,
            targets: &mut self.targets,
        }
    }

    #[inline(always)]
    pub fn counts(&self) -> &[i32] {
        &self.counts
    }

    #[inline(always)]
    pub fn field(&self, var: u32) -> Field {
        self.ranks.fields[var as usize]
    }

    #[inline(always)]
    pub fn keys<S: Simd>(&self, simd: S, var: u32) -> Ints<S> {
        let field = self.field(var);
        let (low, high) = field.words().into_inner();
        if let Some((packed, stride)) = self.packed {
            return field.keys(load(simd, packed, low * stride), load(simd, packed, high * stride));
        }
        match self.sparse {
            None => self.ranks.gather(simd, field, &self.ids.as_chunks().0[0]),
            Some(index) if index.lacks(var) => splat(simd, index.keys.zero_keys[var as usize]),
            Some(index) => {
                let [mut positions, mut found, mut keys] = [[0; 2 * LANES]; 3];
                index.read_keys(simd, var, &self.ids, [&mut positions, &mut found], &mut keys);
                load(simd, &keys, 0)
            }
        }
    }

    /// Asks for keys ahead of time, when they are not carried.
    #[inline(always)]
    pub fn prefetch_keys(&self, var: u32) {
        if self.packed.is_none() && self.sparse.is_none() {
            self.ranks.prefetch(var, &self.ids[..LANES]);
        }
    }

    /// Splits a node by its keys.
    #[inline(always)]
    pub fn partition<S: Simd>(
        &self,
        (members, draws): (Bits, u32),
        keys: Ints<S>,
        threshold: i32,
    ) -> ([Bits; 2], Sides) {
        let (simd, inside) = (keys.simd, members.inside(keys.simd, 0));
        let (left, right) = (keys.simd_le(threshold) & inside, keys.simd_gt(threshold) & inside);
        // Keys leave four bits free, for the lane to ride in.
        let tagged = keys << 4 | lane_numbers(simd);
        let below = zero_unless(left, tagged).reduce_max();
        let above = right.select(tagged, splat(simd, i32::MAX)).reduce_min();
        let nearest =
            [self.ids[below as usize % LANES] as u32, self.ids[above as usize % LANES] as u32];
        let on_left = zero_unless(left, load(simd, &self.counts, 0)).reduce_sum() as u32;
        let sides = [Bits(left.to_bitmask() as u16), Bits(right.to_bitmask() as u16)];
        (sides, Sides { draws: [on_left, draws - on_left], nearest })
    }
}
