//! The schema of each command's JSON, and the page of the manual that describes them all.

use std::fmt::Write;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::shape::{Definitions, Shape, description};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";
const REFERENCE_PREFIX: &str = "#/$defs/";

/// Only Python and Rust can ask for this report.
const WITHOUT_COMMAND: &str = "Dispatches";

const INTRODUCTION: &str = "\
# The JSON of the commands

<!-- `cargo xtask types` writes this page from the schemas. -->

This page lists the fields that each command prints with `--format json`. `att schema COMMAND` prints the same as a
JSON Schema. Cycles are those of the shader clock, a share is a fraction from 0 to 1, and `null` means unknown.
[Metrics](metrics.md) says how each figure is worked out.

With `--limit N`, each long list keeps the N elements that matter most. An object whose lists have lost any then has
one more field, `left_out`, with the name of each such list and how many it has lost.
";

/// The name of each command, and the schema of its report without the definitions.
fn commands(schemas: &Value) -> Result<Vec<(String, &Value)>> {
    let reports = schemas["reports"].as_object().context("there are no reports")?;
    let of_commands = reports.iter().filter(|(name, _)| *name != WITHOUT_COMMAND);
    let command = |name: &str| name.to_lowercase().replace("disassembly", "disasm");
    Ok(of_commands.map(|(name, schema)| (command(name), schema)).collect())
}

/// Adds the definitions that `schema` refers to, directly or not, to `used`.
fn gather(schema: &Value, definitions: &Value, used: &mut Map<String, Value>) {
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.strip_prefix(REFERENCE_PREFIX))
        && used.insert(name.to_owned(), definitions[name].clone()).is_none()
    {
        gather(&definitions[name], definitions, used);
    }
    let elements = schema.as_array().into_iter().flatten();
    let fields = schema.as_object().into_iter().flat_map(Map::values);
    elements.chain(fields).for_each(|part| gather(part, definitions, used));
}

/// One object with a whole schema for each command, a line each.
pub(super) fn schemas_by_command(schemas: &Value) -> Result<String> {
    let mut lines = Vec::new();
    for (command, report) in commands(schemas)? {
        let mut used = Map::new();
        gather(report, &schemas["$defs"], &mut used);
        let mut schema = report.clone();
        schema["$schema"] = DIALECT.into();
        schema["title"] = format!("att {command} --format json").into();
        schema["properties"]["left_out"] = json!({
            "description": "Only with --limit, here and in any object within: how many elements each list has lost.",
            "type": "object",
            "additionalProperties": { "type": "integer" },
        });
        schema["$defs"] = used.into();
        lines.push(format!("\"{command}\":{schema}"));
    }
    Ok(format!("{{\n{}\n}}\n", lines.join(",\n")))
}

pub(super) fn page(schemas: &Value) -> Result<String> {
    let definitions = Definitions(&schemas["$defs"]);
    let mut text = format!("{INTRODUCTION}\n## Commands\n");
    let mut used = Map::new();
    for (command, report) in commands(schemas)? {
        gather(report, definitions.0, &mut used);
        writeln!(text, "\n### att {command}\n\n{}", fields(definitions, report)?)?;
    }
    text += "\n## Parts\n";
    used.sort_keys();
    for (name, definition) in &used {
        let shape = definitions.shape(&json!({ "$ref": format!("{REFERENCE_PREFIX}{name}") }))?;
        if shape == Shape::Record(name.clone()) {
            let introduction = in_json_terms(&description(definition));
            writeln!(
                text,
                "\n### {name}\n\n{introduction}\n\n{}",
                fields(definitions, definition)?
            )?;
        }
    }
    Ok(text)
}

fn fields(definitions: Definitions<'_>, record: &Value) -> Result<String> {
    let mut lines = Vec::new();
    for property in definitions.properties(record)? {
        let presence = if property.is_optional { ", not always there" } else { "" };
        let meaning = in_json_terms(&property.description);
        let line =
            format!("- `{}` ({}{presence}). {meaning}", property.name, in_words(&property.shape));
        lines.push(line.trim_end().to_owned());
    }
    Ok(lines.join("\n"))
}

/// The descriptions are those of the Rust types.
fn in_json_terms(description: &str) -> String {
    description.replace("`None`", "`null`")
}

fn in_words(shape: &Shape) -> String {
    let all = |shapes: &[Shape]| Vec::from_iter(shapes.iter().map(in_words));
    match shape {
        Shape::Null => "null".to_owned(),
        Shape::Flag => "boolean".to_owned(),
        Shape::Integer => "integer".to_owned(),
        Shape::Float => "number".to_owned(),
        Shape::Text => "string".to_owned(),
        Shape::List(item) => format!("list of {}", in_words(item)),
        Shape::Tuple(parts) => format!("list of {}", all(parts).join(", ")),
        Shape::Map(value) => format!("object of {}", in_words(value)),
        Shape::Record(name) => format!("[{name}](#{})", name.to_lowercase()),
        Shape::Union(choices) => all(choices).join(" or "),
    }
}
