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

struct Conveyor<'a> {
    queues: Mutex<Queues<'a>>,
    changed: Condvar,
}

impl<'a> Conveyor<'a> {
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
struct Closing<'a, 'b>(&'a Conveyor<'b>);

impl Drop for Closing<'_, '_> {
    fn drop(&mut self) {
        self.0.change(|queues| queues.is_closed = true);
    }
}

/// Takes the items that so many bytes have yielded out of an outbox, and says whether to go on.
type Deliver<'a> = dyn FnMut(&mut Outbox, usize) -> bool + 'a;

/// Decodes all that `reader` has.
///
/// Returns `None`, having read nothing, if no thread can be started.
pub(super) fn run(
    reader: &mut dyn Read,
    (scanning, builder): (Scanning<'_>, &mut dyn Builder),
    deliver: &mut Deliver<'_>,
) -> Option<io::Result<()>> {
    let queues = Queues {
        read: VecDeque::new(),
        scanned: VecDeque::new(),
        built: VecDeque::new(),
        scanning: Some(scanning),
        is_closed: false,
    };
    let conveyor = Conveyor { queues: Mutex::new(queues), changed: Condvar::new() };
    thread::scope(|scope| {
        let helper =
            thread::Builder::new().spawn_scoped(scope, || build(&conveyor, builder)).ok()?;
        let outcome = read_and_deliver(&conveyor, reader, deliver);
        helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Some(outcome)
    })
}

fn read_and_deliver(
    conveyor: &Conveyor<'_>,
    reader: &mut dyn Read,
    deliver: &mut Deliver<'_>,
) -> io::Result<()> {
    let _closing = Closing(conveyor);
    let mut has_more = Ok(true);
    let mut in_flight = 0;
    let is_open = |has_more: &io::Result<bool>| matches!(has_more, Ok(true));
    while is_open(&has_more) || in_flight > 0 {
        let mut parcel = Parcel::default();
        if in_flight == PARCELS || !is_open(&has_more) {
            // A long burst leaves enough to deliver while the other thread has its turn to scan.
            let Some(built) = conveyor.next(PARCELS, |queues| queues.built.pop_front()) else {
                break;
            };
            parcel = built;
            in_flight -= 1;
            if !deliver(&mut parcel.outbox, parcel.piece.bytes().len()) {
                return Ok(());
            }
        }
        if is_open(&has_more) {
            has_more = parcel.piece.read(reader);
            in_flight += 1;
            conveyor.change(|queues| queues.read.push_back(parcel));
        }
    }
    has_more.map(drop)
}

fn build(conveyor: &Conveyor<'_>, builder: &mut dyn Builder) {
    let _closing = Closing(conveyor);
    while let Some(mut parcel) = conveyor.next(1, |queues| queues.scanned.pop_front()) {
        builder.outbox().spare.absorb(&mut parcel.outbox.spare);
        builder.play(&parcel.tape);
        std::mem::swap(&mut parcel.outbox.items, &mut builder.outbox().items);
        conveyor.change(|queues| queues.built.push_back(parcel));
    }
}
