//! How `att` copes with much code: one huge kernel, and thousands of code objects.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use att_decoder::{Code, CodeObject, Generation};
use att_sim::{Launch, Program, Simulation};

use super::race;
use super::scaling::Bench;

const DISTINCT_INSTRUCTIONS: usize = 300_000;
const FEW_OBJECTS: u32 = 200;
const MANY_OBJECTS: u32 = 2000;
const ROUNDS: u32 = 5;

/// The name of the kernel. Each copy of a small one gets a number in place of the zeros.
const KERNEL: &str = "kernel_0000";

/// What an unrolled loop might repeat.
const STRETCH: [&str; 10] = [
    "global_load_dword v1, v0, s[0:1]",
    "v_add_u32 v0, 0x100, v0",
    "v_mul_f32 v2, v3, v4",
    "v_fma_f32 v5, v2, v2, v5",
    "s_add_u32 s4, s4, 1",
    "v_max_f32 v6, v5, v6",
    "s_waitcnt vmcnt(0)",
    "v_add_f32 v3, v1, v3",
    "v_mul_f32 v4, v1, v4",
    "v_sub_f32 v7, v7, v4",
];

/// A code object whose kernel has about so many `instructions`, and a launch of four waves of it.
fn build(folder: &Path, instructions: usize) -> Result<(Vec<u8>, Launch)> {
    let body = format!("{}\n", STRETCH.join("\n")).repeat(instructions / STRETCH.len());
    let source = format!(
        ".text\n.globl {KERNEL}\n.p2align 8\n.type {KERNEL},@function\n{KERNEL}:\n{body}s_endpgm\n\
         .size {KERNEL}, .-{KERNEL}\n"
    );
    fs::write(folder.join("kernel.s"), source)?;
    let assemble = "-triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj kernel.s -o kernel.o";
    crate::run(Command::new("llvm-mc-22").current_dir(folder).args(assemble.split(' ')))?;
    let link = "-shared kernel.o -o kernel.so";
    crate::run(Command::new("ld.lld-22").current_dir(folder).args(link.split(' ')))?;

    let elf = fs::read(folder.join("kernel.so"))?;
    let object = CodeObject::parse(elf.clone().into())?;
    let entry = object.functions().first().context("the kernel has no symbol")?.address();
    let mut code = Code::new();
    code.load(1, object);
    let program = Program::of_function(&code, entry, Generation::Gfx9).context("no kernel")?;
    Ok((elf, Launch { waves: 4, resident: 4, ..Launch::of(program) }))
}

fn write_object(folder: &Path, id: u32, elf: &[u8]) -> Result<()> {
    let mut renamed = elf.to_vec();
    let name = KERNEL.replace("0000", &format!("{id:04}"));
    for start in (0..elf.len()).filter(|&start| elf[start..].starts_with(KERNEL.as_bytes())) {
        renamed[start..start + name.len()].copy_from_slice(name.as_bytes());
    }
    Ok(fs::write(folder.join(format!("1_gfx942_code_object_id_{id}.out")), renamed)?)
}

fn write_trace(folder: &Path, dispatch: u32, launches: Vec<Launch>) -> Result<()> {
    let mut file = File::create(folder.join(format!("1_1_shader_engine_0_{dispatch}.att")))?;
    Ok(Simulation::new(Generation::Gfx9, launches).write(&mut file)?)
}

/// A capture with one dispatch from each of `count` code objects, in one stream or in a file each.
fn many_objects(parent: &Path, count: u32, is_one_stream: bool) -> Result<PathBuf> {
    const INSTRUCTIONS: usize = 100;

    let folder = parent.join(format!("objects-{count}-{is_one_stream}"));
    fs::create_dir(&folder)?;
    let (elf, launch) = build(parent, INSTRUCTIONS)?;
    let launches = (1..=count).map(|code_object| Launch { code_object, ..launch.clone() });
    (1..=count).try_for_each(|id| write_object(&folder, id, &elf))?;
    if is_one_stream {
        write_trace(&folder, 1, launches.collect())?;
    } else {
        (1..)
            .zip(launches)
            .try_for_each(|(dispatch, one)| write_trace(&folder, dispatch, vec![one]))?;
    }
    Ok(folder)
}

fn measure_huge_kernel(bench: &Bench) -> Result<()> {
    let folder = bench.folder.path().join("huge");
    fs::create_dir(&folder)?;
    let (elf, launch) = build(bench.folder.path(), DISTINCT_INSTRUCTIONS)?;
    write_object(&folder, 1, &elf)?;
    write_trace(&folder, 1, vec![launch])?;
    println!("\n|{DISTINCT_INSTRUCTIONS} instructions|Time|Peak memory|\n|---|---|---|");
    for words in ["stats", "summary", "hotspots", "report --force --output page.html"] {
        let [seconds] = race(1, [&mut || crate::run(&mut bench.command(words, &folder, 2))])?;
        println!("|`{words}`|{seconds:.1} s|{:.0} MB|", bench.peak_megabytes(words, &folder)?);
    }
    Ok(())
}

fn measure_many_objects(bench: &Bench) -> Result<()> {
    println!("\n|Input|Command|{FEW_OBJECTS} objects|{MANY_OBJECTS}|Ratio|\n|---|---|---|---|---|");
    for (name, is_one_stream) in [("A file each", false), ("One stream", true)] {
        let few = many_objects(bench.folder.path(), FEW_OBJECTS, is_one_stream)?;
        let many = many_objects(bench.folder.path(), MANY_OBJECTS, is_one_stream)?;
        for words in ["summary", "diff"] {
            let run = |input: &Path| {
                let mut command = bench.command(words, input, 2);
                if words == "diff" {
                    command.arg(input);
                }
                crate::run(&mut command)
            };
            let [short, long] = race(ROUNDS, [&mut || run(&few), &mut || run(&many)])?;
            println!("|{name}|`{words}`|{short:.3} s|{long:.2} s|{:.1}|", long / short);
        }
    }
    Ok(())
}

pub(super) fn measure() -> Result<()> {
    let bench = Bench::new()?;
    measure_huge_kernel(&bench)?;
    measure_many_objects(&bench)
}
