//! A builder's state in little memory, for an index to keep.

use std::fmt;

use att_records::Pc;
use att_records::raw::Timing;

use crate::{Builder, LocationMap, Resident, Track};

/// What a builder takes besides its lists and its waves, roughly.
const BUILDER_BYTES: usize = 4096;

/// A copy of a builder whose long lists are packed into numbers of variable length.
pub struct Frozen {
    builder: Box<dyn Builder>,
    packed: Box<[u8]>,
    other_bytes: usize,
}

impl Frozen {
    /// A copy of `builder` as it is now.
    pub fn of(builder: &dyn Builder) -> Self {
        let mut builder = builder.duplicate();
        let mut packed = Vec::new();
        let mut packer = Packer { direction: PackDirection::Pack(&mut packed), other_bytes: 0 };
        builder.pack(&mut packer);
        let other_bytes = BUILDER_BYTES + packer.other_bytes;
        Self { builder, packed: packed.into(), other_bytes }
    }

    /// A builder that goes on from there.
    pub fn thaw(&self) -> Box<dyn Builder> {
        let mut builder = self.builder.duplicate();
        builder
            .pack(&mut Packer { direction: PackDirection::Unpack(&self.packed), other_bytes: 0 });
        builder
    }

    /// The memory that it takes, without the tables of code objects that it shares.
    pub fn bytes(&self) -> usize {
        self.packed.len() + self.other_bytes
    }
}

impl fmt::Debug for Frozen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frozen").field("bytes", &self.bytes()).finish_non_exhaustive()
    }
}

/// Empties the lists that it is shown into bytes, or fills them again from those bytes.
#[derive(Debug)]
pub struct Packer<'a> {
    direction: PackDirection<'a>,
    other_bytes: usize,
}

#[derive(Debug)]
enum PackDirection<'a> {
    Pack(&'a mut Vec<u8>),
    Unpack(&'a [u8]),
}

impl Packer<'_> {
    /// Counts memory that stays as it is.
    pub fn count(&mut self, bytes: usize) {
        self.other_bytes += bytes;
    }

    /// Packs or unpacks the instructions of a wave of type `W`.
    pub fn track<W>(&mut self, track: &mut Track) {
        let buffers = &mut track.buffers;
        self.count(
            size_of::<W>() + size_of_val(&*buffers.timeline) + size_of_val(&*buffers.anchors),
        );
        let mut time = track.info.begin;
        match &mut self.direction {
            PackDirection::Pack(bytes) => {
                put(bytes, buffers.timings.len() as u64);
                for timing in std::mem::take(&mut buffers.timings) {
                    timing.words().into_iter().for_each(|word| put(bytes, word.into()));
                    put(bytes, timing.time.wrapping_sub(time) as u64);
                    time = timing.time;
                }
            }
            PackDirection::Unpack(bytes) => {
                for _ in 0..get(bytes) {
                    let words = [get(bytes) as u32, get(bytes) as u32];
                    time = time.wrapping_add(get(bytes) as i64);
                    buffers.timings.push(Timing::from_words(words, time));
                }
            }
        }
    }

    /// Packs or unpacks the residents of slots, as runs of equal ones.
    pub fn residents(&mut self, map: &mut LocationMap) {
        match &mut self.direction {
            PackDirection::Pack(bytes) => {
                let mut previous = None;
                for run in std::mem::take(&mut map.0).chunk_by(PartialEq::eq) {
                    put(bytes, run.len() as u64);
                    match run[0] {
                        None => put(bytes, VACANT),
                        resident if resident == previous => put(bytes, AS_BEFORE),
                        Some(resident @ Resident { pc, dispatch }) => {
                            put(bytes, ANOTHER);
                            put(bytes, pc.code_object);
                            put(bytes, pc.address);
                            put(bytes, dispatch.map_or(0, |index| u64::from(index) + 1));
                            previous = Some(resident);
                        }
                    }
                }
                put(bytes, 0);
            }
            PackDirection::Unpack(bytes) => {
                let mut previous = None;
                while let length @ 1.. = get(bytes) {
                    let kind = get(bytes);
                    if kind == ANOTHER {
                        let pc = Pc::new(get(bytes), get(bytes));
                        let dispatch = get(bytes).checked_sub(1).map(|index| index as u32);
                        previous = Some(Resident { pc, dispatch });
                    }
                    let resident = if kind == VACANT { None } else { previous };
                    map.0.extend(std::iter::repeat_n(resident, length as usize));
                }
            }
        }
    }
}

// What a run of slots holds.
const VACANT: u64 = 0;
const AS_BEFORE: u64 = 1;
const ANOTHER: u64 = 2;

/// A number takes seven bits of each byte. The eighth says that more follow.
const MORE: u8 = 0x80;

fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= MORE.into() {
        bytes.push(number as u8 | MORE);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn get(bytes: &mut &[u8]) -> u64 {
    let mut number = 0;
    let mut shift = 0;
    while let Some(&byte) = bytes.split_off_first() {
        number |= u64::from(byte & !MORE) << shift;
        if byte < MORE {
            break;
        }
        shift += 7;
    }
    number
}

#[cfg(test)]
mod tests {
    use att_records::Category;
    use att_records::raw::Buffers;

    use super::*;
    use crate::Location;

    #[test]
    fn what_is_packed_comes_back() {
        let mut track = Track::draft(Buffers::default(), 100, true);
        for (time, stall) in [(104, 0), (90, 7), (i64::MAX / 4, 1 << 40)] {
            track.push(Timing::new(Category::Vmem, time, stall + 4, stall));
        }
        let mut map = LocationMap::default();
        for (slot, dispatch) in [(0, None), (3, Some(u32::MAX)), (9, Some(u32::MAX))] {
            let resident = Resident { pc: Pc::new(u64::MAX, 0x1700), dispatch };
            *map.at(Location { cu: 2, simd: 1, slot }) = Some(resident);
        }
        let expected = (track.buffers.timings.clone(), map.0.clone());

        let mut bytes = Vec::new();
        let mut packer = Packer { direction: PackDirection::Pack(&mut bytes), other_bytes: 0 };
        packer.track::<()>(&mut track);
        packer.residents(&mut map);
        assert!(track.buffers.timings.is_empty() && map.0.is_empty() && bytes.len() < 100);

        let mut packer = Packer { direction: PackDirection::Unpack(&bytes), other_bytes: 0 };
        packer.track::<()>(&mut track);
        packer.residents(&mut map);
        assert_eq!((track.buffers.timings, map.0), expected);
    }
}
