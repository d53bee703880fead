//! The layouts of other packages.

pub mod classic;
