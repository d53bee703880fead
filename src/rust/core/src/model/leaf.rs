//! One packed leaf. It starts with a 2-byte tag: a code, and in the low six bits its draws. If they
//! are too many for that, those bits are zero and 4 bytes follow.
//!
//! In a weighted tree, the leaf's mass (4) comes before the tag. It is the mean weight of the
//! leaf's draws, and a prediction is the mean over the trees with the masses as weights. So a row
//! counts by its weight even where it has a leaf to itself.
//!
//! | task | leaf | what follows |
//! |---|---|---|
//! | numbers | draws in the tag | 4 bytes, which with the code are the upper 42 bits of the value |
//! | | code 0 | the value (8) |
//! | survival | code [`RECORDS`] | the risk (8), a word count (4), and [records](super::risk_set) |
//! | | code [`LISTED`], in format 3 | the risk (8), and a list of the hazard's steps |
//! | classes | the code is its only class | nothing |
//! | | code [`COUNTED`] | tags of classes and their draws, until those add up |
//! | | code [`LISTED`] | a list of the classes' shares |
//!
//! A list is its length (4) and, for each entry, an index (4) and an amount (8). The winning class
//! comes first. Trees of formats 1 and 2 have no tags: a leaf is its draws (4), and then its value
//! (8) or class (2).

use super::risk_set::encode_exits;
use super::split::LEAF;
use super::{Link, Tree};
use crate::{Error, Result, Task};

const DRAW_BITS: u32 = 6;
const MOST_DRAWS: u32 = (1 << DRAW_BITS) - 1;
const COUNTED: u32 = 1022;
pub(super) const LISTED: u32 = 1023;
pub(super) const RECORDS: u32 = 1021;
const SHORT_NUMBER: usize = 6;
/// The bits of a value that a short leaf lacks.
const DROPPED: u64 = (1 << 22) - 1;
const ENTRY: usize = 12;

/// A class and its weighted draws, or an [`Exit`](super::Exit).
pub type Entry = (u32, f64);

/// The nearest value that a short leaf can hold. It is right to nine digits.
#[inline(always)]
pub fn shorten_mean(value: f64) -> f64 {
    f64::from_bits(value.to_bits().wrapping_add(DROPPED / 2) & !DROPPED)
}

/// A leaf that is to be packed. A class leaf without entries has its only class as its value.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    pub task: Task,
    pub draws: u32,
    pub mass: Option<f32>,
    pub value: f64,
    pub entries: &'a [Entry],
}

impl Leaf<'_> {
    /// Hands the leaf's bytes to `write`, piece by piece.
    #[inline(always)]
    pub fn pack(self, mut write: impl FnMut(&[u8])) {
        let Self { task, draws, mass, value, entries } = self;
        if let Some(mass) = mass {
            write(&mass.to_le_bytes());
        }
        let small = entries.is_empty() & (draws <= MOST_DRAWS) & (task != Task::Survival);
        match task.classes() {
            None if small & (value.to_bits() & DROPPED == 0) => {
                write(&(value.to_bits() >> 16 | u64::from(draws)).to_le_bytes()[..SHORT_NUMBER]);
            }
            Some(_) if small & (value < f64::from(COUNTED)) => write(&tag(value as u32, draws)),
            _ => self.pack_long(&mut write),
        }
    }

    #[inline(never)]
    fn pack_long(self, write: &mut impl FnMut(&[u8])) {
        let Self { task, draws, value, entries, .. } = self;
        let only = [(value as u32, f64::from(draws))];
        let (code, entries) = match task.classes() {
            None => (if task == Task::Survival { RECORDS } else { 0 }, entries),
            Some(_) if entries.is_empty() && only[0].0 < COUNTED => (only[0].0, entries),
            Some(_) if entries.is_empty() => (LISTED, &only[..]),
            Some(_) => (if self.can_count() { COUNTED } else { LISTED }, entries),
        };
        if code == COUNTED && draws <= MOST_DRAWS {
            write(&tag(code, draws));
        } else {
            write(&tag(code, 0));
            write(&draws.to_le_bytes());
        }
        let mut total = 1.0;
        match task.classes() {
            None => write(&value.to_le_bytes()),
            Some(_) => total = entries.iter().map(|entry| entry.1).sum(),
        }
        if task == Task::Survival {
            let mut word_count = 0u32;
            encode_exits(entries, |_| word_count += 1);
            write(&word_count.to_le_bytes());
            return encode_exits(entries, |word| write(&word.to_le_bytes()));
        }
        if code == LISTED {
            write(&(entries.len() as u32).to_le_bytes());
        }
        for &(index, amount) in entries {
            if code == LISTED {
                write(&index.to_le_bytes());
                write(&(amount / total).to_le_bytes());
                continue;
            }
            for done in (0..amount as u32).step_by(MOST_DRAWS as usize) {
                write(&tag(index, MOST_DRAWS.min(amount as u32 - done)));
            }
        }
    }

    /// Whether the classes' amounts are their plain draws, and fit in two tags a class. A list is
    /// quicker to read than more.
    fn can_count(self) -> bool {
        let fits = |&(class, amount): &Entry| class < COUNTED && f64::from(amount as u32) == amount;
        self.draws as usize <= MOST_DRAWS as usize * self.entries.len()
            && self.entries.iter().all(fits)
            && self.entries.iter().map(|entry| entry.1).sum::<f64>() == f64::from(self.draws)
    }
}

#[inline(always)]
fn tag(code: u32, draws: u32) -> [u8; 2] {
    ((code << DRAW_BITS | draws) as u16).to_le_bytes()
}

impl Tree<'_> {
    /// The code and draws of a tag.
    #[inline(always)]
    fn tag_at(&self, at: u32) -> Result<(u32, u32)> {
        let tag = u32::from(u16::from_le_bytes(*self.read(at)?));
        Ok((tag >> DRAW_BITS, tag & MOST_DRAWS))
    }

    /// The offset of a leaf's first byte after any mass.
    #[inline(always)]
    fn get_tag_offset(&self, leaf: Link) -> u32 {
        (leaf.0 & !LEAF).wrapping_add(self.mass_bytes)
    }

    #[inline(always)]
    pub(super) fn read_leaf_tag(&self, leaf: Link) -> Result<(u32, u32)> {
        self.tag_at(self.get_tag_offset(leaf))
    }

    /// The mean weight of a leaf's draws, which is 1 in an unweighted tree.
    #[inline(always)]
    pub fn mass(&self, leaf: Link) -> Result<f64> {
        match self.mass_bytes {
            0 => Ok(1.0),
            _ => Ok(f32::from_le_bytes(*self.read(leaf.0 & !LEAF)?).into()),
        }
    }

    /// A leaf's draws, and where what follows them starts.
    #[inline(always)]
    pub(super) fn draws_and_body(&self, leaf: Link) -> Result<(u32, u32)> {
        let mut at = self.get_tag_offset(leaf);
        if self.tagged {
            let draws = self.tag_at(at)?.1;
            at += 2;
            if draws > 0 {
                return Ok((draws, at));
            }
        }
        Ok((u32::from_le_bytes(*self.read(at)?), at + 4))
    }

    /// The draws that reached a leaf.
    #[inline(always)]
    pub(crate) fn size(&self, leaf: Link) -> Result<f64> {
        Ok(f64::from(self.draws_and_body(leaf)?.0))
    }

    /// The mean or risk of a leaf.
    #[inline(always)]
    pub(crate) fn number(&self, leaf: Link) -> Result<f64> {
        let bits = u64::from_le_bytes(*self.read(self.get_tag_offset(leaf))?);
        if self.tagged & (bits as u32 & MOST_DRAWS > 0) {
            return Ok(f64::from_bits(bits << 16 & !DROPPED));
        }
        Ok(f64::from_le_bytes(*self.read(self.draws_and_body(leaf)?.1)?))
    }

    /// Sees each output that a leaf adds to, and by how much. A class may come more than once.
    #[inline(always)]
    pub fn each_output(&self, leaf: Link, mut see: impl FnMut(usize, f64)) -> Result<()> {
        let Some(classes) = self.task.classes() else {
            see(0, self.number(leaf)?);
            return Ok(());
        };
        let code = match self.tagged {
            true => self.read_leaf_tag(leaf)?.0,
            false => u16::from_le_bytes(*self.read(self.draws_and_body(leaf)?.1)?).into(),
        };
        let checked =
            |class: u32| Some(class as usize).filter(|&own| own < classes).ok_or(Error::Damaged);
        if code < COUNTED || !self.tagged {
            see(checked(code)?, 1.0);
        } else if code == COUNTED {
            let (draws, mut at) = self.draws_and_body(leaf)?;
            let mut rest = draws;
            while rest > 0 {
                let (class, own) = self.tag_at(at)?;
                see(checked(class)?, f64::from(own) / f64::from(draws));
                (rest, at) = (rest.saturating_sub(own), at + 2);
            }
        } else {
            for (class, share) in self.list(self.draws_and_body(leaf)?.1)? {
                see(checked(class)?, share);
            }
        }
        Ok(())
    }

    /// Visits what a leaf adds to the sums of a forest: each output times `scale` and, if the
    /// forest `is_weighted`, times the mass. The mass itself then follows the last output.
    #[inline(always)]
    pub(crate) fn visit_terms(
        &self,
        leaf: Link,
        (is_weighted, mut scale): (bool, f64),
        mut visit: impl FnMut(usize, f64),
    ) -> Result<()> {
        if is_weighted {
            let mass = self.mass(leaf)?;
            visit(self.task.outputs(), mass);
            scale *= mass;
        }
        self.each_output(
            leaf,
            #[inline(always)]
            |output, amount| visit(output, amount * scale),
        )
    }

    #[inline(always)]
    pub(super) fn list(&self, at: u32) -> Result<impl Iterator<Item = Entry>> {
        let count = u32::from_le_bytes(*self.read(at)?) as usize;
        let entries = self.bytes[at as usize + 4..].as_chunks::<ENTRY>().0.get(..count);
        Ok(entries.ok_or(Error::Damaged)?.iter().map(|&[a, b, c, d, amount @ ..]| {
            (u32::from_le_bytes([a, b, c, d]), f64::from_le_bytes(amount))
        }))
    }

    /// A leaf's mean or risk, or its winning class from 0.
    #[inline(always)]
    pub(crate) fn value(&self, leaf: Link) -> Result<f64> {
        if self.task.classes().is_none() {
            return self.number(leaf);
        }
        let mut first = None;
        self.each_output(leaf, |class, _| first = first.or(Some(class as f64)))?;
        first.ok_or(Error::Damaged)
    }

    /// The amount that a leaf adds to one output.
    #[inline(always)]
    pub(crate) fn output(&self, leaf: Link, wanted: usize) -> Result<f64> {
        let mut total = 0.0;
        self.each_output(leaf, |own, amount| total += f64::from(own == wanted) * amount)?;
        Ok(total)
    }
}
