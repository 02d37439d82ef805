//! The page's types, as JSDoc.

use std::fmt::Write;

use anyhow::{Context, Result};
use serde_json::Value;

use super::shape::{Definitions, Shape, description};

const HEADER: &str =
    "// What the library sends. `cargo xtask types` writes this file from the JSON schemas.\n";

pub(super) fn module(schema: &Value) -> Result<String> {
    let definitions = Definitions(&schema["$defs"]);
    let mut text = HEADER.to_owned();
    for (name, definition) in definitions.0.as_object().context("the schema has no definitions")? {
        let shape = definitions.shape(&serde_json::json!({ "$ref": format!("#/$defs/{name}") }))?;
        writeln!(text, "\n/**\n{}", format!(" * {}", description(definition)).trim_end())?;
        if shape != Shape::Record(name.clone()) {
            writeln!(text, " * @typedef {{{}}} {name}\n */", annotation(&shape))?;
            continue;
        }
        writeln!(text, " * @typedef {{object}} {name}")?;
        for property in definitions.properties(definition)? {
            let name =
                if property.is_optional { format!("[{}]", property.name) } else { property.name };
            let line = format!(
                " * @property {{{}}} {name} {}",
                annotation(&property.shape),
                property.description
            );
            writeln!(text, "{}", line.trim_end())?;
        }
        writeln!(text, " */")?;
    }
    Ok(text + "\nexport {};\n")
}

fn annotation(shape: &Shape) -> String {
    match shape {
        Shape::Null => "null".to_owned(),
        Shape::Flag => "boolean".to_owned(),
        Shape::Integer | Shape::Float => "number".to_owned(),
        Shape::Text => "string".to_owned(),
        Shape::List(item) => format!("Array<{}>", annotation(item)),
        Shape::Tuple(parts) => {
            format!("[{}]", Vec::from_iter(parts.iter().map(annotation)).join(", "))
        }
        Shape::Map(value) => format!("Record<string, {}>", annotation(value)),
        Shape::Record(name) => name.clone(),
        Shape::Union(choices) => Vec::from_iter(choices.iter().map(annotation)).join(" | "),
    }
}
