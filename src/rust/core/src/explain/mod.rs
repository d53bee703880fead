//! What a forest says beyond its predictions.

mod impute;
mod jackknife;
mod leaf_groups;
mod leaf_rows;
mod mixture;
mod neighbours;
mod nodes;
mod partial;
mod probes;
mod proximity;
mod quantiles;
mod row_sets;
mod shap;
mod shap_lanes;
mod shap_path;
mod shrinkage;
mod sized_tree;
mod standard_errors;
mod tree_groups;
mod tree_variance;

pub use impute::impute;
pub use jackknife::{Refusal, Sampling};
pub use leaf_rows::LeafRows;
pub use nodes::NodeTable;
pub use partial::{Grid, mean_curves, mean_log_shares, row_curves};
pub use proximity::{ScoringTrees, join_proximities, nearest_rows, proximity, squared_proximity};
pub use quantiles::Quantiles;
pub use shap::shap;
pub use standard_errors::{FitSettings, StandardErrors};
