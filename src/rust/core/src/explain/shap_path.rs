//! One tree's Shapley values, in time linear in its nodes (after Yu and others, 2022).
//!
//! For a leaf, let `z` be the share of draws that pass a variable's splits on the path, and `o` be
//! 1 if the row passes them. Give the variable the factor `z (1 - t) + o t`. It is owed the leaf's
//! value times `o - z` times the integral over `t` in (0, 1) of the product of the other factors.
//! That is a polynomial, so Gauss-Legendre quadrature is exact.
//!
//! Products of all the factors go down the tree, and their sums over the leaves come back up. An
//! edge then credits its variable for all the leaves below it at once, and takes back what the
//! variable's last edge above will credit for them.

use super::shap_lanes::{Cells, POINTS, Totals, each_place};
use super::sized_tree::SizedTree;
use crate::model::Split;
use crate::{Error, Monitor, Result, Table, ensure_memory};
use fearless_simd::{f64x8, prelude::*};
use std::array::from_fn;

/// An edge of the path, with its variable's state after it. The first leads to the root, and also
/// stands for the state of a variable that has not been met.
#[derive(Clone)]
#[repr(C)]
struct Edge<const ROWS: usize> {
    /// The product of all the factors, times the point's weight over `1 - t`.
    products: Cells<ROWS>,
    /// `1 / (z (1 - t) + t)`.
    inverses: [f64; POINTS],
    /// `o` and `z`.
    passes: [f64; ROWS],
    share: f64,
    goes_left: [f64; ROWS],
    node: usize,
    var: usize,
    /// The variable's last edge before this one.
    previous: usize,
    /// Where the sums of the leaves below start.
    first_sum: usize,
}

pub struct Path<const ROWS: usize> {
    free_outputs: usize,
    columns: Vec<[f64; ROWS]>,
    plain: bool,
    /// The points and weights of the rule, and the points of this pass, with spare ones
    /// of no weight.
    rule: Vec<(f64, f64)>,
    points: [f64; POINTS],
    count: usize,
    edges: Vec<Edge<ROWS>>,
    latest: Vec<usize>,
    /// A stack: for each output of a finished subtree, its leaves' amounts times their products.
    outputs: Vec<usize>,
    sums: Vec<Cells<ROWS>>,
    /// The totals so far, by variable and then by free output.
    pub values: Totals<ROWS>,
}

impl<const ROWS: usize> Path<ROWS> {
    pub fn new(free_outputs: usize, table: &Table) -> Self {
        let column = |var: usize| from_fn(|row| table.value(row, var).unwrap_or(0.0));
        let mut columns = table.columns().iter().zip(table.levels());
        let root = Edge {
            products: Cells([[0.0; ROWS]; POINTS]),
            inverses: [1.0; POINTS],
            passes: [1.0; ROWS],
            share: 1.0,
            goes_left: [0.0; ROWS],
            node: 0,
            var: 0,
            previous: 0,
            first_sum: 0,
        };
        Self {
            free_outputs,
            columns: (0..table.width()).map(column).collect(),
            plain: columns.all(|(column, &levels)| levels == 0 && !column.has_missing()),
            rule: Vec::new(),
            points: [0.0; POINTS],
            count: 0,
            edges: vec![root],
            latest: vec![0; table.width()],
            outputs: Vec::new(),
            sums: Vec::new(),
            values: Totals::new(table.width() * free_outputs),
        }
    }

    /// Adds a tree's values, each row's times its entry of `masses`.
    #[inline(always)]
    pub fn add_tree<S: Simd>(
        &mut self,
        simd: S,
        (tree, masses): (&SizedTree, &[f64; ROWS]),
        monitor: &Monitor,
    ) -> Result<()> {
        if self.edges.len() <= tree.depth {
            ensure_memory((2 * tree.depth * size_of::<Edge<ROWS>>()) as f64)?;
            self.edges.resize(tree.depth + 1, self.edges[0].clone());
        }
        let count = tree.depth.min(self.columns.len()).div_ceil(2);
        if self.rule.len() != count {
            self.rule = (0..count).map(|index| gauss_legendre(index, count)).collect();
        }
        for first in (0..count).step_by(POINTS) {
            for point in 0..POINTS {
                let (t, weight) = self.rule.get(first + point).copied().unwrap_or((0.5, 0.0));
                (self.points[point], self.edges[0].products.0[point]) =
                    (t, masses.map(|mass| mass * (weight / (1.0 - t))));
            }
            self.count = count - first;
            self.walk(simd, tree, monitor)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn walk<S: Simd>(&mut self, simd: S, tree: &SizedTree, monitor: &Monitor) -> Result<()> {
        let (mut depth, mut node) = (0, 0);
        self.outputs.clear();
        loop {
            while !tree.links[node].is_leaf() {
                let split = tree.tree.split(tree.links[node])?;
                (depth, node) = (depth + 1, tree.lefts[node] as usize);
                self.open(depth, &split)?;
                self.follow::<S, true>(simd, depth, node, tree.shares[node]);
            }
            match self.free_outputs {
                1 => self.add_leaf(simd, depth, 0, tree.amounts[node]),
                _ => tree.tree.each_output(
                    tree.links[node],
                    #[inline(always)]
                    |output, amount| self.add_leaf(simd, depth, output, amount),
                )?,
            }
            monitor.check()?;
            // Climb to the nearest left child.
            self.credit(simd, depth);
            while !is_left(node) {
                self.close(simd, depth);
                depth -= 1;
                if depth == 0 {
                    return Ok(());
                }
                node = self.edges[depth].node;
                self.credit(simd, depth);
            }
            node += 1;
            self.follow::<S, false>(simd, depth, node, tree.shares[node]);
        }
    }

    /// Notes what the two edges of a split have in common.
    #[inline(always)]
    fn open(&mut self, depth: usize, split: &Split) -> Result<()> {
        let values = self.columns.get(split.var()).ok_or(Error::Damaged)?;
        let edge = &mut self.edges[depth];
        let scored = edge.goes_left.iter_mut().zip(values);
        match self.plain || split.threshold().is_some() && ROWS == 1 && !values[0].is_nan() {
            true => scored.for_each(|(left, &x)| *left = f64::from(split.goes_left::<true>(x))),
            false => scored.for_each(|(left, &x)| *left = f64::from(split.goes_left::<false>(x))),
        }
        edge.var = split.var();
        edge.previous = std::mem::replace(&mut self.latest[edge.var], depth);
        Ok(())
    }

    /// Replaces the variable's factor in the products by the one that includes the edge to `node`.
    #[inline(always)]
    fn follow<S: Simd, const LEFT: bool>(
        &mut self,
        simd: S,
        depth: usize,
        node: usize,
        share: f64,
    ) {
        let (above, rest) = self.edges.split_at_mut(depth);
        let edge = &mut rest[0];
        let (parent, previous) = (&above[depth - 1], &above[edge.previous]);
        let (mut passes, mut changes) = (previous.passes, [0.0; ROWS]);
        for row in 0..ROWS {
            let follows = if LEFT { edge.goes_left[row] } else { 1.0 - edge.goes_left[row] };
            changes[row] = passes[row] * (follows - share);
            passes[row] *= follows;
        }
        let (t, one) = (f64x8::from_slice(simd, &self.points), f64x8::splat(simd, 1.0));
        let slopes = *(t * f64x8::from_slice(simd, &previous.inverses)).as_array();
        each_place(
            simd,
            self.count,
            #[inline(always)]
            |at| {
                let factors = at.of_points(&slopes) * at.of_rows(&changes) + share;
                at.set(&mut edge.products, at.get(&parent.products) * factors);
            },
        );
        (edge.passes, edge.share) = (passes, previous.share * share);
        (one / ((one - t) * edge.share + t)).store_slice(&mut edge.inverses);
        (edge.node, edge.first_sum) = (node, self.outputs.len());
    }

    #[inline(always)]
    fn add_leaf<S: Simd>(&mut self, simd: S, depth: usize, output: usize, amount: f64) {
        let (top, products) = (self.outputs.len(), &self.edges[depth].products);
        if top == self.sums.len() {
            self.sums.push(*products);
        }
        self.outputs.push(output);
        let sums = &mut self.sums[top];
        each_place(
            simd,
            self.count,
            #[inline(always)]
            |at| at.set(sums, at.get(products) * amount),
        );
    }

    /// Credits an edge's variable for the leaves below the edge.
    #[inline(always)]
    fn credit<S: Simd>(&mut self, simd: S, depth: usize) {
        let edge = &self.edges[depth];
        let previous = &self.edges[edge.previous];
        for index in edge.first_sum..self.outputs.len() {
            let totals = self.values.at(edge.var * self.free_outputs + self.outputs[index]);
            let sums = &self.sums[index];
            each_place(
                simd,
                self.count,
                #[inline(always)]
                |at| {
                    let own = at.of_rows(&edge.passes) * at.of_points(&edge.inverses);
                    let above = at.of_rows(&previous.passes) * at.of_points(&previous.inverses);
                    at.add(totals, at.get(sums) * (own - above));
                },
            );
        }
    }

    /// Adds the sums of a finished right child to those of the left.
    #[inline(always)]
    fn close<S: Simd>(&mut self, simd: S, depth: usize) {
        let Edge { var, previous, first_sum: right, .. } = self.edges[depth];
        self.latest[var] = previous;
        if self.free_outputs == 1 {
            let [to, sums] =
                self.sums[..=right].last_chunk_mut().expect("both children have a sum");
            each_place(
                simd,
                self.count,
                #[inline(always)]
                |at| at.set(to, at.get(to) + at.get(sums)),
            );
            return self.outputs.truncate(right);
        }
        let (left, mut end) = (self.edges[depth - 1].first_sum, right);
        for from in right..self.outputs.len() {
            let (output, (kept, rest)) = (self.outputs[from], self.sums.split_at_mut(from));
            if let Some(found) = self.outputs[left..right].iter().position(|&own| own == output) {
                let (to, sums) = (&mut kept[left + found], &rest[0]);
                each_place(
                    simd,
                    self.count,
                    #[inline(always)]
                    |at| at.set(to, at.get(to) + at.get(sums)),
                );
                continue;
            }
            if let Some(to) = kept.get_mut(end) {
                *to = rest[0];
            }
            self.outputs[end] = output;
            end += 1;
        }
        self.outputs.truncate(end);
    }
}

#[inline(always)]
fn is_left(node: usize) -> bool {
    node % 2 == 1
}

/// A point and weight of the rule with `count` points on (0, 1), by Newton's method.
fn gauss_legendre(index: usize, count: usize) -> (f64, f64) {
    let n = count as f64;
    let mut x = (std::f64::consts::PI * (index as f64 + 0.75) / (n + 0.5)).cos();
    let mut slope = 0.0;
    for _ in 0..8 {
        let (lower, value) = (1..count).map(|k| k as f64).fold((1.0, x), |(lower, value), k| {
            (value, ((2.0 * k + 1.0) * x * value - k * lower) / (k + 1.0))
        });
        slope = n * (x * value - lower) / (x * x - 1.0);
        x -= value / slope;
    }
    ((1.0 + x) / 2.0, ((1.0 - x * x) * slope * slope).recip())
}
