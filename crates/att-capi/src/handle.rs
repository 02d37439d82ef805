//! The process-wide table of handles. No lock is held while a callback runs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use att_decoder::{ChunkError, ChunkScanner, Code, CodeObject, Sink};

use crate::{Bound, Handle, IsaFunction, SeDataFunction, Status, required};

static HANDLES: Mutex<BTreeMap<u64, Arc<HandleState>>> = Mutex::new(BTreeMap::new());
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1);

/// What a parse takes a copy of when it begins.
#[derive(Clone, Default)]
pub(crate) struct HandleSettings {
    pub(crate) code: Code,
    pub(crate) isa: Option<Bound<IsaFunction>>,
    pub(crate) data: Option<Bound<SeDataFunction>>,
    /// The id of the object that was last loaded at each address.
    owners: Arc<BTreeMap<u64, u64>>,
}

impl HandleSettings {
    pub(crate) fn load(&mut self, id: u64, address: Option<u64>, object: CodeObject) {
        self.unload(id);
        let object = Arc::new(object);
        if let Some(address) = address {
            self.code.load_at(address, object.clone());
            Arc::make_mut(&mut self.owners).insert(address, id);
        }
        self.code.load(id, object);
    }

    pub(crate) fn unload(&mut self, id: u64) -> bool {
        let was_loaded = self.code.unload(id);
        if was_loaded {
            for (address, _) in
                Arc::make_mut(&mut self.owners).extract_if(.., |_, owner| *owner == id)
            {
                self.code.unload_at(address);
            }
        }
        was_loaded
    }
}

#[derive(Default)]
pub(crate) struct HandleState {
    settings: Mutex<HandleSettings>,
    scanner: ChunkScanner,
    /// Whether chunk 0 had no known header, so that the others have nothing to wait for.
    is_unknown_format: AtomicBool,
}

impl HandleState {
    pub(crate) fn settings(&self) -> MutexGuard<'_, HandleSettings> {
        lock(&self.settings)
    }

    pub(crate) fn scan(
        &self,
        index: u64,
        chunk: &[u8],
        sink: &mut dyn Sink,
    ) -> Result<(), ChunkError> {
        if index == 0 && !chunk.is_empty() {
            let is_unknown = att_decoder::Generation::detect(chunk).is_err();
            self.is_unknown_format.store(is_unknown, Ordering::Relaxed);
        }
        self.check_format()?;
        self.scanner.scan(index, chunk, sink).map(drop)
    }

    pub(crate) fn cut(
        &self,
        index: u64,
        chunk: &[u8],
        range: Range<usize>,
    ) -> Result<Vec<u8>, ChunkError> {
        self.check_format()?;
        self.scanner.cut(index, chunk, range)
    }

    fn check_format(&self) -> Result<(), ChunkError> {
        if self.is_unknown_format.load(Ordering::Relaxed) {
            Err(ChunkError::NotATrace)
        } else {
            Ok(())
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn create() -> Handle {
    let handle = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
    lock(&HANDLES).insert(handle, Arc::default());
    Handle { handle }
}

pub(crate) fn find(handle: Handle) -> Result<Arc<HandleState>, Status> {
    required(lock(&HANDLES).get(&handle.handle).cloned())
}

pub(crate) fn destroy(handle: Handle) -> Result<(), Status> {
    let mut handles = lock(&HANDLES);
    let state = handles.remove(&handle.handle);
    if handles.is_empty() {
        // An emptied map keeps a node, which leak checkers would report once the library is closed.
        *handles = BTreeMap::new();
    }
    required(state).map(drop)
}
