//! rocprofv3's `agent_info.csv`.

use att_decoder::{Error, StoredFile};

use super::Gpu;

pub(super) fn read(file: &StoredFile) -> Result<Vec<Gpu>, Error> {
    let bytes = file.read_text()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let is_spreadsheet = text.lines().next().is_some_and(|header| header.contains(';'));
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(if is_spreadsheet { b';' } else { b',' }).flexible(true).trim(csv::Trim::All);
    let mut rows = builder.from_reader(text.as_bytes()).into_records().flatten().peekable();
    let header = builder
        .has_headers(false)
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
        .next()
        .unwrap_or_default();
    let column = |name: &str| header.iter().position(|own| own == name);
    let (Some(kind), Some(chip), Some(_)) = (column("Agent_Type"), column("Name"), rows.peek())
    else {
        return Err(Error::syntax(1, 0, "a header with Agent_Type and Name, and rows below it"));
    };
    let describe = |row: csv::StringRecord| {
        let field = |name: &str| row.get(column(name)?).filter(|text| !text.is_empty());
        let number = |name: &str| field(name)?.parse().ok();
        Some(Gpu {
            chip: row.get(chip)?.to_owned(),
            product: field("Product_Name").map(str::to_owned),
            compute_units: number("Cu_Count"),
            simds: number("Simd_Count"),
            max_clock_mhz: number("Max_Engine_Clk_Fcompute"),
        })
    };
    Ok(rows.filter(|row| row.get(kind) == Some("GPU")).filter_map(describe).collect())
}
