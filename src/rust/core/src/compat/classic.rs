//! Trees as randomForest lays them out: a column for each tree, nodes level by level from 1.

use crate::model::{Forest, Rule, Split, TreeBuilder, Unpacked};
use crate::{Error, Monitor, Result, Task};
use ndarray::{ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

/// The bits of a double that can stand for levels.
pub const MOST_LEVELS: u32 = 53;

#[derive(Clone, Copy)]
pub enum Field {
    LeftChild,
    Var,
    /// A threshold, or the levels that go left as bits; NaN if there are too many levels for that.
    SplitPoint,
    /// The node's mean; or a leaf's class, with 0 in a split.
    Prediction,
}

/// Fills `out` with a field of every node, and zeros below. `levels` is as in a `Table`.
pub fn export(
    forest: &Forest,
    levels: &[u32],
    field: Field,
    out: ArrayViewMut2<f64>,
    monitor: &Monitor,
) -> Result<()> {
    let read = |node: &Unpacked| match (field, node.split) {
        (Field::Prediction, _) if forest.task.classes().is_none() => node.value,
        (Field::Prediction, None) => node.value + 1.0,
        (Field::Prediction, Some(_)) | (_, None) => 0.0,
        (Field::LeftChild, Some(_)) => (node.left + 1) as f64,
        (Field::Var, Some(split)) => (split.var() + 1) as f64,
        (Field::SplitPoint, Some(split)) => split_point(&split, levels[split.var()]),
    };
    forest.fill_by_tree(out, monitor, |tree, column| {
        column.fill(0.0);
        column
            .iter_mut()
            .zip(&tree.unpack(levels.len())?)
            .for_each(|(cell, node)| *cell = read(node));
        Ok(())
    })
}

fn split_point(split: &Split, levels: u32) -> f64 {
    let goes_left = |level: &u32| split.goes_left::<false>(f64::from(level + 1));
    split.threshold().unwrap_or_else(|| match levels {
        ..=MOST_LEVELS => {
            (0..levels).filter(goes_left).map(|level| 1u64 << level).sum::<u64>() as f64
        }
        _ => f64::NAN,
    })
}

/// Adds up the splits on each variable (rows) in each tree (columns).
pub fn count_splits(forest: &Forest, out: ArrayViewMut2<f64>, monitor: &Monitor) -> Result<()> {
    forest.fill_by_tree(out, monitor, |tree, counts| {
        counts.fill(0.0);
        tree.each_var(counts.len(), &mut Default::default(), |var| counts[var] += 1.0)
    })
}

/// The four fields of a forest, in the order of [`Field`].
pub type Arrays<'a> = [ArrayView2<'a, f64>; 4];

/// Packs classic trees. They hold no leaf sizes, so each leaf counts as one draw.
pub fn import(
    arrays: Arrays,
    levels: &[u32],
    task: Task,
    monitor: &Monitor,
) -> Result<Vec<Vec<u8>>> {
    let pack = |builder: &mut TreeBuilder, tree: usize| {
        monitor.check()?;
        builder.clear(1);
        let mut index = 0;
        while index < builder.nodes.len() {
            let cell = |array: &ArrayView2<f64>| array.get((index, tree)).copied();
            let [Some(left), Some(var), Some(point), Some(value)] = arrays.each_ref().map(cell)
            else {
                return Err(Error::Damaged);
            };
            if left == 0.0 {
                builder.end_in_leaf(index as u32, leaf_value(value, task)?);
            } else {
                let (var, is_next) =
                    ((var as usize).wrapping_sub(1), left == (builder.nodes.len() + 1) as f64);
                let &count = levels.get(var).filter(|_| is_next).ok_or(Error::Damaged)?;
                let listed =
                    (0..count.min(MOST_LEVELS)).filter(|level| point as u64 >> level & 1 != 0);
                let rule = if count == 0 { Rule::AtMost } else { builder.level_rule(listed, true) };
                builder.split(index as u32, var as u32, rule, false, [1, 1]);
                builder.nodes[index].value = point;
            }
            index += 1;
        }
        builder.pack(task)
    };
    (0..arrays[0].ncols()).into_par_iter().map_init(TreeBuilder::default, pack).collect()
}

fn leaf_value(value: f64, task: Task) -> Result<f64> {
    match task.classes() {
        None => Ok(value),
        Some(classes) if (1.0..=classes as f64).contains(&value) => Ok(value - 1.0),
        Some(_) => Err(Error::Damaged),
    }
}
