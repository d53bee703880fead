//! Tables that are mostly zero get exact splits, and the same answers however they are stored.

use crate::exactness::check_tree;
use crate::problem::{Problem, Rng};
use ndarray::{Array2, ShapeBuilder};
use rand::{RngExt, SeedableRng};
use rforest_core::grow::SplitRule;
use rforest_core::{Column, Monitor, SparseColumn, Table};

/// One column is full in some problems, and the others have counts, reals of either sign and gaps.
fn problem(seed: u64, rng: &mut Rng) -> Problem {
    let rows = 20 << (seed % 5);
    let mut problem = match [0, 2, 5].get(seed as usize % 4) {
        Some(&classes) => Problem::random(seed, rows, classes),
        None => Problem::survival(seed, rows),
    };
    let mut value = |var: usize| match var % 4 {
        _ if !rng.random_bool(if var == 1 && seed.is_multiple_of(3) { 1.0 } else { 0.008 }) => 0.0,
        0 => f64::from(rng.random_range(1..4)),
        3 if rng.random_bool(0.3) => f64::NAN,
        _ => rng.random::<f64>() - 0.5,
    };
    problem.columns = (0..150).map(|var| (0..rows).map(|_| value(var)).collect()).collect();
    problem.levels = vec![0; 150];
    problem.growth.candidates.mtry = 150;
    problem
}

#[test]
fn splits_are_best_in_sparse_tables() {
    let rng = &mut Rng::seed_from_u64(1);
    assert!((0..40).map(|seed| check_tree(&problem(seed, rng))).sum::<usize>() > 500);
}

#[test]
fn storage_changes_neither_trees_nor_leaves() {
    let rng = &mut Rng::seed_from_u64(2);
    for seed in 0..60 {
        let mut problem = problem(seed, rng);
        problem.growth.candidates.mtry = rng.random_range(5..100);
        problem.growth.rule = if seed % 7 == 0 { SplitRule::Random(2) } else { SplitRule::Best };
        let mut store = |column: &Vec<f64>| {
            let stored = (0..).zip(column).filter(|cell| *cell.1 != 0.0 || rng.random_bool(0.01));
            stored.map(|(row, &value)| (row, value)).unzip()
        };
        let stored: Vec<(Vec<u32>, Vec<f64>)> = problem.columns.iter().map(&mut store).collect();
        let rows = problem.y.len();
        let column =
            |(own, values)| Column::Sparse(SparseColumn::new(own, values, rows as u32).unwrap());
        let columns = stored.iter().map(|both| (&both.0[..], &both.1[..])).map(column).collect();
        let (sparse, dense) = (Table::new(columns, &problem.levels).unwrap(), problem.table());
        let (fit, other) = (problem.fit_on(&sparse, 0..3), problem.fit(0..3));
        assert!(fit.bytes == other.bytes && fit.increases == other.increases, "seed {seed}");
        let leaves = |table: &Table| {
            let mut found = Array2::zeros((rows, 3).f());
            fit.forest().leaf_numbers(table, found.view_mut(), &Monitor::default()).unwrap();
            found
        };
        assert_eq!(leaves(&sparse), leaves(&dense), "seed {seed}");
    }
}
