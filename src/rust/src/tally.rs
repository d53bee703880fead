//! Adding up what trees say about rows.

use crate::allocate::named_list;
use crate::inputs::Fields;
use crate::outputs::{Element, Output, copy_of, matrix_of, or_null};
use crate::session::{Outcome, Session};
use extendr_api::prelude::*;
use rforest_core::predict::{Curves, Scoring, Totals, mean_brier_score};
use rforest_core::sample::OutOfBag;
use rforest_core::{Error, Forest, Response, Result, Table};

/// So few rows are not shared out among threads anyway.
const BRIEF_ROWS: usize = 256;
/// Reading so many values takes about as long as one walk down a tree.
const VALUES_PER_WALK: usize = 16;
const BRIEF_WALKS: usize = 1 << 17;

/// Copies the field of that name, if there is one.
fn continue_from<T: Element>(start: &Fields, name: &str, cells: &mut [T]) -> Result<()> {
    match start.optional(name, Fields::vector)? {
        Some(values) if values.len() == cells.len() => cells.copy_from_slice(values),
        Some(_) => return Err(Error::Damaged),
        None => {}
    }
    Ok(())
}

/// Runs a job on totals for so many rows, and returns them with its curves. `scoring` has
/// `keep_sums`, and may hold `y` and the `sums`, `counts` and `masses` of earlier trees.
pub fn with_totals(
    rows: usize,
    model: &Fields,
    scoring: &Fields,
    job: impl FnOnce(Totals, Option<&Response>) -> Outcome<Curves>,
) -> Outcome<Robj> {
    let (response, task) =
        (scoring.optional("y", |_, _| scoring.response(rows, model, None))?, model.task()?);
    let mut sums =
        Output::matrix(rows, if scoring.flag("keep_sums")? { task.outputs() } else { 0 })?;
    let (mut counts, mut winners) = (Output::vector(rows)?, Output::vector(rows)?);
    let mut masses = Output::vector(rows)?;
    continue_from(scoring, "masses", masses.cells())?;
    continue_from(scoring, "sums", sums.cells())?;
    continue_from(scoring, "counts", counts.cells())?;
    let totals = Totals {
        sums: sums.view(),
        counts: counts.cells(),
        masses: masses.cells(),
        winners: winners.cells(),
    };
    let curves = job(totals, response.as_ref())?;
    let brier = response.filter(|_| task.classes().is_some()).map(|response| {
        copy_of(&[mean_brier_score(sums.view().view(), masses.cells(), &response)])
    });
    Ok(named_list([
        ("sums", sums.into()),
        ("counts", counts.into()),
        ("masses", masses.into()),
        ("winners", winners.into()),
        ("losses", matrix_of(&curves.losses)?),
        ("scored", matrix_of(&curves.scored)?),
        ("brier", or_null(brier.transpose()?)),
        ("complete", copy_of(&[Rbool::from(curves.complete)])?),
    ])?)
}

pub struct Tally<'a> {
    pub trees: Forest<'a>,
    /// It has the trees' task, unit, seed and cutoff.
    pub model: &'a Fields,
    pub bags: Option<OutOfBag<'a>>,
    pub leaf_ids: Option<&'a [&'a [i32]]>,
}

impl Tally<'_> {
    pub fn run(self, table: &Table, scoring: &Fields, session: &Session) -> Outcome<Robj> {
        let Self { trees, model, bags, leaf_ids } = self;
        let (argmax, trees_before) = (model.argmax()?, scoring.count("trees_before")?);
        let brief = table.rows() <= BRIEF_ROWS
            && table.rows() * (trees.trees() + table.width() / VALUES_PER_WALK) <= BRIEF_WALKS;
        with_totals(table.rows(), model, scoring, |totals, response| {
            let scoring = Scoring { bags, leaf_ids, response, argmax, trees_before };
            session.run_sized(brief, |monitor| trees.tally(table, scoring, totals, monitor))
        })
    }
}
