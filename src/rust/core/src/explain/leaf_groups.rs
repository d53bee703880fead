//! The rows that share each leaf.

use crate::{Error, Monitor, Result, ensure_memory};
use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

pub struct LeafGroups {
    trees: Vec<Groups>,
}

struct Groups {
    /// Where each node's members start, and the next node's after them.
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl LeafGroups {
    /// `leaves` has a row's leaf number, at most `most_nodes`, in each tree. The members are
    /// the rows that `list` gives for a tree, labelled by `label`.
    pub fn new(
        leaves: ArrayView2<i32>,
        most_nodes: usize,
        list: impl Fn(usize, &mut Vec<u32>) + Sync,
        label: impl Fn(usize) -> u32 + Sync,
        monitor: &Monitor,
    ) -> Result<Self> {
        ensure_memory(4.0 * (leaves.nrows() + most_nodes) as f64 * leaves.ncols() as f64)?;
        let trees = leaves.axis_iter(Axis(1)).into_par_iter().enumerate().map(|(tree, leaves)| {
            monitor.check()?;
            let mut rows = Vec::new();
            list(tree, &mut rows);
            let mut starts = vec![0u32; most_nodes + 2];
            for &row in &rows {
                *starts[..=most_nodes]
                    .get_mut(leaves[row as usize] as usize)
                    .ok_or(Error::Damaged)? += 1;
            }
            let mut total = 0;
            for start in &mut starts {
                total += *start;
                *start = total;
            }
            let mut members = vec![0; rows.len()];
            for &row in &rows {
                let start = &mut starts[leaves[row as usize] as usize];
                *start -= 1;
                members[*start as usize] = label(row as usize);
            }
            Ok(Groups { starts, members })
        });
        Ok(Self { trees: trees.collect::<Result<_>>()? })
    }

    #[inline]
    pub fn members(&self, tree: usize, leaf: i32) -> &[u32] {
        let Groups { starts, members } = &self.trees[tree];
        match starts.get(leaf as usize..) {
            Some(&[start, end, ..]) => &members[start as usize..end as usize],
            _ => &[],
        }
    }
}
