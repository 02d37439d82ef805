//! Generates the Python classes of the reports, and the page's types, from their JSON schemas.

mod javascript;
mod python;
mod shape;

use anyhow::Result;

use crate::Freshness;

pub(crate) fn update(freshness: Freshness) -> Result<()> {
    let reports = python::module(&att_query::schemas())?;
    freshness
        .write("crates/att-python/python/att_decoder/reports/_generated.py", reports.as_bytes())?;
    let page = javascript::module(&att_viewer::schemas())?;
    freshness.write("crates/att-viewer/web/types.js", page.as_bytes())
}
