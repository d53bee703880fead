//! Rounds thresholds and means so that nodes can take their short forms, wherever no harm is done.

use crate::data::{Field, Ranks, ordered_bits};
use crate::model::{Node, TreeBuilder, shorten_mean};
use crate::random::mix;
use crate::{Column, Table};
use std::hint::select_unpredictable;
use std::sync::OnceLock;

/// Trees of up to this many leaves are kept exact. People read them, and they take little room.
pub const EXACT_LEAVES: usize = 64;
/// A threshold may move by this share of its distance from the next value.
const THRESHOLD_SLACK: f64 = 1.0 / 128.0;
/// A mean may move by this share of the gap between neighbouring leaves.
const MEAN_SLACK: f64 = 1.0 / (1 << 16) as f64;
/// A relative increment that [`shorten_mean`] rounds to one step of its 30-bit mantissa.
const MEAN_EPSILON: f64 = 0.625 / (1 << 30) as f64;
/// The digits of a double that single precision lacks.
const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
const SAMPLED_GAPS: usize = 32;
const FILTER_BITS_PER_VALUE: usize = 16;
/// Columns with ties are also listed, if their keys have at most this many bits.
const LISTED_KEY_BITS: u8 = 18;

/// The threshold of a split on a variable.
#[derive(Clone, Copy, Default)]
pub struct Threshold {
    pub node: u32,
    pub var: u32,
    pub value: f64,
}

/// Rounds thresholds to single precision, unless that would send a training row another way.
pub struct ThresholdRounder<'a> {
    table: &'a Table<'a>,
    fields: &'a [Field],
    /// Made when first needed. Midpoints of small whole numbers need no rounding.
    columns: Vec<OnceLock<TrainingValues>>,
}

/// Which steps of the single-precision scale hold values of a column.
struct TrainingValues {
    /// A bit for the hash of each value's step.
    filter: Vec<u64>,
    /// The distinct values in order, if they are few. Rounded numbers often lie at a midpoint.
    sorted: Vec<f64>,
}

impl<'a> ThresholdRounder<'a> {
    pub fn new(table: &'a Table<'a>, ranks: &'a Ranks) -> Self {
        let columns = std::iter::repeat_with(OnceLock::new).take(table.width()).collect();
        Self { table, fields: &ranks.fields, columns }
    }

    /// Whether a threshold needs rounding, and is far enough from the node's next value for it.
    #[inline(always)]
    pub fn may_round(threshold: f64, above: f64) -> bool {
        let size = threshold.abs();
        (threshold.to_bits() & DROPPED != 0)
            & (2.0 * f64::from(f32::MIN_POSITIVE) < size)
            & (size < f64::from(f32::MAX))
            & (size * f64::from(f32::EPSILON) <= THRESHOLD_SLACK * (above - threshold))
    }

    /// Gives the nodes these thresholds, rounded. The list is used up.
    pub fn round(&self, thresholds: &mut [Threshold], nodes: &mut [Node]) {
        // Without a branch on the filters, their cache misses overlap.
        let mut doubtful = 0;
        for at in 0..thresholds.len() {
            let threshold @ Threshold { node, var, value } = thresholds[at];
            let (filter, up) = (&self.values(var).filter, round_up(value));
            let (word, bit) = filter_place(up, filter.len());
            (nodes[node as usize].value, thresholds[doubtful]) = (up, threshold);
            doubtful += usize::from(filter[word] & bit != 0);
        }
        for &Threshold { node, var, value } in &thresholds[..doubtful] {
            nodes[node as usize].value = self.values(var).round_between(value);
        }
    }

    #[inline(always)]
    fn values(&self, var: u32) -> &TrainingValues {
        let var = var as usize;
        self.columns[var]
            .get_or_init(|| TrainingValues::new(self.table.columns()[var], self.fields[var]))
    }
}

impl TrainingValues {
    /// Nothing here may depend on whether the column stores its zeros.
    fn new(column: Column, field: Field) -> Self {
        let (values, keys) = (column.stored(), 1usize << field.bits);
        let bits = keys.min(column.count_nonzero() + 1) * FILTER_BITS_PER_VALUE;
        let mut filter = vec![0; bits.div_ceil(64)];
        for &value in values.iter().chain(&[0.0]) {
            let (word, bit) = filter_place(round_up(value + 0.0), filter.len());
            filter[word] |= bit;
        }
        let mut sorted = Vec::new();
        if keys <= column.rows() && field.bits <= LISTED_KEY_BITS {
            // Most repeats are dropped before the sort, by remembering the last value of each hash.
            let mut recent = vec![f64::NAN; keys];
            let is_new = |value: &f64| {
                let last = &mut recent[mix(0, value.to_bits()) as usize >> 8 & (keys - 1)];
                !value.is_nan() && std::mem::replace(last, *value) != *value
            };
            sorted.extend(values.iter().copied().chain([0.0]).filter(is_new));
            sorted.sort_unstable_by_key(|&value| ordered_bits(value));
            sorted.dedup();
        }
        Self { filter, sorted }
    }

    /// Rounds a threshold up or down, if that is known to keep it between the same two values.
    #[inline(always)]
    fn round_between(&self, threshold: f64) -> f64 {
        let place = self.sorted.partition_point(|&value| value <= threshold);
        let Some(&[last, next, ..]) = self.sorted.get(place.wrapping_sub(1)..) else {
            return threshold;
        };
        let (up, down) = (round_up(threshold), -round_up(-threshold));
        select_unpredictable(next > up, up, select_unpredictable(last <= down, down, threshold))
    }
}

/// The least number from this one on that has the digits of single precision.
#[inline(always)]
fn round_up(value: f64) -> f64 {
    let carry = DROPPED * u64::from(value.is_sign_positive());
    f64::from_bits(value.to_bits().wrapping_add(carry) & !DROPPED)
}

#[inline(always)]
fn filter_place(step: f64, words: usize) -> (usize, u64) {
    let hash = (step.to_bits() >> DROPPED.count_ones()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((((hash >> 32) * words as u64) >> 32) as usize, 1 << ((hash >> 26) % 64))
}

/// Rounds the leaves' means to nine digits, except where those are too few to tell neighbouring
/// leaves apart, as with a large offset. No mean moves outside the range of the tree's exact means,
/// which is within the range of the response.
pub fn round_means(builder: &mut TreeBuilder) {
    let (leaves, nodes) = builder.leaves();
    let gap_to_sibling = |nodes: &[Node], leaf: usize| {
        let sibling = &nodes[((leaf - 1) ^ 1) + 1];
        let gap = (nodes[leaf].value - sibling.value).abs();
        select_unpredictable((sibling.left == 0) & (gap > 0.0), gap, f64::INFINITY)
    };
    let sampled = leaves.clone().step_by(leaves.len().div_ceil(SAMPLED_GAPS));
    let narrow = sampled.map(|leaf| gap_to_sibling(nodes, leaf)).fold(f64::INFINITY, f64::min);
    if narrow.is_infinite() {
        return;
    }
    let (min, max) = leaves.clone().fold((f64::MAX, f64::MIN), |(min, max), leaf| {
        (min.min(nodes[leaf].value), max.max(nodes[leaf].value))
    });
    let (short_min, short_max) = (ceil_mean(min), -ceil_mean(-max));
    if short_min > short_max {
        return;
    }
    for leaf in leaves {
        let (exact, gap) = (nodes[leaf].value, gap_to_sibling(nodes, leaf).min(narrow));
        let short = shorten_mean(exact).clamp(short_min, short_max);
        nodes[leaf].value = if (short - exact).abs() <= MEAN_SLACK * gap { short } else { exact };
    }
}

/// The smallest value that a short leaf can store and that is at least `value`.
fn ceil_mean(value: f64) -> f64 {
    let nearest = shorten_mean(value);
    if nearest >= value { nearest } else { shorten_mean(nearest + nearest.abs() * MEAN_EPSILON) }
}
