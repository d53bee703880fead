//! What a forest learns to predict: the response, what a leaf adds to a prediction, and the loss.

mod argmax;
mod concordance;
mod response;
mod row_weights;
mod survival;

pub use argmax::Argmax;
pub use concordance::RiskSets;
pub use response::Response;
pub use row_weights::RowWeights;
pub use survival::{Lifetimes, TIME_BITS};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Task {
    /// A leaf adds its mean.
    Regression,
    /// A leaf shares one vote among so many classes.
    Classification(usize),
    /// A leaf adds its risk, and also holds the changes of its risk set.
    Survival,
}

impl Task {
    /// The number of classes, unless a prediction is one number.
    #[inline(always)]
    pub fn classes(self) -> Option<usize> {
        match self {
            Self::Classification(classes) => Some(classes),
            Self::Regression | Self::Survival => None,
        }
    }

    /// The numbers that a prediction needs for each row: one sum, or the votes of each class.
    #[inline(always)]
    pub fn outputs(self) -> usize {
        self.classes().unwrap_or(1)
    }

    /// The outputs that need working out: of two classes' shares, one tells the other.
    pub(crate) fn free_outputs(self) -> usize {
        if self.classes() == Some(2) { 1 } else { self.outputs() }
    }
}
