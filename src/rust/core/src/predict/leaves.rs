//! Results for each row in each tree.

use crate::data::Tile;
use crate::model::{Forest, Link, Tree};
use crate::scratch::ScratchPool;
use crate::simd::Buffer;
use crate::traverse::{Router, Walks};
use crate::{Error, Monitor, Result, Table, ensure_memory};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, ArrayViewMut3, Axis, ShapeBuilder};
use rayon::prelude::*;

/// The cells of the rows that all threads send down their trees at a time.
const MOST_TILE_CELLS: usize = 1 << 26;
/// The leaves that are held at a time, for a batch of rows in all the trees.
const BATCH_LEAVES: usize = 1 << 23;

impl Forest<'_> {
    /// Each row's leaf in each tree, numbered from 1 level by level.
    pub fn leaf_numbers(
        &self,
        table: &Table,
        out: ArrayViewMut2<i32>,
        monitor: &Monitor,
    ) -> Result<()> {
        self.fill_from_leaves(table, out, monitor, |tree, arrived, cells| {
            let mut numbers = vec![0; tree.slots()];
            for (link, number) in tree.links()?.into_iter().zip(1..) {
                *numbers.get_mut(link.slot()).ok_or(Error::Damaged)? = number;
            }
            for (row, leaf) in arrived.iter() {
                cells[row as usize] = *numbers.get(leaf.slot()).ok_or(Error::Damaged)?;
            }
            Ok(())
        })
    }

    /// What each tree predicts for each row.
    pub fn leaf_values(
        &self,
        table: &Table,
        out: ArrayViewMut2<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        self.fill_from_leaves(table, out, monitor, |tree, arrived, cells| {
            for (row, leaf) in arrived.iter() {
                cells[row as usize] = tree.value(leaf)?;
            }
            Ok(())
        })
    }

    /// Fills rows by classes by trees, which start at zero, with each tree's probabilities.
    pub fn fill_leaf_probabilities(
        &self,
        table: &Table,
        mut out: ArrayViewMut3<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        let links = self.leaf_links(table, monitor)?;
        out.axis_iter_mut(Axis(2)).into_par_iter().enumerate().try_for_each(|(index, mut out)| {
            let tree = self.tree(index)?;
            for (row, &leaf) in links.column(index).iter().enumerate() {
                tree.each_output(leaf, |class, probability| out[(row, class)] += probability)?;
            }
            monitor.check()
        })
    }

    /// Each row's leaf in each tree.
    pub(crate) fn leaf_links(&self, table: &Table, monitor: &Monitor) -> Result<Array2<Link>> {
        let shape = (table.rows(), self.trees());
        if let Some(words) = self.route_few(table)? {
            let links = words.into_iter().map(|word| Link(word as u32)).collect();
            return Ok(Array2::from_shape_vec(shape.f(), links).expect("each walk has a leaf"));
        }
        ensure_memory(size_of::<Link>() as f64 * shape.0 as f64 * shape.1 as f64)?;
        let mut links = Array2::default(shape.f());
        self.fill_from_leaves(table, links.view_mut(), monitor, |_, arrived, cells| {
            arrived.iter().for_each(|(row, leaf)| cells[row as usize] = leaf);
            Ok(())
        })?;
        Ok(links)
    }

    /// Fills the rows of `out` from their leaves, a batch at a time.
    pub(crate) fn in_batches(
        &self,
        table: &Table,
        mut out: ArrayViewMut2<f64>,
        monitor: &Monitor,
        fill: impl Fn(ArrayView2<Link>, ArrayViewMut2<f64>) -> Result<()>,
    ) -> Result<()> {
        let size = (BATCH_LEAVES / self.trees()).max(1);
        for (batch, out) in out.axis_chunks_iter_mut(Axis(0), size).enumerate() {
            let rows = table.slice(batch * size..batch * size + out.nrows());
            fill(self.leaf_links(&rows, monitor)?.view(), out)?;
        }
        Ok(())
    }

    fn fill_from_leaves<T: Send + Sync>(
        &self,
        table: &Table,
        mut out: ArrayViewMut2<T>,
        monitor: &Monitor,
        fill: impl Fn(Tree, &Walks, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (selection, routers) = (self.select_for_routing(table)?, ScratchPool::<Router>::new());
        let (size, mut cells) =
            ((MOST_TILE_CELLS / selection.vars.len().max(1)).max(1), Buffer::default());
        for (block, out) in out.axis_chunks_iter_mut(Axis(0), size).enumerate() {
            let tile = Tile::new(
                table.slice(block * size..block * size + out.nrows()),
                &selection,
                &mut cells,
            )?;
            let rows: Vec<u32> = (0..out.nrows() as u32).collect();
            self.fill_by_tree(out, monitor, |tree, cells| {
                routers.with(Router::default, |router| {
                    fill(tree, router.route(tree, &tile, &rows)?, cells)
                })
            })?;
        }
        Ok(())
    }
}
