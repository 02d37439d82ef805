//! `att record`, with a stand-in for rocprofv3 that delivers the sample.
#![cfg(target_os = "linux")]

use std::thread;
use std::time::Duration;

use super::*;
use crate::check::tracing_cu_9;

const STAND_IN_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli");
const VERSION_7: &[u8] = b"   version: 1.0.0\n   rocm_version: 7.0.1\n";
const DECODER: &str = "lib/librocprof-trace-decoder.so";
const LAUNCHES: &str = "7_kernel_trace.csv";

/// A program that starts a second process, writes that one's number to `child`, and hangs.
const HANGING: [&str; 4] = ["--", "sh", "-c", "sleep 600 & echo $! >new; mv new child; wait"];

/// A machine with ROCm 7, whose runs deliver these files, one list after the other.
fn machine(runs: &[&[(&str, &[u8])]]) -> Sandbox {
    let mut files = vec![("version".to_owned(), VERSION_7), (DECODER.to_owned(), &[][..])];
    for (run, delivered) in (1..).zip(runs) {
        files.extend(delivered.iter().map(|(name, bytes)| (format!("run-{run}/{name}"), *bytes)));
    }
    Sandbox::with(&Vec::from_iter(files.iter().map(|(name, bytes)| (name.as_str(), *bytes))))
}

const GOOD: &[(&str, &[u8])] = &[(TRACE_NAME, TRACE), (ELF_NAME, ELF)];

fn command(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command();
    command.arg("record").args(arguments);
    command.env("PATH", format!("{STAND_IN_FOLDER}:/usr/bin:/bin"));
    command.env("LD_LIBRARY_PATH", sandbox.path().join("lib"));
    command.env_remove("ROCPROF_ATT_LIBRARY_PATH");
    command
}

fn record(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    Ran::of(command(sandbox, arguments).output().unwrap())
}

/// What the stand-in was given in its `run`.
fn arguments_of(sandbox: &Sandbox, run: u32) -> Vec<String> {
    sandbox.read(&format!("arguments-{run}")).split_terminator('\0').map(str::to_owned).collect()
}

fn runs(sandbox: &Sandbox) -> usize {
    sandbox.entries(".").iter().filter(|name| name.starts_with("arguments-")).count()
}

/// The arguments of the command that is offered for a better capture.
fn offered(ran: &Ran) -> Vec<String> {
    let line = ran.out.lines().find_map(|line| line.strip_prefix("  att record "));
    shell_words::split(line.unwrap_or_else(|| panic!("{ran:?}"))).unwrap()
}

/// A table in which each kernel has these durations.
fn launches(kernels: &[(&str, &[u64])]) -> Vec<u8> {
    let mut table = crate::gate::LAUNCH_COLUMNS.trim_end().to_owned();
    let all = kernels.iter().flat_map(|(name, times)| times.iter().map(move |time| (name, time)));
    for (id, (name, time)) in (100..).zip(all) {
        table += &format!("\n{id},\"{name}\",0,{time},64,1,1,64,1,1");
    }
    (table + "\n").into_bytes()
}

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("never: {what}");
}

fn assert_child_has_ended(sandbox: &Sandbox) {
    let state = format!("/proc/{}/stat", sandbox.read("child").trim());
    // Where nothing adopts it, it stays as a zombie.
    wait_until("the child ends", || {
        fs::read_to_string(&state).map_or(true, |state| state.contains(") Z "))
    });
}

#[test]
fn a_good_capture_gets_its_summary_after_one_run() {
    let sandbox = machine(&[GOOD]);
    let ran = record(&sandbox, &["--", "sh", "-c", "echo out; echo err >&2"]).succeeds();
    let summary = sandbox.run("summary capture-1").succeeds().out;
    assert_eq!(ran.out, format!("out\n{summary}\nThe capture is in capture-1.\n"));
    assert_eq!(runs(&sandbox), 1);

    let given = arguments_of(&sandbox, 1);
    let folder = sandbox.path().canonicalize().unwrap().join("capture-1");
    let expected = format!(
        "--att --kernel-iteration-range=2 --kernel-trace --output-format=csv --output-directory={} -- sh -c",
        folder.display()
    );
    assert_eq!(given[..given.len() - 1].join(" "), expected);
    let shown = ran.err.lines().find_map(|line| line.split_once("running: ")).unwrap().1;
    assert_eq!(shell_words::split(shown).unwrap()[1..], given);
    assert!(ran.err.ends_with("\nerr\n"), "{ran:?}");
}

#[test]
fn each_option_becomes_one_of_rocprofv3() {
    let sandbox = machine(&[]);
    let options = "--dry-run --kernel a<b>(c) --kernel d --launch 5 --unit 3 --simd 2 --engines 0-1,4 \
                   --counters sq_waves,SQ_INSTS_LDS --counter-period 3 --buffer 1G -X --att-serialize-all -o /x -- p";
    let ran = record(&sandbox, &Vec::from_iter(options.split_whitespace())).succeeds();
    let expected = [
        "--att",
        "--kernel-iteration-range=5",
        r"--kernel-include-regex=a<b>\(c\)|d",
        "--att-target-cu=3",
        "--att-simd-select=0x2",
        "--att-shader-engine-mask=0x13",
        "--att-buffer-size=1073741824",
        "--att-perfcounters=SQ_WAVES SQ_INSTS_LDS",
        "--att-perfcounter-ctrl=3",
        "--kernel-trace",
        "--output-format=csv",
        "--att-serialize-all",
        "--output-directory=/x",
        "--",
        "p",
    ];
    assert_eq!(shell_words::split(&ran.out).unwrap()[1..], expected);
    assert_eq!((runs(&sandbox), ran.err.as_str()), (0, ""));
}

#[test]
fn settings_that_rocprofv3_would_refuse_are_refused_before_it_runs() {
    let sandbox = machine(&[]);
    for (options, message) in [
        ("--unit 16", "the unit must be from 0 to 15"),
        ("--launch 0", "the launch must be from 1"),
        ("--engines 30-32", "engines are numbered from 0 to 31"),
        ("--buffer 4G", "from 1M to 2G"),
        ("--counters activity --counter-period 17", "from 1 to 16"),
        ("--counters activity,SQ_WAVES", "cannot be combined"),
        ("-X --output-directory=x", "cannot be passed through"),
        ("-o a%pid%", "a meaning of their own"),
    ] {
        let arguments = Vec::from_iter(options.split(' ').chain(["--", "true"]));
        record(&sandbox, &arguments).fails(2, message);
    }
    assert_eq!(runs(&sandbox), 0);
}

#[test]
fn arguments_reach_the_program_as_they_are() {
    let sandbox = machine(&[GOOD]);
    let words = ["two words", "it's", "\"quoted\"", "$(touch made)", "", "*", "--help", "a\nb"];
    let arguments = [&["-o", "my capture", "--", "printf", "[%s]"][..], &words].concat();
    let ran = record(&sandbox, &arguments).succeeds();
    assert!(ran.out.starts_with(&words.map(|word| format!("[{word}]")).concat()), "{ran:?}");
    assert!(!sandbox.path().join("made").exists());
    assert_eq!(sandbox.entries("my capture/host"), [TRACE_NAME, ELF_NAME]);
}

#[test]
fn no_capture_is_overwritten() {
    let sandbox = machine(&[GOOD, GOOD]);
    record(&sandbox, &["--", "true"]).succeeds();
    let second = record(&sandbox, &["--", "true"]).succeeds();
    assert!(second.out.ends_with("The capture is in capture-2.\n"), "{second:?}");
    record(&sandbox, &["-o", "capture-1", "--", "true"]).fails(2, "is not empty");
    assert_eq!(runs(&sandbox), 2);
}

#[test]
fn without_a_wave_on_the_unit_it_offers_a_command_that_traces_another() {
    let missed = tracing_cu_9();
    let sandbox = machine(&[&[(TRACE_NAME, &missed), (ELF_NAME, ELF)], GOOD]);
    let ran = record(&sandbox, &["--unit", "9", "-o", "mine", "--", "echo", "a b"]);
    assert_eq!((ran.status, runs(&sandbox)), (1, 1), "{ran:?}");
    let better = offered(&ran);
    assert_eq!(better, ["--unit", "0", "--output", "mine-1", "--", "echo", "a b"]);
    record(&sandbox, &Vec::from_iter(better.iter().map(String::as_str))).succeeds();
    assert!(arguments_of(&sandbox, 2).contains(&"--att-target-cu=0".to_owned()));
}

#[test]
fn after_a_full_buffer_it_reads_the_part_and_offers_a_larger_one() {
    let sandbox = machine(&[&[(TRACE_NAME, &TRACE[..20_000]), (ELF_NAME, ELF)]]);
    let ran = record(&sandbox, &["--buffer", "16M", "--", "true"]);
    assert!(ran.out.starts_with(&sandbox.run("summary capture-1 --keep-going").out), "{ran:?}");
    assert_eq!(offered(&ran), ["--buffer", "64M", "--", "true"]);
}

#[test]
fn it_tries_again_only_when_asked_and_only_once() {
    let missed: &[(&str, &[u8])] = &[(TRACE_NAME, &tracing_cu_9()), (ELF_NAME, ELF)];
    let sandbox = machine(&[missed, GOOD]);
    let ran = record(&sandbox, &["--retry", "--", "true"]).succeeds();
    assert!(ran.out.ends_with("The capture is in capture-2.\n"), "{ran:?}");
    assert_eq!(sandbox.entries("capture-1/host").len(), 2);

    let hopeless = machine(&[missed, missed, missed]);
    assert_eq!((record(&hopeless, &["--retry", "--", "true"]).status, runs(&hopeless)), (1, 2));
}

#[test]
fn a_kernel_that_ran_once_has_no_warm_launch() {
    let sandbox = machine(&[&[(LAUNCHES, &launches(&[("gemm", &[900])]))]]);
    let ran = record(&sandbox, &["--", "true"]);
    assert!(ran.status == 1 && ran.out.contains("gemm, ran only 1 time"), "{ran:?}");
    assert_eq!(offered(&ran), ["--launch", "1", "--", "true"]);
}

#[test]
fn for_a_mistyped_kernel_it_offers_the_heaviest() {
    let sandbox = machine(&[&[(LAUNCHES, &launches(&[("fill", &[9, 9]), ("gemm", &[900, 900])]))]]);
    let ran = record(&sandbox, &["--kernel", "gmem", "--", "true"]);
    assert_eq!(offered(&ran), ["--kernel", "gemm", "--", "true"]);
}

#[test]
fn missing_code_is_named_and_a_run_that_left_no_file_does_not_block_its_folder() {
    let sandbox = machine(&[&[], &[(TRACE_NAME, TRACE)]]);
    record(&sandbox, &["-o", "mine", "--", "false"]).fails(1, "mine has no trace");
    let ran = record(&sandbox, &["-o", "mine", "--", "true"]);
    assert!(ran.out.contains("The capture is poor: ") && ran.out.contains("No option"), "{ran:?}");
}

#[test]
fn a_first_run_finds_the_heaviest_kernels() {
    let table = launches(&[
        ("long_once", &[500]),
        ("short_often(int)", &[300, 300, 300]),
        ("__amd_rocclr_fillBufferAligned", &[9000, 9000]),
    ]);
    let sandbox = machine(&[&[(LAUNCHES, &table)], GOOD]);
    record(&sandbox, &["--heaviest", "1", "--", "true"]);
    assert!(!arguments_of(&sandbox, 1).contains(&"--att".to_owned()));
    assert_eq!(arguments_of(&sandbox, 2)[2], r"--kernel-include-regex=short_often\(int\)");
}

#[test]
fn the_failure_of_the_program_comes_through_with_what_was_captured() {
    let sandbox = machine(&[GOOD, GOOD]);
    let ran = record(&sandbox, &["--retry", "--", "sh", "-c", "echo no memory >&2; exit 7"]);
    ran.fails(7, "no memory");
    assert!(ran.out.starts_with(&sandbox.run("summary capture-1").out), "{ran:?}");
    assert_eq!(runs(&sandbox), 1);
    record(&sandbox, &["--", "sh", "-c", "kill -9 $$"]).fails(137, "died of signal 9");
}

#[test]
fn a_timeout_ends_all_processes_and_keeps_the_capture() {
    let sandbox = machine(&[GOOD]);
    let ran = record(&sandbox, &[&["--timeout", "2"][..], &HANGING].concat());
    ran.fails(124, "ended by the timeout");
    assert!(ran.out.contains("The capture is in capture-1."), "{ran:?}");
    assert_child_has_ended(&sandbox);
}

#[test]
fn so_does_an_interruption() {
    // A shell's background jobs ignore this signal, and `att` would inherit that. It does not inherit a handler.
    let always = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always).unwrap();
    let sandbox = machine(&[GOOD]);
    let mut command = command(&sandbox, &HANGING);
    let att = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the program runs", || sandbox.path().join("child").exists());
    let kill = format!("kill -INT {}", att.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let ran = Ran::of(att.wait_with_output().unwrap());
    ran.fails(130, "was interrupted");
    assert!(ran.out.contains("The capture is in capture-1."), "{ran:?}");
    assert_child_has_ended(&sandbox);
}

#[test]
fn what_is_missing_is_named_before_anything_runs() {
    let sandbox = machine(&[GOOD]);
    record(&sandbox, &["--rocprofv3", "/none/rocprofv3", "--", "true"]).fails(2, "/none/rocprofv3");
    if !Path::new("/opt/rocm").exists() {
        let mut without = command(&sandbox, &["--", "true"]);
        without.env("PATH", "/none").env_remove("ROCM_PATH");
        Ran::of(without.output().unwrap()).fails(2, "install the package rocprofiler-sdk");
    }

    fs::remove_file(sandbox.path().join(DECODER)).unwrap();
    record(&sandbox, &["--", "true"]).fails(2, "librocprof-trace-decoder.so, which is not in");
    fs::write(sandbox.path().join("version"), "version: 0.6.0\nrocm_version: 6.4.1\n").unwrap();
    record(&sandbox, &["--", "true"]).fails(2, "is of ROCm 6.4, and thread trace needs ROCm 7.0");
    assert_eq!(sandbox.entries("."), ["lib", "run-1", "version"]);
}
