//! `att diff`

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use att_query::reports::{
    CaptureVerdict, Change, DispatchInfo, KernelChange, Location, LoopFigures, Pair,
};
use att_query::words::{
    class_label, counted, decimal, grouped, percent, shorten_apart, unit_label,
};
use att_query::{Comparison, DispatchChoice, TimeClass};
use clap::Args;

use crate::args::{Format, InputOptions, JsonLimit, WindowOptions};
use crate::input::Reading;
use crate::outcome::{Outcome, conclude};
use crate::progress;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::{line, note_rest, print_json};

const SHOWN_DISPATCHES: usize = 8;
const SHOWN_KERNELS: usize = 12;
const KERNEL_CHARACTERS: usize = 60;
const SHOWN_LOOPS: usize = 8;

const WAIT_PREFIX: &str = "s_wait";

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The capture to compare with
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The capture to judge. Several give one table
    #[arg(value_name = "B", required = true)]
    variants: Vec<PathBuf>,
    /// Exit with 1 if kernels that are slower or new cost more than this share of A's time, or if what
    /// matters cannot be compared
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, allow_negative_numbers = true)]
    fail_above: Option<f64>,
    /// Judge a pair even if its kernels differ in name and code
    #[arg(long)]
    same_work: bool,
    /// How many instructions the text shows for each kernel
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    json: JsonLimit,
    /// --code-object for A alone
    #[arg(long, value_name = "FILE[@PLACE]")]
    code_object_a: Vec<PathBuf>,
    /// --code-object for B alone
    #[arg(long, value_name = "FILE[@PLACE]")]
    code_object_b: Vec<PathBuf>,
    /// --dispatch for A alone
    #[arg(long, value_name = "N")]
    dispatch_a: Option<DispatchChoice>,
    /// --dispatch for B alone
    #[arg(long, value_name = "N")]
    dispatch_b: Option<DispatchChoice>,
    #[command(flatten)]
    both: InputOptions,
    #[command(flatten)]
    window: WindowOptions,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(percent) if percent.is_finite() => Ok(percent),
        _ => Err("not a number"),
    }
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let open = |path: &PathBuf, code_objects: &[PathBuf], dispatch: Option<DispatchChoice>| {
        let mut own = options.both.clone();
        own.code_objects.extend_from_slice(code_objects);
        own.dispatches.extend(dispatch);
        let inspector =
            own.open(std::slice::from_ref(path), &[], options.window.usage(Reading::OnePass));
        inspector.map(|inspector| options.window.narrow(inspector))
    };
    let before = open(&options.before, &options.code_object_a, options.dispatch_a)?;
    let variants =
        options.variants.iter().map(|path| open(path, &options.code_object_b, options.dispatch_b));
    let variants = variants.collect::<Outcome<Vec<_>>>()?;
    let mut comparison = before.compare_variants(&variants)?;
    if options.same_work {
        comparison = comparison.assume_same_work();
    }
    progress::clear();
    let status = conclude(comparison.health());
    match (options.format, options.json.limit) {
        (Format::Json, Some(most)) => writeln!(output, "{}", comparison.limited(most)?)?,
        (Format::Json, None) => print_json(output, &comparison)?,
        (Format::Text, _) => print(output, &comparison, options)?,
    }
    Ok(match options.fail_above {
        Some(percent) => status.max(conclude(&comparison.gate(percent))),
        None => status,
    })
}

fn print(output: &mut dyn Write, comparison: &Comparison, options: &Options) -> io::Result<()> {
    let top = options.top;
    let has_variants = options.variants.len() > 1;
    for verdict in comparison.verdicts() {
        // The conclusion of a lone pair is the verdict.
        let is_of_lone_pair = matches!(&verdict.kernels[..], [only] if only.launches_a == only.launches_b)
            && comparison.pair_count() == options.variants.len();
        if !is_of_lone_pair && !verdict.kernels.is_empty() {
            print_verdict(output, verdict, has_variants)?;
        }
    }
    let mut shown = 0;
    for pairs in comparison.by_dispatch().take(SHOWN_DISPATCHES) {
        match &pairs[..] {
            [pair] if !has_variants => print_pair(output, pair, top)?,
            _ => print_variants(output, &pairs)?,
        }
        shown += pairs.len();
    }
    let more = (comparison.pair_count() - shown) as u64;
    let unpaired = comparison.unpaired_dispatches() as u64;
    if more > 0 || unpaired > 0 {
        let more = counted(more, "more pair");
        writeln!(
            output,
            "left out: {more}, and {} without a partner",
            counted(unpaired, "dispatch")
        )?;
    }
    Ok(())
}

fn print_verdict(
    output: &mut dyn Write,
    verdict: &CaptureVerdict,
    has_variants: bool,
) -> io::Result<()> {
    let name = if has_variants { format!("{}: ", verdict.variant) } else { String::new() };
    line(output, &format!("{name}{}", verdict.message))?;
    let mut table = TextTable::new([
        Number("part of A"),
        Number("launches A"),
        Number("B"),
        Number("change"),
        Number("spread"),
        Number("of A's time"),
        Text("verdict"),
        Text("kernel"),
    ]);
    let shown = &verdict.kernels[..verdict.kernels.len().min(SHOWN_KERNELS)];
    let names = Vec::from_iter(shown.iter().map(KernelChange::name));
    let signed = |percent: Option<f64>| percent.map_or("-".to_owned(), |own| format!("{own:+.1}%"));
    for (kernel, name) in shown.iter().zip(shorten_apart(&names, KERNEL_CHARACTERS)) {
        table.row([
            bound(kernel.share),
            grouped(kernel.launches_a),
            grouped(kernel.launches_b),
            signed(kernel.change_percent),
            bound(kernel.spread_percent.map(|spread| spread / 100.0)),
            signed(kernel.effect_percent),
            kernel.kind.replace('_', " "),
            if kernel.is_of_other_grids {
                format!("{name} (grids that were not traced)")
            } else {
                name
            },
        ]);
    }
    table.print(output)?;
    if shown.iter().any(|kernel| kernel.is_benchmark) {
        writeln!(
            output,
            "  Numbers of launches that differ as in a benchmark of fixed length count as equal."
        )?;
    }
    let more = (verdict.kernels.len() - shown.len()) as u64;
    if more > 0 {
        writeln!(output, "  left out: {}; --format json has all", counted(more, "more kernel"))?;
    }
    writeln!(output)
}

fn print_judgement(output: &mut dyn Write, pair: &Pair) -> io::Result<()> {
    line(output, &format!("  {}", pair.conclusion.message))?;
    pair.warnings
        .iter()
        .try_for_each(|warning| line(output, &format!("  {}: {}", warning.kind, warning.message)))
}

fn print_pair(output: &mut dyn Write, pair: &Pair, top: usize) -> io::Result<()> {
    let titles = DispatchInfo::titles(&[&pair.a.info, &pair.b.info]);
    line(output, &format!("A  {}, {}", titles[0], counted(pair.a.waves, "traced wave")))?;
    line(output, &format!("B  {}, {}", titles[1], counted(pair.b.waves, "traced wave")))?;
    print_judgement(output, pair)?;
    writeln!(output)?;
    print_figures(output, pair)?;
    writeln!(output)?;
    print_advice(output, pair)?;
    print_instructions(output, pair, top)?;
    writeln!(output)
}

/// One table with a column for A and one for each variant.
fn print_variants(output: &mut dyn Write, pairs: &[Pair]) -> io::Result<()> {
    let names = Vec::from_iter((1..=pairs.len()).map(|number| format!("B{number}")));
    line(output, &format!("A   {}", pairs[0].a.info.title()))?;
    for (name, pair) in names.iter().zip(pairs) {
        line(output, &format!("{name}  {}, {}", pair.variant, pair.b.info.title()))?;
        print_judgement(output, pair)?;
    }
    let mut columns = vec![Text(""), Number("A")];
    columns.extend(names.iter().flat_map(|name| [Number(name), Number("change")]));
    let mut table = TextTable::new(columns);

    let mut rows: Vec<(String, Vec<Option<Change>>)> = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        for (label, change) in figures(pair) {
            let place = rows.iter().position(|(known, _)| *known == label).unwrap_or(rows.len());
            if place == rows.len() {
                rows.push((label, vec![None; pairs.len()]));
            }
            rows[place].1[index] = Some(change);
        }
    }
    for (label, changes) in rows {
        let [a, ..] = changes.iter().flatten().next().map(cells).unwrap_or_default();
        let each = changes.iter().map(|change| change.as_ref().map(cells).unwrap_or_default());
        table.row([label, a].into_iter().chain(each.flat_map(|[_, b, _, percent]| [b, percent])));
    }
    let mut rules =
        Vec::from_iter(pairs.iter().flat_map(|pair| &pair.advice).map(|item| item.rule));
    rules.sort_unstable();
    rules.dedup();
    for rule in rules {
        let bounds = |pair: &Pair| {
            pair.advice.iter().find(|item| item.rule == rule).map(|item| item.gain_bound_share)
        };
        let a = bound(pairs.iter().find_map(|pair| bounds(pair)?.a));
        let each = pairs
            .iter()
            .flat_map(|pair| [bound(bounds(pair).and_then(|change| change.b)), String::new()]);
        table.row([format!("advice: {rule}"), a].into_iter().chain(each));
    }
    writeln!(output)?;
    table.print(output)?;
    writeln!(output)
}

fn bound(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), percent)
}

fn print_advice(output: &mut dyn Write, pair: &Pair) -> io::Result<()> {
    let mut table = TextTable::new([Text("advice"), Number("bound A"), Number("B"), Text("")]);
    for item in &pair.advice {
        let Change { a, b, .. } = item.gain_bound_share;
        table.row([item.rule.to_owned(), bound(a), bound(b), item.change.to_owned()]);
    }
    table.print(output)?;
    if pair.advice.is_empty() { Ok(()) } else { writeln!(output) }
}

/// The rows that every table has.
fn figures(pair: &Pair) -> Vec<(String, Change)> {
    let mut rows = vec![
        ("median of other launches, us".to_owned(), pair.median_duration_microseconds),
        ("real duration, us".to_owned(), pair.duration_microseconds),
        ("span, us".to_owned(), pair.span_microseconds),
        ("span, cycles".to_owned(), pair.span_cycles),
        ("mean wave lifetime, cycles".to_owned(), pair.mean_lifetime_cycles),
    ];
    if pair.conclusion.basis == Some("mean_duration_microseconds") {
        rows.insert(0, ("mean of other launches, us".to_owned(), pair.mean_duration_microseconds));
    }
    let classes = TimeClass::ALL.iter().zip(&pair.time_cycles_per_wave);
    rows.extend(
        classes.map(|(&class, &(_, change))| (format!("  {}", class_label(class)), change)),
    );
    rows.push(("instructions per wave".to_owned(), pair.executions_per_wave));
    for &(unit, change) in &pair.executions_per_iteration {
        rows.push((format!("{} per iteration", unit_label(unit)), change));
    }
    rows.push(("vector registers".to_owned(), pair.vgprs));
    rows.push(("LDS per workgroup, bytes".to_owned(), pair.lds_bytes));
    rows.push(("scratch per lane, bytes".to_owned(), pair.scratch_bytes));
    rows.retain(|(_, change)| change.a.is_some() || change.b.is_some());
    rows
}

fn cells(change: &Change) -> [String; 4] {
    let [a, b] = [change.a, change.b].map(|figure| figure.map_or("-".to_owned(), decimal));
    let sign = if change.difference() > 0.0 { "+" } else { "" };
    let percent =
        change.change_percent.map(|percent| format!("{percent:+.1}%")).unwrap_or_default();
    let difference =
        change.a.and(change.b).map(|_| format!("{sign}{}", decimal(change.difference())));
    [a, b, difference.unwrap_or_default(), percent]
}

fn print_figures(output: &mut dyn Write, pair: &Pair) -> io::Result<()> {
    let mut table = TextTable::new([
        Text(""),
        Number("A"),
        Number("B"),
        Number("difference"),
        Number("change"),
    ]);
    let mut row = |label: &str, change: &Change| {
        table.row([label.to_owned()].into_iter().chain(cells(change)))
    };
    figures(pair).iter().for_each(|(label, change)| row(label, change));

    let cycles = |found: &Option<LoopFigures>| found.as_ref().map(|found| found.total_cycles);
    let range = |found: &Option<LoopFigures>, info: &DispatchInfo| {
        found.as_ref().map_or("none".to_owned(), |found| found.range(info.code_object))
    };
    let mut loops = Vec::from_iter(&pair.loops);
    loops.sort_by_key(|loops| Reverse(cycles(&loops.a).max(cycles(&loops.b))));
    for loops in loops.into_iter().take(SHOWN_LOOPS) {
        let a = range(&loops.a, &pair.a.info);
        let b = range(&loops.b, &pair.b.info);
        row(&format!("iterations of loop {a} | {b}"), &loops.iterations_per_wave);
        row("  cycles for each", &loops.iteration_cycles);
    }
    table.print(output)
}

fn print_instructions(output: &mut dyn Write, pair: &Pair, top: usize) -> io::Result<()> {
    let mut table = TextTable::new([
        Number("cycles A"),
        Number("B"),
        Number("difference"),
        Number("change"),
        Number("address A"),
        Number("B"),
        Text("instruction"),
    ]);
    let address = |at: &Option<Location>, info: &DispatchInfo| {
        at.as_ref().map_or("-".to_owned(), |at| at.short_address(info.code_object))
    };
    for row in pair.instructions.iter().take(top) {
        let text = match [&row.a, &row.b].map(|at| at.as_ref().map(Location::short_instruction)) {
            // Other registers say little, but another count makes another wait.
            [Some(a), Some(b)] if a != b && a.starts_with(WAIT_PREFIX) => format!("{a} | {b}"),
            [a, b] => b.or(a).unwrap_or_default(),
        };
        let place = [address(&row.a, &pair.a.info), address(&row.b, &pair.b.info), text];
        table.row(cells(&row.cycles_per_wave).into_iter().chain(place));
    }
    table.print(output)?;
    note_rest(output, pair.instructions.len(), top)
}
