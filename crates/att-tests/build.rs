//! Lets tests show as ignored when what they need is absent.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(corpus, llvm)");
    println!("cargo::rerun-if-env-changed=ATT_CORPUS");
    println!("cargo::rerun-if-env-changed=PATH");
    if env::var_os("ATT_CORPUS").is_some() {
        println!("cargo::rustc-cfg=corpus");
    }
    let tools = ["llvm-mc-22", "llvm-objdump-22", "llvm-symbolizer-22", "clang-22", "ld.lld-22"];
    if tools.iter().all(|tool| Command::new(tool).arg("--version").output().is_ok()) {
        println!("cargo::rustc-cfg=llvm");
    }
}
