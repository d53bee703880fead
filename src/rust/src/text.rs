//! Unicode normalisation of labels, which base R lacks.

use crate::inputs::cells;
use crate::outputs::copy_of;
use crate::session::Failure;
use extendr_api::prelude::*;
use rforest_core::Error;
use unicode_normalization::UnicodeNormalization;

/// Converts a raw vector of UTF-8 text to Normalization Form C. NUL never combines with another
/// character, so it can separate the labels.
#[extendr]
fn engine_normalize_text(bytes: Robj) -> Robj {
    let normalize = || {
        let text = String::from_utf8_lossy(cells::<u8>(&bytes)?.ok_or(Error::Damaged)?);
        copy_of::<u8>(text.nfc().collect::<String>().as_bytes())
    };
    normalize().unwrap_or_else(|error| Failure::from(error).into())
}

extendr_module! {
    mod text;
    fn engine_normalize_text;
}
