//! Interleaved traversal: rows go down a tree singly, many at once, so that their cache misses overlap.

use super::{Splits, Walks};
use crate::data::QuantisedRows;
use crate::model::Tree;
use crate::simd::{Ints, LANES, Mask, first_lanes, ints, load, pack_lanes, splat};
use crate::{Error, Result};
use fearless_simd::prelude::*;

/// Each round moves this many vectors of walks one step, and then replaces the finished.
const VECTORS: usize = 16;
const MOST_ACTIVE: usize = VECTORS * LANES;

/// Says which row each step of a walk reads. With two `READS`, it reads the next row as well.
pub trait Guide<const READS: usize> {
    /// The rows that the walks follow at splits on `vars`.
    fn rows<S: Simd>(&self, vars: Ints<S>, tags: Ints<S>) -> Ints<S>;

    /// Sees which rows go left. Only the lanes in `inside` are in use.
    #[inline(always)]
    fn note<S: Simd>(
        &mut self,
        _: &Splits<S>,
        _tags: Ints<S>,
        _left: [Mask<S>; READS],
        _inside: Mask<S>,
    ) {
    }
}

/// The walks under way.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Interleaved {
    links: [[i32; LANES]; VECTORS + 1],
    tags: [[i32; LANES]; VECTORS + 1],
    splits: [[[i32; LANES]; 4]; VECTORS],
    values: [[[i32; LANES]; 2]; VECTORS],
}

impl Interleaved {
    /// Takes every walk of `starts` to its leaf, and adds it to `arrivals`.
    #[inline(always)]
    pub fn walk<S: Simd, const READS: usize>(
        &mut self,
        simd: S,
        course: (Tree, &impl QuantisedRows),
        (starts, arrivals): (&Walks, &mut Walks),
        mut guide: impl Guide<READS>,
    ) -> Result<()> {
        let (mut next, mut active) = (0, 0);
        loop {
            while next < starts.len() && active + LANES <= MOST_ACTIVE {
                let inside = first_lanes(simd, LANES.min(starts.len() - next));
                self.sort_out(starts.vector(simd, next), inside, &mut active, arrivals);
                next += LANES;
            }
            let len = std::mem::take(&mut active);
            if len == 0 {
                return Ok(());
            }
            self.step(simd, course, len, &mut guide)?;
            for at in (0..len).step_by(LANES) {
                let (links, tags) = (self.links.as_flattened(), self.tags.as_flattened());
                let walks = (load(simd, links, at), load(simd, tags, at));
                self.sort_out(walks, first_lanes(simd, len - at), &mut active, arrivals);
            }
        }
    }

    /// Each stage takes all the active walks, so that no instruction waits long for another.
    #[inline(always)]
    fn step<S: Simd, const READS: usize>(
        &mut self,
        simd: S,
        (tree, source): (Tree, &impl QuantisedRows),
        len: usize,
        guide: &mut impl Guide<READS>,
    ) -> Result<()> {
        // Lanes past the end repeat a real walk.
        for lane in [self.links.as_flattened_mut(), self.tags.as_flattened_mut()] {
            splat(simd, lane[0]).store_slice(&mut lane[len..len + LANES]);
        }
        let (count, plain) = (len.div_ceil(LANES).min(VECTORS), source.is_plain());
        for index in 0..count {
            Splits::read(simd, tree, &self.links[index], &mut self.splits[index])?;
        }
        for index in 0..count {
            let vars = Splits::new(simd, &self.links[index], &self.splits[index]).vars();
            let rows = guide.rows(vars, ints(simd, &self.tags[index]));
            let [own, next] = &mut self.values[index];
            if READS > 1
                && let Some(values) = source.gather_pairs(rows, vars)
            {
                (*own, *next) = (values[0].to_array(), values[1].to_array());
                continue;
            }
            source.gather(rows, vars).ok_or(Error::Damaged)?.store_array(own);
            if READS > 1 {
                source.gather(rows + 1, vars).ok_or(Error::Damaged)?.store_array(next);
            }
        }
        for index in 0..count {
            let splits = Splits::new(simd, &self.links[index], &self.splits[index]);
            let (tags, mut left) =
                (ints(simd, &self.tags[index]), [Mask::splat(simd, false); READS]);
            let rows = guide.rows(splits.vars(), tags);
            // Written out, because the compiler would leave a loop of two as a loop.
            left[0] =
                splits.route((tree, source), rows, ints(simd, &self.values[index][0]), plain)?;
            if READS > 1 {
                left[1] = splits.route(
                    (tree, source),
                    rows + 1,
                    ints(simd, &self.values[index][1]),
                    plain,
                )?;
            }
            guide.note(&splits, tags, left, first_lanes(simd, len - index * LANES));
            splits.children(left[0]).store_array(&mut self.links[index]);
        }
        Ok(())
    }

    /// Of the walks in `inside`, those at a leaf arrive and the others join the `active`.
    #[inline(always)]
    fn sort_out<S: Simd>(
        &mut self,
        (links, tags): (Ints<S>, Ints<S>),
        inside: Mask<S>,
        active: &mut usize,
        arrivals: &mut Walks,
    ) {
        let arrived = (links & 1).simd_ne(0);
        let (going, arrived) = ((!arrived & inside).to_bitmask(), (arrived & inside).to_bitmask());
        arrivals.add_chosen(links, tags, arrived);
        pack_lanes(links, going, &mut self.links.as_flattened_mut()[*active % MOST_ACTIVE..]);
        pack_lanes(tags, going, &mut self.tags.as_flattened_mut()[*active % MOST_ACTIVE..]);
        *active += going.count_ones() as usize;
    }
}
