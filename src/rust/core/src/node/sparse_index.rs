//! Finds the non-zero cells of a sparse column among a node's rows.

use crate::data::SparseKeys;
use crate::memory::gather;
use crate::simd::*;
use fearless_simd::prelude::*;
use std::sync::Arc;

/// Searching a column for one row costs about as much as passing this many of its entries.
const ENTRIES_PER_SEARCH: usize = 32;

/// Knows one node at a time. Marks of earlier nodes are told by their age, and need no clearing.
pub struct SparseIndex {
    pub keys: Arc<SparseKeys>,
    /// For each row of the node: `base` plus its position there.
    positions: Vec<i32>,
    base: i32,
    len: usize,
    /// If the node is small: `base`, for each variable that is not zero in some row of it.
    present: Vec<i32>,
    most_marked: usize,
}

impl SparseIndex {
    pub fn new(keys: Arc<SparseKeys>, mtry: usize) -> Self {
        let (rows, vars) = (keys.places.len(), keys.zero_keys.len());
        // Marking a node's cells must cost less than passing through its candidates' columns.
        let most_marked = (mtry * rows / vars / 2).max(LANES);
        Self {
            keys,
            positions: vec![0; rows],
            base: 1,
            len: 0,
            present: vec![0; vars],
            most_marked,
        }
    }

    /// Takes up the node with these rows.
    #[inline(never)]
    pub fn enter(&mut self, ids: &[i32]) {
        self.base += self.len as i32;
        if self.base > 1 << 30 {
            self.positions.fill(0);
            self.present.fill(0);
            self.base = 1;
        }
        self.len = ids.len();
        ids.iter().zip(self.base..).for_each(|(&id, mark)| self.positions[id as usize] = mark);
        for &id in ids.iter().take_while(|_| self.len <= self.most_marked) {
            self.keys
                .row(id as usize)
                .iter()
                .for_each(|&var| self.present[var as usize] = self.base);
        }
    }

    /// A quick test, which may miss a variable that is zero throughout the node.
    #[inline(always)]
    pub fn lacks(&self, var: u32) -> bool {
        self.len <= self.most_marked && self.present[var as usize] != self.base
    }

    /// Lists the positions, in order, and the keys of the node's rows that are not zero in a
    /// variable. Both lists need a vector's room past the node's length. Returns their length.
    #[inline(always)]
    pub fn find<S: Simd>(
        &self,
        simd: S,
        var: u32,
        ids: &[i32],
        [positions, found]: [&mut [i32]; 2],
    ) -> usize {
        let ((rows, keys, entries), mut count) = (self.keys.column(var), 0);
        if entries > ENTRIES_PER_SEARCH * self.len {
            let place = |row: &i32| self.keys.places[*row as usize];
            for (id, position) in ids[..self.len].iter().zip(0..) {
                if let Ok(entry) = rows[..entries].binary_search_by_key(&place(id), place) {
                    (positions[count], found[count]) = (position, keys[entry]);
                    count += 1;
                }
            }
            return count;
        }
        for (at, rows) in (0..).step_by(LANES).zip(vectors(rows, entries)) {
            let own = gather(simd, &self.positions, rows) - self.base;
            let inside = (own.simd_ge(0) & first_lanes(simd, LANES.min(entries - at))).to_bitmask();
            pack_lanes(own, inside, &mut positions[count..]);
            pack_lanes(load(simd, keys, at), inside, &mut found[count..]);
            count += inside.count_ones() as usize;
        }
        count
    }

    /// Writes a variable's key for every row of the node, in whole vectors. `scratch` is as in
    /// [`find`](Self::find).
    #[inline(never)]
    pub fn read_keys<S: Simd>(
        &self,
        simd: S,
        var: u32,
        ids: &[i32],
        scratch: [&mut [i32]; 2],
        keys: &mut [i32],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let [positions, found] = scratch;
                let count = self.find(simd, var, ids, [positions, found]);
                keys[..padded(self.len)].fill(self.keys.zero_keys[var as usize]);
                positions[..count]
                    .iter()
                    .zip(&*found)
                    .for_each(|(&at, &key)| keys[at as usize] = key);
                let first = keys[0];
                keys[self.len..padded(self.len)].fill(first);
            },
        );
    }
}
