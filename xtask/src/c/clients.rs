//! Building the programs of `crates/att-capi/tests/c` against the laid-out libraries, and running them.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use att_tests::{by_kind, cases};

use crate::{root, run as run_command, sample};

pub(crate) fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let prefix = folder.path().join("dist");
    let programs = folder.path().join("build");
    super::dist::lay_out(&prefix, "dev")?;
    let mut configure = Command::new("cmake");
    configure.arg("-S").arg(root().join("crates/att-capi/tests/c")).arg("-B").arg(&programs);
    run_command(
        configure
            .arg(format!("-DCMAKE_PREFIX_PATH={}", prefix.display()))
            .arg("--log-level=WARNING"),
    )?;
    run_command(Command::new("cmake").arg("--build").arg(&programs).args(["--", "--quiet"]))?;
    for client in ["decoder", "code_printing", "user"] {
        let mut valgrind = Command::new("valgrind");
        valgrind
            .args(["--quiet", "--error-exitcode=1", "--leak-check=full"])
            .arg(programs.join(client));
        run_command(valgrind.arg(sample::trace()).arg(sample::code_object()))?;
    }
    if std::env::var_os("ATT_CORPUS").is_some() {
        return compare_with_corpus(&programs.join("dump"));
    }
    println!("the handle interface on the corpus: ignored, needs ATT_CORPUS");
    Ok(())
}

/// The handle interface with built-in disassembly, on every trace that has code objects.
fn compare_with_corpus(dump: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut compared = 0;
    for case in cases() {
        let Some(objects) = case.code_objects() else { continue };
        for trace in case.traces() {
            // The C interface takes streams, so one from an .rgp file is taken out of it.
            let stream = scratch.path().join("stream");
            trace.read_with(|bytes| {
                Ok(std::io::copy(bytes, &mut std::fs::File::create(&stream)?)?)
            })?;
            let mut command = Command::new(dump);
            command.arg(&stream);
            for (id, address, file) in &objects {
                command.args([id.to_string(), address.to_string()]).arg(file);
            }
            let output = command.output()?;
            let text = String::from_utf8(output.stdout)?;
            let expected = case.expected(&trace);
            ensure!(
                output.status.success() && by_kind(&text) == by_kind(&expected),
                "{} differs",
                trace.name()
            );
            compared += 1;
        }
    }
    ensure!(compared > 0, "no case has code objects");
    println!("the handle interface gives the expected records of {compared} traces");
    Ok(())
}
