//! A summary's findings in words.

use att_analysis::{Cause, Overview, TimeClass};
use att_decoder::Pc;

use super::{DispatchSummary, Finding, facts};
use crate::gather::Joined;
use crate::reports::{LastArrival, LongWave};
use crate::words::{counted, grouped, known, percent, share};

pub(super) fn of(
    dispatch: &Joined<'_>,
    overview: &Overview,
    summary: &DispatchSummary,
) -> Vec<Finding> {
    let describe = |finding: &att_analysis::Finding| {
        let mut evidence = general_evidence(dispatch, overview, summary, finding.cause);
        if let Some(pc) = finding.pc {
            evidence.extend(evidence_at(dispatch, overview, finding.cause, pc));
        }
        if evidence.is_empty() && overview.flow.nodes.is_empty() {
            evidence.push("no instruction can be named without the code object".to_owned());
        }
        Finding {
            cause: finding.cause.name(),
            share: finding.share,
            message: headline(finding.cause, &percent(finding.share)),
            evidence,
            at: finding.pc.map(|pc| dispatch.location(pc)),
        }
    };
    overview.findings.iter().map(describe).collect()
}

fn headline(cause: Cause, part: &str) -> String {
    match cause {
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
    }
}

fn general_evidence(
    dispatch: &Joined<'_>,
    overview: &Overview,
    summary: &DispatchSummary,
    cause: Cause,
) -> Vec<String> {
    match cause {
        Cause::Outlier => {
            let Some(longest) = overview.waves.longest.first() else { return Vec::new() };
            let wave = LongWave::of(longest, &overview.waves.waits, dispatch);
            let lifetime = grouped(wave.lifetime_cycles);
            let median = known(summary.lifetime_cycles.median);
            vec![format!("{wave} lives {lifetime} cycles, and the median wave {median}")]
        }
        Cause::Occupancy => vec![facts::occupancy(summary), facts::resources(summary)],
        Cause::Spills => {
            let spills = summary.resources.vgpr_spills.unwrap_or(0);
            vec![format!("the compiler counted {}", counted(spills.into(), "spill"))]
        }
        Cause::MatrixBound | Cause::Time(TimeClass::Issuing) => vec![facts::mix(summary)],
        _ => Vec::new(),
    }
}

fn evidence_at(dispatch: &Joined<'_>, overview: &Overview, cause: Cause, pc: Pc) -> Vec<String> {
    let sums = overview.profile.sums(pc);
    let place = dispatch.place(pc);
    let mut lines = vec![match cause {
        Cause::Outlier => format!("it loses most at {place}"),
        Cause::Time(TimeClass::Idle) => {
            format!("most before {place}: {} cycles", grouped(sums.idle))
        }
        _ if sums.stall < sums.latency / 2 => {
            format!("most at {place}: {} cycles", grouped(sums.latency))
        }
        _ => {
            let stalls = overview.profile.instructions.values().map(|sums| i128::from(sums.stall));
            let part = percent(share(sums.stall, stalls.sum::<i128>()));
            format!("most at {place}: {} cycles, {part} of all stall", grouped(sums.stall))
        }
    }];

    let report = &overview.waves.waits;
    if matches!(cause, Cause::Time(TimeClass::Memory | TimeClass::Lds))
        && let Some(wait) = report.waits.get(&pc)
        && let [source, others @ ..] = &wait.sources[..]
    {
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        lines.push(format!(
            "for {}{more}, issued {} cycles before the wait and done within {}",
            dispatch.place(source.pc),
            known(source.distance.quantile(0.5)),
            known(source.latency.quantile(0.5))
        ));
    }
    if cause == Cause::Time(TimeClass::Barrier)
        && let Some(barrier) = report.barriers.get(&pc)
        && let Some(last) = LastArrival::ranked(barrier).first()
    {
        let skew = known(barrier.skew.quantile(0.5));
        lines.push(format!("waves arrive {skew} cycles apart; most often last is {last}"));
    }
    lines
}
