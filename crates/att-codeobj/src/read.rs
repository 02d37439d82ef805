//! Checked reads of unaligned little-endian fields and of strings.

use std::ops::Range;

use crate::ErrorKind;
use crate::limits::MAX_TEXT_RATIO;

fn array_at<const N: usize>(data: &[u8], offset: usize) -> Option<[u8; N]> {
    data.get(offset..)?.first_chunk().copied()
}

pub(crate) fn u16_at(data: &[u8], offset: usize) -> Option<u16> {
    array_at(data, offset).map(u16::from_le_bytes)
}

pub(crate) fn u32_at(data: &[u8], offset: usize) -> Option<u32> {
    array_at(data, offset).map(u32::from_le_bytes)
}

pub(crate) fn u64_at(data: &[u8], offset: usize) -> Option<u64> {
    array_at(data, offset).map(u64::from_le_bytes)
}

/// The part of `size` bytes at `offset` that a buffer of `len` bytes holds.
pub(crate) fn clamp(offset: u64, size: u64, len: usize) -> Range<usize> {
    let within = |position: u64| position.min(len as u64) as usize;
    within(offset)..within(offset.saturating_add(size))
}

/// The bytes before the first NUL, or all of them.
pub(crate) fn until_nul(data: &[u8]) -> &[u8] {
    std::ffi::CStr::from_bytes_until_nul(data).map_or(data, |text| text.to_bytes())
}

/// Enforces [`MAX_TEXT_RATIO`] for one table.
#[derive(Debug)]
pub(crate) struct TextBudget(usize);

impl TextBudget {
    pub(crate) fn for_file(len: usize) -> Self {
        Self(len.saturating_mul(MAX_TEXT_RATIO))
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<(), ErrorKind> {
        if bytes > self.0 {
            self.0 = 0;
            let what = "times the file's size in names";
            return Err(ErrorKind::Limit { what, limit: MAX_TEXT_RATIO });
        }
        self.0 -= bytes;
        Ok(())
    }
}
