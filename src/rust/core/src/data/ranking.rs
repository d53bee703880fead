//! Turns one column's values into small integers of the same order.

use super::{MISSING, MISSING_LAST};
use crate::simd::dispatch;

/// Adding this rounds to a whole number, and leaves that number in the low bits.
const ROUNDER: f64 = (1u64 << 52) as f64;
/// The coarse scale has about two to this power places for each row, or more.
const SPARE_PLACE_BITS: u32 = 6;
const SAMPLED_VALUES: usize = 9;

/// Numbers the levels as the rows show them, so that no tree depends on the order of their codes.
pub fn by_first_row(column: &[f64], codes: &mut Vec<i32>) -> Vec<u32> {
    let most = column.iter().fold(0, |most, &code| most.max(code as usize));
    let mut keys: Vec<Option<u32>> = vec![None; most + 1];
    let key = |&code: &f64| {
        *keys[code as usize].get_or_insert_with(|| {
            codes.push(code as i32);
            codes.len() as u32 - 1
        })
    };
    column.iter().map(key).collect()
}

/// Dense ranks, for whole numbers that are all nearer to the first than the column is long.
pub fn by_counting(column: &[f64]) -> Option<Vec<u32>> {
    let origin = column[0].floor() - column.len() as f64;
    let slot = |x: f64| (x - origin + ROUNDER).to_bits() as u32;
    let fits =
        |x: f64| (slot(x) < 2 * column.len() as u32) & (f64::from(slot(x) as i32) + origin == x);
    if !column.chunks(256).all(|chunk| chunk.iter().fold(true, |all, &x| all & fits(x))) {
        return None;
    }
    let mut keys: Vec<u32> = column.iter().map(|&x| slot(x)).collect();
    let (least, most) =
        keys.iter().fold((u32::MAX, 0), |ends, &key| (key.min(ends.0), key.max(ends.1)));
    let mut ranks = vec![0u32; (most - least) as usize + 1];
    keys.iter().for_each(|&key| ranks[(key - least) as usize] = 1);
    let mut next = 0;
    for rank in &mut ranks {
        (*rank, next) = (next, next + *rank);
    }
    keys.iter_mut().for_each(|key| *key = ranks[(*key - least) as usize]);
    Some(keys)
}

/// Dense ranks from `first`, which is above zero if values are missing. Those keep [`MISSING`].
pub fn by_sorting(column: &[f64], first: u32, order: &mut Vec<u64>) -> Vec<u32> {
    sort_rows_roughly(column, order);
    let value = |word: u64| column[word as u32 as usize];
    if first > 0 {
        order.retain(|&word| !value(word).is_nan());
    }
    // Values lie far apart in memory, so they are read only where places cannot tell.
    let share_place = |a: u64, b: u64| a >> 32 == b >> 32;
    let falls = |&[a, b]: &[u64; 2]| share_place(a, b) && value(a) > value(b);
    let mut end = 0;
    while let Some(at) = order[end..].array_windows().position(falls).map(|skipped| end + skipped) {
        let is_close = |word: &&u64| share_place(**word, order[at]);
        let start = at - order[..at].iter().rev().take_while(is_close).count();
        end = at + order[at..].iter().take_while(is_close).count();
        order[start..end].sort_by_cached_key(|&word| ordered_bits(value(word)));
    }
    let (mut keys, mut key) = (vec![MISSING as u32; column.len()], first);
    for (&word, &last) in order.iter().zip(order.iter().take(1).chain(&*order)) {
        key += u32::from(!share_place(word, last) || value(word) > value(last));
        keys[word as u32 as usize] = key;
    }
    keys
}

/// Lists words that have a row in their lower half, sorted by the upper half: the place of the
/// row's value on a coarse scale. That needs few digits, and leaves few values out of order.
fn sort_rows_roughly(column: &[f64], words: &mut Vec<u64>) {
    let (centre, per_spread) = centre_and_scale(column);
    let bits = (column.len().ilog2() + SPARE_PLACE_BITS).next_multiple_of(u8::BITS).min(u32::BITS);
    let middle = f64::from(u32::MAX >> (u32::BITS - bits)) / 2.0;
    words.resize(column.len(), 0);
    dispatch!(_ => for (row, (word, &x)) in words.iter_mut().zip(column).enumerate() {
        // The tails are squeezed, so that outliers cannot crowd the rest. Each step keeps the order
        // despite rounding, and `max` turns NaN into zero.
        let distance = (x - centre) * per_spread;
        let place = middle + (middle - middle / (1.0 + distance.abs())).copysign(distance);
        *word = (place.max(0.0) + ROUNDER).to_bits() << 32 | row as u64;
    });
    match bits {
        ..=u16::BITS => radsort::sort_by_key(words, |word| (word >> 32) as u16),
        _ => radsort::sort_by_key(words, |word| (word >> 32) as u32),
    }
}

/// The median of a few values, and one over their spread. Both are finite, and the second is
/// positive. Only the speed of the sort depends on how typical they are.
fn centre_and_scale(column: &[f64]) -> (f64, f64) {
    let finite_at = |turn: usize| {
        let x = column[column.len() * turn / SAMPLED_VALUES];
        if x.is_finite() { x } else { 0.0 }
    };
    let mut sample: [f64; SAMPLED_VALUES] = std::array::from_fn(finite_at);
    sample.sort_unstable_by_key(|&x| ordered_bits(x));
    let spreads = [SAMPLED_VALUES / 4, 0].map(|end| sample[SAMPLED_VALUES - 1 - end] - sample[end]);
    let spread = spreads.into_iter().find(|spread| spread.is_normal()).unwrap_or(1.0);
    (sample[SAMPLED_VALUES / 2], spread.recip())
}

/// Adds to each rank its value's place in the column's range, on a much finer scale. The order stays
/// exact, and a key drawn uniformly stands for a value drawn uniformly.
pub fn spread_to_scale(column: &[f64], keys: &mut [u32]) {
    let finite = column.iter().filter(|x| x.is_finite()).map(|x| x / 2.0);
    let (least, most) = finite.fold((f64::MAX, f64::MIN), |ends, x| (x.min(ends.0), x.max(ends.1)));
    let last = keys.iter().fold(0, |last, &key| key.max(last));
    if last > 1 && least < most {
        let room = f64::from(last.saturating_mul(255).min(MISSING_LAST as u32 - 1 - last));
        for (key, x) in keys.iter_mut().zip(column) {
            *key += (((x / 2.0 - least) / (most - least)).clamp(0.0, 1.0) * room) as u32;
        }
    }
}

/// Bits that order as the number does, with both zeros equal.
pub fn ordered_bits(x: f64) -> u64 {
    let bits = (x + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{below, stream};
    use rand::RngExt;

    #[test]
    fn sorting_gives_the_number_of_distinct_values_below() {
        let odd = [0.0, -0.0, 5e-324, f64::MAX, f64::MIN, f64::INFINITY, -f64::INFINITY, f64::NAN];
        for seed in 0..400 {
            let rng = &mut stream(seed, 0);
            // Both widths of the radix sort, with powers and offsets that crowd values into one place.
            let rows = 1 + below(rng, [3, 40, 5000][seed as usize % 3]);
            let (offset, odd) = ([0.0, 1.7e9][below(rng, 2)], &odd[below(rng, odd.len() + 1)..]);
            let (steps, power) = ([7.0, 1e15][below(rng, 2)], [1, 41][below(rng, 2)]);
            let draw = |_| match odd.get(below(rng, 100)) {
                Some(&x) => x,
                None => offset + ((rng.random::<f64>() * steps).round() / steps - 0.5).powi(power),
            };
            let column: Vec<f64> = (0..rows).map(draw).collect();
            let mut distinct: Vec<f64> = column.iter().copied().filter(|x| !x.is_nan()).collect();
            let first = u32::from(distinct.len() < rows);
            distinct.sort_by(f64::total_cmp);
            distinct.dedup();
            let rank = |&x: &f64| match x.is_nan() {
                true => MISSING as u32,
                false => first + distinct.partition_point(|&other| other < x) as u32,
            };
            let expected: Vec<u32> = column.iter().map(rank).collect();
            assert_eq!(by_sorting(&column, first, &mut Vec::new()), expected, "seed {seed}");
        }
    }
}
