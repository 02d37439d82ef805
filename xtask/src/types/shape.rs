//! What a JSON schema says, in the few terms that the generated types need.

use anyhow::{Context, Result, bail};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Null,
    Flag,
    Integer,
    Float,
    Text,
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    /// An object whose keys are data.
    Map(Box<Shape>),
    /// One of the schema's definitions that has fields.
    Record(String),
    /// Any of these. `Null` comes last.
    Union(Vec<Shape>),
}

#[derive(Clone, Debug)]
pub(super) struct Property {
    pub(super) name: String,
    pub(super) shape: Shape,
    /// Whether the JSON can leave it out.
    pub(super) is_optional: bool,
    pub(super) description: String,
}

/// The `$defs` of a schema.
#[derive(Clone, Copy)]
pub(super) struct Definitions<'a>(pub(super) &'a Value);

impl Shape {
    pub(super) fn any_of(shapes: impl IntoIterator<Item = Self>) -> Self {
        let mut distinct = Vec::new();
        for shape in shapes {
            let choices = match shape {
                Self::Union(choices) => choices,
                other => vec![other],
            };
            for choice in choices {
                if !distinct.contains(&choice) {
                    distinct.push(choice);
                }
            }
        }
        distinct.sort_by_key(|shape| *shape == Self::Null);
        if distinct.len() == 1 { distinct.remove(0) } else { Self::Union(distinct) }
    }

    /// The names of the records that it mentions.
    pub(super) fn records(&self) -> Vec<&str> {
        match self {
            Self::Record(name) => vec![name],
            Self::List(inner) | Self::Map(inner) => inner.records(),
            Self::Tuple(parts) | Self::Union(parts) => {
                parts.iter().flat_map(Self::records).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Its first paragraph on one line.
pub(super) fn description(schema: &Value) -> String {
    let text = schema["description"].as_str().unwrap_or_default();
    text.split("\n\n").next().unwrap_or_default().replace('\n', " ")
}

/// Turns rustdoc's links in all the descriptions within `schema` into plain text.
pub(super) fn remove_links(schema: &mut Value) {
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = without_links(text);
    }
    match schema {
        Value::Array(elements) => elements.iter_mut().for_each(remove_links),
        Value::Object(fields) => fields.values_mut().for_each(remove_links),
        _ => {}
    }
}

fn without_links(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, link)) = text.split_once("](") {
        plain += before;
        text = link.split_once(')').map_or("", |(_, after)| after);
    }
    (plain + text).replace(['[', ']'], "")
}

fn choices(schema: &Value) -> Option<&Vec<Value>> {
    schema["oneOf"].as_array().or(schema["anyOf"].as_array())
}

fn referenced(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

impl Definitions<'_> {
    pub(super) fn shape(self, schema: &Value) -> Result<Shape> {
        if let Some(name) = referenced(schema) {
            let definition = &self.0[name];
            return if self.has_fields(definition) {
                Ok(Shape::Record(name.to_owned()))
            } else {
                self.shape(definition)
            };
        }
        if let Some(choices) = choices(schema) {
            return Ok(Shape::any_of(self.shapes(choices)?));
        }
        let kinds =
            schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let of_kind = |kind: &Value| {
            Ok(match kind.as_str().with_context(|| format!("{schema} has no type"))? {
                "null" => Shape::Null,
                "boolean" => Shape::Flag,
                "integer" => Shape::Integer,
                "number" => Shape::Float,
                "string" => Shape::Text,
                "array" => self.array(schema)?,
                "object" => Shape::Map(self.shape(&schema["additionalProperties"])?.into()),
                other => bail!("{other} is no type of JSON"),
            })
        };
        Ok(Shape::any_of(kinds.iter().map(of_kind).collect::<Result<Vec<_>>>()?))
    }

    fn array(self, schema: &Value) -> Result<Shape> {
        if let Some(parts) = schema["prefixItems"].as_array() {
            return Ok(Shape::Tuple(self.shapes(parts)?));
        }
        let item = self.shape(&schema["items"])?;
        Ok(match schema["maxItems"].as_u64() {
            Some(length) => Shape::Tuple(vec![item; length as usize]),
            None => Shape::List(item.into()),
        })
    }

    fn shapes(self, schemas: &[Value]) -> Result<Vec<Shape>> {
        schemas.iter().map(|schema| self.shape(schema)).collect()
    }

    fn has_fields(self, schema: &Value) -> bool {
        schema["properties"].is_object()
            || referenced(schema).is_some_and(|name| self.has_fields(&self.0[name]))
            || choices(schema)
                .is_some_and(|choices| choices.iter().all(|choice| self.has_fields(choice)))
    }

    /// The fields of a record. One with variants has those of all, and each that some variant lacks is optional.
    pub(super) fn properties(self, schema: &Value) -> Result<Vec<Property>> {
        let mut properties = Vec::new();
        for (name, own) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|names| names.contains(&name.as_str().into()));
            let shape = self.shape(own).with_context(|| format!("in the field {name}"))?;
            properties.push(Property {
                name: name.clone(),
                shape,
                is_optional: !is_required,
                description: description(own),
            });
        }
        if let Some(name) = referenced(schema) {
            properties.extend(self.properties(&self.0[name])?);
        }
        let variants =
            choices(schema).into_iter().flatten().map(|variant| self.properties(variant));
        let variants = variants.collect::<Result<Vec<_>>>()?;
        for property in variants.iter().flatten() {
            if properties.iter().any(|known| known.name == property.name) {
                continue;
            }
            let alike = Vec::from_iter(
                variants.iter().flatten().filter(|other| other.name == property.name),
            );
            properties.push(Property {
                shape: Shape::any_of(alike.iter().map(|other| other.shape.clone())),
                is_optional: alike.len() < variants.len()
                    || alike.iter().any(|other| other.is_optional),
                ..property.clone()
            });
        }
        Ok(properties)
    }
}
