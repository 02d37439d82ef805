//! Reading the corpus that `ATT_CORPUS` names.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use att_decoder::{Capture, Placement, Trace};
use att_query::{Inputs, Inspector};

/// One folder of the corpus.
#[derive(Debug)]
pub struct Case {
    /// The folder.
    pub folder: PathBuf,
    traces: Vec<String>,
    arguments: Vec<String>,
}

/// A relative `ATT_CORPUS` counts from the repository.
fn corpus() -> PathBuf {
    let corpus = std::env::var_os("ATT_CORPUS").expect("ATT_CORPUS should name the corpus");
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(corpus)
}

/// What earlier releases stored, which lies beside the corpus.
pub fn released() -> PathBuf {
    corpus().join("../released")
}

/// The folders of the captures before and after real optimisations, which lie beside the corpus.
pub fn steps() -> Vec<PathBuf> {
    let entries = fs::read_dir(corpus().join("../steps")).unwrap();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.retain(|path| path.is_dir());
    folders.sort();
    assert!(!folders.is_empty());
    folders
}

/// Every case.
pub fn cases() -> Vec<Case> {
    let corpus = corpus();
    let folders = ["hardware", "synthetic"]
        .into_iter()
        .flat_map(|kind| fs::read_dir(corpus.join(kind)).unwrap());
    let mut cases: Vec<Case> = folders.map(|entry| Case::read(entry.unwrap().path())).collect();
    cases.sort_by(|a, b| a.folder.cmp(&b.folder));
    assert!(!cases.is_empty());
    cases
}

/// The lines of each kind in their order, except that waves are sorted.
pub fn by_kind(text: &str) -> BTreeMap<&str, Vec<Vec<&str>>> {
    let mut kinds: BTreeMap<&str, Vec<Vec<&str>>> = BTreeMap::new();
    for line in text.lines() {
        match line.split(' ').next().unwrap() {
            "status" => {}
            "inst" | "state" => kinds.get_mut("wave").unwrap().last_mut().unwrap().push(line),
            kind => kinds.entry(kind).or_default().push(vec![line]),
        }
    }
    kinds.entry("wave").or_default().sort();
    kinds
}

impl Case {
    fn read(folder: PathBuf) -> Self {
        let description: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let [traces, arguments] =
            ["traces", "args"].map(|key| serde_json::from_value(description[key].clone()).unwrap());
        Self { folder, traces, arguments }
    }

    /// Its traces, with the code that its description names.
    pub fn traces(&self) -> Vec<Trace> {
        let mut capture = Capture::new();
        self.traces.iter().for_each(|trace| capture.add(self.folder.join(trace)).unwrap());
        for pair in self.arguments.chunks(2) {
            if let Some((file, base)) = pair[1].split_once("@0x") {
                let placement = Placement::Address(u64::from_str_radix(base, 16).unwrap());
                capture.load_code_object(self.folder.join(file), Some(placement)).unwrap();
            } else {
                capture
                    .set_listing(att_decoder::listing::open(self.folder.join(&pair[1])).unwrap());
            }
        }
        capture.traces().to_vec()
    }

    /// The same, as `att` opens it.
    pub fn inspector(&self) -> Inspector {
        let mut inputs = Inputs::new();
        for trace in &self.traces {
            inputs = inputs.path(self.folder.join(trace));
        }
        self.with_code(inputs).open().unwrap()
    }

    /// Adds the code that its description names.
    pub fn with_code(&self, mut inputs: Inputs) -> Inputs {
        for pair in self.arguments.chunks(2) {
            inputs = match pair[1].split_once("@0x") {
                Some((file, base)) => {
                    let placement = Placement::Address(u64::from_str_radix(base, 16).unwrap());
                    inputs.code_object(self.folder.join(file), Some(placement))
                }
                None => inputs.listing(self.folder.join(&pair[1])),
            };
        }
        inputs
    }

    /// The id, load address (or 0) and file of each code object, unless the case takes a listing.
    pub fn code_objects(&self) -> Option<Vec<(u64, u64, PathBuf)>> {
        let placed = (1..).zip(self.arguments.chunks(2)).map(|(id, pair)| {
            let (file, base) = pair[1].split_once("@0x")?;
            Some((id, u64::from_str_radix(base, 16).unwrap(), self.folder.join(file)))
        });
        let numbered = self.files(&["out"]).into_iter().filter_map(|file| {
            let id = file.file_stem()?.to_str()?.rsplit_once("_id_")?.1.parse().ok()?;
            Some(Some((id, 0, file)))
        });
        placed.chain(numbered).collect()
    }

    /// The expected record text of one of its traces.
    pub fn expected(&self, trace: &Trace) -> String {
        let name = trace.path().with_extension("txt.gz");
        let file =
            File::open(self.folder.join("expected").join(name.file_name().unwrap())).unwrap();
        io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap()
    }

    /// The files of its capture that have one of these extensions.
    pub fn files(&self, extensions: &[&str]) -> Vec<PathBuf> {
        let files =
            fs::read_dir(self.folder.join("capture")).unwrap().map(|entry| entry.unwrap().path());
        files
            .filter(|file| {
                extensions.iter().any(|&wanted| file.extension().is_some_and(|own| own == wanted))
            })
            .collect()
    }
}
