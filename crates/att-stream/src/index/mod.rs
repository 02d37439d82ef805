//! Random access: the records of any time window or wave, without starting over.

mod checkpoint;
mod survey;
mod window;

use std::cell::RefCell;
use std::fmt;
use std::io::{Read, Seek, SeekFrom};
use std::ops::{Range, RangeBounds};
use std::sync::{Arc, Mutex, PoisonError};

use att_machine::Outbox;
use att_records::raw;
use att_stitch::Stitcher;
use att_tokens::bulk::BLOCK_BYTES;

use crate::bounds::within;
use crate::stream::read_pieces;
use crate::{Decoder, Error, InstructionSource, Pc, Sink, StreamInfo, StreamSummary, Threads};
use checkpoint::Checkpoint;
pub(crate) use checkpoint::{Allowance, SectionEnd};
use survey::{IndexSurvey, Section, Surveying};
use window::{WindowChoice, WindowSink};

/// Checkpoints of one stream's decode, kept in memory, from which any part of it is decoded again.
///
/// Building it is one pass over the stream, which also feeds a sink. That is the time to make the
/// summaries that a zoomed-out view needs. An index takes under 2% of a stream of more than a few
/// megabytes, besides a table of the code that ran. A query decodes its own tokens, and up to a few
/// megabytes before them. Any number of threads can query at once, each with a reader of its own.
///
/// ```
/// use std::io::Cursor;
/// use att_decoder::{Index, NoCode, Records, Threads};
///
/// # let trace = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"),
/// #     "/../../samples/gemm/1_1_shader_engine_0_1.att"))?;
/// let mut all = Records::default();
/// let index = Index::build(&trace[..], NoCode, Threads::One, &mut all)?;
///
/// let mut window = Records::default();
/// index.window(Cursor::new(&trace), 2000..3000, &mut window)?;
/// for wave in &window.waves {
///     println!("wave {} has {} instructions there", wave.info.id, wave.instructions.len());
///     assert!(wave.instructions.iter().all(|instruction| instruction.time < 3000));
/// }
/// # assert!(!window.waves.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Index {
    info: StreamInfo,
    summary: StreamSummary,
    survey: IndexSurvey,
    /// It has seen all the code that ran, so that a query needs no source.
    stitcher: Stitcher,
    pcs: Arc<Vec<Pc>>,
    /// Copies of it that earlier queries have used.
    idle_stitchers: Mutex<Vec<Stitcher>>,
}

impl Index {
    /// Decodes all that `reader` has, as [`Decoder::read`] does, and keeps checkpoints on the way.
    ///
    /// Queries can give the kinds of record that `sink` [wants](Sink::wants) now, with the same
    /// [`Site`](crate::Site)s. Waves come in pieces even if it wants them whole. If it
    /// [has enough](crate::Stop::Enough), the index covers the stream up to about there.
    ///
    /// # Errors
    ///
    /// As [`Decoder::read`].
    pub fn build(
        mut reader: impl Read,
        source: impl InstructionSource,
        threads: Threads,
        sink: &mut dyn Sink,
    ) -> Result<Self, Error> {
        let survey = RefCell::new(IndexSurvey::default());
        let mut surveying = Surveying { survey: &survey, sink };
        let mut observer = |end| survey.borrow_mut().end_section(end);
        let surveyed =
            Decoder::new(source).survey(&mut reader, threads, &mut surveying, &mut observer)?;
        let mut survey = survey.into_inner();
        let info = surveyed.fresh.info;
        survey.finish(Checkpoint::at_start(surveyed.fresh), &surveyed.summary);
        Ok(Self {
            info,
            summary: surveyed.summary,
            survey,
            pcs: Arc::new(surveyed.stitcher.pcs().to_vec()),
            stitcher: surveyed.stitcher,
            idle_stitchers: Mutex::default(),
        })
    }

    /// What the stream's header says.
    pub fn info(&self) -> &StreamInfo {
        &self.info
    }

    /// The totals of the whole stream.
    pub fn summary(&self) -> &StreamSummary {
        &self.summary
    }

    /// The memory that its checkpoints take, in bytes.
    pub fn size(&self) -> usize {
        self.survey.bytes
    }

    /// How many bytes of the stream [`window`](Self::window) would decode for `times`. The time that it
    /// takes is in proportion, so a viewer can tell when to show a summary instead.
    pub fn window_bytes(&self, times: impl RangeBounds<i64>) -> u64 {
        self.part(&self.survey.sections).window_bytes(times)
    }

    /// The part of it that has the waves of the dispatch with this [`index`](crate::Dispatch::index). In a stream
    /// whose clock starts again, a window of the whole has the waves of every dispatch that ran at those times.
    pub fn of_dispatch(&self, dispatch: Option<u32>) -> IndexPart<'_> {
        let indices = self.survey.dispatches.get(&dispatch).cloned().unwrap_or_default();
        // A section is missing if the sink had enough before its end.
        let end = indices.end.min(self.survey.sections.len());
        self.part(self.survey.sections.get(indices.start..end).unwrap_or_default())
    }

    fn part<'a>(&'a self, sections: &'a [Section]) -> IndexPart<'a> {
        IndexPart { index: self, sections }
    }

    /// Gives `sink` the records of a stretch of time. `stream` must have the bytes that the index was
    /// built from, from its position 0 on.
    ///
    /// These are the instructions and spans that overlap `times`, and the other records that lie within
    /// it. A piece has no holes, so a long instruction that reaches into `times` brings along the short
    /// ones that followed it, even if they had ended by then. A dispatch or the start of a wave that came
    /// earlier is not repeated, and diagnostics and notices are left out. The sink gets
    /// [`begin`](Sink::begin) and [`end`](Sink::end), with the totals of the whole stream.
    ///
    /// A wave's first piece here has the [`first_index`](crate::WavePiece::first_index) that it has in
    /// the whole wave. Time that its timeline leaves out is filled with spans of
    /// [`WaveState::Empty`](crate::WaveState::Empty), so that spans still lie end to end from the wave's
    /// begin. A wave that goes on past the window may not yet be [`complete`](crate::WaveInfo::complete).
    ///
    /// # Errors
    ///
    /// Fails if `stream` cannot be read or has become shorter, or if the sink has failed or been cancelled.
    pub fn window(
        &self,
        stream: impl Read + Seek,
        times: impl RangeBounds<i64>,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        self.part(&self.survey.sections).window(stream, times, sink)
    }

    /// Gives `sink` the pieces of the wave with this [`id`](crate::WaveInfo::id), if there is one,
    /// between a [`begin`](Sink::begin) and an [`end`](Sink::end).
    ///
    /// # Errors
    ///
    /// As [`window`](Self::window).
    pub fn wave(
        &self,
        stream: impl Read + Seek,
        id: u64,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        let runs =
            self.runs(self.survey.sections.iter().filter(|section| section.waves.contains(&id)));
        self.query(stream, &runs, WindowChoice::Wave(id), sink)
    }

    /// The stretches to decode for the chosen sections: each from a checkpoint to the end of a section.
    fn runs<'a>(
        &'a self,
        chosen: impl Iterator<Item = &'a Section>,
    ) -> Vec<(&'a Checkpoint, &'a Section)> {
        let mut runs: Vec<(&Checkpoint, &Section)> = Vec::new();
        for section in chosen {
            let start = &self.survey.checkpoints[section.checkpoint];
            match runs.last_mut() {
                Some((_, last)) if last.end >= start.byte_offset => *last = section,
                _ => runs.push((start, section)),
            }
        }
        runs
    }

    fn query(
        &self,
        mut stream: impl Read + Seek,
        runs: &[(&Checkpoint, &Section)],
        selection: WindowChoice,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        let idle = || self.idle_stitchers.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let stitcher = reused.unwrap_or_else(|| self.stitcher.clone());
        let lender = raw::Lender::with_sites(self.pcs.clone());
        let mut window = WindowSink::begin(&self.info, selection, stitcher, lender, sink);
        for (start, last) in runs {
            self.decode_run(&mut stream, start, last, &mut window)?;
        }
        let (stitcher, outcome) = window.end(&self.summary);
        // Only a stream that has changed can have led it to code that the others lack.
        if stitcher.pcs().len() == self.pcs.len() {
            idle().push(stitcher);
        }
        outcome
    }

    fn decode_run(
        &self,
        stream: &mut (impl Read + Seek),
        start: &Checkpoint,
        last: &Section,
        window: &mut WindowSink<'_>,
    ) -> Result<(), Error> {
        if window.is_done() {
            return Ok(());
        }
        let mut machine = start.resume(&mut window.stitcher);
        window.resume(self.survey.timeline_ends(start.byte_offset));
        let look_ahead = (machine.feed.reach() - BLOCK_BYTES) as u64;
        let end = if last.is_final { last.end } else { last.end + look_ahead };
        stream.seek(SeekFrom::Start(start.byte_offset))?;
        read_pieces(&mut stream.take(end - start.byte_offset), |piece| {
            machine.push(piece, &mut |outbox| window.take(outbox));
            window.advance(piece.len());
            !window.is_done()
        })?;
        if window.is_done() {
            return Ok(());
        }
        if machine.feed.length() < end {
            let message = format!("the stream now ends at byte {}", machine.feed.length());
            return Err(std::io::Error::new(std::io::ErrorKind::UnexpectedEof, message).into());
        }
        if last.is_final {
            let (_, mut outbox): (_, Outbox) = machine.finish(&mut |outbox| window.take(outbox));
            window.take(&mut outbox);
        }
        Ok(())
    }
}

/// A stretch of an [`Index`]. Its windows can still have records of the dispatches before and after it.
#[derive(Clone, Copy, Debug)]
pub struct IndexPart<'a> {
    index: &'a Index,
    sections: &'a [Section],
}

impl IndexPart<'_> {
    /// As [`Index::window_bytes`].
    pub fn window_bytes(&self, times: impl RangeBounds<i64>) -> u64 {
        let runs = self.runs(&within(times, i64::MIN..i64::MAX));
        runs.iter().map(|(start, last)| last.end - start.byte_offset).sum()
    }

    /// As [`Index::window`].
    ///
    /// # Errors
    ///
    /// As there.
    pub fn window(
        &self,
        stream: impl Read + Seek,
        times: impl RangeBounds<i64>,
        sink: &mut dyn Sink,
    ) -> Result<(), Error> {
        let times = within(times, i64::MIN..i64::MAX);
        self.index.query(stream, &self.runs(&times), WindowChoice::Times(times), sink)
    }

    fn runs(&self, times: &Range<i64>) -> Vec<(&Checkpoint, &Section)> {
        self.index.runs(self.sections.iter().filter(|section| section.overlaps(times)))
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index")
            .field("info", &self.info)
            .field("checkpoints", &self.survey.checkpoints.len())
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}
