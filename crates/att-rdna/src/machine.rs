//! The wave machine's state, and what it does between blocks.

use std::marker::PhantomData;
use std::sync::Arc;

use att_machine::registers::Stamp;
use att_machine::{
    BATCH, Builder, Draft, Drafter, Item, Jumps, LocationMap, Machine, Packer, RawDecoder, Stream,
    Track,
};
use att_records::{Generation, OtherSimd, Pc, StreamSummary, Wants, raw};
use att_tokens::HeaderError;
use att_tokens::bulk::rdna::{Lexed, Scanner};
use att_tokens::bulk::{Cpu, Ending, Extent, Recorder, Tape};
use att_tokens::rdna::{Header, Kind};

use crate::PacketModel;
use crate::draft::{Script, Settings, Step};
use crate::player::{Host, Player, give, play};
use crate::slots::Replaced;
use crate::wave::{Input, Wave};

/// A decoder for the streams of either of two generations.
pub fn decoder<Older: PacketModel, Newer: PacketModel>() -> RawDecoder {
    RawDecoder::new(|bytes, wants| {
        let open = match Generation::detect(bytes)? {
            found if found == Older::GENERATION => machine::<Older>,
            found if found == Newer::GENERATION => machine::<Newer>,
            other => return Err(HeaderError::OtherGeneration(other)),
        };
        Ok(open(Header::parse(bytes)?, wants, Cpu::detect()))
    })
}

/// A machine for the stream that starts with `header`.
pub fn machine<M: PacketModel>(header: Header, wants: Wants, cpu: Cpu) -> Machine {
    let player = Player::new::<M>(header);
    let mut info = raw::stream_info(M::GENERATION);
    info.traced_cu = player.traced_cu();
    info.traced_simd = Some(header.simd);
    info.double_buffered = header.double_buffered;
    let mut unwanted = 0;
    if !wants.contains(raw::ANY_WAVES) {
        use Kind::{ImmOne, Immediate, NewPc, ValuInst, WaveReady};
        unwanted = Kind::set(&[ValuInst, ImmOne, Immediate, WaveReady, NewPc]);
        if !wants.contains(Wants::OTHER_SIMD) {
            unwanted |= Kind::set(&[Kind::Inst]);
        }
    }
    let state = State::<M> {
        stream: Stream::new(info, wants),
        player,
        replaced: Replaced::default(),
        saved: LocationMap::default(),
        cluster: 0,
        cluster_ends: false,
        loss_pending: false,
        other_simd: Vec::new(),
        model: PhantomData,
    };
    Machine::new(Recorder::Rdna(Scanner::timed(cpu, M::GENERATION, !unwanted)), Box::new(state))
}

#[derive(Clone)]
pub(crate) struct State<M> {
    pub(crate) stream: Stream,
    /// The newest wave of each slot takes its tokens even after it has finished.
    pub(crate) player: Player,
    pub(crate) replaced: Replaced,
    /// The waves whose context has been saved.
    pub(crate) saved: LocationMap,
    /// The cluster of the next launch, and whether that is its last.
    pub(crate) cluster: u8,
    pub(crate) cluster_ends: bool,
    /// Packets have been lost, and no event has said so yet.
    pub(crate) loss_pending: bool,
    other_simd: Vec<OtherSimd>,
    model: PhantomData<fn() -> M>,
}

impl<M: PacketModel> Builder for State<M> {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn play(&mut self, tape: &Tape) {
        for stretch in tape.rdna.stretches() {
            play::<M>(&stretch, self);
            self.end_block(&stretch.extent);
        }
    }

    fn finish(&mut self, last: &Tape, ending: Ending) -> StreamSummary {
        last.rdna.stretches().for_each(|stretch| play::<M>(&stretch, self));
        if M::GENERATION >= Generation::Gfx12 {
            self.pause(Stamp { bit_offset: ending.length * 8, ..Stamp::default() });
        }
        self.gather_other_simd();
        self.send_full_batches();
        self.stream.flush_batches();
        self.stream.outbox.flush(&mut self.other_simd);
        let running = self.finish_waves();
        self.stream.close(ending, running);
        self.stream.summary
    }

    fn interrupt(&mut self, last: &Tape, ending: Ending) {
        last.rdna.stretches().for_each(|stretch| play::<M>(&stretch, self));
        self.gather_other_simd();
        self.finish_waves();
        self.saved = LocationMap::default();
        self.stream.interrupt(ending);
    }

    fn launch_offsets(&mut self) -> Vec<u64> {
        let waves = self.player.waves().chain(self.replaced.waves());
        waves.map(|wave| wave.track.circumstances.byte_offset).collect()
    }

    fn drafter(&self) -> Option<Arc<dyn Drafter>> {
        if !self.stream.wants.contains(raw::ANY_WAVES) {
            return None;
        }
        Some(Arc::new(Settings::<M> {
            player: self.player.blank(),
            has_timelines: self.stream.has_timelines(),
            has_other_simd: self.stream.wants.contains(Wants::OTHER_SIMD),
            model: PhantomData,
        }))
    }

    fn adopt(&mut self, draft: Draft) -> bool {
        let Ok(mut script) = draft.downcast::<Script>() else { return false };
        if !self.bears_out(&mut script) {
            return false;
        }
        let mut jumps = Jumps::default();
        let mut other_simd = &script.other_simd[..];
        for step in script.steps {
            match step {
                Step::Token(token) => self.take_token(&token),
                Step::Jump(slot, address) => jumps.push(self.jump_target(slot, address)),
                Step::Late(slot, input) => give(slot, input.resolved(&jumps), self),
                Step::Leap(slot, leap) => {
                    if let Some(wave) = self.player.slot(slot) {
                        leap.apply(wave, &jumps, &mut self.stream.outbox.spare);
                    }
                }
                Step::EndOfBlock { extent, other_simd: count } => {
                    self.stream.outbox.spare.equip(&mut self.other_simd);
                    self.other_simd.extend(other_simd.split_off(..count).unwrap_or_default());
                    self.end_block(&extent);
                }
            }
        }
        true
    }

    fn duplicate(&self) -> Box<dyn Builder> {
        Box::new(self.clone())
    }

    fn pack(&mut self, packer: &mut Packer<'_>) {
        self.stream.pack(packer);
        packer.residents(&mut self.saved);
        for wave in self.player.waves().chain(self.replaced.waves()) {
            packer.track::<Wave>(&mut wave.track);
        }
    }
}

impl<M: PacketModel> Host for State<M> {
    #[inline(always)]
    fn player(&mut self) -> &mut Player {
        &mut self.player
    }

    #[inline(always)]
    fn take_stray(&mut self, _: u8, _: Input) {}

    #[inline(always)]
    fn take_token(&mut self, token: &Lexed) {
        match token.kind(M::GENERATION) {
            Kind::Reg | Kind::RegInit | Kind::Event => self.register(token),
            _ => self.take_rare(token),
        }
    }
}

impl<M: PacketModel> State<M> {
    /// Whether all that `script` has guessed of this state is so.
    fn bears_out(&mut self, script: &mut Script) -> bool {
        script.first_header == self.player.header
            && script.steps.iter_mut().all(|step| match step {
                // A finished wave can leave its slot at the end of any block.
                Step::Leap(slot, leap) if leap.continues_a_wave() => {
                    (self.player.slot(*slot).as_ref())
                        .is_none_or(|wave| !wave.track.info.complete && leap.fits(wave))
                }
                _ => true,
            })
    }

    pub(crate) fn jump_target(&mut self, slot: u8, address: u64) -> Pc {
        let track = self.player.slot(slot).as_mut().map(|wave| &mut wave.track);
        Track::jump_target(track, &mut self.stream.registers, address)
    }

    pub(crate) fn gather_other_simd(&mut self) {
        let is_wanted = self.stream.wants.contains(Wants::OTHER_SIMD);
        self.stream.outbox.spare.equip(&mut self.other_simd);
        self.player.take_other_simd(is_wanted.then_some(&mut self.other_simd));
    }

    fn send_full_batches(&mut self) {
        while self.other_simd.len() >= BATCH {
            let rest = self.other_simd.split_off(BATCH);
            let batch = std::mem::replace(&mut self.other_simd, rest);
            self.stream.send(Item::OtherSimd(batch));
        }
    }

    /// Bounds what is held.
    fn end_block(&mut self, block: &Extent) {
        self.gather_other_simd();
        self.send_full_batches();
        // They must not lag behind the horizon that the next pieces will give.
        if !self.stream.wants.contains(Wants::WHOLE_WAVES) {
            self.stream.outbox.flush(&mut self.other_simd);
        }
        self.bound_waves(block);
        self.stream.bound_occupancy();
        let waves = self.player.waves().chain(self.replaced.waves());
        let held = waves.map(|wave| wave.track.info.dispatch).chain(self.saved.dispatches());
        self.stream.end_dispatches(held);
        if Stream::section_end(block).is_some() {
            self.stream.end_section();
        }
    }
}
