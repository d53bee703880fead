//! Limits the effect of extreme responses on the level means of a cross-fitted factor.
//!
//! An outlier would dominate the mean and variance that all levels are shrunk and scaled by, so the
//! tails of the response are compressed first. A gross outlier would also be ranked among other
//! levels, since its key comes from the other folds, and share leaves with them. So its level gets
//! one key for all folds, beyond those of the other levels, and is split off as a whole.

use super::level_means::SampledRow;

/// The scale is this quantile of the nonzero absolute deviations from the median.
const SCALE_QUANTILE: f64 = 0.9;
/// The maximum number of rows from which the median and the scale are estimated.
const MAX_SCALE_ROWS: usize = 512;
/// Deviations are compressed beyond this many scales: 6.6 standard deviations of normal data.
const FENCE_SCALES: f64 = 4.0;
/// A deviation of more than this many fences is a gross outlier.
const GROSS_FENCES: f64 = 64.0;
/// The minimum magnitude of the standardised mean that is assigned to a gross outlier's level.
const ISOLATED_MEAN: f64 = 8.0;

/// Responses within `half_width` of `median` are left unchanged.
#[derive(Clone, Copy)]
pub struct Fence {
    median: f64,
    half_width: f64,
}

impl Fence {
    /// Returns `None` unless some row of `sample` is outside the fence.
    pub fn fit(sample: &[SampledRow]) -> Option<Self> {
        let rows = sample.iter().step_by(sample.len().div_ceil(MAX_SCALE_ROWS));
        let mut values: Vec<f64> = rows.map(|row| row.target).collect();
        let median = select_quantile(&mut values, 0.5)?;
        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        // A zero-inflated response takes its scale from the other values.
        values.retain(|&deviation| deviation > 0.0);
        let half_width = FENCE_SCALES * select_quantile(&mut values, SCALE_QUANTILE)?;
        let is_outside = |row: &SampledRow| (row.target - median).abs() > half_width;
        sample.iter().any(is_outside).then_some(Self { median, half_width })
    }

    /// A strictly increasing map of `target` to within twice `half_width` of `median`.
    #[inline(always)]
    pub fn compress(self, target: f64) -> f64 {
        let deviation = target - self.median;
        if deviation.abs() <= self.half_width {
            return target;
        }
        let magnitude = self.half_width * (2.0 - self.half_width / deviation.abs());
        self.median + magnitude.copysign(deviation)
    }

    /// For each level that has a gross outlier in `sample`, the standardised mean that replaces its
    /// cross-fitted ones. These are in the order of the levels' uncompressed means.
    pub fn isolate_levels(self, sample: &[SampledRow], level_count: usize) -> Vec<Option<f32>> {
        let mut levels = vec![(false, 0.0, 0.0); level_count];
        for row in sample {
            let (has_outlier, weight, total) = &mut levels[row.level as usize];
            let deviation = (row.target - self.median) / self.half_width;
            *has_outlier |= deviation.abs() > GROSS_FENCES;
            *weight += row.weight;
            *total += row.weight * deviation;
        }
        let isolate = |(has_outlier, weight, total): (bool, f64, f64)| {
            // The bits of a float are a piecewise linear logarithm, identical on every platform.
            let bits = (1.0 + (total / weight).abs()).to_bits() - 1f64.to_bits();
            let log2 = bits as f64 / (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
            has_outlier.then_some((ISOLATED_MEAN + log2).copysign(total) as f32)
        };
        levels.into_iter().map(isolate).collect()
    }
}

fn select_quantile(values: &mut [f64], probability: f64) -> Option<f64> {
    let index = (values.len().checked_sub(1)? as f64 * probability) as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}
