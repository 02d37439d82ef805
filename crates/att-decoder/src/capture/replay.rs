//! Traces that are records already, such as those of a viewer's folder. Not a stable interface.

use std::path::PathBuf;
use std::sync::Arc;

use super::discover::Process;
use super::store::Place;
use super::trace::Origin;
use super::{Capture, StoredFile, Trace};
use crate::{Code, Error, Generation, Sink, StreamSummary};

/// Gives a sink the records of one shader engine, in an order that a decoder could have given them.
pub trait Replay: Send + Sync {
    /// Replays all of them.
    ///
    /// # Errors
    ///
    /// Fails if any could not be read. The others have reached `sink`.
    fn replay(&self, sink: &mut dyn Sink) -> Result<StreamSummary, Error>;
}

/// What a [`Trace`] says about a replay.
#[allow(missing_docs, missing_debug_implementations)]
pub struct Replayed {
    pub records: Arc<dyn Replay>,
    pub folder: PathBuf,
    pub generation: Generation,
    pub engine: u32,
    /// The GPU and the number of the dispatch, if the folder's name gives them.
    pub numbers: Option<(u64, u64)>,
    pub kernel_name: Option<String>,
    pub code: Code,
}

impl Capture {
    #[doc(hidden)]
    pub fn add_replay(&mut self, replayed: Replayed) {
        let Replayed { records, folder, generation, engine, numbers, kernel_name, code } = replayed;
        let mut trace = Trace {
            name: format!("{}#se{engine}", folder.display()),
            generation: Some(generation),
            engine: Some(engine),
            kernel_name,
            code,
            ..Trace::new(&folder, Origin::Replay(records), &[])
        };
        if let Some((agent, dispatch)) = numbers {
            trace.agent = Some(agent);
            trace.dispatch_number = Some(dispatch);
            // Each process has handles of its own for its GPUs.
            let place = Place::Memory(folder.with_file_name(format!("agent {agent}")));
            trace.home = Arc::new(Process { place, prefix: Some(String::new()) });
        }
        self.push(trace);
    }

    /// The code objects in the folder of `file`, if they are those of one process.
    #[doc(hidden)]
    pub fn only_code_beside(&mut self, file: &StoredFile) -> Option<Code> {
        self.surroundings.only_code_beside(file).cloned()
    }
}
