//! `att disasm`

use std::io::{self, Write};
use std::path::PathBuf;

use att_decoder::isa::Target;
use att_decoder::{Kernel, SourceFrame};
use att_query::words::plain;
use att_query::{Disassembly, DisassemblyOptions};
use clap::{Args, ValueEnum};

use crate::outcome::{Outcome, conclude};
use crate::text::line;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum DisasmFormat {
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
    format: DisasmFormat,
    /// The processor: which of a bundle's to show, or what the code is for if its ELF header does not say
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

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let mut choices =
        options.kernels.iter().fold(DisassemblyOptions::new(), DisassemblyOptions::kernel);
    if let Some(target) = options.target {
        choices = choices.target(target);
    }
    choices = match &options.wave_size {
        Some(lanes) => choices.wave64(lanes == "64"),
        None if options.format == DisasmFormat::Text => choices.wave_size_of_kernel(),
        None => choices,
    };
    let code = match options.file.as_os_str() == "-" {
        true => Disassembly::read("-", io::stdin(), choices)?,
        false => Disassembly::open(&options.file, choices)?,
    };
    match options.format {
        DisasmFormat::Text => print(output, &code)?,
        DisasmFormat::Json => code.write_json(output)?,
        DisasmFormat::Tsv => {
            for row in code.rows() {
                writeln!(
                    output,
                    "{}\t{:x}\t{}\t{row}",
                    row.code_object(),
                    row.address(),
                    row.size()
                )?;
            }
        }
    }
    Ok(conclude(&code.health()))
}

fn print(output: &mut dyn Write, code: &Disassembly) -> io::Result<()> {
    let mut shown_source = String::new();
    for row in code.rows() {
        for symbol in row.labels() {
            let gap = if row.begins_function() { "\n" } else { "" };
            writeln!(output, "{gap}{}:", plain(symbol.demangled()))?;
        }
        if let Some(kernel) = row.kernel() {
            writeln!(output, "; {}{}", row.target(), resources(kernel))?;
        }
        let source = Vec::from_iter(row.source().iter().map(SourceFrame::to_string)).join(" -> ");
        if source != shown_source && !source.is_empty() {
            line(output, &format!("; {source}"))?;
        }
        shown_source = source;
        write!(output, "  {:6x}  {row}", row.address())?;
        match row.branch_target() {
            Some(target) => writeln!(output, "  ; to {target:x}")?,
            None => writeln!(output)?,
        }
    }
    Ok(())
}

fn resources(kernel: &Kernel) -> String {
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
