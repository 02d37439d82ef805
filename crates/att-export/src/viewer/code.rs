//! `code.json`, and the copies of source files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Component, Path};
use std::sync::Arc;

use att_analysis::Sums;
use att_analysis::markers::{FunctionMap, MarkerKind};
use att_stream::{Code, FunctionExtent, Pc};
use serde_json::{Value, json};

use super::spool::{List, write_object};
use super::{SourceReader, VERSION};
use crate::listing::{function_rows, label_source, source_text};

const MAX_SOURCE_FILES: usize = 4096;

/// The rows of the listing. A function is numbered when it is first entered.
#[derive(Debug, Default)]
pub(super) struct CodeRows {
    /// Each with whether it is a label.
    rows: Vec<(Pc, bool)>,
    lines: HashMap<Pc, u32>,
    functions: HashSet<Pc>,
    pub(super) maps: BTreeMap<u64, Arc<FunctionMap>>,
}

impl CodeRows {
    pub(super) fn line(&mut self, pc: Pc, code: &Code) -> u32 {
        if let Some(FunctionExtent { start, .. }) =
            code.function_extent(pc).filter(|_| pc.code_object != 0)
            && self.functions.insert(start)
        {
            self.rows.push((start, true));
            function_rows(code, pc).into_iter().for_each(|pc| _ = self.number(pc));
        }
        self.number(pc)
    }

    fn number(&mut self, pc: Pc) -> u32 {
        // Line 0 stands for instructions that could not be placed.
        if self.rows.is_empty() {
            self.rows.push((Pc::NULL, true));
        }
        *self.lines.entry(pc).or_insert_with(|| {
            self.rows.push((pc, false));
            self.rows.len() as u32 - 1
        })
    }

    /// Returns the source files that the rows name, each with its first instruction.
    pub(super) fn write(
        &self,
        totals: &BTreeMap<Pc, Sums>,
        code: &Code,
        folder: &Path,
    ) -> io::Result<BTreeMap<String, Pc>> {
        let mut rows = List::default();
        let mut files = BTreeMap::new();
        for (line, &(pc, is_label)) in self.rows.iter().enumerate() {
            let (text, source, sums) = match code.function_extent(pc).filter(|_| is_label) {
                Some(function) => {
                    (format!("; {}", function.name), label_source(&function).to_owned(), None)
                }
                None if is_label => ("; _unplaced".to_owned(), String::new(), None),
                None => {
                    for frame in code.source(pc) {
                        files.entry(frame.file).or_insert(pc);
                    }
                    (code.text(pc).unwrap_or_default().0, source_text(code, pc), totals.get(&pc))
                }
            };
            let Sums { hits, latency, stall, idle, .. } = sums.copied().unwrap_or_default();
            serde_json::to_writer(
                rows.next(),
                &(text, 0, line, source, pc.code_object, pc.address, hits, latency, stall, idle),
            )?;
            rows.bound(folder)?;
        }
        let header = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle";
        let mut fields = json!({ "header": header, "version": VERSION });
        self.describe_markers(&mut fields);
        write_object(&folder.join("code.json"), &fields, [("code", "[]", rows)])?;
        Ok(files)
    }

    fn describe_markers(&self, fields: &mut Value) {
        let mut names = Vec::new();
        let mut layouts = Vec::new();
        let mut payloads = Vec::new();
        for (id, map) in &self.maps {
            layouts.extend(map.packed_clock().map(|(bits, shift)| json!([id, bits, shift])));
            for name in map.names() {
                let letter = match name.kind {
                    MarkerKind::Function => "F",
                    MarkerKind::User => "U",
                    MarkerKind::Kernel => "K",
                    _ => "P",
                };
                names.push(json!([id, name.id, letter, name.name, name.location, 0]));
                payloads.extend(
                    (name.payload_words > 0).then(|| json!([id, name.id, name.payload_words])),
                );
            }
        }
        for (key, rows) in [
            ("sqtt_funcmap", names),
            ("sqtt_funcmap_layout", layouts),
            ("sqtt_funcmap_payloads", payloads),
        ] {
            if !rows.is_empty() {
                fields[key] = rows.into();
            }
        }
    }
}

pub(super) fn copy_sources(
    files: &BTreeMap<String, Pc>,
    read_source: &SourceReader,
    folder: &Path,
) -> io::Result<()> {
    let mut tree = Value::Null;
    let found =
        files.iter().filter_map(|(path, &pc)| Some((Path::new(path), read_source.0(path, pc)?)));
    for (number, (path, bytes)) in found.take(MAX_SOURCE_FILES).enumerate() {
        let name = format!("source_{number}_{}", path.file_name().unwrap_or_default().display());
        File::create_new(folder.join(&name))?.write_all(&bytes)?;
        let mut node = &mut tree;
        for component in path.components() {
            let key = if component == Component::RootDir {
                "/".into()
            } else {
                component.as_os_str().to_string_lossy()
            };
            *node = if node.is_object() { node.take() } else { json!({}) };
            node = &mut node[&*key];
        }
        *node = name.into();
    }
    if tree.is_null() { Ok(()) } else { write_object(&folder.join("snapshots.json"), &tree, []) }
}
