//! Sends the rows of a sparse table to their leaves. Zeros all go the same way, so a split has to
//! touch only the rows that are not zero in its variable.

use super::Walks;
use crate::model::{Link, Tree};
use crate::{Column, Error, Result, Table};
use std::ops::Range;

/// Looking up one row costs about as much as passing this many entries of a column.
const ENTRIES_PER_SEARCH: usize = 12;

/// The rows at one node. They keep their label for as long as they go the way of zero.
struct Group {
    link: Link,
    label: u32,
    /// The group's part of the list of rows, where some may have left it since.
    listed: Range<usize>,
    len: usize,
}

#[derive(Default)]
pub struct SparseRouter {
    labels: Vec<u32>,
    list: Vec<u32>,
    waiting: Vec<Group>,
}

impl SparseRouter {
    pub fn route(
        &mut self,
        tree: Tree,
        table: &Table,
        rows: &[u32],
        arrivals: &mut Walks,
    ) -> Result<()> {
        let Self { labels, list, waiting } = self;
        labels.clear();
        labels.resize(table.rows(), 0);
        rows.iter().for_each(|&row| labels[row as usize] = 1);
        rows.clone_into(list);
        waiting.clear();
        waiting.push(Group { link: tree.root(), label: 1, listed: 0..rows.len(), len: rows.len() });
        let mut last_label = 1;
        while let Some(Group { mut link, label, mut listed, mut len }) = waiting.pop() {
            while len > 0 && !link.is_leaf() {
                let (split, start) = (tree.split(link)?, list.len());
                let zero_left = split.goes_left::<false>(0.0);
                let turns = |x: f64| split.goes_left::<false>(x) != zero_left;
                match *table.columns().get(split.var()).ok_or(Error::Damaged)? {
                    Column::Sparse(column) if column.entries().len() < ENTRIES_PER_SEARCH * len => {
                        let own = column.entries().filter(|entry| labels[entry.0] == label);
                        list.extend(own.filter(|entry| turns(entry.1)).map(|entry| entry.0 as u32));
                    }
                    column => {
                        let mut kept = listed.start;
                        for at in listed.clone() {
                            let row = list[at];
                            if labels[row as usize] == label {
                                list[kept] = row;
                                kept += 1;
                                list.extend(turns(column.get(row as usize)).then_some(row));
                            }
                        }
                        listed.end = kept;
                    }
                }
                let moved = start..list.len();
                if !moved.is_empty() {
                    (last_label, len) = (last_label + 1, len - moved.len());
                    list[start..].iter().for_each(|&row| labels[row as usize] = last_label);
                    let link = split.child(!zero_left);
                    waiting.push(Group {
                        link,
                        label: last_label,
                        len: moved.len(),
                        listed: moved,
                    });
                }
                link = split.child(zero_left);
            }
            let own = list[listed].iter().filter(|&&row| labels[row as usize] == label);
            own.for_each(|&row| arrivals.push(row, link));
        }
        Ok(())
    }
}
