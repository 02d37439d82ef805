//! The quick scan against a bare walk over the tokens, and occupancy against a full decode.

use std::hint::black_box;

use anyhow::{Result, ensure};
use att_decoder::tokens::{gfx9, rdna};
use att_decoder::{Decoder, Dispatch, Generation, Scanner, Sink, Wants};

use super::{Case, race};

struct Counter(Wants, u64);

impl Sink for Counter {
    fn wants(&self) -> Wants {
        self.0
    }

    fn dispatch(&mut self, _: &Dispatch) {
        self.1 += 1;
    }
}

/// Goes from token to token by length alone. `lengths` are in nibbles, by a token's first byte.
fn walk(trace: &[u8], generation: Generation, lengths: &[u8; 256]) -> usize {
    let mut position = 0;
    let mut tokens = 0;
    if generation == Generation::Gfx9 {
        let sizes = lengths.map(|nibbles| nibbles / 2);
        while let Some(&key) = trace[8..].get(position) {
            position += usize::from(sizes[usize::from(key)]);
            tokens += 1;
        }
    }
    while let Some(&[low, high]) =
        trace.get(position / 2..position / 2 + 2).filter(|_| generation != Generation::Gfx9)
    {
        let key = u16::from_le_bytes([low, high]) >> (position % 2 * 4);
        position += usize::from(lengths[usize::from(key as u8)]);
        tokens += 1;
    }
    tokens
}

pub(super) fn compare(cases: &[Case]) -> Result<()> {
    println!(
        "\n|Trace|Bare walk|Quick scan|Ratio|Full decode|Occupancy only|Ratio|\n|---|---|---|---|---|---|---|"
    );
    for Case { name, trace, code, .. } in cases {
        let generation = Generation::detect(trace)?;
        let lengths = std::array::from_fn(|key| match generation {
            Generation::Gfx9 => gfx9::Kind::of(key as u64).size() as u8 * 2,
            _ => rdna::encodings(generation)
                .find(|e| key % (1 << e.prefix_width) == usize::from(e.prefix))
                .map_or(1, |e| e.length / 4),
        });
        let expected = Decoder::new(code.clone()).decode(trace, &mut Counter(Wants::ALL, 0))?;
        let decode = |wants| {
            let mut decoder = Decoder::new(code.clone());
            move || {
                let summary = decoder.decode(trace, &mut Counter(wants, 0))?;
                ensure!(
                    (summary.launches, summary.end_time) == (expected.launches, expected.end_time)
                );
                Ok(())
            }
        };
        let mut scan = || {
            let mut scanner = Scanner::new();
            let mut found = Counter(Wants::NOTHING, 0);
            scanner.push(trace, &mut found).and(scanner.finish(&mut found))?;
            ensure!(found.1 == expected.dispatches, "the scan and the decode disagree");
            Ok(())
        };
        let mut bare = || {
            ensure!(walk(black_box(trace), generation, &lengths) > 0);
            Ok(())
        };
        let times = race(
            100,
            [&mut bare, &mut scan, &mut decode(Wants::ALL), &mut decode(Wants::OCCUPANCY)],
        )?;
        let [bare, scan, full, occupancy] = times.map(|seconds| trace.len() as f64 / 1e6 / seconds);
        println!(
            "|{name}|{bare:.0} MB/s|{scan:.0} MB/s|{:.1}|{full:.0} MB/s|{occupancy:.0} MB/s|{:.1}|",
            scan / bare,
            occupancy / full
        );
    }
    Ok(())
}
