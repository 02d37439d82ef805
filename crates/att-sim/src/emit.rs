//! The tokens that each generation leaves for what the scheduler does.

use std::collections::BTreeSet;

use att_decoder::Generation;
use att_decoder::tokens::{WriteError, gfx9, rdna};

use crate::program::Action;
use crate::{LOAD_ADDRESS, Launch};

// Compute registers, which are the ones below `COMPUTE_REGISTERS`.
const DISPATCH_INITIATOR: u16 = 0;
const NUM_THREAD_X: u16 = 7;
const NUM_THREAD_Y: u16 = 8;
const NUM_THREAD_Z: u16 = 9;
const PGM_LO: u16 = 0x0c;
const PGM_HI: u16 = 0x0d;
const PGM_RSRC1: u16 = 0x12;
const PGM_RSRC2: u16 = 0x13;
/// On gfx9, a pipe's events appear as writes to this one.
const PIPE_EVENT: u16 = 0x7f;
const COMPUTE_REGISTERS: u16 = 0x80;

// The registers through which a profiler writes into the trace.
const USERDATA2: u16 = 0xc342;
const USERDATA3: u16 = 0xc343;

const CS_PARTIAL_FLUSH: u8 = 7;
/// The header of gfx9's packet with a reading of the 100 MHz clock.
const CLOCK_PACKET: u32 = 5;

/// What a profiler writes first: the enable word and the clock's rate.
const PREAMBLE: [u32; 2] = [0x434f_5200, 0x186a_0006];

/// The room between the load addresses of two code objects.
const OBJECT_BYTES: u32 = 1 << 24;

fn load_address(code_object: u32) -> u64 {
    LOAD_ADDRESS + u64::from(code_object - 1) * u64::from(OBJECT_BYTES)
}

/// Pairs of a header and its payload: both halves of the address, both of the size, and the tail with the id.
fn load_marker(code_object: u32) -> [[u32; 2]; 5] {
    /// In the tail, this says that the object was loaded before the trace began.
    const FROM_START: u32 = 2;

    let address = load_address(code_object);
    [
        [0x204, address as u32],
        [0x304, (address >> 32) as u32],
        [0x104, OBJECT_BYTES],
        [0x404, 0],
        [4, code_object << 2 | FROM_START],
    ]
}

/// Shader cycles in one tick of the 100 MHz clock.
const CYCLES_PER_TICK: i64 = 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Seat {
    pub(crate) simd: u8,
    pub(crate) slot: u8,
}

pub(crate) enum Emitter {
    Gfx9(gfx9::Writer<Vec<u8>>),
    Rdna(rdna::Writer<Vec<u8>>, Generation),
}

type Emitted = Result<(), WriteError>;

impl Emitter {
    pub(crate) fn new(
        generation: Generation,
        code_objects: BTreeSet<u32>,
    ) -> Result<Self, WriteError> {
        let mut emitter = match generation {
            Generation::Gfx9 => Self::Gfx9(gfx9::Writer::new(
                Vec::new(),
                gfx9::Header::default().version(5).simd_mask(15),
            )?),
            _ => Self::Rdna(
                rdna::Writer::new(Vec::new(), rdna::Header::for_generation(generation))?,
                generation,
            ),
        };
        let markers = code_objects.into_iter().flat_map(load_marker).flatten();
        for word in PREAMBLE.into_iter().chain(markers) {
            emitter.register(0, USERDATA2, word)?;
        }
        Ok(emitter)
    }

    pub(crate) fn bytes(&mut self) -> &mut Vec<u8> {
        match self {
            Self::Gfx9(writer) => writer.get_mut(),
            Self::Rdna(writer, _) => writer.get_mut(),
        }
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        match self {
            Self::Gfx9(writer) => writer.finish(),
            Self::Rdna(writer, _) => writer.finish(),
        }
    }

    fn register(&mut self, time: i64, address: u16, data: u32) -> Emitted {
        match (self, address) {
            (Self::Gfx9(writer), ..COMPUTE_REGISTERS) => writer
                .write_at(time, gfx9::RegCs::default().me(1).address(address as u8).data(data)),
            (Self::Gfx9(writer), _) => writer
                .write_at(time, gfx9::Reg::default().me(1).write(true).address(address).data(data)),
            (Self::Rdna(writer, _), _) => writer.write_at(
                time,
                rdna::Reg::default()
                    .compute(address < COMPUTE_REGISTERS)
                    .address(address)
                    .data(data),
            ),
        }
    }

    fn read_clock(&mut self, time: i64) -> Emitted {
        let ticks = 1_000_000 + (time / CYCLES_PER_TICK) as u64;
        match self {
            Self::Rdna(writer, generation) => {
                writer.write_at(time, rdna::Timestamp::reading(ticks, *generation))
            }
            Self::Gfx9(_) => [CLOCK_PACKET, ticks as u32, (ticks >> 32) as u32, ticks as u32]
                .into_iter()
                .try_for_each(|word| self.register(time, USERDATA3, word)),
        }
    }

    pub(crate) fn dispatch(&mut self, time: i64, launch: &Launch) -> Emitted {
        let program = (load_address(launch.code_object) + launch.program.addresses[0]) >> 8;
        // gfx1250 counts registers and LDS in granules of twice the size.
        let (lanes, scale) = match self {
            Self::Gfx9(_) => (64, 1),
            Self::Rdna(_, generation) => {
                (32, if *generation == Generation::Gfx1250 { 2 } else { 1 })
            }
        };
        let vgprs = launch.vgprs.div_ceil(8 * scale) - 1;
        let lds = launch.lds_bytes.div_ceil(512 * scale);
        let threads = lanes * launch.waves_per_group;
        for (address, data) in [
            (PGM_LO, program as u32),
            (PGM_HI, (program >> 32) as u32),
            (NUM_THREAD_X, threads),
            (NUM_THREAD_Y, 1),
            (NUM_THREAD_Z, 1),
            // The constant bits give the scalar registers, and how many are filled at launch.
            (PGM_RSRC1, vgprs | 1 << 7),
            (PGM_RSRC2, lds << 15 | 12),
        ] {
            self.register(time, address, data)?;
        }
        self.read_clock(time)?;
        match self {
            Self::Gfx9(_) => self.register(time, DISPATCH_INITIATOR, 1),
            Self::Rdna(writer, _) => {
                writer.write_at(time, rdna::RegInit::default().initiator(2).data(1))
            }
        }
    }

    pub(crate) fn flush(&mut self, time: i64) -> Emitted {
        self.read_clock(time)?;
        match self {
            Self::Gfx9(_) => self.register(time, PIPE_EVENT, CS_PARTIAL_FLUSH.into()),
            Self::Rdna(writer, _) => {
                writer.write_at(time, rdna::Event::default().id(CS_PARTIAL_FLUSH))
            }
        }
    }

    pub(crate) fn start(
        &mut self,
        time: i64,
        cu: u8,
        Seat { simd, slot }: Seat,
        group: u32,
    ) -> Emitted {
        match self {
            Self::Gfx9(writer) => writer.write_at(
                time,
                gfx9::WaveStart::default()
                    .cu(cu)
                    .simd(simd)
                    .slot(slot)
                    .count(64)
                    .workgroup(group as u8 % 8),
            ),
            Self::Rdna(writer, _) => writer
                .write_at(time, rdna::WaveStart::default().wgp(cu).simd(simd).slot(slot).count(32)),
        }
    }

    pub(crate) fn end(&mut self, time: i64, cu: u8, Seat { simd, slot }: Seat) -> Emitted {
        match self {
            Self::Gfx9(writer) => {
                writer.write_at(time, gfx9::WaveEnd::default().cu(cu).simd(simd).slot(slot))
            }
            Self::Rdna(writer, _) => {
                writer.write_at(time, rdna::WaveEnd::default().wgp(cu).simd(simd).slot(slot))
            }
        }
    }

    fn status(writer: &mut gfx9::Writer<Vec<u8>>, time: i64, seat: Seat, status: u32) -> Emitted {
        writer.write_at(
            time,
            gfx9::Issue::default().simd(seat.simd).statuses(status << (2 * seat.slot)),
        )
    }

    pub(crate) fn stall(&mut self, time: i64, seat: Seat) -> Emitted {
        match self {
            Self::Gfx9(writer) => Self::status(writer, time, seat, gfx9::Issue::STALL),
            Self::Rdna(writer, _) => {
                writer.write_at(time, rdna::WaveReady::default().slots(1 << seat.slot))
            }
        }
    }

    pub(crate) fn immediate(&mut self, time: i64, seat: Seat) -> Emitted {
        match self {
            Self::Gfx9(writer) => Self::status(writer, time, seat, gfx9::Issue::IMMEDIATE),
            Self::Rdna(writer, _) => writer.write_at(time, rdna::ImmOne::default().slot(seat.slot)),
        }
    }

    pub(crate) fn mark(&mut self, time: i64, seat: Seat, word: u32) -> Emitted {
        self.immediate(time, seat)?;
        match self {
            Self::Gfx9(writer) => writer.write_at(
                time,
                gfx9::InstUserdata::default().simd(seat.simd).slot(seat.slot).data(word),
            ),
            Self::Rdna(writer, _) => {
                writer.write_at(time, rdna::ShaderData::default().slot(seat.slot).data(word))
            }
        }
    }

    pub(crate) fn issue(&mut self, time: i64, seat: Seat, action: Action, taken: bool) -> Emitted {
        // The op that an INST token of each family has for it.
        let (gfx9_op, rdna_op) = match action {
            Action::ScalarLoad => (0, 1),
            Action::Vector => (5, 10),
            Action::Matrix => (28, 14),
            Action::Lds => (6, 41),
            Action::Load => (2, 47),
            Action::Store => (3, 49),
            Action::Branch { .. } if taken => (12, 3),
            Action::Branch { .. } => (13, 4),
            Action::Signal => (15, 122),
            Action::Barrier | Action::End => (15, 19),
            _ => (1, 0),
        };
        match self {
            Self::Gfx9(writer) => {
                Self::status(writer, time, seat, gfx9::Issue::INST)?;
                writer.write_at(
                    time,
                    gfx9::Inst::default().simd(seat.simd).slot(seat.slot).op(gfx9_op),
                )
            }
            Self::Rdna(writer, _) => {
                // gfx1250 cannot always use the short token.
                let short = rdna::ValuInst::default().slot(seat.slot);
                if action == Action::Vector && writer.write_at(time, short).is_ok() {
                    return Ok(());
                }
                writer.write_at(time, rdna::Inst::default().slot(seat.slot).op(rdna_op))
            }
        }
    }
}
