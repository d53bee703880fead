//! Quantiles of a mixture of leaves. A row counts by its weight over the size of its leaf.
//!
//! Large leaves are cut in two by rank, again and again, keeping the side that holds a quantile.
//! Once the parts are small, their rows are pooled. So the time hardly depends on a leaf's size.

use super::leaf_rows::Members;
use std::ops::Range;

/// Leaves are cut while they have more rows than this on average.
const MOST_POOLED: usize = 40;
/// So many cuts are aimed at a quantile. Later ones halve the ranks, which is slower but sure.
const AIMED_CUTS: u32 = 6;
/// An aimed cut passes its quantile by this share of the rows, to leave it on the smaller side.
const OVERSHOOT: f64 = 0.02;
/// Pooled rows are first added up in buckets of ranks, so that only a few need sorting.
const BUCKETS: usize = 512;
/// Allows for rounding in sums of weights.
const SLACK: f64 = 1e-10;
/// Less than any row's share, but more than rounding leaves of a row that is taken out.
const LEAST_SHARE: f64 = 1e-13;

/// The rows of a leaf, or those of them in a range of ranks.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    rows: Members<'a>,
    /// Those of the rows that do not count.
    except: Members<'a>,
    /// One over the number of the entire leaf's rows that count.
    scale: f64,
}

impl<'a> Part<'a> {
    /// A leaf in which no weight is left has no part in the mixture.
    #[inline(always)]
    pub fn of_leaf(rows: Members<'a>, except: Members<'a>) -> Option<Self> {
        let weight = rows.weight() - except.weight();
        let row_count = rows.ranks.len() as f64 - except.ranks.len() as f64;
        (weight > SLACK * rows.weight()).then(|| Self { rows, except, scale: row_count.recip() })
    }

    #[inline(always)]
    pub fn get_weight(&self) -> f64 {
        (self.rows.weight() - self.except.weight()) * self.scale
    }

    /// The rows below a rank, and the others.
    #[inline(always)]
    pub fn split(&self, rank: u32) -> [Self; 2] {
        let (rows, except) = (self.rows.split(rank), self.except.split(rank));
        [0, 1].map(|side| Self { rows: rows[side], except: except[side], scale: self.scale })
    }
}

/// A range of ranks, with the mixture's weight in it and the cuts that have led to it.
struct Span {
    ranks: Range<usize>,
    weight: f64,
    cuts: u32,
}

/// Finds the quantiles of one mixture after another.
pub struct Mixer<'a> {
    /// The response of each rank.
    responses: &'a [f64],
    /// In rising order.
    probabilities: &'a [f64],
    pooled: Vec<(u32, f64)>,
    inside: Vec<(u32, f64)>,
}

impl<'a> Mixer<'a> {
    pub fn new(responses: &'a [f64], probabilities: &'a [f64]) -> Self {
        Self { responses, probabilities, pooled: Vec::new(), inside: Vec::new() }
    }

    /// For each probability, the least response at which the weights reach it; NaN without leaves.
    pub fn quantiles(&mut self, leaves: &[Part], found: &mut Vec<f64>) {
        let weight: f64 = leaves.iter().map(Part::get_weight).sum();
        let goal = |probability: &f64| (probability - SLACK).max(LEAST_SHARE) * weight;
        found.clear();
        found.extend(self.probabilities.iter().map(goal));
        match leaves {
            [] => found.fill(f64::NAN),
            _ => {
                self.narrow(leaves, Span { ranks: 0..self.responses.len(), weight, cuts: 0 }, found)
            }
        }
    }

    /// Replaces each goal, a weight to be reached within these ranks, by its response.
    fn narrow(&mut self, parts: &[Part], span: Span, goals: &mut [f64]) {
        let Span { ranks, weight, cuts } = span;
        let responses = &self.responses[ranks.clone()];
        if goals.is_empty() || responses[0] == responses[responses.len() - 1] {
            return goals.fill(responses[0]);
        }
        if parts.iter().map(|part| part.rows.ranks.len()).sum::<usize>()
            <= MOST_POOLED * parts.len()
        {
            return self.pool(parts, ranks, goals);
        }
        let aimed =
            (cuts < AIMED_CUTS).then(|| mean_rank_past(parts, goals[goals.len() / 2] / weight));
        let aimed = aimed.and_then(|rank| responses.get(rank.wrapping_sub(ranks.start)));
        let middle = *aimed.unwrap_or(&responses[responses.len() / 2]);
        // Equal responses stay together, so that a range of them is soon set apart.
        let cut = match responses.partition_point(|&own| own < middle) {
            0 => responses.partition_point(|&own| own <= middle),
            lower => lower,
        };
        let cut = ranks.start + cut.clamp(1, responses.len() - 1);
        let (mut sides, mut below) = ([(); 2].map(|()| Vec::with_capacity(parts.len())), 0.0);
        for part in parts {
            let [lower, upper] = part.split(cut as u32);
            below += lower.get_weight();
            sides[0].push(lower);
            sides[1].push(upper);
        }
        let (lower, upper) = goals.split_at_mut(goals.partition_point(|&goal| goal <= below));
        upper.iter_mut().for_each(|goal| *goal -= below);
        self.narrow(
            &sides[0],
            Span { ranks: ranks.start..cut, weight: below, cuts: cuts + 1 },
            lower,
        );
        self.narrow(
            &sides[1],
            Span { ranks: cut..ranks.end, weight: weight - below, cuts: cuts + 1 },
            upper,
        );
    }

    fn pool(&mut self, parts: &[Part], ranks: Range<usize>, goals: &mut [f64]) {
        let Self { pooled, inside, .. } = self;
        pooled.clear();
        for &Part { rows, except, scale } in parts {
            if rows.running.is_empty() && except.ranks.is_empty() {
                pooled.extend(rows.ranks.iter().map(|&rank| (rank, scale)));
                continue;
            }
            let mut except = except.ranks.iter().peekable();
            for (index, rank) in rows.ranks.iter().enumerate() {
                if except.next_if_eq(&rank).is_none() && rows.weight_of(index) > 0.0 {
                    pooled.push((*rank, rows.weight_of(index) * scale));
                }
            }
        }
        let shift = (ranks.len() / BUCKETS).bit_width();
        let bucket_of = |rank: u32| ((rank as usize).wrapping_sub(ranks.start) >> shift) % BUCKETS;
        let mut running = [0.0; BUCKETS];
        pooled.iter().for_each(|&(rank, weight)| running[bucket_of(rank)] += weight);
        (1..BUCKETS).for_each(|bucket| running[bucket] += running[bucket - 1]);
        for out in goals {
            let goal = out.min(running[BUCKETS - 1]);
            let bucket = running.partition_point(|&total| total < goal);
            inside.clear();
            inside.extend(pooled.iter().filter(|entry| bucket_of(entry.0) == bucket));
            inside.sort_unstable_by_key(|entry| entry.0);
            let mut total = bucket.checked_sub(1).map_or(0.0, |before| running[before]);
            let reached = inside.iter().find(|entry| {
                total += entry.1;
                total >= goal
            });
            let response = |entry: &(u32, f64)| self.responses.get(entry.0 as usize).copied();
            *out = reached.or(inside.last()).and_then(response).unwrap_or(f64::NAN);
        }
    }
}

/// The mean of the parts' own quantiles, at a little nearer to a half than this probability.
fn mean_rank_past(parts: &[Part], probability: f64) -> usize {
    let probability = probability + OVERSHOOT.copysign(0.5 - probability);
    let own = parts.iter().filter_map(|Part { rows, .. }| {
        rows.ranks.get((probability * rows.ranks.len() as f64) as usize)
    });
    let (sum, count) = own.fold((0, 0), |(sum, count), &rank| (sum + rank as usize, count + 1));
    sum / count.max(1)
}
