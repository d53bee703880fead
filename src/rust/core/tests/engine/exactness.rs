//! Every node of every tree is compared with a brute-force search in double precision.

use crate::problem::{Problem, Rng};
use rand::{RngExt, SeedableRng};
use rforest_core::model::{Exit, Tree, Unpacked};
use std::collections::BTreeSet;

/// The engine's gains are right to about five digits, or to this share of a node's impurity.
const RELATIVE: f64 = 1e-5;
const OF_IMPURITY: f64 = 1e-9;

/// A row of a node: its draws, its weight, and what it adds to each sum.
struct Row {
    id: usize,
    draws: u32,
    weight: f64,
    output: usize,
    amount: f64,
}

#[derive(Clone)]
struct Side {
    draws: u32,
    weight: f64,
    sums: Vec<f64>,
}

impl Side {
    fn add(&mut self, row: &Row) {
        self.draws += row.draws;
        self.weight += row.weight;
        self.sums[row.output] += row.amount;
    }
}

/// Each event time, and the weight of the events there over the weight at risk.
fn nelson_aalen(problem: &Problem, members: &[(usize, u32)]) -> Vec<(u32, f64)> {
    let [entries, exits, events] = problem.lifetimes.as_ref().unwrap();
    let draws = |counts: &dyn Fn(usize) -> bool| {
        members
            .iter()
            .filter(|member| counts(member.0))
            .map(|member| f64::from(member.1) * problem.get_row_weight(member.0))
            .sum::<f64>()
    };
    let times: BTreeSet<u32> =
        members.iter().filter(|row| events[row.0] == 1).map(|row| exits[row.0]).collect();
    let step = |time: u32| {
        let at_risk = draws(&|id| entries[id] < time && time <= exits[id]);
        (time, draws(&|id| exits[id] == time && events[id] == 1) / at_risk)
    };
    times.into_iter().map(step).collect()
}

/// A row weighs the events expected of it, and adds those observed less those expected.
fn log_rank_rows(problem: &Problem, members: &[(usize, u32)]) -> Vec<Row> {
    let [entries, exits, events] = problem.lifetimes.as_ref().unwrap();
    let steps = nelson_aalen(problem, members);
    let row = |&(id, draws): &(usize, u32)| {
        let at_risk = steps.iter().filter(|step| entries[id] < step.0 && step.0 <= exits[id]);
        let weight = f64::from(draws) * problem.get_row_weight(id);
        let expected = at_risk.map(|step| step.1).sum::<f64>() * weight;
        let amount = f64::from(events[id]) * weight - expected;
        Row { id, draws, weight: expected.max(1e-12), output: 0, amount }
    };
    members.iter().map(row).collect()
}

struct Node<'a> {
    problem: &'a Problem,
    rows: Vec<Row>,
    all: Side,
    impurity: f64,
}

impl<'a> Node<'a> {
    fn new(problem: &'a Problem, members: &[(usize, u32)]) -> Self {
        if problem.lifetimes.is_some() {
            return Self::of_rows(problem, log_rank_rows(problem, members));
        }
        let (classes, origin) = (problem.class_weights.len(), problem.y[members[0].0]);
        let row = |&(id, draws): &(usize, u32)| {
            let output = if classes == 0 { 0 } else { problem.y[id] as usize };
            let weight = f64::from(draws)
                * problem.get_row_weight(id)
                * problem.class_weights.get(output).unwrap_or(&1.0);
            let amount = weight * if classes == 0 { problem.y[id] - origin } else { 1.0 };
            Row { id, draws, weight, output, amount }
        };
        Self::of_rows(problem, members.iter().map(row).collect())
    }

    fn of_rows(problem: &'a Problem, rows: Vec<Row>) -> Self {
        let classes = problem.class_weights.len();
        let mut all = Side { draws: 0, weight: 0.0, sums: vec![0.0; classes.max(1)] };
        rows.iter().for_each(|row| all.add(row));
        let squares: f64 = rows.iter().map(|row| row.amount.powi(2) / row.weight).sum();
        let impurity = squares - all.sums.iter().map(|sum| sum * sum).sum::<f64>() / all.weight;
        Self { problem, rows, all, impurity }
    }

    fn side(&self, goes_left: impl Fn(&Row) -> bool) -> Side {
        let mut left = Side { draws: 0, weight: 0.0, sums: vec![0.0; self.all.sums.len()] };
        self.rows.iter().filter(|row| goes_left(row)).for_each(|row| left.add(row));
        left
    }

    fn gain(&self, left: &Side) -> Option<f64> {
        let right = self.all.weight - left.weight;
        let gaps = left
            .sums
            .iter()
            .zip(&self.all.sums)
            .map(|(own, all)| own / left.weight - (all - own) / right);
        let allowed = left.draws.min(self.all.draws - left.draws) >= self.problem.growth.min_bucket;
        allowed
            .then(|| gaps.map(|gap| gap * gap).sum::<f64>() * left.weight * right / self.all.weight)
    }

    fn gains_along(&self, key: impl Fn(&Row) -> f64) -> Vec<Option<f64>> {
        let mut sorted: Vec<(f64, &Row)> = self.rows.iter().map(|row| (key(row), row)).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = self.side(|_| false);
        let cut = |equal: &[(f64, &Row)]| {
            equal.iter().for_each(|entry| left.add(entry.1));
            self.gain(&left)
        };
        sorted.chunk_by(|a, b| a.0 == b.0).map(cut).collect()
    }

    fn gains_of_var(&self, var: usize) -> Vec<Option<f64>> {
        let (column, levels) = (&self.problem.columns[var], self.problem.levels[var] as usize);
        let code = |row: &Row| column[row.id] as usize;
        if levels == 0 {
            let filled = |fill: f64| {
                self.gains_along(|row| Some(column[row.id]).filter(|x| !x.is_nan()).unwrap_or(fill))
            };
            [filled(f64::MIN), filled(f64::MAX)].concat()
        } else if levels < 8 || levels < 15 && self.needs_all_subsets() {
            (1..1 << levels)
                .map(|set| self.gain(&self.side(|row| set >> code(row) & 1 == 1)))
                .collect()
        } else {
            // Too many subsets to list, but with one or two sums the best is a cut of the means.
            let mut means = vec![self.side(|_| false); levels + 1];
            self.rows.iter().for_each(|row| means[code(row)].add(row));
            let mean = |side: &Side| side.sums[0] / side.weight;
            let by_mean = self.gains_along(|row| mean(&means[code(row)]));
            [by_mean, self.gains_along(|row| code(row) as f64)].concat()
        }
    }

    /// Whether the best subset need not be a cut of the means.
    fn needs_all_subsets(&self) -> bool {
        self.problem.growth.min_bucket > 1
    }

    fn best_gain(&self) -> Option<f64> {
        (0..self.problem.columns.len())
            .flat_map(|var| self.gains_of_var(var))
            .flatten()
            .reduce(f64::max)
    }
}

/// Checks one tree, and returns the number of its splits.
pub fn check_tree(problem: &Problem) -> usize {
    let (fit, seed) = (problem.fit(0..1), problem.seed);
    let tree = fit.forest().tree(0).unwrap();
    let nodes = tree.unpack(problem.columns.len()).unwrap();
    let mut members = vec![Vec::new(); nodes.len()];
    members[0] = fit
        .in_bag
        .iter()
        .enumerate()
        .filter(|entry| *entry.1 > 0)
        .map(|(id, &draws)| (id, draws as u32))
        .collect();
    let mut gains = vec![0.0; problem.columns.len()];
    for (index, stored) in nodes.iter().enumerate() {
        let own = std::mem::take(&mut members[index]);
        let node = Node::new(problem, &own);
        assert_eq!(stored.size, f64::from(node.all.draws), "seed {seed}");
        let pure = match problem.lifetimes {
            Some(_) => node.rows.iter().all(|row| row.amount.abs() < 1e-9),
            None => own.iter().all(|member| problem.y[member.0] == problem.y[own[0].0]),
        };
        let Some(split) = stored.split else {
            assert!(pure || node.best_gain().is_none(), "seed {seed}: node {index} could split");
            check_leaf(&node, &own, tree, stored, &nodes);
            continue;
        };
        let goes_left = |id: usize| split.goes_left::<false>(problem.columns[split.var()][id]);
        // Among very many levels, the only legal sets may be some that brute force does not list.
        let (found, best) = (
            node.gain(&node.side(|row| goes_left(row.id))).unwrap(),
            node.best_gain().unwrap_or(0.0),
        );
        let slack = RELATIVE * best + OF_IMPURITY * node.impurity;
        assert!(
            !pure && found >= best - slack,
            "seed {seed}: {found} < {best} on {} rows",
            own.len()
        );
        gains[split.var()] += found;
        (members[stored.left], members[stored.left + 1]) =
            own.into_iter().partition(|member| goes_left(member.0));
    }
    let total: f64 = gains.iter().sum();
    // Gains are differences of weights, and round with the heaviest.
    let heaviest = problem.class_weights.iter().copied().fold(1.0, f64::max);
    for &(var, gain) in &fit.gains[0] {
        // These gains are the search's own scores, from weights in fixed point.
        let is_score = problem.lifetimes.is_some()
            || problem.class_weights.is_empty() && !problem.row_weights.is_empty();
        let slack = if is_score { 10.0 * RELATIVE } else { 1e-9 };
        assert!(
            (gain - gains[var as usize]).abs() <= slack * total + 1e-9 * heaviest.max(1e3) / 1e3,
            "seed {seed}: importance"
        );
    }
    nodes.len() / 2
}

fn check_leaf(
    node: &Node,
    members: &[(usize, u32)],
    tree: Tree,
    leaf: &Unpacked,
    nodes: &[Unpacked],
) {
    let (sums, value) = (&node.all.sums, leaf.value);
    if node.problem.growth.stores_masses && node.problem.lifetimes.is_none() {
        assert!((leaf.weight / node.all.weight - 1.0).abs() < 1e-7);
    }
    if node.problem.lifetimes.is_some() {
        let mut exits = Vec::new();
        tree.visit_exits(leaf.link, |exit| exits.push(exit)).unwrap();
        let get_step = |event: &Exit| {
            let at_risk = exits.iter().filter(|exit| exit.time >= event.time);
            (event.time, event.amount / at_risk.map(|exit| exit.amount).sum::<f64>())
        };
        let steps = exits.iter().filter(|exit| exit.is_event).map(get_step);
        assert_eq!(Vec::from_iter(steps), nelson_aalen(node.problem, members));
    } else if node.problem.class_weights.is_empty() {
        // A large tree keeps nine digits, or all of them where the response has a large offset.
        let mean = node.problem.y[node.rows[0].id] + sums[0] / node.all.weight;
        let rounding = if nodes.len() > 128 { 5e-10 * mean.abs() } else { 0.0 };
        // The extreme leaves are rounded inwards, which can take a whole step and not half of one.
        let is_rounded_inwards = (value - mean).abs() > rounding
            && nodes.iter().all(|other| {
                other.split.is_some() || (other.value - value) * (value - mean) >= 0.0
            });
        let rounding = if is_rounded_inwards { 2.0 * rounding } else { rounding };
        // Where every leaf mixes small and large responses, leaves are far apart and may be rounded.
        let has_close_leaves = || {
            nodes[1..].as_chunks().0.iter().any(|[left, right]| {
                left.left + right.left == 0 && (left.value - right.value).abs() < 1e6
            })
        };
        let rounding = if mean > 1e11 && has_close_leaves() { 0.0 } else { rounding };
        assert!(
            (value - mean).abs() <= 1e-14 * mean.abs() + 1e-14 + rounding,
            "{value} against {mean}"
        );
    } else {
        assert!(sums.iter().all(|sum| *sum <= sums[value as usize] * (1.0 + 1e-12)));
        let mut shares = vec![0.0; sums.len()];
        tree.each_output(leaf.link, |class, share| shares[class] += share).unwrap();
        for (class, (share, sum)) in shares.into_iter().zip(sums).enumerate() {
            let expected = match node.problem.growth.probability {
                true => sum / node.all.weight,
                false => f64::from(class == value as usize),
            };
            assert!((share - expected).abs() < 1e-12);
        }
    }
}

const CLASSES: [usize; 6] = [0, 0, 2, 2, 3, 30];

#[test]
fn splits_are_best_at_every_small_size() {
    let problems = (2..200).flat_map(|rows| {
        (0..6).map(move |kind| {
            Problem::random(rows * 6 + kind, rows as usize, CLASSES[kind as usize])
        })
    });
    assert!(problems.map(|problem| check_tree(&problem)).sum::<usize>() > 10_000);
}

#[test]
fn splits_are_best_in_large_nodes() {
    let problems = (0..90)
        .map(|seed| Problem::random(5000 + seed, 300 << (seed % 5), CLASSES[seed as usize % 6]));
    assert!(problems.map(|problem| check_tree(&problem)).sum::<usize>() > 10_000);
}

#[test]
fn splits_are_best_in_huge_nodes() {
    for seed in 0..12 {
        let mut problem = Problem::random(6000 + seed, 150_000, CLASSES[seed as usize % 6]);
        problem.growth.min_bucket = 20_000;
        problem.levels.fill(0);
        check_tree(&problem);
    }
}

#[test]
fn splits_are_best_among_those_that_leave_enough_draws() {
    for seed in 0..120 {
        let mut problem = Problem::random(7000 + seed, 400, CLASSES[seed as usize % 6]);
        problem.growth.min_bucket = 2 + seed as u32 % 23;
        problem.growth.probability = seed % 4 < 2;
        check_tree(&problem);
    }
}

#[test]
fn sets_of_levels_are_best_among_those_that_leave_enough_draws() {
    let rng = &mut Rng::seed_from_u64(1);
    for seed in 0..300 {
        let mut problem = Problem::random(9000 + seed, 90, [0, 2][seed as usize % 2]);
        (problem.columns, problem.levels) = Default::default();
        problem.add_factor(rng.random_range(6..14), rng);
        problem.growth.min_bucket = rng.random_range(10..45);
        check_tree(&problem);
    }
}

#[test]
fn splits_are_best_with_very_uneven_class_weights() {
    let rng = &mut Rng::seed_from_u64(2);
    for seed in 0..150 {
        let mut problem =
            Problem::random(10_000 + seed, 40 << (seed % 7), [2, 3, 5][seed as usize % 3]);
        let ratio = 10f64.powi(rng.random_range(2..10));
        problem
            .class_weights
            .iter_mut()
            .for_each(|weight| *weight = ratio.powf(rng.random::<f64>().round()));
        check_tree(&problem);
    }
}

#[test]
fn log_rank_splits_are_best() {
    let mut splits = 0;
    for seed in 0..240 {
        let mut problem =
            Problem::survival(11_000 + seed, 5 + (seed as usize % 30) * (1 << (seed % 6)));
        problem.growth.min_bucket = [1, 2, 7, 15][seed as usize / 6 % 4];
        splits += check_tree(&problem);
    }
    assert!(splits > 3000);
}

#[test]
fn splits_are_best_with_row_weights() {
    let mut splits = 0;
    for seed in 0..280 {
        let rows = 10 + (seed as usize % 23) * (1 << (seed % 8));
        let mut problem = match CLASSES.get(seed as usize % 7) {
            Some(&classes) => Problem::random(12_000 + seed, rows, classes),
            None => Problem::survival(12_000 + seed, rows.min(600)),
        };
        problem.add_row_weights();
        problem.growth.probability = seed % 4 < 2;
        problem.growth.min_bucket = [1, 1, 6][seed as usize % 3];
        if problem.growth.min_bucket > 1 {
            // With weights and a limit, sets of up to ten levels are searched exactly.
            problem.levels.iter_mut().filter(|levels| **levels > 9).for_each(|levels| *levels = 0);
        }
        splits += check_tree(&problem);
    }
    assert!(splits > 10_000);
}

#[test]
fn splits_are_best_when_growing_level_by_level() {
    for seed in 0..60 {
        let mut problem = Problem::random(8000 + seed, 500, CLASSES[seed as usize % 6]);
        problem.growth.max_leaves = Some(usize::MAX);
        check_tree(&problem);
    }
}
