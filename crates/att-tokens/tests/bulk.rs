//! The block scanners against the plain lexers.

mod support;

use std::collections::VecDeque;

use att_tokens::bulk::{self, Engine, Feed, Recorder, Stretch, Tape};
use att_tokens::{Generation, gfx9, rdna};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// Several blocks of noise, zeros and repeats of a short pattern.
fn body() -> impl Strategy<Value = Vec<u8>> {
    let noise = (any::<u64>(), 0..6000usize).prop_map(|(mut state, length)| {
        let mut next = move || {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            (state >> 56) as u8
        };
        (0..length).map(|_| next()).collect()
    });
    let zeros = prop_oneof![0..40usize, 0..40_000usize].prop_map(|length| vec![0; length]);
    let repeats = (vec(any::<u8>(), 1..7), 0..30usize).prop_map(|(unit, n)| unit.repeat(n));
    vec(prop_oneof![3 => noise, 1 => zeros, 2 => repeats], 0..16).prop_map(|parts| parts.concat())
}

fn feed(trace: &[u8], piece: usize, look_ahead: usize, mut take: impl FnMut(bulk::Block<'_>)) {
    let mut feed = Feed::new(look_ahead);
    trace.chunks(piece).for_each(|piece| feed.push(piece, &mut take));
    assert_eq!(feed.length(), trace.len() as u64);
    feed.finish(take);
}

/// The reorder buffer as the format describes it.
fn reordered(lexer: rdna::Lexer<'_>) -> Vec<(u64, i64, rdna::Payload)> {
    use rdna::Kind::{AluExec, Extension, Time, VmemExec, WaveReady};
    let reorders = lexer.generation() < Generation::Gfx12;
    let (mut delivered, mut waiting) = (Vec::new(), VecDeque::<(u64, i64, rdna::Payload)>::new());
    for token in lexer {
        let time = token.time - i64::from(reorders && token.payload.kind() == WaveReady);
        let entry = (token.bit_offset, time, token.payload);
        match token.payload {
            rdna::Payload::Timestamp(t) if t.ticks().is_none() && !t.reports_loss() => {}
            rdna::Payload::Timestamp(_) => delivered.push(entry),
            other if matches!(other.kind(), Time | Extension | AluExec | VmemExec) => {}
            _ if !reorders => delivered.push(entry),
            _ if waiting.back().is_some_and(|back| time < back.1) => waiting.push_front(entry),
            _ => waiting.push_back(entry),
        }
        while waiting.front().zip(waiting.back()).is_some_and(|(front, back)| front.1 < back.1) {
            delivered.extend(waiting.pop_front());
        }
    }
    delivered.extend(waiting);
    delivered
}

/// What a gfx9 tape says of a slot, or else a token with its offset.
#[derive(Debug, PartialEq)]
enum Played {
    Inst { simd: u8, slot: usize, op: u8 },
    Status { simd: u8, slot: usize, status: u8 },
    Token(u64, gfx9::Payload),
}

/// Has a wave in each slot whose bit is set.
struct Player {
    occupied: u64,
    played: Vec<(i64, Played)>,
}

impl bulk::gfx9::Player for Player {
    fn take_entry(&mut self, entry: bulk::gfx9::Entry, time: i64) -> bool {
        let (simd, slot, value) = (entry.simd(), entry.slot_index() % 16, entry.value());
        let played = match entry.is_inst() {
            true => Played::Inst { simd, slot, op: value },
            false => Played::Status { simd, slot, status: value },
        };
        let has_wave = self.occupied >> entry.slot_index() & 1 == 1;
        self.played.extend(has_wave.then_some((time, played)));
        has_wave
    }

    fn take_token(&mut self, token: bulk::gfx9::Lexed) {
        let kind = gfx9::Kind::of(token.bits);
        let payload = gfx9::Payload::read(kind, token.bits.into(), Generation::Gfx9);
        self.played.push((token.time, Played::Token(token.byte_offset * 8, payload)));
    }
}

fn played_plainly(trace: &[u8], occupied: u64) -> Vec<(i64, Played)> {
    let has_wave = |simd: u8, slot: usize| occupied >> (16 * usize::from(simd) + slot) & 1 == 1;
    let mut played = Vec::new();
    for token in gfx9::Lexer::new(trace).unwrap() {
        match token.payload {
            gfx9::Payload::Misc(misc) if misc.kind == 0 => {}
            gfx9::Payload::Inst(gfx9::Inst { simd, slot, op, .. })
                if has_wave(simd, slot.into()) =>
            {
                played.push((token.time, Played::Inst { simd, slot: slot.into(), op }));
            }
            gfx9::Payload::Issue(gfx9::Issue { simd, statuses, .. }) => {
                for slot in (0..10).filter(|&slot| has_wave(simd, slot)) {
                    let status = (statuses >> (2 * slot) & 3) as u8;
                    let entry = (token.time, Played::Status { simd, slot, status });
                    played.extend((status != 0).then_some(entry));
                }
            }
            payload => played.push((token.time, Played::Token(token.bit_offset, payload))),
        }
    }
    played
}

/// Runs of INST tokens and of ISSUE tokens with few or with all statuses, which noise hardly has.
fn gfx9_instructions() -> impl Strategy<Value = Vec<u8>> {
    let inst = any::<u16>().prop_map(|bits| (bits & !15 | 10).to_le_bytes().to_vec());
    let issue = |head: u32, statuses: u32| (head & 0xf000_00f0 | statuses << 8 | 13).to_le_bytes();
    let sparse = (any::<u32>(), vec((0..10u32, 0..4u32), 0..3)).prop_map(move |(head, set)| {
        issue(head, set.iter().fold(0, |all, (slot, status)| all | status << (2 * slot))).to_vec()
    });
    let full =
        (any::<u32>(), 0..5000usize).prop_map(move |(head, n)| issue(head, 0xa_5aff).repeat(n));
    let run = (vec(prop_oneof![inst, sparse], 0..60), 0..20usize);
    prop_oneof![8 => run.prop_map(|(tokens, n)| tokens.concat().repeat(n)), 1 => full]
}

proptest! {
    #![proptest_config(support::seeded(200))]

    #[test]
    fn gfx9_scanner(body in body(), wanted: u16, timed: bool, piece in 1..100_000usize) {
        let trace = [&gfx9::Header::default().version(5).to_bytes()[..], &body].concat();
        let kinds = u32::from(wanted) | if timed { 3 } else { 0 };
        let mut lexer = gfx9::Lexer::new(&trace).unwrap();
        let only_time = |payload| matches!(payload, gfx9::Payload::Misc(misc) if misc.kind == 0);
        let all: Vec<_> = lexer.by_ref().collect();
        let expected: Vec<_> = (all.iter())
            .filter(|t| kinds >> t.payload.kind() as u32 & 1 == 1 && !only_time(t.payload))
            .map(|t| (t.bit_offset, if timed { t.time } else { 0 }, t.payload))
            .collect();
        for engine in [Engine::PORTABLE, Engine::detect()] {
            let mut scanner = match timed {
                true => bulk::gfx9::Scanner::timed(engine, kinds),
                false => bulk::gfx9::Scanner::untimed(engine, kinds, 8),
            };
            let mut found = Vec::new();
            feed(&trace, piece, gfx9::LOOK_AHEAD_BYTES, |block| {
                scanner.scan(block, |t| {
                    let kind = gfx9::Kind::of(t.bits);
                    let payload = gfx9::Payload::read(kind, t.bits.into(), Generation::Gfx9);
                    found.push((t.byte_offset * 8, t.time, payload));
                });
            });
            prop_assert!(found == expected, "{engine:?}");
            prop_assert_eq!(scanner.byte_offset() * 8, lexer.bit_offset());
            prop_assert_eq!(scanner.time(), all.last().filter(|_| timed).map_or(0, |t| t.time));
        }
    }

    #[test]
    fn gfx9_tape(
        parts in vec(prop_oneof![4 => gfx9_instructions(), 1 => body()], 0..8),
        occupied: u64,
        piece in 1..100_000usize,
    ) {
        let trace = [gfx9::Header::default().version(5).to_bytes().to_vec(), parts.concat()].concat();
        let occupied = occupied & 0x03ff_03ff_03ff_03ff;
        let expected = played_plainly(&trace, occupied);
        for engine in [Engine::PORTABLE, Engine::detect()] {
            let (mut scanner, mut tape) = (bulk::gfx9::Scanner::timed(engine, u32::MAX), Tape::default());
            feed(&trace, piece, gfx9::LOOK_AHEAD_BYTES, |block| scanner.record(block, &mut tape));
            let mut player = Player { occupied, played: Vec::new() };
            tape.gfx9.stretches().for_each(|stretch| bulk::gfx9::play(&stretch, engine, &mut player));
            let first_difference = player.played.iter().zip(&expected).find(|(a, b)| a != b);
            prop_assert_eq!((first_difference, player.played.len()), (None, expected.len()), "{:?}", engine);
        }
    }

    #[test]
    fn rdna_scanner(
        generation in select(&Generation::ALL[1..]),
        body in body(),
        wanted in prop_oneof![Just(u32::MAX), any::<u32>()],
        timed: bool,
        exact: bool,
        piece in 1..30_000usize,
    ) {
        let header = rdna::Header::for_generation(generation);
        let trace = [rdna::Writer::new(Vec::new(), header).unwrap().finish(), body].concat();
        // Without the clock, the slot of a gfx1250 VALU_INST is not followed.
        let wanted = if timed { wanted } else { wanted & !rdna::Kind::set(&[rdna::Kind::ValuInst]) };
        let mut lexer = rdna::Lexer::new(&trace).unwrap();
        let mut expected = reordered(lexer.clone());
        expected.retain(|token| wanted >> token.2.kind() as u32 & 1 == 1);
        if !timed {
            expected.sort_by_key(|token| token.0);
            expected.iter_mut().for_each(|token| token.1 = 0);
        }
        lexer.by_ref().count();
        for engine in [Engine::PORTABLE, Engine::detect()] {
            let mut scanner = match timed {
                true if exact => bulk::rdna::Scanner::exact(engine, generation, wanted),
                true => bulk::rdna::Scanner::timed(engine, generation, wanted),
                false => bulk::rdna::Scanner::untimed(engine, generation, wanted),
            };
            let mut tape = Tape::default();
            feed(&trace, piece, 0, |block| scanner.record(block, &mut tape));
            scanner.finish(&mut tape);
            let found = tape.rdna.stretches().flat_map(Stretch::tokens).map(|t| {
                let payload = rdna::Payload::read(t.kind(generation), t.bits(), generation);
                (t.bit_offset(), if timed { t.time } else { 0 }, payload)
            });
            let mut found = Vec::from_iter(found);
            let mut expected = expected.clone();
            if timed && !exact {
                let all = found.iter_mut().chain(&mut expected);
                all.filter(|t| t.2.kind() as u8 <= rdna::Kind::WaveReady as u8).for_each(|t| t.0 = 0);
            }
            let first_difference = found.iter().zip(&expected).find(|(a, b)| a != b);
            prop_assert_eq!((first_difference, found.len()), (None, expected.len()), "{:?}", engine);
            prop_assert_eq!(scanner.bit_offset(), lexer.bit_offset());
        }
    }
}
