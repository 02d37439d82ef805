//! The disassembler and the debug information against LLVM's tools.

use std::fs;
use std::path::Path;
use std::process::Command;

use att_decoder::isa::{self, Target};
use att_decoder::{CodeObject, Generation, Line};

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compares every instruction, and returns the object and their addresses.
fn assert_disassembles_as_llvm(path: &Path, wave64: bool) -> (CodeObject, Vec<u64>) {
    let object = CodeObject::parse(fs::read(path).unwrap().into()).unwrap();
    let target = Target::from_elf_flags(object.elf_flags().unwrap()).unwrap().with_wave64(wave64);
    let mut objdump = Command::new("llvm-objdump-22");
    let listing = output_of(
        objdump.args(["-d", "-z"]).args(wave64.then_some("--mattr=+wavefrontsize64")).arg(path),
    );
    let mut addresses = Vec::new();
    for (text, comment) in listing.lines().filter_map(|line| line.split_once("// ")) {
        let Some((address, words)) = comment.split_once(": ") else { continue };
        let address = u64::from_str_radix(address, 16).unwrap();
        let size = 4 * words
            .split(' ')
            .take_while(|word| word.len() == 8 && u32::from_str_radix(word, 16).is_ok())
            .count();
        let ours = isa::decode(target, object.code_at(address).unwrap()).unwrap();
        assert_eq!(
            (ours.to_string().as_str(), ours.size()),
            (text.trim(), size),
            "{}: {words}",
            path.display()
        );
        addresses.push(address);
    }
    (object, addresses)
}

#[test]
#[cfg_attr(not(all(corpus, llvm)), ignore = "needs ATT_CORPUS and LLVM 22")]
fn the_corpus_disassembles_as_llvm_has_it() {
    let mut seen = std::collections::HashSet::new();
    let files = att_tests::cases().into_iter().flat_map(|case| case.files(&["out", "hsaco"]));
    let distinct = files.filter(|file| seen.insert(fs::read(file).unwrap()));
    let instructions: usize =
        distinct.map(|file| assert_disassembles_as_llvm(&file, false).1.len()).sum();
    assert!(instructions > 500_000);
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn compiled_kernels_have_llvms_text_and_inline_stacks() {
    let folder = tempfile::tempdir().unwrap();
    let [unlinked, linked] = ["kernels.o", "kernels.hsaco"].map(|name| folder.path().join(name));
    for flags in [
        "-mcpu=gfx90a",
        "-mcpu=gfx942 -gz=zlib",
        "-mcpu=gfx950 -gdwarf-4",
        "-mcpu=gfx1030 -gz=zstd",
        "-mcpu=gfx1100",
        "-mcpu=gfx1100 -mwavefrontsize64",
        "-mcpu=gfx1201",
        "-mcpu=gfx1250",
    ] {
        let common =
            "--target=amdgcn-amd-amdhsa -nogpulib -std=c++20 -g -O3 -c kernels/inlined.cpp"
                .split(' ');
        output_of(
            Command::new("clang-22").args(common).args(flags.split(' ')).arg("-o").arg(&unlinked),
        );
        let mut linker = Command::new("ld.lld-22");
        if let Some((_, method)) = flags.split_once("-gz=") {
            linker.arg(format!("--compress-debug-sections={method}"));
        }
        output_of(linker.arg("-shared").arg(&unlinked).arg("-o").arg(&linked));
        let wave64 = flags.contains("size64");
        let (object, addresses) = assert_disassembles_as_llvm(&linked, wave64);
        let histogram =
            object.kernels().iter().find(|kernel| kernel.name() == Some("histogram")).unwrap();
        let lanes = if wave64 || flags.contains("gfx9") { 64 } else { 32 };
        assert!(
            histogram.scratch_bytes() >= Some(80) && histogram.wave_size() == Some(lanes),
            "{flags}"
        );
        assert!(
            object
                .functions()
                .iter()
                .any(|symbol| symbol.demangled() == "sample::polynomial(double, int)")
        );

        let mut symbolizer = Command::new("llvm-symbolizer-22");
        symbolizer.args(["--inlines", "--functions=none", "--obj"]).arg(&linked);
        let stacks =
            output_of(symbolizer.args(addresses.iter().map(|address| format!("{address:#x}"))));
        let mut deepest = 0;
        for (&address, stack) in addresses.iter().zip(stacks.split("\n\n")) {
            // A column means nothing without a line.
            let frames = stack.lines().filter(|frame| !frame.starts_with("??"));
            let expected = Vec::from_iter(frames.map(|frame| {
                frame.split_once(":0:").map_or(frame.to_owned(), |(file, _)| format!("{file}:0:0"))
            }));
            let ours = Vec::from_iter(
                object
                    .source(address)
                    .iter()
                    .map(|frame| format!("{frame}:{}", frame.column * frame.line.min(1))),
            );
            assert_eq!(ours, expected, "{flags} at {address:x}");
            deepest = deepest.max(ours.len());
        }
        assert!(deepest >= 3 && object.warnings().count() == 0, "{flags}");
    }
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn a_slice_of_the_sweep() {
    for processor in ["gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1151", "gfx1201", "gfx1250"] {
        let found = att_isa_gen::sweep(processor, processor == "gfx1030", 8, 3).unwrap();
        assert!(found.instructions > 3000 && found.wrong_lengths == 0, "{processor}: {found:x?}");
        assert!(found.differences.len() * 500 <= found.instructions, "{processor}: {found:x?}");
    }
}

#[test]
fn machine_code_and_text_agree_on_every_class() {
    for target in att_isa_gen::FAMILIES
        .iter()
        .flat_map(|(_, names)| *names)
        .map(|name| Target::from_name(name).unwrap())
    {
        let generation = *Generation::ALL
            .iter()
            .find(|generation| generation.major() == target.major())
            .unwrap();
        for (mnemonic, class) in isa::generator::classes(target) {
            let line = Line::from_text(&format!("{mnemonic} 0"), 4, generation).unwrap();
            assert_eq!(
                format!("{class:?}"),
                format!("{:?}", line.class()),
                "{mnemonic} on {target}"
            );
        }
    }
}
