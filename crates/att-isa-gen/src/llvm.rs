//! Runs `llvm-mc` as a black box: machine code in, text and length out.

use std::io::Write as _;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

const PROGRAM: &str = "llvm-mc-22";

/// Probes per process. It bounds the work that a crash of LLVM wastes.
const BATCH: usize = 40_000;

/// An instruction that starts each probe's output, since a rejected probe prints nothing.
const SEPARATOR: (u32, &str) = (0xbf80_5a5a, "s_nop 0x5a5a");

/// A word to put after an instruction: it shows as a line of its own unless it was consumed.
pub(crate) const FILLER: u32 = 0xbf80_1234;
const FILLER_TEXT: &str = "s_nop 0x1234";

/// The words to disassemble.
pub(crate) type Probe = Vec<u32>;

/// What LLVM made of a probe's first instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reply {
    pub(crate) text: String,
    /// Its length. Known only if it left over one or more fillers and nothing else.
    pub(crate) words: Option<u8>,
}

impl Reply {
    pub(crate) fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    /// Whether LLVM printed a complaint in place of, or beside, an operand.
    pub(crate) fn complains(&self) -> bool {
        self.text.contains("/*")
    }
}

/// One processor in one wave size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Llvm {
    pub(crate) processor: &'static str,
    pub(crate) wave64: bool,
    /// Whether to name the 16-bit halves of registers, which from gfx12 on LLVM does only if asked.
    pub(crate) halves: bool,
}

impl Llvm {
    /// One reply per probe; `None` where LLVM rejects it or crashes on it.
    pub(crate) fn disassemble(self, probes: &[Probe]) -> Result<Vec<Option<Reply>>> {
        let mut replies = Vec::with_capacity(probes.len());
        for batch in probes.chunks(BATCH) {
            self.survive_crashes(batch, &mut replies)?;
        }
        Ok(replies)
    }

    fn survive_crashes(self, probes: &[Probe], replies: &mut Vec<Option<Reply>>) -> Result<()> {
        if let Some(output) = self.run(probes)? {
            return parse(&output, probes, replies);
        }
        if let [probe] = probes {
            eprintln!("{PROGRAM} crashes on {} {probe:08x?}", self.processor);
            replies.push(None);
            return Ok(());
        }
        probes
            .chunks(probes.len().div_ceil(4))
            .try_for_each(|part| self.survive_crashes(part, replies))
    }

    /// Finding out by trial that LLVM crashes on a probe is slow, so the common causes are listed.
    fn is_known_to_crash(self, probe: &[u32]) -> bool {
        match *probe {
            // A scaled product crashes if its second half would.
            [first, _, ref matrix @ ..]
                if first >> 16 == 0xd3ac && self.is_known_to_crash(matrix) =>
            {
                true
            }
            [first, _, ref matrix @ ..] if matches!(first >> 16, 0xcc35 | 0xcc3a) => {
                self.is_known_to_crash(matrix)
            }
            // A constant where a format field sizes a matrix.
            [first, second, ..]
                if self.processor.starts_with("gfx125") && first >> 16 == 0xcc33 =>
            {
                second & 0x2_0100 != 0x2_0100
            }
            // A literal as a barrier's id.
            [first, ..] if self.processor.starts_with("gfx12") => {
                first >> 23 == 0x17d
                    && matches!(first >> 8 & 0xff, 0x4e..=0x52 | 0x57)
                    && first & 0xfe == 0xfe
            }
            // A literal as a buffer's offset.
            [first, second, ..] if matches!(first >> 26, 0x38 | 0x3a) && second >> 24 == 0xff => {
                self.processor.starts_with("gfx9") && self.processor != "gfx950"
            }
            // An SDWA selector of 7.
            [first, second, ..] if first >> 31 == 0 && first & 0x1ff == 0xf9 => {
                let is_comparison = first >> 25 == 0x3e;
                [8, 16, 24][usize::from(is_comparison)..].iter().any(|low| second >> low & 7 == 7)
            }
            // In gfx9's VOP3, such a constant or any literal.
            [first, second, ..] if self.processor.starts_with("gfx9") && first >> 26 == 0x34 => {
                let sized = matches!(first >> 16, 0xd3ad | 0xd3ae) && second & 0x2_0100 != 0x2_0100;
                sized || [0, 9, 18].iter().any(|low| second >> low & 0x1ff == 0xff)
            }
            _ => false,
        }
    }

    /// The program's output, or `None` if it crashed.
    fn run(self, probes: &[Probe]) -> Result<Option<String>> {
        // Brackets make LLVM drop the rest of a probe at the first word it rejects.
        let mut input = String::new();
        let decimals = Vec::from_iter((0..256).map(|byte| format!("{byte} ")));
        for probe in probes {
            let probe = if self.is_known_to_crash(probe) { &[][..] } else { probe };
            input.push('[');
            for byte in [SEPARATOR.0].iter().chain(probe).flat_map(|word| word.to_le_bytes()) {
                input.push_str(&decimals[usize::from(byte)]);
            }
            input.push_str("]\n");
        }
        let mut child = Command::new(PROGRAM)
            .args(["--disassemble", "-triple=amdgcn-amd-amdhsa"])
            .arg(format!("-mcpu={}", self.processor))
            .args(self.wave64.then_some("-mattr=+wavefrontsize64"))
            .args(self.halves.then_some("-mattr=+real-true16"))
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .env("LLVM_DISABLE_CRASH_REPORT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .with_context(|| format!("cannot run {PROGRAM} (Debian's llvm-22 has it)"))?;
        // It reads all of its input before it writes anything, so this cannot deadlock.
        child.stdin.take().context("no pipe")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        let finished = matches!(output.status.code(), Some(0 | 1));
        Ok(finished.then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }
}

fn parse(output: &str, probes: &[Probe], replies: &mut Vec<Option<Reply>>) -> Result<()> {
    let lines = output.lines().map(|line| line.split(';').next().unwrap_or_default().trim());
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    let groups: Vec<&[&str]> = lines.split(|&line| line == SEPARATOR.1).skip(1).collect();
    ensure!(
        groups.len() == probes.len(),
        "{PROGRAM} answered {} of {} probes",
        groups.len(),
        probes.len()
    );
    replies.extend(groups.iter().zip(probes).map(|(group, probe)| {
        let (text, rest) = group.split_first()?;
        let only_fillers = !rest.is_empty() && rest.iter().all(|&line| line == FILLER_TEXT);
        let words = only_fillers.then(|| (probe.len() - rest.len()) as u8);
        Some(Reply { text: (*text).to_owned(), words })
    }));
    Ok(())
}
