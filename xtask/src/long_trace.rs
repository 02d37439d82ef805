//! `cargo xtask long-trace`: one long dispatch from a short real one, for the benchmarks.
//!
//! Large real traces are one dispatch whose clock runs on. A trace that is merely repeated is many short dispatches
//! over the same cycles, which hides the costs that matter.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use att_decoder::tokens::gfx9::{Lexer, Payload};

/// A TIMESTAMP token has its reading above its lowest bits, which say what it is.
const READING_SHIFT: u32 = 16;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// A gfx9 trace of one dispatch, with its code objects beside it
    trace: PathBuf,
    /// A new folder for the long trace and the code objects
    folder: PathBuf,
    megabytes: u32,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    fs::create_dir(&options.folder)?;
    write(&options.trace, &options.folder, options.megabytes).map(drop)
}

/// What is repeated of a trace.
#[derive(Default)]
struct Lap {
    /// All its tokens but the writes to registers, which would begin another dispatch.
    bytes: Vec<u8>,
    /// Where among those each TIMESTAMP token is, and its reading.
    readings: Vec<(usize, u64)>,
    /// The length of the trace up to the end of its last whole token.
    whole_bytes: usize,
}

impl Lap {
    fn of(trace: &[u8]) -> Result<Self> {
        let mut lap = Self::default();
        for token in Lexer::new(trace)? {
            let start = (token.bit_offset / 8) as usize;
            lap.whole_bytes = start + usize::from(token.bit_length / 8);
            match token.payload {
                Payload::Reg(_) | Payload::RegCs(_) | Payload::RegCsPriv(_) => continue,
                Payload::Timestamp(stamp) => lap.readings.push((lap.bytes.len(), stamp.value)),
                _ => {}
            }
            lap.bytes.extend_from_slice(&trace[start..lap.whole_bytes]);
        }
        Ok(lap)
    }

    /// How far the clock has to move on for no two laps to overlap. The hardware gives a reading at regular
    /// intervals, so the lap has ended before another would have been due.
    fn cycles(&self) -> Option<u64> {
        let interval = self.readings.windows(2).map(|pair| pair[1].1.abs_diff(pair[0].1)).max()?;
        Some(self.readings.last()?.1.abs_diff(self.readings[0].1) + interval)
    }

    fn advance(&mut self, cycles: u64) {
        for &(start, _) in &self.readings {
            let Some(token) = self.bytes[start..].first_chunk_mut() else { continue };
            *token = (u64::from_le_bytes(*token) + (cycles << READING_SHIFT)).to_le_bytes();
        }
    }
}

/// Writes the waves of `trace` again and again into `folder`, and returns the new trace.
pub(crate) fn write(trace: &Path, folder: &Path, megabytes: u32) -> Result<PathBuf> {
    let neighbours = crate::files_in(trace.parent().context("the trace has no folder")?);
    for file in neighbours.iter().filter(|file| file.extension().is_some_and(|end| end == "out")) {
        fs::copy(file, folder.join(file.file_name().unwrap_or_default()))?;
    }
    let original = fs::read(trace)?;
    let mut lap = Lap::of(&original).context("only a gfx9 trace can be made longer")?;
    let cycles = lap.cycles().context("the trace has too few readings of the clock")?;

    let path = folder.join(trace.file_name().unwrap_or_default());
    let mut file = BufWriter::new(File::create(&path)?);
    file.write_all(&original[..lap.whole_bytes])?;
    for _ in 1..megabytes as usize * 1_000_000 / lap.bytes.len() {
        lap.advance(cycles);
        file.write_all(&lap.bytes)?;
    }
    file.flush()?;
    Ok(path)
}
