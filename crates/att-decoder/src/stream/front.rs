//! From bytes to records and waves without PCs.

use att_gfx11::{Gfx10, Gfx11};
use att_gfx12::{Gfx12, Gfx1250};
use att_machine::{Builder, Item, Machine, Outbox, Spares};
use att_records::raw;
use att_tokens::bulk::{Block, Engine, Feed, Recorder, Tape};
use att_tokens::{gfx9, rdna};

use super::header::{HEADER_BYTES, Opening, is_zero};
use crate::{Diagnostic, DiagnosticKind, Generation, StreamInfo, StreamSummary, Wants};

/// Empties an outbox of its items, and may give it spare buffers.
pub(super) type Deliver<'a> = dyn FnMut(StreamInfo, &mut Outbox) + 'a;

pub(super) struct Front {
    wants: Wants,
    spare: Spares,
    opening: Opening,
    running: Option<Running>,
}

struct Running {
    machine: Box<dyn Machine>,
    feed: Feed,
    tape: Tape,
    /// Whether there are only zeros after the header.
    is_blank: bool,
}

/// The way from bytes to a tape.
pub(super) struct Scanning<'a> {
    feed: &'a mut Feed,
    is_blank: &'a mut bool,
    recorder: &'a mut dyn Recorder,
}

impl Scanning<'_> {
    /// Replaces the contents of `tape`.
    pub(super) fn record(&mut self, piece: &[u8], tape: &mut Tape) {
        *self.is_blank = *self.is_blank && is_zero(piece);
        tape.clear();
        self.feed.push(piece, |block| self.recorder.record(block, tape));
    }
}

impl Front {
    pub(super) fn new(wants: Wants, spare: Spares) -> Self {
        Self { wants, spare, opening: Opening::default(), running: None }
    }

    pub(super) fn push(&mut self, mut piece: &[u8], deliver: &mut Deliver<'_>) {
        if self.running.is_none()
            && let Some((generation, header)) = self.opening.take(&mut piece)
        {
            let mut machine = machine(generation, u64::from_le_bytes(header), self.wants);
            let (_, builder) = machine.halves();
            builder.outbox().spare = std::mem::take(&mut self.spare);
            let mut feed = Feed::new(machine.look_ahead());
            let taken = self.opening.taken();
            feed.push(&taken, |_| {});
            let is_blank = taken.len() == HEADER_BYTES;
            self.running = Some(Running { machine, feed, tape: Tape::default(), is_blank });
        }
        if let Some(Running { machine, feed, tape, is_blank }) = &mut self.running {
            *is_blank = *is_blank && is_zero(piece);
            feed.push(piece, |block| step(machine.as_mut(), block, tape, deliver));
        }
    }

    /// What the header says, once it has come.
    pub(super) fn info(&self) -> Option<StreamInfo> {
        self.running.as_ref().map(|running| running.machine.info())
    }

    /// The two steps of [`push`](Self::push), once the header has come.
    pub(super) fn halves(&mut self) -> Option<(Scanning<'_>, &mut dyn Builder)> {
        let Running { machine, feed, is_blank, .. } = self.running.as_mut()?;
        let (recorder, builder) = machine.halves();
        Some((Scanning { feed, is_blank, recorder }, builder))
    }

    /// Why the stream is no trace, if that is already certain.
    pub(super) fn refusal(&self) -> Option<Diagnostic> {
        self.opening.refusal()
    }

    pub(super) fn finish(
        self,
        deliver: &mut Deliver<'_>,
        spare: &mut Spares,
    ) -> Result<StreamSummary, Diagnostic> {
        let Running { mut machine, feed, mut tape, is_blank } =
            self.running.ok_or_else(|| self.opening.final_refusal())?;
        let length = feed.length();
        feed.finish(|block| step(machine.as_mut(), block, &mut tape, deliver));
        let summary = machine.finish(length);
        let info = machine.info();
        let (_, builder) = machine.halves();
        let outbox = builder.outbox();
        if is_blank && length > HEADER_BYTES as u64 {
            let blank = raw::diagnostic(DiagnosticKind::AllZero, HEADER_BYTES as u64);
            outbox.items = vec![Item::Diagnostic(blank)];
        }
        deliver(info, outbox);
        *spare = std::mem::take(&mut outbox.spare);
        Ok(summary)
    }
}

fn step(machine: &mut dyn Machine, block: Block<'_>, tape: &mut Tape, deliver: &mut Deliver<'_>) {
    let info = machine.info();
    let (recorder, builder) = machine.halves();
    tape.clear();
    recorder.record(block, tape);
    builder.play(tape);
    if !builder.outbox().items.is_empty() {
        deliver(info, builder.outbox());
    }
}

fn machine(generation: Generation, header: u64, wants: Wants) -> Box<dyn Machine> {
    let bits = u128::from(header);
    let engine = Engine::detect();
    let machine = match generation {
        Generation::Gfx9 => {
            return att_gfx9::machine(gfx9::Header::read(bits, generation), wants, engine);
        }
        Generation::Gfx10 => att_rdna::machine::<Gfx10>,
        Generation::Gfx11 => att_rdna::machine::<Gfx11>,
        Generation::Gfx12 => att_rdna::machine::<Gfx12>,
        _ => att_rdna::machine::<Gfx1250>,
    };
    machine(rdna::Header::read(bits, generation), wants, engine)
}
