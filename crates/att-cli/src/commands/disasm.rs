//! `att disasm`

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use att_codeobj::bundle::{self, Bundle};
use att_codeobj::{CodeObject, CodeSection, SourceFrame, Symbol, rgp};
use att_decoder::isa::{self, Instruction, Target};
use bytes::Bytes;
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::text::{self, complain, line};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// The columns that --isa reads
    Tsv,
}

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// A code object, an offload bundle, an .rgp file, or - for standard input
    file: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The processor: which of a bundle's to show, or what a file without a header is for
    #[arg(long, value_name = "gfxN", value_parser = |name: &str| Target::nearest(name).ok_or("unknown processor"))]
    target: Option<Target>,
    /// Lanes per wave, which decide how lane masks print [default: each kernel's in the text, and
    /// otherwise the processor's, as llvm-objdump has it]
    #[arg(long, value_name = "LANES", value_parser = ["32", "64"])]
    wave_size: Option<String>,
    /// Only functions whose name contains this
    #[arg(long = "kernel", value_name = "TEXT")]
    kernels: Vec<String>,
}

/// A code object, and how a trace would refer to it.
struct Unit {
    object: Arc<CodeObject>,
    target: Target,
    id: u64,
    base: u64,
}

/// An instruction at an ELF virtual address, and the symbols that stand before it.
struct Row<'a> {
    unit: &'a Unit,
    address: u64,
    labels: Vec<&'a Symbol>,
    /// A section can end with less than a word.
    instruction: Result<Instruction, &'a [u8]>,
}

impl Row<'_> {
    fn size(&self) -> usize {
        self.instruction.map_or_else(<[u8]>::len, |instruction| instruction.size())
    }

    fn traced_address(&self) -> u64 {
        self.unit.base.wrapping_add(self.address)
    }
}

impl std::fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.instruction {
            Ok(instruction) => instruction.fmt(f),
            Err(bytes) => write!(
                f,
                ".byte {}",
                Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}"))).join(", ")
            ),
        }
    }
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let name = options.file.display();
    let bytes =
        read(&options.file).map_err(|error| Failure::unusable(format!("{name}: {error}")))?;
    let objects = objects(bytes).map_err(|error| Failure::nothing(format!("{name}: {error}")))?;
    let units = options.units(objects)?;
    let sections = units
        .iter()
        .flat_map(|unit| unit.object.executable_sections().map(move |section| (unit, section)));
    let mut rows = sections.flat_map(|(unit, section)| options.rows(unit, section)).peekable();
    if rows.peek().is_none() {
        return Err(Failure::nothing(format!(
            "{name}: no code{}",
            if options.kernels.is_empty() { "" } else { " matches --kernel" }
        )));
    }
    match options.format {
        Format::Tsv => rows.try_for_each(|row| {
            writeln!(output, "{}\t{:x}\t{}\t{row}", row.unit.id, row.traced_address(), row.size())
        })?,
        Format::Json => text::print_json_arrays(
            output,
            &mut [("instructions", &mut rows.map(|row| to_json(&row)))],
        )?,
        Format::Text => print(output, rows)?,
    }
    units
        .iter()
        .flat_map(|unit| unit.object.warnings())
        .for_each(|flaw| complain("warning", &format!("{name}: {flaw}")));
    Ok(Status::Done)
}

fn read(path: &std::path::Path) -> io::Result<Bytes> {
    if path.as_os_str() == "-" {
        return input::spool(&mut io::stdin());
    }
    input::spool(&mut File::open(path)?)
}

/// Each code object in a file, with its load address.
fn objects(bytes: Bytes) -> Result<Vec<(Arc<CodeObject>, u64)>, att_codeobj::Error> {
    if rgp::is_rgp(&bytes) {
        let capture = rgp::Capture::parse(bytes)?;
        Ok(capture
            .code_objects()
            .iter()
            .map(|code| (code.object().clone(), code.load_address().unwrap_or(0)))
            .collect())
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

impl Options {
    fn units(&self, objects: Vec<(Arc<CodeObject>, u64)>) -> Outcome<Vec<Unit>> {
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let id =
            stem.rsplit_once("code_object_id_").and_then(|(_, id)| id.parse().ok()).unwrap_or(0);
        let (mut units, is_alone) = (Vec::new(), objects.len() == 1);
        for (object, base) in objects {
            let own = att_decoder::chip::target(&object);
            if let Some(note) =
                self.target.or(own).and_then(|used| att_decoder::chip::stand_in_note(&object, used))
            {
                complain("note", &format!("{}: {note}", self.file.display()));
            }
            let unknown = || {
                Failure::unusable(format!(
                    "{}: the header names no known processor; add --target",
                    self.file.display()
                ))
            };
            if is_alone || self.target.is_none_or(|wanted| own == Some(wanted)) {
                units.push(Unit {
                    target: self.target.or(own).ok_or_else(unknown)?,
                    object,
                    id,
                    base,
                });
            }
        }
        Ok(units)
    }

    /// Decoding starts afresh at each symbol, so that padding or data cannot derail what follows.
    fn rows<'a>(
        &'a self,
        unit: &'a Unit,
        section: CodeSection<'a>,
    ) -> impl Iterator<Item = Row<'a>> {
        let object = &unit.object;
        let mut symbols: Vec<&Symbol> = object
            .functions()
            .iter()
            .chain(object.labels())
            .filter(|symbol| section.defines(symbol))
            .collect();
        symbols.sort_by_key(|symbol| symbol.address());
        let (mut symbols, mut offset) = (symbols.into_iter().peekable(), 0);
        let (mut target, mut is_chosen) =
            (self.target_at(unit, section.address()), self.kernels.is_empty());
        let mut banks = isa::VgprBanks::default();
        let rows = std::iter::from_fn(move || {
            let (rest, address) = (
                section.data().get(offset..).filter(|rest| !rest.is_empty())?,
                section.address() + offset as u64,
            );
            let labels: Vec<&Symbol> =
                std::iter::from_fn(|| symbols.next_if(|symbol| symbol.address() <= address))
                    .collect();
            if !labels.is_empty() {
                let is_named = |symbol: &Symbol| {
                    self.kernels.iter().any(|text| att_codeobj::name_contains(symbol.name(), text))
                };
                is_chosen =
                    self.kernels.is_empty() || object.function_at(address).is_some_and(is_named);
                target = self.target_at(unit, address);
                if object.function_at(address).is_some_and(|function| function.address() == address)
                {
                    banks = isa::VgprBanks::default();
                }
            }
            let row = Row {
                unit,
                address,
                labels,
                instruction: isa::decode(target, rest)
                    .map(|found| banks.follow(address, found))
                    .ok_or(rest),
            };
            offset += symbols
                .peek()
                .map_or(usize::MAX, |next| (next.address() - address) as usize)
                .min(row.size());
            Some(is_chosen.then_some(row))
        });
        rows.flatten()
    }

    fn target_at(&self, unit: &Unit, address: u64) -> Target {
        let of_kernel = || {
            let kernels = unit.object.kernels();
            kernels
                .get(kernels.partition_point(|kernel| kernel.entry() <= address).saturating_sub(1))?
                .wave_size()
        };
        match &self.wave_size {
            Some(lanes) => unit.target.with_wave64(lanes == "64"),
            None => unit.target.with_wave64(
                self.format == Format::Text && unit.target.major() > 9 && of_kernel() == Some(64),
            ),
        }
    }
}

fn to_json(row: &Row<'_>) -> Value {
    json!({
        "code_object": row.unit.id,
        "address": row.traced_address(),
        "size_bytes": row.size(),
        "instruction": row.to_string(),
        "target": row.unit.target.name(),
        "labels": row.labels.iter().map(|symbol| symbol.name()).collect::<Value>(),
        "source": text::source_json(&row.unit.object.source(row.address)),
    })
}

fn print<'a>(output: &mut dyn Write, rows: impl Iterator<Item = Row<'a>>) -> io::Result<()> {
    let mut shown: Vec<SourceFrame> = Vec::new();
    for row in rows {
        let object = &row.unit.object;
        for symbol in &row.labels {
            let gap = if object
                .function_at(row.address)
                .is_some_and(|function| function.address() == row.address)
            {
                "\n"
            } else {
                ""
            };
            writeln!(output, "{gap}{}:", text::plain(symbol.demangled()))?;
        }
        if let Some(kernel) =
            (!row.labels.is_empty()).then(|| object.kernel_at(row.address)).flatten()
        {
            writeln!(output, "; {}{}", row.unit.target, resources(kernel))?;
        }
        let source = object.source(row.address);
        if !source
            .iter()
            .map(|frame| (&frame.file, frame.line))
            .eq(shown.iter().map(|frame| (&frame.file, frame.line)))
        {
            if !source.is_empty() {
                line(
                    output,
                    &format!(
                        "; {}",
                        Vec::from_iter(source.iter().map(ToString::to_string)).join(" -> ")
                    ),
                )?;
            }
            shown = source;
        }
        write!(output, "  {:6x}  {row}", row.traced_address())?;
        match row.instruction.ok().and_then(|instruction| instruction.branch_offset()) {
            Some(offset) => {
                writeln!(output, "  ; to {:x}", row.traced_address().wrapping_add_signed(offset))?
            }
            None => writeln!(output)?,
        }
    }
    Ok(())
}

fn resources(kernel: &att_codeobj::Kernel) -> String {
    let figures = [
        (kernel.wave_size(), "lanes"),
        (kernel.vgprs(), "VGPRs"),
        (kernel.agprs(), "AGPRs"),
        (kernel.sgprs(), "SGPRs"),
        (kernel.lds_bytes(), "bytes of LDS"),
        (kernel.scratch_bytes(), "bytes of scratch"),
        (kernel.vgpr_spills().filter(|&count| count > 0), "VGPR spills"),
        (kernel.sgpr_spills().filter(|&count| count > 0), "SGPR spills"),
        (kernel.max_workgroup_size(), "work-items at most"),
    ];
    figures.iter().filter_map(|(figure, unit)| Some(format!(", {} {unit}", (*figure)?))).collect()
}
