//! The listing that rocprofv3 makes of executed code, and its `stats_*.csv`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use att_analysis::Sums;
use att_stream::{Code, FunctionExtent, Pc};

/// The longest function that is listed whole, in instructions. A damaged symbol can claim any size.
const MAX_FUNCTION_ROWS: usize = 1 << 21;

/// The addresses of the function that `pc` is in, or `pc` alone.
pub(crate) fn function_rows(code: &Code, pc: Pc) -> Vec<Pc> {
    let Some(FunctionExtent { start, size, .. }) =
        code.function_extent(pc).filter(|_| pc.code_object != 0)
    else {
        return vec![pc];
    };
    let next = |&pc: &Pc| {
        let next = pc.offset(code.size(pc)? as i64);
        (next.address - start.address < size).then_some(next)
    };
    std::iter::successors(Some(start), next).take(MAX_FUNCTION_ROWS).collect()
}

/// `path:line` for `pc`, and ` -> path:line` for each call through which it was inlined.
pub(crate) fn source_text(code: &Code, pc: Pc) -> String {
    code.source(pc).iter().map(ToString::to_string).collect::<Vec<String>>().join(" -> ")
}

/// What stands in the place of the source in a function's own row: its demangled name, if it has one.
pub(crate) fn label_source<'a>(function: &FunctionExtent<'a>) -> &'a str {
    if function.demangled == function.name { "" } else { function.demangled }
}

/// Writes rocprofv3's table of totals: every function that was entered, whole and under a label row.
///
/// # Errors
///
/// Fails if writing does.
pub fn write_stats_csv(
    instructions: &BTreeMap<Pc, Sums>,
    code: &Code,
    writer: impl Write,
) -> io::Result<()> {
    let mut rows = BTreeSet::new();
    let mut functions = BTreeMap::new();
    for &pc in instructions.keys() {
        if let Some(function) = code.function_extent(pc).filter(|_| pc.code_object != 0)
            && functions.insert(function.start, function).is_none()
        {
            rows.extend(function_rows(code, pc));
        }
        rows.insert(pc);
    }
    // Every text is quoted and no number is, whatever it looks like.
    let mut csv = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Never).from_writer(writer);
    let columns =
        ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"];
    csv.write_record(columns.map(quoted))?;
    for pc in rows {
        let mut write = |text: &str, sums: Sums, source: &str| {
            let Sums { hits, latency, stall, idle, .. } = sums;
            csv.serialize((
                pc.code_object,
                pc.address,
                quoted(text),
                hits,
                latency,
                stall,
                idle,
                quoted(source),
            ))
        };
        if let Some(function) = functions.get(&pc) {
            write(&format!("; {}", function.name), Sums::default(), label_source(function))?;
        }
        let text = code.text(pc);
        let sums = instructions.get(&pc);
        if text.is_some() || sums.is_some() {
            write(
                &text.unwrap_or_default().0,
                sums.copied().unwrap_or_default(),
                &source_text(code, pc),
            )?;
        }
    }
    csv.flush()
}

/// A field that stays text: on one line, and never a spreadsheet's formula.
fn quoted(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\"").replace(char::is_control, "\u{fffd}"))
}
