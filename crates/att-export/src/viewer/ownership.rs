//! Telling a folder that we wrote from one that holds someone else's files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// How our `filenames.json` begins. rocprofv3 sorts its fields by name.
const SIGNATURE: &[u8] = br#"{"version":"3.1.0","gfxip":"#;

/// The names of our JSON files, without their digits.
const NAMES: &[&str] = &[
    "code.json",
    "filenames.json",
    "occupancy.json",
    "other_simd_se_.json",
    "realtime.json",
    "se_perfcounter.json",
    "se_sm_sl_wv.json",
    "shaderdata__.json",
    "snapshots.json",
    "wstates.json",
];

/// Whether `folder` is what a [`ViewerFolder`](crate::ViewerFolder) left, with nothing added.
///
/// # Errors
///
/// Fails if it cannot be listed.
pub fn is_viewer_export(folder: &Path) -> io::Result<bool> {
    let mut start = [0; SIGNATURE.len()];
    let read =
        File::open(folder.join("filenames.json")).and_then(|mut file| file.read_exact(&mut start));
    if read.is_err() || start != SIGNATURE {
        return Ok(false);
    }
    let snapshots = fs::read_to_string(folder.join("snapshots.json")).unwrap_or_default();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_json = NAMES.contains(&&*name.replace(|c: char| c.is_ascii_digit(), ""));
        let is_source =
            name.starts_with("source_") && snapshots.contains(&serde_json::to_string(&name)?);
        if !entry.file_type()?.is_file() || !(is_json || is_source) {
            return Ok(false);
        }
    }
    Ok(true)
}
