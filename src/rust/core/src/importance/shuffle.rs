//! The whole forest's loss with one column shuffled at a time.

use crate::data::Records;
use crate::model::Link;
use crate::sample::OutOfBag;
use crate::task::Argmax;
use crate::traverse::{Forks, PLACES};
use crate::{Forest, Monitor, Response, Result, Table, ensure_memory};
use rayon::prelude::*;
use std::ops::Range;

const MOST_BLOCK_ROWS: usize = 4096;
const MOST_BLOCK_SUMS: usize = 1 << 20;

/// In the shuffled column, row `i` takes its value from row `order[i]`.
pub struct Shuffle<'a> {
    pub order: &'a [u32],
    pub response: &'a Response,
    pub bags: Option<OutOfBag<'a>>,
    /// Picks the class that is scored. Without it, the Brier score takes the shares of the votes.
    pub argmax: Option<Argmax<'a>>,
}

/// The weighted mean loss with each variable shuffled, and last with none, over the rows that were scored.
pub fn shuffled_losses(
    forest: &Forest,
    table: &Table,
    shuffle: &Shuffle,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let versions = table.width() + 1;
    let size = (MOST_BLOCK_SUMS / (versions * forest.count_terms())).clamp(1, MOST_BLOCK_ROWS);
    let records = &Records::new(table.clone())?;
    monitor.announce(table.rows() * forest.trees());
    let blocks = (0..table.rows()).into_par_iter().step_by(size).map(|start| {
        Predictions::new(forest, records, shuffle, start..table.rows().min(start + size), monitor)
    });
    if let Some(lifetimes) = shuffle.response.paired() {
        ensure_memory(8.0 * (versions * forest.count_terms()) as f64 * table.rows() as f64)?;
        let blocks: Vec<Predictions> = blocks.collect::<Result<_>>()?;
        let risk_sets = lifetimes.all_risk_sets();
        let loss = |version: usize| {
            let rows = blocks.iter().flat_map(Predictions::each_row);
            let get_risk = |(_, sums, tree_count): (usize, &[f64], f64)| {
                let terms = &sums[version * forest.count_terms()..][..forest.count_terms()];
                terms[0] / terms.get(1).unwrap_or(&tree_count)
            };
            let risks: Vec<f64> = rows.map(get_risk).collect();
            monitor.check().map(|()| 1.0 - risk_sets.concordance(&risks))
        };
        return (0..versions).into_par_iter().map(loss).collect();
    }
    let blocks = blocks.map(|block| Ok(block?.total_losses(table, shuffle)));
    let blocks: Vec<(Vec<f64>, f64)> = blocks.collect::<Result<_>>()?;
    let scored: f64 = blocks.iter().map(|block| block.1).sum();
    Ok((0..versions)
        .map(|version| blocks.iter().map(|block| block.0[version]).sum::<f64>() / scored)
        .collect())
}

/// What a forest predicts for a block of rows, with each variable shuffled and last with none.
struct Predictions {
    rows: Range<usize>,
    /// By row, then variable, then [term](crate::model::Tree::visit_terms).
    sums: Vec<f64>,
    counts: Vec<u32>,
}

impl Predictions {
    fn new(
        forest: &Forest,
        records: &Records,
        shuffle: &Shuffle,
        block: Range<usize>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (vars, term_count) = (records.table.width(), forest.count_terms());
        // At first, a variable has only the change that shuffling it makes.
        let mut sums = vec![0.0; block.len() * (vars + 1) * term_count];
        let (mut counts, scaling) = (vec![0u32; block.len()], forest.get_term_scaling());
        let (mut forks, mut rows, mut donors) = (Forks::default(), Vec::new(), Vec::new());
        let mut own = [Link::default(); PLACES];
        for index in 0..forest.trees() {
            let tree = forest.tree(index)?;
            let mut add = |row: u32, version: usize, leaf: Link, sign: f64| {
                let first = ((row as usize - block.start) * (vars + 1) + version) * term_count;
                tree.visit_terms(leaf, scaling, |term, amount| sums[first + term] += sign * amount)
            };
            OutOfBag::list(shuffle.bags, index, block.clone(), &mut rows);
            rows.iter_mut().for_each(|row| *row += block.start as u32);
            donors.clear();
            donors.extend(rows.iter().map(|&row| shuffle.order[row as usize]));
            let mut done = 0;
            while done < rows.len() {
                done += forks.run(tree, records, &rows[done..], &donors[done..])?;
                let rows = forks.rows();
                for (place, leaf) in forks.own() {
                    own[place] = leaf;
                    add(rows[place], vars, leaf, 1.0)?;
                    counts[rows[place] as usize - block.start] += 1;
                }
                for (place, var, leaf) in forks.moved() {
                    add(rows[place], var, own[place], -1.0)?;
                    add(rows[place], var, leaf, 1.0)?;
                }
            }
            monitor.advance(block.len())?;
        }
        // Rounding must not leave a class with less than no votes.
        let floor = forest.task.classes().map_or(f64::NEG_INFINITY, |_| 0.0);
        for sums in sums.chunks_exact_mut((vars + 1) * term_count) {
            let (changes, unshuffled) = sums.split_at_mut(vars * term_count);
            let pairs = changes.iter_mut().zip(unshuffled.iter().cycle());
            pairs.for_each(|(change, sum)| *change = (*change + sum).max(floor));
        }
        Ok(Self { rows: block, sums, counts })
    }

    /// Each row, its sums, and the trees behind them.
    fn each_row(&self) -> impl Iterator<Item = (usize, &[f64], f64)> {
        let sums = self.sums.chunks_exact(self.sums.len() / self.rows.len());
        self.rows
            .clone()
            .zip(sums)
            .zip(&self.counts)
            .map(|((row, sums), &trees)| (row, sums, trees.into()))
    }

    /// The total loss of each version, and the weight of the rows that have a prediction.
    fn total_losses(&self, table: &Table, shuffle: &Shuffle) -> (Vec<f64>, f64) {
        let Shuffle { response, bags, argmax, .. } = *shuffle;
        let (task, mut losses, mut scored) = (response.task(), vec![0.0; table.width() + 1], 0.0);
        for (row, sums, trees) in self.each_row().filter(|entry| entry.2 > 0.0) {
            let key = std::cell::LazyCell::new(|| {
                argmax.map_or(0, |argmax| argmax.key_of_row(bags.map(|_| row), table.row(row)))
            });
            let (weight, term_count) = (response.row_weights().get(row), sums.len() / losses.len());
            for (loss, terms) in losses.iter_mut().zip(sums.chunks_exact(term_count)) {
                let (sums, mass) =
                    (&terms[..task.outputs()], *terms.get(task.outputs()).unwrap_or(&trees));
                *loss += weight
                    * match (task.classes(), argmax) {
                        (None, _) => response.loss(row, sums[0] / mass),
                        (_, None) => {
                            let squares = sums.iter().map(|votes| votes * votes).sum();
                            Response::brier_score(sums[response.class(row)], squares, mass)
                        }
                        (_, Some(argmax)) => {
                            response.loss(row, argmax.winner(sums, || *key).unwrap_or(0) as f64)
                        }
                    };
            }
            scored += weight;
        }
        (losses, scored)
    }
}
