//! The response of each task, and how a prediction of it is scored.

use super::{Lifetimes, RowWeights, Task};

pub enum Response {
    /// The values are divided by `unit`, a power of two, so that their squares cannot overflow.
    Numbers {
        values: Vec<f64>,
        unit: f64,
        row_weights: RowWeights,
    },
    /// Labels count from 0. A class's weight enters Gini and the leaves.
    Classes {
        labels: Vec<u32>,
        weights: Vec<f64>,
        row_weights: RowWeights,
    },
    Survival(Lifetimes),
}

impl Response {
    /// `unit` is a power of two near the largest magnitude in the training response.
    pub fn numbers(values: &[f64], unit: f64, row_weights: RowWeights) -> Self {
        Self::Numbers {
            values: values.iter().map(|value| value / unit).collect(),
            unit,
            row_weights,
        }
    }

    #[inline(always)]
    pub fn task(&self) -> Task {
        match self {
            Self::Numbers { .. } => Task::Regression,
            Self::Classes { weights, .. } => Task::Classification(weights.len()),
            Self::Survival(_) => Task::Survival,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers { values, .. } => values.len(),
            Self::Classes { labels, .. } => labels.len(),
            Self::Survival(lifetimes) => lifetimes.rows(),
        }
    }

    /// What leaf values are divided by before they meet this response.
    pub(crate) fn unit(&self) -> f64 {
        if let Self::Numbers { unit, .. } = self { *unit } else { 1.0 }
    }

    /// A node keeps its rows sorted by this key.
    #[inline(always)]
    pub(crate) fn sort_key(&self, row: usize) -> u32 {
        match self {
            Self::Numbers { .. } => 0,
            Self::Classes { labels, .. } => labels[row],
            Self::Survival(lifetimes) => lifetimes.key(row),
        }
    }

    /// A row's value in this response's unit, or its class. For survival, it is the row's events
    /// less those that the whole sample's hazard would expect.
    #[inline(always)]
    pub(crate) fn target(&self, row: usize) -> f64 {
        match self {
            Self::Numbers { values, .. } => values[row],
            Self::Classes { labels, .. } => f64::from(labels[row]),
            Self::Survival(lifetimes) => lifetimes.martingale_residual(row),
        }
    }

    /// Losses are reported for each class. Any other response forms a single class.
    #[inline(always)]
    pub(crate) fn class(&self, row: usize) -> usize {
        if let Self::Classes { labels, .. } = self { labels[row] as usize } else { 0 }
    }

    /// How much each row counts in a loss.
    #[inline(always)]
    pub fn row_weights(&self) -> &RowWeights {
        match self {
            Self::Numbers { row_weights, .. } | Self::Classes { row_weights, .. } => row_weights,
            Self::Survival(lifetimes) => &lifetimes.weights,
        }
    }

    /// How much a row counts in a tree: its own weight times that of its class.
    #[inline(always)]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        let class_weight = match self {
            Self::Classes { labels, weights, .. } => weights[labels[row] as usize],
            _ => 1.0,
        };
        class_weight * self.row_weights().get(row)
    }

    /// The response, if its loss compares pairs of rows and so is no sum over single ones.
    #[inline(always)]
    pub fn paired(&self) -> Option<&Lifetimes> {
        if let Self::Survival(lifetimes) = self { Some(lifetimes) } else { None }
    }

    /// The squared error of a number, or whether a class is wrong.
    #[inline(always)]
    pub(crate) fn loss(&self, row: usize, predicted: f64) -> f64 {
        match self {
            Self::Classes { labels, .. } => f64::from(predicted != f64::from(labels[row])),
            _ => (predicted - self.target(row)).powi(2),
        }
    }

    #[inline(always)]
    pub(crate) fn weighted_loss(&self, row: usize, predicted: f64) -> f64 {
        self.loss(row, predicted) * self.row_weights().get(row)
    }

    /// Half the squared distance of the classes' shares from the truth (Brier, 1950), given the
    /// `right` votes, the sum of the `squares` of all classes' votes, and their `total`. With two classes, that is
    /// the squared error of either probability.
    #[inline(always)]
    pub(crate) fn brier_score(right: f64, squares: f64, total: f64) -> f64 {
        ((squares / (total * total) + 1.0) / 2.0 - right / total).max(0.0)
    }
}
