//! From bytes to records and waves without PCs.

use att_gfx11::{Gfx10, Gfx11};
use att_gfx12::{Gfx12, Gfx1250};
use att_machine::{Item, Machine, Outbox, Spares};
use att_records::raw;
use att_tokens::bulk::{Block, Engine, Feed};
use att_tokens::{gfx9, rdna};

use super::header::{Opening, is_zero};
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
    /// Whether there are only zeros after a gfx9 header.
    is_blank: bool,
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
            machine.outbox().spare = std::mem::take(&mut self.spare);
            let mut feed = Feed::new(machine.look_ahead());
            feed.push(&header, |_| {});
            self.running =
                Some(Running { machine, feed, is_blank: generation == Generation::Gfx9 });
        }
        if let Some(Running { machine, feed, is_blank }) = &mut self.running {
            *is_blank = *is_blank && is_zero(piece);
            feed.push(piece, |block| step(machine.as_mut(), block, deliver));
        }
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
        let Running { mut machine, feed, is_blank } =
            self.running.ok_or_else(|| self.opening.final_refusal())?;
        let length = feed.length();
        feed.finish(|block| step(machine.as_mut(), block, deliver));
        let summary = machine.finish(length);
        if is_blank {
            let diagnostic = raw::diagnostic(DiagnosticKind::AllZero, 8);
            machine.outbox().items = vec![Item::Diagnostic(diagnostic)];
        }
        deliver(machine.info(), machine.outbox());
        *spare = std::mem::take(&mut machine.outbox().spare);
        Ok(summary)
    }
}

fn step(machine: &mut dyn Machine, block: Block<'_>, deliver: &mut Deliver<'_>) {
    machine.block(block);
    if !machine.outbox().items.is_empty() {
        deliver(machine.info(), machine.outbox());
    }
}

fn machine(generation: Generation, header: u64, wants: Wants) -> Box<dyn Machine> {
    let (bits, engine) = (u128::from(header), Engine::detect());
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
