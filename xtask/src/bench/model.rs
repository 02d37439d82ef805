//! Scheduling the measured stages of a decode on more cores than the machine has.
//!
//! The rules are the decoder's. A chunk's stages run in order, a serial stage takes the chunks in order,
//! only the first thread reads and delivers, and few chunks are in flight. What the model leaves out is
//! the time to wake a thread, and to move a chunk from one core's cache to another's.

use std::collections::VecDeque;
use std::time::Duration;

use att_decoder::{ChunkReport, Stage, Tuning};

/// The thread that called the decoder.
const CALLER: usize = 0;

#[derive(Clone, Copy, Debug)]
struct Chunk<'a> {
    report: &'a ChunkReport,
    /// The index of the stage that it is in or waits for.
    stage: usize,
    /// The thread that works on it, and when that will be done.
    work: Option<(usize, Duration)>,
}

/// How long `threads` would take for chunks whose stages take as long as `reports` say.
pub(super) fn makespan(reports: &[ChunkReport], threads: usize) -> Duration {
    let mut unread = reports.iter().map(|report| Chunk { report, stage: 0, work: None });
    let mut in_flight = VecDeque::new();
    let mut is_busy = vec![false; threads];
    let mut now = Duration::ZERO;
    loop {
        let room = Tuning::CHUNKS_PER_THREAD * threads - in_flight.len();
        in_flight.extend(unread.by_ref().take(room));
        // The caller's own stages come first, and it helps with others only if no one else is free.
        let own_turn = [(CALLER, true)].into_iter();
        let other_turns = (0..threads).rev().map(|thread| (thread, false));
        for (thread, needs_caller) in own_turn.chain(other_turns) {
            if !is_busy[thread]
                && let Some(index) = oldest_runnable(&in_flight, needs_caller)
            {
                let chunk = &mut in_flight[index];
                chunk.work = Some((thread, now + chunk.report.times[chunk.stage]));
                is_busy[thread] = true;
            }
        }

        let running = in_flight.iter_mut().filter_map(|chunk| Some((chunk.work?, chunk)));
        let Some(((thread, end), chunk)) = running.min_by_key(|((_, end), _)| *end) else {
            return now;
        };
        now = end;
        is_busy[thread] = false;
        chunk.work = None;
        chunk.stage += 1;
        in_flight.pop_front_if(|oldest| oldest.stage == Stage::ALL.len());
    }
}

/// The first chunk that can start a stage which only the caller can run, or else one which anyone can.
fn oldest_runnable(chunks: &VecDeque<Chunk<'_>>, needs_caller: bool) -> Option<usize> {
    (0..chunks.len()).find(|&index| {
        let Chunk { stage, work, .. } = chunks[index];
        let is_its_turn = index == 0 || chunks[index - 1].stage > stage;
        let stage = Stage::ALL[stage];
        work.is_none()
            && stage.needs_caller() == needs_caller
            && (is_its_turn || !stage.is_serial())
    })
}
