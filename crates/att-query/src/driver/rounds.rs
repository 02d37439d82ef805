//! Decoding streams side by side, and joining what they have of each dispatch.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::plan::{HottestLoops, Recipe};
use super::running::Running;
use super::splitter::{EnginePart, Setting};
use super::stream::{DISPATCHES_PER_STEP, PausingStream};
use crate::cache::AnalysedDispatch;
use crate::dispatch::{JoinedDispatch, Seen};
use crate::error::Error;
use crate::health::TraceHealth;
use crate::pass::{Pass, TRACES_PER_THREAD};
use att_analysis::boxed::BoxedAnalysis;

/// Overtaken dispatches are reported after the others of their group, unless more than this many are held.
const MAX_HELD_OVERTAKEN: usize = 256;

/// Gets the dispatches of each round.
pub(super) type Take<'a> = dyn FnMut(Vec<Arc<AnalysedDispatch>>) -> Result<(), Error> + 'a;

/// A dispatch that has ended on all engines, and each engine's part of it.
type Ended = (JoinedDispatch, Vec<EnginePart>);

/// A group whose streams are being decoded.
struct ActiveGroup<'a> {
    /// Its index in the capture.
    index: usize,
    streams: Vec<PausingStream<'a>>,
}

impl ActiveGroup<'_> {
    fn first_awaited(&self) -> u64 {
        self.streams.iter().map(|stream| stream.splitter.first_awaited()).min().unwrap_or(u64::MAX)
    }

    fn is_finished(&self) -> bool {
        self.streams.iter().all(|stream| stream.is_finished)
    }

    /// The positions that can be reported now, in order.
    fn due_positions(&self) -> Vec<u64> {
        let splitters = || self.streams.iter().map(|stream| &stream.splitter);
        let is_overtaken =
            |position: &u64| splitters().any(|splitter| splitter.overtaken.contains(position));
        let first_awaited = self.first_awaited();
        let closed = splitters().flat_map(|splitter| splitter.closed.range(..first_awaited));
        let closed: BTreeSet<u64> = closed.map(|(&position, _)| position).collect();
        let (overtaken, mut due): (Vec<u64>, Vec<u64>) = closed.into_iter().partition(is_overtaken);
        if self.is_finished() || overtaken.len() > MAX_HELD_OVERTAKEN {
            let is_done = |&position: &u64| splitters().all(|one| one.is_done_with(position));
            due.extend(overtaken.into_iter().filter(is_done));
        }
        due
    }

    /// Takes out the selected dispatches that can be reported now.
    fn take_ended(&mut self, pass: &Pass<'_>, ended: &mut Vec<Ended>) {
        let due = self.due_positions();
        let has_several = self.streams.iter().any(|stream| stream.splitter.dispatches > 1);
        let is_alone = due.len() == 1 && !has_several;
        for position in due {
            let mut traces = Vec::new();
            let mut parts = Vec::new();
            let is_unread = self.streams.iter().any(|stream| stream.has_failed_before(position));
            for PausingStream { job, splitter, .. } in &mut self.streams {
                splitter.overtaken.remove(&position);
                if let Some(part) = splitter.closed.remove(&position) {
                    traces.push(job.trace_index);
                    parts.push(part);
                }
            }
            if parts.iter().all(|part| part.analysis.is_none()) {
                continue;
            }
            let dispatch = JoinedDispatch {
                opened: pass.inspector.opened.clone(),
                group: self.index,
                position,
                is_alone,
                traces,
                window: pass.inspector.window.clone(),
                seen: Seen { is_unread, ..Seen::default() },
            };
            ended.push((dispatch, parts));
        }
    }
}

fn join((mut dispatch, parts): Ended) -> Option<Arc<AnalysedDispatch>> {
    let mut merged: Option<BoxedAnalysis> = None;
    for part in parts {
        dispatch.seen.add(part.seen);
        let Some(analysis) = part.analysis.and_then(Running::into_analysis) else { continue };
        match &mut merged {
            Some(merged) => merged.merge(analysis),
            None => merged = Some(analysis),
        }
    }
    let (output, shortfalls) = merged?.finish();
    dispatch.seen.shortfalls.extend(shortfalls);
    Some(Arc::new(AnalysedDispatch { dispatch, output }))
}

/// Decodes all selected traces, and returns the health of each job.
pub(super) fn run(
    pass: &Pass<'_>,
    recipe: &Recipe<'_>,
    loops: &HottestLoops,
    take: &mut Take<'_>,
) -> Result<Vec<TraceHealth>, Error> {
    let whole = att_analysis::window::Window::new();
    let window = if recipe.ignores_window { &whole } else { &pass.inspector.window };
    let setting = Setting {
        pass,
        new: &*recipe.new,
        wants_samples: recipe.wants_samples,
        takes_totals: recipe.takes_totals && window.is_whole(),
        window,
        loops,
    };
    let mut healths = vec![TraceHealth::default(); pass.jobs.len()];
    let mut waiting = pass.groups();
    let mut active = VecDeque::<ActiveGroup<'_>>::new();
    let most_streams = pass.inspector.threads * TRACES_PER_THREAD;
    loop {
        while active.iter().map(|group| group.streams.len()).sum::<usize>() < most_streams
            && let Some(next) = waiting.next()
        {
            let streams = next.jobs.iter().map(|job| PausingStream::new(setting, job)).collect();
            active.push_back(ActiveGroup { index: next.index, streams });
        }
        if active.is_empty() {
            return Ok(healths);
        }
        decode_round(pass, &mut active);
        pass.check_cancelled()?;

        let mut ended = Vec::new();
        while let Some(first) = active.front_mut() {
            first.take_ended(pass, &mut ended);
            let Some(finished) = active.pop_front_if(|first| first.is_finished()) else { break };
            for stream in finished.streams {
                let index = stream.job.index;
                healths[index] = stream.into_health();
            }
        }
        take(pass.map_results(ended, join).into_iter().flatten().collect())?;
    }
}

/// Each stream that holds the first group up takes a step, and so does each other that has nothing waiting.
fn decode_round(pass: &Pass<'_>, active: &mut VecDeque<ActiveGroup<'_>>) {
    let mut due = Vec::new();
    for (place, group) in active.iter_mut().enumerate() {
        let first_awaited = group.first_awaited();
        for stream in group.streams.iter_mut().filter(|stream| !stream.is_finished) {
            let splitter = &stream.splitter;
            let is_due = match place {
                0 => splitter.first_awaited() < first_awaited + DISPATCHES_PER_STEP as u64,
                _ => splitter.closed.is_empty(),
            };
            if is_due {
                due.push(stream);
            }
        }
    }
    let threads = pass.share_threads(due.iter().map(|stream| stream.job.trace));
    let due = Vec::from_iter(due.into_iter().zip(threads));
    pass.map(due, |(stream, threads)| stream.take_step(threads));
}
