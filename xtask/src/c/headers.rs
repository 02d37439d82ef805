//! Generating the C headers with cbindgen, as each crate's `cbindgen.toml` says.

use std::path::Path;

use anyhow::{Error, Result};
use cbindgen::{Builder, Config, ItemType};

use super::LIBRARIES;
use crate::{Freshness, root};

/// Programs include AMD's types and functions from separate headers, so there are two runs.
pub(crate) fn update(freshness: Freshness) -> Result<()> {
    for library in &LIBRARIES {
        let folder = root().join("crates").join(library.package);
        let config = Config::from_file(folder.join("cbindgen.toml")).map_err(Error::msg)?;

        let mut types = config.clone();
        types.export.item_types =
            vec![ItemType::Enums, ItemType::Structs, ItemType::Unions, ItemType::Typedefs];
        // No function names the records, which reach C through a `void*`.
        types.export.include = config.export.rename.keys().cloned().collect();
        types.export.include.sort();
        let path = format!(
            "crates/{}/include/{}/{}",
            library.package, library.headers, library.types_header
        );
        freshness.write(&path, &generate(&folder, types)?)?;

        let mut functions = config;
        functions.export.item_types = vec![ItemType::Functions];
        functions.sys_includes.clear();
        functions.includes = vec![library.types_header.to_owned()];
        functions.after_includes = None;
        functions.trailer = None;
        let path = format!(
            "crates/{}/include/{}/{}",
            library.package, library.headers, library.functions_header
        );
        freshness.write(&path, &generate(&folder, functions)?)?;
    }
    Ok(())
}

fn generate(folder: &Path, config: Config) -> Result<Vec<u8>> {
    let builder = Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate()?.write(&mut header);
    Ok(header)
}
