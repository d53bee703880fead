//! The share of trees in which two rows meet in a leaf.
//!
//! In a small leaf, only the pairs that meet are touched. A large leaf is a bit for each row, so
//! that one instruction counts a pair's meetings in many.

use super::leaf_groups::LeafGroups;
use super::row_sets::{RowSets, WORD};
use crate::sample::OutOfBag;
use crate::simd::dispatch;
use crate::{Monitor, Result};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

/// A large leaf has more than one in this many rows.
const LARGE_SHARE: usize = 32;

pub struct Neighbours {
    groups: LeafGroups,
    rows: usize,
    /// Tree and number of each large leaf, in order.
    large: Vec<(usize, i32)>,
    in_large: RowSets,
    absences: Option<RowSets>,
}

#[derive(Default)]
pub struct Meetings {
    counts: Vec<u32>,
    met: Vec<u32>,
    own_large: Vec<u64>,
    trees: Vec<u32>,
}

impl Neighbours {
    /// With bags, a pair is scored by the trees in which both rows are out of bag.
    pub fn new(leaves: ArrayView2<i32>, bags: Option<OutOfBag>, monitor: &Monitor) -> Result<Self> {
        let (rows, trees) = leaves.dim();
        let most_nodes = leaves.fold(0, |most, &leaf| most.max(leaf));
        let list =
            |tree: usize, members: &mut Vec<u32>| OutOfBag::list(bags, tree, 0..rows, members);
        let groups = LeafGroups::new(leaves, most_nodes as usize, list, |row| row as u32, monitor)?;
        let large_in = |tree: usize| {
            let all = (0..=most_nodes).map(move |leaf| (tree, leaf));
            all.filter(|&(tree, leaf)| is_large(groups.members(tree, leaf), rows))
        };
        let large: Vec<_> = (0..trees).into_par_iter().flat_map_iter(large_in).collect();
        let in_large = RowSets::new(large.len(), rows, monitor, |set, members| {
            groups.members(large[set].0, large[set].1).clone_into(members)
        })?;
        let absences =
            bags.map(|bags| RowSets::absences(bags, (rows, trees), monitor)).transpose()?;
        Ok(Self { groups, rows, large, in_large, absences })
    }

    /// Visits at least the rows whose proximity to a row with these leaves is not zero. With bags,
    /// `row` is that row's own position.
    pub fn visit(
        &self,
        row: usize,
        leaves: ArrayView1<i32>,
        meetings: &mut Meetings,
        mut visit: impl FnMut(usize, f64),
    ) {
        let met = self.meet(row, leaves, meetings);
        let Meetings { counts, trees, own_large, .. } = meetings;
        let (all, absences) = (leaves.len() as u32, self.absences.as_ref());
        if met <= self.rows / LARGE_SHARE && own_large.iter().all(|&word| word == 0) {
            for other in meetings.met[..met].iter().map(|&other| other as usize) {
                let trees = absences.map_or(all, |sets| sets.shared(row, other));
                visit(other, f64::from(std::mem::take(&mut counts[other])) / f64::from(trees));
            }
            return;
        }
        self.in_large.add_shared(own_large.iter().copied(), counts);
        trees.clear();
        trees.resize(self.rows, if absences.is_some() { 0 } else { all });
        absences.inspect(|sets| sets.add_shared(sets.of_row(row), trees));
        dispatch!(_ => for (other, (count, &trees)) in counts.iter_mut().zip(&*trees).enumerate() {
            visit(other, f64::from(std::mem::take(count)) / f64::from(trees.max(1)));
        });
    }

    /// Notes the row's large leaves, counts its meetings in the others, and returns how many rows
    /// it has met there.
    fn meet(&self, row: usize, leaves: ArrayView1<i32>, meetings: &mut Meetings) -> usize {
        let Meetings { counts, met, own_large, .. } = meetings;
        counts.resize(self.rows, 0);
        met.resize(self.rows + 1, 0);
        own_large.clear();
        own_large.resize(self.large.len().div_ceil(WORD), 0);
        let mut len = 0;
        for (tree, &leaf) in leaves.iter().enumerate() {
            if self.absences.as_ref().is_some_and(|sets| !sets.holds(tree, row)) {
                continue;
            }
            let members = self.groups.members(tree, leaf);
            if is_large(members, self.rows) {
                let set = self.large.partition_point(|&other| other < (tree, leaf));
                own_large[set / WORD] |= 1 << (set % WORD);
                continue;
            }
            for &member in members {
                met[len] = member;
                len += usize::from(counts[member as usize] == 0);
                counts[member as usize] += 1;
            }
        }
        len
    }
}

fn is_large(members: &[u32], rows: usize) -> bool {
    members.len() > rows / LARGE_SHARE
}
