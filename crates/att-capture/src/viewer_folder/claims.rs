//! Finding the launch of each traced wave among those of all compute units.

use std::collections::{HashMap, VecDeque};
use std::io;

use att_records::record;
use att_stream::WaveInfo;

use super::index::{TracedUnit, WaveFile};
use super::launches::{OccupancyReader, PACKED_CYCLES};

const GFX9_ROUND_CYCLES: i64 = 4;

/// The launches and ends on the traced unit, each as the wave that it belongs to.
fn launches_on(
    (cu, simd): TracedUnit,
    mut occupancy: OccupancyReader<'_>,
) -> io::Result<Vec<WaveInfo>> {
    let mut launches = Vec::<WaveInfo>::new();
    // How many waves each dispatch has launched.
    let mut orders = HashMap::<Option<u32>, u32>::new();
    // The index of the wave in each SIMD and slot.
    let mut running = HashMap::<[u8; 2], usize>::new();
    while let Some(record) = occupancy.next(i64::MAX)? {
        if record.cu != cu {
            continue;
        }
        let order = orders.entry(record.dispatch).or_default();
        let launch_order = *order;
        *order = order.wrapping_add(record.is_start.into());
        if simd.is_some_and(|simd| simd != record.simd) {
            continue;
        }
        let seat = [record.simd, record.slot];
        if let Some(wave) = running.remove(&seat).map(|index| &mut launches[index]) {
            wave.complete = !record.is_start;
            wave.end = record.time;
        }
        if record.is_start {
            running.insert(seat, launches.len());
            launches.push(record!(WaveInfo {
                dispatch: record.dispatch,
                entry: record.pc,
                cu,
                simd: record.simd,
                slot: record.slot,
                begin: record.time,
                end: record.time,
                me: record.me,
                pipe: record.pipe,
                workgroup: record.workgroup,
                cluster: record.cluster,
                launch_order,
            }));
        }
    }
    Ok(launches)
}

/// The traced waves of an engine in order of launch, each with its launch if that is recorded. Those that have no file
/// among `files` are waves without instruction records.
pub(super) fn traced_waves(
    files: &[WaveFile],
    unit: Option<TracedUnit>,
    occupancy: OccupancyReader<'_>,
) -> io::Result<VecDeque<(WaveFile, Option<WaveInfo>)>> {
    // A packed row has its time rounded down, and keeps that through an export.
    let key = |simd: u8, slot: u8, begin: i64| (simd, slot, begin.div_euclid(PACKED_CYCLES));
    let launches = unit.map_or(Ok(Vec::new()), |unit| launches_on(unit, occupancy))?;
    let mut unclaimed: HashMap<_, _> =
        launches.into_iter().map(|wave| (key(wave.simd, wave.slot, wave.begin), wave)).collect();
    let claim =
        |file: &WaveFile| (file.clone(), unclaimed.remove(&key(file.simd, file.slot, file.begin)));
    let mut waves = Vec::from_iter(files.iter().map(claim));

    // A launch within the life of a wave that has a file only restores it after a context switch.
    let mut lives = HashMap::<[u8; 2], Vec<&WaveFile>>::new();
    files.iter().for_each(|file| lives.entry([file.simd, file.slot]).or_default().push(file));
    let is_restore = |wave: &WaveInfo| {
        let lives = lives.get(&[wave.simd, wave.slot]).map_or(&[][..], Vec::as_slice);
        lives[..lives.partition_point(|life| life.begin <= wave.begin)]
            .last()
            .is_some_and(|life| life.end > wave.begin)
    };
    // A start at 0 stands for a wave that was running when the trace began.
    let mut bare =
        Vec::from_iter(unclaimed.into_values().filter(|wave| wave.begin != 0 && !is_restore(wave)));
    bare.sort_by_key(|wave| (wave.simd, wave.slot));
    for wave in bare {
        let WaveInfo { simd, slot, begin, end, .. } = wave;
        // On gfx9, where no one SIMD is traced, a wave ends a round after its token.
        let is_gfx9 = unit.is_some_and(|(_, simd)| simd.is_none());
        let end = if is_gfx9 && wave.complete { end + GFX9_ROUND_CYCLES } else { end };
        waves.push((WaveFile { name: None, simd, slot, begin, end }, Some(wave)));
    }
    waves.sort_by_key(|(file, _)| file.begin);
    Ok(waves.into())
}
