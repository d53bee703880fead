//! The fall in Gini impurity: a group for each class in the node, with counts as its statistic.

use super::{MOST_STATISTICS, Scorer};
use crate::simd::*;
use fearless_simd::prelude::*;

/// Below this ratio of class weights, plain sums would round the lightest class away.
pub const UNEVEN: f32 = 1.0 / 32.0;

/// Scales fixed-point row weights, so that the squared contrasts of many classes cannot overflow.
const FIXED_POINT_SCALE: f32 = 1.0 / (1 << 16) as f32;

/// A class that is present in the node.
#[derive(Clone, Copy)]
pub(super) struct Present {
    pub class: usize,
    /// Its draws or, with row weights, their weight in fixed point.
    pub draws: i32,
    /// Relative to the heaviest class present, once the node is weighed.
    pub weight: f32,
}

/// `PAIR` promises two classes of equal weight, and no `min_bucket`. Many nodes are such, and the
/// compiler can then unroll the loops and leave out the weights. If `WEIGHTED`, a row has its
/// weight as a second statistic, and its count serves only `min_bucket`.
#[derive(Default)]
pub struct ClassCounts<const PAIR: bool, const WEIGHTED: bool = false> {
    pub(super) row_weights: Buffer,
    pub(super) present: Vec<Present>,
    pub(super) ends: Vec<usize>,
    min_bucket: i32,
    draws: i32,
    pub(super) total_weight: f32,
    /// The weight of the lightest row.
    pub(super) least_weight: f32,
    /// If weights are very uneven: the group with most weight. Its contrast would be a small
    /// difference of large numbers, so it is found from the others, which it balances.
    pub(super) dominant: Option<usize>,
}

/// The weights on the left and on the right.
type SideWeights<S> = (Floats<S>, Floats<S>);

impl ClassCounts<false, true> {
    /// `fraction` is the lightest row's share of the node's weight.
    #[inline(always)]
    pub(super) fn set_min_row_weight(&mut self, fraction: f64) {
        self.least_weight = self.total_weight * fraction as f32;
    }
}

impl<const WEIGHTED: bool> ClassCounts<false, WEIGHTED> {
    /// Makes the weights relative, once the classes are listed.
    #[inline(always)]
    pub(super) fn weigh(&mut self, draws: u32) {
        let heaviest = self.present.iter().fold(0.0, |most: f32, class| most.max(class.weight));
        (self.draws, self.total_weight, self.least_weight) = (draws as i32, 0.0, 1.0);
        for class in &mut self.present {
            class.weight /= heaviest;
            self.total_weight += class.weight * class.draws as f32;
            self.least_weight = self.least_weight.min(class.weight);
        }
        let total = |group: &usize| self.present[*group].weight * self.present[*group].draws as f32;
        let groups = 0..if self.least_weight < UNEVEN { self.present.len() } else { 0 };
        self.dominant = groups.max_by(|a, b| total(a).total_cmp(&total(b)));
        if WEIGHTED {
            self.present.iter_mut().for_each(|class| class.weight *= FIXED_POINT_SCALE);
            self.total_weight *= FIXED_POINT_SCALE;
        }
    }
}

impl ClassCounts<true> {
    #[inline(always)]
    pub(super) fn set(&mut self, present: [Present; 2], ends: [usize; 2]) {
        self.total_weight = present[0].draws as f32 + present[1].draws as f32;
        self.present.clear();
        self.present.extend(present);
        self.ends.clear();
        self.ends.extend(ends);
    }
}

impl<const PAIR: bool, const WEIGHTED: bool> ClassCounts<PAIR, WEIGHTED> {
    /// The classes whose sums are in `left`, each with its weight on the left.
    #[inline(always)]
    pub(super) fn zip_classes<'a, S: Simd>(
        &'a self,
        left: &'a [Ints<S>],
    ) -> impl Iterator<Item = (&'a Present, Ints<S>)> {
        #[expect(clippy::chunks_exact_to_as_chunks, reason = "the size is generic")]
        let sums = left.chunks_exact(Self::STATISTICS);
        self.present[..sums.len()].iter().zip(sums.map(|sums| sums[Self::WEIGHT]))
    }

    pub(super) fn new(min_bucket: u32) -> Self {
        Self { min_bucket: min_bucket as i32, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn weight(weight: f32) -> f32 {
        if PAIR { 1.0 } else { weight }
    }

    #[inline(always)]
    pub(super) fn is_uneven(&self) -> bool {
        !PAIR && self.dominant.is_some()
    }

    #[inline(always)]
    fn class_sides<S: Simd>(class: &Present, left: Ints<S>) -> SideWeights<S> {
        let weight = Self::weight(class.weight);
        (floats(left) * weight, floats(-left + class.draws) * weight)
    }

    #[inline(always)]
    pub(super) fn sides<S: Simd>(&self, simd: S, left: &[Ints<S>]) -> SideWeights<S> {
        let mut sides = (empty_sum(simd), empty_sum(simd));
        for (class, left) in self.zip_classes(left) {
            let (on_left, on_right) = Self::class_sides(class, left);
            sides = (sides.0 + on_left, sides.1 + on_right);
        }
        sides
    }

    /// How far a class's left weight is from its share, times the node's weight.
    #[inline(always)]
    pub(super) fn contrast<S: Simd>(
        class: &Present,
        left: Ints<S>,
        sides: SideWeights<S>,
    ) -> Floats<S> {
        let (on_left, on_right) = Self::class_sides(class, left);
        on_left * sides.1 - on_right * sides.0
    }

    /// The sum of the squared contrasts, if there is a dominant group.
    #[inline(always)]
    pub(super) fn uneven_squares<S: Simd>(
        &self,
        left: &[Ints<S>],
        sides: SideWeights<S>,
    ) -> Floats<S> {
        let zero = Floats::splat(sides.0.simd, 0.0);
        let (mut squares, mut total) = (zero, zero);
        for (group, (class, left)) in self.zip_classes(left).enumerate() {
            if self.dominant != Some(group) {
                let contrast = Self::contrast(class, left, sides);
                (squares, total) = (squares + contrast * contrast, total + contrast);
            }
        }
        if self.present.len() == 2 { squares } else { squares + total * total }
    }

    #[inline(always)]
    pub(super) fn enforce_min_bucket<S: Simd>(
        &self,
        left: &[Ints<S>],
        score: Floats<S>,
    ) -> Floats<S> {
        if self.min_bucket() <= 1 {
            return score;
        }
        let mut draws = splat(score.simd, 0);
        #[expect(clippy::chunks_exact_to_as_chunks, reason = "the size is generic")]
        for sums in left.chunks_exact(Self::STATISTICS) {
            draws += sums[0];
        }
        super::enforce_min_bucket(score, draws, self.draws, self.min_bucket)
    }
}

/// Adding to this zero changes no number, so the compiler drops the first addition.
#[inline(always)]
pub(super) fn empty_sum<S: Simd>(simd: S) -> Floats<S> {
    Floats::splat(simd, -0.0)
}

/// How many of the classes have contrasts that make up the score. With two, one mirrors the other.
#[inline(always)]
pub(super) fn scored(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}

impl<const PAIR: bool, const WEIGHTED: bool> Scorer for ClassCounts<PAIR, WEIGHTED> {
    const STATISTICS: usize = 1 + WEIGHTED as usize;
    const WEIGHT: usize = WEIGHTED as usize;
    const GROUPS: Option<usize> = if PAIR { Some(2) } else { None };

    #[inline(always)]
    fn statistics<'a>(&'a self, counts: &'a [i32]) -> [&'a [i32]; MOST_STATISTICS] {
        [counts, if WEIGHTED { &self.row_weights } else { counts }, counts]
    }

    #[inline(always)]
    fn group_ends(&self) -> &[usize] {
        &self.ends[..Self::GROUPS.unwrap_or(self.ends.len())]
    }

    #[inline(always)]
    fn min_bucket(&self) -> i32 {
        if PAIR { 1 } else { self.min_bucket }
    }

    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, left: &[Ints<S>]) -> Floats<S> {
        let sides = self.sides(simd, left);
        let mut squares = empty_sum(simd);
        if self.is_uneven() {
            squares = self.uneven_squares(left, sides);
        } else {
            let count = scored(left.len() / Self::STATISTICS);
            for (class, left) in self.zip_classes(&left[..count * Self::STATISTICS]) {
                let contrast = Self::contrast(class, left, sides);
                squares += contrast * contrast;
            }
        }
        self.enforce_min_bucket(left, squares / (sides.0 * sides.1))
    }

    #[inline(always)]
    fn group_weight(&self, group: usize) -> f64 {
        f64::from(self.present[group].weight)
    }

    /// That of parting two classes cleanly, less its rounding. More classes seldom part so.
    #[inline(always)]
    fn ceiling(&self) -> Option<f32> {
        let [first, second] = self.present[..] else { return None };
        let weight = |class: Present| class.weight * class.draws as f32;
        Some(weight(first) * weight(second) * (1.0 - 4.0 * f32::EPSILON))
    }

    #[inline(always)]
    fn cuts_between_groups(&self) -> bool {
        self.min_bucket() <= 1
    }
}
