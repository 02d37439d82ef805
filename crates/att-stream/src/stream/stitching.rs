//! Turning a machine's items into what a sink is to get.

use std::collections::HashMap;

use att_machine::Item;
use att_records::RawPiece;
use att_stitch::{Preparation, Stitched, Stitcher};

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
}

impl Stitching {
    pub(crate) fn new(generation: Generation, wants: Wants) -> Self {
        let stitcher = Stitcher::with_wants(generation, wants);
        Self { stitcher, told_sites: 0, fetched: HashMap::new() }
    }

    /// Stitches `piece`, and adds what follows from that to `ready`.
    pub(crate) fn place(
        &mut self,
        piece: RawPiece,
        preparation: Option<Preparation>,
        source: &mut dyn InstructionSource,
        ready: &mut Vec<Ready>,
    ) {
        let mut take = |found| ready.push(Ready::Stitched(found));
        self.stitcher.place(piece, preparation, source, &mut take);
    }

    /// The sites that have been added since the last call.
    pub(crate) fn new_sites(&mut self) -> &[Pc] {
        let all = self.stitcher.pcs();
        &all[std::mem::replace(&mut self.told_sites, all.len())..]
    }
}
