//! The block scanner of gfx10 to gfx1250.
//!
//! Positions are counted in nibbles. For a slice of a block, a first stage works out where the next
//! wanted token would be from every position. That leaves one load and one addition between them.

pub(super) mod steps;

use std::boxed::Box;

use super::{BLOCK_BYTES, Block, Engine};
use crate::Generation;
use crate::rdna::encoding::by_key;
use crate::rdna::state::{State, survives_cut};
use crate::rdna::{Kind, Timestamp};
use crate::token::load;
use steps::{FOUND, Moves, Rules, SLICE_BYTES, SLICE_NIBBLES, Slice};

/// How many tokens of its own cycle a token can overtake. Real cycles have a handful.
const REORDER_DEPTH: usize = 64;

/// Room for a slice of the shortest tokens after those held back.
const QUEUE_LENGTH: usize = (SLICE_NIBBLES + REORDER_DEPTH + 1).next_power_of_two();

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

/// A wanted token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexed {
    /// Its bits, and some that follow.
    pub window: u64,
    pub time: i64,
    /// The rest of a NEW_PC.
    high: u8,
    nibble: u64,
}

impl Lexed {
    #[inline(always)]
    pub fn kind(&self, generation: Generation) -> Kind {
        by_key(generation)[usize::from(self.window as u8)].kind
    }

    /// The bits to read its fields from.
    #[inline(always)]
    pub fn bits(&self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.window)
    }

    /// Where it starts. Only a [`Scanner::exact`] knows that of instruction tokens.
    pub fn bit_offset(&self) -> u64 {
        self.nibble * 4
    }

    #[inline(always)]
    fn is_in_cycle(&self, time: i64) -> bool {
        self.time >= time && !self.is_timestamp()
    }

    #[inline(always)]
    fn is_timestamp(&self) -> bool {
        self.window & 0x7f == 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Untimed,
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
    mode: Mode,
    /// The position of the next token in the stream.
    next: u64,
    /// The position of the last token that took the careful path.
    last_careful: u64,
    state: State,
    /// The latest time of a token that takes part in reordering, wanted or not.
    latest: i64,
    queued: usize,
    tables: Box<Tables>,
}

#[derive(Debug)]
struct Tables {
    rules: Rules,
    moves: Moves,
    /// The places in the queue of the tokens that have yet to overtake their cycle.
    early: [u16; EARLY_LENGTH],
    queue: [Lexed; QUEUE_LENGTH],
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

    fn new(engine: Engine, generation: Generation, wanted: u32, timed: bool, quick: u32) -> Self {
        let overtakers = Kind::set(&[Kind::WaveReady, Kind::Timestamp]);
        let mode = match timed {
            false => Mode::Untimed,
            true if generation >= Generation::Gfx12 || wanted & overtakers == 0 => Mode::InOrder,
            true if wanted | SILENT == u32::MAX => Mode::Reordering,
            true => Mode::ReorderingSome,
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
        let found = if mode == Mode::ReorderingSome { 0 } else { quick & wanted & !stateful };
        let tables = Box::new(Tables {
            rules: Rules::new(generation, timed, skipped, found),
            moves: Moves { steps: [0; _], cycles: [0; _], leads: [0; _] },
            early: [0; _],
            queue: [Lexed { window: 0, time: 0, high: 0, nibble: 0 }; _],
        });
        let state = State::START;
        Self {
            engine,
            generation,
            wanted,
            mode,
            next: 0,
            last_careful: 0,
            state,
            latest: -1,
            queued: 0,
            tables,
        }
    }

    /// The clock after the blocks so far.
    pub fn time(&self) -> i64 {
        self.state.time
    }

    /// A time before which no token is still to be passed on, other than a WAVE_READY by one cycle.
    pub fn settled_time(&self) -> i64 {
        self.tables.queue[..self.queued].first().map_or(self.state.time, |token| token.time)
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

    /// Passes on the tokens that nothing in a later block can overtake.
    #[inline(always)]
    pub fn scan(&mut self, block: Block<'_>, mut visit: impl FnMut(&[Lexed])) {
        for start in (0..block.rest.len().min(BLOCK_BYTES)).step_by(SLICE_BYTES) {
            self.scan_slice(block, start);
            let settled = self.place_of(self.latest);
            visit(&self.tables.queue[..settled]);
            self.tables.queue.copy_within(settled..self.queued, 0);
            self.queued -= settled;
        }
    }

    /// The tokens that were still held back after the last block.
    pub fn finish(&mut self) -> &[Lexed] {
        &self.tables.queue[..std::mem::take(&mut self.queued)]
    }

    #[inline(never)]
    fn scan_slice(&mut self, block: Block<'_>, start: usize) {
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
        // Each arm is compiled with its own layouts.
        let position = self.engine.run(
            #[inline(always)]
            || match self.generation {
                Generation::Gfx11 => {
                    self.lex_slice(Generation::Gfx11, slice, rest, origin, position)
                }
                Generation::Gfx12 => {
                    self.lex_slice(Generation::Gfx12, slice, rest, origin, position)
                }
                Generation::Gfx1250 => {
                    self.lex_slice(Generation::Gfx1250, slice, rest, origin, position)
                }
                _ => self.lex_slice(Generation::Gfx10, slice, rest, origin, position),
            },
        );
        self.next = origin + position as u64;
    }

    #[inline(always)]
    fn lex_slice(
        &mut self,
        generation: Generation,
        slice: &Slice,
        rest: &[u8],
        origin: u64,
        mut position: usize,
    ) -> usize {
        let end = SLICE_NIBBLES.min(2 * rest.len());
        // The careful path takes the last tokens, one of which may be cut off.
        let quick_end = end.min((2 * rest.len()).saturating_sub(80));
        while position < end {
            position = match self.mode {
                _ if self.state.extending => position,
                Mode::Untimed => self.skip(position, quick_end),
                Mode::Reordering if generation < Generation::Gfx12 => {
                    self.lex_quickly::<true>(slice, position, quick_end)
                }
                Mode::ReorderingSome if self.has_open_cycle() => position,
                _ => self.lex_quickly::<false>(slice, position, quick_end),
            };
            if position < end {
                let Some(next) = self.lex_carefully(generation, rest, origin, position) else {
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
            return avx2.find_rdna(slice, rules, self.mode != Mode::Untimed, moves);
        }
        rules.apply(slice, moves);
    }

    /// Goes on to `end` or to a token for the careful path.
    fn skip(&self, mut position: usize, end: usize) -> usize {
        let steps = &self.tables.moves.steps[..end];
        while let Some(&step @ 1..) = steps.get(position) {
            position += usize::from(step);
        }
        position
    }

    /// The same, while keeping time and queueing tokens with no branch on their kind.
    #[inline(always)]
    fn lex_quickly<const REORDERS: bool>(
        &mut self,
        slice: &Slice,
        mut position: usize,
        end: usize,
    ) -> usize {
        let Tables { moves, early, queue, .. } = &mut *self.tables;
        let (mut time, mut queued, mut early_count) = (self.state.time, self.queued, 0);
        let steps = &moves.steps[..end.min(SLICE_NIBBLES)];
        while let Some(&step @ 1..) = steps.get(position) {
            let lead = moves.leads[position];
            let start = position + usize::from(lead & !FOUND);
            let bytes = slice.get(start / 2..).and_then(<[u8]>::first_chunk);
            let window = bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes)) >> (start % 2 * 4);
            time += i64::from(moves.cycles[position]);
            let token = &mut queue[queued % QUEUE_LENGTH];
            (token.window, token.time) = (window.into(), time);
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
        (self.state.time, self.queued) = (time, queued);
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
            self.tables.queue[self.queued] = Lexed { window, time, high, nibble };
            if self.reorders() && (time < self.latest || encoding.kind == Kind::Timestamp) {
                overtake(&mut self.tables.queue[..=self.queued], self.latest);
            }
            self.queued += 1;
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
    fn has_open_cycle(&self) -> bool {
        self.tables.queue[..self.queued].last().is_some_and(|last| last.is_in_cycle(self.latest))
    }

    /// Where the queued tokens of cycle `time` begin, if they can be overtaken.
    #[inline]
    fn place_of(&self, time: i64) -> usize {
        let queue = &self.tables.queue[..self.queued];
        if self.reorders() { cycle_start(queue, time) } else { queue.len() }
    }
}

#[inline(always)]
fn cycle_start(queue: &[Lexed], time: i64) -> usize {
    let mut start = queue.len();
    while start > queue.len().saturating_sub(REORDER_DEPTH) && queue[start - 1].is_in_cycle(time) {
        start -= 1;
    }
    start
}

/// Moves the last token before those of cycle `time`.
#[inline(always)]
fn overtake(queue: &mut [Lexed], time: i64) {
    let mut place = queue.len() - 1;
    let start = cycle_start(&queue[..place], time);
    while place > start {
        queue.swap(place, place - 1);
        place -= 1;
    }
}
