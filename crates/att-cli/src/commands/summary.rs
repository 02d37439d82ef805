//! `att summary`

use std::io::{self, Write};

use att_analysis::{Overview, Summary, TimeClass};
use att_decoder::Severity;
use clap::Args;
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::describe;
use crate::gather::{Gathered, Run};
use crate::input::{Input, Passes};
use crate::outcome::Outcome;
use crate::present::View;
use crate::text::{self, Table, counted, decimal, grouped, line, percent};

const LISTED_DISPATCHES: usize = 40;
pub(super) const SHOWN_FINDINGS: usize = 4;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

pub(super) fn gather(input: &Input) -> Gathered<'_, Overview> {
    input.gather(|trace| Summary::new(trace.code().clone()).with_engine(trace.engine()))
}

/// A dispatch that was traced for occupancy alone still has a summary.
pub(super) fn weight(overview: &Overview) -> i64 {
    overview.waves.waits.time.total().max((overview.waves.waves > 0).into())
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let gathered = gather(&input);
    if options.format == Format::Text && gathered.runs.len() > 1 {
        list(output, &gathered)?;
    }
    gathered.present(options, options.format, output)
}

fn list(output: &mut dyn Write, gathered: &Gathered<'_, Overview>) -> io::Result<()> {
    let listed =
        gathered.weightiest(LISTED_DISPATCHES, |overview| weight(overview).saturating_add(1));
    let mut table = Table::new(&[
        "dispatch",
        "cycles",
        "traced waves",
        "mean lifetime",
        "first finding ",
        "kernel ",
    ]);
    for (run, overview) in &listed {
        let finding = overview
            .findings
            .first()
            .map(|first| format!("{} {}", first.cause.name(), percent(first.share)));
        let (span, waves) = (overview.residency.span_cycles, &overview.waves);
        let kernel = text::shorten(&run.kernel(), 60).into();
        table.row([
            run.label.clone(),
            grouped(span),
            grouped(waves.waves),
            decimal(waves.lifetimes.mean()),
            finding.unwrap_or_default(),
            kernel,
        ]);
    }
    let rest = if listed.len() < gathered.runs.len() {
        ", of which these have the most wave time"
    } else {
        ""
    };
    writeln!(output, "{}{rest}", counted(gathered.runs.len() as u64, "dispatch"))?;
    table.print(output)?;
    writeln!(output)
}

impl View<Overview> for Options {
    fn weight(&self, overview: &Overview) -> i64 {
        weight(overview)
    }

    fn print(&self, output: &mut dyn Write, run: &Run<'_>, overview: &Overview) -> io::Result<()> {
        for (label, fact) in describe::facts(run, overview) {
            line(output, &format!("  {label:12}  {fact}"))?;
        }
        let time = &overview.waves.waits.time;
        if time.total() > 0 {
            writeln!(output, "\n  wave time")?;
        }
        for &class in TimeClass::ALL.iter().filter(|&&class| time[class] > 0) {
            let (label, share) = (describe::class_label(class), time.share(class));
            line(
                output,
                format!("    {label:17} {:>6}  {}", percent(share), text::bar(share, 40))
                    .trim_end(),
            )?;
        }
        for (number, finding) in (1..).zip(overview.findings.iter().take(SHOWN_FINDINGS)) {
            let (headline, evidence) = describe::finding(run, overview, finding);
            writeln!(
                output,
                "{}    {number}. {headline}",
                if number == 1 { "\n  findings\n" } else { "" }
            )?;
            evidence.iter().try_for_each(|evidence| line(output, &format!("       {evidence}")))?;
        }
        Ok(())
    }

    fn json(&self, run: &Run<'_>, overview: &Overview) -> Value {
        let (used, achieved, simds) =
            (&overview.resources, &overview.residency, overview.waves.all_simds());
        let findings = overview.findings.iter().map(|finding| {
            let (headline, evidence) = describe::finding(run, overview, finding);
            let at = finding.pc.map(|pc| text::instruction_json(run.trace().code(), pc));
            json!({ "cause": finding.cause.name(), "share": finding.share, "message": headline, "evidence": evidence, "at": at })
        });
        let mut problems = Vec::from_iter(
            run.diagnostics
                .iter()
                .filter(|(_, found)| found.severity() > Severity::Note)
                .map(|(_, found)| found.name()),
        );
        if !run.contradictions().is_empty() {
            problems.push("contradiction");
        }
        problems.sort_unstable();
        problems.dedup();
        json!({
                   "generation": overview.generation.name(),
                   "target": used.target.map(|target| target.name()),
                   "health": { "placed_share": describe::placed_share(overview), "unfinished_waves": run.unfinished_waves, "problems": problems },
                   "span_cycles": achieved.span_cycles,
                   "launched_waves": achieved.waves,
                   "waves": overview.waves.waves,
                   "waves_with_instructions": overview.profile.waves,
                   "lifetime_cycles": describe::distribution_json(&overview.waves.lifetimes),
                   "time_cycles": describe::time_json(&overview.waves.waits.time),
                   "executions_by_unit": overview.mix.iter().map(|(&unit, &count)| (describe::unit_name(unit), count)).collect::<Value>(),
                   "matrix_busy_share": simds.matrix_busy().filter(|_| !overview.mix.is_empty()),
                   "hottest_loop": overview.flow.hottest_loop().map(|found| describe::loop_json(found, overview.flow.cycles)),
                   "resources": {
                       "from_code_object": used.is_described, "vgprs": used.vgprs, "allocated_vgprs": used.allocated_vgprs, "agprs": used.agprs, "sgprs": used.sgprs,
                       "lds_bytes": used.lds_bytes, "scratch_bytes": used.scratch_bytes, "vgpr_spills": used.vgpr_spills,
                       "workgroup_size": used.workgroup_size,
                   },
                   "occupancy": {
                       "mean_waves_per_simd": achieved.mean_per_simd, "peak_waves_per_simd": achieved.peak_per_simd,
                       "possible_waves_per_simd": used.possible.map(|(waves, _)| waves),
                       "limited_by": used.possible.map(|(_, limiter)| limiter.name()),
        "limits": Vec::from_iter(used.limiters.iter().map(|limiter| limiter.name())),
                   },
                   "findings": findings.collect::<Value>(),
               })
    }
}
