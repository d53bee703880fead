//! One row's hazard, from the pooled risk sets of its leaves (Hothorn, Lausen, Benner and
//! Radespiel-Troeger, 2004). Each leaf's events and at-risk weight are divided by its draws.

use crate::model::{END_TIME, Exit, Link, Tree};
use crate::{Error, Result};
use std::collections::HashMap;

/// A leaf is read exactly if it has at most this many words, or its share of `MAX_ROW_WORDS`.
const MAX_LEAF_WORDS: usize = 512;
const MAX_ROW_WORDS: usize = 1 << 16;
/// The records of a larger leaf are merged in steps of this fraction of its current risk set. That
/// leaves a number of records that is logarithmic in its rows.
const MERGED_FRACTION: f64 = 1.0 / 64.0;

pub struct PooledRiskSets {
    /// By time: the weight of the events, and of all exits. Both are zero between rows.
    totals: Vec<[f64; 2]>,
    /// A bit for each time in use, and a bit for each word of those that is not zero. They keep the
    /// time for a row independent of the number of event times.
    used_times: Vec<u64>,
    used_words: Vec<u64>,
    max_leaf_words: usize,
    merged_leaves: HashMap<(usize, u32), Vec<Exit>>,
    /// Each time that has events, latest first, with the hazard there.
    hazards: Vec<(u32, f64)>,
}

impl PooledRiskSets {
    pub const BYTES_PER_TIME: usize = 33;

    pub fn new(time_count: usize, tree_count: usize) -> Self {
        // One more time takes the rows that stay at risk to the end.
        let len = time_count + 2;
        Self {
            totals: vec![[0.0; 2]; len],
            used_times: vec![0; len.div_ceil(64)],
            used_words: vec![0; len.div_ceil(64 * 64)],
            max_leaf_words: MAX_LEAF_WORDS.max(MAX_ROW_WORDS / tree_count),
            merged_leaves: HashMap::new(),
            hazards: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add_leaf(&mut self, tree_index: usize, tree: Tree, leaf: Link) -> Result<()> {
        let Self { totals, used_times, used_words, merged_leaves, .. } = self;
        let (scale, last) = (tree.size(leaf)?.recip(), totals.len() - 1);
        let mut is_valid = true;
        let mut add = |exit: Exit| {
            is_valid &= ((exit.time as usize) < last) | (exit.time == END_TIME);
            let (time, amount) = (last.min(exit.time as usize), exit.amount * scale);
            let [events, exits] = &mut totals[time];
            (*events, *exits) = (*events + amount * f64::from(exit.is_event), *exits + amount);
            used_times[time / 64] |= 1 << (time % 64);
            used_words[time / (64 * 64)] |= 1 << (time / 64 % 64);
        };
        if tree.count_exit_words(leaf)? <= self.max_leaf_words {
            tree.visit_exits(leaf, add)?;
        } else {
            let key = (tree_index, leaf.0);
            if let std::collections::hash_map::Entry::Vacant(entry) = merged_leaves.entry(key) {
                entry.insert(merge_exits(tree, leaf)?);
            }
            merged_leaves[&key].iter().copied().for_each(&mut add);
        }
        is_valid.ok_or(Error::Damaged)
    }

    /// Empties the pool. Returns each event time, from 1 and earliest first, with its hazard.
    pub fn take_hazards(&mut self) -> impl Iterator<Item = (u32, f64)> {
        self.hazards.clear();
        // Going backwards, the risk set is a sum and not a difference, so the hazard is exactly 1
        // where all remaining rows fail.
        let (mut at_risk, time_count) = (0.0, self.totals.len() - 2);
        for (group, words) in self.used_words.iter_mut().enumerate().rev() {
            for word in drain_bits(words).map(|bit| 64 * group + bit) {
                for time in drain_bits(&mut self.used_times[word]).map(|bit| 64 * word + bit) {
                    let [events, exits] = std::mem::take(&mut self.totals[time]);
                    at_risk += exits;
                    if events > 0.0 && (1..=time_count).contains(&time) {
                        self.hazards.push((time as u32, events / at_risk.max(events)));
                    }
                }
            }
        }
        self.hazards.iter().rev().copied()
    }
}

/// Clears `word`, and yields the indices of the bits that were set, highest first.
#[inline(always)]
fn drain_bits(word: &mut u64) -> impl Iterator<Item = usize> + use<> {
    let mut bits = std::mem::take(word);
    std::iter::from_fn(move || {
        let bit = bits.checked_ilog2()?;
        bits ^= 1 << bit;
        Some(bit as usize)
    })
}

/// Merges runs of a leaf's records. A run's events come at its middle time, with half of its
/// censoring before them.
#[cold]
fn merge_exits(tree: Tree, leaf: Link) -> Result<Vec<Exit>> {
    let (mut exits, mut merged) = (Vec::new(), Vec::new());
    tree.visit_exits(leaf, |exit| exits.push(exit))?;
    let (mut rest, mut at_risk) = (&exits[..], 0.0);
    while !rest.is_empty() {
        let (mut len, mut amounts) = (0, [0.0f64; 2]);
        for exit in rest.iter().rev() {
            let total = amounts[0].abs() + amounts[1] + exit.amount.abs();
            if len > 0 && total > MERGED_FRACTION * at_risk {
                break;
            }
            amounts[usize::from(exit.is_event)] += exit.amount;
            len += 1;
        }
        let (run, [censored, events]) = (&rest[rest.len() - len..], amounts);
        let parts = [
            Exit { time: run[0].time, is_event: false, amount: censored / 2.0 },
            Exit { time: run[len / 2].time, is_event: true, amount: events },
            Exit { time: run[len - 1].time, is_event: false, amount: censored / 2.0 },
        ];
        merged.extend(parts.into_iter().filter(|exit| exit.amount != 0.0));
        (rest, at_risk) = (&rest[..rest.len() - len], at_risk + censored + events);
    }
    Ok(merged)
}
