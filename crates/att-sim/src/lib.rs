//! Turns a kernel into a synthetic thread trace, for tests, fuzzers, benchmarks and the sample.
//!
//! The tokens are well formed and the timing is plausible, but it models no real GPU.

pub mod containers;
mod emit;
pub mod kernels;
mod marked;
mod program;
mod schedule;

use std::io::{self, Write};

use att_decoder::{Code, Generation};

pub use marked::marked_capture;
pub use program::Program;

/// Where code object 1 is loaded.
pub const LOAD_ADDRESS: u64 = 0x7f00_0000_0000;

/// One dispatch.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The code.
    pub program: Program,
    /// The id of the code object that it is launched from. Listings have only 1.
    pub code_object: u32,
    /// How many waves run on the traced compute unit.
    pub waves: u32,
    /// How many of them share barriers.
    pub waves_per_group: u32,
    /// How many are resident at once. At most 16, and a multiple of `waves_per_group`.
    pub resident: u32,
    /// How often each loop runs.
    pub trips: u32,
    /// Cycles that a load from memory takes, give or take a quarter.
    pub load_latency: u32,
    /// The same for a read from LDS.
    pub lds_latency: u32,
    /// Cycles for which an access to memory keeps the next from issuing.
    pub memory_issue: u32,
    /// The same for LDS.
    pub lds_issue: u32,
    /// Cycles for which a matrix instruction holds its unit. `None` is four rounds of issue.
    pub matrix_cycles: Option<u32>,
    /// Whether vector instructions can issue meanwhile.
    pub has_own_matrix_unit: bool,
    /// Cycles that a wave stands idle before an instruction that begins a line of the instruction cache.
    pub fetch_miss: u32,
    /// Cycles that each vector instruction stalls for the result of the one before.
    pub dependency_stall: u32,
    /// Whether the first half of each workgroup takes `s_cbranch_vccnz`, and the second `s_cbranch_vccz`.
    pub has_halves: bool,
    /// With `(n, factor)`, the loads of every nth wave are `factor` times slower.
    pub slow_waves: Option<(u32, u32)>,
    /// The LDS of a workgroup, as the dispatch's registers are to state it.
    pub lds_bytes: u32,
    /// The vector registers of a wave, likewise.
    pub vgprs: u32,
}

impl Launch {
    /// Eight waves in groups of four, with eight trips through each loop.
    pub fn of(program: Program) -> Self {
        Self {
            program,
            code_object: 1,
            waves: 8,
            waves_per_group: 4,
            resident: 8,
            trips: 8,
            load_latency: 400,
            lds_latency: 48,
            memory_issue: 8,
            lds_issue: 4,
            matrix_cycles: None,
            has_own_matrix_unit: false,
            fetch_miss: 0,
            dependency_stall: 0,
            has_halves: false,
            slow_waves: None,
            lds_bytes: 0,
            vgprs: 32,
        }
    }
}

/// One shader engine's trace.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The token format.
    pub generation: Generation,
    /// The dispatches, one after another. Their programs must not overlap unless they are the same.
    pub launches: Vec<Launch>,
    /// How many untraced compute units run the same waves.
    pub other_cus: u8,
    /// How many of those get only the waves that are resident first.
    pub short_cus: u8,
    /// From gfx10 on, whether they run them on all four SIMDs rather than one.
    pub fills_other_simds: bool,
    /// Chooses the jitter of latencies.
    pub seed: u64,
}

/// The addresses that each wave executed, in order of launch. A gfx9 barrier stands there twice.
pub type Truth = Vec<Vec<u64>>;

impl Simulation {
    /// A simulation of these dispatches.
    pub fn new(generation: Generation, launches: impl Into<Vec<Launch>>) -> Self {
        Self {
            generation,
            launches: launches.into(),
            other_cus: 1,
            short_cus: 0,
            fills_other_simds: false,
            seed: 1,
        }
    }

    /// Writes the trace as it is made.
    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        schedule::run(self, output, None)
    }

    /// The trace, and what was executed.
    pub fn run(&self) -> (Vec<u8>, Truth) {
        let mut trace = Vec::new();
        let mut truth = Vec::new();
        schedule::run(self, &mut trace, Some(&mut truth)).expect("a vector takes any bytes");
        (trace, truth)
    }

    /// The programs as a listing for `--isa`.
    pub fn listing(&self) -> String {
        self.launches.iter().map(|launch| launch.program.listing()).collect()
    }

    /// The programs as code to decode with.
    pub fn code(&self) -> Code {
        let mut code = Code::new();
        code.set_listing(
            att_decoder::listing::parse(self.listing().as_bytes())
                .expect("the listing is well formed"),
        );
        code
    }
}
