//! Single instructions, in the few bytes each that the page reads them from.

use std::collections::BTreeMap;
use std::ops::Range;

use att_analysis::model::Executed;
use att_decoder::WaveInfo;
use serde::Serialize;

use crate::keys::base64;

/// A number is written seven bits at a time, with this bit in all bytes but the last.
const MORE: u8 = 0x80;

/// Beside an instruction's class: all of its cycles are in that class, and not only its stall.
const WHOLLY_HELD: u64 = 8;

/// Where a wave's bytes can be cut.
#[derive(Clone, Copy, Debug)]
struct CutPoint {
    /// When the instructions after it begin.
    time: i64,
    bytes: usize,
    count: u64,
    used_sites: u32,
}

#[derive(Debug)]
pub(crate) struct WaveDetail {
    info: WaveInfo,
    /// The latest end of any of its instructions that has been seen.
    seen_until: i64,
    /// The place in the wave of its first instruction here, and when the one before that ended.
    first: u64,
    from: i64,
    /// For each instruction: its site, the cycles since the previous one began, its stall, its duration, and
    /// its class.
    bytes: Vec<u8>,
    count: u64,
    /// One more than the greatest site among them.
    used_sites: u32,
    previous_time: i64,
    marks: Vec<CutPoint>,
    is_cut_short: bool,
}

impl WaveDetail {
    /// Whether it has an instruction that begins at or after `time`.
    pub(crate) fn reaches(&self, time: i64) -> bool {
        self.count > 0 && self.previous_time >= time
    }

    #[inline]
    pub(crate) fn add(&mut self, site: u32, one: &Executed<'_>) {
        /// How many instructions lie between two marks.
        const MARK_DISTANCE: u64 = 256;

        let instruction = &one.instruction;
        if self.count == 0 {
            self.first = one.position;
            self.from = one.step.before;
            self.previous_time = one.step.before;
        }
        if self.count.is_multiple_of(MARK_DISTANCE) {
            self.marks.push(CutPoint {
                time: one.step.start(),
                bytes: self.bytes.len(),
                count: self.count,
                used_sites: self.used_sites,
            });
        }
        // The sign goes into the lowest bit.
        let signed = |number: i64| (number << 1 ^ number >> (i64::BITS - 1)) as u64;
        let class =
            one.class as u64 | if one.held_until == one.step.end() { WHOLLY_HELD } else { 0 };
        let since = signed(instruction.time - self.previous_time);
        for mut number in [
            site.into(),
            since,
            instruction.stall.into(),
            signed(instruction.duration.into()),
            class,
        ] {
            while number >= MORE.into() {
                self.bytes.push(number as u8 | MORE);
                number >>= 7;
            }
            self.bytes.push(number as u8);
        }
        self.previous_time = instruction.time;
        self.count += 1;
        self.used_sites = self.used_sites.max(site + 1);
    }

    /// Drops the instructions from the first mark that is not before `time`.
    fn cut_at(&mut self, time: i64) {
        let kept = self.marks.partition_point(|mark| mark.time < time);
        if let Some(&CutPoint { bytes, count, used_sites, .. }) = self.marks.get(kept) {
            self.marks.truncate(kept);
            self.bytes.truncate(bytes);
            self.count = count;
            self.used_sites = used_sites;
            self.is_cut_short = true;
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct PageWave {
    id: u64,
    simd: u8,
    slot: u8,
    begin: i64,
    end: i64,
    first: u64,
    from: i64,
    count: u64,
    pub(crate) data: String,
    is_cut_short: bool,
}

/// The waves of a timeline, with as many of their instructions as there is room for.
#[derive(Debug)]
pub(crate) struct Detail {
    /// Only the instructions that overlap these times.
    pub(crate) times: Range<i64>,
    waves: BTreeMap<u64, WaveDetail>,
    most_waves: usize,
    /// How many more instructions it takes.
    room: u64,
    /// Whether it has had to leave out any wave or instruction.
    pub(crate) is_partial: bool,
}

impl Detail {
    pub(crate) fn new(times: Range<i64>, most_waves: usize, most_instructions: u64) -> Self {
        Self {
            times,
            waves: BTreeMap::new(),
            most_waves,
            room: most_instructions,
            is_partial: false,
        }
    }

    /// Where the `count` instructions of a piece are to go, if there is room for them.
    pub(crate) fn admit(
        &mut self,
        info: &WaveInfo,
        count: u64,
        until: i64,
    ) -> Option<&mut WaveDetail> {
        if self.waves.len() == self.most_waves && !self.waves.contains_key(&info.id) {
            self.is_partial = true;
            return None;
        }
        let wave = self.waves.entry(info.id).or_insert_with(|| WaveDetail {
            info: *info,
            seen_until: until,
            first: 0,
            from: info.begin,
            bytes: Vec::new(),
            count: 0,
            used_sites: 0,
            previous_time: 0,
            marks: Vec::new(),
            is_cut_short: false,
        });
        wave.info = *info;
        wave.seen_until = wave.seen_until.max(until);
        wave.is_cut_short |= count > self.room;
        self.is_partial |= wave.is_cut_short;
        if wave.is_cut_short {
            return None;
        }
        self.room -= count;
        Some(wave)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.waves.values().map(|wave| wave.bytes.len()).sum()
    }

    /// How many of the timeline's sites its instructions need.
    pub(crate) fn used_sites(&self) -> usize {
        self.waves.values().map(|wave| wave.used_sites as usize).max().unwrap_or(0)
    }

    /// Keeps the earliest instructions that take no more than `most` bytes.
    pub(crate) fn shrink(&mut self, most: usize) {
        let mut stretches = Vec::new();
        for wave in self.waves.values() {
            let ends = wave.marks.iter().skip(1).map(|mark| mark.bytes).chain([wave.bytes.len()]);
            stretches.extend(
                wave.marks.iter().zip(ends).map(|(mark, end)| (mark.time, end - mark.bytes)),
            );
        }
        stretches.sort_unstable();
        let mut bytes = 0;
        let too_late = stretches.into_iter().find(|&(_, more)| {
            bytes += more;
            bytes > most
        });
        if let Some((time, _)) = too_late {
            self.waves.values_mut().for_each(|wave| wave.cut_at(time));
            self.is_partial = true;
        }
    }

    /// How many waves have all their instructions, and how many there are.
    pub(crate) fn whole_waves(&self) -> (usize, usize) {
        (self.waves.values().filter(|wave| !wave.is_cut_short).count(), self.waves.len())
    }

    pub(crate) fn waves(&self) -> Vec<PageWave> {
        let describe = |wave: &WaveDetail| PageWave {
            id: wave.info.id,
            simd: wave.info.simd,
            slot: wave.info.slot,
            begin: wave.info.begin,
            end: if wave.info.complete {
                wave.info.end.max(wave.seen_until)
            } else {
                wave.seen_until
            },
            first: wave.first,
            from: wave.from,
            count: wave.count,
            data: base64(&wave.bytes),
            is_cut_short: wave.is_cut_short,
        };
        self.waves.values().map(describe).collect()
    }
}
