//! Running an analysis for each dispatch, in memory that follows the dispatches in flight.
//!
//! The work goes in rounds. In each, the streams of a few groups are decoded side by side until they end
//! or pause. Then the dispatches that have ended on all their engines are joined, handed over in order,
//! and forgotten.

mod clipper;
mod joined;
mod running;
mod samples;
mod sites;
mod splitter;
mod stream;

use std::collections::{BTreeSet, VecDeque};

use att_analysis::Analysis;
use att_decoder::{Pc, Trace};

use crate::Error;
use crate::health::TraceHealth;
use crate::pass::{Pass, TRACES_PER_THREAD};
use att_decoder::Group;
pub(crate) use clipper::{Clipper, Place};
pub(crate) use joined::{Joined, label};
use splitter::Part;
use stream::Stream;

/// Late dispatches are reported after the others of their group, unless more than this many are held.
const MAX_HELD_LATE: usize = 256;

/// A dispatch that has ended on all engines, and each engine's part of it.
type Ready<'a, A> = (Joined<'a>, Vec<(&'a Trace, Part<A>)>);

/// A group whose streams are being decoded.
struct Active<'a, A> {
    index: usize,
    group: &'a Group,
    streams: Vec<Stream<'a, A>>,
}

impl<'a, A: Analysis> Active<'a, A> {
    fn frontier(&self) -> u64 {
        self.streams.iter().map(|stream| stream.splitter.frontier()).min().unwrap_or(u64::MAX)
    }

    fn is_finished(&self) -> bool {
        self.streams.iter().all(|stream| stream.is_finished)
    }

    /// The positions that can be reported now, in order.
    fn due_positions(&self) -> Vec<u64> {
        let splitters = || self.streams.iter().map(|stream| &stream.splitter);
        let is_late = |position: &u64| splitters().any(|splitter| splitter.late.contains(position));
        let frontier = self.frontier();
        let closed = splitters().flat_map(|splitter| splitter.closed.range(..frontier));
        let closed: BTreeSet<u64> = closed.map(|(&position, _)| position).collect();
        let (late, mut due): (Vec<u64>, Vec<u64>) = closed.into_iter().partition(is_late);
        if self.is_finished() || late.len() > MAX_HELD_LATE {
            let is_done = |&position: &u64| splitters().all(|one| one.is_done_with(position));
            due.extend(late.into_iter().filter(is_done));
        }
        due
    }

    /// Takes out the selected dispatches that can be reported now.
    fn take_ready(&mut self, pass: &'a Pass<'a>, ready: &mut Vec<Ready<'a, A>>) {
        let due = self.due_positions();
        let has_several = self.streams.iter().any(|stream| stream.splitter.dispatches > 1);
        let is_alone = due.len() == 1 && !has_several;
        for position in due {
            let mut parts = Vec::new();
            for Stream { job, splitter, .. } in &mut self.streams {
                splitter.late.remove(&position);
                parts.extend(splitter.closed.remove(&position).map(|part| (job.trace, part)));
            }
            if parts.iter().all(|(_, part)| part.analysis.is_none()) {
                continue;
            }
            let joined = Joined {
                inspector: pass.inspector,
                group: self.group,
                order: (self.index, position),
                is_alone,
                traces: Vec::new(),
                record: None,
                entry: Pc::NULL,
                waves: 0,
                unfinished_waves: 0,
                diagnostics: Vec::new(),
                is_unread: false,
                span_microseconds: None,
                counters: Default::default(),
            };
            ready.push((joined, parts));
        }
    }
}

/// Runs an analysis made by `new` for each selected dispatch. `digest` turns its result into what is kept of
/// it, on any thread, and `take` gets that in order. Returns the health of each job.
pub(crate) fn gather<'a, A: Analysis, T: Send>(
    pass: &'a Pass<'a>,
    new: &'a (dyn Fn(&Trace) -> A + Sync),
    digest: impl Fn(Joined<'a>, A::Output) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), Error>,
) -> Result<Vec<TraceHealth>, Error> {
    let mut healths = Vec::from_iter(pass.jobs.iter().map(|_| TraceHealth::default()));
    let mut waiting = pass.groups().enumerate();
    let mut active = VecDeque::<Active<'a, A>>::new();
    let window = pass.inspector.threads * TRACES_PER_THREAD;
    loop {
        while active.iter().map(|group| group.streams.len()).sum::<usize>() < window
            && let Some((index, next)) = waiting.next()
        {
            let streams = next.jobs.iter().map(|job| Stream::new(pass, job, new)).collect();
            active.push_back(Active { index, group: next.group, streams });
        }
        if active.is_empty() {
            return Ok(healths);
        }
        decode_round(pass, &mut active);
        pass.check_cancelled()?;

        let mut ready = Vec::new();
        while let Some(first) = active.front_mut() {
            first.take_ready(pass, &mut ready);
            let Some(finished) = active.pop_front_if(|first| first.is_finished()) else { break };
            for stream in finished.streams {
                let index = stream.job.index;
                healths[index] = stream.into_health();
            }
        }
        let digests = pass.map_results(ready, |(mut joined, parts)| {
            let analysis = joined.absorb(parts)?;
            Some(digest(joined, analysis.finish()))
        });
        digests.into_iter().flatten().try_for_each(&mut take)?;
    }
}

/// Gives a turn to each stream that holds the first group up, and to each that has nothing waiting.
fn decode_round<A: Analysis>(pass: &Pass<'_>, active: &mut VecDeque<Active<'_, A>>) {
    let mut turns = Vec::new();
    for (place, group) in active.iter_mut().enumerate() {
        let frontier = group.frontier();
        for stream in group.streams.iter_mut().filter(|stream| !stream.is_finished) {
            let splitter = &stream.splitter;
            let has_turn = match place {
                0 => splitter.frontier() < frontier + stream::DISPATCHES_PER_TURN as u64,
                _ => splitter.closed.is_empty(),
            };
            if has_turn {
                turns.push(stream);
            }
        }
    }
    let threads = pass.share_threads(turns.iter().map(|stream| stream.job.trace));
    let turns = Vec::from_iter(turns.into_iter().zip(threads));
    pass.map(turns, |(stream, threads)| stream.take_turn(threads));
}
