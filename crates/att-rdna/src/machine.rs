//! The wave machine's loop, and the tokens of instructions.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use att_machine::{Builder, Item, LocationMap, Machine, Outbox, Stream};
use att_records::{Category, Generation, OtherSimd, StreamInfo, StreamSummary, Wants, raw, record};
use att_regs::Stamp;
use att_tokens::bulk::rdna::{Entry, Lexed, Scanner};
use att_tokens::bulk::{Engine, Recorder, Stretch, Tape};
use att_tokens::rdna::{Header, ImmOne, Immediate, Inst, Kind, ValuInst, WaveReady};

use crate::events::compute_unit;
use crate::slots::Slots;
use crate::{Action, Op, PacketModel};

const OP_CODES: usize = 512;

/// Where the table of ops has the meaning of a VALU_INST token.
const SHORT_VALU: usize = OP_CODES;

/// A machine for the stream that starts with `header`.
pub fn machine<M: PacketModel>(header: Header, wants: Wants, engine: Engine) -> Box<dyn Machine> {
    let mut info = raw::stream_info(M::GENERATION);
    info.traced_cu = compute_unit(header.shader_array, header.wgp);
    (info.traced_simd, info.double_buffered) = (Some(header.simd), header.double_buffered);
    let mut unwanted = 0;
    if !wants.contains(raw::ANY_WAVES) {
        use Kind::{ImmOne, Immediate, NewPc, ValuInst, WaveReady};
        unwanted |= Kind::set(&[ValuInst, ImmOne, Immediate, WaveReady, NewPc]);
        unwanted |= if wants.contains(Wants::OTHER_SIMD) { 0 } else { Kind::set(&[Kind::Inst]) };
    }
    let state = State::<M> {
        stream: Stream::new(info, wants),
        header,
        ops: op_table::<M>(header),
        slots: Slots::default(),
        saved: LocationMap::default(),
        cluster: 0,
        cluster_ends: false,
        loss_pending: false,
        other_simd: Vec::new(),
        model: PhantomData,
    };
    Box::new(RdnaMachine { scanner: Scanner::timed(engine, M::GENERATION, !unwanted), state })
}

pub(crate) fn op_table<M: PacketModel>(header: Header) -> [Op; OP_CODES + 1] {
    std::array::from_fn(|code| match code {
        SHORT_VALU => Op::issue(Category::Valu, 1),
        code => M::op(code as u32, header),
    })
}

struct RdnaMachine<M> {
    scanner: Scanner,
    state: State<M>,
}

pub(crate) struct State<M> {
    pub(crate) stream: Stream,
    /// The latest header.
    pub(crate) header: Header,
    pub(crate) ops: [Op; OP_CODES + 1],
    pub(crate) slots: Slots,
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

impl<M: PacketModel> Machine for RdnaMachine<M> {
    fn info(&self) -> StreamInfo {
        self.state.stream.info
    }

    fn look_ahead(&self) -> usize {
        0
    }

    fn finish(&mut self, length: u64) -> StreamSummary {
        let Self { scanner, state, .. } = self;
        let mut tape = Tape::default();
        scanner.finish(&mut tape);
        tape.rdna.stretches().for_each(|stretch| state.take_all(&stretch));
        if M::GENERATION >= Generation::Gfx12 {
            state.pause(Stamp { bit_offset: length * 8, ..Stamp::default() });
        }
        let stream = &mut state.stream;
        stream.flush_batches();
        stream.outbox.flush(&mut state.other_simd, Item::OtherSimd);
        let running = state.slots.finish(stream);
        let cut_at = (scanner.bit_offset() != length * 8).then(|| scanner.last_bit_offset() / 8);
        stream.close(length, cut_at, scanner.time(), running);
        stream.summary
    }

    fn halves(&mut self) -> (&mut dyn Recorder, &mut dyn Builder) {
        (&mut self.scanner, &mut self.state)
    }
}

impl<M: PacketModel> Builder for State<M> {
    fn play(&mut self, tape: &Tape) {
        for stretch in tape.rdna.stretches() {
            self.take_all(&stretch);
            self.checkpoint(stretch.extent.settled_time);
        }
    }

    fn outbox(&mut self) -> &mut Outbox {
        &mut self.stream.outbox
    }
}

impl<M: PacketModel> State<M> {
    #[inline(never)]
    fn take_all(&mut self, stretch: &Stretch<'_, Entry, Lexed>) {
        let generation = M::GENERATION;
        for &entry in stretch.entries() {
            // INST and VALU_INST differ in their first bit. They share a path, so that there is no
            // branch to guess between them.
            if entry.bits & 6 != 2 {
                self.take_other(entry, stretch);
                continue;
            }
            let (bits, short) = (u128::from(entry.bits), entry.bits & 1 == 1);
            let inst = Inst::read(bits, generation);
            let slot =
                select_unpredictable(short, ValuInst::read(bits, generation).slot, inst.slot);
            let op = &self.ops[select_unpredictable(short, SHORT_VALU, inst.op.into())];
            if !self.slots.top(slot).is_some_and(|wave| wave.plain_inst(op, short, entry.time)) {
                self.take_inst(*op, short, slot, entry.time);
            }
        }
    }

    /// Bounds what is held, between blocks.
    fn checkpoint(&mut self, settled_time: i64) {
        // They must not lag behind the horizon that the next pieces will give.
        if !self.stream.wants.contains(Wants::WHOLE_WAVES) {
            self.stream.outbox.flush(&mut self.other_simd, Item::OtherSimd);
        }
        self.slots.checkpoint(&mut self.stream, settled_time);
        self.stream.bound_occupancy();
        self.stream.end_dispatches(self.slots.dispatches().chain(self.saved.dispatches()));
    }

    #[inline(never)]
    fn take_inst(&mut self, op: Op, short: bool, slot: u8, time: i64) {
        if op.action == Action::OtherSimd {
            self.other_simd(op, time);
        } else if let Some(wave) = self.slots.top(slot) {
            wave.inst(&op, short, time);
        }
    }

    #[inline(always)]
    fn take_other(&mut self, entry: Entry, stretch: &Stretch<'_, Entry, Lexed>) {
        let (generation, bits, time) = (M::GENERATION, u128::from(entry.bits), entry.time);
        match entry.kind(generation) {
            Kind::WaveReady => self
                .slots
                .each(WaveReady::read(bits, generation).slots.into(), |wave| wave.ready(time)),
            Kind::ImmOne => {
                if let Some(wave) = self.slots.top(ImmOne::read(bits, generation).slot) {
                    wave.immediate(time);
                }
            }
            Kind::Immediate => self
                .slots
                .each(Immediate::read(bits, generation).slots.into(), |wave| wave.immediate(time)),
            _ => stretch.listed(entry).into_iter().for_each(|token| self.take_rare(token)),
        }
    }

    #[inline(always)]
    fn other_simd(&mut self, op: Op, time: i64) {
        if self.stream.wants.contains(Wants::OTHER_SIMD) {
            let cu = compute_unit(self.header.shader_array, self.header.wgp);
            let record =
                record!(OtherSimd { time, cycles: op.cycles as u16, cu, category: op.category });
            self.stream.outbox.gather(&mut self.other_simd, record, Item::OtherSimd);
        }
    }
}
