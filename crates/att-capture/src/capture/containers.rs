//! Files that hold several traces and their code: `.rgp` files and tinygrad's profiles.

use std::sync::Arc;

use att_codeobj::rgp;
use att_stream::{Code, Error, LazyObject, Placement};

use super::Capture;
use crate::gpu::Gpu;
use crate::provenance::{OuterClock, Provenance, Tool};
use crate::store::StoredFile;
use crate::tinygrad;
use crate::trace::{Origin, Trace};

const HERTZ_PER_MEGAHERTZ: u64 = 1_000_000;

/// Whether a file that begins with `head` may be one.
pub(super) fn is_container(head: &[u8]) -> bool {
    rgp::is_rgp(head) || tinygrad::is_pickle(head)
}

impl Capture {
    pub(super) fn add_container(&mut self, file: &StoredFile) -> Result<(), Error> {
        let read = if rgp::is_rgp(file.open()?.head()) { read_rgp } else { tinygrad::read };
        let (traces, problems) = read(file)?;
        self.problems.extend(problems.into_iter().map(|problem| problem.with_path(file.path())));
        if traces.is_empty() {
            let remedy = "capture a profile in Radeon Developer Panel or with Mesa, and not a crash dump or a memory trace";
            return Err(Error::unusable(
                "it is an .rgp file or an RDF container without a thread trace",
                remedy,
                None,
            ));
        }
        traces.into_iter().for_each(|trace| self.push(trace));
        Ok(())
    }
}

fn read_rgp(file: &StoredFile) -> Result<(Vec<Trace>, Vec<Error>), Error> {
    let path = file.path();
    let container = rgp::Capture::parse(file.read_whole()?)?;
    let mut code = Code::new();
    for loaded in container.code_objects() {
        if let Some(address) = loaded.load_address() {
            let object = LazyObject::loaded(loaded.object().clone(), Some(Arc::new(file.clone())));
            code.load_lazy(Placement::Address(address), object);
        }
    }
    let chip = container.chip();
    let of_code = || {
        container.code_objects().iter().find_map(|loaded| att_stream::chip::target(loaded.object()))
    };
    // The earlier container has the GPU's size, but leaves its chip to the code objects.
    let name =
        chip.name.clone().or_else(|| Some(chip.compute_units.and(of_code())?.name().to_owned()));
    let gpu = name.map(|name| Gpu {
        chip: name,
        shader_engines: chip.shader_engines,
        product: container.gpu_name().map(str::to_owned),
        compute_units: chip.compute_units,
        simds: None,
        max_clock_mhz: chip
            .top_clock_hertz
            .and_then(|hertz| (hertz / HERTZ_PER_MEGAHERTZ).try_into().ok()),
    });
    let clock = OuterClock::new(container.realtime_hertz(), &[], &[]);
    let provenance = Arc::new(Provenance { tool: Tool::Rgp, clock, gpu, ..Provenance::default() });
    let trace = |stream: &rgp::Stream| {
        let header = stream.header();
        let data = stream.data();
        let head = header.as_ref().map_or(&data[..], |header| header);
        Trace {
            name: format!("{}#se{}", path.display(), stream.engine()),
            size: Some((header.map_or(0, |header| header.len()) + data.len()) as u64),
            engine: Some(stream.engine()),
            provenance: provenance.clone(),
            code: code.clone(),
            ..Trace::new(path, Origin::Contained(header, data.clone()), head)
        }
    };
    let problems = container.warnings().iter().map(|flaw| flaw.clone().into());
    Ok((container.streams().iter().map(trace).collect(), problems.collect()))
}
