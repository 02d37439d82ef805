//! Telling the user which source files went into a page or folder that others may get.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Lack, SourceFile};

/// The source files that went into an output, and those that were kept out.
#[derive(Debug, Default)]
pub struct Attached {
    included: BTreeSet<PathBuf>,
    kept_out: BTreeSet<Lack>,
}

impl Attached {
    /// Notes what [`Sources::read`](super::Sources::read) has given.
    pub fn record(&mut self, outcome: &Result<SourceFile, Lack>) {
        match outcome {
            Ok(found) => drop(self.included.insert(found.path.clone())),
            Err(Lack::NotFound) => {}
            Err(lack) => drop(self.kept_out.insert(lack.clone())),
        }
    }

    /// What the user should be told. `output` is what the files went into, such as "the page".
    pub fn notes(&self, output: &str) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.included.is_empty() {
            notes.push(format!("{output} holds the whole text of: {}", list(&self.included)));
        }
        let mut private = BTreeSet::new();
        for lack in &self.kept_out {
            match lack {
                Lack::Private(path) => drop(private.insert(path.clone())),
                stale => notes.push(stale.in_words()),
            }
        }
        if !private.is_empty() {
            let remedy =
                "if a file is source that may be shared, give its folder with --source-root";
            notes.push(format!(
                "{output} leaves out what did not come with the capture: {}; {remedy}",
                list(&private)
            ));
        }
        notes
    }
}

fn list(paths: &BTreeSet<PathBuf>) -> String {
    Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ")
}
