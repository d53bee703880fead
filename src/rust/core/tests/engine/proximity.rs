//! Proximities are compared with a count over all pairs, for small leaves, large ones and both.

use crate::problem::Rng;
use ndarray::{Array2, ShapeBuilder};
use rand::{RngExt, SeedableRng};
use rforest_core::Monitor;
use rforest_core::explain::proximity;
use rforest_core::sample::OutOfBag;

#[test]
fn proximity_is_the_share_of_trees_in_which_a_pair_meets() {
    let rng = &mut Rng::seed_from_u64(1);
    for round in 0..48 {
        let (rows, trees) = (rng.random_range(1..300usize), rng.random_range(1..150));
        let (most, crowded) = ([3, 40, 20_000][round % 3], [0.0, 0.05][round / 3 % 2]);
        let leaf = || if rng.random_bool(crowded) { 1 } else { rng.random_range(1..=most) };
        let leaves = Array2::from_shape_simple_fn((rows, trees).f(), leaf);
        let bits: Vec<u8> = (0..rows.div_ceil(8) * trees).map(|_| rng.random()).collect();
        let bags = rng.random_bool(0.5).then(|| OutOfBag::new(&bits, rows, trees).unwrap());
        let first = if bags.is_some() { rows } else { rng.random_range(1..=rows) };
        let mut found = Array2::from_elem((first, rows).f(), f64::NAN);
        proximity(leaves.view(), bags, found.view_mut(), &Monitor::default()).unwrap();
        let scoring = |tree: usize, row: usize| {
            bags.is_none() || bits[tree * rows.div_ceil(8) + row / 8] >> (row % 8) & 1 == 1
        };
        for ((a, b), &found) in found.indexed_iter() {
            let both = (0..trees).filter(|&tree| scoring(tree, a) && scoring(tree, b));
            let met = both.clone().filter(|&tree| leaves[(a, tree)] == leaves[(b, tree)]).count();
            let expected = if a == b { 1.0 } else { met as f64 / both.count().max(1) as f64 };
            assert_eq!(found, expected, "round {round}");
        }
    }
}
