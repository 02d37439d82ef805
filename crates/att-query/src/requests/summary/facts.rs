//! The labelled lines at the top of a summary.

use std::cmp::Reverse;

use att_decoder::Severity;

use super::DispatchSummary;
use crate::dispatch::JoinedDispatch;
use crate::health;
use att_analysis::advice::usage_words::{self, MIN_NAMED_SHARE};
use att_analysis::words::{counted, decimal, grouped, known, percent, share, shorten, unit_label};

const PROBLEM_CHARACTERS: usize = 100;

const NOT_PLACED: &str = "unknown: no instruction was placed";

pub(super) fn of(
    dispatch: &JoinedDispatch,
    summary: &DispatchSummary,
    is_chip_inferred: bool,
) -> Vec<(&'static str, String)> {
    let chip = match summary.target {
        Some(name) if is_chip_inferred => format!("{name} (by its instructions)"),
        Some(name) => name.to_owned(),
        None => format!("{} (chip unknown)", summary.generation),
    };
    let engines = counted(dispatch.traces.len() as u64, "shader engine") + " traced";
    let size = summary.gpu.as_ref().and_then(|gpu| gpu.compute_units);
    let size = size
        .map(|count| format!(" with {}", counted(count.into(), "compute unit")))
        .unwrap_or_default();
    let mut facts = vec![
        ("GPU", format!("{chip}{size}, {engines}")),
        ("trace", trace_health(dispatch, summary)),
        ("waves", waves(summary)),
        ("lifetime", lifetime(summary)),
        ("resources", resources(summary)),
        ("occupancy", occupancy(summary)),
        ("instructions", mix(summary)),
        ("hottest loop", hottest_loop(summary)),
    ];
    if let Some(launch) = summary.launch {
        let microseconds = decimal(launch.duration_nanoseconds as f64 / 1e3);
        let [grid, workgroup] = [launch.grid, launch.workgroup.map(u64::from)]
            .map(|size| size.map(grouped).join(" x "));
        let mut text =
            format!("{microseconds} us for a grid of {grid} in workgroups of {workgroup}");
        if let Some(others) = launch.others {
            let median = decimal(others.median_nanoseconds as f64 / 1e3);
            text += &format!("; median of {}: {median} us", counted(others.count, "other launch"));
        }
        facts.insert(2, ("launch", text));
    }
    if let Some(next) = summary.occupancy.next {
        let proviso = if next.fewer_lds_bytes.is_none() { ", as far as registers go" } else { "" };
        let text = format!(
            "{} would allow {} waves per SIMD{proviso}",
            next.in_words(),
            next.waves_per_simd
        );
        let place =
            facts.iter().position(|&(label, _)| label == "occupancy").map_or(0, |place| place + 1);
        facts.insert(place, ("more waves", text));
    }
    if !summary.units.is_empty() {
        facts.push(("units in use", usage_words::units_in_use(&summary.units)));
        facts.push(("stalls", usage_words::stalls(&summary.units)));
    }
    if let Some(traffic) = summary.traffic.filter(|traffic| traffic.bytes_per_cycle != Some(0.0)) {
        facts.push(("memory", usage_words::memory(&traffic)));
    }
    if !summary.counters.is_empty() {
        let each = summary
            .counters
            .iter()
            .map(|one| format!("{}: {}", shorten(&one.name, 40), grouped(one.total)));
        facts.push(("counters", Vec::from_iter(each).join(", ")));
    }
    facts
}

fn trace_health(dispatch: &JoinedDispatch, summary: &DispatchSummary) -> String {
    let serious = dispatch.diagnostics().filter(|(_, found)| found.severity() > Severity::Note);
    let placed = format!("{} of instructions placed", percent(summary.health.placed_share));
    if let Some((trace, worst)) = serious.min_by_key(|(_, found)| Reverse(found.severity())) {
        let problem = health::describe(worst, trace);
        format!("{placed}; {}; see `att check`", shorten(&problem, PROBLEM_CHARACTERS))
    } else if dispatch.seen.is_unread {
        format!("{placed}; part of it is missing or cannot be read; see `att check`")
    } else if let Some(contradiction) = dispatch.contradictions().first() {
        format!("{placed}; {contradiction}")
    } else if summary.waves_with_instructions == 0 {
        "no instruction was traced".to_owned()
    } else if summary.health.placed_share == Some(0.0) {
        format!("{placed}; see `att check`")
    } else {
        format!("sound, {placed}")
    }
}

fn waves(summary: &DispatchSummary) -> String {
    let Some(launched) = summary.launched_waves else {
        return format!("{} traced; their launches are not recorded", grouped(summary.waves));
    };
    let Some(span) = summary.span_cycles else {
        return "none ran on the traced engines".to_owned();
    };
    let real = summary.span_microseconds.map(|time| format!(" ({time:.2} us)")).unwrap_or_default();
    let mut traced = format!("{} traced", grouped(summary.waves));
    if summary.waves_with_instructions < summary.waves {
        traced +=
            &format!(" ({} with their instructions)", grouped(summary.waves_with_instructions));
    }
    format!(
        "{traced} of {} launched, over {} cycles{real}",
        grouped(launched.max(summary.waves)),
        grouped(span)
    )
}

fn lifetime(summary: &DispatchSummary) -> String {
    let spread = summary.lifetime_cycles;
    match spread.count {
        0 => "unknown: no traced wave ran from launch to end".to_owned(),
        _ => format!("{spread}, from {} to {} cycles", known(spread.min), known(spread.max)),
    }
}

fn resources(summary: &DispatchSummary) -> String {
    let used = &summary.resources;
    let above_zero = |count: Option<u32>| count.filter(|&count| count > 0);
    let parts = [
        used.vgprs.map(|count| match used.allocated_vgprs {
            Some(allocated) if allocated != count => {
                format!("{count} VGPRs ({allocated} allocated)")
            }
            _ => format!("{count} VGPRs"),
        }),
        above_zero(used.agprs).map(|count| format!("of which {count} AGPRs")),
        used.sgprs.map(|count| format!("{count} SGPRs")),
        used.lds_bytes.map(|bytes| format!("{} bytes of LDS", grouped(bytes))),
        above_zero(used.scratch_bytes).map(|bytes| format!("{} bytes of scratch", grouped(bytes))),
        used.workgroup_size.map(|size| format!("workgroups of {size}")),
    ];
    match Vec::from_iter(parts.into_iter().flatten()).join(", ") {
        known if known.is_empty() => {
            "unknown: no kernel descriptor and no dispatch record".to_owned()
        }
        known if used.from_code_object => known,
        known => format!("{known} (not from the kernel's metadata)"),
    }
}

fn occupancy(summary: &DispatchSummary) -> String {
    let occupancy = &summary.occupancy;
    let label = |limit: &&str| match *limit {
        "vgprs" => "VGPRs",
        "sgprs" => "SGPRs",
        "lds" => "LDS",
        _ => "wave slots",
    };
    let limits = Vec::from_iter(occupancy.limits.iter().map(label)).join(" and ");
    let possible = match occupancy.possible_waves_per_simd {
        Some(waves) => format!("{waves} possible, limited by {limits}"),
        None => match occupancy.possible_by_vgprs {
            Some(waves) => format!("its VGPRs allow {waves}, and the other limits are unknown"),
            None => "what is possible is unknown".to_owned(),
        },
    };
    let mean = decimal(occupancy.mean_waves_per_simd);
    match occupancy.peak_waves_per_simd {
        Some(peak) => format!("{mean} waves per SIMD, at most {peak}; {possible}"),
        None => format!("unknown without the launches; {possible}"),
    }
}

fn mix(summary: &DispatchSummary) -> String {
    let mut units = summary.executions_by_unit.clone();
    let total: u64 = units.iter().map(|(_, count)| count).sum();
    units.sort_by_key(|&(_, count)| Reverse(count));
    units.retain(|&(_, count)| share(count, total) >= MIN_NAMED_SHARE);
    if units.is_empty() {
        return NOT_PLACED.to_owned();
    }
    let word = |(unit, count): (&str, u64)| {
        format!("{} {}", unit_label(unit), percent(share(count, total)))
    };
    Vec::from_iter(units.into_iter().map(word)).join(", ")
}

fn hottest_loop(summary: &DispatchSummary) -> String {
    match &summary.hottest_loop {
        Some(found) => format!(
            "{}, {} of wave time: {} iterations per wave, {} cycles each",
            found.range(summary.info.code_object),
            percent(found.share),
            decimal(found.iterations_per_wave),
            decimal(found.iteration_cycles.mean)
        ),
        None if summary.executions_by_unit.is_empty() => NOT_PLACED.to_owned(),
        None => "none".to_owned(),
    }
}
