//! Growing trees.

use crate::allocate::named_list;
use crate::inputs::Fields;
use crate::outputs::{Output, Words, copy_of, join_bytes, join_trees, or_null};
use crate::session::answer;
use crate::tally::Tally;
use extendr_api::prelude::*;
use rforest_core::grow::{Growth, OutputBuffers, Plan, SplitRule, TreeResult, grow};
use rforest_core::importance::{total_importance, write_importance};
use rforest_core::sample::{Candidates, OutOfBag, Sampler};
use rforest_core::{Forest, Response, Result};

fn read_growth(plan: &Fields) -> Result<Growth> {
    let candidates = Candidates {
        mtry: plan.count("mtry")?,
        always: plan.optional("always", Fields::indices)?.unwrap_or(&[]).to_vec(),
        weights: plan.optional("split_weights", Fields::vector)?.unwrap_or(&[]).to_vec(),
        skip_constant: plan.flag("skip_constant")?,
    };
    let max_depth = plan.optional("max_depth", Fields::count)?;
    Ok(Growth {
        candidates,
        rule: plan
            .optional("random_splits", Fields::count)?
            .map_or(SplitRule::Best, SplitRule::Random),
        node_size: plan.count("nodesize")?,
        max_leaves: plan.optional("maxnodes", Fields::count)?,
        max_depth: max_depth.map_or(u32::MAX, |depth| depth as u32),
        min_bucket: plan.count("min_bucket")? as u32,
        probability: plan.flag("probability")?,
        stores_masses: plan.flag("weighted")?,
        max_subset_levels: plan.count("max_subset_levels")?,
    })
}

/// The `units` are rows, or else the `groups`.
fn read_sampler(plan: &Fields) -> Result<Sampler> {
    let draws: Vec<usize> =
        plan.vector::<f64>("draws")?.iter().map(|&draws| draws as usize).collect();
    let (strata, weights) =
        (plan.optional("strata", Fields::indices)?, plan.optional("weights", Fields::vector)?);
    let sampler =
        Sampler::new(plan.count("units")?, &draws, strata, weights, plan.flag("replace")?);
    Ok(sampler.of_groups(plan.optional("groups", Fields::indices)?.unwrap_or(&[])))
}

/// For each use of a variable by a tree: the variable from 0, and a column of importance sums.
fn importance_sums(trees: &[TreeResult], height: usize) -> Result<(Robj, Robj)> {
    let gains = trees.iter().flat_map(|result| &result.tree.gains);
    let vars: Vec<i32> = gains.map(|gain| gain.0 as i32).collect();
    let mut sums = Output::matrix(height, vars.len())?;
    let mut rest = sums.cells();
    for TreeResult { tree, increases, .. } in trees {
        let columns = rest.split_off_mut(..height * tree.gains.len()).expect("the lengths add up");
        write_importance(&tree.gains, increases, columns);
    }
    Ok((copy_of(&vars)?, sums.into()))
}

/// Unless `scoring` is empty, the trees are also tallied out of bag, as `oob`.
#[extendr]
fn engine_grow(data: Fields, settings: Fields, scoring: Fields, session: Fields) -> Robj {
    answer(&session, |session| {
        let table = data.table()?;
        let plan = Plan {
            seed: settings.seed()?,
            trees: settings.count("from")?..settings.count("to")?,
            growth: read_growth(&settings)?,
            sampler: read_sampler(&settings)?,
            unsupervised: settings.flag("unsupervised")?,
            permutations: settings.count("permutations")?,
        };
        let (rows, vars, count) = (table.rows(), table.width(), plan.trees.len());
        let weights = settings.optional("class_weights", Fields::vector)?;
        let mut response =
            settings.response(rows << usize::from(plan.unsupervised), &settings, weights)?;
        if let Response::Survival(lifetimes) = response {
            let sizes = settings.optional("row_sizes", Fields::vector)?.unwrap_or(&[]);
            response = Response::Survival(lifetimes.with_sizes(sizes)?);
        }
        let (permutes, scores) = (plan.permutations > 0, !scoring.is_empty());
        let as_bytes = settings.get("leaf_ids").as_str() == Some("bytes");
        let keep_ids = as_bytes || settings.flag("leaf_ids")?;
        let mut out_of_bag = Output::vector(rows.div_ceil(8) * count)?;
        let mut in_bag =
            settings.flag("inbag")?.then(|| Output::matrix(rows, count)).transpose()?;
        let mut local = settings.flag("local")?.then(|| Output::matrix(vars, rows)).transpose()?;
        let buffers = OutputBuffers {
            out_of_bag: out_of_bag.cells(),
            in_bag: in_bag.as_mut().map(Output::cells).unwrap_or_default(),
            leaf_ids: scores || keep_ids,
            local: local.as_mut().map(Output::view),
        };
        let (grown, checksum) =
            session.run(|monitor| grow(&table, &response, &plan, buffers, monitor))?;

        let height = 1 + 2 * usize::from(permutes) * (response.task().outputs() + 1);
        let (used, importance) = importance_sums(&grown, height)?;
        let (trees, found): (_, Vec<_>) =
            grown.into_iter().map(|result| (result.tree.bytes, result.leaf_ids)).unzip();
        let (mut nodes, mut ends) = join_trees(trees, session)?;
        let trees =
            Forest::new(nodes.cells(), ends.cells(), response.task(), settings.number("unit")?)
                .with_masses(plan.growth.stores_masses);
        let bags = OutOfBag::new(out_of_bag.cells(), rows, count)?;
        // Importance has found the leaves of the out-of-bag rows on its way.
        let mut known = permutes.then(|| found.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let mut leaf_ids = keep_ids.then(|| Words::new(bags.total(rows), as_bytes)).transpose()?;
        if let Some(ids) = leaf_ids.as_mut().map(Words::cells) {
            match &known {
                Some(known) => {
                    let own = known
                        .iter()
                        .zip(0..)
                        .flat_map(|(ids, tree)| &ids[..bags.count_within(tree, 0..rows)]);
                    ids.iter_mut().zip(own).for_each(|(id, own)| *id = *own);
                }
                None => {
                    session.run(|monitor| trees.out_of_bag_leaves(&table, bags, ids, monitor))?
                }
            }
            known = Some(bags.by_tree(rows, ids)?);
        }
        let tally = Tally { trees, model: &settings, bags: Some(bags), leaf_ids: known.as_deref() };
        let oob = scores.then(|| tally.run(&table, &scoring, session)).transpose()?;
        Ok(named_list([
            ("nodes", nodes.into()),
            ("ends", ends.into()),
            ("out_of_bag", out_of_bag.into()),
            ("leaf_ids", or_null(leaf_ids)),
            ("inbag", or_null(in_bag)),
            ("local", or_null(local)),
            ("oob", or_null(oob)),
            ("vars", used),
            ("importance", importance),
            ("checksum", copy_of(&checksum.to_le_bytes())?),
        ])?)
    })
}

/// The totals of the columns of `importance`, with a row for each of `count` variables.
#[extendr]
fn engine_total_importance(trees: Fields, session: Fields) -> Robj {
    answer(&session, |_| {
        let sums = trees.matrix("importance")?;
        let mut totals = Output::matrix(trees.count("count")?, sums.nrows())?;
        total_importance(trees.indices("vars")?, sums, totals.view())?;
        Ok(totals.into())
    })
}

/// The raw vectors in `parts`, end to end. R's `c()` would copy them a byte at a time.
#[extendr]
fn engine_join_bytes(request: Fields, session: Fields) -> Robj {
    answer(&session, |session| Ok(join_bytes(request.vectors::<u8>("parts")?, session)?.into()))
}

extendr_module! {
    mod fit;
    fn engine_grow;
    fn engine_join_bytes;
    fn engine_total_importance;
}
