//! The folders that rocprofv3 writes for ROCprof Compute Viewer.

mod code;
mod engine;
mod ownership;
mod spool;
mod states;
mod waits;
mod waves;

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fs, io};

use att_analysis::{Analysis, Profile, Totals};
use att_decoder::{Code, Pc, Sink};
use serde_json::{Map, Value, json};

pub use code::read_source;
pub use ownership::is_viewer_export;
use spool::{List, write_object};

const VERSION: &str = "3.1.0";

/// Waves with further entry points count as those of an unknown kernel.
const MAX_KERNELS: usize = 1 << 16;

/// The members, one for each engine, of the objects in the shared files.
#[derive(Debug, Default)]
struct Engines {
    waves: List,
    occupancy: List,
    events: List,
    shader_data: List,
    other_simd: List,
    realtime: List,
}

/// Writes one `ui_output_*` folder: all engines of one dispatch.
#[derive(Debug)]
pub struct ViewerFolder {
    folder: PathBuf,
    code: Code,
    counter_names: Vec<String>,
    copies_sources: bool,
    major: u8,
    hertz: u64,
    kernels: HashMap<Pc, u32>,
    rows: code::Rows,
    changes: states::Changes,
    engines: Engines,
    totals: Totals,
    outcome: io::Result<()>,
}

impl ViewerFolder {
    /// Creates `folder`, for streams that ran `code`.
    ///
    /// # Errors
    ///
    /// Fails if it exists or cannot be created.
    pub fn create(folder: impl Into<PathBuf>, code: Code) -> io::Result<Self> {
        let folder: PathBuf = folder.into();
        fs::create_dir(&folder)?;
        let (counter_names, rows, changes, engines, totals) = Default::default();
        let (kernels, outcome) = ([(Pc::NULL, 0)].into(), Ok(()));
        Ok(Self {
            folder,
            code,
            counter_names,
            copies_sources: false,
            major: 9,
            hertz: 0,
            kernels,
            rows,
            changes,
            engines,
            totals,
            outcome,
        })
    }

    /// Names the streamed counters, in order.
    #[must_use]
    pub fn with_counter_names(self, counter_names: Vec<String>) -> Self {
        Self { counter_names, ..self }
    }

    /// Whether to copy in the text files that the debug information names, where they exist.
    #[must_use]
    pub fn with_sources(self, copies_sources: bool) -> Self {
        Self { copies_sources, ..self }
    }

    /// The sink for the stream of one shader engine. Each number may be used once.
    pub fn engine(&mut self, number: u32) -> impl Sink + use<'_> {
        engine::Engine::new(self, number)
    }

    fn kernel_id(&mut self, entry: Pc) -> u32 {
        match self.kernels.len() {
            MAX_KERNELS.. => self.kernels.get(&entry).copied().unwrap_or(0),
            count => *self.kernels.entry(entry).or_insert(count as u32),
        }
    }

    fn kernel_name(&self, entry: Pc) -> String {
        match self.code.function(entry).filter(|&(_, start)| start == entry) {
            Some((symbol, _)) => symbol.name().to_owned(),
            None => format!("{} / {:#x}", entry.code_object, entry.address),
        }
    }

    /// Writes the files that the engines share, and returns the totals for
    /// [`write_stats_csv`](crate::write_stats_csv).
    ///
    /// # Errors
    ///
    /// Gives the first error of writing.
    pub fn finish(self) -> io::Result<Profile> {
        let mut kernels =
            Vec::from_iter(self.kernels.iter().map(|(&entry, &id)| (id, self.kernel_name(entry))));
        kernels.sort();
        let kernels: Map<String, Value> =
            kernels.into_iter().map(|(id, name)| (id.to_string(), name.into())).collect();
        self.outcome?;
        let (folder, engines, profile) = (self.folder, self.engines, self.totals.finish());
        let sources = self.rows.write(&profile.instructions, &self.code, &folder)?;
        if self.copies_sources {
            code::copy_sources(&sources, &folder)?;
        }
        self.changes.write(&folder)?;
        if engines.realtime.length > 0 {
            let fields = json!({ "metadata": { "descriptor": "[gfx_clock, realtime_clock]", "frequency": self.hertz } });
            write_object(&folder.join("realtime.json"), &fields, [("", "", engines.realtime)])?;
        }
        let columns = [
            "time",
            "cu",
            "simd",
            "wave_id",
            "start",
            "kernel_id",
            "me_id",
            "pipe_id",
            "is_ext",
            "workgroup_id",
            "cluster_id",
        ];
        write_object(
            &folder.join("occupancy.json"),
            &json!({ "version": VERSION, "dispatches": kernels, "occupancy_fields": columns }),
            [("", "", engines.occupancy), ("events", "{}", engines.events)],
        )?;
        let fields = json!({
            "version": VERSION, "gfxip": self.major, "gfxv": if self.major == 9 { "vega" } else { "navi" },
            "global_begin_time": 0, "counter_names": self.counter_names,
        });
        let files = [
            ("wave_filenames", "{}", engines.waves),
            ("shaderdata_filenames", "{}", engines.shader_data),
            ("other_simd_filenames", "{}", engines.other_simd),
        ];
        write_object(&folder.join("filenames.json"), &fields, files)?;
        Ok(profile)
    }
}
