//! Quantile regression forests (Meinshausen, 2006): each tree gives the training rows in the leaf
//! that a row reaches their weights, divided by their number.

use super::leaf_rows::{LeafRows, Members, to_words};
use super::mixture::{Mixer, Part};
use crate::memory::prefetch;
use crate::model::total_at;
use crate::sample::OutOfBag;
use crate::{Error, Forest, Monitor, Result, Table, ensure_memory};
use ndarray::{ArrayViewMut2, Axis};
use rayon::prelude::*;

/// Rows whose leaves are looked up together, tree by tree, so that the cache misses overlap.
const BLOCK: usize = 16;
/// Out-of-bag levels are summed in this many groups of trees.
const TREE_GROUPS: usize = 8;

pub struct Quantiles<'a> {
    forest: &'a Forest<'a>,
    trees: Vec<LeafRows<'a>>,
    responses: &'a [f64],
    probabilities: &'a [f64],
}

/// A leaf of a tree, and those of its rows that do not count.
type Reached<'a> = (usize, Members<'a>);

impl<'a> Quantiles<'a> {
    /// `leaf_rows` has each tree's [`LeafRows`]. The `responses` and `probabilities` are sorted.
    pub fn new(
        forest: &'a Forest,
        leaf_rows: &[&'a [u32]],
        responses: &'a [f64],
        probabilities: &'a [f64],
    ) -> Result<Self> {
        if leaf_rows.len() != forest.trees() || responses.is_empty() {
            return Err(Error::Damaged);
        }
        let read = |(index, words)| LeafRows::new(forest.tree(index)?, responses.len(), words);
        let trees = leaf_rows.iter().copied().enumerate().map(read).collect::<Result<_>>()?;
        Ok(Self { forest, trees, responses, probabilities })
    }

    pub fn predict(&self, table: &Table, out: ArrayViewMut2<f64>, monitor: &Monitor) -> Result<()> {
        self.forest.in_batches(table, out, monitor, |links, out| {
            self.fill(out, monitor, |tree, row| {
                Some((self.trees[tree].leaf_at(links[(row, tree)]), Members::default()))
            })
        })
    }

    /// Each training row by the trees that have not seen it, and without its own response or those
    /// of its group. `order` has the row of each rank.
    pub fn out_of_bag(
        &self,
        bags: OutOfBag,
        (order, groups): (&[u32], Option<&[u32]>),
        out: ArrayViewMut2<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        ensure_memory(16.0 * order.len() as f64 * self.trees.len() as f64)?;
        let unseen = self.trees.par_iter().enumerate().map(|(tree, rows)| {
            monitor.check()?;
            Unseen::new(rows, order, |row| bags.contains(tree, row), groups)
        });
        let unseen: Vec<Unseen> = unseen.collect::<Result<_>>()?;
        self.fill(out, monitor, |tree, row| unseen[tree].reached(row))
    }

    /// For each training row, the probabilities that its out-of-bag distribution gives to responses
    /// below its own and up to its own. Both are NaN if it has no such distribution.
    pub fn fill_out_of_bag_levels(
        &self,
        bags: OutOfBag,
        (order, groups): (&[u32], Option<&[u32]>),
        mut out: ArrayViewMut2<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        ensure_memory(40.0 * order.len() as f64 * TREE_GROUPS as f64)?;
        monitor.announce(self.trees.len());
        let sums = self.forest.in_groups(TREE_GROUPS, |trees| {
            // By rank: the weight below the row's response, the weight up to it, and the total.
            let mut sums = vec![[0.0; 3]; order.len()];
            for tree in trees {
                let leaf_rows = &self.trees[tree];
                let unseen = Unseen::new(leaf_rows, order, |row| bags.contains(tree, row), groups)?;
                let mut start = 0;
                for tied in self.responses.chunk_by(|a, b| a == b) {
                    let end = start + tied.len();
                    for (&row, sums) in order[start..end].iter().zip(&mut sums[start..end]) {
                        let Some((leaf, except)) = unseen.reached(row as usize) else { continue };
                        if let Some(part) = Part::of_leaf(leaf_rows.members(leaf)?, except) {
                            sums[0] += part.split(start as u32)[0].get_weight();
                            sums[1] += part.split(end as u32)[0].get_weight();
                            sums[2] += part.get_weight();
                        }
                    }
                    start = end;
                }
                monitor.advance(1)?;
            }
            Ok(sums.into_flattened())
        })?;
        for (rank, &row) in order.iter().enumerate() {
            for side in 0..2 {
                out[(row as usize, side)] =
                    total_at(&sums, 3 * rank + side) / total_at(&sums, 3 * rank + 2);
            }
        }
        Ok(())
    }

    fn fill<'r>(
        &self,
        mut out: ArrayViewMut2<f64>,
        monitor: &Monitor,
        reached: impl Fn(usize, usize) -> Option<Reached<'r>> + Sync,
    ) -> Result<()> {
        monitor.announce(out.nrows());
        let blocks = out.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter().enumerate();
        blocks.try_for_each_init(
            || {
                (
                    vec![Vec::new(); BLOCK],
                    Mixer::new(self.responses, self.probabilities),
                    Vec::new(),
                )
            },
            |(mixtures, mixer, found), (block, mut out)| {
                let mixtures = &mut mixtures[..out.nrows()];
                mixtures.iter_mut().for_each(Vec::clear);
                for (tree, leaf_rows) in self.trees.iter().enumerate() {
                    for (row, leaves) in (block * BLOCK..).zip(&mut *mixtures) {
                        let Some((leaf, except)) = reached(tree, row) else { continue };
                        let rows = leaf_rows.members(leaf)?;
                        prefetch(rows.ranks, 0);
                        leaves.extend(Part::of_leaf(rows, except));
                    }
                }
                for (leaves, out) in mixtures.iter().zip(out.rows_mut()) {
                    mixer.quantiles(leaves, found);
                    out.into_iter().zip(&*found).for_each(|(out, found)| *out = *found);
                }
                monitor.advance(mixtures.len())
            },
        )
    }
}

/// Where one tree's out-of-bag rows are.
struct Unseen {
    /// For each row: where its record starts, or 0 if the tree has seen it.
    places: Vec<u32>,
    /// For the rows of each group in each leaf: the leaf, their number, their ranks and, with
    /// weights, their running total.
    records: Vec<u32>,
    weighted: bool,
}

impl Unseen {
    fn new(
        leaf_rows: &LeafRows,
        order: &[u32],
        is_unseen: impl Fn(usize) -> bool,
        groups: Option<&[u32]>,
    ) -> Result<Self> {
        let (mut places, mut records, mut unseen) = (vec![0; order.len()], vec![0], Vec::new());
        let weighted = !leaf_rows.members(0)?.running.is_empty();
        for leaf in 0..leaf_rows.leaves() {
            let members = leaf_rows.members(leaf)?;
            unseen.clear();
            for (index, &rank) in members.ranks.iter().enumerate() {
                let row = *order.get(rank as usize).ok_or(Error::Damaged)? as usize;
                // A branch here would be mispredicted.
                unseen.push((groups.map_or(rank, |groups| groups[row]), index, row));
                unseen.truncate(unseen.len() - usize::from(!is_unseen(row)));
            }
            if groups.is_some() {
                unseen.sort_unstable();
            }
            for group in unseen.chunk_by(|a, b| a.0 == b.0) {
                group.iter().for_each(|member| places[member.2] = records.len() as u32);
                records.extend([leaf as u32, group.len() as u32]);
                records.extend(group.iter().map(|member| members.ranks[member.1]));
                if weighted {
                    let mut total = 0.0;
                    records.extend(to_words(total));
                    for member in group {
                        total += members.weight_of(member.1);
                        records.extend(to_words(total));
                    }
                }
            }
        }
        Ok(Self { places, records, weighted })
    }

    #[inline(always)]
    fn reached(&self, row: usize) -> Option<Reached<'_>> {
        let place = Some(self.places[row] as usize).filter(|&place| place > 0)?;
        let (&[leaf, count], rest) = self.records[place..].split_first_chunk()?;
        let (ranks, rest) = rest.split_at(count as usize);
        let running = if self.weighted { &rest.as_chunks().0[..=ranks.len()] } else { &[] };
        Some((leaf as usize, Members { ranks, running }))
    }
}
