//! Wave slots anywhere in the shader engine.

use att_records::{Occupancy, Pc, record};

const SECOND_ARRAY: u8 = 128;
const CUS_PER_ARRAY: usize = 16;
const SIMDS: usize = 4;
const SLOTS: usize = 32;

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
    /// The slot that a token names. `cu` is the number within the shader array.
    #[inline]
    pub fn new(shader_array: bool, cu: u8, simd: u8, slot: u8) -> Self {
        Self { cu: Self::compute_unit(shader_array, cu), simd, slot }
    }

    /// The number that records give a compute unit, or a workgroup processor, of a shader array.
    #[inline]
    pub fn compute_unit(shader_array: bool, number: u8) -> u8 {
        if shader_array { SECOND_ARRAY | number } else { number }
    }

    /// The slot comes first, since few chips use the high ones.
    #[inline]
    fn index(self) -> usize {
        let array = usize::from(self.cu >= SECOND_ARRAY);
        let cu = array * CUS_PER_ARRAY + usize::from(self.cu) % CUS_PER_ARRAY;
        let slot = usize::from(self.slot) % SLOTS;
        (slot * 2 * CUS_PER_ARRAY + cu) * SIMDS + usize::from(self.simd) % SIMDS
    }

    fn of_index(index: usize) -> Self {
        let cu = index / SIMDS % (2 * CUS_PER_ARRAY);
        let slot = index / SIMDS / (2 * CUS_PER_ARRAY);
        Self::new(
            cu >= CUS_PER_ARRAY,
            (cu % CUS_PER_ARRAY) as u8,
            (index % SIMDS) as u8,
            slot as u8,
        )
    }

    /// The record of `resident` leaving this slot.
    #[inline]
    pub fn end(self, time: i64, Resident { pc, dispatch }: Resident) -> Occupancy {
        let Self { cu, simd, slot } = self;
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
pub struct LocationMap(pub(crate) Vec<Option<Resident>>);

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

    /// All residents, with their slots.
    pub(crate) fn into_residents(self) -> impl Iterator<Item = (Location, Resident)> {
        let residents = self.0.into_iter().enumerate();
        residents.filter_map(|(index, resident)| Some((Location::of_index(index), resident?)))
    }

    /// The dispatches of all residents.
    pub fn dispatches(&self) -> impl Iterator<Item = Option<u32>> {
        self.0.iter().flatten().map(|resident| resident.dispatch)
    }
}
