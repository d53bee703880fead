//! The best set of levels when each side must keep some draws, for regression and two classes.
//!
//! The score is convex in a side's sums. So the best set is a cut in the order of the means, unless
//! the limit keeps some level from changing sides, and then its smaller side is within one level of
//! the limit. For each such number of draws, a knapsack finds the greatest and least total.

pub struct Level {
    pub key: i32,
    pub draws: usize,
    pub weight: f64,
    pub total: f64,
}

/// The keys of the best set, if it beats every legal cut of `levels`, which are in order.
pub fn best_legal_set(levels: &[Level], min_bucket: usize) -> Option<Vec<i32>> {
    let cuts = levels.iter().scan((0, 0.0, 0.0), |sums, level| {
        *sums = (sums.0 + level.draws, sums.1 + level.weight, sums.2 + level.total);
        Some(*sums)
    });
    let (draws, weight, total) = cuts.clone().last()?;
    let score = |own: f64, sum: f64| (sum * weight - total * own).powi(2) / (own * (weight - own));
    let (mut legal, mut any) = (-1.0, -1.0);
    for (left, own, sum) in cuts.take(levels.len() - 1) {
        any = score(own, sum).max(any);
        if left.min(draws - left) >= min_bucket {
            legal = score(own, sum).max(legal);
        }
    }
    if legal == any {
        return None;
    }
    let largest = levels.iter().map(|level| level.draws).max()?;
    let (sizes, mut best) = ((min_bucket + largest).min(draws / 2 + 1), None);
    for sign in [1.0, -1.0] {
        // For each number of draws: the greatest signed total, and the weight that comes with it.
        let mut found = vec![(f64::NEG_INFINITY, 0.0); sizes];
        let mut taken = vec![false; sizes * levels.len()];
        found[0].0 = 0.0;
        for (level, taken) in levels.iter().zip(taken.chunks_exact_mut(sizes)) {
            for size in (level.draws..sizes).rev() {
                let (sum, own) = found[size - level.draws];
                if sum + sign * level.total > found[size].0 {
                    (found[size], taken[size]) =
                        ((sum + sign * level.total, own + level.weight), true);
                }
            }
        }
        for (mut size, &(sum, own)) in found.iter().enumerate().skip(min_bucket) {
            if sum.is_finite() && score(own, sign * sum) > legal {
                legal = score(own, sign * sum);
                let set = best.insert(Vec::new());
                for (level, taken) in levels.iter().zip(taken.chunks_exact(sizes)).rev() {
                    if taken[size] {
                        set.push(level.key);
                        size -= level.draws;
                    }
                }
            }
        }
    }
    best
}
