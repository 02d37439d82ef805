//! Text for terminals, and JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use att_decoder::{Code, Pc, SourceFrame};
use serde_json::{Value, json};

/// The version of the JSON fields. Adding fields does not change it.
pub(crate) const SCHEMA: u32 = 1;

/// `text` without anything that a terminal would act on. Names come from untrusted files.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if text.contains(is_active) { text.replace(is_active, "\u{fffd}").into() } else { text.into() }
}

pub(crate) fn complain(level: &str, message: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(io::stderr(), "att: {level}: {}", plain(message));
}

pub(crate) fn line(output: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(output, "{}", plain(text))
}

pub(crate) fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most - 3).filter(|_| text.chars().count() > most) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// A number with commas between thousands.
pub(crate) fn grouped(number: impl Into<i128>) -> String {
    let number: i128 = number.into();
    let digits = number.unsigned_abs().to_string();
    let groups: Vec<Cow<'_, str>> =
        digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if number < 0 { "-" } else { "" }, groups.join(","))
}

/// `1 wave`, `2 waves`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let plural = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { plural })
}

/// `part` as a fraction of `whole`, or 0 if that is nothing.
pub(crate) fn share(part: impl Into<i128>, whole: impl Into<i128>) -> f64 {
    let (part, whole): (i128, i128) = (part.into(), whole.into());
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// The address in hexadecimal, after the code object's id if that is not the kernel's own.
pub(crate) fn address(pc: Pc, entry: Pc) -> String {
    match pc.code_object == entry.code_object {
        true => format!("{:x}", pc.address),
        false => format!("{}:{:x}", pc.code_object, pc.address),
    }
}

/// A number with one decimal and commas between thousands, or `unknown`.
pub(crate) fn decimal(number: impl Into<Option<f64>>) -> String {
    let Some(tenths) = number.into().map(|number| (number * 10.0).round() as i128) else {
        return "unknown".to_owned();
    };
    format!(
        "{}{}.{}",
        if tenths < 0 { "-" } else { "" },
        grouped(tenths.abs() / 10),
        tenths.abs() % 10
    )
}

/// A bar of `share` times `width` characters.
pub(crate) fn bar(share: f64, width: usize) -> String {
    "#".repeat((share.clamp(0.0, 1.0) * width as f64).round() as usize)
}

/// `file:line`, without the file's folder.
pub(crate) fn short_source(frame: &SourceFrame) -> String {
    let name = frame.file.rsplit(['/', '\\']).next().unwrap_or_default();
    // Compilers give line 0 to code that they cannot trace to one line.
    if frame.line == 0 { format!("{name}:?") } else { format!("{name}:{}", frame.line) }
}

/// `inner.h:3 in outer.cpp:12`
pub(crate) fn inline_chain(frames: &[SourceFrame]) -> String {
    Vec::from_iter(frames.iter().map(short_source)).join(" in ")
}

/// An inline stack, innermost first.
pub(crate) fn source_json(frames: &[SourceFrame]) -> Value {
    let describe = |frame: &SourceFrame| json!({ "file": frame.file, "line": frame.line, "column": frame.column, "function": frame.function });
    frames.iter().map(describe).collect()
}

/// The fields that every command gives an instruction.
pub(crate) fn instruction_json(code: &Code, pc: Pc) -> Value {
    json!({
        "code_object": pc.code_object,
        "address": pc.address,
        "instruction": code.text(pc).map(|(text, _)| text),
        "source": source_json(&code.source(pc)),
    })
}

/// Columns that line up. A heading that ends in a space marks a column of text.
pub(crate) struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn new(headings: &[&str]) -> Self {
        Self { rows: vec![headings.iter().map(|&heading| heading.to_owned()).collect()] }
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Prints nothing if it has no rows, and leaves out columns that are blank.
    pub(crate) fn print(&self, output: &mut dyn Write) -> io::Result<()> {
        let width = |row: &Vec<String>, column: usize| {
            row.get(column).map_or(0, |cell| cell.trim_end().chars().count())
        };
        let widest = |column| {
            self.rows[1..].iter().map(|row| width(row, column)).max().filter(|&most| most > 0)
        };
        let widths: Vec<Option<usize>> = (0..self.rows[0].len())
            .map(|column| widest(column).map(|most| most.max(width(&self.rows[0], column))))
            .collect();
        for row in self.rows.iter().filter(|_| self.rows.len() > 1) {
            let mut text = String::new();
            for ((cell, heading), width) in row.iter().zip(&self.rows[0]).zip(&widths) {
                let (cell, Some(width)) = (cell.trim_end(), *width) else { continue };
                let padding = " ".repeat(width - cell.chars().count());
                text.extend(if heading.ends_with(' ') {
                    ["  ", cell, &padding]
                } else {
                    ["  ", &padding, cell]
                });
            }
            line(output, text.trim_end())?;
        }
        Ok(())
    }
}

/// Adds the fields of `more` to `object`.
pub(crate) fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(fields), Value::Object(more)) = (object, more) {
        fields.extend(more);
    }
}

/// Prints an object of the schema's number and `fields`.
pub(crate) fn print_json(output: &mut dyn Write, fields: Value) -> io::Result<()> {
    let mut object = json!({ "schema": SCHEMA });
    extend(&mut object, fields);
    serde_json::to_writer_pretty(&mut *output, &object)?;
    writeln!(output)
}

/// Prints an object of the schema's number and arrays that are too long to be held as JSON.
pub(crate) fn print_json_arrays(
    output: &mut dyn Write,
    arrays: &mut [(&str, &mut dyn Iterator<Item = Value>)],
) -> io::Result<()> {
    write!(output, "{{\"schema\":{SCHEMA}")?;
    for (name, elements) in arrays {
        write!(output, ",\n\"{name}\":[")?;
        for (index, element) in elements.enumerate() {
            write!(output, "{}\n{element}", if index == 0 { "" } else { "," })?;
        }
        write!(output, "]")?;
    }
    writeln!(output, "}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_names() {
        assert_eq!([grouped(0), grouped(-1234), grouped(734_792)], ["0", "-1,234", "734,792"]);
        assert_eq!(shorten("äbcdefg", 6), "äbc...");
        assert_eq!(plain("a\x1b[2J\u{202e}"), "a\u{fffd}[2J\u{fffd}");
    }
}
