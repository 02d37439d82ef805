//! One parse call: a sequence of buffers, each a stream of its own.

use std::cell::Cell;
use std::ptr;

use att_decoder::{Decoder, InstructionSource, NoCode};

use crate::deliver::{Delivery, RecordArrays};
use crate::{Bound, SeDataFunction, Status, TraceFunction, bytes};

/// Memory is kept only after calls of this size, for which getting it is much of the work.
const MAX_WARM_BUFFER_BYTES: usize = 16 << 20;
const MAX_WARM_ARRAY_BYTES: usize = 4 << 20;

/// The emptied buffers of a thread's last call. Profilers make one call for each file.
#[derive(Default)]
struct Warm {
    decoder: Decoder<NoCode>,
    arrays: RecordArrays,
}

thread_local! {
    static WARM: Cell<Warm> = Cell::default();
}

pub(crate) enum CallerBuffers<'a> {
    One(&'a [u8]),
    From(Bound<SeDataFunction>),
}

/// `refresh` brings the source up to date before each buffer.
pub(crate) fn all<S: InstructionSource>(
    buffers: CallerBuffers<'_>,
    source: S,
    refresh: impl Fn(&mut S),
    records: Bound<TraceFunction>,
) -> Result<(), Status> {
    // A call from within a callback, or from a thread that is ending, finds nothing and starts anew.
    let Warm { decoder, arrays } = WARM.try_with(Cell::take).unwrap_or_default();
    let mut decoder = decoder.with_source(source);
    let mut delivery = Delivery::for_parse(records, arrays);
    let mut largest = 0;
    let outcome = each_buffer(buffers, |buffer| {
        largest = largest.max(buffer.len());
        refresh(decoder.source_mut());
        decoder.decode(buffer, &mut delivery).map(drop).or(Err(Status::ERROR_INVALID_SHADER_DATA))
    });
    if largest <= MAX_WARM_BUFFER_BYTES && delivery.arrays.bytes() <= MAX_WARM_ARRAY_BYTES {
        let warm = Warm { decoder: decoder.with_source(NoCode), arrays: delivery.arrays };
        let _ = WARM.try_with(|kept| kept.set(warm));
    }
    outcome
}

fn each_buffer(
    buffers: CallerBuffers<'_>,
    mut decode: impl FnMut(&[u8]) -> Result<(), Status>,
) -> Result<(), Status> {
    let Bound(next, userdata) = match buffers {
        CallerBuffers::One([]) => return Ok(()),
        CallerBuffers::One(buffer) => return decode(buffer),
        CallerBuffers::From(supplier) => supplier,
    };
    let mut data = ptr::null_mut();
    let mut size = 0;
    // SAFETY: the callback is the caller's to vouch for, and gets two valid pointers.
    while unsafe { next(&mut data, &mut size, userdata) } != 0 && !data.is_null() && size != 0 {
        // SAFETY: the callback's buffer lasts until it is called again.
        decode(unsafe { bytes(data.cast_const().cast(), size) })?;
    }
    Ok(())
}
