//! Proximities, and what is worked out from them.

use crate::allocate::list;
use crate::inputs::Fields;
use crate::outputs::{Output, copy_of};
use crate::session::answer;
use extendr_api::prelude::*;
use ndarray::ArrayView2;
use rforest_core::explain::{self, ScoringTrees};
use rforest_core::{Error, Result};

/// The proximity of the first `first` rows of `leaves` to all of them.
#[extendr]
fn engine_proximity(request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let leaves = request.matrix("leaves")?;
        let bags = request.bags(leaves.nrows(), leaves.ncols())?;
        session.fill((request.count("first")?, leaves.nrows()), |out, monitor| {
            explain::proximity(leaves, bags, out, monitor)
        })
    })
}

#[extendr]
fn engine_nearest_rows(request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let proximity = request.matrix("proximity")?;
        session.fill((request.count("count")?, proximity.ncols()), |out, monitor| {
            explain::nearest_rows(proximity, out, monitor)
        })
    })
}

#[extendr]
fn engine_impute(data: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (table, leaves) = (data.table()?, request.matrix("leaves")?);
        let bags = request.bags(leaves.nrows(), leaves.ncols())?;
        let filled = session.run(|monitor| explain::impute(&table, leaves, bags, monitor))?;
        Ok(list(filled.iter().map(|column| copy_of(column)))?)
    })
}

/// The fields `proximity` and `ntree`, and any `out_of_bag` or else `oob_times`.
fn read_proximity(forest: &Fields) -> Result<(ArrayView2<'_, f64>, usize, ScoringTrees<'_>)> {
    let (matrix, trees) = (forest.matrix("proximity")?, forest.count("ntree")?);
    let bags = forest.bags(matrix.nrows().max(matrix.ncols()), trees)?.map(ScoringTrees::OutOfBag);
    let times = forest.optional("oob_times", Fields::vector)?.map(ScoringTrees::Expected);
    Ok((matrix, trees, bags.or(times).unwrap_or(ScoringTrees::All)))
}

#[extendr]
fn engine_join_proximities(forests: List, session: Fields) -> Robj {
    answer(&session, |session| {
        let fields =
            forests.values().map(|forest| Fields::try_from(forest).or(Err(Error::Damaged)));
        let fields: Vec<Fields> = fields.collect::<Result<_>>()?;
        let forests: Vec<_> = fields.iter().map(read_proximity).collect::<Result<_>>()?;
        session.fill(forests[0].0.dim(), |out, monitor| {
            explain::join_proximities(&forests, out, monitor)
        })
    })
}

#[extendr]
fn engine_squared_proximity(request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (proximity, classes) = (request.matrix("proximity")?, request.indices("classes")?);
        let mut sums = Output::vector(classes.len())?;
        let out = sums.cells();
        session.run(|monitor| explain::squared_proximity(proximity, classes, out, monitor))?;
        Ok(sums.into())
    })
}

extendr_module! {
    mod proximity;
    fn engine_proximity;
    fn engine_nearest_rows;
    fn engine_impute;
    fn engine_join_proximities;
    fn engine_squared_proximity;
}
