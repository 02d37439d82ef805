//! What an iteration is made of, and hotspots by phase, address and function.

use att_decoder::Generation;
use att_query::reports::{IterationFigures, IterationPart, Subject};
use att_query::{Grouping, Hotspots, Inputs, Loops, Ranking};

use crate::{BARRIER, DRAIN, LOAD, MATRIX, looped, matrix_work, open, simulation};

const OWN_WORK: &str = "v_add_f32 v43, v43, v20\n";

fn attention() -> att_sim::Simulation {
    let mask = "v_cmp_lt_f32 vcc, v43, v2\ns_nop 1\nv_cndmask_b32 v43, v43, v3, vcc\n";
    let body = [
        LOAD,
        LOAD,
        DRAIN,
        BARRIER,
        &matrix_work(320),
        &OWN_WORK.repeat(30),
        mask,
        &matrix_work(160),
    ];
    simulation(Generation::Gfx9, &looped(&body.concat()))
}

fn iteration(kernel: &att_sim::Simulation) -> (IterationFigures, f64) {
    let found = open(kernel).ask(&Loops::new()).unwrap().dispatches.remove(0).loops.remove(0);
    (found.iteration.unwrap(), found.iteration_cycles.mean.unwrap())
}

#[test]
fn phases_and_opcodes_each_add_up_to_an_iteration() {
    let (figures, cycles) = iteration(&attention());
    let phases = Vec::from_iter(
        figures.phases.iter().map(|phase| (&*phase.part.name, phase.part.executions)),
    );
    assert_eq!(
        phases,
        [("memory", 3.0), ("barrier", 1.0), ("matrix", 20.0), ("vector", 33.0), ("matrix", 11.0)]
    );

    let count = |parts: &[IterationPart], name: &str| {
        parts.iter().find(|part| part.name == name).unwrap().executions
    };
    assert_eq!(count(&figures.opcodes, "v_add_f32"), 30.0);
    assert_eq!(count(&figures.opcodes, "s_nop after v_cmp_lt_f32"), 1.0);
    assert_eq!(count(&figures.purposes, "other_arithmetic"), 32.0);
    assert_eq!(count(&figures.purposes, "hazards"), 1.0);
    let by_phase: f64 = figures.phases.iter().map(|phase| phase.part.cycles).sum();
    let by_opcode: f64 = figures.opcodes.iter().map(|part| part.cycles).sum();
    for sum in [by_phase, by_opcode] {
        assert!((sum / cycles - 1.0).abs() < 0.02, "{sum} of {cycles}");
    }
}

#[test]
fn vector_work_between_matrix_instructions_runs_beside_them() {
    let beside = |body: String| {
        let kernel = crate::with(simulation(Generation::Gfx9, &looped(&body)), |launch| {
            launch.has_own_matrix_unit = true
        });
        iteration(&kernel).0.vector_beside_matrix_share
    };
    // A matrix instruction issues in 4 of its 16 cycles, which leaves room for three others.
    assert_eq!(beside(format!("{MATRIX}{}", OWN_WORK.repeat(3)).repeat(8)), Some(1.0));
    assert_eq!(beside(format!("{MATRIX}{}", OWN_WORK.repeat(12)).repeat(8)), Some(0.25));
    assert_eq!(beside(OWN_WORK.repeat(8)), None);
}

#[test]
fn a_range_of_addresses_has_the_totals_of_its_instructions_and_of_its_phase() {
    let inspector = open(&attention());
    let ask = |request: Hotspots| {
        inspector.ask(&request.sort(Ranking::Total)).unwrap().dispatches.remove(0)
    };
    let phases = ask(Hotspots::new().by(Grouping::Phase)).hotspots;
    assert!((phases.iter().map(|phase| phase.share).sum::<f64>() - 1.0).abs() < 1e-9);
    for phase in phases {
        let Subject::Phase { first, .. } = &phase.subject else { panic!("{phase:?}") };
        let chosen = ask(Hotspots::new().addresses(first.address..=phase.last_address));
        assert_eq!(chosen.hotspots.len(), phase.instructions);
        assert_eq!(
            chosen.hotspots.iter().map(|spot| spot.total_cycles).sum::<i64>(),
            phase.total_cycles
        );
        assert_eq!(
            (chosen.ranges[0].total_cycles, chosen.ranges[0].share),
            (phase.total_cycles, phase.share)
        );
    }
}

#[test]
fn inlined_code_counts_for_its_callers_too() {
    let inspector = Inputs::new()
        .path(concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/gemm"))
        .open()
        .unwrap();
    let ask = |by: Grouping| {
        inspector.ask(&Hotspots::new().by(by)).unwrap().dispatches.remove(0).hotspots
    };
    let instructions = ask(Grouping::Instruction);
    let cycles_where = |is_meant: &dyn Fn(&att_query::reports::SourceLine) -> bool| {
        let own = instructions.iter().filter(|spot| matches!(&spot.subject, Subject::Instruction(at) if at.source.iter().any(is_meant)));
        own.map(|spot| spot.total_cycles).sum::<i64>()
    };

    let functions = ask(Grouping::Function);
    assert!(
        functions.len() > 1
            && functions[0].share == 1.0
            && functions[0].own_cycles < functions[0].total_cycles
    );
    assert_eq!(
        functions.iter().map(|spot| spot.own_cycles).sum::<i64>(),
        functions[0].total_cycles
    );
    for spot in &functions[1..] {
        let Subject::Function { function, .. } = &spot.subject else { panic!("{spot:?}") };
        assert_eq!(
            spot.total_cycles,
            cycles_where(&|frame| frame.function.as_ref() == Some(function))
        );
    }
    for spot in ask(Grouping::CallSite) {
        let Subject::Line { source, .. } = &spot.subject else { panic!("{spot:?}") };
        let [line] = &source[..] else { continue };
        let is_same = |frame: &att_query::reports::SourceLine| {
            (&frame.file, frame.line, &frame.function) == (&line.file, line.line, &line.function)
        };
        assert_eq!(spot.total_cycles, cycles_where(&is_same));
    }
}
