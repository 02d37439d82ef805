//! A stream whose header has come, and decoding it on the calling thread alone.

use att_gfx11::{Gfx10, Gfx11};
use att_gfx12::{Gfx12, Gfx1250};
use att_machine::{Item, Machine, Outbox, Spares};
use att_records::raw;
use att_tokens::bulk::Cpu;
use att_tokens::{gfx9, rdna};

use super::back::Back;
use super::header::{HEADER_BYTES, is_zero};
use super::stitching::{Ready, Stitching};
use crate::{DiagnosticKind, Generation, InstructionSource, Sink, StreamSummary, Wants};

/// What a stream's first bytes and its sink settle.
#[derive(Clone, Copy, Debug)]
pub(super) struct DecodeSettings {
    pub(super) generation: Generation,
    pub(super) header: [u8; HEADER_BYTES],
    pub(super) wants: Wants,
}

impl DecodeSettings {
    pub(super) fn machine(self) -> Machine {
        let Self { generation, header, wants } = self;
        let bits = u64::from_le_bytes(header).into();
        let cpu = Cpu::detect();
        let machine = match generation {
            Generation::Gfx9 => {
                return att_gfx9::machine(gfx9::Header::read(bits, generation), wants, cpu);
            }
            Generation::Gfx10 => att_rdna::machine::<Gfx10>,
            Generation::Gfx11 => att_rdna::machine::<Gfx11>,
            Generation::Gfx12 => att_rdna::machine::<Gfx12>,
            _ => att_rdna::machine::<Gfx1250>,
        };
        machine(rdna::Header::read(bits, generation), wants, cpu)
    }
}

/// All that leads from bytes to stitched records.
pub(super) struct Front {
    pub(super) settings: DecodeSettings,
    pub(super) machine: Machine,
    pub(super) stitching: Stitching,
    /// Whether there are only zeros after the header.
    pub(super) is_blank: bool,
}

/// Where the items of a machine go.
pub(super) struct Destination<'a> {
    pub(super) back: &'a mut Back,
    pub(super) source: &'a mut dyn InstructionSource,
    pub(super) sink: &'a mut dyn Sink,
}

impl Destination<'_> {
    /// Each piece is delivered right after it is stitched, while it is in the cache.
    fn take(&mut self, stitching: &mut Stitching, outbox: &mut Outbox) {
        let mut ready: Vec<Ready> = Vec::new();
        for item in &mut outbox.items {
            match item {
                _ if self.back.control.is_stopped() => break,
                Item::Wave(piece) => {
                    stitching.place(std::mem::take(piece), None, self.source, &mut ready);
                    self.back.add_sites(stitching.new_sites());
                    self.back.deliver(&mut ready, &mut outbox.spare, self.sink);
                }
                other => {
                    self.back.deliver_item(other, &mut outbox.spare, self.sink);
                    self.back.control.ask(self.sink);
                }
            }
        }
        outbox.items.clear();
        self.back.take_returns(&mut outbox.spare);
    }
}

impl Front {
    /// `first_bytes` are the header, and perhaps a few more.
    pub(super) fn new(settings: DecodeSettings, first_bytes: &[u8], spare: Spares) -> Self {
        let mut machine = settings.machine();
        machine.builder.stream().outbox.spare = spare;
        machine.push(first_bytes, &mut |_| {});
        Self {
            settings,
            machine,
            stitching: Stitching::new(settings.generation, settings.wants),
            is_blank: first_bytes.len() == HEADER_BYTES,
        }
    }

    pub(super) fn push(&mut self, piece: &[u8], mut destination: Destination<'_>) {
        self.is_blank = self.is_blank && is_zero(piece);
        self.machine.push(piece, &mut |outbox| destination.take(&mut self.stitching, outbox));
    }

    /// Ends the stream, and leaves its spare buffers in `spare`.
    pub(super) fn finish(
        self,
        mut destination: Destination<'_>,
        spare: &mut Spares,
    ) -> (StreamSummary, Stitching) {
        let Self { machine, mut stitching, is_blank, .. } = self;
        let (mut summary, mut outbox) =
            machine.finish(&mut |outbox| destination.take(&mut stitching, outbox));
        if is_blank && summary.bytes > HEADER_BYTES as u64 {
            let blank = raw::diagnostic(DiagnosticKind::AllZero, HEADER_BYTES as u64);
            outbox.items = vec![Item::Diagnostic(blank)];
        }
        destination.take(&mut stitching, &mut outbox);
        *spare = outbox.spare;
        (summary.instructions, summary.placed_instructions) = stitching.stitcher.counts();
        (summary, stitching)
    }
}
