//! Reading code from its first instruction to its last, as a listing does. A decode reads only what waves ran.

use std::fmt;
use std::sync::Arc;

use att_codeobj::bundle::{self, Bundle};
use att_codeobj::{CodeObject, CodeSection, Kernel, SourceFrame, Symbol, rgp};
use att_isa::{self as isa, Instruction, Target};
use att_stitch::chip;
use bytes::Bytes;

/// What to disassemble, and as what.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DisassemblyOptions {
    target: Option<Target>,
    lanes: WaveSize,
    kernels: Vec<String>,
}

/// The wave size decides how lane masks print.
#[derive(Clone, Copy, Debug, Default)]
enum WaveSize {
    #[default]
    OfProcessor,
    OfKernel,
    Fixed {
        is_wave64: bool,
    },
}

impl DisassemblyOptions {
    /// All code, with lane masks as llvm-objdump prints them.
    pub fn new() -> Self {
        Self::default()
    }

    /// The processor: which of a bundle's to show, or what a file without a header is for.
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Prints lane masks for waves of 64 lanes, or of 32.
    pub fn wave64(self, is_wave64: bool) -> Self {
        Self { lanes: WaveSize::Fixed { is_wave64 }, ..self }
    }

    /// Prints lane masks for the wave size of each kernel.
    pub fn wave_size_of_kernel(self) -> Self {
        Self { lanes: WaveSize::OfKernel, ..self }
    }

    /// Adds the functions whose name contains `text`, and leaves out those that no such call adds.
    pub fn kernel(mut self, text: impl Into<String>) -> Self {
        self.kernels.push(text.into());
        self
    }

    /// Whether it keeps to some functions.
    pub fn has_kernels(&self) -> bool {
        !self.kernels.is_empty()
    }
}

/// A code object, and how a trace would refer to it.
#[derive(Debug)]
struct LoadedObject {
    object: Arc<CodeObject>,
    target: Target,
    id: u64,
    base: u64,
}

/// The code that some [`DisassemblyOptions`] choose of a code object, an offload bundle, a host program or an `.rgp`
/// file.
#[derive(Debug)]
pub struct ChosenCode {
    units: Vec<LoadedObject>,
    options: DisassemblyOptions,
}

impl ChosenCode {
    /// Reads a file whose code a trace would know by this `id`. It gives `None` if neither the file nor the options
    /// name a known processor.
    ///
    /// # Errors
    ///
    /// Fails if the file is of no such kind, or damaged.
    pub fn parse(
        bytes: Bytes,
        id: u64,
        options: DisassemblyOptions,
    ) -> Result<Option<Self>, att_codeobj::Error> {
        let objects = objects(bytes)?;
        let is_alone = objects.len() == 1;
        let mut units = Vec::new();
        for (object, base) in objects {
            let own = chip::target(&object);
            if !is_alone && options.target.is_some_and(|wanted| own != Some(wanted)) {
                continue;
            }
            let Some(target) = options.target.or(own) else { return Ok(None) };
            units.push(LoadedObject { object, target, id, base });
        }
        Ok(Some(Self { units, options }))
    }

    /// The instructions, in order.
    pub fn rows(&self) -> impl Iterator<Item = DisassemblyRow<'_>> {
        self.units.iter().flat_map(|unit| {
            unit.object.executable_sections().flat_map(|section| self.rows_of(unit, section))
        })
    }

    /// A sentence for each code object that is decoded for another processor than its own.
    pub fn stand_in_notes(&self) -> impl Iterator<Item = String> {
        self.units.iter().filter_map(|unit| chip::stand_in_note(&unit.object, unit.target))
    }

    /// The flaws in what has been read so far.
    pub fn warnings(&self) -> impl Iterator<Item = impl fmt::Display> {
        self.units.iter().flat_map(|unit| unit.object.warnings())
    }

    /// Decoding starts afresh at each symbol, so that padding or data cannot derail what follows.
    fn rows_of<'a>(
        &'a self,
        unit: &'a LoadedObject,
        section: CodeSection<'a>,
    ) -> impl Iterator<Item = DisassemblyRow<'a>> {
        let object = &unit.object;
        let kernels = &self.options.kernels;
        let mut symbols = Vec::from_iter(object.functions().iter().chain(object.labels()));
        symbols.retain(|symbol| section.defines(symbol));
        symbols.sort_by_key(|symbol| symbol.address());
        let mut symbols = symbols.into_iter().peekable();
        let mut offset = 0;
        let mut target = self.target_at(unit, section.address());
        let mut is_chosen = kernels.is_empty();
        let mut banks = isa::VgprBanks::default();
        let rows = std::iter::from_fn(move || {
            let rest = section.data().get(offset..).filter(|rest| !rest.is_empty())?;
            let address = section.address() + offset as u64;
            let labels = Vec::from_iter(std::iter::from_fn(|| {
                symbols.next_if(|symbol| symbol.address() <= address)
            }));
            let mut begins_function = false;
            if !labels.is_empty() {
                let function = object.function_at(address);
                let is_named = |symbol: &Symbol| {
                    kernels.iter().any(|text| {
                        symbol.name().contains(text)
                            || att_codeobj::demangle(symbol.name()).contains(text)
                    })
                };
                is_chosen = kernels.is_empty() || function.is_some_and(is_named);
                target = self.target_at(unit, address);
                begins_function = function.is_some_and(|function| function.address() == address);
            }
            if begins_function {
                banks = isa::VgprBanks::default();
            }
            let instruction =
                isa::decode(target, rest).map(|found| banks.follow(address, found)).ok_or(rest);
            let row = DisassemblyRow { unit, address, labels, begins_function, instruction };
            let room =
                symbols.peek().map_or(usize::MAX, |next| (next.address() - address) as usize);
            offset += room.min(row.size());
            Some(is_chosen.then_some(row))
        });
        rows.flatten()
    }

    fn target_at(&self, unit: &LoadedObject, address: u64) -> Target {
        unit.target.with_wave64(match self.options.lanes {
            WaveSize::Fixed { is_wave64 } => is_wave64,
            WaveSize::OfKernel if unit.target.major() > 9 => {
                // A device function has the wave size of the kernel before it.
                let kernels = unit.object.kernels();
                let before = kernels.partition_point(|kernel| kernel.entry() <= address);
                kernels.get(before.saturating_sub(1)).and_then(Kernel::wave_size) == Some(64)
            }
            _ => false,
        })
    }
}

/// Each code object in a file, with its load address.
fn objects(bytes: Bytes) -> Result<Vec<(Arc<CodeObject>, u64)>, att_codeobj::Error> {
    if rgp::is_rgp(&bytes) {
        let capture = rgp::Capture::parse(bytes)?;
        let loaded = capture.code_objects().iter();
        Ok(loaded.map(|code| (code.object().clone(), code.load_address().unwrap_or(0))).collect())
    } else if bundle::is_bundle(&bytes) {
        Bundle::parse(bytes)?
            .entries()
            .iter()
            .map(|entry| Ok((Arc::new(entry.code_object()?), 0)))
            .collect()
    } else {
        Ok(vec![(Arc::new(CodeObject::parse(bytes)?), 0)])
    }
}

/// One instruction of a [`ChosenCode`]. It prints as its text.
#[derive(Debug)]
pub struct DisassemblyRow<'a> {
    unit: &'a LoadedObject,
    /// The ELF virtual address.
    address: u64,
    labels: Vec<&'a Symbol>,
    begins_function: bool,
    /// A section can end with less than a word.
    instruction: Result<Instruction, &'a [u8]>,
}

impl<'a> DisassemblyRow<'a> {
    /// The id in the name of the file, or 0.
    pub fn code_object(&self) -> u64 {
        self.unit.id
    }

    /// Its address, as a trace would have it.
    pub fn address(&self) -> u64 {
        self.unit.base.wrapping_add(self.address)
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.instruction.map_or_else(<[u8]>::len, |instruction| instruction.size())
    }

    /// The processor that it is decoded for.
    pub fn target(&self) -> Target {
        self.unit.target
    }

    /// The symbols that stand before it.
    pub fn labels(&self) -> &[&'a Symbol] {
        &self.labels
    }

    /// Whether it is the first of a function.
    pub fn begins_function(&self) -> bool {
        self.begins_function
    }

    /// The kernel that it is the first of.
    pub fn kernel(&self) -> Option<&'a Kernel> {
        if self.labels.is_empty() { None } else { self.unit.object.kernel_at(self.address) }
    }

    /// Where it goes, if it is a branch.
    pub fn branch_target(&self) -> Option<u64> {
        Some(self.address().wrapping_add_signed(self.instruction.ok()?.branch_offset()?))
    }

    /// Its source line, and then that of each call through which it was inlined.
    pub fn source(&self) -> Vec<SourceFrame> {
        self.unit.object.source(self.address)
    }
}

impl fmt::Display for DisassemblyRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.instruction {
            Ok(instruction) => instruction.fmt(f),
            Err(bytes) => {
                let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}")));
                write!(f, ".byte {}", bytes.join(", "))
            }
        }
    }
}
