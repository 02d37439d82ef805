//! A decode that pauses whenever some dispatches have ended, so that those can be let go.

use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use att_decoder::{Decoder, Sink, StreamSummary, Threads, Wants};

use super::running::Crew;
use super::splitter::{Setting, Splitter};
use crate::health::TraceHealth;
use crate::pass::{Job, Watch};

/// How many dispatches may end before a stream pauses.
pub(super) const DISPATCHES_PER_STEP: usize = 32;

/// From so many threads on, one of the larger shares of a summary would hold the others up.
const LARGE_CREW: usize = 3;

struct Decoding {
    decoder: Decoder,
    reader: Box<dyn Read + Send>,
}

pub(super) struct PausingStream<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) splitter: Splitter<'a>,
    watch: Watch<'a>,
    setting: Setting<'a>,
    /// `None` before its first step and after its last.
    decoding: Option<Box<Decoding>>,
    error: Option<att_decoder::Error>,
    pub(super) is_finished: bool,
}

impl<'a> PausingStream<'a> {
    pub(super) fn new(setting: Setting<'a>, job: &'a Job<'a>) -> Self {
        let mut watch = setting.pass.watch();
        // Tokens are cut off in reading instead, so that the waves that are running are still delivered.
        watch.enough_bytes = job.most_bytes.filter(|_| !job.trace.has_tokens());
        Self {
            job,
            splitter: Splitter::new(setting, job),
            watch,
            setting,
            decoding: None,
            error: None,
            is_finished: false,
        }
    }

    /// Decodes up to the next pause, or to the end.
    pub(super) fn take_step(&mut self, threads: Threads) {
        match self.decode(threads) {
            Ok(false) => return,
            Ok(true) => {}
            Err(error) => self.error = Some(error.with_path(self.job.trace.name())),
        }
        self.splitter.close_all(&StreamSummary::default());
        // The dispatches that were reported earlier had all ended.
        self.splitter
            .closed
            .values_mut()
            .for_each(|part| part.seen.is_unread = self.error.is_some());
        self.is_finished = true;
    }

    /// Whether it was cut short, or could not be read, before it came to the dispatch at `position`.
    pub(super) fn has_failed_before(&self, position: u64) -> bool {
        let is_cut = self.error.is_some() || self.watch.has_seen_a_cut();
        self.is_finished
            && is_cut
            && !self.splitter.closed.contains_key(&position)
            && position >= self.splitter.dispatches
    }

    /// Returns whether the stream has ended.
    fn decode(&mut self, threads: Threads) -> Result<bool, att_decoder::Error> {
        let trace = self.job.trace;
        if let Some(recording) = self.setting.pass.inspector.recordings.of(trace) {
            recording.play(&mut (&mut self.watch, &mut self.splitter));
            return Ok(true);
        }
        if let Some(rows) = trace.totals().filter(|_| self.setting.takes_totals) {
            self.splitter.take_totals(rows);
            return Ok(true);
        }
        if !trace.has_tokens() {
            return trace.decode(&mut (&mut self.watch, &mut self.splitter)).map(|_| true);
        }
        let mut decoding = match self.decoding.take() {
            Some(decoding) => decoding,
            None => {
                let reader = trace.reader()?.take(self.job.most_bytes.unwrap_or(u64::MAX));
                Box::new(Decoding { decoder: trace.decoder(), reader: Box::new(reader) })
            }
        };
        let ended = AtomicUsize::new(0);
        let mut reader = Pausing { reader: &mut decoding.reader, ended: &ended, has_paused: false };
        let (sender, errands) = mpsc::channel();
        if gains_from_errands(threads, (self.setting.new)(trace).has_shares()) {
            let is_large = !matches!(threads, Threads::Count(..LARGE_CREW));
            self.splitter.share_work(Crew { errands: sender.clone(), is_large });
        }
        #[cfg(feature = "task-log")]
        if let Some(log) = &self.setting.pass.inspector.task_log {
            self.splitter.share_work(Crew { errands: sender, is_large: true });
            log.begin_step(decoding.decoder.tuning());
        }
        let mut sinks = (&mut self.watch, &mut self.splitter, Ends(&ended));
        let pushed = decoding.decoder.push_with_errands(&mut reader, threads, &mut sinks, &errands);
        if decoding.decoder.is_stopped() {
            self.splitter.abandon();
        } else {
            self.splitter.take_back();
        }
        #[cfg(feature = "task-log")]
        if let Some(log) = &self.setting.pass.inspector.task_log {
            log.end_step(decoding.decoder.tuning());
        }
        if pushed.is_ok() && reader.has_paused {
            self.decoding = Some(decoding);
            return Ok(false);
        }
        let finished = decoding.decoder.finish(&mut (&mut self.watch, &mut self.splitter));
        self.refuse_if_barren(&pushed.and(finished)?).map(|()| true)
    }

    /// Each engine records a dispatch, even if it runs no wave of it. So a file with the number of one has it.
    fn refuse_if_barren(&self, summary: &StreamSummary) -> Result<(), att_decoder::Error> {
        let is_barren = summary.dispatches == 0 && summary.launches == 0 && summary.waves == 0;
        let number = self.job.trace.dispatch_number();
        match number.filter(|_| is_barren && !summary.is_partial && !self.watch.is_blank()) {
            Some(number) => Err(att_decoder::Error::unusable(
                format!("it is named for dispatch {number}, but ends before any dispatch"),
                "copy the file again, or capture again",
                Some(summary.bytes),
            )),
            None => Ok(()),
        }
    }

    pub(super) fn into_health(self) -> TraceHealth {
        TraceHealth {
            has_lost_samples: self.splitter.has_lost_samples,
            ..self.watch.finish(self.error)
        }
    }
}

/// An errand takes a copy of the records. That pays once the calling thread would hold the others up.
fn gains_from_errands(threads: Threads, has_shares: bool) -> bool {
    match threads {
        Threads::One | Threads::Count(..=1) => false,
        Threads::Count(2) => has_shares,
        _ => true,
    }
}

/// Counts the dispatches that end.
struct Ends<'a>(&'a AtomicUsize);

impl Sink for Ends<'_> {
    fn wants(&self) -> Wants {
        Wants::NOTHING
    }

    fn dispatch_end(&mut self, _: u32) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Pretends to be at its end once enough dispatches have ended.
struct Pausing<'a> {
    reader: &'a mut (dyn Read + Send),
    ended: &'a AtomicUsize,
    has_paused: bool,
}

impl Read for Pausing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.has_paused |= self.ended.load(Ordering::Relaxed) >= DISPATCHES_PER_STEP;
        if self.has_paused { Ok(0) } else { self.reader.read(buffer) }
    }
}
