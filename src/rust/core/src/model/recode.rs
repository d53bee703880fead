//! Renumbers the levels in trees, so that forests grown on other rows can be joined.

use super::level_set::ranked_table;
use super::split::kind;
use super::{Forest, Rule, Split, Tree, TreeBuilder};
use crate::{Error, Monitor, Result, Task};
use rayon::prelude::*;
use std::collections::HashMap;

/// `old_codes` has, for each nominal variable, the old code of each new level, and last the old
/// code of a level that training never had.
pub fn recode(forest: &Forest, old_codes: &[&[u32]], monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
    let one = |builder: &mut TreeBuilder, index: usize| {
        monitor.check()?;
        recode_tree(forest.tree(index)?, old_codes, builder)
    };
    (0..forest.trees()).into_par_iter().map_init(TreeBuilder::default, one).collect()
}

fn recode_tree(tree: Tree, old_codes: &[&[u32]], builder: &mut TreeBuilder) -> Result<Vec<u8>> {
    let (nodes, mut tables) = (tree.unpack(old_codes.len())?, HashMap::new());
    builder.clear(nodes[0].size as u32);
    for (node, index) in nodes.iter().zip(0..) {
        if let Some(split) = node.split {
            let rule = new_rule(split, old_codes[split.var()], builder, &mut tables)?;
            let sizes = [0, 1].map(|side| nodes[node.left + side].size as u32);
            let missing_left = split.goes_left::<false>(f64::NAN);
            builder.nodes[index as usize].value = split.threshold().unwrap_or(0.0);
            builder.split(index, split.var() as u32, rule, missing_left, sizes);
            continue;
        }
        if tree.task == Task::Survival {
            tree.visit_exits(node.link, |exit| builder.entries.push(exit.into()))?;
        } else if tree.task.classes().is_some() {
            tree.each_output(node.link, |class, share| {
                builder.entries.extend((share < 1.0).then_some((class as u32, share * node.size)));
            })?;
        }
        if tree.mass_bytes > 0 {
            builder.masses.push(tree.mass(node.link)? as f32);
        }
        builder.end_in_leaf(index, node.value);
    }
    builder.pack(tree.task)
}

/// `tables` has the new place of each table of ranks that has been met.
fn new_rule(
    split: Split,
    old_codes: &[u32],
    builder: &mut TreeBuilder,
    tables: &mut HashMap<usize, u32>,
) -> Result<Rule> {
    if split.threshold().is_some() {
        return Ok(Rule::AtMost);
    }
    let (&unknown, known) = old_codes.split_last().ok_or(Error::Damaged)?;
    if split.head & kind::ANY == kind::RANKED {
        let old = ranked_table(split.tree, split.payload);
        let rank = |&code: &u32| old.get(code as usize - 1).map_or(0, |&r| u16::from_le_bytes(r));
        let table = *tables
            .entry(old.len())
            .or_insert_with(|| builder.rank_table(old_codes.iter().map(rank)));
        return Ok(Rule::Ranked { table, cut: split.payload as u16 });
    }
    let goes_left = |code: u32| split.goes_left::<false>(f64::from(code));
    let listed_left = !goes_left(unknown);
    let listed = known.iter().zip(0..).filter(|entry| goes_left(*entry.0) == listed_left);
    Ok(builder.level_rule(listed.map(|entry| entry.1), listed_left))
}
