//! Scores totals that are already added up, such as those of several forests together.

use super::{Curves, Totals};
use crate::task::Argmax;
use crate::{Error, Response, Result};
use ndarray::{Array2, ArrayView2};

impl Totals<'_> {
    /// Sets the winners of training rows. With a response, the curves have the loss as their one row.
    pub fn score(&mut self, response: Option<&Response>, argmax: Argmax) -> Result<Curves> {
        let outputs = self.sums.ncols();
        (outputs == argmax.classes().max(1)).ok_or(Error::Damaged)?;
        let shape = (usize::from(response.is_some()), outputs);
        let (mut losses, mut scored) = (Array2::zeros(shape), Array2::zeros(shape));
        let (mut predictions, mut sums) = (Vec::new(), Vec::new());
        for (row, own) in self.sums.rows().into_iter().enumerate() {
            sums.clear();
            sums.extend(own);
            let mut predicted = sums[0] / self.masses[row];
            if argmax.classes() > 0 {
                let winner = argmax.winner(&sums, || argmax.key_of_position(row));
                self.winners[row] = winner.map_or(0, |class| class as i32 + 1);
                predicted = winner.map_or(f64::NAN, |class| class as f64);
            }
            predictions.push(predicted);
            if let Some(response) = response.filter(|_| self.counts[row] > 0) {
                losses[(0, response.class(row))] += response.weighted_loss(row, predicted);
                scored[(0, response.class(row))] += response.row_weights().get(row);
            }
        }
        if let Some(lifetimes) = response.and_then(Response::paired) {
            losses.fill(1.0 - lifetimes.all_risk_sets().concordance(&predictions));
            scored.fill(1.0);
        }
        Ok(Curves { losses, scored, complete: false })
    }
}

/// The weighted mean Brier score of the rows that have votes.
pub fn mean_brier_score(votes: ArrayView2<f64>, masses: &[f64], response: &Response) -> f64 {
    let mut squares = vec![0.0; masses.len()];
    for class in votes.columns() {
        squares.iter_mut().zip(class).for_each(|(squares, votes)| *squares += votes * votes);
    }
    let (mut total, mut total_weight) = (0.0, 0.0);
    for row in (0..masses.len()).filter(|&row| masses[row] > 0.0) {
        let (right, weight) = (votes[(row, response.class(row))], response.row_weights().get(row));
        total += weight * Response::brier_score(right, squares[row], masses[row]);
        total_weight += weight;
    }
    total / total_weight
}
