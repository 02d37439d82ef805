//! Finds the longest single stall of each dispatch: `longest_stall CAPTURE [KERNEL]`.
//!
//! The analysis only has to add up one stream and to merge. The inspector selects the dispatches, shares the
//! traces among its threads, joins the shader engines, and reports any damage.

use std::error::Error;

use att_query::analysis::Analysis;
use att_query::decoder::{Pc, Sink, Wants, WavePiece};
use att_query::{Inspector, Selection};

/// The cycles of the longest stall so far, and its instruction.
#[derive(Default)]
struct LongestStall(Option<(u32, Pc)>);

impl Sink for LongestStall {
    fn wants(&self) -> Wants {
        Wants::INSTRUCTIONS
    }

    fn wave(&mut self, piece: &WavePiece<'_>) {
        let longest = piece.instructions().map(|one| (one.stall, one.pc)).max();
        self.0 = self.0.max(longest);
    }
}

impl Analysis for LongestStall {
    type Output = Option<(u32, Pc)>;

    fn merge(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }

    fn finish(self) -> Self::Output {
        self.0
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let capture = arguments.next().ok_or("usage: longest_stall CAPTURE [KERNEL]")?;
    let selection = arguments.fold(Selection::new(), Selection::kernel);

    let inspector = Inspector::open(capture)?.select(selection);
    let health = inspector.analyse(
        |_trace| LongestStall::default(),
        |dispatch, longest| {
            if let Some((cycles, pc)) = longest {
                let place = dispatch.location(pc).in_words(pc.code_object);
                println!("{}: {cycles} cycles, {place}", dispatch.info().title());
            }
        },
    )?;
    health.messages.iter().for_each(|message| eprintln!("{message}"));
    Ok(())
}
