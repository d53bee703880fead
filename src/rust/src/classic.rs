//! Forests to and from randomForest's arrays.

use crate::allocate::named_list;
use crate::inputs::Fields;
use crate::outputs::{Output, join_trees};
use crate::session::answer;
use extendr_api::prelude::*;
use rforest_core::compat::classic::{self, Field};

#[extendr]
fn engine_tree_sizes(forest: Fields, session: Fields) -> Robj {
    answer(&session, |_| {
        let forest = forest.forest()?;
        let sizes =
            (0..forest.trees()).map(|index| forest.tree(index).map(|tree| tree.nodes() as i32));
        Ok(Output::from_values(sizes.collect::<rforest_core::Result<Vec<i32>>>()?.into_iter())?
            .into())
    })
}

/// `field` counts from 1 through the left child, the variable, the split point and the prediction.
#[extendr]
fn engine_export(forest: Fields, field: i32, session: Fields) -> Robj {
    answer(&session, |session| {
        let (levels, forest) = (forest.indices("ncat")?, forest.forest()?);
        let field = [Field::LeftChild, Field::Var, Field::SplitPoint, Field::Prediction]
            [field as usize - 1];
        session.fill((forest.most_nodes()?, forest.trees()), |out, monitor| {
            classic::export(&forest, levels, field, out, monitor)
        })
    })
}

#[extendr]
fn engine_count_splits(forest: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (vars, forest) = (forest.indices("ncat")?.len(), forest.forest()?);
        session.fill((vars, forest.trees()), |out, monitor| {
            classic::count_splits(&forest, out, monitor)
        })
    })
}

#[extendr]
fn engine_import(old: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let arrays =
            [old.matrix("left")?, old.matrix("var")?, old.matrix("point")?, old.matrix("value")?];
        let (levels, task) = (old.indices("ncat")?, old.task()?);
        let (nodes, ends) = join_trees(
            session.run(|monitor| classic::import(arrays, levels, task, monitor))?,
            session,
        )?;
        Ok(named_list([("nodes", nodes.into()), ("ends", ends.into())])?)
    })
}

extendr_module! {
    mod classic;
    fn engine_tree_sizes;
    fn engine_export;
    fn engine_count_splits;
    fn engine_import;
}
