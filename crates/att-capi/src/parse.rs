//! One parse call: a sequence of buffers, each a stream of its own.

use std::ptr;

use att_decoder::{Decoder, InstructionSource};

use crate::deliver::Delivery;
use crate::{Bound, SeDataFunction, Status, TraceFunction, bytes};

pub(crate) enum Buffers<'a> {
    One(&'a [u8]),
    From(Bound<SeDataFunction>),
}

pub(crate) fn all(
    buffers: Buffers<'_>,
    source: impl InstructionSource,
    records: Bound<TraceFunction>,
) -> Result<(), Status> {
    let (mut decoder, mut delivery) = (Decoder::new(source), Delivery::for_parse(records));
    let mut decode = |buffer: &[u8]| {
        decoder.decode(buffer, &mut delivery).map(drop).or(Err(Status::ERROR_INVALID_SHADER_DATA))
    };
    let Bound(next, userdata) = match buffers {
        Buffers::One([]) => return Ok(()),
        Buffers::One(buffer) => return decode(buffer),
        Buffers::From(supplier) => supplier,
    };
    let (mut data, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the callback is the caller's to vouch for, and gets two valid pointers.
    while unsafe { next(&mut data, &mut size, userdata) } != 0 && !data.is_null() && size != 0 {
        // SAFETY: the callback's buffer lasts until it is called again.
        decode(unsafe { bytes(data.cast_const().cast(), size) })?;
    }
    Ok(())
}
