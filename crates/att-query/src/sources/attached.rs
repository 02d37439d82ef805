//! Telling the user which source files went into a page or folder that others may get.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Found, Lack};
use crate::words::counted;
use crate::{Health, Level};

/// The source files that went into an output, and those that were kept out.
#[derive(Default)]
pub(crate) struct Attached {
    included: BTreeSet<PathBuf>,
    kept_out: BTreeSet<Lack>,
}

impl Attached {
    pub(crate) fn record(&mut self, outcome: &Result<Found, Lack>) {
        match outcome {
            Ok(found) => drop(self.included.insert(found.path.clone())),
            Err(Lack::NotFound) => {}
            Err(lack) => drop(self.kept_out.insert(lack.clone())),
        }
    }

    /// `output` is what the files went into, such as "the page".
    pub(crate) fn tell(&self, output: &str, health: &mut Health) {
        if !self.included.is_empty() {
            let files = counted(self.included.len() as u64, "source file");
            let paths = list(&self.included);
            health.say(Level::Note, format!("{output} holds the whole text of {files}: {paths}"));
        }
        let mut private = BTreeSet::new();
        for lack in &self.kept_out {
            match lack {
                Lack::Private(path) => drop(private.insert(path.clone())),
                stale => health.say(Level::Note, stale.in_words()),
            }
        }
        if !private.is_empty() {
            let files = counted(private.len() as u64, "source file");
            let paths = list(&private);
            let remedy = "to add one, give its folder with --source-root";
            let message = format!("{output} leaves out {files} of this machine: {paths}; {remedy}");
            health.say(Level::Note, message);
        }
    }
}

fn list(paths: &BTreeSet<PathBuf>) -> String {
    Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ")
}
