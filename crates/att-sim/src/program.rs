//! A kernel's instructions, reduced to what the scheduler acts on.

use std::collections::HashMap;

use att_decoder::{Code, Generation, Line, LineClass, Pc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Scalar,
    Vector,
    Matrix,
    ScalarLoad,
    Lds,
    Load,
    Store,
    /// To the instruction with this index.
    Branch {
        target: usize,
        always: bool,
        /// Whether it tests `vcc`, and for not being zero.
        on_vcc: Option<bool>,
    },
    /// Until at most so many memory and so many LDS or scalar loads are outstanding.
    Wait([usize; 2]),
    /// Writes this word into the trace.
    Mark(u32),
    Signal,
    Barrier,
    Silent,
    End,
}

/// The instructions of one kernel, in code object 1.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) addresses: Vec<u64>,
    pub(crate) actions: Vec<Action>,
    lines: Vec<(String, u64)>,
}

impl Program {
    /// Reads assembly with one instruction or `label:` a line. Every instruction takes four bytes.
    pub fn assemble(entry: u64, source: &str, generation: Generation) -> Self {
        let mut labels = HashMap::new();
        let mut texts = Vec::new();
        for line in source.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match line.strip_suffix(':') {
                Some(label) => drop(labels.insert(label, texts.len())),
                None => texts.push(line),
            }
        }
        let resolve = |(index, text): (usize, &str)| {
            let branch = text
                .rsplit_once(' ')
                .and_then(|(mnemonic, label)| Some((mnemonic, labels.get(label)?)));
            let resolved = branch.map(|(mnemonic, target)| {
                format!("{mnemonic} {}", target.wrapping_sub(index + 1) as u16)
            });
            (resolved.unwrap_or(text.to_owned()), 4)
        };
        Self::new(entry, texts.into_iter().enumerate().map(resolve).collect(), generation)
    }

    /// The function of `code` that begins at `entry`.
    pub fn of_function(code: &Code, entry: u64, generation: Generation) -> Option<Self> {
        let end = entry + code.function(Pc::new(1, entry))?.0.size();
        let mut lines = Vec::new();
        let mut address = entry;
        while address < end {
            let found = code.instruction(Pc::new(1, address))?;
            let target = found
                .branch_offset()
                .map(|offset| format!("{} {}", found.mnemonic(), offset / 4 - 1));
            lines.push((target.unwrap_or(found.to_string()), found.size() as u64));
            address += found.size() as u64;
        }
        Some(Self::new(entry, lines, generation))
    }

    fn new(entry: u64, lines: Vec<(String, u64)>, generation: Generation) -> Self {
        let mut addresses = Vec::new();
        let mut next = entry;
        for (_, size) in &lines {
            addresses.push(next);
            next += size;
        }
        let action = |((text, size), address): (&(String, u64), &u64)| {
            let line = Line::from_text(text, *size, generation).expect("branches have targets");
            let Some(offset) = line.branch_offset() else { return action_of(text, line.class()) };
            let target = addresses.binary_search(&address.wrapping_add_signed(offset));
            Action::Branch {
                target: target.expect("branches stay in the kernel"),
                always: text.starts_with("s_branch"),
                on_vcc: text.strip_prefix("s_cbranch_vcc").map(|rest| rest.starts_with("nz")),
            }
        };
        Self { actions: lines.iter().zip(&addresses).map(action).collect(), addresses, lines }
    }

    /// The address of the first instruction whose text starts with `prefix`.
    pub fn address_of(&self, prefix: &str) -> Option<u64> {
        Some(self.addresses[self.lines.iter().position(|(text, _)| text.starts_with(prefix))?])
    }

    pub(crate) fn listing(&self) -> String {
        let row = |((text, size), address): (&(String, u64), &u64)| {
            format!("1\t{address:x}\t{size}\t{text}\n")
        };
        self.lines.iter().zip(&self.addresses).map(row).collect()
    }
}

fn action_of(text: &str, class: LineClass) -> Action {
    // The number after a counter's name, as in `vmcnt(1)` or `s_wait_loadcnt 0x1`.
    let limit = |names: &[&str]| {
        let rest = names.iter().find_map(|name| text.split_once(name)).map(|(_, rest)| rest);
        let digits = rest.map(|rest| rest.trim_start_matches(['(', ' ']).trim_start_matches("0x"));
        digits.map_or(usize::MAX, |digits| {
            digits.split(')').next().and_then(|n| n.parse().ok()).unwrap_or(0)
        })
    };
    match class {
        _ if text.starts_with("s_endpgm") => Action::End,
        _ if text.starts_with("s_ttracedata_imm") => Action::Mark(limit(&["_imm"]) as u32),
        _ if text.starts_with("s_barrier_signal") => Action::Signal,
        _ if text.starts_with("s_barrier") => Action::Barrier,
        _ if att_decoder::isa::is_matrix(text) => Action::Matrix,
        LineClass::Valu => Action::Vector,
        LineClass::Salu => Action::Scalar,
        LineClass::Smem => Action::ScalarLoad,
        LineClass::Lds => Action::Lds,
        LineClass::Vmem if text.contains("store") => Action::Store,
        LineClass::Vmem => Action::Load,
        LineClass::Immediate => {
            Action::Wait([limit(&["vmcnt", "loadcnt"]), limit(&["lgkmcnt", "dscnt", "kmcnt"])])
        }
        _ => Action::Silent,
    }
}
