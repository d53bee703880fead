//! A tree with the share of its parent's weight that each node has.

use crate::Result;
use crate::model::{Link, Tree};

/// The nodes are in the order of their [links](Tree::links). Values are in the forest's unit.
pub struct SizedTree<'a> {
    pub tree: Tree<'a>,
    pub links: Vec<Link>,
    /// A split's left child, which the right one follows.
    pub lefts: Vec<u32>,
    pub shares: Vec<f64>,
    /// What a leaf adds to the first output.
    pub amounts: Vec<f64>,
    /// The most splits on a path.
    pub depth: usize,
    /// The weighted mean of each output over the draws.
    pub means: Vec<f64>,
    /// The mean weight of the draws.
    pub mean_mass: f64,
}

impl<'a> SizedTree<'a> {
    /// Leaves and splits have loops of their own, because a choice at each node would be slow.
    pub fn new(tree: Tree<'a>, per_unit: f64) -> Result<Self> {
        let (links, count) = (tree.links()?, tree.nodes());
        let (mut lefts, mut by_kind, mut splits) = (vec![0; count], vec![0u32; count], 0);
        for (node, link) in links.iter().enumerate() {
            lefts[node] = 1 + 2 * splits as u32;
            let as_leaf = count - 1 - (node - splits);
            by_kind[std::hint::select_unpredictable(link.is_leaf(), as_leaf, splits)] = node as u32;
            splits += usize::from(!link.is_leaf());
        }
        // Each node's draws become its share once its parent's are known.
        let (mut shares, mut amounts) = (vec![0.0; count], vec![0.0; count]);
        let (mut means, mut draws) = (vec![0.0; tree.task.outputs()], 0.0);
        let (mut first_total, mut draw_count) = (0.0, 0.0);
        for &leaf in &by_kind[splits..] {
            let (size, mut first) = (tree.size(links[leaf as usize])?, 0.0);
            draw_count += size;
            let size = size * tree.mass(links[leaf as usize])?;
            tree.each_output(links[leaf as usize], |output, amount| {
                // A total in memory would make each leaf wait for the last.
                if means.len() > 1 {
                    means[output] += amount * per_unit * size;
                }
                first += f64::from(output == 0) * amount * per_unit;
            })?;
            first_total += first * size;
            (shares[leaf as usize], amounts[leaf as usize], draws) = (size, first, draws + size);
        }
        means[0] = first_total;
        for (turn, &split) in by_kind[..splits].iter().enumerate().rev() {
            let (left, right) = (shares[1 + 2 * turn], shares[2 + 2 * turn]);
            shares[split as usize] = left + right;
            (shares[1 + 2 * turn], shares[2 + 2 * turn]) =
                (left / (left + right), right / (left + right));
        }
        means.iter_mut().for_each(|mean| *mean /= draws);
        // A level starts at the first child of the level above.
        let starts =
            std::iter::successors(Some(0), |&start| lefts.get(start).map(|&left| left as usize));
        let depth = starts.count() - 2;
        Ok(Self {
            tree,
            links,
            lefts,
            shares,
            amounts,
            depth,
            means,
            mean_mass: draws / draw_count,
        })
    }
}
