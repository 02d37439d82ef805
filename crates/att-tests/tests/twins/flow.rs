//! Executions, branches, the mix of instructions, basic blocks and loops.

use std::collections::{BTreeMap, BTreeSet};

use att_analysis::{Loop, Overview};
use att_decoder::isa::Unit;
use att_decoder::{Category, Pc, Wave};

use crate::{Run, assert_near, assert_spread, covered};

/// One execution.
struct Step {
    pc: Pc,
    /// The instruction before it in the same function. For the one after a call, that is the call.
    from: Pc,
    /// The calls that have not returned.
    callers: Vec<Pc>,
    time: i64,
    /// Until the next step.
    cycles: i64,
    is_taken: bool,
    matrix_cycles: u64,
}

struct Path<'a> {
    engine: usize,
    wave: &'a Wave,
    steps: Vec<Step>,
}

fn steps(run: &Run, wave: &Wave) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut callers: Vec<Pc> = Vec::new();
    for record in wave.instructions.iter().filter(|record| record.category != Category::Context) {
        let mut from = Pc::NULL;
        if let Some(last) = steps.last_mut() {
            let mnemonic = &run.facts(last.pc).mnemonic;
            if last.pc == record.pc && mnemonic == "s_barrier" {
                continue;
            }
            last.cycles = record.time - last.time;
            from = last.pc;
            if mnemonic.starts_with("s_swap") || mnemonic.starts_with("s_call") {
                callers.push(last.pc);
                from = Pc::NULL;
            } else if mnemonic.starts_with("s_set") && callers.last() == Some(&record.pc.offset(-4))
            {
                from = callers.pop().unwrap();
            }
        }
        steps.push(Step {
            matrix_cycles: run.matrix_cycles(record),
            pc: record.pc,
            from,
            callers: callers.clone(),
            time: record.time,
            cycles: (wave.info.end - record.time).max(0),
            is_taken: record.category == Category::Jump,
        });
    }
    steps
}

type Edges = BTreeSet<(Pc, Pc)>;

/// All that can be reached from `start` over at least one edge.
fn reach(edges: &Edges, start: Pc) -> BTreeSet<Pc> {
    let mut reached = BTreeSet::new();
    let mut open = vec![start];
    while let Some(pc) = open.pop() {
        for &(_, to) in edges.range((pc, Pc::NULL)..).take_while(|&&(from, _)| from == pc) {
            if reached.insert(to) {
                open.push(to);
            }
        }
    }
    reached
}

/// Whatever the head leads to and that leads back to it, without going round the loop outside.
fn body(edges: &Edges, head: Pc, outer: Option<&Loop>) -> Vec<Pc> {
    let mut edges = edges.clone();
    if let Some(outer) = outer {
        let is_inside = |pc: &Pc| outer.body.binary_search(pc).is_ok();
        edges.retain(|(from, to)| is_inside(from) && is_inside(to) && *to != outer.head);
    }
    let reversed = edges.iter().map(|&(from, to)| (to, from)).collect();
    reach(&edges, head).intersection(&reach(&reversed, head)).copied().collect()
}

fn check_loop(run: &Run, paths: &[Path<'_>], found: &Loop) {
    let what = format!("{}: the loop at {}", run.name, found.head);
    let is_inside = |pc: &Pc| found.body.binary_search(pc).is_ok();
    let mut waves = 0;
    let mut entries = 0;
    let mut iterations = 0;
    let mut periods = Vec::new();
    let mut inside = 0;
    let mut before = 0;
    let mut lifetimes = 0;
    let mut rounds: BTreeMap<(usize, u8), Vec<(i64, i64)>> = BTreeMap::new();
    let mut round_matrix_cycles = 0;
    for Path { engine, wave, steps } in paths {
        let mut last_head = None;
        for (index, step) in steps.iter().enumerate() {
            entries += u64::from(is_inside(&step.pc) && !is_inside(&step.from));
            if is_inside(&step.pc) || step.callers.iter().any(is_inside) {
                inside += step.cycles;
            }
            if step.pc != found.head {
                continue;
            }
            iterations += 1;
            match last_head.replace(index) {
                None => {
                    waves += 1;
                    let launch =
                        if steps[0].pc.is_null() { 0 } else { steps[0].time - wave.info.begin };
                    let placed = |steps: &[Step]| {
                        steps
                            .iter()
                            .filter(|step| !step.pc.is_null())
                            .map(|step| step.cycles)
                            .sum::<i64>()
                    };
                    before += launch + placed(&steps[..index]);
                    lifetimes += launch + placed(steps);
                }
                Some(last) if is_inside(&step.from) => {
                    periods.push(step.time - steps[last].time);
                    rounds
                        .entry((*engine, wave.info.simd))
                        .or_default()
                        .push((steps[last].time, step.time));
                    round_matrix_cycles +=
                        steps[last..index].iter().map(|step| step.matrix_cycles).sum::<u64>();
                }
                Some(_) => {}
            }
        }
    }
    assert_eq!(
        [found.waves, found.entries, found.iterations],
        [waves, entries, iterations],
        "{what}"
    );
    let steps = paths.iter().flat_map(|path| &path.steps);
    let has_one_door = steps
        .filter(|step| is_inside(&step.pc) && !is_inside(&step.from))
        .all(|step| step.pc == found.head);
    // In a loop that is entered at several places, only some of the iterations may be timed.
    let is_timed = has_one_door || found.period.count() == periods.len() as u64;
    if is_timed {
        assert_spread(&found.period, &periods, 0.004, &what);
    }
    assert!(is_timed || !run.is_hardware && found.period.count() < periods.len() as u64, "{what}");
    assert_eq!([found.cycles, found.prologue_cycles], [inside, before], "{what}");
    assert_eq!(found.epilogue_cycles, (lifetimes - before - inside).max(0), "{what}");
    assert!((0..=found.cycles).contains(&found.self_cycles), "{what}");

    let is_matrix = |pc: &&Pc| run.facts(**pc).effects.unit == Some(Unit::Matrix);
    assert_eq!(
        found.matrix_instructions,
        found.body.iter().filter(is_matrix).count() as u64,
        "{what}"
    );
    let simd_cycles: i64 = rounds.into_values().map(covered).sum();
    match found.matrix_busy() {
        Some(busy) if !is_timed => assert!((0.0..=1.0).contains(&busy), "{what}"),
        Some(busy) => {
            assert_near(busy, (round_matrix_cycles as f64 / simd_cycles as f64).min(1.0), &what)
        }
        None => assert!(!run.is_hardware || found.matrix_instructions == 0, "{what}"),
    }
}

/// A wave that has begun a block goes on through it.
fn check_blocks(run: &Run, paths: &[Path<'_>], overview: &Overview) {
    let starts = overview.flow.block_starts();
    let nodes = &overview.flow.nodes;
    for step in paths.iter().flat_map(|path| &path.steps) {
        if !step.pc.is_null() && !starts.contains(&step.pc) {
            let (&before, node) = nodes.range(..step.pc).next_back().unwrap();
            assert_eq!(
                (step.from, nodes[&step.pc].executions),
                (before, node.executions),
                "{}",
                run.name
            );
        }
    }
}

pub(crate) fn check(run: &Run, overview: &Overview) {
    let mut paths = Vec::new();
    for (engine, records) in run.engines.iter().enumerate() {
        paths.extend(records.waves.iter().map(|wave| Path {
            engine,
            wave,
            steps: steps(run, wave),
        }));
    }
    let mut nodes: BTreeMap<Pc, [i64; 3]> = BTreeMap::new();
    let mut mix: BTreeMap<Unit, u64> = BTreeMap::new();
    let mut edges = Edges::new();
    for step in paths.iter().flat_map(|path| &path.steps).filter(|step| !step.pc.is_null()) {
        let [executions, taken, cycles] = nodes.entry(step.pc).or_default();
        *executions += 1;
        *taken += i64::from(step.is_taken);
        *cycles += step.cycles;
        if let Some(unit) = run.facts(step.pc).effects.unit {
            *mix.entry(unit).or_default() += 1;
        }
        if !step.from.is_null() {
            edges.insert((step.from, step.pc));
        }
    }
    let flow = &overview.flow;
    assert_eq!(flow.nodes.len(), nodes.len(), "{}", run.name);
    for (pc, node) in &flow.nodes {
        assert_eq!(
            [node.executions as i64, node.taken as i64, node.cycles],
            nodes[pc],
            "{} at {pc}",
            run.name
        );
    }
    assert_eq!(overview.mix, mix, "{}", run.name);
    check_blocks(run, &paths, overview);

    for (index, found) in flow.loops.iter().enumerate() {
        let outer = flow.loops[..index].iter().rfind(|outer| outer.depth < found.depth);
        assert_eq!(found.body, body(&edges, found.head, outer), "{}", run.name);
        assert!(found.cycles <= outer.map_or(flow.cycles, |outer| outer.cycles), "{}", run.name);
        check_loop(run, &paths, found);
    }
    // No cycle is left out: each has an edge that goes backward.
    for &(from, to) in edges.iter().filter(|(from, to)| to <= from) {
        let is_listed =
            flow.loops.iter().any(|found| found.body.contains(&from) && found.body.contains(&to));
        assert_eq!(is_listed, reach(&edges, to).contains(&from), "{} at {from}", run.name);
    }
}
