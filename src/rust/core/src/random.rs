//! Random streams that depend on a seed and a position alone.

use rand::{Rng as _, SeedableRng};

/// Named, because rand's default generators may change between versions and platforms.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// Hashes a value into a key, so that neighbouring inputs give unrelated outputs.
#[inline]
pub fn mix(key: u64, value: u64) -> u64 {
    let fold = |word: u64| {
        let product = u128::from(word) * 0x9E37_79B9_7F4A_7C15;
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(!key).wrapping_add(value)).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

pub fn stream(seed: u64, position: usize) -> Rng {
    Rng::seed_from_u64(mix(seed, position as u64))
}

/// A number below `count`. Its bias, under 2^-32, is too small to matter, so nothing is rejected.
#[inline(always)]
pub fn below(rng: &mut Rng, count: usize) -> usize {
    ((u128::from(rng.next_u64()) * count as u128) >> 64) as usize
}
