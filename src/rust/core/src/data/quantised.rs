//! Values as trees read them: quantised to 32 bits, which settles nearly every split.
//!
//! A level is its code, and a number is the upper half of its double: see [`quantise`].

use super::{Column, SparseColumn};
use crate::simd::{Ints, LANES, dispatch, padded, splat};
use fearless_simd::{f64x8, prelude::*};

pub const MISSING_VALUE: i32 = i32::MIN;

/// Rows that can go down a tree.
pub trait QuantisedRows {
    /// Whether all values are numeric and present.
    fn is_plain(&self) -> bool;

    /// The quantised values at these places, unless one lies outside.
    fn gather<S: Simd>(&self, rows: Ints<S>, vars: Ints<S>) -> Option<Ints<S>>;

    /// Those values and the ones in the next rows, if one read can fetch both.
    #[inline(always)]
    fn gather_pairs<S: Simd>(&self, _rows: Ints<S>, _vars: Ints<S>) -> Option<[Ints<S>; 2]> {
        None
    }

    /// The exact value behind a quantised one.
    fn value(&self, row: usize, var: usize) -> Option<f64>;
}

/// The upper halves of doubles, as integers of the same order, made odd where the lower half is
/// not zero. So two values compare as these do, unless these are equal and odd.
/// NaN comes first: as a threshold, it has no value below it.
#[inline(always)]
pub fn quantise<S: Simd>(high: Ints<S>, low: Ints<S>) -> Ints<S> {
    let magnitude = high & i32::MAX | low.cast_unsigned().min(1).cast_signed();
    let is_nan = magnitude.simd_gt((f64::INFINITY.to_bits() >> 32) as i32);
    is_nan.select(splat(high.simd, MISSING_VALUE), high.simd_lt(0).select(-magnitude, magnitude))
}

/// Quantises values whose columns have these numbers of levels.
#[inline(always)]
pub fn quantise_all<S: Simd>(values: &[f64; LANES], levels: Ints<S>) -> Ints<S> {
    let (simd, (first, second)) = (levels.simd, values.split_at(LANES / 2));
    let values = [f64x8::from_slice(simd, first), f64x8::from_slice(simd, second)];
    let (low, high) = halves(values);
    // Adding 2^52 leaves a whole number in the lower half.
    let shift = (1u64 << 52) as f64;
    let (codes, coarse) = (halves([values[0] + shift, values[1] + shift]).0, quantise(high, low));
    (levels.simd_eq(0) | coarse.simd_eq(MISSING_VALUE)).select(coarse, codes)
}

#[inline(always)]
fn halves<S: Simd>([first, second]: [f64x8<S>; 2]) -> (Ints<S>, Ints<S>) {
    let (even, odd) = first.bitcast::<Ints<S>>().deinterleave(second.bitcast::<Ints<S>>());
    if cfg!(target_endian = "big") { (odd, even) } else { (even, odd) }
}

/// Writes a column's quantised values, in whole vectors, and returns whether any is missing. Short columns
/// end before the processor learns to read ahead, so a `coming` one is asked for meanwhile.
pub fn fill(quantised: &mut [i32], column: Column, nominal: bool, coming: Column) -> bool {
    if let (Column::Sparse(sparse), false) = (column, nominal) {
        return fill_sparse(quantised, sparse);
    }
    dispatch!(simd => {
        let mut least = splat(simd, 0);
        for (at, quantised) in (0..column.rows()).step_by(LANES).zip(quantised.as_chunks_mut().0) {
            coming.prefetch_pair([at as u32, (at + LANES / 2) as u32]);
            let vector = match nominal {
                true => quantise_all(&column.vector(at), splat(simd, 1)),
                false => quantise_all(&column.vector(at), splat(simd, 0)),
            };
            vector.store_array(quantised);
            least = least.min(vector);
        }
        least.simd_eq(MISSING_VALUE).any_true()
    })
}

fn fill_sparse(quantised: &mut [i32], column: SparseColumn) -> bool {
    let mut stored = vec![0; padded(column.values.len())];
    let has_missing =
        fill(&mut stored, Column::Doubles(column.values), false, Column::Doubles(&[]));
    quantised[..padded(column.len as usize)].fill(0);
    column.entries().zip(stored).for_each(|((row, _), value)| quantised[row] = value);
    has_missing
}
