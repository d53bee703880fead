//! The records of a survival leaf: how its risk set changes over time.
//!
//! A record is one 32-bit word: the time (27 bits), whether it counts events (1), and a signed
//! count (4). If the count is zero, the next word holds the amount in single precision.
//!
//! Leaves of format 3 hold Nelson-Aalen steps. They are read as the records of an uncensored
//! sample with the same product-limit curve.

use super::leaf::{Entry, LISTED, RECORDS};
use super::{Forest, Link, Tree};
use crate::task::TIME_BITS;
use crate::{Error, Monitor, Result};

type Word = [u8; 4];

const TIME_SHIFT: u32 = u32::BITS - TIME_BITS;
const EVENT: u32 = 1 << (TIME_SHIFT - 1);
/// The time of rows that stay at risk after every event time.
pub const END_TIME: u32 = (1 << TIME_BITS) - 1;

/// Weight that leaves a risk set, after being at risk at event time `time`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exit {
    pub time: u32,
    pub is_event: bool,
    /// Weighted draws. Rows that enter the risk set count as negative censoring.
    pub amount: f64,
}

impl From<Exit> for Entry {
    #[inline(always)]
    fn from(exit: Exit) -> Self {
        (exit.time << TIME_SHIFT | (u32::from(exit.is_event) * EVENT), exit.amount)
    }
}

/// Passes the words of `entries`, each made from an [`Exit`], to `write`.
pub(super) fn encode_exits(entries: &[Entry], mut write: impl FnMut(u32)) {
    for &(head, amount) in entries {
        if amount != 0.0 && (-8.0..8.0).contains(&amount) && f64::from(amount as i32) == amount {
            write(head | amount as i32 as u32 & (EVENT - 1));
        } else {
            write(head);
            write((amount as f32).to_bits());
        }
    }
}

impl<'a> Tree<'a> {
    /// Visits the records of a survival leaf in the order of their times.
    #[inline(always)]
    pub fn visit_exits(&self, leaf: Link, mut visit: impl FnMut(Exit)) -> Result<()> {
        let Some((_, words)) = self.read_records(leaf)? else {
            return self.visit_hazard_steps(leaf, &mut visit);
        };
        let mut words = words.iter().map(|&word| u32::from_le_bytes(word));
        while let Some(word) = words.next() {
            let amount = match (word << 28) as i32 >> 28 {
                0 => f64::from(f32::from_bits(words.next().ok_or(Error::Damaged)?)),
                count => f64::from(count),
            };
            visit(Exit { time: word >> TIME_SHIFT, is_event: word & EVENT != 0, amount });
        }
        Ok(())
    }

    /// The number of words in a leaf's records, which bounds the time to visit them.
    #[inline(always)]
    pub(crate) fn count_exit_words(&self, leaf: Link) -> Result<usize> {
        match self.read_records(leaf)? {
            Some((_, words)) => Ok(words.len()),
            None => Ok(self.read_hazard_steps(leaf)?.count()),
        }
    }

    /// The offset and the words of a leaf's records, or `None` for a leaf of format 3.
    #[inline(always)]
    fn read_records(&self, leaf: Link) -> Result<Option<(usize, &'a [Word])>> {
        if self.read_leaf_tag(leaf)? != (RECORDS, 0) {
            return Ok(None);
        }
        let offset = self.draws_and_body(leaf)?.1 + 8;
        let count = u32::from_le_bytes(*self.read(offset)?) as usize;
        let start = offset as usize + 4;
        Ok(Some((start, self.bytes[start..].as_chunks().0.get(..count).ok_or(Error::Damaged)?)))
    }

    fn read_hazard_steps(&self, leaf: Link) -> Result<impl Iterator<Item = Entry>> {
        let has_steps = self.read_leaf_tag(leaf)? == (LISTED, 0);
        let steps = has_steps.then(|| self.list(self.draws_and_body(leaf)?.1 + 8)).transpose()?;
        Ok(steps.into_iter().flatten())
    }

    #[cold]
    fn visit_hazard_steps(&self, leaf: Link, visit: &mut dyn FnMut(Exit)) -> Result<()> {
        let mut at_risk = self.size(leaf)?;
        for (index, hazard) in self.read_hazard_steps(leaf)? {
            let amount = at_risk * hazard;
            visit(Exit { time: index.saturating_add(1).min(END_TIME), is_event: true, amount });
            at_risk -= amount;
        }
        visit(Exit { time: END_TIME, is_event: false, amount: at_risk });
        Ok(())
    }
}

impl Forest<'_> {
    /// Gives event time `k` the number `new_times[k - 1]` in `bytes`, which is a copy of the
    /// forest's. No leaf moves.
    pub fn renumber_times(
        &self,
        new_times: &[u32],
        bytes: &mut [u8],
        monitor: &Monitor,
    ) -> Result<()> {
        new_times.iter().all(|&time| time < END_TIME).ok_or(Error::TreeTooLarge)?;
        self.edit_leaves(bytes, monitor, |tree, leaf, bytes| {
            let (start, words) = tree.read_records(leaf)?.ok_or(Error::Damaged)?;
            let mut words = bytes[start..].as_chunks_mut().0[..words.len()].iter_mut();
            while let Some(word) = words.next() {
                let old = u32::from_le_bytes(*word);
                let time = match old >> TIME_SHIFT {
                    END_TIME => END_TIME,
                    time => {
                        *new_times.get((time as usize).wrapping_sub(1)).ok_or(Error::Damaged)?
                    }
                };
                *word = (time << TIME_SHIFT | old & (2 * EVENT - 1)).to_le_bytes();
                if old.is_multiple_of(EVENT) {
                    words.next();
                }
            }
            Ok(())
        })
    }

    /// Sets the risk of each leaf of format 3, in `bytes`, to the mean of its product-limit
    /// probability of an event over `time_count` event times. Unlike the cumulative hazard that
    /// such a leaf stores, this keeps its order under ties. No leaf moves.
    pub fn migrate_risks(
        &self,
        time_count: u32,
        bytes: &mut [u8],
        monitor: &Monitor,
    ) -> Result<()> {
        self.edit_leaves(bytes, monitor, |tree, leaf, bytes| {
            // A leaf without steps has a risk of zero on both scales.
            if tree.read_leaf_tag(leaf)? == (LISTED, 0) {
                let mut area = 0.0;
                tree.visit_exits(leaf, |exit| {
                    area += exit.amount * f64::from((time_count + 1).saturating_sub(exit.time));
                })?;
                let risk = area / (tree.size(leaf)? * f64::from(time_count));
                let offset = tree.draws_and_body(leaf)?.1 as usize;
                bytes[offset..offset + 8].copy_from_slice(&risk.to_le_bytes());
            }
            Ok(())
        })
    }

    /// Calls `edit` with each leaf, and with its tree's part of `bytes`.
    fn edit_leaves(
        &self,
        mut bytes: &mut [u8],
        monitor: &Monitor,
        edit: impl Fn(Tree, Link, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        for tree in self.all_trees()? {
            monitor.check()?;
            let tree_bytes = bytes.split_off_mut(..tree.bytes.len()).ok_or(Error::Damaged)?;
            for leaf in tree.links()?.into_iter().filter(|link| link.is_leaf()) {
                edit(tree, leaf, tree_bytes)?;
            }
        }
        Ok(())
    }
}
