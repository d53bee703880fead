//! The levels that a split lists, which count from 0, in one of six forms.
//!
//! | kind | the split's payload | what that points to |
//! |---|---|---|
//! | mask | a bit for each of the first 64 levels | |
//! | few | four 2-byte levels | |
//! | table | start and end | 2-byte levels, each within a [`WINDOW`] from its [`home`] |
//! | bits | start and end | a bit for each level |
//! | list | start and end | 4-byte levels, sorted |
//! | ranked | a cut (2 bytes), and the blocks back from the tree's end | a 2-byte rank for each level |
//!
//! Spare places repeat a listed level. Only a list takes more than one read to search. A ranked set
//! holds the levels whose rank is at most the cut, so that many splits can share one table.

use super::split::kind;
use std::ops::{BitAnd, Mul, Shr};

const FEW: usize = 4;
/// The places of a table that one read covers.
pub const WINDOW: usize = 8;
/// Levels below this fit in two bytes.
pub const SHORT_LEVELS: u32 = 1 << 16;

/// Tables of ranks take whole blocks.
pub const RANKS_PER_BLOCK: usize = 8;

/// Spreads neighbouring levels evenly over the same range, by the golden ratio.
#[inline(always)]
fn scatter<T: Mul<u32, Output = T> + BitAnd<u32, Output = T>>(level: T) -> T {
    (level * 40_503) & (SHORT_LEVELS - 1)
}

/// The first place in which a short level may lie, out of so many `homes`.
#[inline(always)]
pub fn home<T>(level: T, homes: T) -> T
where
    T: Mul<Output = T> + Mul<u32, Output = T> + BitAnd<u32, Output = T> + Shr<u32, Output = T>,
{
    (scatter(level) * homes) >> 16
}

/// Returns a set's kind and payload. What does not fit there is added to `bytes`, and takes at
/// most four for each level.
pub fn pack(listed: &mut [u32], bytes: &mut Vec<u8>) -> (u32, u64) {
    let (start, last) = (bytes.len(), listed.iter().fold(0, |last, &level| level.max(last)));
    if last < u64::BITS {
        return (kind::MASK, listed.iter().fold(0, |mask, level| mask | 1 << level));
    }
    if last < SHORT_LEVELS && listed.len() <= FEW {
        let level = |place: usize| u64::from(listed[place.min(listed.len() - 1)]) << (16 * place);
        return (kind::FEW, (0..FEW).map(level).sum());
    }
    let (as_bits, as_list) = (last as usize / 8 + 1, size_of_val(listed));
    let kind = if last < SHORT_LEVELS && pack_table(listed, as_bits.min(as_list + 1), bytes) {
        kind::TABLE
    } else if as_bits <= as_list {
        bytes.resize(start + as_bits, 0);
        listed.iter().for_each(|&level| bytes[start + level as usize / 8] |= 1 << (level % 8));
        kind::BITS
    } else {
        listed.sort_unstable();
        bytes.extend(listed.iter().flat_map(|level| level.to_le_bytes()));
        kind::LIST
    };
    (kind, (bytes.len() as u64) << 32 | start as u64)
}

/// The payload of a ranked set, in a tree whose tables hold so many `ranks` in all.
#[inline(always)]
pub fn pack_ranked(ranks: usize, table: u32, cut: u16) -> u64 {
    ((ranks / RANKS_PER_BLOCK) as u64 - u64::from(table)) << 16 | u64::from(cut)
}

/// The ranks from the start of a ranked set's table on.
pub fn ranked_table(tree: &[u8], payload: u64) -> &[[u8; 2]] {
    let start = tree.len().checked_sub((payload >> 16) as usize * 2 * RANKS_PER_BLOCK);
    start.map_or(&[], |start| tree[start..].as_chunks().0)
}

/// Tries ever larger tables, unless they take as many bytes as `limit`.
fn pack_table(listed: &mut [u32], limit: usize, bytes: &mut Vec<u8>) -> bool {
    let mut len = WINDOW.max(listed.len());
    if len > WINDOW && 2 * len < limit {
        listed.sort_unstable_by_key(|&level| scatter(level));
    }
    while 2 * len < limit {
        // Each level takes the first free place from its home on.
        let homes = (len + 1 - WINDOW) as u32;
        let placed = listed.iter().scan(0, |free, &level| {
            let home = home(level, homes) as usize;
            *free = home.max(*free) + 1;
            (*free <= home + WINDOW).then_some((*free - 1, level as u16))
        });
        if placed.clone().count() == listed.len() {
            let start = bytes.len();
            bytes.resize(start + 2 * len, 0);
            let table = bytes[start..].as_chunks_mut().0;
            table.fill((listed[0] as u16).to_le_bytes());
            placed.for_each(|(place, level)| table[place] = level.to_le_bytes());
            return true;
        }
        len += len / 8;
    }
    false
}

/// Whether the set of this kind and payload holds a level.
#[inline(always)]
pub fn holds(tree: &[u8], kind: u32, payload: u64, level: u32) -> bool {
    match kind <= kind::MASK {
        true => (level < u64::BITS) & (payload >> (level % u64::BITS) & 1 != 0),
        false => holds_among_many(tree, kind, payload, level),
    }
}

/// Kept out of line, or every step of a walk would pay for it.
#[cold]
#[inline(never)]
fn holds_among_many(tree: &[u8], kind: u32, payload: u64, level: u32) -> bool {
    let outside = || tree.get(payload as u32 as usize..(payload >> 32) as usize).unwrap_or(&[]);
    let among = |places: &[[u8; 2]]| {
        places.iter().any(|&listed| u32::from(u16::from_le_bytes(listed)) == level)
    };
    match kind {
        kind::FEW => among(payload.to_le_bytes().as_chunks().0),
        kind::TABLE => {
            let table = outside().as_chunks().0;
            let homes = (table.len() + 1).saturating_sub(WINDOW) as u32 % SHORT_LEVELS;
            let first = home(level % SHORT_LEVELS, homes) as usize;
            table.get(first..first + WINDOW).is_some_and(among)
        }
        kind::RANKED => ranked_table(tree, payload)
            .get(level as usize)
            .is_some_and(|&rank| u16::from_le_bytes(rank) <= payload as u16),
        kind::BITS => {
            outside().get(level as usize / 8).is_some_and(|byte| byte >> (level % 8) & 1 != 0)
        }
        _ => {
            let list = outside().as_chunks().0;
            list.binary_search_by_key(&level, |&listed| u32::from_le_bytes(listed)).is_ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{below, stream};
    use std::collections::BTreeSet;

    #[test]
    fn every_form_holds_its_levels_and_no_others() {
        let (rng, mut kinds) = (&mut stream(1, 0), BTreeSet::new());
        for round in 0..600 {
            let (range, count) = ([64, 65, 3000, 65_536, 70_000][round % 5], 1 << (round % 11));
            let draws = below(rng, count + 1);
            let set: BTreeSet<u32> = (0..draws).map(|_| below(rng, range) as u32).collect();
            let mut bytes = vec![7; 20];
            let (kind, payload) = pack(&mut Vec::from_iter(set.clone()), &mut bytes);
            assert!(bytes.len() <= 20 + 4 * set.len());
            let near = set.iter().flat_map(|&level| [level, level + 1, level ^ SHORT_LEVELS]);
            for level in near.chain(0..300).chain([u32::MAX]) {
                assert_eq!(holds(&bytes, kind, payload, level), set.contains(&level));
            }
            kinds.insert(kind);
        }
        assert_eq!(kinds.len(), 5);
    }
}
