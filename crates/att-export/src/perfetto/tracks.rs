//! The tree of tracks, and the packets that put things on them.

use std::collections::HashMap;
use std::io::Write;

use super::proto::{self, DebugAnnotation, TracePacket, TrackEvent};
use crate::ClockCurve;
use crate::output::CheckedWriter;

/// How many names are remembered, so that they are written only once.
const MAX_NAMES: usize = 1 << 16;

/// What a nanosecond of the timeline stands for. Perfetto has no finer time.
#[derive(Debug, Default)]
pub(super) enum Scale {
    #[default]
    Cycle,
    Nanosecond(ClockCurve),
    /// A cycle is shorter than a nanosecond, so single instructions need this to keep their length.
    Picosecond(ClockCurve),
}

impl Scale {
    fn timestamp(&self, cycles: i64) -> u64 {
        let time = match self {
            Self::Cycle => cycles.into(),
            Self::Nanosecond(curve) => curve.picoseconds(cycles) / 1000,
            Self::Picosecond(curve) => curve.picoseconds(cycles),
        };
        time.clamp(0, i64::MAX.into()) as u64
    }

    fn remark(&self) -> &'static str {
        match self {
            Self::Cycle => " (in cycles: 1 ns stands for 1 cycle)",
            Self::Nanosecond(_) => "",
            Self::Picosecond(_) => " (1000 times slower: 1 µs stands for 1 ns)",
        }
    }
}

/// Compute unit, SIMD and slot.
pub(super) type Seat = [u8; 3];

/// A track of the current stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PerfettoTrack {
    Engine,
    /// Dispatches that overlap take further lanes.
    Dispatches(u16),
    Events,
    EngineWaves,
    Cu(u8),
    CuWaves(u8),
    Counter(u8, u8),
    Simd(u8, u8),
    Slot(Seat),
    Waves(Seat),
    States(Seat),
    /// One for each depth, since a reader cannot nest scopes that begin together.
    Markers(Seat, u16),
    /// Instructions that overlap take further lanes.
    Instructions(Seat, u8),
}

#[derive(Debug)]
pub(super) struct Tracks<W> {
    pub(super) output: CheckedWriter<W>,
    pub(super) counter_names: Vec<String>,
    title: String,
    scale: Scale,
    uuids: HashMap<PerfettoTrack, u64>,
    names: HashMap<String, u64>,
    last_id: u64,
}

pub(super) fn number(name: &str, value: i64) -> DebugAnnotation {
    DebugAnnotation { int_value: Some(value), string_value: None, name: name.into() }
}

pub(super) fn text(name: &str, value: String) -> DebugAnnotation {
    DebugAnnotation { int_value: None, string_value: Some(value), name: name.into() }
}

impl<W: Write> Tracks<W> {
    pub(super) fn new(writer: W) -> Self {
        let mut tracks = Self {
            output: CheckedWriter::new(writer),
            counter_names: Vec::new(),
            title: String::new(),
            scale: Scale::default(),
            uuids: HashMap::new(),
            names: HashMap::new(),
            last_id: 0,
        };
        tracks.write(TracePacket {
            sequence_flags: proto::INCREMENTAL_STATE_CLEARED,
            ..Default::default()
        });
        tracks
    }

    pub(super) fn begin_stream(&mut self, name: &str, scale: Scale) {
        self.title = format!("{name}{}", scale.remark());
        self.scale = scale;
        self.uuids.clear();
    }

    fn write(&mut self, packet: TracePacket) {
        let packet = TracePacket { trusted_packet_sequence_id: 1, ..packet };
        prost::encoding::message::encode(proto::PACKET_TAG, &packet, &mut self.output.bytes);
        self.output.end("");
    }

    /// Its parent, name and rank among its siblings.
    fn describe(&self, track: PerfettoTrack) -> (Option<PerfettoTrack>, String, i32) {
        let rank = |first: i32, number: u8| first + i32::from(number);
        let (parent, name, rank) = match track {
            PerfettoTrack::Engine => return (None, self.title.clone(), 0),
            PerfettoTrack::Dispatches(_) => (PerfettoTrack::Engine, "dispatches".into(), 0),
            PerfettoTrack::Events => (PerfettoTrack::Engine, "events".into(), 1),
            PerfettoTrack::EngineWaves => (PerfettoTrack::Engine, "resident waves".into(), 2),
            PerfettoTrack::Cu(cu) => (PerfettoTrack::Engine, format!("CU {cu}"), rank(3, cu)),
            PerfettoTrack::CuWaves(cu) => (PerfettoTrack::Cu(cu), "resident waves".into(), 0),
            PerfettoTrack::Counter(cu, index) => {
                let name = self.counter_names.get(usize::from(index)).cloned();
                (PerfettoTrack::Cu(cu), name.unwrap_or(format!("counter {index}")), rank(1, index))
            }
            PerfettoTrack::Simd(cu, simd) => {
                (PerfettoTrack::Cu(cu), format!("SIMD {simd}"), rank(300, simd))
            }
            PerfettoTrack::Slot([cu, simd, slot]) => {
                (PerfettoTrack::Simd(cu, simd), format!("slot {slot}"), slot.into())
            }
            PerfettoTrack::Waves(seat) => (PerfettoTrack::Slot(seat), "wave".into(), 0),
            PerfettoTrack::States(seat) => (PerfettoTrack::Slot(seat), "state".into(), 1),
            PerfettoTrack::Instructions(seat, _) => {
                (PerfettoTrack::Slot(seat), "instruction".into(), 2)
            }
            PerfettoTrack::Markers(seat, depth) => {
                (PerfettoTrack::Slot(seat), format!("markers {depth}"), 3 + i32::from(depth))
            }
        };
        (Some(parent), name, rank)
    }

    /// Declares the track if it is new.
    pub(super) fn uuid(&mut self, track: PerfettoTrack) -> u64 {
        if let Some(&uuid) = self.uuids.get(&track) {
            return uuid;
        }
        let (parent, name, sibling_order_rank) = self.describe(track);
        let parent_uuid = parent.map_or(0, |parent| self.uuid(parent));
        self.last_id += 1;
        let is_counter = matches!(
            track,
            PerfettoTrack::EngineWaves | PerfettoTrack::CuWaves(_) | PerfettoTrack::Counter(..)
        );
        let descriptor = proto::TrackDescriptor {
            uuid: self.last_id,
            name,
            parent_uuid,
            counter: is_counter.then_some(()),
            child_ordering: proto::EXPLICIT_ORDER,
            sibling_order_rank,
        };
        self.write(TracePacket { track_descriptor: Some(descriptor), ..Default::default() });
        self.uuids.insert(track, self.last_id);
        self.last_id
    }

    /// Declares the name if it is new.
    pub(super) fn name(&mut self, name: &str) -> u64 {
        if let Some(&iid) = self.names.get(name) {
            return iid;
        } else if self.names.len() == MAX_NAMES {
            self.names.clear();
        }
        self.last_id += 1;
        let event_names = vec![proto::EventName { iid: self.last_id, name: name.into() }];
        self.write(TracePacket {
            interned_data: Some(proto::InternedData { event_names }),
            sequence_flags: proto::NEEDS_INCREMENTAL_STATE,
            ..Default::default()
        });
        self.names.insert(name.into(), self.last_id);
        self.last_id
    }

    fn put(&mut self, cycles: i64, event: TrackEvent) {
        self.write(TracePacket {
            timestamp: Some(self.scale.timestamp(cycles)),
            sequence_flags: if event.name_iid == 0 { 0 } else { proto::NEEDS_INCREMENTAL_STATE },
            track_event: Some(event),
            ..Default::default()
        });
    }

    pub(super) fn begin(
        &mut self,
        track_uuid: u64,
        time: i64,
        name_iid: u64,
        debug_annotations: Vec<DebugAnnotation>,
    ) {
        self.put(
            time,
            TrackEvent {
                kind: proto::SLICE_BEGIN,
                track_uuid,
                name_iid,
                debug_annotations,
                counter_value: None,
            },
        );
    }

    pub(super) fn end(&mut self, track_uuid: u64, time: i64) {
        self.put(time, TrackEvent { kind: proto::SLICE_END, track_uuid, ..Default::default() });
    }

    pub(super) fn slice(
        &mut self,
        track: PerfettoTrack,
        [begin, end]: [i64; 2],
        name: &str,
        notes: Vec<DebugAnnotation>,
    ) {
        let uuid = self.uuid(track);
        let name = self.name(name);
        self.begin(uuid, begin, name, notes);
        self.end(uuid, end.max(begin));
    }

    pub(super) fn instant(
        &mut self,
        track: PerfettoTrack,
        time: i64,
        name: &str,
        debug_annotations: Vec<DebugAnnotation>,
    ) {
        let track_uuid = self.uuid(track);
        let name_iid = self.name(name);
        self.put(
            time,
            TrackEvent {
                kind: proto::INSTANT,
                track_uuid,
                name_iid,
                debug_annotations,
                counter_value: None,
            },
        );
    }

    pub(super) fn count(&mut self, track: PerfettoTrack, time: i64, value: i64) {
        let track_uuid = self.uuid(track);
        let counter_value = Some(value);
        self.put(
            time,
            TrackEvent { kind: proto::COUNTER, track_uuid, counter_value, ..Default::default() },
        );
    }
}
