//! Folded stacks, for flame-graph tools: frames joined by `;`, a space, and a number of cycles.

use std::collections::BTreeMap;
use std::io::{self, Write};

use att_analysis::Profile;
use att_analysis::markers::MarkerTree;
use att_stream::Code;

#[derive(Default)]
struct FoldedStacks(BTreeMap<String, i64>);

impl FoldedStacks {
    fn add(&mut self, frames: impl IntoIterator<Item = String>, cycles: i64) {
        let plain = |frame: String| frame.replace(';', ",").replace(char::is_control, "\u{fffd}");
        let total =
            self.0.entry(Vec::from_iter(frames.into_iter().map(plain)).join(";")).or_default();
        *total = total.saturating_add(cycles);
    }

    fn write(self, mut writer: impl Write) -> io::Result<()> {
        let mut weighty = self.0.into_iter().filter(|&(_, cycles)| cycles > 0);
        weighty.try_for_each(|(stack, cycles)| writeln!(writer, "{stack} {cycles}"))
    }
}

/// Writes each instruction's latency under `root`, its inlined functions and its source line.
///
/// # Errors
///
/// Fails if writing does.
pub fn write_folded_source(
    root: &str,
    profile: &Profile,
    code: &Code,
    writer: impl Write,
) -> io::Result<()> {
    let mut stacks = FoldedStacks::default();
    for (&pc, sums) in &profile.instructions {
        let source = code.source(pc);
        let mut frames = vec![root.to_owned()];
        let outermost = code.function_extent(pc).map(|function| function.demangled);
        frames.extend(outermost.filter(|&name| name != root).map(str::to_owned));
        frames.extend(source.iter().rev().skip(1).filter_map(|frame| frame.function.clone()));
        frames.extend(source.first().map(ToString::to_string));
        frames.push(format!("{:x} {}", pc.address, code.text(pc).unwrap_or_default().0));
        stacks.add(frames, sums.latency);
    }
    for (category, sums) in &profile.unplaced {
        stacks.add([root.to_owned(), format!("(unplaced {category})")], sums.latency);
    }
    stacks.write(writer)
}

/// Writes each scope's own cycles under `root` and the scopes around it.
///
/// # Errors
///
/// Fails if writing does.
pub fn write_folded_markers(root: &str, tree: &MarkerTree, writer: impl Write) -> io::Result<()> {
    let mut stacks = FoldedStacks::default();
    tree.walk(&mut |stack, sums| {
        let scopes = stack.iter().map(|name| name.label());
        stacks.add([root.to_owned()].into_iter().chain(scopes), sums.self_cycles);
    });
    stacks.write(writer)
}
