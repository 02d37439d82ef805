//! The folders that rocprofv3 writes for ROCprof Compute Viewer.

mod code;
mod engine;
mod ownership;
mod spool;
mod states;
mod waits;
mod waves;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::{fmt, fs, io};

use att_analysis::{Analysis, Profile, Totals};
use att_stream::{Code, Generation, Pc, Realtime, Sink};
use serde_json::{Map, Value, json};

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

type ReadSource = dyn Fn(&str, Pc) -> Option<Vec<u8>> + Send + Sync + UnwindSafe + RefUnwindSafe;

/// Gives the contents of the source file that the debug information calls by a path.
struct SourceReader(Box<ReadSource>);

impl fmt::Debug for SourceReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SourceReader")
    }
}

/// Writes one `ui_output_*` folder: all engines of one dispatch.
#[derive(Debug)]
pub struct ViewerFolder {
    folder: PathBuf,
    code: Code,
    counter_names: Vec<String>,
    note: Value,
    /// `None` if source files are not copied.
    source_reader: Option<SourceReader>,
    generation: Generation,
    /// The traced compute unit and SIMD of each engine.
    traced_units: std::collections::BTreeMap<u32, (u8, Option<u8>)>,
    hertz: u64,
    kernels: HashMap<Pc, u32>,
    rows: code::CodeRows,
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
        Ok(Self {
            folder,
            code,
            counter_names: Vec::new(),
            note: json!({}),
            source_reader: None,
            generation: Generation::Gfx9,
            traced_units: Default::default(),
            hertz: 0,
            kernels: [(Pc::NULL, 0)].into(),
            rows: code::CodeRows::default(),
            changes: states::Changes::default(),
            engines: Engines::default(),
            totals: Totals::default(),
            outcome: Ok(()),
        })
    }

    /// Names the streamed counters, in order.
    #[must_use]
    pub fn with_counter_names(self, counter_names: Vec<String>) -> Self {
        Self { counter_names, ..self }
    }

    /// Keeps a JSON object in the folder's index, for whoever reads the folder back.
    #[must_use]
    pub fn with_note(self, note: Value) -> Self {
        Self { note, ..self }
    }

    /// Copies in the source files that `read` gives. It is called with the path in the debug information,
    /// and with an instruction that stems from that file. The path can name any file at all, so think of
    /// who will get the folder before reading it.
    #[must_use]
    pub fn with_source_reader(
        self,
        read: impl Fn(&str, Pc) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        // It is called once for each file at the very end, so no panic can leave it half changed.
        let read = AssertUnwindSafe(read);
        let reader = SourceReader(Box::new(move |path, pc| (*read)(path, pc)));
        Self { source_reader: Some(reader), ..self }
    }

    /// The sink for the stream of one shader engine. Each number may be used once.
    pub fn engine(&mut self, number: u32) -> impl Sink + use<'_> {
        self.engine_with_readings(number, Vec::new())
    }

    /// The same for a cut, after whose end the clock was read again.
    pub fn engine_with_readings(
        &mut self,
        number: u32,
        later: Vec<Realtime>,
    ) -> impl Sink + use<'_> {
        engine::ExportedEngine::new(self, number, later)
    }

    fn kernel_id(&mut self, entry: Pc) -> u32 {
        match self.kernels.len() {
            MAX_KERNELS.. => self.kernels.get(&entry).copied().unwrap_or(0),
            count => *self.kernels.entry(entry).or_insert(count as u32),
        }
    }

    fn kernel_name(&self, entry: Pc) -> String {
        match self.code.function_extent(entry).filter(|function| function.start == entry) {
            Some(function) => function.name.to_owned(),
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
        let mut entries = Vec::from_iter(self.kernels.keys().copied());
        entries.sort_unstable();
        let target =
            entries.into_iter().find_map(|entry| self.code.target(entry)).or(self.code.processor());
        let Self { folder, engines, generation, .. } = self;
        let profile = self.totals.finish();
        let sources = self.rows.write(&profile.instructions, &self.code, &folder)?;
        if let Some(reader) = &self.source_reader {
            code::copy_sources(&sources, reader, &folder)?;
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
            "version": VERSION, "gfxip": generation.major(),
            "gfxv": if generation == Generation::Gfx9 { "vega" } else { "navi" },
            "global_begin_time": 0, "counter_names": self.counter_names,
            // The viewer passes over these four. They let the folder be read back as what it was.
            "generation": generation.name(), "target": target.map(|target| target.name()),
            "traced_units": self.traced_units, "note": self.note,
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
