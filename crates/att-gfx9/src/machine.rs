//! The gfx9 wave machine: what each token does.

use att_machine::{Builder, Item, Location, Machine, Outbox, Resident, Stream, Track};
use att_records::Generation::Gfx9;
use att_records::{
    CounterSample, DiagnosticKind, EventKind, ShaderData, StreamInfo, StreamSummary, Wants,
    WaveInfo, raw, record,
};
use att_regs::{Pipe, Report, Stamp};
use att_tokens::bulk::gfx9::{Entry, Lexed, Player, Scanner, play};
use att_tokens::bulk::{Engine, Recorder, Stretch, Tape};
use att_tokens::gfx9::{
    Header, Inst, InstPc, InstUserdata, Issue, Kind, LOOK_AHEAD_BYTES, Misc, Payload, Perf,
    WaveEnd, WaveStart,
};

use crate::counters::Counters;
use crate::registers::{Effect, REGISTER_TOKENS, apply_register_token, granules};
use crate::wave::{Mode, Wave};

const SLOTS_PER_SIMD: u8 = 10;

/// A WAVE_START with more lanes than this marks a context switch.
const MAX_LANES: u8 = 64;

/// A machine for the stream that starts with `header`.
pub fn machine(header: Header, wants: Wants, engine: Engine) -> Box<dyn Machine> {
    let mut info = raw::stream_info(Gfx9);
    (info.traced_cu, info.double_buffered) = (header.cu, header.double_buffered);
    // INST tokens decide whether a WAVE_END counts, so even occupancy needs them.
    let mut wanted = REGISTER_TOKENS | Kind::set(&[Kind::WaveStart, Kind::WaveEnd, Kind::Inst]);
    for (records, kinds) in [
        (raw::ANY_WAVES, &[Kind::Issue, Kind::InstPc][..]),
        (Wants::COUNTERS, &[Kind::Perf]),
        (Wants::SHADER_DATA, &[Kind::InstUserdata]),
    ] {
        wanted |= if wants.contains(records) { Kind::set(kinds) } else { 0 };
    }
    let state = State {
        header,
        engine,
        stream: Stream::new(info, wants),
        slots: std::array::from_fn(|_| None),
        phase: 15,
        counters: Counters::default(),
    };
    Box::new(Gfx9Machine { scanner: Scanner::timed(engine, wanted), state })
}

struct Gfx9Machine {
    scanner: Scanner,
    state: State,
}

struct State {
    header: Header,
    engine: Engine,
    stream: Stream,
    /// The traced compute unit's waves, by [`slot_index`].
    slots: [Option<Box<Wave>>; 64],
    phase: u8,
    counters: Counters,
}

#[inline(always)]
fn slot_index(simd: u8, slot: u8) -> usize {
    (usize::from(simd) << 4 | usize::from(slot)) % 64
}

impl Machine for Gfx9Machine {
    fn info(&self) -> StreamInfo {
        self.state.stream.info
    }

    fn look_ahead(&self) -> usize {
        LOOK_AHEAD_BYTES
    }

    fn finish(&mut self, length: u64) -> StreamSummary {
        let State { stream, slots, counters, .. } = &mut self.state;
        stream.flush_batches();
        let running = slots.iter().flatten().count() as u64;
        slots.iter_mut().filter_map(Option::take).for_each(|mut wave| {
            wave.catch_up();
            wave.track.finish(stream);
        });
        let cut_at = Some(self.scanner.byte_offset()).filter(|&offset| offset < length);
        stream.close(length, cut_at, self.scanner.time(), running);
        counters.finish(stream);
        stream.summary
    }

    fn halves(&mut self) -> (&mut dyn Recorder, &mut dyn Builder) {
        (&mut self.scanner, &mut self.state)
    }
}

impl Builder for State {
    fn play(&mut self, tape: &Tape) {
        tape.gfx9.stretches().for_each(|stretch| self.block(&stretch));
    }

    fn outbox(&mut self) -> &mut Outbox {
        &mut self.stream.outbox
    }
}

impl State {
    fn block(&mut self, stretch: &Stretch<'_, u64, Lexed>) {
        let (engine, wants) = (self.engine, self.stream.wants);
        if wants.contains(Wants::TIMINGS) {
            play(stretch, engine, &mut Taker::<true, true>(self));
        } else if wants.contains(raw::ANY_WAVES) {
            play(stretch, engine, &mut Taker::<true, false>(self));
        } else {
            play(stretch, engine, &mut Taker::<false, false>(self));
        }
        let mut horizon = stretch.extent.settled_time;
        for wave in self.slots.iter_mut().flatten() {
            wave.checkpoint(&mut self.stream);
            horizon = horizon.min(wave.track.horizon());
        }
        self.stream.horizon = horizon;
        self.stream.bound_occupancy();
        self.stream
            .end_dispatches(self.slots.iter().flatten().map(|wave| wave.track.info.dispatch));
    }
}

/// Hands tokens to the state, with or without keeping instructions and timelines.
struct Taker<'a, const INSTRUCTIONS: bool, const TIMELINES: bool>(&'a mut State);

impl<const INSTRUCTIONS: bool, const TIMELINES: bool> Player
    for Taker<'_, INSTRUCTIONS, TIMELINES>
{
    #[inline(always)]
    fn take_entry(&mut self, entry: Entry, time: i64) -> bool {
        let State { slots, phase, .. } = self.0;
        let Some(wave) = &mut slots[entry.slot_index()] else { return false };
        if !INSTRUCTIONS || wave.mode != Mode::Normal {
            if entry.is_inst() {
                wave.follow_mode(entry.value(), time);
            }
        } else if entry.is_inst() {
            wave.give_type(entry.value(), time, entry.simd(), phase);
        } else if u32::from(entry.value()) == Issue::INST {
            wave.issue::<TIMELINES>(time);
        } else if u32::from(entry.value()) == Issue::STALL {
            wave.stall::<TIMELINES>(time);
        } else {
            wave.immediate::<TIMELINES>(time);
        }
        true
    }

    fn take_token(&mut self, token: Lexed) {
        self.0.take_rare(token);
    }
}

impl State {
    #[inline(never)]
    fn take_rare(&mut self, token: Lexed) {
        let stamp =
            Stamp { time: token.time, bit_offset: token.byte_offset * 8, ..Stamp::default() };
        match Payload::read(Kind::of(token.bits), token.bits.into(), Gfx9) {
            Payload::WaveStart(WaveStart { slot, .. })
            | Payload::WaveEnd(WaveEnd { slot, .. })
            | Payload::Inst(Inst { slot, .. })
            | Payload::InstPc(InstPc { slot, .. })
            | Payload::InstUserdata(InstUserdata { slot, .. })
                if slot >= SLOTS_PER_SIMD =>
            {
                self.stream.diagnose(DiagnosticKind::InvalidToken, token.byte_offset);
            }
            Payload::Misc(misc) => {
                self.slots.iter_mut().flatten().for_each(|wave| wave.catch_up());
                self.misc(misc, stamp);
            }
            Payload::WaveStart(start) => self.wave_start(start, token),
            Payload::WaveEnd(end) => self.wave_end(end, token.time),
            // The first sign of a wave that was running when the trace began.
            Payload::Inst(Inst { simd, slot, .. }) => {
                self.begin(record!(WaveInfo { simd, slot }), token)
            }
            Payload::InstPc(jump) => {
                if let Some(wave) = &mut self.slots[slot_index(jump.simd, jump.slot)]
                    && wave.mode == Mode::Normal
                {
                    wave.track.supply_pc(self.stream.registers.translate(jump.pc * 4));
                }
            }
            Payload::InstUserdata(InstUserdata { cu, simd, slot, data, .. }) => {
                let (time, value) = (token.time, data.into());
                self.stream.shader_data(record!(ShaderData { time, value, cu, simd, slot }));
            }
            Payload::Perf(perf @ Perf { shader_array: false, cu, bank, .. }) => {
                let sample = record!(CounterSample {
                    time: token.time - 4 * i64::from(cu),
                    cu,
                    bank,
                    values: [perf.counter0, perf.counter1, perf.counter2, perf.counter3],
                });
                self.counters.sample(&mut self.stream, sample, token.byte_offset);
            }
            Payload::Reg(_) | Payload::RegCs(_) | Payload::RegCsPriv(_) => self.register(token),
            _ => {}
        }
    }

    fn misc(&mut self, misc: Misc, stamp: Stamp) {
        let waves = self.slots.iter_mut().flatten();
        let kind = match misc.kind {
            Misc::PACKET_LOST => {
                self.stream.lose_packets(stamp, waves.map(|wave| &mut wave.track));
                EventKind::PacketLoss
            }
            Misc::SAVE_CONTEXT => {
                waves.for_each(|wave| wave.mode = Mode::SaveRequested);
                EventKind::SaveContext
            }
            Misc::STALL_BEGIN => EventKind::TraceStallBegin,
            Misc::STALL_END => EventKind::TraceStallEnd,
            _ => return,
        };
        self.stream.event(stamp, kind);
    }

    fn register(&mut self, token: Lexed) {
        match apply_register_token(&mut self.stream.registers, token) {
            Some(Effect::Dispatch(stamp)) => self.stream.dispatch(stamp, granules(self.header)),
            Some(Effect::PartialFlush(stamp)) => {
                self.stream.event(stamp, EventKind::CsPartialFlush)
            }
            Some(Effect::Reports(reports)) => {
                reports.into_iter().for_each(|report| self.report(report, token.byte_offset));
            }
            None => {}
        }
    }

    fn report(&mut self, report: Report, byte_offset: u64) {
        match report {
            Report::CounterInterval(cycles, stamp) => {
                self.counters.announce(&mut self.stream, cycles, stamp.bit_offset / 8);
            }
            Report::CodeObject(mut event) => {
                event.per_pipe = true;
                self.stream.send(Item::Event(event));
            }
            other => self.stream.report(other, byte_offset),
        }
    }

    fn is_traced(&self, cu: u8, shader_array: bool) -> bool {
        cu == self.header.cu && !shader_array
    }

    fn begin(&mut self, mut info: WaveInfo, token: Lexed) {
        (info.cu, info.begin) = (self.header.cu, token.time);
        self.slots[slot_index(info.simd, info.slot)].get_or_insert_with(|| {
            Box::new(Wave::new(Track::begin(&mut self.stream, info, token.byte_offset)))
        });
    }

    fn wave_start(&mut self, start: WaveStart, token: Lexed) {
        let WaveStart { cu, simd, slot, me, pipe, count: lanes, .. } = start;
        let is_traced = self.is_traced(cu, start.shader_array);
        if is_traced && lanes > MAX_LANES {
            if let Some(wave) = &mut self.slots[slot_index(simd, slot)] {
                wave.switch_context(token.time);
            }
            return;
        }
        let entry = self.stream.registers.entry(Pipe { me, pipe });
        let dispatch = self.stream.registers.latest_dispatch(Pipe { me, pipe });
        let workgroup = Some(start.workgroup);
        if is_traced {
            let mut info =
                record!(WaveInfo { dispatch, entry, simd, slot, me, pipe, workgroup, lanes });
            info.launch_order = self.stream.next_launch_order(Pipe { me, pipe });
            self.begin(info, token);
        }
        self.stream.count_launch(cu);
        let (location, resident) = (Location { cu, simd, slot }, Resident { pc: entry, dispatch });
        if self.stream.running.at(location).replace(resident).is_none() {
            let mut record = location.start(token.time, resident);
            (record.me, record.pipe, record.workgroup) = (me, pipe, workgroup);
            self.stream.occupancy(record);
        }
    }

    fn wave_end(&mut self, end: WaveEnd, time: i64) {
        let WaveEnd { cu, simd, slot, .. } = end;
        if self.is_traced(cu, end.shader_array) {
            let ending =
                self.slots[slot_index(simd, slot)].take_if(|wave| wave.mode == Mode::Normal);
            let Some(mut wave) = ending else { return };
            wave.end(time);
            wave.track.finish(&mut self.stream);
        }
        let location = Location { cu, simd, slot };
        let mut record = match self.stream.running.at(location).take() {
            Some(resident) => location.end(time, resident),
            None if self.stream.summary.packet_losses == 0 => {
                self.stream.missed_start(location);
                location.end(0, Resident::default())
            }
            None => return,
        };
        (record.pc, record.workgroup) = (self.stream.registers.resolve_late(record.pc), Some(0));
        self.stream.occupancy(record);
        self.stream.offer_occupancy(self.header.double_buffered);
    }
}
