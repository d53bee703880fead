//! Sets of rows. For every 64 of them, each row has a word.

use crate::sample::OutOfBag;
use crate::simd::dispatch;
use crate::{Monitor, Result, ensure_memory};
use rayon::prelude::*;

pub const WORD: usize = u64::BITS as usize;

pub struct RowSets(Vec<Vec<u64>>);

impl RowSets {
    pub fn new(
        count: usize,
        rows: usize,
        monitor: &Monitor,
        list: impl Fn(usize, &mut Vec<u32>) + Sync,
    ) -> Result<Self> {
        ensure_memory(count.div_ceil(WORD) as f64 * rows as f64 * size_of::<u64>() as f64)?;
        let pack = |sets: Vec<usize>| {
            let (mut words, mut members) = (vec![0; rows], Vec::new());
            for set in sets {
                list(set, &mut members);
                members.iter().for_each(|&row| words[row as usize] |= 1 << (set % WORD));
                monitor.check()?;
            }
            Ok(words)
        };
        (0..count).into_par_iter().chunks(WORD).map(pack).collect::<Result<_>>().map(Self)
    }

    /// For each tree, the rows that are out of its bag.
    pub fn absences(
        bags: OutOfBag,
        (rows, trees): (usize, usize),
        monitor: &Monitor,
    ) -> Result<Self> {
        Self::new(trees, rows, monitor, |tree, members| {
            OutOfBag::list(Some(bags), tree, 0..rows, members)
        })
    }

    pub fn holds(&self, set: usize, row: usize) -> bool {
        self.0[set / WORD][row] >> (set % WORD) & 1 != 0
    }

    pub fn of_row(&self, row: usize) -> impl Iterator<Item = u64> {
        self.0.iter().map(move |words| words[row])
    }

    /// The sets that hold both rows.
    pub fn shared(&self, row: usize, other: usize) -> u32 {
        self.0.iter().map(|words| (words[row] & words[other]).count_ones()).sum()
    }

    /// Adds to each row's count the `chosen` sets that hold it.
    pub fn add_shared(&self, chosen: impl Iterator<Item = u64>, counts: &mut [u32]) {
        for (words, chosen) in self.0.iter().zip(chosen).filter(|entry| entry.1 != 0) {
            dispatch!(_ => for (count, word) in counts.iter_mut().zip(words) {
                *count += (word & chosen).count_ones();
            });
        }
    }
}
