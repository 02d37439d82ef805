//! The decoder on simulated and hand-made streams.

mod cuts;
mod index;
mod layers;
mod limits;
mod live;
mod rules;
mod soup;
mod streaming;
mod threads;

use att_decoder::{Code, Decoder, Generation, Records};
use att_sim::{Launch, Simulation, kernels};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Several dispatches, some with waves long enough to come in pieces.
fn simulations() -> impl Strategy<Value = Simulation> {
    let launches =
        prop::collection::vec((1..4u32, prop_oneof![1..6u32, 70..200u32, 300..900u32]), 1..4);
    (prop::sample::select(Generation::ALL), launches, any::<u64>()).prop_map(
        |(generation, launches, seed)| {
            let launch = |(entry, (groups, trips)): (u64, (u32, u32))| {
                let program = kernels::tiled_product(entry * 0x1000, generation);
                Launch {
                    waves: 2 * groups,
                    waves_per_group: 2,
                    resident: 4,
                    trips,
                    ..Launch::of(program)
                }
            };
            Simulation {
                seed,
                ..Simulation::new(generation, Vec::from_iter((1..).zip(launches).map(launch)))
            }
        },
    )
}

/// The records, with waves in order of launch and without sites, which depend on the order of pieces.
fn normal(mut records: Records) -> Records {
    records.waves.sort_by_key(|wave| wave.info.id);
    let instructions = records.waves.iter_mut().flat_map(|wave| &mut wave.instructions);
    instructions.for_each(|instruction| instruction.site = Default::default());
    records
}

fn decode(trace: &[u8], code: &Code) -> Records {
    let mut records = Records::default();
    Decoder::new(code.clone()).decode(trace, &mut records).unwrap();
    normal(records)
}

/// Instructions of four bytes, separated by semicolons, from address 0x100 on.
fn code(lines: &str) -> Code {
    let row = |(address, text)| format!("0\t{address:x}\t4\t{text}\n");
    let lines = lines.split("; ").filter(|line| !line.is_empty());
    let listing: String = (0x100..).step_by(4).zip(lines).map(row).collect();
    let mut code = Code::new();
    code.set_listing(att_decoder::listing::parse(listing.as_bytes()).unwrap());
    code
}
