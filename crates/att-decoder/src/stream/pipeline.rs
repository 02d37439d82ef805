//! Decoding the bulk of one stream on two threads.
//!
//! A parcel goes round four stages: reading, scanning, building waves and delivering. The calling
//! thread reads and delivers, so neither the reader nor the sink has to be `Send`. A second thread
//! builds waves. Whichever is idle scans, which evens out the load for any trace and any sink.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use att_machine::{Builder, Outbox};
use att_tokens::bulk::Tape;

use super::front::Scanning;
use super::piece::Piece;

/// Enough that neither thread waits for the other's hiccups. It also bounds memory.
const PARCELS: usize = 12;

/// A piece of the stream, its tokens and its records.
#[derive(Default)]
struct Parcel {
    piece: Piece,
    tape: Tape,
    outbox: Outbox,
}

/// The parcels that wait for each stage, in the order of the stream.
struct Queues<'a> {
    read: VecDeque<Parcel>,
    scanned: VecDeque<Parcel>,
    built: VecDeque<Parcel>,
    /// It is away while a thread uses it.
    scanning: Option<Scanning<'a>>,
    /// One of the threads has left, because all is done or in a panic.
    is_closed: bool,
}

struct Line<'a> {
    queues: Mutex<Queues<'a>>,
    changed: Condvar,
}

impl<'a> Line<'a> {
    fn lock(&self) -> MutexGuard<'_, Queues<'a>> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Queues<'a>)) {
        change(&mut self.lock());
        self.changed.notify_one();
    }

    /// Scans, or else waits, until `own` gives a parcel. A thread that has begun to scan goes on
    /// for up to `burst` parcels before it looks again.
    fn next(
        &self,
        burst: usize,
        own: impl Fn(&mut Queues<'a>) -> Option<Parcel>,
    ) -> Option<Parcel> {
        let mut queues = self.lock();
        while !queues.is_closed {
            if let Some(parcel) = own(&mut queues) {
                return Some(parcel);
            }
            let Queues { read, scanning, .. } = &mut *queues;
            let Some(mut scanning) = scanning.take_if(|_| !read.is_empty()) else {
                queues = self.changed.wait(queues).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            for _ in 0..burst {
                let Some(mut parcel) = queues.read.pop_front() else { break };
                drop(queues);
                scanning.record(parcel.piece.bytes(), &mut parcel.tape);
                queues = self.lock();
                queues.scanned.push_back(parcel);
                self.changed.notify_one();
            }
            queues.scanning = Some(scanning);
        }
        None
    }
}

/// Releases the other thread when this one leaves.
struct Closing<'a, 'b>(&'a Line<'b>);

impl Drop for Closing<'_, '_> {
    fn drop(&mut self) {
        self.0.change(|queues| queues.is_closed = true);
    }
}

/// Decodes all that `reader` has. `deliver` empties an outbox of its items.
///
/// Returns `None`, having read nothing, if no thread can be started.
pub(super) fn run(
    reader: &mut dyn Read,
    (scanning, builder): (Scanning<'_>, &mut dyn Builder),
    deliver: &mut dyn FnMut(&mut Outbox),
) -> Option<io::Result<()>> {
    let [read, scanned, built] = Default::default();
    let queues = Queues { read, scanned, built, scanning: Some(scanning), is_closed: false };
    let line = Line { queues: Mutex::new(queues), changed: Condvar::new() };
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, || build(&line, builder)).ok()?;
        let outcome = read_and_deliver(&line, reader, deliver);
        helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Some(outcome)
    })
}

fn read_and_deliver(
    line: &Line<'_>,
    reader: &mut dyn Read,
    deliver: &mut dyn FnMut(&mut Outbox),
) -> io::Result<()> {
    let _closing = Closing(line);
    let (mut has_more, mut in_flight) = (Ok(true), 0);
    let is_open = |has_more: &io::Result<bool>| matches!(has_more, Ok(true));
    while is_open(&has_more) || in_flight > 0 {
        let mut parcel = Parcel::default();
        if in_flight == PARCELS || !is_open(&has_more) {
            // A long burst leaves enough to deliver while the other thread has its turn to scan.
            let Some(built) = line.next(PARCELS, |queues| queues.built.pop_front()) else { break };
            (parcel, in_flight) = (built, in_flight - 1);
            deliver(&mut parcel.outbox);
        }
        if is_open(&has_more) {
            (has_more, in_flight) = (parcel.piece.read(reader), in_flight + 1);
            line.change(|queues| queues.read.push_back(parcel));
        }
    }
    has_more.map(drop)
}

fn build(line: &Line<'_>, builder: &mut dyn Builder) {
    let _closing = Closing(line);
    while let Some(mut parcel) = line.next(1, |queues| queues.scanned.pop_front()) {
        builder.outbox().spare.absorb(&mut parcel.outbox.spare);
        builder.play(&parcel.tape);
        std::mem::swap(&mut parcel.outbox.items, &mut builder.outbox().items);
        line.change(|queues| queues.built.push_back(parcel));
    }
}
