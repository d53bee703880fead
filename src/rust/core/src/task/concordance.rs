//! Harrell's concordance (Harrell and others, 1982), in n log n.

use super::Lifetimes;

/// The weight at each rank, with fast totals below any rank (Fenwick, 1994).
struct RankWeights(Vec<f64>);

impl RankWeights {
    fn add(&mut self, rank: u32, weight: f64) {
        let mut index = rank as usize;
        while let Some(total) = self.0.get_mut(index) {
            *total += weight;
            index |= index + 1;
        }
    }

    fn sum_below(&self, rank: u32) -> f64 {
        let (mut end, mut total) = (rank as usize, 0.0);
        while end > 0 {
            total += self.0[end - 1];
            end &= end - 1;
        }
        total
    }
}

/// The order in which some rows leave and enter the risk set, which serves any risks of theirs.
pub struct RiskSets {
    /// Keys and places in the list of rows, latest first.
    exits: Vec<(u32, u32)>,
    entries: Vec<(u32, u32)>,
    weights: Vec<f64>,
}

impl Lifetimes {
    pub fn all_risk_sets(&self) -> RiskSets {
        self.risk_sets(&Vec::from_iter(0..self.rows() as u32))
    }

    pub fn risk_sets(&self, rows: &[u32]) -> RiskSets {
        let sorted = |rows: &[u32], key: &dyn Fn(usize) -> u32| {
            let keyed = rows.iter().zip(0..).map(|(&row, place)| (key(row as usize), place));
            let mut keyed: Vec<(u32, u32)> = keyed.collect();
            keyed.sort_unstable_by_key(|entry| !entry.0);
            keyed
        };
        let delayed = if self.entries.is_empty() { &[] } else { rows };
        let entries = sorted(delayed, &|row| self.entry(row));
        let weights = rows.iter().map(|&row| self.weights.get(row as usize)).collect();
        RiskSets { exits: sorted(rows, &|row| self.key(row)), entries, weights }
    }
}

impl RiskSets {
    /// Of the pairs in which one row has its event while the other is still at risk, the share in
    /// which the first has the higher risk. Equal risks count half, and tied events are no pair.
    /// A pair counts by the product of its weights. Rows whose risk is NaN play no part. The
    /// result is NaN if there are no pairs.
    pub fn concordance(&self, risks: &[f64]) -> f64 {
        let (ranks, distinct) = dense_ranks(risks);
        let get_row = |&(_, index): &(u32, u32)| {
            ranks[index as usize].map(|rank| (rank, self.weights[index as usize]))
        };
        // Time runs backwards, so rows join the risk set at their exit and leave it at their entry.
        let (mut ranked, mut equal) = (RankWeights(vec![0.0; distinct]), vec![0.0; distinct]);
        let (mut at_risk, mut pairs, mut concordant, mut entries) =
            (0.0, 0.0, 0.0, &self.entries[..]);
        for tied in self.exits.chunk_by(|a, b| a.0 == b.0) {
            if let (exit, true) = Lifetimes::read_key(tied[0].0) {
                let late = entries.iter().take_while(|entry| entry.0 >= exit).count();
                for (rank, weight) in entries[..late].iter().filter_map(get_row) {
                    ranked.add(rank, -weight);
                    equal[rank as usize] -= weight;
                    at_risk -= weight;
                }
                entries = &entries[late..];
                for (rank, weight) in tied.iter().filter_map(get_row) {
                    concordant += weight * (ranked.sum_below(rank) + equal[rank as usize] / 2.0);
                    pairs += weight * at_risk;
                }
            }
            for (rank, weight) in tied.iter().filter_map(get_row) {
                ranked.add(rank, weight);
                equal[rank as usize] += weight;
                at_risk += weight;
            }
        }
        concordant / pairs
    }
}

/// Each value's rank among the distinct ones, and their number.
fn dense_ranks(values: &[f64]) -> (Vec<Option<u32>>, usize) {
    let present = values.iter().zip(0u32..).filter(|entry| !entry.0.is_nan());
    let mut order: Vec<(u64, u32)> =
        present.map(|(&value, place)| (crate::data::ordered_bits(value), place)).collect();
    order.sort_unstable_by_key(|entry| entry.0);
    let (mut ranks, mut distinct) = (vec![None; values.len()], 0);
    for equal in order.chunk_by(|a, b| a.0 == b.0) {
        equal.iter().for_each(|entry| ranks[entry.1 as usize] = Some(distinct as u32));
        distinct += 1;
    }
    (ranks, distinct)
}
