//! The search in a node whose rows lie together.

use super::{Choice, NodeSearch, Search};
use crate::criterion::{Scorer, Subset};
use crate::data::Ranks;
use crate::node::{Rows, Span};
use crate::random::Rng;
use crate::{Monitor, Result};
use fearless_simd::prelude::*;

/// For rows that are narrowed or pooled before any scan.
const UNREAD_RANGE: (i32, i32) = (0, 0);

/// The node being searched, which `scorer` has been prepared for.
pub struct NodeContext<'n, C> {
    pub ranks: &'n Ranks,
    pub rows: &'n Rows,
    pub span: Span,
    pub scorer: &'n C,
    pub monitor: &'n Monitor,
}

impl<'n, C: Scorer> NodeContext<'n, C> {
    #[inline(always)]
    fn subset(&self, keys: &'n [i32], range: (i32, i32), below: &'n [i32]) -> Subset<'n> {
        let statistics = self.scorer.statistics(self.rows.counts(self.span));
        Subset {
            len: self.span.len,
            keys,
            range,
            statistics,
            ends: self.scorer.group_ends(),
            below,
        }
    }
}

pub struct LargeNode<'a, 'n, S: Simd, C> {
    search: &'a mut Search<S>,
    node: NodeContext<'n, C>,
    ceiling: Option<f32>,
}

impl<'a, 'n, S: Simd, C: Scorer> LargeNode<'a, 'n, S, C> {
    #[inline(always)]
    pub fn new(search: &'a mut Search<S>, node: NodeContext<'n, C>) -> Self {
        search.reset(node.scorer.group_ends().len() * C::STATISTICS);
        search.sparse.totals.clear();
        Self { search, ceiling: node.scorer.ceiling(), node }
    }

    /// Reads a variable's keys, and returns the least and greatest if they vary.
    #[inline(always)]
    fn read_keys(&mut self, var: u32) -> Option<(i32, i32)> {
        let (NodeContext { ranks, rows, span, .. }, search) = (&self.node, &mut *self.search);
        let field = ranks.fields[var as usize];
        rows.read_keys(search.offers.scanner.simd, ranks, field, *span, &mut search.keys)
    }

    #[inline(always)]
    fn load(&mut self, candidate: usize) {
        let (NodeContext { rows, span, .. }, var) =
            (&self.node, self.search.offers.candidates[candidate].0);
        if let Some(index) = &rows.sparse {
            let Search { offers, sparse, keys, .. } = &mut *self.search;
            index.read_keys(
                offers.scanner.simd,
                var,
                rows.ids(*span),
                sparse.lists(span.len),
                keys,
            );
        } else {
            self.read_keys(var);
        }
        self.search.apply_view(candidate, self.node.span.len);
    }
}

impl<'a, S: Simd, C: Scorer> NodeSearch<'a> for LargeNode<'a, '_, S, C> {
    type Keys = &'a [i32];

    #[inline(always)]
    fn prefetch(&self, var: u32) {
        self.node.rows.prefetch_keys(self.node.ranks, var, self.node.span);
    }

    #[inline(always)]
    fn offer(&mut self, _turn: usize, var: u32, rng: &mut Rng) -> Result<bool> {
        self.node.monitor.check()?;
        if let Some(index) = &self.node.rows.sparse {
            let Search { offers, sparse, keys, nothing_below, .. } = &mut *self.search;
            let all = self.node.subset(keys, UNREAD_RANGE, nothing_below);
            return Ok(
                !index.lacks(var) && sparse.offer(offers, (&self.node, index), &all, var, rng)
            );
        }
        let range = self.read_keys(var);
        if let Some(range) = range {
            let (Search { offers, keys, nothing_below, .. }, node) =
                (&mut *self.search, &self.node);
            let field = node.ranks.fields[var as usize];
            offers.add(node.scorer, &node.subset(keys, range, nothing_below), (var, field), rng);
        }
        Ok(range.is_some())
    }

    #[inline(always)]
    fn is_settled(&self) -> bool {
        let Some(ceiling) = self.ceiling else { return false };
        self.search.offers.scanner.best.reaches(ceiling)
    }

    #[inline(always)]
    fn choose(mut self, _vars: &[u32], _: &mut Rng) -> Option<Choice<'a, &'a [i32]>> {
        // Every candidate's bin edges have raised the floor by now, so few bins are left.
        while let Some(histogram) = self.search.offers.scanner.unrefined.pop() {
            if histogram.greatest_bound > self.search.offers.scanner.best.score() {
                self.load(histogram.candidate);
                let Search { offers, keys, nothing_below, .. } = &mut *self.search;
                let subset = self.node.subset(keys, UNREAD_RANGE, nothing_below);
                offers.scanner.refine(self.node.scorer, &subset, histogram);
            }
        }
        let winner = self.search.winner()?;
        self.load(winner.0);
        Some(self.search.choice(winner))
    }
}
