//! Reads R values in place. A field of the wrong type or shape means that the model is damaged.
//!
//! Read every vector through this module. extendr's accessors request writable pointers, which can
//! copy an ALTREP vector and raise an R error inside Rust frames, so `clippy.toml` disallows them.

use crate::allocate::get_data_pointer;
use crate::outputs::{Element, copy_of};
use crate::session::Failure;
use extendr_api::prelude::*;
use extendr_ffi::SEXPTYPE;
use ndarray::{ArrayView2, ShapeBuilder};
use rforest_core::{Column, Error, Result, SparseColumn, Table, ensure_memory};
use std::cell::OnceCell;

/// What is held for each row before a job starts: its response, and its chance of being drawn.
const BYTES_PER_ROW: f64 = 32.0;

/// A named R list: a request that the R code has built, or a stored forest, which has a `version`.
pub struct Fields {
    values: Robj,
    names: Vec<String>,
    null: Robj,
    /// The slots of a sparse matrix, held here so that its columns can borrow them.
    slots: OnceCell<[Robj; 3]>,
}

impl TryFrom<&Robj> for Fields {
    type Error = extendr_api::Error;

    fn try_from(list: &Robj) -> std::result::Result<Self, Self::Error> {
        let values: Robj = List::try_from(list)?.into();
        elements(&values).or(Err(extendr_api::Error::ExpectedList(list.clone())))?;
        let names = values.names().into_iter().flatten().map(String::from).collect();
        Ok(Self { values, names, null: ().into(), slots: OnceCell::new() })
    }
}

impl TryFrom<Robj> for Fields {
    type Error = extendr_api::Error;

    fn try_from(list: Robj) -> std::result::Result<Self, Self::Error> {
        Self::try_from(&list)
    }
}

impl Fields {
    /// A request must name every field that is read, with NULL for none. A misspelt key on either
    /// side is then an internal error that names it. Only a stored forest may lack a field.
    pub fn get(&self, name: &str) -> &Robj {
        let find = |name| self.names.iter().position(|own| own == name);
        match find(name) {
            Some(index) => &elements(&self.values).expect("`try_from` materialised it")[index],
            None if find("version").is_some() => &self.null,
            None => panic!("the request has no `{name}`, only: {}", self.names.join(", ")),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Reads a field unless it is NULL.
    pub fn optional<'a, T>(
        &'a self,
        name: &str,
        read: impl FnOnce(&'a Self, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        (!self.get(name).is_null()).then(|| read(self, name)).transpose()
    }

    pub fn vector<T: Element>(&self, name: &str) -> Result<&[T]> {
        cells(self.get(name))?.ok_or(Error::Damaged)
    }

    /// A list of vectors that all have the element type `T`.
    pub fn vectors<T: Element>(&self, name: &str) -> Result<Vec<&[T]>> {
        let vectors = elements(self.get(name))?.iter();
        vectors.map(|vector| cells(vector)?.ok_or(Error::Damaged)).collect()
    }

    pub fn matrix<T: Element>(&self, name: &str) -> Result<ArrayView2<'_, T>> {
        let dimensions = self.get(name).get_attrib(dim_symbol()).unwrap_or_default();
        let Some(&[row_count, column_count]) = cells::<i32>(&dimensions)? else {
            return Err(Error::Damaged);
        };
        let shape = (row_count as usize, column_count as usize);
        ArrayView2::from_shape(shape.f(), self.vector(name)?).map_err(|_| Error::Damaged)
    }

    /// Integers that are known not to be negative.
    pub fn indices(&self, name: &str) -> Result<&[u32]> {
        self.vector::<i32>(name).map(bytemuck::cast_slice)
    }

    /// Integers, or their bytes.
    pub fn words(&self, name: &str) -> Result<&[i32]> {
        match self.get(name).is_raw() {
            true => bytemuck::try_cast_slice(self.vector::<u8>(name)?).or(Err(Error::Damaged)),
            false => self.vector(name),
        }
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        let field = self.get(name);
        let integer = read_scalar::<i32>(field)?.map(f64::from);
        read_scalar(field)?.or(integer).ok_or(Error::Damaged)
    }

    pub fn count(&self, name: &str) -> Result<usize> {
        self.number(name).map(|number| number as usize)
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        read_scalar(self.get(name))?.map(|flag: Rbool| flag.is_true()).ok_or(Error::Damaged)
    }

    /// The fields `values` (a matrix, a `dgCMatrix` or a list of columns), `rows` and `ncat`.
    pub fn table(&self) -> Result<Table<'_>> {
        let (values, rows, levels) =
            (self.get("values"), self.count("rows")?, self.indices("ncat")?);
        ensure_memory((size_of::<Column>() * levels.len()) as f64 + BYTES_PER_ROW * rows as f64)?;
        let columns: Vec<Column> = if values.is_list() {
            let mut columns = Vec::with_capacity(levels.len());
            for values in elements(values)? {
                columns.push(column(values)?);
            }
            columns
        } else if values.is_s4() {
            let slots = || ["p", "i", "x"].map(|name| values.get_attrib(name).unwrap_or_default());
            sparse_columns(self.slots.get_or_init(slots), rows)?
        } else {
            let all = Some(column(values)?).filter(|all| all.rows() == rows * levels.len());
            let all = all.ok_or(Error::Damaged)?;
            (0..levels.len()).map(|var| all.slice(var * rows..(var + 1) * rows)).collect()
        };
        let table = Table::new(columns, levels);
        table.filter(|table| table.rows() == rows).ok_or(Error::Damaged)
    }
}

/// The elements of `vector`, or `None` if they are not of type `T`.
#[allow(unsafe_code)]
pub fn cells<T: Element>(vector: &Robj) -> Result<Option<&[T]>> {
    // SAFETY: `Element` guarantees that a vector of `T::KIND` holds values of `T`.
    (vector.sexptype() == T::KIND).then(|| unsafe { borrow_data(vector) }).transpose()
}

/// The value of `vector`, or `None` unless it is one `T` that is not NA.
pub fn read_scalar<T: Element + CanBeNA>(vector: &Robj) -> Result<Option<T>> {
    Ok(match cells::<T>(vector)? {
        Some(&[value]) if !value.is_na() => Some(value),
        _ => None,
    })
}

/// # Safety
/// The elements of `vector` must have the layout of `T`.
#[allow(unsafe_code)]
unsafe fn borrow_data<T>(vector: &Robj) -> Result<&[T]> {
    Ok(match vector.len() {
        // The data pointer of an empty vector need not be aligned.
        0 => &[],
        // SAFETY: the borrow keeps the vector alive, and R does not modify a referenced vector.
        len => unsafe { std::slice::from_raw_parts(get_data_pointer(vector)?, len) },
    })
}

fn column(values: &Robj) -> Result<Column<'_>> {
    let column = match values.sexptype() {
        SEXPTYPE::REALSXP => cells(values)?.map(Column::Doubles),
        SEXPTYPE::LGLSXP => cells(values)?.map(logical_codes).map(Column::Integers),
        _ => cells(values)?.map(Column::Integers),
    };
    column.ok_or(Error::Damaged)
}

fn sparse_columns([p, i, x]: &[Robj; 3], rows: usize) -> Result<Vec<Column<'_>>> {
    let (Some(starts), Some(all_rows), Some(values)) =
        (cells::<i32>(p)?, cells::<i32>(i)?, cells::<f64>(x)?)
    else {
        return Err(Error::Damaged);
    };
    let column = |&[start, end]: &[i32; 2]| {
        let range = start as usize..end as usize;
        let row_indices = bytemuck::cast_slice(all_rows.get(range.clone())?);
        SparseColumn::new(row_indices, values.get(range)?, rows as u32).map(Column::Sparse)
    };
    starts.array_windows().map(column).collect::<Option<_>>().ok_or(Error::Damaged)
}

#[allow(unsafe_code)]
fn logical_codes(values: &[Rbool]) -> &[i32] {
    // SAFETY: `Rbool` is a transparent wrapper of R's 32-bit integer, and any bits are an `i32`.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), values.len()) }
}

/// The places, from 1, of the columns that are not just so many `rows` of numbers with no class or
/// dimensions. R would be slow to tell on wide data.
#[extendr]
fn engine_special_columns(columns: List, rows: f64) -> Robj {
    let is_bare = |x: &Robj| {
        matches!(x.sexptype(), SEXPTYPE::REALSXP | SEXPTYPE::INTSXP)
            && !x.is_object()
            && !x.is_array()
            && x.len() == rows as usize
    };
    let find = || {
        let columns = elements(columns.as_robj())?.iter().zip(1..);
        copy_of::<i32>(&Vec::from_iter(columns.filter(|both| !is_bare(both.0)).map(|both| both.1)))
    };
    find().unwrap_or_else(|error| Failure::from(error).into())
}

/// The elements of a list. Unlike extendr's iterator, this does not protect each in turn.
#[allow(unsafe_code)]
pub fn elements(list: &Robj) -> Result<&[Robj]> {
    // SAFETY: a list holds pointers to its elements, of which `Robj` is a transparent wrapper. The
    // list keeps them alive.
    if list.is_list() { unsafe { borrow_data(list) } } else { Ok(&[]) }
}

extendr_module! {
    mod inputs;
    fn engine_special_columns;
}
