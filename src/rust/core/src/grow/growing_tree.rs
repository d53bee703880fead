//! A tree while it grows: its nodes, and what is needed to finish them.

use super::cross_fit::CrossFit;
use super::rounding::{EXACT_LEAVES, Threshold, ThresholdRounder, round_means};
use super::tree::{Grown, Training};
use crate::criterion::{Criterion, Summary};
use crate::data::{MISSING, Ranks};
use crate::model::{Entry, Node, Rule, TreeBuilder};
use crate::node::Sides;
use crate::random::Rng;
use crate::split::{SplitRule, View};
use crate::{Result, Table, Task};
use rand::RngExt;

const BORDERS_AHEAD: usize = 48;

/// A numeric split and the rows on either side, whose values are fetched together at the end.
#[derive(Clone, Copy)]
struct Border {
    node: u32,
    var: u32,
    rows: [u32; 2],
}

#[derive(Default)]
pub struct GrowingTree {
    builder: TreeBuilder,
    statistics: Vec<f64>,
    borders: Vec<Border>,
    neighbours: Vec<[f64; 2]>,
    unrounded: Vec<Threshold>,
    gains: Vec<Option<f64>>,
    used: Vec<u32>,
}

impl GrowingTree {
    /// Starts again with a root, which is node 0.
    pub fn start(&mut self, draws: u32) {
        self.builder.clear(draws);
        self.statistics.clear();
        self.statistics.push(0.0);
        self.borders.clear();
    }

    #[inline(always)]
    pub fn leaves(&self) -> usize {
        self.builder.splits().len() + 1
    }

    /// Where the next leaf adds its entries.
    #[inline(always)]
    pub fn entries(&mut self) -> &mut Vec<Entry> {
        &mut self.builder.entries
    }

    /// Stores the mass of the next leaf.
    #[inline(always)]
    pub fn push_mass(&mut self, mass: f32) {
        self.builder.masses.push(mass);
    }

    #[inline(always)]
    pub fn end_in_leaf(&mut self, node: u32, (value, statistic): (f64, f64)) {
        self.builder.end_in_leaf(node, value);
        self.statistics[node as usize] = statistic;
    }

    /// Splits a node, and returns its left child. What the node has not seen, be it a level or a
    /// missing value, goes to the heavier side.
    #[inline(always)]
    pub fn split(
        &mut self,
        (node, statistic): (u32, f64),
        (ranks, var): (&Ranks, u32),
        view: View<[&[i32]; 2]>,
        sides: &Sides,
    ) -> u32 {
        let heavier_left = sides.draws[0] >= sides.draws[1];
        let (rule, missing_left) = if let View::Levels([left, right]) = view {
            let lighter = if heavier_left { right } else { left };
            let codes = &ranks.codes[var as usize];
            let mut lighter = lighter.iter().map(|&key| codes[key as usize]);
            let present = lighter.clone().filter(|&code| code != MISSING);
            let rule = self.builder.level_rule(present.map(|code| code as u32 - 1), !heavier_left);
            (rule, heavier_left != lighter.any(|code| code == MISSING))
        } else {
            self.borders.push(Border { node, var, rows: sides.nearest });
            (Rule::AtMost, (view == View::MissingFirst) | (view == View::Complete) & heavier_left)
        };
        self.statistics[node as usize] = statistic;
        self.statistics.extend([0.0; 2]);
        self.builder.split(node, var, rule, missing_left, sides.draws)
    }

    /// Turns the numeric splits from pairs of rows into thresholds.
    pub fn set_thresholds(
        &mut self,
        data: Training,
        cross_fit: Option<&CrossFit>,
        rule: SplitRule,
        rng: &mut Rng,
    ) {
        if let Some(cross_fit) = cross_fit {
            self.set_ranked_rules(data, cross_fit);
        }
        self.fetch_neighbours(data.table);
        let (rounds, nodes) = (self.leaves() > EXACT_LEAVES, &mut self.builder.nodes[..]);
        self.unrounded.resize(self.borders.len(), Threshold::default());
        let (unrounded, mut count) = (&mut self.unrounded[..], 0);
        for (&Border { node, var, .. }, &[below, above]) in
            self.borders.iter().zip(&self.neighbours)
        {
            // A uniform threshold is uniform within the gap in which it fell.
            let drawn =
                (rule != SplitRule::Best).then(|| below + rng.random::<f64>() * (above - below));
            let value =
                drawn.filter(|&drawn| drawn < above).unwrap_or_else(|| midpoint(below, above));
            (nodes[node as usize].value, unrounded[count]) =
                (value, Threshold { node, var, value });
            count += usize::from(rounds & ThresholdRounder::may_round(value, above));
        }
        data.rounder.round(&mut unrounded[..count], nodes);
    }

    /// A loop that only reads has many cache misses under way at once.
    fn fetch_neighbours(&mut self, table: &Table) {
        let (columns, borders) = (table.columns(), &self.borders[..]);
        self.neighbours.clear();
        self.neighbours.extend(borders.iter().enumerate().map(|(at, border)| {
            let coming = borders.get(at + BORDERS_AHEAD).unwrap_or(border);
            columns[coming.var as usize].prefetch_pair(coming.rows);
            columns[border.var as usize].get_pair(border.rows)
        }));
    }

    /// A split on a cross-fitted column becomes a cut in the ranks of its levels.
    fn set_ranked_rules(&mut self, data: Training, cross_fit: &CrossFit) {
        let builder = &mut self.builder;
        let mut tables: Vec<_> =
            cross_fit.columns.iter().map(|own| vec![None; own.encodings.len()]).collect();
        self.borders.retain(|&Border { node, var, rows }| {
            let split = builder.nodes[node as usize].left as usize / 2;
            let Some(([column, encoding], cut)) = cross_fit.cut(var, split, rows) else {
                return true;
            };
            let (table, missing) = *tables[column][encoding].get_or_insert_with(|| {
                let (codes, levels) =
                    (&data.ranks.codes[var as usize], data.table.levels()[var as usize]);
                let ranks = cross_fit.columns[column].ranks_by_code(encoding, codes, levels);
                let missing = codes.contains(&MISSING).then_some(ranks[0]);
                (builder.rank_table(ranks.into_iter().skip(1)), missing)
            });
            let node = &mut builder.nodes[node as usize];
            node.rule = Rule::Ranked { table, cut };
            node.missing_left = missing.map_or(node.missing_left, |rank| rank <= cut);
            false
        });
    }

    pub fn finish<C: Criterion>(&mut self, vars: usize, task: Task) -> Result<Grown> {
        if task == Task::Regression && self.leaves() > EXACT_LEAVES {
            round_means(&mut self.builder);
        }
        Ok(Grown { gains: self.total_gains::<C>(vars), bytes: self.builder.pack(task)? })
    }

    fn total_gains<C: Criterion>(&mut self, vars: usize) -> Vec<(u32, f64)> {
        self.gains.resize(vars, None);
        let (nodes, statistics) = (&self.builder.nodes[..], &mut self.statistics[..]);
        for &index in self.builder.splits().iter().rev() {
            let Node { var, left, .. } = nodes[index as usize];
            let [left, right] = [left as usize, left as usize + 1]
                .map(|child| Summary { size: nodes[child].size, statistic: statistics[child] });
            let total = self.gains[var as usize].get_or_insert_with(|| {
                self.used.push(var);
                0.0
            });
            *total += C::gain(&mut statistics[index as usize], left, right);
        }
        self.used
            .drain(..)
            .map(|var| (var, self.gains[var as usize].take().unwrap_or(0.0)))
            .collect()
    }
}

/// The midpoint, or the nearest value that still parts the two. A missing side parts missing rows
/// from all the others.
fn midpoint(below: f64, above: f64) -> f64 {
    match below.midpoint(above) {
        middle if middle < above => middle,
        _ if above.is_nan() => f64::INFINITY,
        _ if below.is_nan() && above > f64::NEG_INFINITY => f64::NEG_INFINITY,
        _ => below,
    }
}
