//! Sends rows to their leaves. They go down in groups, level by level, which a split partitions with
//! vector instructions. Once a group is small, its rows walk on singly.

use super::sparse_router::SparseRouter;
use super::{Guide, Interleaved, Walks, partition};
use crate::Result;
use crate::data::Tile;
use crate::model::{Link, Tree};
use crate::simd::{Buffer, Ints, LANES, dispatch, load, splat, vectors};
use fearless_simd::prelude::*;

const SMALLEST_GROUP: usize = 12;
const LOOK_AHEAD: usize = 4;

/// Rows that are at one node.
#[derive(Clone, Copy, Default)]
struct Group {
    link: Link,
    start: u32,
    len: u32,
}

/// The groups at one depth that are still to be partitioned.
#[derive(Default)]
struct Level {
    /// The rows that went left, and from the middle on those that went right.
    rows: Buffer,
    groups: Vec<Group>,
    count: usize,
}

/// The buffers of a traversal.
#[derive(Default)]
pub struct Router {
    levels: [Level; 2],
    /// The groups of the latest level that are small or at a leaf.
    done: Vec<Group>,
    marks: Vec<u16>,
    interleaved: Box<Interleaved>,
    starts: Walks,
    arrivals: Walks,
    sparse: SparseRouter,
}

impl Router {
    /// Sends rows of a tile to their leaves. They arrive in an order of their own.
    pub fn route(&mut self, tree: Tree, tile: &Tile, rows: &[u32]) -> Result<&Walks> {
        let (middle, most_groups) = (rows.len() + LANES, 2 * (rows.len() / SMALLEST_GROUP + 1));
        tree.prefetch_for(rows.len());
        self.starts.clear();
        self.arrivals.clear();
        if !tile.has_values() {
            self.sparse.route(tree, &tile.table, rows, &mut self.arrivals)?;
            return Ok(&self.arrivals);
        }
        self.marks.resize(middle / LANES, 0);
        self.done.resize(most_groups, Group::default());
        for level in &mut self.levels {
            level.rows.fit(2 * middle);
            level.groups.resize(most_groups, Group::default());
        }
        let (top, root) =
            (&mut self.levels[0], Group { link: tree.root(), start: 0, len: rows.len() as u32 });
        top.rows[..rows.len()].copy_from_slice(bytemuck::cast_slice(rows));
        // Lanes past the end must name a real row.
        top.rows[rows.len()..middle].fill(0);
        (top.groups[0], self.done[0], top.count) = (root, root, usize::from(root.can_partition()));
        dispatch!(simd => {
            self.hand_over(simd, usize::from(!root.can_partition()));
            while self.levels[0].count > 0 {
                let done = self.partition_level(simd, tree, tile, middle)?;
                self.levels.swap(0, 1);
                self.hand_over(simd, done);
            }
            Ok(())
        })?;
        let walks = (&self.starts, &mut self.arrivals);
        dispatch!(simd => self.interleaved.walk(simd, (tree, tile), walks, OwnRow))?;
        Ok(&self.arrivals)
    }

    /// The arrivals of rows whose leaves are known.
    pub fn recall(&mut self, rows: &[u32], leaves: &[i32]) -> &Walks {
        self.arrivals.set(rows.iter().zip(leaves).map(|(&row, &leaf)| (row, Link(leaf as u32))));
        &self.arrivals
    }

    /// Partitions the first level's groups into the second, and returns how many are done.
    #[inline(always)]
    fn partition_level<S: Simd>(
        &mut self,
        simd: S,
        tree: Tree,
        tile: &Tile,
        middle: usize,
    ) -> Result<usize> {
        let [level, next] = &mut self.levels;
        let (groups, from, to) = (&level.groups[..level.count], &*level.rows, &mut *next.rows);
        let (coming, done, marks) = (&mut next.groups[..], &mut self.done[..], &mut self.marks[..]);
        let (mut ends, mut counts) = ([0, middle], [0, 0]);
        for (index, &Group { link, start, len }) in groups.iter().enumerate() {
            tree.prefetch(groups[(index + LOOK_AHEAD).min(groups.len() - 1)].link);
            let (split, rows) = (tree.split(link)?, vectors(&from[start as usize..], len as usize));
            let starts = ends;
            partition(simd, (tree, tile), link, (rows, len as usize), marks, (to, &mut ends))?;
            for side in 0..2 {
                let (link, start, end) =
                    (split.child(side == 0), starts[side] as u32, ends[side] as u32);
                let group = Group { link, start, len: end - start };
                tree.prefetch(link);
                (coming[counts[0]], done[counts[1]]) = (group, group);
                counts = [
                    counts[0] + usize::from(group.can_partition()),
                    counts[1] + usize::from(!group.can_partition()),
                ];
            }
        }
        ends.iter().for_each(|&end| to[end..end + LANES].fill(0));
        next.count = counts[0];
        Ok(counts[1])
    }

    /// Turns the groups that are done into walks.
    #[inline(always)]
    fn hand_over<S: Simd>(&mut self, simd: S, count: usize) {
        let from = &*self.levels[0].rows;
        for &Group { link, start, len } in &self.done[..count] {
            let (start, len) = (start as usize, len as usize);
            let walks = if link.is_leaf() { &mut self.arrivals } else { &mut self.starts };
            for at in (0..len.max(1)).step_by(LANES) {
                let rows = load(simd, from, start + at);
                walks.add_first(splat(simd, link.word()), rows, LANES.min(len - at));
            }
        }
    }
}

impl Group {
    #[inline(always)]
    fn can_partition(self) -> bool {
        (self.len as usize >= SMALLEST_GROUP) & !self.link.is_leaf()
    }
}

/// A walk's tag is its row.
struct OwnRow;

impl Guide<1> for OwnRow {
    #[inline(always)]
    fn rows<S: Simd>(&self, _: Ints<S>, rows: Ints<S>) -> Ints<S> {
        rows
    }
}
