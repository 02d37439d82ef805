//! What coding agents use: answers of bounded size, the schemas and the skill file.

use super::*;

const QUESTIONS: [&str; 12] = [
    "scan", "check", "summary", "advise", "hotspots", "annotate", "stats", "waits", "loops",
    "schedule", "markers", "diff .",
];

/// Checks that each list of `short` is that of `whole` without as many elements as it says, and counts those lists.
fn count_shortened(short: &Value, whole: &Value) -> usize {
    let (Value::Object(fields), Value::Object(all_fields)) = (short, whole) else { return 0 };
    let mut count = 0;
    for (name, all) in all_fields {
        let (Some(kept), Some(all)) = (fields[name].as_array(), all.as_array()) else {
            count += count_shortened(&fields[name], all);
            continue;
        };
        let left_out = short["left_out"][name].as_u64().unwrap_or(0) as usize;
        assert_eq!(kept.len() + left_out, all.len(), "{name}");
        if left_out == 0 {
            count +=
                kept.iter().zip(all).map(|(one, own)| count_shortened(one, own)).sum::<usize>();
        } else {
            assert_eq!(kept.len(), 2, "{name}");
            count += 1;
        }
    }
    count
}

#[test]
fn a_limited_answer_says_how_much_it_left_out() {
    let sample = Sandbox::sample();
    let mut shortened = 0;
    for question in QUESTIONS {
        let whole = sample.run(&format!("{question} . --format json")).json();
        let short = sample.run(&format!("{question} . --limit 2"));
        assert!(short.out.len() < 20_000, "{question}: {}", short.out.len());
        shortened += count_shortened(&short.json(), &whole);
    }
    assert!(shortened >= 8, "{shortened}");
}

#[test]
fn a_limit_keeps_what_costs_most() {
    let sample = Sandbox::sample();
    let rows = |options: &str| {
        sample.run(&format!("stats . {options}")).json()["dispatches"][0]["instructions"].take()
    };
    let all = rows("--format json");
    let costliest = all.as_array().unwrap().iter().max_by_key(|row| row["latency_cycles"].as_u64());
    assert_eq!(rows("--limit 1")[0], *costliest.unwrap());

    let three = Sandbox::simulated(&three_dispatches(Generation::Gfx9));
    let heaviest = three.run("summary . --limit 1").json();
    assert_eq!(heaviest["left_out"]["dispatches"], 2);
    assert_eq!(heaviest["dispatches"][0]["waves"], 12);
}

#[test]
fn each_answer_has_a_schema_with_its_fields() {
    let sample = Sandbox::sample();
    for question in QUESTIONS {
        let command = question.split(' ').next().unwrap();
        assert!(sample.run("schema").out.lines().any(|name| name == command), "{command}");
        let schema = sample.run(&format!("schema {command}")).succeeds().json();
        let answer = sample.run(&format!("{question} . --format json")).json();
        for field in answer.as_object().unwrap().keys() {
            assert!(schema["properties"][field].is_object(), "{command}: {field}");
        }
    }
    sample.run("schema view").fails(2, "view has no schema");
}

#[test]
fn the_commands_of_the_skill_file_run() {
    let files =
        ["before", "after"].map(|side| [TRACE_NAME, ELF_NAME].map(|name| format!("{side}/{name}")));
    let contents = files.iter().flatten().map(String::as_str).zip([TRACE, ELF, TRACE, ELF]);
    let sandbox = Sandbox::with(&Vec::from_iter(contents));
    let hottest = sandbox.run("hotspots before --limit 1").json();
    let address = hottest["dispatches"][0]["hotspots"][0]["address"].as_u64().unwrap();
    let skill = sandbox.run("skill").succeeds().out;
    let commands = Vec::from_iter(skill.lines().filter_map(|line| line.strip_prefix("att ")));
    assert!(commands.len() >= 10);
    for command in commands {
        let command = command.split(" #").next().unwrap().trim();
        let command = command.replace("ADDRESS", &format!("{address:x}"));
        sandbox.run(&command.replace("record", "record --dry-run")).succeeds();
    }
}
