//! `filenames.json`: which files a viewer's folder should have.

use std::collections::BTreeMap;

use att_stream::Generation;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::rows::time;
use crate::provenance::ExportNote;
use crate::store::Folder;

/// A file's name, and the first and last time in it.
pub(super) type WaveSpan = (String, i64, i64);

/// rocprofv3 writes `null` for a map that is empty.
type Map<T> = Option<BTreeMap<u32, T>>;

/// A compute unit and, from gfx10 on, one of its SIMDs.
pub(super) type TracedUnit = (u8, Option<u8>);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct FolderIndex {
    pub(super) version: Option<IgnoredAny>,
    gfxip: Option<u8>,
    gfxv: Option<String>,
    /// Only our own export has these four.
    pub(super) note: ExportNote,
    generation: Option<String>,
    pub(super) target: Option<String>,
    traced_units: BTreeMap<u32, TracedUnit>,
    pub(super) pc_sampling: bool,
    /// By engine, SIMD, slot and instance.
    wave_filenames: Map<Map<Map<Map<WaveSpan>>>>,
    pub(super) other_simd_filenames: Map<Option<Vec<WaveSpan>>>,
    pub(super) shaderdata_filenames: Map<Option<Vec<WaveSpan>>>,
}

/// A wave's file, and what the index says of it.
#[derive(Clone, Debug)]
pub(super) struct WaveFile {
    /// `None` if the wave has no instruction records, and so no file.
    pub(super) name: Option<String>,
    pub(super) simd: u8,
    pub(super) slot: u8,
    pub(super) begin: i64,
    pub(super) end: i64,
}

impl FolderIndex {
    pub(super) fn generation(&self) -> Generation {
        let named =
            Generation::ALL.iter().find(|one| Some(one.name()) == self.generation.as_deref());
        let major = self.gfxip.unwrap_or(if self.gfxv.as_deref() == Some("navi") { 10 } else { 9 });
        let by_major = Generation::ALL.iter().find(|one| one.major() == major);
        named.or(by_major).copied().unwrap_or(Generation::Gfx12)
    }

    /// The waves of each engine, in order of launch.
    pub(super) fn waves(&self) -> BTreeMap<u32, Vec<WaveFile>> {
        let mut engines = BTreeMap::<u32, Vec<WaveFile>>::new();
        for (&engine, simds) in self.wave_filenames.iter().flatten() {
            let waves = engines.entry(engine).or_default();
            for (&simd, slots) in simds.iter().flatten() {
                for (&slot, files) in slots.iter().flatten() {
                    waves.extend(files.iter().flatten().map(|(_, (name, begin, end))| WaveFile {
                        name: Some(name.clone()),
                        simd: simd as u8,
                        slot: slot as u8,
                        begin: time(*begin),
                        end: time(*end),
                    }));
                }
            }
            waves.sort_by_key(|wave| wave.begin);
        }
        engines
    }

    /// What was traced on each engine, as far as the index or the first of its `waves` says.
    pub(super) fn traced_units(
        &self,
        waves: &BTreeMap<u32, Vec<WaveFile>>,
        folder: &Folder,
    ) -> BTreeMap<u32, TracedUnit> {
        #[derive(Deserialize)]
        struct File {
            wave: Wave,
        }
        #[derive(Deserialize)]
        struct Wave {
            cu: u8,
        }
        let unit_of = |file: &WaveFile| {
            // The replay says what is wrong with it.
            let File { wave } = crate::json::read(&folder.file(file.name.as_ref()?)?).ok()?;
            Some((wave.cu, (self.generation() != Generation::Gfx9).then_some(file.simd)))
        };
        let mut units = self.traced_units.clone();
        for (&engine, files) in
            waves.iter().filter(|(engine, _)| !self.traced_units.contains_key(engine))
        {
            units.extend(files.iter().find_map(unit_of).map(|unit| (engine, unit)));
        }
        units
    }

    /// Makes up for a missing index with the names and first fields of the wave files.
    pub(super) fn of_files(folder: &Folder) -> Self {
        #[derive(Deserialize)]
        struct File {
            wave: Wave,
        }
        #[derive(Deserialize)]
        struct Wave {
            begin: i64,
            end: i64,
        }
        let mut engines = BTreeMap::<u32, Map<Map<Map<WaveSpan>>>>::new();
        for file in folder.contents().files {
            let Some([engine, simd, slot, instance]) = wave_numbers(&file.side_name()) else {
                continue;
            };
            // The replay says what is wrong with it.
            let Wave { begin, end } =
                crate::json::read(&file).map_or(Wave { begin: 0, end: 0 }, |File { wave }| wave);
            let simds = engines.entry(engine).or_default().get_or_insert_default();
            let slots = simds.entry(simd).or_default().get_or_insert_default();
            slots
                .entry(slot)
                .or_default()
                .get_or_insert_default()
                .insert(instance, (file.name(), begin, end));
        }
        Self { wave_filenames: Some(engines), ..Self::default() }
    }
}

/// The numbers in `se0_sm1_sl2_wv3.json`.
fn wave_numbers(name: &str) -> Option<[u32; 4]> {
    let mut parts = name.strip_suffix(".json")?.split('_');
    let mut number = |prefix: &str| parts.next()?.strip_prefix(prefix)?.parse().ok();
    Some([number("se")?, number("sm")?, number("sl")?, number("wv")?])
}
