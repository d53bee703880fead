//! The binding: R values in and out, threads and interrupts. The statistics are in `rforest-core`.
//!
//! The R code checks users' arguments. What arrives here can still be a damaged model, so every
//! function returns a failure as a value, and none raises an R error.
#![deny(unsafe_code)]

mod allocate;
mod classic;
mod cores;
mod explain;
mod fit;
mod inputs;
mod model;
mod outputs;
mod predict;
mod proximity;
mod quantiles;
mod session;
mod tally;
mod text;
mod trees;

use extendr_api::prelude::*;

extendr_module! {
    mod rforest;
    use classic;
    use cores;
    use explain;
    use fit;
    use inputs;
    use predict;
    use proximity;
    use quantiles;
    use session;
    use text;
    use trees;
}
