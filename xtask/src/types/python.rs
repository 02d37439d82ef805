//! The classes of `att_decoder.reports`.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result};
use serde_json::Value;

use super::shape::{Definitions, Property, Shape, description};

/// A record that has all the fields of one of these inherits from it.
const BASES: [&str; 2] = ["DispatchInfo", "Location"];

const HEADER: &str = r#""""The types of the reports. `cargo xtask types` writes this file from their JSON schemas."""

from collections.abc import Callable, Iterator
from typing import Any

from ._record import Record, Row
"#;

/// It needs `Health`, and the reports need it.
const REPORT_CLASS: &str = r#"

class Report(Record):
    """What a command prints with `--format json`."""

    _health: Health
    _text: Callable[[], str | None] | None

    def __init__(self, data: dict[str, Any], health: Health, text: Callable[[], str | None] | None = None) -> None:
        super().__init__(data)
        self.__dict__["_health"] = health
        self.__dict__["_text"] = text

    def __str__(self) -> str:
        """The command's text. A report that has been pickled no longer has its capture, and gives its `repr`."""
        text = None if self._text is None else self._text()
        return text.rstrip("\n") if text else repr(self)

    @property
    def health(self) -> Health:
        """What the command prints on standard error. It is no part of `to_dict`."""
        return self._health

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self._data, self._health))
"#;

/// The list of dispatches is also a sequence of them.
const DISPATCHES_METHODS: &str = "
    def __iter__(self) -> Iterator[DispatchEntry]:
        return iter(self.dispatches)

    def __len__(self) -> int:
        return len(self.dispatches)

    def __getitem__(self, index: int) -> DispatchEntry:
        return self.dispatches[index]
";

struct Module<'a> {
    definitions: Definitions<'a>,
    text: String,
    classes: BTreeSet<String>,
}

pub(super) fn module(schema: &Value) -> Result<String> {
    let text = HEADER.to_owned();
    let mut module =
        Module { definitions: Definitions(&schema["$defs"]), text, classes: BTreeSet::new() };
    for name in BASES.into_iter().chain(["Health"]) {
        module.define_record(name)?;
    }
    module.text += REPORT_CLASS;
    module.classes.insert("Report".to_owned());
    for (name, report) in schema["reports"].as_object().context("the schema has no reports")? {
        let properties = module.definitions.properties(report)?;
        module.define(
            name,
            "Report",
            &format!("The answer to `{}`.", name.to_lowercase()),
            &properties,
        )?;
    }
    let names: String = module.classes.iter().map(|name| format!("    \"{name}\",\n")).collect();
    Ok(format!("{}\n\n__all__ = [\n{names}]\n", module.text))
}

impl Module<'_> {
    fn define_record(&mut self, name: &str) -> Result<()> {
        if self.classes.contains(name) {
            return Ok(());
        }
        let definition = &self.definitions.0[name];
        let mut properties =
            self.definitions.properties(definition).with_context(|| format!("in {name}"))?;
        let mut base = "Row";
        for candidate in BASES.into_iter().filter(|&candidate| candidate != name) {
            let inherited = self.definitions.properties(&self.definitions.0[candidate])?;
            let is_among = |one: &Property, all: &[Property]| {
                all.iter().any(|other| {
                    other.name == one.name && annotation_of(other) == annotation_of(one)
                })
            };
            if !inherited.is_empty() && inherited.iter().all(|one| is_among(one, &properties)) {
                base = candidate;
                properties.retain(|one| !is_among(one, &inherited));
            }
        }
        self.define(name, base, &description(definition), &properties)
    }

    /// Writes a class, after those that its fields mention.
    fn define(
        &mut self,
        name: &str,
        base: &str,
        summary: &str,
        properties: &[Property],
    ) -> Result<()> {
        self.classes.insert(name.to_owned());
        for record in properties.iter().flat_map(|property| property.shape.records()) {
            self.define_record(record)?;
        }
        writeln!(self.text, "\n\nclass {name}({base}):\n    \"\"\"{summary}\"\"\"\n")?;
        for property in properties {
            writeln!(self.text, "    {}: {}", property.name, annotation_of(property))?;
            if !property.description.is_empty() {
                writeln!(self.text, "    \"\"\"{}\"\"\"", property.description)?;
            }
        }
        if name == "Dispatches" {
            self.text += DISPATCHES_METHODS;
        }
        Ok(())
    }
}

/// A field that the JSON leaves out reads as `None`.
fn annotation_of(property: &Property) -> String {
    let absence = property.is_optional.then_some(Shape::Null);
    annotation(&Shape::any_of([property.shape.clone()].into_iter().chain(absence)))
}

fn annotation(shape: &Shape) -> String {
    match shape {
        Shape::Null => "None".to_owned(),
        Shape::Flag => "bool".to_owned(),
        Shape::Integer => "int".to_owned(),
        Shape::Float => "float".to_owned(),
        Shape::Text => "str".to_owned(),
        Shape::List(item) => format!("list[{}]", annotation(item)),
        Shape::Tuple(parts) => {
            format!("list[{}]", annotation(&Shape::any_of(parts.iter().cloned())))
        }
        Shape::Map(value) => format!("dict[str, {}]", annotation(value)),
        Shape::Record(name) => name.clone(),
        Shape::Union(choices) => Vec::from_iter(choices.iter().map(annotation)).join(" | "),
    }
}
