//! The block scanner of gfx10 to gfx1250.
//!
//! Positions are counted in nibbles. For a slice of a block, a first stage looks up how long a token
//! would be at every position. That leaves one load and one addition between a token and the next.

use std::boxed::Box;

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

/// The longest token that an unaligned 64-bit load is sure to hold.
const WINDOW_BITS: u8 = 60;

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
#[repr(align(8))]
struct Quick {
    delta_mask: u16,
    delta_shift: u8,
    delta_bias: u8,
    kind: Kind,
    wanted: bool,
    /// Whether it takes part in reordering.
    ordered: bool,
    /// Whether it is dated one cycle before the clock.
    early: bool,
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
    timed: bool,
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
            delta_mask: encoding.delta.max() as u16,
            delta_shift: encoding.delta.low,
            delta_bias: encoding.delta_bias,
            kind: encoding.kind,
            wanted: is_in(wanted & !SILENT, encoding.kind),
            ordered: reorders && !is_in(SILENT, encoding.kind),
            early: reorders && encoding.kind == Kind::WaveReady,
        });
        let step = |key: usize| {
            let encoding = by_key(generation)[key];
            let careful = match encoding.kind {
                Kind::WaveStartExt if !reorders => true,
                kind if !timed => is_in(wanted, kind),
                Kind::Inst | Kind::ValuInst => generation == Generation::Gfx1250,
                kind => kind == Kind::Timestamp || encoding.length > WINDOW_BITS,
            };
            if careful { 0 } else { encoding.length / 4 }
        };
        let rows = std::array::from_fn(|low| std::array::from_fn(|high| step(high << 4 | low)));
        let blank = Lexed { window: 0, time: 0, nibble: 0, kind: Kind::Nop };
        let (step_table, steps, queue) = (StepTable { rows }, [0; _], [blank; _]);
        let tables = Box::new(Tables { quick, step_table, steps, queue });
        let state = State::START;
        Self {
            engine,
            generation,
            wanted,
            timed,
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
        self.engine.run(
            #[inline(always)]
            || {
                while position < end {
                    position = match (self.state.extending, self.timed, self.generation) {
                        (true, ..) => position,
                        (_, false, _) => self.skip(position, quick_end),
                        (_, _, Generation::Gfx10 | Generation::Gfx11) => {
                            self.lex_quickly::<true>(slice, origin, position, quick_end)
                        }
                        _ => self.lex_quickly::<false>(slice, origin, position, quick_end),
                    };
                    if position < end {
                        let Some(next) = self.lex_carefully(rest, origin, position) else { break };
                        position = next;
                    }
                }
            },
        );
        self.next = origin + position as u64;
    }

    fn find_steps(&mut self, slice: &Slice) {
        let Tables { step_table, steps, .. } = &mut *self.tables;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = super::avx2::Avx2::of(self.engine) {
            return avx2.find_rdna_steps(slice, step_table, !self.timed, steps);
        }
        for (pair, bytes) in steps.as_chunks_mut::<2>().0.iter_mut().zip(slice.windows(2)) {
            let [first, second, third] =
                [bytes[0] & 15, bytes[0] >> 4, bytes[1] & 15].map(usize::from);
            *pair = [step_table.rows[first][second], step_table.rows[second][third]];
        }
    }

    /// Goes on to `end` or to a token for the careful path.
    #[inline(always)]
    fn skip(&self, mut position: usize, end: usize) -> usize {
        let steps = &self.tables.steps[..end];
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
        origin: u64,
        mut position: usize,
        end: usize,
    ) -> usize {
        let Tables { quick, steps, queue, .. } = &mut *self.tables;
        let (mut clock, mut latest, mut queued) = (self.state.time, self.latest, self.queued);
        let steps = &steps[..end.min(SLICE_NIBBLES)];
        while let Some(&step @ 1..) = steps.get(position) {
            let bytes = slice[position / 2..].first_chunk().copied().unwrap_or_default();
            let window = u64::from_le_bytes(bytes) >> (position % 2 * 4);
            let token = &quick[usize::from(window as u8)];
            let delta = window.wrapping_shr(token.delta_shift.into()) & u64::from(token.delta_mask);
            clock += delta as i64 + i64::from(token.delta_bias);
            let time = clock - i64::from(REORDERS && token.early);
            let (nibble, kind) = (origin + position as u64, token.kind);
            queue[queued % QUEUE_LENGTH] = Lexed { window, time, nibble, kind };
            if REORDERS {
                if time < latest && token.wanted {
                    overtake(&mut queue[..=queued], latest);
                }
                latest = latest.max(std::hint::select_unpredictable(token.ordered, time, 0));
            }
            queued += usize::from(token.wanted);
            position += usize::from(step);
        }
        (self.state.time, self.latest, self.queued) = (clock, latest, queued);
        position
    }

    /// Takes one token of any kind, and returns the position after it unless it is dropped.
    #[inline(always)]
    fn lex_carefully(&mut self, rest: &[u8], origin: u64, position: usize) -> Option<usize> {
        let generation = self.generation;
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
        self.timed && self.generation < Generation::Gfx12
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
