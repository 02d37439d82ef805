//! Compares a code object's disassembly with that of `llvm-objdump-22`.

use std::path::Path;
use std::process::Command;

use att_isa::{Target, decode};

/// Where `e_flags` lies in a 64-bit ELF header.
const FLAGS_OFFSET: usize = 48;

/// Asserts that every instruction has LLVM's length and text, and returns how many there were.
pub(crate) fn assert_same_as_llvm(path: &Path) -> usize {
    let elf = std::fs::read(path).unwrap();
    let flags = u32::from_le_bytes(*elf[FLAGS_OFFSET..].first_chunk().unwrap());
    let target = Target::from_elf_flags(flags).unwrap();
    let output = Command::new("llvm-objdump-22").args(["-d", "-z"]).arg(path).output();
    let output = output.expect("llvm-objdump-22 should be installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();

    let mut code = Vec::new();
    let mut expected = Vec::new();
    for (text, comment) in listing.lines().filter_map(|line| line.split_once("// ")) {
        let start = code.len();
        let words = comment.split(' ').skip(1).map_while(|word| u32::from_str_radix(word, 16).ok());
        code.extend(words.flat_map(u32::to_le_bytes));
        expected.push((start, code.len() - start, text.trim()));
    }
    for &(start, size, text) in &expected {
        let instruction = decode(target, &code[start..]).unwrap();
        let place = format_args!("{}: {:02x?}", path.display(), &code[start..start + size]);
        assert_eq!(
            (instruction.to_string().as_str(), instruction.size()),
            (text.split(' ').next().unwrap(), size),
            "{place}"
        );
    }
    expected.len()
}
