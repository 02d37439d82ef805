//! Playing a recorded block: giving each wave its statuses and INST tokens.
//!
//! Waves affect each other only through the phase, which only INST tokens read and change. So the
//! tokens are taken in the order of the stream, but a slot's statuses wait in their queue until a token
//! concerns that slot.

use att_tokens::bulk::Cpu;
use att_tokens::bulk::gfx9::{Entry, Lexed, Recorded, SLOT_INDICES, Status, slot_index};
use att_tokens::gfx9::{InstPc, Issue, Kind, WaveEnd};

use crate::ops::{JUMP_TO_PC, OpRule, TRAP};
use crate::wave::{Input, Wave};

/// The waves of the traced compute unit.
#[derive(Clone, Debug)]
pub(crate) struct Slots {
    /// By [`slot_index`].
    pub(crate) waves: [Option<Box<Wave>>; SLOT_INDICES],
    /// How often instructions have overlapped, modulo four.
    pub(crate) phase: u8,
}

impl Slots {
    pub(crate) fn new(phase: u8) -> Self {
        Self { waves: std::array::from_fn(|_| None), phase }
    }

    pub(crate) fn iter(&mut self) -> impl Iterator<Item = &mut Wave> {
        self.waves.iter_mut().filter_map(Option::as_deref_mut)
    }

    /// Gives `input` to the slot's wave, and returns whether there is one.
    pub(crate) fn give(&mut self, index: usize, input: Input) -> bool {
        let Some(wave) = &mut self.waves[index] else { return false };
        wave.take(input, &mut self.phase);
        true
    }
}

/// The builder or a drafter. It decides on all that the short cuts do not cover.
pub(crate) trait Host {
    fn slots(&mut self) -> &mut Slots;

    fn traced_cu(&self) -> u8;

    /// Takes a status or an INST token. Returning false for the latter passes it on as a token.
    fn take_input(&mut self, index: usize, input: Input) -> bool;

    fn take_token(&mut self, token: Lexed);
}

/// Which code plays a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PlayStyle {
    /// No instructions are kept, and INST tokens matter only where they enter or leave a trap.
    WithoutInstructions,
    /// Each input by itself. It is the reference for the short cuts.
    Plain,
    WithShortCuts(Cpu),
}

pub(crate) fn play(block: Recorded<'_>, style: PlayStyle, host: &mut impl Host) {
    let has_short_cuts = matches!(style, PlayStyle::WithShortCuts(_)) && block.is_brief();
    let mut player = Player { block, origin: block.extent.begin, cursors: block.queues.starts };
    let mut aside = block.aside.iter();
    let mut index = 0;
    loop {
        let slots = host.slots();
        index = match style {
            PlayStyle::WithShortCuts(cpu) if has_short_cuts => cpu.run(
                #[inline(always)]
                || player.take_plain_instructions(slots, index),
            ),
            PlayStyle::WithoutInstructions => player.follow_modes(slots, index),
            _ => index,
        };
        let Some(entry) = block.entry(index) else { break };
        index += 1;
        if entry.is_inst() {
            player.take_inst(entry, has_short_cuts, host);
        } else if let Some(&token) = aside.next() {
            player.take_token(entry, token, host);
        }
    }
    player.drain_all(usize::MAX, host);
}

struct Player<'a> {
    block: Recorded<'a>,
    /// The time from which the block's tokens count. A reset of the clock moves it.
    origin: i64,
    /// For each slot, the next status in its queue.
    cursors: [u16; SLOT_INDICES],
}

impl Player<'_> {
    /// The loop that nearly every instruction goes through. It stops at the first entry from `index` on
    /// that it cannot take, and returns that one's index.
    ///
    /// Nearly always, the head of the queue is the issue that belongs to the INST token. Then both make
    /// the finished record at once, without a branch that the processor could not predict.
    #[inline(always)]
    fn take_plain_instructions(&mut self, slots: &mut Slots, mut index: usize) -> usize {
        let Self { block, origin, .. } = *self;
        let phase = slots.phase;
        while let Some(entry) = block.entry(index)
            && entry.is_inst()
            && let Some(wave) = &mut slots.waves[entry.slot_index()]
            && let cursor = &mut self.cursors[entry.slot_index()]
            && let Some([first, second, third, fourth]) = block.window(*cursor)
            && first.precedes(entry)
        {
            let op = OpRule::of(entry.inst().op);
            let end = |issued| op.end(issued, origin + entry.elapsed(), phase + entry.inst().simd);
            let time = origin + first.elapsed();
            if first.value() == Issue::INST {
                if !wave.can_issue_plainly(time) || op.is_special || !can_wait(second, third, entry)
                {
                    break;
                }
                wave.issue_plainly(op, time, end(time));
                *cursor += 1;
                index += 1;
            } else if first.value() == Issue::STALL {
                let issued = origin + second.elapsed();
                let is_its_issue = second.value() == Issue::INST && second.precedes(entry);
                if !is_its_issue || issued == time || !can_wait(third, fourth, entry) {
                    break;
                }
                if !wave.can_issue_plainly(issued) || op.is_special {
                    break;
                }
                wave.issue_after_stall(op, time, issued, end(issued));
                *cursor += 2;
                index += 1;
            } else if wave.is_plain() {
                wave.immediate(time);
                *cursor += 1;
            } else {
                break;
            }
        }
        index
    }

    /// The same loop for when no instructions are kept.
    fn follow_modes(&self, slots: &mut Slots, mut index: usize) -> usize {
        while let Some(entry) = self.block.entry(index)
            && entry.is_inst()
            && let Some(wave) = &mut slots.waves[entry.slot_index()]
        {
            if matches!(entry.inst().op, TRAP | JUMP_TO_PC) {
                wave.follow_mode(entry.inst().op, self.origin + entry.elapsed());
            }
            index += 1;
        }
        index
    }

    #[inline(never)]
    fn take_inst(&mut self, entry: Entry, has_short_cuts: bool, host: &mut impl Host) {
        let index = entry.slot_index();
        let op = entry.inst().op;
        while let Some([status, next, ..]) = self.next_before(index, entry.position()) {
            // Taking the next instruction's issue as well would keep the wave off the short cuts.
            if has_short_cuts
                && can_wait(status, next, entry)
                && let Some(wave) = &host.slots().waves[index]
                && wave.can_type_early(OpRule::of(op), self.origin + status.elapsed())
            {
                break;
            }
            self.take_status(index, status, host);
        }
        let time = self.origin + entry.elapsed();
        if !host.take_input(index, Input::Type { op, time }) {
            host.take_token(Lexed::of_inst(entry, time, &self.block.extent));
        }
    }

    #[inline(always)]
    fn take_token(&mut self, entry: Entry, token: Lexed, host: &mut impl Host) {
        let generation = att_records::Generation::Gfx9;
        // WAVE_START has its slot where WAVE_END does.
        match Kind::of(token.bits) {
            Kind::WaveStart | Kind::WaveEnd => {
                let WaveEnd { simd, slot, cu, .. } = WaveEnd::read(token.bits.into(), generation);
                if cu == host.traced_cu() {
                    self.drain(slot_index(simd, slot), entry.position(), host);
                }
            }
            Kind::InstPc => {
                let InstPc { simd, slot, .. } = InstPc::read(token.bits.into(), generation);
                self.drain(slot_index(simd, slot), entry.position(), host);
            }
            _ if token.can_set_clock() => self.drain_all(entry.position(), host),
            _ => {}
        }
        self.origin = token.time - entry.elapsed();
        host.take_token(token);
    }

    /// The slot's next statuses, if the first lies before `position`.
    #[inline(always)]
    fn next_before(&self, index: usize, position: usize) -> Option<[Status; 4]> {
        if self.cursors[index] == self.block.queues.ends[index] {
            return None;
        }
        self.block.window(self.cursors[index]).filter(|[first, ..]| first.position() < position)
    }

    #[inline(always)]
    fn take_status(&mut self, index: usize, status: Status, host: &mut impl Host) {
        self.cursors[index] += 1;
        let time = self.origin + self.block.elapsed(status);
        let input = match status.value() {
            Issue::STALL => Input::Stall(time),
            Issue::INST => Input::Issue(time),
            _ => Input::Immediate(time),
        };
        host.take_input(index, input);
    }

    /// Takes the slot's statuses before `position`.
    fn drain(&mut self, index: usize, position: usize, host: &mut impl Host) {
        while let Some([status, ..]) = self.next_before(index, position) {
            self.take_status(index, status, host);
        }
    }

    fn drain_all(&mut self, position: usize, host: &mut impl Host) {
        let mut waiting = 0u64;
        for (index, (cursor, end)) in self.cursors.iter().zip(&self.block.queues.ends).enumerate() {
            waiting |= u64::from(cursor != end) << index;
        }
        while waiting != 0 {
            self.drain(waiting.trailing_zeros() as usize, position, host);
            waiting &= waiting - 1;
        }
    }
}

/// Whether the statuses that follow an issue can be taken after its INST token, wherever they are.
///
/// One more issue or stall before the token changes nothing. An immediate would begin at another time,
/// and with two more instructions the token counts as late.
#[inline(always)]
fn can_wait(next: Status, after_next: Status, entry: Entry) -> bool {
    // One comparison, since whether `next` precedes the token cannot be predicted. The end of a queue
    // reads as an immediate, so what lies past it never counts.
    let first_to_matter =
        std::hint::select_unpredictable(next.value() == Issue::IMMEDIATE, next, after_next);
    !first_to_matter.precedes(entry)
}
