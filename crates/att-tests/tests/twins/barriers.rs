//! Meetings at barriers.

use std::collections::{BTreeMap, BTreeSet};

use att_analysis::Overview;
use att_decoder::{Category, Generation, Pc, Records, Wave};

use crate::{Run, assert_spread, occupancy};

#[derive(Default)]
struct Barrier {
    executions: u64,
    cycles: i64,
    skews: Vec<i64>,
    last_arrivals: BTreeMap<(u8, u8), u64>,
}

/// A workgroup's number is given to another once all its waves have ended.
fn workgroups<'a>(run: &Run, engine: &'a Records) -> Vec<Vec<&'a Wave>> {
    let size = occupancy::waves_per_workgroup(run);
    let mut waves: Vec<&Wave> = engine.waves.iter().collect();
    waves.sort_by_key(|wave| wave.info.id);
    let mut groups: Vec<Vec<&Wave>> = Vec::new();
    let mut latest: BTreeMap<u32, usize> = BTreeMap::new();
    for wave in waves {
        let by_order = size.map(|size| wave.info.launch_order / size);
        let Some(number) = wave.info.workgroup.map(u32::from).or(by_order) else { continue };
        let is_running = |other: &&Wave| !other.info.complete || other.info.end > wave.info.begin;
        match latest.get(&number) {
            Some(&group) if size != Some(1) && groups[group].iter().any(is_running) => {
                groups[group].push(wave)
            }
            _ => {
                latest.insert(number, groups.len());
                groups.push(vec![wave]);
            }
        }
    }
    groups
}

/// Where the wave waited and when it arrived, for each barrier of its workgroup.
fn arrivals(run: &Run, wave: &Wave) -> Vec<(Pc, i64)> {
    let mut arrivals = Vec::new();
    let mut announced = None;
    for record in wave.instructions.iter().filter(|record| record.is_placed()) {
        let issue = record.time + i64::from(record.stall);
        match run.facts(record.pc).text.as_str() {
            "s_barrier"
                if run.generation == Generation::Gfx9 && record.category == Category::Message =>
            {
                announced = Some(record.time)
            }
            "s_barrier_signal -1" | "s_barrier_signal_isfirst -1" => announced = Some(issue),
            "s_barrier" | "s_barrier_wait 0xffff" | "s_barrier_wait -1" => {
                arrivals.push((record.pc, announced.take().unwrap_or(issue)))
            }
            _ => {}
        }
    }
    arrivals
}

pub(crate) fn check(run: &Run, overview: &Overview) {
    let mut barriers: BTreeMap<Pc, Barrier> = BTreeMap::new();
    for record in
        run.waves().flat_map(|wave| &wave.instructions).filter(|record| record.is_placed())
    {
        let is_arrival = run.generation == Generation::Gfx9 && record.category == Category::Message;
        if !is_arrival && ["s_barrier", "s_barrier_wait"].contains(&&*run.facts(record.pc).mnemonic)
        {
            let barrier = barriers.entry(record.pc).or_default();
            barrier.executions += 1;
            barrier.cycles += i64::from(record.duration.max(0));
        }
    }
    for group in run.engines.iter().flat_map(|engine| workgroups(run, engine)) {
        let mut meetings: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for wave in group {
            for (k, (pc, time)) in arrivals(run, wave).into_iter().enumerate() {
                meetings.entry(k).or_default().push((time, (wave.info.simd, wave.info.slot), pc));
            }
        }
        for meeting in meetings.values().filter(|meeting| meeting.len() > 1) {
            let (first_time, ..) = meeting.iter().min().unwrap();
            let (last_time, last_slot, _) = meeting.iter().max().unwrap();
            for pc in BTreeSet::from_iter(meeting.iter().map(|(.., pc)| pc)) {
                let barrier = barriers.get_mut(pc).unwrap();
                barrier.skews.push(last_time - first_time);
                *barrier.last_arrivals.entry(*last_slot).or_default() += 1;
            }
        }
    }
    let found = &overview.waves.waits.barriers;
    assert!(found.keys().eq(barriers.keys()), "{}", run.name);
    for (pc, expected) in barriers {
        let what = format!("{} at {pc}", run.name);
        let found = &found[&pc];
        assert_eq!(
            (found.executions, found.cycles),
            (expected.executions, expected.cycles),
            "{what}"
        );
        assert_spread(&found.skew, &expected.skews, 0.032, &what);
        assert_eq!(found.last_arrivals, expected.last_arrivals, "{what}");
    }
}
