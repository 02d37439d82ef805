//! A folder for a capture, which no earlier one is in.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;

/// rocprofv3 replaces names such as `%pid%` and `{pid}` in its folder, which could lead it into another.
const PLACEHOLDER_SIGNS: [char; 2] = ['%', '{'];

/// The first of `STEM-1`, `STEM-2` and so on that does not exist.
pub fn next_folder(stem: &Path) -> PathBuf {
    // This drops a separator at the end, after which the number would name a folder within.
    let stem: PathBuf = stem.components().collect();
    let numbered = |number: u32| {
        let mut name = stem.clone().into_os_string();
        name.push(format!("-{number}"));
        PathBuf::from(name)
    };
    (1..).map(numbered).find(|folder| folder.symlink_metadata().is_err()).unwrap_or(stem)
}

/// Makes `folder`, or takes it if it is there and has no file.
///
/// # Errors
///
/// Fails if it holds any file, or cannot be made.
pub fn claim_folder(folder: &Path) -> Result<(), Error> {
    let absolute = std::path::absolute(folder).map_err(Error::at(folder))?;
    if absolute.to_string_lossy().contains(PLACEHOLDER_SIGNS) {
        let reason =
            "rocprofv3 gives % and { a meaning of their own; choose another folder with --output";
        return Err(Error::Refused(format!("{}: {reason}", absolute.display())));
    }
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    // A run that failed can leave empty folders.
    let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
    if entries.any(|entry| !entry.is_ok_and(|entry| entry.file_type().is_dir())) {
        let reason =
            "is not empty, and no capture is ever overwritten; choose another with --output";
        return Err(Error::Refused(format!("{} {reason}", folder.display())));
    }
    Ok(())
}
