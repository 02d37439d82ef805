//! Which source text is shown, and which goes into files that others may get.

use std::time::{Duration, SystemTime};

use super::*;

/// A line of the sample's source that executes, and one that does not.
const EXECUTED: &str = "__builtin_amdgcn_s_barrier();";
const COMMENT: &str = "A small half-precision matrix product";

/// Where the sample's debug information has its source, from the working folder.
const PATH: &str = "samples/gemm.cpp";

fn with_source(text: &str) -> Sandbox {
    Sandbox::with(&[
        (&format!("capture/{TRACE_NAME}"), TRACE),
        (&format!("capture/{ELF_NAME}"), ELF),
        (PATH, text.as_bytes()),
    ])
}

fn set_age(sandbox: &Sandbox, name: &str, hours: u64) {
    let file = fs::File::options().write(true).open(sandbox.path().join(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
}

/// Whether the page and the viewer's folder have the source, and what was said of each.
fn attachments(sandbox: &Sandbox, arguments: &str) -> [(bool, String); 2] {
    let page = sandbox.run(&format!("report {arguments} --force -o page.html")).succeeds();
    let export =
        sandbox.run(&format!("export {arguments} --format viewer --force -o out")).succeeds();
    let copies = sandbox.entries("out/ui_output_agent_1_dispatch_1");
    let has_copy = copies.iter().any(|name| name.starts_with("source_"));
    [(sandbox.read("page.html").contains(COMMENT), page.err), (has_copy, export.err)]
}

#[test]
fn a_file_that_is_only_named_stays_on_this_machine() {
    let sandbox = with_source(SOURCE);
    assert!(sandbox.run("annotate capture").out.contains(EXECUTED));
    for (has_source, said) in attachments(&sandbox, "capture") {
        assert!(!has_source && said.contains("leaves out what did not come"), "{said}");
        assert!(said.contains("gemm.cpp") && said.contains("--source-root"), "{said}");
    }
    for (has_source, said) in attachments(&sandbox, "capture --source-root samples --no-sources") {
        assert!(!has_source && !said.contains("gemm.cpp"), "{said}");
    }
    for (has_source, said) in attachments(&sandbox, "capture --source-root samples") {
        assert!(has_source && said.contains("whole text of: samples"), "{said}");
    }

    // Now it has come with a capture.
    fs::rename(sandbox.path().join("out"), sandbox.path().join("received")).unwrap();
    fs::remove_file(sandbox.path().join(PATH)).unwrap();
    assert!(attachments(&sandbox, "received").iter().all(|&(has_source, _)| has_source));
}

#[cfg(unix)]
#[test]
fn a_link_in_a_capture_takes_no_file_along() {
    let sandbox = with_source(SOURCE);
    sandbox.run("export capture --source-root . --format viewer -o received").succeeds();
    let copy = sandbox.path().join("received/ui_output_agent_1_dispatch_1/source_0_gemm.cpp");
    fs::remove_file(&copy).unwrap();
    std::os::unix::fs::symlink(sandbox.path().join(PATH), copy).unwrap();
    assert!(attachments(&sandbox, "received").iter().all(|&(has_source, _)| !has_source));
}

#[test]
fn a_text_with_another_checksum_is_withheld() {
    let sandbox = with_source(&format!("// A new first line.\n{SOURCE}"));
    set_age(&sandbox, PATH, 1);
    for command in ["annotate capture", "hotspots capture --by line --source-root ."] {
        let text = sandbox.run(command).succeeds().out;
        assert!(!text.contains("__builtin") && text.contains("its checksum"), "{text}");
    }
    for (has_source, said) in attachments(&sandbox, "capture --source-root .") {
        assert!(!has_source && said.contains("its checksum"), "{said}");
    }
}

#[test]
fn a_text_with_the_checksum_is_shown_whatever_its_age_and_line_ends() {
    let sandbox = with_source(&format!("\u{feff}{}", SOURCE.replace('\n', "\r\n")));
    set_age(&sandbox, &format!("capture/{TRACE_NAME}"), 1);
    assert!(sandbox.run("annotate capture").out.contains(EXECUTED));
}

#[test]
fn without_a_checksum_a_newer_text_is_withheld_in_every_form_of_the_capture() {
    // rocprofv3's table has source lines, but no checksums.
    let sandbox = with_source(SOURCE);
    let table = sandbox.run("stats capture --format csv").out;
    fs::write(sandbox.path().join("code.csv"), table).unwrap();
    fs::remove_file(sandbox.path().join("capture").join(ELF_NAME)).unwrap();
    set_age(&sandbox, &format!("capture/{TRACE_NAME}"), 2);
    sandbox.run("cut capture --isa code.csv -o cut.att").succeeds();
    sandbox.run("export capture --isa code.csv --format viewer -o folder").succeeds();

    for (hours, is_shown) in [(3, true), (1, false)] {
        set_age(&sandbox, PATH, hours);
        for form in ["capture --isa code.csv", "cut.att --isa code.csv", "folder"] {
            let text = sandbox.run(&format!("annotate {form}")).out;
            assert_eq!(text.contains(EXECUTED), is_shown, "{form}: {text}");
            assert_eq!(text.contains("changed after the capture"), !is_shown, "{form}");
        }
    }
}
