//! Which dispatch an answer is about.

use std::collections::BTreeSet;
use std::sync::Arc;

use att_analysis::figures::SourceLine;
use att_analysis::words::{self, shorten};
use att_capture::sources::{Audience, Lack, SourceFile, Sources};
use att_decoder::Pc;
use serde::{Deserialize, Serialize};

const TITLE_KERNEL_CHARACTERS: usize = 160;

/// Which dispatch an answer is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchInfo {
    /// Its name, which parses as a [`DispatchChoice`](crate::DispatchChoice).
    pub dispatch: String,
    /// The profiler's number for it, if the names of its files have one.
    pub number: Option<u64>,
    /// Its place in those files, from 1. 0 stands for the waves from before the first dispatch.
    pub position: u64,
    /// Numbers the capture's processes from 0.
    pub process: usize,
    /// The profiler's handle for the GPU.
    pub agent: Option<u64>,
    /// The kernel's name, demangled, or else where it is.
    pub kernel: String,
    /// The id of the kernel's code object.
    pub code_object: u64,
    /// The kernel's entry point there.
    pub address: u64,
    /// Its traces, one for each shader engine.
    pub traces: Vec<String>,
    /// If the inputs hold several runs, the folder, process, GPU or file that tells its own from the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// If the answer is about only a [part](crate::Window) of it, that part in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<String>,
    #[serde(skip)]
    pub(crate) weight: i64,
    #[serde(skip)]
    pub(crate) sources: Arc<Sources>,
}

att_analysis::equal_as_json!(DispatchInfo);

impl DispatchInfo {
    /// `dispatch 5: kernel`, with the run if there are several.
    pub fn title(&self) -> String {
        self.title_with(&shorten(&self.kernel, TITLE_KERNEL_CHARACTERS))
    }

    /// The titles of dispatches that are shown together. No kernel's name is cut before it differs.
    pub fn titles(all: &[&Self]) -> Vec<String> {
        let kernels = Vec::from_iter(all.iter().map(|info| info.kernel.as_str()));
        let kernels = words::shorten_apart(&kernels, TITLE_KERNEL_CHARACTERS);
        all.iter().zip(kernels).map(|(info, kernel)| info.title_with(&kernel)).collect()
    }

    /// Whether both are about one dispatch of one capture, whatever their windows.
    pub fn is_of_same_dispatch(&self, other: &Self) -> bool {
        self.traces == other.traces && self.position == other.position
    }

    fn title_with(&self, kernel: &str) -> String {
        let part = self.window.as_ref().map(|part| format!(" (only {part})")).unwrap_or_default();
        match &self.run {
            Some(run) => format!("dispatch {} of {run}{part}: {kernel}", self.dispatch),
            None => format!("dispatch {}{part}: {kernel}", self.dispatch),
        }
    }

    /// The text of a line of its source, without the blanks around it. It is there if the file can be had,
    /// and still is the one that ran.
    pub fn source_text(&self, line: &SourceLine) -> Option<String> {
        let lines = self.sources.lines(&line.file, self.entry()).ok()?;
        Some(lines.get(line.line)?.trim().to_owned())
    }

    /// A sentence for each file of these lines whose text is withheld, because it has changed since it ran.
    pub fn stale_sources<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a SourceLine>,
    ) -> Vec<String> {
        let files = BTreeSet::from_iter(lines.into_iter().map(|line| &line.file));
        let lacks =
            files.into_iter().filter_map(|file| self.sources.lines(file, self.entry()).err());
        lacks.filter(Lack::is_stale).map(|lack| lack.in_words()).collect()
    }

    /// The whole source file at `path`, if this `audience` may see it.
    ///
    /// # Errors
    ///
    /// Says why there is no text.
    pub fn source_file(&self, path: &str, audience: Audience) -> Result<SourceFile, Lack> {
        self.sources.read(path, self.entry(), audience)
    }

    fn entry(&self) -> Pc {
        Pc::new(self.code_object, self.address)
    }

    /// An address in hexadecimal, after its code object's id if that is not the kernel's own.
    pub fn address_of(&self, code_object: u64, address: u64) -> String {
        words::address(Pc::new(code_object, address), self.code_object)
    }
}
