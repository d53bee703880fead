//! One tree as a table, for people to read.

use crate::Result;
use crate::model::Tree;
use ndarray::Array2;

/// The nodes level by level. Numbers count from 1, and are 0 where they do not apply.
#[derive(Default)]
pub struct NodeTable {
    pub left: Vec<i32>,
    pub var: Vec<i32>,
    /// NaN unless the split is numeric.
    pub threshold: Vec<f64>,
    /// The codes that go left at each split on levels, end to end, and how many each node has.
    pub levels: Vec<i32>,
    pub level_counts: Vec<i32>,
    pub missing_left: Vec<i32>,
    pub size: Vec<f64>,
    /// A leaf's mean or risk, or its class from 0.
    pub value: Vec<f64>,
    /// Nodes by outputs: what the leaves below add, weighted by their draws and masses.
    pub outputs: Array2<f64>,
}

impl NodeTable {
    /// `levels` is as in a `Table`.
    pub fn new(tree: Tree, levels: &[u32]) -> Result<Self> {
        let nodes = tree.unpack(levels.len())?;
        crate::ensure_memory(16.0 * nodes.len() as f64 * tree.task.outputs() as f64)?;
        let outputs = Array2::zeros((nodes.len(), tree.task.outputs()));
        let mut table = Self { outputs, ..Self::default() };
        for node in &nodes {
            let listed = table.levels.len();
            if let Some(split) = node.split {
                let codes = 1..=levels[split.var()] as i32;
                table.levels.extend(codes.filter(|&code| split.goes_left::<false>(code.into())));
            }
            table.level_counts.push((table.levels.len() - listed) as i32);
            table.left.push(node.split.map_or(0, |_| node.left as i32 + 1));
            table.var.push(node.split.map_or(0, |split| split.var() as i32 + 1));
            table
                .threshold
                .push(node.split.and_then(|split| split.threshold()).unwrap_or(f64::NAN));
            table
                .missing_left
                .push(node.split.is_some_and(|split| split.goes_left::<false>(f64::NAN)).into());
            table.size.push(node.size);
            table.value.push(node.value);
        }
        for (index, node) in nodes.iter().enumerate().rev() {
            let outputs = &mut table.outputs;
            if node.split.is_none() {
                tree.each_output(node.link, |output, amount| outputs[(index, output)] += amount)?;
            }
            for child in (node.left..node.left + 2).filter(|_| node.split.is_some()) {
                let part = &outputs.row(child) * (nodes[child].weight / node.weight);
                outputs.row_mut(index).scaled_add(1.0, &part);
            }
        }
        Ok(table)
    }
}
