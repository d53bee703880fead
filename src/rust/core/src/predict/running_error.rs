//! The error of a block of rows, kept up to date from tree to tree.

use super::Curves;
use super::block::Block;
use crate::model::Tree;
use crate::traverse::Walks;
use crate::{Response, Result};

/// Squared errors are summed in chunks of this many rows. Blocks are whole chunks.
pub const CHUNK: usize = 128;

pub struct RunningError<'a> {
    response: &'a Response,
    row_losses: Vec<f64>,
    leaders: Vec<u32>,
    /// Rows, each with a class that has just caught up with its leader.
    rivals: Vec<(u32, u32)>,
    /// By class, or by chunk for squared errors.
    losses: Vec<f64>,
    /// By class: the weight of the rows that have a prediction.
    scored: Vec<f64>,
    unscored_count: usize,
}

impl<'a> RunningError<'a> {
    pub fn new(response: &'a Response, block: &Block) -> Self {
        let (len, classes) = (block.rows.len(), response.task().classes().is_some());
        let columns = if classes { block.outputs } else { len.div_ceil(CHUNK) };
        let mut errors = Self {
            response,
            row_losses: vec![0.0; len.next_multiple_of(CHUNK)],
            leaders: vec![0; len],
            rivals: Vec::new(),
            losses: vec![0.0; columns],
            scored: vec![0.0; block.outputs],
            unscored_count: len,
        };
        for row in (0..len).filter(|&row| block.totals.counts[row] > 0) {
            errors.mark_scored(block.rows.start + row);
            match block.winner(row).filter(|_| classes) {
                Some(winner) => errors.set_leader(block, row, winner),
                None => errors.update_mean(block, row),
            }
        }
        errors
    }

    fn mark_scored(&mut self, row: usize) {
        self.scored[self.response.class(row)] += self.response.row_weights().get(row);
        self.unscored_count -= 1;
    }

    /// Adds a tree to the block's sums, once it is in the counts.
    #[inline(never)]
    pub fn add(&mut self, block: &mut Block, tree: Tree, arrived: &Walks) -> Result<()> {
        let has_classes = tree.task.classes().is_some();
        if self.unscored_count > 0 {
            let counts = &*block.totals.counts;
            for (row, _) in arrived.iter().filter(|walk| counts[walk.0 as usize] == 1) {
                self.mark_scored(block.rows.start + row as usize);
                if has_classes {
                    self.set_leader(block, row as usize, 0);
                }
            }
        }
        if has_classes {
            return self.add_votes(block, tree, arrived);
        }
        block.add(tree, arrived)?;
        arrived.iter().for_each(|(row, _)| self.update_mean(block, row as usize));
        Ok(())
    }

    /// Only a class that has just gained can take the lead. Such rivals are listed without a
    /// branch, so that many rows can wait for memory at once.
    fn add_votes(&mut self, block: &mut Block, tree: Tree, arrived: &Walks) -> Result<()> {
        let (argmax, outputs) = (block.scoring.argmax, block.outputs);
        let (term_count, scaling) = (block.term_count, block.scaling);
        let (sums, leaders) = (&mut block.sums[..], &self.leaders[..]);
        let (mut rivals, mut count) = (std::mem::take(&mut self.rivals), 0);
        for (row, leaf) in arrived.iter() {
            let (votes, leader) = (
                &mut sums[row as usize * term_count..][..term_count],
                leaders[row as usize] as usize,
            );
            tree.visit_terms(
                leaf,
                scaling,
                #[inline(always)]
                |class, share| {
                    votes[class] += share;
                    if class == outputs {
                        return;
                    }
                    if count == rivals.len() {
                        rivals.resize(2 * count + 1, (0, 0));
                    }
                    rivals[count] = (row, class as u32);
                    count += usize::from((class != leader) & argmax.matches(votes, class, leader));
                },
            )?;
        }
        for &(row, class) in &rivals[..count] {
            let (row, leader) = (row as usize, self.leaders[row as usize] as usize);
            let votes = block.sums_of(row);
            let leader = argmax.better_of(votes, leader, class as usize, || block.key(row));
            self.set_leader(block, row, leader);
        }
        self.rivals = rivals;
        Ok(())
    }

    #[inline(always)]
    fn update_mean(&mut self, block: &Block, row: usize) {
        let mean = block.sums[row * block.term_count] / block.get_mass(row);
        self.row_losses[row] = self.response.weighted_loss(block.rows.start + row, mean);
    }

    #[inline(always)]
    fn set_leader(&mut self, block: &Block, row: usize, leader: usize) {
        let position = block.rows.start + row;
        let loss = self.response.weighted_loss(position, leader as f64);
        self.losses[self.response.class(position)] += loss - self.row_losses[row];
        (self.leaders[row], self.row_losses[row]) = (leader as u32, loss);
    }

    pub fn columns(&self) -> usize {
        self.losses.len()
    }

    pub fn record(&mut self, curves: &mut Curves, tree: usize) {
        // Squared errors are summed afresh, since a running sum would keep old rounding errors.
        if self.response.task().classes().is_none() {
            for (total, chunk) in self.losses.iter_mut().zip(self.row_losses.chunks(CHUNK)) {
                *total = ndarray::aview1(chunk).sum();
            }
        }
        curves.losses.row_mut(tree).assign(&ndarray::aview1(&self.losses));
        curves.scored.row_mut(tree).assign(&ndarray::aview1(&self.scored));
    }
}
