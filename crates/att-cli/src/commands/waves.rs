//! `att waves`

use std::io::{self, Write};

use att_analysis::{LongWave, Residency, ResidencyReport, TimeClass, WaveReport, Waves};
use clap::Args;
use serde_json::{Value, json};

use crate::args::{Format, Inputs};
use crate::describe::{self, quantile};
use crate::gather::Run;
use crate::input::Passes;
use crate::outcome::Outcome;
use crate::present::View;
use crate::text::{self, Table, counted, decimal, grouped, line, share};

const HISTOGRAM_BINS: usize = 12;
const OCCUPANCY_ROWS: usize = 16;
const BAR_WIDTH: usize = 40;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// How many outliers, of at most ten, the text shows for each dispatch
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

type Results = (WaveReport, ResidencyReport);

pub(crate) fn run(options: &Options, output: &mut dyn Write) -> Outcome {
    let input = options.inputs.open(Passes::One)?;
    let gathered = input.gather(|trace| {
        (Waves::new(trace.code().clone()).with_engine(trace.engine()), Residency::default())
    });
    gathered.present(options, options.format, output)
}

fn print_lifetimes(output: &mut dyn Write, waves: &WaveReport) -> io::Result<()> {
    let histogram = waves.lifetimes.histogram(HISTOGRAM_BINS);
    let most = histogram.iter().map(|(_, count)| *count).max().unwrap_or(0);
    writeln!(
        output,
        "  {}, {} whole; lifetime {}",
        counted(waves.waves, "traced wave"),
        grouped(waves.lifetimes.count()),
        describe::spread(&waves.lifetimes)
    )?;
    let mut table = Table::new(&["lifetime from", "waves", " "]);
    for (range, count) in histogram {
        table.row([grouped(range.start), grouped(count), text::bar(share(count, most), BAR_WIDTH)]);
    }
    table.print(output)
}

/// Where it spent more than the mean wave.
fn print_wave(
    output: &mut dyn Write,
    run: &Run<'_>,
    wave: &LongWave,
    waves: &WaveReport,
) -> io::Result<()> {
    let (lifetime, median) = (grouped(wave.lifetime()), quantile(&waves.lifetimes, 0.5));
    writeln!(
        output,
        "  {}, launched at {}: {lifetime} cycles, against a median of {median}",
        describe::seat(wave),
        grouped(wave.info.begin)
    )?;
    let Some(time) = wave.time else {
        return writeln!(output, "    it has no instruction records");
    };
    let excess =
        |class: TimeClass| time[class] - waves.waits.time[class] / waves.waits.waves.max(1) as i64;
    let class = TimeClass::ALL
        .iter()
        .copied()
        .max_by_key(|&class| excess(class))
        .unwrap_or(TimeClass::Idle);
    writeln!(
        output,
        "    {} cycles more than the mean: {}",
        grouped(excess(class)),
        describe::class_label(class)
    )?;
    for &(pc, cycles) in wave.costliest.iter().filter(|(pc, _)| !pc.is_null()).take(2) {
        line(
            output,
            &format!(
                "    {} cycles in long delays at {}",
                grouped(cycles),
                describe::place(run, pc)
            ),
        )?;
    }
    Ok(())
}

fn print_occupancy(output: &mut dyn Write, residency: &ResidencyReport) -> io::Result<()> {
    let steps = residency.over_time.len().div_ceil(OCCUPANCY_ROWS).max(1);
    let means = Vec::from_iter(
        residency.over_time.chunks(steps).map(|part| part.iter().sum::<f64>() / part.len() as f64),
    );
    let most = means.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let (simds, mean) = (counted(residency.simds, "SIMD"), decimal(residency.mean_per_simd));
    writeln!(
        output,
        "\n  {} on {simds}; a SIMD in use held {mean} on average and {} at most",
        counted(residency.waves, "wave"),
        residency.peak_per_simd
    )?;
    let mut table = Table::new(&["from cycle", "resident", " "]);
    for (row, mean) in (0..).zip(means) {
        table.row([
            grouped(row * steps as i128 * i128::from(residency.step_cycles)),
            decimal(mean),
            text::bar(mean / most, BAR_WIDTH),
        ]);
    }
    table.print(output)
}

impl View<Results> for Options {
    fn weight(&self, (waves, residency): &Results) -> i64 {
        waves.waits.time.total().max((waves.waves + residency.waves > 0).into())
    }

    fn print(
        &self,
        output: &mut dyn Write,
        run: &Run<'_>,
        (waves, residency): &Results,
    ) -> io::Result<()> {
        print_lifetimes(output, waves)?;
        let outliers = waves.longest.iter().filter(|wave| wave.is_outlier).count();
        if !waves.longest.is_empty() {
            writeln!(
                output,
                "\n  {}",
                if outliers == 0 { "no outliers; the longest is" } else { "outliers" }
            )?;
        }
        waves
            .longest
            .iter()
            .take(outliers.max(1).min(self.top))
            .try_for_each(|wave| print_wave(output, run, wave, waves))?;
        print_occupancy(output, residency)
    }

    fn json(&self, run: &Run<'_>, (waves, residency): &Results) -> Value {
        let histogram = waves.lifetimes.histogram(HISTOGRAM_BINS).into_iter();
        let histogram = histogram.map(|(range, count)| json!({ "from_cycles": range.start, "below_cycles": range.end, "waves": count }));
        let longest = waves.longest.iter().map(|wave| {
            let costliest = wave.costliest.iter().filter(|(pc, _)| !pc.is_null()).map(|&(pc, cycles)| {
                let mut object = text::instruction_json(run.trace().code(), pc);
                object["total_cycles"] = cycles.into();
                object
            });
            json!({
                "engine": wave.engine, "wave": wave.info.id, "cu": wave.info.cu, "simd": wave.info.simd, "slot": wave.info.slot,
                "begin_cycles": wave.info.begin, "lifetime_cycles": wave.lifetime(), "is_outlier": wave.is_outlier,
                "time_cycles": wave.time.as_ref().map(describe::time_json), "costliest": costliest.collect::<Value>(),
            })
        });
        json!({
            "waves": waves.waves, "lifetime_cycles": describe::distribution_json(&waves.lifetimes),
            "histogram": histogram.collect::<Value>(), "longest": longest.collect::<Value>(),
            "occupancy": {
                "launched_waves": residency.waves, "simds": residency.simds, "mean_waves_per_simd": residency.mean_per_simd,
                "peak_waves_per_simd": residency.peak_per_simd, "step_cycles": residency.step_cycles, "resident_waves": residency.over_time,
            },
        })
    }
}
