//! Checking that nothing that was released has gone away.
//!
//! `tests/released` has a folder of lists for each release. They are compared with the same lists
//! made from today's snapshots and headers, which other checks keep true to the code.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use att_decoder::{CodeObject, isa};

use crate::{cargo, files_in, root, sample, target_folder};

const RELEASES: &str = "tests/released";
/// Copies of each release's examples, which cargo builds as those of the tests' package.
const EXAMPLES: &str = "tests/examples";
const SNAPSHOTS: &str = "crates/att-cli/tests/cli/snapshots";

/// rustdoc names a type of another crate by the private module that defines it. These have moved to
/// another, which no user can tell.
const MOVED_TYPES: [(&str, &str); 1] = [("att_records::wants::Wants", "att_records::sink::Wants")];

type List = BTreeSet<String>;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Check nothing, but record the interface and the examples as those of this release
    #[arg(long, value_name = "VERSION")]
    record: Option<String>,
    /// The checkout to record [default: this one]
    #[arg(long, value_name = "FOLDER", requires = "record")]
    from: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if let Some(version) = &options.record {
        return record(version, options.from.as_deref().unwrap_or(&root()));
    }
    let releases = files_in(&root().join(RELEASES));
    ensure!(!releases.is_empty(), "{RELEASES} holds no release");
    let mut missing = 0;
    for (name, today) in lists(&root())? {
        for release in &releases {
            let path = release.join(name);
            // A type may come to be `Send` or `Sync`.
            let is_kept = |line: &str| today.contains(line) || line.contains(" !core::marker::");
            for line in read(&path)?.lines().filter(|line| !is_kept(line)) {
                println!("{}: {line}", path.display());
                missing += 1;
            }
        }
    }
    ensure!(missing == 0, "{missing} released items are gone");
    run_examples()
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))
}

fn record(version: &str, checkout: &Path) -> Result<()> {
    let folder = root().join(RELEASES).join(version);
    ensure!(!folder.exists(), "{version} is recorded already");
    let lists = lists(checkout)?;
    fs::create_dir_all(&folder)?;
    for (name, list) in lists {
        fs::write(folder.join(name), list.into_iter().map(|line| line + "\n").collect::<String>())?;
    }
    let kept: List =
        files_in(&root().join(EXAMPLES)).iter().map(|file| read(file)).collect::<Result<_>>()?;
    for package in files_in(&checkout.join("crates")) {
        for example in files_in(&package.join("examples")) {
            if kept.contains(&read(&example)?) {
                continue;
            }
            let name = example.file_name().unwrap_or_default().display();
            let copy = format!("v{}_{name}", version.replace('.', "_"));
            fs::copy(&example, root().join(EXAMPLES).join(copy))?;
        }
    }
    Ok(())
}

/// The interface of a checkout, by the name of each list's file.
fn lists(checkout: &Path) -> Result<[(&'static str, List); 4]> {
    let mut rust = List::new();
    for file in files_in(&checkout.join("api")) {
        rust.extend(rust_items(&read(&file)?));
    }
    let mut c = List::new();
    for folder in files_in(&checkout.join("include")) {
        for header in files_in(&folder).iter().filter(|file| file.is_file()) {
            let library = folder.file_name().unwrap_or_default().display();
            c.extend(c_names(&read(header)?).iter().map(|name| format!("{library}: {name}")));
        }
    }
    let snapshot = |name| read(&checkout.join(SNAPSHOTS).join(name));
    Ok([
        ("rust.txt", rust),
        ("c.txt", c),
        ("commands.txt", commands(&snapshot("cli__interface__help.snap")?)),
        ("json.txt", json_fields(&snapshot("cli__interface__json_shapes.snap")?)),
    ])
}

fn rust_items(snapshot: &str) -> List {
    let mut items = List::new();
    for line in snapshot.lines().filter(|line| !line.starts_with("//")) {
        items.insert(line.to_owned());
        // A function may become `const`, but not cease to be.
        items.insert(line.replacen("pub const fn ", "pub fn ", 1));
        items.extend(MOVED_TYPES.map(|(today, formerly)| line.replace(today, formerly)));
    }
    items
}

/// The functions, types, macros and fields of a header, and its enumerators with their values.
fn c_names(header: &str) -> List {
    let mut code = String::new();
    for part in header.split("/*") {
        let outside = part.split_once("*/").map_or(part, |(_, after)| after);
        for line in outside.lines() {
            code += line.split("//").next().unwrap_or_default();
            code += "\n";
        }
    }
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut names = List::new();
    let mut open_parentheses = 0;
    let mut rest = code.as_str();
    while let Some(start) = rest.find(is_in_word) {
        open_parentheses += rest[..start].matches('(').count();
        open_parentheses -= rest[..start].matches(')').count();
        let length = rest[start..].find(|c| !is_in_word(c)).unwrap_or(rest.len() - start);
        let word = &rest[start..][..length];
        rest = &rest[start + length..];
        let next = rest.trim_start();
        let has_prefix =
            ["rocprof", "ROCPROF", "att_", "ATT_"].iter().any(|own| word.starts_with(own));
        let is_field = open_parentheses == 0
            && next.starts_with([';', ',', ':'])
            && word.starts_with(|c: char| !c.is_ascii_digit());
        if let Some(value) = next.strip_prefix("= ") {
            let value = value.split([',', '\n']).next().unwrap_or_default();
            names.insert(format!("{word} = {value}"));
        } else if has_prefix || is_field {
            names.insert(word.to_owned());
        }
    }
    names
}

/// Each command, each of its flags, and each value that the help lists for a flag.
fn commands(help: &str) -> List {
    // An option stands at most this far in, and the text about it further.
    const OPTION_INDENT: usize = 6;
    let mut list = List::new();
    let mut command = String::new();
    // Each option with all the text about it, on one line.
    let mut options: Vec<(String, String)> = Vec::new();
    for line in help.lines() {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if let Some(usage) = line.strip_prefix("Usage: ") {
            command = usage.split(['[', '<']).next().unwrap_or_default().to_owned();
            command = command.split(" -").next().unwrap_or_default().trim().to_owned();
            list.insert(command.clone());
        } else if (1..=OPTION_INDENT).contains(&indent) && text.starts_with(['-', '<']) {
            let mut owner = command.clone();
            for flag in text.split([' ', ',']).filter(|word| !word.is_empty()) {
                if !flag.starts_with('-') {
                    break;
                }
                owner = format!("{command} {flag}");
                list.insert(owner.clone());
            }
            options.push((owner, text.to_owned()));
        } else if let Some((owner, about)) = options.last_mut() {
            if let Some(value) = text.strip_prefix("- ") {
                list.insert(format!("{owner} {}", value.split(':').next().unwrap_or_default()));
            }
            *about += &format!(" {text}");
        }
    }
    for (owner, about) in options {
        if let Some((_, values)) = about.split_once("[possible values: ") {
            let values = values.split(']').next().unwrap_or_default();
            list.extend(values.split(", ").map(|value| format!("{owner} {value}")));
        }
    }
    list
}

/// Each field with its parents, and with its type wherever the samples gave it a value.
fn json_fields(snapshot: &str) -> List {
    let shapes = snapshot.rsplit("---\n").next().unwrap_or_default();
    let mut list = List::new();
    for (path, kind) in shapes.lines().filter_map(|line| line.rsplit_once(": ")) {
        list.insert(path.to_owned());
        list.extend(path.match_indices(['.', '[']).map(|(end, _)| path[..end].to_owned()));
        if !matches!(kind, "null" | "array") {
            list.insert(format!("{path}: {kind}"));
        }
    }
    list
}

/// Runs each released example on the sample, as its own documentation says.
fn run_examples() -> Result<()> {
    // With the whole workspace's features, so that nothing is built again after the tests.
    crate::run(cargo().args(["build", "--quiet", "--workspace", "--examples"]))?;
    for source in files_in(&root().join(EXAMPLES)) {
        let name = source.file_stem().unwrap_or_default();
        let mut example = Command::new(target_folder().join("debug/examples").join(name));
        example.args(arguments(&read(&source)?));
        let output = example.stdin(sample_listing()?).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} failed: {complaint}", name.display());
        let text = String::from_utf8_lossy(&output.stdout);
        let last_line = text.lines().last();
        println!("{}: {}", name.display(), last_line.context("an example printed nothing")?.trim());
    }
    Ok(())
}

/// The files of the sample that the command in an example's first comment names.
fn arguments(source: &str) -> Vec<PathBuf> {
    let command = source.lines().find(|line| line.contains(" --example ")).unwrap_or_default();
    let words = command.trim_end_matches('`').split(' ').skip_while(|&word| word != "--").skip(1);
    let files = |word: &str| match word.rsplit(['.', '/']).next() {
        Some("att") => vec![sample::trace()],
        Some("out") => vec![sample::code_object()],
        Some("*") => vec![sample::trace(), sample::code_object()],
        _ => vec![sample::folder()],
    };
    words.flat_map(files).collect()
}

/// What `att disasm --format tsv` prints for the sample. One example reads it.
fn sample_listing() -> Result<File> {
    let object = CodeObject::parse(fs::read(sample::code_object())?.into())?;
    let target = object.elf_flags().and_then(isa::Target::from_elf_flags).context("no chip")?;
    let mut file = tempfile::tempfile()?;
    let mut address = object.entry_points()[0];
    while let Some(found) = object.code_at(address).and_then(|code| isa::decode(target, code)) {
        writeln!(file, "1\t{address:x}\t{}\t{found}", found.size())?;
        address += found.size() as u64;
    }
    file.rewind()?;
    Ok(file)
}
