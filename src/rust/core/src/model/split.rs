//! One packed split, and which way it sends a value.
//!
//! | form | first word, from its lowest bit | then |
//! |---|---|---|
//! | long | flags (8 bits), variable (24) | skip (4 bytes), payload (8) |
//! | short | flags (8 bits), variable (14), skip (10) | payload (4) |
//!
//! The skip leads from the split's end to its right child. The payload is a threshold or a
//! [set](level_set) of levels. A short one is a single-precision threshold, or a set's lower half.

use super::{Link, MOST_BYTES, Tree, level_set};
use crate::Result;

pub const LONG_BYTES: usize = 16;
pub const SHORT_BYTES: usize = 8;

/// In a split's flags for the left child, and in its skip for the right.
pub const LEAF: u32 = 1;
pub const MISSING_LEFT: u32 = 2;
pub const LISTED_RIGHT: u32 = 4;
pub const SHORT: u32 = 64;
pub const VAR_SHIFT: u32 = 8;
pub const SHORT_SKIP_SHIFT: u32 = 22;

/// What the payload holds.
pub mod kind {
    pub const THRESHOLD: u32 = 0;
    pub const MASK: u32 = 8;
    pub const BITS: u32 = 16;
    pub const LIST: u32 = 24;
    pub const FEW: u32 = 32;
    pub const RANKED: u32 = 40;
    pub const TABLE: u32 = 48;
    pub const ANY: u32 = 56;
}

/// A split of either form, with the words of the long one.
#[derive(Clone, Copy)]
pub struct Split<'a> {
    pub(super) tree: &'a [u8],
    link: Link,
    pub(crate) head: u32,
    pub(crate) skip: u32,
    pub(crate) payload: u64,
}

impl<'a> Tree<'a> {
    #[inline(always)]
    pub(crate) fn split(&self, link: Link) -> Result<Split<'a>> {
        let bytes = self.read::<LONG_BYTES>(link.0)?;
        let [head, second] = [0, 1].map(|word| u32::from_le_bytes(bytes.as_chunks().0[word]));
        let widened = match head & kind::ANY {
            kind::THRESHOLD => f64::from(f32::from_bits(second)).to_bits(),
            _ => u64::from(second),
        };
        let (head, skip, payload) = std::hint::select_unpredictable(
            head & SHORT != 0,
            (head % (1 << SHORT_SKIP_SHIFT), head >> SHORT_SKIP_SHIFT, widened),
            (head, second, u64::from_le_bytes(bytes.as_chunks().0[1])),
        );
        Ok(Split { tree: self.bytes, link, head, skip, payload })
    }
}

/// The short payload of a threshold, if that loses nothing.
#[inline(always)]
pub fn short_threshold(threshold: f64) -> Option<u32> {
    let single = threshold as f32;
    let exact = (f64::from(single) == threshold) & (single.is_normal() | (single == 0.0));
    exact.then_some(single.to_bits())
}

impl Split<'_> {
    #[inline(always)]
    pub fn var(&self) -> usize {
        (self.head >> VAR_SHIFT) as usize
    }

    /// The threshold of a numeric split.
    pub fn threshold(&self) -> Option<f64> {
        (self.head & kind::ANY == kind::THRESHOLD).then_some(f64::from_bits(self.payload))
    }

    #[inline(always)]
    pub fn child(&self, left: bool) -> Link {
        let step =
            std::hint::select_unpredictable(left, self.head & LEAF, self.skip & MOST_BYTES as u32);
        let own = if self.head & SHORT != 0 { SHORT_BYTES } else { LONG_BYTES };
        Link(self.link.0 + own as u32 + step)
    }

    /// `PLAIN` promises that the split is numeric and the value present.
    #[inline(always)]
    pub fn goes_left<const PLAIN: bool>(&self, x: f64) -> bool {
        let at_most = x <= f64::from_bits(self.payload);
        if PLAIN {
            return at_most;
        }
        // Adding 2^52 leaves a whole number in the low bits, more cheaply than a checked cast.
        let level = ((x + (1u64 << 52) as f64).to_bits() as u32).wrapping_sub(1);
        let listed = level_set::holds(self.tree, self.head & kind::ANY, self.payload, level);
        let by_level = listed ^ (self.head & LISTED_RIGHT != 0);
        let present =
            std::hint::select_unpredictable(self.head & kind::ANY == 0, at_most, by_level);
        std::hint::select_unpredictable(x.is_nan(), self.head & MISSING_LEFT != 0, present)
    }
}
