//! The classes of wave time, and what each wait waited for.

use std::collections::BTreeMap;

use att_analysis::{Overview, TimeClass};
use att_decoder::isa::{Counter, Unit};
use att_decoder::{Category, Generation, Instruction, Pc, Wave};

use crate::{Run, assert_spread};

/// What a hardware counter can hold.
const MOST_OUTSTANDING: usize = 64;

#[derive(Clone, Copy, PartialEq)]
struct Access {
    pc: Pc,
    issue: i64,
    is_lds: bool,
}

#[derive(Default)]
struct Source {
    /// Its even part of each stall.
    cycles: f64,
    latencies: Vec<i64>,
    distances: Vec<i64>,
}

#[derive(Default)]
struct Wait {
    executions: u64,
    cycles: i64,
    lds_cycles: i64,
    /// The cycles of the executions that waited for something known.
    explained_cycles: i64,
    sources: BTreeMap<Pc, Source>,
}

/// One wave's accesses by counter, and by whether they complete in order.
#[derive(Default)]
struct Outstanding(BTreeMap<(u8, bool), Vec<Access>>);

impl Outstanding {
    fn raise(&mut self, counters: &[Counter], unit: Option<Unit>, access: Access) {
        let is_ordered = unit != Some(Unit::ScalarMemory) && counters.len() == 1;
        for &counter in counters {
            let list = self.0.entry((counter as u8, is_ordered)).or_default();
            list.push(access);
            list.drain(..list.len().saturating_sub(MOST_OUTSTANDING));
        }
    }

    /// The accesses that must have completed once the counters have fallen to `limits`.
    fn complete(&mut self, limits: impl Iterator<Item = (Counter, usize)>) -> Vec<Access> {
        let mut done = Vec::new();
        for (counter, limit) in limits {
            let ordered = self.0.entry((counter as u8, true)).or_default();
            done.extend(ordered.drain(..ordered.len().saturating_sub(limit)));
            if limit == 0 {
                for access in self.0.remove(&(counter as u8, false)).unwrap_or_default() {
                    if !done.contains(&access) {
                        done.push(access);
                    }
                }
            }
        }
        done
    }
}

/// Follows one wait, and returns the class of its stall.
fn wait(
    run: &Run,
    record: &Instruction,
    outstanding: &mut Outstanding,
    sums: &mut Wait,
) -> TimeClass {
    let limits = &run.facts(record.pc).effects.waits;
    let mut done =
        outstanding.complete(limits.iter().map(|&(counter, count)| (counter, count as usize)));
    let names = |wanted: Counter| limits.iter().any(|&(counter, _)| counter == wanted);
    let age = |access: &Access| record.time + i64::from(record.stall) - access.issue;
    let reach = 256 + 16 * done.iter().filter(|access| access.is_lds).count() as i64;
    let young = Vec::from_iter(done.iter().filter(|access| age(access) <= reach));
    if !young.is_empty() && young.iter().all(|access| access.is_lds) {
        done.retain(|access| access.is_lds);
    }
    let class = if done.iter().any(|access| !access.is_lds) {
        done.retain(|access| !access.is_lds);
        TimeClass::Memory
    } else if !done.is_empty() {
        TimeClass::Lds
    } else if names(Counter::Load) || names(Counter::Store) || names(Counter::Scalar) {
        TimeClass::Memory
    } else if names(Counter::Lds) {
        TimeClass::Lds
    } else {
        TimeClass::OtherWait
    };
    let stall = i64::from(record.stall);
    sums.executions += 1;
    sums.cycles += stall;
    sums.lds_cycles += if class == TimeClass::Lds { stall } else { 0 };
    sums.explained_cycles += if done.is_empty() { 0 } else { stall };
    for access in &done {
        let source = sums.sources.entry(access.pc).or_default();
        source.cycles += stall as f64 / done.len() as f64;
        source.latencies.push(record.time + stall - access.issue);
        source.distances.push(record.time - access.issue);
    }
    class
}

/// The classes of the cycles before an instruction's issue, and of those after it.
fn classes(
    run: &Run,
    record: &Instruction,
    outstanding: &mut Outstanding,
    waits: &mut BTreeMap<Pc, Wait>,
) -> [TimeClass; 2] {
    const ORDINARY: [TimeClass; 2] = [TimeClass::Stalled, TimeClass::Issuing];
    const PAUSE: [TimeClass; 2] = [TimeClass::OtherWait, TimeClass::Issuing];
    match record.category {
        Category::Context => return [TimeClass::OtherWait; 2],
        Category::Immediate if !record.is_placed() => {
            return [TimeClass::UnknownWait, TimeClass::Issuing];
        }
        _ if !record.is_placed() => return ORDINARY,
        Category::Salu | Category::Jump | Category::Next => return ORDINARY,
        _ => {}
    }
    let facts = run.facts(record.pc);
    let effects = &facts.effects;
    if !effects.raises.is_empty() {
        let issue = record.time + i64::from(record.stall);
        let access = Access { pc: record.pc, issue, is_lds: effects.unit == Some(Unit::Lds) };
        outstanding.raise(&effects.raises, effects.unit, access);
        return ORDINARY;
    }
    if !effects.waits.is_empty() {
        return [
            wait(run, record, outstanding, waits.entry(record.pc).or_default()),
            TimeClass::Issuing,
        ];
    }
    let is_arrival = run.generation == Generation::Gfx9 && record.category == Category::Message;
    match facts.mnemonic.as_str() {
        "s_barrier" if is_arrival => ORDINARY,
        "s_barrier" | "s_barrier_wait" => [TimeClass::Barrier; 2],
        name if name.starts_with("s_endpgm") => [TimeClass::Idle; 2],
        _ if effects.unit == Some(Unit::Sequencer) => PAUSE,
        _ => ORDINARY,
    }
}

/// From its launch to its end, or to the end of its last instruction if that is later or all there is.
pub(crate) fn life(wave: &Wave) -> (i64, i64) {
    let ends = wave.instructions.iter().map(|record| record.end().max(record.time));
    let end = if wave.info.complete { wave.info.end } else { wave.info.begin };
    (wave.info.begin, ends.fold(end.max(wave.info.begin), i64::max))
}

/// Its life, without the cycles from each unplaced instruction back to the end of those before it.
pub(crate) fn placed_cycles(wave: &Wave) -> i64 {
    let (begin, end) = life(wave);
    let mut now = begin;
    let mut unplaced = 0;
    for record in &wave.instructions {
        let cycles = (record.end().max(record.time) - now).max(0);
        now += cycles;
        unplaced += if record.is_placed() { 0 } else { cycles };
    }
    if unplaced == now - begin { 0 } else { end - begin - unplaced }
}

pub(crate) fn check(run: &Run, overview: &Overview) {
    let mut time: BTreeMap<TimeClass, i64> = BTreeMap::new();
    let mut waits = BTreeMap::new();
    for wave in run.waves() {
        let mut outstanding = Outstanding::default();
        let mut now = wave.info.begin;
        let mut spend = |class: TimeClass, until: i64| {
            *time.entry(class).or_default() += (until - now).max(0);
            now = now.max(until);
        };
        for record in &wave.instructions {
            let [before, after] = classes(run, record, &mut outstanding, &mut waits);
            spend(TimeClass::Idle, record.time);
            spend(before, (record.time + i64::from(record.stall)).min(record.end()));
            spend(after, record.end());
        }
        spend(TimeClass::Idle, life(wave).1);
    }

    let report = &overview.waves.waits;
    for &class in TimeClass::ALL {
        assert_eq!(
            report.time[class],
            time.get(&class).copied().unwrap_or(0),
            "{} {class:?}",
            run.name
        );
    }
    let shares: f64 = TimeClass::ALL.iter().filter_map(|&class| report.time.share(class)).sum();
    crate::assert_near(shares, f64::from(report.time.total() > 0), &run.name);
    assert_eq!(report.placed_cycles(), run.waves().map(placed_cycles).sum::<i64>(), "{}", run.name);
    let lives = run.waves().map(life).map(|(begin, end)| end - begin);
    assert_eq!(report.time.total(), lives.sum::<i64>(), "{}", run.name);

    assert!(report.waits.keys().eq(waits.keys()), "{}", run.name);
    for (pc, found) in &report.waits {
        let what = format!("{} at {pc}", run.name);
        let expected = &waits[pc];
        assert_eq!(found.executions, expected.executions, "{what}");
        assert_eq!(
            [found.cycles, found.lds_cycles],
            [expected.cycles, expected.lds_cycles],
            "{what}"
        );
        let explained: i64 = found.sources.iter().map(|source| source.cycles).sum();
        assert_eq!(explained, expected.explained_cycles, "{what}");
        assert_eq!(found.sources.len(), expected.sources.len(), "{what}");
        let accesses: usize = expected.sources.values().map(|own| own.latencies.len()).sum();
        for source in &found.sources {
            let own = &expected.sources[&source.pc];
            // Whole cycles leave a remainder of less than one for each access.
            assert!((source.cycles as f64 - own.cycles).abs() <= accesses as f64, "{what}");
            assert_spread(&source.latency, &own.latencies, 0.032, &what);
            assert_spread(&source.distance, &own.distances, 0.032, &what);
        }
    }
}
