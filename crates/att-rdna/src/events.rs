//! The tokens that are not instructions: launches, ends, context switches, events and clocks.

use std::ops::RangeInclusive;

use att_machine::registers::{Granules, PC_UNIT_BYTES, Pipe, Stamp};
use att_machine::{BATCH, Item, Location, Resident, Track};
use att_records::{
    EventKind, Generation, Occupancy, Realtime, ShaderData, Wants, WaveInfo, record,
};
use att_tokens::bulk::rdna::Lexed;
use att_tokens::rdna::{self, Kind, Misc, Payload, Timestamp, WaveEnd, WaveStart, WaveStartExt};

use crate::PacketModel;
use crate::machine::State;
use crate::player::give;
use crate::registers::{Effect, apply_register_token};
use crate::wave::{Input, Wave};

/// What a WAVE_START token stands for.
#[derive(Clone, Copy)]
pub(crate) enum StartKind {
    Launch,
    Save,
    Restore,
    /// A step of a context switch that changes nothing.
    Other,
}

// No wave has more than 64 lanes, and the hardware uses higher counts as codes.
const SAVE_CODES: [u8; 4] = [66, 67, 70, 71];
const RESTORE_CODES: [u8; 6] = [68, 69, 72, 73, 74, 75];
const OTHER_CODES: RangeInclusive<u8> = 76..=89;

impl StartKind {
    fn of(count: u8) -> Self {
        match count {
            _ if SAVE_CODES.contains(&count) => Self::Save,
            _ if RESTORE_CODES.contains(&count) => Self::Restore,
            _ if OTHER_CODES.contains(&count) => Self::Other,
            _ => Self::Launch,
        }
    }
}

/// What a WAVE_START token says, in either of its forms.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub(crate) kind: StartKind,
    pub(crate) location: Location,
    stamp: Stamp,
    lanes: u8,
    workgroup: Option<u8>,
}

impl Start {
    #[inline(always)]
    pub(crate) fn read(token: &Lexed, generation: Generation) -> Self {
        let WaveStart { shader_array, wgp, simd, slot, me, pipe, count, .. } =
            WaveStart::read(token.bits(), generation);
        let extension = WaveStartExt::read(token.bits(), generation);
        let names_workgroup = token.kind(generation) == Kind::WaveStartExt
            && generation >= Generation::Gfx12
            && !extension.allocation;
        Self {
            kind: StartKind::of(count),
            location: Location::new(shader_array, wgp, simd, slot),
            stamp: Stamp {
                time: token.time,
                bit_offset: token.bit_offset(),
                pipe: Pipe { me, pipe },
            },
            lanes: count,
            workgroup: names_workgroup.then_some(extension.workgroup),
        }
    }

    fn describe(&self, mut record: Occupancy) -> Occupancy {
        record.me = self.stamp.pipe.me;
        record.pipe = self.stamp.pipe.pipe;
        record.workgroup = self.workgroup;
        record
    }
}

pub(crate) fn end_location(WaveEnd { shader_array, wgp, simd, slot, .. }: WaveEnd) -> Location {
    Location::new(shader_array, wgp, simd, slot)
}

impl<M: PacketModel> State<M> {
    /// Takes any token that is listed aside, but those of the command processor.
    #[inline(never)]
    pub(crate) fn take_rare(&mut self, token: &Lexed) {
        let generation = M::GENERATION;
        let time = token.time;
        let bits = token.bits();
        let stamp = Stamp { time, bit_offset: token.bit_offset(), ..Stamp::default() };
        match Payload::read(token.kind(generation), bits, generation) {
            Payload::WaveStart(_) | Payload::WaveStartExt(_) => self.wave_start(token),
            Payload::WaveEnd(end) => self.wave_end(end_location(end), time),
            Payload::NewPc(jump) => {
                let target = self.jump_target(jump.slot, PC_UNIT_BYTES * jump.pc);
                give(jump.slot, Input::Pc(target, time), self);
            }
            Payload::ShaderData(data) => self.shader_data(data, false, time),
            Payload::ShaderDataShort(short) => {
                let data = rdna::ShaderData::read(bits, generation).data(short.data.into());
                self.shader_data(data.privilege(short.privilege), true, time);
            }
            Payload::Misc(misc) => self.misc(misc, stamp),
            Payload::Timestamp(timestamp) => self.timestamp(timestamp, stamp),
            Payload::Header(header) => {
                self.gather_other_simd();
                self.player.set_header::<M>(header);
            }
            _ => self.pause(stamp),
        }
    }

    /// The newest wave at `location`, if that is on the traced SIMD.
    fn traced_wave(&mut self, location: Location) -> Option<&mut Wave> {
        if !self.player.is_traced(location) {
            return None;
        }
        self.player.slot(location.slot).as_deref_mut()
    }

    #[inline(never)]
    fn wave_start(&mut self, token: &Lexed) {
        let start = Start::read(token, M::GENERATION);
        match start.kind {
            StartKind::Launch => self.launch(start),
            StartKind::Save => self.save(start),
            StartKind::Restore => self.restore(start),
            StartKind::Other => {}
        }
    }

    fn begin(&mut self, Start { stamp, location, workgroup, .. }: Start, mut info: WaveInfo) {
        info.cu = location.cu;
        info.simd = location.simd;
        info.slot = location.slot;
        info.workgroup = workgroup;
        info.me = stamp.pipe.me;
        info.pipe = stamp.pipe.pipe;
        info.begin = stamp.time;
        let mut track = Track::begin(&mut self.stream, info, stamp.bit_offset / 8);
        track.circumstances.barrier_waits_excluded = M::excludes_barrier_waits(self.player.header);
        self.seat(Wave::new(track));
    }

    fn launch(&mut self, start: Start) {
        let Start { stamp, location, lanes, .. } = start;
        let entry = self.stream.registers.entry(stamp.pipe);
        let dispatch = self.stream.registers.latest_dispatch(stamp.pipe);
        let resident = Resident { pc: entry, dispatch };
        if let Some(lost) = self.stream.running.at(location).replace(resident)
            && self.loss_pending
        {
            let lost = Resident { dispatch: lost.dispatch, ..Resident::default() };
            self.stream.occupancy(location.end(stamp.time - 1, lost));
        }
        let cluster = self.cluster;
        if std::mem::take(&mut self.cluster_ends) {
            self.cluster = 0;
        }
        let mut record = start.describe(location.start(stamp.time, resident));
        record.cluster = cluster;
        self.stream.occupancy(record);
        self.stream.count_launch(location.cu);
        self.stream.offer_occupancy(self.player.header.double_buffered);
        if location.cu != self.player.traced_cu() {
            return;
        }
        let launch_order = self.stream.next_launch_order(stamp.pipe);
        if self.player.is_traced(location) {
            self.send_finished(location.slot);
            self.begin(start, record!(WaveInfo { dispatch, entry, launch_order, lanes, cluster }));
        }
    }

    #[inline(never)]
    fn wave_end(&mut self, location: Location, time: i64) {
        let resident = self.stream.running.at(location).take();
        // Its start is not before the trace, but in the gap or counted as ending there.
        if resident.is_none() && self.stream.has_gap {
            return;
        }
        self.stream.occupancy(location.end(time, resident.unwrap_or_default()));
        if resident.is_none() {
            self.stream.missed_start(location);
        }
        if let Some(wave) = self.traced_wave(location) {
            wave.end(time);
        }
    }

    fn save(&mut self, start: Start) {
        let Start { stamp: Stamp { time, .. }, location, .. } = start;
        if let Some(resident) = *self.stream.running.at(location) {
            *self.saved.at(location) = Some(resident);
            self.stream.occupancy(start.describe(location.end(time, resident)));
        }
        if let Some(wave) = self.traced_wave(location) {
            wave.save(time);
        }
    }

    fn restore(&mut self, start: Start) {
        let Start { stamp, location, .. } = start;
        let resident = self.saved.at(location).take().unwrap_or_default();
        *self.stream.running.at(location) = Some(resident);
        self.stream.occupancy(start.describe(location.start(stamp.time, resident)));
        if !self.player.is_traced(location) {
            return;
        }
        if self.traced_wave(location).is_none_or(|wave| wave.track.info.complete) {
            let dispatch = resident.dispatch.or(self.stream.registers.latest_dispatch(stamp.pipe));
            self.begin(start, record!(WaveInfo { dispatch }));
        }
        if let Some(wave) = self.traced_wave(location) {
            wave.restore(stamp.time);
        }
    }

    #[inline(never)]
    fn shader_data(&mut self, token: rdna::ShaderData, immediate: bool, time: i64) {
        let is_mask = token.exec && M::GENERATION == Generation::Gfx11;
        if !is_mask && self.stream.wants.contains(Wants::SHADER_DATA) {
            self.stream.shader_data(record!(ShaderData {
                time,
                value: token.data.into(),
                cu: Location::compute_unit(token.shader_array, token.wgp),
                simd: token.simd,
                slot: token.slot,
                immediate,
                privileged: token.privilege != 0,
            }));
        }
    }

    #[inline(never)]
    pub(crate) fn register(&mut self, token: &Lexed) {
        match apply_register_token(&mut self.stream.registers, token, M::GENERATION) {
            Some(Effect::Dispatch(stamp)) => {
                self.stream.dispatch(stamp, Granules::of_version(self.player.header.version));
            }
            Some(Effect::Event(event)) => self.stream.send(Item::Event(event)),
            Some(Effect::Reports(reports)) => {
                let byte_offset = token.bit_offset() / 8;
                reports.into_iter().for_each(|report| self.stream.report(report, byte_offset));
            }
            None => {}
        }
    }

    fn lose_packets(&mut self, stamp: Stamp) {
        self.stream.lose_packets(stamp, self.player.waves().map(|wave| &mut wave.track));
    }

    #[inline(never)]
    fn misc(&mut self, misc: Misc, stamp: Stamp) {
        if misc.packet_loss {
            self.lose_packets(stamp);
        }
        if misc.save_context {
            self.player.waves().for_each(Wave::suspend);
        }
        if misc.cluster_first || misc.cluster_last {
            self.cluster = misc.cluster;
            self.cluster_ends = misc.cluster_last;
        }
        let mut report = |is_set, kind| {
            if is_set {
                self.stream.event(stamp, kind);
            }
        };
        report(misc.packet_loss, EventKind::PacketLoss);
        report(misc.save_context, EventKind::SaveContext);
        report(misc.stall_begin, EventKind::TraceStallBegin);
        report(misc.stall_end, EventKind::TraceStallEnd);
        report(misc.didt_stall_begin, EventKind::DidtStallBegin);
        report(misc.didt_stall_end, EventKind::DidtStallEnd);
        report(misc.gc_rinse, EventKind::GcRinse);
        report(misc.spm_sample, EventKind::SpmSample);
    }

    #[inline(never)]
    fn timestamp(&mut self, timestamp: Timestamp, stamp: Stamp) {
        if timestamp.reports_loss() {
            self.loss_pending = true;
            self.lose_packets(stamp);
        }
        if !self.stream.wants.contains(Wants::REALTIME) {
            return;
        }
        let Some(ticks) = timestamp.ticks() else { return };
        let readings = &mut self.stream.realtime;
        match readings.last_mut() {
            // From gfx12 on, a reading that is not later on both clocks is averaged in.
            Some(last)
                if M::GENERATION >= Generation::Gfx12
                    && (stamp.time <= last.time || ticks <= last.ticks) =>
            {
                last.time = (last.time + stamp.time) / 2;
                last.ticks = (last.ticks + ticks) / 2;
            }
            _ => {
                if readings.len() >= 2 * BATCH {
                    self.stream.outbox.flush(readings);
                }
                self.stream.outbox.spare.equip(readings);
                readings.push(record!(Realtime { time: stamp.time, ticks }));
            }
        }
    }

    /// Takes a token that means nothing to waves. Only these date a packet loss.
    pub(crate) fn pause(&mut self, stamp: Stamp) {
        if self.stream.realtime.len() >= BATCH {
            self.stream.outbox.flush(&mut self.stream.realtime);
        }
        if std::mem::take(&mut self.loss_pending) {
            self.stream.event(stamp, EventKind::PacketLoss);
        }
    }
}
