//! Damaged bytes give an error or a harmless answer, and never a panic or an endless loop.

use crate::problem::{Problem, Rng, tally};
use ndarray::{Array2, Array3, ShapeBuilder};
use rand::{RngExt, SeedableRng};
use rforest_core::compat::classic::{Field, export};
use rforest_core::explain::{Grid, NodeTable, mean_curves, mean_log_shares, shap};
use rforest_core::importance::{Shuffle, shuffled_losses};
use rforest_core::predict::{CurveQuery, CurveRows};
use rforest_core::task::Argmax;
use rforest_core::{Error, Forest, Monitor, Result, Task};

fn read_in_every_way(forest: &Forest, problem: &Problem) -> [Result<()>; 11] {
    let (table, monitor, response) = (&problem.table(), &Monitor::default(), &problem.response());
    let (rows, vars, trees) = (table.rows(), table.width(), forest.trees());
    let grid = (Grid { var: 0, points: &[1.0, 2.0, 3.0] }, &vec![1.0; rows][..]);
    let times: Vec<f64> = (0..=rows).map(|time| time as f64).collect();
    let hazards = |query: CurveQuery| match forest.task {
        Task::Survival => forest.predict_curves(
            CurveRows::New(table),
            (&times, query),
            Array2::zeros((rows, 1)).view_mut(),
            monitor,
        ),
        _ => Ok(()),
    };
    let order = &(0..rows as u32).rev().collect::<Vec<_>>();
    let argmax = Argmax::new(&problem.class_weights, 0);
    [
        forest.leaf_values(table, Array2::zeros((rows, trees).f()).view_mut(), monitor),
        forest.leaf_numbers(table, Array2::zeros((rows, trees).f()).view_mut(), monitor),
        export(
            forest,
            &problem.levels,
            Field::SplitPoint,
            Array2::zeros((99, trees).f()).view_mut(),
            monitor,
        ),
        tally(forest, &problem.first_rows(3), argmax).map(drop),
        mean_curves(forest, table, grid, monitor).map(drop),
        mean_log_shares(forest, table, grid, 0, monitor).map(drop),
        hazards(CurveQuery::Survival(&[9.0])),
        hazards(CurveQuery::Median),
        forest
            .tree(0)
            .and_then(|tree| {
                NodeTable::new(
                    tree,
                    &problem.levels.iter().map(|&levels| levels.min(99)).collect::<Vec<_>>(),
                )
            })
            .map(drop),
        shap(forest, table, Array3::zeros((rows, vars, forest.task.outputs())).view_mut(), monitor)
            .map(drop),
        shuffled_losses(
            forest,
            table,
            &Shuffle { order, response, bags: None, argmax: Some(argmax) },
            monitor,
        )
        .map(drop),
    ]
}

#[test]
fn thousands_of_corruptions_are_survived() {
    let (rng, mut refusals) = (&mut Rng::seed_from_u64(1), 0);
    for seed in 0..60 {
        let mut problem = match seed {
            ..48 => Problem::random(seed, 30, [0, 3][seed as usize % 2]),
            _ => Problem::survival(seed, 30),
        };
        if seed % 8 > 3 {
            let growth = &mut problem.growth;
            (growth.probability, growth.node_size, growth.max_subset_levels) = (true, 6, 1);
        }
        if seed.is_multiple_of(3) {
            problem.add_factor([100, 3000, 70_000][seed as usize / 3 % 3], rng);
        }
        if seed % 5 < 2 {
            problem.add_row_weights();
        }
        let fit = problem.fit(0..2);
        assert_eq!(read_in_every_way(&fit.forest(), &problem), [Ok(()); 11]);
        for _ in 0..200 {
            let mut bytes = fit.bytes.clone();
            for _ in 0..rng.random_range(1..6) {
                let at = rng.random_range(0..bytes.len());
                bytes[at] = [0, 255, rng.random(), bytes[at] ^ 1 << rng.random_range(0..8)]
                    [rng.random_range(0..4)];
            }
            for result in read_in_every_way(
                &Forest::new(&bytes, &fit.ends, fit.task, 1.0).with_masses(fit.is_weighted),
                &problem,
            ) {
                assert!(matches!(result, Ok(()) | Err(Error::Damaged)));
                refusals += usize::from(result.is_err());
            }
        }
    }
    assert!(refusals > 1000);
}
