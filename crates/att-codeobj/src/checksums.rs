//! The MD5 sums that a DWARF 5 line table records for its source files.

use std::collections::HashMap;

use gimli::Reader;

/// Line tables can be shared between units, so the size of the file does not bound the entries.
const MAX_ENTRIES: usize = 1 << 16;
const MAX_PATH_BYTES: usize = 1 << 10;

/// What an assembler writes for a file whose sum it was not given.
const NO_SUM: [u8; 16] = [0; 16];

/// The sum of each file, by the [`key`] of its path. `None` marks a file on which two units disagree.
#[derive(Default)]
pub(crate) struct Checksums(HashMap<String, Option<[u8; 16]>>);

impl Checksums {
    /// A damaged table gives the sums that came before the damage.
    pub(crate) fn read<R: Reader>(dwarf: &gimli::Dwarf<R>) -> Self {
        let mut checksums = Self::default();
        // The damage is reported when a line is looked up in that table.
        let _ = checksums.add_units(dwarf);
        checksums
    }

    pub(crate) fn get(&self, path: &str) -> Option<[u8; 16]> {
        self.0.get(&key(path)).copied().flatten()
    }

    fn add_units<R: Reader>(&mut self, dwarf: &gimli::Dwarf<R>) -> gimli::Result<()> {
        let mut room = MAX_ENTRIES;
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let Some(program) = &unit.line_program else { continue };
            let table = program.header();
            for file in table.file_names() {
                if room == 0 {
                    return Ok(());
                }
                room -= 1;
                if !table.file_has_md5() || *file.md5() == NO_SUM {
                    continue;
                }
                let path = path_of(unit.unit_ref(dwarf), table, file)?;
                if path.len() <= MAX_PATH_BYTES {
                    self.add(key(&path), *file.md5());
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, key: String, sum: [u8; 16]) {
        let known = self.0.entry(key).or_insert(Some(sum));
        if *known != Some(sum) {
            *known = None;
        }
    }
}

/// The compiler's working folder, the file's folder and its name. Each is relative to those before it,
/// unless it is absolute.
fn path_of<R: Reader>(
    unit: gimli::UnitRef<'_, R>,
    table: &gimli::LineProgramHeader<R>,
    file: &gimli::FileEntry<R>,
) -> gimli::Result<String> {
    let mut pieces = Vec::from_iter(unit.comp_dir.clone());
    // Folder 0 is the working folder once more.
    if file.directory_index() != 0
        && let Some(folder) = file.directory(table)
    {
        pieces.push(unit.attr_string(folder)?);
    }
    pieces.push(unit.attr_string(file.path_name())?);

    let mut path = String::new();
    for piece in pieces {
        let piece = piece.to_string_lossy()?;
        let has_drive = matches!(piece.get(1..3), Some(":/" | ":\\"));
        if has_drive || piece.starts_with(['/', '\\']) {
            path.clear();
        }
        path.push('/');
        path.push_str(&piece);
    }
    Ok(path)
}

/// A path without the differences in how its parts were joined.
fn key(path: &str) -> String {
    let parts = path.split(['/', '\\']).filter(|part| !part.is_empty());
    Vec::from_iter(parts).join("/")
}
