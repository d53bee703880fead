//! Numbers for each quadrature point and row, in vectors. The lanes of a vector are rows or, if
//! there is only one row, its points.

use fearless_simd::{f64x8, prelude::*};

const LANES: usize = 8;
/// The quadrature points of one pass through a tree.
pub const POINTS: usize = LANES;

/// `ROWS` is one or a multiple of the lanes.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Cells<const ROWS: usize>(pub [[f64; ROWS]; POINTS]);

/// One vector of [`Cells`], by its first point and row.
#[derive(Clone, Copy)]
pub struct Place<S: Simd, const ROWS: usize> {
    simd: S,
    point: usize,
    row: usize,
}

/// Sees the places that cover the first so many points.
#[inline(always)]
pub fn each_place<S: Simd, const ROWS: usize>(
    simd: S,
    points: usize,
    mut see: impl FnMut(Place<S, ROWS>),
) {
    for point in 0..if ROWS == 1 { 1 } else { points.min(POINTS) } {
        for vector in 0..ROWS.div_ceil(LANES) {
            see(Place { simd, point, row: vector * LANES });
        }
    }
}

impl<S: Simd, const ROWS: usize> Place<S, ROWS> {
    #[inline(always)]
    fn load(self, values: &[f64]) -> f64x8<S> {
        f64x8::from_slice(self.simd, &values[..LANES])
    }

    #[inline(always)]
    pub fn get(self, cells: &Cells<ROWS>) -> f64x8<S> {
        self.load(&cells.0.as_flattened()[self.point * ROWS + self.row..])
    }

    #[inline(always)]
    pub fn set(self, cells: &mut Cells<ROWS>, values: f64x8<S>) {
        values
            .store_slice(&mut cells.0.as_flattened_mut()[self.point * ROWS + self.row..][..LANES]);
    }

    #[inline(always)]
    pub fn of_points(self, values: &[f64; POINTS]) -> f64x8<S> {
        if ROWS == 1 { self.load(values) } else { f64x8::splat(self.simd, values[self.point]) }
    }

    #[inline(always)]
    pub fn of_rows(self, values: &[f64; ROWS]) -> f64x8<S> {
        if ROWS == 1 { f64x8::splat(self.simd, values[0]) } else { self.load(&values[self.row..]) }
    }

    /// Adds to [`Totals`].
    #[inline(always)]
    pub fn add(self, totals: &mut [f64], values: f64x8<S>) {
        (self.load(&totals[self.row..]) + values).store_slice(&mut totals[self.row..][..LANES]);
    }
}

/// A list of totals over the points for each row. One row's points are added up only at the end.
pub struct Totals<const ROWS: usize>(Vec<f64>);

impl<const ROWS: usize> Totals<ROWS> {
    pub const WIDTH: usize = ROWS.next_multiple_of(LANES);

    pub fn new(count: usize) -> Self {
        Self(vec![0.0; count * Self::WIDTH])
    }

    #[inline(always)]
    pub fn at(&mut self, index: usize) -> &mut [f64] {
        &mut self.0[index * Self::WIDTH..][..Self::WIDTH]
    }

    pub fn of_row(&self, index: usize, row: usize) -> f64 {
        self.0[index * Self::WIDTH + row..][..Self::WIDTH / ROWS].iter().sum()
    }
}
