//! Turning a machine's items into what a sink is to get.

use std::collections::HashMap;

use att_machine::Item;
use att_records::{DiagnosticKind, Limit, RawPiece, raw};
use att_stitch::{Preparation, Stitched, Stitcher};

use super::versions::CodeVersions;
use crate::{Generation, InstructionSource, Line, Pc, Wants};

/// Something that is ready for the sink.
#[derive(Debug)]
pub(crate) enum Ready {
    /// Anything but a wave.
    Item(Item),
    Stitched(Stitched),
}

/// The stitcher of a stream.
#[derive(Debug)]
pub(crate) struct Stitching {
    pub(crate) stitcher: Stitcher,
    /// How many sites the sink's side has been told of.
    told_sites: usize,
    /// Lines that were fetched from another thread along with one that was needed.
    pub(super) fetched: HashMap<Pc, Option<Line>>,
    pub(super) versions: CodeVersions,
    /// The waves that a flush has delivered, and that the machine has yet to finish. Each has the number of
    /// delivered records that the machine has yet to yield.
    pub(super) waves_ahead: HashMap<u64, usize>,
}

impl Stitching {
    pub(crate) fn new(generation: Generation, wants: Wants, version: u32) -> Self {
        let stitcher = Stitcher::with_wants(generation, wants);
        Self {
            stitcher,
            told_sites: 0,
            fetched: HashMap::new(),
            versions: CodeVersions::new(version),
            waves_ahead: HashMap::new(),
        }
    }

    /// Stitches `piece`, and adds what follows from that to `ready`.
    pub(crate) fn place(
        &mut self,
        mut piece: RawPiece,
        preparation: Option<Preparation>,
        source: &mut dyn InstructionSource,
        ready: &mut Vec<Ready>,
    ) {
        if !self.waves_ahead.is_empty() && self.waves_ahead.contains_key(&piece.info.id) {
            return self.pass_over(&piece, ready);
        }
        let (version, snapshot) = self.versions.at(piece.circumstances.byte_offset);
        piece.info.code_version = version;
        let mut take = |found| ready.push(Ready::Stitched(found));
        match snapshot {
            Some(snapshot) => self.stitcher.place(piece, preparation, snapshot, &mut take),
            None => self.stitcher.place(piece, preparation, source, &mut take),
        }
    }

    /// Takes a piece of a wave that a flush has delivered, and says so if it has more records than that did.
    fn pass_over(&mut self, piece: &RawPiece, ready: &mut Vec<Ready>) {
        let Some(delivered) = self.waves_ahead.remove(&piece.info.id) else { return };
        let records = piece.buffers.timings.len();
        if records > delivered {
            let kind = DiagnosticKind::LimitReached(Limit::LateTokens);
            let mut diagnostic = raw::diagnostic(kind, piece.circumstances.byte_offset);
            diagnostic.dispatch = piece.info.dispatch;
            ready.push(Ready::Stitched(Stitched::Diagnostic(diagnostic)));
        }
        if !piece.last {
            self.waves_ahead.insert(piece.info.id, delivered.saturating_sub(records));
        }
    }

    /// Whether the places that `piece` names have all been looked up, so that it will likely need no source.
    pub(super) fn knows(&mut self, piece: &mut RawPiece) -> bool {
        (piece.info.code_version, _) = self.versions.at(piece.circumstances.byte_offset);
        self.stitcher.knows(piece)
    }

    /// The sites that have been added since the last call.
    pub(crate) fn new_sites(&mut self) -> &[Pc] {
        let all = self.stitcher.pcs();
        &all[std::mem::replace(&mut self.told_sites, all.len())..]
    }
}
