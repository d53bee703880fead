//! Orders the levels of a nominal column, so that its best split is a threshold on their places.
//!
//! Ordering by mean is exact for one group of rows and for two classes (Fisher, 1958). With more
//! classes, the levels are ordered along the main axis of their class shares (Coppersmith, Hong and
//! Hosking, 1999).

use super::legal_levels::{Level, best_legal_set};
use crate::criterion::{Scorer, Subset, UNEVEN};
use crate::memory::gather;
use crate::node::{Bits, Members};
use crate::random::Rng;
use crate::simd::*;
use fearless_simd::prelude::*;
use rand::RngExt;

const POWER_STEPS: usize = 4;

/// Where a candidate's levels are listed.
#[derive(Clone, Copy)]
pub struct Order {
    start: u32,
    end: u32,
    /// Unless it is empty: the lanes in use of a vector, which is put in order only if it wins.
    lanes: Bits,
}

#[derive(Default)]
pub struct LevelOrders {
    /// The ordered levels of every nominal candidate of the node.
    levels: Vec<i32>,
    /// For each level present, its place among them or in an order.
    places: Vec<i32>,
    present: Buffer,
    /// Marks the levels present while they are listed.
    seen: Vec<bool>,
    /// For each level present, its weight and the total whose mean orders it.
    totals: Vec<[f64; 2]>,
    axis: Vec<f64>,
    ranking: Vec<u64>,
}

impl LevelOrders {
    pub fn clear(&mut self) {
        self.levels.clear();
    }

    #[inline(always)]
    pub fn get(&self, order: Order) -> &[i32] {
        &self.levels[order.start as usize..order.end as usize]
    }

    /// Makes room for keys up to `most`.
    #[inline(always)]
    pub fn fit(&mut self, most: i32) {
        if self.places.len() <= most as usize {
            self.places.resize(most as usize + 1, 0);
            self.seen.resize(most as usize + 1, false);
            self.present.fit(most as usize + 2);
        }
    }

    /// The distinct keys in a vector that is filled up with -1, if they fit.
    #[inline(always)]
    pub fn few_present<S: Simd>(&mut self, simd: S, keys: &[i32]) -> Option<Ints<S>> {
        let count = self.list_present(keys, LANES);
        let levels = load(simd, &self.present, 0);
        (count <= LANES).then_some(first_lanes(simd, count).select(levels, splat(simd, -1)))
    }

    /// Orders the levels in the subset's keys.
    #[inline(always)]
    pub fn add<C: Scorer>(&mut self, scorer: &C, subset: &Subset) -> Order {
        let count = self.list_present(&subset.keys[..subset.len], usize::MAX);
        number(&mut self.places, &self.present[..count]);
        self.totals.resize(count, [0.0; 2]);
        self.project(scorer, subset);
        let key = |(total, &level): (&[f64; 2], &i32)| {
            let bits = ((total[1] / total[0]) as f32).to_bits();
            u64::from(bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)) << 32 | level as u64
        };
        self.ranking.clear();
        self.ranking.extend(self.totals.iter().zip(&*self.present).map(key));
        self.ranking.sort_unstable();
        self.levels.extend(self.ranking.iter().map(|&ranked| ranked as i32));
        if scorer.min_bucket() > 1 && subset.below.len() == 2 {
            self.put_legal_set_first::<C>(subset, scorer.min_bucket());
        }
        self.last_order(count, Bits(0))
    }

    /// Changes the latest order if the best set that leaves enough draws is no cut of it.
    #[inline(never)]
    fn put_legal_set_first<C: Scorer>(&mut self, subset: &Subset, min_bucket: i32) {
        let mut draws = vec![0; self.totals.len()];
        for (level, sums) in subset.rows::<C>(0..subset.len) {
            draws[self.places[level as usize] as usize] += sums[0] as usize;
        }
        let start = self.levels.len() - draws.len();
        let describe = |&key: &i32| {
            let place = self.places[key as usize] as usize;
            let [weight, total] = self.totals[place];
            Level { key, draws: draws[place], weight, total }
        };
        let levels: Vec<Level> = self.levels[start..].iter().map(describe).collect();
        if let Some(set) = best_legal_set(&levels, min_bucket as usize) {
            self.levels[start..].sort_by_cached_key(|key| !set.contains(key));
        }
    }

    /// Lists a random set of the subset's levels, and then the others. Returns the order and the
    /// last place of the set. Every set is as likely, except that neither side is empty.
    #[inline(always)]
    pub fn add_random(&mut self, keys: &[i32], rng: &mut Rng) -> (Order, i32) {
        let (count, start) = (self.list_present(keys, usize::MAX), self.levels.len());
        self.levels.extend(&self.present[..count]);
        let (levels, mut chosen) = (&mut self.levels[start..], 0);
        // The last level stays out of the set, since a set and the rest are the same split.
        while chosen == 0 {
            for at in 0..count - 1 {
                levels.swap(chosen, at);
                chosen += usize::from(rng.random::<bool>());
            }
        }
        (self.last_order(count, Bits(0)), chosen as i32 - 1)
    }

    #[inline(always)]
    pub fn add_lanes<S: Simd>(&mut self, levels: Ints<S>, lanes: Bits) -> Order {
        self.levels.extend(levels.to_array());
        self.last_order(LANES, lanes)
    }

    #[inline(always)]
    fn last_order(&self, count: usize, lanes: Bits) -> Order {
        let end = self.levels.len() as u32;
        Order { start: end - count as u32, end, lanes }
    }

    /// Turns a winning set of lanes into an order and a threshold on it, like any other winner.
    #[inline(always)]
    pub fn settle<S: Simd>(&mut self, simd: S, order: Order, threshold: i32) -> (Order, i32) {
        if order.lanes.0 == 0 {
            return (order, threshold);
        }
        let (levels, left) = (load(simd, self.get(order), 0), Bits(threshold as u16));
        let start = self.levels.len();
        self.levels.extend([0; 2 * LANES]);
        pack_lanes(levels, left.0.into(), &mut self.levels[start..]);
        pack_lanes(
            levels,
            (order.lanes.0 & !left.0).into(),
            &mut self.levels[start + left.count()..],
        );
        self.levels.truncate(start + order.lanes.count());
        (self.last_order(order.lanes.count(), Bits(0)), left.count() as i32 - 1)
    }

    /// Turns levels into places in an order.
    #[inline(always)]
    pub fn apply<S: Simd>(&mut self, simd: S, order: Order, keys: &mut [i32]) {
        number(&mut self.places, &self.levels[order.start as usize..order.end as usize]);
        for keys in keys.as_chunks_mut().0 {
            gather(simd, &self.places, keys).store_array(keys);
        }
    }

    /// Lists the distinct keys and counts them, but gives up soon after it has passed `limit`.
    #[inline(always)]
    fn list_present(&mut self, keys: &[i32], limit: usize) -> usize {
        let (seen, present, mut count) = (&mut self.seen[..], &mut *self.present, 0);
        for keys in keys.chunks(2 * LANES) {
            for &level in keys {
                present[count] = level;
                count += usize::from(!std::mem::replace(&mut seen[level as usize], true));
            }
            if count > limit {
                break;
            }
        }
        present[..count].iter().for_each(|&level| seen[level as usize] = false);
        count
    }

    /// Totals each level along an axis over the groups. For many classes, power iteration turns the
    /// axis from the first class towards the direction in which the levels differ most.
    fn project<C: Scorer>(&mut self, scorer: &C, subset: &Subset) {
        let groups = subset.ends.len();
        self.axis.clear();
        self.axis.extend((0..groups).map(|group| 1.0 / (group + 1) as f64));
        for _ in 0..if groups > 2 { POWER_STEPS } else { 0 } {
            self.total_along_axis(scorer, subset);
            let sum = |index: usize| self.totals.iter().map(|total| total[index]).sum::<f64>();
            let mean = sum(1) / sum(0);
            self.totals.iter_mut().for_each(|total| total[1] = total[1] / total[0] - mean);
            for (group, rows) in subset.groups::<C>().enumerate() {
                let pull = |row: usize| {
                    self.totals[self.places[subset.keys[row] as usize] as usize][1]
                        * f64::from(subset.statistics[C::WEIGHT][row])
                };
                self.axis[group] = rows.map(pull).sum::<f64>() * scorer.group_weight(group);
            }
            let length =
                self.axis.iter().fold(f64::MIN_POSITIVE, |most, step| most.max(step.abs()));
            self.axis.iter_mut().for_each(|step| *step /= length);
        }
        if groups == 2 {
            // The shares of a much heavier class would all round to one.
            let by_second = scorer.group_weight(1) < f64::from(UNEVEN) * scorer.group_weight(0);
            self.axis.copy_from_slice(if by_second { &[0.0, -1.0] } else { &[1.0, 0.0] });
        }
        self.total_along_axis(scorer, subset);
    }

    fn total_along_axis<C: Scorer>(&mut self, scorer: &C, subset: &Subset) {
        self.totals.fill([0.0; 2]);
        for (group, rows) in subset.groups::<C>().enumerate() {
            let weight = scorer.group_weight(group);
            let step = weight * self.axis[group];
            for (level, sums) in subset.rows::<C>(rows) {
                let (count, value) = (sums[C::WEIGHT], sums[1]);
                let total = &mut self.totals[self.places[level as usize] as usize];
                *total = [total[0] + f64::from(count) * weight, total[1] + f64::from(value) * step];
            }
        }
    }
}

#[inline(always)]
fn number(places: &mut [i32], levels: &[i32]) {
    levels.iter().zip(0..).for_each(|(&level, place)| places[level as usize] = place);
}
