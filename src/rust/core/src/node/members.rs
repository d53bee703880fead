//! A node's rows, as criteria see them.

use crate::simd::{LANES, Mask, first_lanes};
use fearless_simd::prelude::*;

/// Lanes that hold a node's rows among others. They run on for a vector past its reach.
pub struct NodeRows<'a, M> {
    pub members: M,
    pub draws: u32,
    pub ids: &'a [i32],
    pub counts: &'a [i32],
    pub targets: &'a mut [i32],
}

/// Which places of the lanes belong to the node. There is at least one.
pub trait Members: Copy {
    fn count(self) -> usize;

    /// All members lie before this place.
    fn reach(self) -> usize;

    /// The first member from a place on, or else at least the reach.
    fn next_from(self, at: usize) -> usize;

    fn last(self) -> usize;

    fn places(self) -> impl Iterator<Item = usize> + Clone;

    /// The members in the vector that starts at a place.
    fn inside<S: Simd>(self, simd: S, at: usize) -> Mask<S>;
}

/// So many places from the first on.
#[derive(Clone, Copy)]
pub struct Prefix(pub usize);

impl Members for Prefix {
    #[inline(always)]
    fn count(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn reach(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn next_from(self, at: usize) -> usize {
        at
    }

    #[inline(always)]
    fn last(self) -> usize {
        self.0 - 1
    }

    #[inline(always)]
    fn places(self) -> impl Iterator<Item = usize> + Clone {
        0..self.0
    }

    #[inline(always)]
    fn inside<S: Simd>(self, simd: S, at: usize) -> Mask<S> {
        first_lanes(simd, self.0 - at)
    }
}

/// A bit for each place of one vector.
#[derive(Clone, Copy, Default)]
pub struct Bits(pub u16);

impl Bits {
    #[inline(always)]
    pub fn first(count: usize) -> Self {
        Self(((1u32 << count) - 1) as u16)
    }
}

impl Members for Bits {
    #[inline(always)]
    fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline(always)]
    fn reach(self) -> usize {
        LANES
    }

    #[inline(always)]
    fn next_from(self, at: usize) -> usize {
        ((u32::from(self.0) >> at << at) as u16).trailing_zeros() as usize
    }

    #[inline(always)]
    fn last(self) -> usize {
        (self.0 | 1).ilog2() as usize
    }

    #[inline(always)]
    fn places(self) -> impl Iterator<Item = usize> + Clone {
        let mut rest = u32::from(self.0);
        std::iter::from_fn(move || {
            let place = rest.lowest_one()? as usize % LANES;
            rest &= rest - 1;
            Some(place)
        })
    }

    #[inline(always)]
    fn inside<S: Simd>(self, simd: S, at: usize) -> Mask<S> {
        Mask::from_bitmask(simd, u64::from(self.0) >> at)
    }
}
