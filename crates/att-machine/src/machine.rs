//! A wave machine: a recorder that scans blocks onto a tape, and a builder that plays the tape.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use att_records::{StreamInfo, StreamSummary};
use att_tokens::bulk::{BLOCK_BYTES, Block, Ending, Feed, Recorder, Tape};

use crate::{Outbox, Packer, Spares, Stream};

/// Makes records, and waves without PCs, from tokens.
pub trait Builder: Send + Sync {
    /// The state that is the same for every generation, with the output.
    fn stream(&mut self) -> &mut Stream;

    /// Takes the next blocks.
    fn play(&mut self, tape: &Tape);

    /// Takes the `last` tokens of the stream, and gives up everything that is still held.
    fn finish(&mut self, last: &Tape, ending: Ending) -> StreamSummary;

    /// Takes the `last` tokens before a gap in the stream, and gives up every wave.
    fn interrupt(&mut self, last: &Tape, ending: Ending);

    /// Where in the stream each wave that it holds was launched.
    fn launch_offsets(&mut self) -> Vec<u64>;

    /// What another thread needs to draft later blocks, unless there is nothing to gain from that.
    fn drafter(&self) -> Option<Arc<dyn Drafter>>;

    /// Takes the next blocks from their draft, with the same result as [`play`](Self::play). If the
    /// draft rests on a wrong guess, it changes nothing and returns false.
    fn adopt(&mut self, draft: Draft) -> bool;

    /// A copy that can go on by itself. Its outbox is empty.
    fn duplicate(&self) -> Box<dyn Builder>;

    /// Shows `packer` every list that can be long, always in the same order.
    fn pack(&mut self, packer: &mut Packer<'_>);
}

/// Does the bulk of a builder's work on some blocks, without knowing the state before them.
pub trait Drafter: Send + Sync {
    /// How many of the blocks before it would like to see.
    fn warm_up_blocks(&self) -> usize;

    /// The blocks of `tape` must lie in one section. Returns `None` if they hold something that only
    /// the builder can take.
    fn draft(&self, warm_up: &Tape, tape: &Tape, spares: &mut Spares) -> Option<Draft>;
}

/// What a [`Drafter`] has worked out. Only a builder of the same generation can read it.
pub type Draft = Box<dyn Any + Send + Sync>;

/// Empties an outbox of its items, and may give it spare buffers.
pub type Deliver<'a> = dyn FnMut(&mut Outbox) + 'a;

/// Turns the bytes of one stream, from its header on, into the items of an outbox.
pub struct Machine {
    /// What the header says.
    pub info: StreamInfo,
    /// Cuts the bytes into blocks.
    pub feed: Feed,
    /// The first step of each block.
    pub recorder: Recorder,
    /// The second.
    pub builder: Box<dyn Builder>,
    pub(crate) tape: Tape,
    /// How many bytes the offsets have passed over at gaps.
    skipped: u64,
}

impl Machine {
    /// A machine at the start of a stream.
    pub fn new(recorder: Recorder, mut builder: Box<dyn Builder>) -> Self {
        let feed = Feed::new(recorder.look_ahead());
        Self {
            info: builder.stream().info,
            feed,
            recorder,
            builder,
            tape: Tape::default(),
            skipped: 0,
        }
    }

    /// Takes the next bytes, and calls `deliver` after each block that has yielded something.
    pub fn push(&mut self, bytes: &[u8], deliver: &mut Deliver<'_>) {
        let Self { feed, recorder, builder, tape, .. } = self;
        feed.push(bytes, |block| step(recorder, builder.as_mut(), tape, block, deliver));
    }

    /// Ends the stream. What that yields after the last block is left in the outbox that it returns.
    pub fn finish(mut self, deliver: &mut Deliver<'_>) -> (StreamSummary, Outbox) {
        let ending = self.drain(deliver);
        let mut summary = self.builder.finish(&self.tape, ending);
        summary.bytes -= self.skipped;
        (summary, std::mem::take(&mut self.builder.stream().outbox))
    }

    /// Takes a gap in the stream. The bytes after it count as the start of the next block.
    pub fn interrupt(&mut self, deliver: &mut Deliver<'_>) {
        let ending = self.drain(deliver);
        self.builder.interrupt(&self.tape, ending);
        deliver(&mut self.builder.stream().outbox);
        let offset = ending.length.next_multiple_of(BLOCK_BYTES as u64);
        self.skipped += offset - ending.length;
        self.feed.move_to(offset, &[]);
        self.recorder.resume_at(offset);
    }

    /// A copy that has only those bytes whose meaning no later ones can change.
    pub(crate) fn settled_copy(&self) -> Self {
        let held = self.feed.held();
        let offset = self.feed.offset();
        let mut copy = Self::new(self.recorder.clone(), self.builder.duplicate());
        copy.feed.move_to(offset, &held[..self.recorder.settled_length(offset, held)]);
        copy
    }

    /// Plays the blocks that wait for later bytes, as if none came. The very last tokens are left on the tape.
    pub(crate) fn drain(&mut self, deliver: &mut Deliver<'_>) -> Ending {
        let Self { feed, recorder, builder, tape, .. } = self;
        let feed = std::mem::replace(feed, Feed::new(recorder.look_ahead()));
        let length = feed.length();
        feed.finish(|block| step(recorder, builder.as_mut(), tape, block, deliver));
        tape.clear();
        recorder.finish(length, tape)
    }
}

fn step(
    recorder: &mut Recorder,
    builder: &mut dyn Builder,
    tape: &mut Tape,
    block: Block<'_>,
    deliver: &mut Deliver<'_>,
) {
    tape.clear();
    recorder.record(block, tape);
    builder.play(tape);
    let outbox = &mut builder.stream().outbox;
    if !outbox.items.is_empty() {
        deliver(outbox);
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("info", &self.info).finish_non_exhaustive()
    }
}
