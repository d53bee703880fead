//! Random problems, and forests grown on them through the public interface.

use ndarray::{Array2, ShapeBuilder};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rforest_core::grow::{Growth, OutputBuffers, Plan, SplitRule, grow};
use rforest_core::predict::{Scoring, Totals};
use rforest_core::sample::{Candidates, Sampler};
use rforest_core::task::{Argmax, Lifetimes, RowWeights};
use rforest_core::{Column, Forest, Monitor, Response, Result, Table, Task};

pub type Rng = Xoshiro256PlusPlus;

pub struct Problem {
    pub columns: Vec<Vec<f64>>,
    pub levels: Vec<u32>,
    pub y: Vec<f64>,
    /// Empty for regression.
    pub class_weights: Vec<f64>,
    /// For survival: each row's entry, exit and event.
    pub lifetimes: Option<[Vec<u32>; 3]>,
    pub sampling_weights: Option<Vec<f64>>,
    /// Empty unless the rows have weights in the criterion.
    pub row_weights: Vec<f64>,
    pub growth: Growth,
    pub seed: u64,
}

pub struct Fit {
    pub bytes: Vec<u8>,
    pub ends: Vec<f64>,
    pub in_bag: Array2<i32>,
    pub gains: Vec<Vec<(u32, f64)>>,
    pub increases: Vec<Vec<f64>>,
    pub task: Task,
    pub is_weighted: bool,
}

impl Fit {
    pub fn forest(&self) -> Forest<'_> {
        Forest::new(&self.bytes, &self.ends, self.task, 1.0).with_masses(self.is_weighted)
    }
}

/// Each row's total of the trees' values, or its votes.
pub fn tally(forest: &Forest, table: &Table, argmax: Argmax) -> Result<Array2<f64>> {
    let mut sums = Array2::zeros((table.rows(), forest.task.outputs()).f());
    let (counts, winners) = (&mut vec![0; table.rows()], &mut vec![0; table.rows()]);
    let masses = &mut vec![0.0; table.rows()];
    let scoring = Scoring { bags: None, leaf_ids: None, response: None, argmax, trees_before: 0 };
    let totals = Totals { sums: sums.view_mut(), counts, masses, winners };
    forest.tally(table, scoring, totals, &Monitor::default())?;
    Ok(sums)
}

/// A column of one of the kinds that take different searches, and its number of levels.
fn column(rng: &mut Rng, rows: usize, most_levels: u32) -> (Vec<f64>, u32) {
    let (kind, missing) = (rng.random_range(0..7), rng.random_bool(0.2));
    let distinct = [2, 3, 9, 17, 40, 300][rng.random_range(0..6)];
    let levels = if kind == 0 { distinct.min(most_levels) } else { 0 };
    let mut value = || match kind {
        _ if missing && rng.random_bool(0.15) => f64::NAN,
        0 => f64::from(rng.random_range(1..=levels)),
        1 | 2 => f64::from(rng.random_range(0..distinct)),
        3 => rng.random::<f64>().max(0.7),
        4 => 1.0 + f64::EPSILON * f64::from(rng.random_range(0..1000)),
        _ => rng.random::<f64>() - 0.5,
    };
    ((0..rows).map(|_| value()).collect(), levels)
}

impl Problem {
    pub fn random(seed: u64, rows: usize, classes: usize) -> Self {
        let rng = &mut Rng::seed_from_u64(seed);
        let vars = rng.random_range(1..6);
        // With a missing value as one more, this many levels are still searched exactly.
        let most_levels = if classes > 2 { 7 } else { 300 };
        let (columns, levels): (Vec<_>, _) =
            (0..vars).map(|_| column(rng, rows, most_levels)).unzip();
        let (signal, shape) = ([0.0, 0.5, 20.0][rng.random_range(0..3)], rng.random_range(0..5));
        let response = |row: usize| {
            let x = columns[0][row].max(0.0);
            let value = signal * (3.0 * x).sin().abs() + rng.random::<f64>();
            match (classes, shape) {
                (0, 0) => (8.0 * value / (1.0 + signal)).exp().powi(2),
                (0, 1) => value + if row.is_multiple_of(2) { 1e12 } else { 0.0 },
                (0, 2) => (3.0 * value).round(),
                (0, _) => value,
                (_, 0) => (row % classes) as f64,
                _ => (value / (1.0 + signal) * classes as f64).floor(),
            }
        };
        let y = (0..rows).map(response).collect();
        let spread = if rng.random_bool(0.3) { 4.0 } else { 0.0 };
        let class_weights = (0..classes).map(|_| (spread * rng.random::<f64>()).exp()).collect();
        let sampling_weights =
            rng.random_bool(0.3).then(|| (0..rows).map(|_| rng.random::<f64>().powi(4)).collect());
        let growth = Growth {
            candidates: Candidates { mtry: vars, ..Candidates::default() },
            rule: SplitRule::Best,
            node_size: 1,
            max_leaves: None,
            max_depth: u32::MAX,
            min_bucket: 1,
            probability: false,
            stores_masses: false,
            max_subset_levels: usize::MAX,
        };
        let (lifetimes, row_weights) = Default::default();
        Self {
            columns,
            levels,
            y,
            class_weights,
            lifetimes,
            sampling_weights,
            row_weights,
            growth,
            seed,
        }
    }

    /// Gives the rows weights: continuous ones, a few distinct ones, or some that are zero.
    pub fn add_row_weights(&mut self) {
        let rng = &mut Rng::seed_from_u64(self.seed);
        let kind = rng.random_range(0..3);
        let draw_weight = |row: usize| match kind {
            0 => f64::from(rng.random_range(16..4096)) / 1024.0,
            1 => [0.125, 2.5][rng.random_range(0..2)],
            _ => f64::from(rng.random_range(u8::from(row % 5 != 4)..4)),
        };
        self.row_weights = (0..self.y.len()).map(draw_weight).collect();
        self.growth.stores_masses = true;
    }

    pub fn get_row_weight(&self, row: usize) -> f64 {
        self.row_weights.get(row).copied().unwrap_or(1.0)
    }

    /// Turns the numeric response into the order of times, with ties, censoring and late entries.
    pub fn survival(seed: u64, rows: usize) -> Self {
        let (mut problem, rng) = (Self::random(seed, rows, 0), &mut Rng::seed_from_u64(!seed));
        let (tied, censored, late) =
            ([1, 4][rng.random_range(0..2)], rng.random::<f64>(), rng.random_bool(0.5));
        let mut sorted = problem.y.clone();
        sorted.sort_by(f64::total_cmp);
        let exits: Vec<u32> = problem
            .y
            .iter()
            .map(|y| 1 + sorted.partition_point(|own| own < y) as u32 / tied)
            .collect();
        let entries =
            exits.iter().map(|&exit| rng.random_range(0..exit) * u32::from(late)).collect();
        let events = exits.iter().map(|_| u32::from(!rng.random_bool(censored))).collect();
        problem.lifetimes = Some([entries, exits, events]);
        // With a missing value as one more, up to nine levels are searched exactly.
        problem.levels.iter_mut().filter(|levels| **levels > 9).for_each(|levels| *levels = 0);
        problem
    }

    /// Adds a factor. Past 2^16 levels, some of its codes agree in their two low bytes.
    pub fn add_factor(&mut self, levels: u32, rng: &mut Rng) {
        let mut code =
            || rng.random_range(1..=levels.min(3000)) + (rng.random_range(0..=levels >> 16) << 16);
        self.columns.push(self.y.iter().map(|_| f64::from(code())).collect());
        self.levels.push(levels);
    }

    pub fn table(&self) -> Table<'_> {
        self.first_rows(self.y.len())
    }

    pub fn first_rows(&self, rows: usize) -> Table<'_> {
        let columns = self.columns.iter().map(|values| Column::Doubles(&values[..rows]));
        Table::new(columns.collect(), &self.levels).unwrap()
    }

    pub fn response(&self) -> Response {
        let row_weights = RowWeights::new(&self.row_weights).unwrap();
        if let Some([entries, exits, events]) = &self.lifetimes {
            return Response::Survival(
                Lifetimes::new(Some(entries), exits, events, row_weights).unwrap(),
            );
        }
        match self.class_weights.len() {
            0 => Response::numbers(&self.y, 1.0, row_weights),
            _ => Response::Classes {
                labels: self.y.iter().map(|&y| y as u32).collect(),
                weights: self.class_weights.clone(),
                row_weights,
            },
        }
    }

    pub fn fit(&self, trees: std::ops::Range<usize>) -> Fit {
        self.fit_on(&self.table(), trees)
    }

    pub fn fit_on(&self, table: &Table, trees: std::ops::Range<usize>) -> Fit {
        let (rows, response) = (self.y.len(), self.response());
        let mut in_bag = Array2::zeros((rows, trees.len()).f());
        let mut out_of_bag = vec![0; rows.div_ceil(8) * trees.len()];
        let sampler = Sampler::new(rows, &[rows], None, self.sampling_weights.as_deref(), true);
        let plan = Plan {
            seed: self.seed,
            trees,
            growth: self.growth.clone(),
            sampler,
            unsupervised: false,
            permutations: 1,
        };
        let buffers = OutputBuffers {
            out_of_bag: &mut out_of_bag,
            in_bag: in_bag.as_slice_memory_order_mut().unwrap(),
            leaf_ids: false,
            local: None,
        };
        let (results, _) = grow(table, &response, &plan, buffers, &Monitor::default()).unwrap();
        let (bytes, ends, gains, increases) = Default::default();
        let mut fit = Fit {
            bytes,
            ends,
            in_bag,
            gains,
            increases,
            task: response.task(),
            is_weighted: self.growth.stores_masses,
        };
        for result in results {
            fit.bytes.extend(result.tree.bytes);
            fit.ends.push(fit.bytes.len() as f64);
            fit.gains.push(result.tree.gains);
            fit.increases.push(result.increases);
        }
        fit
    }
}
