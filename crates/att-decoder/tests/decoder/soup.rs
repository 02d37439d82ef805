//! Random streams that are mostly plausible, with jumps, traps, replays, losses and clock resets mixed in.
//!
//! Simulated traces have none of those, and noise has so many that no guess at it is ever right.

use att_decoder::Generation;
use att_decoder::tokens::{gfx9, rdna};
use proptest::prelude::*;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Soup {
    pub(crate) generation: Generation,
    pub(crate) seed: u64,
    pub(crate) tokens: u32,
    /// How many slots have waves.
    pub(crate) slots: u32,
    /// One token in so many is odd.
    pub(crate) rarity: u32,
}

pub(crate) fn soups(tokens: std::ops::Range<u32>) -> impl Strategy<Value = Soup> {
    let generations = prop_oneof![Just(Generation::Gfx9), prop::sample::select(Generation::ALL)];
    let rarities = prop::sample::select(&[30, 1000, 10_000, 100_000]);
    (generations, any::<u64>(), tokens, 1..=16u32, rarities).prop_map(
        |(generation, seed, tokens, slots, rarity)| Soup {
            generation,
            seed,
            tokens,
            slots,
            rarity,
        },
    )
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (((self.0 >> 32) * u64::from(bound)) >> 32) as u32
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// The low slots are busy, and the high ones silent for long.
    fn slot(&mut self, slots: u32) -> u8 {
        let bound = if self.one_in(200) { slots } else { slots.div_ceil(2) };
        self.below(bound) as u8
    }
}

/// The address of every wave's first instruction, and of every jump's target, in words.
const ENTRY_WORDS: u64 = 0x100 / 4;

impl Soup {
    pub(crate) fn trace(self) -> Vec<u8> {
        if self.generation == Generation::Gfx9 { self.gfx9() } else { self.rdna() }
    }

    fn gfx9(self) -> Vec<u8> {
        use gfx9::{Inst, InstPc, Issue, Misc, Payload, Timestamp, WaveEnd, WaveStart};
        const JUMP_TO_PC: u8 = 7;
        let mut dice = Dice(self.seed);
        let mut writer = gfx9::Writer::new(Vec::new(), gfx9::Header::default().version(5)).unwrap();
        // A token that cannot be written is left out.
        let mut write = |cycles, payload: Payload| {
            let _ = writer.write(cycles, payload);
        };
        write(0, gfx9::RegCs::default().me(1).address(0x0c).data(1).into());
        let mut is_running = [false; 16];
        let mut is_untyped = [false; 16];
        let mut clock = 1 << 20;
        for _ in 0..self.tokens {
            let wave = dice.slot(self.slots);
            let simd = wave % 4;
            let slot = wave / 4;
            let status =
                |value: u32| Issue::default().simd(simd).statuses(value << (2 * slot)).into();
            let inst = |op| Inst::default().simd(simd).slot(slot).op(op).into();
            let start = WaveStart::default().simd(simd).slot(slot).count(64);
            let jump = InstPc::default().simd(simd).slot(slot).pc(ENTRY_WORDS);
            if dice.one_in(self.rarity) {
                match dice.below(9) {
                    0 => write(0, inst(dice.below(32) as u8)),
                    1 => write(0, Issue::default().simd(simd).statuses(dice.below(1 << 20)).into()),
                    2 => write(0, Misc::default().kind(dice.below(8) as u8).into()),
                    3 => write(0, start.count(dice.pick(&[64, 66])).into()),
                    4 => write(0, WaveEnd::default().simd(simd).slot(slot).into()),
                    5 => write(0, jump.pc(dice.pick(&[0, ENTRY_WORDS])).into()),
                    6 => (0..dice.below(1500)).for_each(|_| write(1020, Misc::default().into())),
                    7 => (0..dice.below(20)).for_each(|_| write(4, status(Issue::STALL))),
                    _ => {
                        // The clock steps forwards or back.
                        clock += u64::from(dice.below(100_000));
                        write(0, Misc::default().kind(Misc::TIME_RESET).into());
                        write(0, Timestamp::default().value(clock).into());
                    }
                }
            } else if !std::mem::replace(&mut is_running[usize::from(wave)], true) {
                write(4, gfx9::RegCs::default().me(1).data(dice.below(2)).into());
                write(4, start.into());
            } else if std::mem::take(&mut is_untyped[usize::from(wave)]) {
                let op =
                    if dice.one_in(100) { JUMP_TO_PC } else { dice.pick(&[0, 1, 2, 5, 5, 6, 13]) };
                if dice.one_in(8) {
                    write(4, status(Issue::INST));
                    is_untyped[usize::from(wave)] = true;
                }
                write(0, inst(op));
                if op == JUMP_TO_PC {
                    write(0, jump.into());
                }
            } else if dice.one_in(3000) {
                write(4, WaveEnd::default().simd(simd).slot(slot).into());
                is_running[usize::from(wave)] = false;
            } else if dice.one_in(8) {
                write(4, status(Issue::IMMEDIATE));
            } else {
                if dice.one_in(4) {
                    write(4, status(Issue::STALL));
                }
                write(4, status(Issue::INST));
                // Mostly the type follows at once, so that few instructions overlap.
                if dice.one_in(self.rarity.min(3000) / 10) {
                    is_untyped[usize::from(wave)] = true;
                } else {
                    write(0, inst(dice.pick(&[0, 1, 2, 5, 5, 6, 13])));
                }
            }
        }
        writer.finish()
    }

    fn rdna(self) -> Vec<u8> {
        use rdna::{ImmOne, Inst, Misc, NewPc, Payload, Timestamp, WaveEnd, WaveReady, WaveStart};
        const INDIRECT_JUMP: u16 = 5;
        let mut dice = Dice(self.seed);
        let header = rdna::Header::for_generation(self.generation);
        let mut writer = rdna::Writer::new(Vec::new(), header).unwrap();
        let mut write = |cycles: u32, payload: Payload| {
            let _ = writer.write_at(writer.time() + i64::from(cycles), payload);
        };
        write(0, rdna::Reg::default().compute(true).address(0x0c).data(1).into());
        let mut is_running = [false; 16];
        for _ in 0..self.tokens {
            let slot = dice.slot(self.slots);
            let cycles = dice.below(4);
            let start = WaveStart::default().slot(slot).count(32);
            let jump = NewPc::default().slot(slot).pc(ENTRY_WORDS);
            let inst = |op| Inst::default().slot(slot).op(op).into();
            if dice.one_in(self.rarity) {
                match dice.below(9) {
                    0 => write(cycles, inst(dice.pick(&[6, 117, 79, 183, 19, 5]))),
                    1 => write(cycles, inst(dice.below(128) as u16)),
                    2 => write(cycles, start.count(dice.pick(&[32, 66, 68, 80])).into()),
                    3 => write(cycles, WaveEnd::default().slot(slot).into()),
                    4 => write(cycles, jump.pc(dice.pick(&[0, ENTRY_WORDS])).into()),
                    5 => write(
                        cycles,
                        Misc::default().save_context(dice.one_in(4)).gc_rinse(true).into(),
                    ),
                    6 => write(0, Timestamp::default().packet_loss(true).into()),
                    7 => write(0, header.double_rate(dice.below(4) as u8).into()),
                    _ => {
                        write(dice.below(1 << 30), rdna::Immediate::default().slots(0xffff).into())
                    }
                }
            } else if !std::mem::replace(&mut is_running[usize::from(slot)], true) {
                write(cycles, rdna::RegInit::default().initiator(2).data(dice.below(2)).into());
                write(cycles, start.into());
            } else if dice.one_in(3000) {
                write(cycles, WaveEnd::default().slot(slot).into());
                is_running[usize::from(slot)] = false;
            } else {
                match dice.below(100) {
                    0 => {
                        write(cycles, inst(INDIRECT_JUMP));
                        write(cycles, jump.into());
                    }
                    1..10 => write(cycles, WaveReady::default().slots(1 << slot | 1).into()),
                    10..20 => write(cycles, ImmOne::default().slot(slot).into()),
                    20..50 => write(1 + cycles, rdna::ValuInst::default().slot(slot).into()),
                    _ => write(cycles, inst(dice.pick(&[0, 1, 4, 10, 11, 19, 35, 41, 80]))),
                }
            }
        }
        writer.finish()
    }
}
