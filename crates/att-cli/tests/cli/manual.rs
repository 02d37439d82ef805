//! The output that the manual shows is what the program prints.
//!
//! A `console` block has one command, after `$ `, and then lines of its output in their order. A line `...` stands for
//! any lines that are left out.
#![cfg(unix)]

use std::os::unix::fs::symlink;

use super::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const OMISSION: &str = "...";

fn assert_shown_output(page: &str, sandbox: &Sandbox) {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let blocks = Vec::from_iter(text.split("```console\n$ att ").skip(1));
    assert!(!blocks.is_empty(), "{page}");
    for block in blocks {
        let mut shown = block.lines().take_while(|&line| line != "```");
        let command = shown.next().unwrap();
        let output = sandbox.run(command).succeeds().out;
        let mut printed = output.lines().map(str::trim_end);
        let mut may_skip = false;
        for line in shown {
            if line != OMISSION {
                let found =
                    if may_skip { printed.find(|&own| own == line) } else { printed.next() };
                assert_eq!(found, Some(line), "{page}: att {command}\n{output}");
            }
            may_skip = line == OMISSION;
        }
        assert!(may_skip || printed.all(str::is_empty), "{page}: att {command}\n{output}");
    }
}

#[test]
fn on_the_sample() {
    for page in ["README.md", "docs/commands.md"] {
        let sandbox = Sandbox::with(&[]);
        symlink(Path::new(ROOT).join("samples"), sandbox.path().join("samples")).unwrap();
        assert_shown_output(page, &sandbox);
    }
}

#[test]
#[ignore = "needs ATT_CORPUS"]
fn in_the_tutorial() {
    let steps = Path::new(ROOT).join(std::env::var_os("ATT_CORPUS").unwrap()).join("../steps");
    let sandbox = Sandbox::with(&[]);
    for (step, name) in [("three-stages", "before"), ("three-stages-no-drain", "after")] {
        symlink(steps.join(step), sandbox.path().join(name)).unwrap();
    }
    assert_shown_output("docs/tutorial.md", &sandbox);
}
