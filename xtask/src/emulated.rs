//! Holds an `att` that runs under an emulator against this machine's.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;

use crate::{files_in, root, sample};

/// A program's path, after those of its emulator and the emulator's arguments.
type Program = [PathBuf];

/// These are asked of each form of the sample. The corpus gets only the first.
const QUESTIONS: [&str; 7] = ["summary", "check", "annotate", "waits", "loops", "schedule", "scan"];

/// Commands that write a capture to `written`.
const WRITERS: [&str; 2] =
    ["cut plain --dispatch 1 -o written", "export plain --format viewer -o written"];

/// The sample's folder under a name that has a space and is not ASCII.
const ODD_NAME: &str = "my hôst";

const POLL: Duration = Duration::from_millis(50);

pub(crate) fn compare(foreign: &Program, native: &Program) -> Result<()> {
    let mut count = 0;
    let mut differences = Vec::new();
    let mut compare = |what: String, ask: &dyn Fn(&Program) -> Result<Value>| {
        let answers = [ask(foreign).context(what.clone())?, ask(native).context(what.clone())?];
        let [own, expected] = answers.map(|answer| respelled(&answer));
        count += 1;
        if let Some((own, expected)) =
            own.lines().zip(expected.lines()).find(|(own, other)| own != other)
        {
            differences.push(format!("{what}:\n{own}\nin place of\n{expected}"));
        }
        anyhow::Ok(())
    };

    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    for form in write_forms(folder)? {
        for question in QUESTIONS {
            compare(format!("{question} {form}"), &|program| {
                answer(program, folder, question, form)
            })?;
        }
    }
    for writer in WRITERS {
        compare(writer.to_owned(), &|program| {
            crate::run(command(program, folder).args(writer.split(' ')).stdout(Stdio::null()))?;
            let summary = answer(program, folder, "summary", "written")?;
            fs::remove_dir_all(folder.join("written"))?;
            Ok(summary)
        })?;
    }
    compare("view".to_owned(), &|program| viewed(program, folder))?;
    if std::env::var_os("ATT_CORPUS").is_some() {
        for case in att_tests::cases() {
            let summary = |program: &Program| answer(program, &case.folder, "summary", "capture");
            compare(case.folder.display().to_string(), &summary)?;
        }
    }
    ensure!(differences.is_empty(), "{}", differences.join("\n\n"));
    println!("{count} answers are the same as on this machine");
    Ok(())
}

fn command(program: &Program, folder: &Path) -> Command {
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]).current_dir(folder).env("WINEDEBUG", "-all");
    command
}

/// The exit status and the JSON.
fn answer(program: &Program, folder: &Path, question: &str, input: &str) -> Result<Value> {
    let output = command(program, folder).args([question, input, "--format", "json"]).output()?;
    let complaint = || String::from_utf8_lossy(&output.stderr).into_owned();
    let report: Value = serde_json::from_slice(&output.stdout).with_context(complaint)?;
    Ok(serde_json::json!([output.status.code(), report]))
}

/// One value a line, with the separators of Unix in paths.
fn respelled(answer: &Value) -> String {
    format!("{answer:#}").replace(r"\\", "/")
}

/// Writes the sample as folders, as archives and with a database, and returns their names.
fn write_forms(scratch: &Path) -> Result<[&'static str; 5]> {
    let forms = ["plain", ODD_NAME, "with-database", "sample.tar.gz", "sample.zip"];
    let [folders @ .., tar_name, zip_name] = forms;
    let packed = GzEncoder::new(File::create(scratch.join(tar_name))?, Compression::fast());
    let mut tar = tar::Builder::new(packed);
    let mut zip = zip::ZipWriter::new(File::create(scratch.join(zip_name))?);
    for file in files_in(&sample::folder()) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        for folder in folders.map(|folder| scratch.join(folder)) {
            fs::create_dir_all(&folder)?;
            fs::copy(&file, folder.join(&*name))?;
        }
        let member = format!("{ODD_NAME}/{name}");
        tar.append_path_with_name(&file, &member)?;
        zip.start_file(member, zip::write::SimpleFileOptions::default())?;
        zip.write_all(&fs::read(&file)?)?;
    }
    tar.into_inner()?.finish()?;
    zip.finish()?;

    let launches = "(1, 'gemm', 6, 450000, 1024, 256), (2, 'gemm', 6, 300000, 1024, 256)";
    let database = rusqlite::Connection::open(scratch.join("with-database/1_results.db"))?;
    database.execute_batch(&att_sim::containers::database_script(launches))?;
    // The sample's code names its source by this path.
    fs::create_dir(scratch.join("samples"))?;
    fs::copy(root().join("samples/gemm.cpp"), scratch.join("samples/gemm.cpp"))?;
    Ok(forms)
}

/// What `att view` gives its page.
fn viewed(program: &Program, folder: &Path) -> Result<Value> {
    let mut server = command(program, folder);
    server.args(["view", "--no-open", "with-database", "--source-root", "samples"]);
    let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut address = String::new();
    BufReader::new(server.stdout.take().context("it has a pipe")?).read_line(&mut address)?;
    let answers = ask_page_questions(address.trim());
    server.kill()?;
    server.wait()?;
    answers
}

fn ask_page_questions(address: &str) -> Result<Value> {
    let place = address.strip_prefix("http://").and_then(|rest| rest.split_once('/'));
    let (host, prefix) = place.with_context(|| format!("{address:?} is no address"))?;
    let ask = |question: &str| {
        let mut stream = TcpStream::connect(host)?;
        write!(stream, "GET /{prefix}{question} HTTP/1.0\r\nHost: {host}\r\n\r\n")?;
        let response = io::read_to_string(stream)?;
        let (_, body) = response.split_once("\r\n\r\n").unwrap_or_default();
        serde_json::from_str::<Value>(body).with_context(|| format!("{question}: {body}"))
    };
    loop {
        let status = ask("status")?;
        ensure!(status["error"].is_null(), "{status}");
        if status["is_ready"] == true {
            break;
        }
        thread::sleep(POLL);
    }
    let capture = ask("capture")?;
    let id = capture["dispatches"][0]["id"].as_str().context("it has no dispatch")?;
    let picture =
        format!("timeline?dispatch={id}&trace=0&position=1&from=9000&to=9500&columns=500");
    let source = ask(&format!("source?dispatch={id}&file=./samples/gemm.cpp"))?;
    ensure!(source["text"].is_string(), "no source: {source}");
    Ok(serde_json::json!([
        ask(&format!("dispatch?dispatch={id}"))?,
        ask(&picture)?,
        source,
        capture
    ]))
}
