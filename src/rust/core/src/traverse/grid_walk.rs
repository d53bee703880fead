//! Takes rows down a tree with one variable set to every point of a grid at once. A split on that
//! variable partitions the points, and any other the rows.

use super::partition;
use crate::data::Tile;
use crate::model::{Link, Split, Tree};
use crate::simd::{Buffer, LANES, dispatch, vectors};
use crate::{Monitor, Result};
use fearless_simd::prelude::*;
use std::ops::Range;

/// Rows that reach a node with any of some points.
struct Group {
    link: Link,
    rows: Range<usize>,
    runs: Range<usize>,
}

pub struct GridWalk<'a> {
    tile: &'a Tile<'a>,
    var: usize,
    points: &'a [f64],
    /// Each group's rows lie together. They are partitioned in place, so groups can share them.
    rows: Buffer,
    partitioned: Buffer,
    marks: Vec<u16>,
    /// A stack of runs of neighbouring points.
    runs: Vec<Range<usize>>,
    waiting: Vec<Group>,
}

impl<'a> GridWalk<'a> {
    pub fn new(tile: &'a Tile<'a>, var: usize, points: &'a [f64]) -> Self {
        let len = tile.table.rows();
        let (rows, partitioned) = (Buffer::new(len), Buffer::new(2 * len + LANES));
        let marks = vec![0; len.div_ceil(LANES)];
        Self { tile, var, points, rows, partitioned, marks, runs: Vec::new(), waiting: Vec::new() }
    }

    /// Visits each leaf that is reached, with the rows and the runs of points that lead to it.
    pub fn run(
        &mut self,
        tree: Tree,
        monitor: &Monitor,
        mut visit: impl FnMut(Link, &[i32], &[Range<usize>]) -> Result<()>,
    ) -> Result<()> {
        let len = self.tile.table.rows();
        self.rows[..len].iter_mut().zip(0..).for_each(|(cell, row)| *cell = row);
        self.runs.clear();
        self.runs.push(0..self.points.len());
        self.waiting.push(Group { link: tree.root(), rows: 0..len, runs: 0..1 });
        dispatch!(simd => {
            while let Some(group) = self.waiting.pop() {
                if group.link.is_leaf() {
                    monitor.check()?;
                    visit(group.link, &self.rows[group.rows], &self.runs[group.runs])?;
                    continue;
                }
                match tree.split(group.link)? {
                    split if split.var() == self.var => self.partition_points(split, group),
                    split => self.partition_rows(simd, tree, split, group)?,
                }
            }
            monitor.advance(len)
        })
    }

    #[inline(always)]
    fn partition_rows<S: Simd>(
        &mut self,
        simd: S,
        tree: Tree,
        split: Split,
        group: Group,
    ) -> Result<()> {
        let (Group { link, rows, runs }, course) = (group, (tree, self.tile));
        let (cells, middle) = (&mut self.rows[rows.start..], rows.len() + LANES);
        let (from, mut ends) = ((vectors(cells, rows.len()), rows.len()), [0, middle]);
        partition(simd, course, link, from, &mut self.marks, (&mut self.partitioned, &mut ends))?;
        let (left, right) = cells[..rows.len()].split_at_mut(ends[0]);
        left.copy_from_slice(&self.partitioned[..ends[0]]);
        right.copy_from_slice(&self.partitioned[middle..ends[1]]);
        let border = rows.start + ends[0];
        for (left, rows) in [(false, border..rows.end), (true, rows.start..border)] {
            if !rows.is_empty() {
                self.waiting.push(Group { link: split.child(left), rows, runs: runs.clone() });
            }
        }
        Ok(())
    }

    fn partition_points(&mut self, split: Split, Group { rows, runs, .. }: Group) {
        self.runs.truncate(runs.end);
        for left in [false, true] {
            let first = self.runs.len();
            for at in runs.clone() {
                let mut rest = self.runs[at].clone();
                while let points @ &[head, ..] = &self.points[rest.clone()] {
                    let side = split.goes_left::<false>(head);
                    let same = |&point: &f64| split.goes_left::<false>(point) == side;
                    let alike = match split.threshold() {
                        Some(_) => points.partition_point(same).max(1),
                        None => points.iter().take_while(|point| same(point)).count(),
                    };
                    self.runs.extend((side == left).then_some(rest.start..rest.start + alike));
                    rest.start += alike;
                }
            }
            if self.runs.len() > first {
                let (link, runs) = (split.child(left), first..self.runs.len());
                self.waiting.push(Group { link, rows: rows.clone(), runs });
            }
        }
    }
}
