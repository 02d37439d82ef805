//! Wave slots anywhere in the shader engine.

use att_records::{Occupancy, Pc, record};

/// A wave slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The compute unit: up to 15, plus 128 for the second shader array.
    pub cu: u8,
    /// The SIMD, up to 3.
    pub simd: u8,
    /// The slot, up to 31.
    pub slot: u8,
}

impl Location {
    #[inline]
    fn index(self) -> usize {
        let cu = usize::from(self.cu & 15 | self.cu >> 7 << 4);
        (usize::from(self.slot & 31) * 32 + cu) * 4 + usize::from(self.simd & 3)
    }

    /// The record of `resident` leaving this slot.
    #[inline]
    pub fn end(self, time: i64, resident: Resident) -> Occupancy {
        let (Self { cu, simd, slot }, Resident { pc, dispatch }) = (self, resident);
        record!(Occupancy { time, pc, dispatch, cu, simd, slot })
    }

    /// The record of `resident` taking this slot.
    #[inline]
    pub fn start(self, time: i64, resident: Resident) -> Occupancy {
        let mut record = self.end(time, resident);
        record.is_start = true;
        record
    }
}

/// What is known of the wave in a slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resident {
    /// Its entry point.
    pub pc: Pc,
    /// The index of its dispatch.
    pub dispatch: Option<u32>,
}

/// The residents of slots.
#[derive(Clone, Debug, Default)]
pub struct LocationMap(Vec<Option<Resident>>);

impl LocationMap {
    /// The entry of `location`.
    #[inline]
    pub fn at(&mut self, location: Location) -> &mut Option<Resident> {
        let index = location.index();
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        &mut self.0[index]
    }

    /// The dispatches of all residents.
    pub fn dispatches(&self) -> impl Iterator<Item = Option<u32>> {
        self.0.iter().flatten().map(|resident| resident.dispatch)
    }
}
