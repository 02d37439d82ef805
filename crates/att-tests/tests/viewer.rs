//! The viewer export against the folders that rocprofv3 wrote, with AMD's release 0.1.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use att_export::ViewerFolder;
use serde_json::Value;

fn read(folder: &Path, name: &str) -> Value {
    serde_json::from_slice(
        &fs::read(folder.join(name)).unwrap_or_else(|_| panic!("{name} is missing")),
    )
    .unwrap()
}

fn rows(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

/// Releases differ by 4 cycles in when a wave ends.
fn is_same_end(theirs: &Value, ours: &Value) -> bool {
    (number(theirs) - number(ours)).abs() <= 4
}

/// Every key is there, and every value outside the keys that are `apart` is equal.
fn assert_within(theirs: &Value, ours: &Value, apart: &[&str], place: &str) {
    match theirs {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| {
            let own = ours.get(key).unwrap_or_else(|| panic!("{place} lacks {key}"));
            if !apart.contains(&key.as_str()) {
                assert_within(value, own, apart, &format!("{place}.{key}"));
            }
        }),
        Value::Array(leaf) if place.contains("wave_filenames") => {
            assert!(leaf[..2] == rows(ours)[..2] && is_same_end(&leaf[2], &ours[2]), "{place}")
        }
        Value::Null => assert!(rows(ours).is_empty(), "{place}"),
        _ => assert_eq!(theirs, ours, "{place}"),
    }
}

/// Returns the lines whose timings changed between releases: barriers, what follows them, and the end.
fn compare_code(theirs: &Value, ours: &Value) -> BTreeSet<i64> {
    let mut changed = BTreeSet::new();
    let mut follows_barrier = false;
    assert_eq!(rows(theirs).len(), rows(ours).len());
    for (theirs, ours) in rows(theirs).iter().zip(rows(ours)) {
        let text = ours[0].as_str().unwrap();
        let mnemonic = |row: &Value| row[0].as_str().unwrap().split(' ').next().map(str::to_owned);
        let is_changed = std::mem::replace(&mut follows_barrier, text == "s_barrier")
            || follows_barrier
            || text == "s_endpgm";
        let columns = 1..if is_changed { 6 } else { 10 };
        assert_eq!(
            (mnemonic(theirs), &rows(theirs)[columns.clone()]),
            (mnemonic(ours), &rows(ours)[columns]),
            "{text}"
        );
        changed.extend(is_changed.then(|| number(&ours[2])));
    }
    changed
}

fn compare_wave(theirs: &Value, ours: &Value, changed: &BTreeSet<i64>, name: &str) {
    let [one, other] = [theirs, ours].map(|wave| {
        Vec::from_iter(
            rows(&wave["instructions"]).iter().filter(|row| !changed.contains(&number(&row[4]))),
        )
    });
    assert!(!one.is_empty() && one == other && is_same_end(&theirs["end"], &ours["end"]), "{name}");
    let settled = rows(&theirs["timeline"]).len() - 2;
    let has_barrier = changed.len() > 1;
    assert!(
        has_barrier || rows(&theirs["timeline"])[..settled] == rows(&ours["timeline"])[..settled],
        "{name}"
    );
}

/// The curve of one state that follows from the timelines of a folder's waves.
fn curve(waves: &[Value], state: i64) -> Value {
    let mut steps: BTreeMap<i64, i64> = BTreeMap::new();
    for wave in waves {
        rows(&wave["timeline"]).iter().fold(number(&wave["begin"]), |begin, span| {
            for (time, step) in [(begin, 1), (begin + number(&span[1]), -1)]
                .into_iter()
                .filter(|_| span[0] == state)
            {
                *steps.entry(time).or_default() += step;
            }
            begin + number(&span[1])
        });
    }
    let counts = steps.values().scan(0, |count, step| {
        *count += step;
        Some(*count)
    });
    serde_json::json!({ "name": format!("wstates{state}.json"), "state": Vec::from_iter(counts), "time": Vec::from_iter(steps.keys()) })
}

fn compare_folders(theirs: &Path, ours: &Path) {
    let changed =
        compare_code(&read(theirs, "code.json")["code"], &read(ours, "code.json")["code"]);
    let names = Vec::from_iter(
        fs::read_dir(theirs)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
    );
    let waves = |folder: &Path| {
        Vec::from_iter(
            names
                .iter()
                .filter(|name| name.contains("_wv"))
                .map(|name| read(folder, name)["wave"].take()),
        )
    };
    for name in &names {
        let one = read(theirs, name);
        let other = read(ours, name);
        if let Some(state) = name.strip_prefix("wstates") {
            let state = state[..1].parse().unwrap();
            assert!(
                one == curve(&waves(theirs), state) && other == curve(&waves(ours), state),
                "{name}"
            );
        } else if name.contains("perfcounter") {
            // That release did not yet mark gaps with samples of zeros.
            let is_measured = |row: &&Value| rows(row)[1..5].iter().any(|count| count != 0);
            assert!(
                rows(&other["data"]).iter().filter(is_measured).eq(rows(&one["data"])),
                "{name}"
            );
        } else if name == "occupancy.json" {
            // Kernels are numbered otherwise, so each row goes by its kernel's name.
            let named = |file: &Value, engine: &str| {
                Vec::from_iter(rows(&file[engine]).iter().map(|row| {
                    (rows(row)[..5].to_vec(), file["dispatches"][row[5].to_string()].clone())
                }))
            };
            let mut engines =
                one.as_object().unwrap().keys().filter(|key| key.parse::<u32>().is_ok()).peekable();
            assert!(engines.peek().is_some());
            engines.for_each(|engine| assert_eq!(named(&one, engine), named(&other, engine)));
        } else {
            let apart = [
                "version",
                "counter_names",
                "code",
                "duration",
                "num_insts",
                "num_stitched",
                "end",
                "instructions",
                "timeline",
            ];
            assert_within(&one, &other, &apart, name);
            one.get("wave").inspect(|wave| compare_wave(wave, &other["wave"], &changed, name));
        }
    }
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn folders_are_those_of_rocprofv3() {
    let mut compared = 0;
    for case in att_tests::cases() {
        let entries = fs::read_dir(case.folder.join("vendor"))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        for theirs in entries.filter(|path| path.is_dir()) {
            let dispatch = theirs.to_str().unwrap().rsplit('_').next().unwrap().parse().ok();
            let traces = case.traces();
            let scratch = tempfile::tempdir().unwrap();
            let mut folder =
                ViewerFolder::create(scratch.path().join("ours"), traces[0].code().clone())
                    .unwrap();
            for trace in traces.iter().filter(|trace| trace.dispatch_number() == dispatch) {
                trace.decode(&mut folder.engine(trace.engine().unwrap())).unwrap();
            }
            folder.finish().unwrap();
            compare_folders(&theirs, &scratch.path().join("ours"));
            compared += 1;
        }
    }
    assert!(compared > 0);
}
