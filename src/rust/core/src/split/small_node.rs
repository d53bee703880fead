//! The search in a node of a small subtree: each lane scores its own row's key as the threshold.

use super::search::missing_last;
use super::{Best, Choice, NodeSearch, Search, SplitRule, View, left_sums::add_row};
use crate::Result;
use crate::criterion::{MOST_STATISTICS, Scorer, Subset, Sums};
use crate::data::{Field, MISSING};
use crate::node::{Bits, Members, SmallSubtree};
use crate::random::Rng;
use crate::simd::*;
use fearless_simd::prelude::*;

pub struct SmallNode<'a, 'n, S: Simd, C> {
    search: &'a mut Search<S>,
    subtree: &'n SmallSubtree<'n>,
    members: Bits,
    scorer: &'n C,
    statistics: Sums<&'n [i32]>,
    best: Best<S>,
    /// Whether some variable has been left to the general search.
    any_deferred: bool,
}

impl<'a, 'n, S: Simd, C: Scorer> SmallNode<'a, 'n, S, C> {
    #[inline(always)]
    pub fn new(
        search: &'a mut Search<S>,
        (subtree, members): (&'n SmallSubtree, Bits),
        scorer: &'n C,
    ) -> Self {
        let [first, second, third] = scorer.statistics(subtree.counts());
        let statistics = [&first[..LANES], &second[..LANES], &third[..LANES]];
        let best = Best::new(search.offers.scanner.simd);
        Self { search, subtree, members, scorer, statistics, best, any_deferred: false }
    }
}

impl<'a, S: Simd, C: Scorer> NodeSearch<'a> for SmallNode<'a, '_, S, C> {
    type Keys = Ints<S>;

    #[inline(always)]
    fn prefetch(&self, var: u32) {
        self.subtree.prefetch_keys(var);
    }

    #[inline(always)]
    fn offer(&mut self, turn: usize, var: u32, _: &mut Rng) -> Result<bool> {
        let (simd, field) = (self.search.offers.scanner.simd, self.subtree.field(var));
        let keys = self.subtree.keys(simd, var);
        let Some(thresholds) = varying(keys, self.members) else { return Ok(false) };
        if self.search.defers(field) {
            self.any_deferred = true;
            return Ok(true);
        }
        let (ends, [first, second, third]) = (self.scorer.group_ends(), self.statistics);
        let left = &mut self.search.small_sums[..ends.len() * C::STATISTICS];
        let (keys, mut rest) = (keys.to_array(), self.members.0);
        for (left, &end) in left.chunks_exact_mut(C::STATISTICS).zip(ends) {
            let group = rest & Bits::first(end).0;
            let mut sums = [splat(simd, 0); MOST_STATISTICS];
            for row in Bits(group).places() {
                let own = [first[row], second[row], third[row]];
                add_row::<S, false>(&mut sums, thresholds, keys[row], own);
            }
            left.copy_from_slice(&sums[..C::STATISTICS]);
            rest ^= group;
        }
        // Each turn has two candidates: with missing rows on the left, and on the right.
        self.best.offer(self.scorer.score(simd, left), thresholds, 2 * turn);
        if field.has_missing && thresholds.simd_eq(MISSING).any_true() {
            // The lane of a missing row has the sums of them all.
            let lane = thresholds.simd_eq(MISSING).to_bitmask().trailing_zeros() as usize;
            for left in left.iter_mut() {
                *left -= left.as_array()[lane % LANES];
            }
            self.best.offer(self.scorer.score(simd, left), thresholds, 2 * turn + 1);
        }
        Ok(true)
    }

    /// To look would cost more than it saves.
    #[inline(always)]
    fn is_settled(&self) -> bool {
        false
    }

    #[inline(always)]
    fn choose(self, vars: &[u32], rng: &mut Rng) -> Option<Choice<'a, Ints<S>>> {
        let Self { search, subtree, members, scorer, best, .. } = self;
        let (simd, winner) = (search.offers.scanner.simd, best.winner());
        if self.any_deferred {
            let rival = (best.score(), winner.map_or(0, |winner| winner.0 / 2));
            if let Some(winner) = search.try_deferred((subtree, members), scorer, vars, rival, rng)
            {
                let Choice { var, view, keys, threshold, score } = search.choice(winner);
                return Some(Choice { var, view, keys: load(simd, keys, 0), threshold, score });
            }
        }
        let (candidate, threshold, score) = winner?;
        let (var, inside) = (vars[candidate / 2], members.inside(simd, 0));
        let (mut keys, mut view) = (subtree.keys(simd, var), View::Complete);
        if subtree.field(var).has_missing && (keys.simd_eq(MISSING) & inside).any_true() {
            (keys, view) = match candidate % 2 {
                0 => (keys, View::MissingFirst),
                _ => (missing_last(keys), View::MissingLast),
            };
        }
        Some(Choice { var, view, keys, threshold, score })
    }
}

impl<S: Simd> Search<S> {
    /// The lanes try every threshold on numbers. Anything else is searched as in a large node.
    #[inline(always)]
    fn defers(&self, field: Field) -> bool {
        field.nominal | (self.offers.rule != SplitRule::Best)
    }

    /// Searches the deferred ones among `vars`. If one beats the `rival` score, or equals it in an
    /// earlier turn, loads its keys and returns it.
    #[inline(never)]
    fn try_deferred<C: Scorer>(
        &mut self,
        (subtree, members): (&SmallSubtree, Bits),
        scorer: &C,
        vars: &[u32],
        rival: (f32, usize),
        rng: &mut Rng,
    ) -> Option<(usize, i32, f32)> {
        let simd = self.offers.scanner.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                let (groups, mut ends) = (scorer.group_ends(), [0; LANES]);
                self.reset(groups.len() * C::STATISTICS);
                for (end, &reach) in ends.iter_mut().zip(groups) {
                    *end = Bits(members.0 & Bits::first(reach).0).count();
                }
                let mut packed = [[0; 2 * LANES]; MOST_STATISTICS];
                let statistics = scorer.statistics(subtree.counts());
                for (packed, lane) in packed.iter_mut().zip(statistics).take(C::STATISTICS) {
                    pack_lanes(load(simd, lane, 0), members.0.into(), packed);
                }
                let mut earlier = 0;
                for (turn, &var) in vars.iter().enumerate() {
                    let field = subtree.field(var);
                    if self.defers(field)
                        && let Some(keys) = varying(subtree.keys(simd, var), members)
                    {
                        // The first store leaves real keys in the lanes that the second may not reach.
                        keys.store_slice(&mut self.keys[..LANES]);
                        pack_lanes(keys, members.0.into(), &mut self.keys);
                        let subset = Subset {
                            len: members.count(),
                            keys: &self.keys,
                            range: Extremes::new(keys).overall(),
                            statistics: [&packed[0], &packed[1], &packed[2]],
                            ends: &ends[..groups.len()],
                            below: &self.nothing_below,
                        };
                        self.offers.add(scorer, &subset, (var, field), rng);
                        earlier =
                            if turn < rival.1 { self.offers.candidates.len() } else { earlier };
                    }
                }
                (self.offers.scanner.best.score() >= rival.0).then_some(())?;
                let winner @ (candidate, _, score) = self.winner()?;
                (score > rival.0 || candidate < earlier).then_some(())?;
                let keys = subtree.keys(simd, self.offers.candidates[candidate].0);
                keys.store_slice(&mut self.keys[..LANES]);
                self.apply_view(candidate, LANES);
                Some(winner)
            },
        )
    }
}

/// The members' keys, with the first of them in the other lanes, unless they are all the same.
#[inline(always)]
fn varying<S: Simd>(keys: Ints<S>, members: Bits) -> Option<Ints<S>> {
    let first = keys.to_array()[members.next_from(0) % LANES];
    let keys = members.inside(keys.simd, 0).select(keys, splat(keys.simd, first));
    keys.simd_ne(first).any_true().then_some(keys)
}
