//! A listing in place of code objects.

use std::fs;

use att_query::{Inputs, Loops, Waits};

use crate::{ELF, ELF_NAME, Folder, TRACE, TRACE_NAME, VIEWER, assert_like_sample};

fn table() -> String {
    Folder::exported().read(&format!("stats_{VIEWER}.csv"))
}

fn code_json() -> String {
    Folder::exported().read(&format!("{VIEWER}/code.json"))
}

#[test]
fn a_listing_is_found_beside_or_above_the_trace() {
    let table = table();
    let code_json = code_json();
    for (name, text) in [
        (format!("host/{VIEWER}/code.json"), &code_json),
        (format!("{VIEWER}/code.json"), &code_json),
        ("host/code.json".to_owned(), &code_json),
        (format!("stats_{VIEWER}.csv"), &table),
        ("host/att_output.csv".to_owned(), &table),
    ] {
        let trace = format!("host/{TRACE_NAME}");
        let folder = Folder::with(&[(&trace, TRACE), (&name, text.as_bytes())]);
        assert_like_sample(&folder.open());
        assert_like_sample(&att_query::Inspector::open(folder.join(&trace)).unwrap());
    }
}

#[test]
fn a_listing_gives_the_analyses_what_they_need() {
    let listed = Folder::with(&[(TRACE_NAME, TRACE), ("code.json", code_json().as_bytes())]);
    let figures = |folder: &Folder| {
        let waits = folder.open().ask(&Waits::new()).unwrap().dispatches.remove(0);
        let loops = folder.open().ask(&Loops::new()).unwrap().dispatches.remove(0);
        let sources = waits.waits.iter().flat_map(|wait| &wait.waited_for);
        let sources =
            Vec::from_iter(sources.map(|source| (source.at.address, source.total_cycles)));
        let loops = Vec::from_iter(loops.loops.iter().map(|found| (found.head, found.iterations)));
        assert!(!sources.is_empty() && !loops.is_empty());
        (waits.time_cycles, sources, loops)
    };
    assert_eq!(figures(&listed), figures(&Folder::sample()));
}

#[test]
fn code_objects_win_over_a_listing() {
    let wrong = code_json().replace("s_waitcnt", "s_wrong");
    let name = format!("{VIEWER}/code.json");
    let folder = Folder::with(&[(TRACE_NAME, TRACE), (ELF_NAME, ELF), (&name, wrong.as_bytes())]);
    assert_like_sample(&folder.open());
}

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    let table = table();
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{feff}{table}").encode_utf16().flat_map(to_bytes))
    };
    let mut semicolons = csv::WriterBuilder::new().delimiter(b';').from_writer(Vec::new());
    for row in csv::ReaderBuilder::new().has_headers(false).from_reader(table.as_bytes()).records()
    {
        semicolons.write_record(&row.unwrap()).unwrap();
    }
    let folder = Folder::with(&[(TRACE_NAME, TRACE)]);
    for bytes in [
        table.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{table}").into_bytes(),
        format!("My kernel\n\n{table}\n\n").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        semicolons.into_inner().unwrap(),
    ] {
        fs::write(folder.join("saved"), bytes).unwrap();
        let inputs = Inputs::new().path(folder.join(TRACE_NAME)).listing(folder.join("saved"));
        assert_like_sample(&inputs.open().unwrap());
    }
}

#[test]
fn a_bad_row_is_named_with_its_line_and_offset() {
    let text = "CodeObj,Vaddr,Instruction\n1,256,s_nop 0\n1,oops,s_endpgm\n";
    let folder = Folder::with(&[(TRACE_NAME, TRACE), ("bad.csv", text.as_bytes())]);
    let inputs = Inputs::new().path(folder.path()).listing(folder.join("bad.csv"));
    let message = inputs.open().unwrap_err().to_string();
    let offset = text.find("1,oops").unwrap();
    for part in ["bad.csv", "line 3", &format!("byte {offset}")] {
        assert!(message.contains(part), "{message}");
    }
}
