//! Which splits of a variable are tried.

use super::levels::Order;
use super::nominal::Nominal;
use super::sweep::below_present;
use super::{Scanner, View};
use crate::criterion::{Scorer, Subset};
use crate::data::Field;
use crate::random::{Rng, below};
use fearless_simd::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SplitRule {
    /// All of them.
    Best,
    /// So many, drawn at random (Geurts, Ernst and Wehenkel, 2006).
    Random(usize),
}

/// The splits that a node has been offered so far. A candidate is a variable and a view of it.
pub struct Offers<S: Simd> {
    pub(super) rule: SplitRule,
    pub(super) scanner: Scanner<S>,
    pub(super) nominal: Nominal,
    pub(super) candidates: Vec<(u32, View<Order>)>,
}

impl<S: Simd> Offers<S> {
    /// Offers the splits of a variable whose keys in the subset vary.
    #[inline(always)]
    pub(super) fn add<C: Scorer>(
        &mut self,
        scorer: &C,
        subset: &Subset,
        (var, field): (u32, Field),
        rng: &mut Rng,
    ) {
        let candidate = self.candidates.len();
        match (self.rule, field.nominal) {
            (SplitRule::Best, false) => {
                self.scanner.scan(scorer, subset, candidate, field.has_missing);
                self.add_numeric_views(var);
            }
            (SplitRule::Best, true) => {
                let levels = (subset, field.mask());
                let order = self.nominal.scan(&mut self.scanner, scorer, levels, candidate);
                self.candidates.push((var, View::Levels(order)));
            }
            (SplitRule::Random(count), _) => {
                self.add_random(scorer, subset, (var, field), count, rng)
            }
        }
    }

    #[inline(always)]
    fn add_numeric_views(&mut self, var: u32) {
        match self.scanner.has_missing() {
            true => self.candidates.extend([(var, View::MissingFirst), (var, View::MissingLast)]),
            false => self.candidates.push((var, View::Complete)),
        }
    }

    /// Thresholds are uniform over the node's range, since such keys are to scale.
    #[inline(never)]
    fn add_random<C: Scorer>(
        &mut self,
        scorer: &C,
        subset: &Subset,
        (var, field): (u32, Field),
        count: usize,
        rng: &mut Rng,
    ) {
        let simd = self.scanner.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                if !field.nominal {
                    let (mut least, most) = subset.range;
                    self.scanner.sum_missing::<C>(subset, field.has_missing);
                    if self.scanner.has_missing() {
                        least = below_present(simd, subset) + 1;
                    }
                    let draw = |_| least + below(rng, (most - least) as usize) as i32;
                    self.scanner.sum_each(
                        scorer,
                        subset,
                        (0..count).map(draw),
                        self.candidates.len(),
                    );
                    return self.add_numeric_views(var);
                }
                let Nominal { orders, pooled } = &mut self.nominal;
                orders.fit(field.mask());
                for _ in 0..count {
                    pooled.pool::<S, C>(simd, subset, field.mask());
                    let levels = pooled.subset(simd);
                    let (order, last) = orders.add_random(&levels.keys[..levels.len], rng);
                    orders.apply(simd, order, pooled.keys_mut());
                    self.scanner.missing.clear();
                    self.scanner.sum_each(
                        scorer,
                        &pooled.subset(simd),
                        last..=last,
                        self.candidates.len(),
                    );
                    self.candidates.push((var, View::Levels(order)));
                }
            },
        );
    }
}
