//! Standard errors, partial dependence, Shapley values and shuffle importance.

use crate::allocate::named_list;
use crate::inputs::Fields;
use crate::outputs::{Output, copy_of, matrix_of};
use crate::session::answer;
use extendr_api::prelude::*;
use ndarray::{ArrayViewMut3, ShapeBuilder};
use rforest_core::Error;
use rforest_core::explain::{self, FitSettings, Grid, Refusal, Sampling, StandardErrors};
use rforest_core::importance::{Shuffle, shuffled_losses};

/// A list with `values`, which is rows by outputs, or else `required_trees`, which is infinite if
/// no number of trees is enough. `units` count from 0.
#[extendr]
fn engine_standard_errors(forest: Fields, data: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (forest, table) = (forest.forest()?, data.table()?);
        let sampling = Sampling {
            oob_mask: request
                .bags(request.count("rows")?, forest.trees())?
                .ok_or(Error::Damaged)?,
            units: request.indices("units")?,
        };
        let settings = FitSettings {
            mtry: request.count("mtry")?,
            replace: request.flag("replace")?,
            random_thresholds: request.flag("random_thresholds")?,
            observations_per_mass: request.number("observations_per_mass")?,
        };
        let errors = session
            .run(|monitor| StandardErrors::new(&forest, sampling, settings, &table, monitor))?;
        let shape = (table.rows(), forest.task.outputs());
        let field = match errors {
            Ok(errors) => {
                ("values", session.fill(shape, |out, monitor| errors.fill(&table, out, monitor))?)
            }
            Err(Refusal::TooFewTrees { required }) => {
                ("required_trees", copy_of(&[required as f64])?)
            }
            Err(Refusal::AlwaysInBag) => ("required_trees", copy_of(&[f64::INFINITY])?),
        };
        Ok(named_list([field])?)
    })
}

fn read_grid(grid: &Fields) -> rforest_core::Result<Grid<'_>> {
    Ok(Grid { var: grid.count("var")? - 1, points: grid.vector("points")? })
}

/// Points by outputs; or with a `class`, its centred log share at each point.
#[extendr]
fn engine_partial(forest: Fields, data: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (forest, table) = (forest.forest()?, data.table()?);
        let grid = (read_grid(&request)?, request.vector("weights")?);
        Ok(match request.optional("class", Fields::count)? {
            Some(class) => copy_of(&session.run(|monitor| {
                explain::mean_log_shares(&forest, &table, grid, class - 1, monitor)
            })?)?,
            None => matrix_of(
                &session.run(|monitor| explain::mean_curves(&forest, &table, grid, monitor))?,
            )?,
        })
    })
}

/// The cells of an array of rows by points by outputs.
#[extendr]
fn engine_row_curves(forest: Fields, data: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (forest, table, grid) = (forest.forest()?, data.table()?, read_grid(&request)?);
        let shape = (table.rows(), grid.points.len(), forest.task.outputs());
        session.fill((shape.0, shape.1 * shape.2), |out, monitor| {
            let out =
                out.into_shape_with_order((shape, ndarray::Order::F)).expect("the sizes agree");
            explain::row_curves(&forest, &table, grid, out, monitor)
        })
    })
}

#[extendr]
fn engine_shap(forest: Fields, data: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (forest, table) = (forest.forest()?, data.table()?);
        let shape = (table.rows(), table.width(), forest.task.outputs());
        let mut values = Output::vector(shape.0 * shape.1 * shape.2)?;
        let out = ArrayViewMut3::from_shape(shape.f(), values.cells())
            .expect("the vector has this shape");
        let baseline = session.run(|monitor| explain::shap(&forest, &table, out, monitor))?;
        Ok(named_list([("values", values.into()), ("baseline", copy_of(&baseline)?)])?)
    })
}

#[extendr]
fn engine_shuffle(forest: Fields, data: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (trees, table) = (forest.forest()?, data.table()?);
        let shuffle = Shuffle {
            order: request.indices("order")?,
            response: &request.response(table.rows(), &forest, None)?,
            bags: request.bags(table.rows(), trees.trees())?,
            argmax: (request.flag("brier") != Ok(true)).then_some(forest.argmax()?),
        };
        Ok(copy_of(&session.run(|monitor| shuffled_losses(&trees, &table, &shuffle, monitor))?)?)
    })
}

extendr_module! {
    mod explain;
    fn engine_standard_errors;
    fn engine_partial;
    fn engine_row_curves;
    fn engine_shap;
    fn engine_shuffle;
}
