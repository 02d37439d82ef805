//! The block scanner of gfx10 to gfx1250.
//!
//! Positions are counted in nibbles. For a slice of a block, a first stage works out where the next
//! wanted token would be from every position. That leaves one load and one addition between them.

mod entries;
mod guess;
mod queue;
pub(super) mod steps;

use std::sync::Arc;
use std::vec::Vec;

use super::tape::{Extent, Reel, Tape};
use super::{BLOCK_BYTES, Block, CACHE_LINE_BYTES, Cpu, prefetch_to_write};
use crate::Generation;
use crate::layout::Encoding;
use crate::rdna::state::{State, survives_cut};
use crate::rdna::{Kind, Timestamp};
use crate::token::load;
pub use entries::{Entry, Lexed};
use entries::{has_prefix, shared_encoding};
use queue::{QUEUE_LENGTH, Queue, cycle_start, is_in_cycle, overtake};
use steps::{FOUND, Moves, Rules, SLICE_BYTES, SLICE_NIBBLES, Slice};

const WAVE_READY: Encoding<Kind> = shared_encoding(Kind::WaveReady);

/// Room for a slice of WAVE_READY tokens.
const EARLY_LENGTH: usize =
    (SLICE_NIBBLES / (WAVE_READY.length as usize / 4) + 1).next_power_of_two();

/// So near the end of the stream, a move could pass a token that is cut off.
const CAREFUL_END_NIBBLES: usize = 80;

/// How many entries fit in a line of the cache.
const ENTRIES_PER_LINE: usize = CACHE_LINE_BYTES / size_of::<Entry>();

/// The kinds that fill traces. They are short, and no one needs their offsets.
const INSTRUCTIONS: u32 =
    Kind::set(&[Kind::Inst, Kind::ValuInst, Kind::ImmOne, Kind::Immediate, Kind::WaveReady]);

/// Tokens that never reach a caller, and take no part in reordering.
const SILENT: u32 = Kind::set(&[
    Kind::Nop,
    Kind::Time,
    Kind::Timestamp,
    Kind::Extension,
    Kind::AluExec,
    Kind::VmemExec,
]);

/// Whether tokens can overtake others. See [`Scanner`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    InOrder,
    Reordering,
    /// Reordering, where tokens that are not wanted still end a cycle.
    ReorderingSome,
}

const fn is_in(set: u32, kind: Kind) -> bool {
    set >> kind as u32 & 1 == 1
}

/// Finds the tokens of some kinds, block by block, in the order in which waves must see them.
///
/// Up to gfx11 a WAVE_READY is dated a cycle early and overtakes the tokens of its own cycle. So does
/// a TIMESTAMP, which is found only if it holds a reading or reports a loss.
#[derive(Clone, Debug)]
pub struct Scanner {
    cpu: Cpu,
    generation: Generation,
    wanted: u32,
    /// The kinds that are not listed aside.
    short: u32,
    mode: Mode,
    /// The position of the next token in the stream.
    next: u64,
    /// The position of the last token that took the careful path.
    last_careful: u64,
    state: State,
    /// The latest time of a token that takes part in reordering, wanted or not.
    latest: i64,
    /// The tokens that one in a later block can overtake.
    held: Vec<(Entry, Option<Lexed>)>,
    rules: Arc<Rules>,
    /// Whether it began in the middle of the stream, and so does not know gfx1250's recent slots.
    is_guessing: bool,
}

/// What a scanner needs while it works on a slice.
#[derive(Debug)]
pub(super) struct Workspace {
    moves: Moves,
    /// The places in the queue of the tokens that have yet to overtake their cycle.
    early: [u16; EARLY_LENGTH],
}

impl Default for Workspace {
    fn default() -> Self {
        Self { moves: Moves::default(), early: [0; _] }
    }
}

/// A slice, and where it lies in the stream.
#[derive(Clone, Copy)]
struct Input<'a> {
    slice: &'a Slice,
    /// The stream from the slice on.
    rest: &'a [u8],
    /// The position of the slice's first nibble.
    origin: u64,
}

impl Scanner {
    /// A scanner that keeps the clock.
    pub fn timed(cpu: Cpu, generation: Generation, wanted: u32) -> Self {
        Self::new(cpu, generation, wanted, true, INSTRUCTIONS)
    }

    /// The same, but slower, and with the offset of every token.
    pub fn exact(cpu: Cpu, generation: Generation, wanted: u32) -> Self {
        Self::new(cpu, generation, wanted, true, 0)
    }

    /// A scanner whose times mean nothing, and which is fast when few tokens are wanted.
    pub fn untimed(cpu: Cpu, generation: Generation, wanted: u32) -> Self {
        Self::new(cpu, generation, wanted, false, 0)
    }

    fn new(cpu: Cpu, generation: Generation, wanted: u32, timed: bool, short: u32) -> Self {
        let overtakers = Kind::set(&[Kind::WaveReady, Kind::Timestamp]);
        let mode = if !timed || generation >= Generation::Gfx12 || wanted & overtakers == 0 {
            Mode::InOrder
        } else if wanted | SILENT == u32::MAX {
            Mode::Reordering
        } else {
            Mode::ReorderingSome
        };
        // These change the state that passes from token to token.
        let mut stateful =
            if generation >= Generation::Gfx12 { Kind::set(&[Kind::WaveStartExt]) } else { 0 };
        if timed {
            stateful |= Kind::set(&[Kind::Timestamp]);
        }
        if timed && generation == Generation::Gfx1250 {
            // They change the recent slots.
            stateful |= Kind::set(&[Kind::Inst, Kind::ValuInst]);
        }
        let skipped = (!wanted | SILENT & !Kind::set(&[Kind::Timestamp])) & !stateful;
        let found = if mode == Mode::ReorderingSome { 0 } else { short & wanted & !stateful };
        Self {
            cpu,
            generation,
            wanted,
            short,
            mode,
            next: 0,
            last_careful: 0,
            state: State::START,
            latest: -1,
            held: Vec::new(),
            rules: Arc::new(Rules::new(generation, timed, skipped, found)),
            is_guessing: false,
        }
    }

    /// The clock after the blocks so far.
    pub fn time(&self) -> i64 {
        self.state.time
    }

    /// After the last block, where the last token starts, even one that was dropped.
    pub fn last_bit_offset(&self) -> u64 {
        self.last_careful * 4
    }

    /// Where the next token starts. After the last block, any value but the stream's length means
    /// that it ends inside a token.
    pub fn bit_offset(&self) -> u64 {
        self.next * 4
    }

    /// Records the tokens that were still held back after the last block.
    pub fn finish(&mut self, tape: &mut Tape) {
        let count = self.restore_held(&mut tape.rdna);
        let time = self.state.time;
        let extent = Extent { byte_offset: self.next / 2, begin: time, settled_time: time };
        tape.rdna.close(count, extent);
    }

    /// Goes on with a token at byte `offset`, of whose predecessors nothing is known but the clock.
    pub(super) fn resume_at(&mut self, offset: u64) {
        let time = self.state.time;
        self.next = 2 * offset;
        self.state = State::START;
        self.state.time = time;
    }

    /// Opens a block with the held tokens, and returns how many there are.
    fn restore_held(&mut self, reel: &mut Reel<Entry, Lexed>) -> usize {
        let (entries, mut aside) = reel.open(self.held.len());
        for (place, (entry, listed)) in entries.iter_mut().zip(self.held.drain(..)) {
            *place = listed.map_or(entry, |token| Entry::listing(token, &mut aside));
        }
        entries.len()
    }

    /// Adds the tokens of the next block that nothing in a later block can overtake.
    pub fn record(&mut self, block: Block<'_>, tape: &mut Tape) {
        let mut workspace = tape.rdna_scratch.take();
        let reel = &mut tape.rdna;
        let begin = self.state.time;
        // How many entries have their final place, and how many more can still be overtaken.
        let mut settled = 0;
        let mut open = self.restore_held(reel);
        let mut latest_yield = 0;
        for start in (0..block.rest.len().min(BLOCK_BYTES)).step_by(SLICE_BYTES) {
            let (entries, aside) = reel.open(settled + QUEUE_LENGTH);
            let Some(entries) = entries.last_chunk_mut() else { break };
            // The next slice will write about here, on lines that another thread may have read.
            for ahead in (latest_yield..2 * latest_yield).step_by(ENTRIES_PER_LINE) {
                prefetch_to_write(entries, ahead);
            }
            let mut queue = Queue { entries, length: open, aside };
            self.scan_slice(block, start, &mut workspace, &mut queue);
            let length = queue.length;
            latest_yield =
                if self.reorders() { cycle_start(queue.filled(), self.latest) } else { length };
            settled += latest_yield;
            open = length - latest_yield;
        }
        let (entries, aside) = reel.open(settled + open);
        let hold = |&entry: &Entry| (entry, entry.listed(aside.tokens()).copied());
        self.held.extend(entries[settled..].iter().map(hold));
        let settled_time = self.held.first().map_or(self.state.time, |(entry, _)| entry.time);
        reel.close(settled, Extent { byte_offset: block.offset, begin, settled_time });
        tape.rdna_scratch.put_back(workspace);
    }

    #[inline(never)]
    fn scan_slice(
        &mut self,
        block: Block<'_>,
        start: usize,
        workspace: &mut Workspace,
        queue: &mut Queue<'_>,
    ) {
        let Some(slice) = block.padded[start..].first_chunk::<{ size_of::<Slice>() }>() else {
            return;
        };
        let origin = 2 * (block.offset + start as u64);
        if !(origin..origin + SLICE_NIBBLES as u64).contains(&self.next) {
            return;
        }
        let rest = &block.rest[start..];
        // Buffers are padded with zeros, which are NOP tokens.
        const ZEROS: [u8; CACHE_LINE_BYTES] = [0; _];
        let is_zero = |line: &[u8]| line == &ZEROS[..line.len()];
        if rest.len() > slice.len() && slice.chunks(ZEROS.len()).all(is_zero) {
            self.next = origin + SLICE_NIBBLES as u64;
            return;
        }
        self.find_moves(slice, &mut workspace.moves);
        let input = Input { slice, rest, origin };
        // Each arm is compiled with its own layouts.
        self.cpu.run(
            #[inline(always)]
            || match self.generation {
                Generation::Gfx11 => self.lex_slice(Generation::Gfx11, input, workspace, queue),
                Generation::Gfx12 => self.lex_slice(Generation::Gfx12, input, workspace, queue),
                Generation::Gfx1250 => self.lex_slice(Generation::Gfx1250, input, workspace, queue),
                _ => self.lex_slice(Generation::Gfx10, input, workspace, queue),
            },
        );
    }

    /// Follows the moves as far as they go, takes the token that stops them carefully, and so on.
    #[inline(always)]
    fn lex_slice(
        &mut self,
        generation: Generation,
        Input { slice, rest, origin }: Input<'_>,
        workspace: &mut Workspace,
        queue: &mut Queue<'_>,
    ) {
        let mut position = (self.next - origin) as usize;
        let end = SLICE_NIBBLES.min(2 * rest.len());
        let quick_end = end.min((2 * rest.len()).saturating_sub(CAREFUL_END_NIBBLES));
        let finds = self.rules.finds;
        while position < end {
            position = match self.mode {
                _ if self.state.extending || workspace.moves.steps[position] == 0 => position,
                Mode::ReorderingSome if self.has_open_cycle(queue) => position,
                _ if !finds => self.skip(&workspace.moves, position, quick_end),
                Mode::Reordering if generation < Generation::Gfx12 => {
                    self.lex_quickly::<true>(slice, workspace, position, quick_end, queue)
                }
                _ => self.lex_quickly::<false>(slice, workspace, position, quick_end, queue),
            };
            if position < end {
                let Some(next) = self.lex_carefully(generation, rest, origin, position, queue)
                else {
                    break;
                };
                position = next;
            }
        }
        self.next = origin + position as u64;
    }

    fn find_moves(&self, slice: &Slice, moves: &mut Moves) {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = super::avx2::Avx2::of(self.cpu) {
            return avx2.find_rdna(slice, &self.rules, moves);
        }
        self.rules.apply(slice, moves);
    }

    /// Goes on to `end` or to a token for the careful path.
    #[inline(always)]
    fn skip(&mut self, moves: &Moves, mut position: usize, end: usize) -> usize {
        let mut time = self.state.time;
        while let Some(&step @ 1..) = moves.steps[..end.min(SLICE_NIBBLES)].get(position) {
            time += i64::from(moves.cycles[position]);
            position += usize::from(step);
        }
        self.state.time = time;
        position
    }

    /// The same, while queueing tokens.
    ///
    /// Which kind comes next cannot be predicted. So every move writes an entry, and the queue grows
    /// only if the move has found a token. Tokens that overtake others are noted in the same way, and
    /// moved afterwards.
    #[inline(always)]
    fn lex_quickly<const REORDERS: bool>(
        &mut self,
        slice: &Slice,
        Workspace { moves, early }: &mut Workspace,
        mut position: usize,
        end: usize,
        Queue { entries: queue, length, .. }: &mut Queue<'_>,
    ) -> usize {
        let mut time = self.state.time;
        let queue = &mut **queue;
        let mut queued = *length;
        let mut early_count = 0;
        let steps = &moves.steps[..end.min(SLICE_NIBBLES)];
        while let Some(&step @ 1..) = steps.get(position) {
            let lead = moves.leads[position];
            let start = position + usize::from(lead & !FOUND);
            let bytes = slice.get(start / 2..).and_then(<[u8]>::first_chunk);
            let window = bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes)) >> (start % 2 * 4);
            time += i64::from(moves.cycles[position]);
            queue[queued % QUEUE_LENGTH] = Entry { bits: window, time };
            let found = usize::from(lead / FOUND);
            if REORDERS {
                early[early_count % EARLY_LENGTH] = queued as u16;
                early_count += usize::from(has_prefix(window, WAVE_READY)) & found;
            }
            queued += found;
            position += usize::from(step);
        }
        for place in early[..early_count].iter().map(|&place| usize::from(place)) {
            let cycle = queue[place].time;
            queue[place].time -= 1;
            overtake(&mut queue[..=place], cycle);
        }
        if REORDERS
            && let Some(last) = queue[..queued].last()
            && !last.is_timestamp()
        {
            self.latest = self.latest.max(last.time);
        }
        self.state.time = time;
        *length = queued;
        position
    }

    /// Takes one token of any kind, and returns the position after it unless it is dropped.
    #[inline(always)]
    fn lex_carefully(
        &mut self,
        generation: Generation,
        rest: &[u8],
        origin: u64,
        position: usize,
        queue: &mut Queue<'_>,
    ) -> Option<usize> {
        self.last_careful = origin + position as u64;
        let bits = load(rest, position / 2) >> (position % 2 * 4);
        let encoding = self.state.encoding(bits as u8, generation);
        let next = position + usize::from(encoding.length / 4);
        if next > 2 * rest.len() && !survives_cut(encoding.kind, generation) {
            return None;
        }
        let spelled_out = self.state.advance(encoding, bits, generation);
        let bits = if self.is_guessing { bits } else { spelled_out };
        let wanted = match encoding.kind {
            Kind::Timestamp if self.wanted & Kind::set(&[Kind::Timestamp]) != 0 => {
                let stamp = Timestamp::read(bits, generation);
                stamp.ticks().is_some() || stamp.reports_loss()
            }
            kind => is_in(self.wanted & !SILENT, kind),
        };
        let time = self.state.time
            - i64::from(generation < Generation::Gfx12 && encoding.kind == Kind::WaveReady);
        if wanted {
            let entry = if is_in(self.short, encoding.kind) {
                Entry { bits: bits as u32, time }
            } else {
                let nibble = origin + position as u64;
                let token = Lexed { window: bits as u64, time, high: (bits >> 64) as u8, nibble };
                Entry::listing(token, &mut queue.aside)
            };
            queue.push(entry);
            if self.reorders() && (time < self.latest || encoding.kind == Kind::Timestamp) {
                overtake(queue.filled(), self.latest);
            }
        }
        if !is_in(SILENT, encoding.kind) {
            self.latest = self.latest.max(time);
        }
        Some(next)
    }

    fn reorders(&self) -> bool {
        matches!(self.mode, Mode::Reordering | Mode::ReorderingSome)
    }

    /// Whether the last queued token can still be overtaken.
    #[inline(always)]
    fn has_open_cycle(&self, queue: &mut Queue<'_>) -> bool {
        queue.filled().last().is_some_and(|&last| is_in_cycle(last, self.latest))
    }
}
