//! Where rows would land if one variable at a time took another row's value.
//!
//! Only variables on a row's path matter, and each only from the first split at which the other
//! value turns the other way. So the cost depends on depth, and not on the number of variables.

use super::{Guide, Interleaved, Splits, Walks};
use crate::Result;
use crate::data::Records;
use crate::model::{Link, Tree};
use crate::simd::{Buffer, Ints, LANES, Mask, dispatch, load, splat};
use fearless_simd::prelude::*;

/// A walk's tag holds its row's place in the chain, and above it a variable.
const PLACE_BITS: u32 = 8;
/// So few rows stay in cache while they fork.
pub const PLACES: usize = 1 << PLACE_BITS;

#[derive(Default)]
pub struct Forks {
    /// Each row is followed by its donor, which may well be the next row.
    chain: Vec<u32>,
    places: Buffer,
    cells: Buffer,
    interleaved: Box<Interleaved>,
    starts: Walks,
    turns: Walks,
    own: Walks,
    moved: Walks,
    /// A bit for each tag while its first turn is sought, and otherwise zero.
    forked: Vec<u8>,
}

impl Forks {
    /// Sends the first few rows down, each with the donor that lends it values. Returns how many.
    pub fn run(
        &mut self,
        tree: Tree,
        records: &Records,
        rows: &[u32],
        donors: &[u32],
    ) -> Result<usize> {
        let taken = self.link(rows, donors);
        self.forked.resize(records.table.width().div_ceil(8) * PLACES, 0);
        dispatch!(simd => self.walk_chain(simd, tree, records, taken, &rows[taken..]))?;
        Ok(taken)
    }

    /// The row at each place.
    pub fn rows(&self) -> &[u32] {
        &self.chain
    }

    /// Each row's place and leaf.
    #[inline(always)]
    pub fn own(&self) -> impl Iterator<Item = (usize, Link)> {
        self.own.iter().map(|(place, leaf)| (place as usize % PLACES, leaf))
    }

    /// Place, variable and leaf, wherever the donor's value changes the leaf.
    #[inline(always)]
    pub fn moved(&self) -> impl Iterator<Item = (usize, usize, Link)> {
        self.moved.iter().map(|(tag, leaf)| (tag as usize % PLACES, tag as usize / PLACES, leaf))
    }

    fn link(&mut self, rows: &[u32], donors: &[u32]) -> usize {
        self.chain.resize(PLACES.min(2 * rows.len()), 0);
        self.places.fit(PLACES);
        let (mut last, mut taken) = (0, 0);
        self.chain[0] = rows[0];
        for (&row, &donor) in rows.iter().zip(donors) {
            let place = last + usize::from(self.chain[last] != row);
            if place + 1 >= PLACES {
                break;
            }
            (self.chain[place], self.chain[place + 1]) = (row, donor);
            self.places[taken] = place as i32;
            (last, taken) = (place + 1, taken + 1);
        }
        self.chain.truncate(last + 1);
        taken
    }

    #[inline(always)]
    fn walk_chain<S: Simd>(
        &mut self,
        simd: S,
        tree: Tree,
        records: &Records,
        taken: usize,
        coming: &[u32],
    ) -> Result<()> {
        let picked = records.pick(simd, &self.chain, &mut self.cells);
        [&mut self.starts, &mut self.turns, &mut self.own, &mut self.moved]
            .into_iter()
            .for_each(Walks::clear);
        for at in (0..taken).step_by(LANES) {
            let root = splat(simd, tree.root().word());
            self.starts.add_first(root, load(simd, &self.places, at), LANES.min(taken - at));
        }
        self.interleaved.walk(
            simd,
            (tree, &picked),
            (&self.starts, &mut self.own),
            FindTurns(&mut self.turns),
        )?;
        keep_first_turns(&mut self.turns, &mut self.forked);
        let coming = coming[..coming.len().min(PLACES)].iter();
        self.interleaved.walk(
            simd,
            (tree, &picked),
            (&self.turns, &mut self.moved),
            Borrow { records, coming },
        )
    }
}

#[inline(never)]
fn keep_first_turns(turns: &mut Walks, forked: &mut [u8]) {
    let byte = |tag: u32| tag as usize / (8 * PLACES) * PLACES + tag as usize % PLACES;
    turns.retain(|tag| {
        let (seen, bit) = (&mut forked[byte(tag)], 1 << ((tag >> PLACE_BITS) % 8));
        std::mem::replace(seen, *seen | bit) & bit == 0
    });
    turns.iter().for_each(|(tag, _)| forked[byte(tag)] = 0);
}

/// Follows the row, and lists every turn that its donor would take the other way.
struct FindTurns<'a>(&'a mut Walks);

impl Guide<2> for FindTurns<'_> {
    #[inline(always)]
    fn rows<S: Simd>(&self, _: Ints<S>, places: Ints<S>) -> Ints<S> {
        places
    }

    #[inline(always)]
    fn note<S: Simd>(
        &mut self,
        splits: &Splits<S>,
        places: Ints<S>,
        [own, lent]: [Mask<S>; 2],
        inside: Mask<S>,
    ) {
        let tags = splits.vars() << PLACE_BITS | places;
        self.0.add_chosen(splits.children(lent), tags, ((own ^ lent) & inside).to_bitmask());
    }
}

/// Follows the donor at splits on the tag's variable, and asks for the coming rows meanwhile.
struct Borrow<'a> {
    records: &'a Records<'a>,
    coming: std::slice::Iter<'a, u32>,
}

impl Guide<1> for Borrow<'_> {
    #[inline(always)]
    fn rows<S: Simd>(&self, vars: Ints<S>, tags: Ints<S>) -> Ints<S> {
        let (places, lent) = (tags & (PLACES as i32 - 1), tags.cast_unsigned() >> PLACE_BITS);
        vars.simd_eq(lent.cast_signed()).select(places + 1, places)
    }

    #[inline(always)]
    fn note<S: Simd>(&mut self, _: &Splits<S>, _: Ints<S>, _: [Mask<S>; 1], _: Mask<S>) {
        if let Some(&row) = self.coming.next() {
            self.records.prefetch(row);
        }
    }
}
