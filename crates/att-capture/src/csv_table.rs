//! A CSV table of rocprofv3, also as a spreadsheet saved it.

use crate::store::StoredFile;
use att_stream::Error;

pub(crate) const COPY_AGAIN: &str = "copy it again, or remove it";

pub(crate) struct CsvTable {
    text: String,
    delimiter: u8,
    header: csv::StringRecord,
}

pub(crate) struct TableRow<'a> {
    header: &'a csv::StringRecord,
    fields: csv::StringRecord,
}

impl CsvTable {
    /// Fails unless the header has all the `needed` columns, and then gives this `remedy`.
    pub(crate) fn read(
        file: &StoredFile,
        needed: &[&str],
        remedy: &'static str,
    ) -> Result<Self, Error> {
        let text = file.read_text()?;
        let header = text.lines().next().unwrap_or_default();
        let delimiter = header.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
        let mut table = Self { text, delimiter, header: csv::StringRecord::new() };
        let header = table.records().next().unwrap_or_default();
        table.header = header;
        let lacks = |name: &&&str| !table.header.iter().any(|own| own == **name);
        match needed.iter().find(lacks) {
            Some(name) => {
                let cause = format!("its header has no column {name}");
                Err(Error::unusable(cause, remedy, Some(0)))
            }
            None => Ok(table),
        }
    }

    fn records(&self) -> impl Iterator<Item = csv::StringRecord> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        builder.from_reader(self.text.as_bytes()).into_records().flatten()
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = TableRow<'_>> {
        self.records().skip(1).map(|fields| TableRow { header: &self.header, fields })
    }
}

impl TableRow<'_> {
    /// `None` if it is missing or empty.
    pub(crate) fn text(&self, column: &str) -> Option<&str> {
        let index = self.header.iter().position(|own| own == column)?;
        self.fields.get(index).filter(|text| !text.is_empty())
    }

    pub(crate) fn number<T: std::str::FromStr>(&self, column: &str) -> Option<T> {
        self.text(column)?.parse().ok()
    }

    pub(crate) fn lacks_number(&self) -> Error {
        let offset = self.fields.position().map(csv::Position::byte);
        Error::unusable(
            format!("the row at byte {} lacks a number", offset.unwrap_or(0)),
            COPY_AGAIN,
            offset,
        )
    }
}
