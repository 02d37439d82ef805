//! Every code object of the corpus disassembles as LLVM does it.

mod objdump;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

fn code_objects(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            code_objects(&path, found);
        } else if path.extension().is_some_and(|kind| kind == "out" || kind == "hsaco") {
            found.push(path);
        }
    }
}

#[test]
#[ignore = "needs the corpus in ATT_CORPUS and llvm-objdump-22"]
fn corpus_code_objects_match_llvm() {
    let corpus = std::env::var_os("ATT_CORPUS").expect("ATT_CORPUS should name the corpus");
    let mut paths = Vec::new();
    code_objects(corpus.as_ref(), &mut paths);
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(std::fs::read(path).unwrap()));
    let instructions: usize = paths.iter().map(|path| objdump::assert_same_as_llvm(path)).sum();
    assert!(instructions > 500_000, "only {instructions} instructions");
}
