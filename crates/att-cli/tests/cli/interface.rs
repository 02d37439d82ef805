//! Snapshots of what programs rely on. A line that changes or goes needs an upgrade step in the changelog.
//!
//! `INSTA_UPDATE=always cargo test -p att-cli` accepts a change.

use std::collections::BTreeSet;

use super::*;

#[test]
fn help() {
    let sandbox = Sandbox::with(&[]);
    let mut text = sandbox.run("--help").succeeds().out;
    let commands = text
        .lines()
        .skip_while(|&line| line != "Commands:")
        .skip(1)
        .take_while(|line| !line.contains(" help "));
    let commands = Vec::from_iter(
        commands.filter_map(|line| Some(line.strip_prefix("  ")?.split_once(' ')?.0.to_owned())),
    );
    let manual = sandbox.run("man").succeeds().out;
    let completions = sandbox.run("completions bash").succeeds().out;
    for command in commands.iter().filter(|command| !command.is_empty()) {
        text += &format!("\n{}", sandbox.run(&format!("{command} --help")).succeeds().out);
        assert!(
            manual.contains(&format!("ATT {}", command.to_uppercase()))
                && completions.contains(command)
        );
    }
    insta::assert_snapshot!(text);
}

fn add_shape(path: &str, value: &Value, shapes: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .for_each(|(name, value)| add_shape(&format!("{path}.{name}"), value, shapes));
        }
        Value::Array(items) if !items.is_empty() => {
            return items.iter().for_each(|item| add_shape(&format!("{path}[]"), item, shapes));
        }
        Value::Array(_) => "array",
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    shapes.insert(format!("{path}: {kind}"));
}

#[test]
fn json_shapes() {
    let sandboxes = [
        Sandbox::sample(),
        Sandbox::marked(),
        Sandbox::with(&[(TRACE_NAME, &TRACE[..TRACE.len() / 2])]),
    ];
    let mut shapes = BTreeSet::new();
    for call in [
        "summary .",
        "advise .",
        "schedule .",
        "hotspots .",
        "hotspots . --by line",
        "hotspots . --by opcode",
        "annotate .",
        "loops .",
        "waits .",
        "waves .",
        "diff . .",
        "stats .",
        "check .",
        "markers .",
        "markers . --format jsonl",
        "scan .",
        "dump .",
        &format!("disasm {ELF_NAME}"),
    ] {
        let format = if call.contains("--format") { "" } else { " --format json" };
        let outputs = sandboxes
            .each_ref()
            .map(|sandbox| sandbox.run(&format!("{call}{format}")).out)
            .concat();
        let values = Vec::from_iter(
            serde_json::Deserializer::from_str(&outputs).into_iter::<Value>().map(Result::unwrap),
        );
        assert!(values[0]["schema"] == 2, "{call}");
        for value in values {
            let command = call.split(' ').next().unwrap();
            add_shape(
                format!("{command} {}", value["type"].as_str().unwrap_or_default()).trim_end(),
                &value,
                &mut shapes,
            );
        }
    }
    insta::assert_snapshot!(Vec::from_iter(shapes).join("\n"));
}
