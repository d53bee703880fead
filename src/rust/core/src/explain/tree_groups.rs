//! Groups the trees whose paths to a point are alike.
//!
//! Large leaves differ from tree to tree mostly in which variables were candidates. That variance
//! averages out over trees, yet it adds to the noise of the jackknife. It is the variance between
//! groups, and what depends on the training data is mostly the variance within them.

use crate::Result;
use crate::model::{Link, Tree};
use crate::random::mix;
use ndarray::ArrayView1;

/// Leaves with at most this many draws are not grouped. Their paths are long and seldom repeat.
const MAX_UNGROUPED_DRAWS: f64 = 16.0;
/// In a tree with at most this many leaves, all of them are grouped.
const SMALL_TREE_LEAVES: usize = 4;
/// An arbitrary key. With a small one, `mix` maps some variable to 0, which a sum would not detect.
const HASH_KEY: u64 = 0x243F_6A88_85A3_08D3;

/// Disjoint groups of at least two tree indices.
#[derive(Default)]
pub struct Partition {
    indices: Vec<usize>,
    end_offsets: Vec<usize>,
}

pub struct TreeGroups {
    /// By the number of splits on each variable, then by the set of variables, and last the rest.
    pub by_variables: Partition,
    /// By the set of splits. Each group is a subset of one of `by_variables`.
    pub by_splits: Partition,
}

/// Order-independent hashes of the path to a leaf.
#[derive(Clone, Copy, Default)]
struct Path {
    tree_index: usize,
    splits: u64,
    variable_counts: u64,
    variable_set: u64,
}

impl TreeGroups {
    /// `leaves` has the point's leaf in each tree, and `draws` their sizes. Returns `None` if no two
    /// paths are alike.
    pub fn new(
        trees: &[Tree],
        leaves: ArrayView1<Link>,
        draws: impl Iterator<Item = f64>,
    ) -> Result<Option<Self>> {
        let (mut paths, mut ungrouped) = (Vec::new(), Vec::with_capacity(trees.len()));
        for (tree_index, ((tree, &leaf), draws)) in trees.iter().zip(leaves).zip(draws).enumerate()
        {
            if draws > MAX_UNGROUPED_DRAWS || tree.leaves() <= SMALL_TREE_LEAVES {
                paths.push(Path { tree_index, ..hash_path(tree, leaf)? });
            } else {
                ungrouped.push(tree_index);
            }
        }
        let [mut by_variables, mut by_splits] = [(); 2].map(|()| Partition::default());
        by_splits.add_matches(&mut paths, |path| path.splits);
        let mut singles = by_variables.add_matches(&mut paths, |path| path.variable_counts);
        let singles = by_variables.add_matches(&mut singles, |path| path.variable_set);
        if by_variables.indices.is_empty() {
            return Ok(None);
        }
        ungrouped.extend(singles.iter().map(|path| path.tree_index));
        if ungrouped.len() > 1 {
            by_variables.push(ungrouped.into_iter());
        }
        Ok(Some(Self { by_variables, by_splits }))
    }
}

impl Partition {
    /// Adds a group for each key that several `paths` have, and returns the other paths.
    fn add_matches(&mut self, paths: &mut [Path], key: impl Fn(&Path) -> u64) -> Vec<Path> {
        paths.sort_by_key(&key);
        let mut singles = Vec::new();
        for group in paths.chunk_by(|a, b| key(a) == key(b)) {
            match group {
                [single] => singles.push(*single),
                _ => self.push(group.iter().map(|path| path.tree_index)),
            }
        }
        singles
    }

    fn push(&mut self, group: impl Iterator<Item = usize>) {
        self.indices.extend(group);
        self.end_offsets.push(self.indices.len());
    }

    pub fn iter(&self) -> impl Iterator<Item = &[usize]> {
        let slice_group = |start: &mut usize, &end: &usize| {
            Some(&self.indices[std::mem::replace(start, end)..end])
        };
        self.end_offsets.iter().scan(0, slice_group)
    }
}

fn hash_path(tree: &Tree, leaf: Link) -> Result<Path> {
    let (mut link, mut path) = (tree.root(), Path::default());
    while !link.is_leaf() {
        let split = tree.split(link)?;
        let variable_hash = mix(HASH_KEY, split.var() as u64);
        path.splits = path.splits.wrapping_add(mix(variable_hash, split.payload));
        path.variable_counts = path.variable_counts.wrapping_add(variable_hash);
        path.variable_set |= 1 << (split.var() % 64);
        // Nodes are stored depth first, so the left subtree precedes the right child.
        link = split.child(leaf.slot() < split.child(false).slot());
    }
    Ok(path)
}
