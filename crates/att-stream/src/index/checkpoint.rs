//! The state of a decode at the end of a section, from which another can go on.

use att_machine::{Builder, Frozen, Machine};
use att_stitch::{Stitcher, UnfinishedWaves};
use att_tokens::bulk::Recorder;

/// The builders of all checkpoints may take one byte for so many of the stream. With the rest that an
/// index holds, that stays below a fiftieth.
const STREAM_BYTES_PER_BUILDER_BYTE: u64 = 80;

/// No frozen builder is smaller.
const MIN_BUILDER_BYTES: u64 = 4096;

/// With each section, a builder that was too large is assumed to have lost one part in so many.
const SHRINKING_SECTIONS: u64 = 64;

/// Spaces checkpoints by their size.
#[derive(Debug, Default)]
pub(crate) struct Allowance {
    spent: u64,
    /// The size of the builder when it was last frozen.
    latest: u64,
}

/// The end of a section. The stages of a decode add their state as its last chunk passes them.
#[derive(Debug)]
pub(crate) struct SectionEnd {
    pub(super) byte_offset: u64,
    recorder: Recorder,
    builder: Option<Frozen>,
    unfinished: UnfinishedWaves,
}

impl SectionEnd {
    pub(crate) fn new(byte_offset: u64, recorder: &Recorder) -> Self {
        let recorder = recorder.clone();
        Self { byte_offset, recorder, builder: None, unfinished: UnfinishedWaves::default() }
    }

    /// Makes it a checkpoint, if `allowance` has room for one.
    pub(crate) fn add_builder(&mut self, builder: &dyn Builder, allowance: &mut Allowance) {
        let room = self.byte_offset / STREAM_BYTES_PER_BUILDER_BYTE - allowance.spent;
        // Freezing takes too long to try at every section. But the builder may shrink meanwhile.
        if room < allowance.latest.max(MIN_BUILDER_BYTES) {
            allowance.latest -= allowance.latest / SHRINKING_SECTIONS;
            return;
        }
        let frozen = Frozen::of(builder);
        allowance.latest = frozen.bytes() as u64;
        if allowance.latest <= room {
            allowance.spent += allowance.latest;
            self.builder = Some(frozen);
        }
    }

    pub(crate) fn add_stitcher(&mut self, stitcher: &Stitcher) {
        if self.builder.is_some() {
            self.unfinished = stitcher.unfinished().clone();
        }
    }

    pub(super) fn into_checkpoint(self) -> Option<Checkpoint> {
        let Self { byte_offset, recorder, builder, unfinished, .. } = self;
        Some(Checkpoint { byte_offset, recorder, builder: builder?, unfinished })
    }
}

#[derive(Debug)]
pub(super) struct Checkpoint {
    pub(super) byte_offset: u64,
    recorder: Recorder,
    builder: Frozen,
    unfinished: UnfinishedWaves,
}

impl Checkpoint {
    /// That of a machine which has taken nothing yet.
    pub(super) fn at_start(machine: Machine) -> Self {
        Self {
            byte_offset: 0,
            recorder: machine.recorder,
            builder: Frozen::of(machine.builder.as_ref()),
            unfinished: UnfinishedWaves::default(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.builder.bytes() + self.unfinished.bytes()
    }

    /// Returns a machine that takes the stream from here on, and readies `stitcher` for its waves.
    pub(super) fn resume(&self, stitcher: &mut Stitcher) -> Machine {
        stitcher.resume(self.unfinished.clone());
        let mut machine = Machine::new(self.recorder.clone(), self.builder.thaw());
        machine.feed.move_to(self.byte_offset, &[]);
        machine
    }
}
