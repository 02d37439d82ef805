//! Scanning the chunks of a live trace, which arrive on several threads and out of order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use att_machine::registers::Registers;

use super::finder::{Context, Hit, Interest, TokenFinder, TokenFormat};
use super::{HIGH_NIBBLE, NIBBLE_BITS};
use crate::stream::HEADER_BYTES;
use crate::{Generation, Sink};

/// No token is longer.
const MAX_TOKEN_BYTES: usize = 16;

/// How many register tokens are kept to be applied again when a late chunk does arrive.
const MAX_PROVISIONAL_TOKENS: usize = 1 << 20;

/// Whether a chunk was scanned with all that came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Continuity {
    /// Every earlier chunk was scanned.
    Whole,
    /// An earlier chunk is missing. Registers and code objects that it set are not known.
    AfterGap,
}

/// Why a chunk gave no records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChunkError {
    /// Chunk 0 does not begin with a known header.
    NotATrace,
    /// The chunk before has not been scanned. This one can be tried again.
    PredecessorMissing,
    /// So many later chunks have been scanned that this one's state is gone.
    Evicted,
    /// The range of a cut is empty or passes the end of its chunk.
    BadRange,
}

impl std::fmt::Display for ChunkError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NotATrace => "chunk 0 has no thread-trace header at byte 0",
            Self::PredecessorMissing => "the chunk before has not been scanned",
            Self::Evicted => "the chunk's state has been evicted by later chunks",
            Self::BadRange => "the range is empty or not within the chunk",
        })
    }
}

impl std::error::Error for ChunkError {}

#[derive(Clone, Debug)]
struct Snapshot {
    registers: Registers,
    continuity: Continuity,
}

#[derive(Debug, Default)]
struct Ring {
    format: Option<TokenFormat>,
    /// The state on entry to each of the latest chunks.
    entries: BTreeMap<u64, Snapshot>,
    /// The tokens of chunks that were applied to a state with a gap.
    provisional: BTreeMap<u64, Vec<Hit>>,
    /// Chunks below this number have left the ring.
    oldest: u64,
}

/// A quick [`Scanner`](crate::Scanner) for one stream that arrives in numbered chunks, as a live
/// profiler's rotating buffers give them.
///
/// Chunk 0 begins with the header, and every chunk begins on a token boundary. Any number of threads
/// may scan at once. Each finds its chunk's tokens by itself, and then waits for the register state
/// that the chunk before leaves, so sinks are called in the order of the chunks. Offsets in records
/// count from the start of their chunk.
#[derive(Debug)]
pub struct ChunkScanner {
    capacity: u64,
    patience: Duration,
    ring: Mutex<Ring>,
    changed: Condvar,
}

impl Default for ChunkScanner {
    fn default() -> Self {
        Self {
            capacity: 1024,
            patience: Duration::from_millis(100),
            ring: Mutex::default(),
            changed: Condvar::new(),
        }
    }
}

impl ChunkScanner {
    /// A scanner that keeps the state of 1024 chunks and waits 100 ms for a predecessor.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets for how many of the latest chunks the state is kept, to scan or cut them again.
    #[must_use]
    pub fn with_capacity(self, chunks: usize) -> Self {
        Self { capacity: chunks.max(1) as u64, ..self }
    }

    /// Sets how long a chunk waits for the one before it.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Gives `sink` the dispatches and pipeline events of the chunk with this `index`, which may be
    /// empty.
    ///
    /// # Errors
    ///
    /// Fails without records if the chunk's state is not to be had. Later chunks then go on from the
    /// latest state there is, and are put right if the missing chunk still arrives.
    pub fn scan(
        &self,
        index: u64,
        chunk: &[u8],
        sink: &mut dyn Sink,
    ) -> Result<Continuity, ChunkError> {
        let format = match index {
            0 => self.begin(chunk)?,
            _ => self.wait_for(|ring| ring.format).ok_or(ChunkError::PredecessorMissing)?,
        };
        let hits = find(format, index, chunk);
        let entry = self.wait_for(|ring| match ring.entry(index) {
            Err(ChunkError::PredecessorMissing) => None,
            outcome => Some(outcome),
        });
        let Some(mut state) = entry.transpose()? else {
            self.go_on_without(format, index, hits);
            return Err(ChunkError::PredecessorMissing);
        };
        for &hit in &hits {
            if let Some(found) = format.apply(&mut state.registers, hit) {
                found.deliver(sink);
            }
        }
        let continuity = state.continuity;
        self.store(format, index, state, hits);
        Ok(continuity)
    }

    /// A standalone trace of the bytes in `range` of a chunk: the header, tokens that recreate the
    /// registers, and those bytes. The range should run from one record's byte to another's.
    ///
    /// # Errors
    ///
    /// Fails if the range is not within the chunk, or if the chunk's state is not in the ring.
    pub fn cut(
        &self,
        index: u64,
        chunk: &[u8],
        range: Range<usize>,
    ) -> Result<Vec<u8>, ChunkError> {
        let ring = self.lock();
        let format = ring.format;
        let mut registers = ring.entry(index)?.registers;
        drop(ring);
        let format = format.map_or_else(|| format_of(chunk), Ok)?;
        // Later generations' header is a token, which may recur. That of gfx9 must not.
        let has_gfx9_header = index == 0 && format.generation == Generation::Gfx9;
        let start = if has_gfx9_header { range.start.max(HEADER_BYTES) } else { range.start };
        let slice = chunk.get(start..range.end).filter(|slice| !slice.is_empty());
        let slice = slice.ok_or(ChunkError::BadRange)?;
        let mut first_byte = slice[0];
        for hit in find(format, index, &chunk[..chunk.len().min(start + MAX_TOKEN_BYTES)]) {
            match hit.bit_offset().checked_sub(start as u64 * 8) {
                None => format.apply_all(&mut registers, &[hit]),
                // The half byte before a token belongs to another, and becomes padding.
                Some(NIBBLE_BITS) => first_byte &= HIGH_NIBBLE,
                Some(_) => {}
            }
        }
        Ok([&format.preamble(&registers, &Context::default())[..], &[first_byte], &slice[1..]]
            .concat())
    }

    fn lock(&self) -> MutexGuard<'_, Ring> {
        self.ring.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self, chunk: &[u8]) -> Result<TokenFormat, ChunkError> {
        let format = format_of(chunk)?;
        let mut ring = self.lock();
        if ring.format != Some(format) {
            *ring = Ring { format: Some(format), ..Ring::default() };
            self.changed.notify_all();
        }
        Ok(format)
    }

    fn wait_for<T>(&self, look: impl Fn(&Ring) -> Option<T>) -> Option<T> {
        let mut ring = self.lock();
        let mut began = None;
        loop {
            if let Some(found) = look(&ring) {
                return Some(found);
            }
            // WebAssembly has no clock, and without threads nothing could arrive meanwhile.
            if cfg!(all(target_family = "wasm", not(target_feature = "atomics"))) {
                return None;
            }
            let waited = began.get_or_insert_with(Instant::now).elapsed();
            let left = self.patience.checked_sub(waited)?;
            ring = self.changed.wait_timeout(ring, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn go_on_without(&self, format: TokenFormat, index: u64, hits: Vec<Hit>) {
        let latest = self
            .lock()
            .entries
            .range(..=index)
            .next_back()
            .map(|(_, state)| state.registers.clone());
        let mut registers = latest.unwrap_or_default();
        format.apply_all(&mut registers, &hits);
        self.store(format, index, Snapshot { registers, continuity: Continuity::AfterGap }, hits);
    }

    /// Keeps the `state` that chunk `index` leaves, and carries it through chunks that went on
    /// without it.
    fn store(&self, format: TokenFormat, mut index: u64, mut state: Snapshot, hits: Vec<Hit>) {
        let mut ring = self.lock();
        let kept: usize = ring.provisional.values().map(Vec::len).sum();
        if state.continuity == Continuity::Whole {
            ring.provisional.remove(&index);
        } else if kept + hits.len() <= MAX_PROVISIONAL_TOKENS {
            ring.provisional.insert(index, hits);
        }
        while let Some(next) = index.checked_add(1) {
            index = next;
            let is_whole = |state: &Snapshot| state.continuity == Continuity::Whole;
            if !is_whole(&state) && ring.entries.get(&index).is_some_and(is_whole) {
                break;
            }
            ring.entries.insert(index, state.clone());
            let Some(hits) = ring.provisional.get(&index) else { break };
            format.apply_all(&mut state.registers, hits);
            if is_whole(&state) {
                ring.provisional.remove(&index);
            }
        }
        ring.evict(self.capacity);
        self.changed.notify_all();
    }
}

impl Ring {
    fn entry(&self, index: u64) -> Result<Snapshot, ChunkError> {
        match self.entries.get(&index) {
            _ if index == 0 => {
                Ok(Snapshot { registers: Registers::default(), continuity: Continuity::Whole })
            }
            Some(state) => Ok(state.clone()),
            None if index < self.oldest => Err(ChunkError::Evicted),
            None => Err(ChunkError::PredecessorMissing),
        }
    }

    fn evict(&mut self, capacity: u64) {
        while self.entries.len() as u64 > capacity
            && let Some((index, _)) = self.entries.pop_first()
        {
            self.oldest = self.oldest.max(index + 1);
        }
        self.provisional = self.provisional.split_off(&self.oldest);
    }
}

fn format_of(chunk: &[u8]) -> Result<TokenFormat, ChunkError> {
    let found = Generation::detect(chunk).ok().zip(chunk.first_chunk());
    found
        .map(|(generation, &header)| TokenFormat { generation, header })
        .ok_or(ChunkError::NotATrace)
}

fn find(format: TokenFormat, index: u64, chunk: &[u8]) -> Vec<Hit> {
    let mut finder = TokenFinder::new(format.generation, index == 0, Interest::Registers);
    let mut hits = Vec::new();
    finder.push(chunk, &mut |hit| hits.push(hit));
    finder.finish(&mut |hit| hits.push(hit));
    hits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snapshots_share_their_tables() {
        let scanner = ChunkScanner::new();
        let header = 0x8011u64.to_le_bytes();
        for (index, chunk) in [&header[..], &[0; 32], &[]].into_iter().enumerate() {
            scanner.scan(index as u64, chunk, &mut crate::Records::default()).unwrap();
        }
        let ring = scanner.lock();
        assert!(ring.entries[&1].registers.shares_tables_with(&ring.entries[&3].registers));
    }
}
