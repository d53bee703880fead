//! Histograms of a node's statistics, and bounds on the splits inside their bins.

use super::Subset;
use crate::simd::*;
use fearless_simd::prelude::*;

pub const MOST_BINS: usize = 1024;
const FEWEST_BINS: usize = 4 * LANES;
/// So many vectors of rows find their bins before any is added, so that no addition waits for one.
pub(super) const STAGED_VECTORS: usize = 16;

/// Equal ranges of keys.
#[derive(Clone, Copy, Default)]
pub struct Binning {
    least: i32,
    pub most: i32,
    pub shift: u32,
    /// A whole number of vectors.
    pub count: usize,
}

impl Binning {
    /// If the keys have missing values, the first bin ends with the least, and takes all that lie below.
    #[inline(always)]
    pub fn new((least, most): (i32, i32), subset: &Subset, has_missing: bool) -> Self {
        // Reading a bin costs more with each group, and finer bins leave less to refine.
        let wanted = (subset.len * 3 / (subset.ends.len() + 1)).clamp(FEWEST_BINS, MOST_BINS);
        let reach = (most - least) as u32;
        let reach = reach + if has_missing { reach / (FEWEST_BINS as u32 / 2) + 1 } else { 0 };
        let shift = (reach >> wanted.ilog2()).bit_width();
        let least = least - if has_missing { (1 << shift) - 1 } else { 0 };
        Self { least, most, shift, count: padded(((most - least) >> shift) as usize + 1) }
    }

    #[inline(always)]
    pub fn bins<S: Simd>(self, keys: Ints<S>) -> Ints<S> {
        (keys - self.least).max(0) >> self.shift
    }

    #[inline(always)]
    pub fn first_key(self, bin: usize) -> i32 {
        self.least + ((bin as i32) << self.shift)
    }
}

/// The bins' sums, laid out by the scorer. They are all zero between searches.
pub struct Bins {
    pub binning: Binning,
    pub sums: Buffer,
    pub staging: Buffer,
    /// The sums, while they are read for the first side of the missing rows.
    pub copy: Vec<i32>,
}

impl Bins {
    pub fn new() -> Self {
        Self {
            binning: Binning::default(),
            sums: Buffer::new(4 * MOST_BINS),
            staging: Buffer::new(MOST_BINS),
            copy: Vec::new(),
        }
    }
}

pub trait BinBound {
    /// Adds each row to the bin of its key.
    fn fill_bins<S: Simd>(simd: S, subset: &Subset, bins: &mut Bins);

    /// Moves `left` from the 16 bins before `first` to the 16 from it, and empties those. Returns
    /// the scores at their upper edges, and a bound on the score of any split inside each.
    fn read_bins<S: Simd>(
        &self,
        simd: S,
        bins: (&mut [i32], usize),
        first: usize,
        left: &mut [Ints<S>],
    ) -> (Floats<S>, Floats<S>);
}

/// The least product of the two sides' weights over the splits inside a bin, which move at least
/// `step` in from either edge. The product is concave, so it is least at an end.
#[inline(always)]
pub(super) fn least_product<S: Simd>(
    left: Floats<S>,
    right: Floats<S>,
    bin: Floats<S>,
    step: f32,
) -> Floats<S> {
    let at_start = ((left - bin).max(0.0) + step) * (right + (bin - step));
    at_start.min((left - step) * (right + step))
}

/// The largest square of a sum that ends the bin at `end`, having moved by `change`, and that rose
/// by `rise` in all on the way.
#[inline(always)]
pub(super) fn largest_square<S: Simd>(
    end: Floats<S>,
    change: Floats<S>,
    rise: Floats<S>,
) -> Floats<S> {
    let reach = (end - change + rise).max(rise - end);
    reach * reach
}
