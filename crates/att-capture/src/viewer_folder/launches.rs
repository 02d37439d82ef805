//! `occupancy.json`: the dispatches, events and launches of waves on every compute unit.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::Arc;

use att_records::record;
use att_stream::{Dispatch, Event, EventKind, Occupancy, Pc};
use serde::Deserialize;
use serde::de::MapAccess;

use super::rows::{Fields, JsonCursor, NumberRows, Spill, pass_over, time};

/// Time, CU, SIMD, slot, start, kernel; and from version 3.1.0 micro engine, pipe, whether there is a
/// workgroup, its number, and the cluster.
pub(super) const COLUMNS: usize = 11;

/// A packed row has its time in units of so many cycles.
pub(super) const PACKED_CYCLES: i64 = 8;

/// The row in one number, as rocprofv3 wrote it in May 2025.
fn unpack(mut packed: u64) -> [i64; COLUMNS] {
    const FIELD_BITS: [u32; 5] = [12, 2, 4, 1, 4];
    let [kernel, simd, slot, is_start, cu] = FIELD_BITS.map(|bits| {
        let field = packed % (1 << bits);
        packed >>= bits;
        field as i64
    });
    [packed as i64 * PACKED_CYCLES, cu, simd, slot, is_start, kernel, 0, 0, 0, 0, 0]
}

/// A granule of LDS on most chips, and on gfx950.
const LDS_GRANULE: u32 = 512;
const LARGE_LDS_GRANULE: u32 = 1280;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct EntryPoint {
    address: u64,
    code_object_id: u64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Happening {
    kind: String,
    time: i64,
    me_id: u8,
    pipe_id: u8,
    flags: u32,
    #[serde(rename = "type")]
    code: u8,
    payload: u64,
    kernel_id: i64,
    entry_point: EntryPoint,
    user_sgprs: u16,
    vgprs: u32,
    sgprs: u32,
    lds_size: u32,
    lds_granules: Option<u16>,
    thread_dim_x: u32,
    thread_dim_y: u32,
    thread_dim_z: u32,
}

/// The whole file.
#[derive(Debug, Default)]
pub(super) struct OccupancyFile {
    spill: Arc<Spill>,
    pub(super) rows: BTreeMap<u32, Arc<NumberRows<COLUMNS>>>,
    /// The name of each kernel, by its id.
    pub(super) kernels: BTreeMap<i64, String>,
    pub(super) events: BTreeMap<u32, Option<Vec<Happening>>>,
}

impl Fields for OccupancyFile {
    fn field<'de, A: MapAccess<'de>>(
        &mut self,
        name: &str,
        object: &mut A,
    ) -> Result<(), A::Error> {
        match (name, name.parse()) {
            ("dispatches", _) => {
                self.kernels = object.next_value::<Option<_>>()?.unwrap_or_default()
            }
            ("events", _) => self.events = object.next_value::<Option<_>>()?.unwrap_or_default(),
            (_, Ok(engine)) => {
                let mut rows = NumberRows::new(&self.spill).unpacking_with(unpack);
                object.next_value_seed(&mut rows)?;
                self.rows.insert(engine, Arc::new(rows));
            }
            _ => pass_over(object)?,
        }
        Ok(())
    }
}

/// A dispatch or an event.
#[derive(Clone, Copy, Debug)]
pub(super) enum Announcement {
    Dispatch(Dispatch),
    Event(Event),
}

impl Announcement {
    pub(super) fn time(&self) -> i64 {
        match self {
            Self::Dispatch(dispatch) => dispatch.time,
            Self::Event(event) => event.time,
        }
    }
}

impl OccupancyFile {
    pub(super) fn engines(&self) -> impl Iterator<Item = u32> {
        self.rows.keys().chain(self.events.keys()).copied()
    }

    pub(super) fn has_dispatch_records(&self) -> bool {
        self.events.values().flatten().flatten().any(|happening| happening.kind == "dispatch")
    }

    /// The kernels of which any wave was launched, each with the time of the first, and in that order. The table can
    /// have those of earlier folders too.
    pub(super) fn launched_kernels(&self) -> io::Result<Vec<(i64, i64)>> {
        let mut kernels = BTreeMap::new();
        for rows in self.rows.values() {
            let mut cursor = JsonCursor::<COLUMNS>::new(rows.clone());
            while let Some([when, _, _, _, is_start, kernel, ..]) = cursor.next_if(|_| true)? {
                if is_start != 0 && kernel != 0 && self.kernels.contains_key(&kernel) {
                    let first = kernels.entry(kernel).or_insert(i64::MAX);
                    *first = time(when).min(*first);
                }
            }
        }
        let mut kernels = Vec::from_iter(kernels);
        kernels.sort_by_key(|&(_, first)| first);
        Ok(kernels)
    }

    /// The entry point of each kernel. It is named by a function's symbol, or as `<id> / 0x<address>`.
    pub(super) fn entries(&self, functions: &HashMap<String, Pc>) -> HashMap<i64, Pc> {
        let parse = |name: &str| {
            let (id, address) = name.split_once(" / 0x")?;
            Some(Pc::new(id.parse().ok()?, u64::from_str_radix(address, 16).ok()?))
        };
        let named = self
            .kernels
            .iter()
            .filter_map(|(&id, name)| Some((id, parse(name).or(functions.get(name).copied())?)));
        let recorded =
            self.events.values().flatten().flatten().filter(|one| one.kind == "dispatch");
        named.chain(recorded.map(|one| (one.kernel_id, one.entry()))).collect()
    }

    /// The dispatches and events of one engine, in order of time.
    pub(super) fn announcements(&self, engine: u32) -> Vec<Announcement> {
        let mut happenings =
            Vec::from_iter(self.events.get(&engine).into_iter().flatten().flatten());
        happenings.sort_by_key(|happening| happening.time);
        let mut dispatches = 0..;
        let announce = |one: &Happening| match &*one.kind {
            "dispatch" => Some(Announcement::Dispatch(one.dispatch(dispatches.next()?))),
            _ => Some(Announcement::Event(one.event()?)),
        };
        happenings.into_iter().filter_map(announce).collect()
    }
}

impl Happening {
    fn entry(&self) -> Pc {
        Pc::new(self.entry_point.code_object_id, self.entry_point.address)
    }

    fn dispatch(&self, index: u32) -> Dispatch {
        let granule =
            if self.lds_size.is_multiple_of(LDS_GRANULE) { LDS_GRANULE } else { LARGE_LDS_GRANULE };
        record!(Dispatch {
            index,
            time: time(self.time),
            me: self.me_id,
            pipe: self.pipe_id,
            entry: self.entry(),
            vgprs: self.vgprs,
            sgprs: self.sgprs,
            user_sgprs: self.user_sgprs,
            lds_bytes: self.lds_size,
            lds_granules: self.lds_granules.unwrap_or((self.lds_size / granule) as u16),
            threads: [self.thread_dim_x, self.thread_dim_y, self.thread_dim_z],
            flags: self.flags,
        })
    }

    fn event(&self) -> Option<Event> {
        const PER_PIPE: u32 = 1;
        const BOTTOM_OF_PIPE: u32 = 2;
        Some(record!(Event {
            time: time(self.time),
            kind: EventKind::from_code(self.code)?,
            me: self.me_id,
            pipe: self.pipe_id,
            per_pipe: self.flags & PER_PIPE != 0,
            bottom_of_pipe: self.flags & BOTTOM_OF_PIPE != 0,
            payload: self.payload,
        }))
    }
}

/// How a launch finds its dispatch.
pub(super) enum Attribution {
    /// It is the latest on its micro engine and pipe. These are their times and indices, in order.
    ByPipe(HashMap<(u8, u8), Vec<(i64, u32)>>),
    /// The folder records no dispatch, so all launches of a kernel count as one. These are their indices.
    ByKernel(HashMap<i64, u32>),
}

/// Makes records of one engine's rows.
pub(super) struct OccupancyReader<'a> {
    pub(super) cursor: JsonCursor<COLUMNS>,
    pub(super) attribution: &'a Attribution,
    pub(super) entries: &'a HashMap<i64, Pc>,
    /// The dispatch of the latest wave in each CU, SIMD and slot.
    pub(super) residents: HashMap<[u8; 3], Option<u32>>,
}

impl OccupancyReader<'_> {
    /// The next record, if it is no later than `until`.
    pub(super) fn next(&mut self, until: i64) -> io::Result<Option<Occupancy>> {
        let Some(row) = self.cursor.next_if(|row| time(row[0]) <= until)? else { return Ok(None) };
        let [when, cu, simd, slot, is_start, kernel, me, pipe, has_workgroup, workgroup, cluster] =
            row;
        let mut record = record!(Occupancy {
            time: time(when),
            pc: self.entries.get(&kernel).copied().unwrap_or_default(),
            cu: cu as u8,
            simd: simd as u8,
            slot: slot as u8,
            is_start: is_start != 0,
            is_missed_start: is_start != 0 && when == 0 && kernel == 0,
            me: me as u8,
            pipe: pipe as u8,
            workgroup: (has_workgroup != 0).then_some(workgroup as u8),
            cluster: cluster as u8,
        });
        // No chip has more seats, and damage must not make the table grow.
        let resident =
            self.residents.entry([record.cu, record.simd & 3, record.slot & 63]).or_default();
        if record.is_start {
            *resident = match self.attribution {
                _ if record.is_missed_start => None,
                Attribution::ByKernel(indices) => indices.get(&kernel).copied(),
                Attribution::ByPipe(pipes) => {
                    pipes.get(&(record.me, record.pipe)).and_then(|dispatches| {
                        let before = dispatches.partition_point(|&(began, _)| began <= record.time);
                        Some(dispatches[before.checked_sub(1)?].1)
                    })
                }
            };
        }
        record.dispatch = *resident;
        Ok(Some(record))
    }
}
