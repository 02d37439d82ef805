//! Traps, context switches, clock readings and the other SIMD, on streams made for them.

use att_decoder::Category::{Context, Flat, Lds, Salu, Valu, Vmem};
use att_decoder::tokens::{Payload, Writer, gfx9, rdna};
use att_decoder::{Category, Code, Decoder, EventKind, Generation, Records};

const RDNA: [Generation; 4] =
    [Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Gfx1250];

// Registers.
const PROGRAM_LOW: u8 = 0x0c;
const USERDATA2: u16 = 0xc342;
const USERDATA3: u16 = 0xc343;

// Words that a profiler writes to USERDATA2.
const ENABLE_WORD: u32 = 0x434f_5200;
const RATE_100_MHZ: u32 = 0x186a_0006;

/// Where the wave starts. `PROGRAM_LOW` counts in units of this size.
const ENTRY: u64 = 0x100;

fn decode(generation: Generation, tokens: &[(i64, Payload)]) -> Records {
    let mut writer = match generation {
        Generation::Gfx9 => Writer::new(Vec::new(), gfx9::Header::default().version(5)),
        _ => Writer::new(Vec::new(), rdna::Header::for_generation(generation)),
    }
    .unwrap();
    for &(time, payload) in tokens {
        writer.write_at(time, payload).unwrap();
    }
    let listing = "0\t100\t4\ts_mov_b32 s0, 0\n0\t104\t4\tv_mov_b32 v0, 0\n0\t108\t4\ts_endpgm\n";
    let mut code = Code::new();
    code.set_listing(att_decoder::listing::parse(listing.as_bytes()).unwrap());
    let mut records = Records::default();
    Decoder::new(code).decode(&writer.finish(), &mut records).unwrap();
    records
}

/// Of each instruction of the only wave: its category, time and duration.
fn timings(records: &Records) -> Vec<(Category, i64, i32)> {
    assert_eq!(records.waves.len(), 1);
    let instructions = records.waves[0].instructions.iter();
    instructions.map(|inst| (inst.category, inst.time, inst.duration)).collect()
}

/// The addresses of the only wave's own instructions.
fn addresses(records: &Records) -> Vec<u64> {
    let instructions = records.waves[0].instructions.iter();
    instructions.filter(|inst| inst.category != Context).map(|inst| inst.pc.address).collect()
}

fn has_save_event(records: &Records, time: i64) -> bool {
    records.events.iter().any(|event| event.kind == EventKind::SaveContext && event.time == time)
}

mod on_rdna {
    use super::*;

    const SCALAR: u16 = 0;
    const TRAP: u16 = 6;
    const VECTOR: u16 = 10;
    const TRAP_RETURN: u16 = 117;
    // What a WAVE_START has in place of its lanes.
    const SAVE: u8 = 66;
    const RESTORE: u8 = 68;

    fn op(op: u16) -> Payload {
        rdna::Inst::default().op(op).into()
    }

    /// A wave runs its first instruction, is away during `absence`, and runs its second.
    fn wave_with(generation: Generation, absence: &[(i64, Payload)]) -> Records {
        let entry = rdna::Reg::default().compute(true).address(PROGRAM_LOW.into()).data(1);
        let before = [
            (0, entry.into()),
            (100, rdna::WaveStart::default().count(32).into()),
            (110, op(SCALAR)),
        ];
        let after = [
            (500, op(TRAP_RETURN)),
            (501, rdna::NewPc::default().pc((ENTRY + 4) / 4).into()),
            (510, op(VECTOR)),
            (520, rdna::WaveEnd::default().into()),
        ];
        decode(generation, &[&before, absence, &after].concat())
    }

    #[test]
    fn a_trap_hides_its_handler_and_lasts_until_the_return() {
        for generation in RDNA {
            let handler = [(200, op(TRAP)), (210, op(SCALAR)), (220, op(VECTOR))];
            let records = wave_with(generation, &handler);
            let expected = [(Salu, 110, 1), (Context, 200, 301), (Valu, 510, 1)];
            assert_eq!(timings(&records)[..3], expected, "{generation}");
            assert_eq!(addresses(&records)[..2], [ENTRY, ENTRY + 4], "{generation}");
            assert_eq!(records.waves[0].info.contexts, 0);
        }
    }

    #[test]
    fn a_saved_wave_leaves_its_slot_and_comes_back_as_the_same() {
        for generation in RDNA {
            let switch = [
                (190, rdna::Misc::default().save_context(true).into()),
                (195, op(SCALAR)),
                (200, rdna::WaveStart::default().count(SAVE).into()),
                (400, rdna::WaveStart::default().count(RESTORE).into()),
            ];
            let records = wave_with(generation, &switch);
            let expected = [(Salu, 110, 1), (Context, 200, 301), (Valu, 510, 1)];
            assert_eq!(timings(&records)[..3], expected, "{generation}");
            assert_eq!(addresses(&records)[..2], [ENTRY, ENTRY + 4], "{generation}");
            assert_eq!(records.waves[0].info.contexts, 2);
            assert!(has_save_event(&records, 190));
            let occupancy = records.occupancy.iter();
            let changes: Vec<_> = occupancy.map(|row| (row.time, row.is_start)).collect();
            assert_eq!(changes, [(100, true), (200, false), (400, true), (520, false)]);
        }
    }

    #[test]
    fn memory_instructions_of_the_other_simd_belong_to_no_wave() {
        for generation in RDNA {
            let vmem_of_3 = if generation >= Generation::Gfx12 { 190 } else { 92 };
            let tokens = [(10, op(81)), (20, op(89)), (30, op(vmem_of_3))];
            let records = decode(generation, &tokens);
            let rows = records.other_simd.iter();
            let found: Vec<_> = rows.map(|row| (row.time, row.category, row.cycles)).collect();
            let mut expected = vec![(10, Lds, 2), (20, Flat, 6), (30, Vmem, 3)];
            if generation == Generation::Gfx10 {
                expected.clear();
            }
            assert_eq!(found, expected, "{generation}");
            assert!(records.waves.is_empty());
        }
    }

    #[test]
    fn clock_readings_do_not_move_the_shader_clock() {
        for generation in RDNA {
            let word = |data| rdna::Reg::default().address(USERDATA2).data(data).into();
            let reading = |ticks| rdna::Timestamp::reading(ticks, generation).into();
            let tokens = [
                (0, word(ENABLE_WORD)),
                (0, word(RATE_100_MHZ)),
                (1000, reading(70_000)),
                (21_000, reading(71_000)),
            ];
            let records = decode(generation, &tokens);
            let found: Vec<_> = records.realtime.iter().map(|row| (row.time, row.ticks)).collect();
            assert_eq!(found, [(1000, 70_000), (21_000, 71_000)], "{generation}");
            assert_eq!(records.realtime_frequency, Some(100_000_000));
        }
    }
}

mod on_gfx9 {
    use super::*;

    const SCALAR: u8 = 1;
    const VECTOR: u8 = 5;
    const TRAP_RETURN: u8 = 7;
    const TRAP: u8 = 29;
    /// In a WAVE_START, any number of lanes above 64 marks a save or a restore.
    const SAVE_OR_RESTORE: u8 = 65;

    fn executed(time: i64, op: u8) -> [(i64, Payload); 2] {
        let issue = gfx9::Issue::default().statuses(gfx9::Issue::INST);
        [(time, issue.into()), (time, gfx9::Inst::default().op(op).into())]
    }

    fn wave_with(absence: &[(i64, Payload)]) -> Records {
        let mut tokens = vec![
            (0, gfx9::RegCs::default().me(1).address(PROGRAM_LOW).data(1).into()),
            (100, gfx9::WaveStart::default().count(64).into()),
        ];
        tokens.extend(executed(112, SCALAR));
        tokens.extend(absence);
        tokens.push((500, gfx9::Inst::default().op(TRAP_RETURN).into()));
        tokens.push((500, gfx9::InstPc::default().pc((ENTRY + 4) / 4).into()));
        tokens.extend(executed(512, VECTOR));
        tokens.push((520, gfx9::WaveEnd::default().into()));
        decode(Generation::Gfx9, &tokens)
    }

    #[test]
    fn a_trap_hides_its_handler_and_lasts_until_the_return() {
        let records = wave_with(&[executed(200, TRAP), executed(300, VECTOR)].concat());
        assert_eq!(timings(&records), [(Salu, 112, 4), (Context, 200, 304), (Valu, 512, 4)]);
        assert_eq!(addresses(&records), [ENTRY, ENTRY + 4]);
        assert_eq!(records.waves[0].info.contexts, 0);
    }

    #[test]
    fn a_saved_wave_comes_back_as_the_same() {
        let marker = gfx9::WaveStart::default().count(SAVE_OR_RESTORE).into();
        let records = wave_with(&[
            (192, gfx9::Misc::default().kind(gfx9::Misc::SAVE_CONTEXT).into()),
            (200, marker),
            (204, gfx9::WaveEnd::default().into()),
            (400, marker),
        ]);
        assert_eq!(timings(&records), [(Salu, 112, 4), (Context, 200, 304), (Valu, 512, 4)]);
        assert_eq!(addresses(&records), [ENTRY, ENTRY + 4]);
        let wave = records.waves[0].info;
        assert_eq!((wave.contexts, wave.end, wave.complete), (1, 524, true));
        assert!(has_save_event(&records, 192));
    }

    #[test]
    fn a_clock_reading_carries_into_its_high_half() {
        let word = |time, address, data| {
            (time, gfx9::Reg::default().me(1).write(true).address(address).data(data).into())
        };
        // A packet has a header, both halves of one reading, and the low half of a fresher one.
        let packet = |time, [low, high, fresher]: [u32; 3]| {
            [5, low, high, fresher].map(|data| word(time, USERDATA3, data))
        };
        let mut tokens = packet(0, [1, 1, 1]).to_vec();
        tokens.extend([word(4, USERDATA2, ENABLE_WORD), word(4, USERDATA2, RATE_100_MHZ)]);
        tokens.extend(packet(100, [10, 7, 12]));
        tokens.extend(packet(200, [u32::MAX, 7, 3]));
        let records = decode(Generation::Gfx9, &tokens);
        let found: Vec<_> = records.realtime.iter().map(|row| (row.time, row.ticks)).collect();
        // The first packet came before the enable word.
        assert_eq!(found, [(100, 7 << 32 | 12), (200, 8 << 32 | 3)]);
        assert_eq!(records.realtime_frequency, Some(100_000_000));
    }
}
