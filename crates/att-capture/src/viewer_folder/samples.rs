//! The records of a viewer's folder that belong to no wave: counters, clock readings, shader data, and the
//! instructions of the neighbouring SIMD.

use std::io;
use std::sync::Arc;

use crate::store::StoredFile;
use att_records::record;
use att_stream::{Category, CounterSample, Error, OtherSimd, Realtime, ShaderData, Sink};
use serde::Deserialize;

use super::rows::{JsonCursor, JsonMember, Members, NumberRows, Spill, time};
use crate::json;

/// How many records go to the sink together.
pub(super) const BATCH: usize = 1 << 14;

/// Gives `deliver` the records that `convert` makes of the rows in one member of `file`.
fn replay<const N: usize, T>(
    file: &StoredFile,
    name: &str,
    convert: impl Fn([i64; N]) -> T,
    mut deliver: impl FnMut(&[T]),
) -> Result<(), Error> {
    let mut member = JsonMember { name, rows: NumberRows::<N>::new(&Arc::<Spill>::default()) };
    let read = json::read_with(file, Members(&mut member));
    let mut cursor = JsonCursor::new(member.rows);
    loop {
        let rows = std::iter::from_fn(|| cursor.next_if(|_| true).transpose());
        let batch: Vec<T> =
            rows.take(BATCH).map(|row| row.map(&convert)).collect::<io::Result<_>>()?;
        if batch.is_empty() {
            return read;
        }
        deliver(&batch);
    }
}

pub(super) fn counters(file: &StoredFile, sink: &mut dyn Sink) -> Result<(), Error> {
    let convert = |[when, first, second, third, fourth, cu, bank]: [i64; 7]| {
        let values = [first, second, third, fourth].map(|count| count as u16);
        record!(CounterSample { time: time(when), cu: cu as u8, bank: (bank != 0).into(), values })
    };
    replay(file, "data", convert, |batch| sink.counters(batch))
}

pub(super) fn realtime(file: &StoredFile, engine: u32, sink: &mut dyn Sink) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct File {
        metadata: Option<Metadata>,
    }
    #[derive(Deserialize)]
    struct Metadata {
        frequency: u64,
    }
    let convert =
        |[when, ticks]: [i64; 2]| record!(Realtime { time: time(when), ticks: ticks as u64 });
    replay(file, &format!("SE{engine}"), convert, |batch| sink.realtime(batch))?;
    if let File { metadata: Some(Metadata { frequency: hertz @ 1.. }) } = json::read(file)? {
        sink.realtime_frequency(hertz);
    }
    Ok(())
}

pub(super) fn other_simd(file: &StoredFile, cu: u8, sink: &mut dyn Sink) -> Result<(), Error> {
    let convert = |[when, cycles, code]: [i64; 3]| {
        let category = Category::from_code(code as u8).unwrap_or_default();
        record!(OtherSimd { time: time(when), cycles: cycles as u16, cu, category })
    };
    replay(file, "instructions", convert, |batch| sink.other_simd(batch))
}

/// `dispatch_in` gives the dispatch of the wave in a CU, SIMD and slot.
pub(super) fn shader_data(
    file: &StoredFile,
    dispatch_in: impl Fn([u8; 3]) -> Option<u32>,
    sink: &mut dyn Sink,
) -> Result<(), Error> {
    const IMMEDIATE: i64 = 1;
    const PRIVILEGED: i64 = 2;
    let convert = |[when, value, cu, simd, slot, flags]: [i64; 6]| {
        let [cu, simd, slot] = [cu, simd, slot].map(|number| number as u8);
        record!(ShaderData {
            time: time(when),
            value: value as u64,
            cu,
            simd,
            slot,
            immediate: flags & IMMEDIATE != 0,
            privileged: flags & PRIVILEGED != 0,
            dispatch: dispatch_in([cu, simd, slot]),
        })
    };
    replay(file, "records", convert, |batch| sink.shader_data(batch))
}
