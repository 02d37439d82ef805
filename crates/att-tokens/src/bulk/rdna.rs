//! The block scanner of gfx10 to gfx1250.
//!
//! Positions are counted in nibbles. For a slice of a block, a first stage looks up how long a token
//! would be at every position. That leaves one load and one addition between a token and the next.

use std::boxed::Box;
use std::hint::select_unpredictable;

use super::{BLOCK_BYTES, Block, Engine};
use crate::Generation;
use crate::rdna::encoding::by_key;
use crate::rdna::state::State;
use crate::rdna::{Kind, Timestamp};
use crate::token::load;

/// Small enough that a slice's tokens stay in the first-level cache.
pub(super) const SLICE_BYTES: usize = 1024;
const SLICE_NIBBLES: usize = 2 * SLICE_BYTES;

/// A slice with the bytes that its last tokens and vector loads reach.
pub(super) type Slice = [u8; SLICE_BYTES + 32];

/// The distance from each position to a later token. 0 marks a token for the careful path.
pub(super) type Steps = [u8; SLICE_NIBBLES];

/// How many tokens of its own cycle a token can overtake. Real cycles have a handful.
const REORDER_DEPTH: usize = 64;

/// Room for a slice of the shortest tokens after those held back.
const QUEUE_LENGTH: usize = (SLICE_NIBBLES + REORDER_DEPTH + 1).next_power_of_two();

/// Room for a slice of WAVE_READY tokens.
const EARLY_LENGTH: usize = (SLICE_NIBBLES / 6 + 1).next_power_of_two();

/// A slice, and the same bytes once more from its second nibble on. Either way a token's first 64
/// bits are one load.
type Windows = [[u8; 2 * SLICE_BYTES]; 2];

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
    /// Its first 64 bits or, for a NEW_PC of 72, its last.
    pub window: u64,
    pub time: i64,
    pub nibble: u64,
    pub kind: Kind,
}

impl Lexed {
    /// The bits to read its fields from.
    #[inline(always)]
    pub fn bits(&self, generation: Generation) -> u128 {
        let is_long = self.kind == Kind::NewPc && generation >= Generation::Gfx12;
        u128::from(self.window) << if is_long { 8 } else { 0 }
    }

    pub fn bit_offset(&self) -> u64 {
        self.nibble * 4
    }
}

/// What the quick path needs to know about a token, by its first eight bits.
#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
struct Quick {
    delta_mask: u32,
    delta_bias: u32,
    delta_shift: u8,
    kind: Kind,
    wanted: bool,
    /// Whether it takes part in reordering.
    ordered: bool,
    /// Whether it is dated one cycle before the clock.
    early: bool,
    /// Whether it is both early and wanted.
    overtakes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Untimed,
    InOrder,
    Reordering,
    /// Reordering, where tokens that are not wanted still end a cycle.
    ReorderingSome,
}

/// The steps by a token's first eight bits, arranged for lookups of sixteen entries.
#[derive(Clone, Debug)]
pub(super) struct StepTable {
    /// By the first nibble, then by the second.
    pub(super) rows: [[u8; 16]; 16],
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
    quick: [Quick; 256],
    step_table: StepTable,
    steps: Steps,
    windows: Windows,
    /// The places in the queue of the tokens that have yet to overtake their cycle.
    early: [u16; EARLY_LENGTH],
    queue: [Lexed; QUEUE_LENGTH],
}

impl Scanner {
    /// A scanner that keeps the clock.
    pub fn timed(engine: Engine, generation: Generation, wanted: u32) -> Self {
        Self::new(engine, generation, wanted, true)
    }

    /// A scanner whose times mean nothing, and which is fast when few tokens are wanted.
    pub fn untimed(engine: Engine, generation: Generation, wanted: u32) -> Self {
        Self::new(engine, generation, wanted, false)
    }

    fn new(engine: Engine, generation: Generation, wanted: u32, timed: bool) -> Self {
        let is_in = |set: u32, kind: Kind| set >> kind as u32 & 1 == 1;
        let reorders = generation < Generation::Gfx12;
        let quick = by_key(generation).map(|encoding| Quick {
            delta_mask: encoding.delta.max() as u32,
            delta_shift: encoding.delta.low,
            delta_bias: encoding.delta_bias.into(),
            kind: encoding.kind,
            wanted: is_in(wanted & !SILENT, encoding.kind),
            ordered: reorders && !is_in(SILENT, encoding.kind),
            early: reorders && encoding.kind == Kind::WaveReady,
            overtakes: reorders && is_in(wanted & Kind::set(&[Kind::WaveReady]), encoding.kind),
        });
        let step = |key: usize| {
            let encoding = by_key(generation)[key];
            let careful = match encoding.kind {
                Kind::WaveStartExt if !reorders => true,
                kind if !timed => is_in(wanted, kind),
                Kind::Inst | Kind::ValuInst => generation == Generation::Gfx1250,
                kind => kind == Kind::Timestamp || encoding.length > 64,
            };
            if careful { 0 } else { encoding.length / 4 }
        };
        let rows = std::array::from_fn(|low| std::array::from_fn(|high| step(high << 4 | low)));
        let blank = Lexed { window: 0, time: 0, nibble: 0, kind: Kind::Nop };
        let (step_table, steps, queue) = (StepTable { rows }, [0; _], [blank; _]);
        let tables = Box::new(Tables {
            quick,
            step_table,
            steps,
            windows: [[0; _]; _],
            early: [0; _],
            queue,
        });
        let state = State::START;
        Self {
            engine,
            generation,
            wanted,
            mode: match (timed, reorders) {
                (false, _) => Mode::Untimed,
                (_, false) => Mode::InOrder,
                _ if wanted | SILENT == u32::MAX => Mode::Reordering,
                _ => Mode::ReorderingSome,
            },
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
        let end = SLICE_NIBBLES.min(2 * rest.len());
        if rest.len() > slice.len()
            && slice.chunks(64).all(|chunk| chunk == &[0; 64][..chunk.len()])
        {
            self.next = self.next.max(origin + end as u64);
            return;
        }
        self.find_steps(slice);
        // The careful path takes the last tokens, one of which may be cut off.
        let quick_end = end.min((2 * rest.len()).saturating_sub(64));
        let mut position = position as usize;
        let lex_quickly = match self.mode {
            Mode::Untimed => Self::skip,
            Mode::InOrder => Self::lex_quickly::<false, false>,
            Mode::Reordering => Self::lex_quickly::<true, false>,
            Mode::ReorderingSome => Self::lex_quickly::<true, true>,
        };
        while position < end {
            if !self.state.extending {
                position = lex_quickly(self, origin, position, quick_end);
            }
            if position < end {
                let Some(next) = self.lex_carefully(rest, origin, position) else { break };
                position = next;
            }
        }
        self.next = origin + position as u64;
    }

    fn find_steps(&mut self, slice: &Slice) {
        let Tables { step_table, steps, windows: [even, odd], .. } = &mut *self.tables;
        if self.mode != Mode::Untimed {
            even[..slice.len()].copy_from_slice(slice);
            for (shifted, (low, high)) in odd.iter_mut().zip(slice.iter().zip(&slice[1..])) {
                *shifted = low >> 4 | high << 4;
            }
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = super::avx2::Avx2::of(self.engine) {
            return avx2.find_rdna_steps(slice, step_table, self.mode == Mode::Untimed, steps);
        }
        for (pair, bytes) in steps.as_chunks_mut::<2>().0.iter_mut().zip(slice.windows(2)) {
            let [first, second, third] =
                [bytes[0] & 15, bytes[0] >> 4, bytes[1] & 15].map(usize::from);
            *pair = [step_table.rows[first][second], step_table.rows[second][third]];
        }
    }

    /// Goes on to `end` or to a token for the careful path.
    fn skip(&mut self, _origin: u64, mut position: usize, end: usize) -> usize {
        let steps = &self.tables.steps[..end];
        while let Some(&step @ 1..) = steps.get(position) {
            position += usize::from(step);
        }
        position
    }

    /// The same, while keeping time and queueing tokens with no branch on their kind.
    fn lex_quickly<const REORDERS: bool, const FOLLOWS_UNWANTED: bool>(
        &mut self,
        origin: u64,
        mut position: usize,
        end: usize,
    ) -> usize {
        let (start, tables) =
            ((position, self.state.time, self.latest, self.queued), &mut *self.tables);
        let early_count;
        (position, self.state.time, self.latest, self.queued, early_count) = self.engine.run(
            #[inline(always)]
            move || {
                let ((mut position, mut clock, mut latest, mut queued), mut early_count) =
                    (start, 0);
                let Tables { quick, steps, windows, early, queue, .. } = tables;
                let steps = &steps[..end.min(SLICE_NIBBLES)];
                while let Some(&step @ 1..) = steps.get(position) {
                    let bytes = windows[position % 2][position / 2..].first_chunk();
                    let window = bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes));
                    let token = &quick[usize::from(window as u8)];
                    let delta = (window as u32).wrapping_shr(token.delta_shift.into());
                    clock += i64::from((delta & token.delta_mask) + token.delta_bias);
                    let (nibble, kind) = (origin + position as u64, token.kind);
                    queue[queued % QUEUE_LENGTH] = Lexed { window, time: clock, nibble, kind };
                    if REORDERS {
                        early[early_count % EARLY_LENGTH] = queued as u16;
                        early_count += usize::from(token.overtakes);
                    }
                    if FOLLOWS_UNWANTED {
                        let time = clock - i64::from(token.early);
                        latest = latest.max(select_unpredictable(token.ordered, time, 0));
                    }
                    queued += usize::from(token.wanted);
                    position += usize::from(step);
                }
                (position, clock, latest, queued, early_count)
            },
        );
        let Tables { early, queue, .. } = &mut *self.tables;
        for &place in &early[..early_count] {
            let queue = &mut queue[..=usize::from(place)];
            queue[usize::from(place)].time -= 1;
            overtake(queue, queue[usize::from(place)].time + 1);
        }
        if REORDERS
            && let Some(last) =
                queue[..self.queued].last().filter(|last| last.kind != Kind::Timestamp)
        {
            self.latest = self.latest.max(last.time);
        }
        position
    }

    /// Takes one token of any kind, and returns the position after it unless it is dropped.
    fn lex_carefully(&mut self, rest: &[u8], origin: u64, position: usize) -> Option<usize> {
        // Each arm is compiled with its own layouts.
        match self.generation {
            Generation::Gfx11 => self.lex_as(Generation::Gfx11, rest, origin, position),
            Generation::Gfx12 => self.lex_as(Generation::Gfx12, rest, origin, position),
            Generation::Gfx1250 => self.lex_as(Generation::Gfx1250, rest, origin, position),
            _ => self.lex_as(Generation::Gfx10, rest, origin, position),
        }
    }

    #[inline(always)]
    fn lex_as(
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
        if next > 2 * rest.len() && generation == Generation::Gfx12 {
            return None;
        }
        let quick = self.tables.quick[usize::from(bits as u8)];
        let bits = self.state.advance(encoding, bits, generation);
        let wanted = match encoding.kind {
            Kind::Extension => false,
            Kind::Timestamp if self.wanted & Kind::set(&[Kind::Timestamp]) != 0 => {
                let stamp = Timestamp::read(bits, generation);
                stamp.ticks().is_some() || stamp.reports_loss()
            }
            _ => quick.wanted,
        };
        let time = self.state.time - i64::from(quick.early);
        if wanted {
            let window = (bits >> encoding.length.saturating_sub(64)) as u64;
            let (nibble, kind) = (origin + position as u64, encoding.kind);
            self.tables.queue[self.queued] = Lexed { window, time, nibble, kind };
            if self.reorders() && (time < self.latest || kind == Kind::Timestamp) {
                overtake(&mut self.tables.queue[..=self.queued], self.latest);
            }
            self.queued += 1;
        }
        if quick.ordered {
            self.latest = self.latest.max(time);
        }
        Some(next)
    }

    fn reorders(&self) -> bool {
        matches!(self.mode, Mode::Reordering | Mode::ReorderingSome)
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
    let in_cycle = |token: &&Lexed| token.time >= time && token.kind != Kind::Timestamp;
    queue.len() - queue.iter().rev().take(REORDER_DEPTH).take_while(in_cycle).count()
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
