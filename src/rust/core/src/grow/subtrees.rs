//! The two ways to hold a subtree's rows and its waiting nodes, behind one interface.

use super::cross_fit::CrossFit;
use super::tree::Training;
use crate::criterion::Scorer;
use crate::data::Ranks;
use crate::node::{Bits, Members, NodeRows, Rows, Sides, SmallSubtree, Span};
use crate::simd::{Ints, LANES};
use crate::split::{LargeNode, NodeContext, NodeSearch, Search, SmallNode};
use fearless_simd::prelude::*;

/// A node that is still to be split or made a leaf.
#[derive(Clone, Copy, Default)]
pub struct Waiting<R> {
    pub node: u32,
    pub depth: u32,
    pub rows: R,
}

pub trait Subtree<S: Simd> {
    /// Where a node's rows are.
    type Rows: Copy;
    type Keys<'k>;

    /// The next node, and whether it may split in a tree that has so many leaves.
    fn pop(&mut self, leaves: usize) -> Option<(Waiting<Self::Rows>, bool)>;

    /// Adds two children, each with whether it may split.
    fn push(&mut self, children: [(Waiting<Self::Rows>, bool); 2]);

    fn node(&mut self, rows: Self::Rows) -> NodeRows<'_, impl Members>;

    fn search<'k, 'n>(
        &'n mut self,
        rows: &mut Self::Rows,
        search: &'k mut Search<S>,
        scorer: &'n impl Scorer,
    ) -> impl NodeSearch<'k, Keys = Self::Keys<'k>>;

    fn partition(
        &mut self,
        rows: Self::Rows,
        keys: Self::Keys<'_>,
        threshold: i32,
    ) -> ([Self::Rows; 2], Sides);

    /// Updates what a node's keys depend on, in a tree that has so many splits.
    #[inline(always)]
    fn refresh_keys(&mut self, _rows: &mut Self::Rows, _splits: usize) {}

    /// A node as a subtree of its own, if that is the quicker way to grow it.
    #[inline(always)]
    fn as_small(&mut self, _node: Waiting<Self::Rows>) -> Option<Small<'_>> {
        None
    }

    /// Keeps a leaf until all nodes have split, if that is quicker than to make it now.
    #[inline(always)]
    fn postpone(&mut self, _leaf: Waiting<Self::Rows>) -> bool {
        false
    }

    #[inline(always)]
    fn next_postponed(&mut self) -> Option<Waiting<Self::Rows>> {
        None
    }
}

/// A whole tree, whose rows move as it splits. It grows depth first, or with a limit on its leaves
/// level by level.
pub struct Large<'a, S> {
    pub simd: S,
    pub data: Training<'a>,
    pub cross_fit: Option<&'a mut CrossFit>,
    pub rows: &'a mut Rows,
    pub queues: &'a mut Queues,
    pub max_leaves: Option<usize>,
    /// Level by level: the nodes taken so far, and where the unused space starts.
    pub taken: usize,
    pub free: usize,
}

/// The ranks that a tree grows on: its own, if it cross-fits any column.
#[inline(always)]
fn ranks_in_use<'a>(shared: &'a Ranks, cross_fit: &'a Option<&mut CrossFit>) -> &'a Ranks {
    cross_fit.as_ref().map_or(shared, |own| &own.ranks)
}

#[derive(Default)]
pub struct Queues {
    pub large: Vec<(Waiting<Span>, bool)>,
    /// The nodes of a small subtree that may split, and its leaves.
    small: [[Waiting<(Bits, u32)>; 2 * LANES]; 2],
}

impl<S: Simd> Subtree<S> for Large<'_, S> {
    type Rows = Span;
    type Keys<'k> = &'k [i32];

    #[inline(always)]
    fn pop(&mut self, leaves: usize) -> Option<(Waiting<Span>, bool)> {
        let Some(most) = self.max_leaves else { return self.queues.large.pop() };
        let &(node, opens) = self.queues.large.get(self.taken)?;
        self.taken += 1;
        Some((node, opens && leaves < most))
    }

    #[inline(always)]
    fn push(&mut self, children: [(Waiting<Span>, bool); 2]) {
        // Depth first, the side that moved goes next, which frees its space again.
        let left_moved = children[0].0.rows.start > children[1].0.rows.start;
        let first = usize::from(self.max_leaves.is_none() & left_moved);
        self.queues.large.extend([children[first], children[1 - first]]);
    }

    #[inline(always)]
    fn node(&mut self, span: Span) -> NodeRows<'_, impl Members> {
        self.rows.node(span)
    }

    #[inline(always)]
    fn search<'k, 'n>(
        &'n mut self,
        span: &mut Span,
        search: &'k mut Search<S>,
        scorer: &'n impl Scorer,
    ) -> impl NodeSearch<'k, Keys = Self::Keys<'k>> {
        let (ranks, monitor) = (ranks_in_use(self.data.ranks, &self.cross_fit), self.data.monitor);
        self.rows.enter(self.simd, ranks, span);
        LargeNode::new(search, NodeContext { ranks, rows: self.rows, span: *span, scorer, monitor })
    }

    #[inline(always)]
    fn partition(&mut self, span: Span, keys: &[i32], threshold: i32) -> ([Span; 2], Sides) {
        let free = if self.max_leaves.is_some() { self.free } else { span.end() };
        let (children, sides) = self.rows.partition(self.simd, span, keys, threshold, free);
        self.free = children[0].end().max(children[1].end());
        (children, sides)
    }

    #[inline(always)]
    fn refresh_keys(&mut self, span: &mut Span, splits: usize) {
        // Little can have changed until a good part of the rows has gone.
        if let Some(cross_fit) = &mut self.cross_fit
            && span.len * 5 <= span.checked as usize * 3
        {
            span.checked = span.len as u32;
            if cross_fit.refresh(self.data.response, self.rows.sample(*span), splits) {
                self.rows.load_words(self.simd, &cross_fit.ranks, *span);
            }
        }
    }

    #[inline(always)]
    fn as_small(&mut self, Waiting { node, depth, mut rows }: Waiting<Span>) -> Option<Small<'_>> {
        if rows.len > LANES || self.max_leaves.is_some() {
            return None;
        }
        let ranks = ranks_in_use(self.data.ranks, &self.cross_fit);
        self.rows.enter(self.simd, ranks, &mut rows);
        let [open, leaves] = &mut self.queues.small;
        open[0] = Waiting { node, depth, rows: (Bits::first(rows.len), rows.draws) };
        let rows = self.rows.small_subtree(self.simd, ranks, rows);
        Some(Small { rows, open, leaves, taken: 0, opened: 1, ended: 0, made: 0 })
    }
}

/// A subtree whose rows fit in one vector. Nodes that may split are taken in the order of their
/// birth, and the leaves last. Then neighbouring steps seldom wait for each other, or for a branch.
pub struct Small<'a> {
    rows: SmallSubtree<'a>,
    open: &'a mut [Waiting<(Bits, u32)>; 2 * LANES],
    leaves: &'a mut [Waiting<(Bits, u32)>; 2 * LANES],
    taken: usize,
    opened: usize,
    ended: usize,
    made: usize,
}

impl<S: Simd> Subtree<S> for Small<'_> {
    /// The lanes, and their draws.
    type Rows = (Bits, u32);
    type Keys<'k> = Ints<S>;

    #[inline(always)]
    fn pop(&mut self, _leaves: usize) -> Option<(Waiting<Self::Rows>, bool)> {
        self.taken += 1;
        (self.taken <= self.opened).then(|| (self.open[(self.taken - 1) % (2 * LANES)], true))
    }

    #[inline(always)]
    fn push(&mut self, children: [(Waiting<Self::Rows>, bool); 2]) {
        for (child, opens) in children {
            self.open[self.opened % (2 * LANES)] = child;
            self.leaves[self.ended % (2 * LANES)] = child;
            self.opened += usize::from(opens);
            self.ended += usize::from(!opens);
        }
    }

    #[inline(always)]
    fn node(&mut self, (members, draws): Self::Rows) -> NodeRows<'_, impl Members> {
        self.rows.node(members, draws)
    }

    #[inline(always)]
    fn search<'k, 'n>(
        &'n mut self,
        rows: &mut Self::Rows,
        search: &'k mut Search<S>,
        scorer: &'n impl Scorer,
    ) -> impl NodeSearch<'k, Keys = Self::Keys<'k>> {
        SmallNode::new(search, (&self.rows, rows.0), scorer)
    }

    #[inline(always)]
    fn partition(
        &mut self,
        rows: Self::Rows,
        keys: Ints<S>,
        threshold: i32,
    ) -> ([Self::Rows; 2], Sides) {
        let ([left, right], sides) = self.rows.partition(rows, keys, threshold);
        ([(left, sides.draws[0]), (right, sides.draws[1])], sides)
    }

    #[inline(always)]
    fn postpone(&mut self, leaf: Waiting<Self::Rows>) -> bool {
        self.leaves[self.ended % (2 * LANES)] = leaf;
        self.ended += 1;
        true
    }

    #[inline(always)]
    fn next_postponed(&mut self) -> Option<Waiting<Self::Rows>> {
        self.made += 1;
        (self.made <= self.ended).then(|| self.leaves[(self.made - 1) % (2 * LANES)])
    }
}
