//! Combines a noisy estimate of a positive quantity with a prior for it.

/// The degrees of freedom of the prior. Heavy tails let a precise estimate override a wrong prior.
const PRIOR_DEGREES_OF_FREEDOM: f64 = 6.0;
/// The grid has this many steps per unit of `log_scale`, and extends this many units each way.
const STEPS_PER_SCALE: i32 = 8;
const MAX_SCALES: i32 = 8;

/// A Student-t prior on the logarithm of a quantity over its prior median.
pub struct LogPrior {
    log_scale: f64,
    grid: Vec<GridPoint>,
}

struct GridPoint {
    log_factor: f64,
    factor: f64,
    log_density: f64,
}

impl LogPrior {
    pub fn new(log_scale: f64) -> Self {
        let make_point = |step: i32| {
            let score = f64::from(step) / f64::from(STEPS_PER_SCALE);
            let log_kernel = (score * score / PRIOR_DEGREES_OF_FREEDOM).ln_1p();
            GridPoint {
                log_factor: log_scale * score,
                factor: (log_scale * score).exp(),
                log_density: -(PRIOR_DEGREES_OF_FREEDOM + 1.0) / 2.0 * log_kernel,
            }
        };
        let max_step = STEPS_PER_SCALE * MAX_SCALES;
        Self { log_scale, grid: (-max_step..=max_step).map(make_point).collect() }
    }

    /// The posterior geometric mean of the quantity over its prior `median`, given an `estimate`
    /// with normal noise of standard deviation `noise`.
    pub fn estimate_factor(&self, median: f64, estimate: f64, noise: f64) -> f64 {
        if median <= 0.0 {
            return 1.0;
        }
        let (estimate, precision) = (estimate / median, (noise / median).max(1e-6).powi(-2));
        let log_posterior = |point: &GridPoint| {
            point.log_density - (estimate - point.factor).powi(2) * precision / 2.0
        };
        let max = self.grid.iter().map(log_posterior).fold(f64::MIN, f64::max);
        let (sum, total_weight) = self.grid.iter().fold((0.0, 0.0), |(sum, total), point| {
            let weight = (log_posterior(point) - max).exp();
            (sum + weight * point.log_factor, total + weight)
        });
        (sum / total_weight).exp()
    }

    /// The approximate posterior variance of the quantity. It does not depend on the estimate, so
    /// a decision that is based on it does not bias the estimates that pass.
    pub fn predict_variance(&self, median: f64, noise: f64) -> f64 {
        ((median * self.log_scale).powi(-2) + noise.powi(-2)).recip()
    }
}
