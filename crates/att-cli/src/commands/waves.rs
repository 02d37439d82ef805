//! `att waves`

use std::io::{self, Write};

use att_query::Waves;
use att_query::reports::{DispatchWaves, LongWave, Residency};
use att_query::words::{class_label, counted, decimal, grouped, known};
use clap::Args;

use crate::args::{Analysed, Format};
use crate::outcome::Outcome;
use crate::present::present;
use crate::table::Column::{Number, Text};
use crate::table::TextTable;
use crate::text::{bars, line};

const OCCUPANCY_ROWS: usize = 16;
const BAR_CHARACTERS: usize = 40;
const SHOWN_DELAYS: usize = 2;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many outliers, of at most ten, the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Analysed,
}

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    present(&Waves::new(), &options.inputs, options.format, output, |output, answer| {
        print(output, answer, options.top)
    })
}

fn print(output: &mut dyn Write, answer: &DispatchWaves, top: usize) -> io::Result<()> {
    print_lifetimes(output, answer)?;
    let outliers = answer.longest.iter().filter(|wave| wave.is_outlier).count();
    if !answer.longest.is_empty() {
        writeln!(
            output,
            "\n  {}",
            if outliers == 0 { "no outliers; the longest is" } else { "outliers" }
        )?;
    }
    for wave in answer.longest.iter().take(outliers.max(1).min(top)) {
        print_wave(output, wave, answer)?;
    }
    print_occupancy(output, &answer.occupancy)
}

fn print_lifetimes(output: &mut dyn Write, answer: &DispatchWaves) -> io::Result<()> {
    let lifetimes = answer.lifetime_cycles;
    let waves = counted(answer.waves, "traced wave");
    writeln!(output, "  {waves}, {} whole; lifetime {lifetimes}", grouped(lifetimes.count))?;
    let counts = Vec::from_iter(answer.histogram.iter().map(|bin| bin.waves as f64));
    let mut table = TextTable::new([Number("lifetime from"), Number("waves"), Text("")]);
    for (bin, bar) in answer.histogram.iter().zip(bars(&counts, BAR_CHARACTERS)) {
        table.row([grouped(bin.from_cycles), grouped(bin.waves), bar]);
    }
    table.print(output)
}

/// Where it spent more than the mean wave.
fn print_wave(output: &mut dyn Write, wave: &LongWave, answer: &DispatchWaves) -> io::Result<()> {
    writeln!(
        output,
        "  {wave}, launched at {}: {} cycles, against a median of {}",
        grouped(wave.begin_cycles),
        grouped(wave.lifetime_cycles),
        known(answer.lifetime_cycles.median)
    )?;
    let Some((class, cycles)) = wave.excess else {
        return writeln!(output, "    it has no instruction records");
    };
    writeln!(output, "    {} cycles more than the mean: {}", grouped(cycles), class_label(class))?;
    for delay in wave.costliest.iter().take(SHOWN_DELAYS) {
        let place = delay.at.in_words(answer.info.code_object);
        line(
            output,
            &format!("    {} cycles in long delays at {place}", grouped(delay.total_cycles)),
        )?;
    }
    Ok(())
}

fn print_occupancy(output: &mut dyn Write, residency: &Residency) -> io::Result<()> {
    let Some((launched, peak)) = residency.launched_waves.zip(residency.peak_waves_per_simd) else {
        return writeln!(output, "\n  launches are not recorded, so occupancy is unknown");
    };
    writeln!(
        output,
        "\n  {} on {}; a SIMD in use held {} on average and {} at most",
        counted(launched, "wave"),
        counted(residency.simds, "SIMD"),
        decimal(residency.mean_waves_per_simd),
        peak
    )?;
    let (starts, means): (Vec<i64>, Vec<f64>) =
        residency.in_steps(OCCUPANCY_ROWS).into_iter().unzip();
    let mut table = TextTable::new([Number("from cycle"), Number("resident"), Text("")]);
    for ((start, &mean), bar) in starts.into_iter().zip(&means).zip(bars(&means, BAR_CHARACTERS)) {
        table.row([grouped(start), decimal(mean), bar]);
    }
    table.print(output)
}
