//! Turns a factor of many levels into numbers, afresh for each tree.
//!
//! Among the subsets of many levels, some fit the noise of any node. So a level is replaced by its
//! [mean response](super::level_means). A row takes that mean from the other folds of the tree's own
//! sample, so that neither its own response nor an out-of-bag one leaks in. New rows take it from
//! the whole sample, and so a split is still a set of levels.
//!
//! A level's effect may depend on other columns. So where the rows of a large node stray from their
//! levels' means together, the node's subtree gets means of its own.

use super::level_means::{ByFold, FOLDS, LevelSums, SampledRow};
use super::outliers::Fence;
use crate::data::{Field, MISSING, Ranks};
use crate::random::{Rng, below};
use crate::{Response, Task};
use rand::RngExt;
use std::sync::Arc;

/// A node is checked for stray levels if it has one in this many of the sample's rows.
const CHECKED_SHARE: usize = 32;
/// A check reads enough rows for about this many pairs of one level, and needs half as many.
const CHECKED_PAIRS: usize = 256;
/// Levels stray if the residuals of such pairs have this correlation: four times its standard error.
const STRAY_CORRELATION: f64 = 0.25;

pub struct CrossFit {
    /// The shared ranks, except that each encoded column has a word of its own.
    pub ranks: Ranks,
    pub columns: Vec<Encoded>,
    folds: Vec<u8>,
    least_checked: usize,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    sample: Vec<SampledRow>,
    sums: LevelSums,
    /// Each level's rows and total while a node is checked, and otherwise zero.
    seen: Vec<[f64; 2]>,
}

pub struct Encoded {
    var: u32,
    level_count: usize,
    /// Each row's level, as a key of the shared ranks, and the latest encoding that it had.
    levels: Vec<u32>,
    latest: Vec<u32>,
    /// With more than two classes, the number that stands for each.
    class_targets: Vec<f64>,
    /// Set if the tree's sample has extreme responses.
    fence: Option<Fence>,
    /// Empty, or for each level any mean that overrides those of the encodings.
    isolated_means: Vec<Option<f32>>,
    /// The unit of the means.
    spread: f64,
    pub encodings: Vec<Encoding>,
}

/// The means that hold in one subtree.
pub struct Encoding {
    means: Vec<ByFold<f32>>,
    /// The splits that the tree had before, and the encoding that this one replaced.
    splits_before: usize,
    parent: usize,
}

/// A node's rows and their counts.
type Node<'a> = (&'a [i32], &'a [i32]);

impl CrossFit {
    /// For the nominal columns with more than `max_levels`, if there are any.
    pub fn new(shared: &Ranks, rows: usize, max_levels: usize) -> Option<Self> {
        let is_large = |var: &usize| {
            shared.codes[*var].iter().filter(|&&code| code != MISSING).count() > max_levels
        };
        let vars: Vec<usize> = (0..shared.fields.len()).filter(is_large).collect();
        let mut ranks = (!vars.is_empty()).then(|| shared.clone())?;
        let describe = |var: usize| {
            let word = ranks.packed.len() as u32;
            ranks.fields[var] =
                Field { word, shift: 0, bits: 16, nominal: false, has_missing: false };
            ranks.packed.push(std::iter::repeat_n(0, rows).collect());
            Encoded {
                var: var as u32,
                level_count: shared.codes[var].len(),
                levels: (0..rows).map(|row| shared.key(var, row)).collect(),
                latest: vec![0; rows],
                class_targets: Vec::new(),
                fence: None,
                isolated_means: Vec::new(),
                spread: 0.0,
                encodings: Vec::new(),
            }
        };
        let columns = vars.into_iter().map(describe).collect();
        Some(Self {
            ranks,
            columns,
            folds: vec![0; rows],
            least_checked: 0,
            scratch: Scratch::default(),
        })
    }

    /// Gives keys to the rows of the root.
    pub fn start_tree(&mut self, response: &Response, root: Node, rng: &mut Rng) {
        root.0.iter().for_each(|&row| self.folds[row as usize] = below(rng, FOLDS) as u8);
        self.least_checked = root.0.len() / CHECKED_SHARE;
        for index in 0..self.columns.len() {
            let column = &mut self.columns[index];
            column.encodings.clear();
            if let Some(classes @ 3..) = response.task().classes() {
                column.class_targets = (0..classes).map(|_| rng.random()).collect();
                column.project_classes((response, &self.folds), root, &mut self.scratch);
            }
            if response.task() == Task::Regression {
                column.find_outliers((response, &self.folds), root, &mut self.scratch.sample);
            }
            self.encode(index, response, root, 0);
        }
    }

    /// Encodes afresh the columns whose levels stray in a node. Returns whether there are any.
    #[inline(always)]
    pub fn refresh(&mut self, response: &Response, node: Node, splits: usize) -> bool {
        if node.0.len() < self.least_checked {
            return false;
        }
        let mut any = false;
        for index in 0..self.columns.len() {
            if self.columns[index].strays((response, &self.folds), node, &mut self.scratch) {
                self.encode(index, response, node, splits);
                any = true;
            }
        }
        any
    }

    #[inline(never)]
    fn encode(&mut self, index: usize, response: &Response, node: Node, splits_before: usize) {
        let (column, Scratch { sample, sums, .. }) = (&mut self.columns[index], &mut self.scratch);
        column.sample((response, &self.folds), node, 1, sample);
        sums.add_up(sample, column.level_count);
        let parent = column.latest[node.0[0] as usize] as usize;
        let levels = 0..column.level_count;
        let means: Vec<_> = if let Some(Encoding { means, .. }) = column.encodings.get(parent) {
            let earlier =
                sample.iter().map(|row| f64::from(means[row.level as usize][row.fold as usize]));
            let centre = (earlier.sum::<f64>() / sample.len() as f64) as f32;
            levels
                .map(|level| {
                    sums.means(level, means[level].map(|mean| mean - centre), column.spread)
                })
                .collect()
        } else {
            column.spread = sums.spread.max(1e-150);
            levels.map(|level| sums.means(level, Default::default(), column.spread)).collect()
        };
        let word = self.ranks.fields[column.var as usize].word as usize;
        let keys = Arc::make_mut(&mut self.ranks.packed[word]);
        for (&id, row) in node.0.iter().zip(sample) {
            keys[id as usize] =
                column.rank_level(&means, row.level as usize, row.fold as usize).into();
            column.latest[id as usize] = column.encodings.len() as u32;
        }
        column.encodings.push(Encoding { means, splits_before, parent });
    }

    /// If a variable is encoded: its column, the encoding that held at the tree's split of this
    /// number, and the cut midway between that split's nearest rows.
    pub fn cut(&self, var: u32, split: usize, rows: [u32; 2]) -> Option<([usize; 2], u16)> {
        let index = self.columns.binary_search_by_key(&var, |column| column.var).ok()?;
        let column @ Encoded { levels, latest, encodings, .. } = &self.columns[index];
        if encodings.len() == 1 {
            let [below, above] = rows.map(|row| self.ranks.key(var as usize, row as usize));
            return Some(([index, 0], below.midpoint(above) as u16));
        }
        let mut encoding = latest[rows[0] as usize] as usize;
        while encodings[encoding].splits_before > split {
            encoding = encodings[encoding].parent;
        }
        let key = |row: u32| {
            let (level, fold) = (levels[row as usize], self.folds[row as usize]);
            column.rank_level(&encodings[encoding].means, level as usize, fold.into())
        };
        Some(([index, encoding], key(rows[0]).midpoint(key(rows[1]))))
    }
}

/// Keeps the order of means in 16 bits, with no need to sort them.
#[inline(always)]
fn rank(mean: f32) -> u16 {
    (32768.5 + 32767.0 * mean / (1.0 + mean.abs())) as u16
}

impl Encoded {
    #[inline(always)]
    fn rank_level(&self, means: &[ByFold<f32>], level: usize, fold: usize) -> u16 {
        rank(self.isolated_means.get(level).copied().flatten().unwrap_or(means[level][fold]))
    }

    fn find_outliers(&mut self, data: (&Response, &[u8]), root: Node, rows: &mut Vec<SampledRow>) {
        self.fence = None;
        self.sample(data, root, 1, rows);
        self.fence = Fence::fit(rows);
        self.isolated_means =
            self.fence.map_or_default(|fence| fence.isolate_levels(rows, self.level_count));
    }

    /// Lists every `step`th row of a node.
    fn sample(
        &self,
        (response, folds): (&Response, &[u8]),
        node: Node,
        step: usize,
        sample: &mut Vec<SampledRow>,
    ) {
        sample.resize(node.0.len().div_ceil(step), SampledRow::default());
        for (sampled, at) in sample.iter_mut().zip((0..).step_by(step)) {
            let row = node.0[at] as usize;
            *sampled = SampledRow {
                level: self.levels[row],
                fold: folds[row].into(),
                weight: f64::from(node.1[at]) * response.weight(row),
                target: match self.class_targets.is_empty() {
                    true => response.target(row),
                    false => self.class_targets[response.class(row)],
                },
            };
        }
        if let Some(fence) = self.fence {
            sample.iter_mut().for_each(|row| row.target = fence.compress(row.target));
        }
    }

    /// Whether rows of one level miss its mean in the same direction.
    #[inline(never)]
    fn strays(&self, data: (&Response, &[u8]), node: Node, scratch: &mut Scratch) -> bool {
        let (wanted, Scratch { sample, seen, .. }) =
            ((2 * CHECKED_PAIRS * self.level_count).isqrt(), scratch);
        if 2 * node.0.len() < wanted.max(self.level_count) {
            return false;
        }
        self.sample(data, node, node.0.len().div_ceil(wanted + wanted / 4), sample);
        let means = &self.encodings[self.latest[node.0[0] as usize] as usize].means;
        for row in &mut *sample {
            row.target -= f64::from(means[row.level as usize][row.fold as usize]) * self.spread;
        }
        let centre = sample.iter().map(|row| row.target).sum::<f64>() / sample.len() as f64;
        let (mut pairs, mut products, mut squares) = (0.0, 0.0, 0.0);
        seen.resize(seen.len().max(self.level_count), [0.0; 2]);
        for row in &*sample {
            let ([rows, total], residual) = (&mut seen[row.level as usize], row.target - centre);
            (pairs, products) = (pairs + *rows, products + *total * residual);
            (*rows, *total, squares) =
                (*rows + 1.0, *total + residual, squares + residual * residual);
        }
        sample.iter().for_each(|row| seen[row.level as usize] = [0.0; 2]);
        2.0 * pairs >= CHECKED_PAIRS as f64
            && products / pairs > STRAY_CORRELATION * squares / sample.len() as f64
    }

    /// Replaces each class's random number by the mean of what other folds have in its levels. That
    /// favours the contrasts of classes in which levels differ.
    fn project_classes(&mut self, data: (&Response, &[u8]), root: Node, scratch: &mut Scratch) {
        let (Scratch { sample, sums, .. }, mut pulls) =
            (scratch, vec![[0.0; 2]; self.class_targets.len()]);
        self.sample(data, root, 1, sample);
        sums.add_up(sample, self.level_count);
        let means = Vec::from_iter(
            (0..self.level_count).map(|level| sums.means(level, Default::default(), 1.0)),
        );
        for (&id, row) in root.0.iter().zip(sample) {
            let ([weight, total], mean) = (
                &mut pulls[data.0.class(id as usize)],
                means[row.level as usize][row.fold as usize],
            );
            (*weight, *total) = (*weight + row.weight, *total + row.weight * f64::from(mean));
        }
        self.class_targets = pulls.iter().map(|[weight, total]| total / weight).collect();
    }

    /// The rank for new rows of each level code from 0, which is missing, to one past the `levels`.
    pub fn ranks_by_code(&self, encoding: usize, codes: &[i32], levels: u32) -> Vec<u16> {
        let mut table = vec![rank(0.0); levels as usize + 2];
        for (level, &code) in codes.iter().enumerate() {
            table[code as usize] = self.rank_level(&self.encodings[encoding].means, level, FOLDS);
        }
        table
    }
}
