//! The instructions of a code object that have been asked about, so that all dispatches and threads decode
//! and print each once.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use att_isa::{Effects, Instruction};
use foldhash::HashMap;

use crate::Generation;

/// How many instructions of one code object are kept. Further ones are decoded each time.
const MAX_KEPT: usize = 1 << 15;

/// An instruction, and what has been worked out about it.
#[derive(Debug)]
pub(super) struct Disassembled {
    pub(super) instruction: Instruction,
    text: OnceLock<String>,
    effects: OnceLock<Effects>,
}

impl Disassembled {
    pub(super) fn text(&self) -> &str {
        self.text.get_or_init(|| self.instruction.to_string())
    }

    pub(super) fn effects(&self) -> &Effects {
        self.effects.get_or_init(|| self.instruction.effects())
    }
}

/// An address, and the generation that decides what it holds if the code object has a blank header.
type Key = (u64, Option<Generation>);

#[derive(Debug, Default)]
pub(super) struct DecodedInstructions(RwLock<HashMap<Key, Arc<Disassembled>>>);

impl DecodedInstructions {
    pub(super) fn get_or_decode(
        &self,
        key: Key,
        decode: impl FnOnce() -> Option<Instruction>,
    ) -> Option<Arc<Disassembled>> {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Some(known.clone());
        }
        let instruction = decode()?;
        let new =
            Arc::new(Disassembled { instruction, text: OnceLock::new(), effects: OnceLock::new() });
        let mut kept = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if kept.len() < MAX_KEPT {
            kept.insert(key, new.clone());
        }
        Some(new)
    }
}
