//! Times to an event, with right censoring and delayed entry.

use super::RowWeights;
use crate::{Error, Result};

/// A leaf stores a time in this many bits.
pub const TIME_BITS: u32 = 27;

/// Only the order of times matters, so each is the number of distinct event times up to it. A row
/// is at risk at event time `k`, counted from 1, if `entry < k <= exit`.
pub struct Lifetimes {
    /// Twice the exit, plus one if the row is censored. Sorting by it puts tied events first.
    keys: Vec<u32>,
    /// Empty unless some row enters after the first event.
    pub(crate) entries: Vec<u32>,
    pub(crate) weights: RowWeights,
    /// What each row adds to its leaf's size in a pooled curve. Empty if that is 1 for all.
    pub(crate) sizes: Vec<f64>,
    /// The Nelson-Aalen cumulative hazard of all rows, from time 0 on.
    hazard: Vec<f64>,
}

impl Lifetimes {
    /// `events` are 0 or 1. Without `entries`, every row is at risk from the start.
    pub fn new(
        entries: Option<&[u32]>,
        exits: &[u32],
        events: &[u32],
        weights: RowWeights,
    ) -> Result<Self> {
        let entries = entries.filter(|all| all.iter().any(|&entry| entry > 0)).unwrap_or(&[]);
        let time_count = exits.iter().max().map_or(0, |&last| last as usize);
        let is_valid = events.len() == exits.len()
            && time_count < 1 << TIME_BITS
            && (entries.is_empty() || entries.len() == exits.len())
            && exits.iter().zip(events).enumerate().all(|(row, (&exit, &event))| {
                event <= 1 && entries.get(row).unwrap_or(&0).saturating_add(event) <= exit
            });
        is_valid.ok_or(Error::Damaged)?;
        let keys = exits.iter().zip(events).map(|(exit, event)| 2 * exit + 1 - event).collect();
        let (entries, hazard) = (entries.to_vec(), vec![0.0; time_count + 1]);
        let mut lifetimes = Self { keys, entries, weights, sizes: Vec::new(), hazard };
        let mut risk_set_changes = vec![0.0; time_count + 1];
        for (row, (&exit, &event)) in exits.iter().zip(events).enumerate() {
            let weight = lifetimes.weights.get(row);
            risk_set_changes[lifetimes.entry(row) as usize] += weight;
            risk_set_changes[exit as usize] -= weight;
            lifetimes.hazard[exit as usize] += f64::from(event) * weight;
        }
        let (mut at_risk, mut total) = (0.0, 0.0);
        for (hazard, change) in lifetimes.hazard[1..].iter_mut().zip(risk_set_changes) {
            at_risk += change;
            total += if *hazard > 0.0 { *hazard / at_risk } else { 0.0 };
            *hazard = total;
        }
        Ok(lifetimes)
    }

    /// For subjects that are cut into several rows: each row's share of its subject, at any scale.
    pub fn with_sizes(self, sizes: &[f64]) -> Result<Self> {
        let is_valid = sizes.is_empty() || sizes.len() == self.rows();
        (is_valid && sizes.iter().all(|&size| size > 0.0)).ok_or(Error::Damaged)?;
        Ok(Self { sizes: sizes.to_vec(), ..self })
    }

    pub fn rows(&self) -> usize {
        self.keys.len()
    }

    #[inline(always)]
    pub(crate) fn key(&self, row: usize) -> u32 {
        self.keys[row]
    }

    /// The exit behind a key, and whether it is an event.
    #[inline(always)]
    pub(crate) fn read_key(key: u32) -> (u32, bool) {
        (key / 2, key.is_multiple_of(2))
    }

    #[inline(always)]
    pub(crate) fn entry(&self, row: usize) -> u32 {
        self.entries.get(row).copied().unwrap_or(0)
    }

    pub(super) fn martingale_residual(&self, row: usize) -> f64 {
        let (exit, event) = Self::read_key(self.keys[row]);
        f64::from(event) - (self.hazard[exit as usize] - self.hazard[self.entry(row) as usize])
    }
}
