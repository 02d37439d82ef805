//! tinygrad's profiles and RDF containers. Their streams are simulated, and the code is the sample's.

use att_decoder::{Capture, Generation, Pc, Tool};
use att_query::{Inputs, Inspector, Status, Summary};
use att_sim::containers::{Rdf, tinygrad_profile};
use att_sim::{Launch, Simulation, kernels};

use crate::{ELF, Folder, assert_says, zstd};

const ADDRESS: u64 = 0x1_0000;

fn stream() -> Vec<u8> {
    Simulation::new(
        Generation::Gfx11,
        [Launch::of(kernels::tiled_product(0x100, Generation::Gfx11))],
    )
    .run()
    .0
}

fn open(name: &str, bytes: Vec<u8>) -> Inspector {
    Inputs::new().reader(name, std::io::Cursor::new(bytes)).open().unwrap()
}

#[test]
fn a_profile_gives_its_engines_and_their_program() {
    let stream = stream();
    let folder =
        Folder::with(&[("profile.pkl.ada", &tinygrad_profile(&[&stream, &stream], ELF, ADDRESS))]);
    let capture = Capture::open(folder.path()).unwrap();
    assert_eq!(capture.groups()[0].traces(), [0, 1]);
    let trace = &capture.traces()[1];
    assert_eq!(
        (trace.engine(), trace.kernel_name(), trace.tool()),
        (Some(1), Some("kernel"), Tool::Tinygrad)
    );
    assert_eq!(trace.code().locate(Pc::new(0, ADDRESS + 8)).unwrap().0.bytes(), ELF);
    assert_eq!(trace.decode(&mut ()).unwrap().bytes, stream.len() as u64);
}

#[test]
fn a_profile_that_was_cut_keeps_its_whole_traces() {
    let stream = stream();
    let mut profile = tinygrad_profile(&[&stream, &stream], ELF, ADDRESS);
    profile.truncate(profile.len() - 100);
    let inspector = open("profile.pkl", profile);
    assert_eq!(inspector.capture().traces().len(), 1);
    assert_eq!(inspector.health().status, Status::Damaged);
    assert_says(&inspector.health(), &["profile.pkl", "cut short at byte"]);
}

#[test]
fn no_pickle_runs_code_or_exhausts_the_stack() {
    let folder = Folder::with(&[]);
    let witness = folder.join("witness");
    let start = b"\x80\x04\x95\0\0\0\0\0\0\0\0";
    let command = format!("touch {}", witness.display());
    let call =
        [b"cos\nsystem\n\x8c", &[command.len() as u8][..], command.as_bytes(), b"\x85R"].concat();
    let nested = [&b"N"[..], &[0x85; 1 << 20]].concat();
    for program in [call, nested] {
        folder.put("a.pkl", [start, &program[..], b"."].concat());
        assert!(folder.refusal("a.pkl").contains("without a thread trace"));
    }
    assert!(!witness.exists());
}

#[test]
fn in_an_rdf_container_the_last_load_of_an_address_counts() {
    let stream = stream();
    let later = [ELF, &[0; 8]].concat();
    let container = Rdf {
        chip: [11, 5, 1],
        streams: vec![(3, 0, &stream)],
        code_objects: vec![(ADDRESS + 256, ELF), (ADDRESS, &later), (2 * ADDRESS, ELF)],
        ..Rdf::default()
    };
    for is_compressed in [false, true] {
        let inspector = open("a.rgp", container.bytes(|data| is_compressed.then(|| zstd(data))));
        let trace = &inspector.capture().traces()[0];
        let size_at = |address| {
            trace.code().locate(Pc::new(0, address)).map(|(object, _)| object.bytes().len())
        };
        assert_eq!([ADDRESS + 512, 2 * ADDRESS].map(size_at), [Some(later.len()), Some(ELF.len())]);
        assert_eq!(trace.engine(), Some(3));
        let summary = inspector.ask(&Summary::new()).unwrap().dispatches.remove(0);
        assert_eq!(summary.gpu.unwrap().chip, "gfx1151");
    }
}

#[test]
fn a_remedy_is_for_the_tool_that_made_the_capture() {
    let stream = stream();
    let half = &stream[..stream.len() / 2];
    let rdf = Rdf { streams: vec![(0, 0, half)], ..Rdf::default() }.bytes(|_| None);
    for (bytes, setting) in [
        (half.to_vec(), "--att-buffer-size"),
        (tinygrad_profile(&[half], ELF, ADDRESS), "SQTT_BUFFER_SIZE"),
        (rdf, "the tool that captured it"),
    ] {
        let check = serde_json::to_string(&open("input", bytes).check().unwrap()).unwrap();
        assert!(check.contains(setting), "{check}");
        assert_eq!(check.contains("--att-"), setting.starts_with("--"), "{check}");
    }
}
