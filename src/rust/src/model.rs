//! Reads a forest, a response and out-of-bag rows from the fields of a request.

use crate::inputs::Fields;
use extendr_api::Rinternals;
use rforest_core::sample::OutOfBag;
use rforest_core::task::{Argmax, Lifetimes, RowWeights};
use rforest_core::{Error, Forest, Response, Result, Task};

impl Fields {
    pub fn seed(&self) -> Result<u64> {
        Ok(self.indices("seed")?.iter().fold(0, |seed, &part| seed << 32 | u64::from(part)))
    }

    /// Classification has `nclass`, and survival has event `times`.
    pub fn task(&self) -> Result<Task> {
        Ok(match self.count("nclass")? {
            0 if self.get("times").is_null() => Task::Regression,
            0 => Task::Survival,
            classes => Task::Classification(classes),
        })
    }

    pub fn forest(&self) -> Result<Forest<'_>> {
        let (bytes, ends) = (self.vector("nodes")?, self.vector("ends")?);
        let is_weighted = self.optional("weighted", Self::flag)? == Some(true);
        Ok(Forest::new(bytes, ends, self.task()?, self.number("unit")?).with_masses(is_weighted))
    }

    pub fn argmax(&self) -> Result<Argmax<'_>> {
        let cutoff = self.optional("cutoff", Self::vector)?.unwrap_or(&[]);
        let argmax = Argmax::new(cutoff, self.seed()?);
        (cutoff.len() == self.count("nclass")?).then_some(argmax).ok_or(Error::Damaged)
    }

    pub fn bags(&self, rows: usize, trees: usize) -> Result<Option<OutOfBag<'_>>> {
        self.optional("out_of_bag", |fields, name| OutOfBag::new(fields.vector(name)?, rows, trees))
    }

    /// The fields `y` and `row_weights`, for the task and unit of `forest`. Classes weigh one
    /// unless there are `weights`. For survival, the entries, exits and events lie end to end.
    pub fn response(
        &self,
        rows: usize,
        forest: &Self,
        weights: Option<&[f64]>,
    ) -> Result<Response> {
        let row_weights = self.optional("row_weights", Self::vector)?.unwrap_or(&[]);
        [0, rows].contains(&row_weights.len()).ok_or(Error::Damaged)?;
        let row_weights = RowWeights::new(row_weights)?;
        let response = match forest.task()? {
            Task::Regression => {
                Response::numbers(self.vector("y")?, forest.number("unit")?, row_weights)
            }
            Task::Classification(classes) => {
                let label =
                    |code: &u32| Some(code.wrapping_sub(1)).filter(|&own| own < classes as u32);
                Response::Classes {
                    labels: self
                        .indices("y")?
                        .iter()
                        .map(label)
                        .collect::<Option<_>>()
                        .ok_or(Error::Damaged)?,
                    weights: weights.map_or(vec![1.0; classes], <[f64]>::to_vec),
                    row_weights,
                }
            }
            Task::Survival => {
                let all = self.indices("y")?;
                let (entries, rest) = all.split_at(all.len() / 3);
                let (exits, events) = rest.split_at(entries.len());
                Response::Survival(Lifetimes::new(Some(entries), exits, events, row_weights)?)
            }
        };
        (response.rows() == rows).then_some(response).ok_or(Error::Damaged)
    }
}
