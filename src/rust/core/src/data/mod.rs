//! The data of a fit: columns as given, and the same columns as packed ranks.

mod quantised;
mod ranking;
mod ranks;
mod records;
mod sparse;
mod synthetic;
mod table;
mod tile;

pub use quantised::{MISSING_VALUE, QuantisedRows, quantise};
pub use ranking::ordered_bits;
pub use ranks::{Field, MISSING, MISSING_LAST, Ranks};
pub use records::Records;
pub use sparse::{SparseColumn, SparseKeys};
pub use synthetic::Synthetic;
pub use table::{Column, Table};
pub use tile::{Selection, Tile};
