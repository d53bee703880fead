//! Too few rows to fill a vector go down many trees at once, so that their cache misses overlap.

use crate::model::{Forest, Link};
use crate::{Error, Result, Table};

const MOST_ROWS: usize = 8;
const MOST_WALKS: usize = 1 << 18;
const MOST_ACTIVE: usize = 128;

#[derive(Clone, Copy)]
struct Walk {
    tree: u32,
    row: u32,
    link: Link,
}

impl Forest<'_> {
    /// Each row's leaf, tree after tree, if the rows are few.
    pub(crate) fn route_few(&self, table: &Table) -> Result<Option<Vec<i32>>> {
        let rows = table.rows();
        if !(1..=MOST_ROWS).contains(&rows) || rows * self.trees() > MOST_WALKS {
            return Ok(None);
        }
        let trees = self.all_trees()?;
        let mut starts = trees.iter().zip(0..).flat_map(|(tree, index)| {
            (0..rows as u32).map(move |row| Walk { tree: index, row, link: tree.root() })
        });
        let (mut leaf_ids, mut walks) = (vec![0; rows * trees.len()], Vec::new());
        loop {
            walks.extend(starts.by_ref().take(MOST_ACTIVE - walks.len()));
            if walks.is_empty() {
                return Ok(Some(leaf_ids));
            }
            let mut kept = 0;
            for at in 0..walks.len() {
                let Walk { tree, row, link } = walks[at];
                if link.is_leaf() {
                    leaf_ids[tree as usize * rows + row as usize] = link.word();
                    continue;
                }
                let split = trees[tree as usize].split(link)?;
                let x = table.value(row as usize, split.var()).ok_or(Error::Damaged)?;
                let link = split.child(split.goes_left::<false>(x));
                trees[tree as usize].prefetch(link);
                walks[kept] = Walk { tree, row, link };
                kept += 1;
            }
            walks.truncate(kept);
        }
    }
}
