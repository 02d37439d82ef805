//! What a writer accepts, a lexer reads back.

mod support;

use att_tokens::{Generation, gfx9, rdna};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

fn gaps() -> impl Strategy<Value = i64> {
    prop_oneof![0..8i64, 0..40i64, 0..5000i64]
}

proptest! {
    #![proptest_config(support::seeded(256))]

    #[test]
    fn gfx9_tokens(tokens in vec((select(gfx9::Kind::ALL), any::<u64>(), gaps()), 0..60)) {
        let header = gfx9::Header::default().version(6).cu(9).double_buffered(true);
        let mut writer = gfx9::Writer::new(Vec::new(), header).unwrap();
        let mut written = Vec::new();
        for (kind, bits, gap) in tokens {
            let payload = gfx9::Payload::read(kind, bits.into(), Generation::Gfx9);
            if !is_gfx9_clock(payload) {
                let time = writer.time() + 4 * gap;
                writer.write_at(time, payload).unwrap();
                written.push((time, payload));
            }
        }
        let trace = writer.finish();
        let lexer = gfx9::Lexer::new(&trace).unwrap();
        prop_assert_eq!(lexer.header(), header);
        let read = lexer.map(|t| (t.time, t.payload)).filter(|&(_, p)| !is_gfx9_clock(p));
        prop_assert_eq!(read.collect::<Vec<_>>(), written);
    }

    #[test]
    fn rdna_tokens(
        generation in select(&Generation::ALL[1..]),
        tokens in vec((select(rdna::Kind::ALL), any::<u128>(), gaps()), 0..60),
    ) {
        let header = rdna::Header::for_generation(generation).wgp(5);
        let mut writer = rdna::Writer::new(Vec::new(), header).unwrap();
        let mut written = vec![(0, header.into())];
        for (kind, bits, gap) in tokens {
            let payload = rdna::Payload::read(kind, bits, generation);
            let time = writer.time() + gap;
            if is_rdna_clock(payload) {
                continue;
            }
            if writer.write_at(time, payload).is_ok() {
                written.push((time, payload));
            } else {
                let exists = rdna::encodings(generation).any(|encoding| encoding.kind == kind);
                let extending = matches!(
                    written.last(),
                    Some((_, rdna::Payload::WaveStartExt(_) | rdna::Payload::Extension(_)))
                );
                let needs_slot = (kind, generation) == (rdna::Kind::ValuInst, Generation::Gfx1250);
                prop_assert!(!exists || extending || needs_slot, "refused {payload:?}");
            }
        }
        let trace = writer.finish();
        let read = rdna::Lexer::new(&trace).unwrap().map(|t| (t.time, t.payload));
        prop_assert_eq!(read.filter(|&(_, p)| !is_rdna_clock(p)).collect::<Vec<_>>(), written);
    }

    #[test]
    fn rdna_timestamps(generation in select(&Generation::ALL[1..]), value in 1..1u64 << 36) {
        let header = rdna::Header::for_generation(generation);
        let mut writer = rdna::Writer::new(Vec::new(), header).unwrap();
        writer.write(0, rdna::Timestamp::step(value, generation)).unwrap();
        writer.write(0, rdna::Timestamp::reading(value, generation)).unwrap();
        let trace = writer.finish();
        let last = rdna::Lexer::new(&trace).unwrap().last().unwrap();
        prop_assert_eq!(last.time, value as i64);
        prop_assert!(matches!(last.payload, rdna::Payload::Timestamp(t) if t.ticks() == Some(value)));
    }
}

fn is_gfx9_clock(payload: gfx9::Payload) -> bool {
    matches!(payload, gfx9::Payload::Misc(misc) if misc.kind <= gfx9::Misc::TIME_RESET)
}

fn is_rdna_clock(payload: rdna::Payload) -> bool {
    matches!(payload.kind(), rdna::Kind::Time | rdna::Kind::Timestamp | rdna::Kind::Nop)
}
