//! Uses the reader of code objects alone, to list the kernels of those in a folder.
//!
//! `cargo run --example list_kernels -- samples/gemm`

use std::error::Error;
use std::fs;

use att_codeobj::{CodeObject, demangle};

fn main() -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir(std::env::args_os().nth(1).ok_or("give a folder")?)? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != "out" && extension != "hsaco") {
            continue;
        }
        let object = CodeObject::parse(fs::read(&path)?.into())?;
        println!("{} ({})", path.display(), object.processor().unwrap_or("unknown chip"));
        for kernel in object.kernels() {
            let name = demangle(kernel.name().unwrap_or("(no name)"));
            print!("  {:#x} {}", kernel.entry(), name.escape_debug());
            if let Some(vgprs) = kernel.vgprs() {
                print!(", {vgprs} VGPRs");
            }
            if let Some(bytes) = kernel.lds_bytes() {
                print!(", {bytes} bytes of LDS");
            }
            if let Some(line) = object.source(kernel.entry()).last() {
                print!(", at {}", line.to_string().escape_debug());
            }
            println!();
        }
    }
    Ok(())
}
