//! Looking inside trees, and rewriting them.

use crate::allocate::named_list;
use crate::inputs::Fields;
use crate::outputs::{Output, copy_of, join_trees, matrix_of};
use crate::session::{Outcome, Session, answer};
use extendr_api::prelude::*;
use rforest_core::explain::NodeTable;
use rforest_core::model::recode;
use rforest_core::{Forest, Monitor, Result};

/// `tree` counts from 1.
#[extendr]
fn engine_nodes(forest: Fields, tree: i32, session: Fields) -> Robj {
    answer(&session, |_| {
        let nodes =
            NodeTable::new(forest.forest()?.tree(tree as usize - 1)?, forest.indices("ncat")?)?;
        Ok(named_list([
            ("left", copy_of(&nodes.left)?),
            ("var", copy_of(&nodes.var)?),
            ("threshold", copy_of(&nodes.threshold)?),
            ("levels", copy_of(&nodes.levels)?),
            ("level_counts", copy_of(&nodes.level_counts)?),
            ("missing_left", copy_of(&nodes.missing_left)?),
            ("size", copy_of(&nodes.size)?),
            ("value", copy_of(&nodes.value)?),
            ("outputs", matrix_of(&nodes.outputs)?),
        ])?)
    })
}

/// `old_codes` is a list with an integer vector for each variable.
#[extendr]
fn engine_recode(forest: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let codes = request.vectors::<i32>("old_codes")?;
        let old_codes: Vec<&[u32]> = codes.into_iter().map(bytemuck::cast_slice).collect();
        let forest = forest.forest()?;
        let (nodes, ends) =
            join_trees(session.run(|monitor| recode(&forest, &old_codes, monitor))?, session)?;
        Ok(named_list([("nodes", nodes.into()), ("ends", ends.into())])?)
    })
}

/// The forest's `nodes`, with each event time numbered as in `new_times`, from 1.
#[extendr]
fn engine_renumber_times(forest: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let new_times = request.indices("new_times")?;
        edit_nodes(&forest, session, |trees, bytes, monitor| {
            trees.renumber_times(new_times, bytes, monitor)
        })
    })
}

/// The `nodes` of a survival forest of format 3, with risks that keep their order under ties.
#[extendr]
fn engine_migrate_risks(forest: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let time_count = forest.vector::<f64>("times")?.len() as u32;
        edit_nodes(&forest, session, |trees, bytes, monitor| {
            trees.migrate_risks(time_count, bytes, monitor)
        })
    })
}

/// Returns a copy of the forest's `nodes` after `edit` has changed it.
fn edit_nodes(
    forest: &Fields,
    session: &Session,
    edit: impl FnOnce(&Forest, &mut [u8], &Monitor) -> Result<()> + Send,
) -> Outcome<Robj> {
    let trees = forest.forest()?;
    let mut nodes = Output::from_values(trees.bytes.iter().copied())?;
    let bytes = nodes.cells();
    session.run(|monitor| edit(&trees, bytes, monitor))?;
    Ok(nodes.into())
}

extendr_module! {
    mod trees;
    fn engine_nodes;
    fn engine_recode;
    fn engine_renumber_times;
    fn engine_migrate_risks;
}
