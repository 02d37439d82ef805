//! Columns that line up.

use std::io::{self, Write};

use att_query::words::plain;
use comfy_table::{CellAlignment, presets};

const GAP: u16 = 2;

/// A column's heading, and what it holds.
#[derive(Clone, Copy)]
pub(crate) enum Column<'a> {
    Number(&'a str),
    Text(&'a str),
}

pub(crate) struct TextTable<'a> {
    columns: Vec<Column<'a>>,
    rows: Vec<Vec<String>>,
}

impl<'a> TextTable<'a> {
    pub(crate) fn new(columns: impl Into<Vec<Column<'a>>>) -> Self {
        Self { columns: columns.into(), rows: Vec::new() }
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let mut cells =
            Vec::from_iter(cells.into_iter().map(|cell| plain(cell.trim_end()).into_owned()));
        cells.resize(self.columns.len(), String::new());
        self.rows.push(cells);
    }

    /// A row with nothing but `text`, in the column with this index.
    pub(crate) fn remark(&mut self, column: usize, text: String) {
        self.row(std::iter::repeat_n(String::new(), column).chain([text]));
    }

    /// Prints nothing if it has no rows, and leaves out columns that are blank.
    pub(crate) fn print(&self, output: &mut dyn Write) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let is_used = |&index: &usize| self.rows.iter().any(|row| !row[index].is_empty());
        let used = Vec::from_iter((0..self.columns.len()).filter(is_used));
        let heading = |&index: &usize| match self.columns[index] {
            Column::Number(heading) | Column::Text(heading) => heading,
        };
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING).add_row(used.iter().map(heading));
        table.add_rows(self.rows.iter().map(|row| used.iter().map(|&index| &row[index])));
        for (column, &index) in table.column_iter_mut().zip(&used) {
            column.set_padding((GAP, 0));
            if matches!(self.columns[index], Column::Number(_)) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.lines().try_for_each(|line| writeln!(output, "{}", line.trim_end()))
    }
}
