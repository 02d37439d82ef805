//! The contents of the sample's Parquet tables, against its records.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use att_decoder::{Capture, Code, Records};
use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use tempfile::TempDir;

/// The sample's records and code, and a folder with its tables.
fn export() -> (Records, Code, TempDir) {
    let capture = Capture::open("../../samples/gemm").unwrap();
    let trace = &capture.traces()[0];
    let folder = tempfile::tempdir().unwrap();
    att_query::Inspector::open("../../samples/gemm").unwrap().write_parquet(folder.path()).unwrap();
    let mut records = Records::default();
    trace.decode(&mut records).unwrap();
    assert_eq!(records.waves.len(), 24);
    (records, trace.code().clone(), folder)
}

/// The rows of a table, each as the values of `columns` between blanks.
fn rows(folder: &Path, table: &str, columns: &str) -> Vec<String> {
    let file = File::open(folder.join(table).with_extension("parquet")).unwrap();
    let mut found = Vec::new();
    for row in SerializedFileReader::new(file).unwrap() {
        let row: BTreeMap<String, Field> = row.unwrap().into_columns().into_iter().collect();
        let origin = ["run", "dispatch", "kernel", "engine"].map(|column| row[column].to_string());
        assert_eq!(origin, ["null", "\"1\"", "\"gemm\"", "0"]);
        let values = columns.split(' ').map(|column| match &row[column] {
            Field::Str(text) => text.clone(),
            other => other.to_string(),
        });
        found.push(values.collect::<Vec<_>>().join(" "));
    }
    found
}

fn assert_rows(folder: &Path, table: &str, columns: &str, mut expected: Vec<String>) {
    let mut found = rows(folder, table, columns);
    found.sort();
    expected.sort();
    assert_eq!(found.len(), expected.len(), "{table}");
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found, expected, "{columns} of {table}");
    }
}

#[test]
fn instructions_and_their_sums() {
    let (records, code, folder) = export();
    let mut rows = Vec::new();
    let mut sums = BTreeMap::<_, [i64; 4]>::new();
    for wave in &records.waves {
        let id = wave.info.id;
        let mut busy_until = wave.info.begin;
        for (position, inst) in wave.instructions.iter().enumerate() {
            let att_decoder::Instruction { time, stall, duration, pc, .. } = *inst;
            let category = inst.category.name();
            let idle = (time - busy_until).max(0);
            busy_until = busy_until.max(time + i64::from(duration));
            let address = pc.address;
            rows.push(format!(
                "{id} {position} {category} {time} {stall} {duration} {idle} {address}"
            ));
            let amounts = [1, duration.into(), stall.into(), idle];
            for (sum, amount) in sums.entry(pc).or_default().iter_mut().zip(amounts) {
                *sum += amount;
            }
        }
    }
    let columns =
        "wave position category time_cycles stall_cycles duration_cycles idle_cycles address";
    assert_rows(folder.path(), "instructions", columns, rows);

    let rows = sums.into_iter().map(|(pc, [hits, latency, stall, idle])| {
        let (text, _) = code.text(pc).unwrap();
        let line = code.source(pc)[0].line;
        format!("1 {} {text} gemm {line} {hits} {latency} {stall} {idle}", pc.address)
    });
    let columns = "code_object address instruction function line hits latency_cycles stall_cycles idle_cycles";
    assert_rows(folder.path(), "code", columns, rows.collect());
}

#[test]
fn waves_and_occupancy() {
    let (records, _, folder) = export();
    let rows = records.waves.iter().map(|wave| {
        let att_decoder::WaveInfo { id, cu, simd, slot, begin, end, .. } = wave.info;
        format!("{id} gemm {cu} {simd} {slot} {begin} {end} true {}", wave.instructions.len())
    });
    let columns = "wave kernel cu simd slot begin_cycles end_cycles complete instructions";
    assert_rows(folder.path(), "waves", columns, rows.collect());

    let rows = records.occupancy.iter().map(|row| {
        let att_decoder::Occupancy { time, is_start, cu, simd, slot, pc, .. } = *row;
        format!("{time} {} {cu} {simd} {slot} {}", is_start, pc.address)
    });
    let columns = "time_cycles is_start cu simd slot entry_address";
    assert_rows(folder.path(), "occupancy", columns, rows.collect());
}

/// The sample has one loop, whose head is the target of its one backward branch.
#[test]
fn iterations_and_what_each_wait_waited_for() {
    let (records, code, folder) = export();
    let mut iterations = Vec::new();
    let mut waits = Vec::new();
    for wave in &records.waves {
        let id = wave.info.id;
        let back = wave.instructions.windows(2).find(|pair| pair[1].pc < pair[0].pc).unwrap();
        let mut begun = 0;
        let mut loads = Vec::new();
        for (position, one) in wave.instructions.iter().enumerate() {
            begun += i32::from(one.pc == back[1].pc);
            let is_inside = (back[1].pc..=back[0].pc).contains(&one.pc);
            let iteration = if is_inside { (begun - 1).to_string() } else { "null".to_owned() };
            iterations.push(format!("{id} {position} {iteration}"));

            let (text, _) = code.text(one.pc).unwrap();
            if text.starts_with("global_load") {
                loads.push((position, one.time + i64::from(one.stall)));
            } else if let Some((_, count)) = text.split_once("vmcnt(") {
                let left: usize = count.split(')').next().unwrap().parse().unwrap();
                for (source, issue) in loads.drain(..loads.len().saturating_sub(left)) {
                    let latency = one.time + i64::from(one.stall) - issue;
                    waits.push(format!("{id} {position} {source} {} {latency}", one.time - issue));
                }
            }
        }
    }
    assert_rows(folder.path(), "instructions", "wave position iteration", iterations);
    let found = rows(
        folder.path(),
        "waits",
        "wave position source_position distance_cycles latency_cycles",
    );
    assert!(waits.len() > 100 && waits.iter().all(|row| found.contains(row)));
}
