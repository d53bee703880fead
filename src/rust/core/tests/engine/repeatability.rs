//! A seed fixes the forest, bit for bit.

use crate::problem::{Fit, Problem};
use rayon::{ThreadPool, ThreadPoolBuilder};
use rforest_core::VectorWidth;
use rforest_core::grow::SplitRule;

fn assert_same(a: &Fit, b: &Fit) {
    assert!(
        a.bytes == b.bytes
            && a.gains == b.gains
            && a.increases == b.increases
            && a.in_bag == b.in_bag
    );
}

fn problems() -> impl Iterator<Item = Problem> {
    (0..80).map(|seed| {
        let rows = 30 << (seed % 8);
        let mut problem = match [0, 2, 7].get(seed as usize % 5) {
            Some(&classes) => Problem::random(seed, rows, classes),
            None => Problem::survival(seed, rows),
        };
        if seed % 7 < 2 {
            problem.add_row_weights();
        }
        let growth = &mut problem.growth;
        growth.candidates.mtry = growth.candidates.mtry.div_ceil(2);
        if seed >= 40 {
            (growth.probability, growth.max_subset_levels) = (true, 2);
            growth.rule =
                [SplitRule::Best, SplitRule::Random(1), SplitRule::Random(3)][seed as usize % 3];
        }
        problem
    })
}

pub fn pool(threads: usize, width: VectorWidth) -> ThreadPool {
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    builder.start_handler(move |_| width.limit_this_thread()).build().unwrap()
}

#[test]
fn threads_and_vector_width_change_nothing() {
    let first = pool(1, VectorWidth::Widest);
    let others = [
        pool(2, VectorWidth::Widest),
        pool(1, VectorWidth::Bits256),
        pool(1, VectorWidth::Baseline),
    ];
    for problem in problems() {
        let expected = first.install(|| problem.fit(0..4));
        for other in &others {
            assert_same(&expected, &other.install(|| problem.fit(0..4)));
        }
    }
}

#[test]
fn a_tree_depends_on_its_index_alone() {
    for problem in problems() {
        assert_eq!(
            problem.fit(0..4).bytes,
            [problem.fit(0..3).bytes, problem.fit(3..4).bytes].concat()
        );
    }
}

#[test]
fn neighbouring_seeds_share_no_samples() {
    let mut problem = Problem::random(1, 60, 0);
    let mut samples = std::collections::HashSet::new();
    for seed in 0..30 {
        problem.seed = seed;
        samples
            .extend(problem.fit(0..30).in_bag.columns().into_iter().map(|counts| counts.to_vec()));
    }
    assert_eq!(samples.len(), 900);
}
