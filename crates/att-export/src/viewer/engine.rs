//! The sink for one engine of a viewer folder.

use std::io::{self, Write};
use std::mem::take;

use att_analysis::markers::{MarkerWords, Word};
use att_stream::{
    CounterSample, Dispatch, Event, EventKind, Occupancy, OtherSimd, Realtime, ShaderData, Sink,
    StreamInfo, StreamSummary, WavePiece,
};
use serde_json::{Value, json};

use super::ViewerFolder;
use super::spool::{List, write_object};
use super::waves::{SharedTables, WaveFiles};

/// Events arrive nearly in order, so they are sorted among this many.
const SORTED_EVENTS: usize = 1 << 13;

const OTHER_SIMD_PER_FILE: usize = 1 << 16;

#[derive(Default)]
struct Lists {
    occupancy: List,
    events: List,
    counters: List,
    realtime: List,
    shader_data_files: List,
    other_simd_files: List,
}

pub(super) struct ExportedEngine<'a> {
    viewer: &'a mut ViewerFolder,
    number: u32,
    waves: WaveFiles,
    words: MarkerWords,
    lists: Lists,
    other_simd: Vec<OtherSimd>,
    /// Each with its time, and whether it yields to a dispatch.
    unsorted: Vec<(i64, bool, String)>,
    /// Readings of the clock that follow those of the stream.
    later_readings: Vec<Realtime>,
}

impl<'a> ExportedEngine<'a> {
    pub(super) fn new(
        viewer: &'a mut ViewerFolder,
        number: u32,
        later_readings: Vec<Realtime>,
    ) -> Self {
        let (words, (waves, lists, unsorted)) =
            (MarkerWords::new(viewer.code.clone()), Default::default());
        Self {
            viewer,
            number,
            waves,
            words,
            lists,
            other_simd: Vec::new(),
            unsorted,
            later_readings,
        }
    }

    /// Does nothing once something has failed.
    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) {
        if self.viewer.outcome.is_ok() {
            self.viewer.outcome = write(self);
        }
    }

    fn add_event(&mut self, time: i64, event: &Value) {
        self.attempt(|this| {
            this.unsorted.push((time, event["kind"] == "event", event.to_string()));
            if this.unsorted.len() < SORTED_EVENTS {
                Ok(())
            } else {
                this.settle_events(SORTED_EVENTS / 2)
            }
        });
    }

    fn settle_events(&mut self, count: usize) -> io::Result<()> {
        self.unsorted.sort_by_key(|&(time, yields, _)| (time, yields));
        self.unsorted
            .drain(..count)
            .for_each(|(.., event)| self.lists.events.next().extend(event.bytes()));
        self.lists.events.bound(&self.viewer.folder)
    }

    fn write_shader_data(&mut self, batch: &[ShaderData]) -> io::Result<()> {
        let mut records = List::default();
        let mut span = [i64::MAX, i64::MIN];
        self.words.shader_data(batch, &mut |word| {
            if let Word::Foreign(r) | Word::Marker(r, ..) | Word::Payload(r, _) = word {
                records.row([
                    r.time,
                    r.value as i64,
                    r.cu.into(),
                    r.simd.into(),
                    r.slot.into(),
                    r.flags().into(),
                ]);
                span = [span[0].min(r.time), span[1].max(r.time)];
            }
        });
        let (files, [begin, end]) = (&mut self.lists.shader_data_files, span);
        let name = format!("shaderdata_{}_{}.json", self.number, files.length);
        write!(files.next(), r#"["{name}",{begin},{end}]"#)?;
        let fields = json!({
            "type": "shaderdata", "begin_time": begin, "end_time": end, "records_count": batch.len(),
            "records_schema": ["time", "value", "cu", "simd", "wave_id", "flags"],
        });
        write_object(&self.viewer.folder.join(name), &fields, [("records", "[]", records)])
    }

    fn write_other_simd(&mut self) -> io::Result<()> {
        let batch = take(&mut self.other_simd);
        let (Some(first), Some(last)) = (batch.first(), batch.last()) else { return Ok(()) };
        let mut rows = List::default();
        let files = &mut self.lists.other_simd_files;
        batch.iter().for_each(|o| rows.row([o.time, o.cycles.into(), o.category.code().into()]));
        let name = format!("other_simd_se{}_{}.json", self.number, files.length);
        let end = last.time + i64::from(last.cycles);
        write!(files.next(), r#"["{name}",{},{end}]"#, first.time)?;
        let fields = json!({
            "type": "OTHER_SIMD_INSTRUCTIONS", "begin_time": first.time, "end_time": end, "wgp": first.cu,
            "instructions_schema": ["time", "duration", "category"], "instructions_count": batch.len(),
        });
        write_object(&self.viewer.folder.join(name), &fields, [("instructions", "[]", rows)])
    }

    /// Hands its lists to the files that all engines share.
    fn close(&mut self) -> io::Result<()> {
        self.settle_events(self.unsorted.len())?;
        self.write_other_simd()?;
        self.words.end(&mut |_| {});
        let own = take(&mut self.lists);
        let key = self.number.to_string();
        let ViewerFolder { folder, engines, rows, .. } = &mut *self.viewer;
        rows.maps.extend(self.words.maps().map(|(id, map)| (id, map.clone())));
        if own.counters.length > 0 {
            write_object(
                &folder.join(format!("se{key}_perfcounter.json")),
                &json!({}),
                [("data", "[]", own.counters)],
            )?;
        }
        let parts = [
            (&mut engines.waves, key.clone(), "{}", take(&mut self.waves).into_index(folder)?),
            (&mut engines.occupancy, key.clone(), "[]", own.occupancy),
            (&mut engines.events, key.clone(), "[]", own.events),
            (&mut engines.shader_data, key.clone(), "[]", own.shader_data_files),
            (&mut engines.other_simd, key.clone(), "[]", own.other_simd_files),
            (&mut engines.realtime, format!("SE{key}"), "[]", own.realtime),
        ];
        let mut filled = parts.into_iter().filter(|(.., list)| list.length > 0);
        filled.try_for_each(|(all, key, brackets, list)| all.member(&key, brackets, list, folder))
    }
}

impl Sink for ExportedEngine<'_> {
    fn begin(&mut self, stream: &StreamInfo) {
        self.viewer.generation = stream.generation;
        if !stream.is_traced_unit_unknown {
            self.viewer.traced_units.insert(self.number, (stream.traced_cu, stream.traced_simd));
        }
    }

    fn dispatch(&mut self, d: &Dispatch) {
        let event = json!({
            "kind": "dispatch", "time": d.time, "me_id": d.me, "pipe_id": d.pipe,
            "kernel_id": self.viewer.kernel_id(d.entry), "kernel_name": self.viewer.kernel_name(d.entry),
            "entry_point": { "address": d.entry.address, "code_object_id": d.entry.code_object },
            "user_sgprs": d.user_sgprs, "vgprs": d.vgprs, "sgprs": d.sgprs, "lds_size": d.lds_bytes,
            "thread_dim_x": d.threads[0], "thread_dim_y": d.threads[1], "thread_dim_z": d.threads[2],
            "dispatch_pkt_addr": 0, "byte_offset": 0, "flags": d.flags, "lds_granules": d.lds_granules,
        });
        self.add_event(d.time, &event);
    }

    fn event(&mut self, e: &Event) {
        let mut event = json!({
            "kind": "event", "time": e.time, "type": e.kind.code(), "me_id": e.me, "pipe_id": e.pipe,
            "flags": e.flags(), "payload": e.payload, "byte_offset": 0,
        });
        if matches!(e.kind, EventKind::CodeObjectLoad | EventKind::CodeObjectUnload) {
            event["code_object_id"] = e.payload.into();
        }
        self.add_event(e.time, &event);
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        self.viewer.totals.wave(piece);
        self.attempt(|this| {
            let ViewerFolder { folder, code, generation, rows, changes, .. } = &mut *this.viewer;
            this.waves.add(
                piece,
                this.number,
                SharedTables { folder, code, major: generation.major(), rows, changes },
            )
        });
    }

    fn occupancy(&mut self, batch: &[Occupancy]) {
        self.words.occupancy(batch, &mut |_| {});
        self.attempt(|this| {
            for o in batch {
                this.lists.occupancy.row([
                    o.time,
                    o.cu.into(),
                    o.simd.into(),
                    o.slot.into(),
                    o.is_start.into(),
                    this.viewer.kernel_id(o.pc).into(),
                    o.me.into(),
                    o.pipe.into(),
                    o.workgroup.is_some().into(),
                    o.workgroup.unwrap_or(0).into(),
                    o.cluster.into(),
                ]);
            }
            this.lists.occupancy.bound(&this.viewer.folder)
        });
    }

    fn counters(&mut self, batch: &[CounterSample]) {
        self.attempt(|this| {
            for sample in batch {
                let [a, b, c, d] = sample.values.map(i64::from);
                this.lists.counters.row([
                    sample.time,
                    a,
                    b,
                    c,
                    d,
                    sample.cu.into(),
                    sample.bank.into(),
                ]);
            }
            this.lists.counters.bound(&this.viewer.folder)
        });
    }

    fn shader_data(&mut self, batch: &[ShaderData]) {
        self.attempt(|this| this.write_shader_data(batch));
    }

    fn other_simd(&mut self, batch: &[OtherSimd]) {
        self.attempt(|this| {
            this.other_simd.extend(batch);
            if this.other_simd.len() < OTHER_SIMD_PER_FILE {
                Ok(())
            } else {
                this.write_other_simd()
            }
        });
    }

    fn realtime(&mut self, batch: &[Realtime]) {
        self.attempt(|this| {
            batch
                .iter()
                .try_for_each(|r| write!(this.lists.realtime.next(), "[{},{}]", r.time, r.ticks))?;
            this.lists.realtime.bound(&this.viewer.folder)
        });
    }

    fn realtime_frequency(&mut self, hertz: u64) {
        self.viewer.hertz = hertz;
    }

    fn end(&mut self, summary: &StreamSummary) {
        let later_readings = std::mem::take(&mut self.later_readings);
        self.realtime(&later_readings);
        self.viewer.totals.end(summary);
        self.attempt(Self::close);
    }
}
