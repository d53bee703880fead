//! Partitions rows that are at one split, a vector at a time.

use super::Splits;
use crate::data::Tile;
use crate::memory::gather;
use crate::model::{Link, Tree};
use crate::simd::{LANES, ints, pack_lanes};
use crate::{Error, Result};
use fearless_simd::prelude::*;

/// Appends the first `len` of `rows` to two lists in `to`, whose `ends` move on: those that go
/// left, and the others. The lanes past `len` must name real rows too.
#[inline(always)]
pub fn partition<S: Simd>(
    simd: S,
    course @ (tree, tile): (Tree, &Tile),
    link: Link,
    (rows, len): (&[[i32; LANES]], usize),
    marks: &mut [u16],
    (to, ends): (&mut [i32], &mut [usize; 2]),
) -> Result<()> {
    let (column, plain) = tile.column(tree.split(link)?.var()).ok_or(Error::Damaged)?;
    match plain {
        true => mark::<S, true>(simd, course, link, column, rows, marks)?,
        false => mark_apart(simd, course, link, column, rows, marks)?,
    }
    for (index, (rows, &left)) in rows.iter().zip(&*marks).enumerate() {
        let inside = (1 << LANES.min(len - index * LANES)) - 1;
        for (end, bits) in
            ends.iter_mut().zip([u64::from(left) & inside, u64::from(!left) & inside])
        {
            pack_lanes(ints(simd, rows), bits, &mut to[*end..]);
            *end += bits.count_ones() as usize;
        }
    }
    Ok(())
}

/// Sets a bit for each row that goes left at a split.
#[inline(always)]
fn mark<S: Simd, const PLAIN: bool>(
    simd: S,
    (tree, tile): (Tree, &Tile),
    link: Link,
    column: &[i32],
    rows: &[[i32; LANES]],
    marks: &mut [u16],
) -> Result<()> {
    let splits = Splits::splat(simd, tree, link)?;
    for (mark, rows) in marks.iter_mut().zip(rows) {
        let (rows, cells) = (ints(simd, rows), gather(simd, column, rows));
        *mark = splits.route((tree, tile), rows, cells, PLAIN)?.to_bitmask() as u16;
    }
    Ok(())
}

/// Kept out of line, or plain splits would pay for its preparations.
#[inline(never)]
fn mark_apart<S: Simd>(
    simd: S,
    course: (Tree, &Tile),
    link: Link,
    column: &[i32],
    rows: &[[i32; LANES]],
    marks: &mut [u16],
) -> Result<()> {
    simd.vectorize(
        #[inline(always)]
        || mark::<S, false>(simd, course, link, column, rows, marks),
    )
}
