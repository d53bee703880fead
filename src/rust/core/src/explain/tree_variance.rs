//! The variance between the trees' predictions at a block of points, split by its source.

use super::jackknife::POINTS;
use super::tree_groups::{Partition, TreeGroups};
use crate::Result;
use crate::model::{Link, Tree};
use crate::simd::dispatch;
use ndarray::ArrayView2;

/// The variance between trees at one point, and the parts of it that lie within [`TreeGroups`].
#[derive(Clone, Copy, Default)]
pub struct Components {
    pub total: f64,
    /// Within groups of identical splits, where only the leaves' samples differ.
    pub leaf: f64,
    /// The rest of the variance within groups of like variables, where the splits differ too.
    pub split: f64,
}

impl Components {
    pub fn between_groups(&self) -> f64 {
        (self.total - self.leaf - self.split).max(0.0)
    }
}

/// The leaves of up to [`POINTS`] points, as points by trees.
pub struct LeafBlock<'a> {
    trees: &'a [Tree<'a>],
    leaves: ArrayView2<'a, Link>,
    groups: Vec<Option<TreeGroups>>,
    /// For each tree, the masses of its leaves.
    masses: Vec<[f64; POINTS]>,
    pub mean_masses: [f64; POINTS],
}

/// One output of a [`LeafBlock`]. The vectors have an entry for each tree, in units of the point's
/// standard deviation between trees.
pub struct TreeVariance {
    pub components: [Components; POINTS],
    /// Deviations from the mean of all trees.
    pub scores: Vec<[f32; POINTS]>,
    /// Deviations from the mean of the other trees in the group, unless no point has groups.
    pub residuals: Option<Vec<[f32; POINTS]>>,
}

impl<'a> LeafBlock<'a> {
    pub fn new(trees: &'a [Tree<'a>], leaves: ArrayView2<'a, Link>) -> Result<Self> {
        let draws = read_leaves(trees, leaves, |tree, leaf| tree.size(leaf))?;
        let groups = leaves.rows().into_iter().enumerate().map(|(point, leaves)| {
            TreeGroups::new(trees, leaves, draws.iter().map(|draws| draws[point]))
        });
        let groups = groups.collect::<Result<_>>()?;
        let masses = read_leaves(trees, leaves, |tree, leaf| tree.mass(leaf))?;
        let mean_masses = compute_moments(&masses).0;
        Ok(Self { trees, leaves, groups, masses, mean_masses })
    }

    /// Each tree's contribution to the prediction of `output`, divided by `unit`. The prediction is
    /// a ratio of sums over trees, so this is `mass * (value - prediction) / mean_mass`.
    fn linearise_values(&self, output: usize, unit: f64) -> Result<Vec<[f64; POINTS]>> {
        let scale = unit.recip();
        let mut values = read_leaves(self.trees, self.leaves, |tree, leaf| {
            Ok(tree.output(leaf, output)? * scale)
        })?;
        // Measured from the first tree's value, equal values give exact zeros.
        let (origins, mut sums) = (values[0], [0.0; POINTS]);
        for (values, masses) in values.iter_mut().zip(&self.masses) {
            for point in 0..POINTS {
                values[point] -= origins[point];
                sums[point] += masses[point] * values[point];
            }
        }
        let scales = self.mean_masses.map(|mass| if mass > 0.0 { mass.recip() } else { 0.0 });
        let predictions: [f64; POINTS] =
            std::array::from_fn(|point| sums[point] * scales[point] / self.trees.len() as f64);
        for (values, masses) in values.iter_mut().zip(&self.masses) {
            for point in 0..POINTS {
                values[point] =
                    masses[point] * scales[point] * (values[point] - predictions[point]);
            }
        }
        Ok(values)
    }

    pub fn decompose_variance(&self, output: usize, unit: f64) -> Result<TreeVariance> {
        let values = self.linearise_values(output, unit)?;
        let (means, variances) = compute_moments(&values);
        let scales = variances.map(|total| if total > 0.0 { total.sqrt().recip() } else { 0.0 });
        let standardise = |values: &[f64; POINTS]| {
            std::array::from_fn(|point| ((values[point] - means[point]) * scales[point]) as f32)
        };
        let scores: Vec<[f32; POINTS]> = values.iter().map(standardise).collect();
        let mut components = variances.map(|total| Components { total, leaf: 0.0, split: total });
        let mut residuals = None;
        for (point, groups) in self.groups.iter().enumerate() {
            let Some(groups) = groups else { continue };
            let residuals = residuals.get_or_insert_with(|| scores.clone());
            residuals.iter_mut().for_each(|residuals| residuals[point] = 0.0);
            let within =
                compute_within_variance(&groups.by_variables, &values, point, |tree, residual| {
                    residuals[tree][point] = (residual * scales[point]) as f32;
                });
            let leaf =
                compute_within_variance(&groups.by_splits, &values, point, |_, _| ()).min(within);
            (components[point].leaf, components[point].split) = (leaf, within - leaf);
        }
        Ok(TreeVariance { components, scores, residuals })
    }
}

/// For each tree, what `read` gives for each point's leaf, padded with zeros.
fn read_leaves(
    trees: &[Tree],
    leaves: ArrayView2<Link>,
    read: impl Fn(&Tree, Link) -> Result<f64>,
) -> Result<Vec<[f64; POINTS]>> {
    let mut values = vec![[0.0; POINTS]; trees.len()];
    for ((tree, leaves), values) in trees.iter().zip(leaves.columns()).zip(&mut values) {
        for (&leaf, value) in leaves.iter().zip(values) {
            *value = read(tree, leaf)?;
        }
    }
    Ok(values)
}

/// The variance within `groups` at `point`. `visit` receives each tree's index, and its deviation
/// from the mean of the other trees in its group.
fn compute_within_variance(
    groups: &Partition,
    values: &[[f64; POINTS]],
    point: usize,
    mut visit: impl FnMut(usize, f64),
) -> f64 {
    let mut sum = 0.0;
    for group in groups.iter() {
        let size = group.len() as f64;
        let mean = group.iter().map(|&tree| values[tree][point]).sum::<f64>() / size;
        for &tree in group {
            let deviation = values[tree][point] - mean;
            let residual = deviation * size / (size - 1.0);
            sum += deviation * residual;
            visit(tree, residual);
        }
    }
    sum / values.len() as f64
}

/// The mean and variance at each point. Equal values have a variance of exactly zero.
fn compute_moments(values: &[[f64; POINTS]]) -> ([f64; POINTS], [f64; POINTS]) {
    let (mut sums, mut squares, count) = ([0.0; POINTS], [0.0; POINTS], values.len() as f64);
    dispatch!(_ => for tree_values in values {
        for point in 0..POINTS {
            let distance = tree_values[point] - values[0][point];
            sums[point] += distance;
            squares[point] += distance * distance;
        }
    });
    (
        std::array::from_fn(|point| values[0][point] + sums[point] / count),
        std::array::from_fn(|point| (squares[point] - sums[point].powi(2) / count) / (count - 1.0)),
    )
}
