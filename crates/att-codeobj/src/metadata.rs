//! The MessagePack notes in which compilers describe their kernels.

use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::NoteIterator;
use rmpv::ValueRef;
use rmpv::decode::{self, read_value_ref_with_max_depth};

use crate::elf::ElfLayout;
use crate::error::{ErrorKind, Warnings};
use crate::limits::{MAX_METADATA_BYTES, MAX_METADATA_DEPTH};

const NT_AMDGPU_METADATA: u32 = 32;

/// What a note says of one HSA kernel or one PAL hardware stage.
#[derive(Clone, Debug, Default)]
pub(crate) struct KernelMetadata {
    pub(crate) name: Box<str>,
    pub(crate) vgprs: Option<u32>,
    pub(crate) agprs: Option<u32>,
    pub(crate) sgprs: Option<u32>,
    pub(crate) lds_bytes: Option<u32>,
    pub(crate) scratch_bytes: Option<u32>,
    pub(crate) kernarg_bytes: Option<u32>,
    pub(crate) vgpr_spills: Option<u32>,
    pub(crate) sgpr_spills: Option<u32>,
    pub(crate) wave_size: Option<u32>,
    pub(crate) max_workgroup_size: Option<u32>,
    pub(crate) workgroup_size: Option<[u32; 3]>,
}

#[derive(Debug, Default)]
pub(crate) struct Metadata {
    pub(crate) kernels: Vec<KernelMetadata>,
    pub(crate) pipeline_hash: Option<[u64; 2]>,
    pub(crate) processor: Option<Box<str>>,
}

impl Metadata {
    pub(crate) fn parse(data: &[u8], layout: &ElfLayout, warnings: &mut Warnings) -> Self {
        let mut metadata = Self::default();
        for range in &layout.notes {
            let notes = NoteIterator::<FileHeader64<LE>>::new(LE, 4, &data[range.clone()]);
            let Ok(mut notes) = notes else { continue };
            loop {
                let outcome = match notes.next() {
                    Ok(None) => break,
                    Ok(Some(note)) if note.n_type(LE).0 != NT_AMDGPU_METADATA => Ok(()),
                    Ok(Some(note)) if note.name() != b"AMDGPU" => Ok(()),
                    Ok(Some(note)) => metadata.read_note(note.desc()),
                    Err(_) => {
                        warnings.add(ErrorKind::Damaged("an ELF note"), range.start);
                        break;
                    }
                };
                if let Err(cause) = outcome {
                    warnings.add(cause, range.start);
                }
            }
        }
        metadata
    }

    fn read_note(&mut self, mut note: &[u8]) -> Result<(), ErrorKind> {
        if note.len() > MAX_METADATA_BYTES {
            return Err(ErrorKind::Limit { what: "bytes of metadata", limit: MAX_METADATA_BYTES });
        }
        // `rmpv` counts two levels for each array or map, and up to three for a string.
        let root = read_value_ref_with_max_depth(&mut note, 2 * MAX_METADATA_DEPTH + 3).map_err(
            |error| match error {
                decode::Error::DepthLimitExceeded => {
                    ErrorKind::Limit { what: "levels of metadata", limit: MAX_METADATA_DEPTH }
                }
                _ => ErrorKind::Damaged("the AMDGPU metadata"),
            },
        )?;
        let root = MetadataNode(Some(&root));
        self.kernels.extend(root.get("amdhsa.kernels").items().filter_map(hsa_kernel));
        // As in `amdgcn-amd-amdhsa--gfx942:xnack-`.
        if let Some((_, target)) =
            root.get("amdhsa.target").text().and_then(|id| id.split_once("--"))
        {
            self.processor = target.split(':').next().map(Into::into);
        }
        for pipeline in root.get("amdpal.pipelines").items() {
            let hash = pipeline.get(".internal_pipeline_hash").numbers();
            self.pipeline_hash = self.pipeline_hash.or(hash);
            self.kernels.extend(pipeline.get(".hardware_stages").values().filter_map(pal_stage));
        }
        Ok(())
    }
}

fn hsa_kernel(kernel: MetadataNode) -> Option<KernelMetadata> {
    let symbol = kernel.get(".symbol").text().and_then(|symbol| symbol.strip_suffix(".kd"));
    Some(KernelMetadata {
        name: symbol.or(kernel.get(".name").text())?.into(),
        lds_bytes: kernel.get(".group_segment_fixed_size").number(),
        scratch_bytes: kernel.get(".private_segment_fixed_size").number(),
        kernarg_bytes: kernel.get(".kernarg_segment_size").number(),
        max_workgroup_size: kernel.get(".max_flat_workgroup_size").number(),
        workgroup_size: kernel.get(".reqd_workgroup_size").numbers(),
        ..registers(kernel)
    })
}

fn pal_stage(stage: MetadataNode) -> Option<KernelMetadata> {
    let symbol = stage.get(".entry_point_symbol").text();
    Some(KernelMetadata {
        name: symbol.or(stage.get(".entry_point").text())?.into(),
        lds_bytes: stage.get(".lds_size").number(),
        scratch_bytes: stage.get(".scratch_memory_size").number(),
        workgroup_size: stage.get(".threadgroup_dimensions").numbers(),
        ..registers(stage)
    })
}

/// The keys that HSA and PAL share.
fn registers(node: MetadataNode) -> KernelMetadata {
    KernelMetadata {
        vgprs: node.get(".vgpr_count").number(),
        agprs: node.get(".agpr_count").number(),
        sgprs: node.get(".sgpr_count").number(),
        vgpr_spills: node.get(".vgpr_spill_count").number(),
        sgpr_spills: node.get(".sgpr_spill_count").number(),
        wave_size: node.get(".wavefront_size").number().filter(|size| matches!(size, 32 | 64)),
        ..KernelMetadata::default()
    }
}

/// A value that may be absent or of the wrong type, which reads as empty.
#[derive(Clone, Copy)]
struct MetadataNode<'a>(Option<&'a ValueRef<'a>>);

impl<'a> MetadataNode<'a> {
    fn pairs(self) -> &'a [(ValueRef<'a>, ValueRef<'a>)] {
        if let Some(ValueRef::Map(pairs)) = self.0 { pairs } else { &[] }
    }

    fn get(self, key: &str) -> Self {
        let pair = self.pairs().iter().find(|(name, _)| Self(Some(name)).text() == Some(key));
        Self(pair.map(|(_, value)| value))
    }

    fn values(self) -> impl Iterator<Item = Self> {
        self.pairs().iter().map(|(_, value)| Self(Some(value)))
    }

    fn items(self) -> impl Iterator<Item = Self> {
        self.0.and_then(ValueRef::as_array).into_iter().flatten().map(|item| Self(Some(item)))
    }

    fn text(self) -> Option<&'a str> {
        if let Some(ValueRef::String(text)) = self.0 { text.as_str() } else { None }
    }

    fn number<T: TryFrom<u64>>(self) -> Option<T> {
        self.0?.as_u64()?.try_into().ok()
    }

    fn numbers<T: TryFrom<u64>, const N: usize>(self) -> Option<[T; N]> {
        self.items().map(Self::number).collect::<Option<Vec<T>>>()?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(depth: usize) -> Vec<u8> {
        [vec![0x91; depth], b"\xa1x".to_vec()].concat()
    }

    #[test]
    fn nesting_is_capped() {
        assert_eq!(Metadata::default().read_note(&nested(MAX_METADATA_DEPTH)), Ok(()));
        for depth in [MAX_METADATA_DEPTH + 2, 1 << 20] {
            let refusal = Metadata::default().read_note(&nested(depth));
            assert!(matches!(refusal, Err(ErrorKind::Limit { limit: MAX_METADATA_DEPTH, .. })));
        }
    }

    #[test]
    fn a_huge_stated_length_allocates_nothing() {
        for marker in [0xdd, 0xdf, 0xdb] {
            let refusal = Metadata::default().read_note(&[marker, 0xff, 0xff, 0xff, 0xff]);
            assert!(matches!(refusal, Err(ErrorKind::Damaged(_))));
        }
    }
}
