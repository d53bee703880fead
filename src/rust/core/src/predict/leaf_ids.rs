//! The leaves of out-of-bag rows, which stand in for the training data once that is gone.

use crate::data::Tile;
use crate::sample::OutOfBag;
use crate::scratch::ScratchPool;
use crate::simd::Buffer;
use crate::traverse::Router;
use crate::{Forest, Monitor, Result, Table};
use rayon::prelude::*;

impl Forest<'_> {
    /// Fills `out`, tree after tree, with the leaf of each of the tree's out-of-bag rows.
    pub fn out_of_bag_leaves(
        &self,
        table: &Table,
        bags: OutOfBag,
        mut out: &mut [i32],
        monitor: &Monitor,
    ) -> Result<()> {
        let selection = self.select_for_routing(table)?;
        let size = self.block_rows(table.rows(), selection.vars.len().max(1))?;
        let starts = (0..table.rows()).step_by(size);
        let mut blocks: Vec<_> =
            starts.map(|start| (start..table.rows().min(start + size), Vec::new())).collect();
        for tree in 0..self.trees() {
            for (rows, parts) in &mut blocks {
                let count = bags.count_within(tree, rows.clone());
                parts.push(out.split_off_mut(..count).expect("there is room for every row"));
            }
        }
        let scratch: ScratchPool<(Buffer, Router)> = ScratchPool::new();
        blocks.into_par_iter().with_max_len(1).try_for_each(|(block, parts)| {
            scratch.with(Default::default, |(values, router)| {
                let tile = Tile::new(table.slice(block.clone()), &selection, values)?;
                let (mut rows, mut leaves) = (Vec::new(), vec![0; block.len()]);
                for (index, out) in parts.into_iter().enumerate() {
                    monitor.check()?;
                    OutOfBag::list(Some(bags), index, block.clone(), &mut rows);
                    let arrived = router.route(self.tree(index)?, &tile, &rows)?;
                    arrived.iter().for_each(|(row, leaf)| leaves[row as usize] = leaf.word());
                    out.iter_mut().zip(&rows).for_each(|(out, &row)| *out = leaves[row as usize]);
                }
                Ok(())
            })
        })
    }
}
