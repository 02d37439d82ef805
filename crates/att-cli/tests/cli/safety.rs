//! Nothing of the user's is lost, and no failure is hidden.

use super::*;

#[test]
fn force_spares_the_inputs() {
    let trace = format!("capture/{TRACE_NAME}");
    let elf = format!("capture/{ELF_NAME}");
    let sandbox = Sandbox::with(&[(&trace, TRACE), (&elf, ELF)]);
    for input in [&trace, &elf] {
        for command in ["export --format jsonl", "export --format parquet", "report", "cut"] {
            sandbox.run(&format!("{command} capture --force -o {input}")).fails(2, "is an input");
        }
    }
    for format in ["viewer", "parquet"] {
        sandbox.run(&format!("export capture --format {format} --force -o capture")).succeeds();
    }
    assert_eq!([trace, elf].map(|name| fs::read(sandbox.path().join(name)).unwrap()), [TRACE, ELF]);
}

#[test]
fn force_spares_a_folder_with_other_files() {
    let sandbox = Sandbox::sample();
    let export = || sandbox.run(&format!("export {TRACE_NAME} --format viewer --force -o out"));
    export().succeeds();
    export().succeeds();
    let notes = "out/ui_output_agent_1_dispatch_1/notes.txt";
    fs::write(sandbox.path().join(notes), "mine").unwrap();
    export().fails(2, "holds files that att did not write");
    assert_eq!(sandbox.read(notes), "mine");
}

#[test]
fn cuts_in_one_folder_keep_their_own_code() {
    let other = patched_elf(0x1620, &[0x7e0e_0281]);
    let sandbox = Sandbox::with(&[
        (&format!("a/{TRACE_NAME}"), TRACE),
        (&format!("a/{ELF_NAME}"), ELF),
        (&format!("b/{TRACE_NAME}"), TRACE),
        (&format!("b/{ELF_NAME}"), &other),
    ]);
    for name in ["a", "b"] {
        sandbox.run(&format!("cut {name} -o {name}.att")).succeeds();
    }
    let stats = |input: &str| sandbox.run(&format!("stats {input} --format csv")).succeeds().out;
    assert!(
        stats("a") != stats("b") && stats("a.att") == stats("a") && stats("b.att") == stats("b")
    );
}

#[test]
fn a_dash_is_standard_output() {
    let sandbox = Sandbox::sample();
    sandbox.run(&format!("export {TRACE_NAME} --format folded -o stacks")).succeeds();
    assert_eq!(
        sandbox.run(&format!("export {TRACE_NAME} --format folded -o -")).out,
        sandbox.read("stacks")
    );
    sandbox.run("export . --format parquet -o -").fails(2, "standard output cannot take");
    assert_eq!(sandbox.entries("."), [TRACE_NAME, ELF_NAME, "stacks"]);
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let sandbox = Sandbox::with(&[(TRACE_NAME, &TRACE[..20_000]), (ELF_NAME, ELF)]);
    for arguments in ["check .", "diff . . --fail-above -1"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_att"));
        command
            .current_dir(sandbox.path())
            .args(arguments.split(' '))
            .stdout(writer)
            .stderr(Stdio::null());
        assert_eq!(command.status().unwrap().code(), Some(1), "{arguments}");
    }
}

#[test]
fn a_gate_fails_if_the_heaviest_kernel_has_no_partner() {
    let before = three_dispatches(Generation::Gfx9);
    let mut after = before.clone();
    after.launches.pop();
    let sandbox = Sandbox::with(&[
        ("a.att", &before.run().0),
        ("b.att", &after.run().0),
        ("isa.tsv", before.listing().as_bytes()),
    ]);
    sandbox.run("diff a.att b.att --isa isa.tsv").succeeds();
    sandbox
        .run("diff a.att b.att --isa isa.tsv --fail-above 50")
        .fails(1, "the heaviest kernel of A");
}

#[cfg(unix)]
#[test]
fn an_ignored_hangup_stays_ignored() {
    let sandbox = Sandbox::with(&[]);
    let mut command = Command::new("sh");
    let script = "trap '' HUP; exec $0 export - --format jsonl -o out";
    command.current_dir(sandbox.path()).args(["-c", script, env!("CARGO_BIN_EXE_att")]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // This is more than a pipe holds, so the export has begun once it is taken.
    input.write_all(&[TRACE, &[0; 1 << 20]].concat()).unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -HUP {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.entries("."), ["out"]);
}
