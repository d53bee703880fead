//! Sending rows through a forest.

use crate::inputs::Fields;
use crate::session::answer;
use crate::tally::{Tally, with_totals};
use extendr_api::prelude::*;
use rforest_core::Error;
use rforest_core::predict::{CurveQuery, CurveRows};

/// Out of bag when `scoring` has `out_of_bag`, and then it may know the `leaf_ids` too.
#[extendr]
fn engine_tally(forest: Fields, data: Fields, scoring: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (table, trees) = (data.table()?, forest.forest()?);
        let bags = scoring.bags(table.rows(), trees.trees())?;
        let known = bags.zip(scoring.optional("leaf_ids", Fields::words)?);
        let known = known.map(|(bags, ids)| bags.by_tree(table.rows(), ids)).transpose()?;
        Tally { trees, model: &forest, bags, leaf_ids: known.as_deref() }
            .run(&table, &scoring, session)
    })
}

/// The winners and losses of the `sums` and `counts` in `scoring`, with no further trees.
#[extendr]
fn engine_score(model: Fields, scoring: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let argmax = model.argmax()?;
        with_totals(scoring.indices("counts")?.len(), &model, &scoring, |mut totals, response| {
            session.run(|_| totals.score(response, argmax))
        })
    })
}

/// `query` counts from 1 through the hazard, survival, the median and the restricted mean. With
/// `out_of_bag` and `leaf_ids` in `request`, only the `rows` of `data` are read.
#[extendr]
fn engine_hazards(forest: Fields, data: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (trees, times, at) = (forest.forest()?, forest.vector("times")?, request.vector("at")?);
        let query = [
            CurveQuery::Hazard(at),
            CurveQuery::Survival(at),
            CurveQuery::Median,
            CurveQuery::RestrictedMean(at),
        ][request.count("query")? - 1];
        let count = data.count("rows")?;
        let (table, ids);
        let rows = match request.bags(count, trees.trees())? {
            Some(bags) => {
                ids = bags.by_tree(count, request.vector("leaf_ids")?)?;
                (ids.len() == trees.trees())
                    .then_some(CurveRows::OutOfBag(bags, &ids))
                    .ok_or(Error::Damaged)?
            }
            None => {
                table = data.table()?;
                CurveRows::New(&table)
            }
        };
        session.fill((count, at.len()), |out, monitor| {
            trees.predict_curves(rows, (times, query), out, monitor)
        })
    })
}

#[extendr]
fn engine_leaf_numbers(forest: Fields, data: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (table, forest) = (data.table()?, forest.forest()?);
        session.fill((table.rows(), forest.trees()), |out, monitor| {
            forest.leaf_numbers(&table, out, monitor)
        })
    })
}

#[extendr]
fn engine_leaf_values(forest: Fields, data: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (table, forest) = (data.table()?, forest.forest()?);
        session.fill((table.rows(), forest.trees()), |out, monitor| {
            forest.leaf_values(&table, out, monitor)
        })
    })
}

/// The cells of an array of rows by classes by trees.
#[extendr]
fn engine_leaf_probabilities(forest: Fields, data: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (table, forest) = (data.table()?, forest.forest()?);
        let shape = (table.rows(), forest.task.outputs(), forest.trees());
        session.fill((shape.0, shape.1 * shape.2), |out, monitor| {
            let out =
                out.into_shape_with_order((shape, ndarray::Order::F)).expect("the sizes agree");
            forest.fill_leaf_probabilities(&table, out, monitor)
        })
    })
}

extendr_module! {
    mod predict;
    fn engine_tally;
    fn engine_score;
    fn engine_hazards;
    fn engine_leaf_numbers;
    fn engine_leaf_values;
    fn engine_leaf_probabilities;
}
