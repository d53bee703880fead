//! Quantiles, and the training rows in each leaf that they come from.

use crate::allocate::list;
use crate::inputs::Fields;
use crate::outputs::{Output, copy_of};
use crate::session::answer;
use extendr_api::prelude::*;
use rayon::prelude::*;
use rforest_core::explain::{LeafRows, Quantiles};
use rforest_core::{Error, Result, ensure_memory};

/// Up to so many leaves are read on R's own thread.
const BRIEF_LEAVES: usize = 1 << 12;

/// The field `leaf_rows`: a list with an integer vector for each tree.
fn read_leaf_rows(request: &Fields) -> Result<Vec<&[u32]>> {
    Ok(request.vectors::<i32>("leaf_rows")?.into_iter().map(bytemuck::cast_slice).collect())
}

/// `leaves` has each row's leaf number in each tree, and `order` the rows from 0 by response.
#[extendr]
fn engine_leaf_rows(forest: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (forest, order) = (forest.forest()?, request.indices("order")?);
        let (numbers, weights) =
            (request.vector("leaves")?, request.optional("weights", Fields::vector)?);
        if order.is_empty() || numbers.len() != order.len() * forest.trees() {
            return Err(Error::Damaged.into());
        }
        let count =
            |index| Ok(LeafRows::words(forest.tree(index)?, order.len(), weights.is_some()));
        let counts: Vec<usize> = (0..forest.trees()).map(count).collect::<Result<_>>()?;
        ensure_memory(4.0 * counts.iter().sum::<usize>() as f64)?;
        let mut trees: Vec<Output<i32>> =
            counts.into_iter().map(Output::vector).collect::<Result<_>>()?;
        let places: Vec<&mut [i32]> = trees.iter_mut().map(Output::cells).collect();
        session.run(|monitor| {
            let jobs = places.into_par_iter().zip(numbers.par_chunks(order.len())).enumerate();
            jobs.try_for_each(|(index, (words, numbers))| {
                monitor.check()?;
                let words = bytemuck::cast_slice_mut(words);
                LeafRows::write(forest.tree(index)?, numbers, (order, weights), words)
            })
        })?;
        Ok(list(trees.into_iter().map(|words| Ok(words.into())))?)
    })
}

/// The `leaf_rows` of trees that have been packed again as `forest`.
#[extendr]
fn engine_move_leaf_rows(forest: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |_| {
        let (forest, old) = (forest.forest()?, read_leaf_rows(&request)?);
        Ok(list((0..forest.trees()).zip(old).map(|(index, old)| {
            copy_of::<i32>(bytemuck::cast_slice(&LeafRows::moved(forest.tree(index)?, old)?))
        }))?)
    })
}

/// With `out_of_bag` in `request`, it also has `order` and `groups`, and `data` is not read.
#[extendr]
fn engine_quantiles(forest: Fields, data: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (forest, leaf_rows) = (forest.forest()?, read_leaf_rows(&request)?);
        let (responses, probabilities) =
            (request.vector("responses")?, request.vector("quantiles")?);
        let quantiles = Quantiles::new(&forest, &leaf_rows, responses, probabilities)?;
        let rows = data.count("rows")?;
        let mut values = Output::matrix(rows, probabilities.len())?;
        let out = values.view();
        if let Some(bags) = request.bags(responses.len(), forest.trees())? {
            let (order, groups) =
                (request.indices("order")?, request.optional("groups", Fields::indices)?);
            (order.len() == responses.len()).ok_or(Error::Damaged)?;
            session.run(|monitor| quantiles.out_of_bag(bags, (order, groups), out, monitor))?;
        } else {
            let (table, brief) =
                (data.table()?, rows * forest.trees() * probabilities.len() <= BRIEF_LEAVES);
            session.run_sized(brief, |monitor| quantiles.predict(&table, out, monitor))?;
        }
        Ok(values.into())
    })
}

/// A row for each training row: the levels between which its response is its out-of-bag quantile.
#[extendr]
fn engine_quantile_levels(forest: Fields, request: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let (forest, leaf_rows) = (forest.forest()?, read_leaf_rows(&request)?);
        let (responses, order) = (request.vector("responses")?, request.indices("order")?);
        let quantiles = Quantiles::new(&forest, &leaf_rows, responses, &[])?;
        let bags = request.bags(responses.len(), forest.trees())?.ok_or(Error::Damaged)?;
        let groups = request.optional("groups", Fields::indices)?;
        (order.len() == responses.len()).ok_or(Error::Damaged)?;
        session.fill((order.len(), 2), |out, monitor| {
            quantiles.fill_out_of_bag_levels(bags, (order, groups), out, monitor)
        })
    })
}

extendr_module! {
    mod quantiles;
    fn engine_leaf_rows;
    fn engine_move_leaf_rows;
    fn engine_quantiles;
    fn engine_quantile_levels;
}
