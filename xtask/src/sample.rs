//! Making the sample capture.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use att_decoder::{Code, CodeObject, Generation};
use att_sim::{Launch, Program, Simulation};

use crate::{Freshness, root, run};

const CODE_OBJECT: &str = "samples/gemm/1_gfx942_code_object_id_1.out";
const TRACE: &str = "samples/gemm/1_1_shader_engine_0_1.att";

pub(crate) fn folder() -> PathBuf {
    root().join("samples/gemm")
}

pub(crate) fn code_object() -> PathBuf {
    root().join(CODE_OBJECT)
}

pub(crate) fn trace() -> PathBuf {
    root().join(TRACE)
}

pub(crate) fn update(freshness: Freshness) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let object = scratch.path().join("gemm.o");
    let linked = scratch.path().join("gemm.hsaco");
    let flags = "--target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -std=c++20 -O3 -g \
        -fdebug-compilation-dir=. -fno-ident -c samples/gemm.cpp -o";
    run(Command::new("clang-22").current_dir(root()).args(flags.split(' ')).arg(&object))?;
    run(Command::new("ld.lld-22").arg("-shared").arg(&object).arg("-o").arg(&linked))?;

    let elf = fs::read(linked)?;
    let mut code = Code::new();
    let object = CodeObject::parse(elf.clone().into())?;
    let kernel = object.kernels().first().context("the sample has no kernel")?.clone();
    code.load(1, object);
    let program = Program::of_function(&code, kernel.entry(), Generation::Gfx9)
        .context("reading the kernel")?;
    let lds_bytes = kernel.lds_bytes().unwrap_or(0);
    let vgprs = kernel.vgprs().unwrap_or(8);
    let launch =
        Launch { waves: 24, resident: 12, trips: 16, lds_bytes, vgprs, ..Launch::of(program) };
    let simulation = Simulation { other_cus: 3, ..Simulation::new(Generation::Gfx9, [launch]) };
    freshness.write(CODE_OBJECT, &elf)?;
    freshness.write(TRACE, &simulation.run().0)
}

pub(crate) fn write_marked(folder: &Path) -> Result<()> {
    let elf = fs::read(code_object())?;
    for (name, bytes) in att_sim::marked_capture(&elf) {
        fs::write(folder.join(name), bytes)?;
    }
    Ok(())
}
