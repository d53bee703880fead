//! Vectors of 16 lanes. The count is the same on every processor, so that rounding is too.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u8x64};
use std::cell::Cell;
use std::ops::{Deref, DerefMut};

pub const LANES: usize = 16;
pub type Ints<S> = i32x16<S>;
pub type Floats<S> = f32x16<S>;
pub type Mask<S> = mask32x16<S>;

/// The widest registers that the engine may use. It changes the speed and nothing else.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum VectorWidth {
    Widest,
    Bits256,
    Baseline,
}

thread_local! {
    static WIDTH: Cell<VectorWidth> = const { Cell::new(VectorWidth::Widest) };
}

impl VectorWidth {
    /// Call it on every thread that does the engine's work.
    pub fn limit_this_thread(self) {
        WIDTH.set(self);
    }

    pub(crate) fn of_this_thread() -> Self {
        WIDTH.get()
    }
}

/// Runs `$job` with the token of the best instruction set that the processor and thread allow.
/// fearless_simd's own macro would compile a fourth copy, for processors that are now rare.
macro_rules! dispatch {
    ($simd:pat => $job:expr) => {{
        use fearless_simd::Level;
        macro_rules! run {
            ($token:expr) => {{
                let token = $token;
                let $simd = token;
                fearless_simd::Simd::vectorize(
                    token,
                    #[inline(always)]
                    || $job,
                )
            }};
        }
        cfg_select! {
            all(target_arch = "x86_64", feature = "sse2-only") => {
                run!(Level::new().as_sse2().expect("x86-64 has SSE2"))
            }
            target_arch = "x86_64" => {{
                use $crate::VectorWidth::{self, Baseline, Widest};
                match (Level::new(), VectorWidth::of_this_thread()) {
                    (Level::Avx512(token), Widest) => run!(token),
                    (level, width) => match level.as_avx2().filter(|_| width != Baseline) {
                        Some(token) => run!(token),
                        None => run!(level.as_sse2().expect("x86-64 has SSE2")),
                    },
                }
            }}
            _ => fearless_simd::dispatch!(Level::new(), token => run!(token)),
        }
    }};
}
pub(crate) use dispatch;

/// Runs `$job` on a slice of vectors, or if they are few on a copy that can stay in registers.
macro_rules! in_registers {
    ($name:ident = $vectors:expr => $job:expr) => {
        match $vectors {
            &mut [a, b] => {
                let $name = &mut [a, b][..];
                $job
            }
            &mut [a, b, c] => {
                let $name = &mut [a, b, c][..];
                $job
            }
            $name => $job,
        }
    };
}
pub(crate) use in_registers;

/// A zeroed buffer that starts on a cache line and has a spare vector at its end.
#[derive(Default)]
pub struct Buffer {
    cells: Vec<i32>,
    skip: usize,
}

impl Buffer {
    pub fn new(len: usize) -> Self {
        let cells = vec![0; padded(len) + 2 * LANES];
        let skip = cells.as_ptr().addr().wrapping_neg() / size_of::<i32>() % LANES;
        Self { cells, skip }
    }

    /// Makes room for `len` cells. Growing loses the contents.
    #[inline]
    pub fn fit(&mut self, len: usize) {
        if self.cells.len() < padded(len) + 2 * LANES {
            *self = Self::new(len.max(self.cells.len() * 2));
        }
    }
}

impl Deref for Buffer {
    type Target = [i32];
    #[inline(always)]
    fn deref(&self) -> &[i32] {
        &self.cells[self.skip..]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [i32] {
        &mut self.cells[self.skip..]
    }
}

#[inline(always)]
pub fn padded(len: usize) -> usize {
    len.next_multiple_of(LANES)
}

/// The whole vectors that cover the first `len` cells.
#[inline(always)]
pub fn vectors(cells: &[i32], len: usize) -> &[[i32; LANES]] {
    cells[..padded(len)].as_chunks().0
}

#[inline(always)]
pub fn vectors_mut(cells: &mut [i32], len: usize) -> &mut [[i32; LANES]] {
    cells[..padded(len)].as_chunks_mut().0
}

/// The first `N` values, with zeros for any that are lacking.
#[inline(always)]
pub fn padded_chunk<T: Copy + Default, const N: usize>(values: &[T]) -> [T; N] {
    if let Some(chunk) = values.first_chunk() {
        return *chunk;
    }
    let mut chunk = [T::default(); N];
    chunk[..values.len()].copy_from_slice(values);
    chunk
}

#[inline(always)]
pub fn ints<S: Simd>(simd: S, cells: &[i32; LANES]) -> Ints<S> {
    Ints::load_array_ref(simd, cells)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, cells: &[i32], at: usize) -> Ints<S> {
    Ints::from_slice(simd, &cells[at..at + LANES])
}

/// Loads a vector, and leaves zeros in its place.
#[inline(always)]
pub fn take<S: Simd>(simd: S, cells: &mut [i32], at: usize) -> Ints<S> {
    let values = load(simd, cells, at);
    cells[at..at + LANES].fill(0);
    values
}

/// Reads bytes as little-endian words.
#[inline(always)]
pub fn from_le<S: Simd>(bytes: u8x64<S>) -> Ints<S> {
    let words: Ints<S> = bytes.bitcast();
    if cfg!(target_endian = "big") { words.swap_bytes() } else { words }
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: i32) -> Ints<S> {
    Ints::splat(simd, value)
}

#[inline(always)]
pub fn floats<S: Simd>(values: Ints<S>) -> Floats<S> {
    values.to_float()
}

#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> Ints<S> {
    ints(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

#[inline(always)]
pub fn first_lanes<S: Simd>(simd: S, count: usize) -> Mask<S> {
    lane_numbers(simd).simd_lt(count as i32)
}

#[inline(always)]
pub fn zero_unless<S: Simd>(mask: Mask<S>, values: Ints<S>) -> Ints<S> {
    mask.select(values, splat(values.simd, 0))
}

/// Writes the lanes whose bit is set to the start of `chosen`. A whole vector may be overwritten.
#[inline(always)]
pub fn pack_lanes<S: Simd>(values: Ints<S>, bits: u64, chosen: &mut [i32]) {
    let (simd, width, chosen) = (values.simd, S::i32s::LEN, &mut chosen[..LANES]);
    // Register by register, since packing across registers is slow.
    for at in (0..LANES).step_by(width) {
        let before = ((bits & ((1 << at) - 1)).count_ones() as usize).min(at);
        let register = S::i32s::from_slice(simd, &values.as_slice()[at..at + width]);
        // Merging spares some processors a false dependency on the last result.
        register
            .compress_merge(S::mask32s::from_bitmask(simd, bits >> at), register)
            .store_slice(&mut chosen[before..before + width]);
    }
}

/// Running totals across the lanes, continuing from the last lane of `before`.
#[inline(always)]
pub fn running_sum<S: Simd>(before: Ints<S>, values: Ints<S>) -> Ints<S> {
    let zero = splat(values.simd, 0);
    let values = values + zero.slide::<15>(values);
    let values = values + zero.slide::<14>(values);
    let values = values + zero.slide::<12>(values);
    values + zero.slide::<8>(values) + before[LANES - 1]
}

/// Adds the lanes in one fixed order.
#[inline(always)]
pub fn ordered_sum<S: Simd>(values: Floats<S>) -> f32 {
    let (low, high) = values.split();
    let (low, high) = (low + high).split();
    let quarter = low + high;
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// The least and greatest value in each lane.
#[derive(Clone, Copy)]
pub struct Extremes<S: Simd>(Ints<S>, Ints<S>);

impl<S: Simd> Extremes<S> {
    #[inline(always)]
    pub fn new(values: Ints<S>) -> Self {
        Self(values, values)
    }

    /// Those of the whole vectors that cover the first `len` cells.
    #[inline(always)]
    pub fn of(simd: S, cells: &[i32], len: usize) -> Self {
        let mut extremes = Self::new(splat(simd, cells[0]));
        for chunk in vectors(cells, len) {
            extremes.add(ints(simd, chunk));
        }
        extremes
    }

    #[inline(always)]
    pub fn add(&mut self, values: Ints<S>) {
        *self = Self(self.0.min(values), self.1.max(values));
    }

    /// Whether the values differ, provided that all lanes started with the same one.
    #[inline(always)]
    pub fn vary(self) -> bool {
        self.0.simd_ne(self.1).any_true()
    }

    #[inline(always)]
    pub fn overall(self) -> (i32, i32) {
        (self.0.reduce_min(), self.1.reduce_max())
    }
}
