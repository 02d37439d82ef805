//! Running the front of one stream on a second thread.
//!
//! The calling thread reads a few pieces ahead and delivers what comes back, so neither the reader
//! nor the sink has to be `Send`. Every buffer travels in a circle, which bounds memory.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::{mem, thread};

use att_machine::{Outbox, Spares};

use super::back::Back;
use super::front::Front;
use super::read_piece;
use crate::{Diagnostic, Error, InstructionSource, Sink, StreamInfo, StreamSummary, Wants};

/// Larger than for one thread, since each piece costs a wake-up.
const PIECE_BYTES: usize = 256 << 10;

/// Enough that neither thread waits for the other's hiccups.
const PIECES_IN_FLIGHT: usize = 4;

/// A piece of the stream on the way out, and its records on the way back.
#[derive(Default)]
struct Parcel {
    piece: Vec<u8>,
    info: Option<StreamInfo>,
    outbox: Outbox,
    is_refused: bool,
}

impl Parcel {
    fn collect(&mut self, info: StreamInfo, outbox: &mut Outbox) {
        self.info = Some(info);
        self.outbox.items.append(&mut outbox.items);
        outbox.spare.absorb(&mut self.outbox.spare);
    }
}

pub(super) fn run(
    reader: &mut dyn Read,
    source: &mut dyn InstructionSource,
    sink: &mut dyn Sink,
) -> Result<StreamSummary, Error> {
    let wants = sink.wants();
    let mut back = Back::new(wants);
    let (read, outcome) = thread::scope(|scope| {
        let ((to_front, pieces), (to_back, parcels)) = (mpsc::channel(), mpsc::channel());
        let front =
            thread::Builder::new().spawn_scoped(scope, move || work(wants, &pieces, &to_back))?;
        let mut feeder = Feeder { reader, to_front: Some(to_front), read: Ok(()) };
        (0..PIECES_IN_FLIGHT).for_each(|_| feeder.send(Parcel::default()));
        for mut parcel in parcels {
            if let Some(info) = parcel.info {
                back.deliver(info, &mut parcel.outbox, source, sink);
            }
            feeder.send(parcel);
        }
        let outcome = front.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok::<_, io::Error>((feeder.read, outcome))
    })?;
    let summary = back.close(outcome, sink);
    read?;
    summary
}

struct Feeder<'a> {
    reader: &'a mut dyn Read,
    /// Dropping it tells the front that the stream has ended.
    to_front: Option<Sender<Parcel>>,
    read: io::Result<()>,
}

impl Feeder<'_> {
    fn send(&mut self, mut parcel: Parcel) {
        let Some(to_front) = self.to_front.take().filter(|_| !parcel.is_refused) else { return };
        self.read = read_piece(self.reader, &mut parcel.piece, PIECE_BYTES).map(drop);
        let has_more = parcel.piece.len() == PIECE_BYTES && self.read.is_ok();
        if to_front.send(parcel).is_ok() && has_more {
            self.to_front = Some(to_front);
        }
    }
}

fn work(
    wants: Wants,
    pieces: &Receiver<Parcel>,
    to_back: &Sender<Parcel>,
) -> Result<StreamSummary, Diagnostic> {
    let mut front = Front::new(wants, Spares::default());
    for mut parcel in pieces {
        let piece = mem::take(&mut parcel.piece);
        front.push(&piece, &mut |info, outbox| parcel.collect(info, outbox));
        (parcel.piece, parcel.is_refused) = (piece, front.refusal().is_some());
        // The other side is gone only if its sink has panicked.
        let _ = to_back.send(parcel);
    }
    let mut last = Parcel::default();
    let outcome =
        front.finish(&mut |info, outbox| last.collect(info, outbox), &mut Spares::default());
    let _ = to_back.send(last);
    outcome
}
