//! The `code.json` of a viewer's folder.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use att_stream::{Error, ListedInstruction, Pc};
use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::Value;

use super::ParsedListing;
use crate::json::syntax_error;

/// What tells the writers of such a file apart.
#[derive(Deserialize)]
struct Kind {
    version: Option<IgnoredAny>,
    header: Option<Value>,
}

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    code: Option<Vec<CodeRow<'a>>>,
}

/// The first six columns. The others are totals.
struct CodeRow<'a> {
    text: Cow<'a, str>,
    line: i64,
    source: Cow<'a, str>,
    pc: Pc,
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct JsonText<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for CodeRow<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Columns;
        impl<'de> Visitor<'de> for Columns {
            type Value = CodeRow<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(
                    "a row with text, a number, a line, a source, a code object and an address",
                )
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<CodeRow<'de>, A::Error> {
                let short = || de::Error::invalid_length(0, &self);
                let JsonText(text) = row.next_element()?.ok_or_else(short)?;
                row.next_element::<IgnoredAny>()?;
                let line = row.next_element()?.ok_or_else(short)?;
                let source: Option<JsonText<'de>> = row.next_element()?.ok_or_else(short)?;
                let code_object = row.next_element()?.ok_or_else(short)?;
                let address = row.next_element()?.ok_or_else(short)?;
                while row.next_element::<IgnoredAny>()?.is_some() {}
                let source = source.map(|JsonText(source)| source).unwrap_or_default();
                Ok(CodeRow { text, line, source, pc: Pc::new(code_object, address) })
            }
        }
        deserializer.deserialize_seq(Columns)
    }
}

/// How the other files of a viewer's folder refer to its code.
#[derive(Debug, Default)]
pub(crate) struct Numbering {
    /// Each instruction's line number and place.
    pub(crate) lines: Vec<(i64, Pc)>,
    /// The first instruction of each function, by its mangled name.
    pub(crate) functions: HashMap<String, Pc>,
}

pub(crate) fn rocprofv2() -> Error {
    Error::unusable(
        "it was written by rocprofv2, whose listing has no addresses and whose folders are not read",
        "give its .att files and _kernel.txt, or capture again with `rocprofv3 --att`",
        None,
    )
}

pub(crate) fn pc_sampling() -> Error {
    Error::unusable(
        "it is from PC sampling, which is no thread trace",
        "capture with `rocprofv3 --att`",
        None,
    )
}

pub(crate) fn parse(text: &str) -> Result<(ParsedListing, Numbering), Error> {
    let failed = |error: serde_json::Error| syntax_error(&error, Some(text.as_bytes()));
    let kind: Kind = serde_json::from_str(text).map_err(failed)?;
    if kind.header.is_some_and(|header| header.is_array()) {
        return Err(pc_sampling());
    }
    let file: Result<File<'_>, _> = serde_json::from_str(text);
    if kind.version.is_none() {
        let has_code = file.map_or(true, |file| file.code.is_some());
        let other = || {
            Error::unusable(
                "it is JSON, but lists no code",
                "give the code.json of a viewer's folder",
                None,
            )
        };
        return Err(if has_code { rocprofv2() } else { other() });
    }
    let mut parsed = ParsedListing::new(true);
    let mut numbering = Numbering::default();
    for CodeRow { text, line, source, pc } in file.map_err(failed)?.code.unwrap_or_default() {
        if parsed.add(ListedInstruction { pc, text: &text, size: None, source: &source }) {
            numbering.lines.push((line, pc));
        } else if let Some(name) = text.strip_prefix("; ").filter(|_| !pc.is_null()) {
            numbering.functions.entry(name.to_owned()).or_insert(pc);
        }
    }
    Ok((parsed, numbering))
}
