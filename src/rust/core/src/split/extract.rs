//! Copies of some of a node's rows: those within a range of keys, or one for each key.

use crate::criterion::{MOST_STATISTICS, Scorer, Subset, Sums};
use crate::simd::*;
use fearless_simd::prelude::*;

/// The storage behind a narrowed or pooled [`Subset`].
#[derive(Default)]
pub struct Extract {
    positions: Buffer,
    keys: Buffer,
    statistics: Sums<Buffer>,
    ends: Vec<usize>,
    below: Vec<i32>,
    /// The statistics of each key while it is pooled, and otherwise zero.
    by_key: Vec<Sums<i32>>,
}

impl Extract {
    /// The rows of `from` whose keys lie from `least` to `most`.
    #[inline(always)]
    pub fn narrow<S: Simd, C: Scorer>(
        &mut self,
        simd: S,
        from: &Subset,
        least: i32,
        most: i32,
    ) -> Subset<'_> {
        self.positions.fit(from.len);
        self.ends.clear();
        self.below.clear();
        let (positions, mut len) = (&mut *self.positions, 0);
        for (rows, below) in from.groups::<C>().zip(from.below.chunks_exact(C::STATISTICS)) {
            let sums = from.sums_up_to::<S, C>(
                simd,
                rows,
                least - 1,
                #[inline(always)]
                |at, keys, above| {
                    let inside = (above & keys.simd_le(most)).to_bitmask();
                    pack_lanes(lane_numbers(simd) + at as i32, inside, &mut positions[len..]);
                    len += inside.count_ones() as usize;
                },
            );
            self.ends.push(len);
            (0..C::STATISTICS).for_each(|at| self.below.push(below[at] + sums[at]));
        }
        let [counts, residuals, weights] = &mut self.statistics;
        let copies = [
            (&mut self.keys, from.keys),
            (counts, from.statistics[0]),
            (residuals, from.statistics[1]),
            (weights, from.statistics[2]),
        ];
        for (target, source) in copies.into_iter().take(1 + C::STATISTICS) {
            target.fit(len);
            for (cell, &position) in target.iter_mut().zip(&positions[..len]) {
                *cell = source[position as usize];
            }
        }
        self.pad(simd, len);
        self.subset(simd)
    }

    /// One row for each key in each group, in the order of their first rows. Keys are up to `most`.
    #[inline(always)]
    pub fn pool<S: Simd, C: Scorer>(&mut self, simd: S, from: &Subset, most: i32) {
        self.by_key.resize(self.by_key.len().max(most as usize + 1), [0; MOST_STATISTICS]);
        let [counts, residuals, weights] = &mut self.statistics;
        [&mut self.keys, counts, residuals, weights]
            .into_iter()
            .for_each(|lane| lane.fit(from.len));
        let (keys, by_key) = (&mut *self.keys, &mut self.by_key[..]);
        let mut pooled = [&mut **counts, &mut **residuals, &mut **weights];
        self.ends.clear();
        self.below.clear();
        self.below.extend(from.below);
        let mut len = 0;
        for rows in from.groups::<C>() {
            let start = len;
            for (key, values) in from.rows::<C>(rows) {
                let sums = &mut by_key[key as usize];
                keys[len] = key;
                len += usize::from(sums[0] == 0);
                (0..C::STATISTICS).for_each(|statistic| sums[statistic] += values[statistic]);
            }
            for row in start..len {
                let sums = std::mem::take(&mut by_key[keys[row] as usize]);
                (0..C::STATISTICS).for_each(|statistic| pooled[statistic][row] = sums[statistic]);
            }
            self.ends.push(len);
        }
        self.pad(simd, len);
    }

    /// The rows of `from` at these positions with these keys, and for each group one row with the
    /// key of zero, which has the rest of the group's `totals`.
    #[inline(always)]
    pub fn pool_zeros<S: Simd, C: Scorer>(
        &mut self,
        simd: S,
        from: &Subset,
        (positions, found): (&[i32], &[i32]),
        (zero_key, totals): (i32, &[i32]),
    ) {
        let [counts, residuals, weights] = &mut self.statistics;
        let most = positions.len() + from.ends.len();
        [&mut self.keys, counts, residuals, weights].into_iter().for_each(|lane| lane.fit(most));
        let (keys, mut pooled) =
            (&mut *self.keys, [&mut **counts, &mut **residuals, &mut **weights]);
        self.ends.clear();
        self.below.clear();
        self.below.extend(from.below);
        let (mut len, mut entries) = (0, positions.iter().zip(found).peekable());
        for (&end, totals) in from.ends.iter().zip(totals.chunks_exact(C::STATISTICS)) {
            let mut rest = [0; MOST_STATISTICS];
            rest[..C::STATISTICS].copy_from_slice(totals);
            while let Some((&at, &key)) = entries.next_if(|entry| (*entry.0 as usize) < end) {
                for statistic in 0..C::STATISTICS {
                    pooled[statistic][len] = from.statistics[statistic][at as usize];
                    rest[statistic] -= pooled[statistic][len];
                }
                keys[len] = key;
                len += 1;
            }
            (0..C::STATISTICS).for_each(|statistic| pooled[statistic][len] = rest[statistic]);
            keys[len] = zero_key;
            len += usize::from(rest[0] > 0);
            self.ends.push(len);
        }
        self.pad(simd, len);
    }

    #[inline(always)]
    fn pad<S: Simd>(&mut self, simd: S, len: usize) {
        splat(simd, self.keys[0]).store_slice(&mut self.keys[len..len + LANES]);
    }

    #[inline(always)]
    pub fn subset<S: Simd>(&self, simd: S) -> Subset<'_> {
        let (len, statistics) = (
            self.ends[self.ends.len() - 1],
            [&*self.statistics[0], &*self.statistics[1], &*self.statistics[2]],
        );
        let range = Extremes::of(simd, &self.keys, len).overall();
        Subset { len, keys: &self.keys, range, statistics, ends: &self.ends, below: &self.below }
    }

    pub fn keys_mut(&mut self) -> &mut [i32] {
        let len = padded(self.ends[self.ends.len() - 1]);
        &mut self.keys[..len]
    }
}
