//! The engine's only `unsafe` code: ways to reach scattered memory sooner.
//!
//! Each gather checks all its lanes at once. The reads are volatile, because the compiler would
//! otherwise join them into gather instructions, which are slower on most processors.
#![allow(unsafe_code)]

use crate::simd::{Ints, LANES, from_le, ints};
use fearless_simd::{prelude::*, u8x16, u64x8};
use std::ops::AddAssign;
use std::ptr::from_ref;

#[inline(always)]
fn all_below<S: Simd>(indices: Ints<S>, len: usize) -> bool {
    indices.cast_unsigned().simd_lt(len.min(u32::MAX as usize) as u32).all_true()
}

#[inline(always)]
fn alone(cell: &i32) -> i32 {
    // SAFETY: a reference is valid for reading.
    unsafe { from_ref(cell).read_volatile() }
}

/// Reads an index from memory, which is quicker than taking it out of a register.
#[inline(always)]
fn reread(index: &i32) -> usize {
    alone(index) as u32 as usize
}

/// Reads 16 scattered values, unless an index is out of bounds.
#[inline(always)]
pub fn try_gather<S: Simd>(simd: S, values: &[i32], indices: &[i32; LANES]) -> Option<Ints<S>> {
    if !all_below(ints(simd, indices), values.len()) {
        return None;
    }
    let mut gathered = [0; LANES];
    for (value, index) in gathered.iter_mut().zip(indices) {
        debug_assert!(reread(index) < values.len());
        // SAFETY: every index, read as unsigned, has just been checked against the length.
        let cell = unsafe { values.get_unchecked(reread(index)) };
        // Only with the widest registers would the compiler join these reads.
        *value = if S::i32s::LEN == LANES { alone(cell) } else { *cell };
    }
    Some(ints(simd, &gathered))
}

#[inline(always)]
pub fn gather<S: Simd>(simd: S, values: &[i32], indices: &[i32; LANES]) -> Ints<S> {
    try_gather(simd, values, indices).expect("the indices are in bounds")
}

/// Reads 16 scattered values and the one after each, unless some lie past the end.
#[inline(always)]
pub fn gather_pairs<S: Simd>(
    simd: S,
    values: &[i32],
    indices: &[i32; LANES],
) -> Option<[Ints<S>; 2]> {
    if !all_below(ints(simd, indices), values.len().saturating_sub(1)) {
        return None;
    }
    let mut gathered = [0; LANES];
    for (pair, index) in gathered.iter_mut().zip(indices) {
        debug_assert!(reread(index) + 1 < values.len());
        // SAFETY: every index, read as unsigned, has just been found to leave room for a pair.
        *pair = unsafe { values.as_ptr().add(reread(index)).cast::<Unaligned>().read_volatile() }.0;
    }
    let (front, back) = gathered.split_at(LANES / 2);
    let front: Ints<S> = u64x8::from_slice(simd, front).bitcast();
    Some(front.deinterleave(u64x8::from_slice(simd, back).bitcast::<Ints<S>>()).into())
}

#[repr(C, packed)]
struct Unaligned(u64);

/// Adds whole vectors of amounts to scattered sums.
#[inline(always)]
pub fn scatter_add<S: Simd, T: AddAssign + Copy>(
    simd: S,
    sums: &mut [T],
    indices: &[[i32; LANES]],
    amounts: &[[T; LANES]],
) {
    for (indices, amounts) in indices.iter().zip(amounts) {
        assert!(all_below(ints(simd, indices), sums.len()));
        for (index, &amount) in indices.iter().zip(amounts) {
            debug_assert!(reread(index) < sums.len());
            // SAFETY: every index, read as unsigned, has just been checked against the length.
            *unsafe { sums.get_unchecked_mut(reread(index)) } += amount;
        }
    }
}

/// The four little-endian words at each offset, word by word, unless some lie past the end.
#[inline(always)]
pub fn gather_blocks<S: Simd>(
    simd: S,
    bytes: &[u8],
    offsets: &[i32; LANES],
) -> Option<[Ints<S>; 4]> {
    if !all_below(ints(simd, offsets), bytes.len().saturating_sub(15)) {
        return None;
    }
    let mut vectors = [Ints::splat(simd, 0); 4];
    for (vector, offsets) in vectors.iter_mut().zip(offsets.as_chunks::<4>().0) {
        let mut blocks = [u8x16::splat(simd, 0); 4];
        for (block, offset) in blocks.iter_mut().zip(offsets) {
            debug_assert!(reread(offset) + 16 <= bytes.len(), "the padding is missing");
            // SAFETY: every offset, read as unsigned, has just been found to leave room for a block.
            let found = unsafe { &*bytes.as_ptr().add(reread(offset)).cast() };
            *block = u8x16::load_array_ref(simd, found);
        }
        *vector = from_le(blocks[0].combine(blocks[1]).combine(blocks[2].combine(blocks[3])));
    }
    let [a, b, c, d] = vectors;
    let (front, back) = (a.deinterleave(b), c.deinterleave(d));
    let (even, odd) = (front.0.deinterleave(back.0), front.1.deinterleave(back.1));
    Some([even.0, odd.0, even.1, odd.1])
}

/// Hints that `values[index]` will soon be read. The index may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    let _address = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
