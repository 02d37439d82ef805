//! A stream whose header has come, and decoding it on the calling thread alone.

use std::collections::HashMap;

use att_gfx11::{Gfx10, Gfx11};
use att_gfx12::{Gfx12, Gfx1250};
use att_machine::{Item, Machine, Outbox, Spares};
use att_records::{RawPiece, raw};
use att_tokens::bulk::{BLOCK_BYTES, Cpu};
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
    /// What the caller says, which goes before the header.
    pub(super) engine: Option<u32>,
}

impl DecodeSettings {
    pub(super) fn machine(self) -> Machine {
        let mut machine = self.machine_of_header();
        machine.info.engine = self.engine.or(machine.info.engine);
        machine.builder.stream().info = machine.info;
        machine
    }

    fn machine_of_header(self) -> Machine {
        let Self { generation, header, wants, .. } = self;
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
                    self.take_piece(stitching, std::mem::take(piece), &mut ready, &mut outbox.spare)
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

    fn take_piece(
        &mut self,
        stitching: &mut Stitching,
        piece: RawPiece,
        ready: &mut Vec<Ready>,
        spare: &mut Spares,
    ) {
        stitching.place(piece, None, self.source, ready);
        self.back.add_sites(stitching.new_sites());
        self.back.deliver(ready, spare, self.sink);
    }
}

impl Front {
    /// `first_bytes` are the header, and perhaps a few more.
    pub(super) fn new(
        settings: DecodeSettings,
        first_bytes: &[u8],
        spare: Spares,
        version: u32,
    ) -> Self {
        let mut machine = settings.machine();
        machine.builder.stream().outbox.spare = spare;
        machine.push(first_bytes, &mut |_| {});
        Self {
            settings,
            machine,
            stitching: Stitching::new(settings.generation, settings.wants, version),
            is_blank: first_bytes.len() == HEADER_BYTES,
        }
    }

    pub(super) fn push(&mut self, piece: &[u8], mut destination: Destination<'_>) {
        self.is_blank = self.is_blank && is_zero(piece);
        self.machine.push(piece, &mut |outbox| destination.take(&mut self.stitching, outbox));
    }

    /// Keeps `source`, which is about to change, for the waves that have been launched so far.
    pub(super) fn keep_source(&mut self, source: &dyn InstructionSource) {
        let Stitching { stitcher, fetched, versions, .. } = &mut self.stitching;
        // The last tokens of a block can be left for the next.
        let unread = self.machine.feed.offset().saturating_sub(BLOCK_BYTES as u64);
        versions.change(self.machine.feed.length(), || source.snapshot());
        versions.prune(&self.machine.builder.launch_offsets(), unread);
        stitcher.keep_versions(|version| versions.has(version));
        fetched.clear();
    }

    /// Delivers what the machine is sure to yield, and an earlier flush has not delivered.
    pub(super) fn flush(&mut self, mut destination: Destination<'_>) {
        let mut earlier = destination.back.ahead.get_or_insert_default().clone();
        let mut delivered_waves = HashMap::new();
        let mut spare = Spares::default();
        for mut item in self.machine.preview() {
            match item {
                _ if destination.back.control.is_stopped() => break,
                Item::Wave(piece) if self.stitching.waves_ahead.contains_key(&piece.info.id) => {}
                Item::Wave(piece) => {
                    *delivered_waves.entry(piece.info.id).or_default() +=
                        piece.buffers.timings.len();
                    destination.take_piece(&mut self.stitching, piece, &mut Vec::new(), &mut spare);
                }
                _ => {
                    if !earlier.take_from(&mut item) {
                        continue;
                    }
                    destination.back.ahead.get_or_insert_default().add(&item);
                    item.deliver(&mut spare, destination.sink);
                    destination.back.control.ask(destination.sink);
                }
            }
        }
        self.stitching.waves_ahead.extend(delivered_waves);
    }

    pub(super) fn gap(&mut self, mut destination: Destination<'_>) {
        self.is_blank = false;
        self.machine.interrupt(&mut |outbox| destination.take(&mut self.stitching, outbox));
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
