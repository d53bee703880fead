//! The mean response of each level of a factor, shrunk towards a prior (Micci-Barreca, 2001), and
//! for each fold of the rows taken from the other folds alone.

pub const FOLDS: usize = 5;
/// Limits on the rows' worth of prior that is added to each level.
const PRIOR_ROWS: (f64, f64) = (0.1, 100.0);

/// A level's value for the rows of each fold, and last for new rows.
pub type ByFold<T> = [T; FOLDS + 1];

#[derive(Clone, Default)]
pub struct SampledRow {
    pub level: u32,
    pub fold: u32,
    pub weight: f64,
    pub target: f64,
}

#[derive(Default)]
pub struct LevelSums {
    /// Each level's weight and total about the overall mean, by fold and last in all.
    sums: Vec<ByFold<[f64; 2]>>,
    /// The weight that the prior has beside a level's own rows.
    prior_weight: f64,
    /// The standard deviation of the targets.
    pub spread: f64,
}

impl LevelSums {
    pub fn add_up(&mut self, sample: &[SampledRow], levels: usize) {
        let add = |sums: [f64; 2], row: &SampledRow| {
            [sums[0] + row.weight, sums[1] + row.weight * row.target]
        };
        let [weight, total] = sample.iter().fold([0.0; 2], add);
        let (mean, mut squared_weights, mut squares) = (total / weight, 0.0, 0.0);
        self.sums.clear();
        self.sums.resize(levels, Default::default());
        for row in sample {
            let sum = &mut self.sums[row.level as usize][row.fold as usize];
            let amount = row.weight * (row.target - mean);
            *sum = [sum[0] + row.weight, sum[1] + amount];
            squared_weights += row.weight * row.weight;
            squares += amount * amount;
        }
        // Two rows of one level have the variance between levels as their covariance.
        let (mut pairs, mut products) = (-squared_weights, -squares);
        for level in &mut self.sums {
            let all = level[..FOLDS].iter().fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
            (level[FOLDS], pairs, products) =
                (all, pairs + all[0] * all[0], products + all[1] * all[1]);
        }
        let (variance, between) = (squares / squared_weights, products / pairs);
        let rows = if between > 0.0 { variance / between - 1.0 } else { f64::INFINITY };
        self.prior_weight = rows.clamp(PRIOR_ROWS.0, PRIOR_ROWS.1) * squared_weights / weight;
        self.spread = variance.sqrt();
    }

    /// A level's means in this `unit`, each shrunk towards its own prior.
    #[inline(always)]
    pub fn means(&self, level: usize, priors: ByFold<f32>, unit: f64) -> ByFold<f32> {
        let (sums, prior_weight) = (&self.sums[level], self.prior_weight);
        std::array::from_fn(|fold| {
            let own = if fold < FOLDS { sums[fold] } else { [0.0; 2] };
            let (weight, total) = (sums[FOLDS][0] - own[0], sums[FOLDS][1] - own[1]);
            let prior = f64::from(priors[fold]) * unit * prior_weight;
            ((total + prior) / ((weight + prior_weight) * unit)) as f32
        })
    }
}
