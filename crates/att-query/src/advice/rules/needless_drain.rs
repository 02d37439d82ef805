//! A wait empties the queue of loads, although an earlier wait was content to leave some in flight.

use std::ops::RangeInclusive;

use att_analysis::measures::{Direction, LoadWait};
use att_decoder::Pc;
use att_decoder::isa::Unit;

use super::Rule;
use crate::advice::{Case, Draft, Remedy};
use crate::words::whole;

pub(super) const RULE: Rule = Rule::new("needless_drain", find);

const REMEDY: Remedy = Remedy {
    general: "Remove this wait, or make it leave the same loads in flight as the earlier one.",
    hip: "the compiler adds it if an LDS read may touch what those loads write: use separate `__shared__` arrays, and `__builtin_amdgcn_s_barrier()` in place of `__syncthreads()`.",
    triton: "the compiler adds it if it cannot tell that an LDS read and the loads in flight use different buffers: look for a read that the pipeliner did not make, such as a change of layout.",
};

/// Only so many of the costliest waits are looked into, and so many instructions around each.
const MAX_WAITS: usize = 64;
const MAX_FOLLOWED: usize = 2048;

fn find(case: &Case<'_>) -> Option<Draft> {
    let drains = |(pc, wait): (Pc, &LoadWait)| (pc, wait.drains.cycles);
    let mut suspects = case.claim(case.load_waits().map(drains)).taken;
    suspects.truncate(MAX_WAITS);
    let needless = case.load_waits().filter(|&(pc, wait)| {
        suspects.iter().any(|&(suspect, _)| suspect == pc)
            && is_needless(case, pc, wait.earlier_wait)
    });
    let needless = Vec::from_iter(needless);
    let claim = case.claim(needless.iter().copied().map(drains));
    let &(pc, wait) = needless.iter().find(|&&(pc, _)| Some(pc) == claim.place())?;
    let mean = |cycles: i64, count: f64| (cycles as f64 / count.max(1.0)).round();
    let stall = mean(wait.drains.cycles, wait.drains.executions as f64);
    let earlier = wait.earlier_wait;
    let earlier_stall = mean(case.overview.profile.sums(earlier).stall, case.executions(earlier));
    let message = format!(
        "The wait at {} leaves loads in flight and takes {} cycles. With no load between, the wait at {} \
         then empties the queue and takes {}.",
        case.address(earlier),
        whole(earlier_stall),
        case.address(pc),
        whole(stall),
    );
    let evidence = vec![
        ("wait_cycles", stall),
        ("earlier_wait_address", earlier.address as f64),
        ("earlier_wait_cycles", earlier_stall),
    ];
    Some(Draft { claim, evidence, message, remedy: REMEDY })
}

/// The executed instructions after `pc` in order of address, once round its loop if it is in one.
fn following(case: &Case<'_>, pc: Pc) -> Vec<Pc> {
    let Some(around) = case.loop_around(pc) else {
        let later = case.overview.flow.nodes.range(pc..).map(|(&pc, _)| pc);
        return later.skip(1).take(MAX_FOLLOWED).collect();
    };
    let (before, after) = around.body.split_at(around.body.partition_point(|&other| other <= pc));
    after.iter().chain(before).copied().take(MAX_FOLLOWED).collect()
}

/// Compilers also count down from wait to wait as each load's result is needed. That is no fault.
fn is_needless(case: &Case<'_>, wait: Pc, earlier: Pc) -> bool {
    let text = |pc: Pc| case.code().text(pc).unwrap_or_default().0;
    let is_load = |pc: &Pc| {
        case.unit(*pc) == Some(Unit::VectorMemory)
            && case.access(*pc).is_some_and(|access| access.direction == Direction::Load)
    };
    let loads = case.sources(wait).iter().map(|source| source.pc).filter(is_load);
    let loads = Vec::from_iter(loads.map(text));
    let (to_lds, to_registers): (Vec<_>, Vec<_>) =
        loads.iter().partition(|text| text.contains("lds"));

    // The next wait for loads would have to wait for them in its place.
    let is_load_wait =
        |pc: &Pc| case.overview.delays.sites.get(pc).is_some_and(|site| site.loads.is_some());
    let mut after = following(case, wait);
    after.truncate(
        after.iter().position(|pc| *pc == earlier || is_load_wait(pc)).unwrap_or(after.len()),
    );
    let results = Vec::from_iter(to_registers.iter().filter_map(|text| registers(text).next()));
    let reads_result = |pc: &Pc| {
        // A load only writes its first operand.
        let text = text(*pc);
        let mut read = registers(&text).skip(usize::from(is_load(pc) && !text.contains("lds")));
        read.any(|used| results.iter().any(|result| result.overlaps(&used)))
    };
    if after.iter().any(reads_result) {
        return false;
    }

    // Loads into LDS are counted down on purpose if each wait is followed by a barrier and by reads.
    let is_read = |pc: &Pc| case.unit(*pc) == Some(Unit::Lds);
    let is_barrier = |pc: &Pc| case.overview.waves.waits.barriers.contains_key(pc);
    let has_read_between =
        following(case, earlier).iter().take_while(|&&pc| pc != wait).any(is_read);
    let has_own_barrier = after.iter().take_while(|pc| !is_read(pc)).any(is_barrier);
    to_lds.is_empty() || !(has_read_between && has_own_barrier)
}

/// Vector or accumulation registers in a row.
struct Registers {
    file: char,
    numbers: RangeInclusive<u32>,
}

impl Registers {
    fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file
            && self.numbers.start() <= other.numbers.end()
            && other.numbers.start() <= self.numbers.end()
    }
}

/// Those that an instruction's operands name, as `v4`, `v4.h` or `a[0:3]`.
fn registers(text: &str) -> impl Iterator<Item = Registers> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_[:".contains(c));
    words.filter_map(|word| {
        let numbers = word.strip_prefix(['v', 'a'])?.trim_start_matches('[');
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        Some(Registers {
            file: word.chars().next()?,
            numbers: first.parse().ok()?..=last.parse().ok()?,
        })
    })
}
