//! Converting records to their C layout, and handing them to the trace callback.

use std::ffi::c_void;
use std::{mem, ptr};

use att_decoder::{self as att, Generation, Notice, Sink, Wants};
use att_records::raw::{PieceParts, Timing};

use crate::Bound;
use crate::types::*;

pub(crate) struct Delivery {
    callback: Option<Bound<TraceFunction>>,
    /// A scan gives offsets, and stops at the callback's first failure.
    is_scan: bool,
    status: Status,
    generation: Option<Generation>,
    /// What is sent at most once in a call.
    sent_notices: Vec<Notice>,
    sent_frequency: bool,
    /// rocprofv3 keeps only the last batch of counters, so a buffer's must come as one.
    counters: Vec<PerfEvent>,
    /// The PC of each site of the stream.
    pcs: Vec<Pc>,
    pub(crate) arrays: RecordArrays,
}

/// The arrays that the callback gets, and those that a wave record points to.
#[derive(Default)]
pub(crate) struct RecordArrays {
    instructions: Vec<Inst>,
    timeline: Vec<WaveState>,
    occupancy: Vec<Occupancy>,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    realtime: Vec<Realtime>,
}

impl RecordArrays {
    pub(crate) fn bytes(&self) -> usize {
        fn room<T>(array: &Vec<T>) -> usize {
            array.capacity() * size_of::<T>()
        }
        let Self { instructions, timeline, occupancy, shader_data, other_simd, realtime } = self;
        let of_waves = room(instructions) + room(timeline);
        of_waves + room(occupancy) + room(shader_data) + room(other_simd) + room(realtime)
    }
}

impl From<att::Pc> for Pc {
    #[inline]
    fn from(pc: att::Pc) -> Self {
        Self { address: pc.address, code_object_id: pc.code_object }
    }
}

/// Fills `instructions` with each timing beside the PC of its site.
#[inline(never)]
fn expand(timings: &[Timing], sites: &[u32], pcs: &[Pc], instructions: &mut Vec<Inst>) {
    // Hardly any record has to be changed, so this loop only copies, and gathers the bits that tell.
    let mut bits = 0;
    instructions.clear();
    instructions.extend(timings.iter().zip(sites).map(|(timing, &site)| {
        bits |= timing.words()[0];
        Inst { timing: *timing, pc: pcs[site as usize] }
    }));
    if Timing::from_words([bits, 0], 0).flags() != 0 {
        instructions.iter_mut().for_each(|one| one.timing = one.timing.for_c());
    }
}

impl Delivery {
    pub(crate) fn for_scan(callback: Option<Bound<TraceFunction>>) -> Self {
        Self {
            callback,
            is_scan: true,
            status: Status::SUCCESS,
            generation: None,
            sent_notices: Vec::new(),
            sent_frequency: false,
            counters: Vec::new(),
            pcs: Vec::new(),
            arrays: RecordArrays::default(),
        }
    }

    pub(crate) fn for_parse(callback: Bound<TraceFunction>, arrays: RecordArrays) -> Self {
        Self { is_scan: false, arrays, ..Self::for_scan(Some(callback)) }
    }

    pub(crate) fn outcome(&self) -> Result<(), Status> {
        if self.status == Status::SUCCESS { Ok(()) } else { Err(self.status) }
    }

    fn call(&mut self, kind: RecordType, records: *mut c_void, count: usize) {
        if let Some(Bound(callback, userdata)) = self.callback
            && (!self.is_scan || self.status == Status::SUCCESS)
        {
            // SAFETY: the callback is the caller's to vouch for, and the records outlive the call.
            self.status = unsafe { callback(kind, records, count as u64, userdata) };
        }
    }

    fn send<T>(&mut self, kind: RecordType, records: &mut [T]) {
        self.call(kind, records.as_mut_ptr().cast(), records.len());
    }

    /// Sends `records` as one array, in the memory of the one that `array` picks.
    fn send_all<T>(
        &mut self,
        kind: RecordType,
        array: fn(&mut RecordArrays) -> &mut Vec<T>,
        records: impl Iterator<Item = T>,
    ) {
        let mut filled = mem::take(array(&mut self.arrays));
        filled.clear();
        filled.extend(records);
        self.send(kind, &mut filled);
        *array(&mut self.arrays) = filled;
    }

    fn byte_offset(&self, bit_offset: u64) -> u64 {
        if self.is_scan { bit_offset / 8 } else { 0 }
    }
}

impl Sink for Delivery {
    fn wants(&self) -> Wants {
        Wants::ALL | Wants::WHOLE_WAVES
    }

    fn begin(&mut self, stream: &att::StreamInfo) {
        self.pcs.clear();
        if self.generation.replace(stream.generation).is_none() {
            self.call(
                RecordType::GFXIP,
                ptr::without_provenance_mut(stream.generation.major().into()),
                0,
            );
        }
    }

    fn dispatch(&mut self, dispatch: &att::Dispatch) {
        let record = Dispatch {
            size: size_of::<Dispatch>() as u64,
            time: dispatch.time,
            me_id: dispatch.me,
            pipe_id: dispatch.pipe,
            user_sgprs: dispatch.user_sgprs,
            flags: dispatch.flags as i32,
            vgprs: dispatch.vgprs,
            sgprs: dispatch.sgprs,
            lds_size: dispatch.lds_bytes,
            thread_dim_x: dispatch.threads[0],
            thread_dim_y: dispatch.threads[1],
            thread_dim_z: dispatch.threads[2],
            dispatch_pkt_addr: 0,
            byte_offset: self.byte_offset(dispatch.bit_offset),
            entry_point: dispatch.entry.into(),
        };
        self.send(RecordType::DISPATCH, &mut [record]);
    }

    fn event(&mut self, event: &att::Event) {
        let record = Event {
            size: size_of::<Event>() as u64,
            time: event.time,
            r#type: EventType(event.kind.code().into()),
            me_id: event.me,
            pipe_id: event.pipe,
            flags: event.flags(),
            payload: EventPayload { raw: event.payload },
            byte_offset: self.byte_offset(event.bit_offset),
        };
        self.send(RecordType::EVENT, &mut [record]);
    }

    fn wave(&mut self, piece: &att::WavePiece<'_>) {
        let PieceParts { info, timings, sites, pcs, timeline, .. } = PieceParts::of(piece);
        self.pcs.extend(pcs[self.pcs.len()..].iter().map(|&pc| Pc::from(pc)));
        expand(timings, sites, &self.pcs, &mut self.arrays.instructions);
        self.arrays.timeline.clear();
        self.arrays.timeline.extend(
            timeline.iter().map(|span| WaveState {
                r#type: span.state.code().into(),
                duration: span.duration,
            }),
        );
        let is_gfx9 = self.generation == Some(Generation::Gfx9);
        let record = Wave {
            cu: info.cu,
            simd: info.simd,
            wave_id: info.slot,
            contexts: info.contexts,
            dispatcher: info.me << 4 | info.pipe,
            // On gfx9 this field has always held the lanes.
            workgroup_id: if is_gfx9 { info.lanes } else { info.workgroup.unwrap_or(0) },
            cluster_id: info.cluster,
            reserved: 0,
            size: size_of::<Wave>() as u64,
            begin_time: info.begin,
            end_time: info.end,
            timeline_size: timeline.len() as u64,
            instructions_size: timings.len() as u64,
            timeline_array: self.arrays.timeline.as_mut_ptr(),
            instructions_array: self.arrays.instructions.as_mut_ptr(),
        };
        self.send(RecordType::WAVE, &mut [record]);
    }

    fn occupancy(&mut self, batch: &[att::Occupancy]) {
        let records = batch.iter().map(|record| Occupancy {
            pc: record.pc.into(),
            time: record.time as u64,
            reserved: 0,
            cu: record.cu,
            simd: record.simd,
            wave_id: record.slot,
            // start:1, me_id:3, pipe_id:4, is_ext:1, workgroup_id:7 and cluster_id:5.
            bits: u32::from(record.is_start)
                | u32::from(record.me) << 1
                | u32::from(record.pipe) << 4
                | record.workgroup.map_or(0, |workgroup| 1 << 8 | u32::from(workgroup) << 9)
                | u32::from(record.cluster) << 16,
        });
        self.send_all(RecordType::OCCUPANCY, |arrays| &mut arrays.occupancy, records);
    }

    fn counters(&mut self, batch: &[att::CounterSample]) {
        self.counters.extend(batch.iter().map(|sample| PerfEvent {
            time: sample.time,
            events0: sample.values[0],
            events1: sample.values[1],
            events2: sample.values[2],
            events3: sample.values[3],
            CU: sample.cu,
            bank: sample.bank,
        }));
    }

    fn shader_data(&mut self, batch: &[att::ShaderData]) {
        let records = batch.iter().map(|record| ShaderData {
            time: record.time,
            value: record.value,
            cu: record.cu,
            simd: record.simd,
            wave_id: record.slot,
            flags: record.flags(),
            reserved: 0,
        });
        self.send_all(RecordType::SHADERDATA, |arrays| &mut arrays.shader_data, records);
    }

    fn other_simd(&mut self, batch: &[att::OtherSimd]) {
        let records = batch.iter().map(|record| OtherSimd {
            size: size_of::<OtherSimd>() as u64,
            time: record.time,
            cycles: record.cycles,
            wgp: record.cu,
            category: record.category.code(),
        });
        self.send_all(RecordType::INST_OTHER_SIMD, |arrays| &mut arrays.other_simd, records);
    }

    fn realtime(&mut self, batch: &[att::Realtime]) {
        let records = batch.iter().map(|record| Realtime {
            shader_clock: record.time,
            realtime_clock: record.ticks,
            reserved: 0,
        });
        self.send_all(RecordType::REALTIME, |arrays| &mut arrays.realtime, records);
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        if !mem::replace(&mut self.sent_frequency, true) {
            self.send(RecordType::RT_FREQUENCY, &mut [hertz]);
        }
    }

    fn notice(&mut self, notice: Notice) {
        if !self.sent_notices.contains(&notice) {
            // Every loss of data is reported, and the other notices only once.
            if notice != Notice::DataLost {
                self.sent_notices.push(notice);
            }
            self.send(RecordType::INFO, &mut [Info(notice.code().into())]);
        }
    }

    fn end(&mut self, _: &att::StreamSummary) {
        let mut counters = mem::take(&mut self.counters);
        if !counters.is_empty() {
            self.send(RecordType::PERFEVENT, &mut counters);
        }
    }
}
