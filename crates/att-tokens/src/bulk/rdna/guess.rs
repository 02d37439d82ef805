//! Scanning blocks of gfx10 to gfx1250 before those that precede them are known.

use std::vec::Vec;

use super::{Entry, Lexed, Scanner};
use crate::Generation;
use crate::bulk::{BLOCK_BYTES, Block, Tape};
use crate::rdna::state::State;

/// How far before a block a guess starts. Real traces need up to 567 bytes.
const RUN_UP_BYTES: usize = 2048;

/// Well below the time at which the clock stops. Up to here it makes no difference where it starts.
const MAX_SHIFTED_TIME: i64 = 1 << 60;

impl Scanner {
    /// A scanner that has gone over the end of `block`, with a clock of its own.
    pub(in crate::bulk) fn guess_after(&self, block: Block<'_>, tape: &mut Tape) -> Self {
        let mut guess = Self {
            next: 2 * (block.offset + (BLOCK_BYTES - RUN_UP_BYTES) as u64),
            last_careful: 0,
            state: State::START,
            latest: -1,
            held: Vec::new(),
            is_guessing: true,
            ..self.clone()
        };
        tape.clear();
        guess.record(block, tape);
        guess
    }

    /// Takes over what a guessing scanner has recorded, if that began in this one's state.
    pub(in crate::bulk) fn adopt(&mut self, start: &Self, end: Self, tape: &mut Tape) -> bool {
        let lag = self.state.time - start.state.time;
        let is_right = self.next == start.next
            && self.state.extending == start.state.extending
            && (!self.reorders() || self.latest == start.latest + lag)
            && self.held_tokens(0).eq(start.held_tokens(lag))
            && self.state.time.saturating_add(end.state.time) < MAX_SHIFTED_TIME;
        if !is_right {
            return false;
        }
        if self.generation == Generation::Gfx1250 {
            tape.rdna.edit(|_, entries, _| self.spell_out_slots(entries));
        }
        tape.rdna_lag = lag;
        self.next = end.next;
        self.state.time = end.state.time + lag;
        self.state.extending = end.state.extending;
        self.latest = end.latest + lag;
        self.held = end.held_tokens(lag).collect();
        if end.last_careful != start.last_careful {
            self.last_careful = end.last_careful;
        }
        true
    }

    /// The held tokens, `lag` cycles later, and without what only their place on a tape decided.
    fn held_tokens(&self, lag: i64) -> impl Iterator<Item = (Entry, Option<Lexed>)> {
        self.held.iter().map(move |&(entry, listed)| {
            let time = entry.time + lag;
            match listed {
                Some(token) => (Entry { bits: 0, time }, Some(Lexed { time, ..token })),
                None => (Entry { time, ..entry }, None),
            }
        })
    }

    /// Fills in the slots that VALU_INST tokens name by how recently they were active.
    fn spell_out_slots(&mut self, entries: &mut [Entry]) {
        for entry in entries.iter_mut().filter(|entry| entry.is_issue()) {
            let kind = entry.kind(Generation::Gfx1250);
            entry.bits = self.state.follow_slots(kind, entry.bits.into()) as u32;
        }
    }
}
