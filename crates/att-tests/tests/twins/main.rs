//! Every metric of `docs/metrics.md`, worked out again from whole records in the most obvious way.
//!
//! The twins share no code with `att-analysis`. They do take the facts about single instructions, such
//! as the counters that each raises, from `att-isa`.

mod barriers;
mod exposure;
mod flow;
mod instructions;
mod occupancy;
mod reports;
mod waits;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use att_analysis::{Distribution, Parts, Summary};
use att_decoder::isa::{Effects, Target};
use att_decoder::{Capture, Code, Dispatch, Generation, Pc, Records, Trace, Wave};
use att_query::Inspector;
use att_sim::{Launch, Simulation, kernels};

/// One dispatch, with the records of each engine that are its own.
struct Run {
    name: String,
    code: Code,
    generation: Generation,
    engines: Vec<Records>,
    is_hardware: bool,
    facts: RefCell<HashMap<Pc, Rc<Facts>>>,
}

/// What is known about the instruction at one place.
struct Facts {
    text: String,
    mnemonic: String,
    effects: Effects,
}

impl Run {
    /// The waves that have instruction records.
    fn waves(&self) -> impl Iterator<Item = &Wave> {
        let all = self.engines.iter().flat_map(|engine| &engine.waves);
        all.filter(|wave| !wave.instructions.is_empty())
    }

    fn record(&self) -> Option<Dispatch> {
        self.engines.iter().find_map(|engine| engine.dispatches.first().copied())
    }

    /// For how long this execution holds the matrix unit.
    fn matrix_cycles(&self, record: &att_decoder::Instruction) -> u64 {
        let effects = &self.facts(record.pc).effects;
        if self.generation == Generation::Gfx1250 && effects.unit == Some(att_isa::Unit::Matrix) {
            return record.duration as u64 - u64::from(record.stall);
        }
        effects.matrix_cycles.unwrap_or(0).into()
    }

    fn facts(&self, pc: Pc) -> Rc<Facts> {
        let look_up = || {
            let (text, _) = self.code.text(pc).unwrap_or_default();
            let chip = match self.generation {
                Generation::Gfx9 => "gfx950",
                Generation::Gfx10 => "gfx1030",
                Generation::Gfx11 => "gfx1100",
                Generation::Gfx12 => "gfx1200",
                _ => "gfx1250",
            };
            let effects = match self.code.instruction(pc) {
                Some(instruction) => instruction.effects(),
                None => Effects::of_text(&text, Target::from_name(chip).unwrap()),
            };
            let mnemonic = text.split(' ').next().unwrap().to_owned();
            Rc::new(Facts { text, mnemonic, effects })
        };
        self.facts.borrow_mut().entry(pc).or_insert_with(look_up).clone()
    }
}

/// Count, mean and extremes must be exact, and the median and 95th percentile within `tolerance`.
#[track_caller]
fn assert_spread(found: &Distribution, values: &[i64], tolerance: f64, what: &str) {
    let mut values: Vec<u64> = values.iter().map(|&value| value.max(0) as u64).collect();
    values.sort_unstable();
    assert_eq!(found.count(), values.len() as u64, "{what}");
    assert_eq!(found.quantile(0.0), values.first().copied(), "{what}");
    assert_eq!(found.quantile(1.0), values.last().copied(), "{what}");
    if values.is_empty() {
        return;
    }
    assert_near(
        found.mean().unwrap(),
        values.iter().sum::<u64>() as f64 / values.len() as f64,
        what,
    );
    for share in [0.5, 0.95] {
        let exact = values[(share * values.len() as f64).ceil() as usize - 1];
        let error = found.quantile(share).unwrap().abs_diff(exact);
        assert!(error as f64 <= tolerance * exact as f64, "{what}: {share} is off by {error}");
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, what: &str) {
    assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{what}: {found} for {expected}");
}

/// How many cycles lie in at least one of `spans`.
fn covered(mut spans: Vec<(i64, i64)>) -> i64 {
    spans.sort_unstable();
    let mut reached = i64::MIN;
    let mut cycles = 0;
    for (begin, end) in spans {
        cycles += (end - begin.max(reached)).max(0);
        reached = reached.max(end);
    }
    cycles
}

/// On gfx10 a wait lasts until the next instruction.
fn lengthen_waits(trace: &Trace, records: &mut Records) {
    for wave in records.waves.iter_mut().filter(|_| trace.generation() == Some(Generation::Gfx10)) {
        for index in 1..wave.instructions.len() {
            let next = wave.instructions[index].time;
            let record = &mut wave.instructions[index - 1];
            let is_wait = match trace.code().text(record.pc).filter(|_| record.is_placed()) {
                Some((text, _)) => text.starts_with("s_waitcnt") && !text.contains("depctr"),
                None => true,
            };
            let gap = next - record.end();
            if is_wait && record.category == att_decoder::Category::Immediate && gap > 0 {
                record.duration += gap as i32;
                record.stall += gap as u32;
            }
        }
    }
}

fn of_dispatch(all: &Records, index: Option<u32>) -> Records {
    let mut own = Records::default();
    own.stream = all.stream;
    own.other_simd.clone_from(&all.other_simd);
    own.dispatches.extend(all.dispatches.iter().filter(|record| Some(record.index) == index));
    own.waves.extend(all.waves.iter().filter(|wave| wave.info.dispatch == index).cloned());
    own.occupancy.extend(all.occupancy.iter().filter(|record| record.dispatch == index));
    own
}

/// Has the product's driver measure each dispatch, and holds that against the twins. Returns how many
/// instruction records there were.
fn check(name: &str, inspector: &Inspector, is_hardware: bool) -> usize {
    let whole = |trace: &Trace| {
        let mut records = Records::default();
        let _ = trace.decode(&mut records);
        lengthen_waits(trace, &mut records);
        (trace.name().to_owned(), records)
    };
    let wholes: HashMap<String, Records> = inspector.capture().traces().iter().map(whole).collect();
    let new = |trace: &Trace| {
        Summary::of_parts(trace.code().clone(), Parts::ALL).with_engine(trace.engine())
    };
    let mut records = 0;
    let checked = inspector.analyse(new, |dispatch, overview| {
        let info = dispatch.info();
        let index = info.position.checked_sub(1).map(|index| index as u32);
        let run = Run {
            name: format!("{name} {}", info.dispatch),
            code: dispatch.code().clone(),
            generation: dispatch.traces().find_map(Trace::generation).unwrap(),
            engines: dispatch
                .traces()
                .map(|trace| of_dispatch(&wholes[trace.name()], index))
                .collect(),
            is_hardware,
            facts: RefCell::default(),
        };
        instructions::check(&run, &overview);
        exposure::check(&run, &overview.exposure);
        waits::check(&run, &overview);
        barriers::check(&run, &overview);
        flow::check(&run, &overview);
        occupancy::check(&run, &overview);
        records += run.waves().map(|wave| wave.instructions.len()).sum::<usize>();
    });
    checked.unwrap();
    let all = wholes.values().flat_map(|whole| &whole.waves).map(|wave| wave.instructions.len());
    assert_eq!(records, all.sum::<usize>(), "{name}: the driver left some out");
    records
}

#[test]
fn simulated_kernels() {
    let nested = "s_nop 0\nouter:\nv_add_f32 v0, v1, v2\ninner:\nglobal_load_dword v0, v1, off
        ds_read_b32 v3, v4\ns_waitcnt vmcnt(1)\ns_cbranch_scc1 inner\ns_barrier
        v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]\ns_cbranch_scc1 outer\ns_endpgm";
    for &generation in Generation::ALL {
        let product = Launch::of(kernels::tiled_product(0x100, generation));
        let launches = [
            // Waves this long come in several pieces.
            Launch { trips: 300, waves: 12, ..product.clone() },
            Launch { waves: 48, slow_waves: Some((48, 30)), waves_per_group: 1, ..product.clone() },
            Launch { lds_bytes: 64 << 10, resident: 4, load_latency: 3000, ..product },
            Launch { waves: 40, ..Launch::of(kernels::portable(0x2000, nested, generation)) },
        ];
        let simulation = Simulation::new(generation, launches);
        let mut capture = Capture::new();
        capture.add_bytes("simulated", simulation.run().0).unwrap();
        *capture.traces_mut()[0].code_mut() = simulation.code();
        assert!(check(generation.name(), &Inspector::from(capture), false) > 100_000);
    }
}

#[test]
fn the_sample() {
    let capture =
        Capture::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm")).unwrap();
    assert!(check("sample", &Inspector::from(capture), false) > 1000);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn every_trace_of_the_corpus() {
    let mut records = 0;
    for case in att_tests::cases() {
        let is_hardware = case.folder.parent().unwrap().ends_with("hardware");
        records += check(&case.folder.display().to_string(), &case.inspector(), is_hardware);
    }
    assert!(records > 1_000_000);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn every_optimisation_step() {
    for folder in att_tests::steps() {
        let capture = Capture::open(&folder).unwrap();
        assert!(check(&folder.display().to_string(), &Inspector::from(capture), true) > 10_000);
    }
}
