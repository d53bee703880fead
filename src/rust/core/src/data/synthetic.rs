//! The data of one unsupervised tree: the real rows, then as many with no link between columns.

use super::{Column, Ranks, Table, ranks::Keys};
use crate::random::Rng;
use rand::RngExt;

pub struct Synthetic {
    columns: Vec<Vec<f64>>,
    pub ranks: Ranks,
}

impl Synthetic {
    pub fn draw(table: &Table, ranks: &Ranks, rng: &mut Rng) -> Self {
        let rows = table.rows();
        let mut sources: Vec<usize> = (0..rows).chain(0..rows).collect();
        let resample = |(var, column): (usize, &Column)| {
            sources[rows..].fill_with(|| rng.random_range(0..rows));
            let keys = sources.iter().map(|&row| ranks.key(var, row)).collect();
            let values: Vec<f64> = sources.iter().map(|&row| column.get(row)).collect();
            (
                values,
                Keys {
                    keys,
                    codes: ranks.codes[var].clone(),
                    field: ranks.fields[var],
                    checksum: 0,
                },
            )
        };
        let (columns, keys) = table.columns().iter().enumerate().map(resample).unzip();
        Self { columns, ranks: Ranks::pack(keys, ranks.portable) }
    }

    pub fn table<'a>(&'a self, real: &Table<'a>) -> Table<'a> {
        let columns = self.columns.iter().map(|values| Column::Doubles(values)).collect();
        Table::new(columns, real.levels()).expect("the columns mirror the real ones")
    }
}
