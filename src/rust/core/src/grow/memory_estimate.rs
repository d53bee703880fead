//! Estimates the working memory of a fit. The constants are measured peaks, rounded up.

use super::Plan;
use crate::Table;

/// Shared: the row order and its sort keys.
const ORDER_BYTES_PER_ROW: f64 = 16.0;
/// Shared: the keys of a dense or a sparse table.
const BYTES_PER_CELL: f64 = 8.0;
const BYTES_PER_NONZERO_CELL: f64 = 24.0;
/// For each column that is being ranked: its values as doubles, and two sort buffers.
const RANKING_BYTES_PER_ROW: f64 = 24.0;
/// For each tree that is growing: its nodes and row buffers, then what spans the entire table.
const TREE_BYTES_PER_SAMPLED_ROW: f64 = 256.0;
const TREE_BYTES_PER_ROW: f64 = 16.0;
const TREE_BYTES_PER_COLUMN: f64 = 32.0;
const PERMUTATION_BYTES_PER_ROW: f64 = 64.0;
const CROSS_FIT_BYTES_PER_CELL: f64 = 16.0;
const SYNTHETIC_BYTES_PER_CELL: f64 = 32.0;

pub struct MemoryEstimate {
    pub shared_bytes: f64,
    bytes_per_column: f64,
    column_count: usize,
    bytes_per_tree: f64,
    tree_count: usize,
}

impl MemoryEstimate {
    /// `nonzero_count` is `Some` if `table` is ranked as a sparse one.
    pub fn new(table: &Table, plan: &Plan, nonzero_count: Option<usize>) -> Self {
        let (row_count, column_count) = (table.rows() as f64, table.width() as f64);
        let is_cross_fitted = |levels: &&u32| **levels as usize > plan.growth.max_subset_levels;
        let cross_fitted_count = table.levels().iter().filter(is_cross_fitted).count();
        let tree_bytes_per_row = TREE_BYTES_PER_ROW
            + f64::from(plan.permutations > 0) * PERMUTATION_BYTES_PER_ROW
            + cross_fitted_count as f64 * CROSS_FIT_BYTES_PER_CELL;
        let synthetic_bytes_per_row = tree_bytes_per_row + column_count * SYNTHETIC_BYTES_PER_CELL;
        let key_bytes = match nonzero_count {
            Some(count) => count as f64 * BYTES_PER_NONZERO_CELL,
            None => row_count * column_count * BYTES_PER_CELL,
        };
        Self {
            shared_bytes: key_bytes + row_count * ORDER_BYTES_PER_ROW,
            bytes_per_column: row_count * RANKING_BYTES_PER_ROW,
            column_count: table.width(),
            bytes_per_tree: plan.sampler.most_rows() as f64 * TREE_BYTES_PER_SAMPLED_ROW
                + row_count * tree_bytes_per_row
                + row_count * f64::from(plan.unsupervised) * synthetic_bytes_per_row
                + column_count * TREE_BYTES_PER_COLUMN,
            tree_count: plan.trees.len(),
        }
    }

    /// The peak over the two phases, ranking and growing. A thread without a task allocates nothing.
    pub fn count_workspace_bytes(&self, thread_count: usize) -> f64 {
        let ranking_bytes = thread_count.min(self.column_count) as f64 * self.bytes_per_column;
        ranking_bytes.max(thread_count.min(self.tree_count) as f64 * self.bytes_per_tree)
    }
}
