//! The figures that only `att-query` puts together: units, bytes, real time, counters and schedules.

use std::collections::BTreeMap;

use att_analysis::{Analysis, TimeClass};
use att_decoder::{Category, Generation, Instruction, Pc, Records, Trace, Wave};
use att_query::reports::{DispatchInfo, DispatchSchedule, DispatchSummary};
use att_query::{Inspector, Schedule, Summary};

struct Decoded {
    trace: Trace,
    records: Records,
}

fn check(inspector: &Inspector) {
    let decode = |trace: &Trace| {
        let mut records = Records::default();
        trace.decode(&mut records).unwrap();
        crate::lengthen_waits(trace, &mut records);
        Decoded { trace: trace.clone(), records }
    };
    let traces = Vec::from_iter(inspector.capture().traces().iter().map(decode));
    let summaries = inspector.ask(&Summary::new()).unwrap().dispatches;
    for summary in &summaries {
        check_counters_and_real_time(summary, &traces);
        if summary.waves_with_instructions > 0 {
            check_units(summary, &traces);
            check_loaded_bytes(summary, &traces);
        }
        let bounds = Vec::from_iter(summary.advice.iter().map(|item| item.gain_bound_share));
        assert!(bounds.is_sorted_by(|one, next| one >= next));
        assert!(bounds.iter().all(|bound| (0.0..=1.0).contains(bound)));
    }
    // After a loss, a record can stand at an instruction of another kind.
    let is_whole =
        |one: &&Decoded| one.records.diagnostics.iter().all(|found| found.name() != "packet_loss");
    traces.iter().filter(is_whole).for_each(check_exposed_stalls);
    for (schedule, summary) in
        inspector.ask(&Schedule::new()).unwrap().dispatches.iter().zip(&summaries)
    {
        check_schedule(schedule, summary, &traces);
    }
}

#[test]
fn on_the_sample() {
    check(&Inspector::open("../../samples/gemm").unwrap());
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn on_the_corpus() {
    att_tests::cases().iter().for_each(|case| check(&case.inspector()));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn on_the_optimisation_steps() {
    att_tests::steps().iter().for_each(|folder| check(&Inspector::open(folder).unwrap()));
}

fn position(dispatch: Option<u32>) -> u64 {
    dispatch.map_or(0, |index| u64::from(index) + 1)
}

/// For each trace of a dispatch, its waves that have instructions.
fn waves_of<'a>(info: &DispatchInfo, traces: &'a [Decoded]) -> Vec<(&'a Decoded, Vec<&'a Wave>)> {
    let own = traces.iter().filter(|one| info.traces.iter().any(|name| name == one.trace.name()));
    let is_meant = |wave: &&Wave| {
        position(wave.info.dispatch) == info.position && !wave.instructions.is_empty()
    };
    own.map(|one| (one, one.records.waves.iter().filter(is_meant).collect())).collect()
}

fn issue(instruction: &Instruction) -> i64 {
    instruction.time + i64::from(instruction.stall)
}

/// The cycles of each instruction's stall that no earlier instruction of the wave covers.
fn own_stalls(wave: &Wave) -> impl Iterator<Item = (&Instruction, std::ops::Range<i64>)> {
    wave.instructions.iter().scan(wave.info.begin, |end, one| {
        let stall = one.time.max(*end)..issue(one).min(one.end());
        *end = one.end().max(one.time).max(*end);
        Some((one, stall))
    })
}

/// Marks each cycle, and counts the marks.
fn cycles_in_any(spans: &[std::ops::Range<i64>]) -> usize {
    let first = spans.iter().map(|span| span.start).min().unwrap_or(0);
    let end = spans.iter().map(|span| span.end).max().unwrap_or(0).max(first);
    let mut marks = vec![false; (end - first) as usize];
    for span in spans.iter().filter(|span| !span.is_empty()) {
        marks[(span.start - first) as usize..(span.end - first) as usize].fill(true);
    }
    marks.into_iter().filter(|&mark| mark).count()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, what: &str, info: &DispatchInfo) {
    assert!(
        (found - expected).abs() <= 1e-6 * expected.abs().max(1.0),
        "{what}: {found}, not {expected}, in {:?}",
        info.traces
    );
}

fn check_units(summary: &DispatchSummary, traces: &[Decoded]) {
    let categories: [(&str, &[Category]); 3] = [
        ("vector_memory", &[Category::Vmem, Category::Flat, Category::Bvh]),
        ("lds", &[Category::Lds]),
        ("scalar", &[Category::Salu]),
    ];
    let streams = waves_of(&summary.info, traces);
    for (unit, categories) in categories {
        let mut stalled = 0;
        let mut in_use = 0;
        let mut occupied = 0;
        for (_, waves) in &streams {
            let mut used = Vec::new();
            let mut held = Vec::new();
            for wave in waves {
                for (one, stall) in
                    own_stalls(wave).filter(|(one, _)| categories.contains(&one.category))
                {
                    stalled += stall.count() as i64;
                    used.push(one.time..one.end());
                }
                let last =
                    wave.instructions.iter().map(|one| one.end().max(one.time)).max().unwrap();
                held.push(
                    wave.info.begin..if wave.info.complete {
                        wave.info.end.max(last)
                    } else {
                        last
                    },
                );
            }
            in_use += cycles_in_any(&used);
            occupied += cycles_in_any(&held);
        }
        let figures = summary.units.iter().find(|figures| figures.unit == unit).unwrap();
        assert_eq!(figures.stall_cycles, Some(stalled), "{unit} in {:?}", summary.info.traces);
        if unit != "scalar" {
            assert_near(
                figures.busy_share.unwrap(),
                in_use as f64 / occupied as f64,
                unit,
                &summary.info,
            );
        }
    }
    let by_unit: i64 = summary.units.iter().filter_map(|figures| figures.stall_cycles).sum();
    assert!(by_unit <= summary.time_cycles[TimeClass::Stalled]);
}

/// Loads into registers are as wide as the registers that they name, unless they are narrower than one.
fn check_loaded_bytes(summary: &DispatchSummary, traces: &[Decoded]) {
    let Some(traffic) = summary.traffic else { return };
    let streams = waves_of(&summary.info, traces);
    let mut bytes = 0;
    let mut widths = BTreeMap::<Pc, Option<u64>>::new();
    for (decoded, waves) in &streams {
        let all = waves.iter().flat_map(|wave| &wave.instructions);
        for one in all.filter(|one| {
            one.is_placed() && matches!(one.category, Category::Vmem | Category::Flat)
        }) {
            let width = widths
                .entry(one.pc)
                .or_insert_with(|| loaded_width(&decoded.trace.code().text(one.pc).unwrap().0));
            let Some(width) = *width else { return };
            bytes += width * u64::from(traffic.assumed_lanes);
        }
    }
    let units = streams.iter().filter(|(_, waves)| !waves.is_empty()).count();
    assert_near(
        traffic.loaded_bytes.unwrap(),
        bytes as f64 / units as f64,
        "loaded bytes",
        &summary.info,
    );
}

/// `None` if its registers do not tell.
fn loaded_width(text: &str) -> Option<u64> {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    let ends = |endings: &[&str]| endings.iter().any(|ending| mnemonic.ends_with(ending));
    if mnemonic.starts_with("image")
        || ["d16", "format", "async"].iter().any(|word| text.contains(word))
    {
        None
    } else if !mnemonic.contains("load") {
        Some(0)
    } else if ends(&["byte", "8"]) && !ends(&["128"]) {
        Some(1)
    } else if ends(&["short", "16"]) {
        Some(2)
    } else if text.contains("lds") {
        Some(if ends(&["x4"]) { 16 } else { 4 })
    } else {
        let first = operands.split(',').next()?.trim_matches(['v', 'a', '[', ']']);
        let (low, high) = first.split_once(':').unwrap_or((first, first));
        Some(4 * (high.parse::<u64>().ok()? - low.parse::<u64>().ok()? + 1))
    }
}

fn check_counters_and_real_time(summary: &DispatchSummary, traces: &[Decoded]) {
    let mut totals = [0; 8];
    let mut longest = None;
    for (Decoded { trace, records }, _) in waves_of(&summary.info, traces) {
        for sample in &records.counters {
            let before =
                records.dispatches.iter().filter(|dispatch| dispatch.time <= sample.time).count();
            for (index, value) in
                sample.values.iter().enumerate().filter(|_| before as u64 == summary.info.position)
            {
                totals[4 * usize::from(sample.bank) + index] += u64::from(*value);
            }
        }
        // Between two readings around a time, real time is in proportion.
        let hertz =
            records.realtime_frequency.or(trace.realtime_frequency()).unwrap_or(100_000_000) as f64;
        let microseconds = |time: i64| {
            let pair = records
                .realtime
                .windows(2)
                .find(|pair| (pair[0].time..pair[1].time).contains(&time))?;
            let part = (time - pair[0].time) as f64 / (pair[1].time - pair[0].time) as f64;
            let ticks = (pair[0].ticks - records.realtime[0].ticks) as f64
                + part * (pair[1].ticks - pair[0].ticks) as f64;
            Some(ticks / hertz * 1e6)
        };
        let own = records
            .occupancy
            .iter()
            .filter(|one| position(one.dispatch) == summary.info.position && !one.is_missed_start);
        let Some(first) = own.clone().find(|one| one.is_start) else { continue };
        let span =
            microseconds(own.map(|one| one.time).max().unwrap()).zip(microseconds(first.time));
        let span = span.map_or(f64::INFINITY, |(end, begin)| end - begin);
        longest = Some(span.max(longest.unwrap_or(0.0)));
    }
    let found = Vec::from_iter(summary.counters.iter().map(|counter| counter.total));
    assert_eq!(found.iter().sum::<u64>() > 0, totals.iter().sum::<u64>() > 0);
    assert_eq!(found, totals[..found.len()], "{:?}", summary.info.traces);
    if let Some(longest) = longest.filter(|longest| longest.is_finite()) {
        let found = summary.span_microseconds.unwrap();
        assert!(
            (found - longest).abs() < 0.02,
            "{found} us, not {longest}, in {:?}",
            summary.info.traces
        );
    }
}

/// What the bounds of advice are made from, with a flag for each cycle.
fn check_exposed_stalls(Decoded { trace, records }: &Decoded) {
    let generation = trace.generation().unwrap_or(Generation::Gfx9);
    let mut effects = BTreeMap::new();
    // For each SIMD, a mark for each cycle since the first wave began.
    let origin = records.waves.iter().map(|wave| wave.info.begin).min().unwrap_or(0);
    let mut busy: [Vec<bool>; 4] = Default::default();
    for wave in &records.waves {
        for one in wave.instructions.iter().filter(|one| one.category == Category::Valu) {
            let found = effects
                .entry(one.pc)
                .or_insert_with(|| att_analysis::model::effects(trace.code(), one.pc, generation));
            let held =
                found.matrix_cycles.filter(|_| generation != Generation::Gfx1250).unwrap_or(0);
            let end = (one.end().max(issue(one) + i64::from(held)) - origin) as usize;
            let marks = &mut busy[usize::from(wave.info.simd)];
            marks.resize(marks.len().max(end), false);
            marks[(issue(one) - origin) as usize..end].fill(true);
        }
    }
    let mut expected = BTreeMap::<Pc, i64>::new();
    for wave in &records.waves {
        let accesses = [Category::Lds, Category::Vmem, Category::Flat];
        for (one, stall) in
            own_stalls(wave).filter(|(one, stall)| stall.end - stall.start >= 8 && one.is_placed())
        {
            let is_wait = || trace.code().text(one.pc).unwrap().0.starts_with("s_wait");
            if accesses.contains(&one.category) || one.category == Category::Immediate && is_wait()
            {
                let marks = &busy[usize::from(wave.info.simd)];
                let is_exposed = |cycle: &i64| marks.get((cycle - origin) as usize) != Some(&true);
                *expected.entry(one.pc).or_default() += stall.filter(is_exposed).count() as i64;
            }
        }
    }
    let mut delays = att_analysis::Summary::new(trace.code().clone());
    trace.decode(&mut delays).unwrap();
    let sites = delays.finish().delays.sites;
    for (pc, cycles) in expected {
        assert_eq!(sites[&pc].stalls.unfilled, cycles, "{pc} of {}", trace.name());
    }
}

fn check_schedule(schedule: &DispatchSchedule, summary: &DispatchSummary, traces: &[Decoded]) {
    let Some(stretch) = &schedule.stretch else { return };
    let streams = waves_of(&schedule.info, traces);
    let (_, waves) = streams.iter().find(|(one, _)| one.trace.engine() == stretch.engine).unwrap();
    let wave = |id: u64| &waves.iter().find(|wave| wave.info.id == id).unwrap().instructions;
    for row in &schedule.instructions {
        let record = wave(stretch.wave)[row.position as usize];
        assert_eq!(
            [row.start_cycles + stretch.begin_cycles, row.stall_cycles.into()],
            [record.time, record.stall.into()]
        );
        for access in &row.waited_for {
            let source = wave(stretch.wave)[access.position as usize];
            assert_eq!(
                (access.address, access.issue_cycles + stretch.begin_cycles),
                (source.pc.address, issue(&source))
            );
        }
    }
    if let Some(row) = schedule.instructions.last() {
        let time = stretch.begin_cycles + row.start_cycles + i64::from(row.stall_cycles);
        for (&other, beside) in stretch.other_waves.iter().zip(&row.beside) {
            let latest = wave(other).iter().rfind(|one| one.time <= time);
            if let Some(address) = beside.as_ref().and_then(|beside| beside.address) {
                assert_eq!(address, latest.unwrap().pc.address, "{:?}", schedule.info.traces);
            }
        }
    }
    // `att loops` finds the median in another way, and rounds it.
    if let Some(hottest) = summary
        .hottest_loop
        .as_ref()
        .filter(|found| found.iteration_cycles.count == stretch.median_of)
    {
        let median = hottest.iteration_cycles.median.unwrap() as f64;
        assert!(
            (stretch.length_cycles as f64 - median).abs() <= median / 100.0,
            "{:?}",
            schedule.info.traces
        );
    }
}
