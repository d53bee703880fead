//! The training rows in each leaf of one tree, stored as 32-bit words and read in place.
//!
//! A row is named by its rank: its place when the rows are sorted by response. Leaves are counted
//! in the order of their bytes.
//!
//! | part | content |
//! |---|---|
//! | header | the length of the index |
//! | index | for each 32 [slots](Link::slot): a bit for each leaf, and the leaves before them |
//! | starts | where each leaf's rows start, and where the last one's end |
//! | ranks | each leaf's rows, in rising order |
//! | running | only with weights: for each leaf, zero and then its rows' running total |

use crate::model::{Link, Tree};
use crate::{Error, Result};

/// The low and high words of a double.
type Double = [u32; 2];

pub(super) fn to_words(value: f64) -> Double {
    [value.to_bits() as u32, (value.to_bits() >> 32) as u32]
}

fn from_words([low, high]: Double) -> f64 {
    f64::from_bits(u64::from(high) << 32 | u64::from(low))
}

/// Some rows, in rising order.
#[derive(Clone, Copy, Default)]
pub(super) struct Members<'a> {
    pub ranks: &'a [u32],
    /// The total weight before each row and after the last. It is empty if each weighs one.
    pub running: &'a [Double],
}

impl Members<'_> {
    #[inline(always)]
    fn weight_before(&self, index: usize) -> f64 {
        self.running.get(index).map_or(index as f64, |&total| from_words(total))
    }

    #[inline(always)]
    pub fn weight_of(&self, index: usize) -> f64 {
        self.weight_before(index + 1) - self.weight_before(index)
    }

    #[inline(always)]
    pub fn weight(&self) -> f64 {
        self.weight_before(self.ranks.len()) - self.weight_before(0)
    }

    /// The rows below a rank, and the others.
    #[inline(always)]
    pub fn split(&self, rank: u32) -> [Self; 2] {
        let at = self.ranks.partition_point(|&own| own < rank);
        [
            Self { ranks: &self.ranks[..at], running: self.running.get(..=at).unwrap_or(&[]) },
            Self { ranks: &self.ranks[at..], running: self.running.get(at..).unwrap_or(&[]) },
        ]
    }
}

#[derive(Clone, Copy)]
pub struct LeafRows<'a> {
    index: &'a [[u32; 2]],
    starts: &'a [u32],
    all: Members<'a>,
}

impl<'a> LeafRows<'a> {
    pub(super) fn new(tree: Tree, rows: usize, mut words: &'a [u32]) -> Result<Self> {
        let mut take = |count: usize| words.split_off(..count).ok_or(Error::Damaged);
        let index = take(header_len(tree))?[1..].as_chunks().0;
        let (starts, ranks) = (take(tree.leaves() + 1)?, take(rows)?);
        let all = Members { ranks, running: words.as_chunks().0 };
        let whole = [0, rows + tree.leaves()].contains(&all.running.len());
        whole.then_some(Self { index, starts, all }).ok_or(Error::Damaged)
    }

    pub fn words(tree: Tree, rows: usize, weighted: bool) -> usize {
        header_len(tree) + 1 + (tree.leaves() + rows) * if weighted { 3 } else { 1 }
    }

    /// Fills so many [words](Self::words), which start at zero. `numbers` has each row's leaf,
    /// numbered from 1 level by level, and `order` has the row of each rank.
    pub fn write(
        tree: Tree,
        numbers: &[i32],
        (order, weights): (&[u32], Option<&[f64]>),
        words: &mut [u32],
    ) -> Result<()> {
        let (header, rest) = words.split_at_mut(header_len(tree));
        let (starts, rest) = rest.split_at_mut(tree.leaves() + 1);
        let (ranks, running) = rest.split_at_mut(order.len());
        let links = write_header(tree, header)?;
        let index = header[1..].as_chunks().0;
        let leaves: Vec<u32> =
            links.iter().map(|&link| leaves_before(index, link) as u32).collect();
        let mut leaf_of_rank = Vec::with_capacity(order.len());
        for &row in order {
            let number = *numbers.get(row as usize).ok_or(Error::Damaged)? as usize;
            let leaf = *leaves.get(number.wrapping_sub(1)).ok_or(Error::Damaged)?;
            starts[leaf as usize] += 1;
            leaf_of_rank.push(leaf);
        }
        (1..starts.len()).for_each(|leaf| starts[leaf] += starts[leaf - 1]);
        for (rank, &leaf) in leaf_of_rank.iter().enumerate().rev() {
            starts[leaf as usize] -= 1;
            ranks[starts[leaf as usize] as usize] = rank as u32;
        }
        let Some(weights) = weights else { return Ok(()) };
        for (leaf, &[start, end]) in starts.array_windows().enumerate() {
            let mut total = 0.0;
            for at in start as usize..end as usize {
                total += weights[order[ranks[at] as usize] as usize];
                running.as_chunks_mut().0[at + leaf + 1] = to_words(total);
            }
        }
        Ok(())
    }

    /// The words for a tree that has been packed again, which moves its leaves but keeps their order.
    pub fn moved(tree: Tree, old: &[u32]) -> Result<Vec<u32>> {
        let mut words = vec![0; header_len(tree)];
        write_header(tree, &mut words)?;
        words.extend(
            old.first().and_then(|&len| old.get(1 + len as usize..)).ok_or(Error::Damaged)?,
        );
        Ok(words)
    }

    pub(super) fn leaves(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub(super) fn leaf_at(&self, link: Link) -> usize {
        leaves_before(self.index, link)
    }

    #[inline(always)]
    pub(super) fn members(&self, leaf: usize) -> Result<Members<'a>> {
        let &[start, end, ..] = self.starts.get(leaf..).unwrap_or(&[]) else {
            return Err(Error::Damaged);
        };
        let (start, end) = (start as usize, end as usize);
        Ok(Members {
            ranks: self.all.ranks.get(start..end).ok_or(Error::Damaged)?,
            running: self.all.running.get(start + leaf..=end + leaf).unwrap_or(&[]),
        })
    }
}

fn header_len(tree: Tree) -> usize {
    1 + 2 * tree.slots().div_ceil(32)
}

/// Writes the header and the index, and returns the tree's links.
fn write_header(tree: Tree, words: &mut [u32]) -> Result<Vec<Link>> {
    words[0] = words.len() as u32 - 1;
    let (links, index) = (tree.links()?, words[1..].as_chunks_mut::<2>().0);
    for link in &links {
        let [bits, _] = index.get_mut(link.slot() / 32).ok_or(Error::Damaged)?;
        *bits |= u32::from(link.is_leaf()) << (link.slot() % 32);
    }
    let mut leaves = 0;
    for [bits, before] in index {
        *before = leaves;
        leaves += bits.count_ones();
    }
    Ok(links)
}

/// A link past the index gets a number that no leaf has.
#[inline(always)]
fn leaves_before(index: &[[u32; 2]], link: Link) -> usize {
    let [bits, before] = index.get(link.slot() / 32).copied().unwrap_or([0, u32::MAX]);
    before as usize + (bits & ((1 << (link.slot() % 32)) - 1)).count_ones() as usize
}
