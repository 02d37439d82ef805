//! Building the waves of some blocks before the state that precedes them is known.
//!
//! A drafter makes two kinds of guess: the phase, and the state of each wave that is already running.
//! It plays the blocks before as a warm-up, in which both nearly always fall into step.

use att_machine::registers::PC_UNIT_BYTES;
use att_machine::{Draft, Drafter, Jumps, LONG_AGO, Leap, Listener, Spares, Track};
use att_tokens::bulk::gfx9::{Lexed, SLOT_INDICES, SLOT_INDICES_PER_SIMD, slot_index};
use att_tokens::bulk::{Extent, Tape};
use att_tokens::gfx9::{Header, InstPc, Misc, Payload, WaveEnd, WaveStart};

use crate::machine::{MAX_LANES, SLOTS_PER_SIMD, is_traced};
use crate::ops::{JUMP_TO_PC, OpRule};
use crate::phase::noted_phase;
use crate::player::{Host, PlayStyle, Slots, play};
use crate::wave::{Heard, Input, MAX_UNTYPED, Wave};

const WARM_UP_BLOCKS: usize = 2;

/// A blank wave is taken to be in step with the true one after so many instructions.
const RECORDS_BEFORE_JOINT: usize = 12;

/// A draft gives up well before a wave could reach the limit on untyped instructions.
const MAX_PENDING: usize = MAX_UNTYPED / 2;

/// What a drafter knows of the stream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) header: Header,
    pub(crate) style: PlayStyle,
    pub(crate) has_timelines: bool,
    /// The phase at some earlier time.
    pub(crate) phase: u8,
}

/// What the builder has left to do, in place of playing the blocks.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub(crate) steps: Vec<Step>,
    /// The phase that was guessed, and the one that follows from it.
    pub(crate) first_phase: u8,
    pub(crate) last_phase: u8,
    /// One bit for each slot that is taken to have had no wave.
    pub(crate) vacant: u64,
}

#[derive(Debug)]
pub(crate) enum Step {
    /// A token that the builder takes as usual.
    Token(Lexed),
    /// The index of the slot of a PC token, and its address.
    Jump(usize, u64),
    /// All that has happened to the wave in the slot with this index.
    Leap(usize, Box<Leap<Wave>>),
    EndOfBlock(Extent),
}

/// What a drafter knows of a slot.
enum Knowledge {
    /// Nothing has happened there.
    Nothing,
    /// It has a wave whose earlier tokens are missing.
    Listening(Listener<Wave>),
    /// It has the wave that is in [`Slots`].
    Drafted(Box<Leap<Wave>>),
    Vacant,
}

struct Drafting<'a> {
    settings: Settings,
    slots: Slots,
    knowledge: [Knowledge; SLOT_INDICES],
    script: Script,
    jumps: usize,
    spares: &'a mut Spares,
    is_warming_up: bool,
    has_given_up: bool,
}

impl Drafter for Settings {
    fn warm_up_blocks(&self) -> usize {
        WARM_UP_BLOCKS
    }

    fn draft(&self, warm_up: &Tape, tape: &Tape, spares: &mut Spares) -> Option<Draft> {
        let mut drafting = Drafting {
            settings: *self,
            slots: Slots::new(self.phase),
            knowledge: std::array::from_fn(|_| Knowledge::Nothing),
            script: Script::default(),
            jumps: 0,
            spares,
            is_warming_up: true,
            has_given_up: false,
        };
        warm_up.gfx9_blocks().for_each(|block| play(block, self.style, &mut drafting));
        drafting.end_warm_up();
        let mut blocks = tape.gfx9_blocks().peekable();
        while let Some(block) = blocks.next() {
            play(block, self.style, &mut drafting);
            if drafting.has_given_up
                || drafting.slots.iter().any(|wave| wave.untyped() > MAX_PENDING)
            {
                return None;
            }
            if blocks.peek().is_none() {
                (0..SLOT_INDICES).for_each(|index| drafting.close(index));
            }
            drafting.script.steps.push(Step::EndOfBlock(block.extent));
        }
        drafting.script.last_phase = drafting.slots.phase;
        Some(Box::new(drafting.script))
    }
}

impl Drafting<'_> {
    fn blank_wave(&mut self, index: usize, time: i64) -> Box<Wave> {
        let mut track = Track::draft(self.spares.take(), time, self.settings.has_timelines);
        track.info.simd = (index / SLOT_INDICES_PER_SIMD) as u8;
        Box::new(Wave::new(track))
    }

    /// From here on, all that happens to the waves of the warm-up has to be checked.
    fn end_warm_up(&mut self) {
        self.is_warming_up = false;
        self.script.first_phase = self.slots.phase;
        for (wave, knowledge) in self.slots.waves.iter_mut().zip(&mut self.knowledge) {
            if let Some(wave) = wave.take() {
                *knowledge = Knowledge::Listening(Listener { wave, head: Vec::new() });
            }
        }
    }

    /// Writes down what has happened to the slot's wave, which gets no further token here.
    fn close(&mut self, index: usize) {
        let leap = match std::mem::replace(&mut self.knowledge[index], Knowledge::Vacant) {
            Knowledge::Nothing | Knowledge::Vacant => return,
            Knowledge::Listening(listener) => Box::new(listener.into_leap(self.spares)),
            Knowledge::Drafted(mut leap) => {
                leap.draft = self.slots.waves[index].take();
                leap
            }
        };
        self.script.steps.push(Step::Leap(index, leap));
    }

    /// Gives `input` to a wave that was launched before the blocks, and notes it in the head.
    fn listen(&mut self, index: usize, input: Input) {
        let mut listener = match std::mem::replace(&mut self.knowledge[index], Knowledge::Nothing) {
            Knowledge::Listening(listener) => listener,
            _ => Listener { wave: self.blank_wave(index, LONG_AGO), head: Vec::new() },
        };
        let phase_before = self.slots.phase;
        listener.wave.take(input, &mut self.slots.phase);
        listener.head.push(Heard { input, phase_before, phase_after: self.slots.phase });
        self.has_given_up |= listener.head.len() > MAX_PENDING;
        // After a jump, its PC token would be missing from the head.
        let is_settled = matches!(input, Input::Type { op, .. } if op != JUMP_TO_PC);
        if is_settled && listener.wave.track.buffers.timings.len() >= RECORDS_BEFORE_JOINT {
            let (leap, wave) = listener.join();
            self.slots.waves[index] = Some(wave);
            self.knowledge[index] = Knowledge::Drafted(Box::new(leap));
        } else {
            self.knowledge[index] = Knowledge::Listening(listener);
        }
    }

    fn launch(&mut self, index: usize, time: i64) {
        // A launch into a slot that has a wave is ignored.
        match &self.knowledge[index] {
            Knowledge::Drafted(_) => return,
            Knowledge::Listening(listener) if !listener.head.is_empty() => return,
            Knowledge::Listening(_) | Knowledge::Nothing => self.script.vacant |= 1 << index,
            Knowledge::Vacant => {}
        }
        self.slots.waves[index] = Some(self.blank_wave(index, time));
        self.knowledge[index] = Knowledge::Drafted(Box::default());
    }

    fn jump(&mut self, InstPc { simd, slot, pc, .. }: InstPc) {
        let index = slot_index(simd, slot);
        // Without an anchor of the draft's own, it is not known whether the token counts. And the
        // address 0 would leave a blank, which a stand-in does not.
        let wave = self.slots.waves[index].as_ref();
        self.has_given_up |= pc == 0 || wave.is_some_and(|wave| !wave.track.has_anchor());
        self.script.steps.push(Step::Jump(index, PC_UNIT_BYTES * pc));
        self.take_input(index, Input::Pc(Jumps::stand_in(self.jumps)));
        self.jumps += 1;
    }

    /// The builder catches up before every MISC token.
    fn catch_up(&mut self) {
        self.slots.iter().for_each(|wave| wave.track.catch_up());
        for index in 0..SLOT_INDICES {
            match &mut self.knowledge[index] {
                Knowledge::Listening(Listener { wave, head }) if head.is_empty() => {
                    wave.track.catch_up();
                }
                Knowledge::Listening(_) => self.listen(index, Input::CatchUp),
                _ => {}
            }
        }
    }

    fn warm_up_with(&mut self, payload: Payload) {
        match payload {
            Payload::Misc(_) => self.catch_up(),
            Payload::WaveEnd(WaveEnd { cu, shader_array, simd, slot, .. })
                if is_traced(self.settings.header, cu, shader_array) =>
            {
                if let Some(wave) = self.slots.waves[slot_index(simd, slot)].take() {
                    self.spares.give(wave.track.buffers);
                }
            }
            _ => {}
        }
    }
}

impl Host for Drafting<'_> {
    fn slots(&mut self) -> &mut Slots {
        &mut self.slots
    }

    fn traced_cu(&self) -> u8 {
        self.settings.header.cu
    }

    fn take_input(&mut self, index: usize, input: Input) -> bool {
        let is_inst = matches!(input, Input::Type { .. });
        // Replays and traps reach further back than a joint does.
        let is_for_builder = index % SLOT_INDICES_PER_SIMD >= SLOTS_PER_SIMD.into()
            || matches!(input, Input::Type { op, .. } if op != JUMP_TO_PC && OpRule::of(op).is_special);
        if is_for_builder {
            self.has_given_up |= !self.is_warming_up;
        } else if self.slots.give(index, input) {
            // The wave is known.
        } else if self.is_warming_up {
            self.slots.waves[index] = Some(self.blank_wave(index, LONG_AGO));
            self.slots.give(index, input);
        } else if matches!(self.knowledge[index], Knowledge::Vacant) {
            // It would begin a wave.
            self.has_given_up |= is_inst;
        } else {
            self.listen(index, input);
        }
        true
    }

    fn take_token(&mut self, token: Lexed) {
        let header = self.settings.header;
        let payload = token.payload();
        match payload {
            _ if self.is_warming_up => return self.warm_up_with(payload),
            Payload::Misc(misc) => {
                self.has_given_up |= matches!(misc.kind, Misc::PACKET_LOST | Misc::SAVE_CONTEXT);
                self.catch_up();
            }
            Payload::RegCsPriv(_) => self.has_given_up |= noted_phase(payload).is_some(),
            Payload::InstPc(jump) if jump.slot < SLOTS_PER_SIMD => return self.jump(jump),
            Payload::WaveStart(WaveStart { cu, shader_array, simd, slot, count, .. })
                if is_traced(header, cu, shader_array) && slot < SLOTS_PER_SIMD =>
            {
                self.has_given_up |= count > MAX_LANES;
                self.launch(slot_index(simd, slot), token.time);
            }
            Payload::WaveEnd(WaveEnd { cu, shader_array, simd, slot, .. })
                if is_traced(header, cu, shader_array) && slot < SLOTS_PER_SIMD =>
            {
                self.close(slot_index(simd, slot));
            }
            _ => {}
        }
        self.script.steps.push(Step::Token(token));
    }
}
