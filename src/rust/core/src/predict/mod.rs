//! Adding up what a forest's trees say about rows.

mod block;
mod leaf_ids;
mod leaves;
mod product_limit;
mod running_error;
mod scores;
mod survival_curves;
mod tally;

pub use scores::mean_brier_score;
pub use survival_curves::{CurveQuery, CurveRows};
pub use tally::{Curves, Scoring, Totals};
