//! Hits, latency, stall and idle cycles, and how much of them has source lines.

use std::collections::BTreeMap;

use att_analysis::Overview;
use att_analysis::measures::SourceCoverage;
use att_decoder::{Category, Pc};

use crate::{Run, assert_near};

pub(crate) fn check(run: &Run, overview: &Overview) {
    let mut totals: BTreeMap<Pc, [i64; 4]> = BTreeMap::new();
    let mut unplaced = 0;
    for wave in run.waves() {
        let mut latest_end = wave.info.begin;
        for record in &wave.instructions {
            if !record.is_placed() {
                unplaced += u64::from(record.category != Category::Context);
                continue;
            }
            let [hits, latency, stall, idle] = totals.entry(record.pc).or_default();
            *hits += 1;
            *latency += i64::from(record.duration);
            *stall += i64::from(record.stall);
            *idle += (record.time - latest_end).max(0);
            latest_end = latest_end.max(record.end());
        }
    }
    let profile = &overview.profile;
    let found = profile
        .instructions
        .iter()
        .map(|(&pc, sums)| (pc, [sums.hits as i64, sums.latency, sums.stall, sums.idle]));
    assert!(found.eq(totals.clone()), "{}", run.name);
    assert_eq!(
        profile.unplaced.values().map(|sums| sums.hits).sum::<u64>(),
        unplaced,
        "{}",
        run.name
    );
    assert_eq!(profile.waves, run.waves().count() as u64, "{}", run.name);

    let cycles = |totals: &BTreeMap<Pc, [i64; 4]>| {
        totals.values().map(|[_, latency, _, idle]| latency + idle).sum::<i64>() as f64
    };
    let mut with_line = totals.clone();
    with_line.retain(|&pc, _| run.code.source(pc).first().is_some_and(|frame| frame.line != 0));
    let coverage = SourceCoverage::of(profile, &run.code);
    assert_near(
        coverage.instructions,
        with_line.len() as f64 / totals.len().max(1) as f64,
        &run.name,
    );
    assert_near(coverage.cycles, cycles(&with_line) / cycles(&totals).max(1.0), &run.name);
}
