//! Archives and compressed traces.

use std::io::{Cursor, Write};

use att_query::limits::ALWAYS_ALLOWED_ARCHIVE_BYTES;
use att_query::{Inputs, Inspector, Stats, Status};

use crate::{
    ELF, ELF_NAME, Folder, TRACE, TRACE_NAME, assert_like_sample, assert_says, gzip, xz, zstd,
};

/// The library would refuse to write a name such as `../x`.
fn tar_header(name: &str, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size);
    header.set_cksum();
    header
}

fn tar(folder: &str) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in [(ELF_NAME, ELF), (TRACE_NAME, TRACE)] {
        builder.append(&tar_header(&format!("{folder}{name}"), bytes.len() as u64), bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn each_kind_of_archive_opens_by_name_in_a_folder_and_from_a_pipe() {
    let plain = tar("run/");
    for (name, bytes) in [
        ("a.zip", zip(&[(TRACE_NAME, TRACE), (ELF_NAME, ELF)])),
        ("nested.zip", zip(&[("a.tar", &plain)])),
        ("a.tar.gz", gzip(&plain)),
        ("a.tar.xz", xz(&plain)),
        ("a.tar.zst", zstd(&plain)),
        ("a.tar", plain.clone()),
    ] {
        let folder = Folder::with(&[(name, &bytes)]);
        assert_like_sample(&Inspector::open(folder.join(name)).unwrap());
        assert_like_sample(&folder.open());
        assert_like_sample(&Inputs::new().reader("-", Cursor::new(bytes)).open().unwrap());
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn traces_in_xz_and_in_several_zstd_frames() {
    let (first, second) = TRACE.split_at(1000);
    for (ending, bytes) in [("xz", xz(TRACE)), ("zst", [zstd(first), zstd(second)].concat())] {
        let name = format!("{TRACE_NAME}.{ending}");
        assert_like_sample(&Folder::with(&[(&name, &bytes), (ELF_NAME, ELF)]).open());
    }
}

#[test]
fn names_that_lead_outside_write_nothing() {
    let folder = Folder::with(&[("inner/a.tar", &tar("../"))]);
    assert_like_sample(&Inspector::open(folder.join("inner/a.tar")).unwrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn an_archive_past_the_cap_is_refused_before_it_is_read() {
    let header = tar_header("huge.att", ALWAYS_ALLOWED_ARCHIVE_BYTES + 1);
    let folder = Folder::with(&[("a.tar.gz", &gzip(header.as_bytes()))]);
    assert!(folder.refusal("a.tar.gz").contains("which is the limit"));
}

#[test]
fn a_cut_archive_gives_what_it_holds_and_says_where_it_ends() {
    let whole = tar("");
    let length = whole.len() - TRACE.len() / 4;
    let report = Folder::with(&[("a.tar", &whole[..length])]).open().ask(&Stats::new()).unwrap();
    assert!(report.dispatches[0].waves > Some(0));
    assert_eq!(report.health.status, Status::Damaged);
    assert_says(&report.health, &[TRACE_NAME, &format!("at byte {length}")]);
}

#[test]
fn the_checksum_after_the_last_entry_is_read() {
    // More padding than any decoder reads ahead, as `tar` with a large record writes it.
    let plain = [tar(""), vec![0; 1 << 20]].concat();
    for (name, mut bytes, from_end) in
        [("a.tar.gz", gzip(&plain), 8), ("a.tar.zst", zstd(&plain), 4)]
    {
        let checksum = bytes.len() - from_end;
        bytes[checksum] ^= 1;
        let inspector = Folder::with(&[(name, &bytes)]).open();
        let report = inspector.ask(&Stats::new()).unwrap();
        assert!(report.dispatches[0].waves > Some(0));
        assert_eq!(report.health.status, Status::Damaged);
        assert_says(&report.health, &[name, "checksum"]);
        assert!(!inspector.check().unwrap().ok);
    }
}
