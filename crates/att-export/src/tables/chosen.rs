//! Which instructions of a piece become rows.

use std::collections::HashMap;
use std::ops::Range;

use att_analysis::model::Iterations;
use att_analysis::window::Window;
use att_stream::WavePiece;

use super::origins::Label;

#[derive(Debug, Default)]
pub(super) struct ChosenRows {
    /// By the index of the dispatch.
    counters: HashMap<Option<u32>, Option<Iterations>>,
    /// For each instruction of the latest piece, its iteration of the hottest loop.
    pub(super) iterations: Vec<Option<u64>>,
    /// The indices of those that begin within the window.
    pub(super) runs: Vec<Range<usize>>,
}

impl ChosenRows {
    pub(super) fn forget_dispatch(&mut self, index: u32) {
        self.counters.remove(&Some(index));
    }

    pub(super) fn choose(&mut self, label: &Label, piece: &WavePiece<'_>, window: &Window) {
        let count = piece.instructions().len();
        let new = || Some(Iterations::new(label.as_ref()?.hottest_loop.clone()?));
        match self.counters.entry(piece.info().dispatch).or_insert_with(new) {
            Some(counter) => counter.number(piece, &mut self.iterations),
            None => {
                self.iterations.clear();
                self.iterations.resize(count, None);
            }
        }
        self.runs.clear();
        if window.is_whole() {
            return self.runs.push(0..count);
        }
        for (index, instruction) in piece.instructions().enumerate() {
            match self.runs.last_mut() {
                _ if !window.has_instruction(instruction.time, self.iterations[index]) => {}
                Some(run) if run.end == index => run.end += 1,
                _ => self.runs.push(index..index + 1),
            }
        }
    }
}
