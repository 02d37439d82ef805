//! Giving each word of shader data its wave, and telling markers from payloads.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use att_stream::{Code, Occupancy, Pc, ShaderData};

use super::FunctionMap;

/// A word can trail the end of its wave. One that is later still is from a wave that is not known.
const MAX_LAG_CYCLES: i64 = 4096;

/// The wave that wrote a marker. It can be on any compute unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct MarkerWriter {
    /// Its compute unit.
    pub cu: u8,
    /// Its SIMD.
    pub simd: u8,
    /// Its slot on that SIMD.
    pub slot: u8,
    /// When it was launched.
    pub begin: i64,
    /// Its entry point.
    pub entry: Pc,
    /// The index of its dispatch.
    pub dispatch: Option<u32>,
}

#[derive(Debug)]
#[allow(missing_docs)]
pub enum Word<'a> {
    /// From no known wave, from one without a map, or from the trap handler.
    Foreign(ShaderData),
    /// With any packed clock taken out of the value and applied to the time.
    Marker(ShaderData, &'a MarkerWriter, &'a FunctionMap),
    Payload(ShaderData, &'a MarkerWriter),
    /// No more words will come from a wave. It has its end time unless the stream lacks that.
    Gone(&'a MarkerWriter, Option<i64>),
}

#[derive(Debug)]
struct WriterSeat {
    writer: MarkerWriter,
    map: Arc<FunctionMap>,
    end: Option<i64>,
    payloads_due: u32,
}

/// How late the records of one SIMD are against the clock samples that they carry.
#[derive(Clone, Copy, Debug)]
struct MarkerLags {
    first_time: i64,
    first_sample: i64,
    least: i64,
    is_ticking: bool,
}

/// The part of [`Markers`](super::Markers) that the viewer export shares.
#[derive(Debug)]
pub struct MarkerWords {
    code: Code,
    /// By the id of the code object, or the address of one that has none.
    pub(super) maps: BTreeMap<Pc, Option<Arc<FunctionMap>>>,
    queued: VecDeque<Occupancy>,
    seats: BTreeMap<[u8; 3], WriterSeat>,
    delays: HashMap<(u8, u8, (u32, u32)), MarkerLags>,
}

#[allow(missing_docs)]
impl MarkerWords {
    pub fn new(code: Code) -> Self {
        Self {
            code,
            maps: BTreeMap::new(),
            queued: VecDeque::new(),
            seats: BTreeMap::new(),
            delays: HashMap::new(),
        }
    }

    /// The maps of the code objects that waves began in, by id.
    pub fn maps(&self) -> impl Iterator<Item = (u64, &Arc<FunctionMap>)> {
        self.maps.iter().filter_map(|(base, map)| Some((base.code_object, map.as_ref()?)))
    }

    pub fn occupancy(&mut self, batch: &[Occupancy], take: &mut dyn FnMut(Word<'_>)) {
        self.advance(i64::MAX, take);
        self.queued.extend(batch);
    }

    pub fn shader_data(&mut self, batch: &[ShaderData], take: &mut dyn FnMut(Word<'_>)) {
        for &(mut record) in batch {
            self.advance(record.time, take);
            let is_alive = |seat: &&mut WriterSeat| {
                seat.end.is_none_or(|end| record.time <= end.saturating_add(MAX_LAG_CYCLES))
            };
            match self.seats.get_mut(&[record.cu, record.simd, record.slot]).filter(is_alive) {
                Some(seat) if !record.privileged && seat.payloads_due > 0 => {
                    seat.payloads_due -= 1;
                    take(Word::Payload(record, &seat.writer));
                }
                Some(seat) if !record.privileged => {
                    unpack(&mut record, &seat.map, &mut self.delays);
                    let word = record.value as u32;
                    let name = seat.map.get(word >> 2).filter(|_| word & 3 != 1);
                    seat.payloads_due = name.map_or(0, |name| name.payload_words);
                    take(Word::Marker(record, &seat.writer, &seat.map));
                }
                _ => take(Word::Foreign(record)),
            }
        }
    }

    pub fn end(&mut self, take: &mut dyn FnMut(Word<'_>)) {
        self.advance(i64::MAX, take);
        self.delays.clear();
        for seat in std::mem::take(&mut self.seats).into_values() {
            take(Word::Gone(&seat.writer, seat.end));
        }
    }

    fn advance(&mut self, time: i64, take: &mut dyn FnMut(Word<'_>)) {
        while let Some(record) = self.queued.pop_front_if(|record| record.time <= time) {
            let Occupancy { cu, simd, slot, pc: entry, dispatch, .. } = record;
            if !record.is_start {
                self.seats.entry([cu, simd, slot]).and_modify(|seat| seat.end = Some(record.time));
                continue;
            }
            if let Some(seat) = self.seats.remove(&[cu, simd, slot]) {
                take(Word::Gone(&seat.writer, seat.end));
            }
            if let Some(map) = self.map_at(entry) {
                let writer = MarkerWriter { cu, simd, slot, begin: record.time, entry, dispatch };
                self.seats.insert(
                    [cu, simd, slot],
                    WriterSeat { writer, map, end: None, payloads_due: 0 },
                );
            }
        }
    }

    fn map_at(&mut self, pc: Pc) -> Option<Arc<FunctionMap>> {
        let (object, address) = self.code.locate(pc)?;
        let base = Pc::new(pc.code_object, pc.address - address);
        self.maps.entry(base).or_insert_with(|| FunctionMap::of(object).map(Arc::new)).clone()
    }
}

fn unpack(
    record: &mut ShaderData,
    map: &FunctionMap,
    delays: &mut HashMap<(u8, u8, (u32, u32)), MarkerLags>,
) {
    let Some((bits, shift)) = map.packed_clock().filter(|_| !record.immediate) else { return };
    let word = record.value as u32;
    let narrow = word & u32::MAX >> bits;
    if narrow != 1 && map.get(narrow >> 2).is_none() {
        return;
    }
    record.value = narrow.into();
    if map.has_payloads {
        return;
    }
    let sample = i64::from(word >> (32 - bits)) << shift;
    let period = 1_i64 << (bits + shift);
    let first =
        MarkerLags { first_time: record.time, first_sample: sample, least: 0, is_ticking: false };
    let known = delays.entry((record.cu, record.simd, (bits, shift))).or_insert(first);
    let drift = record.time.wrapping_sub(known.first_time) % period - (sample - known.first_sample);
    let delay = (drift + period / 2).rem_euclid(period) - period / 2;
    known.is_ticking |= sample != known.first_sample;
    if known.is_ticking {
        // A stream is read once, so the least delay is the least so far.
        known.least = known.least.min(delay);
        record.time = record.time.wrapping_sub((delay - known.least - ((1 << shift) - 1)).max(0));
    }
}
