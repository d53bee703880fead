//! Sixteen splits side by side, each routing one row by its quantised value.

use crate::data::{MISSING_VALUE, QuantisedRows, quantise};
use crate::memory::gather_blocks;
use crate::model::level_set::{RANKS_PER_BLOCK, SHORT_LEVELS, WINDOW, home};
use crate::model::split::*;
use crate::model::{Link, MOST_BYTES, Tree};
use crate::simd::{
    Ints, LANES, Mask, first_lanes, from_le, ints, lane_numbers, padded_chunk, splat, zero_unless,
};
use crate::{Error, Result};
use fearless_simd::{prelude::*, u8x64, u16x32};

pub struct Splits<S: Simd> {
    links: Ints<S>,
    heads: Ints<S>,
    skips: Ints<S>,
    /// The halves of the payload.
    low: Ints<S>,
    high: Ints<S>,
}

#[inline(always)]
fn has<S: Simd>(words: Ints<S>, bits: u32) -> Mask<S> {
    (words & bits as i32).simd_ne(0)
}

#[inline(always)]
fn shifted<S: Simd>(words: Ints<S>, places: Ints<S>) -> Ints<S> {
    (words.cast_unsigned() >> places.cast_unsigned()).cast_signed()
}

/// The upper and lower halves of the doubles that equal normal or zero single-precision numbers.
#[inline(always)]
fn widen<S: Simd>(singles: Ints<S>) -> (Ints<S>, Ints<S>) {
    const BIAS_GAP: i32 = (f64::MAX_EXP - f32::MAX_EXP) << 20;
    // The shift copies the sign into three bits of the exponent, which the mask clears.
    let high = (singles >> 3 & !0x7000_0000) + BIAS_GAP;
    (zero_unless(has(singles, i32::MAX as u32), high), singles << 29)
}

impl<S: Simd> Splits<S> {
    /// Copies the splits at these links, as the words of the long form.
    #[inline(always)]
    pub fn read(
        simd: S,
        tree: Tree,
        links: &[i32; LANES],
        words: &mut [[i32; LANES]; 4],
    ) -> Result<()> {
        let [heads, second, low, high] =
            gather_blocks(simd, tree.bytes, links).ok_or(Error::Damaged)?;
        let (short, by_level) = (has(heads, SHORT), has(heads, kind::ANY));
        let (wide_high, wide_low) = widen(second);
        *words = [
            short.select(heads & ((1 << SHORT_SKIP_SHIFT) - 1), heads).to_array(),
            short
                .select((heads.cast_unsigned() >> SHORT_SKIP_SHIFT).cast_signed(), second)
                .to_array(),
            short.select(by_level.select(second, wide_low), low).to_array(),
            short.select(zero_unless(!by_level, wide_high), high).to_array(),
        ];
        Ok(())
    }

    #[inline(always)]
    pub fn new(
        simd: S,
        links: &[i32; LANES],
        [heads, skips, low, high]: &[[i32; LANES]; 4],
    ) -> Self {
        let (heads, skips) = (ints(simd, heads), ints(simd, skips));
        Self {
            links: ints(simd, links),
            heads,
            skips,
            low: ints(simd, low),
            high: ints(simd, high),
        }
    }

    /// The same split in every lane.
    #[inline(always)]
    pub fn splat(simd: S, tree: Tree, link: Link) -> Result<Self> {
        let Split { head, skip, payload, .. } = tree.split(link)?;
        Ok(Self {
            links: splat(simd, link.word()),
            heads: splat(simd, head as i32),
            skips: splat(simd, skip as i32),
            low: splat(simd, payload as i32),
            high: splat(simd, (payload >> 32) as i32),
        })
    }

    #[inline(always)]
    pub fn vars(&self) -> Ints<S> {
        (self.heads.cast_unsigned() >> VAR_SHIFT).cast_signed()
    }

    #[inline(always)]
    pub fn children(&self, left: Mask<S>) -> Ints<S> {
        let steps = left.select(self.heads & LEAF as i32, self.skips & MOST_BYTES as i32);
        let ends = has(self.heads, SHORT)
            .select(self.links + SHORT_BYTES as i32, self.links + LONG_BYTES as i32);
        ends + steps
    }

    /// Which rows go left, given their quantised values. `plain` promises that those are numeric and present.
    #[inline(always)]
    pub fn route(
        &self,
        (tree, source): (Tree, &impl QuantisedRows),
        rows: Ints<S>,
        values: Ints<S>,
        plain: bool,
    ) -> Result<Mask<S>> {
        let thresholds = quantise(self.high, self.low);
        // The lowest bit of a turn says left. Masks would pass through slower registers.
        let mut turns = zero_unless(values.simd_le(thresholds), splat(values.simd, 1));
        if !plain {
            let by_level = self.lists(tree, values - 1)? ^ self.heads >> LISTED_RIGHT.ilog2();
            turns = has(self.heads, kind::ANY).select(by_level, turns);
            turns = values.simd_eq(MISSING_VALUE).select(self.heads >> MISSING_LEFT.ilog2(), turns);
        }
        let unsure =
            (values ^ thresholds | !thresholds & 1 | self.heads & kind::ANY as i32).simd_eq(0);
        if unsure.any_true() {
            let (links, rows) = (self.links.to_array(), rows.to_array());
            let exact = settle(tree, source, &links, &rows, unsure.to_bitmask())?;
            turns = unsure.select(
                shifted(splat(values.simd, exact as i32), lane_numbers(values.simd)),
                turns,
            );
        }
        Ok(has(turns, 1))
    }

    #[inline(always)]
    fn is(&self, kind: u32) -> Mask<S> {
        (self.heads & kind::ANY as i32).simd_eq(kind as i32)
    }

    /// The lowest bit says whether a lane's set holds its level, which counts from 0.
    #[inline(always)]
    fn lists(&self, tree: Tree, levels: Ints<S>) -> Result<Ints<S>> {
        let (simd, unsigned) = (levels.simd, levels.cast_unsigned());
        let word =
            unsigned.simd_lt(32).select(self.low, zero_unless(unsigned.simd_lt(64), self.high));
        let (in_mask, other) =
            (shifted(word, levels & 31), has(self.heads, kind::BITS | kind::FEW));
        if !other.any_true() {
            return Ok(in_mask);
        }
        // The level of a missing value is far outside any table.
        let in_ranked = self.is(kind::RANKED) & levels.simd_ne(MISSING_VALUE.wrapping_sub(1));
        let mut ranked = in_mask;
        if in_ranked.any_true() {
            ranked = in_ranked.select(self.ranks_within_cut(tree, levels, in_ranked)?, in_mask);
            if !(other & !self.is(kind::RANKED)).any_true() {
                return Ok(ranked);
            }
        }
        let short = unsigned.simd_lt(SHORT_LEVELS);
        let mut found =
            zero_unless(self.is(kind::FEW) & short, among(levels, [self.low, self.high]));
        let (byte, len) = ((unsigned >> 3).cast_signed(), self.high - self.low);
        let (in_bits, in_table) =
            (self.is(kind::BITS) & byte.simd_lt(len), self.is(kind::TABLE) & short);
        if (in_bits | in_table).any_true() {
            let homes = ((len >> 1) + 1 - WINDOW as i32).cast_unsigned();
            // The block that ends with the level's byte is always inside the tree.
            let at = in_bits.select(byte - 15, home(unsigned, homes).cast_signed() << 1);
            let offsets = zero_unless(in_bits | in_table, self.low + at);
            let words =
                gather_blocks(simd, tree.bytes, offsets.as_array()).ok_or(Error::Damaged)?;
            found = in_bits.select(shifted(words[3], (levels & 7) + 24), found);
            found = in_table.select(among(levels, words), found);
        }
        if self.is(kind::LIST).any_true() {
            let (ends, lanes) = ([self.low.to_array(), self.high.to_array()], self.is(kind::LIST));
            let listed =
                search_lists(tree.bytes, levels, ends, lanes.to_bitmask()).ok_or(Error::Damaged)?;
            found |= shifted(splat(simd, listed as i32), lane_numbers(simd));
        }
        Ok((other & !in_ranked).select(found, ranked))
    }

    /// In these `lanes`, the lowest bit says whether the level's rank is at most the cut.
    #[inline(always)]
    fn ranks_within_cut(&self, tree: Tree, levels: Ints<S>, lanes: Mask<S>) -> Result<Ints<S>> {
        let blocks = (self.low.cast_unsigned() >> 16).cast_signed() | self.high << 16;
        // The 16 bytes that end with the rank are always inside the tree.
        let at = ((levels - blocks * RANKS_PER_BLOCK as i32) << 1) + (tree.bytes.len() as i32 - 14);
        let words = gather_blocks(levels.simd, tree.bytes, zero_unless(lanes, at).as_array());
        let ranks = (words.ok_or(Error::Damaged)?[3].cast_unsigned() >> 16).cast_signed();
        Ok(zero_unless(ranks.simd_le(self.low & 0xFFFF), splat(levels.simd, 1)))
    }
}

/// Which of the `lanes` have their level in the list between their start and end. Lists are short,
/// or they would be bit sets, so they are searched from end to end.
#[inline(never)]
fn search_lists<S: Simd>(
    tree: &[u8],
    levels: Ints<S>,
    [starts, ends]: [[i32; LANES]; 2],
    mut lanes: u64,
) -> Option<u64> {
    let simd = levels.simd;
    simd.vectorize(
        #[inline(always)]
        || {
            if ints(simd, &starts).simd_eq(starts[0]).all_true() {
                let mut found = Mask::splat(simd, false);
                for listed in tree.get(starts[0] as usize..ends[0] as usize)?.as_chunks().0 {
                    found |= levels.simd_eq(i32::from_le_bytes(*listed));
                }
                return Some(found.to_bitmask() & lanes);
            }
            let (levels, mut found) = (levels.to_array(), 0);
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize % LANES;
                let (mut at, end) = (starts[lane] as u32 as usize, ends[lane] as u32 as usize);
                while at < end {
                    let listed =
                        from_le(u8x64::load_array_ref(simd, &padded_chunk(tree.get(at..)?)));
                    let same = listed.simd_eq(levels[lane]) & first_lanes(simd, (end - at) / 4);
                    found |= u64::from(same.any_true()) << lane;
                    at += 4 * LANES;
                }
                lanes &= lanes - 1;
            }
            Some(found)
        },
    )
}

/// The lowest bit says whether a short level is a half of one of its lane's words.
#[inline(always)]
fn among<S: Simd, const N: usize>(levels: Ints<S>, words: [Ints<S>; N]) -> Ints<S> {
    let twice = levels | levels << 16;
    let mut least = u16x32::splat(levels.simd, 1);
    for word in words {
        least = least.min((word ^ twice).bitcast::<u16x32<S>>());
    }
    let differs: Ints<S> = least.bitcast();
    !(differs & differs >> 16)
}

/// Routes the lanes in `unsure` by their exact values, and returns those that go left.
#[cold]
fn settle(
    tree: Tree,
    source: &impl QuantisedRows,
    links: &[i32; LANES],
    rows: &[i32; LANES],
    mut unsure: u64,
) -> Result<u64> {
    let mut left = 0;
    while unsure != 0 {
        let lane = unsure.trailing_zeros() as usize % LANES;
        let split = tree.split(Link(links[lane] as u32))?;
        let x = source.value(rows[lane] as usize, split.var()).ok_or(Error::Damaged)?;
        left |= u64::from(split.goes_left::<true>(x)) << lane;
        unsure &= unsure - 1;
    }
    Ok(left)
}
