//! Grows one tree on a sample.

use super::cross_fit::CrossFit;
use super::growing_tree::GrowingTree;
use super::rounding::ThresholdRounder;
use super::subtrees::{Large, Queues, Small, Subtree, Waiting};
use crate::criterion::{
    Criterion, Gini, LogRank, SquaredError, WeightedGini, WeightedSquaredError,
};
use crate::data::Ranks;
use crate::node::{Members, NodeRows, RowOrder, Rows};
use crate::random::Rng;
use crate::sample::{Candidates, FeatureSampler};
use crate::simd::dispatch;
use crate::split::{Choice, Search, SplitRule, best_split};
use crate::{Monitor, Response, Result, Table};
use fearless_simd::prelude::*;
use std::any::Any;

/// The rules for growing a tree.
#[derive(Debug, Clone)]
pub struct Growth {
    pub candidates: Candidates,
    pub rule: SplitRule,
    /// A node of at most this size is a leaf, unless it is the root.
    pub node_size: usize,
    /// With a limit on leaves, the tree grows level by level, left first.
    pub max_leaves: Option<usize>,
    pub max_depth: u32,
    /// The fewest draws that a split may leave on a side.
    pub min_bucket: u32,
    /// Whether a leaf shares its vote among its classes.
    pub probability: bool,
    /// Whether a leaf stores its mass, the mean weight of its draws.
    pub stores_masses: bool,
    /// A nominal column with more levels than this is cross-fitted.
    pub max_subset_levels: usize,
}

/// A packed tree, with the total fall in impurity due to each variable that it splits on.
#[derive(Debug, Clone, PartialEq)]
pub struct Grown {
    pub bytes: Vec<u8>,
    pub gains: Vec<(u32, f64)>,
}

/// What a tree learns from.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub table: &'a Table<'a>,
    pub ranks: &'a Ranks,
    pub rounder: &'a ThresholdRounder<'a>,
    pub response: &'a Response,
    pub order: &'a RowOrder,
    pub monitor: &'a Monitor,
}

/// Grows trees for one task, with buffers that a thread reuses from tree to tree.
pub trait TreeGrower: Send {
    fn grow(&mut self, data: Training, counts: &[i32], rng: &mut Rng) -> Result<Grown>;
}

/// This is where each task gets its criterion.
pub fn tree_grower<'a>(
    data: Training<'a>,
    growth: &'a Growth,
    most_rows: usize,
) -> Box<dyn TreeGrower + 'a> {
    let (shared, min_bucket) = ((data, growth, most_rows), growth.min_bucket);
    match data.response {
        Response::Numbers { values, unit, row_weights } if row_weights.is_uneven() => {
            Workspace::boxed(
                WeightedSquaredError::new(values, *unit, row_weights, min_bucket),
                shared,
            )
        }
        Response::Classes { weights, row_weights, .. } if row_weights.is_uneven() => {
            Workspace::boxed(
                WeightedGini::new(weights, row_weights, min_bucket, growth.probability),
                shared,
            )
        }
        Response::Numbers { values, unit, .. } => {
            Workspace::boxed(SquaredError::new(values, *unit, min_bucket), shared)
        }
        Response::Classes { weights, .. } => {
            Workspace::boxed(Gini::new(weights, min_bucket, growth.probability), shared)
        }
        Response::Survival(times) => Workspace::boxed(LogRank::new(times, min_bucket), shared),
    }
}

struct Workspace<'a, C> {
    criterion: C,
    growth: &'a Growth,
    most_rows: usize,
    cross_fit: Option<CrossFit>,
    rows: Rows,
    features: FeatureSampler,
    /// A [`Search`], whose type depends on the instruction set.
    search: Option<Box<dyn Any + Send>>,
    queues: Queues,
    tree: GrowingTree,
}

impl<'a, C: Criterion + Send + 'a> Workspace<'a, C> {
    fn boxed(
        criterion: C,
        (data, growth, most_rows): (Training, &'a Growth, usize),
    ) -> Box<dyn TreeGrower + 'a> {
        let cross_fit = CrossFit::new(data.ranks, data.table.rows(), growth.max_subset_levels);
        let ranks = cross_fit.as_ref().map_or(data.ranks, |own| &own.ranks);
        let rows = Rows::new(most_rows, ranks, growth.candidates.per_node(), growth.max_leaves);
        let features = FeatureSampler::new(&growth.candidates, data.table.width());
        let (search, queues, tree) = Default::default();
        Box::new(Self {
            criterion,
            growth,
            most_rows,
            cross_fit,
            rows,
            features,
            search,
            queues,
            tree,
        })
    }
}

impl<C: Criterion + Send> TreeGrower for Workspace<'_, C> {
    fn grow(&mut self, data: Training, counts: &[i32], rng: &mut Rng) -> Result<Grown> {
        dispatch!(simd => self.split_all(simd, data, counts, rng))?;
        self.tree.set_thresholds(data, self.cross_fit.as_ref(), self.growth.rule, rng);
        self.tree.finish::<C>(data.table.width(), data.response.task())
    }
}

impl<C: Criterion> Workspace<'_, C> {
    #[inline(always)]
    fn split_all<S: Simd>(
        &mut self,
        simd: S,
        data: Training,
        counts: &[i32],
        rng: &mut Rng,
    ) -> Result<()> {
        let Self { criterion, growth, rows, features, queues, tree, .. } = self;
        let kept = self.search.take().and_then(|search| search.downcast().ok());
        let mut search: Box<Search<S>> =
            kept.unwrap_or_else(|| Box::new(Search::new(simd, growth.rule, self.most_rows)));
        let root = rows.load(data.order, counts);
        let mut cross_fit = self.cross_fit.as_mut();
        if let Some(cross_fit) = &mut cross_fit {
            cross_fit.start_tree(data.response, rows.sample(root), rng);
        }
        tree.start(root.draws);
        criterion.start_tree(rows.node(root));
        features.start_tree();
        let Training { ranks, response, monitor, .. } = data;
        let mut driver = Driver {
            simd,
            growth,
            ranks,
            response,
            criterion,
            search: &mut search,
            features,
            tree,
            rng,
        };
        queues.large.clear();
        let opens = driver.opens(0, &rows.node(root));
        queues.large.push((Waiting { node: 0, depth: 0, rows: root }, opens));
        let (max_leaves, free) = (growth.max_leaves, root.end());
        let mut whole = Large { simd, data, cross_fit, rows, queues, max_leaves, taken: 0, free };
        driver.grow(&mut whole, monitor)?;
        self.search = Some(search);
        Ok(())
    }
}

/// Splits nodes and makes leaves, however their rows are held.
struct Driver<'a, S: Simd, C> {
    simd: S,
    growth: &'a Growth,
    ranks: &'a Ranks,
    response: &'a Response,
    criterion: &'a mut C,
    search: &'a mut Search<S>,
    features: &'a mut FeatureSampler,
    tree: &'a mut GrowingTree,
    rng: &'a mut Rng,
}

impl<S: Simd, C: Criterion> Driver<'_, S, C> {
    #[inline(always)]
    fn grow(&mut self, subtree: &mut impl Subtree<S>, monitor: &Monitor) -> Result<()> {
        while let Some((next, opens)) = subtree.pop(self.tree.leaves()) {
            monitor.check()?;
            if opens && let Some(mut small) = subtree.as_small(next) {
                self.grow_small(&mut small, monitor)?;
            } else if !(opens && self.split(subtree, next)? || subtree.postpone(next)) {
                self.end_in_leaf(subtree, next);
            }
        }
        while let Some(leaf) = subtree.next_postponed() {
            self.end_in_leaf(subtree, leaf);
        }
        Ok(())
    }

    /// Kept out of line, where its loops have the registers to themselves.
    #[inline(never)]
    fn grow_small(&mut self, subtree: &mut Small, monitor: &Monitor) -> Result<()> {
        self.simd.vectorize(
            #[inline(always)]
            || self.grow(subtree, monitor),
        )
    }

    /// Returns false if the node is pure, or its candidates offer no split.
    #[inline(always)]
    fn split<T: Subtree<S>>(&mut self, subtree: &mut T, next: Waiting<T::Rows>) -> Result<bool> {
        let Waiting { node, depth, mut rows } = next;
        subtree.refresh_keys(&mut rows, self.tree.leaves() - 1);
        if !self.criterion.prepare(self.simd, subtree.node(rows)) {
            return Ok(false);
        }
        let Self { criterion, search, features, rng, .. } = self;
        let best = match criterion.quick_scorer() {
            Some(scorer) => best_split(subtree.search(&mut rows, search, scorer), features, rng),
            None => {
                best_split(subtree.search(&mut rows, search, criterion.scorer()), features, rng)
            }
        };
        let Some(Choice { var, view, keys, threshold, score }) = best? else { return Ok(false) };
        let (children, sides) = subtree.partition(rows, keys, threshold);
        let statistic = self.criterion.statistic(score);
        let left = self.tree.split((node, statistic), (self.ranks, var), view, &sides);
        let [first, second] = children;
        let left_opens = self.opens(depth + 1, &subtree.node(first));
        let right_opens = self.opens(depth + 1, &subtree.node(second));
        subtree.push([
            (Waiting { node: left, depth: depth + 1, rows: first }, left_opens),
            (Waiting { node: left + 1, depth: depth + 1, rows: second }, right_opens),
        ]);
        Ok(true)
    }

    /// Whether a node is worth a search.
    #[inline(always)]
    fn opens(&self, depth: u32, rows: &NodeRows<impl Members>) -> bool {
        let (growth, distinct) = (self.growth, rows.members.count());
        ((depth == 0) | (C::node_size(distinct, rows.draws) > growth.node_size))
            & (depth < growth.max_depth)
            & (rows.draws / 2 >= growth.min_bucket)
            & (distinct > 1)
            & !self.criterion.is_pure(rows)
    }

    #[inline(always)]
    fn end_in_leaf<T: Subtree<S>>(&mut self, subtree: &mut T, leaf: Waiting<T::Rows>) {
        let rows = subtree.node(leaf.rows);
        if self.growth.stores_masses {
            self.tree.push_mass(compute_mass(self.response, &rows));
        }
        let made = self.criterion.leaf(self.simd, rows, self.tree.entries(), self.rng);
        self.tree.end_in_leaf(leaf.node, made);
    }
}

/// The mean weight of a leaf's draws. It is out of line, since most forests have no weights.
#[inline(never)]
fn compute_mass(response: &Response, rows: &NodeRows<impl Members>) -> f32 {
    let get_weight =
        |index: usize| f64::from(rows.counts[index]) * response.weight(rows.ids[index] as usize);
    (rows.members.places().map(get_weight).sum::<f64>() / f64::from(rows.draws)) as f32
}
