//! Classification by Gini impurity (Breiman and others, 1984).

use super::gini_score::{ClassCounts, Present};
use super::{Criterion, Scorer, Summary};
use crate::model::Entry;
use crate::node::{Members, NodeRows};
use crate::random::Rng;
use crate::simd::*;
use fearless_simd::prelude::*;
use rand::RngExt;

pub struct Gini<'a> {
    weights: &'a [f64],
    /// Whether a leaf shares its vote among its classes (Malley and others, 2012).
    probability: bool,
    counts: ClassCounts<false>,
    pair: ClassCounts<true>,
    /// Whether the prepared node is in `pair`.
    is_pair: bool,
    /// The sum of the squared class weights over their total.
    purity: f64,
    /// Where the run of each class ends, and the draws up to there.
    runs: [Buffer; 2],
}

impl<'a> Gini<'a> {
    pub fn new(weights: &'a [f64], min_bucket: u32, probability: bool) -> Self {
        Self {
            weights,
            probability,
            counts: ClassCounts::new(min_bucket),
            pair: ClassCounts::new(min_bucket),
            is_pair: false,
            purity: 0.0,
            runs: [(); 2].map(|()| Buffer::new(weights.len() + 1)),
        }
    }

    /// A node's rows are sorted by class.
    #[inline(always)]
    pub(super) fn has_one_class(rows: &NodeRows<impl Members>) -> bool {
        rows.targets[rows.members.next_from(0)] == rows.targets[rows.members.last()]
    }

    /// Takes up an impure node if it has just two classes, and they suit `pair`. Returns its purity.
    #[inline(always)]
    fn count_pair<S: Simd>(&mut self, simd: S, rows: &NodeRows<impl Members>) -> Option<f64> {
        let (members, reach) = (rows.members, rows.members.reach());
        let [first, last] = [members.next_from(0), members.last()].map(|at| rows.targets[at]);
        let weight = self.weights[first as usize];
        if weight != self.weights[last as usize] || self.counts.min_bucket() > 1 {
            return None;
        }
        let (mut draws, mut ends, mut next) =
            (splat(simd, 0), splat(simd, 0), lane_numbers(simd) + 1);
        let lanes = vectors(rows.targets, reach).iter().zip(vectors(rows.counts, reach));
        for (at, (targets, counts)) in (0..).step_by(LANES).zip(lanes) {
            let targets = ints(simd, targets);
            let before_last = targets.simd_lt(last) & members.inside(simd, at);
            if (before_last & targets.simd_gt(first)).any_true() {
                return None;
            }
            draws += zero_unless(before_last, ints(simd, counts));
            (ends, next) = (before_last.select(next, ends), next + LANES as i32);
        }
        let draws = [draws.reduce_sum(), rows.draws as i32 - draws.reduce_sum()];
        let present =
            |class: i32, draws: i32| Present { class: class as usize, draws, weight: 1.0 };
        self.pair.set(
            [present(first, draws[0]), present(last, draws[1])],
            [ends.reduce_max() as usize, reach],
        );
        let [first, last] = draws.map(|draws| f64::from(draws) * weight);
        Some((first * first + last * last) / (first + last))
    }

    /// Finds the run of each class. Returns the purity.
    #[inline(always)]
    fn count_classes<S: Simd>(&mut self, simd: S, rows: &NodeRows<impl Members>) -> f64 {
        let (members, [ends, totals]) = (rows.members, &mut self.runs);
        let (ends, totals, reach) = (&mut **ends, &mut **totals, members.reach());
        let (mut runs, mut before, mut within) = (0, splat(simd, 0), splat(simd, 0));
        for at in (0..reach).step_by(LANES) {
            let counts = zero_unless(members.inside(simd, at), load(simd, rows.counts, at));
            let next = lane_numbers(simd) + (at + 1) as i32;
            let changes = load(simd, rows.targets, at).simd_ne(load(simd, rows.targets, at + 1));
            let last =
                (changes & next.simd_lt(reach as i32) | next.simd_eq(reach as i32)).to_bitmask();
            if last == 0 {
                within += counts;
                continue;
            }
            if at > 0 {
                before += std::mem::replace(&mut within, splat(simd, 0)).reduce_sum();
            }
            before = running_sum(before, counts);
            pack_lanes(next, last, &mut ends[runs..]);
            pack_lanes(before, last, &mut totals[runs..]);
            runs += last.count_ones() as usize;
        }
        // In a small subtree, some runs have no member of the node.
        let (mut kept, mut previous) = (0, 0);
        for run in 0..runs {
            let draws = totals[run] - std::mem::replace(&mut previous, totals[run]);
            (ends[kept], totals[kept]) = (ends[run], draws);
            kept += usize::from(draws > 0);
        }
        let (mut total, mut squares) = (0.0, 0.0);
        self.counts.ends.clear();
        self.counts.present.clear();
        for (&end, &draws) in ends[..kept].iter().zip(&*totals) {
            let class = rows.targets[end as usize - 1] as usize;
            let weight = f64::from(draws) * self.weights[class];
            (total, squares) = (total + weight, squares + weight * weight);
            self.counts.present.push(Present { class, draws, weight: self.weights[class] as f32 });
            self.counts.ends.push(end as usize);
        }
        squares / total
    }
}

impl Criterion for Gini<'_> {
    type Scorer = ClassCounts<false>;

    #[inline(always)]
    fn node_size(distinct: usize, _draws: u32) -> usize {
        distinct
    }

    #[inline(always)]
    fn is_pure(&self, rows: &NodeRows<impl Members>) -> bool {
        Self::has_one_class(rows)
    }

    #[inline(always)]
    fn prepare<S: Simd>(&mut self, simd: S, rows: NodeRows<impl Members>) -> bool {
        if self.is_pure(&rows) {
            return false;
        }
        let of_pair = self.count_pair(simd, &rows);
        self.is_pair = of_pair.is_some();
        if let Some(purity) = of_pair {
            self.purity = purity;
        } else {
            self.purity = self.count_classes(simd, &rows);
            self.counts.weigh(rows.draws);
        }
        true
    }

    #[inline(always)]
    fn scorer(&self) -> &Self::Scorer {
        &self.counts
    }

    #[inline(always)]
    fn quick_scorer(&self) -> Option<&impl Scorer> {
        self.is_pair.then_some(&self.pair)
    }

    #[inline(always)]
    fn statistic(&self, _score: f32) -> f64 {
        self.purity
    }

    #[inline(always)]
    fn leaf<S: Simd>(
        &mut self,
        simd: S,
        rows: NodeRows<impl Members>,
        entries: &mut Vec<Entry>,
        rng: &mut Rng,
    ) -> (f64, f64) {
        let class = rows.targets[rows.members.last()];
        if self.is_pure(&rows) {
            return (f64::from(class), f64::from(rows.draws) * self.weights[class as usize]);
        }
        let purity = self.count_classes(simd, &rows);
        let totals = self.counts.present.iter().map(|present| {
            (present.class as u32, f64::from(present.draws) * self.weights[present.class])
        });
        (choose_leaf_class(totals, self.probability.then_some(entries), rng), purity)
    }

    fn gain(parent: &mut f64, left: Summary, right: Summary) -> f64 {
        (left.statistic + right.statistic - *parent).max(0.0)
    }
}

/// Returns the class with the largest of the `totals`, or a random one among equals. Appends the
/// totals to any `entries`, that class first.
#[inline(always)]
pub(super) fn choose_leaf_class(
    totals: impl Iterator<Item = Entry> + Clone,
    entries: Option<&mut Vec<Entry>>,
    rng: &mut Rng,
) -> f64 {
    let (mut best, mut max_weight, mut ties) = ((0, 0), 0.0, 0u32);
    for (index, (class, weight)) in totals.clone().enumerate() {
        if weight > max_weight {
            (best, max_weight, ties) = ((index, class), weight, 1);
        } else if weight == max_weight {
            ties += 1;
            if rng.random_range(0..ties) == 0 {
                best = (index, class);
            }
        }
    }
    if let Some(entries) = entries {
        let first = entries.len();
        entries.extend(totals);
        entries.swap(first, first + best.0);
    }
    f64::from(best.1)
}
