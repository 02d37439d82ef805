//! Hidden and exposed cycles.

use std::collections::BTreeMap;

use att_analysis::Exposure;
use att_decoder::isa::Unit;
use att_decoder::{Category, Generation, Instruction, Pc, Records, Wave};

use crate::Run;

const MATRIX: usize = 0;
const VALU: usize = 1;
const MEMORY: usize = 2;
const SCALAR: usize = 3;

type Spans = Vec<(i64, i64)>;

fn pipe(run: &Run, record: &Instruction) -> Option<usize> {
    match record.category {
        _ if record.is_placed() && run.facts(record.pc).effects.unit == Some(Unit::Matrix) => {
            Some(MATRIX)
        }
        Category::Valu => Some(VALU),
        Category::Vmem | Category::Flat | Category::Lds => Some(MEMORY),
        Category::Salu | Category::Smem => Some(SCALAR),
        _ => None,
    }
}

/// When each pipe of one SIMD is busy. Work that finds its pipe busy queues up.
fn busy(run: &Run, engine: &Records, simd: u8, waves: &[&Wave]) -> [Spans; 4] {
    let mut work: [Vec<(i64, i64)>; 4] = Default::default();
    if engine.stream.unwrap().traced_simd == Some(simd) {
        work[MEMORY]
            .extend(engine.other_simd.iter().map(|other| (other.time, other.cycles.into())));
    }
    for record in waves.iter().flat_map(|wave| &wave.instructions) {
        let Some(pipe) = pipe(run, record) else { continue };
        let issue = record.time + i64::from(record.stall);
        let mut cycles = (record.end() - issue).max(0);
        if pipe == MATRIX {
            work[VALU].push((issue, cycles * 3 / 4));
            if run.generation < Generation::Gfx12 {
                cycles = cycles.max(run.facts(record.pc).effects.matrix_cycles.unwrap_or(0).into());
            }
        }
        work[pipe].push((issue, cycles));
    }
    work.map(|mut work| {
        work.sort_unstable();
        let mut free = i64::MIN;
        let queue = |(start, cycles): (i64, i64)| {
            let begin = free.max(start);
            free = begin + cycles;
            (begin, free)
        };
        work.into_iter().map(queue).collect()
    })
}

/// When any of `pipes` is busy, as spans in order that do not overlap.
fn any_of(busy: &[Spans; 4], pipes: &[usize]) -> Spans {
    let mut all: Spans = pipes.iter().flat_map(|&pipe| busy[pipe].clone()).collect();
    all.sort_unstable();
    let mut joined: Spans = Vec::new();
    for (begin, end) in all {
        match joined.last_mut() {
            Some((_, last_end)) if begin <= *last_end => *last_end = end.max(*last_end),
            _ => joined.push((begin, end)),
        }
    }
    joined
}

fn overlap(spans: &Spans, from: i64, to: i64) -> i64 {
    let later = &spans[spans.partition_point(|&(_, end)| end <= from)..];
    let within = later.iter().take_while(|&&(begin, _)| begin < to);
    within.map(|&(begin, end)| end.min(to) - begin.max(from)).sum()
}

pub(crate) fn check(run: &Run, found: &BTreeMap<Pc, Exposure>) {
    let mut expected: BTreeMap<Pc, (i64, i64)> = BTreeMap::new();
    for (engine, simd) in
        run.engines.iter().flat_map(|engine| (0..4).map(move |simd| (engine, simd)))
    {
        let waves: Vec<&Wave> = engine.waves.iter().filter(|wave| wave.info.simd == simd).collect();
        let busy = busy(run, engine, simd, &waves);
        let [matrix, valu, memory, scalar] =
            [MATRIX, VALU, MEMORY, SCALAR].map(|pipe| any_of(&busy, &[pipe]));
        let arithmetic = any_of(&busy, &[MATRIX, VALU]);
        let vector = any_of(&busy, &[MATRIX, VALU, MEMORY]);
        let any = any_of(&busy, &[MATRIX, VALU, MEMORY, SCALAR]);
        for wave in waves {
            let mut previous_end = wave.info.begin;
            for record in &wave.instructions {
                let start = previous_end.min(record.time);
                let issue = record.time + i64::from(record.stall);
                let end = record.end().max(issue);
                let waiting = |spans| overlap(spans, start, issue);
                let span = |spans| overlap(spans, start, end);
                let hidden = match pipe(run, record) {
                    Some(MATRIX) => waiting(&valu).max(waiting(&matrix)),
                    Some(VALU) => waiting(&valu).max(span(&matrix)),
                    Some(MEMORY) => waiting(&memory).max(span(&arithmetic)),
                    Some(_) => waiting(&scalar).max(span(&vector)),
                    None => span(&any),
                };
                assert!((0..=end - start).contains(&hidden));
                if record.is_placed() && end > start {
                    let (all_hidden, all_exposed) = expected.entry(record.pc).or_default();
                    *all_hidden += hidden;
                    *all_exposed += end - start - hidden;
                }
                previous_end = end;
            }
        }
    }
    assert_eq!(found.len(), expected.len(), "{}", run.name);
    for (pc, exposure) in found {
        assert_eq!((exposure.hidden, exposure.exposed), expected[pc], "{} at {pc}", run.name);
    }
}
