//! The compute registers, from which dispatches are described.

use att_records::{Dispatch, record};

use crate::{Pipe, Write};

/// The registers that all pipes share: `NUM_THREAD_X`, `_Y` and `_Z`, and `PGM_RSRC1` to `3`.
const SHARED: [u16; 6] = [0x07, 0x08, 0x09, 0x12, 0x13, 0x2d];

/// The first of each pipe's own: the halves of `PGM`, then those of `DISPATCH_PKT_ADDR`.
const FIRST_OWN: u16 = 0x0c;

/// The units in which the resource registers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Granules {
    vgprs: u32,
    lds_bytes: u32,
    counts_sgprs: bool,
}

impl Granules {
    /// `version` is 0 for gfx9, 1 for MI350, and otherwise that of the HEADER token.
    pub fn of_version(version: u8) -> Self {
        let (vgprs, lds_bytes) = match version {
            1 => (8, 1280),
            0 | 2..=4 => (8, 512),
            5.. => (16, 1024),
        };
        Self { vgprs, lds_bytes, counts_sgprs: version <= 1 }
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
        (high << 32 | low) << 8 & ((1 << 48) - 1)
    }

    pub(crate) fn describe(&self, granules: Granules) -> Dispatch {
        let [x, y, z, rsrc1, rsrc2, _] = self.shared;
        let lds_granules = rsrc2 >> 15 & 0x1ff;
        record!(Dispatch {
            threads: [x, y, z],
            vgprs: ((rsrc1 & 0x3f) + 1) * granules.vgprs,
            sgprs: if granules.counts_sgprs { ((rsrc1 >> 7 & 7) + 1) * 16 } else { 128 },
            user_sgprs: (rsrc2 >> 1 & 0x1f) as u16,
            lds_bytes: lds_granules * granules.lds_bytes,
            lds_granules: lds_granules as u16,
            flags: rsrc1 >> 10 & 3 | (rsrc1 >> 14 & 1) << 2 | (rsrc2 & 1) << 3,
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
