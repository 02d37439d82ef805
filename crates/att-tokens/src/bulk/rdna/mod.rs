//! The block scanner of gfx10 to gfx1250.
//!
//! Positions are counted in nibbles. For a slice of a block, a first stage works out where the next
//! wanted token would be from every position. That leaves one load and one addition between them.

mod entries;
mod queue;
pub(super) mod steps;

use std::boxed::Box;
use std::vec::Vec;

use super::tape::{Extent, Recorder, Reel, Tape};
use super::{BLOCK_BYTES, Block, Engine, prefetch_to_write};
use crate::Generation;
use crate::rdna::state::{State, survives_cut};
use crate::rdna::{Kind, Timestamp};
use crate::token::load;
pub use entries::{Entry, Lexed};
use queue::{QUEUE_LENGTH, Queue, cycle_start, is_in_cycle, overtake};
use steps::{FOUND, Moves, Rules, SLICE_BYTES, SLICE_NIBBLES, Slice};

/// Room for a slice of WAVE_READY tokens.
const EARLY_LENGTH: usize = (SLICE_NIBBLES / 6 + 1).next_power_of_two();

/// The kinds that fill traces. They are short, and no one needs their offsets.
const INSTRUCTIONS: u32 =
    Kind::set(&[Kind::Inst, Kind::ValuInst, Kind::ImmOne, Kind::Immediate, Kind::WaveReady]);

const WAVE_READY_PREFIX: u32 = 0b10100;

/// Tokens that never reach a caller, and take no part in reordering.
const SILENT: u32 = Kind::set(&[
    Kind::Nop,
    Kind::Time,
    Kind::Timestamp,
    Kind::Extension,
    Kind::AluExec,
    Kind::VmemExec,
]);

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
#[derive(Debug)]
pub struct Scanner {
    engine: Engine,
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
    tables: Box<Tables>,
}

#[derive(Debug)]
struct Tables {
    rules: Rules,
    moves: Moves,
    /// The places in the queue of the tokens that have yet to overtake their cycle.
    early: [u16; EARLY_LENGTH],
}

impl Scanner {
    /// A scanner that keeps the clock.
    pub fn timed(engine: Engine, generation: Generation, wanted: u32) -> Self {
        Self::new(engine, generation, wanted, true, INSTRUCTIONS)
    }

    /// The same, but slower, and with the offset of every token.
    pub fn exact(engine: Engine, generation: Generation, wanted: u32) -> Self {
        Self::new(engine, generation, wanted, true, 0)
    }

    /// A scanner whose times mean nothing, and which is fast when few tokens are wanted.
    pub fn untimed(engine: Engine, generation: Generation, wanted: u32) -> Self {
        Self::new(engine, generation, wanted, false, 0)
    }

    fn new(engine: Engine, generation: Generation, wanted: u32, timed: bool, short: u32) -> Self {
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
            let recents = if generation == Generation::Gfx1250 { u32::MAX } else { 0 };
            stateful |=
                Kind::set(&[Kind::Timestamp]) | recents & Kind::set(&[Kind::Inst, Kind::ValuInst]);
        }
        let skipped = (!wanted | SILENT & !Kind::set(&[Kind::Timestamp])) & !stateful;
        let found = if mode == Mode::ReorderingSome { 0 } else { short & wanted & !stateful };
        let tables = Box::new(Tables {
            rules: Rules::new(generation, timed, skipped, found),
            moves: Moves { steps: [0; _], cycles: [0; _], leads: [0; _] },
            early: [0; _],
        });
        let state = State::START;
        Self {
            engine,
            generation,
            wanted,
            short,
            mode,
            next: 0,
            last_careful: 0,
            state,
            latest: -1,
            held: Vec::new(),
            tables,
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
        let (count, time) = (self.restore_held(&mut tape.rdna), self.state.time);
        let extent = Extent { byte_offset: self.next / 2, begin: time, settled_time: time };
        tape.rdna.close(count, extent);
    }

    /// Opens a block with the held tokens, and returns how many there are.
    fn restore_held(&mut self, reel: &mut Reel<Entry, Lexed>) -> usize {
        let (entries, mut aside) = reel.open(self.held.len());
        for (place, (entry, listed)) in entries.iter_mut().zip(self.held.drain(..)) {
            *place = listed.map_or(entry, |token| Entry::listing(token, &mut aside));
        }
        entries.len()
    }

    #[inline(never)]
    fn scan_slice(&mut self, block: Block<'_>, start: usize, queue: &mut Queue<'_>) {
        let Some(slice) = block.padded[start..].first_chunk::<{ size_of::<Slice>() }>() else {
            return;
        };
        let origin = 2 * (block.offset + start as u64);
        let Some(position) = self.next.checked_sub(origin) else { return };
        let rest = &block.rest[start..];
        if rest.len() > slice.len()
            && slice.chunks(64).all(|chunk| chunk == &[0; 64][..chunk.len()])
        {
            self.next = self.next.max(origin + SLICE_NIBBLES as u64);
            return;
        }
        self.find_moves(slice);
        let position = position as usize;
        let input = (slice, rest, origin);
        // Each arm is compiled with its own layouts.
        let position = self.engine.run(
            #[inline(always)]
            || match self.generation {
                Generation::Gfx11 => self.lex_slice(Generation::Gfx11, input, position, queue),
                Generation::Gfx12 => self.lex_slice(Generation::Gfx12, input, position, queue),
                Generation::Gfx1250 => self.lex_slice(Generation::Gfx1250, input, position, queue),
                _ => self.lex_slice(Generation::Gfx10, input, position, queue),
            },
        );
        self.next = origin + position as u64;
    }

    #[inline(always)]
    fn lex_slice(
        &mut self,
        generation: Generation,
        (slice, rest, origin): (&Slice, &[u8], u64),
        mut position: usize,
        queue: &mut Queue<'_>,
    ) -> usize {
        let end = SLICE_NIBBLES.min(2 * rest.len());
        // The careful path takes the last tokens, one of which may be cut off.
        let quick_end = end.min((2 * rest.len()).saturating_sub(80));
        while position < end {
            position = match self.mode {
                _ if self.state.extending || self.tables.moves.steps[position] == 0 => position,
                Mode::ReorderingSome if self.has_open_cycle(queue) => position,
                _ if !self.tables.rules.finds => self.skip(position, quick_end),
                Mode::Reordering if generation < Generation::Gfx12 => {
                    self.lex_quickly::<true>(slice, position, quick_end, queue)
                }
                _ => self.lex_quickly::<false>(slice, position, quick_end, queue),
            };
            if position < end {
                let Some(next) = self.lex_carefully(generation, rest, origin, position, queue)
                else {
                    break;
                };
                position = next;
            }
        }
        position
    }

    fn find_moves(&mut self, slice: &Slice) {
        let Tables { rules, moves, .. } = &mut *self.tables;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = super::avx2::Avx2::of(self.engine) {
            return avx2.find_rdna(slice, rules, moves);
        }
        rules.apply(slice, moves);
    }

    /// Goes on to `end` or to a token for the careful path.
    #[inline(always)]
    fn skip(&mut self, mut position: usize, end: usize) -> usize {
        let (Moves { steps, cycles, .. }, mut time) = (&self.tables.moves, self.state.time);
        while let Some(&step @ 1..) = steps[..end.min(SLICE_NIBBLES)].get(position) {
            time += i64::from(cycles[position]);
            position += usize::from(step);
        }
        self.state.time = time;
        position
    }

    /// The same, while queueing tokens with no branch on their kind.
    #[inline(always)]
    fn lex_quickly<const REORDERS: bool>(
        &mut self,
        slice: &Slice,
        mut position: usize,
        end: usize,
        Queue { entries: queue, length, .. }: &mut Queue<'_>,
    ) -> usize {
        let Tables { moves, early, .. } = &mut *self.tables;
        let (mut time, mut queued, mut early_count) = (self.state.time, *length, 0);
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
                early_count += usize::from(window % 32 == WAVE_READY_PREFIX) & found;
            }
            queued += found;
            position += usize::from(step);
        }
        for place in early[..early_count].iter().map(|&place| usize::from(place)) {
            let cycle = queue[place].time;
            queue[place].time -= 1;
            overtake(&mut queue[..=place], cycle);
        }
        if REORDERS && let Some(last) = queue[..queued].last().filter(|last| !last.is_timestamp()) {
            self.latest = self.latest.max(last.time);
        }
        (self.state.time, *length) = (time, queued);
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
        let bits = self.state.advance(encoding, bits, generation);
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
            let (window, high, nibble) =
                (bits as u64, (bits >> 64) as u8, origin + position as u64);
            let entry = match is_in(self.short, encoding.kind) {
                true => Entry { bits: bits as u32, time },
                false => Entry::listing(Lexed { window, time, high, nibble }, &mut queue.aside),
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

impl Recorder for Scanner {
    /// Records the tokens that nothing in a later block can overtake.
    fn record(&mut self, block: Block<'_>, tape: &mut Tape) {
        let (reel, begin) = (&mut tape.rdna, self.state.time);
        let (mut settled, mut open) = (0, self.restore_held(reel));
        let mut latest_yield = 0;
        for start in (0..block.rest.len().min(BLOCK_BYTES)).step_by(SLICE_BYTES) {
            let (entries, aside) = reel.open(settled + QUEUE_LENGTH);
            let Some(entries) = entries.last_chunk_mut() else { break };
            // The next slice will write about here, on lines that another thread may have read.
            for ahead in (latest_yield..2 * latest_yield).step_by(5) {
                prefetch_to_write(entries, ahead);
            }
            let mut queue = Queue { entries, length: open, aside };
            self.scan_slice(block, start, &mut queue);
            let length = queue.length;
            latest_yield =
                if self.reorders() { cycle_start(queue.filled(), self.latest) } else { length };
            (settled, open) = (settled + latest_yield, length - latest_yield);
        }
        let (entries, aside) = reel.open(settled + open);
        let hold = |&entry: &Entry| (entry, entry.listed(aside.tokens()).copied());
        self.held.extend(entries[settled..].iter().map(hold));
        let settled_time = self.held.first().map_or(self.state.time, |(entry, _)| entry.time);
        reel.close(settled, Extent { byte_offset: block.offset, begin, settled_time });
    }
}
