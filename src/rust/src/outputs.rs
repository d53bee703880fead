//! R vectors that the engine fills in place.

use extendr_api::{AsTypedSlice, prelude::*};
use extendr_ffi::SEXPTYPE;
use ndarray::{Array2, ArrayViewMut2, ShapeBuilder};
use rayon::prelude::*;
use rforest_core::{Monitor, Result, ensure_memory};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::allocate;
use crate::session::{Outcome, Session};

const BRIEF_BYTES: usize = 1 << 20;

/// The element type of an R vector.
///
/// # Safety
/// `Self` must have the layout of an element of a `KIND` vector, and every bit pattern must be valid.
#[allow(unsafe_code)]
pub unsafe trait Element: Copy {
    const KIND: SEXPTYPE;
    fn cells(vector: &mut Robj) -> Option<&mut [Self]>;
}

macro_rules! elements {
    ($($element:ty: $kind:ident),*) => {$(
        #[allow(unsafe_code)]
        unsafe impl Element for $element {
            const KIND: SEXPTYPE = SEXPTYPE::$kind;

            fn cells(vector: &mut Robj) -> Option<&mut [Self]> {
                vector.as_typed_slice_mut()
            }
        }
    )*};
}
elements!(f64: REALSXP, i32: INTSXP, u8: RAWSXP, Rbool: LGLSXP);

/// A new vector or matrix, whose cells start at zero.
pub struct Output<T> {
    vector: Robj,
    shape: (usize, usize),
    element: PhantomData<T>,
}

impl<T: Element> Output<T> {
    pub fn vector(len: usize) -> Result<Self> {
        Self::new(len, None)
    }

    pub fn matrix(rows: usize, columns: usize) -> Result<Self> {
        Self::new(rows, Some(columns))
    }

    #[allow(unsafe_code)]
    fn new(rows: usize, columns: Option<usize>) -> Result<Self> {
        let shape = (rows, columns.unwrap_or(1));
        ensure_memory(shape.0 as f64 * shape.1 as f64 * size_of::<T>() as f64)?;
        let bytes = shape.0 * shape.1 * size_of::<T>();
        let vector = allocate::vector(T::KIND, rows, columns, bytes)?;
        if bytes > 0 {
            // SAFETY: the vector has this many bytes, and nothing else refers to it yet.
            clear(unsafe {
                let start = extendr_ffi::DATAPTR_RO(vector.get()).cast_mut();
                std::slice::from_raw_parts_mut(start.cast(), bytes)
            });
        }
        Ok(Self { vector, shape, element: PhantomData })
    }

    pub fn from_values(values: impl ExactSizeIterator<Item = T>) -> Result<Self> {
        let mut output = Self::vector(values.len())?;
        output.cells().iter_mut().zip(values).for_each(|(cell, value)| *cell = value);
        Ok(output)
    }

    pub fn cells(&mut self) -> &mut [T] {
        T::cells(&mut self.vector).expect("the vector has this type")
    }

    pub fn view(&mut self) -> ArrayViewMut2<'_, T> {
        ArrayViewMut2::from_shape(self.shape.f(), self.cells()).expect("the vector has this shape")
    }
}

impl<T> From<Output<T>> for Robj {
    fn from(output: Output<T>) -> Self {
        output.vector
    }
}

/// New integers, or a raw vector of their bytes.
pub struct Words(Robj);

impl Words {
    pub fn new(len: usize, as_bytes: bool) -> Result<Self> {
        // The bytes of an empty vector need not be aligned as integers are.
        Ok(Self(match as_bytes && len > 0 {
            true => Output::<u8>::vector(len * size_of::<i32>())?.into(),
            false => Output::<i32>::vector(len)?.into(),
        }))
    }

    pub fn cells(&mut self) -> &mut [i32] {
        match self.0.is_raw() {
            true => u8::cells(&mut self.0).map(bytemuck::cast_slice_mut),
            false => i32::cells(&mut self.0),
        }
        .expect("the vector has this type")
    }
}

impl From<Words> for Robj {
    fn from(words: Words) -> Self {
        words.0
    }
}

/// A new R vector with these values.
pub fn copy_of<T: Element>(values: &[T]) -> Result<Robj> {
    Output::from_values(values.iter().copied()).map(Robj::from)
}

pub fn matrix_of(values: &Array2<f64>) -> Result<Robj> {
    let mut matrix = Output::matrix(values.nrows(), values.ncols())?;
    matrix.view().assign(values);
    Ok(matrix.into())
}

pub fn or_null(output: Option<impl Into<Robj>>) -> Robj {
    output.map_or_else(|| ().into(), Into::into)
}

/// Joins packed trees into the fields `nodes` and `ends` of a forest.
pub fn join_trees(trees: Vec<Vec<u8>>, session: &Session) -> Outcome<(Output<u8>, Output<f64>)> {
    let mut end = 0;
    let ends = Output::from_values(trees.iter().map(|tree| {
        end += tree.len();
        end as f64
    }))?;
    Ok((join_bytes(trees, session)?, ends))
}

/// The parts end to end. Each is dropped once it is copied.
pub fn join_bytes(parts: Vec<impl AsRef<[u8]> + Send>, session: &Session) -> Outcome<Output<u8>> {
    let len = parts.iter().map(|part| part.as_ref().len()).sum();
    let mut joined = Output::<u8>::vector(len)?;
    let mut rest = joined.cells();
    let places: Vec<_> = parts
        .iter()
        .map(|part| rest.split_off_mut(..part.as_ref().len()).expect("the lengths add up"))
        .collect();
    session.run_sized(len < BRIEF_BYTES, |monitor| {
        places.into_par_iter().zip(parts).try_for_each(|(place, part)| {
            place.copy_from_slice(part.as_ref());
            monitor.check()
        })
    })?;
    Ok(joined)
}

impl Session {
    /// Runs a job that fills a new matrix.
    pub fn fill<T: Element + Send>(
        &self,
        (rows, columns): (usize, usize),
        job: impl FnOnce(ArrayViewMut2<T>, &Monitor) -> Result<()> + Send,
    ) -> Outcome<Robj> {
        let mut matrix = Output::matrix(rows, columns)?;
        let view = matrix.view();
        self.run(|monitor| job(view, monitor))?;
        Ok(matrix.into())
    }
}

fn clear(bytes: &mut [MaybeUninit<u8>]) {
    cfg_select! {
        target_os = "linux" => clear_with_huge_pages(bytes),
        _ => bytes.fill(MaybeUninit::new(0)),
    }
}

/// Touching a large result for the first time can take longer than computing it. So the kernel is
/// asked to supply it as huge pages of zeros, when the job's threads first touch them.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn clear_with_huge_pages(bytes: &mut [MaybeUninit<u8>]) {
    const HUGE_PAGE: usize = 1 << 21;
    let skip = (bytes.as_ptr().addr().wrapping_neg() % HUGE_PAGE).min(bytes.len());
    let (head, rest) = bytes.split_at_mut(skip);
    let (pages, tail) = rest.split_at_mut(rest.len() / HUGE_PAGE * HUGE_PAGE);
    let (start, len) = (pages.as_mut_ptr().cast(), pages.len());
    // SAFETY: these whole pages are ours alone. They come from `malloc`, whose memory is private
    // and anonymous, so after `MADV_DONTNEED` they read as zeros.
    let is_clear = len > 0
        && unsafe {
            libc::madvise(start, len, libc::MADV_HUGEPAGE);
            libc::madvise(start, len, libc::MADV_DONTNEED) == 0
        };
    for part in [head, tail].into_iter().chain((!is_clear).then_some(pages)) {
        part.fill(MaybeUninit::new(0));
    }
}
