//! The compute registers, from which dispatches are described.

use att_records::{Dispatch, record};

use super::field::RegisterField;
use super::{Pipe, Write};

/// The registers that all pipes share: `NUM_THREAD_X`, `_Y` and `_Z`, and `PGM_RSRC1` to `3`.
const SHARED: [u16; 6] = [0x07, 0x08, 0x09, 0x12, 0x13, 0x2d];

/// The first of each pipe's own: the halves of `PGM`, then those of `DISPATCH_PKT_ADDR`.
const FIRST_OWN: u16 = 0x0c;

/// `PGM` holds an address of 48 bits without its lowest 8.
const PROGRAM_SHIFT: u32 = 8;
const ADDRESS_MASK: u64 = (1 << 48) - 1;

// The fields of `PGM_RSRC1`. Registers are counted in granules, less one.
const VGPR_GRANULES: RegisterField = RegisterField::new(0, 6);
const SGPR_GRANULES: RegisterField = RegisterField::new(7, 3);
const INVALIDATE_SCALAR_CACHE: RegisterField = RegisterField::new(10, 1);
const INVALIDATE_VECTOR_CACHE: RegisterField = RegisterField::new(11, 1);
const RESTORES_CONTEXT: RegisterField = RegisterField::new(14, 1);

// The fields of `PGM_RSRC2`.
const USES_SCRATCH: RegisterField = RegisterField::new(0, 1);
const USER_SGPRS: RegisterField = RegisterField::new(1, 5);
const LDS_GRANULES: RegisterField = RegisterField::new(15, 9);

const SGPRS_PER_GRANULE: u32 = 16;

/// What every wave gets on chips that do not count them.
const FIXED_SGPRS: u32 = 128;

/// The units in which the resource registers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Granules {
    vgprs: u32,
    lds_bytes: u32,
    counts_sgprs: bool,
}

impl Granules {
    /// Those of gfx9 up to MI300.
    pub const GFX9: Self = Self { vgprs: 8, lds_bytes: 512, counts_sgprs: true };
    /// Those of MI350.
    pub const MI350: Self = Self { lds_bytes: 1280, ..Self::GFX9 };
    const RDNA: Self = Self { counts_sgprs: false, ..Self::GFX9 };
    const GFX1250: Self = Self { vgprs: 16, lds_bytes: 1024, counts_sgprs: false };

    /// Those for the version in a HEADER token. Like AMD's decoder, it takes 0 and 1 for gfx9.
    pub fn of_version(version: u8) -> Self {
        match version {
            0 => Self::GFX9,
            1 => Self::MI350,
            2..=4 => Self::RDNA,
            5.. => Self::GFX1250,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Compute {
    shared: [u32; SHARED.len()],
    own: [[u32; 4]; Pipe::COUNT],
}

impl Compute {
    pub(crate) fn write(&mut self, pipe: Pipe, address: u16, data: u32) {
        let own = usize::from(address.wrapping_sub(FIRST_OWN));
        if let Some(register) = self.own[pipe.index()].get_mut(own) {
            *register = data;
        } else if let Some(index) = SHARED.iter().position(|&shared| shared == address) {
            self.shared[index] = data;
        }
    }

    #[inline]
    pub(crate) fn program_address(&self, pipe: Pipe) -> u64 {
        let [low, high, ..] = self.own[pipe.index()].map(u64::from);
        (high << 32 | low) << PROGRAM_SHIFT & ADDRESS_MASK
    }

    pub(crate) fn describe(&self, granules: Granules) -> Dispatch {
        let [x, y, z, rsrc1, rsrc2, _] = self.shared;
        let lds_granules = LDS_GRANULES.of(rsrc2);
        let counted_sgprs = (SGPR_GRANULES.of(rsrc1) + 1) * SGPRS_PER_GRANULE;
        // In the order of the C interface, from bit 0 up.
        let flags = [
            INVALIDATE_SCALAR_CACHE.of(rsrc1),
            INVALIDATE_VECTOR_CACHE.of(rsrc1),
            RESTORES_CONTEXT.of(rsrc1),
            USES_SCRATCH.of(rsrc2),
        ];
        record!(Dispatch {
            threads: [x, y, z],
            vgprs: (VGPR_GRANULES.of(rsrc1) + 1) * granules.vgprs,
            sgprs: if granules.counts_sgprs { counted_sgprs } else { FIXED_SGPRS },
            user_sgprs: USER_SGPRS.of(rsrc2) as u16,
            lds_bytes: lds_granules * granules.lds_bytes,
            lds_granules: lds_granules as u16,
            flags: flags.iter().rfold(0, |higher, flag| higher << 1 | flag),
        })
    }

    pub(crate) fn preamble(&self) -> Vec<Write> {
        let mut writes = Vec::new();
        for (index, own) in self.own.iter().enumerate() {
            for (address, halves) in (FIRST_OWN..).step_by(2).zip(own.chunks(2)) {
                if halves != [0, 0] {
                    let write =
                        |(address, &half)| Write::Compute(Pipe::from_index(index), address, half);
                    writes.extend((address..).zip(halves).map(write));
                }
            }
        }
        let shared = SHARED.into_iter().zip(self.shared);
        writes.extend(shared.map(|(address, data)| Write::Compute(Pipe::default(), address, data)));
        writes
    }
}
