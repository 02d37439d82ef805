//! Files that people take for traces, and that are not read.

use att_stream::{Error, Generation};

struct Foreign {
    /// It begins with one of these.
    marks: &'static [&'static [u8]],
    what: &'static str,
    remedy: &'static str,
}

const UNPACK: &str = "unpack it, or pack it as zip, tar, gzip, xz or zstd";

const FOREIGN: &[Foreign] = &[
    Foreign {
        marks: &[b"version https://git-lfs"],
        what: "a Git LFS pointer, which stands for a file that was not downloaded",
        remedy: "run `git lfs pull` in its repository",
    },
    Foreign {
        marks: &[b"/annex/objects/"],
        what: "a git-annex pointer, which stands for a file that was not downloaded",
        remedy: "run `git annex get` in its repository",
    },
    Foreign {
        marks: &[b"<!DOCTYPE html", b"<!doctype html", b"<html"],
        what: "a web page",
        remedy: "download the file itself rather than the page that shows it",
    },
    Foreign {
        marks: &[b"SQLite format 3"],
        what: "a SQLite database, such as rocprofv3's results.db, which holds no thread trace",
        remedy: "give the folder with the .att files, beside which the database is found",
    },
    Foreign {
        marks: &[b"BZh91AY"],
        what: "compressed with bzip2, which is not read",
        remedy: UNPACK,
    },
    Foreign {
        marks: &[b"\x04\x22\x4d\x18"],
        what: "compressed with LZ4, which is not read",
        remedy: UNPACK,
    },
    Foreign {
        marks: &[b"7z\xbc\xaf\x27\x1c"],
        what: "a 7z archive, which is not read",
        remedy: UNPACK,
    },
    Foreign { marks: &[b"Rar!\x1a\x07"], what: "a RAR archive, which is not read", remedy: UNPACK },
];

/// Fails if a file that begins with `head` is of a kind that is known and not read.
pub(crate) fn refuse(head: &[u8]) -> Result<(), Error> {
    let text = head.trim_ascii_start();
    let found =
        FOREIGN.iter().find(|foreign| foreign.marks.iter().any(|mark| text.starts_with(mark)));
    match found {
        Some(foreign) if Generation::detect(head).is_err() => {
            Err(Error::unusable(format!("the file is {}", foreign.what), foreign.remedy, Some(0)))
        }
        _ => Ok(()),
    }
}
