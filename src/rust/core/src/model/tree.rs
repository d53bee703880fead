//! The stored form of a tree, read in place. All numbers are little-endian.
//!
//! | part | content |
//! |---|---|
//! | header | the number of splits; bit 31 is set if leaves have tags, and bit 30 if masses (4 bytes) |
//! | nodes | [splits](super::split) and [leaves](super::leaf), depth first, and padding |
//! | sets | large [sets of levels](super::level_set), and last any tables of ranks |
//!
//! A split's left child follows it. Links only point forwards and every read is checked, so damaged
//! bytes cannot hang or crash.

use super::split::{LEAF, LONG_BYTES, SHORT_BYTES, Split};
use crate::memory::prefetch;
use crate::{Error, Result, Table, Task};

const CACHE_LINE: usize = 64;
pub(super) const HEADER: usize = 4;
pub(super) const TAGGED: u32 = 1 << 31;
pub(super) const HAS_MASSES: u32 = 1 << 30;
/// Lets a reader take the bytes of the long form at any split, and eight at a short number.
pub(super) const PADDING: usize = 4;
/// Offsets and skips both fit in 31 bits, so their sum cannot wrap.
pub const MOST_BYTES: usize = i32::MAX as usize;

/// A node's offset, which is even, plus one if it is a leaf.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Link(pub(crate) u32);

impl Link {
    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & LEAF != 0
    }

    #[inline(always)]
    pub fn word(self) -> i32 {
        self.0 as i32
    }

    /// Nodes have distinct slots, below [`Tree::slots`].
    pub fn slot(self) -> usize {
        self.0 as usize / 2
    }
}

#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) task: Task,
    pub(super) tagged: bool,
    /// The bytes of a leaf's mass: 4 if the tree stores masses, and otherwise 0.
    pub(super) mass_bytes: u32,
    splits: usize,
}

/// A node of a tree that has been listed level by level.
#[derive(Clone, Copy)]
pub struct Unpacked<'a> {
    pub link: Link,
    pub split: Option<Split<'a>>,
    /// The left child, which the right one follows; 0 in a leaf.
    pub left: usize,
    /// The draws that reached the node.
    pub size: f64,
    /// The total weight of those draws.
    pub weight: f64,
    /// A leaf's value, or the weighted mean of the values below a split.
    pub value: f64,
}

/// A tree's nodes level by level, and those of them that are splits.
#[derive(Default)]
pub(crate) struct Listing {
    links: Vec<Link>,
    splits: Vec<Link>,
}

impl<'a> Tree<'a> {
    pub fn new(bytes: &'a [u8], task: Task) -> Result<Self> {
        let header = u32::from_le_bytes(*bytes.first_chunk().ok_or(Error::Damaged)?);
        let splits = (header & !(TAGGED | HAS_MASSES)) as usize;
        let mass_bytes = if header & HAS_MASSES != 0 { size_of::<f32>() as u32 } else { 0 };
        (splits <= bytes.len() / SHORT_BYTES && bytes.len() <= MOST_BYTES)
            .then_some(Self { bytes, task, tagged: header & TAGGED != 0, mass_bytes, splits })
            .ok_or(Error::Damaged)
    }

    pub fn nodes(&self) -> usize {
        2 * self.splits + 1
    }

    pub(crate) fn leaves(&self) -> usize {
        self.splits + 1
    }

    pub(crate) fn slots(&self) -> usize {
        Link(self.bytes.len() as u32).slot() + 1
    }

    #[inline(always)]
    pub(crate) fn root(&self) -> Link {
        Link(HEADER as u32 + u32::from(self.splits == 0))
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, link: Link) {
        prefetch(self.bytes, link.0 as usize + LONG_BYTES / 2);
    }

    /// Asks for the whole tree if so many walks will read most of it. Memory is quickest in order.
    pub(crate) fn prefetch_for(&self, walks: usize) {
        if walks >= self.bytes.len() / CACHE_LINE {
            (0..self.bytes.len()).step_by(CACHE_LINE).for_each(|at| prefetch(self.bytes, at));
        }
    }

    #[inline(always)]
    pub(super) fn read<const N: usize>(&self, at: u32) -> Result<&'a [u8; N]> {
        let at = at as usize;
        self.bytes.get(at..at.wrapping_add(N)).and_then(<[u8]>::first_chunk).ok_or(Error::Damaged)
    }

    /// The leaf that one row reaches, by a plain traversal.
    pub(crate) fn find_leaf(&self, table: &Table, row: usize) -> Result<Link> {
        let mut link = self.root();
        while !link.is_leaf() {
            let split = self.split(link)?;
            let value = table.value(row, split.var()).ok_or(Error::Damaged)?;
            link = split.child(split.goes_left::<false>(value));
        }
        Ok(link)
    }

    /// The nodes level by level, left first, which is how randomForest numbers them.
    pub(crate) fn links(&self) -> Result<Vec<Link>> {
        let mut listing = Listing::default();
        self.list_nodes(&mut listing).map(|()| listing.links)
    }

    fn list_nodes(&self, Listing { links, splits }: &mut Listing) -> Result<()> {
        self.prefetch_for(self.nodes());
        links.resize(self.nodes(), self.root());
        splits.resize(self.nodes(), self.root());
        (links[0], splits[0]) = (self.root(), self.root());
        let (pairs, mut level) = (links[1..].as_chunks_mut().0, 0..usize::from(self.splits > 0));
        while !level.is_empty() {
            // Reading a level and picking out its splits are apart, or each read would wait.
            let children = pairs.get_mut(level.clone()).ok_or(Error::Damaged)?;
            for (pair, &link) in children.iter_mut().zip(&splits[level.clone()]) {
                let split = self.split(link)?;
                *pair = [split.child(true), split.child(false)];
            }
            level.start = level.end;
            for &child in children.as_flattened() {
                *splits.get_mut(level.end).ok_or(Error::Damaged)? = child;
                level.end += usize::from(!child.is_leaf());
            }
        }
        splits.truncate(self.splits);
        (level.end == self.splits).ok_or(Error::Damaged)
    }

    /// Sees the variable of each split, which must be one of so many.
    pub(crate) fn each_var(
        &self,
        vars: usize,
        scratch: &mut Listing,
        mut see: impl FnMut(usize),
    ) -> Result<()> {
        self.list_nodes(scratch)?;
        for &link in &scratch.splits {
            see(self.checked_split(link, vars)?.var());
        }
        Ok(())
    }

    fn checked_split(&self, link: Link, vars: usize) -> Result<Split<'a>> {
        Some(self.split(link)?).filter(|split| split.var() < vars).ok_or(Error::Damaged)
    }

    /// Reads the nodes, in the order of their [links](Self::links).
    pub fn unpack(&self, vars: usize) -> Result<Vec<Unpacked<'a>>> {
        let (mut nodes, mut left) = (Vec::with_capacity(self.nodes()), 1);
        for link in self.links()? {
            nodes.push(if link.is_leaf() {
                let (size, value) = (self.size(link)?, self.value(link)?);
                Unpacked {
                    link,
                    split: None,
                    left: 0,
                    size,
                    weight: size * self.mass(link)?,
                    value,
                }
            } else {
                let split = Some(self.checked_split(link, vars)?);
                left += 2;
                Unpacked { link, split, left: left - 2, size: 0.0, weight: 0.0, value: 0.0 }
            });
        }
        for index in (0..nodes.len()).rev() {
            if let [left, right, ..] = nodes[nodes[index].left..]
                && nodes[index].left > 0
            {
                let weight = left.weight + right.weight;
                (nodes[index].size, nodes[index].weight) = (left.size + right.size, weight);
                nodes[index].value =
                    left.value * (left.weight / weight) + right.value * (right.weight / weight);
            }
        }
        Ok(nodes)
    }
}
