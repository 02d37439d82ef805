//! Analyses of real kernels, against answers that were worked out from the expected records.

use att_analysis::{Alignment, Analysis, Overview, Summary};
use att_decoder::{Code, Pc};

struct Kernel {
    overview: Overview,
    code: Code,
}

impl Kernel {
    fn of(name: &str) -> Self {
        let traces = att_tests::cases()
            .into_iter()
            .find(|case| case.folder.ends_with(name))
            .unwrap()
            .traces();
        let mut summary = Summary::new(traces[0].code().clone());
        traces.iter().for_each(|trace| _ = trace.decode(&mut summary).unwrap());
        Self { overview: summary.finish(), code: traces[0].code().clone() }
    }

    fn text(&self, pc: Pc) -> String {
        self.code.text(pc).unwrap().0
    }

    /// The largest stall: its PC, and its mnemonic, cycles and share of all stall.
    fn largest_stall(&self) -> (Pc, String) {
        let sums = &self.overview.profile.instructions;
        let (&pc, most) = sums.iter().max_by_key(|(_, sums)| sums.stall).unwrap();
        let share =
            100.0 * most.stall as f64 / sums.values().map(|sums| sums.stall).sum::<i64>() as f64;
        (pc, format!("{} {} {share:.1}%", self.text(pc).split(' ').next().unwrap(), most.stall))
    }

    /// Of the hottest loop: waves, iterations per wave, and cycles from head to head.
    fn pace(&self) -> String {
        let found = self.overview.flow.hottest_loop().unwrap();
        format!(
            "{} {} {:.1}",
            found.waves,
            found.iterations as f64 / found.waves as f64,
            found.period.mean().unwrap()
        )
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_barrier_holds_up_the_triton_product() {
    let kernel = Kernel::of("gfx950-triton-gemm");
    let found = kernel.overview.flow.hottest_loop().unwrap();
    let (barrier, stall) = kernel.largest_stall();
    assert_eq!((kernel.overview.waves.waves, kernel.pace().as_str()), (48, "48 31 4097.4"));
    assert_eq!(
        (found.head.address, found.body.last().unwrap().address, found.matrix_instructions),
        (0x1f40, 0x25cc, 32)
    );
    assert!(barrier.address == 0x215c && stall.starts_with("s_barrier 734792 "), "{stall}");
    let sums = &kernel.overview.waves.waits.barriers[&barrier];
    assert_eq!(
        (sums.cycles, sums.executions, kernel.overview.flow.nodes[&barrier].executions),
        (734_792, 48 * 31, 48 * 31)
    );
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn a_wait_for_loads_shrinks_from_before_to_after() {
    let [before, after] = ["gfx950-triton-gemm-before", "gfx950-triton-gemm-after"].map(Kernel::of);
    let (wait, stall) = before.largest_stall();
    assert_eq!((wait.address, stall.as_str()), (0x2178, "s_waitcnt 629668 57.1%"));
    let loads = before.overview.waves.waits.waits[&wait]
        .sources
        .iter()
        .filter(|source| before.text(source.pc).starts_with("buffer_load"));
    assert!(loads.map(|source| source.cycles).sum::<i64>() > 600_000);

    let figures = [&before, &after].map(|kernel| {
        format!("{:.1} {}", kernel.overview.waves.lifetimes.mean().unwrap(), kernel.pace())
    });
    assert_eq!(figures, ["76386.2 24 31 2209.2", "63367.4 32 31 1787.5"]);
    let alignment =
        Alignment::of([&before, &after].map(|kernel| (&kernel.overview.flow, &kernel.code)));
    assert_eq!(alignment.loops, [[Some(0), Some(0)]]);
    assert!(alignment.instructions.contains(&[Some(wait), Some(after.largest_stall().0)]));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn one_wait_holds_up_the_tinygrad_product() {
    let kernel = Kernel::of("gfx1201-tinygrad-gemm");
    let (_, stall) = kernel.largest_stall();
    assert_eq!(kernel.pace(), "2 16 1191.9");
    assert!(stall.starts_with("s_wait_loadcnt ") && stall.ends_with(" 77.3%"), "{stall}");
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn the_descriptor_has_the_last_word_on_lds() {
    assert_eq!(Kernel::of("gfx950-counters").overview.resources.lds_bytes, Some(36_864));
}
