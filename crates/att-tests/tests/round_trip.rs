//! Every capture gives the same summary and advice in every form.
//!
//! What a form may leave unknown is listed in `docs/inputs.md`, and here.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use att_decoder::{Generation, Pc, Trace};
use att_query::{Inputs, Inspector, Stats, Summary};
use att_sim::containers::Rdf;
use att_tests::Case;
use serde_json::Value;

/// They say where a dispatch was found, and not what it did.
const NAMES: [&str; 7] = ["traces", "run", "dispatch", "number", "position", "process", "agent"];

/// Only a code object, or else a side file, has these.
const OF_CODE_OBJECT: [&str; 10] = [
    "/resources/allocated_vgprs",
    "/target",
    "/resources/from_code_object",
    "/resources/sgprs",
    "/resources/scratch_bytes",
    "/resources/vgpr_spills",
    "/occupancy/possible_waves_per_simd",
    "/occupancy/limits",
    "/occupancy/possible_by_vgprs",
    "/rates",
];

/// The summary and the totals of each dispatch that has any wave.
fn answers(inspector: &Inspector) -> Vec<Value> {
    let summaries = inspector.ask(&Summary::new()).unwrap().dispatches;
    let stats = inspector.ask(&Stats::new()).unwrap().dispatches;
    let join = |(summary, stats): (_, att_query::reports::DispatchStats)| {
        let mut answer = serde_json::to_value(summary).unwrap();
        answer["totals"] = stats
            .instructions
            .iter()
            .map(|row| format!("{:x} {:?}", row.at.address, row.costs))
            .collect();
        answer.as_object_mut().unwrap().retain(|name, _| !NAMES.contains(&&**name));
        answer
    };
    summaries.into_iter().zip(stats).map(join).filter(|answer| answer["waves"] != 0).collect()
}

/// Takes out of both what a form without code objects gives only roughly, once that has been seen to be an upper bound.
fn drop_rough_figures(own: &mut Value, other: &mut Value, is_hardware: bool) {
    for name in ["vgprs", "agprs", "lds_bytes"] {
        let [exact, rough] =
            [&mut *own, other].map(|answer| answer["resources"][name].take().as_u64());
        assert!(!is_hardware || rough.is_none() || rough >= exact, "{name} of {}", own["kernel"]);
    }
    for answer in [own, other] {
        answer["gpu"].take();
        // These follow from the rough figures.
        answer["occupancy"]["next"].take();
        // Without its code object, a remedy may not know the kernel's language.
        answer["advice"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|item| drop(item["remedy"].take()));
        // A made-up kernel's descriptor has little to do with its instructions.
        if !is_hardware {
            answer["occupancy"]["limits"].take();
        }
        // These are found in stitching, which has been done for a viewer's folder.
        answer["health"]["problems"]
            .as_array_mut()
            .unwrap()
            .retain(|kind| kind != "missing_code" && kind != "untrusted");
    }
}

/// Adds a line for each place at which the two differ, unless `other` only does not know what may be `unknown`.
fn compare(
    place: &str,
    own: &Value,
    other: &Value,
    unknown: &[&str],
    differences: &mut Vec<String>,
) {
    let is_unknown =
        other.is_null() || *other == false || other.as_array().is_some_and(Vec::is_empty);
    match (own, other) {
        _ if own == other || is_unknown && unknown.contains(&place) => {}
        (Value::Object(own), Value::Object(other)) if own.keys().eq(other.keys()) => {
            own.iter().for_each(|(name, own)| {
                compare(&format!("{place}/{name}"), own, &other[name], unknown, differences)
            });
        }
        (Value::Array(own), Value::Array(other)) if own.len() == other.len() => {
            own.iter()
                .zip(other)
                .for_each(|(own, other)| compare(place, own, other, unknown, differences));
        }
        _ => differences.push(format!(
            "{place}: {:.150} for {:.150}",
            other.to_string(),
            own.to_string()
        )),
    }
}

/// `convert` makes a form of the capture in an empty folder, if there is such a form of it.
fn assert_same(unknown: &[&str], convert: impl Fn(&Case, &Inspector, &Path) -> Option<Inspector>) {
    let mut faults = Vec::new();
    let mut compared = 0;
    for case in att_tests::cases() {
        let original = case.inspector();
        let scratch = tempfile::tempdir().unwrap();
        let Some(converted) = convert(&case, &original, scratch.path()) else { continue };
        let mut differences = Vec::new();
        let [mut own, mut other] = [&original, &converted].map(answers);
        for (own, other) in own.iter_mut().zip(&mut other).filter(|_| !unknown.is_empty()) {
            drop_rough_figures(own, other, case.folder.parent().unwrap().ends_with("hardware"));
            // Instructions can tell the kernel of waves whose launch the trace has lost.
            if own["kernel"] == "unknown kernel" {
                ["kernel", "target", "code_object", "address", "resources", "occupancy", "rates"]
                    .into_iter()
                    .for_each(|name| other[name] = own[name].clone());
            }
        }
        compare("", &own.into(), &other.into(), unknown, &mut differences);
        let name = case.folder.file_name().unwrap().display();
        faults.extend(differences.iter().take(4).map(|difference| format!("{name} {difference}")));
        compared += 1;
    }
    assert!(compared > 10 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn as_an_archive() {
    assert_same(&[], |case, original, scratch| {
        let path = scratch.join("capture.tar");
        let mut archive = tar::Builder::new(File::create(&path).unwrap());
        let traces = original.capture().traces()[0].path().parent().unwrap();
        archive.append_dir_all("capture", traces).unwrap();
        archive.finish().unwrap();
        Some(case.with_code(Inputs::new().path(path)).open().unwrap())
    });
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn with_a_listing_in_place_of_code_objects() {
    assert_same(&OF_CODE_OBJECT, |case, original, scratch| {
        // rocprofv3 lists whole kernels only where load markers have placed them.
        let summaries = original.ask(&Summary::new()).unwrap().dispatches;
        let chip = summaries.iter().find(|summary| summary.info.code_object != 0)?.target?;
        fs::write(scratch.join("agent_info.csv"), format!("Agent_Type,Name\nGPU,{chip}")).unwrap();
        let exported = scratch.join("exported");
        fs::create_dir(&exported).unwrap();
        original.write_viewer_folders(Default::default(), &exported).unwrap();
        for file in fs::read_dir(exported)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
        {
            fs::rename(&file, scratch.join(file.file_name().unwrap())).unwrap();
        }
        fs::remove_dir_all(scratch.join("exported")).unwrap();
        for file in case.files(&["att", "csv", "db"]) {
            fs::copy(&file, scratch.join(file.file_name().unwrap())).unwrap();
        }
        Some(Inspector::open(scratch).unwrap())
    });
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn as_viewer_folders() {
    assert_same(&[&OF_CODE_OBJECT[..], &["/launch"]].concat(), |case, original, scratch| {
        // A folder does not say which of its launches only restore a wave after a context switch.
        (!case.folder.to_string_lossy().ends_with("-traps")).then_some(())?;
        original.write_viewer_folders(Default::default(), scratch).unwrap();
        Some(Inspector::open(scratch).unwrap())
    });
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn as_a_whole_cut() {
    assert_same(&[], |_, original, scratch| {
        original.cut().unwrap().write_folder(scratch, "cut").unwrap();
        Some(Inspector::open(scratch).unwrap())
    });
}

/// No real RDF file with a trace could be had. It applies to the captures that have no load markers.
#[test]
#[cfg_attr(not(corpus), ignore = "needs ATT_CORPUS")]
fn in_an_rdf_container() {
    assert_same(&[], |case, original, scratch| {
        let summaries = original.ask(&Summary::new()).unwrap().dispatches;
        let traces = original.capture().traces();
        let is_apt = summaries.iter().all(|summary| {
            summary.info.code_object == 0 && summary.info.traces.len() == traces.len()
        });
        is_apt.then_some(())?;
        let streams = Vec::from_iter(traces.iter().map(stream_without_header));
        let located = summaries.iter().filter_map(|summary| {
            let (object, offset) = traces[0].code().locate(Pc::new(0, summary.info.address))?;
            Some((summary.info.address - offset, &object.bytes()[..]))
        });
        let container = Rdf {
            chip: [0; 3],
            token_version: if traces[0].generation() == Some(Generation::Gfx9) { 6 } else { 0 },
            realtime_hertz: traces[0].realtime_frequency().unwrap_or(0),
            streams: streams
                .iter()
                .map(|(engine, cu, stream)| (*engine, *cu, &stream[..]))
                .collect(),
            code_objects: located.collect(),
        };
        let level = ruzstd::encoding::CompressionLevel::Fastest;
        let compress = |data: &[u8]| Some(ruzstd::encoding::compress_to_vec(data, level));
        fs::write(scratch.join("capture.rgp"), container.bytes(compress)).unwrap();
        let inputs = Inputs::new().path(scratch);
        Some(
            if container.code_objects.is_empty() { case.with_code(inputs) } else { inputs }
                .open()
                .unwrap(),
        )
    });
}

/// Its engine, its traced compute unit, and what the hardware wrote.
fn stream_without_header(trace: &Trace) -> (u32, u32, Vec<u8>) {
    let mut bytes = Vec::new();
    trace.reader().unwrap().read_to_end(&mut bytes).unwrap();
    let mut traced_cu = 0;
    if trace.generation() == Some(Generation::Gfx9) {
        traced_cu = att_tokens::gfx9::Header::parse(&bytes).unwrap().cu.into();
        bytes.drain(..8);
    }
    (trace.engine().unwrap_or(0), traced_cu, bytes)
}
