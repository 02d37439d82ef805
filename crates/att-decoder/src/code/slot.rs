//! One code object of a [`Code`](super::Code), read when a wave first enters it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use att_codeobj::bundle::{self, Bundle};
use att_isa::Target;
use bytes::Bytes;

use crate::capture::file;
use crate::{CodeObject, Error, Generation};

#[derive(Debug)]
pub(crate) struct Slot {
    pub(super) path: Option<PathBuf>,
    /// The chip that the file's name gives.
    named_target: Option<Target>,
    object: OnceLock<Result<Arc<CodeObject>, Error>>,
}

impl Slot {
    pub(crate) fn loaded(object: Arc<CodeObject>, path: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self { path, named_target: None, object: Ok(object).into() })
    }

    pub(crate) fn unread(path: PathBuf, named_target: Option<Target>) -> Arc<Self> {
        Arc::new(Self { path: Some(path), named_target, object: OnceLock::new() })
    }

    pub(super) fn object(&self, generation: Option<Generation>) -> Option<&CodeObject> {
        let read = || {
            let path = self.path.as_deref().unwrap_or(Path::new(""));
            let objects = read_objects(path)?;
            let rank = |object: &&Arc<CodeObject>| {
                let target = own_target(object);
                (target != self.named_target, target.map(generation_of) != generation)
            };
            let best = objects.iter().min_by_key(rank).cloned();
            best.ok_or_else(|| Error::at(path, crate::ErrorKind::AmbiguousPlacement(Vec::new())))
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
        let newest = |generation| {
            Target::from_name(match generation {
                Generation::Gfx9 => "gfx950",
                Generation::Gfx10 => "gfx1030",
                Generation::Gfx11 => "gfx1150",
                Generation::Gfx12 => "gfx1200",
                _ => "gfx1250",
            })
        };
        own_target(self.object(generation)?).or(self.named_target).or(generation.and_then(newest))
    }
}

pub(crate) fn own_target(object: &CodeObject) -> Option<Target> {
    object.elf_flags().and_then(Target::from_elf_flags)
}

pub(crate) fn generation_of(target: Target) -> Generation {
    match target.major() {
        9 => Generation::Gfx9,
        10 => Generation::Gfx10,
        11 => Generation::Gfx11,
        _ if target.name().starts_with("gfx125") || target.name().starts_with("gfx12-5") => {
            Generation::Gfx1250
        }
        _ => Generation::Gfx12,
    }
}

/// The code object in a file, or those in an offload bundle.
pub(crate) fn read_objects(path: &Path) -> Result<Vec<Arc<CodeObject>>, Error> {
    file::map(path).and_then(parse_objects).map_err(|error| Error::at(path, error))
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
