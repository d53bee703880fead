//! A tree as a list of nodes, and its packing into the bytes that [`Tree`](super::Tree) reads.
//! Packing loses nothing: each node takes the shortest form that holds it exactly.

use super::leaf::{Entry, Leaf};
use super::level_set::{self, RANKS_PER_BLOCK};
use super::split::*;
use super::tree::{HAS_MASSES, HEADER, MOST_BYTES, PADDING, TAGGED};
use crate::{Error, Result, Task};

#[derive(Debug, Clone, Copy)]
pub enum Rule {
    /// Values up to the node's own go left.
    AtMost,
    /// The listed levels go to one side, and all others to the other.
    Levels { start: u32, end: u32, listed_left: bool },
    /// Levels go left if their rank in a table is at most `cut`.
    Ranked { table: u32, cut: u16 },
}

#[derive(Debug, Clone, Copy)]
pub struct Node {
    /// A threshold; or in a leaf a mean, a risk, or a class from 0.
    pub value: f64,
    pub rule: Rule,
    pub var: u32,
    /// The left child, which the right one follows; 0 in a leaf.
    pub left: u32,
    pub size: u32,
    pub missing_left: bool,
}

impl Node {
    #[inline(always)]
    fn new(size: u32) -> Self {
        Self { value: 0.0, rule: Rule::AtMost, var: 0, left: 0, size, missing_left: false }
    }
}

#[derive(Default)]
pub struct TreeBuilder {
    pub nodes: Vec<Node>,
    /// The entries of all leaves. Those that a leaf adds before it ends are its own.
    pub entries: Vec<Entry>,
    /// The mass of each leaf, in the order in which they ended, or empty for an unweighted tree.
    pub masses: Vec<f32>,
    /// The nodes that have split, parents first.
    splits: Vec<u32>,
    /// The leaves, and where the entries of each end.
    leaves: Vec<(u32, u32)>,
    /// The lists of all level rules. Levels count from 0.
    levels: Vec<u32>,
    ranks: Vec<u16>,
    /// For each node: first the bytes of its subtree, and its offset once its parent is placed.
    offsets: Vec<usize>,
    /// For each split: its payload, if it is short.
    short: Vec<Option<u32>>,
}

impl TreeBuilder {
    /// Leaves only a root, of this size.
    pub fn clear(&mut self, size: u32) {
        self.nodes.clear();
        self.nodes.push(Node::new(size));
        self.entries.clear();
        self.masses.clear();
        self.splits.clear();
        self.leaves.clear();
        self.levels.clear();
        self.ranks.clear();
    }

    #[inline(always)]
    pub fn splits(&self) -> &[u32] {
        &self.splits
    }

    /// The leaves, with all the nodes.
    pub fn leaves(&mut self) -> (impl ExactSizeIterator<Item = usize> + Clone, &mut [Node]) {
        (self.leaves.iter().map(|leaf| leaf.0 as usize), &mut self.nodes)
    }

    /// Gives a node two children of these sizes, and returns the left one.
    #[inline(always)]
    pub fn split(
        &mut self,
        node: u32,
        var: u32,
        rule: Rule,
        missing_left: bool,
        sizes: [u32; 2],
    ) -> u32 {
        let (left, parent) = (self.nodes.len() as u32, &mut self.nodes[node as usize]);
        (parent.rule, parent.var, parent.left, parent.missing_left) =
            (rule, var, left, missing_left);
        self.nodes.extend([Node::new(sizes[0]), Node::new(sizes[1])]);
        self.splits.push(node);
        left
    }

    #[inline(always)]
    pub fn end_in_leaf(&mut self, node: u32, value: f64) {
        self.nodes[node as usize].value = value;
        self.leaves.push((node, self.entries.len() as u32));
    }

    pub fn level_rule(&mut self, listed: impl Iterator<Item = u32>, listed_left: bool) -> Rule {
        let start = self.levels.len();
        self.levels.extend(listed);
        Rule::Levels { start: start as u32, end: self.levels.len() as u32, listed_left }
    }

    /// Adds a table with a rank for each level, and one more for a level that training never had.
    pub fn rank_table(&mut self, ranks: impl Iterator<Item = u16>) -> u32 {
        let table = self.ranks.len() / RANKS_PER_BLOCK;
        self.ranks.extend(ranks);
        self.ranks.resize(self.ranks.len().next_multiple_of(RANKS_PER_BLOCK), 0);
        table as u32
    }

    pub fn pack(&mut self, task: Task) -> Result<Vec<u8>> {
        let len = HEADER + self.measure(task) + PADDING;
        let most = len + size_of_val(&self.levels[..]) + size_of_val(&self.ranks[..]);
        (most <= MOST_BYTES).ok_or(Error::TreeTooLarge)?;
        let mut bytes: Vec<u8> = Vec::new();
        bytes.try_reserve_exact(most).map_err(|_| Error::Memory(most as f64))?;
        let flags = TAGGED | if self.masses.is_empty() { 0 } else { HAS_MASSES };
        bytes.extend((self.splits.len() as u32 | flags).to_le_bytes());
        bytes.resize(len, 0);
        self.write_splits(&mut bytes);
        for (node, leaf) in self.each_leaf(task) {
            let mut at = self.offsets[node];
            leaf.pack(|piece| {
                bytes[at..at + piece.len()].copy_from_slice(piece);
                at += piece.len();
            });
        }
        bytes.extend(self.ranks.iter().flat_map(|rank| rank.to_le_bytes()));
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    #[inline(always)]
    fn each_leaf(&self, task: Task) -> impl Iterator<Item = (usize, Leaf<'_>)> {
        let mut start = 0;
        self.leaves.iter().enumerate().map(move |(index, &(node, end))| {
            let Node { size: draws, value, .. } = self.nodes[node as usize];
            let entries = &self.entries[std::mem::replace(&mut start, end) as usize..end as usize];
            (
                node as usize,
                Leaf { task, draws, mass: self.masses.get(index).copied(), value, entries },
            )
        })
    }

    /// Chooses each split's form, and returns the bytes of all the nodes.
    fn measure(&mut self, task: Task) -> usize {
        let mut sizes = std::mem::take(&mut self.offsets);
        sizes.clear();
        sizes.resize(self.nodes.len(), 0);
        for (node, leaf) in self.each_leaf(task) {
            leaf.pack(|piece| sizes[node] += piece.len());
        }
        self.short.resize(self.splits.len(), None);
        for (&index, short) in self.splits.iter().zip(&mut self.short).rev() {
            let Node { value, rule, var, left, .. } = self.nodes[index as usize];
            let payload = match rule {
                Rule::AtMost => short_threshold(value),
                Rule::Levels { start, end, .. } => {
                    let add = |mask: u32, &level: &u32| Some(mask | 1u32.checked_shl(level)?);
                    self.levels[start as usize..end as usize].iter().try_fold(0, add)
                }
                Rule::Ranked { table, cut } => {
                    level_set::pack_ranked(self.ranks.len(), table, cut).try_into().ok()
                }
            };
            let (skip, right) = (sizes[left as usize], sizes[left as usize + 1]);
            let fits =
                (skip < 1 << (32 - SHORT_SKIP_SHIFT)) & (var < 1 << (SHORT_SKIP_SHIFT - VAR_SHIFT));
            *short = payload.filter(|_| fits);
            sizes[index as usize] =
                if short.is_some() { SHORT_BYTES } else { LONG_BYTES } + skip + right;
        }
        self.offsets = sizes;
        std::mem::replace(&mut self.offsets[0], HEADER)
    }

    /// Places every node, and writes the splits.
    fn write_splits(&mut self, bytes: &mut Vec<u8>) {
        let (nodes, offsets) = (&self.nodes[..], &mut self.offsets[..]);
        for (&index, &short) in self.splits.iter().zip(&self.short) {
            let (node, at) = (&nodes[index as usize], offsets[index as usize]);
            let (flags, payload) = match node.rule {
                Rule::AtMost => (kind::THRESHOLD, node.value.to_bits()),
                Rule::Levels { start, end, listed_left } => {
                    let (kind, payload) =
                        level_set::pack(&mut self.levels[start as usize..end as usize], bytes);
                    (kind | (u32::from(!listed_left) * LISTED_RIGHT), payload)
                }
                Rule::Ranked { table, cut } => {
                    (kind::RANKED, level_set::pack_ranked(self.ranks.len(), table, cut))
                }
            };
            let left = node.left as usize;
            let end = at + if short.is_some() { SHORT_BYTES } else { LONG_BYTES };
            let skip = std::mem::replace(&mut offsets[left], end);
            offsets[left + 1] = end + skip;
            let leaf_flag = |child: usize| u32::from(nodes[child].left == 0) * LEAF;
            let skip = skip as u32 | leaf_flag(left + 1);
            let head = node.var << VAR_SHIFT
                | flags
                | (u32::from(node.missing_left) * MISSING_LEFT)
                | leaf_flag(left);
            let (head, second) = match short {
                Some(payload) => (head | SHORT | skip << SHORT_SKIP_SHIFT, payload),
                None => {
                    bytes[at + 8..at + 16].copy_from_slice(&payload.to_le_bytes());
                    (head, skip)
                }
            };
            let words = u64::from(head) | u64::from(second) << 32;
            bytes[at..at + 8].copy_from_slice(&words.to_le_bytes());
        }
    }
}
