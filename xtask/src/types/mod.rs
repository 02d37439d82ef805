//! Generates all that follows from the JSON schemas: the Python classes, the page's types, what `att schema` prints,
//! and the reference in the manual.

mod javascript;
mod python;
mod reference;
mod shape;

use anyhow::Result;

use crate::Freshness;

pub(crate) fn update(freshness: Freshness) -> Result<()> {
    let mut schemas = att_query::schemas();
    shape::remove_links(&mut schemas);
    freshness.write(
        "crates/att-cli/schemas.json",
        reference::schemas_by_command(&schemas)?.as_bytes(),
    )?;
    freshness.write("docs/json.md", reference::page(&schemas)?.as_bytes())?;
    let reports = python::module(&schemas)?;
    freshness
        .write("crates/att-python/python/att_decoder/reports/_generated.py", reports.as_bytes())?;
    let mut page_schemas = att_viewer::schemas();
    shape::remove_links(&mut page_schemas);
    let page = javascript::module(&page_schemas)?;
    freshness.write("crates/att-viewer/web/types.js", page.as_bytes())
}
