//! The jackknife after bagging (Efron, 1992; Wager, Hastie and Efron, 2014, JMLR 15).
//!
//! The trees that have not seen a row form the forest that would have grown without it. The sum
//! over the rows of its squared distance from the whole forest is a quadratic form in the trees'
//! predictions. So the rows are visited once, to count those that each pair of trees left out.

use crate::sample::OutOfBag;
use crate::simd::dispatch;
use crate::{Monitor, Result};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

/// The points whose predictions go side by side.
pub const POINTS: usize = 64;
/// The words of 64 rows that stay in cache while all pairs of trees are compared.
const CACHED_WORDS: usize = 64;
/// Rows whose out-of-bag shares are within a quarter of a doubling get one weight.
const STEPS_PER_DOUBLING: f64 = 4.0;
/// The weight of a row is capped if it is out of bag less than this fraction as often as the
/// average row, since it would add more noise than signal.
const MIN_RELATIVE_OOB_FRACTION: f64 = 0.25;
/// Weights are whole multiples of this, so that their sums do not depend on the order.
const WEIGHT_STEP: f64 = 1.0 / 65536.0;
/// The maximum fraction of a tree's distinct rows that may be in the sample of every tree.
const MAX_ALWAYS_IN_BAG: f64 = 0.25;
/// A form's time and memory grow as the square of its trees, so a larger forest has several.
const MAX_FORM_TREES: usize = 2000;
/// The minimum number of trees from which their variance and covariances are estimated.
const MIN_TREES: usize = 5;
const DEFAULT_TREES: f64 = 500.0;

/// Why a forest has no standard errors.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    TooFewTrees {
        required: usize,
    },
    /// Too many rows are in every tree's sample, and more trees would not change that.
    AlwaysInBag,
}

pub type OrRefusal<T> = std::result::Result<T, Refusal>;

/// Which rows each tree was grown on.
#[derive(Clone, Copy)]
pub struct Sampling<'a> {
    pub oob_mask: OutOfBag<'a>,
    /// A row index for each sampling unit: every row, or one row of each group.
    pub units: &'a [u32],
}

pub struct Jackknife {
    /// For each block of trees, the lower triangle of its form, with each pair counted once.
    forms: Vec<Array2<f32>>,
    /// The standard deviation of a ratio if the rows have no effect on the trees.
    pub noise: f64,
    /// The mean fraction of the units that are in a tree's sample.
    pub in_bag_fraction: f64,
}

/// Up to 64 rows of equal weight.
struct Word<'a> {
    rows: &'a [(i32, u32)],
    weight: u32,
}

impl Jackknife {
    pub fn new(
        Sampling { oob_mask, units }: Sampling,
        tree_count: usize,
        monitor: &Monitor,
    ) -> Result<OrRefusal<Self>> {
        let (block_count, block_size) = split_trees(tree_count);
        let counts = oob_mask.times(block_size);
        let oob_counts = units.iter().map(|&row| f64::from(counts[row as usize]));
        let oob_fraction = oob_counts.clone().sum::<f64>() / (units.len() * block_size) as f64;
        let in_bag_fraction = 1.0 - oob_fraction;
        let always_in_bag = oob_counts.filter(|&count| count == 0.0).count() as f64;
        let max_fraction = MAX_ALWAYS_IN_BAG * in_bag_fraction;
        if always_in_bag >= max_fraction * units.len() as f64 || tree_count < MIN_TREES {
            // With equal probabilities, this many trees leave a tenth of the permitted fraction.
            let min_count = (max_fraction / 10.0).log(in_bag_fraction).max(MIN_TREES as f64);
            if oob_fraction == 0.0 || min_count <= tree_count as f64 {
                return Ok(Err(Refusal::AlwaysInBag));
            }
            let required = recommend_tree_count(in_bag_fraction).max(min_count) as usize;
            return Ok(Err(Refusal::TooFewTrees { required }));
        }
        let (mut forms, mut noise_variance) = (Vec::new(), 0.0);
        for block in 0..block_count {
            let oob_mask = oob_mask.starting_at(block * block_size);
            let (form, noise) =
                build_form(Sampling { oob_mask, units }, block_size, oob_fraction, monitor)?;
            forms.push(form);
            noise_variance += noise * noise;
        }
        Ok(Ok(Self { forms, noise: noise_variance.sqrt() / block_count as f64, in_bag_fraction }))
    }

    /// The factor by which `noise` changes from `current_count` to `new_count` trees.
    pub fn scale_noise(current_count: usize, new_count: usize) -> f64 {
        let [current, new] = [current_count, new_count]
            .map(split_trees)
            .map(|(block_count, block_size)| block_size as f64 * (block_count as f64).sqrt());
        current / new
    }

    /// For each point, the forest's variance over the variance between its trees. `scores` has
    /// each tree's predictions, standardised.
    pub fn ratios(&self, scores: &[[f32; POINTS]]) -> [f32; POINTS] {
        let mut totals = [0.0; POINTS];
        if scores.as_flattened().iter().all(|&score| score == 0.0) {
            return totals;
        }
        for (form, scores) in self.forms.iter().zip(scores.chunks(self.forms[0].nrows())) {
            dispatch!(_ => for (tree, factors) in form.rows().into_iter().enumerate() {
                let factors = &factors.to_slice().expect("rows are contiguous")[..=tree];
                let mut sums = [0.0; POINTS];
                for (factor, scores) in factors.iter().zip(scores) {
                    for point in 0..POINTS {
                        sums[point] += factor * scores[point];
                    }
                }
                for point in 0..POINTS {
                    totals[point] += sums[point] * scores[tree][point];
                }
            });
        }
        totals.map(|total| total / self.forms.len() as f32)
    }
}

/// For a forest that is too small to estimate its noise: the number of trees that gives the
/// signal-to-noise ratio of `DEFAULT_TREES` bootstrap samples, and at least that many.
fn recommend_tree_count(in_bag_fraction: f64) -> f64 {
    let noise = in_bag_fraction / (1.0 - in_bag_fraction) / (std::f64::consts::E - 1.0);
    let signal = -(-in_bag_fraction).ln_1p();
    DEFAULT_TREES * (noise / signal).round().max(1.0)
}

/// The number and size of the equal blocks of trees that each have a form.
fn split_trees(tree_count: usize) -> (usize, usize) {
    let block_count = tree_count.div_ceil(MAX_FORM_TREES).max(1);
    (block_count, tree_count / block_count)
}

/// The form of the first `tree_count` trees, and its noise.
fn build_form(
    Sampling { oob_mask, units }: Sampling,
    tree_count: usize,
    mean_oob_fraction: f64,
    monitor: &Monitor,
) -> Result<(Array2<f32>, f64)> {
    let (counts, min_fraction) =
        (oob_mask.times(tree_count), MIN_RELATIVE_OOB_FRACTION * mean_oob_fraction);
    let fraction = |row: u32| f64::from(counts[row as usize]) / tree_count as f64;
    let step = |row: u32| (fraction(row).max(min_fraction).log2() * STEPS_PER_DOUBLING) as i32;
    let varying = units.iter().filter(|&&row| fraction(row).fract() > 0.0);
    let mut rows: Vec<(i32, u32)> = varying.map(|&row| (step(row), row)).collect();
    rows.par_sort_by_key(|row| row.0);
    let weight_unit = WEIGHT_STEP * weigh_row(mean_oob_fraction);
    let words = rows.chunk_by(|a, b| a.0 == b.0).flat_map(|bin| {
        let fraction = bin.iter().map(|row| fraction(row.1)).sum::<f64>() / bin.len() as f64;
        let weight = (weigh_row(fraction.max(min_fraction)) / weight_unit) as u32;
        bin.chunks(64).map(move |rows| Word { rows, weight })
    });
    let common = left_out_in_common(oob_mask, &words.collect::<Vec<_>>(), tree_count, monitor)?;
    let scale = (1.0 - (units.len() as f64).recip()) * weight_unit / (tree_count as f64).powi(2);
    Ok(centred_form(common, scale))
}

/// The weight of a row that is out of bag in `oob_fraction` of the trees.
///
/// The jackknife is exact for a mean, but too large for a forest (Efron and Stein, 1981): a row that
/// is left out passes its weight to its neighbours, whose noise is then counted again. For bagged
/// nearest neighbours the correction is `(1 + oob_fraction) / 2`. Forests lie between the two, so
/// the midpoint is used, which is within about 11 % of either as a standard error.
fn weigh_row(oob_fraction: f64) -> f64 {
    (3.0 + oob_fraction) / 4.0 / (oob_fraction * oob_fraction)
}

/// The lower triangle of the total weight of the rows that both of two trees left out.
fn left_out_in_common(
    bags: OutOfBag,
    words: &[Word],
    trees: usize,
    monitor: &Monitor,
) -> Result<Array2<f64>> {
    let mut common = Array2::zeros((trees, trees));
    for words in words.chunks(CACHED_WORDS) {
        monitor.check()?;
        let weights: Vec<u32> = words.iter().map(|word| word.weight).collect();
        let mut bits = vec![0u64; trees * words.len()];
        bits.par_chunks_mut(words.len()).enumerate().for_each(|(tree, bits)| {
            let add =
                |bits, row: &(i32, u32)| bits << 1 | u64::from(bags.contains(tree, row.1 as usize));
            bits.iter_mut().zip(words).for_each(|(to, word)| *to = word.rows.iter().fold(0, add));
        });
        common.axis_iter_mut(Axis(0)).into_par_iter().enumerate().for_each(|(tree, mut totals)| {
            let own = &bits[tree * words.len()..][..words.len()];
            let others = bits.chunks_exact(words.len()).take(tree + 1);
            dispatch!(_ => for (total, other) in totals.iter_mut().zip(others) {
                let mut sum = 0;
                for ((own, other), &weight) in own.iter().zip(other).zip(&weights) {
                    sum += u64::from((own & other).count_ones()) * u64::from(weight);
                }
                *total += sum as f64;
            });
        });
    }
    Ok(common)
}

/// Centres a symmetric matrix, given as its lower triangle, and takes out its trace, which is the
/// Monte Carlo bias. Also returns the standard deviation of the form for independent scores.
fn centred_form(lower: Array2<f64>, scale: f64) -> (Array2<f32>, f64) {
    let trees = lower.nrows() as f64;
    let means = (lower.sum_axis(Axis(0)) + lower.sum_axis(Axis(1)) - lower.diag()) / trees;
    let mean = means.sum() / trees;
    let bias = (lower.diag().sum() - trees * mean) / (trees - 1.0);
    let (mut form, mut squares) = (Array2::zeros(lower.dim()), 0.0);
    for tree in 0..lower.nrows() {
        let centred = |other: usize| lower[(tree, other)] - means[tree] - means[other] + mean;
        for other in 0..tree {
            // The mean of the other entries is not zero, but scores that add up to zero ignore it.
            let entry = 2.0 * scale * (centred(other) + bias / trees);
            form[(tree, other)] = entry as f32;
            squares += entry * entry;
        }
        form[(tree, tree)] = (scale * (centred(tree) - bias + bias / trees)) as f32;
    }
    (form, squares.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::mix;

    #[test]
    fn the_form_is_the_sum_over_rows_less_its_monte_carlo_bias() {
        // Each row is left out by four of twelve trees, so all have one weight.
        let (rows, trees) = (5000usize, 12);
        let left_out = |row: usize| {
            let mut order: Vec<usize> = (0..trees).collect();
            order.sort_by_key(|&tree| mix(row as u64, tree as u64));
            order.into_iter().take(4)
        };
        let mut bits = vec![0u8; rows / 8 * trees];
        for row in 0..rows {
            left_out(row).for_each(|tree| bits[tree * rows / 8 + row / 8] |= 1 << (row % 8));
        }
        let scores: Vec<f64> = (0..trees).map(|tree| (tree as f64 - 5.5) / 13f64.sqrt()).collect();
        let shift = |row| left_out(row).map(|tree| scores[tree]).sum::<f64>() / 4.0;
        let chance = 1.0 / 4.0 - 1.0 / 12.0;
        let sum: f64 = (0..rows).map(|row| shift(row).powi(2) - chance).sum();
        let expected = sum * (1.0 - 1.0 / rows as f64) * (3.0 + 1.0 / 3.0) / 4.0;

        let oob_mask = OutOfBag::new(&bits, rows, trees).unwrap();
        let sampling = Sampling { oob_mask, units: &Vec::from_iter(0..rows as u32) };
        let jackknife = Jackknife::new(sampling, trees, &Monitor::default());
        let scores: Vec<_> = scores.iter().map(|&score| [score as f32; POINTS]).collect();
        let found = f64::from(jackknife.unwrap().unwrap().ratios(&scores)[0]);
        assert!((found / expected - 1.0).abs() < 1e-3, "{found} is not {expected}");
    }
}
