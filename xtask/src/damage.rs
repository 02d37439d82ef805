//! Running `att` on damaged copies of captures, under limits on memory and time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

/// 2 GiB of address space, and 5 seconds.
const LIMITED: &str = r#"ulimit -v 2097152 && exec timeout -s KILL 5 "$@""#;

const COMMANDS: [&str; 16] = [
    "stats --format csv",
    "check",
    "dump",
    "scan",
    "summary",
    "hotspots --by line",
    "annotate",
    "loops",
    "waits",
    "waves",
    "markers",
    "report -o out",
    "export --format viewer -o out",
    "export --format perfetto --instructions -o out",
    "export --format parquet -o out",
    "export --format folded -o out",
];

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Folders that each hold the files of one capture
    #[arg(required = true)]
    captures: Vec<PathBuf>,
    #[arg(long, default_value_t = 10_000)]
    copies: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (self.0 >> 24) as usize % bound.max(1)
    }
}

fn damage(bytes: &mut Vec<u8>, random: &mut Random) {
    if random.below(5) == 0 {
        return bytes.truncate(random.below(bytes.len()));
    }
    // Headers and tables lie at either end, where even spreading would seldom hit.
    let edge = bytes.len().min(2048);
    let span = [0..bytes.len(), 0..bytes.len(), 0..edge, bytes.len() - edge..bytes.len()]
        [random.below(4)]
    .clone();
    for _ in 0..[1, 8, 8, 64][random.below(4)] {
        if let Some(byte) = bytes.get_mut(span.start + random.below(span.len())) {
            *byte = random.below(256) as u8;
        }
    }
}

/// Links a capture's files into `folder`, with one of them damaged. Returns the arguments for it.
fn damaged_copy(capture: &Path, folder: &Path, random: &mut Random) -> Result<Vec<PathBuf>> {
    let mut files: Vec<PathBuf> = fs::read_dir(capture)?
        .map(|entry| Ok(entry?.path().canonicalize()?))
        .collect::<Result<_>>()?;
    files.sort();
    let (code, traces): (Vec<PathBuf>, Vec<PathBuf>) = files
        .into_iter()
        .partition(|file| file.extension().is_some_and(|kind| kind == "out" || kind == "hsaco"));
    let trace = traces.get(random.below(traces.len())).into_iter();
    let victim = if random.below(3) == 0 { random.below(code.len()) } else { code.len() };
    let mut arguments = vec![folder.to_owned()];
    for (index, file) in code.iter().chain(trace).enumerate() {
        let copy = folder.join(file.file_name().unwrap_or_default());
        if index == victim {
            let mut bytes = fs::read(file)?;
            damage(&mut bytes, random);
            fs::write(&copy, bytes)?;
        } else {
            fs::hard_link(file, &copy).or_else(|_| fs::copy(file, &copy).map(drop))?;
        }
        if file.extension().is_some_and(|kind| kind == "hsaco") {
            arguments.extend(["--code-object".into(), copy]);
        }
    }
    Ok(arguments)
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let att = crate::build("att-cli", "release")?.join("att");
    let mut random = Random(options.seed);
    let mut statuses = [0; 3];
    let mut failures = 0;
    for capture in options.captures.iter().cycle().take(options.copies) {
        let folder = tempfile::tempdir()?;
        let arguments = damaged_copy(capture, folder.path(), &mut random)?;
        let command = COMMANDS[random.below(COMMANDS.len())];
        let mut limited = Command::new("sh");
        limited.args(["-c", LIMITED, "sh"]).arg(&att).args(command.split(' ')).args(arguments);
        let status = limited
            .current_dir(folder.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        match status.code().and_then(|code| statuses.get_mut(code as usize)) {
            Some(count) => *count += 1,
            None => {
                failures += 1;
                println!("att {command} {}: {status}", folder.keep().display());
            }
        }
    }
    println!(
        "{} copies: exit status 0, 1 and 2 came {statuses:?} times; {failures} failures",
        options.copies
    );
    ensure!(failures == 0, "some runs crashed, hung or ran out of memory");
    Ok(())
}
