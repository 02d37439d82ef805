//! Building the waves of some blocks before the state that precedes them is known.
//!
//! A drafter guesses the header, and the state of each wave that is already running. Waves do not
//! affect each other here, so it needs no warm-up.

use std::marker::PhantomData;

use att_machine::registers::PC_UNIT_BYTES;
use att_machine::{Draft, Drafter, Jumps, LONG_AGO, Leap, Listener, Spares, Track};
use att_records::OtherSimd;
use att_tokens::bulk::rdna::Lexed;
use att_tokens::bulk::{Extent, Tape};
use att_tokens::rdna::{Header, NewPc, Payload};

use crate::events::{Start, StartKind, end_location};
use crate::player::{Host, Player, SLOTS, give, play};
use crate::wave::{Input, Wave};
use crate::{Action, PacketModel};

/// A blank wave is taken to be in step with the true one after so many instructions.
const RECORDS_BEFORE_JOINT: usize = 4;

/// What a drafter knows of the stream.
pub(crate) struct Settings<M> {
    /// It has a header of some earlier time, and no waves.
    pub(crate) player: Player,
    pub(crate) has_timelines: bool,
    pub(crate) has_other_simd: bool,
    pub(crate) model: PhantomData<fn() -> M>,
}

/// What the builder has left to do, in place of playing the blocks.
#[derive(Debug)]
pub(crate) struct Script {
    /// The header that was guessed.
    pub(crate) first_header: Header,
    pub(crate) steps: Vec<Step>,
    pub(crate) other_simd: Vec<OtherSimd>,
}

#[derive(Debug)]
pub(crate) enum Step {
    /// A token that the builder takes as usual.
    Token(Lexed),
    /// The slot and the address in a PC token.
    Jump(u8, u64),
    /// An input for a slot whose wave has ended.
    Late(u8, Input),
    /// All that has happened to the wave in a slot.
    Leap(u8, Box<Leap<Wave>>),
    /// It counts the block's records of the neighbouring SIMD.
    EndOfBlock { extent: Extent, other_simd: usize },
}

/// What a drafter knows of a slot.
enum Knowledge {
    /// Nothing has happened there.
    Nothing,
    /// It has a wave whose earlier tokens are missing.
    Listening(Listener<Wave>),
    /// It has the wave that the [`Player`] has.
    Drafted(Box<Leap<Wave>>),
    Ended,
}

struct Drafting<'a, M> {
    settings: &'a Settings<M>,
    player: Player,
    knowledge: [Knowledge; SLOTS],
    script: Script,
    jumps: usize,
    spares: &'a mut Spares,
    has_given_up: bool,
}

impl<M: PacketModel> Drafter for Settings<M> {
    fn warm_up_blocks(&self) -> usize {
        0
    }

    fn draft(&self, _: &Tape, tape: &Tape, spares: &mut Spares) -> Option<Draft> {
        let first_header = self.player.header;
        let mut drafting = Drafting {
            settings: self,
            player: self.player.blank(),
            knowledge: std::array::from_fn(|_| Knowledge::Nothing),
            script: Script { first_header, steps: Vec::new(), other_simd: Vec::new() },
            jumps: 0,
            spares,
            has_given_up: false,
        };
        let mut stretches = tape.rdna.stretches().peekable();
        while let Some(stretch) = stretches.next() {
            let before = drafting.script.other_simd.len();
            play::<M>(&stretch, &mut drafting);
            drafting.gather_other_simd();
            if stretches.peek().is_none() {
                (0..SLOTS as u8).for_each(|slot| drafting.close(slot));
            }
            if drafting.has_given_up {
                return None;
            }
            let other_simd = drafting.script.other_simd.len() - before;
            drafting.script.steps.push(Step::EndOfBlock { extent: stretch.extent, other_simd });
        }
        Some(Box::new(drafting.script))
    }
}

impl<M: PacketModel> Drafting<'_, M> {
    fn knowledge(&mut self, slot: u8) -> &mut Knowledge {
        &mut self.knowledge[usize::from(slot) % SLOTS]
    }

    fn blank_wave(&mut self, time: i64) -> Box<Wave> {
        Box::new(Wave::new(Track::draft(self.spares.take(), time, self.settings.has_timelines)))
    }

    fn gather_other_simd(&mut self) {
        let list = self.settings.has_other_simd.then_some(&mut self.script.other_simd);
        self.player.take_other_simd(list);
    }

    /// Writes down what has happened to the slot's wave, which is drafted no further.
    fn close(&mut self, slot: u8) {
        let leap = match std::mem::replace(self.knowledge(slot), Knowledge::Ended) {
            Knowledge::Nothing | Knowledge::Ended => return,
            Knowledge::Listening(listener) => Box::new(listener.into_leap(self.spares)),
            Knowledge::Drafted(mut leap) => {
                leap.draft = self.player.slot(slot).take();
                // A replay reaches further back than a joint does.
                self.has_given_up |= leap.draft.as_ref().is_some_and(|wave| wave.has_replayed);
                leap
            }
        };
        self.script.steps.push(Step::Leap(slot, leap));
    }

    fn jump(&mut self, NewPc { slot, pc, .. }: NewPc, time: i64) {
        // Without an anchor of the draft's own, it is not known whether the token counts. And the
        // address 0 would leave a blank, which a stand-in does not.
        let wave = self.player.slot(slot).as_ref();
        self.has_given_up |= pc == 0 || wave.is_some_and(|wave| !wave.track.has_anchor());
        self.script.steps.push(Step::Jump(slot, PC_UNIT_BYTES * pc));
        give(slot, Input::Pc(Jumps::stand_in(self.jumps), time), self);
        self.jumps += 1;
    }
}

impl<M: PacketModel> Host for Drafting<'_, M> {
    #[inline(always)]
    fn player(&mut self) -> &mut Player {
        &mut self.player
    }

    #[inline(never)]
    fn take_stray(&mut self, slot: u8, input: Input) {
        let mut listener = match std::mem::replace(self.knowledge(slot), Knowledge::Ended) {
            Knowledge::Ended => return self.script.steps.push(Step::Late(slot, input)),
            Knowledge::Listening(listener) => listener,
            _ => Listener { wave: self.blank_wave(LONG_AGO), head: Vec::new() },
        };
        listener.wave.take(input);
        listener.head.push(input);
        self.has_given_up |= listener.wave.has_replayed;
        let is_settled = matches!(input, Input::Inst { op, .. } if op.action() == Action::Issue);
        if is_settled && listener.wave.track.buffers.timings.len() >= RECORDS_BEFORE_JOINT {
            let (leap, wave) = listener.join();
            *self.player.slot(slot) = Some(wave);
            *self.knowledge(slot) = Knowledge::Drafted(Box::new(leap));
        } else {
            *self.knowledge(slot) = Knowledge::Listening(listener);
        }
    }

    #[inline(never)]
    fn take_token(&mut self, token: &Lexed) {
        let generation = M::GENERATION;
        match Payload::read(token.kind(generation), token.bits(), generation) {
            Payload::NewPc(jump) => return self.jump(jump, token.time),
            Payload::WaveStart(_) | Payload::WaveStartExt(_) => {
                let Start { kind, location, .. } = Start::read(token, generation);
                match kind {
                    _ if !self.player.is_traced(location) => {}
                    StartKind::Launch => {
                        self.close(location.slot);
                        *self.player.slot(location.slot) = Some(self.blank_wave(token.time));
                        *self.knowledge(location.slot) = Knowledge::Drafted(Box::default());
                    }
                    StartKind::Save | StartKind::Restore => self.has_given_up = true,
                    StartKind::Other => {}
                }
            }
            Payload::WaveEnd(end) if self.player.is_traced(end_location(end)) => {
                self.close(end.slot)
            }
            Payload::Misc(misc) => self.has_given_up |= misc.packet_loss || misc.save_context,
            Payload::Timestamp(timestamp) => self.has_given_up |= timestamp.reports_loss(),
            Payload::Header(header) => {
                self.gather_other_simd();
                self.player.set_header::<M>(header);
            }
            _ => {}
        }
        self.script.steps.push(Step::Token(*token));
    }
}
