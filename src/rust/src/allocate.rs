//! Every call into R that can allocate.
//!
//! R reports a full heap, and Ctrl-C, by jumping out of the call. A jump over Rust's frames would
//! leak what they own, and free a stack that running threads still read. [`catch_jump`] stops it.
//! extendr's own constructors, such as `list!`, do not, so results are built with these functions.
#![allow(unsafe_code)]

use extendr_api::prelude::*;
use extendr_ffi::*;
use rforest_core::{Error, Result};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};

type Handler = unsafe extern "C" fn(SEXP, *mut c_void) -> SEXP;
type Body = unsafe extern "C" fn(*mut c_void) -> SEXP;

// Parts of R's API that extendr does not declare.
#[allow(improper_ctypes, reason = "a SEXP is only ever a pointer")]
unsafe extern "C" {
    fn R_ToplevelExec(run: unsafe extern "C" fn(*mut c_void), data: *mut c_void) -> c_int;
    fn R_withCallingErrorHandler(_: Body, _: *mut c_void, _: Handler, _: *mut c_void) -> SEXP;
    fn Rf_eval(call: SEXP, environment: SEXP) -> SEXP;
    fn Rf_lang2(function: SEXP, argument: SEXP) -> SEXP;
    fn Rf_mkString(text: *const c_char) -> SEXP;
    fn Rf_ScalarReal(value: f64) -> SEXP;
}

/// What an R error means.
#[derive(Clone, Copy)]
enum OnError {
    /// R has no room for so many bytes.
    Memory(usize),
    /// The call is to stop, and this R function takes the condition.
    Stop(SEXP),
}

/// Runs `body`, and turns an R error or Ctrl-C into an `Error`. It costs far less than
/// `R_tryCatchError`, which would show in a prediction for one row.
///
/// # Safety
/// Call it on R's thread. `body` must not panic or own anything with a destructor. Keep a function
/// in `on_error` protected, and protect the result before R allocates again.
unsafe fn catch_jump(on_error: OnError, body: &dyn Fn() -> SEXP) -> Result<SEXP> {
    struct Call<'a> {
        body: &'a dyn Fn() -> SEXP,
        outcome: Result<SEXP>,
        on_error: OnError,
    }
    unsafe extern "C" fn at_top_level(call: *mut c_void) {
        unsafe {
            let value = R_withCallingErrorHandler(run, call, give_up, call);
            (*call.cast::<Call>()).outcome = Ok(value);
        }
    }
    unsafe extern "C" fn run(call: *mut c_void) -> SEXP {
        unsafe { ((*call.cast::<Call>()).body)() }
    }
    // Leaving from the handler keeps R from printing the error and running `options(error)`.
    unsafe extern "C" fn give_up(condition: SEXP, call: *mut c_void) -> SEXP {
        unsafe {
            let call = call.cast::<Call>();
            match (*call).on_error {
                OnError::Memory(bytes) => (*call).outcome = Err(Error::Memory(bytes as f64)),
                OnError::Stop(keep) => {
                    Rf_eval(Rf_protect(Rf_lang2(keep, condition)), R_BaseEnv);
                }
            }
            let function = Rf_install(c"invokeRestart".as_ptr());
            Rf_eval(Rf_protect(Rf_lang2(function, Rf_mkString(c"abort".as_ptr()))), R_BaseEnv)
        }
    }
    let mut call = Call { body, outcome: Err(Error::Interrupted), on_error };
    // SAFETY: `call` outlives the three callbacks, whose frames have nothing to drop. A jump ends
    // inside `R_ToplevelExec`, which also restores R's stack of protected values.
    unsafe { R_ToplevelExec(at_top_level, (&raw mut call).cast()) };
    call.outcome
}

/// A vector, or with `columns` a matrix, whose cells are not yet initialised. Setting `dim` later
/// would leave a reference, and R would copy the matrix to name it.
pub fn vector(kind: SEXPTYPE, rows: usize, columns: Option<usize>, bytes: usize) -> Result<Robj> {
    let shape = columns.map(|columns| Some((rows.try_into().ok()?, columns.try_into().ok()?)));
    let shape = shape.map(|shape| shape.ok_or(Error::Memory(bytes as f64))).transpose()?;
    // SAFETY: the body only calls R, and `from_sexp` protects the result.
    unsafe {
        let allocate = || match shape {
            Some((rows, columns)) => Rf_allocMatrix(kind, rows, columns),
            None => Rf_allocVector(kind, rows as R_xlen_t),
        };
        catch_jump(OnError::Memory(bytes), &allocate).map(|vector| Robj::from_sexp(vector))
    }
}

pub fn list(values: impl ExactSizeIterator<Item = Result<Robj>>) -> Result<Robj> {
    let list = vector(SEXPTYPE::VECSXP, values.len(), None, values.len() * size_of::<SEXP>())?;
    let mut list = List::try_from(list).expect("it is a list");
    for (at, value) in values.enumerate() {
        list.set_elt(at, value?).expect("the list is long enough");
    }
    Ok(list.into())
}

pub fn named_list<const N: usize>(fields: [(&str, Robj); N]) -> Result<Robj> {
    let names = fields.each_ref().map(|field| field.0);
    let list = list(fields.into_iter().map(|field| Ok(field.1)))?;
    // SAFETY: the body only calls R, within the length of `strings`, which it protects.
    unsafe {
        catch_jump(OnError::Memory(N * size_of::<SEXP>()), &|| {
            let strings = Rf_protect(Rf_allocVector(SEXPTYPE::STRSXP, N as R_xlen_t));
            for (at, name) in names.iter().enumerate() {
                let (text, len) = (name.as_ptr().cast(), name.len() as c_int);
                SET_STRING_ELT(strings, at as _, Rf_mkCharLenCE(text, len, cetype_t::CE_UTF8));
            }
            Rf_setAttrib(list.get(), R_NamesSymbol, strings);
            Rf_unprotect(1);
            R_NilValue
        })?;
    }
    Ok(list)
}

/// A read-only pointer to the elements of a non-empty `vector`, valid while `vector` is protected.
///
/// R's writable accessors, such as `REAL()`, duplicate an ALTREP wrapper whose data is shared. This
/// allocates only if the elements are not in memory yet, as with `1:n`.
pub fn get_data_pointer<T>(vector: &Robj) -> Result<*const T> {
    // SAFETY: the body only calls R, on a vector that the reference keeps alive.
    unsafe {
        let pointer = Cell::new(DATAPTR_OR_NULL(vector.get()));
        if pointer.get().is_null() {
            catch_jump(OnError::Memory(vector.len().saturating_mul(size_of::<T>())), &|| {
                pointer.set(DATAPTR_RO(vector.get()));
                R_NilValue
            })?;
        }
        Ok(pointer.get().cast())
    }
}

/// Calls an R function on one number. An error, such as a time limit's, can come at any step of
/// it. Then `on_error` gets the condition, and the result is `Error::Interrupted`.
pub fn call(function: &Robj, argument: f64, on_error: &Robj) -> Result<Robj> {
    // SAFETY: the body only calls R, and protects the call while it runs. The references keep both
    // functions alive.
    unsafe {
        let value = catch_jump(OnError::Stop(on_error.get()), &|| {
            let call = Rf_protect(Rf_lang2(function.get(), Rf_ScalarReal(argument)));
            let value = Rf_eval(call, R_BaseEnv);
            Rf_unprotect(1);
            value
        })?;
        Ok(Robj::from_sexp(value))
    }
}
