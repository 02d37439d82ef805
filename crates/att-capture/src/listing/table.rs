//! Listings in columns: rocprofv3's CSV tables and the four columns of `att disasm`, as any editor or
//! spreadsheet may have saved them.

use att_stream::{Error, ListedInstruction, Pc};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::ParsedListing;

const DELIMITERS: [u8; 4] = *b"\t,;|";

/// A title and a header can stand before the first row, but no more than this many lines.
const MAX_LEADING_ROWS: usize = 8;

/// Which columns hold what.
#[derive(Clone, Copy)]
struct ListingColumns {
    code_object: usize,
    address: usize,
    text: usize,
    /// Only our own listing has one, and only its addresses are hexadecimal.
    size: Option<usize>,
    source: Option<usize>,
    /// How many the header names. The last of them takes all further fields, since it may be unquoted.
    count: usize,
}

const OURS: ListingColumns =
    ListingColumns { code_object: 0, address: 1, size: Some(2), text: 3, source: None, count: 4 };

impl ListingColumns {
    /// Those that a header of rocprofv3's names.
    fn named_by(header: &StringRecord) -> Option<Self> {
        let find = |name: &str| {
            header.iter().position(|field| field.trim_matches('"').eq_ignore_ascii_case(name))
        };
        Some(Self {
            code_object: find("CodeObj")?,
            address: find("Vaddr")?,
            text: find("Instruction")?,
            size: None,
            source: find("Source"),
            count: header
                .iter()
                .collect::<Vec<&str>>()
                .iter()
                .rposition(|field| !field.is_empty())?
                + 1,
        })
    }

    fn field(self, record: &StringRecord, index: usize, delimiter: u8) -> Option<String> {
        let first = record.get(index)?;
        if index + 1 < self.count {
            return Some(first.to_owned());
        }
        let joint = if delimiter == b',' && self.size.is_some() {
            ", ".to_owned()
        } else {
            char::from(delimiter).to_string()
        };
        Some(
            Vec::from_iter(record.iter().skip(index).filter(|field| !field.is_empty()))
                .join(&joint),
        )
    }

    /// `None` if the record is no row of such columns.
    fn add(self, record: &StringRecord, delimiter: u8, parsed: &mut ParsedListing) -> Option<()> {
        let number = |index: usize| whole_number(record.get(index)?);
        let address = match (record.get(self.address)?, self.size) {
            (digits, Some(_)) => {
                u64::from_str_radix(digits.trim_start_matches("0x").trim_start_matches("0X"), 16)
                    .ok()?
            }
            (_, None) => number(self.address)?,
        };
        let pc = Pc::new(number(self.code_object)?, address);
        let size = match self.size {
            Some(index) => Some(number(index)?.max(1)),
            None => None,
        };
        let text = self.field(record, self.text, delimiter)?;
        let source =
            self.source.and_then(|index| self.field(record, index, delimiter)).unwrap_or_default();
        parsed.add(ListedInstruction { pc, text: &text, size, source: &source });
        Some(())
    }

    fn expected(self) -> &'static str {
        match self.size {
            Some(_) => "a code object id, a hexadecimal address, a size and an instruction",
            None => "a code object id, a decimal address and an instruction",
        }
    }
}

/// A spreadsheet can write `4` as `4.0`.
pub(super) fn whole_number(text: &str) -> Option<u64> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

/// The records that hold anything, each with its place.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .comment(Some(b'#'));
    // Text in memory that is valid UTF-8, in rows of any length, gives no error.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    records.filter(|record| record.iter().any(|field| !field.is_empty()))
}

/// How the table is laid out, and how many records stand before its first row.
fn layout(text: &str) -> Option<(u8, ListingColumns, usize)> {
    DELIMITERS.into_iter().find_map(|delimiter| {
        let mut leading = records(text, delimiter).take(MAX_LEADING_ROWS).enumerate();
        leading.find_map(|(index, record)| match ListingColumns::named_by(&record) {
            Some(columns) => Some((delimiter, columns, index + 1)),
            None => OURS
                .add(&record, delimiter, &mut ParsedListing::new(false))
                .map(|()| (delimiter, OURS, index)),
        })
    })
}

pub(super) fn parse(text: &str) -> Result<ParsedListing, Error> {
    let Some((delimiter, columns, leading)) = layout(text) else {
        return parse_between_blanks(text);
    };
    let mut parsed = ParsedListing::new(columns.size.is_none());
    for (index, record) in records(text, delimiter).enumerate() {
        // A row with a number in a field of its own is no title, but a damaged instruction.
        let is_title = index < leading && record.iter().all(|field| whole_number(field).is_none());
        let is_header = ListingColumns::named_by(&record).is_some();
        if !is_title && !is_header && columns.add(&record, delimiter, &mut parsed).is_none() {
            let position = record.position().cloned().unwrap_or_else(csv::Position::new);
            return Err(Error::syntax(
                position.line() as usize,
                position.byte() as usize,
                columns.expected(),
            ));
        }
    }
    Ok(parsed)
}

/// Our own columns with any number of blanks between them, which is no table for a reader of CSV.
fn parse_between_blanks(text: &str) -> Result<ParsedListing, Error> {
    let mut parsed = ParsedListing::new(false);
    for line in crate::text::lines(text).filter(|line| !line.text.starts_with('#')) {
        let mut record = StringRecord::new();
        let mut rest = line.text;
        while record.len() < OURS.text
            && let Some((field, after)) = rest.split_once(char::is_whitespace)
        {
            record.push_field(field);
            rest = after.trim_start();
        }
        record.push_field(rest);
        OURS.add(&record, b' ', &mut parsed).ok_or_else(|| line.lacks(OURS.expected()))?;
    }
    Ok(parsed)
}
