//! The block scanners against the plain lexers.

mod support;

use std::collections::VecDeque;

use att_tokens::bulk::{self, Blocks, Cpu, Feed, Recorder, Stretch, Tape};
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
    let mut delivered = Vec::new();
    let mut waiting = VecDeque::<(u64, i64, rdna::Payload)>::new();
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

/// What a gfx9 stream says of a slot, or else a token.
#[derive(Clone, Debug, PartialEq)]
enum Played {
    Status { slot_index: usize, value: u32 },
    Token(gfx9::Payload),
}

/// Each with its offset and time.
type Playback = Vec<(u64, i64, Played)>;

fn gfx9_payload(token: &bulk::gfx9::Lexed) -> gfx9::Payload {
    gfx9::Payload::read(gfx9::Kind::of(token.bits), token.bits.into(), Generation::Gfx9)
}

/// Merges the queues of a tape back in among its other tokens.
fn played_from(tape: &Tape) -> Playback {
    let mut played = Vec::new();
    for block in tape.gfx9_blocks() {
        let mut aside = block.aside.iter();
        // From each position on, the time that counts as the start of the block.
        let mut origins = vec![(0, block.extent.begin)];
        for entry in (0..).map_while(|index| block.entry(index)) {
            let time = origins.last().unwrap().1 + entry.elapsed();
            let token = match entry.is_inst() {
                true => bulk::gfx9::Lexed::of_inst(entry, time, &block.extent),
                false => *aside.next().unwrap(),
            };
            origins.push((entry.position(), token.time - entry.elapsed()));
            played.push((token.byte_offset, token.time, Played::Token(gfx9_payload(&token))));
        }
        for slot_index in 0..bulk::gfx9::SLOT_INDICES {
            for cursor in block.queues.starts[slot_index]..block.queues.ends[slot_index] {
                let [status, ..] = block.window(cursor).unwrap();
                let latest = origins.partition_point(|origin| origin.0 <= status.position()) - 1;
                let time = origins[latest].1 + block.elapsed(status);
                let offset = block.extent.byte_offset + status.position() as u64;
                played.push((offset, time, Played::Status { slot_index, value: status.value() }));
            }
        }
    }
    played.sort_by_key(|played| played.0);
    played
}

fn played_plainly(trace: &[u8]) -> Playback {
    let mut played = Vec::new();
    for token in gfx9::Lexer::new(trace).unwrap() {
        let mut add = |what| played.push((token.bit_offset / 8, token.time, what));
        match token.payload {
            gfx9::Payload::Misc(misc) if misc.kind == gfx9::Misc::TIME => {}
            gfx9::Payload::Issue(gfx9::Issue { simd, statuses, .. }) => {
                for slot in 0..10 {
                    let value = statuses >> (2 * slot) & 3;
                    if value != 0 {
                        let slot_index = bulk::gfx9::slot_index(simd, slot);
                        add(Played::Status { slot_index, value });
                    }
                }
            }
            payload => add(Played::Token(payload)),
        }
    }
    played
}

/// Records the whole blocks of `trace` one by one, each by a guess that is then confirmed or else
/// all in turn. Hands each tape to `take`, and returns the clock.
fn record_blocks(
    mut recorder: Recorder,
    trace: &[u8],
    guesses: bool,
    mut take: impl FnMut(&Tape),
) -> i64 {
    let reach = Feed::new(recorder.look_ahead()).reach();
    let padded = [trace, &vec![0; reach]].concat();
    let mut tape = Tape::default();
    let mut before = None;
    for block in Blocks::new(0, &padded, reach) {
        let blocks = Blocks::new(block.offset, block.rest, reach);
        let guess = match before.replace(block) {
            Some(before) if guesses => Some(recorder.guess(before, blocks.clone(), &mut tape)),
            _ => None,
        };
        recorder.confirm(guess, blocks, &mut tape);
        tape.catch_up();
        take(&tape);
    }
    recorder.finish(padded.len() as u64, &mut tape).time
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
    // MISC tokens with the longest delta, which make a block last millions of cycles.
    let pause = (0..3000usize).prop_map(|n| [0xf0, 0x0f].repeat(n));
    prop_oneof![8 => run.prop_map(|(tokens, n)| tokens.concat().repeat(n)), 1 => full, 2 => pause]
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
        for cpu in [Cpu::PORTABLE, Cpu::detect()] {
            let mut scanner = match timed {
                true => bulk::gfx9::Scanner::timed(cpu, kinds),
                false => bulk::gfx9::Scanner::untimed(cpu, kinds, 8),
            };
            let mut found = Vec::new();
            feed(&trace, piece, gfx9::LOOK_AHEAD_BYTES, |block| {
                scanner.scan(block, |t| {
                    let kind = gfx9::Kind::of(t.bits);
                    let payload = gfx9::Payload::read(kind, t.bits.into(), Generation::Gfx9);
                    found.push((t.byte_offset * 8, t.time, payload));
                });
            });
            prop_assert!(found == expected, "{cpu:?}");
            prop_assert_eq!(scanner.byte_offset() * 8, lexer.bit_offset());
            prop_assert_eq!(scanner.time(), all.last().filter(|_| timed).map_or(0, |t| t.time));
        }
    }

    #[test]
    fn gfx9_tape(
        parts in vec(prop_oneof![4 => gfx9_instructions(), 1 => body()], 0..8),
        piece in 1..100_000usize,
    ) {
        let trace = [gfx9::Header::default().version(5).to_bytes().to_vec(), parts.concat()].concat();
        let expected = played_plainly(&trace);
        for cpu in [Cpu::PORTABLE, Cpu::detect()] {
            let mut scanner = bulk::gfx9::Scanner::timed(cpu, u32::MAX);
            let mut tape = Tape::default();
            feed(&trace, piece, gfx9::LOOK_AHEAD_BYTES, |block| scanner.record(block, &mut tape));
            let played = played_from(&tape);
            let first_difference = played.iter().zip(&expected).find(|(a, b)| a != b);
            prop_assert_eq!((first_difference, played.len()), (None, expected.len()), "{:?}", cpu);
        }
    }

    #[test]
    fn confirmed_guesses_give_the_same_tape(generation in select(Generation::ALL), body in body()) {
        let (header, recorder) = if generation == Generation::Gfx9 {
            let scanner = bulk::gfx9::Scanner::timed(Cpu::detect(), u32::MAX);
            (gfx9::Header::default().version(5).to_bytes().to_vec(), Recorder::Gfx9(scanner))
        } else {
            let header = rdna::Header::for_generation(generation);
            let scanner = bulk::rdna::Scanner::timed(Cpu::detect(), generation, u32::MAX);
            (rdna::Writer::new(Vec::new(), header).unwrap().finish(), Recorder::Rdna(scanner))
        };
        let trace = [header, body].concat();
        let [in_turn, guessed] = [false, true].map(|guesses| {
            let mut gfx9_tokens = Vec::new();
            let mut rdna_tokens = Vec::new();
            let time = record_blocks(recorder.clone(), &trace, guesses, |tape| {
                gfx9_tokens.extend(played_from(tape));
                rdna_tokens.extend(tape.rdna.stretches().flat_map(Stretch::tokens));
            });
            (gfx9_tokens, rdna_tokens, time)
        });
        prop_assert!(in_turn == guessed);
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
        for cpu in [Cpu::PORTABLE, Cpu::detect()] {
            let mut scanner = match timed {
                true if exact => bulk::rdna::Scanner::exact(cpu, generation, wanted),
                true => bulk::rdna::Scanner::timed(cpu, generation, wanted),
                false => bulk::rdna::Scanner::untimed(cpu, generation, wanted),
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
            prop_assert_eq!((first_difference, found.len()), (None, expected.len()), "{:?}", cpu);
            prop_assert_eq!(scanner.bit_offset(), lexer.bit_offset());
        }
    }
}
