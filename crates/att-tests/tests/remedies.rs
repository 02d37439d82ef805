//! Each remedy for HIP, compiled by clang.
//!
//! `kernels/remedies` has a kernel for each rule that gives one. With `REMEDIED` defined, it follows the
//! remedy. The tests check that the code then is what the remedy promises, and that no wait has gone missing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const CHIPS: [&str; 4] = ["gfx942", "gfx950", "gfx1100", "gfx1201"];

/// Only these can load into LDS.
const CDNA_CHIPS: [&str; 2] = ["gfx942", "gfx950"];

/// The arithmetic instructions of one call of the kernels' `work`.
const WORK: usize = 16;

fn kernel_path(rule: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("kernels/remedies/{rule}.hip"))
}

/// What clang prints for a kernel.
struct Assembly(String);

impl Assembly {
    fn of(rule: &str, chip: &str, is_remedied: bool) -> Self {
        let mut clang = Command::new("clang-22");
        clang.args("-x hip --cuda-device-only -nogpulib -nogpuinc -O3 -S -o -".split(' '));
        clang.arg(format!("--offload-arch={chip}")).arg(kernel_path(rule));
        if is_remedied {
            clang.arg("-DREMEDIED");
        }
        let output = clang.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self(String::from_utf8(output.stdout).unwrap())
    }

    /// On gfx942, before and after the remedy.
    fn both(rule: &str) -> [Self; 2] {
        [false, true].map(|is_remedied| Self::of(rule, "gfx942", is_remedied))
    }

    fn lines(&self) -> Vec<&str> {
        self.0.lines().map(str::trim).collect()
    }

    /// From the head of the loop to its branch.
    fn body(&self) -> Vec<&str> {
        let lines = self.lines().into_iter().skip_while(|line| !line.contains("Loop Header"));
        lines.take_while(|line| !line.starts_with("s_cbranch")).collect()
    }

    /// A figure of the comments at the end, such as `Occupancy`.
    fn figure(&self, name: &str) -> u32 {
        let start = format!("; {name}: ");
        self.0.lines().find_map(|line| line.strip_prefix(&start)).unwrap().parse().unwrap()
    }

    /// The arithmetic between the first access of the loop and the wait that lets nothing stay in flight.
    fn work_before(&self, access: &str, drain: &str) -> usize {
        let body = self.body();
        let round = body.iter().chain(&body).skip_while(|line| !line.starts_with(access));
        round
            .take_while(|line| !line.contains(drain))
            .filter(|line| line.starts_with("v_fma"))
            .count()
    }
}

fn count(lines: &[&str], part: &str) -> usize {
    lines.iter().filter(|line| line.contains(part)).count()
}

/// Each rule that has words for HIP, with those words.
fn hip_remedies() -> Vec<(String, String)> {
    let rules = Path::new(env!("CARGO_MANIFEST_DIR")).join("../att-analysis/src/advice/rules");
    let mut remedies = Vec::new();
    for entry in fs::read_dir(rules).unwrap() {
        let path = entry.unwrap().path();
        let rule = path.file_stem().unwrap().to_str().unwrap();
        for call in fs::read_to_string(&path).unwrap().split(".in_hip(").skip(1) {
            let literal = &call[call.find('"').unwrap()..=call.find(".\"").unwrap()];
            let words = Vec::from_iter(literal.split("\\\n").map(str::trim_start)).concat();
            remedies.push((rule.to_owned(), words.replace("\\\"", "\"").replace("\\\\", "\\")));
        }
    }
    assert!(remedies.len() > 10, "the remedies were not found");
    remedies
}

#[test]
fn each_kernel_uses_the_very_code_that_its_remedy_quotes() {
    let prelude = fs::read_to_string(kernel_path("prelude").with_extension("h")).unwrap();
    assert!(prelude.contains("__builtin_amdgcn_fence"));
    for (rule, words) in hip_remedies() {
        let kernel = fs::read_to_string(kernel_path(&rule)).unwrap();
        for quoted in words.split('`').skip(1).step_by(2) {
            assert!(kernel.contains(&quoted.replace("(N)", "(1)")), "{rule} lacks {quoted}");
        }
    }
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn no_remedy_leaves_a_write_to_lds_in_flight_at_a_barrier() {
    let mut barriers_after_writes = 0;
    for (rule, _) in hip_remedies() {
        let chips = if ["needless_drain", "alias_wait"].contains(&&*rule) {
            &CDNA_CHIPS[..]
        } else {
            &CHIPS[..]
        };
        for chip in chips {
            let mut has_written = false;
            let mut is_in_flight = false;
            for line in Assembly::of(&rule, chip, true).lines() {
                let waits_for_lds = line.contains("lgkmcnt(0)") || line.ends_with("dscnt 0x0");
                if line.starts_with("ds_write") || line.starts_with("ds_store") {
                    has_written = true;
                    is_in_flight = true;
                } else if waits_for_lds {
                    is_in_flight = false;
                } else if line.starts_with("s_barrier") {
                    assert!(!is_in_flight, "{rule} on {chip}");
                    barriers_after_writes += usize::from(has_written);
                }
            }
        }
    }
    assert!(barriers_after_writes > CHIPS.len());
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn the_barrier_by_hand_waits_for_one_tile_and_leaves_the_next_in_flight() {
    for chip in CDNA_CHIPS {
        for (is_remedied, wait) in [(false, "vmcnt(0) lgkmcnt(0)"), (true, "vmcnt(1) lgkmcnt(0)")] {
            let assembly = Assembly::of("needless_drain", chip, is_remedied);
            let body = assembly.body();
            let guarded =
                body.windows(2).filter(|pair| pair[0].ends_with(wait) && pair[1] == "s_barrier");
            assert_eq!(guarded.count(), 3, "{chip}: {body:#?}");
            assert_eq!(count(&body, "s_barrier"), 3);
            assert_eq!(count(&body, "vmcnt(0)") == 0, is_remedied);
        }
    }
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn work_comes_to_stand_between_an_access_and_its_wait() {
    for (rule, access, drain) in [
        ("no_prefetch", "global_load", "vmcnt(0)"),
        ("late_refill", "global_load", "vmcnt(0)"),
        ("lds_latency", "ds_read_b128", "lgkmcnt(0)"),
    ] {
        let [before, after] = Assembly::both(rule).map(|one| one.work_before(access, drain));
        assert!(before == 0 && after > WORK / 2, "{rule}: {before}, then {after}");
    }
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn with_three_buffers_two_loads_stay_in_flight() {
    let [before, after] = Assembly::both("shallow_pipeline");
    assert_eq!(count(&before.body(), "vmcnt(0)"), 1);
    assert_eq!(count(&after.body(), "vmcnt(2)"), 3);
    assert_eq!(count(&after.body(), "vmcnt"), 3);
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn waves_that_take_turns_have_one_more_barrier_on_each_side_of_the_loop() {
    let assembly = Assembly::of("lockstep", "gfx942", true);
    let lines = assembly.lines();
    let head = lines.iter().position(|line| line.contains("Loop Header")).unwrap();
    let body = assembly.body();
    let parts = [&lines[..head], &body, &lines[head + body.len()..]];
    assert_eq!(parts.map(|part| count(part, "s_barrier")), [1, 2, 1]);
    assert_eq!(count(&body, "s_setprio"), 2);
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn accesses_become_wide() {
    for (rule, wide) in [("narrow_access", "global_load_dwordx4"), ("lds_issue", "ds_read_b128")] {
        assert_eq!(Assembly::both(rule).map(|one| count(&one.body(), wide)), [0, 1], "{rule}");
    }
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn loads_are_spread_among_the_arithmetic() {
    let [before, after] = Assembly::both("memory_issue").map(|one| {
        let mut body = one.body();
        body.retain(|line| line.starts_with("global_load") || line.starts_with("v_fma"));
        body.windows(2).filter(|pair| count(pair, "global_load") == 2).count()
    });
    assert_eq!([before, after], [3, 0]);
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn code_shrinks_or_loops() {
    let [before, after] =
        Assembly::both("instruction_fetch").map(|one| count(&one.lines(), "v_fma"));
    assert_eq!([before, after], [64 * WORK, 2 * WORK]);
    let [before, after] = Assembly::both("loop_overhead").map(|one| one.body().len());
    assert!(2 * after < before, "{before}, then {after}");
    assert_eq!(Assembly::both("short_waves").map(|one| count(&one.body(), "global_load")), [0, 1]);
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn launch_bounds_trade_registers_for_waves() {
    let [before, after] = Assembly::both("spills").map(|one| one.figure("ScratchSize"));
    assert!(before > 0 && after == 0, "{before}, then {after}");

    let [before, after] = Assembly::both("occupancy");
    assert_eq!([before.figure("Occupancy"), after.figure("Occupancy")], [3, 4]);
    // That is what the remedy warns of.
    assert!(after.figure("ScratchSize") > before.figure("ScratchSize"));
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn what_the_compiler_added_goes_away() {
    for (rule, added) in
        [("exp2_guard", "v_ldexp"), ("division", "v_div_fixup"), ("shuffles", "ds_bpermute")]
    {
        for chip in CHIPS {
            let counts = [false, true]
                .map(|is_remedied| count(&Assembly::of(rule, chip, is_remedied).lines(), added));
            assert_eq!(counts, [1, 0], "{rule} on {chip}");
        }
    }
}

#[test]
#[cfg_attr(not(llvm), ignore = "needs LLVM 22")]
fn separate_arrays_need_no_wait_between_a_load_into_one_and_a_read_of_the_other() {
    for chip in CDNA_CHIPS {
        let waits = [false, true].map(|is_remedied| {
            let assembly = Assembly::of("alias_wait", chip, is_remedied);
            let body = assembly.body();
            body.windows(2)
                .filter(|pair| pair[0].contains("vmcnt(0)") && pair[1].starts_with("ds_read"))
                .count()
        });
        assert_eq!(waits, [2, 0], "{chip}");
    }
}
