//! How much each row counts in the trees and in their statistics.

use crate::{Error, Result};

/// The weights add up to at most `2^TOTAL_BITS` steps, which leaves headroom for repeated draws.
const TOTAL_BITS: u32 = 50;

/// Every weight is a multiple of one power of two. Sums of weights are then exact, so they do not
/// depend on how threads share the rows. The default gives every row a weight of 1.
#[derive(Clone, Default)]
pub struct RowWeights {
    values: Vec<f64>,
    is_uneven: bool,
}

impl RowWeights {
    /// `weights` must be finite and not negative. A positive weight stays positive.
    pub fn new(weights: &[f64]) -> Result<Self> {
        let total: f64 = weights.iter().sum();
        (total < u64::MAX as f64 && weights.iter().all(|&weight| weight >= 0.0))
            .ok_or(Error::Damaged)?;
        let step = (1u128 << (total as u64).bit_width()) as f64 / (1u64 << TOTAL_BITS) as f64;
        let quantize = |&weight: &f64| (weight / step).round().max(f64::from(weight > 0.0)) * step;
        let values: Vec<f64> = weights.iter().map(quantize).collect();
        let mut positive = values.iter().filter(|&&weight| weight > 0.0);
        let first = positive.next();
        let is_uneven = positive.any(|weight| Some(weight) != first);
        Ok(Self { values, is_uneven })
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> f64 {
        self.values.get(row).copied().unwrap_or(1.0)
    }

    /// The weights, or an empty slice if every row has a weight of 1.
    #[inline(always)]
    pub fn as_slice(&self) -> &[f64] {
        &self.values
    }

    /// Whether the positive weights differ, so that a split criterion needs them.
    pub fn is_uneven(&self) -> bool {
        self.is_uneven
    }
}
