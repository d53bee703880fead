//! Turns votes into a class.

use crate::random::mix;
use std::hint::select_unpredictable;

/// The winner has the most votes for its cutoff. Ties are settled by a hash, so they are unbiased
/// and repeatable, and do not depend on the other rows.
#[derive(Clone, Copy)]
pub struct Argmax<'a> {
    cutoff: &'a [f64],
    /// Equal cutoffs can be ignored, which spares a division for each class.
    even: bool,
    seed: u64,
}

impl<'a> Argmax<'a> {
    pub fn new(cutoff: &'a [f64], seed: u64) -> Self {
        Self { cutoff, even: cutoff.iter().all(|&each| each == cutoff[0]), seed }
    }

    pub(crate) fn classes(&self) -> usize {
        self.cutoff.len()
    }

    #[inline(always)]
    fn strength(&self, votes: f64, class: usize) -> f64 {
        if self.even { votes } else { votes / self.cutoff[class] }
    }

    /// The strength of the strongest class, and how many would match it with `more` votes.
    #[inline(always)]
    fn contest(&self, votes: &[f64], more: f64) -> (f64, usize) {
        // The bits of a strength are in its own order, and their maximum can be vectorised.
        let strengths = |more: f64| {
            (0..votes.len()).map(move |class| self.strength(votes[class] + more, class))
        };
        let lead = f64::from_bits(strengths(0.0).fold(0, |most, each| each.to_bits().max(most)));
        (lead, strengths(more).filter(|&each| each >= lead).count())
    }

    /// The tie-breaker of a row: its position in the training data if it has one, or else its
    /// values.
    pub(crate) fn key_of_row(
        &self,
        position: Option<usize>,
        values: impl Iterator<Item = f64>,
    ) -> u64 {
        let bits = |x: f64| if x.is_nan() { u64::MAX } else { (x + 0.0).to_bits() };
        match position {
            Some(position) => self.key_of_position(position),
            None => values.fold(self.seed, |key, x| mix(key, bits(x))),
        }
    }

    pub(crate) fn key_of_position(&self, position: usize) -> u64 {
        mix(self.seed, position as u64)
    }

    /// Whether a class is at least as strong as its rival.
    #[inline(always)]
    pub(crate) fn matches(&self, votes: &[f64], class: usize, rival: usize) -> bool {
        self.strength(votes[class], class) >= self.strength(votes[rival], rival)
    }

    /// The better of two classes.
    #[inline(always)]
    pub(crate) fn better_of(
        &self,
        votes: &[f64],
        a: usize,
        b: usize,
        key: impl FnOnce() -> u64,
    ) -> usize {
        let (for_a, for_b) = (self.strength(votes[a], a), self.strength(votes[b], b));
        if for_a == for_b && a != b {
            let key = key();
            return select_unpredictable(mix(key, a as u64) > mix(key, b as u64), a, b);
        }
        select_unpredictable(for_a > for_b, a, b)
    }

    /// The winning class, if there are any votes.
    #[inline(always)]
    pub(crate) fn winner(&self, votes: &[f64], key: impl Fn() -> u64) -> Option<usize> {
        let (lead, tied) = self.contest(votes, 0.0);
        let leads = |class: &usize| self.strength(votes[*class], *class) == lead;
        if tied == 1 || lead == 0.0 {
            let leader = (0..votes.len()).map(|class| class * usize::from(leads(&class))).sum();
            return (lead > 0.0).then_some(leader);
        }
        let key = key();
        (0..votes.len()).filter(leads).reduce(|a, b| self.better_of(votes, a, b, || key))
    }

    /// Whether the leader would win even if any one rival got `more` votes.
    #[inline(always)]
    pub(crate) fn is_decided(&self, votes: &[f64], more: f64) -> bool {
        self.contest(votes, more).1 == 1
    }
}
