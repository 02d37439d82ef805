//! One code object of a [`Code`](super::Code), read when a wave first enters it.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use att_codeobj::bundle::{self, Bundle};
use att_isa::{Target, VgprBanks};
use att_stitch::chip::{self, generation_of};
use bytes::Bytes;

use super::Serial;
use super::disassembled::DecodedInstructions;
use crate::{CodeObject, Error, ErrorKind, Generation, Symbol};

/// Where the bytes of a code object or offload bundle are.
pub trait CodeFile: fmt::Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// What messages call it.
    fn path(&self) -> &Path;

    /// Whether that path is one on disk.
    fn is_on_disk(&self) -> bool;

    /// All its bytes.
    ///
    /// # Errors
    ///
    /// Fails if they cannot be had.
    fn read_whole(&self) -> Result<Bytes, Error>;

    /// The code object in it, or those in an offload bundle.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be read, or holds none.
    fn code_objects(&self) -> Result<Vec<Arc<CodeObject>>, Error> {
        parse_objects(self.read_whole()?).map_err(|error| error.with_path(self.path()))
    }
}

/// A code object that is read when a wave first enters it, with what has been disassembled of it since.
#[derive(Debug)]
pub struct LazyObject {
    pub(super) serial: Serial,
    pub(super) file: Option<Arc<dyn CodeFile>>,
    /// Whether it was found beside a trace, rather than given by the caller.
    pub(super) is_found: bool,
    /// The chip that the file's name gives.
    named_processor: Option<String>,
    object: OnceLock<Result<Arc<CodeObject>, Error>>,
    /// The chip to decode for, as far as the file says.
    target: OnceLock<Option<Target>>,
    /// On gfx1250, the addresses from which each setting of the banks of vector registers holds.
    vgpr_banks: OnceLock<Vec<(u64, u8)>>,
    pub(super) disassembly: DecodedInstructions,
}

impl LazyObject {
    fn new(file: Option<Arc<dyn CodeFile>>) -> Self {
        Self {
            serial: Serial::default(),
            file,
            is_found: false,
            named_processor: None,
            object: OnceLock::new(),
            target: OnceLock::new(),
            vgpr_banks: OnceLock::new(),
            disassembly: DecodedInstructions::default(),
        }
    }

    /// One that has been read, from `file` if from any.
    pub fn loaded(object: Arc<CodeObject>, file: Option<Arc<dyn CodeFile>>) -> Arc<Self> {
        Arc::new(Self { object: Ok(object).into(), ..Self::new(file) })
    }

    /// A file beside a trace, which has not been read. Of a bundle, the object for the named chip is taken.
    pub fn found(file: Arc<dyn CodeFile>, named_processor: Option<String>) -> Arc<Self> {
        Arc::new(Self { is_found: true, named_processor, ..Self::new(Some(file)) })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.file.as_deref().map(CodeFile::path)
    }

    fn named_target(&self) -> Option<Target> {
        Target::nearest(self.named_processor.as_deref()?)
    }

    pub(super) fn object(&self, generation: Option<Generation>) -> Option<&CodeObject> {
        let read = || {
            let objects =
                self.file.as_deref().map(CodeFile::code_objects).transpose()?.unwrap_or_default();
            let rank = |object: &&Arc<CodeObject>| {
                let target = chip::target(object);
                (target != self.named_target(), target.map(generation_of) != generation)
            };
            let best = objects.iter().min_by_key(rank).cloned();
            let path = self.path().unwrap_or(Path::new(""));
            best.ok_or_else(|| Error::at(path, ErrorKind::AmbiguousPlacement(Vec::new())))
        };
        self.object.get_or_init(read).as_deref().ok()
    }

    /// What went wrong, if the file has been needed.
    pub(super) fn error(&self) -> Option<&Error> {
        self.object.get()?.as_ref().err()
    }

    /// The object, if it has been needed.
    pub(super) fn object_if_read(&self) -> Option<&CodeObject> {
        self.object.get()?.as_deref().ok()
    }

    /// The chip to decode for. A blank header leaves only the file's name and the generation.
    pub(super) fn target(&self, generation: Option<Generation>) -> Option<Target> {
        let object = self.object(generation)?;
        let stated = self.target.get_or_init(|| chip::target(object).or(self.named_target()));
        stated.or_else(|| generation.map(chip::newest_of))
    }

    /// Says so if the object has been needed and is for a chip that the tables do not know.
    pub(super) fn chip_note(&self, generation: Option<Generation>) -> Option<String> {
        chip::stand_in_note(self.object_if_read()?, self.target(generation)?)
    }

    /// The operand of the `s_set_vgpr_msb` that is in force at `address`.
    pub(super) fn vgpr_banks(&self, object: &CodeObject, target: Target, address: u64) -> u8 {
        if generation_of(target) != Generation::Gfx1250 {
            return 0;
        }
        let changes = self.vgpr_banks.get_or_init(|| find_vgpr_banks(object, target));
        let before = &changes[..changes.partition_point(|&(from, _)| from <= address)];
        before.last().map_or(0, |&(_, setting)| setting)
    }
}

fn find_vgpr_banks(object: &CodeObject, target: Target) -> Vec<(u64, u8)> {
    let mut changes: Vec<(u64, u8)> = Vec::new();
    for section in object.executable_sections() {
        let mut functions = object.functions().iter().map(Symbol::address).peekable();
        let mut banks = VgprBanks::default();
        let mut offset = 0;
        while let Some(found) = att_isa::decode(target, &section.data()[offset..]) {
            let address = section.address() + offset as u64;
            while functions.next_if(|&start| start <= address).is_some() {
                banks = VgprBanks::default();
            }
            let setting = banks.follow(address, found).vgpr_banks();
            if changes.last().map_or(0, |&(_, last)| last) != setting {
                changes.push((address, setting));
            }
            // Padding must not swallow the start of the next function.
            let room = functions.peek().map_or(u64::MAX, |next| next - address);
            offset += room.min(found.size() as u64) as usize;
        }
    }
    changes
}

fn parse_objects(bytes: Bytes) -> Result<Vec<Arc<CodeObject>>, Error> {
    if !bundle::is_bundle(&bytes) {
        return Ok(vec![Arc::new(CodeObject::parse(bytes)?)]);
    }
    let bundle = Bundle::parse(bytes)?;
    let (objects, errors): (Vec<_>, Vec<_>) =
        bundle.entries().iter().map(bundle::Entry::code_object).partition(Result::is_ok);
    let usable = if objects.is_empty() { errors } else { objects };
    usable.into_iter().map(|object| Ok(Arc::new(object?))).collect()
}
