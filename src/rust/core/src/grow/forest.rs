//! Grows a range of a forest's trees. Each depends on the seed and its own index alone.

use super::SplitRule;
use super::memory_estimate::MemoryEstimate;
use super::rounding::ThresholdRounder;
use super::tree::{Grown, Growth, Training, TreeGrower, tree_grower};
use crate::data::{Ranks, Records, SparseKeys, Synthetic};
use crate::importance::{Permuted, Permuter, Trial, Wanted};
use crate::memory_budget::run_within_memory;
use crate::model::Tree;
use crate::node::RowOrder;
use crate::random::{Rng, stream};
use crate::sample::{OutOfBag, Sampler};
use crate::scratch::ScratchPool;
use crate::{Monitor, Response, Result, Table, ensure_memory};
use ndarray::ArrayViewMut2;
use rayon::prelude::*;
use std::ops::Range;

/// A sample can give a classification tree nothing to split, and is then drawn again.
const MOST_SAMPLES: usize = 20;
/// Bounds the local importances that wait to be added in tree order.
const LOCAL_ROWS_PER_BATCH: usize = 1 << 20;
/// Small trees are handed to threads several at a time.
const ROWS_PER_TASK: usize = 1 << 10;

pub struct Plan {
    pub seed: u64,
    pub trees: Range<usize>,
    pub growth: Growth,
    pub sampler: Sampler,
    /// Each tree sets the rows against as many synthetic ones. The response and sampler cover both.
    pub unsupervised: bool,
    /// The permutations for importance in each tree; 0 for none.
    pub permutations: usize,
}

/// The caller's storage for results about the table's rows.
pub struct OutputBuffers<'a> {
    /// In the layout of [`OutOfBag`].
    pub out_of_bag: &'a mut [u8],
    /// Each row's draws, tree after tree; empty if they are not wanted.
    pub in_bag: &'a mut [i32],
    /// Whether results are to have leaf_ids.
    pub leaf_ids: bool,
    /// Variables by rows: the total increase in loss.
    pub local: Option<ArrayViewMut2<'a, f64>>,
}

pub struct TreeResult {
    pub tree: Grown,
    /// For each of the tree's `gains`: the increase in loss in each class, then overall.
    pub increases: Vec<f64>,
    /// With permutations: the leaf of each out-of-bag row.
    pub leaf_ids: Vec<i32>,
}

struct Worker<'a> {
    grower: Box<dyn TreeGrower + 'a>,
    permuter: Permuter,
    counts: Vec<i32>,
    bag: Vec<u8>,
}

/// Also returns a checksum of the table, which tells its rows from others.
pub fn grow(
    table: &Table,
    response: &Response,
    plan: &Plan,
    buffers: OutputBuffers,
    monitor: &Monitor,
) -> Result<(Vec<TreeResult>, u64)> {
    // Synthetic rows are made from packed ranks.
    let nonzero = if plan.unsupervised { None } else { SparseKeys::suit(table) };
    let estimate = MemoryEstimate::new(table, plan, nonzero);
    let count_bytes = |thread_count| estimate.count_workspace_bytes(thread_count);
    run_within_memory(estimate.shared_bytes, count_bytes, || {
        let work_bytes = count_bytes(rayon::current_num_threads());
        grow_trees(table, response, plan, buffers, nonzero, work_bytes, monitor)
    })
}

fn grow_trees(
    table: &Table,
    response: &Response,
    plan: &Plan,
    mut buffers: OutputBuffers,
    nonzero: Option<usize>,
    work_bytes: f64,
    monitor: &Monitor,
) -> Result<(Vec<TreeResult>, u64)> {
    let (rows, threads) = (table.rows(), rayon::current_num_threads());
    monitor.announce(plan.trees.len());

    let mut order: Vec<u32> = (0..rows as u32 * (1 + u32::from(plan.unsupervised))).collect();
    order.par_sort_by_key(|&row| response.sort_key(row as usize));
    let to_scale = plan.growth.rule != SplitRule::Best;
    let ranks = match nonzero {
        Some(_) => Ranks::sparse(table, &order, to_scale, monitor)?,
        None => Ranks::new(table, plan.growth.candidates.per_node(), to_scale, monitor)?,
    };
    let keys = order.iter().map(|&row| response.sort_key(row as usize) as i32).collect();
    let order = RowOrder { rows: order, keys };
    let rounder = &ThresholdRounder::new(table, &ranks);
    let data = Training { table, ranks: &ranks, rounder, response, order: &order, monitor };
    let records = (plan.permutations > 0 && !plan.unsupervised)
        .then(|| Records::new(table.clone()))
        .transpose()?;
    let workers = ScratchPool::new();
    let wanted = Wanted { local: buffers.local.is_some(), leaf_ids: buffers.leaf_ids };
    buffers.local.iter_mut().for_each(|local| local.par_map_inplace(|total| *total = 0.0));

    let grow_one = |(index, bag, in_bag): (usize, &mut [u8], &mut [i32])| {
        let (tree, permuted) = workers.with(
            || Worker::new(data, plan),
            |worker| {
                let grown = worker.grow(data, records.as_ref(), plan, index, wanted);
                bag.copy_from_slice(&worker.bag[..bag.len()]);
                in_bag.copy_from_slice(&worker.counts[..in_bag.len()]);
                grown
            },
        )?;
        if index == plan.trees.start {
            // The first tree tells the forest's size. Results are copied as they are handed over.
            let bytes = 2 * tree.bytes.len()
                + 4 * size_of_val(&permuted.increases[..])
                + size_of_val(&permuted.leaf_ids[..]);
            let total_bytes = bytes as f64 * plan.trees.len() as f64;
            // The workspaces are allocated by now, and are freed before the copy is made.
            ensure_memory(total_bytes - work_bytes.min(total_bytes / 2.0))?;
        }
        monitor.advance(1).map(|()| (tree, permuted))
    };

    let mut columns = buffers.in_bag.chunks_mut(rows);
    let bags = buffers.out_of_bag.chunks_mut(rows.div_ceil(8));
    let mut jobs = plan
        .trees
        .clone()
        .zip(bags)
        .map(|(index, bag)| (index, bag, columns.next().unwrap_or_default()));
    let batch =
        if wanted.local { (LOCAL_ROWS_PER_BATCH / rows).max(2 * threads) } else { usize::MAX };
    let mut results: Vec<TreeResult> = Vec::with_capacity(plan.trees.len());
    while results.len() < plan.trees.len() {
        let jobs: Vec<_> = jobs.by_ref().take(batch).collect();
        let grown = jobs.into_par_iter().with_max_len(ROWS_PER_TASK / rows + 1).map(grow_one);
        let grown: Vec<(Grown, Permuted)> = grown.collect::<Result<_>>()?;
        if let Some(local) = &mut buffers.local {
            Permuted::add_local(grown.iter().map(|both| &both.1), local.view_mut());
        }
        results.extend(grown.into_iter().map(|(tree, Permuted { increases, leaf_ids, .. })| {
            TreeResult { tree, increases, leaf_ids }
        }));
    }
    Ok((results, ranks.checksum))
}

impl<'a> Worker<'a> {
    fn new(data: Training<'a>, plan: &'a Plan) -> Self {
        Self {
            grower: tree_grower(data, &plan.growth, plan.sampler.most_rows()),
            permuter: Permuter::default(),
            counts: vec![0; data.order.rows.len()],
            bag: vec![0; data.order.rows.len().div_ceil(8)],
        }
    }

    fn grow(
        &mut self,
        data: Training,
        records: Option<&Records>,
        plan: &Plan,
        index: usize,
        wanted: Wanted,
    ) -> Result<(Grown, Permuted)> {
        let rng = &mut stream(plan.seed, index);
        let synthetic = plan.unsupervised.then(|| Synthetic::draw(data.table, data.ranks, rng));
        let own = synthetic.as_ref().map(|drawn| (drawn.table(data.table), &drawn.ranks));
        let data = own.as_ref().map_or(data, |(table, ranks)| Training { table, ranks, ..data });
        let grown = self.grow_past_root(data, plan, rng)?;
        if plan.permutations == 0 {
            return Ok((grown, Permuted::default()));
        }
        let own_records =
            plan.unsupervised.then(|| Records::new(data.table.clone())).transpose()?;
        let trial = Trial {
            tree: Tree::new(&grown.bytes, data.response.task())?,
            bag: OutOfBag::new(&self.bag, self.counts.len(), 1)?,
            gains: &grown.gains,
            records: own_records.as_ref().or(records).expect("importance has records"),
            response: data.response,
            permutations: plan.permutations,
        };
        let permuted = self.permuter.run(&trial, wanted, rng, data.monitor)?;
        Ok((grown, permuted))
    }

    fn grow_past_root(&mut self, data: Training, plan: &Plan, rng: &mut Rng) -> Result<Grown> {
        let redraws = data.response.task().classes().is_some() && plan.growth.max_leaves != Some(1);
        let mut samples = 0;
        loop {
            plan.sampler.draw(rng, &mut self.counts);
            OutOfBag::pack(&self.counts, &mut self.bag);
            // A row of zero weight is not out of bag if its group is drawn, but no node holds it.
            let weights = self.counts.iter_mut().zip(data.response.row_weights().as_slice());
            weights.for_each(|(count, &weight)| *count *= i32::from(weight > 0.0));
            let grown = self.grower.grow(data, &self.counts, rng)?;
            samples += 1;
            if !grown.gains.is_empty() || !redraws || samples == MOST_SAMPLES {
                return Ok(grown);
            }
        }
    }
}
