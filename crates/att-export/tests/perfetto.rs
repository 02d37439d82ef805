//! What a Perfetto timeline holds, read back with declarations of its own.

use std::collections::HashMap;

use att_decoder::{Decoder, Generation, Realtime, Records, Sink};
use att_export::{ClockReadings, Perfetto};
use att_sim::{Launch, Simulation, kernels};
use prost::Message;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = "1")]
    packets: Vec<Packet>,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, tag = "8")]
    timestamp: u64,
    #[prost(message, optional, tag = "11")]
    event: Option<Event>,
    #[prost(message, optional, tag = "60")]
    track: Option<Track>,
}

#[derive(Message)]
struct Event {
    #[prost(uint32, tag = "9")]
    kind: u32,
    #[prost(uint64, tag = "11")]
    track: u64,
}

#[derive(Message)]
struct Track {
    #[prost(uint64, tag = "1")]
    uuid: u64,
    #[prost(string, tag = "2")]
    name: String,
}

const SLICE_BEGIN: u32 = 1;
const SLICE_END: u32 = 2;

/// The begin and end of each slice on the tracks with this name, in order of time.
fn slices(file: &[u8], track_name: &str) -> Vec<(u64, u64)> {
    let mut names = HashMap::new();
    let mut open = HashMap::new();
    let mut slices = Vec::new();
    for packet in File::decode(file).unwrap().packets {
        names.extend(packet.track.map(|track| (track.uuid, track.name)));
        let Some(event) = packet.event.filter(|event| names[&event.track] == track_name) else {
            continue;
        };
        match event.kind {
            SLICE_BEGIN => assert!(open.insert(event.track, packet.timestamp).is_none()),
            SLICE_END => slices.push((open.remove(&event.track).unwrap(), packet.timestamp)),
            other => panic!("an event of kind {other}"),
        }
    }
    slices.sort_unstable();
    slices
}

/// The shader clock runs at 2.5 GHz up to this cycle, and at 2 GHz afterwards.
const SLOWER_FROM: i64 = 1000;

fn picoseconds(cycle: i64) -> u64 {
    (400 * cycle.min(SLOWER_FROM) + 500 * (cycle - SLOWER_FROM).max(0)) as u64
}

fn clock() -> ClockReadings {
    const PICOSECONDS_PER_TICK: u64 = 10_000;
    let mut readings = ClockReadings::default();
    for cycle in [0, SLOWER_FROM, 1_001_000] {
        let mut reading = Realtime::default();
        reading.time = cycle;
        reading.ticks = picoseconds(cycle) / PICOSECONDS_PER_TICK;
        readings.realtime(&[reading]);
    }
    readings
}

#[test]
fn slices_follow_every_reading_and_keep_their_length() {
    for &generation in Generation::ALL {
        let simulation =
            Simulation::new(generation, [Launch::of(kernels::tiled_product(0x100, generation))]);
        let code = simulation.code();
        let mut records = Records::default();
        let mut timeline = Perfetto::new(Vec::new()).with_instructions(true);
        let mut sinks = (&mut records, timeline.stream("engine", &code, clock().curve()));
        Decoder::new(code.clone()).decode(&simulation.run().0, &mut sinks).unwrap();
        drop(sinks);
        let file = timeline.finish().unwrap();

        let instructions = records.waves.iter().flat_map(|wave| &wave.instructions);
        let mut expected: Vec<(u64, u64)> = instructions
            .map(|record| (picoseconds(record.time), picoseconds(record.end().max(record.time))))
            .collect();
        expected.sort_unstable();
        assert!(expected.len() > 1000 && slices(&file, "instruction") == expected, "{generation}");
        let launches = records.occupancy.iter().filter(|record| record.is_start);
        assert_eq!(slices(&file, "wave").len(), launches.count());
    }
}
