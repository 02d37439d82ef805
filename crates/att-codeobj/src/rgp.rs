//! The `.rgp` captures that Mesa, tinygrad and Radeon Developer Panel write: a trace for each shader engine, and the
//! code. There are two containers, and the later is called RDF.
//!
//! The streams have no load markers, so their PCs are absolute: look them up by
//! [`LoadedCode::load_address`].
//!
//! ```
//! use att_codeobj::rgp::Capture;
//!
//! fn list(file: Vec<u8>) -> Result<(), att_codeobj::Error> {
//!     let capture = Capture::parse(file.into())?;
//!     for stream in capture.streams() {
//!         println!("engine {}: {} bytes", stream.engine(), stream.data().len());
//!     }
//!     Ok(())
//! }
//!
//! let refusal = list(b"AMD_RDF \x03\0\0\0".to_vec()).unwrap_err();
//! assert!(refusal.to_string().contains("cut short"));
//! ```

mod chunk;
mod code;
mod rdf;
mod stream;

use bytes::Bytes;

pub use self::code::LoadedCode;
pub use self::stream::Stream;
use crate::error::{Error, ErrorKind, Warnings};
use crate::read::{u32_at, u64_at, until_nul};

const MAGIC: &[u8] = b"B00P";

// Where fields lie in the chunk that describes the GPU.
const GFXIP_LEVEL: usize = 96;
const GPU_NAME: std::ops::Range<usize> = 152..408;
const REALTIME_FREQUENCY: usize = 424;
const SHADER_ENGINES: usize = 56;
const TOP_CLOCK_HERTZ: usize = 432;
/// A mask for each shader array.
const ACTIVE_UNITS: std::ops::Range<usize> = 460..588;

/// Whether `data` starts like an `.rgp` file, in either container. Eight bytes are enough.
pub fn is_rgp(data: &[u8]) -> bool {
    data.starts_with(MAGIC) || is_rdf(data)
}

fn is_rdf(data: &[u8]) -> bool {
    rdf::MAGICS.iter().any(|magic| data.starts_with(magic))
}

fn name_in(field: Option<&[u8]>) -> Option<Box<str>> {
    field
        .map(until_nul)
        .filter(|name| !name.is_empty())
        .map(|name| String::from_utf8_lossy(name).into())
}

/// The GPU, as the container describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chip {
    /// Such as `gfx1151`. Only the RDF container has it.
    pub name: Option<String>,
    /// Those that are in use.
    pub compute_units: Option<u32>,
    /// Its shader engines, traced or not.
    pub shader_engines: Option<u32>,
    /// Its highest shader clock.
    pub top_clock_hertz: Option<u64>,
}

impl Chip {
    /// Both containers have these fields, in different places, and leave 0 in those that they do not know.
    fn new(
        unit_masks: Option<&[u8]>,
        shader_engines: Option<u32>,
        top_clock_hertz: Option<u64>,
    ) -> Self {
        let units: u32 = unit_masks.unwrap_or_default().iter().map(|mask| mask.count_ones()).sum();
        Self {
            name: None,
            compute_units: (units > 0).then_some(units),
            shader_engines: shader_engines.filter(|&engines| engines > 0),
            top_clock_hertz: top_clock_hertz.filter(|&hertz| hertz > 0),
        }
    }
}

/// The contents of an `.rgp` file. Streams and code objects are slices of it, unless they are compressed.
#[derive(Clone, Debug)]
pub struct Capture {
    gpu_name: Option<Box<str>>,
    chip: Chip,
    realtime_hertz: Option<u64>,
    streams: Vec<Stream>,
    code_objects: Vec<LoadedCode>,
    warnings: Warnings,
}

impl Capture {
    /// Reads every chunk that decoding needs, also those behind a damaged one.
    ///
    /// # Errors
    ///
    /// If the bytes are no `.rgp` file, or are so damaged that neither a
    /// stream nor code can be found. Lesser damage is left to [`warnings`](Self::warnings).
    pub fn parse(bytes: Bytes) -> Result<Self, Error> {
        let capture = match &*bytes {
            [] => return Err(Error::new(ErrorKind::Empty, 0)),
            data if is_rdf(data) => rdf::parse(&bytes)?,
            data if data.starts_with(MAGIC) => Self::of_chunks(&bytes),
            _ => return Err(Error::new(ErrorKind::WrongFormat("an RGP capture"), 0)),
        };
        match (capture.warnings(), capture.streams(), capture.code_objects()) {
            ([cause, ..], [], []) => Err(cause.clone()),
            _ => Ok(capture),
        }
    }

    /// Reads the earlier container.
    fn of_chunks(bytes: &Bytes) -> Self {
        let mut warnings = Warnings::default();
        let chunks = chunk::split(bytes, &mut warnings);
        let asic = chunks.iter().find(|chunk| chunk.kind == chunk::ASIC_INFO);
        let asic = asic.map_or(&[][..], |chunk| &bytes[chunk.range.clone()]);
        let streams = stream::read_all(bytes, &chunks, u32_at(asic, GFXIP_LEVEL), &mut warnings);
        let code_objects = code::read_all(bytes, &chunks, &mut warnings);
        Self {
            gpu_name: name_in(asic.get(GPU_NAME)),
            chip: Chip::new(
                asic.get(ACTIVE_UNITS),
                u32_at(asic, SHADER_ENGINES),
                u64_at(asic, TOP_CLOCK_HERTZ),
            ),
            realtime_hertz: u64_at(asic, REALTIME_FREQUENCY).filter(|&hertz| hertz != 0),
            streams,
            code_objects,
            warnings,
        }
    }

    /// The GPU.
    pub fn chip(&self) -> &Chip {
        &self.chip
    }

    /// The driver's name for the GPU, such as `NAVI31`.
    pub fn gpu_name(&self) -> Option<&str> {
        self.gpu_name.as_deref()
    }

    /// The frequency of the clock in the streams' realtime records, which they do not announce.
    pub fn realtime_hertz(&self) -> Option<u64> {
        self.realtime_hertz
    }

    /// One trace for each traced shader engine, in the file's order.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// The embedded code objects: once for each address that one was loaded at.
    pub fn code_objects(&self) -> &[LoadedCode] {
        &self.code_objects
    }

    /// The damage that was read around.
    pub fn warnings(&self) -> &[Error] {
        self.warnings.as_slice()
    }
}
