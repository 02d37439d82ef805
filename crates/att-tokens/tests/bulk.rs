//! The block scanners against the plain lexers.

mod support;

use std::collections::VecDeque;

use att_tokens::bulk::{self, Engine, Feed};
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
                scanner.scan(block, &mut |t: bulk::gfx9::Lexed| {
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
            let mut found = Vec::new();
            let mut take = |tokens: &[bulk::rdna::Lexed]| {
                found.extend(tokens.iter().map(|t| {
                    let payload = rdna::Payload::read(t.kind(generation), t.bits(), generation);
                    (t.bit_offset(), if timed { t.time } else { 0 }, payload)
                }));
            };
            feed(&trace, piece, 0, |block| scanner.scan(block, &mut take));
            take(scanner.finish());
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
