//! Rows land where a plain descent takes them, even right at a threshold.

use crate::problem::{Fit, Problem, Rng, tally};
use crate::repeatability::pool;
use ndarray::{Array2, ShapeBuilder};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rforest_core::explain::{Grid, mean_curves, mean_log_shares};
use rforest_core::importance::{Shuffle, shuffled_losses};
use rforest_core::model::Unpacked;
use rforest_core::task::Argmax;
use rforest_core::{Monitor, Task, VectorWidth};

const TREES: usize = 3;

fn unpack(fit: &Fit, vars: usize) -> Vec<Vec<Unpacked<'_>>> {
    (0..fit.ends.len()).map(|tree| fit.forest().tree(tree).unwrap().unpack(vars).unwrap()).collect()
}

fn descend(nodes: &[Unpacked], value: impl Fn(usize) -> f64) -> usize {
    let mut at = 0;
    while let Some(split) = nodes[at].split {
        at = nodes[at].left + usize::from(!split.goes_left::<false>(value(split.var())));
    }
    at
}

/// Replaces a third of the numbers by thresholds, their neighbours and extremes.
fn make_awkward(problem: &mut Problem, trees: &[Vec<Unpacked>], rng: &mut Rng) {
    let extremes = [0.0, -0.0, 5e-324, -5e-324, f64::MAX, f64::INFINITY, f64::NEG_INFINITY];
    for (var, column) in problem.columns.iter_mut().enumerate() {
        let splits = trees.iter().flatten().filter_map(|node| node.split);
        let thresholds =
            splits.filter(|split| split.var() == var).filter_map(|split| split.threshold());
        let mut odd: Vec<f64> =
            thresholds.flat_map(|at| [at.next_down(), at, at.next_up()]).collect();
        odd.extend(if odd.is_empty() { &[][..] } else { &extremes });
        odd.extend(rng.random_bool(0.2).then_some(f64::NAN));
        for x in column.iter_mut().filter(|_| !odd.is_empty()) {
            if rng.random_bool(0.3) {
                *x = *odd.choose(rng).unwrap();
            }
        }
    }
}

/// Some problems have indicators, some a factor of many levels, and some are too wide to copy.
fn problem(seed: u64, rng: &mut Rng) -> Problem {
    let rows = 5 << (seed % 9);
    let mut problem = Problem::random(seed, rows, 0);
    if seed.is_multiple_of(4) {
        problem.add_factor(*[200, 3000, 70_000].choose(rng).unwrap(), rng);
    }
    for _ in 0..if seed.is_multiple_of(5) && rows < 200 { 260 } else { 0 } {
        problem.columns.push((0..rows).map(|_| rng.random::<f64>() - 0.5).collect());
        problem.levels.push(0);
    }
    for _ in 0..if seed.is_multiple_of(3) { rng.random_range(1..70) } else { 0 } {
        let at = rng.random_range(0..=problem.columns.len());
        problem.columns.insert(at, (0..rows).map(|_| f64::from(rng.random_bool(0.2))).collect());
        problem.levels.insert(at, 0);
    }
    problem.growth.candidates.mtry = problem.columns.len().div_ceil(2);
    problem.growth.max_subset_levels = *[2, 100, usize::MAX, usize::MAX].choose(rng).unwrap();
    problem
}

#[test]
fn rows_land_where_a_plain_descent_takes_them() {
    let pools = [VectorWidth::Widest, VectorWidth::Bits256, VectorWidth::Baseline]
        .map(|width| pool(2, width));
    let rng = &mut Rng::seed_from_u64(1);
    for seed in 0..150 {
        let mut problem = problem(seed, rng);
        let fit = problem.fit(0..TREES);
        let trees = unpack(&fit, problem.columns.len());
        make_awkward(&mut problem, &trees, rng);
        let mut found = Array2::zeros((problem.y.len(), TREES).f());
        let land =
            || fit.forest().leaf_numbers(&problem.table(), found.view_mut(), &Monitor::default());
        pools.choose(rng).unwrap().install(land).unwrap();
        for ((row, tree), &leaf) in found.indexed_iter() {
            let expected = descend(&trees[tree], |var| problem.columns[var][row]);
            assert_eq!(leaf as usize, expected + 1, "seed {seed}");
        }
    }
}

#[test]
fn a_few_rows_get_the_leaves_of_a_plain_descent() {
    let rng = &mut Rng::seed_from_u64(3);
    for seed in 0..100 {
        let mut problem = problem(seed, rng);
        let fit = problem.fit(0..rng.random_range(1..60));
        let trees = unpack(&fit, problem.columns.len());
        make_awkward(&mut problem, &trees, rng);
        let table = problem.first_rows(rng.random_range(0..12).min(problem.y.len()));
        let sums = tally(&fit.forest(), &table, Argmax::new(&[], 0)).unwrap();
        for (row, &sum) in sums.iter().enumerate() {
            let leaf = |nodes: &Vec<Unpacked>| {
                nodes[descend(nodes, |var| problem.columns[var][row])].value
            };
            assert_eq!(sum, trees.iter().map(leaf).sum::<f64>(), "seed {seed}");
        }
    }
}

#[test]
fn forks_find_the_loss_of_every_shuffled_column() {
    let rng = &mut Rng::seed_from_u64(2);
    for seed in 0..100 {
        let mut problem = problem(seed, rng);
        problem.y.iter_mut().for_each(|y| *y = rng.random());
        let (fit, rows) = (problem.fit(0..TREES), problem.y.len());
        let trees = unpack(&fit, problem.columns.len());
        if rng.random() {
            make_awkward(&mut problem, &trees, rng);
        }
        let mut order: Vec<u32> = (0..rows as u32).collect();
        // In a rotation, each row's donor is the next row.
        if rng.random() {
            order.shuffle(rng)
        } else {
            order.rotate_left(1)
        }
        let response = &problem.response();
        let shuffle = Shuffle { order: &order, response, bags: None, argmax: None };
        let found = shuffled_losses(&fit.forest(), &problem.table(), &shuffle, &Monitor::default());
        for (shuffled, found) in found.unwrap().into_iter().enumerate() {
            let loss = |row: usize| {
                let from = |var: usize| if var == shuffled { order[row] as usize } else { row };
                let value = |nodes: &Vec<Unpacked>| {
                    nodes[descend(nodes, |var| problem.columns[var][from(var)])].value
                };
                (trees.iter().map(value).sum::<f64>() / TREES as f64 - problem.y[row]).powi(2)
            };
            let expected = (0..rows).map(loss).sum::<f64>() / rows as f64;
            assert!((found - expected).abs() < 1e-12, "seed {seed}: {found} against {expected}");
        }
    }
}

/// The mean of the trees, or the first class's centred log share of their votes.
fn on_response_scale(task: Task, values: &[f64]) -> f64 {
    let Task::Classification(classes) = task else {
        return values.iter().sum::<f64>() / TREES as f64;
    };
    let log_share = |class: usize| {
        let votes = values.iter().filter(|&&value| value == class as f64).count();
        (votes as f64 / TREES as f64).max(f64::EPSILON).ln()
    };
    log_share(0) - (0..classes).map(log_share).sum::<f64>() / classes as f64
}

#[test]
fn partial_dependence_is_the_mean_over_rows_at_each_point() {
    let pools = [pool(1, VectorWidth::Baseline), pool(3, VectorWidth::Widest)];
    let rng = &mut Rng::seed_from_u64(4);
    for seed in 0..100 {
        let mut problem = problem(seed, rng);
        problem.class_weights = vec![1.0; *[0, 2, 30].choose(rng).unwrap()];
        let most = problem.class_weights.len().max(2) as f64;
        problem.y.iter_mut().for_each(|y| *y = rng.random_range(0.0..most));
        let fit = problem.fit(0..TREES);
        let trees = unpack(&fit, problem.columns.len());
        make_awkward(&mut problem, &trees, rng);
        let var = trees[0][0].split.map_or(0, |split| split.var());
        let mut points: Vec<f64> = problem.columns[var].sample(rng, 40).copied().collect();
        points.retain(|point| !point.is_nan());
        points.sort_by(f64::total_cmp);
        let weights: Vec<f64> = problem.y.iter().map(|_| rng.random()).collect();
        let (grid, monitor) = ((Grid { var, points: &points }, &weights[..]), &Monitor::default());
        let find = || match fit.task {
            Task::Regression => {
                mean_curves(&fit.forest(), &problem.table(), grid, monitor).map(Vec::from_iter)
            }
            _ => mean_log_shares(&fit.forest(), &problem.table(), grid, 0, monitor),
        };
        let found = pools[0].install(find).unwrap();
        assert!(found.len() == points.len() && pools[1].install(find).unwrap() == found);
        for (found, &point) in found.into_iter().zip(&points) {
            let at_row = |(row, weight): (usize, &f64)| {
                let x = |own: usize| if own == var { point } else { problem.columns[own][row] };
                let values: Vec<f64> =
                    trees.iter().map(|nodes| nodes[descend(nodes, x)].value).collect();
                weight * on_response_scale(fit.task, &values)
            };
            let expected =
                weights.iter().enumerate().map(at_row).sum::<f64>() / weights.iter().sum::<f64>();
            assert!((found - expected).abs() < 1e-11, "seed {seed}: {found} against {expected}");
        }
    }
}
