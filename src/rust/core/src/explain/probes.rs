//! Points like the training rows, made up from the trees alone.
//!
//! A point goes down several trees. Where a split is still open to it, it takes a side at random,
//! which narrows its range. So it ends where the trees have many leaves in common.

use crate::model::{Link, Tree};
use crate::random::{Rng, below};
use crate::{Error, Forest, Result};

/// A point visits this many trees, and one more for each variable.
const FEWEST_TREES: usize = 4;

/// A numeric value lies above the first bound and at most at the second. A level is both.
type Bounds = [f64; 2];
const OPEN: Bounds = [f64::NEG_INFINITY, f64::INFINITY];

/// The columns of `count` points, end to end. `levels` is as in a `Table`. `count` is even: points
/// `2k` and `2k + 1` are drawn independently from one leaf of one tree.
pub fn draw_probes(
    forest: &Forest,
    levels: &[u32],
    count: usize,
    rng: &mut Rng,
) -> Result<Vec<f64>> {
    let mut bounds = vec![OPEN; count * levels.len()];
    let first = below(rng, forest.trees());
    for turn in 0..forest.trees().min(FEWEST_TREES + levels.len()) {
        let tree = forest.tree((first + turn) % forest.trees())?;
        let mut last = tree.root();
        while !last.is_leaf() {
            last = tree.split(last)?.child(false);
        }
        for point in 0..count {
            narrow((tree, last), levels, (&mut bounds[point..], count), rng)?;
        }
        if turn == 0 {
            bounds.as_chunks_mut().0.iter_mut().for_each(|[first, second]| *second = *first);
        }
    }
    let value = |[low, high]: Bounds| match (low.is_finite(), high.is_finite()) {
        (true, true) => low.midpoint(high),
        (true, false) => low.next_up(),
        (false, true) => high,
        (false, false) => f64::NAN,
    };
    Ok(bounds.into_iter().map(value).collect())
}

/// Sends a point down a tree whose last leaf is known. Its variables' bounds lie `stride` apart.
fn narrow(
    (tree, last): (Tree, Link),
    levels: &[u32],
    (bounds, stride): (&mut [Bounds], usize),
    rng: &mut Rng,
) -> Result<()> {
    let (mut link, mut end) = (tree.root(), last.slot() + 1);
    while !link.is_leaf() {
        let split = tree.split(link)?;
        let [low, high] = bounds.get_mut(split.var() * stride).ok_or(Error::Damaged)?;
        // A side's bytes stand in for its rows, which only the leaves count.
        let [left, right] = [true, false].map(|side| split.child(side).slot());
        let mut draw_side = || left + below(rng, end.saturating_sub(left)) < right;
        let goes_left = match split.threshold() {
            Some(threshold) if *low < threshold && threshold < *high => {
                let goes_left = draw_side();
                *(if goes_left { high } else { low }) = threshold;
                goes_left
            }
            Some(threshold) => *high <= threshold,
            None => {
                if high.is_infinite() {
                    let (side, count) = (draw_side(), levels[split.var()] as usize);
                    let start = below(rng, count);
                    let mut codes = (0..count).map(|step| ((start + step) % count + 1) as f64);
                    *high =
                        codes.find(|&code| split.goes_left::<false>(code) == side).unwrap_or(1.0);
                    *low = *high;
                }
                split.goes_left::<false>(*high)
            }
        };
        (link, end) = (split.child(goes_left), if goes_left { right } else { end });
    }
    Ok(())
}
