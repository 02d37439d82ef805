//! The gfx9 wave machine: what each token does.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use att_machine::registers::{PC_UNIT_BYTES, Pipe, Report, Stamp};
use att_machine::{
    Builder, Draft, Drafter, Item, Jumps, Location, Machine, Packer, RawDecoder, Resident, Stream,
    Track,
};
use att_records::Generation::Gfx9;
use att_records::{
    CounterSample, DiagnosticKind, EventKind, Pc, ShaderData, StreamSummary, Wants, WaveInfo, raw,
    record,
};
use att_tokens::bulk::gfx9::{Lexed, Scanner, slot_index};
use att_tokens::bulk::{Cpu, Ending, Extent, Recorder, Tape};
use att_tokens::gfx9::{
    Header, Inst, InstPc, InstUserdata, Kind, Misc, Payload, Perf, WaveEnd, WaveStart,
};

use crate::counters::StreamedCounters;
use crate::draft::{Script, Settings, Step};
use crate::phase::{FIRST_PHASE, noted_phase};
use crate::player::{Host, PlayStyle, Slots, play};
use crate::registers::{Effect, REGISTER_TOKENS, apply_register_token, granules};
use crate::wave::{Input, Wave};

pub(crate) const SLOTS_PER_SIMD: u8 = 10;

/// A WAVE_START with more lanes than this marks a context switch.
pub(crate) const MAX_LANES: u8 = 64;

/// Each compute unit's counters are written this many cycles after those of the one before.
const COUNTER_CYCLES_PER_CU: i64 = 4;

/// A decoder for one gfx9 stream.
pub fn decoder() -> RawDecoder {
    RawDecoder::new(|bytes, wants| Ok(machine(Header::parse(bytes)?, wants, Cpu::detect())))
}

/// A decoder that also sends the bit offset of each dispatch, and the stream's phase there, to `phases`.
pub fn decoder_of_phases(phases: Sender<(u64, u8)>) -> RawDecoder {
    RawDecoder::new(move |bytes, wants| {
        let cpu = Cpu::detect();
        Ok(machine_with(
            Header::parse(bytes)?,
            wants,
            cpu,
            PlayStyle::WithShortCuts(cpu),
            Some(phases.clone()),
        ))
    })
}

/// A machine for the stream that starts with `header`.
pub fn machine(header: Header, wants: Wants, cpu: Cpu) -> Machine {
    machine_with(header, wants, cpu, PlayStyle::WithShortCuts(cpu), None)
}

/// The same without vector code and short cuts, for tests to compare with.
pub fn plain_machine(header: Header, wants: Wants) -> Machine {
    machine_with(header, wants, Cpu::PORTABLE, PlayStyle::Plain, None)
}

fn machine_with(
    header: Header,
    wants: Wants,
    cpu: Cpu,
    style: PlayStyle,
    phases: Option<Sender<(u64, u8)>>,
) -> Machine {
    let mut info = raw::stream_info(Gfx9);
    info.engine = Some(header.shader_engine.into());
    info.traced_cu = header.cu;
    info.double_buffered = header.double_buffered;
    // INST tokens decide whether a WAVE_END counts, so even occupancy needs them.
    let mut wanted = REGISTER_TOKENS | Kind::set(&[Kind::WaveStart, Kind::WaveEnd, Kind::Inst]);
    for (records, kinds) in [
        (raw::ANY_WAVES, &[Kind::Issue, Kind::InstPc][..]),
        (Wants::COUNTERS, &[Kind::Perf]),
        (Wants::SHADER_DATA, &[Kind::InstUserdata]),
    ] {
        if wants.contains(records) {
            wanted |= Kind::set(kinds);
        }
    }
    let state = State {
        header,
        style: if wants.contains(raw::ANY_WAVES) { style } else { PlayStyle::WithoutInstructions },
        stream: Stream::new(info, wants),
        slots: Slots::new(FIRST_PHASE),
        counters: StreamedCounters::default(),
        phases,
        awaits_reset: false,
    };
    Machine::new(Recorder::Gfx9(Scanner::timed(cpu, wanted)), Box::new(state))
}

pub(crate) fn is_traced(header: Header, cu: u8, shader_array: bool) -> bool {
    cu == header.cu && !shader_array
}

#[derive(Clone)]
struct State {
    header: Header,
    style: PlayStyle,
    stream: Stream,
    slots: Slots,
    counters: StreamedCounters,
    phases: Option<Sender<(u64, u8)>>,
    /// Whether the clock has not been reset since a gap.
    awaits_reset: bool,
}

impl Builder for State {
    fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    fn play(&mut self, tape: &Tape) {
        for block in tape.gfx9_blocks() {
            play(block, self.style, self);
            self.end_block(&block.extent);
        }
    }

    fn finish(&mut self, _: &Tape, ending: Ending) -> StreamSummary {
        self.stream.flush_batches();
        let running = self.finish_waves();
        self.stream.close(ending, running);
        self.counters.finish(&mut self.stream);
        self.stream.summary
    }

    fn interrupt(&mut self, _: &Tape, ending: Ending) {
        self.finish_waves();
        self.stream.interrupt(ending);
        self.awaits_reset = true;
    }

    fn launch_offsets(&mut self) -> Vec<u64> {
        self.slots.iter().map(|wave| wave.track.circumstances.byte_offset).collect()
    }

    fn drafter(&self) -> Option<Arc<dyn Drafter>> {
        if self.style == PlayStyle::WithoutInstructions || self.awaits_reset {
            return None;
        }
        Some(Arc::new(Settings {
            header: self.header,
            style: self.style,
            has_timelines: self.stream.has_timelines(),
            phase: self.slots.phase,
        }))
    }

    fn adopt(&mut self, draft: Draft) -> bool {
        let Ok(mut script) = draft.downcast::<Script>() else { return false };
        if !self.bears_out(&mut script) {
            return false;
        }
        self.slots.phase = script.last_phase;
        let mut jumps = Jumps::default();
        for step in script.steps {
            match step {
                Step::Token(token) => self.take_token(token),
                Step::Jump(index, address) => jumps.push(self.jump_target(index, address)),
                Step::Leap(index, leap) => {
                    if let Some(wave) = &mut self.slots.waves[index] {
                        leap.apply(wave, &jumps, &mut self.stream.outbox.spare);
                    }
                }
                Step::EndOfBlock(extent) => self.end_block(&extent),
            }
        }
        true
    }

    fn duplicate(&self) -> Box<dyn Builder> {
        Box::new(self.clone())
    }

    fn pack(&mut self, packer: &mut Packer<'_>) {
        self.stream.pack(packer);
        self.slots.iter().for_each(|wave| packer.track::<Wave>(&mut wave.track));
        packer.count(self.counters.bytes());
    }
}

impl State {
    /// Whether all that `script` has guessed of this state is so.
    fn bears_out(&self, script: &mut Script) -> bool {
        let waves = &self.slots.waves;
        let is_as_guessed = |(index, wave): (usize, &Option<Box<Wave>>)| {
            wave.as_ref().is_none_or(|wave| wave.runs_own_code() && script.vacant >> index & 1 == 0)
        };
        if script.first_phase != self.slots.phase || !waves.iter().enumerate().all(is_as_guessed) {
            return false;
        }
        script.steps.iter_mut().all(|step| match step {
            Step::Leap(index, leap) if leap.continues_a_wave() => {
                waves[*index].as_ref().is_some_and(|wave| leap.fits(wave))
            }
            _ => true,
        })
    }

    fn jump_target(&mut self, index: usize, address: u64) -> Pc {
        let track = self.slots.waves[index].as_mut().map(|wave| &mut wave.track);
        Track::jump_target(track, &mut self.stream.registers, address)
    }

    /// Sends every wave, and returns how many there were.
    fn finish_waves(&mut self) -> u64 {
        let running = self.slots.iter().count() as u64;
        for mut wave in self.slots.waves.iter_mut().filter_map(Option::take) {
            wave.track.finish(&mut self.stream);
        }
        running
    }

    /// Bounds what is held.
    fn end_block(&mut self, block: &Extent) {
        let section_end = Stream::section_end(block);
        let mut horizon = block.settled_time;
        for wave in self.slots.iter() {
            wave.bound_untyped(&mut self.stream);
            if let Some(byte_offset) = section_end {
                wave.offer_piece(&mut self.stream, byte_offset);
            }
            horizon = horizon.min(wave.track.horizon);
        }
        self.stream.horizon = horizon;
        self.stream.bound_occupancy();
        self.stream.end_dispatches(self.slots.iter().map(|wave| wave.track.info.dispatch));
        if let Some(byte_offset) = section_end {
            self.stream.end_section();
            self.counters.end_section(&mut self.stream, byte_offset);
        }
    }
}

impl Host for State {
    fn slots(&mut self) -> &mut Slots {
        &mut self.slots
    }

    fn traced_cu(&self) -> u8 {
        self.header.cu
    }

    fn take_input(&mut self, index: usize, input: Input) -> bool {
        self.slots.give(index, input)
    }

    #[inline(never)]
    fn take_token(&mut self, token: Lexed) {
        let stamp =
            Stamp { time: token.time, bit_offset: token.byte_offset * 8, ..Stamp::default() };
        match token.payload() {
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
                self.slots.iter().for_each(|wave| wave.track.catch_up());
                self.misc(misc, stamp);
            }
            Payload::WaveStart(start) => self.wave_start(start, token),
            Payload::WaveEnd(end) => self.wave_end(end, token.time),
            // The first sign of a wave that was running when the trace began.
            Payload::Inst(Inst { simd, slot, .. }) => {
                self.begin(record!(WaveInfo { simd, slot }), token)
            }
            Payload::InstPc(jump) => {
                let index = slot_index(jump.simd, jump.slot);
                let target = self.jump_target(index, PC_UNIT_BYTES * jump.pc);
                self.slots.give(index, Input::Pc(target));
            }
            Payload::InstUserdata(InstUserdata { cu, simd, slot, data, .. }) => {
                let time = token.time;
                let value = data.into();
                self.stream.shader_data(record!(ShaderData { time, value, cu, simd, slot }));
            }
            Payload::Perf(perf @ Perf { shader_array: false, cu, bank, .. }) => {
                let sample = record!(CounterSample {
                    time: token.time - COUNTER_CYCLES_PER_CU * i64::from(cu),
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
}

impl State {
    fn misc(&mut self, misc: Misc, stamp: Stamp) {
        let waves = self.slots.iter();
        let kind = match misc.kind {
            Misc::PACKET_LOST => {
                self.stream.lose_packets(stamp, waves.map(|wave| &mut wave.track));
                EventKind::PacketLoss
            }
            // How long this pause lasts is told by the difference to an earlier TIMESTAMP, and there is none.
            Misc::TIME_RESET if std::mem::take(&mut self.awaits_reset) => {
                return waves.for_each(|wave| wave.track.distrust_the_rest());
            }
            Misc::SAVE_CONTEXT => {
                waves.for_each(Wave::request_save);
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
            Some(Effect::Dispatch(stamp)) => {
                if let Some(phases) = &self.phases {
                    // Whoever no longer listens has no use for it.
                    let _ = phases.send((stamp.bit_offset, self.slots.phase));
                }
                self.counters.before_dispatch(&mut self.stream, stamp.time);
                self.stream.dispatch(stamp, granules(self.header));
            }
            Some(Effect::PartialFlush(stamp)) => {
                self.stream.event(stamp, EventKind::CsPartialFlush)
            }
            Some(Effect::Reports(reports)) => {
                reports.into_iter().for_each(|report| self.report(report, token.byte_offset));
            }
            None => self.slots.phase = noted_phase(token.payload()).unwrap_or(self.slots.phase),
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

    fn begin(&mut self, mut info: WaveInfo, token: Lexed) {
        info.cu = self.header.cu;
        info.begin = token.time;
        self.slots.waves[slot_index(info.simd, info.slot)].get_or_insert_with(|| {
            Box::new(Wave::new(Track::begin(&mut self.stream, info, token.byte_offset)))
        });
    }

    fn wave_start(&mut self, start: WaveStart, token: Lexed) {
        let WaveStart { cu, simd, slot, me, pipe, count: lanes, .. } = start;
        let is_traced = is_traced(self.header, cu, start.shader_array);
        if is_traced && lanes > MAX_LANES {
            if let Some(wave) = &mut self.slots.waves[slot_index(simd, slot)] {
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
        let location = Location { cu, simd, slot };
        let resident = Resident { pc: entry, dispatch };
        if self.stream.running.at(location).replace(resident).is_none() {
            let mut record = location.start(token.time, resident);
            record.me = me;
            record.pipe = pipe;
            record.workgroup = workgroup;
            self.stream.occupancy(record);
        }
    }

    fn wave_end(&mut self, end: WaveEnd, time: i64) {
        let WaveEnd { cu, simd, slot, .. } = end;
        if is_traced(self.header, cu, end.shader_array) {
            let ending =
                self.slots.waves[slot_index(simd, slot)].take_if(|wave| wave.runs_own_code());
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
        record.pc = self.stream.registers.resolve_late(record.pc);
        record.workgroup = Some(0);
        self.stream.occupancy(record);
        self.stream.offer_occupancy(self.header.double_buffered);
    }
}
