//! Results of analyses in words and as JSON, for the commands that share them.

use std::cmp::Reverse;

use att_analysis::{
    BarrierSums, Cause, Distribution, Finding, FlowNode, Limiter, Loop, Overview, Sums, TimeClass,
    TimeSplit,
};
use att_decoder::isa::Unit;
use att_decoder::{Pc, Severity};
use serde_json::{Value, json};

use crate::gather::Run;
use crate::health;
use crate::text::{self, counted, decimal, grouped, percent, share, shorten};

pub(crate) fn class_label(class: TimeClass) -> &'static str {
    match class {
        TimeClass::Memory => "waiting on memory",
        TimeClass::Lds => "waiting on LDS",
        TimeClass::Barrier => "at barriers",
        TimeClass::OtherWait => "other waits",
        other => other.name(),
    }
}

pub(crate) fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Matrix => "matrix",
        Unit::Vector => "vector",
        Unit::Scalar => "scalar",
        Unit::ScalarMemory => "scalar_memory",
        Unit::VectorMemory => "vector_memory",
        Unit::Lds => "lds",
        Unit::Export => "export",
        Unit::Branch => "branch",
        _ => "sequencer",
    }
}

pub(crate) fn distribution_json(cycles: &Distribution) -> Value {
    let [min, median, p95, max] = [0.0, 0.5, 0.95, 1.0].map(|share| cycles.quantile(share));
    json!({ "count": cycles.count(), "mean": cycles.mean(), "min": min, "median": median, "p95": p95, "max": max })
}

pub(crate) fn time_json(time: &TimeSplit) -> Value {
    TimeClass::ALL.iter().map(|&class| (class.name(), time[class])).collect()
}

pub(crate) fn quantile(cycles: &Distribution, share: f64) -> String {
    cycles.quantile(share).map_or("unknown".to_owned(), grouped)
}

/// `mean 1,200.5, median 1,180, p95 1,400`
pub(crate) fn spread(cycles: &Distribution) -> String {
    format!(
        "mean {}, median {}, p95 {}",
        decimal(cycles.mean()),
        quantile(cycles, 0.5),
        quantile(cycles, 0.95)
    )
}

pub(crate) fn instruction(run: &Run<'_>, pc: Pc) -> String {
    let text =
        run.trace().code().text(pc).map_or("(unknown instruction)".to_owned(), |(text, _)| text);
    shorten(&text, 60).into()
}

pub(crate) fn source(run: &Run<'_>, pc: Pc) -> String {
    run.trace().code().source(pc).first().map(text::short_source).unwrap_or_default()
}

/// `s_barrier at 215c (gemm.py:12)`
pub(crate) fn place(run: &Run<'_>, pc: Pc) -> String {
    let source = Some(source(run, pc))
        .filter(|source| !source.is_empty())
        .map(|source| format!(" ({source})"));
    format!(
        "{} at {}{}",
        instruction(run, pc),
        text::address(pc, run.entry),
        source.unwrap_or_default()
    )
}

/// Latency and idle cycles.
pub(crate) fn total_cycles(sums: &Sums) -> i64 {
    sums.latency.saturating_add(sums.idle)
}

/// What follows a branch's target in a listing.
pub(crate) fn taken_note(branch: &FlowNode) -> String {
    format!(", {} taken", percent(share(branch.taken, branch.executions)))
}

/// Its first and last address.
pub(crate) fn loop_ends(run: &Run<'_>, found: &Loop) -> [String; 2] {
    [0, found.body.len() - 1].map(|index| text::address(found.body[index], run.entry))
}

pub(crate) fn loop_range(run: &Run<'_>, found: &Loop) -> String {
    loop_ends(run, found).join(" to ")
}

pub(crate) fn iterations_per_wave(found: &Loop) -> f64 {
    share(found.iterations, found.waves)
}

pub(crate) fn loop_json(found: &Loop, total: i64) -> Value {
    json!({
        "code_object": found.head.code_object, "head": found.head.address, "first": found.body[0].address,
        "last": found.body[found.body.len() - 1].address, "depth": found.depth, "instructions": found.body.len(),
        "waves": found.waves, "entries": found.entries, "iterations": found.iterations,
        "iterations_per_wave": iterations_per_wave(found), "iteration_cycles": distribution_json(&found.period),
        "total_cycles": found.cycles, "self_cycles": found.self_cycles, "share": share(found.cycles, total),
        "prologue_share": share(found.prologue_cycles, total), "epilogue_share": share(found.epilogue_cycles, total),
        "matrix_instructions": found.matrix_instructions, "matrix_busy_share": found.matrix_busy(),
    })
}

/// The seats whose waves came last most often, each with its share of the meetings.
pub(crate) fn last_arrivals(barrier: &BarrierSums, most: usize) -> String {
    let mut seats = Vec::from_iter(&barrier.last_arrivals);
    seats.sort_by_key(|&(_, &count)| Reverse(count));
    let word = |(&(simd, slot), &count): (&(u8, u8), &u64)| {
        format!("SIMD {simd} slot {slot} ({})", percent(share(count, barrier.skew.count())))
    };
    Vec::from_iter(seats.into_iter().take(most).map(word)).join(", ")
}

fn limiter_label(limiter: Limiter) -> &'static str {
    match limiter {
        Limiter::Vgprs => "VGPRs",
        Limiter::Sgprs => "SGPRs",
        Limiter::Lds => "LDS",
        _ => "wave slots",
    }
}

pub(crate) fn placed_share(overview: &Overview) -> f64 {
    let [placed, unplaced]: [u64; 2] = [
        overview.profile.instructions.values().map(|sums| sums.hits).sum(),
        overview.profile.unplaced.values().map(|sums| sums.hits).sum(),
    ];
    share(placed, placed + unplaced)
}

fn trace_health(run: &Run<'_>, overview: &Overview) -> String {
    let worst = run
        .diagnostics
        .iter()
        .filter(|(_, found)| found.severity() > Severity::Note)
        .min_by_key(|(_, found)| Reverse(found.severity()));
    let placed = format!("{} of instructions placed", percent(placed_share(overview)));
    if let Some(found) = run.contradictions().first().filter(|_| worst.is_none()) {
        return format!("{placed}; {found}");
    }
    match worst {
        Some((trace, found)) => {
            format!("{placed}; {}; see `att check`", shorten(&health::describe(found, trace), 100))
        }
        None if overview.profile.waves == 0 => "no instruction was traced".to_owned(),
        None if overview.profile.instructions.is_empty() => format!("{placed}; see `att check`"),
        None => format!("sound, {placed}"),
    }
}

fn resources(overview: &Overview) -> String {
    let used = &overview.resources;
    let parts = [
        used.vgprs.map(|count| match used.allocated_vgprs {
            Some(allocated) if allocated != count => {
                format!("{count} VGPRs ({allocated} allocated)")
            }
            _ => format!("{count} VGPRs"),
        }),
        used.agprs.filter(|&count| count > 0).map(|count| format!("of which {count} AGPRs")),
        used.sgprs.map(|count| format!("{count} SGPRs")),
        used.lds_bytes.map(|bytes| format!("{} bytes of LDS", grouped(bytes))),
        used.scratch_bytes
            .filter(|&bytes| bytes > 0)
            .map(|bytes| format!("{} bytes of scratch", grouped(bytes))),
        used.workgroup_size.map(|size| format!("workgroups of {size}")),
    ];
    match Vec::from_iter(parts.into_iter().flatten()).join(", ") {
        known if known.is_empty() => {
            "unknown: no kernel descriptor and no dispatch record".to_owned()
        }
        known if used.is_described => known,
        known => format!("{known} (from the dispatch record: no kernel descriptor)"),
    }
}

fn occupancy(overview: &Overview) -> String {
    let possible = match overview.resources.possible {
        Some((waves, _)) => {
            let limiters =
                overview.resources.limiters.iter().map(|&limiter| limiter_label(limiter));
            format!("{waves} possible, limited by {}", Vec::from_iter(limiters).join(" and "))
        }
        None => "what is possible is unknown".to_owned(),
    };
    let achieved = &overview.residency;
    format!(
        "{} waves per SIMD, at most {}; {possible}",
        decimal(achieved.mean_per_simd),
        achieved.peak_per_simd
    )
}

fn mix(overview: &Overview) -> String {
    let (mut units, total) = (Vec::from_iter(&overview.mix), overview.mix.values().sum::<u64>());
    units.sort_by_key(|&(_, &count)| Reverse(count));
    let word = |(&unit, &count): (&Unit, &u64)| {
        format!("{} {}", unit_name(unit).replace('_', " "), percent(share(count, total)))
    };
    let words = Vec::from_iter(
        units.into_iter().filter(|&(_, &count)| share(count, total) >= 0.01).map(word),
    );
    if words.is_empty() {
        "unknown: no instruction was placed".to_owned()
    } else {
        words.join(", ")
    }
}

fn hottest_loop(run: &Run<'_>, overview: &Overview) -> String {
    let Some(found) = overview.flow.hottest_loop() else {
        return if overview.flow.nodes.is_empty() {
            "unknown: no instruction was placed"
        } else {
            "none"
        }
        .to_owned();
    };
    format!(
        "{}, {} of wave time: {} iterations per wave, {} cycles each",
        loop_range(run, found),
        percent(share(found.cycles, overview.flow.cycles)),
        decimal(iterations_per_wave(found)),
        decimal(found.period.mean())
    )
}

/// The labelled lines at the top of a summary.
pub(crate) fn facts(run: &Run<'_>, overview: &Overview) -> Vec<(&'static str, String)> {
    let chip = overview
        .resources
        .target
        .map_or(format!("{} (chip unknown)", overview.generation.name()), |target| {
            target.name().to_owned()
        });
    let (waves, lifetimes) = (&overview.waves, &overview.waves.lifetimes);
    let mut facts = vec![
        ("GPU", format!("{chip}, {}", counted(run.traces.len() as u64, "shader engine"))),
        ("trace", trace_health(run, overview)),
        (
            "waves",
            format!(
                "{} traced of {} launched, over {} cycles",
                grouped(waves.waves),
                grouped(overview.residency.waves.max(waves.waves)),
                grouped(overview.residency.span_cycles)
            ),
        ),
        (
            "lifetime",
            match lifetimes.count() {
                0 => "unknown: no traced wave ran from launch to end".to_owned(),
                _ => format!(
                    "{}, from {} to {} cycles",
                    spread(lifetimes),
                    quantile(lifetimes, 0.0),
                    quantile(lifetimes, 1.0)
                ),
            },
        ),
        ("resources", resources(overview)),
        ("occupancy", occupancy(overview)),
        ("instructions", mix(overview)),
        ("hottest loop", hottest_loop(run, overview)),
    ];
    if overview.mix.contains_key(&Unit::Matrix) {
        let busy = waves
            .all_simds()
            .matrix_busy()
            .map(|busy| format!("busy {} of the time", percent(busy)));
        facts.push((
            "matrix unit",
            busy.unwrap_or("unknown: an instruction's cycle count is not documented".to_owned()),
        ));
    }
    facts
}

/// A finding's headline, and lines of evidence.
pub(crate) fn finding(
    run: &Run<'_>,
    overview: &Overview,
    finding: &Finding,
) -> (String, Vec<String>) {
    let part = percent(finding.share);
    let headline = match finding.cause {
        Cause::Outlier => format!("A slow wave holds the dispatch up for {part} of its time"),
        Cause::Occupancy => {
            format!("Too few waves are resident to cover waits, which are {part} of wave time")
        }
        Cause::MatrixBound => {
            format!("The matrix unit is the limit: it is busy {part} of the time")
        }
        Cause::Spills => format!("Register spills take {part} of wave time"),
        Cause::Time(TimeClass::Memory) => format!("Waiting on memory takes {part} of wave time"),
        Cause::Time(TimeClass::Lds) => format!("Waiting on LDS takes {part} of wave time"),
        Cause::Time(TimeClass::Barrier) => format!("Barriers take {part} of wave time"),
        Cause::Time(TimeClass::Stalled) => {
            format!("Stalls on busy units or operands take {part} of wave time")
        }
        Cause::Time(TimeClass::Idle) => {
            format!("Gaps between instructions take {part} of wave time")
        }
        Cause::Time(TimeClass::Issuing) => {
            format!("Issuing takes {part} of wave time: only fewer instructions would help")
        }
        _ => format!("Pauses and waits of unknown cause take {part} of wave time"),
    };
    let mut evidence = match finding.cause {
        Cause::Outlier => Vec::from_iter(overview.waves.longest.first().map(|wave| {
            format!(
                "{} lives {} cycles, and the median wave {}",
                seat(wave),
                grouped(wave.lifetime()),
                quantile(&overview.waves.lifetimes, 0.5)
            )
        })),
        Cause::Occupancy => vec![occupancy(overview), resources(overview)],
        Cause::Spills => vec![format!(
            "the compiler counted {}",
            counted(overview.resources.vgpr_spills.unwrap_or(0).into(), "spill")
        )],
        Cause::MatrixBound | Cause::Time(TimeClass::Issuing) => vec![mix(overview)],
        _ => Vec::new(),
    };
    evidence.extend(
        finding.pc.into_iter().flat_map(|pc| at_instruction(run, overview, finding.cause, pc)),
    );
    if evidence.is_empty() && overview.flow.nodes.is_empty() {
        evidence.push("no instruction can be named without the code object".to_owned());
    }
    (headline, evidence)
}

fn at_instruction(run: &Run<'_>, overview: &Overview, cause: Cause, pc: Pc) -> Vec<String> {
    let (report, sums) = (
        &overview.waves.waits,
        overview.profile.instructions.get(&pc).copied().unwrap_or_default(),
    );
    let all_stall: i128 =
        overview.profile.instructions.values().map(|sums| i128::from(sums.stall)).sum();
    let first = match cause {
        Cause::Outlier => return vec![format!("it loses most at {}", place(run, pc))],
        Cause::Time(TimeClass::Idle) => {
            format!("most before {}: {} cycles", place(run, pc), grouped(sums.idle))
        }
        _ if sums.stall < sums.latency / 2 => {
            format!("most at {}: {} cycles", place(run, pc), grouped(sums.latency))
        }
        _ => format!(
            "most at {}: {} cycles, {} of all stall",
            place(run, pc),
            grouped(sums.stall),
            percent(share(sums.stall, all_stall))
        ),
    };
    let wait = report
        .waits
        .get(&pc)
        .filter(|_| matches!(cause, Cause::Time(TimeClass::Memory | TimeClass::Lds)));
    let awaited = wait.and_then(|wait| Some((wait.sources.first()?, wait.sources.len() - 1))).map(
        |(source, more)| {
            let more = if more == 0 { String::new() } else { format!(" and {more} more") };
            format!(
                "for {}{more}, issued {} cycles before the wait and done within {}",
                place(run, source.pc),
                quantile(&source.distance, 0.5),
                quantile(&source.latency, 0.5)
            )
        },
    );
    let barrier = report
        .barriers
        .get(&pc)
        .filter(|barrier| cause == Cause::Time(TimeClass::Barrier) && barrier.skew.count() > 0);
    let late = barrier.map(|barrier| {
        format!(
            "waves arrive {} cycles apart; most often last is {}",
            quantile(&barrier.skew, 0.5),
            last_arrivals(barrier, 1)
        )
    });
    [first].into_iter().chain(awaited).chain(late).collect()
}

pub(crate) fn seat(wave: &att_analysis::LongWave) -> String {
    let engine = wave.engine.map(|engine| format!("SE {engine} ")).unwrap_or_default();
    format!("wave {} on {engine}SIMD {} slot {}", wave.info.id, wave.info.simd, wave.info.slot)
}
