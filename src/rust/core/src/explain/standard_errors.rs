//! How much a prediction would vary over fresh training sets.
//!
//! Its variance is that of an infinite forest, plus the variance between trees over their number.
//! The [jackknife](super::jackknife) estimates the first term, with noise that grows as the square
//! root of the rows over the trees. So it is shrunk in two stages:
//!
//! 1. Each [component](Components) of the variance between trees has a prior ratio to what it adds
//!    to the forest's variance. The jackknife at many [probes](super::probes) updates those ratios.
//! 2. They give each point a prior, which the jackknife at that point updates.

use super::jackknife::{Jackknife, OrRefusal, POINTS, Refusal, Sampling};
use super::probes::draw_probes;
use super::shrinkage::LogPrior;
use super::tree_variance::{Components, LeafBlock, TreeVariance};
use crate::model::Tree;
use crate::random::stream;
use crate::{Column, Error, Forest, Monitor, Result, Table};
use ndarray::{Array1, ArrayViewMut2, Axis};
use rayon::prelude::*;

/// The number of probes depends on the data alone, so that fewer trees never take longer.
const UNITS_PER_PROBE: usize = 4;
const MIN_PROBES: usize = 512;
/// Bounds the probes times their variables and outputs, with an output counted as `OUTPUT_CELLS`.
const MAX_PROBE_CELLS: usize = 1 << 24;
const OUTPUT_CELLS: usize = 512;
/// Bounds the probes of a batch times their variables and trees.
const MAX_BATCH_CELLS: usize = 1 << 22;

/// Prior ratios for bootstrap samples, fitted to simulations. Those for leaves and splits are
/// multiplied by the overlap of the leaves. Random thresholds average out over trees.
const LEAF_RATIO: f64 = 0.9;
const SPLIT_RATIO: f64 = 0.25;
const RANDOM_SPLIT_RATIO: f64 = 0.08;
/// With one variable, trees differ only through their samples.
const ONE_VARIABLE_SPLIT_RATIO: f64 = 0.7;
/// The prior ratio between groups, if one variable is a candidate and if all are.
const SELECTION_RATIOS: [f64; 2] = [0.0005, 0.2];
/// The scales of the logarithms of those priors. That of the split ratio is for an overlap of 0 and
/// of 1: a few stable splits may depend on the data entirely, or not at all.
const LEAF_LOG_SCALE: f64 = 0.45;
const SPLIT_LOG_SCALES: [f64; 2] = [0.5, 1.0];
const SELECTION_LOG_SCALE: f64 = 0.7;
/// The scale of the logarithm of the ratio among the points of one forest.
const POINT_LOG_SCALE: f64 = 0.5;
/// Where all trees agree, this many are assumed to have the probes' mean variance.
const UNSEEN_TREES: f64 = 0.3;

/// The maximum relative uncertainty of the mean variance, about twice that of a standard error.
const MAX_UNCERTAINTY: f64 = 0.53;
/// The recommended number of trees aims lower, so that a new forest of that size is accepted.
const TARGET_UNCERTAINTY: f64 = 0.35;

/// The settings of the fit that the estimate depends on.
#[derive(Clone, Copy)]
pub struct FitSettings {
    pub mtry: usize,
    pub replace: bool,
    pub random_thresholds: bool,
    /// If a training row stands for several observations, their number per unit of leaf mass.
    /// Otherwise 0.
    pub observations_per_mass: f64,
}

pub struct StandardErrors<'a> {
    forest: &'a Forest<'a>,
    trees: Vec<Tree<'a>>,
    jackknife: Jackknife,
    ratios: Ratios,
    /// The mean variance between trees at the probes.
    mean_tree_variance: f64,
    observations_per_mass: f64,
}

/// What a unit of each of the [`Components`] adds to the variance of an infinite forest.
#[derive(Clone, Copy)]
struct Ratios {
    leaf: f64,
    split: f64,
    between_groups: f64,
}

impl Ratios {
    /// `overlap` is the probability that two points in one leaf share a leaf of another tree.
    fn from_settings(
        settings: FitSettings,
        variable_count: usize,
        in_bag: f64,
        overlap: f64,
    ) -> Self {
        let draws_per_unit = -(-in_bag).ln_1p();
        // This is exact for a sample mean.
        let mean_ratio = if settings.replace { draws_per_unit } else { in_bag / (1.0 - in_bag) };
        // The data decide between two variables only if both are candidates.
        let rivals = settings.mtry.saturating_sub(1) as f64 / (variable_count.max(2) - 1) as f64;
        let split = match (settings.random_thresholds, variable_count) {
            (true, _) => RANDOM_SPLIT_RATIO,
            (false, 1) => ONE_VARIABLE_SPLIT_RATIO,
            (false, _) => SPLIT_RATIO,
        };
        Self {
            leaf: mean_ratio * overlap * LEAF_RATIO,
            split: draws_per_unit * overlap * split,
            between_groups: draws_per_unit
                * (SELECTION_RATIOS[0] + SELECTION_RATIOS[1] * rivals.powi(4)),
        }
    }

    /// The forest's variance that arises within groups, and that which arises between them.
    fn apply(&self, components: Components) -> [f64; 2] {
        [
            self.leaf * components.leaf + self.split * components.split,
            self.between_groups * components.between_groups(),
        ]
    }

    /// The priors for the factors on the two results of [`Self::apply`].
    fn build_priors(&self, components: Components, overlap: f64) -> [LogPrior; 2] {
        let within = self.apply(components)[0].max(f64::MIN_POSITIVE);
        let [min, max] = SPLIT_LOG_SCALES;
        let split_scale = min + (max - min) * overlap;
        let leaf_fraction = self.leaf * components.leaf / within;
        [split_scale + (LEAF_LOG_SCALE - split_scale) * leaf_fraction, SELECTION_LOG_SCALE]
            .map(LogPrior::new)
    }
}

/// Sums over probes and outputs. The arrays are indexed as the result of [`Ratios::apply`].
struct ProbeSums {
    components: Components,
    jackknife: [f64; 2],
    /// The covariance of each tree with the next.
    covariances: [Array1<f64>; 2],
    /// How often a pair of probes shares a leaf, in the trees other than the one it was drawn from.
    shared_leaves: usize,
}

impl ProbeSums {
    fn new(tree_count: usize) -> Self {
        let covariances = std::array::from_fn(|_| Array1::zeros(tree_count - 1));
        Self {
            components: Components::default(),
            jackknife: [0.0; 2],
            covariances,
            shared_leaves: 0,
        }
    }

    fn add_components(&mut self, Components { total, leaf, split }: Components) {
        self.components.total += total;
        self.components.leaf += leaf;
        self.components.split += split;
    }

    fn add_block(&mut self, block: &TreeVariance, jackknife: &Jackknife) {
        block.components.iter().for_each(|&components| self.add_components(components));
        let weigh = |values: [f32; POINTS]| -> f64 {
            values
                .iter()
                .zip(&block.components)
                .map(|(&value, point)| f64::from(value) * point.total)
                .sum()
        };
        let summarise = |scores: &[[f32; POINTS]]| {
            let multiply = |[first, second]: &[[f32; POINTS]; 2]| {
                weigh(std::array::from_fn(|point| first[point] * second[point]))
            };
            (
                weigh(jackknife.ratios(scores)),
                Array1::from_iter(scores.array_windows().map(multiply)),
            )
        };
        let total = summarise(&block.scores);
        let within = block.residuals.as_deref().map_or_else(|| total.clone(), summarise);
        self.jackknife[0] += within.0;
        self.jackknife[1] += total.0 - within.0;
        self.covariances[0] += &within.1;
        self.covariances[1] += &(total.1 - within.1);
    }

    fn merge(mut self, other: Self) -> Self {
        self.add_components(other.components);
        for index in 0..2 {
            self.jackknife[index] += other.jackknife[index];
            self.covariances[index] += &other.covariances[index];
        }
        self.shared_leaves += other.shared_leaves;
        self
    }
}

impl<'a> StandardErrors<'a> {
    /// Only the column types of `table` are read.
    pub fn new(
        forest: &'a Forest,
        sampling: Sampling,
        settings: FitSettings,
        table: &Table,
        monitor: &Monitor,
    ) -> Result<OrRefusal<Self>> {
        let (trees, levels) = (forest.all_trees()?, table.levels());
        let jackknife = match Jackknife::new(sampling, trees.len(), monitor)? {
            Ok(jackknife) => jackknife,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let output_count = forest.task.free_outputs();
        let max_probes = MAX_PROBE_CELLS / (OUTPUT_CELLS * output_count + levels.len());
        let probe_count = (sampling.units.len() / UNITS_PER_PROBE).max(MIN_PROBES).min(max_probes);
        let max_batch_size = MAX_BATCH_CELLS / (trees.len() + levels.len());
        let batch_size = max_batch_size.min(probe_count / 2).max(1).next_multiple_of(POINTS);
        let batch_count = probe_count.div_ceil(batch_size).max(1);
        let probe_count = batch_count * batch_size;
        let sum_batch =
            |batch| sum_probes((forest, &trees), &jackknife, levels, (batch, batch_size), monitor);
        let batches: Vec<_> =
            (0..batch_count).into_par_iter().map(sum_batch).collect::<Result<_>>()?;
        let sums = batches.into_iter().fold(ProbeSums::new(trees.len()), ProbeSums::merge);

        let overlap =
            (sums.shared_leaves + 1) as f64 / (probe_count / 2 * (trees.len() - 1)) as f64;
        let mut ratios =
            Ratios::from_settings(settings, levels.len(), jackknife.in_bag_fraction, overlap);
        let (priors, medians) =
            (ratios.build_priors(sums.components, overlap), ratios.apply(sums.components));
        // Probes that share leaves repeat each other, which shows as covariance between trees.
        let noises = sums.covariances.map(|covariances| {
            jackknife.noise * (covariances.dot(&covariances) / covariances.len() as f64).sqrt()
        });
        let is_too_uncertain = |tree_count: usize, limit: f64| {
            let scale = Jackknife::scale_noise(trees.len(), tree_count);
            let variances = [0, 1]
                .map(|index| priors[index].predict_variance(medians[index], noises[index] * scale));
            let expected = medians[0] + medians[1] + sums.components.total / tree_count as f64;
            (variances[0] + variances[1]).sqrt() > limit * expected
        };
        if is_too_uncertain(trees.len(), MAX_UNCERTAINTY) {
            let mut required = trees.len();
            while is_too_uncertain(required, TARGET_UNCERTAINTY) {
                required += required.div_ceil(8);
            }
            return Ok(Err(Refusal::TooFewTrees { required }));
        }
        let [within, between] = [0, 1].map(|index| {
            priors[index].estimate_factor(medians[index], sums.jackknife[index], noises[index])
        });
        ratios.leaf *= within;
        ratios.split *= within;
        ratios.between_groups *= between;
        let mean_tree_variance = sums.components.total / (probe_count * output_count) as f64;
        Ok(Ok(Self {
            forest,
            trees,
            jackknife,
            ratios,
            mean_tree_variance,
            observations_per_mass: settings.observations_per_mass,
        }))
    }

    /// Fills `out`, which is rows by outputs.
    pub fn fill(
        &self,
        table: &Table,
        mut out: ArrayViewMut2<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        let (prior, tree_count) = (LogPrior::new(POINT_LOG_SCALE), self.trees.len() as f64);
        let estimate_variance = |components: Components, ratio: f32, mass: f64| {
            if components.total <= 0.0 {
                // Trees that all agree do not prove that one more would.
                return UNSEEN_TREES * self.mean_tree_variance / tree_count
                    * (self.ratios.split + tree_count.recip());
            }
            let mut ratios = self.ratios;
            if self.forest.task.classes().is_some() {
                // Far from a class boundary few trees dissent, and they do so independently.
                ratios.split *= (components.total / self.mean_tree_variance).min(1.0).sqrt();
            }
            let median = ratios.apply(components).iter().sum::<f64>() / components.total;
            let factor = prior.estimate_factor(median, ratio.into(), self.jackknife.noise);
            let multiplicity = (mass * self.observations_per_mass).max(1.0);
            components.total * (median * factor / multiplicity + tree_count.recip())
        };
        self.forest.in_batches(table, out.view_mut(), monitor, |leaves, mut out| {
            let blocks = out.axis_chunks_iter_mut(Axis(0), POINTS).into_par_iter();
            blocks.zip(leaves.axis_chunks_iter(Axis(0), POINTS)).try_for_each(
                |(mut out, leaves)| {
                    let block = LeafBlock::new(&self.trees, leaves.reborrow())?;
                    for output in 0..self.forest.task.free_outputs() {
                        monitor.check()?;
                        let variance = block.decompose_variance(output, self.forest.unit)?;
                        let ratios = self.jackknife.ratios(&variance.scores);
                        for (point, out) in out.column_mut(output).into_iter().enumerate() {
                            let variance = estimate_variance(
                                variance.components[point],
                                ratios[point],
                                block.mean_masses[point],
                            );
                            *out = variance.sqrt() * self.forest.unit;
                        }
                    }
                    Ok(())
                },
            )
        })?;
        if self.forest.task.free_outputs() < out.ncols() {
            out.rows_mut().into_iter().for_each(|mut row| row[1] = row[0]);
        }
        Ok(())
    }
}

/// Draws and sums the `size` probes of the batch with index `batch`.
fn sum_probes(
    (forest, trees): (&Forest, &[Tree]),
    jackknife: &Jackknife,
    levels: &[u32],
    (batch, size): (usize, usize),
    monitor: &Monitor,
) -> Result<ProbeSums> {
    let values = draw_probes(forest, levels, size, &mut stream(0, batch))?;
    let table = Table::new(values.chunks(size).map(Column::Doubles).collect(), levels);
    let leaves = forest.leaf_links(&table.ok_or(Error::Damaged)?, monitor)?;
    let mut sums = ProbeSums::new(trees.len());
    for pair in leaves.axis_chunks_iter(Axis(0), 2) {
        let shared = pair.columns().into_iter().filter(|leaves| leaves[0] == leaves[1]).count();
        sums.shared_leaves += shared.saturating_sub(1);
    }
    for leaves in leaves.axis_chunks_iter(Axis(0), POINTS) {
        let block = LeafBlock::new(trees, leaves.reborrow())?;
        for output in 0..forest.task.free_outputs() {
            monitor.check()?;
            sums.add_block(&block.decompose_variance(output, forest.unit)?, jackknife);
        }
    }
    Ok(sums)
}
