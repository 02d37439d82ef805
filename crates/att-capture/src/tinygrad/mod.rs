//! tinygrad's profile: a pickled list of events, some of which are traces, programs and devices.

mod pickle;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use att_stream::{Code, CodeObject, Error, LazyObject, Placement};
use bytes::Bytes;

use crate::gpu::Gpu;
use crate::limits::MAX_TRACES;
use crate::provenance::{Provenance, Tool};
use crate::store::StoredFile;
use crate::trace::{Origin, Trace};
pub(crate) use pickle::is_pickle;
use pickle::{Pickle, PickledFields};

/// A longer name of a device or program is cut, since any number of events can share it.
const MAX_NAME_BYTES: usize = 1024;

/// Whether `head` begins a pickle whose first class is one of tinygrad's.
pub(crate) fn is_profile(head: &[u8]) -> bool {
    const MODULE: &[u8] = b"tinygrad";
    is_pickle(head) && head.windows(MODULE.len()).any(|part| part == MODULE)
}

/// What a trace calls its program. Early versions had only the name.
#[derive(Clone, PartialEq, Eq, Hash)]
enum ProgramKey {
    Tag(u64),
    Name(String),
}

#[derive(Clone)]
struct Program {
    name: String,
    code: Code,
}

/// What the events so far have said of one GPU.
#[derive(Default)]
struct Device {
    provenance: Option<Arc<Provenance>>,
    programs: HashMap<ProgramKey, Program>,
    /// How many launches have been traced, and on which engines the latest was.
    launches: u64,
    engines: HashSet<u32>,
}

struct ProfileReader<'a> {
    file: &'a StoredFile,
    bytes: &'a Bytes,
    devices: HashMap<String, Device>,
    /// By where they are in the file, so that each is parsed once.
    objects: HashMap<Range<usize>, Option<Arc<LazyObject>>>,
    problems: Vec<Error>,
}

/// The traces in `file`, and what was wrong with it.
pub(crate) fn read(file: &StoredFile) -> Result<(Vec<Trace>, Vec<Error>), Error> {
    let bytes = file.read_whole()?;
    let (pickle, fault) = Pickle::read(&bytes);
    let mut reader = ProfileReader {
        file,
        bytes: &bytes,
        devices: HashMap::new(),
        objects: HashMap::new(),
        problems: Vec::new(),
    };
    let mut traces = Vec::new();
    let mut blobs = HashSet::new();
    for event in pickle.objects() {
        reader.take_device(event);
        reader.take_program(event);
        if event.data("blob").is_some_and(|blob| blobs.insert(blob)) {
            traces.extend(reader.trace(event));
        }
        if traces.len() == MAX_TRACES {
            let cause = format!("only its first {MAX_TRACES} traces are read");
            reader.problems.push(Error::unusable(cause, "profile a shorter run", None));
            break;
        }
    }
    if traces.is_empty() {
        let remedy =
            "of pickles only tinygrad's profile is read, and that has traces if it ran with SQTT=1";
        return Err(fault.unwrap_or_else(|| {
            Error::unusable("it is a Python pickle without a thread trace", remedy, Some(0))
        }));
    }
    reader.problems.extend(fault);
    Ok((traces, reader.problems))
}

impl ProfileReader<'_> {
    fn text(&self, event: PickledFields<'_>, name: &str) -> Option<String> {
        let bytes = &self.bytes[event.data(name)?];
        Some(crate::text::decode(&bytes[..bytes.len().min(MAX_NAME_BYTES)]))
    }

    fn device(&mut self, event: PickledFields<'_>) -> &mut Device {
        self.devices.entry(self.text(event, "device").unwrap_or_default()).or_default()
    }

    fn take_device(&mut self, event: PickledFields<'_>) -> Option<()> {
        let properties = event.dictionary("props")?;
        let count = |name| properties.number(name).and_then(|count| u32::try_from(count).ok());
        // 90402 stands for gfx942, and 120001 for gfx1201.
        let version = count("gfx_target_version")?;
        let simds = count("simd_count");
        let gpu = Gpu {
            chip: format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100),
            product: None,
            compute_units: simds
                .zip(count("simd_per_cu"))
                .and_then(|(all, each)| all.checked_div(each)),
            shader_engines: count("array_count")
                .zip(count("simd_arrays_per_engine"))
                .and_then(|(arrays, each)| arrays.checked_div(each)),
            simds,
            max_clock_mhz: None,
        };
        let provenance =
            Provenance { tool: Tool::Tinygrad, gpu: Some(gpu), ..Provenance::default() };
        self.device(event).provenance = Some(Arc::new(provenance));
        Some(())
    }

    fn take_program(&mut self, event: PickledFields<'_>) -> Option<()> {
        let place = event.data("lib")?;
        let address = event.number("base")?;
        let name = self.text(event, "name")?;
        let parse = || {
            // Programs for the CPU are among them. If one for the GPU is damaged, its trace says that it lacks code.
            let object = CodeObject::parse(self.bytes.slice(place.clone())).ok()?;
            Some(LazyObject::loaded(Arc::new(object), Some(Arc::new(self.file.clone()))))
        };
        let object = self.objects.entry(place.clone()).or_insert_with(parse).clone()?;
        let mut code = Code::new();
        code.load_lazy(Placement::Address(address), object);
        let keys = [ProgramKey::Name(name.clone())]
            .into_iter()
            .chain(event.number("tag").map(ProgramKey::Tag));
        let program = Program { name, code };
        self.device(event).programs.extend(keys.map(|key| (key, program.clone())));
        Some(())
    }

    fn trace(&mut self, event: PickledFields<'_>) -> Option<Trace> {
        let blob = self.bytes.slice(event.data("blob")?);
        let engine = u32::try_from(event.number("se")?).ok()?;
        let key = event
            .number("kern")
            .map(ProgramKey::Tag)
            .or(self.text(event, "kern").map(ProgramKey::Name))?;
        let series = self.text(event, "device").unwrap_or_default();
        let path = self.file.path();
        let device = self.device(event);
        if device.engines.is_empty() || !device.engines.insert(engine) {
            device.launches += 1;
            device.engines = HashSet::from([engine]);
        }
        let number = event.number("exec_tag").unwrap_or(device.launches);
        let program = device.programs.get(&key).cloned();
        let unknown_gpu = || Arc::new(Provenance { tool: Tool::Tinygrad, ..Provenance::default() });
        Some(Trace {
            name: format!("{}#{series}.{number}.se{engine}", path.display()),
            size: Some(blob.len() as u64),
            series,
            engine: Some(engine),
            dispatch_number: Some(number),
            kernel_name: program.as_ref().map(|program| program.name.clone()),
            code: program.map(|program| program.code).unwrap_or_default(),
            provenance: device.provenance.get_or_insert_with(unknown_gpu).clone(),
            ..Trace::new(path, Origin::Contained(None, blob.clone()), &blob)
        })
    }
}
