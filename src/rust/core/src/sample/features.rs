//! Draws a node's candidate variables, without replacement.

use crate::random::{Rng, below};
use rand::RngExt;
use rand::distr::{Distribution, weighted::WeightedIndex};

const LOOK_AHEAD: usize = 2;
/// After so many draws of variables that are taken already, the others are gone through in turn.
const MOST_REJECTIONS: usize = 16;

/// How a node gets its candidates.
#[derive(Debug, Clone, Default)]
pub struct Candidates {
    pub mtry: usize,
    /// Distinct variables that every node gets besides.
    pub always: Vec<u32>,
    /// Each variable's relative chance of being drawn, or nothing if all are equal.
    pub weights: Vec<f64>,
    /// Whether a constant candidate is replaced by another draw.
    pub skip_constant: bool,
}

impl Candidates {
    pub(crate) fn per_node(&self) -> usize {
        self.always.len() + self.mtry
    }
}

pub struct FeatureSampler {
    /// The variables that every node gets, and then those that can be drawn.
    in_order: Vec<u32>,
    /// The same, shuffled a little further by each node.
    vars: Vec<u32>,
    always: usize,
    due: usize,
    skip_constant: bool,
    weighted: Option<Box<Weighted>>,
}

struct Weighted {
    weights: Vec<f64>,
    index: WeightedIndex<f64>,
    /// Where each variable is in the shuffled list.
    places: Vec<u32>,
}

/// One node's way through its candidates.
pub struct Turns<'a> {
    vars: &'a mut [u32],
    weighted: Option<&'a mut Weighted>,
    skip_constant: bool,
    drawn: usize,
    /// How many candidates the node gets, as far as is known.
    due: usize,
}

impl FeatureSampler {
    pub fn new(candidates: &Candidates, vars: usize) -> Self {
        let Candidates { always, skip_constant, .. } = candidates;
        let mut weights = candidates.weights.clone();
        weights.resize(vars, 1.0);
        always.iter().for_each(|&var| weights[var as usize] = 0.0);
        let drawable = (0..vars as u32).filter(|&var| weights[var as usize] > 0.0);
        let in_order: Vec<u32> = always.iter().copied().chain(drawable).collect();
        let index = (!candidates.weights.is_empty()).then(|| WeightedIndex::new(&weights).ok());
        Self {
            vars: Vec::new(),
            always: always.len(),
            due: in_order.len().min(candidates.per_node()),
            in_order,
            skip_constant: *skip_constant,
            weighted: index
                .flatten()
                .map(|index| Box::new(Weighted { weights, index, places: vec![0; vars] })),
        }
    }

    /// Forgets the last tree, so that a tree does not depend on which thread grows it.
    pub fn start_tree(&mut self) {
        self.vars.clone_from(&self.in_order);
        if let Some(weighted) = &mut self.weighted {
            self.vars.iter().zip(0..).for_each(|(&var, at)| weighted.places[var as usize] = at);
        }
    }

    #[inline(always)]
    pub fn start_node(&mut self, rng: &mut Rng) -> Turns<'_> {
        let (vars, due, mut weighted) =
            (&mut self.vars[..], self.due, self.weighted.as_deref_mut());
        if let Some(weighted) = &mut weighted {
            (self.always..due).for_each(|drawn| weighted.draw(vars, drawn, rng));
        } else {
            // A copy of the generator can stay in registers.
            let mut own = rng.clone();
            (self.always..due).for_each(|drawn| draw(vars, drawn, &mut own));
            *rng = own;
        }
        Turns { vars, weighted, skip_constant: self.skip_constant, drawn: 0, due }
    }
}

impl<'a> Turns<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Option<(usize, u32)> {
        let turn = self.drawn;
        self.drawn += 1;
        self.vars[..self.due].get(turn).map(|&var| (turn, var))
    }

    /// The variable of each turn.
    #[inline(always)]
    pub fn taken(self) -> &'a [u32] {
        &self.vars[..self.due]
    }

    /// A variable whose turn comes soon.
    #[inline(always)]
    pub fn coming(&self) -> Option<u32> {
        self.vars[..self.due].get(self.drawn + LOOK_AHEAD - 1).copied()
    }

    /// Notes that the latest candidate is constant.
    #[inline(always)]
    pub fn was_constant(&mut self, rng: &mut Rng) {
        if self.skip_constant && self.due < self.vars.len() {
            match &mut self.weighted {
                Some(weighted) => weighted.draw(self.vars, self.due, rng),
                None => draw(self.vars, self.due, rng),
            }
            self.due += 1;
        }
    }
}

/// Brings one of the variables from place `drawn` on to that place.
#[inline(always)]
fn draw(vars: &mut [u32], drawn: usize, rng: &mut Rng) {
    vars.swap(drawn, drawn + below(rng, vars.len() - drawn));
}

impl Weighted {
    #[inline(never)]
    fn draw(&mut self, vars: &mut [u32], drawn: usize, rng: &mut Rng) {
        let mut tries = (0..MOST_REJECTIONS).map(|_| self.places[self.index.sample(rng)] as usize);
        let at = tries.find(|&at| at >= drawn).unwrap_or_else(|| {
            let weight = |at: usize| self.weights[vars[at] as usize];
            let mut rest = rng.random::<f64>() * (drawn..vars.len()).map(weight).sum::<f64>();
            let reached = (drawn..vars.len()).find(|&at| {
                rest -= weight(at);
                rest < 0.0
            });
            reached.unwrap_or(drawn)
        });
        vars.swap(drawn, at);
        [drawn, at].into_iter().for_each(|at| self.places[vars[at] as usize] = at as u32);
    }
}
