//! The tokens that are not instructions: launches, ends, context switches, events and clocks.

use att_machine::{BATCH, Item, Location, Resident, Track};
use att_records::{
    EventKind, Generation, Occupancy, Realtime, ShaderData, Wants, WaveInfo, record,
};
use att_regs::{Granules, Pipe, Stamp};
use att_tokens::bulk::rdna::Lexed;
use att_tokens::rdna::{self, Kind, Misc, Payload, Timestamp, WaveStart, WaveStartExt};

use crate::PacketModel;
use crate::machine::{State, op_table};
use crate::registers::{Effect, apply_register_token};
use crate::wave::Wave;

/// The number that records give a workgroup processor.
pub(crate) fn compute_unit(shader_array: bool, wgp: u8) -> u8 {
    u8::from(shader_array) << 7 | wgp
}

/// What a WAVE_START token says, in either of its forms.
#[derive(Clone, Copy)]
struct Start {
    stamp: Stamp,
    location: Location,
    lanes: u8,
    workgroup: Option<u8>,
}

impl Start {
    fn describe(&self, mut record: Occupancy) -> Occupancy {
        (record.me, record.pipe) = (self.stamp.pipe.me, self.stamp.pipe.pipe);
        record.workgroup = self.workgroup;
        record
    }
}

impl<M: PacketModel> State<M> {
    #[inline(always)]
    pub(crate) fn take_rare(&mut self, token: &Lexed) {
        // These two are not so rare.
        match token.kind(M::GENERATION) {
            Kind::Misc if Misc::read(token.bits(), M::GENERATION) == Misc::default() => {}
            Kind::Reg | Kind::RegInit | Kind::Event => self.register(token),
            _ => self.take_rarer(token),
        }
    }

    #[inline(never)]
    fn take_rarer(&mut self, token: &Lexed) {
        let (generation, time) = (M::GENERATION, token.time);
        let bits = token.bits();
        let stamp = Stamp { time, bit_offset: token.bit_offset(), ..Stamp::default() };
        match Payload::read(token.kind(generation), bits, generation) {
            Payload::WaveStart(_) | Payload::WaveStartExt(_) => self.wave_start(token, stamp),
            Payload::WaveEnd(rdna::WaveEnd { shader_array, wgp, simd, slot, .. }) => {
                self.wave_end(Location { cu: compute_unit(shader_array, wgp), simd, slot }, time);
            }
            Payload::NewPc(jump) => {
                if let Some(wave) = self.slots.top(jump.slot) {
                    wave.new_pc(self.stream.registers.translate(jump.pc << 2), time);
                }
            }
            Payload::ShaderData(data) => self.shader_data(data, false, time),
            Payload::ShaderDataShort(short) => {
                let data = rdna::ShaderData::read(bits, generation).data(short.data.into());
                self.shader_data(data.privilege(short.privilege), true, time);
            }
            Payload::Misc(misc) => self.misc(misc, stamp),
            Payload::Timestamp(timestamp) => self.timestamp(timestamp, stamp),
            Payload::Header(header) => self.set_header(header),
            _ => self.pause(stamp),
        }
    }

    #[inline(never)]
    fn set_header(&mut self, header: rdna::Header) {
        if header != self.header {
            (self.header, self.ops) = (header, op_table::<M>(header));
        }
    }

    fn is_traced(&self, location: Location) -> bool {
        let cu = compute_unit(self.header.shader_array, self.header.wgp);
        (location.cu, location.simd) == (cu, self.header.simd)
    }

    #[inline(never)]
    fn wave_start(&mut self, token: &Lexed, stamp: Stamp) {
        let bits = token.bits();
        let WaveStart { shader_array, wgp, simd, slot, me, pipe, count, .. } =
            WaveStart::read(bits, M::GENERATION);
        let extension = WaveStartExt::read(bits, M::GENERATION);
        let names_workgroup = token.kind(M::GENERATION) == Kind::WaveStartExt
            && M::GENERATION >= Generation::Gfx12
            && !extension.allocation;
        let start = Start {
            stamp: Stamp { pipe: Pipe { me, pipe }, ..stamp },
            location: Location { cu: compute_unit(shader_array, wgp), simd, slot },
            lanes: count,
            workgroup: names_workgroup.then_some(extension.workgroup),
        };
        match count {
            66 | 67 | 70 | 71 => self.save(start),
            68 | 69 | 72..=75 => self.restore(start),
            76..=89 => {}
            _ => self.launch(start),
        }
    }

    fn begin(&mut self, start: Start, mut info: WaveInfo) {
        let Start { stamp, location: Location { cu, simd, slot }, workgroup, .. } = start;
        (info.cu, info.simd, info.slot, info.workgroup) = (cu, simd, slot, workgroup);
        (info.me, info.pipe, info.begin) = (stamp.pipe.me, stamp.pipe.pipe, stamp.time);
        let mut track = Track::begin(&mut self.stream, info, stamp.bit_offset / 8);
        track.circumstances.barrier_waits_excluded = M::excludes_barrier_waits(self.header);
        // A replay on gfx1250 finds its way back through the timeline.
        let has_timeline =
            self.stream.wants.contains(Wants::TIMINGS) || M::GENERATION == Generation::Gfx1250;
        self.slots.push(Wave::new(track, has_timeline), &mut self.stream);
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
        self.stream.offer_occupancy(self.header.double_buffered);
        if location.cu != compute_unit(self.header.shader_array, self.header.wgp) {
            return;
        }
        let launch_order = self.stream.next_launch_order(stamp.pipe);
        if self.is_traced(location) {
            self.slots.send_finished(location.slot, &mut self.stream);
            self.begin(start, record!(WaveInfo { dispatch, entry, launch_order, lanes, cluster }));
        }
    }

    #[inline(never)]
    fn wave_end(&mut self, location: Location, time: i64) {
        let resident = self.stream.running.at(location).take();
        self.stream.occupancy(location.end(time, resident.unwrap_or_default()));
        if resident.is_none() {
            self.stream.missed_start(location);
        }
        if self.is_traced(location)
            && let Some(wave) = self.slots.top(location.slot)
        {
            wave.end(time);
        }
    }

    fn save(&mut self, start: Start) {
        let Start { stamp: Stamp { time, .. }, location, .. } = start;
        if let Some(resident) = *self.stream.running.at(location) {
            *self.saved.at(location) = Some(resident);
            self.stream.occupancy(start.describe(location.end(time, resident)));
        }
        if self.is_traced(location)
            && let Some(wave) = self.slots.top(location.slot)
        {
            wave.save(time);
        }
    }

    fn restore(&mut self, start: Start) {
        let Start { stamp, location, .. } = start;
        let resident = self.saved.at(location).take().unwrap_or_default();
        *self.stream.running.at(location) = Some(resident);
        self.stream.occupancy(start.describe(location.start(stamp.time, resident)));
        if !self.is_traced(location) {
            return;
        }
        if self.slots.top(location.slot).is_none_or(|wave| wave.track.info.complete) {
            let dispatch = resident.dispatch.or(self.stream.registers.latest_dispatch(stamp.pipe));
            self.begin(start, record!(WaveInfo { dispatch }));
        }
        if let Some(wave) = self.slots.top(location.slot) {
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
                cu: compute_unit(token.shader_array, token.wgp),
                simd: token.simd,
                slot: token.slot,
                immediate,
                privileged: token.privilege != 0,
            }));
        }
    }

    #[inline(never)]
    fn register(&mut self, token: &Lexed) {
        match apply_register_token(&mut self.stream.registers, token, M::GENERATION) {
            Some(Effect::Dispatch(stamp)) => {
                self.stream.dispatch(stamp, Granules::of_version(self.header.version));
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
        self.stream.lose_packets(stamp, self.slots.tops().map(|wave| &mut wave.track));
    }

    #[inline(never)]
    fn misc(&mut self, misc: Misc, stamp: Stamp) {
        if misc.packet_loss {
            self.lose_packets(stamp);
        }
        if misc.save_context {
            self.slots.tops().for_each(Wave::suspend);
        }
        if misc.cluster_first || misc.cluster_last {
            (self.cluster, self.cluster_ends) = (misc.cluster, misc.cluster_last);
        }
        let flags = [
            (misc.packet_loss, EventKind::PacketLoss),
            (misc.save_context, EventKind::SaveContext),
            (misc.stall_begin, EventKind::TraceStallBegin),
            (misc.stall_end, EventKind::TraceStallEnd),
            (misc.didt_stall_begin, EventKind::DidtStallBegin),
            (misc.didt_stall_end, EventKind::DidtStallEnd),
            (misc.gc_rinse, EventKind::GcRinse),
            (misc.spm_sample, EventKind::SpmSample),
        ];
        for (_, kind) in flags.into_iter().filter(|&(is_set, _)| is_set) {
            self.stream.event(stamp, kind);
        }
    }

    #[inline(never)]
    fn timestamp(&mut self, timestamp: Timestamp, stamp: Stamp) {
        if timestamp.reports_loss() {
            self.loss_pending = true;
            self.lose_packets(stamp);
        }
        let wanted = self.stream.wants.contains(Wants::REALTIME);
        let Some(ticks) = timestamp.ticks().filter(|_| wanted) else { return };
        let readings = &mut self.stream.realtime;
        match readings.last_mut() {
            // From gfx12 on, a reading that is not later on both clocks is averaged in.
            Some(last)
                if M::GENERATION >= Generation::Gfx12
                    && (stamp.time <= last.time || ticks <= last.ticks) =>
            {
                (last.time, last.ticks) = ((last.time + stamp.time) / 2, (last.ticks + ticks) / 2);
            }
            _ => {
                if readings.len() >= 2 * BATCH {
                    self.stream.outbox.flush(readings, Item::Realtime);
                }
                readings.push(record!(Realtime { time: stamp.time, ticks }));
            }
        }
    }

    /// Takes a token that means nothing to waves. Only these date a packet loss.
    pub(crate) fn pause(&mut self, stamp: Stamp) {
        if self.stream.realtime.len() >= BATCH {
            self.stream.outbox.flush(&mut self.stream.realtime, Item::Realtime);
        }
        if std::mem::take(&mut self.loss_pending) {
            self.stream.event(stamp, EventKind::PacketLoss);
        }
    }
}
